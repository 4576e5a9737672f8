/* Runs a plan of Transpose, DepthToSpace or SpaceToDepth and holds it to the operator's definition.
 */
#ifndef TESTS_UNIT_TRANSPOSE_REPLAY_H
#define TESTS_UNIT_TRANSPOSE_REPLAY_H

#include <tiling/diagnose.h>

typedef enum {
    BY_ELEMENTS, /* allocates the output, and costs a step for each element */
    BY_BOXES,    /* tests the corners of each pass, for a tensor too large for that */
} replay_depth;

/* Also confirms the explanation's work and memory, and the finding ub_overflow. */
void replay_transpose(const tl_task *task, const tl_plan *plan, replay_depth depth);

void random_perm(int rank, int64_t *perm);

#endif
