/* The two descriptors. */
#include "norm.h"

#define INFO(name) TL_FIELD(norm_info, name)
static const tl_field INFO_FIELDS[] = {INFO(cores), INFO(ub_size), INFO(ub_reserve),
                                       INFO(adds),  INFO(regbase), INFO(block_stores)};
static const tl_layout INFO_LAYOUT = TL_LAYOUT(norm_info, INFO_FIELDS);

typedef struct {
    bool adds; /* a second input first */
} norm_row;

static void prepare(const tl_op *op, const tl_platform *platform, tl_compile_info *info) {
    const norm_row *row = op->row;
    norm_info prepared = {
        .cores = platform->vector_cores,
        .ub_size = platform->ub_size,
        .ub_reserve = tl_reserved_bytes(platform),
        .adds = row->adds,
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
    .ladder = TL_LESS_UB | TL_FEWER_CORES,
};

/* AddRmsNorm has all but the first row: the vendor has no such kernel for Ascend910. */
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

static const tl_port RMS_INPUTS[] = {
    {.name = "x", .meaning = "the rows to normalise"},
    {.name = "gamma", .meaning = "a weight for each element of a row; the last dims of x"},
};

static const tl_port RMS_OUTPUTS[] = {
    [NORM_Y] = {.name = "y", .meaning = "x * rstd * gamma"},
    [NORM_RSTD] = {.name = "rstd",
                   .meaning = "for each row, 1 / sqrt(mean(x^2) + epsilon)",
                   .dtypes = TL_DTYPE(TL_FLOAT32)},
};

static const tl_port ADD_INPUTS[] = {
    {.name = "x1", .meaning = "the first addend"},
    {.name = "x2", .meaning = "the second addend; shaped like x1"},
    {.name = "gamma", .meaning = "a weight for each element of a row; the last dims of x1"},
};

static const tl_port ADD_OUTPUTS[] = {
    [NORM_Y] = {.name = "y", .meaning = "x * rstd * gamma"},
    [NORM_RSTD] = {.name = "rstd",
                   .meaning = "for each row, 1 / sqrt(mean(x^2) + epsilon); an empty one drops it",
                   .dtypes = TL_DTYPE(TL_FLOAT32)},
    [NORM_SUM] = {.name = "x", .meaning = "x1 + x2; an empty one drops it, if rstd is dropped too"},
};

static const tl_attr ATTRS[] = {
    [NORM_EPSILON] = {.name = "epsilon",
                      .type = TL_REAL,
                      .meaning = "added to the mean square, to keep it from zero",
                      .default_value = {.kind = TL_REAL, .real = 1e-6},
                      .min = 0,
                      .max = INT64_MAX},
};

#define EXAMPLE_X TL_TENSOR(TL_FLOAT16, 4096, 5120)
#define EXAMPLE_GAMMA TL_TENSOR(TL_FLOAT16, 5120)
static const tl_request RMS_EXAMPLE = {.input_count = 2, .inputs = {EXAMPLE_X, EXAMPLE_GAMMA}};
static const tl_request ADD_EXAMPLE = {.input_count = 3,
                                       .inputs = {EXAMPLE_X, EXAMPLE_X, EXAMPLE_GAMMA}};

#define FIRST_REFUSALS                                                                             \
    TL_TENSOR_REFUSALS, &tl_platform_not_covered, &tl_unsupported_platform, &tl_unsupported_dtype, \
        &tl_unsupported_format, &tl_bad_attr, &tl_scalar_input, &tl_empty_tensor

static const tl_rule *const FINDINGS[] = {&tl_norm_offset_overflow, &tl_norm_out_of_bounds,
                                          &tl_norm_rows_overlap,    &tl_norm_transfer_truncated,
                                          &tl_norm_ub_overflow,     NULL};

#define AUDIT_LIMIT "the audit does not cover a ub_size above 1048576"

static const tl_op OPS[] = {
    {
        .name = "AddRmsNorm",
        .summary = "Adds two tensors, and returns the sum and its RmsNorm",
        .group = "norm",
        .launches_kernel = true,
        .supports = &SUPPORTS[1],
        TL_INPUTS(ADD_INPUTS),
        TL_OUTPUTS(ADD_OUTPUTS),
        TL_ATTRS(ATTRS),
        .strategies = TL_NAMES("row_by_row", "split_row", "merged_rows", "row_per_core",
                               "multi_row", "regbase_full", "regbase_split"),
        .refusals = TL_RULES(FIRST_REFUSALS, &tl_addend_mismatch, &tl_unsupported_variant,
                             &tl_gamma_mismatch, &tl_output_mismatch, &tl_size_overflow),
        .findings = FINDINGS,
        .audit_limit = AUDIT_LIMIT,
        .info_layout = &INFO_LAYOUT,
        .example = &ADD_EXAMPLE,
        .example_platform = "Ascend910B2",
        .methods = &METHODS,
        .row = &(const norm_row){.adds = true},
    },
    {
        .name = "RmsNorm",
        .summary = "Scales each row to unit root mean square, and weights its columns",
        .group = "norm",
        .launches_kernel = true,
        .supports = SUPPORTS,
        TL_INPUTS(RMS_INPUTS),
        TL_OUTPUTS(RMS_OUTPUTS),
        TL_ATTRS(ATTRS),
        .strategies = TL_NAMES("row_by_row", "split_row", "merged_rows", "wide_row", "regbase_full",
                               "regbase_split"),
        .refusals = TL_RULES(FIRST_REFUSALS, &tl_gamma_mismatch, &tl_output_mismatch,
                             &tl_size_overflow, &tl_ub_too_small),
        .findings = FINDINGS,
        .audit_limit = AUDIT_LIMIT
        ", or the race for rstd on Ascend310P between cores whose rows are not a multiple of 8",
        .info_layout = &INFO_LAYOUT,
        .example = &RMS_EXAMPLE,
        .example_platform = "Ascend910B2",
        .methods = &METHODS,
        .row = &(const norm_row){.adds = false},
    },
};

TL_DEFINE_OPS(tl_rms_norm_ops, OPS);
