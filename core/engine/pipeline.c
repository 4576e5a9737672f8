/* A request's way through its operator: check, plan, audit, repair. */
#include "core/engine/pipeline.h"

#include "core/engine/plan.h"
#include "core/engine/repair.h"
#include "core/engine/request.h"
#include "core/engine/target.h"
#include "core/kit/op.h"

/*
 * Drops what cannot change the answer, so that equal requests have equal tasks. A bare task skips
 * this, so is_bare in check_arity.c tests the same members.
 */
static void drop_unread(tl_tensor *tensor, const tl_port *port) {
    if (!port->constant) {
        tensor->const_count = 0;
        tensor->const_given = false;
        tensor->long_const = NULL;
    }
    if (!port->reads_ori_shape || tensor->format != TL_FRACTAL_NZ) {
        tensor->ori_shape = NULL;
    }
    tensor->is_view = tensor->is_view && port->reads_view;
    tensor->unwritten = false;
}

static void finish_task(tl_task *task) {
    tl_request *request = &task->request;
    request->output_count = request->op->output_count;
    /* An optional input that is left out is the same as one that is null. */
    while (request->input_count > 0 && !tl_is_present(&request->inputs[request->input_count - 1])) {
        request->input_count--;
    }
    for (int i = 0; i < request->input_count && !task->is_bare; i++) {
        drop_unread(&request->inputs[i], &request->op->inputs[i]);
    }
}

bool tl_check_in_place(tl_task *task, tl_problem *problem) {
    tl_request *request = &task->request;
    if (!tl_check_op_and_target(request->op, request->target, problem)) {
        return false;
    }
    request->outputs_given = request->outputs_given || request->output_count != 0;
    task->outputs_matter = task->is_modest = task->is_bare = false;
    tl_derive_info(request->target, request->op, &task->info);
    if (!request->op->methods->check(task, problem)) {
        return tl_warn_of_misleading_name(request->target, problem);
    }
    finish_task(task);
    return true;
}

static bool is_accepted(const tl_plan *plan, tl_policy policy) {
    return policy == TL_REFERENCE ||
           (plan->findings.count == 0 && (plan->audit_complete || policy == TL_REPAIR));
}

bool tl_run_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    if (tl_run_planner(task, plan, problem)) {
        tl_run_audit(task, plan);
        if (is_accepted(plan, task->request.policy) || tl_run_repair(task, plan, problem)) {
            return true;
        }
    }
    return tl_warn_of_misleading_name(task->request.target, problem);
}

bool tl_check(const tl_request *request, tl_task *task, tl_problem *problem) {
    problem->terse = false;
    tl_copy_request(&task->request, request);
    return tl_check_in_place(task, problem);
}

bool tl_make_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    problem->terse = false;
    return tl_run_plan(task, plan, problem);
}

TL_FLATTEN bool tl_tile(const tl_request *request, tl_plan *plan, tl_problem *problem) {
    tl_task task;
    return tl_check(request, &task, problem) && tl_make_plan(&task, plan, problem);
}
