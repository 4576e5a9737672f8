/* The seven descriptors. */
#include "core/kit/attr_rows.h"
#include "quant.h"

#define INFO(name) TL_FIELD(norm_info, name)
static const tl_field INFO_FIELDS[] = {INFO(cores), INFO(ub_size), INFO(ub_reserve),
                                       INFO(adds),  INFO(regbase), INFO(block_stores)};
static const tl_layout INFO_LAYOUT = TL_LAYOUT(norm_info, INFO_FIELDS);

static void prepare(const tl_op *op, const tl_platform *platform, tl_compile_info *info) {
    norm_info prepared = {
        .cores = platform->vector_cores,
        .ub_size = platform->ub_size,
        .ub_reserve = tl_reserved_bytes(platform),
        .adds = norm_adds(op),
        .regbase = platform->arch == TL_ARCH_950,
        .block_stores = platform->arch == TL_ARCH_310P,
    };
    norm_info_store(&prepared, info);
}

static const tl_op_methods METHODS = {
    .prepare = prepare,
    .check = tl_norm_check,
    .plan = tl_norm_plan,
    .audit = tl_norm_audit,
    .layout = tl_norm_layout,
    .explain = tl_norm_explain,
    .work = tl_norm_work,
    .mend = tl_norm_mend,
    .ladder = TL_LESS_UB | TL_FEWER_CORES,
};

static const tl_op_methods QUANT_METHODS = {
    .prepare = prepare,
    .check = tl_norm_quant_check,
    .plan = tl_norm_quant_plan,
    .audit = tl_norm_quant_audit,
    .layout = tl_norm_quant_layout,
    .explain = tl_norm_quant_explain,
    .work = tl_norm_quant_work,
    .mend = tl_norm_quant_mend,
};

/* ---- Families ---- */

/* AddRmsNorm has no kernel for the first family, and GemmaRmsNorm none for the first two. */
static const tl_support SUPPORTS[] = {
    {.family = tl_ascend_910},
    {.family = tl_ascend_310p, .dtypes = TL_IEEE_DTYPES},
    {.family = tl_ascend_910b, .dtypes = TL_FLOAT_DTYPES},
    {.family = tl_ascend_910_93, .dtypes = TL_FLOAT_DTYPES},
    {.family = tl_ascend_950, .dtypes = TL_FLOAT_DTYPES},
    {.family = tl_kirin_x90},
    {.family = tl_kirin_9030},
    {0},
};

static const tl_support BIAS_SUPPORTS[] = {
    {.family = tl_ascend_910b, .dtypes = TL_FLOAT_DTYPES},
    {.family = tl_ascend_910_93, .dtypes = TL_FLOAT_DTYPES},
    {0},
};

/* AddRmsNormDynamicQuant has no kernel for the first family. */
static const tl_support QUANT_SUPPORTS[] = {
    {.family = tl_ascend_310p, .dtypes = TL_DTYPE(TL_FLOAT16)},
    {.family = tl_ascend_910b, .dtypes = TL_HALF_DTYPES},
    {.family = tl_ascend_910_93, .dtypes = TL_HALF_DTYPES},
    {.family = tl_ascend_950},
    {.family = tl_kirin_x90},
    {.family = tl_kirin_9030},
    {0},
};

/* ---- Ports ---- */

/* clang-format off */
#define ADDENDS                                                                                    \
    {.name = "x1", .meaning = "the first addend"},                                                 \
    {.name = "x2", .meaning = "the second addend; shaped like x1"}
#define GAMMA(dims) {.name = "gamma", .meaning = "a weight for each element of a row; " dims}
#define BETA {.name = "beta", .meaning = "added after gamma; shaped like it", .optional = true}
#define RSTD(remark)                                                                               \
    {.name = "rstd", .meaning = "for each row, 1 / sqrt(mean(x^2) + epsilon)" remark,              \
     .dtypes = TL_DTYPE(TL_FLOAT32)}
#define SUM {.name = "x", .meaning = "x1 + x2"}
/* clang-format on */

static const tl_port RMS_INPUTS[] = {
    {.name = "x", .meaning = "the rows to normalise"},
    GAMMA("the last dims of x"),
};
static const tl_port ADD_INPUTS[] = {ADDENDS, GAMMA("the last dims of x1")};
static const tl_port BIAS_INPUTS[] = {ADDENDS, GAMMA("the last dims of x1"), BETA};

#define SCALE_DTYPES (TL_DTYPE(TL_FLOAT32) | TL_DTYPE(TL_BFLOAT16))
#define ZERO_POINT_DTYPES (TL_DTYPE(TL_INT32) | TL_DTYPE(TL_BFLOAT16))

