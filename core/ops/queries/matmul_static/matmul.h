/*
 * Two queries about one cube core that computes C[M,N] = A[M,K] B[K,N] + bias[N].
 *
 * MatmulStaticTiling chooses the blocks (search.c) and turns them into a kernel's constants
 * (plan.c). MatmulMxScale takes the blocks as given and only sizes those of the scales (scales.c).
 *
 * L1 is counted in four ways that disagree, and each has one home: the search's prices (search.c),
 * the field shareL1Size (plan.c), the scales' estimate (scales.c), and what the kernel really
 * allocates (matmul_kernel/budget.c). Only the last decides a finding.
 */
#ifndef CORE_OPS_MATMUL_H
#define CORE_OPS_MATMUL_H

#include "core/ops/queries/matmul_kernel/kernel.h"
#include "core/planners/matmul/divisors.h"

/* ---- The request ---- */

/* Both schemas start with the same attrs. Those of A and B are neighbours: add the side. */
/* clang-format off */
enum {
    MATMUL_SINGLE_M, MATMUL_SINGLE_N, MATMUL_SINGLE_K,
    MATMUL_BASE_M, MATMUL_BASE_N, MATMUL_BASE_K,
    MATMUL_A_DTYPE, MATMUL_B_DTYPE,
    MATMUL_A_TRANSPOSED, MATMUL_B_TRANSPOSED,
    MATMUL_A_POSITION, MATMUL_B_POSITION,
    MATMUL_SCALE_A_POSITION, MATMUL_SCALE_B_POSITION, MATMUL_SCALE_B_TRANSPOSED,
    MATMUL_BIAS, MATMUL_BIAS_DTYPE, MATMUL_L1_SIZE,
    MATMUL_SHARED_ATTRS,
};
enum { /* MatmulStaticTiling */
    MATMUL_MX = MATMUL_SHARED_ATTRS,
    MATMUL_BIAS_POSITION, MATMUL_C_DTYPE, MATMUL_C_POSITION,
    MATMUL_A_FORMAT, MATMUL_B_FORMAT, MATMUL_C_FORMAT,
    MATMUL_QUANT_VECTOR, MATMUL_TEMPLATE, MATMUL_SCHEDULE, MATMUL_ITERATE_ORDER,
    MATMUL_L1_SHAPE, MATMUL_SINGLE_KB,
};
enum { /* MatmulMxScale */
    MATMUL_STEP_M = MATMUL_SHARED_ATTRS, MATMUL_STEP_N,
    MATMUL_STEP_KA, MATMUL_STEP_KB,
    MATMUL_DEPTH_A1, MATMUL_DEPTH_B1,
};
/* clang-format on */

enum {
    MATMUL_LEAST_L1 = 65536,
    MATMUL_MOST_L1 = 4194304,
};

#define MATMUL_FLOAT4S (TL_DTYPE(TL_FLOAT4_E2M1) | TL_DTYPE(TL_FLOAT4_E1M2))

typedef struct {
    int64_t arch;
    int64_t l1_size, l0a_size, l0b_size, l0c_size;
    int64_t default_l1_size; /* of the attr l1_size */
} matmul_info;
TL_COMPILE_INFO(matmul_info)

/* ---- L1 blocks ---- */

/* One operand's block as the search sees it. */
typedef struct {
    int64_t width;    /* in tiles */
    int64_t granules; /* along K; not always whole tiles */
    int64_t copies;
} matmul_block;

typedef enum {
    MATMUL_BOTH_FULL,
    MATMUL_A_FULL,
    MATMUL_B_FULL,
    MATMUL_NEITHER_FULL,
    MATMUL_SMALL_MN,
    MATMUL_MX_FALLBACK,
    MATMUL_NO_PLAN,
    MATMUL_EXPLICIT_L1,
    MATMUL_BASE_ONLY,
} matmul_strategy;

typedef struct {
    matmul_strategy strategy;
    matmul_block blocks[MATMUL_SIDES];
} matmul_choice;

/* ---- Answers ---- */

typedef struct {
    int32_t M, N, Ka, Kb;
    int32_t singleCoreM, singleCoreN, singleCoreK;
    int32_t baseM, baseN, baseK;
    int32_t depthA1, depthB1, stepM, stepN, stepKa, stepKb;
    int32_t isBias, transLength, iterateOrder;
    int32_t shareMode, shareL1Size, shareL0CSize, shareUbSize;
    int32_t dbL0A, dbL0B, dbL0C;
    int32_t mxTypePara, scaleFactorKa, scaleFactorKb, scaleFactorM, scaleFactorN;
    int32_t scaleA1Size, scaleB1Size;
    uint32_t usedL1Size;
} matmul_fields;
TL_TILING(matmul_fields)

