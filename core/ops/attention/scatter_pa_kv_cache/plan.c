/* The plan, and what each core does with it. */
#include "scatter.h"

/* From this many tokens, overlapping loads with stores pays. The vendor has no such rule for NZ. */
enum { LONG_PREFILL_TOKENS = 1000 };

/* A key is its cache's, plus 1 if tokens are copied whole. */
enum { PLAIN_KEY = 1000, NZ_KEY = 2000 };

const char *const tl_scatter_strategies[] = {"pipelined", "whole_token", "nz_pipelined",
                                             "nz_whole_token", NULL};

/* Most members belong to other modes and chips, and stay 0. So does numBlocks. */
typedef struct {
    int64_t usedCoreNum, blockFactor, tailBlockFactor; /* the tokens of a core, and of the last */
    int64_t kHandleNumPerCore, vHandleNumPerCore, kTailHandleNum, vTailHandleNum;
    int64_t kLoopNum, vLoopNum, kHandleNumPerLoop, vHandleNumPerLoop;
    int64_t keyStride0, keyStride1, keyStride2, valueStride0, valueStride1, valueStride2;
    int64_t kHeadSize, vHeadSize, batch, numBlocks, blockSize, seqLen, numHead, numTokens, ubSize;
    int64_t kStride, vStride, kOffset, vOffset;
    int64_t keyCacheStride0, keyCacheStride1, keyCacheStride2, keyCacheStride3;
    int64_t valueCacheStride0, valueCacheStride1, valueCacheStride2, valueCacheStride3;
    int64_t kCacheBlockStride, vCacheBlockStride; /* between the pages of a view */
} scatter_tiling;
TL_TILING(scatter_tiling)

#define FIELD(name) TL_FIELD(scatter_tiling, name)
static const tl_field FIELDS[] = {
    FIELD(usedCoreNum),
    FIELD(blockFactor),
    FIELD(tailBlockFactor),
    FIELD(kHandleNumPerCore),
    FIELD(vHandleNumPerCore),
    FIELD(kTailHandleNum),
    FIELD(vTailHandleNum),
    FIELD(kLoopNum),
    FIELD(vLoopNum),
    FIELD(kHandleNumPerLoop),
    FIELD(vHandleNumPerLoop),
    FIELD(keyStride0),
    FIELD(keyStride1),
    FIELD(keyStride2),
    FIELD(valueStride0),
    FIELD(valueStride1),
    FIELD(valueStride2),
    FIELD(kHeadSize),
    FIELD(vHeadSize),
    FIELD(batch),
    FIELD(numBlocks),
    FIELD(blockSize),
    FIELD(seqLen),
    FIELD(numHead),
    FIELD(numTokens),
    FIELD(ubSize),
    FIELD(kStride),
    FIELD(vStride),
    FIELD(kOffset),
    FIELD(vOffset),
    FIELD(keyCacheStride0),
    FIELD(keyCacheStride1),
    FIELD(keyCacheStride2),
    FIELD(keyCacheStride3),
    FIELD(valueCacheStride0),
    FIELD(valueCacheStride1),
    FIELD(valueCacheStride2),
    FIELD(valueCacheStride3),
    FIELD(kCacheBlockStride),
    FIELD(vCacheBlockStride),
};
static const tl_layout LAYOUT = TL_LAYOUT(scatter_tiling, FIELDS);

const tl_layout *tl_scatter_layout(const tl_op *op, const tl_compile_info *info, uint64_t key) {
    (void)op;
    (void)info;
    return key - key % 2 == PLAIN_KEY || key - key % 2 == NZ_KEY ? &LAYOUT : NULL;
}

static int64_t token_bytes(const tl_task *task, int input) {
    const tl_tensor *source = &task->request.inputs[input];
    return source->shape[1] * source->shape[2] * tl_element_bytes(source);
}

static int64_t page_stride(const tl_tensor *cache) {
    return cache->is_view ? cache->stride[0] : 0;
}

