/* The choice among the strategies: the first that applies. */
#include "plan.h"
#include <stddef.h>

typedef bool strategy(const mmv3_gemm *gemm, a2_plan *plan);

static strategy *const KEEP_AN_OPERAND_IN_L1[] = {
    tl_a2_narrow_output, tl_a2_a_resident, tl_a2_a_strips, tl_a2_b_resident, tl_a2_b_halves, NULL};
static strategy *const CUT_K[] = {tl_a2_serial_k, tl_a2_parallel_k, NULL};

static bool take_first(strategy *const *strategies, const mmv3_gemm *gemm, bool other_bias,
                       a2_plan *plan) {
    for (; *strategies != NULL; strategies++) {
        a2_plan before = *plan;
        if (!(*strategies)(gemm, plan)) {
            continue;
        }
        if (!other_bias || !a2_needs_matching_bias(plan->strategy, a2_repacks(plan))) {
            return true;
        }
        *plan = before;
    }
    return false;
}

/*
 * A linear layer with few rows, as in decoding. The vendor gets its starting plan from a closed
 * library. a_strips is the one strategy that can apply, and it overwrites all of that plan.
 */
static bool is_decode_shape(const mmv3_gemm *gemm, const a2_plan *plan) {
    return gemm->transposes == MMV3_ONLY_B && gemm->m <= A2_MOST_DECODE_ROWS &&
           gemm->y_bytes == 2 && !gemm->b_is_nz && !mmv3_has_bias(gemm) && !a2_repacks(plan);
}

/* This comes last, and nothing that was derived from the wider tile is worked out again. */
static void fit_bias_table(const mmv3_gemm *gemm, a2_plan *plan) {
    if (!mmv3_has_bias(gemm)) {
        return;
    }
    plan->base.n = tl_min(plan->base.n, A2_BIAS_TABLE);
    if (plan->strategy == MMV3_BASE || plan->strategy == MMV3_L2_SPLIT) {
        plan->block.n = plan->base.n;
    }
}

bool tl_a2_choose(const mmv3_gemm *gemm, bool other_bias, a2_plan *plan) {
    tl_a2_start(gemm, plan);
    if (is_decode_shape(gemm, plan)) {
        plan->windows = (a2_windows){1, 1, 1, 1};
        return tl_a2_a_strips(gemm, plan);
    }
    if (take_first(KEEP_AN_OPERAND_IN_L1, gemm, other_bias, plan)) {
        fit_bias_table(gemm, plan);
        return true;
    }
    tl_a2_choose_windows(gemm, plan);
    if (take_first(CUT_K, gemm, other_bias, plan)) {
        return true;
    }
    plan->strategy = plan->windows.count_m * plan->windows.count_n == 1 ? MMV3_BASE : MMV3_L2_SPLIT;
    fit_bias_table(gemm, plan);
    tl_a2_shorten_loads(gemm, plan);
    return true;
}
