/* The descriptor. */
#include "core/kit/attr_rows.h"
#include "core/kit/dst_type.h"
#include "quant.h"

#define INFO(name) TL_FIELD(quant_info, name)
static const tl_field INFO_FIELDS[] = {INFO(cores),   INFO(ub_size),      INFO(line_bytes),
                                       INFO(regbase), INFO(block_stores), INFO(int4)};
static const tl_layout INFO_LAYOUT = TL_LAYOUT(quant_info, INFO_FIELDS);

static int64_t line_bytes(const tl_platform *platform) {
    if (platform->arch == TL_ARCH_950) {
        return 128;
    }
    return platform->arch == TL_ARCH_310P ? 256 : 512;
}

static void prepare(const tl_op *op, const tl_platform *platform, tl_compile_info *info) {
    (void)op;
    quant_info prepared = {
        .cores = platform->vector_cores,
        .ub_size = platform->ub_size,
        .line_bytes = line_bytes(platform),
        .regbase = platform->arch == TL_ARCH_950,
        .block_stores = platform->arch == TL_ARCH_310P,
        .int4 = platform->arch == TL_ARCH_910B || platform->arch == TL_ARCH_950,
    };
    quant_info_store(&prepared, info);
}

static const tl_support SUPPORTS[] = {
    {.family = tl_ascend_310p, .dtypes = TL_IEEE_DTYPES},
    {.family = tl_ascend_910b, .dtypes = TL_FLOAT_DTYPES},
    {.family = tl_ascend_910_93, .dtypes = TL_FLOAT_DTYPES},
    {.family = tl_ascend_950, .dtypes = TL_FLOAT_DTYPES},
    {.family = tl_kirin_x90, .dtypes = TL_IEEE_DTYPES},
    {.family = tl_kirin_9030, .dtypes = TL_IEEE_DTYPES},
    {0},
};

#define FORMATS (TL_FORMAT(TL_ND) | TL_FORMAT(TL_FRACTAL_NZ))

static const tl_port INPUTS[] = {
    [QUANT_X] = {.name = "x", .meaning = "the tensor to quantise", .formats = FORMATS},
    [QUANT_SCALE] = {.name = "scale",
                     .meaning = "one factor, or one for each index of the axis",
                     .formats = FORMATS},
    [QUANT_OFFSET] = {.name = "offset",
                      .meaning = "added after scaling; shaped like scale",
                      .optional = true,
                      .formats = FORMATS},
};

static const tl_port OUTPUTS[] = {{.name = "y",
                                   .meaning = "x, quantised to dst_type",
                                   .dtypes = TL_DST_DTYPES,
                                   .formats = FORMATS}};

static const tl_choice ROUND_MODES[] = {
    {"round", QUANT_ROUND}, {"floor", QUANT_FLOOR},   {"ceil", QUANT_CEIL},
    {"trunc", QUANT_TRUNC}, {"hybrid", QUANT_HYBRID}, {0},
};

static const tl_attr ATTRS[] = {
    [QUANT_SQRT_MODE] = ATTR("sqrt_mode", "multiply by scale twice", BOOLEAN, FLAG(false)),
    [QUANT_ROUND_MODE] = ATTR("round_mode", "how a value is rounded to dst_type",
                              ONE_OF(ROUND_MODES), WORD("round")),
    [QUANT_DST_TYPE] = TL_DST_TYPE_ATTR,
    [QUANT_AXIS] = ATTR("axis", "the axis of x that scale runs along: one of the last two",
                        INTEGER(INT32_MIN, INT32_MAX), NUMBER(-1)),
};

static const tl_request EXAMPLE = {
    .input_count = 2,
    .inputs = {{.dtype = TL_FLOAT16, .rank = 2, .shape = {4096, 5120}},
               {.dtype = TL_FLOAT16, .rank = 1, .shape = {5120}}},
};

static const tl_op_methods METHODS = {
    .prepare = prepare,
    .check = tl_quant_check,
    .plan = tl_quant_plan,
    .audit = tl_quant_audit,
    .layout = tl_quant_layout,
    .explain = tl_quant_explain,
    .work = tl_quant_work,
    .ladder = TL_LESS_UB | TL_FEWER_CORES,
};

static const tl_op OP = {
    .name = "AscendQuantV2",
    .summary = "Quantises a tensor with given scales and offsets",
    .group = "quant",
    .launches_kernel = true,
    .supports = SUPPORTS,
    TL_INPUTS(INPUTS),
    TL_OUTPUTS(OUTPUTS),
    TL_ATTRS(ATTRS),
    .strategies = TL_NAMES("per_tensor", "per_channel", "double_cut", "per_head", "nz",
                           "regbase_per_tensor", "regbase_per_channel", "regbase_per_head"),
    .refusals =
        TL_RULES(TL_TENSOR_REFUSALS, &tl_unsupported_platform, &tl_bad_attr, &tl_unsupported_format,
                 &tl_unsupported_dtype, &tl_round_mode_unsupported, &tl_output_mismatch,
                 &tl_empty_tensor, &tl_int4_odd_last_dim, &tl_nz_rank_too_small,
                 &tl_axis_out_of_range, &tl_axis_not_last_two, &tl_scale_rank_mismatch,
                 &tl_scale_dim_mismatch, &tl_scale_not_vector, &tl_offset_shape_mismatch),
    .findings =
        TL_RULES(&tl_quant_axis_ignored, &tl_division_by_zero, &tl_quant_elements_uncovered,
                 &tl_quant_out_of_bounds, &tl_quant_output_clobbered, &tl_quant_parameters_ignored,
                 &tl_quant_ub_buffer_overrun, &tl_quant_wrong_output_type),
    .audit_limit = "the audit does not cover the values of scale for a FRACTAL_NZ x, which must "
                   "all be 1; a per-head row of 2^31 tiles or more; or " TL_KIRIN_AUDIT_LIMIT,
    .info_layout = &INFO_LAYOUT,
    .example = &EXAMPLE,
    .example_platform = "Ascend910B2",
    .methods = &METHODS,
};

TL_DEFINE_OP(tl_ascend_quant_v2_ops, OP);
