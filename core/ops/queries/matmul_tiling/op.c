/* The descriptor. Each attr's meaning names the vendor's call that it stands for. */
#include "core/ops/queries/matmul_kernel/schema.h"
#include "query.h"

static void prepare(const tl_op *op, const tl_platform *platform, tl_compile_info *info) {
    (void)op;
    query_info chip = tl_matmul_chip_of(platform);
    query_info_store(&chip, info);
}

static const tl_layout *layout(const tl_op *op, const tl_compile_info *info, uint64_t key) {
    (void)op;
    (void)info;
    (void)key;
    return &tl_cube_tiling_layout;
}

#define DTYPES_910B (TL_FLOAT_DTYPES | TL_DTYPE(TL_INT8) | TL_DTYPE(TL_INT4))
#define DTYPES_950 (TL_FLOAT_DTYPES | TL_DTYPE(TL_INT8) | TL_FLOAT8_DTYPES)

static const tl_support SUPPORTS[] = {
    {tl_ascend_310p, TL_DTYPE(TL_FLOAT16) | TL_DTYPE(TL_INT8), TL_ARCH_310P},
    {tl_ascend_910b, DTYPES_910B, TL_ARCH_910B},
    {tl_ascend_910_93, DTYPES_910B, TL_ARCH_910B},
    {tl_ascend_950, DTYPES_950, TL_ARCH_950},
    {tl_ascend_350, DTYPES_950, TL_ARCH_950},
    {0},
};

/* clang-format off */
#define BYTE_CHOICES                                                                               \
    {"int8", TL_INT8}, {"hifloat8", TL_HIFLOAT8}, {"float8_e4m3fn", TL_FLOAT8_E4M3FN},             \
    {"float8_e5m2", TL_FLOAT8_E5M2}

static const tl_choice OPERAND_DTYPES[] = {FLOAT_CHOICES, BYTE_CHOICES, {"int4", TL_INT4}, {0}};
static const tl_choice C_DTYPES[] = {FLOAT_CHOICES, {"int32", TL_INT32}, BYTE_CHOICES, {0}};
static const tl_choice FORMATS[] = {{"ND", TL_MATMUL_ND}, {"FRACTAL_NZ", TL_MATMUL_NZ}, {0}};
static const tl_choice C_FORMATS[] = {
    {"ND", TL_MATMUL_ND}, {"FRACTAL_NZ", TL_MATMUL_NZ}, {"ND_ALIGN", TL_MATMUL_ND_ALIGN}, {0}};
static const tl_choice TEMPLATES[] = {{"mdl", MATMUL_MDL}, {"norm", MATMUL_NORM}, {0}};
static const tl_choice MODES[] = {
    {"single_core", QUERY_SINGLE_CORE}, {"multi_core", QUERY_MULTI_CORE}, {"batch", QUERY_BATCH},
    {0}};

#define EXTENT INTEGER(1, INT32_MAX)
#define BUFFER_SIZE INTEGER(INT64_MIN, INT64_MAX), DERIVED("the platform's")
#define LAYOUT .type = TL_INTEGERS, .min = 1, .max = INT32_MAX,                                    \
               .min_count = QUERY_LAYOUT_ITEMS, .max_count = QUERY_LAYOUT_ITEMS
#define SUMS_DTYPE DERIVED("int32 for integer operands, else float32")

