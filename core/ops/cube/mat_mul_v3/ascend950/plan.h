/*
 * The planner for Ascend950 and Ascend350. If y has too few tiles for the cores, or leaves a short
 * last round, the cores share out K. Otherwise a search picks the base tile, and a small operand
 * may stay in L1. choose.c has the order.
 */
#ifndef CORE_OPS_MAT_MUL_V3_ASCEND950_PLAN_H
#define CORE_OPS_MAT_MUL_V3_ASCEND950_PLAN_H

#include "core/ops/cube/mat_mul_v3/gemm.h"

enum {
    A5_L0C_SUMS = 65536,        /* the float32 that L0C holds */
    A5_SQUARE_TILE = 256,       /* the side of the tile that fills it */
    A5_GOOD_LOAD_BYTES = 49152, /* a smaller load into L1 does not reach the memory's rate */
    A5_MOST_STEPS = 4,          /* the kernels load no more tiles along K at once */
};

typedef struct {
    mmv3_strategy strategy;
    int64_t cores;
    mmv3_tile base;
    int64_t step;             /* the tiles of one load along K */
    int64_t slice;            /* the part of K that a core takes of a shared tile */
    int64_t split_m, split_n; /* the pieces of each tile of the last round */
    int l1_copies, l0c_copies, ub_copies;
    int storing_vectors; /* the vector cores through which a cube core writes y: 0, 1 or 2 */
} a5_plan;

/* True float32, which the cube multiplies at a sixteenth of its rate. */
static inline bool a5_is_strict(const mmv3_gemm *gemm) {
    return gemm->bytes == 4 && !gemm->hf32;
}

static inline bool a5_has_paired_vectors(const mmv3_gemm *gemm) {
    return gemm->chip.vector_cores == 2 * gemm->chip.cube_cores;
}

/* The unit of a length along K. Where K is no operand's innermost axis, lines do not matter. */
static inline int64_t a5_k_unit(const mmv3_gemm *gemm, int64_t bytes) {
    return gemm->transposes == MMV3_ONLY_A ? MMV3_FRACTAL : mmv3_elements(gemm, bytes);
}

void tl_a5_choose(const mmv3_gemm *gemm, a5_plan *plan);

/* The searched tile. `load_bound` tells whether memory limits it, and not the cube. */
mmv3_tile tl_a5_base_tile(const mmv3_gemm *gemm, bool *load_bound);

/* The usual `step` for a tile. */
int64_t tl_a5_load_step(const mmv3_gemm *gemm, mmv3_tile base);

/* The tiles of an incomplete last round that follows a full one, or 0. */
static inline int64_t a5_tail_tiles(const mmv3_gemm *gemm, int64_t tiles) {
    return tiles > gemm->chip.cube_cores ? tiles % gemm->chip.cube_cores : 0;
}

/* Whether a tile's side can take one more cut. An innermost axis must keep rows worth loading. */
static inline bool a5_may_cut(const mmv3_gemm *gemm, int64_t side, int64_t pieces, bool innermost) {
    return !innermost || tl_ceil_div(side, pieces) * gemm->bytes > 128;
}

/* The strategies. Each is false, and leaves the plan alone, if it does not apply. */
bool tl_a5_stream_k(const mmv3_gemm *gemm, a5_plan *plan);
bool tl_a5_stream_k_tail(const mmv3_gemm *gemm, a5_plan *plan);
bool tl_a5_a_resident(const mmv3_gemm *gemm, a5_plan *plan);
bool tl_a5_b_resident(const mmv3_gemm *gemm, a5_plan *plan);
void tl_a5_base(const mmv3_gemm *gemm, a5_plan *plan);

#endif
