/*
 * MoeInitRoutingV3 sends tokens to their experts. A token and one of its k experts are a "pair".
 * The operator sorts the pairs by expert, copies each pair's row of x to its sorted place, and
 * counts each expert's pairs. It may quantise the rows on the way. A device may hold only a range
 * of the experts, the local ones; the other pairs are not copied.
 *
 * The general kernel runs four stages with barriers between them: sort, count, index and copy.
 * The vendor always plans them all, and may then choose a fused kernel that ignores most of that.
 */
#ifndef CORE_OPS_ROUTING_H
#define CORE_OPS_ROUTING_H

#include "core/kit/vector_kernel.h"
#include "tiling.h"

enum { ROUTING_X, ROUTING_EXPERT_IDX, ROUTING_SCALE, ROUTING_OFFSET };
enum { ROUTING_EXPANDED_X, ROUTING_ROW_IDX, ROUTING_COUNTS, ROUTING_EXPANDED_SCALE };
enum {
    ROUTING_ACTIVE_NUM,
    ROUTING_EXPERT_CAPACITY,
    ROUTING_EXPERT_NUM,
    ROUTING_DROP_PAD_MODE,
    ROUTING_COUNT_TYPE,
    ROUTING_COUNT_FLAG,
    ROUTING_QUANT_MODE,
    ROUTING_EXPERT_RANGE,
    ROUTING_ROW_IDX_TYPE,
};
enum { ROUTING_RUNNING_TOTALS, ROUTING_PLAIN_COUNTS, ROUTING_OTHER_COUNTS };
enum { ROUTING_NO_QUANT = -1, ROUTING_STATIC_QUANT, ROUTING_DYNAMIC_QUANT };

typedef enum {
    ROUTING_EMPTY,
    ROUTING_FULL_LOAD,
    ROUTING_COUNTING_RESIDENT,
    ROUTING_COUNTING_STREAMED,
    ROUTING_SORT_ONE_CORE,
    ROUTING_SORT_MULTI_CORE,
} routing_strategy;

/* These kernels take whole tokens, and place the local pairs by counting them. */
static inline bool routing_counts(routing_strategy strategy) {
    return strategy == ROUTING_COUNTING_RESIDENT || strategy == ROUTING_COUNTING_STREAMED;
}

enum { ROUTING_SORT_RUN = 32 }; /* the pairs that the sort takes at a time */

TL_TILING(routing_tiling)

/* What a checked request asks for. */
typedef struct {
    int64_t tokens, columns, top_k, pairs;
    int64_t bytes; /* of an element of x */
    int64_t experts, first_local, local_experts;
    bool has_foreign_experts;
    bool quantises, has_scale;
} routing_call;

static inline routing_call routing_call_of(const tl_task *task) {
    const tl_tensor *inputs = task->request.inputs;
    const int64_t *range = task->request.attrs[ROUTING_EXPERT_RANGE].items;
    routing_call call = {
        .tokens = inputs[ROUTING_X].shape[0],
        .columns = inputs[ROUTING_X].shape[1],
        .top_k = inputs[ROUTING_EXPERT_IDX].shape[1],
        .bytes = tl_element_bytes(&inputs[ROUTING_X]),
        .experts = tl_attr_integer(task, ROUTING_EXPERT_NUM),
        .first_local = range[0],
        .local_experts = range[1] - range[0],
        .quantises = tl_attr_integer(task, ROUTING_QUANT_MODE) == ROUTING_DYNAMIC_QUANT,
        .has_scale = tl_is_present(&inputs[ROUTING_SCALE]),
    };
    call.pairs = call.tokens * call.top_k;
    call.has_foreign_experts = call.local_experts < call.experts;
    return call;
}

/* The bytes in UB of `columns` elements of a row of x. */
static inline int64_t routing_row_bytes(const routing_call *call, int64_t columns) {
    return tl_whole_blocks(call->bytes * columns);
}

/* The buffers in which full_load sorts all the pairs. */
static inline int64_t routing_full_sort_bytes(const routing_call *call) {
    return 36 * tl_round_up(call->pairs, ROUTING_SORT_RUN);
}

/* The counting kernels keep lines of an int32 for each local expert. */
static inline int64_t routing_tally_bytes(const routing_call *call) {
    return tl_whole_blocks(4 * call->local_experts);
}

/* The buffer for the output that counts the pairs of each local expert. */
static inline int64_t routing_count_bytes(const routing_call *call) {
    return tl_whole_blocks(8 * call->local_experts);
}

/* The one buffer of counting_resident, where each of `cores` keeps all of its `tokens`. */
static inline int64_t routing_resident_bytes(const routing_call *call, int64_t cores,
                                             int64_t tokens) {
    int64_t token_bytes = routing_row_bytes(call, call->columns) + 96 + (call->has_scale ? 32 : 0);
    return tokens * token_bytes + 128 * tl_round_up(tokens, 8) + 3 * tl_round_up(tokens, 32) +
           routing_tally_bytes(call) * (cores + 2) + routing_count_bytes(call);
}

/* How the copy stage deals the pairs, except for the counting kernels. */
static inline tl_cut routing_copying_cores(const routing_copy *copy) {
    return (tl_cut){copy->perCoreIndicesElements, copy->needCoreNum, copy->lastCoreIndicesElements};
}

/* ub_too_small. `need` is what there is no room for. */
static inline bool routing_refuse_ub(const tl_vector_info *chip, const char *need,
                                     int64_t least_ub_size, tl_problem *problem) {
    return TL_REFUSE(problem, &tl_ub_too_small, tl_at_key("platform", "ub_size"),
                     "ub_size is {}, but {} needs at least {} for this request", chip->ub_size,
                     need, least_ub_size);
}

/* check.c */
bool tl_routing_check(tl_task *task, tl_problem *problem);

/* stages.c: fills the structures of all stages, for a call that has pairs. */
bool tl_routing_plan_stages(const routing_call *call, const tl_vector_info *chip,
                            routing_tiling *tiling, tl_problem *problem);

/* plan.c */
extern const char *const tl_routing_strategies[];
routing_strategy tl_routing_strategy_of(uint64_t key);
bool tl_routing_plan(const tl_task *task, tl_plan *plan, tl_problem *problem);
const tl_layout *tl_routing_layout(const tl_op *op, const tl_compile_info *info, uint64_t key);

/* buffers.c */
extern const tl_rule tl_routing_ub_overflow;
void tl_routing_list_buffers(const tl_task *task, const tl_plan *plan, tl_memory *ub);
void tl_routing_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit);

/* explain.c */
void tl_routing_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                        tl_text *summary);
void tl_routing_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                     tl_text *part);

#endif
