/*
 * What each core does with a plan, and the buffers that it does it in. The sizes of the groups are
 * values of group_index, which a plan never sees, so we take them as even.
 */
#include "core/kit/turns.h"
#include "dsq.h"

TL_DEFINE_FINDING(dsq, ub_overflow, TL_UB_OVERFLOW_TITLE,
                  "Split the batch: without group_index, a core keeps the scales of all its rows "
                  "in UB");

static void list_batch_buffers(const tl_task *task, const tl_plan *plan, tl_memory *ub) {
    dsq_batch_tiling tiling = dsq_batch_tiling_of(plan);
    int64_t rows = tiling.UbFactorDimx;
    int64_t elements = rows * tiling.outDimy;
    tl_add_buffer(ub, "x with its scales", 1, 8 * elements + TL_BLOCK_BYTES * rows);
    tl_add_buffer(ub, "wide copy", 1, 8 * elements);
    tl_add_buffer(ub, "y with its scales", 1,
                  elements + tl_whole_blocks(4 * rows) + TL_BLOCK_BYTES);
    tl_add_buffer(ub, "weight_scale", 1, 8 * tiling.outDimy);
    tl_add_buffer(ub, "quant_scale", 1, 4 * tiling.outDimy);
    tl_add_buffer(ub, "clamp scratch", tiling.swigluMode == DSQ_CLAMPED, 5 * elements);
    tl_add_buffer(ub, "scales", dsq_is_vllm_copy(task->request.op),
                  TL_BLOCK_BYTES * tl_round_up(rows, 8));
}

/* The kernel rounds some of them up, by less than 512 bytes in all. */
static void list_row_buffers(const tl_plan *plan, tl_memory *ub) {
    dsq_row_tiling tiling = dsq_row_tiling_of(plan);
    bool is_short = plan->tiling_key == DSQ_SHORT_ROWS_KEY;
    int64_t width = tiling.baseColLen;
    int64_t rows = tl_ceil_div((int64_t)tiling.rowLen, tiling.usedCoreNum);
    tl_add_buffer(ub, "halves of x", is_short ? 4 : 2, 4 * width);
    tl_add_buffer(ub, "weight_scale", 2, 4 * width);
    tl_add_buffer(ub, "quant_scale", is_short || !tiling.quantScaleIsEmpty, 4 * width);
    tl_add_buffer(ub, "scratch", 3, 4 * width);
    tl_add_buffer(ub, "y", is_short ? 2 : 1, width);
    tl_add_buffer(ub, "scales", 1, tl_whole_blocks(4 * rows));
}

static void list_buffers(const tl_task *task, const tl_plan *plan, tl_memory *ub) {
    if (dsq_takes_batches(task)) {
        list_batch_buffers(task, plan, ub);
    } else {
        list_row_buffers(plan, ub);
    }
}

void tl_dsq_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit) {
    tl_audit_ub(task, plan, list_buffers, &tl_dsq_ub_overflow, audit);
}

static void add_groups(const dsq_batch_tiling *tiling, int64_t groups, int64_t rows_of_each,
                       tl_core_work *work) {
    work->elements += groups * rows_of_each * tiling->outDimy;
    work->passes += groups * tl_ceil_div(rows_of_each, tiling->UbFactorDimx);
}

/* A core's rows within a group that all cores share. */
static tl_range part_of_group(int64_t rows, int64_t cores, int64_t core) {
    tl_cut shares = tl_cut_among(rows, cores);
    return core < shares.count ? tl_cut_range(shares, core) : (tl_range){0};
}

static void work_in_shared_groups(const dsq_batch_tiling *tiling, int64_t core, tl_core_work *work,
                                  tl_text *part) {
    tl_deal groups = tl_deal_among(tiling->inDimx, tiling->inGroupNum);
    tl_range of_longer = part_of_group(groups.longer, tiling->usedCoreNum, core);
    tl_range of_shorter = part_of_group(groups.shorter, tiling->usedCoreNum, core);
    add_groups(tiling, groups.long_runs, of_longer.count, work);
    add_groups(tiling, tiling->inGroupNum - groups.long_runs, of_shorter.count, work);
    if (groups.long_runs > 0 && of_longer.count > 0) {
        tl_name_range(part, "row", of_longer);
        TL_PRINT(part, " of each group of {}{}", groups.longer, of_shorter.count > 0 ? ", " : "");
    }
    if (of_shorter.count > 0) {
        tl_name_range(part, "row", of_shorter);
        if (tiling->inGroupNum > 1) {
            TL_PRINT(part, " of each group of {}", groups.shorter);
        }
    }
}

