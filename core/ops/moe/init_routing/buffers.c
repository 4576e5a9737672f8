/*
 * What the kernels keep in UB. Stages and phases follow each other in the same memory, so only the
 * largest counts. The count and index stages are sized to fit, and are left out.
 */
#include "routing.h"

/* These are fixed in the kernels, which take 192 KiB of UB for granted. */
enum {
    MERGE_PAIRS = 8160,
    MERGE_PAIRS_WITH_FOREIGN = 6016,
    FILTER_BYTES = 83456,
    TOTALS_END = 195584,
    STREAMED_INDEX_BYTES = 16416,
    MOST_KEPT_PAIRS = 2048, /* so few stay in UB through all phases of counting_streamed */
};

enum { SORTED_PAIR_BYTES = 8, SCALE_BYTES = 32 };

TL_DEFINE_FINDING(routing, ub_overflow, TL_UB_OVERFLOW_TITLE,
                  "Send fewer tokens at a time, or run on a chip with 192 KiB of UB, which the "
                  "kernels that merge or count take for granted");

/* Once a core starts with a token's first pair again, the later ones only repeat the earlier. */
static int64_t most_tokens_touched(tl_cut cores, int64_t top_k) {
    int64_t most = 0;
    for (int64_t core = 0; core < cores.count; core++) {
        tl_range pairs = tl_cut_range(cores, core);
        if (core > 0 && pairs.first % top_k == 0) {
            break;
        }
        most = tl_max(most, tl_ceil_div(pairs.first % top_k + pairs.count, top_k));
    }
    return most;
}

static int64_t widened_bytes(const routing_call *call, int64_t columns) {
    return 4 * routing_row_bytes(call, columns) / call->bytes;
}

static void add_quantising(int64_t working_rows, int64_t columns, tl_memory *ub) {
    tl_add_buffer(ub, "smoothing and scratch", working_rows, tl_whole_blocks(4 * columns));
    tl_add_buffer(ub, "y", 1, tl_whole_blocks(columns));
    tl_add_buffer(ub, "scale", 1, INT64_C(2) * SCALE_BYTES);
}

static void add_full_load(const routing_call *call, const routing_copy *copy, tl_memory *ub) {
    tl_add_buffer(ub, "sort", 1, routing_full_sort_bytes(call));
    tl_add_buffer(ub, "counts", 1, routing_count_bytes(call));
    if (call->quantises) {
        tl_add_buffer(ub, "x", 1, widened_bytes(call, call->columns));
        add_quantising(2, call->columns, ub);
        return;
    }
    int64_t rows = call->has_foreign_experts
                       ? 1
                       : most_tokens_touched(routing_copying_cores(copy), call->top_k);
    tl_add_buffer(ub, "x", 1, rows * routing_row_bytes(call, call->columns));
    tl_add_buffer(ub, "scale", 1, SCALE_BYTES);
}

static int64_t streamed_bytes(const routing_call *call, const routing_copy *copy) {
    int64_t tally = routing_tally_bytes(call);
    bool keeps_pairs = copy->perCoreIndicesElements * call->top_k <= MOST_KEPT_PAIRS;
    int64_t kept = keeps_pairs ? MOST_KEPT_PAIRS * SORTED_PAIR_BYTES : 0;
    int64_t filtering = FILTER_BYTES - 2 * kept;
    int64_t totalling = tl_min(tally * (copy->needCoreNum + 2), TOTALS_END - tally - kept);
    int64_t copying = STREAMED_INDEX_BYTES - kept + 2 * routing_row_bytes(call, copy->perLoopCols) +
                      (call->has_scale ? 2 * SCALE_BYTES : 0);
    return tally + kept + tl_max(filtering, tl_max(totalling, copying));
}

static tl_memory_buffer sort_buffer(const routing_call *call, const routing_sort *sort) {
    if (call->pairs <= sort->oneLoopMaxElements) {
        int64_t pairs = tl_round_up(call->pairs, ROUTING_SORT_RUN);
        return (tl_memory_buffer){"sort", 4, SORTED_PAIR_BYTES * pairs};
    }
    int64_t pass = tl_max(sort->perCorePerLoopElements, sort->lastCorePerLoopElements);
    int64_t merged = call->has_foreign_experts ? MERGE_PAIRS_WITH_FOREIGN : MERGE_PAIRS;
    return (tl_memory_buffer){"sort and merge", call->has_foreign_experts ? 4 : 3,
                              SORTED_PAIR_BYTES * tl_max(merged, pass)};
}

static void add_copy_stage(const routing_call *call, const routing_copy *copy, tl_memory *ub) {
    int64_t indices = tl_whole_blocks(4 * copy->perCorePerLoopIndicesElements);
    if (call->quantises) {
        tl_add_buffer(ub, "indices", 2, 2 * indices);
        tl_add_buffer(ub, "x", 2, tl_max(64, widened_bytes(call, copy->perLoopCols)));
        add_quantising(3, copy->perLoopCols, ub);
    } else {
        tl_add_buffer(ub, "indices", 2, indices);
        tl_add_buffer(ub, "x", 2, routing_row_bytes(call, copy->perLoopCols));
        tl_add_buffer(ub, "scale", 2, SCALE_BYTES);
    }
}

static void add_larger_stage(const routing_call *call, const routing_tiling *tiling,
                             tl_memory *ub) {
    tl_memory_buffer sort = sort_buffer(call, &tiling->vbsComputeParamsOp);
    add_copy_stage(call, &tiling->gatherOutComputeParamsOp, ub);
    if (sort.count * sort.bytes > ub->used) {
        ub->used = ub->buffer_count = 0;
        tl_add_buffer(ub, sort.name, sort.count, sort.bytes);
    }
}

void tl_routing_list_buffers(const tl_task *task, const tl_plan *plan, tl_memory *ub) {
    routing_call call = routing_call_of(task);
    routing_tiling tiling = routing_tiling_of(plan);
    const routing_copy *copy = &tiling.gatherOutComputeParamsOp;
    switch (tl_routing_strategy_of(plan->tiling_key)) {
    case ROUTING_EMPTY:
        tl_add_buffer(ub, "counts", tiling.expertTokensNumFlag, routing_count_bytes(&call));
        break;
    case ROUTING_FULL_LOAD:
        add_full_load(&call, copy, ub);
        break;
    case ROUTING_COUNTING_RESIDENT:
        tl_add_buffer(
            ub, "rows, pairs and counts", 1,
            routing_resident_bytes(&call, copy->needCoreNum, copy->perCoreIndicesElements));
        break;
    case ROUTING_COUNTING_STREAMED:
        tl_add_buffer(ub, "one for all phases", 1, streamed_bytes(&call, copy));
        break;
    default:
        add_larger_stage(&call, &tiling, ub);
    }
}

void tl_routing_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit) {
    tl_audit_ub(task, plan, tl_routing_list_buffers, &tl_routing_ub_overflow, audit);
    if (task->request.inputs[ROUTING_X].shape[0] == 0) {
        tl_advise(audit, "Skip the launch, and set the counts to zero yourself");
    }
}
