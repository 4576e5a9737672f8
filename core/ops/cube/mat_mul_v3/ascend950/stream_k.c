/*
 * Stream-K: several cores share a tile of y, each with a slice of K, and the vector cores add up
 * their parts. stream_k does so with all tiles, and stream_k_tail with those of the last round.
 */
#include "plan.h"

enum { LEAST_K_BYTES = 8192 };

static bool is_deep_enough(const mmv3_gemm *gemm, int64_t k, int64_t bytes_per_core) {
    return k >= mmv3_elements(gemm, tl_max(LEAST_K_BYTES, bytes_per_core * gemm->chip.cube_cores));
}

static void slice_k(const mmv3_gemm *gemm, int64_t shared_tiles, a5_plan *plan) {
    assert(shared_tiles > 0);
    plan->slice = tl_ceil_div(gemm->k, gemm->chip.cube_cores / shared_tiles);
    if (gemm->b_is_nz) {
        int64_t fractal = gemm->b.transposed ? mmv3_elements(gemm, TL_BLOCK_BYTES) : MMV3_FRACTAL;
        plan->slice = tl_round_up(plan->slice, fractal);
    }
    int64_t deepest = mmv3_deepest(gemm, plan->base.m, plan->base.n);
    plan->base.k = tl_min(plan->slice, tl_round_down(deepest, a5_k_unit(gemm, 128)));
    plan->step = tl_a5_load_step(gemm, plan->base);
}

/* A count that leaves each tile only two cores may as well be half of the cores. */
static int64_t tiles_along(int64_t length, int64_t cores) {
    int64_t tiles = tl_ceil_div(length, A5_SQUARE_TILE);
    return tiles > cores / 3 ? cores / 2 : tiles;
}

bool tl_a5_stream_k(const mmv3_gemm *gemm, a5_plan *plan) {
    int64_t cores = gemm->chip.cube_cores;
    int64_t side = a5_is_strict(gemm) ? 32 : A5_SQUARE_TILE;
    if (!is_deep_enough(gemm, tl_round_up(gemm->k, 256), 256) ||
        mmv3_tile_count(gemm, side, side) > cores / 2) {
        return false;
    }
    int64_t rows = tiles_along(gemm->m, cores);
    int64_t columns = tiles_along(gemm->n, cores);
    plan->strategy = MMV3_STREAM_K;
    plan->base = (mmv3_tile){.m = mmv3_part_of(gemm->m, rows), .n = mmv3_part_of(gemm->n, columns)};
    slice_k(gemm, rows * columns, plan);
    if (gemm->n > 64 && gemm->n % MMV3_FRACTAL != 0 && gemm->m > 2 && gemm->m * gemm->n >= 256) {
        plan->storing_vectors = 2;
    }
    return true;
}

bool tl_a5_stream_k_tail(const mmv3_gemm *gemm, a5_plan *plan) {
    int64_t tail_tiles = a5_tail_tiles(gemm, mmv3_tile_count(gemm, A5_SQUARE_TILE, A5_SQUARE_TILE));
    if (gemm->m % A5_SQUARE_TILE != 0 || gemm->n % A5_SQUARE_TILE != 0 ||
        !is_deep_enough(gemm, gemm->k, 128) ||
        !mmv3_within(tail_tiles, 1, gemm->chip.cube_cores / 2)) {
        return false;
    }
    plan->strategy = MMV3_STREAM_K_TAIL;
    plan->base = (mmv3_tile){.m = A5_SQUARE_TILE, .n = A5_SQUARE_TILE};
    slice_k(gemm, tail_tiles, plan);
    if (mmv3_has_bias(gemm)) {
        plan->step = 3;
    }
    return true;
}
