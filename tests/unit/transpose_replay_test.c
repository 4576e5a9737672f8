/* Seeded plans of Transpose, DepthToSpace and SpaceToDepth, replayed on the CPU. */
#include "core/base/tensor.h"
#include "repaired_vectors.h"
#include "support.h"
#include "transpose/replay.h"
#include <string.h>

enum { FIRST_KEY = 10000, STRATEGIES = 9, SMALL_SHAPE = 1 };

/* Beyond this many passes, not even boxes are replayed. */
enum { MOST_BOXES = 3000 };

typedef struct {
    tl_target target;
    tl_request request;
    int64_t element_budget; /* for each strategy */
    int64_t elements_spent[STRATEGIES];
    int by_elements[STRATEGIES], by_boxes[STRATEGIES];
    int repairs_replayed;
} trial;

static bool one_in(int64_t chances) {
    return random_between(1, chances) == 1;
}

/* From 2^least_bits to below 2^bits, with every magnitude as likely, and many powers of two. */
static int64_t any_size(int least_bits, int bits) {
    int64_t least = INT64_C(1) << random_between(least_bits, bits - 1);
    return one_in(4) ? least : random_between(least, 2 * least - 1);
}

static void draw_chip(trial *run, const char *name) {
    int64_t cores = one_in(2) ? 0 : any_size(0, one_in(16) ? 10 : 7);
    int64_t ub_size = one_in(2) ? 0 : 32 * any_size(10, one_in(8) ? 19 : 15);
    run->target = chip(name, cores, ub_size);
}

/* About `bytes` in all. */
static tl_tensor draw_tensor(int rank, int64_t bytes) {
    static const tl_dtype DTYPES[] = {TL_INT8, TL_FLOAT16, TL_FLOAT32, TL_INT64};
    tl_tensor x = {.dtype = PICK(DTYPES), .rank = rank};
    int64_t left = (bytes * 8 / tl_dtype_bits(x.dtype)) | 1;
    int64_t order[TL_MAX_RANK];
    random_perm(rank, order);
    for (int i = 0; i < rank - 1; i++) {
        int bits = 1;
        while (left >> bits > 1) {
            bits++;
        }
        int most_bits = one_in(8) ? bits : 1 + (bits - 1) * 2 / (rank - i + 1);
        x.shape[order[i]] = any_size(one_in(8) || most_bits == 1 ? 0 : 1, most_bits);
        left /= x.shape[order[i]];
    }
    x.shape[order[rank - 1]] = left;
    return x;
}

static void set_transpose(trial *run, tl_tensor x, const int64_t *perm) {
    run->request = (tl_request){
        .op = tl_find_op("Transpose"),
        .target = &run->target,
        .policy = TL_REFERENCE,
        .input_count = 2,
        .inputs = {x, {.dtype = TL_INT64, .rank = 1, .shape = {x.rank}, .const_count = x.rank}}};
    memcpy(run->request.inputs[1].const_value, perm, (size_t)x.rank * sizeof *perm);
}

static void draw_transpose(trial *run, const char *name, int64_t bytes) {
    draw_chip(run, name);
    int rank = (int)random_between(1, one_in(2) ? 4 : TL_MAX_RANK);
    int64_t perm[TL_MAX_RANK];
    random_perm(rank, perm);
    set_transpose(run, draw_tensor(rank, bytes), perm);
}

/* The operator, format and mode of each of the six views. */
static const struct {
    const char *op;
    tl_format format;
    const char *mode;
} VIEWS[] = {
    {"DepthToSpace", TL_NHWC, "DCR"}, {"DepthToSpace", TL_NHWC, "CRD"},
    {"DepthToSpace", TL_NCHW, "DCR"}, {"DepthToSpace", TL_NCHW, "CRD"},
    {"SpaceToDepth", TL_NHWC, NULL},  {"SpaceToDepth", TL_NCHW, NULL},
};