static const tl_attr ATTRS[] = {
    [QUERY_MODE] = ATTR("mode", "the class: MatmulApiTiling, MultiCoreMatmulTiling or "
                        "BatchMatmulTiling", ONE_OF(MODES), WORD("single_core")),
    [QUERY_M] = ATTR("m", "SetShape: the rows of C", EXTENT, .required = true),
    [QUERY_N] = ATTR("n", "SetShape: the columns of C", EXTENT, .required = true),
    [QUERY_K] = ATTR("k", "SetShape: the length that is summed over", EXTENT, .required = true),
    [QUERY_CORES] = ATTR("cores", "SetDim, multi_core only: the cores to share the work among",
                         INTEGER(1, TL_MATMUL_MOST_CORES), DERIVED("1, with multi_core")),
    [QUERY_SPLIT_K] = ATTR("split_k", "EnableMultiCoreSplitK, multi_core only: cores may share K",
                           BOOLEAN, DERIVED("false, with multi_core")),
    [QUERY_SINGLE_M] = ATTR("single_m", "SetSingleShape, multi_core only: one core's M", EXTENT),
    [QUERY_SINGLE_N] = ATTR("single_n", "SetSingleShape, multi_core only: one core's N", EXTENT),
    [QUERY_SINGLE_K] = ATTR("single_k", "SetSingleShape, multi_core only: one core's K", EXTENT),
    [QUERY_ORG_M] = ATTR("org_m", "SetOrgShape: M as stored", EXTENT, DERIVED("m")),
    [QUERY_ORG_N] = ATTR("org_n", "SetOrgShape: N as stored", EXTENT, DERIVED("n")),
    [QUERY_ORG_KA] = ATTR("org_ka", "SetOrgShape: A's K as stored", EXTENT, DERIVED("k")),
    [QUERY_ORG_KB] = ATTR("org_kb", "SetOrgShape: B's K as stored", EXTENT, DERIVED("org_ka")),
    [QUERY_A_DTYPE] = ATTR("a_dtype", "SetAType: the dtype of A",
                           OPEN(OPERAND_DTYPES), WORD("float16")),
    [QUERY_B_DTYPE] = ATTR("b_dtype", "SetBType: the dtype of B: A's, or the other float8",
                           OPEN(OPERAND_DTYPES), DERIVED("a_dtype")),
    [QUERY_C_DTYPE] = ATTR("c_dtype", "SetCType: the dtype of C", OPEN(C_DTYPES), SUMS_DTYPE),
    [QUERY_BIAS_DTYPE] = ATTR("bias_dtype", "SetBiasType: the dtype of the bias",
                              OPEN(BIAS_DTYPES), SUMS_DTYPE),
    [QUERY_A_POSITION] = ATTR("a_position", "SetAType: where the caller keeps A: global memory, UB "
                              "(VECIN, VECOUT, VECCALC) or L1 (TSCM)",
                              ONE_OF(POSITIONS), WORD("gm")),
    [QUERY_B_POSITION] = ATTR("b_position", "SetBType: where the caller keeps B",
                              ONE_OF(POSITIONS), WORD("gm")),
    [QUERY_C_POSITION] = ATTR("c_position", "SetCType: where C is written",
                              ONE_OF(C_POSITIONS), WORD("gm")),
    [QUERY_BIAS_POSITION] = ATTR("bias_position", "SetBiasType: where the caller keeps the bias",
                                 ONE_OF(C_POSITIONS), WORD("gm")),
    [QUERY_A_FORMAT] = ATTR("a_format", "SetAType: the format of A", OPEN(FORMATS), WORD("ND")),
    [QUERY_B_FORMAT] = ATTR("b_format", "SetBType: the format of B", OPEN(FORMATS), WORD("ND")),
    [QUERY_C_FORMAT] = ATTR("c_format", "SetCType: the format of C", OPEN(C_FORMATS), WORD("ND")),
    [QUERY_A_TRANSPOSED] = ATTR("a_transposed", "SetAType: A is stored as [K,M]",
                                BOOLEAN, FLAG(false)),
    [QUERY_B_TRANSPOSED] = ATTR("b_transposed", "SetBType: B is stored as [N,K]",
                                BOOLEAN, FLAG(false)),
    [QUERY_BIAS] = ATTR("bias", "EnableBias: there is a bias", BOOLEAN, FLAG(false)),
    [QUERY_QUANT_VECTOR] = ATTR("quant_vector", "SetDequantType(TENSOR): each column of C has a "
                                "scale", BOOLEAN, FLAG(false)),
    [QUERY_BASE_M] = ATTR("base_m", "SetFixSplit: a base tile's M, a multiple of 16; searched if "
                          "left out", INTEGER(1, MOST_BASE)),
    [QUERY_BASE_N] = ATTR("base_n", "SetFixSplit: a base tile's N, a multiple of 16; searched if "
                          "left out", INTEGER(1, MOST_BASE)),
    [QUERY_BASE_K] = ATTR("base_k", "SetFixSplit: checked, but baseK is always searched",
                          INTEGER(1, MOST_BASE_K)),
    [QUERY_L1_SIZE] = ATTR("l1_size", "SetBufferSpace: the bytes of L1 to plan for", BUFFER_SIZE),
    [QUERY_L0C_SIZE] = ATTR("l0c_size", "SetBufferSpace: the bytes of L0C", BUFFER_SIZE),
    [QUERY_UB_SIZE] = ATTR("ub_size", "SetBufferSpace: the bytes of UB", BUFFER_SIZE),
    [QUERY_ITERATE_ORDER] = ATTR("iterate_order", "SetTraverse: the axis along which the kernel "
                                 "advances first; chosen if left out", ONE_OF(ORDERS)),
    [QUERY_TEMPLATE] = ATTR("template", "SetMatmulConfigParams: the kernel. If left out, the plan "
                            "is for mdl and the audit for both", ONE_OF(TEMPLATES)),
    [QUERY_SCHEDULE] = ATTR("schedule", "SetMatmulConfigParams: outer_product works on two tiles "
                            "of C at once", ONE_OF(SCHEDULES), WORD("inner_product")),
    [QUERY_BATCH_NUM] = ATTR("batch_num", "SetBatchNum: the matmuls that L1 holds at once",
                             INTEGER(1, 65536)),
    [QUERY_A_LAYOUT] = ATTR("a_layout", "SetALayout: [b,s,n,g,d]", LAYOUT),
    [QUERY_B_LAYOUT] = ATTR("b_layout", "SetBLayout: [b,s,n,g,d]", LAYOUT),
    [QUERY_C_LAYOUT] = ATTR("c_layout", "SetCLayout: [b,s1,n,g,s2]", LAYOUT),
    [QUERY_BATCH_INFO] = ATTR("batch_info", "SetBatchInfoForNormal: [batchA,batchB,m,n,k], in "
                              "place of the layouts", LAYOUT),
};
/* clang-format on */

