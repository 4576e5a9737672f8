/* The refusals. */
#include "core/kit/axes.h"
#include "routing.h"

/* Our own limit on the pairs and on a row. It also bounds the search for the sort's shares. */
enum { MOST_ITEMS = 1 << 24 };

/* After it, the range has both ends. */
static bool check_range(tl_task *task, tl_problem *problem) {
    tl_value *range = &task->request.attrs[ROUTING_EXPERT_RANGE];
    int64_t experts = tl_attr_integer(task, ROUTING_EXPERT_NUM);
    if (range->count == 0) {
        *range = (tl_value){.kind = TL_INTEGERS, .count = 2, .items = {0, experts}};
    }
    return (range->count == 2 && range->items[0] < range->items[1] && range->items[1] <= experts) ||
           TL_REFUSE(problem, &tl_bad_attr, tl_at_attr(task, ROUTING_EXPERT_RANGE),
                     "active_expert_range is {}, but it must be [] for all experts, or [first,end] "
                     "with first below end, and end at most expert_num, {}",
                     tl_show_value(range), experts);
}

static bool check_is_not(const tl_task *task, int attr, int64_t value, const char *covered,
                         tl_problem *problem) {
    const tl_attr *schema = &task->request.op->attrs[attr];
    return tl_attr_integer(task, attr) != value ||
           TL_REFUSE(
               problem, &tl_variant_not_covered, tl_at_attr(task, attr),
               "{} is {} ({}); the vendor's code for that is open, but tilingd covers only {}",
               schema->name, value, tl_choice_value(schema, value).text, covered);
}

static bool check_variant(const tl_task *task, tl_problem *problem) {
    const int64_t *range = task->request.attrs[ROUTING_EXPERT_RANGE].items;
    bool are_all_local = range[1] - range[0] == tl_attr_integer(task, ROUTING_EXPERT_NUM);
    bool quantises = tl_attr_integer(task, ROUTING_QUANT_MODE) == ROUTING_DYNAMIC_QUANT;
    return check_is_not(task, ROUTING_DROP_PAD_MODE, 1, "0", problem) &&
           check_is_not(task, ROUTING_COUNT_TYPE, ROUTING_OTHER_COUNTS, "0 and 1", problem) &&
           check_is_not(task, ROUTING_QUANT_MODE, ROUTING_STATIC_QUANT, "-1 and 1", problem) &&
           (!tl_is_present(&task->request.inputs[ROUTING_OFFSET]) ||
            TL_REFUSE(problem, &tl_variant_not_covered, tl_at_input(ROUTING_OFFSET, NULL),
                      "offset is given, which belongs to static quantisation; the vendor's code "
                      "for that is open, but tilingd covers only requests without it")) &&
           (quantises || are_all_local ||
            check_is_not(task, ROUTING_ROW_IDX_TYPE, 1,
                         "0, unless quant_mode is 1 or active_expert_range has all experts",
                         problem));
}

static bool check_dtypes(const tl_task *task, tl_problem *problem) {
    return tl_check_port_dtypes(task, problem) &&
           (task->request.inputs[ROUTING_X].dtype != TL_INT8 ||
            tl_attr_integer(task, ROUTING_QUANT_MODE) == ROUTING_NO_QUANT ||
            TL_REFUSE(problem, &tl_unsupported_dtype, tl_at_input(ROUTING_X, "dtype"),
                      "x is int8, but with quant_mode 1 it must be {}",
                      tl_show_dtypes(TL_FLOAT_DTYPES)));
}

static bool check_tokens(const tl_task *task, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[ROUTING_X];
    const tl_tensor *choices = &task->request.inputs[ROUTING_EXPERT_IDX];
    if (!tl_check_rank(task, ROUTING_X, 2, "[tokens, hidden]", problem)) {
        return false;
    }
    return (choices->rank == 2 && choices->shape[0] == x->shape[0]) ||
           TL_REFUSE(problem, &tl_shape_mismatch, tl_at_input(ROUTING_EXPERT_IDX, "shape"),
                     "expert_idx is {}, but it must be [tokens, k], and x has {}", choices,
                     tl_show_count(x->shape[0], "token"));
}

