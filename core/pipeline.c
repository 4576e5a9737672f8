/* A request's way through its operator: check, plan, audit. */
#include "core/pipeline.h"

#include "core/op.h"
#include "core/registry.h"

static void copy_tensors(tl_tensor *to, const tl_tensor *from, int count) {
    for (int i = 0; i < count && i < TL_MAX_TENSORS; i++) {
        to[i] = from[i];
    }
}

/* Most of a request is unused room, so only what the operator can read is copied. */
static void start_task(const tl_request *request, tl_task *task) {
    const tl_op *op = request->op;
    tl_request *copy = &task->request;
    copy->op = op;
    copy->target = request->target;
    copy->policy = request->policy;
    copy->input_count = request->input_count;
    copy->output_count = request->output_count;
    copy->outputs_given = request->outputs_given || request->output_count != 0;
    copy->unknown_attr = request->unknown_attr;
    copy_tensors(copy->inputs, request->inputs, request->input_count);
    copy_tensors(copy->outputs, request->outputs, request->output_count);
    memcpy(copy->attrs, request->attrs, (size_t)op->attr_count * sizeof copy->attrs[0]);
    task->outputs_matter = false;
    task->info =
        request->target == NULL ? (tl_compile_info){0} : request->target->info[tl_op_index(op)];
}

static void finish_task(tl_task *task) {
    tl_request *request = &task->request;
    request->output_count = request->op->output_count;
    for (int i = 0; i < request->input_count; i++) {
        if (!request->op->inputs[i].constant) {
            request->inputs[i].const_count = 0;
            request->inputs[i].const_given = false;
        }
    }
}

/* Build scripts write this name for the family, and mean a much newer chip. */
bool tl_warn_of_misleading_name(const tl_target *target, tl_problem *problem) {
    if (target != NULL && strcmp(target->platform.name, "Ascend910B") == 0) {
        TL_ADD_DETAIL(problem, ". The chip named Ascend910B is a first-generation part of family "
                               "Ascend910, not a 910B1 to 910B4");
    }
    return false;
}

bool tl_refuse_nameless_chip(tl_problem *problem) {
    return TL_REFUSE(problem, &tl_unknown_platform, tl_at("platform"),
                     "there is no such chip; tl_find_platform takes exact names, such as "
                     "Ascend910B3, and tl_platform_at lists them");
}

bool tl_check_subject(const tl_op *op, const tl_target *target, tl_problem *problem) {
    if (op == NULL) {
        return TL_REFUSE(problem, &tl_unknown_op, tl_at("op"),
                         "the request has no operator; tl_find_op takes exact names");
    }
    if (target == NULL && op->supports != NULL) {
        return TL_REFUSE(problem, &tl_bad_request, tl_at("platform"),
                         "platform is missing; {} needs a chip's name, such as {}", op->name,
                         op->example_platform);
    }
    return target == NULL || target->platform.name[0] != '\0' || tl_refuse_nameless_chip(problem);
}

bool tl_run_check(const tl_request *request, tl_task *task, tl_problem *problem) {
    if (!tl_check_subject(request->op, request->target, problem)) {
        return false;
    }
    start_task(request, task);
    if (!request->op->methods->check(task, problem)) {
        return tl_warn_of_misleading_name(request->target, problem);
    }
    finish_task(task);
    return true;
}

bool tl_run_planner(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    plan->strategy = NULL;
    plan->tiling_key = 0;
    plan->block_dim = 0;
    plan->schedule_mode = 0;
    plan->workspace_count = 0;
    plan->repaired.count = 0;
    plan->is_repair = false;
    return task->request.op->methods->plan(task, plan, problem);
}

bool tl_run_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    if (tl_run_planner(task, plan, problem)) {
        tl_run_audit(task, plan);
        if (task->request.policy == TL_REFERENCE || tl_run_repair(task, plan, problem)) {
            return true;
        }
    }
    return tl_warn_of_misleading_name(task->request.target, problem);
}

bool tl_check(const tl_request *request, tl_task *task, tl_problem *problem) {
    problem->terse = false;
    return tl_run_check(request, task, problem);
}

bool tl_make_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    problem->terse = false;
    return tl_run_plan(task, plan, problem);
}

bool tl_tile(const tl_request *request, tl_plan *plan, tl_problem *problem) {
    tl_task task;
    return tl_check(request, &task, problem) && tl_make_plan(&task, plan, problem);
}
