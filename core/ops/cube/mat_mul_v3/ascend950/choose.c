/* The choice among the strategies: the first that applies. */
#include "plan.h"

enum { UB_SUMS = 63488 };

/* Unaligned rows with little to compute are bound by their store. */
static bool is_store_bound(const mmv3_job *job, mmv3_tile base) {
    int64_t row_bytes = job->n * job->y_bytes;
    return job->k <= 256 && job->m >= 256 && row_bytes > MMV3_LINE_BYTES && row_bytes % 128 != 0 &&
           mmv3_tile_count(job, base.m, base.n) > job->chip.cube_cores;
}

void tl_a5_choose(const mmv3_job *job, a5_plan *plan) {
    *plan = (a5_plan){.cores = job->chip.cube_cores,
                      .slice = job->k,
                      .split_m = 1,
                      .split_n = 1,
                      .l1_copies = 2,
                      .l0c_copies = 1,
                      .ub_copies = 1};
    bool paired = a5_has_paired_vectors(job);
    if (paired && (tl_a5_stream_k(job, plan) || tl_a5_stream_k_tail(job, plan))) {
        return;
    }
    bool load_bound;
    mmv3_tile searched = tl_a5_base_tile(job, &load_bound);
    plan->base = searched;
    if (paired && is_store_bound(job, searched)) {
        plan->storing_vectors = (int)job->bytes / 2;
    }
    if (!load_bound || !(tl_a5_a_resident(job, plan) || tl_a5_b_resident(job, plan))) {
        tl_a5_base(job, plan);
    }
    plan->l0c_copies = 2 * plan->base.m * plan->base.n <= A5_L0C_SUMS ? 2 : 1;
    /* The vendor tests UB with the width from before a_resident narrowed it. */
    plan->ub_copies = plan->base.m * searched.n <= UB_SUMS ? 2 : 1;
}
