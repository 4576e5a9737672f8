/* Runs AngleV2's kernel on the CPU, from the plan's named fields alone. */
#include "core/base/tensor.h"
#include "repaired_vectors.h"
#include "support.h"
#include <stdlib.h>

static int64_t rounded_up(int64_t value, int64_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

typedef struct {
    int64_t total, step;
    int64_t reach; /* elements that the wider tensor may be touched to, with its padding */
    tl_dtype dtype;
    bool *computed;
    int64_t faults;
} replay;

/* The kernel holds a pass's vector steps in 8 bits. */
static int64_t elements_computed(const replay *run, int64_t pass) {
    int64_t steps = pass / run->step;
    if (run->dtype == TL_BOOL || run->dtype == TL_UINT8) {
        return steps < 510 ? pass : 255 * run->step;
    }
    return run->dtype == TL_INT64 ? 2 * steps % 256 / 2 * run->step : steps % 256 * run->step;
}

/* Returns the number of passes. */
static int64_t run_range(replay *run, int64_t first, int64_t length, int64_t pass) {
    int64_t passes = 0;
    for (int64_t done = 0; done < length; done += pass, passes++) {
        for (int64_t i = 0; i < elements_computed(run, pass) && done + i < length; i++) {
            run->faults += first + done + i >= run->reach;
            run->computed[first + done + i] = true;
        }
    }
    return passes;
}

static int64_t reach_of(const tl_task *task, int64_t total) {
    tl_dtype dtype = task->request.inputs[0].dtype;
    int input_bits = tl_dtype_bits(dtype);
    int output_bits = tl_dtype_bits(task->request.outputs[0].dtype);
    return rounded_up(total, 256 / (input_bits > output_bits ? input_bits : output_bits));
}

static int64_t replay_plan(const tl_task *task, const tl_plan *plan) {
    replay run = {.total = field(plan, "totalLength"),
                  .step = field(plan, "dataPerRepeat"),
                  .dtype = task->request.inputs[0].dtype};
    run.reach = reach_of(task, run.total);
    int64_t surplus = field(plan, "totalLengthAligned") - run.reach;
    run.computed = calloc((size_t)(run.reach + surplus), sizeof(bool));
    cr_assert_eq(plan->block_dim, field(plan, "formerNum") + field(plan, "tailNum"));
    int64_t first = 0;
    for (int64_t core = 0; core < plan->block_dim; core++) {
        int64_t length =
            field(plan, core < field(plan, "formerNum") ? "formerLength" : "tailLength");
        int64_t pass = rounded_up(length, run.step);
        pass = pass < field(plan, "tileLength") ? pass : field(plan, "tileLength");
        pass = task->request.target->platform.arch == 1001 ? run.step : pass;
        /* The last core keeps off the end of the wider tensor: it moves back, or stops short. */
        int64_t back = core == plan->block_dim - 1 ? surplus : 0;
        int64_t passes =
            run_range(&run, core > 0 ? first - back : 0, core > 0 ? length : length - back, pass);
        tl_core_work work;
        tl_explain_core(task, plan, core, &work);
        run.faults += work.passes != passes;
        run.faults += work.elements != (first + length < run.total ? length : run.total - first);
        first += length;
    }
    for (int64_t i = 0; i < run.total; i++) {
        run.faults += !run.computed[i];
    }
    free(run.computed);
    return run.faults;
}

static void check_plan(const tl_task *task, const tl_plan *plan) {
    cr_assert_eq(replay_plan(task, plan) > 0, plan->findings.count > 0, "%s [%lld]",
                 tl_dtype_name(task->request.inputs[0].dtype),
                 (long long)task->request.inputs[0].shape[0]);
    tl_explanation explanation;
    tl_explain(task, plan, &explanation);
    cr_assert_leq(explanation.memories[0].used, explanation.memories[0].capacity);
}

Test(angle_replay, a_plan_has_findings_exactly_if_its_output_is_wrong) {
    static const char *const CHIPS[] = {"Ascend910A", "Ascend910B2", "Ascend950PR_9599",
                                        "KirinX90"};
    static const tl_dtype DTYPES[] = {TL_COMPLEX64, TL_FLOAT32, TL_FLOAT16, TL_BOOL,  TL_UINT8,
                                      TL_INT8,      TL_INT16,   TL_INT32,   TL_INT64, TL_BFLOAT16};
    unsigned keys = 0;
    int repaired = 0;
    for (int round = 0; round < 1000; round++) {
        tl_target target = chip(PICK(CHIPS), random_between(0, 1) * random_size(16),
                                random_between(0, 1) * 32 * random_between(1024, 40000));
        tl_request request = {
            .op = tl_find_op("AngleV2"),
            .target = &target,
            .policy = TL_REFERENCE,
            .input_count = 1,
            .inputs = {{.dtype = PICK(DTYPES), .rank = 1, .shape = {random_size(400000)}}}};
        tl_task task;
        tl_plan plan;
        tl_problem problem;
        if (!tl_check(&request, &task, &problem)) {
            continue;
        }
        must_plan(&request, &task, &plan);
        check_plan(&task, &plan);
        keys |= 1U << plan.tiling_key;
        if (plan.findings.count > 0) {
            request.policy = TL_SAFE;
            must_plan(&request, &task, &plan);
            cr_assert_eq(plan.findings.count, 0);
            check_plan(&task, &plan);
            repaired++;
        }
    }
    cr_assert_eq(keys, 0x7FE, "keys 1 to 10 are reached");
    cr_assert_gt(repaired, 5);
}

static bool replay_repair(const tl_task *task, const tl_plan *plan) {
    bool fits = tl_element_count(&task->request.inputs[0]) <= 1 << 23;
    if (fits) {
        check_plan(task, plan);
    }
    return fits;
}

Test(angle_replay, repaired_vectors) {
    replay_repaired_vectors("angle_v2", replay_repair);
}
