/* The descriptor. */
#include "core/kit/attr_rows.h"
#include "grouped.h"

#define INFO(name) TL_FIELD(gmm_info, name)
static const tl_field INFO_FIELDS[] = {INFO(cube_cores),
                                       TL_STRUCT_FIELD(gmm_info, chip, &tl_matmul_chip_layout)};
static const tl_layout INFO_LAYOUT = TL_LAYOUT(gmm_info, INFO_FIELDS);

static void prepare(const tl_op *op, const tl_platform *platform, tl_compile_info *info) {
    (void)op;
    gmm_info prepared = {platform->cube_cores, tl_matmul_chip_of(platform)};
    gmm_info_store(&prepared, info);
}

#define OPERAND_DTYPES (TL_HALF_DTYPES | TL_DTYPE(TL_INT8))

static const tl_support SUPPORTS[] = {
    {.family = tl_ascend_910b, .dtypes = OPERAND_DTYPES},
    {.family = tl_ascend_910_93, .dtypes = OPERAND_DTYPES},
    {.family = tl_ascend_310p},
    {.family = tl_ascend_950},
    {.family = tl_kirin_x90},
    {.family = tl_kirin_9030},
    {0},
};

#define LIST .list = true, .reads_ori_shape = true
#define UNUSED(id)                                                                                 \
    { .name = (id), .meaning = "must be absent", .optional = true, LIST }

static const tl_port INPUTS[] = {
    [GMM_X] = {.name = "x", .meaning = "[M, K]: the rows of all groups, in order", LIST},
    [GMM_WEIGHT] = {.name = "weight",
                    .meaning =
                        "[E, K, N], or [E, N, K] with transpose_weight: a matrix for each group",
                    .formats = TL_FORMAT(TL_ND) | TL_FORMAT(TL_NCL) | TL_FORMAT(TL_FRACTAL_NZ),
                    LIST},
    [GMM_BIAS] = {.name = "bias",
                  .meaning = "[E, N]: float16 for float16, float32 for bfloat16, int32 for int8",
                  .optional = true,
                  .dtypes = TL_FLOAT_DTYPES | TL_DTYPE(TL_INT32),
                  LIST},
    [GMM_SCALE] = {.name = "scale",
                   .meaning = "[E, N], to dequantise: float32 for a float16 y, else bfloat16",
                   .optional = true,
                   .dtypes = TL_DTYPE(TL_FLOAT32) | TL_DTYPE(TL_BFLOAT16),
                   LIST},
    [GMM_OFFSET] = UNUSED("offset"),
    [GMM_ANTIQUANT_SCALE] = UNUSED("antiquant_scale"),
    [GMM_ANTIQUANT_OFFSET] = UNUSED("antiquant_offset"),
    /* Optional to the vendor, whose other variants do without it. */
    [GMM_GROUP_LIST] = {.name = "group_list",
                        .meaning = "[E], or [E, 2] for pairs: the sizes of the groups. It must be "
                                   "given, but its values are not read",
                        .optional = true,
                        .reads_ori_shape = true,
                        .dtypes = TL_DTYPE(TL_INT64)},
    [GMM_PER_TOKEN_SCALE] = {.name = "per_token_scale",
                             .meaning = "[M], only beside a scale",
                             .optional = true,
                             .reads_ori_shape = true,
                             .dtypes = TL_DTYPE(TL_FLOAT32)},
};

static const tl_port OUTPUTS[] = {{.name = "y",
                                   .meaning = "[M, N]: the groups' products, stacked",
                                   .dtypes = TL_HALF_DTYPES | TL_DTYPE(TL_INT32),
                                   LIST}};

static const tl_choice DTYPES[] = {{"float16", 0}, {"bfloat16", 1}, {"int32", 2},
                                   {"float32", 3}, {"int8", -1},    {0}};
static const tl_choice GROUP_TYPES[] = {{"no grouping", -1}, {"along M", 0}, {"along K", 2}, {0}};
static const tl_choice LIST_TYPES[] = {{"running totals", GMM_RUNNING_TOTALS},
                                       {"sizes", GMM_SIZES},
                                       {"pairs of expert and size", GMM_PAIRS},
                                       {0}};
