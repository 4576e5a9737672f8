/*
 * MatmulTiling: the TCubeTiling that a kernel's host code gets from the vendor's GetTiling. The
 * attrs stand for that code's setters. The search is core/planners/matmul, and what the kernel
 * makes of a tiling is ../matmul_kernel.
 */
#ifndef CORE_OPS_QUERIES_MATMUL_TILING_QUERY_H
#define CORE_OPS_QUERIES_MATMUL_TILING_QUERY_H

#include "core/ops/queries/matmul_kernel/kernel.h"

/* The attrs of M, N and K are neighbours, as are those of A, B, C and the bias. */
/* clang-format off */
enum {
    QUERY_MODE, QUERY_M, QUERY_N, QUERY_K,
    QUERY_CORES, QUERY_SPLIT_K, QUERY_SINGLE_M, QUERY_SINGLE_N, QUERY_SINGLE_K,
    QUERY_ORG_M, QUERY_ORG_N, QUERY_ORG_KA, QUERY_ORG_KB,
    QUERY_A_DTYPE, QUERY_B_DTYPE, QUERY_C_DTYPE, QUERY_BIAS_DTYPE,
    QUERY_A_POSITION, QUERY_B_POSITION, QUERY_C_POSITION, QUERY_BIAS_POSITION,
    QUERY_A_FORMAT, QUERY_B_FORMAT, QUERY_C_FORMAT,
    QUERY_A_TRANSPOSED, QUERY_B_TRANSPOSED, QUERY_BIAS, QUERY_QUANT_VECTOR,
    QUERY_BASE_M, QUERY_BASE_N, QUERY_BASE_K,
    QUERY_L1_SIZE, QUERY_L0C_SIZE, QUERY_UB_SIZE,
    QUERY_ITERATE_ORDER, QUERY_TEMPLATE, QUERY_SCHEDULE,
    QUERY_BATCH_NUM, QUERY_A_LAYOUT, QUERY_B_LAYOUT, QUERY_C_LAYOUT, QUERY_BATCH_INFO,
};
/* clang-format on */

enum { QUERY_SINGLE_CORE, QUERY_MULTI_CORE, QUERY_BATCH }; /* the attr mode */

enum { QUERY_LAYOUT_ITEMS = 5, QUERY_SUM_BYTES = 4 };

#define QUERY_C_DTYPES (TL_FLOAT_DTYPES | TL_FLOAT8_DTYPES | TL_DTYPE(TL_INT32) | TL_DTYPE(TL_INT8))

typedef tl_matmul_chip query_info;
TL_COMPILE_INFO(query_info)
TL_TILING(tl_cube_tiling)

static inline bool query_is_batched(const tl_task *task) {
    bool batched = false;
    for (int attr = QUERY_BATCH_NUM; attr <= QUERY_BATCH_INFO; attr++) {
        batched = batched || matmul_is_given(task, attr);
    }
    return batched;
}

/* The attr l1_size, l0c_size or ub_size of a checked request, or else the chip's. */
static inline int64_t query_buffer_size(const tl_task *task, int attr, int64_t chips) {
    return matmul_is_given(task, attr) ? tl_attr_integer(task, attr) : chips;
}

static inline bool query_has_finding(const tl_findings *findings, const tl_rule *rule) {
    for (int i = 0; i < findings->count; i++) {
        if (findings->rules[i] == rule) {
            return true;
        }
    }
    return false;
}

/* ---- check.c ---- */

extern const tl_rule tl_buffer_size_out_of_range;

bool tl_matmul_query_check(tl_task *task, tl_problem *problem);

/* ---- plan.c ---- */

extern const tl_rule tl_batch_too_large;
extern const char *const tl_matmul_query_strategies[]; /* by tl_matmul_strategy */

tl_matmul_problem tl_matmul_query_problem(const tl_task *task);
bool tl_matmul_query_plan(const tl_task *task, tl_plan *plan, tl_problem *problem);
tl_attempt tl_matmul_query_mend(const tl_task *task, int attempt, tl_plan *plan);

/* ---- refuse.c ---- */

extern const tl_rule tl_no_base_tile, tl_no_core_split, tl_outer_product_k, tl_output_unaligned;

bool tl_matmul_query_refuse(const tl_task *task, const tl_matmul_problem *asked,
                            tl_matmul_status status, const tl_matmul_result *result,
                            tl_problem *problem);

/* ---- audit.c ---- */

extern const tl_rule tl_matmul_query_depth_mismatch, tl_matmul_query_l0a_overflow,
    tl_matmul_query_l0b_overflow, tl_matmul_query_l0c_overflow, tl_matmul_query_l1_overflow,
    tl_matmul_query_outer_product_invalid, tl_matmul_query_step_conflict,
    tl_matmul_query_work_uncovered;

/* One core's matmul under a plan. Without the attr template, the kernel is taken to be norm. */
void tl_matmul_query_kernel(const tl_task *task, const tl_cube_tiling *tiling, matmul *mm,
                            matmul_steps steps[MATMUL_SIDES]);

void tl_matmul_query_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit);

/* ---- explain.c ---- */

void tl_matmul_query_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                             tl_text *summary);

#endif
