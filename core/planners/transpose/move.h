/* What every strategy is given. */
#ifndef CORE_PLANNERS_TRANSPOSE_MOVE_H
#define CORE_PLANNERS_TRANSPOSE_MOVE_H

#include "core/base/layout.h"
#include "core/base/tensor.h"
#include "core/base/text.h"
#include "fuse.h"

typedef struct {
    int64_t cores, ub_size;
    int64_t gather; /* the operator's kernels include gather */
    int64_t vconv;  /* arch 5102: vconv and vconv_021 come first, and small_shape ends sooner */
} transpose_info;

/* A fused view on a chip. An axis is an index into the input, a position one into the output. */
typedef struct {
    transpose_info chip;
    int64_t element_bytes;
    int64_t block; /* elements in a 32-byte block */
    int64_t elements;
    int rank;
    int perm[TL_MAX_RANK];                                   /* the axis at each position */
    int position[TL_MAX_RANK];                               /* the position of each axis */
    int64_t shape[TL_MAX_RANK], stride[TL_MAX_RANK];         /* of the input, by axis */
    int64_t out_shape[TL_MAX_RANK], out_stride[TL_MAX_RANK]; /* of the output, by position */
} transpose_move;

transpose_move tl_transpose_move(const transpose_info *chip, int64_t element_bytes,
                                 const transpose_view *fused);

/* How far one step along an input axis moves in the output. */
static inline int64_t transpose_out_stride(const transpose_move *move, int axis) {
    return move->out_stride[move->position[axis]];
}

static inline bool transpose_moves_innermost(const transpose_move *move) {
    return move->perm[move->rank - 1] != move->rank - 1;
}

/* The side of the largest square of at most `area` elements, which is no more than UB holds. */
static inline int64_t transpose_square_side(int64_t area) {
    int64_t side = 0;
    for (int64_t bit = 4096; bit > 0; bit /= 2) {
        side += (side + bit) * (side + bit) <= area ? bit : 0;
    }
    return side;
}

/* The values are the tiling keys. */
typedef enum {
    TRANSPOSE_TENSOR_MOVE = 10000,
    TRANSPOSE_SMALL_SHAPE,
    TRANSPOSE_CUT_ONCE,
    TRANSPOSE_CUT_TWICE,
    TRANSPOSE_N_LAST,
    TRANSPOSE_BIG_DIM,
    TRANSPOSE_GATHER,
    TRANSPOSE_VCONV,
    TRANSPOSE_VCONV_021,
} transpose_key;

#endif
