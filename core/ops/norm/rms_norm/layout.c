/* The byte layouts. The spellings "flod" and "Bufer" are the vendor's. */
#include "norm.h"

/* RmsNorm and GemmaRmsNorm, except regbase_full. */
typedef struct {
    uint64_t num_row, num_col, num_col_align, block_factor;
    uint32_t row_factor, ub_factor, reduce_mask, left_num, last_reduce_mask, last_left_num;
    uint32_t rstd_size, ub_loop, col_buffer_length, multi_n_num, is_nddma;
    float epsilon, avg_factor;
    uint8_t is_gemma, padding[3];
    uint64_t last_block_factor, row_loop, last_block_row_loop, row_tail, last_block_row_tail;
    uint32_t mul_loop, mul_tail;
    uint8_t dst_rep_stride, is_performance, normal_flag, end_padding[5];
} rms_fields;
TL_TILING(rms_fields)

/* AddRmsNorm before regbase. */
typedef struct {
    uint32_t num_row, num_col, block_factor, row_factor, ub_factor;
    float epsilon, avg_factor;
    uint32_t num_col_align;
    uint32_t last_block_factor, row_loop, last_block_row_loop, row_tail, last_block_row_tail;
    uint32_t mul_loop_fp32, mul_tail_fp32, dst_rep_stride_fp32;
    uint32_t mul_loop_fp16, mul_tail_fp16, dst_rep_stride_fp16, is_performance;
} add_fields;
TL_TILING(add_fields)

typedef struct {
    add_fields head;
    uint32_t nullptr_beta, padding;
} bias_fields;

typedef struct {
    uint64_t num_row, num_col, num_col_align, block_factor, col_flod_factor;
    uint64_t ub_factor; /* here a count of rows */
    float epsilon, avg_factor;
    uint64_t last_block_factor;
} rms_full_fields;
TL_TILING(rms_full_fields)

typedef struct {
    uint64_t numRow, numCol, numColAlign, blockFactor, rowFactor, binAddQuotient;
    float epsilon, avgFactor;
} add_full_fields;
TL_TILING(add_full_fields)

typedef struct {
    uint32_t numRow, numCol, numColAlign, blockFactor, rowFactor, ubFactor;
    float epsilon, avgFactor;
    uint32_t ubLoop, colBuferLength, multiNNum, isNddma;
} add_split_fields;
TL_TILING(add_split_fields)

/* clang-format off */
#define RMS(name) TL_FIELD(rms_fields, name)
static const tl_field RMS_FIELDS[] = {
    RMS(num_row), RMS(num_col), RMS(num_col_align), RMS(block_factor), RMS(row_factor),
    RMS(ub_factor), RMS(reduce_mask), RMS(left_num), RMS(last_reduce_mask), RMS(last_left_num),
    RMS(rstd_size), RMS(ub_loop), RMS(col_buffer_length), RMS(multi_n_num), RMS(is_nddma),
    RMS(epsilon), RMS(avg_factor), RMS(is_gemma), RMS(last_block_factor), RMS(row_loop),
    RMS(last_block_row_loop), RMS(row_tail), RMS(last_block_row_tail), RMS(mul_loop),
    RMS(mul_tail), RMS(dst_rep_stride), RMS(is_performance), RMS(normal_flag),
};

#define ADD(name) TL_FIELD(add_fields, name)
static const tl_field ADD_FIELDS[] = {
    ADD(num_row), ADD(num_col), ADD(block_factor), ADD(row_factor), ADD(ub_factor), ADD(epsilon),
    ADD(avg_factor), ADD(num_col_align), ADD(last_block_factor), ADD(row_loop),
    ADD(last_block_row_loop), ADD(row_tail), ADD(last_block_row_tail), ADD(mul_loop_fp32),
    ADD(mul_tail_fp32), ADD(dst_rep_stride_fp32), ADD(mul_loop_fp16), ADD(mul_tail_fp16),
    ADD(dst_rep_stride_fp16), ADD(is_performance), TL_FIELD(bias_fields, nullptr_beta),
};

#define RMS_FULL(name) TL_FIELD(rms_full_fields, name)
static const tl_field RMS_FULL_FIELDS[] = {
    RMS_FULL(num_row), RMS_FULL(num_col), RMS_FULL(num_col_align), RMS_FULL(block_factor),
    RMS_FULL(col_flod_factor), RMS_FULL(ub_factor), RMS_FULL(epsilon), RMS_FULL(avg_factor),
    RMS_FULL(last_block_factor),
};

#define ADD_FULL(name) TL_FIELD(add_full_fields, name)
static const tl_field ADD_FULL_FIELDS[] = {
    ADD_FULL(numRow), ADD_FULL(numCol), ADD_FULL(numColAlign), ADD_FULL(blockFactor),
    ADD_FULL(rowFactor), ADD_FULL(binAddQuotient), ADD_FULL(epsilon), ADD_FULL(avgFactor),
};

