/*
 * RmsNorm scales each row of x to unit root mean square and weights its columns by gamma.
 * AddRmsNorm first adds two tensors, and also returns the sum. A row is the dims that gamma spans.
 *
 * Both deal whole rows to the cores, and the row length then decides how a core fills UB. They
 * have kernels and layouts of their own, but one form of plan, so they share this folder.
 */
#ifndef CORE_OPS_NORM_H
#define CORE_OPS_NORM_H

#include "core/kit/op.h"

enum { NORM_X, NORM_ADDEND }; /* gamma is the last input */
enum { NORM_Y, NORM_RSTD, NORM_SUM };
enum { NORM_EPSILON };

typedef struct {
    int64_t cores, ub_size;
    int64_t ub_reserve;   /* bytes of UB past ub_size, which these kernels may use unharmed */
    int64_t adds;         /* AddRmsNorm */
    int64_t regbase;      /* Ascend950 */
    int64_t block_stores; /* Ascend310P moves whole 32-byte blocks only */
} norm_info;
TL_COMPILE_INFO(norm_info)

typedef enum {
    NORM_ROW_BY_ROW,
    NORM_SPLIT_ROW,
    NORM_MERGED_ROWS,
    NORM_WIDE_ROW,     /* RmsNorm only */
    NORM_ROW_PER_CORE, /* AddRmsNorm only */
    NORM_MULTI_ROW,    /* AddRmsNorm only */
    NORM_REGBASE_FULL,
    NORM_REGBASE_SPLIT,
} norm_strategy;

/* The kernel steps from one merged row to the next with an 8-bit count of blocks of floats. */
enum { NORM_LONGEST_MERGED_ROW = 2000 };

/* The request, as the planner and the kernels see it. */
typedef struct {
    norm_info info;
    tl_dtype dtype;
    int64_t rows, columns;
    int64_t bytes, gamma_bytes; /* of an element */
    int64_t block;              /* elements of x in 32 bytes */
    int64_t padded_columns;     /* a row in UB: whole blocks */
} norm_matrix;

static inline const tl_tensor *norm_gamma(const tl_task *task) {
    return &task->request.inputs[task->request.op->input_count - 1];
}

static inline norm_matrix norm_matrix_of(const tl_task *task) {
    const tl_tensor *x = &task->request.inputs[NORM_X];
    norm_matrix matrix = {
        .info = norm_info_of(&task->info),
        .dtype = x->dtype,
        .columns = tl_element_count(norm_gamma(task)),
        .bytes = tl_element_bytes(x),
        .gamma_bytes = tl_element_bytes(norm_gamma(task)),
    };
    matrix.rows = tl_element_count(x) / matrix.columns;
    matrix.block = TL_BLOCK_BYTES / matrix.bytes;
    matrix.padded_columns = tl_round_up(matrix.columns, matrix.block);
    return matrix;
}

/* A 16-bit x with a float32 gamma. */
static inline bool norm_is_mixed(const norm_matrix *matrix) {
    return matrix->gamma_bytes != matrix->bytes;
}

/* The vendor's tiling keeps 1 KiB of UB back. */
static inline int64_t norm_ub_budget(const norm_matrix *matrix) {
    return matrix->info.ub_size - 1024;
}

/* The largest power of two that is at most `limit`; 1 if there is none. */
static inline int64_t norm_power_of_two(int64_t limit) {
    int64_t power = 1;
    while (power <= limit / 2) {
        power *= 2;
    }
    return power;
}

/* The regbase kernels add a row up as a binary tree, and fold it here first. */
static inline int64_t norm_fold_point(const norm_matrix *matrix) {
    return norm_power_of_two(matrix->padded_columns - 1);
}

static inline int64_t norm_partial_sums(const norm_matrix *matrix) {
    return tl_ceil_div(norm_fold_point(matrix), TL_VECTOR_FLOATS);
}

/* What all five layouts say, in one form. */
typedef struct {
    norm_strategy strategy;
    tl_cut cores;      /* the rows of x, cut among the cores */
    int64_t pass_rows; /* 0 where the vendor merges rows although not even one fits */
    int64_t buffer;    /* elements in a data buffer; for a split row, in a slice */
} norm_tiling;

static inline bool norm_splits_rows(const norm_tiling *tiling) {
    return tiling->strategy == NORM_SPLIT_ROW || tiling->strategy == NORM_REGBASE_SPLIT;
}

/* check.c */
extern const tl_rule tl_addend_mismatch, tl_unsupported_variant, tl_gamma_mismatch;
bool tl_norm_check(tl_task *task, tl_problem *problem);

/* plan.c */
bool tl_norm_plan(const tl_task *task, tl_plan *plan, tl_problem *problem);

/* keys.c */
uint64_t tl_norm_key(const tl_task *task, norm_strategy strategy);
bool tl_norm_read_key(const norm_info *info, uint64_t key, norm_strategy *strategy);

/* layout.c */
bool tl_norm_store(const tl_task *task, const norm_matrix *matrix, const norm_tiling *tiling,
                   tl_plan *plan, tl_problem *problem);
norm_tiling tl_norm_load(const norm_matrix *matrix, const tl_plan *plan);
const tl_layout *tl_norm_layout(const tl_op *op, const tl_compile_info *info, uint64_t key);

/* buffers.c */
void tl_norm_add_buffers(const norm_matrix *matrix, const norm_tiling *tiling, tl_memory *ub);

/* audit.c */
extern const tl_rule tl_norm_offset_overflow, tl_norm_out_of_bounds, tl_norm_rows_overlap,
    tl_norm_transfer_truncated, tl_norm_ub_overflow;
void tl_norm_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit);

/* explain.c */
void tl_norm_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                     tl_text *summary);
void tl_norm_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                  tl_text *part);

#endif
