/*
 * The choice of a strategy, and of the rows and elements in a pass. The byte costs are the vendor's
 * estimates, on which its bytes depend; buffers.c has what the kernels really allocate.
 */
#include "norm.h"

enum {
    WORKSPACE_BYTES = TL_SYSTEM_WORKSPACE + 256,
    RSTD_BATCH = 64,     /* rows in a pass where they go through UB one at a time */
    SLICE_MULTIPLE = 16, /* elements in a 16-bit block */
    MERGED_ROW_SUMS_BYTES = 260,
    LONGEST_REGBASE_ROW = 16384,
};

static const char *const STRATEGY_NAMES[] = {
    [NORM_ROW_BY_ROW] = "row_by_row",     [NORM_SPLIT_ROW] = "split_row",
    [NORM_MERGED_ROWS] = "merged_rows",   [NORM_WIDE_ROW] = "wide_row",
    [NORM_ROW_PER_CORE] = "row_per_core", [NORM_MULTI_ROW] = "multi_row",
    [NORM_REGBASE_FULL] = "regbase_full", [NORM_REGBASE_SPLIT] = "regbase_split",
};

/* The longest row that is not split. It suits a UB of 192 KiB, whatever the chip has. */
static int64_t row_cap(const norm_matrix *matrix) {
    return matrix->bytes == 2 ? 12288 : 10240;
}

static tl_cut deal_rows(const norm_matrix *matrix) {
    return tl_cut_among(matrix->rows, matrix->info.cores);
}

static norm_tiling one_at_a_time(const norm_matrix *matrix, norm_strategy strategy,
                                 int64_t buffer) {
    return (norm_tiling){strategy, deal_rows(matrix), RSTD_BATCH, buffer};
}

static norm_tiling several_at_once(const norm_matrix *matrix, norm_strategy strategy,
                                   int64_t rows) {
    return (norm_tiling){strategy, deal_rows(matrix), rows, rows * matrix->padded_columns};
}

static norm_tiling plan_mixed(const norm_matrix *matrix) {
    int64_t row = matrix->padded_columns;
    int64_t budget = norm_ub_budget(matrix);
    if (row <= NORM_LONGEST_MERGED_ROW) {
        return several_at_once(matrix, NORM_MERGED_ROWS, budget / (16 * row + 288));
    }
    if (16 * row + 512 < budget) {
        return one_at_a_time(matrix, NORM_ROW_BY_ROW, row);
    }
    if (14 * row + 512 < budget) {
        return one_at_a_time(matrix, NORM_WIDE_ROW, row);
    }
    return one_at_a_time(matrix, NORM_SPLIT_ROW,
                         tl_round_down((budget - 2560) / 16, SLICE_MULTIPLE));
}

/* Even slices, shrunk until the last is no shorter than a block: Ascend310P cannot store less. */
static int64_t even_slice(int64_t columns, int64_t cap) {
    int64_t blocks = tl_ceil_div(columns, SLICE_MULTIPLE * tl_ceil_div(columns, cap));
    while (columns % SLICE_MULTIPLE != 0 && columns / SLICE_MULTIPLE % blocks == 0) {
        blocks--;
    }
    return blocks * SLICE_MULTIPLE;
}

/* Ascend310P merges one width only, in groups of rows whose part of rstd is whole blocks. */
static norm_tiling merge_in_groups(const norm_matrix *matrix) {
    int64_t groups = (norm_ub_budget(matrix) - 8192) / 18464;
    norm_tiling tiling = several_at_once(matrix, NORM_MERGED_ROWS, groups * TL_BLOCK_FLOATS);
    tiling.cores = tl_cut_by(matrix->rows, tl_round_up(tiling.cores.piece, TL_BLOCK_FLOATS));
    return tiling;
}

static norm_tiling plan_rms_norm(const norm_matrix *matrix) {
    if (norm_is_mixed(matrix)) {
        return plan_mixed(matrix);
    }
    if (!matrix->info.block_stores && matrix->padded_columns <= NORM_LONGEST_MERGED_ROW) {
        int64_t row_bytes = 16 * matrix->padded_columns + MERGED_ROW_SUMS_BYTES;
        return several_at_once(matrix, NORM_MERGED_ROWS, norm_ub_budget(matrix) / row_bytes);
    }
    if (matrix->dtype == TL_FLOAT16 && matrix->columns == 128 && matrix->rows % 16 == 0) {
        return merge_in_groups(matrix);
    }
    int64_t cap = row_cap(matrix);
    return matrix->columns <= cap
               ? one_at_a_time(matrix, NORM_ROW_BY_ROW, cap)
               : one_at_a_time(matrix, NORM_SPLIT_ROW, even_slice(matrix->columns, cap));
}