static const tl_request EXAMPLE = {
    .attrs = {[QUERY_MODE] = {.kind = TL_STRING, .text = "multi_core"},
              [QUERY_M] = {.kind = TL_INTEGER, .integer = 1000},
              [QUERY_N] = {.kind = TL_INTEGER, .integer = 5120},
              [QUERY_K] = {.kind = TL_INTEGER, .integer = 3584},
              [QUERY_CORES] = {.kind = TL_INTEGER, .integer = 24}},
};

static const tl_op_methods METHODS = {
    .prepare = prepare,
    .check = tl_matmul_query_check,
    .plan = tl_matmul_query_plan,
    .audit = tl_matmul_query_audit,
    .layout = layout,
    .explain = tl_matmul_query_explain,
    .mend = tl_matmul_query_mend,
};

static const tl_op MATMUL_TILING = {
    .name = "MatmulTiling",
    .summary = "The TCubeTiling of a matmul whose shape is known at run time, for one core or many",
    .group = "queries",
    .gives_struct = true,
    .unit = TL_CUBE_CORES,
    .supports = SUPPORTS,
    TL_ATTRS(ATTRS),
    .strategies = tl_matmul_query_strategies,
    .refusals =
        TL_RULES(&tl_bad_arity, &tl_bad_attr, &tl_platform_not_covered, &tl_unsupported_dtype,
                 &tl_unsupported_format, &tl_buffer_size_out_of_range, &tl_base_unaligned,
                 &tl_base_too_large, &tl_shape_too_large, &tl_no_core_split, &tl_no_base_tile,
                 &tl_no_l1_plan, &tl_outer_product_k, &tl_output_unaligned, &tl_ub_too_small,
                 &tl_batch_too_large),
    .findings = TL_RULES(&tl_matmul_query_depth_mismatch, &tl_matmul_query_l0a_overflow,
                         &tl_matmul_query_l0b_overflow, &tl_matmul_query_l0c_overflow,
                         &tl_matmul_query_l1_overflow, &tl_matmul_query_outer_product_invalid,
                         &tl_matmul_query_step_conflict, &tl_matmul_query_work_uncovered),
    .audit_limit = "the use of L1 is not known for a batch, two tiles in an L0 that holds one are "
                   "not judged, and without the attr template a fault that only mdl or only norm "
                   "has is not reported",
    .info_layout = &tl_matmul_chip_layout,
    .example = &EXAMPLE,
    .example_platform = "Ascend910B2",
    .methods = &METHODS,
};

TL_DEFINE_OP(tl_matmul_tiling_ops, MATMUL_TILING);
