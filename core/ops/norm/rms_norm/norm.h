/*
 * RmsNorm scales each row of x to unit root mean square and weights its columns by gamma. A row is
 * the dims that gamma spans. Its relatives first add two tensors, or then add a bias or quantise.
 *
 * All deal whole rows to the cores, and the row length then decides how a core fills UB. They have
 * kernels and layouts of their own, but one form of plan, so they share this folder. What only the
 * two quantising operators need is in the files quant_*.c.
 */
#ifndef CORE_OPS_NORM_H
#define CORE_OPS_NORM_H

#include "core/kit/op.h"

enum { NORM_X, NORM_ADDEND }; /* gamma follows */
enum { NORM_Y, NORM_RSTD, NORM_SUM };

/* Whose kernels an operator launches. From NORM_ADD on, they add a second input first. */
typedef enum {
    NORM_RMS,
    NORM_GEMMA,
    NORM_ADD,
    NORM_ADD_BIAS,
    NORM_STATIC_QUANT,
    NORM_DYNAMIC_QUANT,
} norm_kind;

typedef struct {
    norm_kind kind;
    bool in_place; /* y and the sum overwrite the addends */
    int beta;      /* the position of that input; 0 if there is none */
    int epsilon;   /* the position of that attr */
} norm_row;

static inline const norm_row *norm_row_of(const tl_op *op) {
    return op->row;
}

static inline bool norm_adds(const tl_op *op) {
    return norm_row_of(op)->kind >= NORM_ADD;
}

/* AddRmsNorm alone has kernels that leave out rstd, or both rstd and the sum. */
static inline bool norm_has_reduced_variants(const tl_op *op) {
    return norm_row_of(op)->kind == NORM_ADD && !norm_row_of(op)->in_place;
}

/* The tilings of AddRmsNormBias and the quantising operators count elements in 32 bits. */
enum { NORM_NARROW_COUNT_BITS = 31 };

typedef struct {
    int64_t cores, ub_size;
    int64_t ub_reserve;   /* bytes of UB past ub_size, which these kernels may use unharmed */
    int64_t adds;         /* a second input first */
    int64_t regbase;      /* Ascend950 */
    int64_t block_stores; /* Ascend310P moves whole 32-byte blocks only */
} norm_info;
TL_COMPILE_INFO(norm_info)

typedef enum {
    NORM_ROW_BY_ROW,
    NORM_SPLIT_ROW,
    NORM_MERGED_ROWS,
    NORM_WIDE_ROW,     /* RmsNorm only */
    NORM_ROW_PER_CORE, /* only where there is an addend */
    NORM_MULTI_ROW,    /* the same */
    NORM_REGBASE_FULL,
    NORM_REGBASE_SPLIT,
} norm_strategy;

enum {
    NORM_WORKSPACE_BYTES = TL_SYSTEM_WORKSPACE + 256, /* no kernel touches it */
    NORM_ROW_BATCH = 64,              /* rows in a pass where they go through UB one at a time */
    NORM_ROW_PER_CORE_BYTES = 195584, /* what that kernel allocates, whatever the row and chip */
    NORM_FLOAT_BYTES = 4,
};

/* The request, as the planner and the kernels see it. */
typedef struct {
    norm_info info;
    norm_kind kind;
    tl_dtype dtype;
    bool has_beta;
    const tl_tensor *x, *gamma;
    int64_t rows, columns;
    int64_t bytes, gamma_bytes; /* of an element */
    int64_t block;              /* elements of x in 32 bytes */
    int64_t padded_columns;     /* a row in UB: whole blocks */
} norm_matrix;

static inline int norm_gamma_position(const tl_task *task) {
    return 1 + norm_adds(task->request.op);
}

static inline const tl_tensor *norm_gamma(const tl_task *task) {
    return &task->request.inputs[norm_gamma_position(task)];
}

/* The vendor tunes for decoding. Only here does more of the shape count than rows and columns. */
static inline bool norm_is_small_batch(const norm_matrix *matrix) {
    const tl_tensor *x = matrix->x;
    const tl_tensor *gamma = matrix->gamma;
    return gamma->dtype != TL_FLOAT32 && gamma->rank == 1 && gamma->shape[0] <= 5120 &&
           (x->rank == 2 || (x->rank == 3 && x->shape[1] <= 8)) && x->shape[0] <= 512;
}

static inline int64_t norm_float_bytes(const tl_tensor *tensor) {
    return tensor->dtype == TL_FLOAT32 ? NORM_FLOAT_BYTES : 2;
}

static inline norm_matrix norm_matrix_of(const tl_task *task) {
    const norm_row *row = norm_row_of(task->request.op);
    const tl_tensor *x = &task->request.inputs[NORM_X];
    const tl_tensor *gamma = norm_gamma(task);
    norm_matrix matrix = {
        .info = norm_info_of(&task->info),
        .kind = row->kind,
        .dtype = x->dtype,
        .has_beta = row->beta != 0 && tl_is_present(&task->request.inputs[row->beta]),
        .x = x,
        .gamma = gamma,
        .columns = tl_element_count(gamma),
        .bytes = norm_float_bytes(x),
        .gamma_bytes = norm_float_bytes(gamma),
    };
    matrix.rows = tl_element_count(x) / matrix.columns;
    matrix.block = TL_BLOCK_BYTES / matrix.bytes;
    matrix.padded_columns = tl_align_up(matrix.columns, matrix.block);
    return matrix;
}

