/*
 * The vendor's run-time matmul tiling, GetTiling, for C[M,N] = A[M,K] B[K,N] + bias[N].
 *
 *     tl_matmul_problem problem = {
 *         .chip = tl_matmul_chip_of(platform),
 *         .cores = 24,
 *         .m = 4096, .n = 4096, .k = 4096,
 *         .dtype = TL_BFLOAT16,
 *         .b = {.transposed = true},
 *     };
 *     tl_matmul_result result;
 *     if (tl_plan_matmul(&problem, &result) == TL_MATMUL_PLANNED) {
 *         use(&result.tiling);
 *     }
 *
 * The search has three stages, and none goes back on an earlier one: share the work among the cores
 * (share.c, grid.c), choose the base tile that L0 holds (tile.c), and choose the blocks of tiles
 * that L1 holds (blocks.c). fields.c and staging.c turn the result into a TCubeTiling.
 */
#ifndef CORE_PLANNERS_MATMUL_MATMUL_H
#define CORE_PLANNERS_MATMUL_MATMUL_H

#include "cube_tiling.h"

/* The usable sizes of one cube core. The arch is 2002, 2201 or 3510. */
typedef struct {
    int64_t arch;
    int64_t l1_size, l0a_size, l0b_size, l0c_size, ub_size;
} tl_matmul_chip;

extern const tl_layout tl_matmul_chip_layout; /* for an operator's compile info */

static inline tl_matmul_chip tl_matmul_chip_of(const tl_platform *platform) {
    return (tl_matmul_chip){platform->arch,     platform->l1_size,  platform->l0a_size,
                            platform->l0b_size, platform->l0c_size, platform->ub_size};
}

typedef enum { TL_MATMUL_IN_GM, TL_MATMUL_IN_UB, TL_MATMUL_IN_L1 } tl_matmul_position;
typedef enum { TL_MATMUL_ND, TL_MATMUL_NZ, TL_MATMUL_ND_ALIGN /* C only */ } tl_matmul_format;
typedef enum { TL_MATMUL_ANY_ORDER, TL_MATMUL_ORDER_M, TL_MATMUL_ORDER_N } tl_matmul_order;

typedef struct {
    tl_matmul_position position;
    tl_matmul_format format;
    bool transposed; /* A is stored [K,M], B is stored [N,K] */
} tl_matmul_matrix;

/* The chip, m, n, k and dtype are required. Any other member that is zero has its default. */
typedef struct {
    tl_matmul_chip chip; /* lower its sizes to plan for a part of a memory */
    int64_t m, n, k;     /* 1 to 2^31 - 1, as are the other extents */
    tl_dtype dtype;      /* of A and B: 4, 8, 16 or 32 bits wide */
    tl_dtype c_dtype;    /* by default of 4 bytes */
    tl_dtype bias_dtype; /* TL_ABSENT without a bias */
    tl_matmul_matrix a, b, c;
    tl_matmul_position bias_position;
    bool quant_vector; /* C is scaled column by column */

    int64_t cores;                        /* at most 1024; by default 1 */
    bool split_k;                         /* cores may share K too */
    int64_t single_m, single_n, single_k; /* the caller's own part for each core */

    int64_t org_m, org_n, org_ka, org_kb; /* as stored; by default m, n, k and org_ka */
    int64_t base_m, base_n;               /* multiples of 16, up to 1024; by default searched */
    tl_matmul_order order;
    bool norm;          /* the kernel's template is norm, not mdl */
    bool outer_product; /* its schedule */
    int64_t batch_num;
} tl_matmul_problem;

/* The search shares the work among the cores, unless the caller has. */
static inline bool tl_matmul_is_splitting(const tl_matmul_problem *problem) {
    return problem->cores > 1 && problem->single_m == 0 && problem->single_n == 0 &&
           problem->single_k == 0;
}

enum { TL_MATMUL_MOST_K = 1 << 19, TL_MATMUL_MOST_CORES = 1024 };

/* The bound on M times N, each of which counts as at least 4096. */
static inline int64_t tl_matmul_most_outputs(int64_t k) {
    return (INT64_C(1) << 49) / (k > 32768 ? k : 32768);
}

static inline bool tl_matmul_has_too_many_outputs(int64_t m, int64_t n, int64_t k) {
    return (m > 4096 ? m : 4096) > tl_matmul_most_outputs(k) / (n > 4096 ? n : 4096);
}

/* What stays whole in L1. */
typedef enum {
    TL_MATMUL_BOTH_FULL,
    TL_MATMUL_A_FULL,
    TL_MATMUL_B_FULL,
    TL_MATMUL_NEITHER_FULL,
} tl_matmul_strategy;

typedef struct {
    tl_matmul_strategy strategy;
    tl_cube_tiling tiling; /* the batch layouts are left 0 */
    int64_t l1_size;       /* the chip's, less what is set aside for a B that is in L1 */
} tl_matmul_result;

/* The failures, in the order in which they arise. */
typedef enum {
    TL_MATMUL_PLANNED,
    TL_MATMUL_SHAPE_TOO_LARGE,
    TL_MATMUL_NO_CORE_SPLIT,    /* B is in L1, and no core's part of it fits there */
    TL_MATMUL_NO_BASE_TILE,     /* mostly, base_m or base_n exceeds one core's part */
    TL_MATMUL_NO_L1_PLAN,       /* the search finds no blocks */
    TL_MATMUL_OUTER_PRODUCT_K,  /* an outer product needs all of K in one tile */
    TL_MATMUL_L1_EXCEEDED,      /* the blocks that it found take more than l1_size */
    TL_MATMUL_OUTPUT_UNALIGNED, /* arch 2002: C is in UB, and its rows are not whole blocks */
    TL_MATMUL_UB_TOO_SMALL,     /* arch 2002 */
    TL_MATMUL_FIELD_OVERFLOW,   /* an operand of gigabytes is said to be in L1 */
} tl_matmul_status;

/* After a failure from TL_MATMUL_OUTER_PRODUCT_K on, `result` holds the plan that was rejected. */
tl_matmul_status tl_plan_matmul(const tl_matmul_problem *problem, tl_matmul_result *result);

/* Makes each block of a plan one tile, double-buffered if l1_size allows. */
void tl_matmul_load_single_tiles(const tl_matmul_problem *problem, tl_cube_tiling *tiling);

#endif
