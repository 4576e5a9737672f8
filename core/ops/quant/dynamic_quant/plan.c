/*
 * The three generations' planners. The byte costs are the vendor's estimates, on which its bytes
 * depend; kernel.c has what the kernels really allocate. The check has bounded every count, so each
 * fits its 32-bit field.
 */
#include "dynquant.h"

enum { MOST_PASS_ROWS = 255, CHUNK_MULTIPLE = 128, LONGEST_BATCH_ROW = 4096 };

static int64_t ub_budget(const dynquant_matrix *matrix) {
    return matrix->info.ub_size - DYNQUANT_UB_KEPT_BACK;
}

/* Spreads the rows evenly, and caps a pass at `fit` rows. */
static void deal_rows(int64_t rows, int64_t ways, int64_t fit, dynquant_tiling *tiling) {
    int64_t pass_rows = tl_min(fit, MOST_PASS_ROWS);
    tl_deal deal = tl_deal_among(rows, ways);
    tiling->headCoreNum = (uint32_t)deal.long_runs;
    tiling->rowPerHeadCore = (uint32_t)deal.longer;
    tiling->rowPerTailCore = (uint32_t)deal.shorter;
    tiling->multiRowNumHeadCore = (uint32_t)tl_min(pass_rows, deal.longer);
    tiling->multiRowNumTailCore = (uint32_t)tl_min(pass_rows, deal.shorter);
}

static void cut_into_chunks(int64_t length, int64_t chunk, dynquant_tiling *tiling) {
    tiling->innerLoopEle = (uint32_t)chunk;
    tiling->innerLoopTimes = (uint32_t)(length / chunk);
    tiling->innerLoopTail = (uint32_t)(length % chunk);
}

/* ---- Classic ---- */

/* A kernel tuned for decoding at three common hidden sizes. It does not ask how large UB is. */
static bool has_fixed_width(const dynquant_matrix *matrix) {
    int64_t columns = matrix->columns;
    return (columns == 4096 || columns == 5120 || columns == 10240) && matrix->rows >= 4 &&
           matrix->rows <= 384 && !matrix->int4;
}

static void plan_fixed_width(const dynquant_matrix *matrix, dynquant_tiling *tiling) {
    int64_t pass_rows = 16384 / matrix->columns;
    int64_t passes = tl_ceil_div(tl_ceil_div(matrix->rows, pass_rows), matrix->info.cores);
    tl_cut cores = tl_cut_by(matrix->rows, passes * pass_rows);
    tiling->coreNum = (uint32_t)cores.count;
    tiling->headCoreNum = tiling->coreNum - 1;
    tiling->rowPerHeadCore = (uint32_t)cores.piece;
    tiling->rowPerTailCore = (uint32_t)cores.last;
    tiling->multiRowNumHeadCore = tiling->multiRowNumTailCore = (uint32_t)pass_rows;
}

/* The rows that lie back to back in a multi_row pass, which one instruction spans; or 0. */
static int64_t multi_row_fit(const dynquant_matrix *matrix) {
    if (matrix->columns % 8 != 0 || matrix->columns < 128) {
        return 0;
    }
    int64_t elements = (matrix->info.ub_size - 4416) / (matrix->smooths ? 15 : 11);
    return tl_min(tl_round_down(elements, TL_VECTOR_FLOATS), DYNQUANT_LONGEST_VECTOR) /
           matrix->columns;
}

/* No core is launched for less than a full pass. A tail core takes one row less than a head. */
static void plan_multi_row(const dynquant_matrix *matrix, int64_t fit, dynquant_tiling *tiling) {
    int64_t cores = tl_max(1, tl_min(matrix->info.cores, matrix->rows / fit));
    tl_deal deal = tl_deal_among(matrix->rows, cores);
    tiling->coreNum = (uint32_t)cores;
    tiling->headCoreNum = (uint32_t)deal.long_runs;
    tiling->rowPerHeadCore = (uint32_t)(deal.shorter + 1);
    tiling->multiRowNumHeadCore = tiling->multiRowNumTailCore = (uint32_t)tl_min(fit, matrix->rows);
    tiling->ubSize = (uint32_t)matrix->info.ub_size;
}

