/* The two descriptors. */
#include "core/kit/attr_rows.h"
#include "core/kit/dst_type.h"
#include "dynquant.h"

#define INFO(name) TL_FIELD(dynquant_info, name)
static const tl_field INFO_FIELDS[] = {INFO(cores), INFO(ub_size), INFO(regbase), INFO(batch)};
static const tl_layout INFO_LAYOUT = TL_LAYOUT(dynquant_info, INFO_FIELDS);

static void prepare(const tl_op *op, const tl_platform *platform, tl_compile_info *info) {
    (void)op;
    dynquant_info prepared = {
        .cores = platform->vector_cores,
        .ub_size = platform->ub_size,
        .regbase = platform->arch == TL_ARCH_950,
        .batch = platform->arch == TL_ARCH_310P,
    };
    dynquant_info_store(&prepared, info);
}

static const tl_support SUPPORTS[] = {
    {.family = tl_ascend_310p, .dtypes = TL_DTYPE(TL_FLOAT16)},
    {.family = tl_ascend_910b, .dtypes = TL_HALF_DTYPES},
    {.family = tl_ascend_910_93, .dtypes = TL_HALF_DTYPES},
    {.family = tl_ascend_950, .dtypes = TL_HALF_DTYPES},
    {.family = tl_ascend_910},
    {.family = tl_kirin_x90},
    {.family = tl_kirin_9030},
    {0},
};

static const tl_support V2_SUPPORTS[] = {
    {.family = tl_ascend_910b, .dtypes = TL_HALF_DTYPES},
    {.family = tl_ascend_910_93, .dtypes = TL_HALF_DTYPES},
    {.family = tl_ascend_950, .dtypes = TL_HALF_DTYPES},
    {.family = tl_ascend_310p},
    {.family = tl_ascend_910},
    {.family = tl_kirin_x90},
    {.family = tl_kirin_9030},
    {0},
};

static const tl_port INPUTS[] = {
    [DYNQUANT_X] = {.name = "x", .meaning = "the rows to quantise, along the last dim"},
    [DYNQUANT_SMOOTH] = {.name = "smooth_scales",
                         .meaning = "a factor for each column, or a row of them for each group",
                         .optional = true},
    [DYNQUANT_GROUP_INDEX] = {.name = "group_index",
                              .meaning = "for each group of rows, the running total of rows",
                              .dtypes = TL_DTYPE(TL_INT32),
                              .optional = true},
};

/* Of these and of the attrs, DynamicQuant has only the first few. */
static const tl_port OUTPUTS[] = {
    [DYNQUANT_Y] = {.name = "y",
                    .meaning = "x, smoothed and quantised to dst_type",
                    .dtypes = TL_DST_DTYPES},
    [DYNQUANT_SCALE] = {.name = "scale",
                        .meaning = "for each row, the value of one step of y",
                        .dtypes = TL_DTYPE(TL_FLOAT32)},
    [DYNQUANT_OFFSET] = {.name = "offset",
                         .meaning = "for each row, the y that stands for 0; unused if symmetric",
                         .dtypes = TL_DTYPE(TL_FLOAT32)},
};

static const tl_choice QUANT_MODES[] = {
    {"pertoken", DYNQUANT_PER_TOKEN},
    {"pertensor", DYNQUANT_PER_TENSOR},
    {"perchannel", DYNQUANT_PER_CHANNEL},
    {0},
};

static const tl_attr ATTRS[] = {
    [DYNQUANT_DST_TYPE] = TL_DST_TYPE_ATTR,
    [DYNQUANT_IS_SYMMETRICAL] =
        ATTR("is_symmetrical", "quantise without an offset; only Ascend950 heeds it", BOOLEAN,
             FLAG(false)),
    [DYNQUANT_QUANT_MODE] = ATTR("quant_mode", "what shares a scale; only pertoken is covered",
                                 ONE_OF(QUANT_MODES), WORD("pertoken")),
    [DYNQUANT_DST_TYPE_MAX] =
        ATTR("dst_type_max", "the largest value of a hifloat8 y; 0 stands for 32768",
             REAL(0, DYNQUANT_HIFLOAT8_MAX), DECIMAL(0)),
};