static bool check_scale(const tl_task *task, const routing_call *call, tl_problem *problem) {
    const tl_tensor *scale = &task->request.inputs[ROUTING_SCALE];
    if (!call->has_scale) {
        return true;
    }
    if (!call->quantises) {
        const tl_tensor wanted = TL_TENSOR(TL_FLOAT32, call->tokens);
        return tl_check_shape_is(task, ROUTING_SCALE, &wanted, "[tokens]", problem);
    }
    return (scale->rank == 2 && scale->shape[1] == call->columns &&
            (scale->shape[0] == 1 || scale->shape[0] == call->local_experts)) ||
           TL_REFUSE(problem, &tl_shape_mismatch, tl_at_input(ROUTING_SCALE, "shape"),
                     "scale is {}, but with quant_mode 1 it must be [1,{}], or [{},{}] with a row "
                     "for each local expert",
                     scale, call->columns, call->local_experts, call->columns);
}

static bool check_limit(const tl_task *task, int input, int64_t count, const char *items,
                        tl_problem *problem) {
    return count <= MOST_ITEMS ||
           TL_REFUSE(problem, &tl_shape_too_large, tl_at_input(input, "shape"),
                     "{} {} has {} {}, but tilingd accepts at most 2^24 ({})",
                     task->request.op->inputs[input].name, &task->request.inputs[input], count,
                     items, MOST_ITEMS);
}

/* Counts that are not wanted may have any shape. The answer repeats it, so the cache needs it. */
static tl_tensor inferred_counts(tl_task *task, const routing_call *call) {
    if (tl_attr_integer(task, ROUTING_COUNT_FLAG)) {
        return (tl_tensor)TL_TENSOR(TL_INT64, call->local_experts);
    }
    tl_tensor counts = {.dtype = TL_INT64};
    if (task->request.outputs_given) {
        counts = tl_tensor_like(&task->request.outputs[ROUTING_COUNTS], TL_INT64);
        counts.format = TL_ND;
        task->outputs_matter = counts.rank > 0;
    }
    return counts;
}

static bool check_outputs(tl_task *task, const routing_call *call, tl_problem *problem) {
    int64_t cap = tl_attr_integer(task, ROUTING_ACTIVE_NUM);
    int64_t rows = cap > 0 ? tl_min(cap, call->pairs) : call->pairs;
    tl_dtype dtype = call->quantises ? TL_INT8 : task->request.inputs[ROUTING_X].dtype;
    const tl_tensor expanded = TL_TENSOR(dtype, rows, call->columns);
    const tl_tensor places = TL_TENSOR(TL_INT32, call->pairs);
    const tl_tensor counts = inferred_counts(task, call);
    const tl_tensor scales = TL_TENSOR(TL_FLOAT32, rows);
    return tl_resolve_output(task, ROUTING_EXPANDED_X, &expanded, problem) &&
           tl_resolve_output(task, ROUTING_ROW_IDX, &places, problem) &&
           tl_resolve_output(task, ROUTING_COUNTS, &counts, problem) &&
           tl_resolve_output(task, ROUTING_EXPANDED_SCALE, &scales, problem);
}

/* A batch of no tokens is answered. */
static bool check_call(tl_task *task, tl_problem *problem) {
    routing_call call = routing_call_of(task);
    return check_scale(task, &call, problem) && tl_check_last_dim(task, ROUTING_X, problem) &&
           tl_check_last_dim(task, ROUTING_EXPERT_IDX, problem) &&
           check_limit(task, ROUTING_EXPERT_IDX, call.pairs, "elements", problem) &&
           check_limit(task, ROUTING_X, call.columns, "columns", problem) &&
           check_outputs(task, &call, problem);
}

bool tl_routing_check(tl_task *task, tl_problem *problem) {
    return tl_check_arity(task, problem) && tl_check_shapes(task, problem) &&
           tl_check_support(task, problem) && tl_check_attrs(task, problem) &&
           check_range(task, problem) && check_variant(task, problem) &&
           tl_check_formats(task, TL_FORMAT(TL_ND), problem) && check_dtypes(task, problem) &&
           check_tokens(task, problem) && check_call(task, problem);
}
