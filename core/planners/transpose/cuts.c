/*
 * The search behind cut_once and cut_twice, for a tile that is a long contiguous run on both sides.
 * The input's run gets about the square root of UB, and the output's run what remains. Where the
 * second ends decides between the two strategies.
 */
#include "general.h"

/* The steps of a position that the input's run leaves outside the tile. */
static int64_t steps_outside(const transpose_move *move, const transpose_cuts *cuts, int position) {
    int axis = move->perm[position];
    if (axis == cuts->in_axis) {
        return tl_ceil_div(move->shape[axis], cuts->in_piece);
    }
    return axis > cuts->in_axis ? 1 : move->shape[axis];
}

/* The elements of a position's axis that one such step covers. */
static int64_t step_length(const transpose_move *move, const transpose_cuts *cuts, int position) {
    int axis = move->perm[position];
    if (axis == cuts->in_axis) {
        return cuts->in_piece;
    }
    return axis > cuts->in_axis ? move->shape[axis] : 1;
}

int64_t tl_padded_piece_limit(const transpose_move *move, const transpose_cuts *cuts,
                              int position) {
    int64_t rows = 1;
    for (int outer = 0; outer < position; outer++) {
        rows *= step_length(move, cuts, outer);
    }
    int64_t row = tl_round_down(move->chip.ub_size / move->element_bytes / rows, move->block);
    return row / move->out_stride[position];
}

static int64_t repeats_outside(const transpose_move *move, const transpose_cuts *cuts) {
    int64_t repeats = 1;
    for (int position = 0; position < cuts->out_position; position++) {
        repeats *= move->perm[position] < cuts->in_axis ? move->out_shape[position] : 1;
    }
    return repeats;
}

/* The tile can still grow by a factor of `growth`, which is less than the position needs. */
static int64_t find_out_piece(const transpose_move *move, const transpose_cuts *cuts,
                              int64_t growth) {
    int position = cuts->out_position;
    int64_t step = step_length(move, cuts, position);
    repeated_axis steps = {steps_outside(move, cuts, position), 1};
    for (int outer = 0; outer < position; outer++) {
        steps.repeats *= steps_outside(move, cuts, outer);
    }
    /* With few tiles the vendor forgets the padding. Most findings of ub_overflow start here. */
    if (general_tiles(steps, growth) <= move->chip.cores) {
        return growth * step;
    }
    int64_t fitting = tl_padded_piece_limit(move, cuts, position) / step;
    return tl_max(tl_min(tl_level_piece(move, steps, growth), fitting), 1) * step;
}

/* All of x fits UB, so the search found nothing to cut. These are the values that it leaves. */
static void cut_what_fits_whole(const transpose_move *move, transpose_cuts *cuts) {
    int64_t length = move->shape[cuts->in_axis];
    cuts->out_position = move->position[cuts->in_axis];
    cuts->repeats = repeats_outside(move, cuts);
    bool takes_all = length % cuts->in_piece != 0 && cuts->repeats == 1;
    cuts->out_piece = takes_all ? tl_round_up(length, cuts->in_piece) : cuts->in_piece;
}

transpose_cuts tl_find_cuts(const transpose_move *move) {
    int64_t room = move->chip.ub_size / move->element_bytes;
    int64_t side = transpose_square_side(room);
    assert(move->elements > side); /* or the strategy would be small_shape */
    int axis = move->rank - 1;
    while (move->shape[axis] * move->stride[axis] <= side) {
        axis--;
    }
    transpose_cuts cuts = {.in_axis = axis, .in_piece = side / move->stride[axis]};

    int64_t growth = room / (cuts.in_piece * move->stride[axis]);
    for (int position = move->rank - 1; position >= 0; position--) {
        int64_t steps = steps_outside(move, &cuts, position);
        if (steps > growth) {
            cuts.out_position = position;
            cuts.repeats = repeats_outside(move, &cuts);
            cuts.out_piece = find_out_piece(move, &cuts, growth);
            return cuts;
        }
        assert(steps > 0);
        growth /= steps;
    }
    cut_what_fits_whole(move, &cuts);
    return cuts;
}

void tl_uncut_extents(const transpose_move *move, int in_axis, int out_position, int64_t *extents) {
    for (int axis = 0; axis < move->rank; axis++) {
        bool outside_both_runs = axis < in_axis && move->position[axis] < out_position;
        extents[axis] = outside_both_runs ? 1 : move->shape[axis];
    }
}

void tl_store_cuts(const transpose_move *move, const transpose_cuts *cuts, general_tiling *tiling) {
    tiling->inCutIndex = cuts->in_axis;
    tiling->inUbFactor = cuts->in_piece;
    tiling->inTailFactor = move->shape[cuts->in_axis] % cuts->in_piece;
    tiling->outCutIndex = cuts->out_position;
    tiling->outUbFactor = cuts->out_piece;
    tiling->outTailFactor = move->out_shape[cuts->out_position] % cuts->out_piece;
}
