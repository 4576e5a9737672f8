/* What each core does with a plan, and why the plan is what it is. */
#include "dynquant.h"

void tl_dynquant_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                      tl_text *part) {
    dynquant_kernel kernel = tl_dynquant_load(task, plan);
    dynquant_share share = tl_dynquant_share(&kernel, core);
    if (share.rows.count == 0) {
        return;
    }
    work->elements = share.rows.count * share.columns.count;
    work->passes =
        tl_dynquant_reads_twice(&kernel)
            ? share.rows.count * tl_ceil_div(share.columns.count, kernel.tiling.innerLoopEle)
            : tl_ceil_div(share.rows.count, share.pass_rows);
    tl_name_range(part, "row", share.rows);
    if (kernel.strategy == DYNQUANT_REGBASE_SHARED_ROW) {
        tl_name_range(part, ", column", share.columns);
    }
}

static const char *why_whole_rows(const dynquant_kernel *kernel) {
    switch (kernel->strategy) {
    case DYNQUANT_FIXED_WIDTH:
        return "With 4 to 384 rows of this width, a kernel tuned for decoding applies";
    case DYNQUANT_MULTI_ROW:
        return "Rows are a multiple of 8 elements and fit on chip, so they lie back to back and "
               "one instruction spans several; no core is launched for less than a full pass";
    case DYNQUANT_DOUBLE_BUFFER:
        return "A row fits on chip with room to load the next meanwhile";
    case DYNQUANT_SINGLE_BUFFER:
        return "A row fits on chip, but without room to load the next meanwhile";
    case DYNQUANT_GROUPED:
        return "Rows are held whole, beside the table of groups";
    case DYNQUANT_BATCH_EVEN:
        return "This chip deals rows in batches of a multiple of 8, so few rows keep few cores "
               "busy";
    case DYNQUANT_BATCH_RAGGED:
        return "This chip deals rows in batches of a multiple of 8, and the last core also takes "
               "the rows that are left over";
    default:
        return kernel->copies == 2
                   ? "Two rows fit on chip, so transfers overlap the arithmetic"
                   : "One row fits on chip but not two, so transfers do not overlap the arithmetic";
    }
}

static void describe_strategy(const dynquant_kernel *kernel, bool repaired, tl_text *summary) {
    const dynquant_tiling *tiling = &kernel->tiling;
    if (!tl_dynquant_reads_twice(kernel)) {
        TL_PRINT(summary, " {}. A pass through the unified buffer (UB) takes up to {}.",
                 why_whole_rows(kernel),
                 tl_show_count(tl_dynquant_share(kernel, 0).pass_rows, "row"));
        return;
    }
    if (kernel->strategy == DYNQUANT_REGBASE_SHARED_ROW) {
        TL_PRINT(summary,
                 " Rows are few and very long, so {} cores share each one. They exchange their "
                 "maxima through the workspace and must start together (schedule_mode 1).",
                 tiling->headCoreNum);
    }
    TL_PRINT(summary,
             " {} in the unified buffer (UB), so x is read twice: once for the maximum, and once "
             "to quantise. A pass is a chunk of up to {} elements.",
             repaired ? "This plan does not hold a row whole"
                      : "A row is too long for the kernels that hold it whole",
             tiling->innerLoopEle);
}

static void describe_optional_inputs(const dynquant_matrix *matrix, tl_text *summary) {
    if (matrix->info.batch) {
        TL_PRINT(summary,
                 matrix->smooths ? " This chip's kernel does not apply smooth_scales." : "");
    } else if (matrix->groups > 0) {
        TL_PRINT(summary, " Each row is smoothed by the scales of its group, one of {}.",
                 matrix->groups);
    } else if (matrix->has_group_index && tl_dynquant_suits_fast_kernel(matrix)) {
        TL_PRINT(summary, " group_index is not used, yet it rules out the kernels that take "
                          "several rows in one instruction.");
    }
}

void tl_dynquant_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                         tl_text *summary) {
    dynquant_kernel kernel = tl_dynquant_load(task, plan);
    const dynquant_matrix *matrix = &kernel.matrix;
    tl_memory *ub = tl_add_ub(task, explanation);
    if (matrix->rows == 0 || matrix->columns == 0) {
        TL_PRINT(summary, "x is empty, so there is nothing to quantise.");
        return;
    }
    tl_dynquant_add_buffers(&kernel, ub);
    TL_PRINT(summary, "x is seen as {} of {}, each scaled by its own {}{}.",
             tl_show_count(matrix->rows, "row"), tl_show_count(matrix->columns, "element"),
             matrix->asymmetric ? "minimum and maximum" : "maximum",
             kernel.strategy == DYNQUANT_REGBASE_SHARED_ROW ? "" : ", so cores take whole rows");
    describe_strategy(&kernel, plan->repaired.count > 0, summary);
    describe_optional_inputs(matrix, summary);
    if (matrix->v2 && tl_attr_integer(task, DYNQUANT_IS_SYMMETRICAL)) {
        TL_PRINT(summary, matrix->asymmetric ? " This chip's kernel ignores is_symmetrical."
                                             : " With is_symmetrical, offset is not written.");
    }
}
