/* What each core does with a plan, and the buffers that it does it in. */
#include "softmax.h"

/* Each core takes consecutive items: rows, tiles of rows, or strips of columns. */
typedef struct {
    tl_cut shares;
    tl_cut across; /* the rows, or one matrix's columns, cut into items */
    int64_t length;
    int64_t items_per_pass, passes_per_item; /* passes that write y */
} schedule;

static schedule schedule_of(const tl_plan *plan) {
    switch (plan->tiling_key) {
    case SOFTMAX_SHORT_ROWS: {
        softmax_short_rows tiling = softmax_short_rows_of(plan);
        return (schedule){tl_cut_by(tiling.totalTiles, tiling.tilesPerCore),
                          tl_cut_by(tiling.totalA0Len, tiling.tileA0Len), tiling.totalRLen, 1, 1};
    }
    case SOFTMAX_WHOLE_ROWS: {
        softmax_whole_rows tiling = softmax_whole_rows_of(plan);
        return (schedule){tl_cut_by(tiling.a, tiling.aBlockFactor), tl_cut_by(tiling.a, 1),
                          tiling.r, tiling.ubFactor, 1};
    }
    case SOFTMAX_SPLIT_ROWS: {
        softmax_split_rows tiling = softmax_split_rows_of(plan);
        return (schedule){tl_cut_by(tiling.a, tiling.aBlockFactor), tl_cut_by(tiling.a, 1),
                          tiling.r, 1, tiling.aLoopCountCeil};
    }
    case SOFTMAX_WHOLE_COLUMNS: {
        softmax_whole_columns tiling = softmax_whole_columns_of(plan);
        return (schedule){tl_cut_by(tiling.totalTiles, tiling.tilesPerCore),
                          tl_cut_by(tiling.totalA0Len, tiling.tileA0Len), tiling.totalRLen, 1, 1};
    }
    default: {
        softmax_split_columns tiling = softmax_split_columns_of(plan);
        return (schedule){tl_cut_by(tiling.totalTiles, tiling.tilesPerCore),
                          tl_cut_by(tiling.totalA0Len, tiling.tileA0Len), tiling.totalRLen, 1,
                          tiling.binAddRTotalLoop};
    }
    }
}

void tl_softmax_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                     tl_text *part) {
    (void)task;
    schedule run = schedule_of(plan);
    tl_range items = tl_cut_range(run.shares, core);
    tl_range softmaxes = tl_elements_of_tiles(run.across, 1, items);
    work->elements = softmaxes.count * run.length;
    work->passes = tl_ceil_div(items.count, run.items_per_pass) * run.passes_per_item;
    if (plan->tiling_key < SOFTMAX_WHOLE_COLUMNS) {
        tl_name_range(part, "row", softmaxes);
    } else {
        tl_name_range(part, "strip", items);
        TL_PRINT(part, ", with {}", tl_show_count(softmaxes.count, "column"));
    }
}

static void add_tile(const softmax_call *call, int64_t elements, tl_memory *ub) {
    tl_add_buffer(ub, "x", 2, elements * call->x_bytes);
    tl_add_buffer(ub, "y", 2, elements * call->y_bytes);
}

static void explain_rows(const softmax_call *call, const tl_plan *plan, tl_memory *ub,
                         tl_text *summary) {
    TL_PRINT(summary, "x is seen as {} of {}, with a softmax along each. ",
             tl_show_count(call->outer, "row"), tl_show_count(call->length, "element"));
    if (plan->tiling_key == SOFTMAX_SHORT_ROWS) {
        softmax_short_rows tiling = softmax_short_rows_of(plan);
        add_tile(call, tiling.tileA0Len * tiling.rAligned, ub);
        tl_add_buffer(ub, "scratch", 1, tiling.tileA0Len * (8 * tiling.rAligned + 4));
        TL_PRINT(summary,
                 "The rows are short, so the kernel transposes tiles of up to {} in the unified "
                 "buffer (UB), and works on many at once.",
                 tiling.tileA0Len);
    } else if (plan->tiling_key == SOFTMAX_WHOLE_ROWS) {
        softmax_whole_rows tiling = softmax_whole_rows_of(plan);
        add_tile(call, tiling.ubFactor * tiling.rAligned, ub);
        tl_add_buffer(ub, "scratch", 1,
                      4 * tiling.ubFactor * tiling.rAligned + tiling.binaryTmpSize);
        TL_PRINT(summary, "Whole rows fit the unified buffer (UB), and a pass takes up to {}.",
                 tiling.ubFactor);
    } else {
        softmax_split_rows tiling = softmax_split_rows_of(plan);
        tl_add_buffer(ub, "x", 3, tiling.ubFactor * call->x_bytes);
        tl_add_buffer(ub, "y", 2, tiling.ubFactor * call->y_bytes);
        tl_add_buffer(ub, "scratch", 1, 4 * tiling.ubFactor);
        tl_add_buffer(ub, "sums", 1, SOFTMAX_ROW_SUMS_BYTES);
        TL_PRINT(summary,
                 "A row is too long to stay in the unified buffer (UB), so it is read three times, "
                 "in {} of up to {}. No row is split among cores.",
                 tl_show_count(tiling.aLoopCountCeil, "piece"), tiling.ubFactor);
    }
}

static void explain_columns(const softmax_call *call, const tl_plan *plan, tl_memory *ub,
                            tl_text *summary) {
    int64_t width = schedule_of(plan).across.piece;
    bool is_whole = plan->tiling_key == SOFTMAX_WHOLE_COLUMNS;
    int64_t rows = is_whole ? call->length : SOFTMAX_PIECE_ROWS;
    tl_add_buffer(ub, "x", 2, rows * width * call->x_bytes);
    tl_add_buffer(ub, "y", 2, rows * width * 4);
    TL_PRINT(summary,
             "x is seen as {} by {} by {}, with a softmax down each column of the last two. The "
             "cores take strips of up to {}. ",
             call->outer, call->length, call->columns, tl_show_count(width, "column"));
    if (is_whole) {
        tl_add_buffer(ub, "scratch", 1, 4 * width * (rows + 2));
        TL_PRINT(summary, "A whole strip fits the unified buffer (UB).");
    } else {
        int64_t levels = softmax_split_columns_of(plan).binAddCacheBufferCount;
        tl_add_buffer(ub, "sums", 1, 4 * width * (SOFTMAX_COLUMN_SUMS + levels));
        TL_PRINT(summary,
                 "Whole columns do not fit the unified buffer (UB), so a strip is read three "
                 "times, {} rows at a time.",
                 rows);
    }
}

void tl_softmax_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                        tl_text *summary) {
    softmax_call call = tl_softmax_call(task);
    tl_memory *ub = tl_add_ub(task, explanation);
    if (plan->tiling_key < SOFTMAX_WHOLE_COLUMNS) {
        explain_rows(&call, plan, ub, summary);
    } else {
        explain_columns(&call, plan, ub, summary);
    }
}
