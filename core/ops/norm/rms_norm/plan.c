/*
 * The choice of a strategy, and of the rows and elements in a pass. The byte costs are the vendor's
 * estimates, on which its bytes depend; buffers.c has what the kernels really allocate.
 */
#include "norm.h"

enum {
    SLICE_MULTIPLE = 16, /* elements in a 16-bit block */
    MERGED_ROW_SUMS_BYTES = 260,
    /* The kernel steps from one merged row to the next with an 8-bit count of blocks of floats. */
    LONGEST_MERGED_ROW = 2000,
    LONGEST_REGBASE_ROW = 16384,
};

const char *const tl_norm_strategies[] = {
    [NORM_ROW_BY_ROW] = "row_by_row",     [NORM_SPLIT_ROW] = "split_row",
    [NORM_MERGED_ROWS] = "merged_rows",   [NORM_WIDE_ROW] = "wide_row",
    [NORM_ROW_PER_CORE] = "row_per_core", [NORM_MULTI_ROW] = "multi_row",
    [NORM_REGBASE_FULL] = "regbase_full", [NORM_REGBASE_SPLIT] = "regbase_split",
};

/* Lengths in elements. They suit a UB of 192 KiB, whatever the chip has. */
typedef struct {
    int64_t whole_row;    /* the longest that is not split */
    int64_t slice;        /* the longest of a split row */
    int64_t merged_row;   /* the longest that is merged */
    int64_t merged_bytes; /* for each element of merged rows */
} row_limits;

/* Each table has a line for 16 bits and one for float32. */
static const row_limits *limits_of(const norm_matrix *matrix) {
    static const row_limits RMS[] = {{12288, 12288, LONGEST_MERGED_ROW, 16},
                                     {10240, 10240, LONGEST_MERGED_ROW, 16}};
    static const row_limits GEMMA[] = {{10240, 10240, 0, 0}, {8192, 8192, 0, 0}};
    static const row_limits ADD[] = {{12288, 12096, LONGEST_MERGED_ROW, 18},
                                     {10240, 9696, LONGEST_MERGED_ROW, 24}};
    static const row_limits ADD_WITH_BETA[] = {{11264, 10752, 1600, 20}, {9216, 8096, 1600, 28}};
    bool wide = matrix->dtype == TL_FLOAT32;
    if (matrix->info.adds) {
        return matrix->has_beta ? &ADD_WITH_BETA[wide] : &ADD[wide];
    }
    return matrix->kind == NORM_GEMMA ? &GEMMA[wide] : &RMS[wide];
}

static norm_tiling several_at_once(const norm_matrix *matrix, norm_strategy strategy,
                                   int64_t rows) {
    return norm_tiling_of(matrix, strategy, rows, rows * matrix->padded_columns);
}

static bool can_merge(const norm_matrix *matrix) {
    return !matrix->info.block_stores && matrix->padded_columns <= limits_of(matrix)->merged_row;
}

static int64_t merged_row_bytes(const norm_matrix *matrix) {
    return limits_of(matrix)->merged_bytes * matrix->padded_columns + MERGED_ROW_SUMS_BYTES;
}

static norm_tiling merge_rows(const norm_matrix *matrix) {
    return several_at_once(matrix, NORM_MERGED_ROWS,
                           norm_ub_budget(matrix) / merged_row_bytes(matrix));
}

static norm_tiling plan_mixed(const norm_matrix *matrix) {
    int64_t row = matrix->padded_columns;
    int64_t budget = norm_ub_budget(matrix);
    if (row <= LONGEST_MERGED_ROW) {
        return several_at_once(matrix, NORM_MERGED_ROWS, budget / (16 * row + 288));
    }
    if (16 * row + 512 < budget) {
        return norm_one_at_a_time(matrix, NORM_ROW_BY_ROW, row);
    }
    if (14 * row + 512 < budget) {
        return norm_one_at_a_time(matrix, NORM_WIDE_ROW, row);
    }
    return norm_one_at_a_time(matrix, NORM_SPLIT_ROW,
                              tl_round_down((budget - 2560) / 16, SLICE_MULTIPLE));
}

/* Even slices, shrunk until the last is no shorter than a block: Ascend310P cannot store less. */
static int64_t storable_slice(const norm_matrix *matrix) {
    int64_t columns = matrix->columns;
    int64_t slice = norm_even_slice(matrix, limits_of(matrix)->slice, SLICE_MULTIPLE);
    while (slice > SLICE_MULTIPLE && columns % SLICE_MULTIPLE != 0 &&
           columns % slice < SLICE_MULTIPLE) {
        slice -= SLICE_MULTIPLE;
    }
    return slice;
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
    if (can_merge(matrix)) {
        return merge_rows(matrix);
    }
    if (matrix->info.block_stores && matrix->dtype == TL_FLOAT16 && matrix->columns == 128 &&
        matrix->rows % 16 == 0) {
        return merge_in_groups(matrix);
    }
    int64_t cap = limits_of(matrix)->whole_row;
    return matrix->columns <= cap
               ? norm_one_at_a_time(matrix, NORM_ROW_BY_ROW, cap)
               : norm_one_at_a_time(matrix, NORM_SPLIT_ROW, storable_slice(matrix));
}

bool tl_norm_suits_multi_row(const norm_matrix *matrix) {
    return matrix->columns == matrix->padded_columns &&
           (matrix->dtype == TL_FLOAT16 ||
            (matrix->kind == NORM_ADD_BIAS && norm_is_small_batch(matrix)));
}

