/* The searches for a reduction's two cuts. */
#ifndef CORE_PLANNERS_REDUCE_CUTS_H
#define CORE_PLANNERS_REDUCE_CUTS_H

#include "reduce.h"

/* What the searches read. Sizes are in elements. */
typedef struct {
    const int64_t *dims;
    int last;
    int64_t block, line;
    /* inside[j]: the later axes of j's parity, as they lie in UB. outside[j]: the earlier ones. */
    int64_t inside[TL_REDUCE_MAX_AXES], outside[TL_REDUCE_MAX_AXES];
    int64_t reduction;      /* all reduced axes, as they lie in UB */
    tl_reduce_cut line_cut; /* the least that gives a tile a cache line of consecutive elements */
    int64_t tile_room, result_room;
    int64_t first_kept_room; /* the kept cut stays this small until the reduced one is known */
    int64_t cores;
} tl_reduce_space;

/* The last reduced axis that is not after `axis`, or TL_REDUCE_NO_AXIS. */
static inline int tl_reduced_axis_up_to(int axis) {
    return tl_is_kept_axis(axis) ? axis - 1 : axis;
}

static inline int64_t tl_reduce_pieces(const tl_reduce_space *space, tl_reduce_cut cut) {
    return cut.axis == TL_REDUCE_NO_AXIS
               ? 1
               : tl_ceil_div(space->dims[cut.axis], cut.step) * space->outside[cut.axis];
}

/* The last axis lies in UB in whole blocks, and is cut into whole blocks. */
static inline int64_t tl_reduce_unit(const tl_reduce_space *space, int axis) {
    return axis == space->last ? space->block : 1;
}

static inline int64_t tl_reduce_padded_dim(const tl_reduce_space *space, int axis) {
    return axis == space->last ? tl_round_up(space->dims[axis], space->block) : space->dims[axis];
}

/* False if no tile fits. */
bool tl_find_reduce_cuts(const tl_reduce_space *space, tl_reduce_cut *kept, tl_reduce_cut *reduced);

#endif