static dynquant_strategy plan_general(const dynquant_matrix *matrix, dynquant_tiling *tiling) {
    int64_t budget = ub_budget(matrix);
    int64_t need = dynquant_classic_element_bytes(matrix) * matrix->padded_columns +
                   dynquant_group_table_bytes(matrix);
    tiling->coreNum = (uint32_t)tl_max(1, tl_min(matrix->info.cores, matrix->rows));
    tiling->groupNum = (uint32_t)matrix->groups;
    tiling->alignGroupNum = (uint32_t)tl_round_up(matrix->groups, TL_BLOCK_FLOATS);
    tiling->ubSize = (uint32_t)matrix->info.ub_size;
    deal_rows(matrix->rows, tiling->coreNum, tl_max(1, budget / need), tiling);
    if (need > budget) {
        cut_into_chunks(matrix->columns, tl_round_down(budget / 19, CHUNK_MULTIPLE), tiling);
    }
    if (matrix->groups > 0) {
        /* Beside a large group table, a row can be over budget and still less than a chunk. */
        return tiling->innerLoopTimes > 0 ? DYNQUANT_GROUPED_SPLIT_ROW : DYNQUANT_GROUPED;
    }
    if (need > budget) {
        return DYNQUANT_SPLIT_ROW;
    }
    return need + 2 * matrix->padded_columns < budget ? DYNQUANT_DOUBLE_BUFFER
                                                      : DYNQUANT_SINGLE_BUFFER;
}

bool tl_dynquant_suits_fast_kernel(const dynquant_matrix *matrix) {
    return !matrix->v2 && !matrix->info.regbase && !matrix->info.batch &&
           (has_fixed_width(matrix) || multi_row_fit(matrix) > 0);
}

/* A group_index rules out the two fast kernels, even where it is ignored. */
static void plan_classic(const dynquant_matrix *matrix, tl_plan *plan) {
    dynquant_tiling tiling = {.rowLen = (uint32_t)matrix->columns, .hasSmooth = matrix->smooths};
    dynquant_strategy strategy;
    int64_t fit = multi_row_fit(matrix);
    bool may_be_fast = !matrix->v2 && !matrix->has_group_index;
    if (may_be_fast && has_fixed_width(matrix)) {
        strategy = DYNQUANT_FIXED_WIDTH;
        plan_fixed_width(matrix, &tiling);
    } else if (may_be_fast && fit > 0) {
        strategy = DYNQUANT_MULTI_ROW;
        plan_multi_row(matrix, fit, &tiling);
    } else {
        strategy = plan_general(matrix, &tiling);
    }
    tl_add_workspace(plan, TL_SYSTEM_WORKSPACE);
    tl_dynquant_store(matrix, strategy, 1, &tiling, plan);
}

/* ---- Regbase ---- */

static int64_t regbase_chunk(const dynquant_matrix *matrix) {
    return tl_round_down((matrix->info.ub_size - 2048) / (matrix->smooths ? 12 : 8),
                         CHUNK_MULTIPLE);
}

/* Each row is cut into one slice for each of several cores. A slice of y must be whole bytes. */
static void share_rows(const dynquant_matrix *matrix, dynquant_tiling *tiling) {
    int64_t slices = matrix->info.cores / matrix->rows;
    int64_t unit = matrix->int4 ? 2 : 1;
    tl_deal units = tl_deal_among(matrix->columns / unit, slices);
    tiling->coreNum = (uint32_t)(slices * matrix->rows);
    tiling->headCoreNum = (uint32_t)slices;
    tiling->rowPerHeadCore = (uint32_t)(unit * units.longer);
    tiling->rowPerTailCore = (uint32_t)(unit * units.shorter);
    tiling->multiRowNumHeadCore = (uint32_t)(units.long_runs == 0 ? slices : units.long_runs);
    tiling->multiRowNumTailCore = 1;
    cut_into_chunks(tiling->rowPerHeadCore, regbase_chunk(matrix), tiling);
}

static void plan_regbase(const dynquant_matrix *matrix, tl_plan *plan) {
    int64_t cores = matrix->info.cores;
    int64_t budget = ub_budget(matrix);
    int64_t need = (matrix->smooths ? 13 : 11) * matrix->padded_columns;
    bool grouped = matrix->groups > 0;
    dynquant_tiling tiling = {
        .coreNum = (uint32_t)tl_min(cores, matrix->rows),
        .rowLen = (uint32_t)matrix->columns,
        .groupNum = (uint32_t)matrix->groups,
        .hasSmooth = matrix->smooths,
    };
    dynquant_strategy strategy;
    int64_t copies = 2;
    assert(need > 0 && matrix->rows > 0);
    if (need <= budget) {
        strategy = grouped ? DYNQUANT_REGBASE_GROUPED : DYNQUANT_REGBASE_FULL_ROW;
        copies = tl_min(2, budget / need);
        deal_rows(matrix->rows, cores, budget / (copies * need), &tiling);
    } else if (!grouped && matrix->rows <= cores / 2 && need >= 4 * budget) {
        strategy = DYNQUANT_REGBASE_SHARED_ROW;
        share_rows(matrix, &tiling);
        plan->schedule_mode = 1; /* its cores wait for one another, so they must start together */
    } else {
        strategy = grouped ? DYNQUANT_REGBASE_GROUPED_SPLIT_ROW : DYNQUANT_REGBASE_SPLIT_ROW;
        deal_rows(matrix->rows, cores, 1, &tiling);
        cut_into_chunks(matrix->columns, regbase_chunk(matrix), &tiling);
    }
    /* For each core, the extremes of its slice. */
    tl_add_workspace(plan, TL_SYSTEM_WORKSPACE + 4 * dynquant_extremes(matrix) * tiling.coreNum);
    tl_dynquant_store(matrix, strategy, copies, &tiling, plan);
}

