/* A plan holds only the rules of its findings. A message is made by auditing again. */
#include "core/engine/plan.h"

#include "core/kit/op.h"

bool tl_run_planner(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    tl_start_plan(plan);
    return task->request.op->methods->plan(task, plan, problem);
}

const char *tl_audit_limit(const tl_op *op) {
    return op->audit_limit != NULL ? op->audit_limit : "the operator has no audit";
}

static void run(const tl_task *task, const tl_plan *plan, tl_audit *audit) {
    const tl_op_methods *methods = task->request.op->methods;
    if (methods->audit != NULL) {
        methods->audit(task, plan, audit);
    } else {
        audit->incomplete = true;
    }
}

void tl_run_audit(const tl_task *task, tl_plan *plan) {
    tl_audit audit; /* an initialiser would clear the room for findings, which most plans lack */
    audit.findings.count = 0;
    audit.incomplete = audit.describing = false;
    audit.wanted = NULL;
    run(task, plan, &audit);
    plan->findings.count = 0;
    if (audit.findings.count > 0) {
        plan->findings = audit.findings;
    }
    plan->audit_complete = !audit.incomplete;
}

const char *tl_run_description(const tl_task *task, const tl_plan *plan, const tl_rule *finding,
                               char message[TL_MAX_TEXT]) {
    tl_audit audit = {.wanted = finding, .message = tl_text_in(message, TL_MAX_TEXT)};
    run(task, plan, &audit);
    return audit.advice != NULL ? audit.advice : finding->advice;
}

void tl_describe_finding(const tl_task *task, const tl_plan *plan, const tl_rule *finding,
                         char message[TL_MAX_TEXT]) {
    tl_run_description(task, plan, finding, message);
}
