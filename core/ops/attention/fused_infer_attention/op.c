/* The descriptor. */
#include "core/kit/attr_rows.h"
#include "fia.h"

#define INFO(name) TL_FIELD(fia_info, name)
static const tl_field INFO_FIELDS[] = {INFO(cube_cores), INFO(l2_size)};
static const tl_layout INFO_LAYOUT = TL_LAYOUT(fia_info, INFO_FIELDS);

static void prepare(const tl_op *op, const tl_platform *platform, tl_compile_info *info) {
    (void)op;
    fia_info_store(&(fia_info){platform->cube_cores, platform->l2_size}, info);
}

static bool make_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    fia_call call = tl_fia_call(task);
    plan->schedule_mode = 1; /* all cores start together */
    if (!call.balanced) {
        return tl_fia_plan_plain(task, &call, plan, problem);
    }
    tl_fia_plan_balanced(task, &call, plan);
    return true;
}

/* Fewer cores cut a task into fewer parts. One at a time, so that a repair gives up least. */
static bool drop_core(const tl_task *task, tl_task *smaller) {
    (void)task;
    fia_info info = fia_info_of(&smaller->info);
    info.cube_cores--;
    fia_info_store(&info, &smaller->info);
    return info.cube_cores > 0;
}

static const tl_support SUPPORTS[] = {
    {.family = tl_ascend_910b, .dtypes = TL_HALF_DTYPES},
    {.family = tl_ascend_910_93, .dtypes = TL_HALF_DTYPES},
    {.family = tl_ascend_950},
    {.family = tl_mc62cm12a},
    {0},
};

/* clang-format off */
#define UNCOVERED_INPUT(port) {.name = #port, .meaning = "not covered: leave it out", .optional = true}
/* clang-format on */

/* Views are read only to be refused. */
static const tl_port INPUTS[] = {
    [FIA_QUERY] = {.name = "query",
                   .meaning = "the query tokens; [tokens, heads, head size] in TND",
                   .reads_view = true},
    [FIA_KEY] = {.name = "key",
                 .meaning = "[keys, key heads, head size], or with block_table [pages, block_size, "
                            "key heads * head size]",
                 .list = true,
                 .reads_view = true},
    [FIA_VALUE] = {.name = "value",
                   .meaning = "of the shape of key",
                   .list = true,
                   .reads_view = true},
    UNCOVERED_INPUT(pse_shift),
    [FIA_MASK] = {.name = "atten_mask",
                  .meaning = "[2048, 2048] for any lengths, with sparse_mode 3 or 4",
                  .dtypes = TL_DTYPE(TL_BOOL) | TL_DTYPE(TL_INT8) | TL_DTYPE(TL_UINT8),
                  .optional = true,
                  .reads_view = true},
    [FIA_QUERY_LENGTHS] = {.name = "actual_seq_lengths",
                           .meaning = "running totals of the sequences' query tokens",
                           .dtypes = TL_DTYPE(TL_INT64),
                           .optional = true,
                           .constant = true,
                           .reads_view = true},
    [FIA_KEY_LENGTHS] = {.name = "actual_seq_lengths_kv",
                         .meaning = "each sequence's keys, or without block_table their running "
                                    "totals",
                         .dtypes = TL_DTYPE(TL_INT64),
                         .optional = true,
                         .constant = true,
                         .reads_view = true},
    UNCOVERED_INPUT(dequant_scale1),
    UNCOVERED_INPUT(quant_scale1),
    UNCOVERED_INPUT(dequant_scale2),
    UNCOVERED_INPUT(quant_scale2),
    UNCOVERED_INPUT(quant_offset2),
    UNCOVERED_INPUT(antiquant_scale),
    UNCOVERED_INPUT(antiquant_offset),
    [FIA_BLOCK_TABLE] = {.name = "block_table",
                         .meaning = "for each sequence, a row of the pages that hold its keys",
                         .dtypes = TL_DTYPE(TL_INT32),
                         .optional = true,
                         .reads_view = true},
    UNCOVERED_INPUT(query_padding_size),
    UNCOVERED_INPUT(kv_padding_size),
    UNCOVERED_INPUT(key_antiquant_scale),
    UNCOVERED_INPUT(key_antiquant_offset),
    UNCOVERED_INPUT(value_antiquant_scale),
    UNCOVERED_INPUT(value_antiquant_offset),
    UNCOVERED_INPUT(key_shared_prefix),
    UNCOVERED_INPUT(value_shared_prefix),
    UNCOVERED_INPUT(actual_shared_prefix_len),
    [FIA_QUERY_ROPE] = {.name = "query_rope",
                        .meaning = "DeepSeek's rotated part of query: as query, with heads of 64",
                        .optional = true,
                        .reads_view = true},
    [FIA_KEY_ROPE] = {.name = "key_rope",
                      .meaning = "DeepSeek's rotated part of key: as key, with heads of 64",
                      .optional = true,
                      .reads_view = true},
    UNCOVERED_INPUT(key_rope_antiquant_scale),
    UNCOVERED_INPUT(dequant_scale_query),
    [FIA_SINK] = {.name = "learnable_sink",
                  .meaning = "for each query head, one more score that enters the softmax",
                  .optional = true,
                  .reads_view = true},
    UNCOVERED_INPUT(q_start_idx),
    UNCOVERED_INPUT(kv_start_idx),
};

