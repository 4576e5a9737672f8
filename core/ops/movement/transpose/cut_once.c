/* cut_once: the output's run reaches the axis of the input's cut or swallows it, so one cut is
 * left. */
#include "general.h"

void tl_plan_cut_once(const transpose_job *job, transpose_cuts cuts, tl_plan *plan) {
    int axis = job->perm[cuts.out_position];
    repeated_axis cut = {job->shape[axis], cuts.repeats};
    /* The vendor leaves the repeats out of this count of tiles. */
    if (tl_ceil_div(cut.length, cuts.out_piece) < job->chip.cores) {
        int64_t fitting = tl_padded_piece_limit(job, &cuts, cuts.out_position);
        cuts.out_piece = tl_spread_piece(job, cut, tl_min(cuts.out_piece, fitting));
    }

    general_tiling tiling;
    tl_general_start(job, &tiling);
    tl_store_cuts(job, &cuts, &tiling);
    tl_general_deal(job, general_tiles(cut, cuts.out_piece), &tiling);

    int64_t extents[TL_MAX_RANK];
    tl_uncut_extents(job, cuts.in_axis, cuts.out_position, extents);
    extents[axis] = tiling.outUbFactor;
    tl_general_set_tile(job, extents, tiling.inUbMainSrcShape, tiling.inUbMainDstShape);
    extents[axis] = tiling.outTailFactor;
    tl_general_set_tile(job, extents, tiling.inUbTailSrcShape, tiling.inUbTailDstShape);
    tl_general_finish(&tiling, plan);
}

const transpose_kernel tl_cut_once_kernel = TILED_KERNEL("cut_once");