#define ADD_SPLIT(name) TL_FIELD(add_split_fields, name)
static const tl_field ADD_SPLIT_FIELDS[] = {
    ADD_SPLIT(numRow), ADD_SPLIT(numCol), ADD_SPLIT(numColAlign), ADD_SPLIT(blockFactor),
    ADD_SPLIT(rowFactor), ADD_SPLIT(ubFactor), ADD_SPLIT(epsilon), ADD_SPLIT(avgFactor),
    ADD_SPLIT(ubLoop), ADD_SPLIT(colBuferLength), ADD_SPLIT(multiNNum), ADD_SPLIT(isNddma),
};
/* clang-format on */

static const tl_layout RMS_LAYOUT = TL_LAYOUT(rms_fields, RMS_FIELDS);
static const tl_layout ADD_LAYOUT = {sizeof(add_fields), TL_COUNT(ADD_FIELDS) - 1, ADD_FIELDS};
static const tl_layout BIAS_LAYOUT = TL_LAYOUT(bias_fields, ADD_FIELDS);
static const tl_layout RMS_FULL_LAYOUT = TL_LAYOUT(rms_full_fields, RMS_FULL_FIELDS);
static const tl_layout ADD_FULL_LAYOUT = TL_LAYOUT(add_full_fields, ADD_FULL_FIELDS);
static const tl_layout ADD_SPLIT_LAYOUT = TL_LAYOUT(add_split_fields, ADD_SPLIT_FIELDS);

static const tl_layout *add_layout(norm_kind kind) {
    return kind == NORM_ADD_BIAS ? &BIAS_LAYOUT : &ADD_LAYOUT;
}

const tl_layout *tl_norm_layout(const tl_op *op, const tl_compile_info *info, uint64_t key) {
    norm_info own = norm_info_of(info);
    norm_strategy strategy;
    if (!tl_norm_read_key(op, &own, key, &strategy)) {
        return NULL;
    }
    if (strategy == NORM_REGBASE_FULL) {
        return own.adds ? &ADD_FULL_LAYOUT : &RMS_FULL_LAYOUT;
    }
    if (!own.adds) {
        return &RMS_LAYOUT;
    }
    return own.regbase ? &ADD_SPLIT_LAYOUT : add_layout(norm_row_of(op)->kind);
}

/* Where no row fits a pass, the vendor writes a core's rows into both fields. */
static tl_cut passes_of(const norm_tiling *tiling, int64_t rows) {
    return tiling->pass_rows == 0 ? (tl_cut){0, rows, rows} : tl_cut_by(rows, tiling->pass_rows);
}

/* Gemma's kernels work out all this themselves. */
static void set_derived_fields(const norm_matrix *matrix, const norm_tiling *tiling,
                               rms_fields *fields) {
    tl_cut passes = passes_of(tiling, tiling->cores.piece);
    tl_cut last_passes = passes_of(tiling, tiling->cores.last);
    fields->is_nddma = 1;
    fields->last_block_factor = tiling->cores.last;
    fields->row_loop = passes.count;
    fields->last_block_row_loop = last_passes.count;
    fields->row_tail = passes.last;
    fields->last_block_row_tail = last_passes.last;
    /* These wrap for long rows, whose kernels do not read them. */
    fields->mul_loop = (uint32_t)(matrix->padded_columns / TL_VECTOR_FLOATS);
    fields->mul_tail = (uint32_t)(matrix->padded_columns % TL_VECTOR_FLOATS);
    fields->dst_rep_stride = (uint8_t)(matrix->padded_columns / TL_BLOCK_FLOATS);
    fields->is_performance = matrix->info.block_stores ? tiling->strategy == NORM_MERGED_ROWS
                                                       : norm_is_small_batch(matrix);
}

static void store_rms(const tl_task *task, const norm_matrix *matrix, const norm_tiling *tiling,
                      tl_plan *plan) {
    rms_fields fields = {
        .num_row = matrix->rows,
        .num_col = matrix->columns,
        .num_col_align = matrix->padded_columns,
        .block_factor = tiling->cores.piece,
        .row_factor = (uint32_t)tiling->pass_rows,
        .ub_factor = (uint32_t)tiling->buffer,
        .epsilon = norm_epsilon(task),
        .avg_factor = norm_mean_factor(matrix->columns),
        .is_gemma = matrix->kind == NORM_GEMMA,
    };
    if (!fields.is_gemma) {
        set_derived_fields(matrix, tiling, &fields);
    }
    tl_store_fields(plan, &RMS_LAYOUT, &fields);
}

