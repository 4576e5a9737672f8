/*
 * The starting plan: the cores take base tiles of y in turn, and each operand gets half of L1 for
 * two loads. Where no other strategy applies it ends as `base` or, with windows, as `l2_split`.
 */
#include "plan.h"

enum { BIAS_TABLE_BYTES = A2_BIAS_TABLE * 4, FOUR_ROUNDS = 4 * A2_FULL_CHIP };

/* Makes a load along K a whole number of lines or, if it is long enough, of double lines. */
static int64_t trim_to_lines(const mmv3_gemm *gemm, mmv3_tile base, int64_t tiles) {
    int64_t tile_bytes = base.k * gemm->bytes;
    int64_t load_bytes = tiles * tile_bytes;
    int64_t unit = load_bytes > MMV3_DOUBLE_LINE_BYTES ? MMV3_DOUBLE_LINE_BYTES : MMV3_LINE_BYTES;
    bool trims = tiles * base.k < gemm->k && load_bytes > MMV3_LINE_BYTES && unit % tile_bytes == 0;
    return trims ? tl_round_down(tiles, unit / tile_bytes) : tiles;
}

static void share_l1(const mmv3_gemm *gemm, a2_plan *plan) {
    mmv3_tile base = plan->base;
    int64_t a_bytes = base.m * base.k * gemm->bytes;
    int64_t b_bytes = base.n * base.k * gemm->bytes;
    int64_t a_tiles = MMV3_L1_BYTES / 2 / a_bytes;
    int64_t b_tiles = MMV3_L1_BYTES / 2 / b_bytes;
    if (mmv3_has_bias(gemm) &&
        a_tiles * a_bytes + b_tiles * b_bytes > MMV3_L1_BYTES - BIAS_TABLE_BYTES) {
        *(base.m <= base.n ? &a_tiles : &b_tiles) /= 2;
    }
    int64_t a_step = trim_to_lines(gemm, base, a_tiles / 2);
    int64_t b_step = trim_to_lines(gemm, base, b_tiles / 2);
    int64_t shorter = tl_min(a_step, b_step);
    plan->a.step_k = tl_round_down(a_step, shorter);
    plan->b.step_k = tl_round_down(b_step, shorter);
    plan->a.depth = 2 * plan->a.step_k;
    plan->b.depth = 2 * plan->b.step_k;
}

static bool has_full_tile_on_full_chip(const mmv3_gemm *gemm, mmv3_tile base) {
    return gemm->chip.cube_cores == A2_FULL_CHIP && base.m * base.n == A2_L0C_SUMS;
}

/* Lower tiles fill the last round, or at least share a short M evenly. */
static int64_t evened_height(const mmv3_gemm *gemm, mmv3_tile base) {
    if (!has_full_tile_on_full_chip(gemm, base) || gemm->a.transposed ||
        base.k * gemm->bytes != 128) {
        return base.m;
    }
    int64_t rows = tl_ceil_div(gemm->m, base.m);
    int64_t columns = tl_ceil_div(gemm->n, base.n);
    assert(columns > 0);
    if (rows * columns < FOUR_ROUNDS) {
        return mmv3_part_of(gemm->m, tl_round_up(rows * columns, A2_FULL_CHIP) / columns);
    }
    return mmv3_within(gemm->m, 129, 672) ? mmv3_part_of(gemm->m, rows) : base.m;
}

void tl_a2_start(const mmv3_gemm *gemm, a2_plan *plan) {
    *plan = (a2_plan){
        .cores = gemm->chip.cube_cores,
        .base = tl_a2_base_tile(gemm),
        .a = {.step_across = 1, .repacked = tl_a2_repacks_a(gemm)},
        .b = {.step_across = 1, .repacked = tl_a2_repacks_b(gemm)},
        .l0c_copies = 1,
        .windows = {1, 1, 0, 0},
    };
    share_l1(gemm, plan);
    plan->base.m = evened_height(gemm, plan->base);
    plan->block = (mmv3_tile){plan->base.m, plan->base.n, gemm->k};
}

/* The shapes for which the vendor measured loads of four tiles to be faster than of eight. */
static bool gains_from_short_loads(int64_t m, int64_t n, int64_t k) {
    if (m * n <= 786432 || m % 16384 == 0 || n % 16384 == 0) {
        return false;
    }
    bool k_is_power_of_two = (k & (k - 1)) == 0;
    bool medium_n = mmv3_within(n, 1280, 5120);
    return (m % 256 == 0 && n % 256 == 0 && k % 256 == 0 && tl_min(m, n) >= 768 &&
            !k_is_power_of_two) ||
           (mmv3_within(m, 10368, 18000) && medium_n && mmv3_within(k, 1280, 5120)) ||
           (mmv3_within(m, 1280, 5120) && medium_n && mmv3_within(k, 13788, 19304)) ||
           (mmv3_within(m, 320000, 380000) && mmv3_within(n, 960, 3500) &&
            mmv3_within(k, 1280, 3328));
}

static void shorten(a2_feed *feed) {
    if (feed->step_k == 8) {
        feed->step_k = 4;
        feed->depth = 8;
    }
}

void tl_a2_shorten_loads(const mmv3_gemm *gemm, a2_plan *plan) {
    if (has_full_tile_on_full_chip(gemm, plan->base) && gemm->y_bytes == 2 && !a2_repacks(plan) &&
        plan->base.k == 64 && gains_from_short_loads(gemm->m, gemm->n, gemm->k)) {
        shorten(&plan->a);
        shorten(&plan->b);
    }
}