static void work_in_whole_groups(const dsq_batch_tiling *tiling, int64_t core, tl_core_work *work,
                                 tl_text *part) {
    tl_deal groups = tl_deal_among(tiling->inDimx, tiling->inGroupNum);
    tl_seat seat = {core, tiling->usedCoreNum};
    int64_t turns = tl_turns_before(seat, tiling->inGroupNum);
    int64_t long_turns = tl_turns_before(seat, groups.long_runs);
    add_groups(tiling, long_turns, groups.longer, work);
    add_groups(tiling, turns - long_turns, groups.shorter, work);
    tl_name_turns(part, "group", seat, turns);
}

static void work_in_rows(const tl_plan *plan, int64_t core, tl_core_work *work, tl_text *part) {
    dsq_row_tiling tiling = dsq_row_tiling_of(plan);
    int64_t columns = (int64_t)tiling.colLen;
    tl_range rows = tl_deal_range(tl_deal_among((int64_t)tiling.rowLen, tiling.usedCoreNum), core);
    work->elements = rows.count * columns;
    work->passes = rows.count * tl_ceil_div(columns, tiling.baseColLen);
    tl_name_range(part, "row", rows);
}

void tl_dsq_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                 tl_text *part) {
    if (!dsq_takes_batches(task)) {
        work_in_rows(plan, core, work, part);
        return;
    }
    dsq_batch_tiling tiling = dsq_batch_tiling_of(plan);
    if (plan->tiling_key == DSQ_GROUP_PER_CORE_KEY) {
        work_in_whole_groups(&tiling, core, work, part);
    } else {
        work_in_shared_groups(&tiling, core, work, part);
    }
}

static void describe_batches(const tl_task *task, const tl_plan *plan, tl_text *summary) {
    dsq_batch_tiling tiling = dsq_batch_tiling_of(plan);
    if (plan->tiling_key == DSQ_GROUP_PER_CORE_KEY) {
        TL_PRINT(summary,
                 " Its {} groups are many and small, so the cores take whole ones in turn.",
                 tiling.inGroupNum);
    } else if (plan->tiling_key == DSQ_SPLIT_GROUPS_KEY) {
        TL_PRINT(summary, " With {}, too few or too large to deal whole, the cores share each one.",
                 tl_show_count(tiling.inGroupNum, "group"));
    } else {
        TL_PRINT(summary, " Only the kernel for groups can clamp, so all rows are one group.");
    }
    TL_PRINT(summary, " A pass through the unified buffer (UB) takes up to {}.",
             tl_show_count(tiling.UbFactorDimx, "whole row"));
    if (plan->tiling_key != DSQ_GROUP_PER_CORE_KEY && plan->block_dim == DSQ_MOST_BATCH_CORES) {
        TL_PRINT(summary, " The vendor launches at most {} cores.", DSQ_MOST_BATCH_CORES);
    }
    if (dsq_has(task, DSQ_GROUP_INDEX)) {
        TL_PRINT(summary, " The sizes of the groups are not known, so the figures take them as "
                          "even.");
    }
}

static void describe_rows(const tl_plan *plan, tl_text *summary) {
    dsq_row_tiling tiling = dsq_row_tiling_of(plan);
    TL_PRINT(summary, " There are no groups, so a core takes one row at a time.");
    if (tiling.baseColLen < tiling.colLen) {
        TL_PRINT(summary,
                 " A row does not fit the unified buffer (UB), so it passes in slices of up to {} "
                 "elements, waits in the workspace until its maximum is known, and is read again.",
                 tiling.baseColLen);
    } else if (plan->tiling_key == DSQ_SHORT_ROWS_KEY) {
        TL_PRINT(summary, " Rows are short and aligned and have an activation_scale, so the next "
                          "one loads into the unified buffer (UB) while one is computed.");
    } else {
        TL_PRINT(summary, " A row fits the unified buffer (UB), and takes one pass.");
    }
}

void tl_dsq_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                    tl_text *summary) {
    dsq_matrix y = dsq_matrix_of(task);
    TL_PRINT(summary, "y is seen as {} of {}, each scaled by its own maximum.",
             tl_show_count(y.rows, "row"), tl_show_count(y.columns, "element"));
    if (dsq_takes_batches(task)) {
        describe_batches(task, plan, summary);
    } else {
        describe_rows(plan, summary);
    }
    tl_explain_ub(task, plan, list_buffers, explanation, summary);
}