static const tl_port OUTPUTS[] = {
    [FIA_ATTENTION_OUT] = {.name = "attention_out",
                           .meaning = "softmax(scale * query * key^T + mask) * value"},
    [FIA_SOFTMAX_LSE] = {.name = "softmax_lse",
                         .meaning = "each row's log-sum-exp; empty without softmax_lse_flag",
                         .dtypes = TL_DTYPE(TL_FLOAT32)},
};

static const tl_choice LAYOUTS[] = {
    {"TND", FIA_TND},
    {"TND_NTD", FIA_TND_NTD},
    {"BNSD", FIA_BNSD},
    {"BNSD_NBSD", FIA_BNSD_NBSD},
    {"BSND", FIA_BSND},
    {"BSND_NBSD", FIA_BSND_NBSD},
    {0},
};

#define UNCOVERED_ATTR(attr) ATTR(#attr, "only 0 is covered", ANY_INTEGER, NUMBER(0))

static const tl_attr ATTRS[] = {
    [FIA_NUM_HEADS] = ATTR("num_heads", "the query heads", INTEGER(1, INT64_MAX), .required = true),
    [FIA_SCALE] = ATTR("scale", "multiplies the scores", ANY_REAL, DECIMAL(1)),
    [FIA_PRE_TOKENS] = ATTR("pre_tokens", "a window's reach back", ANY_INTEGER, NUMBER(INT32_MAX)),
    [FIA_NEXT_TOKENS] =
        ATTR("next_tokens", "a window's reach ahead", ANY_INTEGER, NUMBER(INT32_MAX)),
    [FIA_INPUT_LAYOUT] = ATTR("input_layout",
                              "the dims of query, then of attention_out; only MLA takes another "
                              "than TND, and the default is not covered",
                              OPEN(LAYOUTS), WORD("BSH")),
    [FIA_NUM_KEY_VALUE_HEADS] =
        ATTR("num_key_value_heads", "the key heads; the default is not covered",
             INTEGER(0, INT64_MAX), NUMBER(0)),
    [FIA_SPARSE_MODE] =
        ATTR("sparse_mode", "0 no mask, 3 causal, 4 window", ANY_INTEGER, NUMBER(0)),
    [FIA_INNER_PRECISE] =
        ATTR("inner_precise", "send 0, as servers do; 1 is covered only with rope inputs",
             ANY_INTEGER, NUMBER(1)),
    [FIA_BLOCK_SIZE] =
        ATTR("block_size", "with block_table, the keys in a page", ANY_INTEGER, NUMBER(0)),
    [FIA_ANTIQUANT_MODE] = UNCOVERED_ATTR(antiquant_mode),
    [FIA_SOFTMAX_LSE_FLAG] =
        ATTR("softmax_lse_flag", "whether softmax_lse is written", BOOLEAN, FLAG(false)),
    [FIA_KEY_ANTIQUANT_MODE] = UNCOVERED_ATTR(key_antiquant_mode),
    [FIA_VALUE_ANTIQUANT_MODE] = UNCOVERED_ATTR(value_antiquant_mode),
    [FIA_QUERY_QUANT_MODE] = UNCOVERED_ATTR(query_quant_mode),
    [FIA_PSE_TYPE] = UNCOVERED_ATTR(pse_type),
    [FIA_OUT_DTYPE] = UNCOVERED_ATTR(out_dtype),
};