static inline float norm_epsilon(const tl_task *task) {
    return (float)task->request.attrs[norm_row_of(task->request.op)->epsilon].real;
}

/* Divided in float32: a double would give other bits for some rows above 2^24. */
static inline float norm_mean_factor(int64_t columns) {
    return 1.0F / (float)columns;
}

/* As few slices of at most `longest` as hold a row, evened out and rounded up to whole blocks. */
static inline int64_t norm_even_slice(const norm_matrix *matrix, int64_t longest, int64_t block) {
    return tl_round_up(tl_cut_evenly(matrix->columns, longest).piece, block);
}

/* A 16-bit x with a float32 gamma. */
static inline bool norm_is_mixed(const norm_matrix *matrix) {
    return matrix->gamma_bytes != matrix->bytes;
}

/* The vendor's tiling keeps 1 KiB of UB back. */
static inline int64_t norm_ub_budget(const norm_matrix *matrix) {
    return matrix->info.ub_size - 1024;
}

/* The regbase kernels add a row up as a binary tree, and fold it here first. */
static inline int64_t norm_fold_point(const norm_matrix *matrix) {
    return tl_power_of_two_within(matrix->padded_columns - 1);
}

static inline int64_t norm_partial_sums(const norm_matrix *matrix) {
    return tl_ceil_div(norm_fold_point(matrix), TL_VECTOR_FLOATS);
}

/* What all the layouts say, in one form. */
typedef struct {
    norm_strategy strategy;
    tl_cut cores;      /* the rows of x, cut among the cores */
    int64_t pass_rows; /* 0 where the vendor merges rows although not even one fits */
    int64_t buffer;    /* elements in a data buffer; for a split row, in a slice */
} norm_tiling;

static inline norm_tiling norm_tiling_of(const norm_matrix *matrix, norm_strategy strategy,
                                         int64_t pass_rows, int64_t buffer) {
    return (norm_tiling){strategy, tl_cut_among(matrix->rows, matrix->info.cores), pass_rows,
                         buffer};
}

static inline norm_tiling norm_one_at_a_time(const norm_matrix *matrix, norm_strategy strategy,
                                             int64_t buffer) {
    return norm_tiling_of(matrix, strategy, NORM_ROW_BATCH, buffer);
}

static inline bool norm_splits_rows(const norm_tiling *tiling) {
    return tiling->strategy == NORM_SPLIT_ROW || tiling->strategy == NORM_REGBASE_SPLIT;
}

/* check.c */
extern const tl_rule tl_addend_mismatch, tl_gamma_mismatch;
bool tl_norm_check(tl_task *task, tl_problem *problem);

/* From scalar_input to shape_mismatch. */
bool tl_norm_check_rows(tl_task *task, tl_problem *problem);

/* plan.c */
extern const char *const tl_norm_strategies[];
bool tl_norm_plan(const tl_task *task, tl_plan *plan, tl_problem *problem);
tl_attempt tl_norm_mend(const tl_task *task, int attempt, tl_plan *plan);

/* Whether rows that are too long to merge get multi_row, if one fits. */
bool tl_norm_suits_multi_row(const norm_matrix *matrix);

/* keys.c */
uint64_t tl_norm_key(const tl_task *task, norm_strategy strategy);
bool tl_norm_read_key(const tl_op *op, const norm_info *info, uint64_t key,
                      norm_strategy *strategy);

/* layout.c */
bool tl_norm_store(const tl_task *task, const norm_matrix *matrix, const norm_tiling *tiling,
                   tl_plan *plan, tl_problem *problem);
norm_tiling tl_norm_load(const tl_task *task, const norm_matrix *matrix, const tl_plan *plan);
const tl_layout *tl_norm_layout(const tl_op *op, const tl_compile_info *info, uint64_t key);

/* buffers.c */
void tl_norm_add_buffers(const norm_matrix *matrix, const norm_tiling *tiling, tl_memory *ub);

/* audit.c */
extern const tl_rule tl_norm_offset_overflow, tl_norm_out_of_bounds, tl_norm_rows_overlap,
    tl_norm_transfer_truncated, tl_norm_ub_overflow, tl_norm_bias_ub_overflow;
void tl_norm_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit);

/* explain.c */
void tl_norm_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                     tl_text *summary);
void tl_norm_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                  tl_text *part);
void tl_norm_share(const norm_matrix *matrix, const norm_tiling *tiling, int64_t core,
                   tl_core_work *work, tl_text *part);
void tl_norm_describe_rows(const norm_matrix *matrix, const norm_tiling *tiling, tl_text *summary);

#endif
