/* One run of an operator's planner or of its audit, whatever the policy. */
#ifndef CORE_ENGINE_PLAN_H
#define CORE_ENGINE_PLAN_H

#include <tiling/schema.h>

bool tl_run_planner(const tl_task *task, tl_plan *plan, tl_problem *problem);

/* Sets plan->findings and plan->audit_complete. */
void tl_run_audit(const tl_task *task, tl_plan *plan);

/* tl_describe_finding, which also returns the advice for the cause that it describes. */
const char *tl_run_description(const tl_task *task, const tl_plan *plan, const tl_rule *finding,
                               char message[TL_MAX_TEXT]);

/* Why an audit is incomplete, as a clause that follows "because". */
const char *tl_audit_limit(const tl_op *op);

#endif
