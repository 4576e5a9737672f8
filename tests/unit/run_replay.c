#include "run_replay.h"

#include "repaired_vectors.h"
#include <stdlib.h>
#include <string.h>

/* A chip of one of the four families that have these operators, at times with overrides. */
static tl_platform draw_chip(void) {
    static const char *const NAMES[] = {"Ascend910B2", "Ascend910_9362", "Ascend310P3",
                                        "Ascend950PR_9599"};
    tl_platform platform = *tl_find_platform(PICK(NAMES));
    tl_problem problem;
    if (one_in(4)) {
        cr_assert(tl_override(&platform, "vector_cores", random_size(128), &problem));
    }
    if (one_in(3)) {
        int64_t most_blocks = one_in(3) ? 32768 : 8192;
        cr_assert(
            tl_override(&platform, "ub_size", 32 * random_between(1024, most_blocks), &problem));
    }
    return platform;
}

void move_to_910b(tl_platform *platform) {
    if (platform->arch != 2201) {
        tl_platform drawn = *platform;
        *platform = *tl_find_platform("Ascend910B3");
        platform->vector_cores = drawn.vector_cores;
        platform->ub_size = drawn.ub_size;
    }
}

int64_t replay_field(const replay *state, const char *name) {
    const tl_layout *layout = state->plan->layout;
    for (int i = 0; i < layout->field_count; i++) {
        if (strcmp(layout->fields[i].name, name) == 0) {
            return tl_read_field(&layout->fields[i], state->plan->data, 0).integer;
        }
    }
    return field(state->plan, name); /* which fails the test */
}

void replay_store(replay *state, int64_t first, int64_t count) {
    state->elements += count;
    run *last = state->run_count > 0 ? &state->runs[state->run_count - 1] : NULL;
    if (last != NULL && last->first + last->count == first) {
        last->count += count;
        return;
    }
    if (last == NULL || state->run_count == state->run_room) {
        state->run_room = 2 * state->run_room + 64;
        run *grown = realloc(state->runs, state->run_room * sizeof *grown);
        if (grown == NULL) {
            abort();
        }
        state->runs = grown;
    }
    state->runs[state->run_count++] = (run){first, count};
}

static unsigned finding_bit(const tl_op *op, const char *id) {
    for (int i = 0; op->findings[i] != NULL; i++) {
        if (strcmp(op->findings[i]->id, id) == 0) {
            return 1U << i;
        }
    }
    cr_assert_fail("%s has the fault %s, which is none of its findings", op->name, id);
    return 0;
}

void replay_fault(replay *state, const char *finding) {
    state->faults |= finding_bit(state->request->op, finding);
}

void replay_check_ub(replay *state) {
    int64_t reserve = state->platform->arch == 2201 ? 256 : 0;
    if (state->ub_bytes > state->platform->ub_size + reserve) {
        replay_fault(state, "ub_overflow");
    }
}

bool replay_is(const replay *state, const char *strategy) {
    return strcmp(state->plan->strategy, strategy) == 0;
}

static unsigned finding_bits(const tl_op *op, const tl_findings *findings) {
    unsigned bits = 0;
    for (int i = 0; i < findings->count; i++) {
        bits |= finding_bit(op, findings->rules[i]->id);
    }
    return bits;
}

static int64_t output_elements(const tl_task *task) {
    const tl_tensor *y = &task->request.outputs[0];
    int64_t elements = 1;
    for (int axis = 0; axis < y->rank; axis++) {
        elements *= y->shape[axis];
    }
    return elements;
}

static int compare_runs(const void *a, const void *b) {
    int64_t difference = ((const run *)a)->first - ((const run *)b)->first;
    return (difference > 0) - (difference < 0);
}

static bool covers_once(replay *state, int64_t elements) {
    if (state->run_count > 1) {
        qsort(state->runs, state->run_count, sizeof state->runs[0], compare_runs);
    }
    int64_t next = 0;
    for (size_t i = 0; i < state->run_count; i++) {
        if (state->runs[i].first != next) {
            return false;
        }
        next += state->runs[i].count;
    }
    return next == elements;
}

static void replay_plan(const replay_suite *suite, const tl_task *task, const tl_plan *plan) {
    tl_explanation explanation;
    tl_explain(task, plan, &explanation);
    const char *summary = explanation.summary;
    replay state = {
        .request = &task->request, .platform = &task->request.target->platform, .plan = plan};
    bool as_explained = plan->block_dim <= state.platform->vector_cores;
    for (int64_t core = 0; core < plan->block_dim; core++) {
        state.elements = state.passes = 0;
        suite->run_core(&state, core);
        tl_core_work work;
        tl_explain_core(task, plan, core, &work);
        as_explained &= work.elements == state.elements && work.passes == state.passes;
    }
    if (!covers_once(&state, output_elements(task))) {
        replay_fault(&state, suite->miscover);
    }
    free(state.runs);
    unsigned findings = finding_bits(task->request.op, &plan->findings);
    cr_assert(as_explained, "the cores do other work than explained: %s", summary);
    cr_assert_eq(state.ub_bytes, explanation.memories[0].used, "UB holds %lld bytes: %s",
                 (long long)state.ub_bytes, summary);
    cr_assert_eq(state.faults, findings, "faults %#x, findings %#x: %s", state.faults, findings,
                 summary);
}