/* clang-format off */
#define LENGTHS(...)                                                                               \
    {.dtype = TL_INT64, .rank = 1, .shape = {3}, .const_count = 3, .const_value = {__VA_ARGS__}}
/* clang-format on */

static const tl_request EXAMPLE = {
    .input_count = FIA_BLOCK_TABLE + 1,
    .inputs = {[FIA_QUERY] = TL_TENSOR(TL_BFLOAT16, 3, 16, 128),
               [FIA_KEY] = TL_TENSOR(TL_BFLOAT16, 512, 128, 256),
               [FIA_VALUE] = TL_TENSOR(TL_BFLOAT16, 512, 128, 256),
               [FIA_MASK] = TL_TENSOR(TL_INT8, FIA_MASK_SIDE, FIA_MASK_SIDE),
               [FIA_QUERY_LENGTHS] = LENGTHS(1, 2, 3),
               [FIA_KEY_LENGTHS] = LENGTHS(6000, 300, 2500),
               [FIA_BLOCK_TABLE] = TL_TENSOR(TL_INT32, 3, 64)},
    .attrs = {[FIA_NUM_HEADS] = {.kind = TL_INTEGER, .integer = 16},
              [FIA_SCALE] = {.kind = TL_REAL, .real = 0.125},
              [FIA_INPUT_LAYOUT] = {.kind = TL_STRING, .text = "TND"},
              [FIA_NUM_KEY_VALUE_HEADS] = {.kind = TL_INTEGER, .integer = 2},
              [FIA_SPARSE_MODE] = {.kind = TL_INTEGER, .integer = FIA_CAUSAL},
              [FIA_INNER_PRECISE] = {.kind = TL_INTEGER, .integer = 0},
              [FIA_BLOCK_SIZE] = {.kind = TL_INTEGER, .integer = 128}},
};

static const tl_op_methods METHODS = {
    .prepare = prepare,
    .check = tl_fia_check,
    .plan = make_plan,
    .audit = tl_fia_audit,
    .layout = tl_fia_layout,
    .explain = tl_fia_explain,
    .work = tl_fia_work,
    .shrink = drop_core,
};

static const tl_op OP = {
    .name = "FusedInferAttentionScore",
    .summary = "Attention for a batch of sequences of unequal length",
    .group = "attention",
    .launches_kernel = true,
    .unit = TL_CUBE_CORES,
    .work_meaning = "rows times keys",
    .supports = SUPPORTS,
    TL_INPUTS(INPUTS),
    TL_OUTPUTS(OUTPUTS),
    TL_ATTRS(ATTRS),
    .strategies = tl_fia_strategies,
    .refusals =
        TL_RULES(TL_TENSOR_REFUSALS, &tl_unsupported_platform, &tl_platform_not_covered,
                 &tl_bad_attr, &tl_unsupported_format, &tl_variant_not_covered, &tl_missing_input,
                 &tl_unsupported_dtype, &tl_empty_tensor, &tl_unsupported_heads, &tl_shape_mismatch,
                 &tl_bad_seq_lengths, &tl_output_mismatch),
    .findings = TL_RULES(&tl_fia_merge_overflow),
    .info_layout = &INFO_LAYOUT,
    .example = &EXAMPLE,
    .example_platform = "Ascend910B3",
    .methods = &METHODS,
};

TL_DEFINE_OP(tl_fused_infer_attention_ops, OP);