static void draw_depth_space(trial *run, int view, int64_t bytes) {
    draw_chip(run, "Ascend950PR_9599");
    int64_t block = random_between(2, 5);
    tl_tensor x = draw_tensor(4, bytes / (block * block));
    x.format = VIEWS[view].format;
    bool nchw = x.format == TL_NCHW;
    run->request = (tl_request){.op = tl_find_op(VIEWS[view].op),
                                .target = &run->target,
                                .policy = TL_REFERENCE,
                                .input_count = 1};
    tl_set_attr(&run->request, "block_size", tl_integer(block));
    tl_set_attr(&run->request, "data_format", tl_string(tl_format_name(x.format)));
    if (VIEWS[view].mode != NULL) {
        tl_set_attr(&run->request, "mode", tl_string(VIEWS[view].mode));
        x.shape[nchw ? 1 : 3] *= block * block;
    } else {
        x.shape[2] *= block;
        x.shape[nchw ? 3 : 1] *= block;
    }
    run->request.inputs[0] = x;
}

/* Replays a plan as deeply as the budget allows. False if that is not at all. */
static bool replay_affordably(trial *run, const tl_task *task, const tl_plan *plan) {
    uint64_t strategy = plan->tiling_key - FIRST_KEY;
    int64_t elements = tl_element_count(&task->request.inputs[0]);
    if (run->elements_spent[strategy] + elements <= run->element_budget) {
        run->elements_spent[strategy] += elements;
        run->by_elements[strategy]++;
        replay_transpose(task, plan, BY_ELEMENTS);
        return true;
    }
    tl_core_work explained = explained_totals(task, plan);
    cr_assert_eq(explained.elements, has_finding(&plan->findings, "no_progress") ? 0 : elements);
    if (strategy == SMALL_SHAPE || explained.passes > MOST_BOXES) {
        tl_explanation explanation;
        tl_explain(task, plan, &explanation);
        cr_assert_lt(strlen(explanation.summary), TL_MAX_TEXT - 1, "%s", explanation.summary);
        return false;
    }
    run->by_boxes[strategy]++;
    replay_transpose(task, plan, BY_BOXES);
    return true;
}

static tl_plan plan_and_replay(trial *run) {
    tl_task task;
    tl_plan plan;
    must_plan(&run->request, &task, &plan);
    cr_assert_eq(plan.audit_complete, run->target.platform.ub_size < 1 << 20);
    replay_affordably(run, &task, &plan);
    if (plan.findings.count == 0 || !plan.audit_complete) {
        return plan;
    }

    tl_plan safe;
    tl_problem problem;
    task.request.policy = TL_SAFE;
    if (tl_make_plan(&task, &safe, &problem)) {
        cr_assert_eq(safe.findings.count, 0);
        cr_assert_eq(safe.repaired.count, plan.findings.count);
        run->repairs_replayed += replay_affordably(run, &task, &safe);
    } else {
        /* Only a tensor that outgrows the kernels' integers is beyond repair. */
        cr_assert_geq(tl_element_count(&task.request.inputs[0]), INT64_C(1) << 31, "%s",
                      problem.detail);
    }
    return plan;
}

static void expect_every_strategy(const int *replays, int except) {
    for (int strategy = 0; strategy < STRATEGIES; strategy++) {
        cr_expect(replays[strategy] > 0 || strategy == except, "%s was never reached",
                  tl_find_op("Transpose")->strategies[strategy]);
    }
}

/* This chip has all nine strategies, and tiles the smallest tensors. */
Test(transpose_replay, every_strategy_writes_each_element_once_and_rightly) {
    trial run = {.element_budget = 1200000};
    for (int round = 0; round < 600; round++) {
        int64_t bytes = one_in(8) ? any_size(0, 17) : random_between(900000, 1400000);
        draw_transpose(&run, "MC62CM12AA", bytes);
        plan_and_replay(&run);
    }
    expect_every_strategy(run.by_elements, -1);
}

Test(transpose_replay, large_tensors_are_covered_by_their_boxes) {
    trial run = {0};
    for (int round = 0; round < 800; round++) {
        draw_transpose(&run, round % 2 ? "MC62CM12AA" : "Ascend950PR_9589", any_size(22, 26));
        plan_and_replay(&run);
    }
    expect_every_strategy(run.by_boxes, SMALL_SHAPE);
    cr_expect_gt(run.repairs_replayed, 5);
}

