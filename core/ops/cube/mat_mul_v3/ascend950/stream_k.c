/*
 * Stream-K: several cores share a tile of y, each with a slice of K, and the vector cores add up
 * their parts. stream_k does so with all tiles, and stream_k_tail with those of the last round.
 */
#include "plan.h"

enum { LEAST_K_BYTES = 8192 };

static bool is_deep_enough(const mmv3_job *job, int64_t k, int64_t bytes_per_core) {
    return k >= mmv3_elements(job, tl_max(LEAST_K_BYTES, bytes_per_core * job->chip.cube_cores));
}

static void slice_k(const mmv3_job *job, int64_t shared_tiles, a5_plan *plan) {
    assert(shared_tiles > 0);
    plan->slice = tl_ceil_div(job->k, job->chip.cube_cores / shared_tiles);
    if (job->b_is_nz) {
        int64_t fractal = job->b.transposed ? mmv3_elements(job, TL_BLOCK_BYTES) : MMV3_FRACTAL;
        plan->slice = tl_round_up(plan->slice, fractal);
    }
    int64_t deepest = mmv3_deepest(job, plan->base.m, plan->base.n);
    plan->base.k = tl_min(plan->slice, tl_round_down(deepest, a5_k_unit(job, 128)));
    plan->step = tl_a5_load_step(job, plan->base);
}

/* A count that leaves each tile only two cores may as well be half of the cores. */
static int64_t tiles_along(int64_t length, int64_t cores) {
    int64_t tiles = tl_ceil_div(length, A5_SQUARE_TILE);
    return tiles > cores / 3 ? cores / 2 : tiles;
}

bool tl_a5_stream_k(const mmv3_job *job, a5_plan *plan) {
    int64_t cores = job->chip.cube_cores;
    int64_t side = a5_is_strict(job) ? 32 : A5_SQUARE_TILE;
    if (!is_deep_enough(job, tl_round_up(job->k, 256), 256) ||
        mmv3_tile_count(job, side, side) > cores / 2) {
        return false;
    }
    int64_t rows = tiles_along(job->m, cores);
    int64_t columns = tiles_along(job->n, cores);
    plan->strategy = MMV3_STREAM_K;
    plan->base = (mmv3_tile){.m = mmv3_part_of(job->m, rows), .n = mmv3_part_of(job->n, columns)};
    slice_k(job, rows * columns, plan);
    if (job->n > 64 && job->n % MMV3_FRACTAL != 0 && job->m > 2 && job->m * job->n >= 256) {
        plan->storing_vectors = 2;
    }
    return true;
}

bool tl_a5_stream_k_tail(const mmv3_job *job, a5_plan *plan) {
    int64_t tail_tiles = a5_tail_tiles(job, mmv3_tile_count(job, A5_SQUARE_TILE, A5_SQUARE_TILE));
    if (job->m % A5_SQUARE_TILE != 0 || job->n % A5_SQUARE_TILE != 0 ||
        !is_deep_enough(job, job->k, 128) ||
        !mmv3_within(tail_tiles, 1, job->chip.cube_cores / 2)) {
        return false;
    }
    plan->strategy = MMV3_STREAM_K_TAIL;
    plan->base = (mmv3_tile){.m = A5_SQUARE_TILE, .n = A5_SQUARE_TILE};
    slice_k(job, tail_tiles, plan);
    if (mmv3_has_bias(job)) {
        plan->step = 3;
    }
    return true;
}