bool replay_if_affordable(const replay_suite *suite, const tl_task *task, const tl_plan *plan) {
    /* One pass may move a split row of any length, so the elements count too. */
    tl_core_work totals = explained_totals(task, plan);
    bool affordable = totals.passes <= 1 << 21 && totals.elements <= INT64_C(1) << 35;
    if (affordable) {
        replay_plan(suite, task, plan);
    }
    return affordable;
}

/* False where there is no repair, which only a plan that is not known to be clean may lack. */
static bool repair(tl_task *task, const tl_plan *plan, tl_plan *safe) {
    tl_problem problem;
    task->request.policy = TL_SAFE;
    bool clean = plan->findings.count == 0 && plan->audit_complete;
    if (!tl_make_plan(task, safe, &problem)) {
        cr_assert(!clean && strcmp(problem.rule->id, "unsafe_plan") == 0, "%s", problem.detail);
        return false;
    }
    cr_assert(safe->findings.count == 0 && safe->audit_complete &&
              safe->repaired.count == plan->findings.count);
    return !clean;
}

static bool plan_on(const tl_platform *platform, tl_target *target, tl_request *request,
                    tl_task *task, tl_plan *plan) {
    tl_problem problem;
    tl_prepare(platform, target);
    request->target = target;
    return tl_check(request, task, &problem) && tl_make_plan(task, plan, &problem);
}

static unsigned strategy_bit(const tl_op *op, const char *strategy) {
    int index = 0;
    while (op->strategies[index] != NULL && strcmp(op->strategies[index], strategy) != 0) {
        index++;
    }
    cr_assert_not_null(op->strategies[index], "the schema lacks %s", strategy);
    return 1U << index;
}

int replay_and_count_repairs(const replay_suite *suite, int count) {
    const tl_op *op = tl_find_op(suite->op);
    unsigned clean_strategies = 0;
    unsigned findings = 0;
    int repairs = 0;
    for (int i = 0; i < count; i++) {
        tl_platform platform = draw_chip();
        tl_request request = {.op = op, .policy = TL_REFERENCE};
        suite->draw(&platform, &request);
        tl_target target;
        tl_task task;
        tl_plan plan;
        tl_plan safe;
        if (!plan_on(&platform, &target, &request, &task, &plan) || !plan.audit_complete) {
            continue;
        }
        replay_plan(suite, &task, &plan);
        clean_strategies |= plan.findings.count == 0 ? strategy_bit(op, plan.strategy) : 0;
        findings |= finding_bits(op, &plan.findings);
        if (repair(&task, &plan, &safe)) {
            replay_plan(suite, &task, &safe);
            repairs++;
        }
    }
    for (int i = 0; op->strategies[i] != NULL; i++) {
        cr_expect(clean_strategies & 1U << i, "no clean plan was %s", op->strategies[i]);
    }
    for (int i = 0; op->findings[i] != NULL; i++) {
        cr_expect(findings & 1U << i, "no plan of %s had %s", op->name, op->findings[i]->id);
    }
    return repairs;
}

void replay_drawn_requests(const replay_suite *suite, int count) {
    int repairs = replay_and_count_repairs(suite, count);
    bool has_findings = tl_find_op(suite->op)->findings[0] != NULL;
    cr_expect(!has_findings || repairs >= 10, "only %d plans were repaired", repairs);
}

/* Every dim of one value takes one new value, so that the tensors still match. */
static void blow_up_dim(tl_request *request) {
    const tl_tensor *x = &request->inputs[0];
    int64_t old = x->shape[random_between(0, x->rank - 1)];
    int64_t grown =
        one_in(2) ? random_size(INT64_C(1) << 53)
                  : (INT64_C(1) << random_between(7, 52)) + random_between(-2, 2) * random_size(64);
    for (int i = 0; i < request->input_count; i++) {
        for (int axis = 0; axis < request->inputs[i].rank; axis++) {
            int64_t *dim = &request->inputs[i].shape[axis];
            *dim = *dim == old ? grown : *dim;
        }
    }
}

static void check_shares_add_up(const tl_task *task, const tl_plan *plan) {
    int64_t elements = 0;
    for (int64_t core = 0; core < plan->block_dim; core++) {
        tl_core_work work;
        tl_explain_core(task, plan, core, &work);
        elements += work.passes > 0 ? work.elements : 0;
    }
    tl_explanation explanation;
    tl_explain(task, plan, &explanation);
    const tl_memory *ub = &explanation.memories[0];
    bool called_safe = plan->findings.count == 0 && plan->audit_complete;
    cr_assert(elements == output_elements(task) && (!called_safe || ub->used <= ub->capacity), "%s",
              explanation.summary);
}

void try_extreme_requests(const replay_suite *suite, int count) {
    int answered = 0;
    for (int i = 0; i < count; i++) {
        tl_platform platform = draw_chip();
        tl_request request = {.op = tl_find_op(suite->op), .policy = TL_REFERENCE};
        suite->draw(&platform, &request);
        request.output_count = 0;
        for (int64_t times = random_between(0, 2); times > 0; times--) {
            blow_up_dim(&request);
        }
        if (one_in(2)) {
            platform.vector_cores = random_size(1024);
            platform.ub_size = 32 * (1023 + random_size(524288 - 1023));
        }
        tl_target target;
        tl_task task;
        tl_plan plan;
        tl_plan safe;
        if (plan_on(&platform, &target, &request, &task, &plan)) {
            answered++;
            check_shares_add_up(&task, &plan);
            if (repair(&task, &plan, &safe)) {
                check_shares_add_up(&task, &safe);
            }
        }
    }
    cr_expect_gt(answered, count / 3);
}
