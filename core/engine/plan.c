/* A plan holds only the rules of its findings. A message is made by auditing again. */
#include "core/engine/plan.h"

const char *tl_audit_limit(const tl_op *op) {
    return op->audit_limit != NULL ? op->audit_limit : "the operator has no audit";
}

const char *tl_run_description(const tl_task *task, const tl_plan *plan, const tl_rule *finding,
                               char message[TL_MAX_TEXT]) {
    tl_audit audit = {.wanted = finding, .message = tl_text_in(message, TL_MAX_TEXT)};
    tl_call_audit(task, plan, &audit);
    return audit.advice != NULL ? audit.advice : finding->advice;
}

void tl_describe_finding(const tl_task *task, const tl_plan *plan, const tl_rule *finding,
                         char message[TL_MAX_TEXT]) {
    tl_run_description(task, plan, finding, message);
}
