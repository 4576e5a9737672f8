/*
 * big_dim: more axes than the copy engine walks. A tile is a contiguous piece of the output, cut at
 * one of its last five positions, so that a single load still collects it.
 */
#include "general.h"

static repeated_axis axis_at(const transpose_job *job, int position) {
    return (repeated_axis){job->out_shape[position], tl_product(job->out_shape, 0, position)};
}

/* The innermost position that does not fit whole, or that leaves too few tiles if whole. */
static int find_cut_position(const transpose_job *job, int64_t room) {
    int position = job->rank - 1;
    while (position > job->rank - ENGINE_AXES &&
           job->out_shape[position] * job->out_stride[position] <= room &&
           axis_at(job, position).repeats > job->chip.cores) {
        position--;
    }
    return position;
}

/* The load walks the axes of the last five positions, in input order. */
static void describe_load(const transpose_job *job, general_tiling *tiling) {
    int walked = 0;
    for (int axis = 0; axis < job->rank; axis++) {
        int position = job->position[axis];
        tiling->baseInShape[axis] = job->stride[axis];
        if (position >= job->rank - ENGINE_AXES) {
            tiling->nddmaIdx[walked] = axis;
            tiling->baseNddmaShape[walked++] =
                position >= tiling->outCutIndex ? job->out_stride[position] : tiling->totalNddmaNum;
        }
    }
}

void tl_plan_big_dim(const transpose_job *job, tl_plan *plan) {
    int64_t room = job->chip.ub_size / job->element_bytes;
    int position = find_cut_position(job, room);
    repeated_axis cut = axis_at(job, position);
    int64_t most = tl_min(cut.length, room / job->out_stride[position]);
    int64_t piece = general_tiles(cut, most) < job->chip.cores ? tl_spread_piece(job, cut, most)
                                                               : tl_level_piece(job, cut, most);
    general_tiling tiling;
    tl_general_start(job, &tiling);
    tiling.outCutIndex = position;
    tiling.outUbFactor = piece;
    tiling.outTailFactor = cut.length % piece;
    tiling.totalNddmaNum = piece * job->out_stride[position];
    describe_load(job, &tiling);
    tl_general_deal(job, general_tiles(cut, piece), &tiling);
    tl_general_finish(&tiling, plan);
}

const transpose_kernel tl_big_dim_kernel = TILED_KERNEL("big_dim");
