#ifndef CORE_ENGINE_REPAIR_H
#define CORE_ENGINE_REPAIR_H

#include <tiling/tiling.h>

/* Replaces an audited plan that the task's policy does not accept, or refuses with unsafe_plan. */
bool tl_run_repair(const tl_task *task, tl_plan *plan, tl_problem *problem);

#endif
