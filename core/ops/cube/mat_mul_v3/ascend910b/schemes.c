/* The fixed uses of L1 from which serial_k and parallel_k choose. */
#include "plan.h"

static const struct {
    int step_m, step_n, step_k, a_depth, b_depth, iterate_order;
} SCHEMES[] = {
    [A2_THREE_BY_THREE] = {3, 1, 3, 9, 6, 1},
    [A2_THREE_BY_THREE_B] = {1, 3, 3, 6, 9, 0},
    [A2_TWO_BY_FOUR] = {2, 1, 4, 8, 8, 1},
    [A2_ONE_BY_FOUR] = {1, 1, 4, 8, 8, 1},
};

void tl_a2_use_scheme(const mmv3_gemm *gemm, a2_scheme scheme, a2_plan *plan) {
    plan->base = (mmv3_tile){A2_SCHEME_TILE, A2_SCHEME_TILE, mmv3_elements(gemm, MMV3_LINE_BYTES)};
    plan->block.k = SCHEMES[scheme].step_k * plan->base.k;
    plan->a.step_across = SCHEMES[scheme].step_m;
    plan->b.step_across = SCHEMES[scheme].step_n;
    plan->a.step_k = plan->b.step_k = SCHEMES[scheme].step_k;
    plan->a.depth = SCHEMES[scheme].a_depth;
    plan->b.depth = SCHEMES[scheme].b_depth;
    plan->iterate_order = SCHEMES[scheme].iterate_order;
    plan->l0c_copies = 2;
}
