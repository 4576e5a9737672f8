/*
 * cut_twice: the input's run and the output's end on different axes. Either cut can leave a short
 * piece, so tiles come in four classes: main, input tail, output tail and both tails.
 */
#include "general.h"

/*
 * The vendor means to test the padding of a shorter input piece, but takes the number of the input
 * axis for an output position. The limit is then that of some other cut, and the bytes depend on
 * it.
 */
static int64_t misplaced_limit(const transpose_move *move, const transpose_cuts *cuts) {
    int position = cuts->in_axis;
    int64_t limit = tl_padded_piece_limit(move, cuts, position);
    return move->perm[position] == cuts->in_axis ? limit / cuts->in_piece : limit;
}

/* Gives a class the next numbers. One without tiles keeps a range of 0 to 0. */
static void number_class(int64_t tiles, int64_t *next, int64_t *first, int64_t *last) {
    if (tiles > 0) {
        *first = *next;
        *next += tiles;
        *last = *next - 1;
    }
}

static void number_tiles(const transpose_move *move, const transpose_cuts *cuts,
                         general_tiling *tiling) {
    int64_t full_in = move->shape[cuts->in_axis] / cuts->in_piece;
    int64_t full_out = move->out_shape[cuts->out_position] / cuts->out_piece;
    int64_t short_in = tiling->inTailFactor != 0;
    int64_t short_out = tiling->outTailFactor != 0;
    int64_t next = cuts->repeats * full_in * full_out;
    tiling->rangeMainEnd = next - 1;
    number_class(cuts->repeats * short_in * full_out, &next, &tiling->rangeInputTailStart,
                 &tiling->rangeInputTailEnd);
    number_class(cuts->repeats * full_in * short_out, &next, &tiling->rangeOutputTailStart,
                 &tiling->rangeOutputTailEnd);
    number_class(cuts->repeats * short_in * short_out, &next, &tiling->rangeTailStart,
                 &tiling->rangeTailEnd);
    tl_general_deal(move, next, tiling);
}

static void describe_classes(const transpose_move *move, const transpose_cuts *cuts,
                             general_tiling *tiling) {
    int64_t extents[TL_MAX_RANK];
    tl_uncut_extents(move, cuts->in_axis, cuts->out_position, extents);
    int64_t *in = &extents[cuts->in_axis];
    int64_t *out = &extents[move->perm[cuts->out_position]];

    *in = tiling->inUbFactor;
    *out = tiling->outUbFactor;
    tl_general_set_tile(move, extents, tiling->inUbMainSrcShape, tiling->inUbMainDstShape);
    *in = tiling->inTailFactor;
    tl_general_set_tile(move, extents, tiling->inUbInputTailSrcShape,
                        tiling->inUbInputTailDstShape);
    *out = tiling->outTailFactor;
    tl_general_set_tile(move, extents, tiling->inUbTailSrcShape, tiling->inUbTailDstShape);
    *in = tiling->inUbFactor;
    tl_general_set_tile(move, extents, tiling->inUbOutputTailSrcShape,
                        tiling->inUbOutputTailDstShape);
}

void tl_plan_cut_twice(const transpose_move *move, transpose_cuts cuts, general_tiling *tiling) {
    repeated_axis out = {move->out_shape[cuts.out_position], cuts.repeats};
    repeated_axis in = {move->shape[cuts.in_axis], general_tiles(out, cuts.out_piece)};
    if (general_tiles(in, cuts.in_piece) < move->chip.cores) {
        cuts.in_piece =
            tl_spread_piece(move, in, tl_min(cuts.in_piece, misplaced_limit(move, &cuts)));
    }
    tl_general_start(move, tiling);
    tl_store_cuts(move, &cuts, tiling);
    number_tiles(move, &cuts, tiling);
    describe_classes(move, &cuts, tiling);
}
