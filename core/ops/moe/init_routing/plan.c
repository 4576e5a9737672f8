/* The head of the tiling data, and the choice of a kernel. */
#include "routing.h"

enum {
    SPARE_BYTES = 1024, /* what the kernels that keep everything in UB leave free */
    COUNTING_LEAST_TOKENS = 256,
    COUNTING_MOST_TOKENS = 1 << 20,
    COUNTING_MOST_EXPERTS = 1024,
    RESIDENT_TOP_K = 8,
    RESIDENT_MOST_EXPERTS = 128,
    STREAMED_FIXED_BYTES = 42048,
    STREAMED_MOST_SLICE_BYTES = 65536,
};

enum { NO_SMOOTHING, SMOOTH_ALL_ALIKE, SMOOTH_BY_EXPERT };

const char *const tl_routing_strategies[] = {
    [ROUTING_EMPTY] = "empty",
    [ROUTING_FULL_LOAD] = "full_load",
    [ROUTING_COUNTING_RESIDENT] = "counting_resident",
    [ROUTING_COUNTING_STREAMED] = "counting_streamed",
    [ROUTING_SORT_ONE_CORE] = "sort_one_core",
    [ROUTING_SORT_MULTI_CORE] = "sort_multi_core",
    NULL,
};

/* A key is that of its strategy, plus a decimal digit for each option that the kernel has. */
enum { STRATEGY_KEY_STEP = 100000, QUANTISED_FULL_LOAD_KEY = 2300000 };
static const uint64_t KEYS[] = {
    [ROUTING_EMPTY] = 3000000,
    [ROUTING_FULL_LOAD] = 2100000,
    [ROUTING_COUNTING_RESIDENT] = 1200000,
    [ROUTING_COUNTING_STREAMED] = 1300000,
    [ROUTING_SORT_ONE_CORE] = 1000000,
    [ROUTING_SORT_MULTI_CORE] = 1100000,
};

typedef struct {
    bool quantises, has_foreign_experts;
    uint64_t smooth_type, row_idx_type;
} key_options;

static uint64_t key_of(routing_strategy strategy, key_options options) {
    if (strategy == ROUTING_SORT_ONE_CORE || strategy == ROUTING_SORT_MULTI_CORE) {
        return KEYS[strategy] + (options.quantises ? 20000 : 0) + 1000 * options.row_idx_type;
    }
    if (strategy == ROUTING_FULL_LOAD && options.quantises) {
        return QUANTISED_FULL_LOAD_KEY + (options.has_foreign_experts ? 10000 : 0) +
               1000 * options.smooth_type;
    }
    return KEYS[strategy];
}

routing_strategy tl_routing_strategy_of(uint64_t key) {
    routing_strategy strategy = ROUTING_EMPTY;
    while (strategy < TL_COUNT(KEYS) && KEYS[strategy] != key - key % STRATEGY_KEY_STEP) {
        strategy++;
    }
    return strategy < TL_COUNT(KEYS) ? strategy : ROUTING_FULL_LOAD; /* it has a second key */
}

const tl_layout *tl_routing_layout(const tl_op *op, const tl_compile_info *info, uint64_t key) {
    (void)op, (void)info;
    for (uint64_t smooth_type = NO_SMOOTHING; smooth_type <= SMOOTH_BY_EXPERT; smooth_type++) {
        for (uint64_t flags = 0; flags < 8; flags++) {
            key_options options = {flags & 1, flags >> 1 & 1, smooth_type, flags >> 2};
            if (key_of(tl_routing_strategy_of(key), options) == key) {
                return &tl_routing_tiling_layout;
            }
        }
    }
    return NULL;
}

static int64_t smooth_type_of(const tl_task *task, const routing_call *call) {
    if (!call->quantises || !call->has_scale) {
        return NO_SMOOTHING;
    }
    return task->request.inputs[ROUTING_SCALE].shape[0] == 1 ? SMOOTH_ALL_ALIKE : SMOOTH_BY_EXPERT;
}

static routing_tiling head_of(const tl_task *task, const routing_call *call, int64_t cores) {
    return (routing_tiling){
        .coreNum = cores,
        .n = call->tokens,
        .cols = call->columns,
        .k = call->top_k,
        .expertStart = call->first_local,
        .expertEnd = call->first_local + call->local_experts,
        .actualExpertNum = call->local_experts,
        .quantMode = tl_attr_integer(task, ROUTING_QUANT_MODE),
        .rowIdxType = tl_attr_integer(task, ROUTING_ROW_IDX_TYPE),
        .isInputScale = call->has_scale,
        .expertNum = call->experts,
        .expertTokensNumType = tl_attr_integer(task, ROUTING_COUNT_TYPE),
        .expertTokensNumFlag = tl_attr_integer(task, ROUTING_COUNT_FLAG),
        .ep = call->tokens > 0 && call->has_foreign_experts,
        .activeNum = task->request.outputs[ROUTING_EXPANDED_X].shape[0],
        .smoothType = smooth_type_of(task, call),
        .expertCountElements = call->tokens == 0 ? call->local_experts : 0,
        .expertCapacity = tl_attr_integer(task, ROUTING_EXPERT_CAPACITY),
    };
}

/* The vendor's guess at the tokens that a core's pairs touch. It can be one short. */
static int64_t guessed_rows(const routing_call *call, int64_t cores) {
    if (call->has_foreign_experts) {
        return 1;
    }
    return call->tokens / cores + (call->tokens % cores <= 1 ? 1 : 2);
}

