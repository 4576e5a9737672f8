/* The refusals and the descriptor. */
#include "core/kit/attr_rows.h"
#include "rope.h"

enum { LAYOUT_BSND = 1, LAYOUT_TND = 4 };
enum { SIZE_BITS = 48, MOST_HEADS = 255 /* the most that one vector instruction repeats */ };

TL_DEFINE_REFUSAL(layout_mismatch, "An input's rank is not that of the layout");
TL_DEFINE_REFUSAL(unsupported_head_dim, "Unsupported head size");
TL_DEFINE_REFUSAL(too_many_heads, "Too many heads");

#define INFO(name) TL_FIELD(rope_info, name)
static const tl_field INFO_FIELDS[] = {INFO(cores), INFO(ub_size)};
static const tl_layout INFO_LAYOUT = TL_LAYOUT(rope_info, INFO_FIELDS);

static void prepare(const tl_op *op, const tl_platform *platform, tl_compile_info *info) {
    (void)op;
    rope_info prepared = {platform->vector_cores, platform->ub_size + tl_reserved_bytes(platform)};
    rope_info_store(&prepared, info);
}

static bool check_dtypes(const tl_task *task, tl_problem *problem) {
    return tl_check_supported_dtype(task, problem) &&
           tl_check_same_dtype(task, ROPE_KEY, ROPE_QUERY, problem) &&
           tl_check_same_dtype(task, ROPE_COS, ROPE_QUERY, problem) &&
           tl_check_same_dtype(task, ROPE_SIN, ROPE_QUERY, problem);
}

static bool check_ranks(const tl_task *task, tl_problem *problem) {
    bool is_tnd = tl_attr_integer(task, ROPE_LAYOUT) == LAYOUT_TND;
    for (int i = ROPE_QUERY; i <= ROPE_SIN; i++) {
        const tl_tensor *tensor = &task->request.inputs[i];
        if (tensor->rank != (is_tnd ? 3 : 4)) {
            return TL_REFUSE(problem, &tl_layout_mismatch, tl_at_input(i, "shape"),
                             "{} is {}, but layout {}", task->request.op->inputs[i].name, tensor,
                             is_tnd ? "4 (TND) needs 3 dims; 4 dims need layout 1 (BSND)"
                                    : "1 (BSND) needs 4 dims; 3 dims need layout 4 (TND)");
        }
    }
    return true;
}

static bool check_input_shapes(const tl_task *task, tl_problem *problem) {
    const tl_tensor *inputs = task->request.inputs;
    tl_tensor key = tl_tensor_like(&inputs[ROPE_QUERY], inputs[ROPE_KEY].dtype);
    tl_tensor cos = key;
    key.shape[key.rank - 2] = rope_heads(&inputs[ROPE_KEY]);
    cos.shape[cos.rank - 2] = 1;
    cos.shape[cos.rank - 1] = rope_head_size(&inputs[ROPE_COS]);
    return tl_check_shape_is(task, ROPE_KEY, &key, "query with heads of its own", problem) &&
           tl_check_shape_is(task, ROPE_COS, &cos, "one head for each token of query", problem) &&
           tl_check_shape_is(task, ROPE_SIN, &cos, "the shape of cos", problem);
}

static bool check_heads(const tl_task *task, tl_problem *problem) {
    const tl_tensor *inputs = task->request.inputs;
    int64_t size = rope_head_size(&inputs[ROPE_QUERY]);
    int64_t rotated = rope_head_size(&inputs[ROPE_COS]);
    bool size_is_known = size == 64 || size == 128;
    if (!size_is_known || (rotated != size && rotated != 64)) {
        return TL_REFUSE(problem, &tl_unsupported_head_dim,
                         tl_at_input(size_is_known ? ROPE_COS : ROPE_QUERY, "shape"),
                         "cos rotates {} of the {} elements of a head, but it must be 128 of 128, "
                         "64 of 128 or 64 of 64",
                         rotated, size);
    }
    int64_t query_heads = rope_heads(&inputs[ROPE_QUERY]);
    int64_t key_heads = rope_heads(&inputs[ROPE_KEY]);
    return query_heads + key_heads <= MOST_HEADS ||
           TL_REFUSE(problem, &tl_too_many_heads, tl_at_input(ROPE_QUERY, "shape"),
                     "query has {} and key has {}, but together they may have at most {}",
                     tl_show_count(query_heads, "head"), key_heads, MOST_HEADS);
}

