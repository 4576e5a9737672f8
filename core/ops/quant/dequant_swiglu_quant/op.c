/* The descriptors: CANN's operator, and vllm-ascend's copy. */
#include "core/kit/attr_rows.h"
#include "dsq.h"

static const tl_support CANN_SUPPORTS[] = {
    {.family = tl_ascend_910b, .dtypes = TL_DTYPE(TL_INT32)},
    {.family = tl_ascend_910_93, .dtypes = TL_DTYPE(TL_INT32)},
    {.family = tl_ascend_950},
    {.family = tl_kirin_x90},
    {.family = tl_kirin_9030},
    {0},
};

static const tl_support VLLM_SUPPORTS[] = {
    {.family = tl_ascend_910b, .dtypes = TL_DTYPE(TL_INT32)},
    {.family = tl_ascend_910_93, .dtypes = TL_DTYPE(TL_INT32)},
    {0},
};

#define OPTIONAL(port, dtype, text)                                                                \
    { .name = (port), .meaning = (text), .dtypes = TL_DTYPE(dtype), .optional = true }

static const tl_port INPUTS[] = {
    [DSQ_X] = {.name = "x", .meaning = "a matmul's result, whose rows are cut into halves"},
    [DSQ_WEIGHT_SCALE] = OPTIONAL("weight_scale", TL_FLOAT32,
                                  "needed: for each group, a factor for each column of x"),
    [DSQ_ACTIVATION_SCALE] = OPTIONAL("activation_scale", TL_FLOAT32, "a factor for each row"),
    [DSQ_BIAS] = OPTIONAL("bias", TL_FLOAT32, "not covered"),
    [DSQ_QUANT_SCALE] =
        OPTIONAL("quant_scale", TL_FLOAT32, "for each group, a factor for each column of y"),
    [DSQ_QUANT_OFFSET] = OPTIONAL("quant_offset", TL_FLOAT32, "not covered"),
    [DSQ_GROUP_INDEX] = OPTIONAL("group_index", TL_INT64, "the number of rows in each group"),
};

static const tl_port OUTPUTS[] = {
    [DSQ_Y] = {.name = "y",
               .meaning = "the SwiGlu of the scaled halves, quantised",
               .dtypes = TL_DTYPE(TL_INT8)},
    [DSQ_SCALE] = {.name = "scale",
                   .meaning = "for each row, the value of one step of y",
                   .dtypes = TL_DTYPE(TL_FLOAT32)},
};

static const tl_choice QUANT_MODES[] = {{"static", DSQ_STATIC}, {"dynamic", DSQ_DYNAMIC}, {0}};
static const tl_choice DST_TYPES[] = {{"int8", 2}, {0}};
static const tl_choice ROUND_MODES[] = {{"rint", 0}, {0}};
static const tl_choice ACTIVATE_DIMS[] = {{"the last", -1}, {0}};
static const tl_choice VLLM_MODES[] = {{"plain", DSQ_PLAIN}, {"clamped", DSQ_CLAMPED}, {0}};
static const tl_choice CANN_MODES[] = {
    {"plain", DSQ_PLAIN}, {"clamped", DSQ_CLAMPED}, {"not covered", 2}, {"not covered", 3}, {0}};

/* clang-format off */
#define ATTRS(modes, clamp_limit, glu_alpha, glu_bias) {                                           \
    [DSQ_ACTIVATE_LEFT] = ATTR("activate_left",                                                    \
                               "whether the swish takes the first half, not the second", BOOLEAN,  \
                               FLAG(false)),                                                       \
    [DSQ_QUANT_MODE] = ATTR("quant_mode", "only dynamic is covered, so it must be given",          \
                            ONE_OF(QUANT_MODES), WORD("static")),                                  \
    [DSQ_DST_TYPE] = ATTR("dst_type", "the dtype of y, by CANN's number", NUMBERED(DST_TYPES),     \
                          NUMBER(2)),                                                              \
    [DSQ_ROUND_MODE] = ATTR("round_mode", "how y is rounded", ONE_OF(ROUND_MODES), WORD("rint")),  \
    [DSQ_ACTIVATE_DIM] = ATTR("activate_dim", "the dim of x that is halved",                       \
                              NUMBERED(ACTIVATE_DIMS), NUMBER(-1)),                                \
    [DSQ_SWIGLU_MODE] = ATTR("swiglu_mode", "the kind of SwiGlu; GPT-OSS has the clamped one",     \
                             NUMBERED(modes), NUMBER(0)),                                          \
    [DSQ_CLAMP_LIMIT] = ATTR("clamp_limit", "the bound of the clamped SwiGlu", ANY_REAL,           \
                             DECIMAL(clamp_limit)),                                                \
    [DSQ_GLU_ALPHA] = ATTR("glu_alpha", "its factor inside the sigmoid", ANY_REAL,                 \
                           DECIMAL(glu_alpha)),                                                    \
    [DSQ_GLU_BIAS] = ATTR("glu_bias", "what it adds to the other half", ANY_REAL,                  \
                          DECIMAL(glu_bias)),                                                      \
}
/* clang-format on */

