/*
 * parallel_k. The cores share out K, each for all of y, and the vector cores add up their partial
 * results in a fixed order.
 */
#include "plan.h"

enum { HELD_SIDE = 3 * A2_SCHEME_TILE, SLICE_BYTES = 3 * MMV3_LINE_BYTES };

/* Unaligned partial results are slow to add, and the tiles of y alone keep 80% of the cores busy.
 */
static bool is_better_left_whole(const mmv3_job *job, int64_t tiles) {
    bool loads_well = job->bytes == 2 || (mmv3_fills_lines(job, job->a.columns) &&
                                          mmv3_fills_lines(job, job->b.columns));
    return tl_min(job->m, job->n) > HELD_SIDE && !mmv3_fills_lines(job, job->n) &&
           5 * tiles > 4 * tl_round_up(tiles, job->chip.cube_cores) && loads_well;
}

static bool applies(const mmv3_job *job) {
    int64_t cores = job->chip.cube_cores;
    int64_t tiles = mmv3_tile_count(job, A2_SCHEME_TILE, A2_SCHEME_TILE);
    bool few_tiles = job->transposes != MMV3_ONLY_B && job->k >= 384 * cores && tiles < cores / 2;
    bool small_gradient = job->transposes == MMV3_ONLY_A && mmv3_within(job->k, 1000, 4608) &&
                          tl_max(job->m, job->n) <= 256;
    return a2_sums_in_groups(job) || a2_is_tiny_and_deep(job) || few_tiles || small_gradient ||
           (job->k >= A2_DEEP_K && !is_better_left_whole(job, tiles));
}

/* Whether L1 holds 384 columns of b while a streams past, and not the reverse. */
static bool holds_b(const mmv3_job *job) {
    bool long_unaligned_rows =
        job->n * job->bytes > MMV3_LINE_BYTES && !mmv3_fills_lines(job, job->n);
    return job->m > job->n && job->m >= A2_SCHEME_TILE &&
           job->n % mmv3_elements(job, TL_BLOCK_BYTES) == 0 &&
           (mmv3_fills_lines(job, job->m) || long_unaligned_rows) &&
           !(job->m >= 2048 && job->n == 16);
}

/* Cuts the streaming side, so that all cores' slices and float32 results take 70% of L2 at most. */
static int64_t streamed_length(const mmv3_job *job, int64_t length, int64_t held_length) {
    int64_t held = tl_min(held_length, HELD_SIDE);
    int64_t room = job->chip.l2_size * 7 / 10 / job->chip.cube_cores;
    int64_t longest = (room - SLICE_BYTES * held) / (SLICE_BYTES + 4 * held);
    if (length <= longest) {
        return length;
    }
    int64_t parts = tl_ceil_div(length, tl_round_up(longest, A2_SCHEME_TILE));
    return tl_round_up(tl_ceil_div(length, parts), A2_SCHEME_TILE);
}

/* For a tiny y, adding up the results of all cores would cost more than they save. */
static int64_t useful_cores(const mmv3_job *job, int64_t slice) {
    if (!a2_is_tiny_and_deep(job)) {
        return tl_ceil_div(job->k, slice);
    }
    return 8 + (job->k - 6144) / 1024 + tl_ceil_div(job->m, MMV3_FRACTAL) +
           tl_ceil_div(job->n, MMV3_FRACTAL);
}

static void skip_repacking_of_long_rows(const mmv3_job *job, int64_t columns, a2_feed *feed) {
    if (mmv3_within(columns, mmv3_elements(job, 384), A2_LONGEST_STRIDE)) {
        feed->repacked = false;
    }
}

bool tl_a2_parallel_k(const mmv3_job *job, a2_plan *plan) {
    if (!applies(job)) {
        return false;
    }
    if (holds_b(job)) {
        plan->block = (mmv3_tile){.m = streamed_length(job, job->m, job->n), .n = HELD_SIDE};
        tl_a2_use_scheme(job, A2_THREE_BY_THREE_B, plan);
    } else {
        plan->block = (mmv3_tile){.m = HELD_SIDE, .n = streamed_length(job, job->n, job->m)};
        tl_a2_use_scheme(job, A2_THREE_BY_THREE, plan);
    }
    plan->strategy = MMV3_PARALLEL_K;
    plan->cores = tl_min(job->chip.cube_cores, useful_cores(job, plan->block.k));
    if (tl_min(job->m, job->n) > A2_SCHEME_TILE && job->n % MMV3_FRACTAL != 0) {
        plan->store = A2_STORE_FRACTALS;
    }
    skip_repacking_of_long_rows(job, job->a.columns, &plan->a);
    skip_repacking_of_long_rows(job, job->b.columns, &plan->b);
    return true;
}