static bool check(tl_task *task, tl_problem *problem) {
    return tl_check_arity(task, problem) && tl_check_shapes_below(task, SIZE_BITS, problem) &&
           tl_check_support(task, problem) && check_dtypes(task, problem) &&
           tl_check_formats(task, TL_FORMAT(TL_ND), problem) && tl_check_attrs(task, problem) &&
           check_ranks(task, problem) && tl_check_none_empty(task, problem) &&
           check_input_shapes(task, problem) && check_heads(task, problem) &&
           tl_resolve_in_place(task, 0, ROPE_QUERY, problem) &&
           tl_resolve_in_place(task, 1, ROPE_KEY, problem);
}

static const tl_support SUPPORTS[] = {
    {.family = tl_ascend_310p, .dtypes = TL_IEEE_DTYPES},
    {.family = tl_ascend_910b, .dtypes = TL_FLOAT_DTYPES},
    {.family = tl_ascend_910_93, .dtypes = TL_FLOAT_DTYPES},
    {.family = tl_ascend_950},
    {.family = tl_mc62cm12a},
    {.family = tl_kirin_x90},
    {.family = tl_kirin_9030},
    {0},
};

static const tl_port INPUTS[] = {
    [ROPE_QUERY] = {.name = "query", .meaning = "the dims of the tokens, then heads and head size"},
    [ROPE_KEY] = {.name = "key", .meaning = "as query, with heads of its own"},
    [ROPE_COS] = {.name = "cos", .meaning = "for each token, one head as long as the rotated part"},
    [ROPE_SIN] = {.name = "sin", .meaning = "as cos"},
};

static const tl_port OUTPUTS[] = {
    {.name = "query", .meaning = "the input, rotated in place"},
    {.name = "key", .meaning = "the input, rotated in place"},
};

static const tl_choice LAYOUTS[] = {{"BSND", LAYOUT_BSND}, {"TND", LAYOUT_TND}, {0}};
static const tl_choice ROTARY_MODES[] = {{"half", 0}, {0}};

static const tl_attr ATTRS[] = {
    [ROPE_LAYOUT] = ATTR("layout", "whether the tokens have two dims (BSND) or one (TND)",
                         NUMBERED(LAYOUTS), NUMBER(LAYOUT_BSND)),
    [ROPE_ROTARY_MODE] =
        ATTR("rotary_mode", "pairs each element with the one half a rotated part away",
             ONE_OF(ROTARY_MODES), WORD("half")),
};

static const tl_request EXAMPLE = {
    .input_count = 4,
    .inputs = {TL_TENSOR(TL_FLOAT16, 1, 1000, 32, 128), TL_TENSOR(TL_FLOAT16, 1, 1000, 8, 128),
               TL_TENSOR(TL_FLOAT16, 1, 1000, 1, 128), TL_TENSOR(TL_FLOAT16, 1, 1000, 1, 128)},
};

static const tl_op_methods METHODS = {
    .prepare = prepare,
    .check = check,
    .plan = tl_rope_plan,
    .audit = tl_no_known_faults,
    .layout = tl_rope_layout,
    .explain = tl_rope_explain,
    .work = tl_rope_work,
};

static const tl_op OP = {
    .name = "ApplyRotaryPosEmb",
    .summary = "Applies the rotary position embedding to query and key",
    .group = "attention",
    .launches_kernel = true,
    .supports = SUPPORTS,
    TL_INPUTS(INPUTS),
    TL_OUTPUTS(OUTPUTS),
    TL_ATTRS(ATTRS),
    .strategies = tl_rope_strategies,
    .refusals =
        TL_RULES(TL_TENSOR_REFUSALS, &tl_platform_not_covered, &tl_unsupported_platform,
                 &tl_unsupported_dtype, &tl_unsupported_format, &tl_bad_attr, &tl_layout_mismatch,
                 &tl_empty_tensor, &tl_shape_mismatch, &tl_unsupported_head_dim, &tl_too_many_heads,
                 &tl_output_mismatch, &tl_ub_too_small),
    .findings = TL_NO_RULES,
    .info_layout = &INFO_LAYOUT,
    .example = &EXAMPLE,
    .example_platform = "Ascend910B2",
    .methods = &METHODS,
};

TL_DEFINE_OP(tl_apply_rotary_pos_emb_ops, OP);
