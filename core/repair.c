/*
 * Repair plans again for a smaller chip and audits each plan against the real one. Such a plan is
 * one that the vendor's host code could have made, so the vendor's kernel takes it as it is.
 *
 * The first clean plan wins, as it gives up least. Cleanliness is not monotonic in UB or in cores,
 * so the ladder is walked rung by rung rather than bisected. It has fewer than 100 rungs.
 */
#include "core/op.h"
#include "core/pipeline.h"

/* Kernels cut UB into as many as four buffers of whole blocks. */
enum { UB_STEP = 4 * TL_BLOCK_BYTES };

int64_t tl_step_down(int64_t value, int64_t step, int64_t least) {
    return tl_max(tl_round_down(value * 7 / 8, step), least);
}

/* Less UB on all cores; then all of UB on fewer cores. */
static bool shrink_platform(const tl_platform *real, int64_t least_ub_size, tl_platform *smaller) {
    if (smaller->vector_cores == real->vector_cores && smaller->ub_size > least_ub_size) {
        smaller->ub_size = smaller->ub_size % UB_STEP != 0
                               ? tl_round_down(smaller->ub_size, UB_STEP)
                               : tl_step_down(smaller->ub_size, UB_STEP, least_ub_size);
        return true;
    }
    if (smaller->vector_cores == 1) {
        return false;
    }
    smaller->ub_size = real->ub_size;
    smaller->vector_cores = tl_step_down(smaller->vector_cores, 1, 1);
    return true;
}

static bool shrink(const tl_task *task, tl_task *smaller, tl_platform *platform) {
    const tl_op_methods *methods = task->request.op->methods;
    if (methods->shrink != NULL) {
        return methods->shrink(task, smaller);
    }
    int64_t least_ub_size = methods->least_ub_size > 0 ? methods->least_ub_size : TL_LEAST_UB_SIZE;
    if (!shrink_platform(&task->request.target->platform, least_ub_size, platform)) {
        return false;
    }
    methods->prepare(platform, &smaller->info);
    return true;
}

static bool is_safe(const tl_plan *plan) {
    return plan->findings.count == 0 && plan->audit_complete;
}

static bool plan_and_audit(const tl_task *task, const tl_task *smaller, tl_plan *plan) {
    tl_problem ignored;
    ignored.terse = true;
    if (!tl_run_planner(smaller, plan, &ignored)) {
        return false;
    }
    tl_run_audit(task, plan);
    const tl_op_methods *methods = task->request.op->methods;
    if (!is_safe(plan) && methods->restore_ub_size != NULL) {
        methods->restore_ub_size(task, plan);
        tl_run_audit(task, plan);
    }
    return true;
}

/* Its launch should be skipped, even if a smaller chip would pick a kernel that survives it. */
static bool is_empty_launch(const tl_task *task) {
    return task->request.op->launches_kernel && tl_element_count(&task->request.inputs[0]) == 0;
}

/* Under TL_REPAIR, a plan whose audit is incomplete serves if no rung has a complete one. */
static bool find_repair(const tl_task *task, tl_plan *repair) {
    tl_task smaller = *task;
    tl_platform platform = task->request.target->platform;
    bool found = false;
    while (shrink(task, &smaller, &platform)) {
        tl_plan plan;
        if (!plan_and_audit(task, &smaller, &plan) || plan.findings.count > 0) {
            continue;
        }
        if (plan.audit_complete) {
            *repair = plan;
            return true;
        }
        if (!found && task->request.policy == TL_REPAIR) {
            *repair = plan;
            found = true;
        }
    }
    return found;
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
                      plan->findings.count > 0 ? " and " : "", task->request.op->audit_limit);
    }
    TL_ADD_DETAIL(problem, "; the policy \"reference\" gives the vendor's plan as it is");
    describe_findings(task, plan, problem);
    return false;
}

bool tl_run_repair(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    if (plan->findings.count == 0 && (plan->audit_complete || task->request.policy == TL_REPAIR)) {
        return true;
    }
    tl_plan repair;
    if (is_empty_launch(task) || !find_repair(task, &repair)) {
        return refuse_plan(task, plan, problem);
    }
    repair.repaired = plan->findings;
    repair.is_repair = true;
    *plan = repair;
    return true;
}
