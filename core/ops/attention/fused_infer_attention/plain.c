/* The plain kernels: the choice of strategy, and the plans that deal whole tasks. */
#include "fia.h"

enum {
    /* Each core's scratch in the workspace. The vendor asks for more than its four buffers. */
    SCORES_BYTES = 786432,
    PROBABILITIES_BYTES = 393216,
    OUTPUT_BYTES = 786432,
    UPDATE_BYTES = 786432,
    REQUESTED_BYTES = 3145728,

    MOST_FLASH_TOKENS = 16,
    LEAST_FLASH_KEYS = 1024,
    USUAL_PAGE_SIZE = 128,
};

/* Both strategies for decoding need each key head of each sequence to be a single task. */
static const char *why_not_decoding(const fia_call *call, fia_extremes lengths) {
    if (!call->paged) {
        return "the cache is not paged";
    }
    if (call->has_sink) {
        return "there is a learnable_sink";
    }
    if (lengths.least.tokens == 0) {
        return "a sequence has no query token";
    }
    return lengths.most.tokens * call->group > FIA_TASK_ROWS
               ? "a sequence has more than 128 rows for each key head"
               : NULL;
}

const char *tl_fia_why_keys_stay_whole(const fia_call *call, fia_extremes lengths, int64_t cores) {
    const char *obstacle = why_not_decoding(call, lengths);
    if (obstacle != NULL) {
        return obstacle;
    }
    if (call->mode == FIA_WINDOW) {
        return "the mask is a window";
    }
    if (lengths.most.tokens > MOST_FLASH_TOKENS) {
        return "a sequence has more than 16 query tokens";
    }
    if (lengths.most.keys < LEAST_FLASH_KEYS) {
        return "no sequence has 1024 keys";
    }
    int64_t tasks = call->sequences * call->key_heads;
    if (lengths.most.keys >= FIA_BLOCK_KEYS * cores) {
        return 5 * tasks > 4 * cores ? "sequences times key heads exceed 80% of the cores" : NULL;
    }
    return 5 * tasks > 2 * cores ? "sequences times key heads exceed 40% of the cores" : NULL;
}

static fia_strategy choose(const fia_call *call, int64_t cores) {
    fia_extremes lengths = tl_fia_extremes(call);
    if (tl_fia_why_keys_stay_whole(call, lengths, cores) == NULL) {
        return FIA_FLASH_DECODE;
    }
    bool batched = why_not_decoding(call, lengths) == NULL && call->mode == FIA_UNMASKED &&
                   lengths.most.tokens == 1 && call->sequences >= cores &&
                   call->page_size == USUAL_PAGE_SIZE && !call->wants_lse;
    return batched ? FIA_BATCHED_DECODE : FIA_ROUND_ROBIN;
}

/* Rounding down to an even count of heads can cut a group that flash_decode takes for one task. */
static bool check_whole_groups(const fia_call *call, tl_problem *problem) {
    for (int64_t i = 0; i < call->sequences; i++) {
        int64_t tokens = fia_sequence_at(call, i).tokens;
        if (fia_heads_per_task(call, tokens) < call->group) {
            return TL_REFUSE(problem, &tl_variant_not_covered,
                             tl_at_input(FIA_QUERY_LENGTHS, "const_value"),
                             "sequence {} has {} query tokens and a key head serves {} query "
                             "heads, so flash_decode would need two tasks for them. The vendor's "
                             "tiling for that is open, but tilingd does not cover it. Only five "
                             "such pairs of counts are refused",
                             i, tokens, call->group);
        }
    }
    return true;
}

static uint32_t tasks_of(const fia_call *call, int64_t index) {
    int64_t tokens = fia_sequence_at(call, index).tokens;
    if (tokens == 0) {
        return 0;
    }
    int64_t head_runs = tl_ceil_div(call->group, fia_heads_per_task(call, tokens));
    return (uint32_t)(call->key_heads * head_runs * tl_ceil_div(tokens, FIA_TASK_ROWS));
}

static void count_tasks(const fia_call *call, fia_plain_tiling *tiling) {
    tiling->firstBatchTaskNum = tasks_of(call, 0);
    for (int64_t i = 0; i < call->sequences; i++) {
        tiling->totalTaskNum += tasks_of(call, i);
    }
}

