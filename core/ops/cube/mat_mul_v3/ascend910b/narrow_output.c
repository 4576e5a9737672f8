/*
 * narrow_output. Many short, unaligned rows of y are bound by their store, so the cube cores write
 * them padded to the workspace and the vector cores pack them. All of b stays in L1.
 */
#include "plan.h"

static bool applies(const mmv3_gemm *gemm) {
    int64_t line = MMV3_LINE_BYTES / gemm->y_bytes;
    if (gemm->n >= 256 || gemm->k > 256 || gemm->m < 512 * gemm->chip.cube_cores ||
        tl_max(gemm->n, gemm->k) < mmv3_elements(gemm, TL_BLOCK_BYTES)) {
        return false;
    }
    if (gemm->n % line == 0 || line % gemm->n == 0) {
        return false;
    }
    return gemm->y_bytes != 2 || (!gemm->a.transposed && !mmv3_within(gemm->k, 129, 255));
}

bool tl_a2_narrow_output(const mmv3_gemm *gemm, a2_plan *plan) {
    if (!applies(gemm)) {
        return false;
    }
    bool half_output = gemm->y_bytes == 2;
    int64_t height = half_output && gemm->n <= 128 ? 256 : 128;
    int64_t width = mmv3_whole_fractals(gemm->n);
    int64_t depth = tl_round_down(mmv3_deepest(gemm, height, width), MMV3_FRACTAL);
    int64_t k_tiles = tl_ceil_div(gemm->k, depth);

    plan->strategy = MMV3_NARROW_OUTPUT;
    plan->base = (mmv3_tile){height, width, depth};
    plan->block = (mmv3_tile){height, width, gemm->k};
    plan->a.depth = plan->b.depth = plan->b.step_k = k_tiles;
    plan->a.step_k = k_tiles == 8 ? 4 : k_tiles;
    plan->a.repacked = plan->a.repacked && !half_output;
    plan->b.repacked = false;

    bool in_fractals = gemm->bytes == 4 && gemm->k % 8 == 0 && gemm->n <= 192 &&
                       !plan->a.repacked && !gemm->a.transposed;
    plan->store = in_fractals ? A2_STORE_FRACTALS : A2_STORE_PADDED_ROWS;
    return true;
}