static const tl_port STATIC_INPUTS[] = {
    ADDENDS,
    GAMMA("the last dims of x1"),
    [STATIC_SCALES1] = {.name = "scales1",
                        .meaning = "the step of y1; shaped like gamma",
                        .dtypes = SCALE_DTYPES},
    [STATIC_SCALES2] = {.name = "scales2",
                        .meaning = "the step of y2, which it turns on; shaped like gamma",
                        .dtypes = SCALE_DTYPES,
                        .optional = true},
    [STATIC_ZERO_POINTS1] = {.name = "zero_points1",
                             .meaning = "added to y1 before it is rounded; shaped like gamma",
                             .dtypes = ZERO_POINT_DTYPES,
                             .optional = true},
    [STATIC_ZERO_POINTS2] = {.name = "zero_points2",
                             .meaning = "the same for y2",
                             .dtypes = ZERO_POINT_DTYPES,
                             .optional = true},
    [STATIC_BETA] = BETA,
};

static const tl_port DYNAMIC_INPUTS[] = {
    ADDENDS,
    GAMMA("the last dim of x1"),
    [DYNAMIC_SMOOTH1] = {.name = "smooth_scale1",
                         .meaning = "a factor for each column of y1; shaped like gamma",
                         .optional = true},
    [DYNAMIC_SMOOTH2] = {.name = "smooth_scale2", .meaning = "the same for y2", .optional = true},
    [DYNAMIC_BETA] = BETA,
};

static const tl_port RMS_OUTPUTS[] = {{.name = "y", .meaning = "x * rstd * gamma"}, RSTD("")};
static const tl_port GEMMA_OUTPUTS[] = {
    {.name = "y", .meaning = "x * rstd * (1 + gamma)"},
    RSTD(""),
};

static const tl_port ADD_OUTPUTS[] = {
    {.name = "y", .meaning = "x * rstd * gamma"},
    RSTD("; an empty one drops it"),
    {.name = "x", .meaning = "x1 + x2; an empty one drops it, if rstd is dropped too"},
};

static const tl_port INPLACE_OUTPUTS[] = {
    {.name = "x1", .meaning = "x * rstd * gamma, written over the first addend"},
    RSTD(""),
    {.name = "x2", .meaning = "the sum x, written over the second addend"},
};

static const tl_port BIAS_OUTPUTS[] = {
    {.name = "y", .meaning = "x * rstd * gamma + beta"},
    RSTD(""),
    SUM,
};

static const tl_port STATIC_OUTPUTS[] = {
    {.name = "y1", .meaning = "the normalised x, quantised", .dtypes = TL_DTYPE(TL_INT8)},
    {.name = "y2", .meaning = "the same by scales2; without it, [1]", .dtypes = TL_DTYPE(TL_INT8)},
    SUM,
};

#define INT8_OR_INT4 (TL_DTYPE(TL_INT8) | TL_DTYPE(TL_INT4))

static const tl_port DYNAMIC_OUTPUTS[] = {
    {.name = "y1",
     .meaning = "the normalised x, smoothed and quantised; [1] if it is off",
     .dtypes = INT8_OR_INT4},
    {.name = "y2", .meaning = "the same by smooth_scale2", .dtypes = INT8_OR_INT4},
    SUM,
    {.name = "scale1",
     .meaning = "for each row, the value of one step of y1; [1] if that is off",
     .dtypes = TL_DTYPE(TL_FLOAT32)},
    {.name = "scale2", .meaning = "the same for y2", .dtypes = TL_DTYPE(TL_FLOAT32)},
};

/* ---- Attrs ---- */

/* clang-format off */
#define EPSILON(remark)                                                                            \
    ATTR("epsilon", "added to the mean square, to keep it from zero" remark, REAL(0, INT64_MAX),   \
         DECIMAL(1e-6))
#define DST_TYPE(...)                                                                              \
    ATTR("dst_type", "the dtype of y1 and y2, by CANN's number", .type = TL_INTEGER, NUMBER(2),    \
         .choices = (const tl_choice[]){__VA_ARGS__, {0}})
/* clang-format on */

static const tl_attr ATTRS[] = {EPSILON("")};

static const tl_attr STATIC_ATTRS[] = {
    [STATIC_AXIS] = ATTR("axis", "has no effect", ANY_INTEGER, NUMBER(-1)),
    [STATIC_EPSILON] = EPSILON(""),
    [STATIC_DIV_MODE] =
        ATTR("div_mode", "divide by the scales; if false, multiply", BOOLEAN, FLAG(true)),
    [STATIC_DST_TYPE] = DST_TYPE({"int8", 2}),
};