static norm_tiling plan_add_rms_norm(const norm_matrix *matrix) {
    int64_t row = matrix->padded_columns;
    int64_t cap = row_cap(matrix);
    if (matrix->columns > cap) {
        int64_t slices = tl_ceil_div(matrix->columns, matrix->bytes == 2 ? 12096 : 9696);
        return one_at_a_time(matrix, NORM_SPLIT_ROW,
                             tl_round_up(tl_ceil_div(matrix->columns, slices), matrix->block));
    }
    if (!matrix->info.block_stores && matrix->rows <= matrix->info.cores) {
        return one_at_a_time(matrix, NORM_ROW_PER_CORE, cap);
    }
    if (!matrix->info.block_stores && row <= NORM_LONGEST_MERGED_ROW) {
        int64_t row_bytes = (matrix->bytes == 2 ? 18 : 24) * row + MERGED_ROW_SUMS_BYTES;
        return several_at_once(matrix, NORM_MERGED_ROWS, norm_ub_budget(matrix) / row_bytes);
    }
    int64_t fit = (norm_ub_budget(matrix) - 256 - 2 * row) / (16 * row + 64);
    return matrix->dtype == TL_FLOAT16 && matrix->columns == row && fit > 0
               ? several_at_once(matrix, NORM_MULTI_ROW, fit)
               : one_at_a_time(matrix, NORM_ROW_BY_ROW, cap);
}

/* What is left for rows once gamma has its place. It can be negative. */
static int64_t regbase_room(const norm_matrix *matrix) {
    return norm_ub_budget(matrix) - (matrix->info.adds ? 1024 : 2048) -
           matrix->padded_columns * matrix->gamma_bytes;
}

static int64_t regbase_row_bytes(const norm_matrix *matrix) {
    int64_t row = matrix->padded_columns;
    int64_t sums = norm_partial_sums(matrix);
    /* RmsNorm budgets one byte for a partial sum, where its kernel takes four. */
    return matrix->info.adds ? row * (8 * matrix->bytes + 4) + 12 + tl_whole_blocks(4 * sums)
                             : row * 4 * matrix->bytes + 12 + tl_whole_blocks(sums);
}

static norm_tiling plan_regbase(const norm_matrix *matrix) {
    if (matrix->padded_columns <= LONGEST_REGBASE_ROW) {
        int64_t fit = regbase_room(matrix) / regbase_row_bytes(matrix);
        if (fit > 0) {
            return several_at_once(matrix, NORM_REGBASE_FULL, tl_min(fit, deal_rows(matrix).piece));
        }
    }
    int64_t element_bytes = 4 * matrix->bytes + 2 * matrix->gamma_bytes + 4;
    if (matrix->info.adds) {
        element_bytes = matrix->bytes == 2 ? 28 : 40;
    }
    return one_at_a_time(matrix, NORM_REGBASE_SPLIT,
                         norm_power_of_two((norm_ub_budget(matrix) - 5632 - 1) / element_bytes));
}

static norm_tiling choose_tiling(const norm_matrix *matrix) {
    if (matrix->info.regbase) {
        return plan_regbase(matrix);
    }
    return matrix->info.adds ? plan_add_rms_norm(matrix) : plan_rms_norm(matrix);
}

/* The bytes that RmsNorm's plan lacks. In like cases that it does not test, the audit objects. */
static int64_t ub_shortfall(const norm_matrix *matrix, const norm_tiling *tiling) {
    if (matrix->info.adds) {
        return 0;
    }
    if (matrix->info.regbase) {
        return matrix->padded_columns <= LONGEST_REGBASE_ROW ? -regbase_room(matrix) : 0;
    }
    return tiling->pass_rows == 0 && !norm_is_mixed(matrix)
               ? 16 * matrix->padded_columns + MERGED_ROW_SUMS_BYTES - norm_ub_budget(matrix)
               : 0;
}

bool tl_norm_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    norm_matrix matrix = norm_matrix_of(task);
    norm_tiling tiling = choose_tiling(&matrix);
    int64_t shortfall = ub_shortfall(&matrix, &tiling);
    if (shortfall > 0) {
        return TL_REFUSE(problem, &tl_ub_too_small, tl_at_key("platform", "ub_size"),
                         "ub_size is {}, but rows of {} elements need at least {}",
                         matrix.info.ub_size, matrix.columns,
                         tl_whole_blocks(matrix.info.ub_size + shortfall));
    }
    plan->strategy = STRATEGY_NAMES[tiling.strategy];
    plan->tiling_key = tl_norm_key(task, tiling.strategy);
    plan->block_dim = tiling.cores.count;
    tl_add_workspace(plan, WORKSPACE_BYTES);
    return tl_norm_store(task, &matrix, &tiling, plan, problem);
}
