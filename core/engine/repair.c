/*
 * Repair looks for another plan for the same kernels, and audits each candidate against the real
 * chip. Most candidates are the planner's own for a smaller chip: the vendor's host code could have
 * made them, so the vendor's kernel takes them as they are.
 *
 * The first clean plan wins, as it gives up least. Cleanliness is not monotonic in memory or in
 * cores, so a ladder is walked rung by rung rather than bisected. Each has fewer than 60 rungs.
 */
#include "core/engine/repair.h"

#include "core/engine/plan.h"
#include "core/engine/request.h"
#include "core/kit/op.h"

typedef struct {
    const tl_task *task;
    const tl_plan *faulty;
    tl_plan best;
    bool found; /* `best` has no findings, though its audit may be incomplete */
} search;

/* Most of a plan's room for tiling data, and of a task's for tensors, is unused. */
static void copy_plan(tl_plan *to, const tl_plan *from) {
    size_t rest = offsetof(tl_plan, data) + sizeof to->data;
    memcpy(to, from, offsetof(tl_plan, data) + from->size);
    memcpy((char *)to + rest, (const char *)from + rest, sizeof *to - rest);
}

static void copy_task(tl_task *to, const tl_task *from) {
    const tl_request *request = &from->request;
    tl_copy_request(&to->request, request);
    for (int i = request->input_count; i < request->op->input_count; i++) {
        to->request.inputs[i] = request->inputs[i];
    }
    to->outputs_matter = from->outputs_matter;
    to->info = from->info;
    to->is_modest = from->is_modest;
    to->is_bare = from->is_bare;
}

static bool is_safe(const tl_plan *plan) {
    return plan->findings.count == 0 && plan->audit_complete;
}

/* True if the search is over. Under TL_REPAIR an incomplete audit serves, for want of better. */
static bool consider(search *state, tl_plan *candidate) {
    const tl_task *task = state->task;
    const tl_op_methods *methods = task->request.op->methods;
    tl_run_audit(task, candidate);
    if (!is_safe(candidate) && methods->restore_ub_size != NULL) {
        methods->restore_ub_size(task, candidate);
        tl_run_audit(task, candidate);
    }
    bool will_do = candidate->findings.count == 0 && task->request.policy == TL_REPAIR;
    if (is_safe(candidate) || (will_do && !state->found)) {
        copy_plan(&state->best, candidate);
        state->found = true;
    }
    return is_safe(candidate);
}

static bool consider_smaller(search *state, const tl_task *smaller) {
    tl_plan candidate;
    tl_problem ignored;
    ignored.terse = true;
    if (!tl_run_planner(smaller, &candidate, &ignored)) {
        return false;
    }
    candidate.repair_note = "was planned for less of the chip than the vendor's plan";
    return consider(state, &candidate);
}

static bool try_mending(search *state) {
    const tl_op_methods *methods = state->task->request.op->methods;
    tl_attempt outcome = methods->mend == NULL ? TL_NO_MORE : TL_SKIPPED;
    for (int attempt = 0; outcome != TL_NO_MORE; attempt++) {
        tl_plan candidate;
        copy_plan(&candidate, state->faulty);
        outcome = methods->mend(state->task, attempt, &candidate);
        if (outcome == TL_CANDIDATE && consider(state, &candidate)) {
            assert(candidate.repair_note != NULL);
            return true;
        }
    }
    return false;
}

static bool try_shrinking(search *state) {
    const tl_op_methods *methods = state->task->request.op->methods;
    if (methods->shrink == NULL) {
        return false;
    }
    tl_task smaller;
    copy_task(&smaller, state->task);
    while (methods->shrink(state->task, &smaller)) {
        if (consider_smaller(state, &smaller)) {
            return true;
        }
    }
    return false;
}

/* Kernels cut a memory into as many as four buffers of whole blocks. */
enum { MEMORY_STEP = 4 * TL_BLOCK_BYTES, LEAST_L1_SIZE = 32768, LEAST_L0_SIZE = 16384 };

static bool lower_size(int64_t *size, int64_t least) {
    if (*size <= least) {
        return false;
    }
    *size = *size % MEMORY_STEP != 0 ? tl_round_down(*size, MEMORY_STEP)
                                     : tl_step_down(*size, MEMORY_STEP, least);
    return true;
}