/* What multi_row has left for rows once gamma and beta have their place. It can be negative. */
static int64_t multi_row_room(const norm_matrix *matrix) {
    return norm_ub_budget(matrix) - 256 - (matrix->has_beta ? 4 : 2) * matrix->padded_columns;
}

static norm_tiling split_addends(const norm_matrix *matrix, int64_t longest_slice) {
    return norm_one_at_a_time(matrix, NORM_SPLIT_ROW,
                              norm_even_slice(matrix, longest_slice, matrix->block));
}

static norm_tiling plan_add_rms_norm(const norm_matrix *matrix) {
    /* Where multi_row does not fit, the vendor falls back on this length even with beta. */
    const int64_t buffer_without_beta = 12288;
    const row_limits *limits = limits_of(matrix);
    if (matrix->columns > limits->whole_row) {
        return split_addends(matrix, limits->slice);
    }
    if (!matrix->info.block_stores && matrix->rows <= matrix->info.cores) {
        return norm_one_at_a_time(matrix, NORM_ROW_PER_CORE, limits->whole_row);
    }
    if (can_merge(matrix)) {
        return merge_rows(matrix);
    }
    if (!tl_norm_suits_multi_row(matrix)) {
        return norm_one_at_a_time(matrix, NORM_ROW_BY_ROW, limits->whole_row);
    }
    int64_t fit = multi_row_room(matrix) / (16 * matrix->padded_columns + 64);
    return fit > 0 ? several_at_once(matrix, NORM_MULTI_ROW, fit)
                   : norm_one_at_a_time(matrix, NORM_ROW_BY_ROW, buffer_without_beta);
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
            int64_t core_rows = tl_ceil_div(matrix->rows, matrix->info.cores);
            return several_at_once(matrix, NORM_REGBASE_FULL, tl_min(fit, core_rows));
        }
    }
    int64_t element_bytes = 4 * matrix->bytes + 2 * matrix->gamma_bytes + 4;
    if (matrix->info.adds) {
        element_bytes = matrix->bytes == 2 ? 28 : 40;
    }
    return norm_one_at_a_time(
        matrix, NORM_REGBASE_SPLIT,
        tl_power_of_two_within((norm_ub_budget(matrix) - 5632 - 1) / element_bytes));
}

static norm_tiling choose_tiling(const norm_matrix *matrix) {
    if (matrix->info.regbase) {
        return plan_regbase(matrix);
    }
    return matrix->info.adds ? plan_add_rms_norm(matrix) : plan_rms_norm(matrix);
}

/* The bytes that a plan lacks. In like cases that the vendor does not test, the audit objects. */
static int64_t ub_shortfall(const norm_matrix *matrix, const norm_tiling *tiling) {
    if (matrix->info.adds) {
        bool fell_back = tiling->strategy == NORM_ROW_BY_ROW && tl_norm_suits_multi_row(matrix);
        return fell_back ? -multi_row_room(matrix) : 0;
    }
    if (matrix->info.regbase) {
        return matrix->padded_columns <= LONGEST_REGBASE_ROW ? -regbase_room(matrix) : 0;
    }
    return tiling->pass_rows == 0 && !norm_is_mixed(matrix)
               ? merged_row_bytes(matrix) - norm_ub_budget(matrix)
               : 0;
}

TL_FLATTEN bool tl_norm_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    norm_matrix matrix = norm_matrix_of(task);
    norm_tiling tiling = choose_tiling(&matrix);
    int64_t shortfall = ub_shortfall(&matrix, &tiling);
    if (shortfall > 0) {
        return TL_REFUSE(problem, &tl_ub_too_small, tl_at_key("platform", "ub_size"),
                         "ub_size is {}, but rows of {} elements need at least {}",
                         matrix.info.ub_size, matrix.columns,
                         tl_whole_blocks(matrix.info.ub_size + shortfall));
    }
    plan->strategy = tl_norm_strategies[tiling.strategy];
    plan->tiling_key = tl_norm_key(task, tiling.strategy);
    plan->block_dim = tiling.cores.count;
    /* On Ascend950 the vendor's GemmaRmsNorm returns before it asks for a workspace. */
    if (matrix.kind != NORM_GEMMA || !matrix.info.regbase) {
        tl_add_workspace(plan, NORM_WORKSPACE_BYTES);
    }
    return tl_norm_store(task, &matrix, &tiling, plan, problem);
}

/* Two of the vendor's constants leave no room for beta, so a smaller chip would not mend them. */
tl_attempt tl_norm_mend(const tl_task *task, int attempt, tl_plan *plan) {
    const int64_t longest_float32_slice = 8064;
    norm_matrix matrix = norm_matrix_of(task);
    if (attempt > 0 || !matrix.has_beta) {
        return TL_NO_MORE;
    }
    norm_tiling tiling = tl_norm_load(task, &matrix, plan);
    if (tiling.strategy == NORM_ROW_BY_ROW) {
        tiling.buffer = limits_of(&matrix)->whole_row;
    } else if (tiling.strategy == NORM_SPLIT_ROW && matrix.dtype == TL_FLOAT32) {
        tiling = split_addends(&matrix, longest_float32_slice);
    } else {
        return TL_NO_MORE;
    }
    plan->repair_note = "has shorter buffers than the vendor's plan, which leave room for beta";
    return tl_norm_store(task, &matrix, &tiling, plan, &(tl_problem){.terse = true}) ? TL_CANDIDATE
                                                                                     : TL_NO_MORE;
}