Test(transpose_replay, extreme_shapes_are_planned_explained_and_repaired) {
    trial run = {0};
    int with_findings = 0;
    for (int round = 0; round < 1500; round++) {
        draw_transpose(&run, round % 2 ? "MC62CM12AA" : "Ascend950PR_9599", any_size(30, 53) - 8);
        with_findings += plan_and_replay(&run).findings.count > 0;
    }
    cr_expect_gt(with_findings, 100);
}

Test(transpose_replay, each_view_is_its_operator) {
    for (int view = 0; view < 6; view++) {
        trial run = {.element_budget = 30000};
        for (int round = 0; round < 60; round++) {
            draw_depth_space(&run, view, round < 20 ? any_size(10, 14) : any_size(22, 25));
            plan_and_replay(&run);
        }
        cr_expect_gt(run.by_elements[SMALL_SHAPE], 0);
        cr_expect_gt(run.by_boxes[2] + run.by_boxes[3], 0, "view %d never had a cut", view);
    }
}

/* Faults that random shapes seldom meet. Each is replayed as the vendor plans it, and as repaired.
 */
Test(transpose_replay, known_faults_are_repaired) {
    static const struct {
        const char *chip;
        int64_t cores, ub_size;
        tl_tensor x;
        int64_t perm[TL_MAX_RANK];
        const char *finding;
    } CASES[] = {
        /* clang-format off */
        {"Ascend950PR_9599", 0, 0, {TL_FLOAT16, TL_ND, 3, .shape = {4096, 97, 19}}, {2, 1, 0}, "ub_overflow"},
        {"MC62CM12AA", 0, 1048544, {TL_FLOAT16, TL_ND, 2, .shape = {637, 107}}, {1, 0}, "ub_overflow"},
        {"MC62CM12AA", 0, 0, {TL_INT8, TL_ND, 3, .shape = {3, 2007, 2007}}, {0, 2, 1}, "ub_overflow"},
        {"MC62CM12AA", 0, 32768, {TL_INT8, TL_ND, 3, .shape = {2, 300, 257}}, {0, 2, 1}, "ub_overflow"},
        {"MC62CM12AA", 1, 800000, {TL_INT64, TL_ND, 3, .shape = {2, 2, 12500}}, {1, 0, 2}, "no_progress"},
        {"MC62CM12AA", 3, 558720, {TL_FLOAT32, TL_ND, 3, .shape = {2, 9, 2188}}, {0, 2, 1}, "repeat_overflow"},
        {"Ascend950PR_9599", 1, 524288, {TL_INT8, TL_ND, 2, .shape = {331, 198}}, {1, 0}, "index_overflow"},
        /* clang-format on */
    };
    for (size_t i = 0; i < sizeof CASES / sizeof CASES[0]; i++) {
        trial run = {.element_budget = 1000000};
        run.target = chip(CASES[i].chip, CASES[i].cores, CASES[i].ub_size);
        set_transpose(&run, CASES[i].x, CASES[i].perm);
        tl_plan plan = plan_and_replay(&run);
        cr_expect(has_finding(&plan.findings, CASES[i].finding), "case %zu", i);
        cr_expect_eq(run.repairs_replayed, 1, "case %zu", i);
    }
}

static bool replay_repair(const tl_task *task, const tl_plan *plan) {
    tl_core_work totals = explained_totals(task, plan);
    bool is_small = totals.elements <= 1 << 18;
    int64_t boxes = plan->tiling_key == FIRST_KEY + SMALL_SHAPE ? totals.elements : totals.passes;
    if (!is_small && boxes > 1 << 20) {
        return false;
    }
    replay_transpose(task, plan, is_small ? BY_ELEMENTS : BY_BOXES);
    return true;
}

Test(transpose_replay, repaired_vectors) {
    replay_repaired_vectors("transpose", replay_repair);
    replay_repaired_vectors("transpose_vconv", replay_repair);
}
