/*
 * n_last: the innermost axis stays in place. A tile is a contiguous piece of the input, which lies
 * in one half of UB with each innermost row padded to whole blocks, and is permuted by the store.
 */
#include "general.h"

static repeated_axis axis_at(const transpose_move *move, int axis) {
    return (repeated_axis){move->shape[axis], tl_product(move->shape, 0, axis)};
}

/* The innermost axis that does not fit whole, or that leaves too few tiles if whole; else -1. */
static int find_cut_axis(const transpose_move *move, int64_t room) {
    int axis = move->rank - 1;
    while (axis >= 0 && move->shape[axis] * move->stride[axis] <= room &&
           axis_at(move, axis).repeats >= move->chip.cores) {
        axis--;
    }
    return axis;
}

/* The most indices of `axis` that fit `room` once rows are padded to whole blocks; maybe none. */
static int64_t longest_piece(const transpose_move *move, int axis, int64_t room) {
    if (axis == move->rank - 1) {
        return tl_round_down(room, move->block);
    }
    int64_t row = move->shape[move->rank - 1];
    return room / (move->stride[axis] / row * tl_round_up(row, move->block));
}

static void cut_input(const transpose_move *move, int axis, int64_t room, general_tiling *tiling) {
    int64_t piece = longest_piece(move, axis, room);
    if (general_tiles(axis_at(move, axis), room / move->stride[axis]) < move->chip.cores) {
        piece = tl_spread_piece(move, axis_at(move, axis), piece);
    } else {
        /* Padding less than doubles a row, so the next axis has room where this one has none. */
        axis += piece == 0;
        piece = tl_level_piece(move, axis_at(move, axis), longest_piece(move, axis, room));
    }
    tiling->inCutIndex = axis;
    tiling->inUbFactor = piece;
    tiling->inTailFactor = move->shape[axis] % piece;
    tl_general_deal(move, general_tiles(axis_at(move, axis), piece), tiling);
}

void tl_plan_n_last(const transpose_move *move, general_tiling *tiling) {
    tl_general_start(move, tiling);
    int64_t room = move->chip.ub_size / 2 / move->element_bytes;
    int axis = find_cut_axis(move, room);
    if (axis >= 0) {
        cut_input(move, axis, room, tiling);
    } else {
        /* One core, and all of x fits. The vendor leaves the piece at 0: see no_progress. */
        tl_general_deal(move, move->shape[0], tiling);
    }
}