static const tl_attr CANN_ATTRS[] = ATTRS(CANN_MODES, 7, 1.702, 1);
static const tl_attr VLLM_ATTRS[] = ATTRS(VLLM_MODES, 0, 1, 0);

static const tl_request EXAMPLE = {
    .input_count = 7,
    .inputs = {[DSQ_X] = TL_TENSOR(TL_INT32, 2048, 3072),
               [DSQ_WEIGHT_SCALE] = TL_TENSOR(TL_FLOAT32, 16, 3072),
               [DSQ_ACTIVATION_SCALE] = TL_TENSOR(TL_FLOAT32, 2048),
               [DSQ_GROUP_INDEX] = TL_TENSOR(TL_INT64, 16)},
    .attrs = {[DSQ_QUANT_MODE] = {.kind = TL_STRING, .text = "dynamic"}},
};

static const tl_op_methods METHODS = {
    .prepare = tl_prepare_vector_info,
    .check = tl_dsq_check,
    .plan = tl_dsq_plan,
    .audit = tl_dsq_audit,
    .layout = tl_dsq_layout,
    .explain = tl_dsq_explain,
    .work = tl_dsq_work,
    .mend = tl_dsq_mend,
};

#define STRATEGIES "group_per_core", "split_groups", "split_row", "short_rows", "row_by_row"
#define LATER_REFUSALS                                                                             \
    &tl_unsupported_dtype, &tl_unsupported_format, &tl_missing_weight_scale, &tl_bad_rank,         \
        &tl_empty_tensor, &tl_odd_split_dim, &tl_shape_mismatch, &tl_output_mismatch,              \
        &tl_row_not_aligned, &tl_row_too_long
#define SHARED                                                                                     \
    .group = "quant", .launches_kernel = true, TL_INPUTS(INPUTS), TL_OUTPUTS(OUTPUTS),             \
    .findings = TL_RULES(&tl_dsq_ub_overflow), .info_layout = &tl_vector_info_layout,              \
    .example = &EXAMPLE, .example_platform = "Ascend910B2", .methods = &METHODS

static const tl_op OPS[] = {
    {
        .name = "DequantSwigluQuant",
        .summary = "Scales a matmul's int32 rows, applies SwiGlu, and quantises them again",
        .row = &(const dsq_row){.is_vllm_copy = false},
        .supports = CANN_SUPPORTS,
        TL_ATTRS(CANN_ATTRS),
        .strategies = TL_NAMES(STRATEGIES),
        .refusals = TL_RULES(TL_TENSOR_REFUSALS, &tl_platform_not_covered, &tl_unsupported_platform,
                             &tl_bad_attr, &tl_variant_not_covered, &tl_unsupported_variant,
                             LATER_REFUSALS),
        SHARED,
    },
    {
        .name = "DequantSwigluQuantVllm",
        .summary = "The copy of DequantSwigluQuant that vllm-ascend runs in its place",
        .row = &(const dsq_row){.is_vllm_copy = true},
        .supports = VLLM_SUPPORTS,
        TL_ATTRS(VLLM_ATTRS),
        .strategies = TL_NAMES(STRATEGIES, "row_batches"),
        .refusals = TL_RULES(TL_TENSOR_REFUSALS, &tl_unsupported_platform, &tl_bad_attr,
                             &tl_variant_not_covered, LATER_REFUSALS),
        SHARED,
    },
};

TL_DEFINE_OPS(tl_dequant_swiglu_quant_ops, OPS);
