/*
 * big_dim: more axes than the copy engine walks. A tile is a contiguous piece of the output, cut at
 * one of its last five positions, so that a single load still collects it.
 */
#include "general.h"

static repeated_axis axis_at(const transpose_move *move, int position) {
    return (repeated_axis){move->out_shape[position], tl_product(move->out_shape, 0, position)};
}

/* The innermost position that does not fit whole, or that leaves too few tiles if whole. */
static int find_cut_position(const transpose_move *move, int64_t room) {
    int position = move->rank - 1;
    while (position > move->rank - ENGINE_AXES &&
           move->out_shape[position] * move->out_stride[position] <= room &&
           axis_at(move, position).repeats > move->chip.cores) {
        position--;
    }
    return position;
}

/* The load walks the axes of the last five positions, in input order. */
static void describe_load(const transpose_move *move, general_tiling *tiling) {
    int walked = 0;
    for (int axis = 0; axis < move->rank; axis++) {
        int position = move->position[axis];
        tiling->baseInShape[axis] = move->stride[axis];
        if (position >= move->rank - ENGINE_AXES) {
            tiling->nddmaIdx[walked] = axis;
            tiling->baseNddmaShape[walked++] = position >= tiling->outCutIndex
                                                   ? move->out_stride[position]
                                                   : tiling->totalNddmaNum;
        }
    }
}

void tl_plan_big_dim(const transpose_move *move, general_tiling *tiling) {
    int64_t room = move->chip.ub_size / move->element_bytes;
    int position = find_cut_position(move, room);
    repeated_axis cut = axis_at(move, position);
    int64_t most = tl_min(cut.length, room / move->out_stride[position]);
    int64_t piece = general_tiles(cut, most) < move->chip.cores ? tl_spread_piece(move, cut, most)
                                                                : tl_level_piece(move, cut, most);
    tl_general_start(move, tiling);
    tiling->outCutIndex = position;
    tiling->outUbFactor = piece;
    tiling->outTailFactor = cut.length % piece;
    tiling->totalNddmaNum = piece * move->out_stride[position];
    describe_load(move, tiling);
    tl_general_deal(move, general_tiles(cut, piece), tiling);
}