static const tl_request EXAMPLE = {
    .input_count = 2,
    .inputs = {{.dtype = TL_BFLOAT16, .rank = 2, .shape = {1000, 7168}},
               {.dtype = TL_BFLOAT16, .rank = 1, .shape = {7168}}},
};

/* No restore_ub_size: ubSize only bounds what a kernel allocates, so a smaller one is safe. */
static const tl_op_methods METHODS = {
    .prepare = prepare,
    .check = tl_dynquant_check,
    .plan = tl_dynquant_plan,
    .audit = tl_dynquant_audit,
    .layout = tl_dynquant_layout,
    .explain = tl_dynquant_explain,
    .work = tl_dynquant_work,
    .ladder = TL_LESS_UB | TL_FEWER_CORES,
};

#define FIRST_REFUSALS                                                                             \
    TL_TENSOR_REFUSALS, &tl_unsupported_platform, &tl_platform_not_covered, &tl_bad_attr
#define INPUT_REFUSALS                                                                             \
    &tl_unsupported_format, &tl_unsupported_dtype, &tl_rank_too_small, &tl_output_mismatch,        \
        &tl_int4_odd_last_dim, &tl_group_count_out_of_range, &tl_smooth_shape_mismatch,            \
        &tl_empty_tensor

static const char AUDIT_LIMIT[] =
    "the audit does not cover a ub_size above 262144, 2^31 rows or more, or over "
    "2^32 elements in smooth_scales or in one core's share of x";

static const tl_op OPS[] = {
    {
        .name = "DynamicQuant",
        .summary = "Quantises each row by its own largest magnitude",
        .group = "quant",
        .launches_kernel = true,
        .supports = SUPPORTS,
        TL_INPUTS(INPUTS),
        .outputs = OUTPUTS,
        .output_count = DYNQUANT_SCALE + 1,
        .attrs = ATTRS,
        .attr_count = DYNQUANT_DST_TYPE + 1,
        .strategies = tl_dynquant_strategies,
        .refusals = TL_RULES(FIRST_REFUSALS, INPUT_REFUSALS, &tl_row_not_aligned, &tl_too_many_rows,
                             &tl_row_too_long, &tl_ub_too_small),
        .findings = TL_RULES(&tl_division_by_zero, &tl_dynquant_elements_uncovered,
                             &tl_dynquant_out_of_bounds, &tl_dynquant_parameters_ignored,
                             &tl_dynquant_ub_overflow, &tl_dynquant_wrong_scale),
        .audit_limit = AUDIT_LIMIT,
        .info_layout = &INFO_LAYOUT,
        .example = &EXAMPLE,
        .example_platform = "Ascend910B2",
        .methods = &METHODS,
        .row = &(const dynquant_row){.v2 = false},
    },
    {
        .name = "DynamicQuantV2",
        .summary = "Quantises each row by its own minimum and maximum, with an offset",
        .group = "quant",
        .launches_kernel = true,
        .supports = V2_SUPPORTS,
        TL_INPUTS(INPUTS),
        TL_OUTPUTS(OUTPUTS),
        TL_ATTRS(ATTRS),
        .strategies =
            TL_NAMES("single_buffer", "double_buffer", "split_row", "grouped", "grouped_split_row",
                     "empty", "regbase_full_row", "regbase_grouped", "regbase_shared_row",
                     "regbase_split_row", "regbase_grouped_split_row"),
        .refusals = TL_RULES(FIRST_REFUSALS, &tl_variant_not_covered, INPUT_REFUSALS,
                             &tl_too_many_rows, &tl_row_too_long),
        .findings = TL_RULES(&tl_division_by_zero, &tl_dynquant_elements_uncovered,
                             &tl_dynquant_out_of_bounds, &tl_dynquant_ub_overflow),
        .audit_limit = AUDIT_LIMIT,
        .info_layout = &INFO_LAYOUT,
        .example = &EXAMPLE,
        .example_platform = "Ascend910B2",
        .methods = &METHODS,
        .row = &(const dynquant_row){.v2 = true},
    },
};

TL_DEFINE_OPS(tl_dynamic_quant_ops, OPS);
