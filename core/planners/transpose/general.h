/* The six strategies that apply on every chip, and the tiling data that they share. */
#ifndef CORE_PLANNERS_TRANSPOSE_GENERAL_H
#define CORE_PLANNERS_TRANSPOSE_GENERAL_H

#include "move.h"

/* The copy engine walks exactly this many axes in one load. */
enum { ENGINE_AXES = 5 };

enum { TENSOR_MOVE_BUFFERS = 2 }; /* the halves of UB */

typedef int64_t engine_shape[ENGINE_AXES];

typedef struct {
    int64_t permSize;
    int64_t inCutIndex, outCutIndex; /* an axis, and a position */
    int64_t inUbFactor, outUbFactor, inTailFactor, outTailFactor;
    int64_t realCoreNum, blkFactor, blkTailFactor;
    int64_t ubSize, totalNddmaNum;
    int64_t rangeMainEnd, rangeInputTailStart, rangeInputTailEnd;
    int64_t rangeOutputTailStart, rangeOutputTailEnd, rangeTailStart, rangeTailEnd;
    int64_t inputShape[TL_MAX_RANK], outputShape[TL_MAX_RANK], perm[TL_MAX_RANK];
    int64_t baseInShape[TL_MAX_RANK];
    engine_shape baseNddmaShape, nddmaIdx;
    engine_shape expandedPerm, expandedInputShape, expandedOutputShape;
    engine_shape inUbMainSrcShape, inUbMainDstShape;
    engine_shape inUbInputTailSrcShape, inUbInputTailDstShape;
    engine_shape inUbOutputTailSrcShape, inUbOutputTailDstShape;
    engine_shape inUbTailSrcShape, inUbTailDstShape;
} general_tiling;

/* ---- general.c: what the planners share ---- */

extern const tl_layout tl_general_layout;

/* Sets the fields that do not depend on the strategy, and the defaults of the rest. */
void tl_general_start(const transpose_move *move, general_tiling *tiling);

/* Describes a tile, given by its extent on each axis, in input order and in output order. */
void tl_general_set_tile(const transpose_move *move, const int64_t *extents, engine_shape source,
                         engine_shape destination);

/* Shares out `units` as evenly as they go: the first blkTailFactor cores take one more. */
void tl_general_deal(const transpose_move *move, int64_t units, general_tiling *tiling);

static inline tl_range general_units_of(const general_tiling *tiling, int64_t core) {
    tl_deal deal = {tiling->blkTailFactor, tiling->blkFactor + 1, tiling->blkFactor};
    return tl_deal_range(deal, core);
}

/* An axis that is to be cut, and how often the axes outside the tile repeat it. */
typedef struct {
    int64_t length, repeats;
} repeated_axis;

static inline int64_t general_tiles(repeated_axis axis, int64_t piece) {
    return axis.repeats * tl_ceil_div(axis.length, piece);
}

/* For scarce tiles: the longest piece up to `most` that gives 90% of the cores a tile, else 1. */
int64_t tl_spread_piece(const transpose_move *move, repeated_axis axis, int64_t most);

/* For plenty: the shortest piece that takes no more full rounds over the cores than `most`. */
int64_t tl_level_piece(const transpose_move *move, repeated_axis axis, int64_t most);

/* ---- cuts.c: the search that leads to cut_once or cut_twice ---- */

typedef struct {
    int in_axis, out_position;
    int64_t in_piece, out_piece; /* in elements of the axis */
    int64_t repeats;             /* by the axes that are wholly outside the tile */
} transpose_cuts;

transpose_cuts tl_find_cuts(const transpose_move *move);

/* The longest piece at `position` with which the tile still fits UB once its rows are padded. */
int64_t tl_padded_piece_limit(const transpose_move *move, const transpose_cuts *cuts, int position);

/* The extents of a tile, as if the cut axes were whole. */
void tl_uncut_extents(const transpose_move *move, int in_axis, int out_position, int64_t *extents);

void tl_store_cuts(const transpose_move *move, const transpose_cuts *cuts, general_tiling *tiling);

/* ---- The planners ---- */

void tl_plan_tensor_move(const transpose_move *move, general_tiling *tiling);
void tl_plan_small_shape(const transpose_move *move, general_tiling *tiling);
void tl_plan_cut_once(const transpose_move *move, transpose_cuts cuts, general_tiling *tiling);
void tl_plan_cut_twice(const transpose_move *move, transpose_cuts cuts, general_tiling *tiling);
void tl_plan_n_last(const transpose_move *move, general_tiling *tiling);
void tl_plan_big_dim(const transpose_move *move, general_tiling *tiling);

#endif
