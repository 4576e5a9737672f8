/* The descriptor. */
#include "core/kit/attr_rows.h"
#include "routing.h"

enum { MOST_EXPERTS = 10240 };

#define X_DTYPES (TL_FLOAT_DTYPES | TL_DTYPE(TL_INT8))

static const tl_support SUPPORTS[] = {
    {.family = tl_ascend_910b, .dtypes = X_DTYPES},
    {.family = tl_ascend_910_93, .dtypes = X_DTYPES},
    {.family = tl_ascend_950},
    {0},
};

static const tl_port INPUTS[] = {
    [ROUTING_X] = {.name = "x", .meaning = "a row for each token"},
    [ROUTING_EXPERT_IDX] = {.name = "expert_idx",
                            .meaning = "for each token, the numbers of its k experts",
                            .dtypes = TL_DTYPE(TL_INT32)},
    [ROUTING_SCALE] = {.name = "scale",
                       .meaning = "each token's scale or, with quant_mode 1, smoothing factors",
                       .dtypes = TL_DTYPE(TL_FLOAT32),
                       .optional = true},
    [ROUTING_OFFSET] = {.name = "offset",
                        .meaning = "not covered: the offset of static quantisation",
                        .dtypes = TL_DTYPE(TL_FLOAT32),
                        .optional = true},
};

static const tl_port OUTPUTS[] = {
    [ROUTING_EXPANDED_X] = {.name = "expanded_x",
                            .meaning = "a row for each pair of token and expert, sorted by expert"},
    [ROUTING_ROW_IDX] = {.name = "expanded_row_idx",
                         .meaning = "the order of the pairs, as row_idx_type says",
                         .dtypes = TL_DTYPE(TL_INT32)},
    [ROUTING_COUNTS] = {.name = "expert_tokens_count_or_cumsum",
                        .meaning = "the pairs of each local expert, with expert_tokens_num_flag",
                        .dtypes = TL_DTYPE(TL_INT64)},
    [ROUTING_EXPANDED_SCALE] = {.name = "expanded_scale",
                                .meaning = "the scale of each row of expanded_x",
                                .dtypes = TL_DTYPE(TL_FLOAT32)},
};

static const tl_choice DROP_PAD_MODES[] = {{"dropless", 0}, {"drop and pad", 1}, {0}};
static const tl_choice COUNT_TYPES[] = {{"running totals", ROUTING_RUNNING_TOTALS},
                                        {"counts", ROUTING_PLAIN_COUNTS},
                                        {"another form", ROUTING_OTHER_COUNTS},
                                        {0}};
static const tl_choice QUANT_MODES[] = {{"none", ROUTING_NO_QUANT},
                                        {"static", ROUTING_STATIC_QUANT},
                                        {"dynamic", ROUTING_DYNAMIC_QUANT},
                                        {0}};
static const tl_choice ROW_IDX_TYPES[] = {{"each pair's place", 0}, {"each place's pair", 1}, {0}};

static const tl_attr ATTRS[] = {
    [ROUTING_ACTIVE_NUM] = ATTR("active_num", "if positive, the most rows that are written",
                                INTEGER(-1, INT64_MAX), NUMBER(-1)),
    [ROUTING_EXPERT_CAPACITY] =
        ATTR("expert_capacity", "only copied into the tiling data", ANY_INTEGER, NUMBER(-1)),
    [ROUTING_EXPERT_NUM] = ATTR("expert_num", "the experts of all devices",
                                INTEGER(1, MOST_EXPERTS), .required = true),
    [ROUTING_DROP_PAD_MODE] =
        ATTR("drop_pad_mode", "only 0 is covered", NUMBERED(DROP_PAD_MODES), NUMBER(0)),
    [ROUTING_COUNT_TYPE] =
        ATTR("expert_tokens_num_type", "how the experts' pairs are given; 2 is not covered",
             NUMBERED(COUNT_TYPES), NUMBER(0)),
    [ROUTING_COUNT_FLAG] = ATTR("expert_tokens_num_flag", "whether the experts' pairs are counted",
                                BOOLEAN, FLAG(false)),
    [ROUTING_QUANT_MODE] =
        ATTR("quant_mode", "how the rows are quantised to int8; 0 is not covered",
             NUMBERED(QUANT_MODES), NUMBER(ROUTING_NO_QUANT)),
    [ROUTING_EXPERT_RANGE] =
        ATTR("active_expert_range", "[first, end] of this device's experts, or [] for all",
             .type = TL_INTEGERS, .default_value = {.kind = TL_INTEGERS}, .min = 0,
             .max = MOST_EXPERTS, .max_count = 2),
    [ROUTING_ROW_IDX_TYPE] =
        ATTR("row_idx_type", "what expanded_row_idx gives", NUMBERED(ROW_IDX_TYPES), NUMBER(0)),
};

static const tl_request EXAMPLE = {
    .input_count = 2,
    .inputs = {TL_TENSOR(TL_BFLOAT16, 4100, 7168), TL_TENSOR(TL_INT32, 4100, 8)},
    .attrs = {[ROUTING_EXPERT_NUM] = {.kind = TL_INTEGER, .integer = 256}},
};

/* No field holds the size of UB, so a plan for less needs no mending. */
static const tl_op_methods METHODS = {
    .prepare = tl_prepare_vector_info,
    .check = tl_routing_check,
    .plan = tl_routing_plan,
    .audit = tl_routing_audit,
    .layout = tl_routing_layout,
    .explain = tl_routing_explain,
    .work = tl_routing_work,
    .ladder = TL_LESS_UB,
    .least_ub_size = TL_LEAST_UB_SIZE / 2,
};

static const tl_op OP = {
    .name = "MoeInitRoutingV3",
    .summary = "Sorts the tokens' rows by expert, and may quantise them",
    .group = "moe",
    .launches_kernel = true,
    .supports = SUPPORTS,
    TL_INPUTS(INPUTS),
    TL_OUTPUTS(OUTPUTS),
    TL_ATTRS(ATTRS),
    .strategies = tl_routing_strategies,
    .refusals = TL_RULES(TL_TENSOR_REFUSALS, &tl_platform_not_covered, &tl_unsupported_platform,
                         &tl_bad_attr, &tl_variant_not_covered, &tl_unsupported_format,
                         &tl_unsupported_dtype, &tl_shape_mismatch, &tl_empty_tensor,
                         &tl_output_mismatch, &tl_ub_too_small),
    .findings = TL_RULES(&tl_routing_ub_overflow),
    .info_layout = &tl_vector_info_layout,
    .example = &EXAMPLE,
    .example_platform = "Ascend910B2",
    .methods = &METHODS,
};

TL_DEFINE_OP(tl_init_routing_ops, OP);