static bool lower_cores(tl_unit unit, tl_platform *chip) {
    int64_t *cores = unit == TL_CUBE_CORES ? &chip->cube_cores : &chip->vector_cores;
    int64_t vectors_per_cube = tl_max(chip->vector_cores / chip->cube_cores, 1);
    if (*cores == 1) {
        return false;
    }
    *cores = tl_step_down(*cores, 1, 1);
    if (unit == TL_CUBE_CORES) {
        chip->vector_cores = tl_min(chip->vector_cores, *cores * vectors_per_cube);
    }
    return true;
}

/* One rung down. False at the foot of the ladder. */
static bool lower(const tl_op *op, unsigned resource, tl_platform *chip) {
    int64_t least_ub_size = op->methods->least_ub_size;
    switch (resource) {
    case TL_LESS_UB:
        return lower_size(&chip->ub_size, least_ub_size > 0 ? least_ub_size : TL_LEAST_UB_SIZE);
    case TL_LESS_L1:
        return lower_size(&chip->l1_size, LEAST_L1_SIZE);
    case TL_LESS_L0A:
        return lower_size(&chip->l0a_size, LEAST_L0_SIZE);
    case TL_LESS_L0B:
        return lower_size(&chip->l0b_size, LEAST_L0_SIZE);
    case TL_LESS_L0C:
        return lower_size(&chip->l0c_size, LEAST_L0_SIZE);
    default:
        return lower_cores(op->unit, chip);
    }
}

/* One resource at a time is lowered, with all of the others. */
static bool try_ladders(search *state) {
    const tl_op *op = state->task->request.op;
    tl_task smaller;
    copy_task(&smaller, state->task);
    for (unsigned resource = 1; resource <= op->methods->ladder; resource <<= 1) {
        tl_platform chip = smaller.request.target->platform;
        while ((op->methods->ladder & resource) && lower(op, resource, &chip)) {
            op->methods->prepare(op, &chip, &smaller.info);
            if (consider_smaller(state, &smaller)) {
                return true;
            }
        }
    }
    return false;
}

/* Its launch should be skipped, even if a smaller chip would pick a kernel that survives it. */
static bool is_empty_launch(const tl_task *task) {
    const tl_request *request = &task->request;
    return request->op->launches_kernel && tl_element_count(&request->inputs[0]) == 0 &&
           tl_element_count(&request->outputs[0]) == 0;
}

static void describe_findings(const tl_task *task, const tl_plan *plan, tl_problem *problem) {
    const tl_findings *findings = &plan->findings;
    for (int i = 0; i < findings->count; i++) {
        char message[TL_MAX_TEXT];
        const char *advice = tl_run_description(task, plan, findings->rules[i], message);
        TL_ADD_DETAIL(problem, ". {}: {}. {}", findings->rules[i]->id, message, advice);
    }
}

/* The way out comes before the messages, which may be cut short. */
static bool refuse_plan(const tl_task *task, const tl_plan *plan, tl_problem *problem) {
    TL_REFUSE(problem, &tl_unsafe_plan, tl_at("policy"), "no plan for this request ");
    if (problem->terse) {
        return false;
    }
    for (int i = 0; i < plan->findings.count; i++) {
        TL_ADD_DETAIL(problem, "{} {}", i == 0 ? "is free of" : " and",
                      plan->findings.rules[i]->id);
    }
    if (task->request.policy == TL_SAFE && !plan->audit_complete) {
        TL_ADD_DETAIL(problem, "{}can be called safe, because {}",
                      plan->findings.count > 0 ? " and " : "", tl_audit_limit(task->request.op));
    }
    TL_ADD_DETAIL(problem, "; the policy \"reference\" gives the vendor's plan as it is");
    describe_findings(task, plan, problem);
    return false;
}

bool tl_run_repair(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    search state;
    state.task = task;
    state.faulty = plan;
    state.found = false;
    if (is_empty_launch(task) ||
        !(try_mending(&state) || try_shrinking(&state) || try_ladders(&state) || state.found)) {
        return refuse_plan(task, plan, problem);
    }
    state.best.repaired = plan->findings;
    state.best.is_repair = true;
    copy_plan(plan, &state.best);
    return true;
}