/* ---- Sizes that several files share ---- */

static inline int matmul_other(int side) {
    return side == MATMUL_A ? MATMUL_B : MATMUL_A;
}

/* A whole operand without padding, rounded down. */
static inline int64_t matmul_whole_bytes(const matmul *mm, int side) {
    return mm->sides[side].extent * mm->k * mm->bits / 8;
}

/* ---- op.c ---- */

typedef struct {
    bool gives_scales; /* it is MatmulMxScale */
} matmul_query;

extern const char *const tl_matmul_strategies[]; /* by matmul_strategy */

static inline bool matmul_is_scale_query(const tl_task *task) {
    return ((const matmul_query *)task->request.op->row)->gives_scales;
}

/* ---- check.c and dtypes.c ---- */

extern const tl_rule tl_l1_size_out_of_range, tl_unsupported_position, tl_unsupported_template;

bool tl_matmul_check(tl_task *task, tl_problem *problem);

/* unsupported_dtype. After it, every dtype has its value. */
bool tl_matmul_check_dtypes(tl_task *task, bool mx, tl_problem *problem);

/* The size of what L0C adds up in, for a checked request. */
int64_t tl_matmul_sum_bytes(const tl_task *task, bool mx);

/* ---- request.c ---- */

matmul tl_matmul_of(const tl_task *task);

/* The caller fixes the blocks, with l1_shape or by asking MatmulMxScale. */
bool tl_matmul_has_own_blocks(const tl_task *task);
matmul_steps tl_matmul_own_steps(const tl_task *task, const matmul *mm, int side);

/* ---- search.c ---- */

bool tl_matmul_search(const matmul *mm, matmul_choice *choice, tl_problem *problem);

/* The search's prices for what goes with B's block. */
int64_t tl_matmul_bias_price(const matmul *mm, const matmul_block *b);
int64_t tl_matmul_quant_price(const matmul *mm, int64_t tiles);

/* ---- scales.c ---- */

extern const tl_rule tl_scale_overflow;

typedef struct {
    int64_t block_bytes[MATMUL_SIDES]; /* the scales of one operand block */
    int64_t used;                      /* the vendor's estimate of all L1 */
} matmul_scales;

/* Sets the scale factors of `steps`. */
bool tl_matmul_size_scales(const matmul *mm, matmul_steps steps[MATMUL_SIDES],
                           matmul_scales *scales, tl_problem *problem);

/* ---- plan.c ---- */

bool tl_matmul_plan(const tl_task *task, tl_plan *plan, tl_problem *problem);

/* A plan, read back from its fields. The blocks of MatmulMxScale count as explicit_l1. */
typedef struct {
    matmul_strategy strategy;
    matmul_steps steps[MATMUL_SIDES];
} matmul_tiling;

matmul_tiling tl_matmul_tiling_of(const tl_task *task, const matmul *mm, const tl_plan *plan);

/* The kernel's use of L1 is known for templates mdl and norm, given blocks. */
static inline bool matmul_has_budget(const matmul *mm, const matmul_tiling *tiling) {
    return matmul_is_basic_template(mm) && tiling->strategy != MATMUL_BASE_ONLY &&
           tiling->strategy != MATMUL_NO_PLAN;
}

/* ---- audit.c, repair.c and explain.c ---- */

extern const tl_rule tl_matmul_depth_mismatch, tl_matmul_l0a_overflow, tl_matmul_l0b_overflow,
    tl_matmul_l0c_overflow, tl_matmul_l1_overflow, tl_matmul_no_progress,
    tl_matmul_outer_product_invalid, tl_matmul_scale_factors_unset, tl_matmul_step_conflict;

void tl_matmul_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit);

/* Adds to a refusal of the base tile each L0 memory that it would overflow. */
void tl_matmul_add_l0_overflows(const tl_task *task, tl_problem *problem);
bool tl_matmul_shrink(const tl_task *task, tl_task *smaller);

/* The l1_size for which the vendor makes this plan: the request's, unless it was repaired. */
int64_t tl_matmul_planned_l1_size(const tl_task *task, const tl_plan *plan);

void tl_matmul_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                       tl_text *summary);

#endif