static const tl_choice ACTIVATIONS[] = {{"none", GMM_NO_ACTIVATION},
                                        {"ReLU", 1},
                                        {"GELU", GMM_GELU},
                                        {"FastGELU", 4},
                                        {"SiLU", 5},
                                        {0}};

static const tl_attr ATTRS[] = {
    [GMM_SPLIT_ITEM] =
        ATTR("split_item", "2 or 3 for one y; 0 and 1, a y for each group, are not covered",
             INTEGER(0, 3), NUMBER(0)),
    [GMM_DTYPE] = ATTR("dtype", "the dtype of y for int8 operands, unless y is given",
                       NUMBERED(DTYPES), NUMBER(0)),
    [GMM_TRANSPOSE_WEIGHT] = ATTR("transpose_weight", "weight is [E, N, K]", BOOLEAN, FLAG(false)),
    [GMM_TRANSPOSE_X] =
        ATTR("transpose_x", "x is [K, M], which is not covered", BOOLEAN, FLAG(false)),
    [GMM_GROUP_TYPE] = ATTR("group_type", "the axis that the groups divide; only 0 is covered",
                            NUMBERED(GROUP_TYPES), NUMBER(-1)),
    [GMM_GROUP_LIST_TYPE] = ATTR("group_list_type", "what group_list holds", NUMBERED(LIST_TYPES),
                                 NUMBER(GMM_RUNNING_TOTALS)),
    [GMM_ACT_TYPE] = ATTR("act_type", "an activation after dequantisation", NUMBERED(ACTIVATIONS),
                          NUMBER(GMM_NO_ACTIVATION)),
    [GMM_TUNING_CONFIG] = ATTR("tuning_config",
                               "item 0 is the expected rows of a group, or 0; item 2 is the bytes "
                               "of extra workspace that may be asked for, or -1 for any",
                               ANY_INTEGERS, .default_value = {.kind = TL_INTEGERS, .count = 1},
                               .max_count = TL_ANY_COUNT),
};

static const tl_request EXAMPLE = {
    .input_count = GMM_GROUP_LIST + 1,
    .inputs = {[GMM_X] = TL_TENSOR(TL_BFLOAT16, 4096, 2048),
               [GMM_WEIGHT] = TL_TENSOR(TL_BFLOAT16, 16, 2048, 1536),
               [GMM_GROUP_LIST] = TL_TENSOR(TL_INT64, 16)},
    .attrs = {[GMM_SPLIT_ITEM] = {.kind = TL_INTEGER, .integer = 2},
              [GMM_GROUP_TYPE] = {.kind = TL_INTEGER, .integer = 0}},
};

static const tl_op_methods METHODS = {
    .prepare = prepare,
    .check = tl_gmm_check,
    .plan = tl_gmm_plan,
    .audit = tl_no_known_faults,
    .layout = tl_gmm_layout,
    .explain = tl_gmm_explain,
    .work = tl_gmm_work,
};

static const tl_op GROUPED_MATMUL = {
    .name = "GroupedMatmul",
    .summary = "Multiplies each group of rows by its own matrix, as the experts of a layer do",
    .group = "cube",
    .launches_kernel = true,
    .unit = TL_CUBE_CORES,
    .supports = SUPPORTS,
    TL_INPUTS(INPUTS),
    TL_OUTPUTS(OUTPUTS),
    TL_ATTRS(ATTRS),
    .strategies = TL_NAMES("cube_only", "cube_only_static", "dequant", "dequant_static",
                           "dequant_two_vectors", "fixed_axis"),
    .refusals = TL_RULES(&tl_bad_arity, &tl_rank_too_large, &tl_unknown_shape,
                         &tl_unsupported_platform, &tl_platform_not_covered, &tl_bad_attr,
                         &tl_variant_not_covered, &tl_unsupported_format, &tl_unsupported_dtype,
                         &tl_shape_mismatch, &tl_output_mismatch, &tl_empty_tensor,
                         &tl_shape_too_large, &tl_weight_not_aligned, &tl_ub_too_small),
    .findings = TL_NO_RULES,
    .info_layout = &INFO_LAYOUT,
    .example = &EXAMPLE,
    .example_platform = "Ascend910B2",
    .methods = &METHODS,
};

TL_DEFINE_OP(tl_grouped_matmul_ops, GROUPED_MATMUL);
