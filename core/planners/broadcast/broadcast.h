/*
 * The planner of elementwise operators whose inputs broadcast as in NumPy. It merges the dims into
 * as few axes as it can. One axis is a flat run. Several are cut into tiles of whole inner axes,
 * and a repeated input is expanded either by the transfer that loads it, or afterwards in the
 * unified buffer (UB).
 *
 * Either way a tile is a contiguous run of the output, and each core takes consecutive tiles.
 */
#ifndef CORE_PLANNERS_BROADCAST_H
#define CORE_PLANNERS_BROADCAST_H

#include "core/planners/elementwise/elementwise.h"
#include <tiling/tiling.h>

enum {
    TL_BROADCAST_MAX_INPUTS = 3,
    TL_BROADCAST_FLAT_KEY = 8,
    TL_BROADCAST_FIRST_IN_UB_KEY = 2, /* lower keys expand on load */
    TL_BROADCAST_LAST_IN_UB_KEY = 6,
    TL_BROADCAST_LONG_ROW_BYTES = 4096,
};

typedef struct {
    int rank;
    const int64_t *shape;
    int64_t bytes; /* of an element */
    bool is_bool;
} tl_broadcast_input;

typedef struct {
    int rank; /* of the output, which has elements */
    const int64_t *shape;
    int input_count;
    tl_broadcast_input inputs[TL_BROADCAST_MAX_INPUTS];
    tl_formula formula;
    int64_t cores, ub_size;
} tl_broadcast_call;

typedef struct {
    int count;
    int64_t dims[TL_MAX_RANK];
    unsigned repeated[TL_MAX_RANK]; /* a bit for each input that has 1 along the axis */
} tl_broadcast_axes;

typedef enum { TL_BROADCAST_FLAT, TL_EXPAND_ON_LOAD, TL_EXPAND_IN_UB } tl_broadcast_strategy;

typedef struct {
    tl_broadcast_axes axes;
    tl_broadcast_strategy strategy;
    uint64_t key;
    int64_t buffer_elements;
    int split_axis; /* a tile holds one of its pieces, and all of the later axes */
    tl_cut pieces;
    int64_t tiles;
    tl_cut shares; /* of the tiles, one for each launched core */
} tl_broadcast_plan;

/* False if the smallest flat tile, which is then `buffer_elements`, overruns UB. */
bool tl_plan_broadcast(const tl_broadcast_call *call, tl_broadcast_plan *plan);

static inline tl_broadcast_strategy tl_broadcast_strategy_of(uint64_t key) {
    if (key == TL_BROADCAST_FLAT_KEY) {
        return TL_BROADCAST_FLAT;
    }
    return key < TL_BROADCAST_FIRST_IN_UB_KEY ? TL_EXPAND_ON_LOAD : TL_EXPAND_IN_UB;
}

#endif