static const tl_attr DYNAMIC_ATTRS[] = {
    [DYNAMIC_EPSILON] = EPSILON("; above 0"),
    [DYNAMIC_OUTPUT_MASK] =
        ATTR("output_mask", "whether y1 and y2 are on; if empty, y1 is, and y2 with smooth_scale2",
             .type = TL_BOOLEANS, .default_value = {.kind = TL_BOOLEANS}, .max_count = 2),
    [DYNAMIC_DST_TYPE] = DST_TYPE({"int8", 2}, {"int4", 29}),
};

/* ---- Operators ---- */

#define EXAMPLE_X TL_TENSOR(TL_FLOAT16, 4096, 5120)
#define EXAMPLE_GAMMA TL_TENSOR(TL_FLOAT16, 5120)
static const tl_request RMS_EXAMPLE = {.input_count = 2, .inputs = {EXAMPLE_X, EXAMPLE_GAMMA}};
static const tl_request ADD_EXAMPLE = {.input_count = 3,
                                       .inputs = {EXAMPLE_X, EXAMPLE_X, EXAMPLE_GAMMA}};
static const tl_request STATIC_EXAMPLE = {
    .input_count = 4, .inputs = {EXAMPLE_X, EXAMPLE_X, EXAMPLE_GAMMA, TL_TENSOR(TL_FLOAT32, 5120)}};

#define ANY_NORM                                                                                   \
    .group = "norm", .launches_kernel = true, .info_layout = &INFO_LAYOUT,                         \
    .example_platform = "Ascend910B2"

#define INPUT_REFUSALS                                                                             \
    &tl_unsupported_platform, &tl_unsupported_dtype, &tl_unsupported_format, &tl_bad_attr,         \
        &tl_scalar_input, &tl_empty_tensor
#define FIRST_REFUSALS TL_TENSOR_REFUSALS, &tl_platform_not_covered, INPUT_REFUSALS
#define WEIGHT_REFUSALS &tl_addend_mismatch, &tl_gamma_mismatch, &tl_shape_mismatch

static const tl_rule *const RMS_REFUSALS[] = {FIRST_REFUSALS,      &tl_gamma_mismatch,
                                              &tl_output_mismatch, &tl_size_overflow,
                                              &tl_ub_too_small,    NULL};
static const tl_rule *const ADD_REFUSALS[] = {FIRST_REFUSALS,
                                              &tl_addend_mismatch,
                                              &tl_unsupported_variant,
                                              &tl_gamma_mismatch,
                                              &tl_output_mismatch,
                                              &tl_size_overflow,
                                              NULL};

static const char *const ADD_STRATEGIES[] = {"row_by_row",    "split_row", "merged_rows",
                                             "row_per_core",  "multi_row", "regbase_full",
                                             "regbase_split", NULL};

static const tl_rule *const FINDINGS[] = {&tl_norm_offset_overflow, &tl_norm_out_of_bounds,
                                          &tl_norm_rows_overlap,    &tl_norm_transfer_truncated,
                                          &tl_norm_ub_overflow,     NULL};

#define AUDIT_LIMIT "the audit does not cover a ub_size above 1048576"

