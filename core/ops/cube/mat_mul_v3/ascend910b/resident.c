/* The strategies that load an operand into L1 once: a_resident, b_resident and b_halves. */
#include "plan.h"

enum { USABLE_L1_BYTES = MMV3_L1_BYTES - 256, ROW_BY_ROW = 1 };

/* A few float32 rows, as in an expert router. Each core takes 16 columns of y. */
bool tl_a2_a_resident(const mmv3_gemm *gemm, a2_plan *plan) {
    bool is_router = gemm->bytes == 4 && gemm->transposes == MMV3_ONLY_B &&
                     gemm->m <= MMV3_FRACTAL &&
                     mmv3_within(gemm->n, MMV3_FRACTAL + 1, MMV3_FRACTAL * gemm->chip.cube_cores) &&
                     gemm->k % 128 == 0 && mmv3_within(gemm->k, 4096, 7552);
    if (!is_router || a2_sums_in_groups(gemm) || (a2_is_tiny_and_deep(gemm) && gemm->m >= 8)) {
        return false;
    }
    plan->strategy = MMV3_A_RESIDENT;
    plan->base = (mmv3_tile){MMV3_FRACTAL, MMV3_FRACTAL, 256};
    plan->block = (mmv3_tile){gemm->m, MMV3_FRACTAL, gemm->k};
    plan->a.step_k = plan->a.depth = tl_ceil_div(gemm->k, plan->base.k);
    plan->b.step_k = 1;
    plan->b.depth = 2;
    plan->l0c_copies = 2;
    plan->windows = (a2_windows){1, 1, 1, tl_ceil_div(gemm->n, MMV3_FRACTAL)};
    plan->block_order = ROW_BY_ROW;
    return true;
}

/* The vendor tests N in elements against the lengths that elsewhere count bytes. */
static bool has_short_rows(const mmv3_gemm *gemm, const a2_plan *plan) {
    return a2_is_short_row(gemm->n) && !plan->b.repacked &&
           (!gemm->b.transposed || a2_is_short_row(gemm->k * gemm->bytes));
}

static bool is_shallow_float32(const mmv3_gemm *gemm, const a2_plan *plan) {
    int64_t weight = mmv3_whole_fractals(gemm->b.rows) * tl_round_up(gemm->b.columns, 8);
    int64_t bias = mmv3_has_bias(gemm) ? plan->base.n : 0;
    return gemm->bytes == 4 && !gemm->a.transposed && gemm->m >= 72368 &&
           mmv3_within(gemm->k, 2, 8) && 4 * (weight + bias) < USABLE_L1_BYTES / 2;
}

static bool fits_l1(const mmv3_gemm *gemm, const a2_plan *plan, int64_t height) {
    int64_t tiles = plan->base.k * (plan->a.depth * height + plan->b.depth * plan->base.n);
    return gemm->bytes * (tiles + (mmv3_has_bias(gemm) ? plan->base.n : 0)) <= USABLE_L1_BYTES;
}

/*
 * A small weight and many rows. If the weight turns out too large, the vendor gives up with the
 * plan half changed. Later strategies keep those values, and so allocate more than L1 has, but the
 * kernel fills only what fits.
 */
bool tl_a2_b_resident(const mmv3_gemm *gemm, a2_plan *plan) {
    if (gemm->k > 256 || gemm->m <= 16 * tl_max(gemm->k, gemm->n) ||
        !(has_short_rows(gemm, plan) || is_shallow_float32(gemm, plan))) {
        return false;
    }
    int64_t unit = gemm->b.transposed ? MMV3_FRACTAL : mmv3_elements(gemm, TL_BLOCK_BYTES);
    int64_t k_tiles = tl_ceil_div(gemm->k, plan->base.k);
    plan->base.n = tl_round_up(tl_min(gemm->n, plan->base.n), unit);
    plan->a.step_k = plan->b.step_k = k_tiles;
    plan->b.step_across = tl_ceil_div(gemm->n, plan->base.n);
    plan->a.depth = 2 * k_tiles;
    plan->b.depth = plan->b.step_across * k_tiles;
    if (!fits_l1(gemm, plan, MMV3_FRACTAL)) {
        return false;
    }
    while (!fits_l1(gemm, plan, plan->base.m)) {
        plan->base.m /= 2;
    }
    plan->strategy = MMV3_B_RESIDENT;
    plan->block = (mmv3_tile){2 * plan->base.m, gemm->n, gemm->k};
    plan->l0c_copies = 2 * plan->base.m * plan->base.n <= A2_L0C_SUMS ? 2 : 1;
    plan->windows = (a2_windows){1, 1, tl_ceil_div(gemm->m, plan->block.m), 1};
    plan->block_order = ROW_BY_ROW;
    return true;
}

/* One particular weight, of which each core holds half. It assumes 12 pairs of cores on any chip.
 */
bool tl_a2_b_halves(const mmv3_gemm *gemm, a2_plan *plan) {
    enum { PAIRS = A2_FULL_CHIP / 2, HEIGHT = 128, SIDE = 512 };
    if (gemm->n != SIDE || gemm->k != SIDE || gemm->bytes != 2 || gemm->transposes != MMV3_ONLY_B ||
        gemm->b_is_nz || mmv3_has_bias(gemm) || !mmv3_within(gemm->m, 30848, 98048) ||
        !mmv3_within(tl_ceil_div(gemm->m, HEIGHT) % PAIRS, 1, PAIRS / 2)) {
        return false;
    }
    plan->strategy = MMV3_B_HALVES;
    plan->base.m = HEIGHT;
    plan->base.n = plan->block.n = SIDE / 2;
    plan->block.m = tl_round_up(tl_ceil_div(gemm->m, PAIRS), HEIGHT);
    plan->a.step_k = plan->b.step_k = plan->b.depth = 8;
    plan->a.depth = 16;
    plan->windows = (a2_windows){1, 1, tl_ceil_div(gemm->m, plan->block.m), 1};
    plan->block_order = ROW_BY_ROW;
    return true;
}
