#include "fuse.h"

transpose_view tl_fuse_axes(const transpose_view *view) {
    /* For each axis, the one that the output has just before it, not counting those of size 1. */
    enum { NONE = -1 };
    int64_t follows[TL_MAX_RANK] = {0};
    int64_t previous = NONE;
    for (int position = 0; position < view->rank; position++) {
        int64_t axis = view->perm[position];
        if (view->shape[axis] > 1) {
            follows[axis] = previous;
            previous = axis;
        }
    }

    /* An axis that follows the same one in the input joins it. Any other starts a fused axis. */
    transpose_view fused = {.shape = {1}};
    int64_t starts[TL_MAX_RANK] = {0};
    previous = NONE;
    for (int axis = 0; axis < view->rank; axis++) {
        starts[axis] = NONE;
        if (view->shape[axis] == 1) {
            continue;
        }
        if (previous != NONE && follows[axis] == previous) {
            fused.shape[fused.rank - 1] *= view->shape[axis];
        } else {
            starts[axis] = fused.rank;
            fused.shape[fused.rank++] = view->shape[axis];
        }
        previous = axis;
    }

    int placed = 0;
    for (int position = 0; position < view->rank; position++) {
        if (starts[view->perm[position]] != NONE) {
            fused.perm[placed++] = starts[view->perm[position]];
        }
    }
    fused.rank = fused.rank == 0 ? 1 : fused.rank;
    return fused;
}
