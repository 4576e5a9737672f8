/*
 * The planner of reductions. It merges the dims into axes that are kept and reduced in turn, and
 * picks a tile by two cuts: one through the kept axes and one through the reduced ones. The cores
 * share out the kept pieces. When those are too few, several cores split one reduction, and a
 * second stage combines their results.
 */
#ifndef CORE_PLANNERS_REDUCE_H
#define CORE_PLANNERS_REDUCE_H

#include "core/base/arith.h"
#include <tiling/tiling.h>

enum {
    TL_REDUCE_MAX_AXES = TL_MAX_RANK + 1,
    TL_REDUCE_PARTIAL_BYTES = 16384, /* of the unified buffer (UB), kept for partial results */
    TL_REDUCE_LINE_BYTES = 256,      /* a cache line */
    TL_REDUCE_NO_AXIS = -1,          /* of the reduced cut, where a tile holds whole reductions */
};

typedef struct {
    int rank; /* of the input, which has elements */
    const int64_t *shape;
    unsigned reduced;      /* a bit for each dim */
    int64_t bytes;         /* of an element */
    int64_t working_bytes; /* of an element as it is reduced: the same, or twice as many */
    int64_t result_buffers;
    int64_t cores, ub_size;
} tl_reduce_call;

/* Even axes are kept, and odd ones reduced. */
typedef struct {
    int last;
    int filler; /* leading 1s, which make up a number of axes that has a kernel */
    int64_t dims[TL_REDUCE_MAX_AXES];
} tl_reduce_axes;

static inline bool tl_is_kept_axis(int axis) {
    return axis % 2 == 0;
}

/* A tile holds `step` indices of `axis`, and all of every later axis of the same parity. */
typedef struct {
    int axis;
    int64_t step;
} tl_reduce_cut;

typedef struct {
    tl_reduce_axes axes;
    int64_t input_bytes, result_bytes; /* of one buffer */
    tl_reduce_cut kept, reduced;
    int64_t kept_pieces, reduced_pieces;
    tl_cut kept_shares;    /* of the kept pieces, one for each group of cores */
    tl_cut reduced_shares; /* of the reduced pieces, one for each core of a group */
    bool packs_rows;       /* short rows are loaded by the multi-dimensional transfer */
    uint64_t key;
} tl_reduce_plan;

/* False if UB is so small that the vendor's tile would be empty or overrun its buffer. */
bool tl_plan_reduce(const tl_reduce_call *call, tl_reduce_plan *plan);

/* The product of dims[first], dims[first + 2] and so on, up to dims[last]. */
static inline int64_t tl_alternate_product(const int64_t *dims, int first, int last) {
    int64_t product = 1;
    for (int axis = first; axis <= last; axis += 2) {
        product *= dims[axis];
    }
    return product;
}

/* What a tiling key says. */
typedef struct {
    int last_axis, kept_axis, reduced_axis;
    bool two_stages;
} tl_reduce_kernel;

uint64_t tl_reduce_key(tl_reduce_kernel kernel);

/* False for a number that is no kernel's key. */
bool tl_read_reduce_key(uint64_t key, tl_reduce_kernel *kernel);

#endif