/* A last round that would fill at most half of the cores is cut again, into single key heads. */
static void batch_key_heads(const fia_call *call, uint32_t cores, fia_plain_tiling *tiling) {
    uint32_t task_heads = (uint32_t)fia_key_heads_per_task(call);
    uint32_t per_sequence = (uint32_t)tl_ceil_div(call->key_heads, task_heads);
    assert(per_sequence > 0);
    tiling->firstBatchTaskNum = per_sequence;
    tiling->totalTaskNum = per_sequence * tiling->batch;
    uint32_t tail = tiling->totalTaskNum % cores;
    tiling->mainLoopTaskNum = tiling->totalTaskNum - tail;
    tiling->tailStartBatch = tiling->mainLoopTaskNum / per_sequence;
    tiling->tailStartN2 = tiling->mainLoopTaskNum % per_sequence * task_heads;
    tiling->tailKvNBlockTile = tail > 0 && tail <= cores / 2;
    uint32_t tail_heads =
        (tiling->batch - tiling->tailStartBatch) * tiling->kvHeads - tiling->tailStartN2;
    tiling->tailLoopTaskNum = tiling->tailKvNBlockTile ? tail_heads : tail;
}

static void describe_call(const tl_task *task, const fia_call *call, fia_plain_tiling *tiling) {
    static const uint32_t MASK_TYPES[] = {[FIA_UNMASKED] = 0, [FIA_CAUSAL] = 1, [FIA_WINDOW] = 3};
    tiling->numHeads = (uint32_t)call->heads;
    tiling->embeddingSize = tiling->embeddingSizeV = (uint32_t)call->head_size;
    tiling->numBlocks = (uint32_t)task->request.inputs[FIA_KEY].shape[0];
    tiling->blockSize = call->paged ? (uint32_t)call->page_size : USUAL_PAGE_SIZE;
    tiling->kvHeads = (uint32_t)call->key_heads;
    tiling->batch = (uint32_t)call->sequences;
    tiling->maxNumBlocksPerBatch = (uint32_t)call->table_width;
    tiling->maskType = MASK_TYPES[call->mode];
    tiling->scaleValue = (float)task->request.attrs[FIA_SCALE].real;
    tiling->preToken = tl_attr_integer(task, FIA_PRE_TOKENS);
    tiling->nextToken = tl_attr_integer(task, FIA_NEXT_TOKENS);
    tiling->sparseMode = (uint32_t)call->mode;
}

static void size_workspace(uint64_t cores, fia_plain_tiling *tiling, tl_plan *plan) {
    uint64_t parts = tiling->splitLseTotalSize + tiling->splitOTotalSize;
    tiling->mm1OutSize = cores * SCORES_BYTES;
    tiling->smOnlineOutSize = cores * PROBABILITIES_BYTES;
    tiling->mm2OutSize = cores * OUTPUT_BYTES;
    tiling->UpdateSize = cores * UPDATE_BYTES;
    tiling->workSpaceSize = tiling->mm1OutSize + tiling->smOnlineOutSize + tiling->mm2OutSize +
                            tiling->UpdateSize + parts;
    tl_add_workspace(plan, (int64_t)(TL_SYSTEM_WORKSPACE + cores * REQUESTED_BYTES + parts));
}

bool tl_fia_plan_plain(const tl_task *task, const fia_call *call, tl_plan *plan,
                       tl_problem *problem) {
    int64_t cores = fia_info_of(&task->info).cube_cores;
    fia_strategy strategy = choose(call, cores);
    if (strategy == FIA_FLASH_DECODE && !check_whole_groups(call, problem)) {
        return false;
    }
    fia_plain_tiling tiling = {0};
    describe_call(task, call, &tiling);
    if (strategy == FIA_BATCHED_DECODE) {
        batch_key_heads(call, (uint32_t)cores, &tiling);
    } else {
        count_tasks(call, &tiling);
    }
    if (strategy == FIA_FLASH_DECODE) {
        tl_fia_cut_keys(call, cores, &tiling);
    }
    size_workspace((uint64_t)cores, &tiling, plan);
    plan->strategy = tl_fia_strategies[strategy];
    plan->tiling_key = tl_fia_plain_key(call, strategy);
    plan->block_dim = tiling.needCoreNum != 0 ? tiling.needCoreNum : cores;
    tl_store_fields(plan, &tl_fia_plain_layout, &tiling);
    return true;
}