/* ---- Batch ---- */

static int64_t batch_ub_bytes(int64_t columns, int64_t rows) {
    return 10240 + (2 + 5 * rows) * columns;
}

/* The vendor's tuning of the rows in a batch, where `fit` would fit. */
static int64_t tuned_batch(int64_t columns, int64_t fit) {
    if (columns == 32) {
        return tl_min(fit, 192);
    }
    if (columns >= 512 && fit > 64) {
        return 64;
    }
    return columns <= 672 ? tl_min(fit, 213 - 2 * columns / 7) : fit;
}

/* A multiple of 8 rows, so that a batch's scales are whole blocks; 0 if there is no room. */
static int64_t batch_rows(const dynquant_matrix *matrix) {
    int64_t columns = matrix->columns;
    if (columns > LONGEST_BATCH_ROW) {
        return TL_BLOCK_FLOATS;
    }
    int64_t fit = (matrix->info.ub_size - batch_ub_bytes(columns, 0)) / (5 * columns);
    int64_t core_rows = tl_max(1, tl_ceil_div(matrix->rows, matrix->info.cores));
    return tl_min(tl_round_down(tuned_batch(columns, fit), TL_BLOCK_FLOATS),
                  tl_round_up(core_rows, TL_BLOCK_FLOATS));
}

static bool plan_batch(const dynquant_matrix *matrix, tl_plan *plan, tl_problem *problem) {
    int64_t batch = batch_rows(matrix);
    if (batch == 0) {
        return TL_REFUSE(problem, &tl_ub_too_small, tl_at_key("platform", "ub_size"),
                         "ub_size is {}, but a batch of 8 rows of {} elements needs at least {}",
                         matrix->info.ub_size, matrix->columns,
                         batch_ub_bytes(matrix->columns, TL_BLOCK_FLOATS));
    }
    int64_t cores = matrix->info.cores;
    tl_deal batches = tl_deal_among(matrix->rows / batch, cores);
    dynquant_tiling tiling = {
        .coreNum = (uint32_t)cores,
        .numHeadCore = (uint32_t)batches.long_runs,
        /* The vendor subtracts from the batch where it means the cores. No kernel reads this. */
        .numTailCore = (uint32_t)(batch - batches.long_runs),
        .numHeadTimes = (uint32_t)(batches.shorter + 1),
        .numTailTimes = (uint32_t)batches.shorter,
        .numLastTailRow = (uint32_t)(matrix->rows % batch),
    };
    tiling.sizeH = tiling.sizeX = tiling.sizeZOut = (uint32_t)matrix->columns;
    tiling.sizeCopyRow = tiling.numCopyRow = (uint32_t)batch;
    dynquant_strategy strategy =
        tiling.numLastTailRow == 0 ? DYNQUANT_BATCH_EVEN : DYNQUANT_BATCH_RAGGED;
    if (matrix->columns > LONGEST_BATCH_ROW) {
        strategy = DYNQUANT_BATCH_SPLIT_ROW;
        cut_into_chunks(matrix->columns, LONGEST_BATCH_ROW, &tiling);
    }
    tiling.alignType = strategy != DYNQUANT_BATCH_EVEN;
    tl_add_workspace(plan, 0);
    tl_dynquant_store(matrix, strategy, 1, &tiling, plan);
    return true;
}

bool tl_dynquant_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    dynquant_matrix matrix = dynquant_matrix_of(task);
    if (matrix.info.batch) {
        return plan_batch(&matrix, plan, problem);
    }
    if (dynquant_is_skipped(&matrix)) {
        tl_add_workspace(plan, TL_SYSTEM_WORKSPACE);
        tl_dynquant_store(&matrix, DYNQUANT_EMPTY, 1, &(dynquant_tiling){.coreNum = 1}, plan);
    } else if (matrix.info.regbase) {
        plan_regbase(&matrix, plan);
    } else {
        plan_classic(&matrix, plan);
    }
    return true;
}
