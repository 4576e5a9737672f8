/* What each core does with a plan, and why the plan is what it is. */
#include "norm.h"

void tl_norm_share(const norm_matrix *matrix, const norm_tiling *tiling, int64_t core,
                   tl_core_work *work, tl_text *part) {
    tl_range rows = tl_cut_range(tiling->cores, core);
    work->elements = rows.count * matrix->columns;
    work->passes = tiling->pass_rows == 0 ? 1 : tl_ceil_div(rows.count, tiling->pass_rows);
    tl_name_range(part, "row", rows);
}

void tl_norm_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                  tl_text *part) {
    norm_matrix matrix = norm_matrix_of(task);
    norm_tiling tiling = tl_norm_load(task, &matrix, plan);
    tl_norm_share(&matrix, &tiling, core, work, part);
}

void tl_norm_describe_rows(const norm_matrix *matrix, const norm_tiling *tiling, tl_text *summary) {
    TL_PRINT(summary,
             "x is seen as {} of {}. Cores take whole rows, up to {} each, and never share one.",
             tl_show_count(matrix->rows, "row"), tl_show_count(matrix->columns, "element"),
             tiling->cores.piece);
}

static void describe_several_rows(const norm_tiling *tiling, const char *reason, tl_text *summary) {
    TL_PRINT(summary, " {}, so a pass can take several through the unified buffer (UB) at once",
             reason);
    if (tiling->pass_rows == 0) {
        TL_PRINT(summary, "; but not even one fits, and the vendor's tiling does not notice.");
    } else if (tiling->pass_rows >= tiling->cores.piece) {
        TL_PRINT(summary, ": here, all that a core has.");
    } else {
        TL_PRINT(summary, ": here, the size of UB allows {}.", tiling->pass_rows);
    }
}

static void describe_split_row(const norm_matrix *matrix, const norm_tiling *tiling,
                               tl_text *summary) {
    TL_PRINT(summary,
             " A row is too long for the kernels that hold it whole in the unified buffer (UB), so "
             "it moves in {} of up to {} elements and is read twice: once to sum its squares, "
             "and once to scale it. A pass is up to {} rows, and reads gamma again.",
             tl_show_count(tl_ceil_div(matrix->columns, tiling->buffer), "slice"), tiling->buffer,
             tiling->pass_rows);
}

static const char *why_row_by_row(const norm_matrix *matrix) {
    if (matrix->info.block_stores && !matrix->info.adds) {
        return "This chip merges only float16 rows of 128 elements, in multiples of 16 rows";
    }
    if (matrix->kind == NORM_GEMMA) {
        return "Rows fit whole, and this operator never merges them";
    }
    if (!matrix->info.adds) {
        return "Rows of over 2000 elements are not merged";
    }
    if (tl_norm_suits_multi_row(matrix)) {
        return "A row is too long for the double-buffered kernel that takes several";
    }
    if (matrix->kind == NORM_ADD_BIAS) {
        return "Rows of this length share a pass only if they are a multiple of 32 bytes, and "
               "float16 or a small batch of bfloat16";
    }
    return "Rows of this length share a pass only if they are float16 and a multiple of 32 bytes";
}

static const char *why_multi_row(const norm_matrix *matrix) {
    return matrix->dtype == TL_FLOAT16 ? "Rows are float16 and a multiple of 32 bytes"
                                       : "The batch is small and rows are a multiple of 32 bytes";
}

static void describe_one_row(const norm_tiling *tiling, const char *reason, tl_text *summary) {
    TL_PRINT(summary,
             " {}, so they go through the unified buffer (UB) one at a time, in buffers of {} "
             "elements. A pass is up to {} rows, whose rstd is stored together.",
             reason, tiling->buffer, tiling->pass_rows);
}

static void describe_strategy(const norm_matrix *matrix, const norm_tiling *tiling,
                              tl_text *summary) {
    switch (tiling->strategy) {
    case NORM_ROW_BY_ROW:
        describe_one_row(tiling, why_row_by_row(matrix), summary);
        break;
    case NORM_WIDE_ROW:
        describe_one_row(tiling, "Rows fit only if x and its squares share a buffer", summary);
        break;
    case NORM_ROW_PER_CORE:
        TL_PRINT(summary, " There are no more rows than cores, so each takes its one row through "
                          "the unified buffer (UB). With more rows another kernel runs, which "
                          "adds in another order, so results depend on the batch size.");
        break;
    case NORM_MERGED_ROWS:
        describe_several_rows(tiling, "Rows are short enough to be summed side by side", summary);
        break;
    case NORM_MULTI_ROW:
        describe_several_rows(tiling, why_multi_row(matrix), summary);
        break;
    case NORM_REGBASE_FULL:
        describe_several_rows(tiling, "Whole rows fit on chip", summary);
        break;
    default:
        describe_split_row(matrix, tiling, summary);
    }
}

void tl_norm_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                     tl_text *summary) {
    norm_matrix matrix = norm_matrix_of(task);
    norm_tiling tiling = tl_norm_load(task, &matrix, plan);
    tl_norm_describe_rows(&matrix, &tiling, summary);
    describe_strategy(&matrix, &tiling, summary);
    if (task->request.outputs[NORM_RSTD].unwritten) {
        TL_PRINT(summary, " On this chip the kernel never writes rstd.");
    }

    tl_memory *ub = tl_add_ub(task, explanation);
    tl_norm_add_buffers(&matrix, &tiling, ub);
    tl_allow_ub_reserve(ub, matrix.info.ub_reserve, summary);
}
