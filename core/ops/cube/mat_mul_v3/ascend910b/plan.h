/*
 * The planner for Ascend910B and Ascend910_93. It makes a starting plan, in which the cores share
 * out tiles of y, and offers it to the strategies for special shapes in a fixed order (choose.c). A
 * strategy changes only some of the plan's values, and the rest reach the tiling data as they were.
 *
 * Most thresholds are the vendor's measurements, and follow from no rule.
 */
#ifndef CORE_OPS_MAT_MUL_V3_ASCEND910B_PLAN_H
#define CORE_OPS_MAT_MUL_V3_ASCEND910B_PLAN_H

#include "core/ops/cube/mat_mul_v3/gemm.h"

enum {
    A2_L0C_SUMS = 32768,       /* the float32 that L0C holds */
    A2_BIAS_TABLE = 256,       /* the values of a bias that a core holds */
    A2_LONGEST_STRIDE = 65535, /* of rows that a cube core loads, in elements */
    A2_FULL_CHIP = 24,         /* several rules were tuned for this many cores alone */
    A2_MOST_DECODE_ROWS = 128,
};

/* How y is written. The numbers are a digit of the tiling key. */
typedef enum {
    A2_STORE_DIRECT,
    A2_STORE_PADDED_ROWS, /* to the workspace in rows of 512 bytes, then by the vector cores */
    A2_STORE_FRACTALS,    /* the same, in whole fractals */
} a2_store;

/* An operand's way through L1, in base tiles. */
typedef struct {
    int64_t step_k, step_across; /* one load, along K and along M or N */
    int64_t depth;               /* what L1 holds */
    bool repacked;               /* the vector cores first copy it to the workspace, as NZ */
} a2_feed;

/* The windows along each side of y, and the blocks of one window. */
typedef struct {
    int64_t count_m, count_n, blocks_m, blocks_n;
} a2_windows;

typedef struct {
    mmv3_strategy strategy;
    int64_t cores;
    mmv3_tile base;
    mmv3_tile block; /* the unit of work that a core is given */
    a2_feed a, b;
    int iterate_order; /* of the tiles in a block */
    int block_order;
    int l0c_copies;
    a2_windows windows;
    bool overflows_l2; /* no window was small enough for the cache */
    a2_store store;
} a2_plan;

static inline bool a2_repacks(const a2_plan *plan) {
    return plan->a.repacked || plan->b.repacked;
}

/* Lengths below two lines, in bytes, that the cube cores load well enough. */
static inline bool a2_is_short_row(int64_t length) {
    return (length <= 256 && length % 32 == 0) || length == 384;
}

/* The caller wants K added up in groups, for precision. */
static inline bool a2_sums_in_groups(const mmv3_gemm *gemm) {
    return gemm->partial_sums && gemm->k >= 2048;
}

static inline bool a2_is_tiny_and_deep(const mmv3_gemm *gemm) {
    return gemm->bytes == 4 && !gemm->hf32 && gemm->m <= 64 && gemm->n <= 64 && gemm->k >= 6144;
}

/* The three kernels that the vendor builds only for a bias of the operands' dtype. */
static inline bool a2_needs_matching_bias(mmv3_strategy strategy, bool repacks) {
    return !repacks && (strategy == MMV3_A_STRIPS || strategy == MMV3_B_RESIDENT ||
                        strategy == MMV3_SERIAL_K_NKM);
}

/*
 * False for a shape that the vendor plans in closed code. With `other_bias`, the kernels that need
 * a matching bias are passed over, which the vendor forgets to do.
 */
bool tl_a2_choose(const mmv3_gemm *gemm, bool other_bias, a2_plan *plan);

bool tl_a2_repacks_a(const mmv3_gemm *gemm);
bool tl_a2_repacks_b(const mmv3_gemm *gemm);

/* What a vector core copies at a time. */
typedef struct {
    int64_t height, width;
} a2_repack_tile;

a2_repack_tile tl_a2_repack_tile(const mmv3_gemm *gemm, const mmv3_operand *operand, int64_t cores);

mmv3_tile tl_a2_base_tile(const mmv3_gemm *gemm);
void tl_a2_start(const mmv3_gemm *gemm, a2_plan *plan);
void tl_a2_choose_windows(const mmv3_gemm *gemm, a2_plan *plan);
void tl_a2_shorten_loads(const mmv3_gemm *gemm, a2_plan *plan);

/* The strategies. Each is false if it does not apply. */
bool tl_a2_narrow_output(const mmv3_gemm *gemm, a2_plan *plan);
bool tl_a2_a_resident(const mmv3_gemm *gemm, a2_plan *plan);
bool tl_a2_a_strips(const mmv3_gemm *gemm, a2_plan *plan);
bool tl_a2_b_resident(const mmv3_gemm *gemm, a2_plan *plan);
bool tl_a2_b_halves(const mmv3_gemm *gemm, a2_plan *plan);
bool tl_a2_serial_k(const mmv3_gemm *gemm, a2_plan *plan);
bool tl_a2_parallel_k(const mmv3_gemm *gemm, a2_plan *plan);

/* What the strategies that cut K hold in L1, in tiles of 128 by 128 by one line. */
typedef enum {
    A2_THREE_BY_THREE,   /* of a: three along M, by three along K */
    A2_THREE_BY_THREE_B, /* of b: three along N, by three along K */
    A2_TWO_BY_FOUR,
    A2_ONE_BY_FOUR,
} a2_scheme;

enum { A2_SCHEME_TILE = 128, A2_DEEP_K = 27392 /* from here on, K is worth cutting */ };

void tl_a2_use_scheme(const mmv3_gemm *gemm, a2_scheme scheme, a2_plan *plan);

#endif
