/*
 * n_last: the innermost axis stays in place. A tile is a contiguous piece of the input, which lies
 * in one half of UB with each innermost row padded to whole blocks, and is permuted by the store.
 */
#include "general.h"

static repeated_axis axis_at(const transpose_job *job, int axis) {
    return (repeated_axis){job->shape[axis], tl_product(job->shape, 0, axis)};
}

/* The innermost axis that does not fit whole, or that leaves too few tiles if whole; else -1. */
static int find_cut_axis(const transpose_job *job, int64_t room) {
    int axis = job->rank - 1;
    while (axis >= 0 && job->shape[axis] * job->stride[axis] <= room &&
           axis_at(job, axis).repeats >= job->chip.cores) {
        axis--;
    }
    return axis;
}

/* With the padding. It can be 0. */
static int64_t longest_piece(const transpose_job *job, int axis, int64_t room) {
    if (axis == job->rank - 1) {
        return tl_round_down(room, job->block);
    }
    int64_t row = job->shape[job->rank - 1];
    return room / (job->stride[axis] / row * tl_round_up(row, job->block));
}

static void cut_input(const transpose_job *job, int axis, int64_t room, general_tiling *tiling) {
    int64_t piece = longest_piece(job, axis, room);
    if (general_tiles(axis_at(job, axis), room / job->stride[axis]) < job->chip.cores) {
        piece = tl_spread_piece(job, axis_at(job, axis), piece);
    } else {
        /* Padding less than doubles a row, so the next axis has room where this one has none. */
        axis += piece == 0;
        piece = tl_level_piece(job, axis_at(job, axis), longest_piece(job, axis, room));
    }
    tiling->inCutIndex = axis;
    tiling->inUbFactor = piece;
    tiling->inTailFactor = job->shape[axis] % piece;
    tl_general_deal(job, general_tiles(axis_at(job, axis), piece), tiling);
}

void tl_plan_n_last(const transpose_job *job, tl_plan *plan) {
    general_tiling tiling;
    tl_general_start(job, &tiling);
    int64_t room = job->chip.ub_size / 2 / job->element_bytes;
    int axis = find_cut_axis(job, room);
    if (axis >= 0) {
        cut_input(job, axis, room, &tiling);
    } else {
        /* One core, and all of x fits. The vendor leaves the piece at 0: see no_progress. */
        tl_general_deal(job, job->shape[0], &tiling);
    }
    tl_general_finish(&tiling, plan);
}

const transpose_kernel tl_n_last_kernel = TILED_KERNEL("n_last");