static bool suits_full_load(const routing_call *call, const tl_vector_info *chip) {
    int64_t row_bytes =
        call->quantises
            ? 13 * tl_round_up(call->columns, 32) + 64
            : guessed_rows(call, chip->cores) * routing_row_bytes(call, call->columns) + 32;
    int64_t count_bytes = 2 * tl_whole_blocks(8 * call->experts);
    return routing_full_sort_bytes(call) + count_bytes + row_bytes + SPARE_BYTES < chip->ub_size;
}

/* With at most half of the experts local, it pays to drop the others' pairs and not to sort. */
static bool suits_counting(const routing_call *call) {
    return !call->quantises && call->tokens >= COUNTING_LEAST_TOKENS &&
           call->tokens <= COUNTING_MOST_TOKENS && 2 * call->local_experts <= call->experts &&
           call->experts <= COUNTING_MOST_EXPERTS;
}

static routing_strategy choose(const routing_call *call, const tl_vector_info *chip,
                               const routing_tiling *tiling, bool sorts_at_once) {
    if (sorts_at_once && suits_full_load(call, chip)) {
        return ROUTING_FULL_LOAD;
    }
    if (!suits_counting(call)) {
        return sorts_at_once ? ROUTING_SORT_ONE_CORE : ROUTING_SORT_MULTI_CORE;
    }
    tl_cut cores = tl_cut_among(call->tokens, chip->cores);
    bool is_resident =
        call->top_k == RESIDENT_TOP_K && tiling->expertTokensNumType == ROUTING_PLAIN_COUNTS &&
        call->local_experts <= RESIDENT_MOST_EXPERTS &&
        routing_resident_bytes(call, cores.count, cores.piece) + SPARE_BYTES <= chip->ub_size;
    return is_resident ? ROUTING_COUNTING_RESIDENT : ROUTING_COUNTING_STREAMED;
}

/* The counting kernels have no struct. The vendor writes over some fields of the copy stage. */
static bool plan_counting(const routing_call *call, const tl_vector_info *chip, bool is_streamed,
                          routing_copy *copy, tl_problem *problem) {
    tl_cut cores = tl_cut_among(call->tokens, chip->cores);
    copy->needCoreNum = cores.count;
    copy->perCoreIndicesElements = cores.piece;
    if (!is_streamed) {
        return true;
    }
    int64_t fixed_bytes =
        STREAMED_FIXED_BYTES + routing_tally_bytes(call) + (call->has_scale ? 64 : 0);
    int64_t slice_bytes = tl_round_down((chip->ub_size - fixed_bytes) / 2, TL_BLOCK_BYTES);
    if (slice_bytes < 1) {
        return routing_refuse_ub(chip, "counting_streamed",
                                 fixed_bytes + INT64_C(2) * TL_BLOCK_BYTES, problem);
    }
    int64_t widest = tl_min(slice_bytes, STREAMED_MOST_SLICE_BYTES) / call->bytes;
    tl_cut slices = tl_cut_up_to(call->columns, widest);
    copy->colsLoops = slices.count;
    copy->perLoopCols = slices.piece;
    copy->lastLoopCols = slices.last;
    return true;
}

static bool plan_pairs(const routing_call *call, const tl_vector_info *chip, routing_tiling *tiling,
                       routing_strategy *strategy, tl_problem *problem) {
    if (!tl_routing_plan_stages(call, chip, tiling, problem)) {
        return false;
    }
    bool sorts_at_once = call->pairs <= tiling->vbsComputeParamsOp.oneLoopMaxElements;
    /* It makes full_load drop foreign pairs before it sorts, but is set for any kernel. */
    tiling->gatherFirstFullload =
        sorts_at_once && call->tokens >= 100 && 8 * call->local_experts <= call->experts;
    *strategy = choose(call, chip, tiling, sorts_at_once);
    return !routing_counts(*strategy) ||
           plan_counting(call, chip, *strategy == ROUTING_COUNTING_STREAMED,
                         &tiling->gatherOutComputeParamsOp, problem);
}

/* What the stages hand to each other and, to quantise, a float32 row for each core. */
static int64_t own_workspace(const routing_call *call, int64_t cores) {
    return 28 * call->pairs + 64 * cores + 4 * call->local_experts + TL_BLOCK_BYTES +
           (call->quantises ? 4 * cores * call->columns : 0);
}

bool tl_routing_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    tl_vector_info chip = tl_vector_info_of(&task->info);
    routing_call call = routing_call_of(task);
    routing_tiling tiling = head_of(task, &call, chip.cores);
    routing_strategy strategy = ROUTING_EMPTY;
    bool has_pairs = call.pairs > 0;
    if (has_pairs && !plan_pairs(&call, &chip, &tiling, &strategy, problem)) {
        return false;
    }
    key_options options = {call.quantises, call.has_foreign_experts, (uint64_t)tiling.smoothType,
                           (uint64_t)tiling.rowIdxType};
    plan->strategy = tl_routing_strategies[strategy];
    plan->tiling_key = key_of(strategy, options);
    plan->block_dim = has_pairs ? chip.cores : 1;
    tl_add_workspace(plan,
                     TL_SYSTEM_WORKSPACE + (has_pairs ? own_workspace(&call, chip.cores) : 0));
    tl_store_fields(plan, &tl_routing_tiling_layout, &tiling);
    return true;
}