bool tl_scatter_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    (void)problem;
    const tl_tensor *inputs = task->request.inputs;
    scatter_info info = scatter_info_of(&task->info);
    int64_t tokens = inputs[SCATTER_KEY].shape[0];
    tl_cut shares = tl_cut_among(tokens, info.cores);
    bool nz = scatter_is_nz(task);
    bool fits =
        token_bytes(task, SCATTER_KEY) + token_bytes(task, SCATTER_VALUE) <= info.buffer_bytes;
    bool whole = fits && (nz || tokens < LONG_PREFILL_TOKENS);
    scatter_tiling tiling = {
        .usedCoreNum = shares.count,
        .blockFactor = shares.piece,
        .tailBlockFactor = shares.last,
        .kHeadSize = inputs[SCATTER_KEY].shape[2],
        .vHeadSize = inputs[SCATTER_VALUE].shape[2],
        .blockSize = scatter_page_size(task),
        .numHead = inputs[SCATTER_KEY].shape[1],
        .numTokens = tokens,
        .ubSize = info.buffer_bytes,
        .kCacheBlockStride = page_stride(&inputs[SCATTER_KEY_CACHE]),
        .vCacheBlockStride = page_stride(&inputs[SCATTER_VALUE_CACHE]),
    };
    plan->strategy = tl_scatter_strategies[2 * nz + whole];
    plan->tiling_key = (nz ? NZ_KEY : PLAIN_KEY) + (uint64_t)whole;
    plan->block_dim = shares.count;
    tl_add_workspace(plan, TL_SYSTEM_WORKSPACE);
    tl_store_fields(plan, &LAYOUT, &tiling);
    return true;
}

static bool copies_whole_tokens(const tl_plan *plan) {
    return plan->tiling_key % 2 == 1;
}

void tl_scatter_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                     tl_text *part) {
    scatter_tiling tiling = scatter_tiling_of(plan);
    tl_range tokens = tl_cut_range(
        (tl_cut){tiling.blockFactor, tiling.usedCoreNum, tiling.tailBlockFactor}, core);
    int64_t pieces = tl_ceil_div(token_bytes(task, SCATTER_KEY), tiling.ubSize / 2) +
                     tl_ceil_div(token_bytes(task, SCATTER_VALUE), tiling.ubSize / 2);
    work->elements = tokens.count * tiling.numHead * tiling.kHeadSize;
    work->passes = tokens.count * (copies_whole_tokens(plan) ? 1 : pieces);
    tl_name_range(part, "token", tokens);
}

void tl_scatter_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                        tl_text *summary) {
    scatter_tiling tiling = scatter_tiling_of(plan);
    tl_memory *ub = tl_add_ub(task, explanation);
    int64_t key_bytes = token_bytes(task, SCATTER_KEY);
    int64_t value_bytes = token_bytes(task, SCATTER_VALUE);
    TL_PRINT(summary,
             "Each core copies up to {} of {} bytes, key and value together, into the cache.",
             tl_show_count(tiling.blockFactor, "token"), key_bytes + value_bytes);
    if (copies_whole_tokens(plan)) {
        bool nz = scatter_is_nz(task);
        tl_add_buffer(ub, "key and value", !nz, tiling.ubSize);
        tl_add_buffer(ub, "key", nz, key_bytes);
        tl_add_buffer(ub, "value", nz, value_bytes);
        TL_PRINT(summary, " A token fits the unified buffer (UB){}, so each is copied whole.",
                 nz ? "" : " and there are fewer than 1000");
        return;
    }
    tl_add_buffer(ub, "piece of a key or a value", 2, tiling.ubSize / 2);
    TL_PRINT(summary,
             " {}, so keys and values go through two halves of the unified buffer (UB), "
             "one loading while the other is stored.",
             key_bytes + value_bytes > tiling.ubSize ? "A token is too large to be copied whole"
                                                     : "There are 1000 tokens or more");
}