static const tl_op OPS[] = {
    {
        .name = "AddRmsNorm",
        .summary = "Adds two tensors, and returns the sum and its RmsNorm",
        ANY_NORM,
        .supports = &SUPPORTS[1],
        TL_INPUTS(ADD_INPUTS),
        TL_OUTPUTS(ADD_OUTPUTS),
        TL_ATTRS(ATTRS),
        .strategies = ADD_STRATEGIES,
        .refusals = ADD_REFUSALS,
        .findings = FINDINGS,
        .audit_limit = AUDIT_LIMIT,
        .example = &ADD_EXAMPLE,
        .methods = &METHODS,
        .row = &(const norm_row){.kind = NORM_ADD},
    },
    {
        .name = "AddRmsNormBias",
        .summary = "vllm-ascend's AddRmsNorm, with an optional bias",
        ANY_NORM,
        .supports = BIAS_SUPPORTS,
        TL_INPUTS(BIAS_INPUTS),
        TL_OUTPUTS(BIAS_OUTPUTS),
        TL_ATTRS(ATTRS),
        .strategies =
            TL_NAMES("row_by_row", "split_row", "merged_rows", "row_per_core", "multi_row"),
        .refusals = TL_RULES(TL_TENSOR_REFUSALS, INPUT_REFUSALS, WEIGHT_REFUSALS,
                             &tl_output_mismatch, &tl_ub_too_small),
        .findings = TL_RULES(&tl_norm_transfer_truncated, &tl_norm_bias_ub_overflow),
        .audit_limit = AUDIT_LIMIT,
        .example = &ADD_EXAMPLE,
        .methods = &METHODS,
        .row = &(const norm_row){.kind = NORM_ADD_BIAS, .beta = TL_COUNT(BIAS_INPUTS) - 1},
    },
    {
        .name = "AddRmsNormDynamicQuant",
        .summary = "AddRmsNorm, then quantises each row by its own largest magnitude",
        ANY_NORM,
        .supports = &QUANT_SUPPORTS[1],
        TL_INPUTS(DYNAMIC_INPUTS),
        TL_OUTPUTS(DYNAMIC_OUTPUTS),
        TL_ATTRS(DYNAMIC_ATTRS),
        .strategies = TL_NAMES("multi_row", "row_by_row", "split_row"),
        .refusals =
            TL_RULES(FIRST_REFUSALS, WEIGHT_REFUSALS, &tl_unused_smooth_scale, &tl_output_mismatch),
        .findings = TL_RULES(&tl_norm_quant_ub_overflow),
        .example = &ADD_EXAMPLE,
        .methods = &QUANT_METHODS,
        .row =
            &(const norm_row){NORM_DYNAMIC_QUANT, .beta = DYNAMIC_BETA, .epsilon = DYNAMIC_EPSILON},
    },
    {
        .name = "AddRmsNormQuant",
        .summary = "AddRmsNorm, then quantises by the given scales",
        ANY_NORM,
        .supports = QUANT_SUPPORTS,
        TL_INPUTS(STATIC_INPUTS),
        TL_OUTPUTS(STATIC_OUTPUTS),
        TL_ATTRS(STATIC_ATTRS),
        .strategies = TL_NAMES("row_per_core", "row_by_row", "split_row"),
        .refusals =
            TL_RULES(FIRST_REFUSALS, WEIGHT_REFUSALS, &tl_output_mismatch, &tl_row_too_short),
        .findings = TL_RULES(&tl_norm_quant_rows_overlap, &tl_norm_quant_transfer_truncated,
                             &tl_norm_quant_ub_overflow),
        .example = &STATIC_EXAMPLE,
        .methods = &QUANT_METHODS,
        .row = &(const norm_row){NORM_STATIC_QUANT, .beta = STATIC_BETA, .epsilon = STATIC_EPSILON},
    },
    {
        .name = "GemmaRmsNorm",
        .summary = "RmsNorm that weights its columns by 1 + gamma",
        ANY_NORM,
        .supports = &SUPPORTS[2],
        TL_INPUTS(RMS_INPUTS),
        TL_OUTPUTS(GEMMA_OUTPUTS),
        TL_ATTRS(ATTRS),
        .strategies = TL_NAMES("row_by_row", "split_row", "regbase_full", "regbase_split"),
        .refusals = RMS_REFUSALS,
        .findings =
            TL_RULES(&tl_norm_offset_overflow, &tl_norm_out_of_bounds, &tl_norm_ub_overflow),
        .audit_limit = AUDIT_LIMIT,
        .example = &RMS_EXAMPLE,
        .methods = &METHODS,
        .row = &(const norm_row){.kind = NORM_GEMMA},
    },
    {
        .name = "InplaceAddRmsNorm",
        .summary = "AddRmsNorm that writes its results over its addends",
        ANY_NORM,
        .supports = &SUPPORTS[1],
        TL_INPUTS(ADD_INPUTS),
        TL_OUTPUTS(INPLACE_OUTPUTS),
        TL_ATTRS(ATTRS),
        .strategies = ADD_STRATEGIES,
        .refusals = ADD_REFUSALS,
        .findings = FINDINGS,
        .audit_limit = AUDIT_LIMIT,
        .example = &ADD_EXAMPLE,
        .methods = &METHODS,
        .row = &(const norm_row){.kind = NORM_ADD, .in_place = true},
    },
    {
        .name = "RmsNorm",
        .summary = "Scales each row to unit root mean square, and weights its columns",
        ANY_NORM,
        .supports = SUPPORTS,
        TL_INPUTS(RMS_INPUTS),
        TL_OUTPUTS(RMS_OUTPUTS),
        TL_ATTRS(ATTRS),
        .strategies = TL_NAMES("row_by_row", "split_row", "merged_rows", "wide_row", "regbase_full",
                               "regbase_split"),
        .refusals = RMS_REFUSALS,
        .findings = FINDINGS,
        .audit_limit = AUDIT_LIMIT
        ", or the race for rstd on Ascend310P between cores whose rows are not a multiple of 8",
        .example = &RMS_EXAMPLE,
        .methods = &METHODS,
        .row = &(const norm_row){.kind = NORM_RMS},
    },
};

TL_DEFINE_OPS(tl_rms_norm_ops, OPS);
