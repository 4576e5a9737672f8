/*
 * parallel_k. The cores share out K, each for all of y, and the vector cores add up their partial
 * results in a fixed order.
 */
#include "plan.h"

enum { HELD_SIDE = 3 * A2_SCHEME_TILE, SLICE_BYTES = 3 * MMV3_LINE_BYTES };

/* Unaligned partial results are slow to add, and the tiles of y alone keep 80% of the cores busy.
 */
static bool is_better_left_whole(const mmv3_gemm *gemm, int64_t tiles) {
    bool loads_well = gemm->bytes == 2 || (mmv3_fills_lines(gemm, gemm->a.columns) &&
                                           mmv3_fills_lines(gemm, gemm->b.columns));
    return tl_min(gemm->m, gemm->n) > HELD_SIDE && !mmv3_fills_lines(gemm, gemm->n) &&
           5 * tiles > 4 * tl_round_up(tiles, gemm->chip.cube_cores) && loads_well;
}

static bool applies(const mmv3_gemm *gemm) {
    int64_t cores = gemm->chip.cube_cores;
    int64_t tiles = mmv3_tile_count(gemm, A2_SCHEME_TILE, A2_SCHEME_TILE);
    bool few_tiles = gemm->transposes != MMV3_ONLY_B && gemm->k >= 384 * cores && tiles < cores / 2;
    bool small_gradient = gemm->transposes == MMV3_ONLY_A && mmv3_within(gemm->k, 1000, 4608) &&
                          tl_max(gemm->m, gemm->n) <= 256;
    return a2_sums_in_groups(gemm) || a2_is_tiny_and_deep(gemm) || few_tiles || small_gradient ||
           (gemm->k >= A2_DEEP_K && !is_better_left_whole(gemm, tiles));
}

/* Whether L1 holds 384 columns of b while a streams past, and not the reverse. */
static bool holds_b(const mmv3_gemm *gemm) {
    bool long_unaligned_rows =
        gemm->n * gemm->bytes > MMV3_LINE_BYTES && !mmv3_fills_lines(gemm, gemm->n);
    return gemm->m > gemm->n && gemm->m >= A2_SCHEME_TILE &&
           gemm->n % mmv3_elements(gemm, TL_BLOCK_BYTES) == 0 &&
           (mmv3_fills_lines(gemm, gemm->m) || long_unaligned_rows) &&
           !(gemm->m >= 2048 && gemm->n == 16);
}

/* Cuts the streaming side, so that all cores' slices and float32 results take 70% of L2 at most. */
static int64_t streamed_length(const mmv3_gemm *gemm, int64_t length, int64_t held_length) {
    int64_t held = tl_min(held_length, HELD_SIDE);
    int64_t room = gemm->chip.l2_size * 7 / 10 / gemm->chip.cube_cores;
    int64_t longest = (room - SLICE_BYTES * held) / (SLICE_BYTES + 4 * held);
    if (length <= longest) {
        return length;
    }
    int64_t parts = tl_ceil_div(length, tl_round_up(longest, A2_SCHEME_TILE));
    return tl_round_up(tl_ceil_div(length, parts), A2_SCHEME_TILE);
}

/* For a tiny y, adding up the results of all cores would cost more than they save. */
static int64_t useful_cores(const mmv3_gemm *gemm, int64_t slice) {
    if (!a2_is_tiny_and_deep(gemm)) {
        return tl_ceil_div(gemm->k, slice);
    }
    return 8 + (gemm->k - 6144) / 1024 + tl_ceil_div(gemm->m, MMV3_FRACTAL) +
           tl_ceil_div(gemm->n, MMV3_FRACTAL);
}

static void skip_repacking_of_long_rows(const mmv3_gemm *gemm, int64_t columns, a2_feed *feed) {
    if (mmv3_within(columns, mmv3_elements(gemm, 384), A2_LONGEST_STRIDE)) {
        feed->repacked = false;
    }
}

bool tl_a2_parallel_k(const mmv3_gemm *gemm, a2_plan *plan) {
    if (!applies(gemm)) {
        return false;
    }
    if (holds_b(gemm)) {
        plan->block = (mmv3_tile){.m = streamed_length(gemm, gemm->m, gemm->n), .n = HELD_SIDE};
        tl_a2_use_scheme(gemm, A2_THREE_BY_THREE_B, plan);
    } else {
        plan->block = (mmv3_tile){.m = HELD_SIDE, .n = streamed_length(gemm, gemm->n, gemm->m)};
        tl_a2_use_scheme(gemm, A2_THREE_BY_THREE, plan);
    }
    plan->strategy = MMV3_PARALLEL_K;
    plan->cores = tl_min(gemm->chip.cube_cores, useful_cores(gemm, plan->block.k));
    if (tl_min(gemm->m, gemm->n) > A2_SCHEME_TILE && gemm->n % MMV3_FRACTAL != 0) {
        plan->store = A2_STORE_FRACTALS;
    }
    skip_repacking_of_long_rows(gemm, gemm->a.columns, &plan->a);
    skip_repacking_of_long_rows(gemm, gemm->b.columns, &plan->b);
    return true;
}
