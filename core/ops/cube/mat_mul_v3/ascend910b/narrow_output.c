/*
 * narrow_output. Many short, unaligned rows of y are bound by their store, so the cube cores write
 * them padded to the workspace and the vector cores pack them. All of b stays in L1.
 */
#include "plan.h"

static bool applies(const mmv3_job *job) {
    int64_t line = MMV3_LINE_BYTES / job->y_bytes;
    if (job->n >= 256 || job->k > 256 || job->m < 512 * job->chip.cube_cores ||
        tl_max(job->n, job->k) < mmv3_elements(job, TL_BLOCK_BYTES)) {
        return false;
    }
    if (job->n % line == 0 || line % job->n == 0) {
        return false;
    }
    return job->y_bytes != 2 || (!job->a.transposed && !mmv3_within(job->k, 129, 255));
}

bool tl_a2_narrow_output(const mmv3_job *job, a2_plan *plan) {
    if (!applies(job)) {
        return false;
    }
    bool half_output = job->y_bytes == 2;
    int64_t height = half_output && job->n <= 128 ? 256 : 128;
    int64_t width = mmv3_whole_fractals(job->n);
    int64_t depth = tl_round_down(mmv3_deepest(job, height, width), MMV3_FRACTAL);
    int64_t k_tiles = tl_ceil_div(job->k, depth);

    plan->strategy = MMV3_NARROW_OUTPUT;
    plan->base = (mmv3_tile){height, width, depth};
    plan->block = (mmv3_tile){height, width, job->k};
    plan->a.depth = plan->b.depth = plan->b.step_k = k_tiles;
    plan->a.step_k = k_tiles == 8 ? 4 : k_tiles;
    plan->a.repacked = plan->a.repacked && !half_output;
    plan->b.repacked = false;

    bool in_fractals = job->bytes == 4 && job->k % 8 == 0 && job->n <= 192 && !plan->a.repacked &&
                       !job->a.transposed;
    plan->store = in_fractals ? A2_STORE_FRACTALS : A2_STORE_PADDED_ROWS;
    return true;
}
