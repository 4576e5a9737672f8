/* The choice among the strategies: the first that applies. */
#include "plan.h"

enum { UB_SUMS = 63488 };

/* Unaligned rows with little to compute are bound by their store. */
static bool is_store_bound(const mmv3_gemm *gemm, mmv3_tile base) {
    int64_t row_bytes = gemm->n * gemm->y_bytes;
    return gemm->k <= 256 && gemm->m >= 256 && row_bytes > MMV3_LINE_BYTES &&
           row_bytes % 128 != 0 && mmv3_tile_count(gemm, base.m, base.n) > gemm->chip.cube_cores;
}

void tl_a5_choose(const mmv3_gemm *gemm, a5_plan *plan) {
    *plan = (a5_plan){.cores = gemm->chip.cube_cores,
                      .slice = gemm->k,
                      .split_m = 1,
                      .split_n = 1,
                      .l1_copies = 2,
                      .l0c_copies = 1,
                      .ub_copies = 1};
    bool paired = a5_has_paired_vectors(gemm);
    if (paired && (tl_a5_stream_k(gemm, plan) || tl_a5_stream_k_tail(gemm, plan))) {
        return;
    }
    bool load_bound;
    mmv3_tile searched = tl_a5_base_tile(gemm, &load_bound);
    plan->base = searched;
    if (paired && is_store_bound(gemm, searched)) {
        plan->storing_vectors = (int)gemm->bytes / 2;
    }
    if (!load_bound || !(tl_a5_a_resident(gemm, plan) || tl_a5_b_resident(gemm, plan))) {
        tl_a5_base(gemm, plan);
    }
    plan->l0c_copies = 2 * plan->base.m * plan->base.n <= A5_L0C_SUMS ? 2 : 1;
    /* The vendor tests UB with the width from before a_resident narrowed it. */
    plan->ub_copies = plan->base.m * searched.n <= UB_SUMS ? 2 : 1;
}
