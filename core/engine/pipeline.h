/* The steps of tl_tile, for the project's own use. They honour problem->terse. */
#ifndef CORE_ENGINE_PIPELINE_H
#define CORE_ENGINE_PIPELINE_H

#include <tiling/tiling.h>

/* tl_check, for a request that was written straight into task->request. */
bool tl_check_in_place(tl_task *task, tl_problem *problem);

/* Planner, audit and, unless the policy is TL_REFERENCE, repair. */
bool tl_run_plan(const tl_task *task, tl_plan *plan, tl_problem *problem);

#endif
