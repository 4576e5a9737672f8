/* The descriptor. */
#include "core/kit/attr_rows.h"
#include "qbmm.h"

const char *const tl_qbmm_strategies[] = {
    [QBMM_CUBE_ONLY] = "cube_only",
    [QBMM_DEQUANT] = "dequant",
    [QBMM_DEQUANT_TWO_VECTORS] = "dequant_two_vectors",
    NULL,
};

#define INFO(name) TL_FIELD(qbmm_chip, name)
static const tl_field INFO_FIELDS[] = {INFO(cube_cores), INFO(ub_size), INFO(l2_size)};
static const tl_layout INFO_LAYOUT = TL_LAYOUT(qbmm_chip, INFO_FIELDS);

/* The vendor plans Ascend910B4, whose file gives 96 MiB, with the L2 of its relatives. */
static int64_t assumed_l2_size(const tl_platform *platform) {
    return platform->l2_size == 96 << 20 ? 168 << 20 : platform->l2_size;
}

static void prepare(const tl_op *op, const tl_platform *platform, tl_compile_info *info) {
    (void)op;
    qbmm_chip chip = {platform->cube_cores, platform->ub_size, assumed_l2_size(platform)};
    qbmm_chip_store(&chip, info);
}

static const tl_layout *layout(const tl_op *op, const tl_compile_info *info, uint64_t key) {
    (void)op, (void)info;
    bool is_key = (key & ~(uint64_t)(QBMM_KEY_TRANSPOSED | QBMM_KEY_PER_TOKEN)) == QBMM_KEY ||
                  key == QBMM_KEY + QBMM_KEY_PER_TOKEN + QBMM_KEY_TWO_VECTORS;
    return is_key ? &tl_qbmm_layout : NULL;
}

static const tl_support SUPPORTS[] = {
    {.family = tl_ascend_910b, .dtypes = TL_DTYPE(TL_INT8)},
    {.family = tl_ascend_910_93, .dtypes = TL_DTYPE(TL_INT8)},
    {.family = tl_ascend_310p},
    {.family = tl_ascend_950},
    {.family = tl_ascend_350},
    {.family = tl_kirin_x90},
    {.family = tl_kirin_9030},
    {0},
};

/* Only the ori_shape of an NZ x2 is compared, but none may have an unknown dim. */
static const tl_port INPUTS[] = {
    [QBMM_X1] = {.name = "x1", .meaning = "[M, K]", .reads_ori_shape = true},
    [QBMM_X2] = {.name = "x2",
                 .meaning = "the weight: [K, N], or [N, K] if transposed",
                 .reads_ori_shape = true,
                 .formats = TL_FORMAT(TL_ND) | TL_FORMAT(TL_FRACTAL_NZ)},
    [QBMM_SCALE] = {.name = "scale",
                    .meaning = "[N], or [1] for all columns",
                    .reads_ori_shape = true,
                    .dtypes = TL_DTYPE(TL_FLOAT32) | TL_DTYPE(TL_BFLOAT16) | TL_DTYPE(TL_INT64) |
                              TL_DTYPE(TL_UINT64)},
    [QBMM_OFFSET] = {.name = "offset",
                     .meaning = "the zero points of an int8 y; not covered",
                     .reads_ori_shape = true,
                     .optional = true,
                     .dtypes = TL_DTYPE(TL_FLOAT32)},
    [QBMM_BIAS] = {.name = "bias",
                   .meaning = "[N], added before the scales if int32, and else after them",
                   .reads_ori_shape = true,
                   .optional = true,
                   .dtypes = TL_FLOAT_DTYPES | TL_DTYPE(TL_INT32)},
    [QBMM_PERTOKEN_SCALE] = {.name = "pertoken_scale",
                             .meaning = "[M], a scale for each row",
                             .reads_ori_shape = true,
                             .optional = true,
                             .dtypes = TL_DTYPE(TL_FLOAT32)},
};

static const tl_port OUTPUTS[] = {
    {.name = "y", .meaning = "[M, N]", .dtypes = TL_HALF_DTYPES | TL_DTYPE(TL_INT32)},
};

/* Under CANN's names for the numbers: unlike dst_type, this attr takes no string in a request. */
static const tl_choice Y_DTYPES[] = {
    {"DT_FLOAT16", QBMM_FLOAT16}, {"DT_INT32", QBMM_INT32}, {"DT_BF16", QBMM_BFLOAT16}, {0}};

static const tl_attr ATTRS[] = {
    [QBMM_DTYPE] = ATTR("dtype", "the dtype of y, by CANN's number; needed unless y is given",
                        NUMBERED(Y_DTYPES), DERIVED("that of the given y"), .open = true),
    [QBMM_TRANSPOSE_X1] =
        ATTR("transpose_x1", "x1 is stored as [K, M]; not covered", BOOLEAN, FLAG(false)),
    [QBMM_TRANSPOSE_X2] =
        ATTR("transpose_x2", "x2 is stored as [N, K], as in torch.nn.Linear", BOOLEAN, FLAG(false)),
    [QBMM_GROUP_SIZE] =
        ATTR("group_size", "for scales by group; only 0 is covered", ANY_INTEGER, NUMBER(0)),
};

static const tl_request EXAMPLE = {
    .input_count = 6,
    .inputs =
        {
            [QBMM_X1] = TL_TENSOR(TL_INT8, 8192, 5120),
            [QBMM_X2] =
                {.dtype = TL_INT8, .format = TL_FRACTAL_NZ, .rank = 4, .shape = {400, 320, 16, 32}},
            [QBMM_SCALE] = TL_TENSOR(TL_BFLOAT16, 12800),
            [QBMM_PERTOKEN_SCALE] = TL_TENSOR(TL_FLOAT32, 8192),
        },
    .attrs = {[QBMM_DTYPE] = {.kind = TL_INTEGER, .integer = QBMM_BFLOAT16}},
};

static const tl_op_methods METHODS = {
    .prepare = prepare,
    .check = tl_qbmm_check,
    .plan = tl_qbmm_plan,
    .audit = tl_no_known_faults,
    .layout = layout,
    .explain = tl_qbmm_explain,
    .work = tl_qbmm_work,
};

static const tl_op OP = {
    .name = "QuantBatchMatmulV3",
    .summary = "Multiplies two int8 matrices and scales the sums: a W8A8 linear layer",
    .group = "cube",
    .launches_kernel = true,
    .unit = TL_CUBE_CORES,
    .supports = SUPPORTS,
    TL_INPUTS(INPUTS),
    TL_OUTPUTS(OUTPUTS),
    TL_ATTRS(ATTRS),
    .strategies = tl_qbmm_strategies,
    .refusals = TL_RULES(&tl_bad_arity, &tl_rank_too_large, &tl_unknown_shape,
                         &tl_unsupported_platform, &tl_platform_not_covered, &tl_bad_attr,
                         &tl_variant_not_covered, &tl_unsupported_format, &tl_unsupported_dtype,
                         &tl_shape_mismatch, &tl_output_mismatch, &tl_empty_tensor,
                         &tl_shape_too_large, &tl_bad_platform, &tl_ub_too_small),
    .findings = TL_NO_RULES,
    .info_layout = &INFO_LAYOUT,
    .example = &EXAMPLE,
    .example_platform = "Ascend910B2",
    .methods = &METHODS,
};

TL_DEFINE_OP(tl_quant_batch_matmul_v3_ops, OP);
