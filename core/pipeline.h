/* The steps of tl_tile for the core's own use. They honour problem->terse. */
#ifndef CORE_PIPELINE_H
#define CORE_PIPELINE_H

#include <tiling/tiling.h>

/* unknown_platform, for the NULL of tl_find_platform. */
bool tl_refuse_nameless_chip(tl_problem *problem);

/* The request has an operator, and a platform if it needs one. */
bool tl_check_subject(const tl_op *op, const tl_target *target, tl_problem *problem);

/* Adds to any refusal for the chip Ascend910B that it is no 910B1 to 910B4, and is false. */
bool tl_warn_of_misleading_name(const tl_target *target, tl_problem *problem);

bool tl_run_check(const tl_request *request, tl_task *task, tl_problem *problem);

/* The planner alone. */
bool tl_run_planner(const tl_task *task, tl_plan *plan, tl_problem *problem);

/* Sets plan->findings and plan->audit_complete. */
void tl_run_audit(const tl_task *task, tl_plan *plan);

/* tl_describe_finding, which also returns the advice for the cause that it describes. */
const char *tl_run_description(const tl_task *task, const tl_plan *plan, const tl_rule *finding,
                               char message[TL_MAX_TEXT]);

/* Replaces a plan that the policy does not accept, or refuses with unsafe_plan. */
bool tl_run_repair(const tl_task *task, tl_plan *plan, tl_problem *problem);

/* Planner, audit and, unless the policy is TL_REFERENCE, repair. */
bool tl_run_plan(const tl_task *task, tl_plan *plan, tl_problem *problem);

#endif