static void store_add(const tl_task *task, const norm_matrix *matrix, const norm_tiling *tiling,
                      tl_plan *plan) {
    tl_cut passes = passes_of(tiling, tiling->cores.piece);
    tl_cut last_passes = passes_of(tiling, tiling->cores.last);
    uint32_t row = (uint32_t)matrix->padded_columns;
    add_fields fields = {
        .num_row = (uint32_t)matrix->rows,
        .num_col = (uint32_t)matrix->columns,
        .block_factor = (uint32_t)tiling->cores.piece,
        .row_factor = (uint32_t)tiling->pass_rows,
        .ub_factor = (uint32_t)tiling->buffer,
        .epsilon = norm_epsilon(task),
        .avg_factor = norm_mean_factor(matrix->columns),
        .num_col_align = row,
        .last_block_factor = (uint32_t)tiling->cores.last,
        .row_loop = (uint32_t)passes.count,
        .last_block_row_loop = (uint32_t)last_passes.count,
        .row_tail = (uint32_t)passes.last,
        .last_block_row_tail = (uint32_t)last_passes.last,
    };
    if (tiling->strategy == NORM_MERGED_ROWS) {
        fields.mul_loop_fp32 = row / TL_VECTOR_FLOATS;
        fields.mul_tail_fp32 = row % TL_VECTOR_FLOATS;
        fields.dst_rep_stride_fp32 = row / TL_BLOCK_FLOATS;
        fields.mul_loop_fp16 = row / (2 * TL_VECTOR_FLOATS);
        fields.mul_tail_fp16 = row % (2 * TL_VECTOR_FLOATS);
        fields.dst_rep_stride_fp16 = row / (2 * TL_BLOCK_FLOATS);
        fields.is_performance = norm_is_small_batch(matrix);
    }
    tl_store_fields(plan, add_layout(matrix->kind),
                    &(bias_fields){.head = fields, .nullptr_beta = !matrix->has_beta});
}

static void store_full(const tl_task *task, const norm_matrix *matrix, const norm_tiling *tiling,
                       tl_plan *plan) {
    if (matrix->info.adds) {
        add_full_fields fields = {
            .numRow = matrix->rows,
            .numCol = matrix->columns,
            .numColAlign = matrix->padded_columns,
            .blockFactor = tiling->cores.piece,
            .rowFactor = tiling->pass_rows,
            .binAddQuotient = norm_fold_point(matrix),
            .epsilon = norm_epsilon(task),
            .avgFactor = norm_mean_factor(matrix->columns),
        };
        tl_store_fields(plan, &ADD_FULL_LAYOUT, &fields);
        return;
    }
    rms_full_fields fields = {
        .num_row = matrix->rows,
        .num_col = matrix->columns,
        .num_col_align = matrix->padded_columns,
        .block_factor = tiling->cores.piece,
        .col_flod_factor = norm_fold_point(matrix),
        .ub_factor = tiling->pass_rows,
        .epsilon = norm_epsilon(task),
        .avg_factor = norm_mean_factor(matrix->columns),
        .last_block_factor = tiling->cores.last,
    };
    tl_store_fields(plan, &RMS_FULL_LAYOUT, &fields);
}

/* regbase_split pads a row to 512 bytes of gamma. */
static int64_t split_padded_columns(const norm_matrix *matrix) {
    return tl_round_up(matrix->columns, 512 / matrix->gamma_bytes);
}

/* The leaves of the tree in which regbase_split adds up a row's slices. */
static int64_t tree_leaves(const norm_matrix *matrix, const norm_tiling *tiling) {
    return tl_power_of_two_within(matrix->columns / tiling->buffer);
}

static bool check_32_bits(const tl_task *task, int64_t value, const char *meaning,
                          tl_problem *problem) {
    return value <= UINT32_MAX ||
           TL_REFUSE(problem, &tl_size_overflow, tl_at_input(NORM_X, "shape"),
                     "{} {} has {} {}, but the tiling data holds at most {}",
                     task->request.op->inputs[NORM_X].name, &task->request.inputs[NORM_X], value,
                     meaning, UINT32_MAX);
}

