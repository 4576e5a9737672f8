/* One run of an operator's planner or of its audit, whatever the policy. */
#ifndef CORE_ENGINE_PLAN_H
#define CORE_ENGINE_PLAN_H

#include "core/kit/op.h"

static inline bool tl_run_planner(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    tl_start_plan(plan);
    return task->request.op->methods->plan(task, plan, problem);
}

static inline void tl_call_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit) {
    const tl_op_methods *methods = task->request.op->methods;
    if (methods->audit != NULL) {
        methods->audit(task, plan, audit);
    } else {
        audit->incomplete = true;
    }
}

/* Sets plan->findings and plan->audit_complete. */
static inline void tl_run_audit(const tl_task *task, tl_plan *plan) {
    tl_audit audit; /* an initialiser would clear the room for findings, which most plans lack */
    audit.findings.count = 0;
    audit.incomplete = audit.describing = false;
    audit.wanted = NULL;
    tl_call_audit(task, plan, &audit);
    plan->findings.count = 0;
    if (audit.findings.count > 0) {
        plan->findings = audit.findings;
    }
    plan->audit_complete = !audit.incomplete;
}

/* tl_describe_finding, which also returns the advice for the cause that it describes. */
const char *tl_run_description(const tl_task *task, const tl_plan *plan, const tl_rule *finding,
                               char message[TL_MAX_TEXT]);

/* Why an audit is incomplete, as a clause that follows "because". */
const char *tl_audit_limit(const tl_op *op);

#endif
