/*
 * The planners of the two quantising operators, and their repairs. The byte costs are the vendor's
 * estimates, on which its bytes depend; quant_kernel.c has what the kernels really allocate.
 */
#include "quant.h"

enum { MOST_DYNAMIC_PASS_ROWS = 16 };

/* ---- Static ---- */

/* For each strategy, the elements in a buffer. */
typedef struct {
    int64_t row_per_core, row_by_row, split_row;
} buffer_lengths;

/* The longest buffers that `budget` bytes allow, in whole blocks of int8. */
static buffer_lengths lengths_that_fit(const static_options *with, int64_t budget) {
    int64_t second_bytes = 4 * (with->scales2 + with->zero_points2);
    int64_t optional_bytes =
        2 * with->beta + 4 * with->zero_points1 + 6 * with->scales2 + 4 * with->zero_points2;
    return (buffer_lengths){
        tl_round_down(budget / (20 + second_bytes), TL_BLOCK_BYTES),
        tl_round_down((budget - 256) / (24 + optional_bytes), TL_BLOCK_BYTES),
        tl_round_down((budget - 2560) / (26 + optional_bytes), TL_BLOCK_BYTES),
    };
}

static norm_tiling first_that_holds_a_row(const norm_matrix *matrix, buffer_lengths lengths) {
    if (!matrix->info.block_stores && matrix->rows <= matrix->info.cores &&
        matrix->columns <= lengths.row_per_core) {
        return norm_one_at_a_time(matrix, NORM_ROW_PER_CORE, lengths.row_per_core);
    }
    return matrix->columns <= lengths.row_by_row
               ? norm_one_at_a_time(matrix, NORM_ROW_BY_ROW, lengths.row_by_row)
               : norm_one_at_a_time(matrix, NORM_SPLIT_ROW, lengths.split_row);
}

/*
 * Without beta and scales2 the lengths are fixed, for a UB of 192 KiB. That is the answer of a
 * fresh process: the vendor's code keeps the costs of an earlier request with either input.
 */
static norm_tiling plan_static(const tl_task *task, const norm_matrix *matrix) {
    static_options with = static_options_of(task);
    if (with.beta || with.scales2) {
        return first_that_holds_a_row(matrix, lengths_that_fit(&with, norm_ub_budget(matrix)));
    }
    norm_tiling tiling = first_that_holds_a_row(matrix, (buffer_lengths){12224, 8192, 7680});
    if (tiling.strategy == NORM_SPLIT_ROW) {
        tiling.buffer = norm_even_slice(matrix, tiling.buffer, matrix->block);
    }
    return tiling;
}

/* The kernels take any length. In a larger UB than the real chips have, transfers grow too long. */
static norm_tiling mend_static(const tl_task *task, const norm_matrix *matrix) {
    const int64_t largest_budget = 196352 - 1024;
    static_options with = static_options_of(task);
    buffer_lengths lengths =
        lengths_that_fit(&with, tl_min(norm_ub_budget(matrix), largest_budget));
    lengths.row_per_core = 0; /* its work buffer has a fixed size */
    while (matrix->info.block_stores && lengths.split_row > TL_BLOCK_BYTES &&
           matrix->columns % TL_BLOCK_BYTES != 0 &&
           matrix->columns % lengths.split_row < TL_BLOCK_BYTES) {
        lengths.split_row -= TL_BLOCK_BYTES;
    }
    return first_that_holds_a_row(matrix, lengths);
}

/* ---- Dynamic ---- */

/* The buffer is one row or slice, also where a pass has several. */
static norm_tiling plan_dynamic(const tl_task *task, const norm_matrix *matrix) {
    int64_t row = dynamic_row_length(task, matrix->columns);
    int64_t ub_size = matrix->info.ub_size;
    int64_t fit = (ub_size - 768 - (matrix->has_beta ? 8 : 6) * row) / (16 * row + 8);
    if (fit > 0) {
        return norm_tiling_of(matrix, NORM_MULTI_ROW, tl_min(fit, MOST_DYNAMIC_PASS_ROWS), row);
    }
    if (16 * row + 1024 <= ub_size) {
        return norm_tiling_of(matrix, NORM_ROW_BY_ROW, 1, row);
    }
    /* These slices suit a UB of 192 KiB, whatever the chip has. */
    bool int4 = task->request.outputs[QUANT_Y1].dtype == TL_INT4;
    return norm_tiling_of(matrix, NORM_SPLIT_ROW, 1, int4 ? 8832 : 8864);
}

/* Only split_row can overflow. */
static norm_tiling mend_dynamic(const norm_matrix *matrix) {
    const int64_t int4_block = 64;
    return norm_tiling_of(matrix, NORM_SPLIT_ROW, 1,
                          tl_round_down((matrix->info.ub_size - 64) / 22, int4_block));
}

/* split_row parks each core's normalised row there, as float32, until its maximum is known. */
static int64_t dynamic_workspace(const tl_task *task, const norm_matrix *matrix,
                                 const norm_tiling *tiling) {
    if (tiling->strategy != NORM_SPLIT_ROW) {
        return TL_SYSTEM_WORKSPACE + 1;
    }
    bool may_park_two = dynamic_mask(task)->count > 0 || quant_has(task, DYNAMIC_SMOOTH1);
    return TL_SYSTEM_WORKSPACE +
           (may_park_two ? 2 : 1) * tiling->cores.count * matrix->columns * NORM_FLOAT_BYTES;
}

/* ---- Both ---- */

TL_FLATTEN bool tl_norm_quant_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    (void)problem;
    norm_matrix matrix = norm_matrix_of(task);
    bool dynamic = matrix.kind == NORM_DYNAMIC_QUANT;
    norm_tiling tiling = dynamic ? plan_dynamic(task, &matrix) : plan_static(task, &matrix);
    tl_add_workspace(plan,
                     dynamic ? dynamic_workspace(task, &matrix, &tiling) : NORM_WORKSPACE_BYTES);
    tl_norm_quant_store(task, matrix.columns, &tiling, plan);
    return true;
}

/* The faulty sizes are constants, so planning for less of the chip would not help. */
tl_attempt tl_norm_quant_mend(const tl_task *task, int attempt, tl_plan *plan) {
    if (attempt > 0) {
        return TL_NO_MORE;
    }
    norm_matrix matrix = norm_matrix_of(task);
    norm_tiling tiling =
        matrix.kind == NORM_DYNAMIC_QUANT ? mend_dynamic(&matrix) : mend_static(task, &matrix);
    tl_norm_quant_store(task, matrix.columns, &tiling, plan);
    plan->repair_note = "has other buffers than the vendor's plan, sized for the chip";
    return TL_CANDIDATE;
}