static bool store_rms_split(const tl_task *task, const norm_matrix *matrix,
                            const norm_tiling *tiling, tl_plan *plan, tl_problem *problem) {
    int64_t leaves = tree_leaves(matrix, tiling);
    int64_t padded_columns = split_padded_columns(matrix);
    /* The vendor's 32-bit estimate of a whole row in UB. No kernel reads the field made of it. */
    int64_t element_bytes = 8 + 2 * matrix->bytes + 2 * matrix->gamma_bytes;
    uint32_t footprint = (uint32_t)(element_bytes * padded_columns + 3584);
    if (!check_32_bits(task, leaves, "partial sums in a row", problem)) {
        return false;
    }
    if (footprint == 0) {
        return TL_REFUSE(problem, &tl_size_overflow, tl_at_input(NORM_X, "shape"),
                         "the vendor's tiling divides by the bytes that a row of {} elements "
                         "takes, which wrap to 0 in 32 bits; a row of {} is accepted",
                         matrix->columns, padded_columns + 1);
    }
    rms_fields fields = {
        .num_row = matrix->rows,
        .num_col = matrix->columns,
        .num_col_align = padded_columns,
        .block_factor = tiling->cores.piece,
        .row_factor = (uint32_t)tiling->pass_rows,
        .ub_factor = (uint32_t)tiling->buffer,
        .ub_loop = (uint32_t)leaves,
        .col_buffer_length = (uint32_t)tiling->buffer,
        .multi_n_num = (uint32_t)norm_ub_budget(matrix) / footprint,
        .epsilon = norm_epsilon(task),
        /* RmsNorm's kernel works it out itself. On this chip is_gemma stays 0 for both. */
        .avg_factor = matrix->kind == NORM_GEMMA ? norm_mean_factor(matrix->columns) : 0,
    };
    tl_store_fields(plan, &RMS_LAYOUT, &fields);
    return true;
}

static void store_add_split(const tl_task *task, const norm_matrix *matrix,
                            const norm_tiling *tiling, tl_plan *plan) {
    add_split_fields fields = {
        .numRow = (uint32_t)matrix->rows,
        .numCol = (uint32_t)matrix->columns,
        .numColAlign = (uint32_t)split_padded_columns(matrix),
        .blockFactor = (uint32_t)tiling->cores.piece,
        .rowFactor = (uint32_t)tiling->pass_rows,
        .ubFactor = (uint32_t)tiling->buffer,
        .epsilon = norm_epsilon(task),
        .avgFactor = norm_mean_factor(matrix->columns),
        .ubLoop = (uint32_t)tree_leaves(matrix, tiling),
        .colBuferLength = (uint32_t)tiling->buffer,
    };
    tl_store_fields(plan, &ADD_SPLIT_LAYOUT, &fields);
}

bool tl_norm_store(const tl_task *task, const norm_matrix *matrix, const norm_tiling *tiling,
                   tl_plan *plan, tl_problem *problem) {
    bool regbase = matrix->info.regbase;
    if (tiling->strategy == NORM_REGBASE_FULL) {
        store_full(task, matrix, tiling, plan);
        return true;
    }
    if (!matrix->info.adds) {
        if (regbase) {
            return store_rms_split(task, matrix, tiling, plan, problem);
        }
        store_rms(task, matrix, tiling, plan);
        return true;
    }
    int64_t padded_columns = regbase ? split_padded_columns(matrix) : matrix->padded_columns;
    if (!check_32_bits(task, matrix->rows, "rows", problem) ||
        !check_32_bits(task, padded_columns, "elements in a padded row", problem)) {
        return false;
    }
    (regbase ? store_add_split : store_add)(task, matrix, tiling, plan);
    return true;
}

typedef struct {
    uint64_t core_rows, pass_rows, buffer;
} factors;

static factors load_factors(const tl_plan *plan) {
    if (plan->layout == &RMS_LAYOUT) {
        rms_fields fields = rms_fields_of(plan);
        return (factors){fields.block_factor, fields.row_factor, fields.ub_factor};
    }
    if (plan->layout == &ADD_LAYOUT || plan->layout == &BIAS_LAYOUT) {
        add_fields fields = add_fields_of(plan);
        return (factors){fields.block_factor, fields.row_factor, fields.ub_factor};
    }
    if (plan->layout == &RMS_FULL_LAYOUT) {
        rms_full_fields fields = rms_full_fields_of(plan);
        return (factors){fields.block_factor, fields.ub_factor,
                         fields.ub_factor * fields.num_col_align};
    }
    if (plan->layout == &ADD_FULL_LAYOUT) {
        add_full_fields fields = add_full_fields_of(plan);
        return (factors){fields.blockFactor, fields.rowFactor,
                         fields.rowFactor * fields.numColAlign};
    }
    add_split_fields fields = add_split_fields_of(plan);
    return (factors){fields.blockFactor, fields.rowFactor, fields.ubFactor};
}

norm_tiling tl_norm_load(const tl_task *task, const norm_matrix *matrix, const tl_plan *plan) {
    factors loaded = load_factors(plan);
    norm_tiling tiling = {
        .cores = tl_cut_by(matrix->rows, (int64_t)loaded.core_rows),
        .pass_rows = (int64_t)loaded.pass_rows,
        .buffer = (int64_t)loaded.buffer,
    };
    tl_norm_read_key(task->request.op, &matrix->info, plan->tiling_key, &tiling.strategy);
    return tiling;
}
