/*
 * What each core does with a plan. Where a row lands, and whether it is copied at all, depends on
 * the values of expert_idx. We describe the heaviest case: all pairs are local, and already sorted.
 */
#include "routing.h"

static tl_range tokens_of(const routing_tiling *tiling, int64_t core) {
    int64_t share = tiling->gatherOutComputeParamsOp.perCoreIndicesElements;
    return tl_cut_range(tl_cut_by(tiling->n, share), core);
}

static int64_t passes_of(routing_strategy strategy, const routing_tiling *tiling, int64_t core) {
    const routing_copy *copy = &tiling->gatherOutComputeParamsOp;
    if (strategy == ROUTING_FULL_LOAD || strategy == ROUTING_COUNTING_RESIDENT) {
        return 1;
    }
    if (strategy == ROUTING_COUNTING_STREAMED) {
        return tokens_of(tiling, core).count * copy->colsLoops;
    }
    bool is_last = core == copy->needCoreNum - 1;
    return (is_last ? copy->lastCoreIndicesLoops : copy->perCoreIndicesLoops) * copy->colsLoops;
}

void tl_routing_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                     tl_text *part) {
    (void)task;
    routing_tiling tiling = routing_tiling_of(plan);
    routing_strategy strategy = tl_routing_strategy_of(plan->tiling_key);
    if (core >= tiling.gatherOutComputeParamsOp.needCoreNum) {
        return;
    }
    tl_range pairs;
    if (routing_counts(strategy)) {
        tl_range tokens = tokens_of(&tiling, core);
        pairs = (tl_range){tokens.first * tiling.k, tokens.count * tiling.k};
        tl_name_range(part, "token", tokens);
    } else {
        pairs = tl_cut_range(routing_copying_cores(&tiling.gatherOutComputeParamsOp), core);
        tl_name_range(part, "pair", pairs);
    }
    work->elements = tl_max(tl_min(pairs.count, tiling.activeNum - pairs.first), 0) * tiling.cols;
    work->passes = passes_of(strategy, &tiling, core);
}

static void describe_strategy(routing_strategy strategy, const routing_tiling *tiling,
                              tl_text *summary) {
    const routing_sort *sort = &tiling->vbsComputeParamsOp;
    if (strategy == ROUTING_FULL_LOAD) {
        TL_PRINT(summary, " All pairs fit the unified buffer (UB) beside the rows, so each core "
                          "sorts them for itself and copies its share, with no barrier.");
    } else if (routing_counts(strategy)) {
        TL_PRINT(summary,
                 " At most half of the experts are local, so cores take whole tokens, drop the "
                 "foreign pairs, and place the others by counting. A core's rows {} the unified "
                 "buffer (UB).",
                 strategy == ROUTING_COUNTING_RESIDENT ? "all stay in" : "pass one by one through");
    } else if (strategy == ROUTING_SORT_ONE_CORE) {
        TL_PRINT(summary, " The pairs fit the unified buffer (UB), but not beside the rows, so one "
                          "core sorts them while the others wait.");
    } else {
        TL_PRINT(summary,
                 " The unified buffer (UB) sorts only {} pairs at a time, so they are sorted in "
                 "runs on {} and merged.",
                 sort->oneLoopMaxElements, tl_show_count(sort->needCoreNum, "core"));
    }
}

static void describe_copy(routing_strategy strategy, const routing_tiling *tiling,
                          tl_text *summary) {
    const routing_copy *copy = &tiling->gatherOutComputeParamsOp;
    bool has_stages = strategy == ROUTING_SORT_ONE_CORE || strategy == ROUTING_SORT_MULTI_CORE;
    if (has_stages) {
        TL_PRINT(summary, " Counting, indexing and copying follow, each after a barrier; the "
                          "cores' shares are those of the copy.");
    }
    if (copy->colsLoops > 1 && (has_stages || strategy == ROUTING_COUNTING_STREAMED)) {
        TL_PRINT(summary, " A row is copied in {} slices of up to {} elements.", copy->colsLoops,
                 copy->perLoopCols);
    }
    if (tiling->activeNum < tiling->n * tiling->k) {
        TL_PRINT(summary, " active_num caps the output at {}.",
                 tl_show_count(tiling->activeNum, "row"));
    }
    if (tiling->ep) {
        TL_PRINT(summary,
                 " The device holds {} of the {} experts, and copies only their pairs; the figures "
                 "are for the heaviest case, in which every pair is local.",
                 tiling->actualExpertNum, tiling->expertNum);
    }
}

void tl_routing_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                        tl_text *summary) {
    routing_tiling tiling = routing_tiling_of(plan);
    routing_strategy strategy = tl_routing_strategy_of(plan->tiling_key);
    if (strategy == ROUTING_EMPTY) {
        TL_PRINT(summary, "There are no tokens, so the kernel {}.",
                 tiling.expertTokensNumFlag ? "only clears the counts" : "does nothing");
    } else {
        TL_PRINT(summary, "For {} with {} each, there are {} to route, each with a {}row of {}.",
                 tl_show_count(tiling.n, "token"), tl_show_count(tiling.k, "expert"),
                 tl_show_count(tiling.n * tiling.k, "pair"),
                 tiling.quantMode == ROUTING_DYNAMIC_QUANT ? "quantised " : "",
                 tl_show_count(tiling.cols, "element"));
        describe_strategy(strategy, &tiling, summary);
        describe_copy(strategy, &tiling, summary);
    }
    tl_explain_ub(task, plan, tl_routing_list_buffers, explanation, summary);
}
