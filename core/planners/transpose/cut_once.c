/* cut_once: the output's run reaches the axis of the input's cut or swallows it, so one cut is
 * left. */
#include "general.h"

void tl_plan_cut_once(const transpose_move *move, transpose_cuts cuts, general_tiling *tiling) {
    int axis = move->perm[cuts.out_position];
    repeated_axis cut = {move->shape[axis], cuts.repeats};
    /* The vendor leaves the repeats out of this count of tiles. */
    if (tl_ceil_div(cut.length, cuts.out_piece) < move->chip.cores) {
        int64_t fitting = tl_padded_piece_limit(move, &cuts, cuts.out_position);
        cuts.out_piece = tl_spread_piece(move, cut, tl_min(cuts.out_piece, fitting));
    }

    tl_general_start(move, tiling);
    tl_store_cuts(move, &cuts, tiling);
    tl_general_deal(move, general_tiles(cut, cuts.out_piece), tiling);

    int64_t extents[TL_MAX_RANK];
    tl_uncut_extents(move, cuts.in_axis, cuts.out_position, extents);
    extents[axis] = tiling->outUbFactor;
    tl_general_set_tile(move, extents, tiling->inUbMainSrcShape, tiling->inUbMainDstShape);
    extents[axis] = tiling->outTailFactor;
    tl_general_set_tile(move, extents, tiling->inUbTailSrcShape, tiling->inUbTailDstShape);
}
