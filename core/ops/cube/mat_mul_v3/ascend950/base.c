/* base: the cores take tiles of y in turn, and share those of an incomplete last round. */
#include "plan.h"

/* Looks for a load that is large enough and ends on a line. */
int64_t tl_a5_load_step(const mmv3_gemm *gemm, mmv3_tile base) {
    int64_t tile_bytes = (base.m + base.n) * base.k * gemm->bytes;
    int64_t larger_bytes = tl_max(base.m, base.n) * base.k * gemm->bytes;
    int64_t room = MMV3_L1_BYTES - (mmv3_has_bias(gemm) ? 8 * base.n : 0);
    int64_t most = tl_min(tl_min(tl_ceil_div(gemm->k, base.k), 8),
                          tl_min(room / (2 * tile_bytes), MMV3_L1_BYTES / 4 / larger_bytes));
    int64_t unit = a5_k_unit(gemm, MMV3_DOUBLE_LINE_BYTES);
    int64_t held = 1;
    for (int64_t step = 2; step <= most; step++) {
        bool too_small = held * larger_bytes < A5_GOOD_LOAD_BYTES;
        if (held * base.k % unit == 0 ? too_small && step * base.k % unit == 0
                                      : too_small || mmv3_fills_lines(gemm, step * base.k)) {
            held = step;
        }
    }
    return held;
}

/* Cuts along M and N in turn, while every piece finds a core. */
static void split_tail(const mmv3_gemm *gemm, int64_t tail_tiles, a5_plan *plan) {
    int64_t most_pieces = gemm->chip.cube_cores / tail_tiles;
    while ((plan->split_m + 1) * plan->split_n <= most_pieces &&
           a5_may_cut(gemm, plan->base.m, plan->split_m, gemm->a.transposed)) {
        plan->split_m++;
        if (plan->split_m * (plan->split_n + 1) <= most_pieces &&
            a5_may_cut(gemm, plan->base.n, plan->split_n, !gemm->b.transposed)) {
            plan->split_n++;
        }
    }
}

void tl_a5_base(const mmv3_gemm *gemm, a5_plan *plan) {
    mmv3_tile base = plan->base;
    int64_t tiles = mmv3_tile_count(gemm, base.m, base.n);
    int64_t room = MMV3_L1_BYTES - (mmv3_has_bias(gemm) ? 1024 : 0);
    plan->strategy = MMV3_BASE;
    plan->cores = tl_min(tiles, gemm->chip.cube_cores);
    plan->step = plan->storing_vectors > 0 ? tl_a5_load_step(gemm, base)
                                           : room / (2 * (base.m + base.n) * base.k * gemm->bytes);
    int64_t tail_tiles = a5_tail_tiles(gemm, tiles);
    if (tail_tiles > 0) {
        split_tail(gemm, tail_tiles, plan);
    }
}
