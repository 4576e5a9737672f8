/* The plans that repair makes of the vectors that have findings. */
#ifndef TESTS_UNIT_REPAIRED_VECTORS_H
#define TESTS_UNIT_REPAIRED_VECTORS_H

#include <tiling/diagnose.h>

/* False for a plan that is too large to replay; a few have over 2^30 passes. */
typedef bool repair_replay(const tl_task *task, const tl_plan *plan);

/* Fails if a plan of moderate size is not replayed. */
void replay_repaired_vectors(const char *file, repair_replay *replay);

/* The elements and passes of all cores, as the library explains them. */
tl_core_work explained_totals(const tl_task *task, const tl_plan *plan);

#endif
