/* The two descriptors. */
#include "core/ops/queries/matmul_kernel/schema.h"
#include "matmul.h"

/* ---- Platforms ---- */

/* The vendor compiles this size in. It is all of L1 on most chips, and half of it on Kirin. */
enum { VENDOR_L1_SIZE = 524288 };

#define INFO(name) TL_FIELD(matmul_info, name)
static const tl_field INFO_FIELDS[] = {INFO(arch),     INFO(l1_size),  INFO(l0a_size),
                                       INFO(l0b_size), INFO(l0c_size), INFO(default_l1_size)};
static const tl_layout INFO_LAYOUT = TL_LAYOUT(matmul_info, INFO_FIELDS);

static int64_t default_l1_size(const tl_platform *platform) {
    if (platform->arch == TL_ARCH_KIRIN_X90) {
        return tl_min(platform->l1_size, VENDOR_L1_SIZE);
    }
    /* The vendor counts the reserve too, so a plan that fills this overflows. */
    return platform->l1_size + tl_reserved_bytes(platform);
}

static void prepare(const tl_op *op, const tl_platform *platform, tl_compile_info *info) {
    (void)op;
    matmul_info prepared = {
        .arch = platform->arch,
        .l1_size = platform->l1_size,
        .l0a_size = platform->l0a_size,
        .l0b_size = platform->l0b_size,
        .l0c_size = platform->l0c_size,
        .default_l1_size = default_l1_size(platform),
    };
    matmul_info_store(&prepared, info);
}

#define MX_DTYPES (MATMUL_FLOAT8S | MATMUL_FLOAT4S)
#define DTYPES_910B (TL_FLOAT_DTYPES | TL_DTYPE(TL_INT8) | TL_DTYPE(TL_INT4))
#define DTYPES_950 (TL_FLOAT_DTYPES | TL_DTYPE(TL_INT8) | TL_DTYPE(TL_HIFLOAT8) | MX_DTYPES)

static const tl_support TILING_SUPPORTS[] = {
    {"Ascend910B", DTYPES_910B, TL_ARCH_910B},
    {"Ascend910_93", DTYPES_910B, TL_ARCH_910B},
    {"Ascend950", DTYPES_950, TL_ARCH_950},
    {"Ascend350", DTYPES_950, TL_ARCH_950},
    {"KirinX90", TL_DTYPE(TL_FLOAT16) | TL_DTYPE(TL_INT8), TL_ARCH_KIRIN_X90},
    {0},
};

static const tl_support SCALE_SUPPORTS[] = {
    {"Ascend950", MX_DTYPES, TL_ARCH_950},
    {"Ascend350", MX_DTYPES, TL_ARCH_950},
    {0},
};

/* ---- Attrs ---- */

enum {
    MOST_EXTENT = 131072,
    MOST_STEP = 4096,
    MOST_DEPTH = 2 * MOST_STEP * MOST_STEP,
};

/* clang-format off */
#define MX_CHOICES                                                                                 \
    {"float8_e4m3fn", TL_FLOAT8_E4M3FN}, {"float8_e5m2", TL_FLOAT8_E5M2},                          \
    {"float4_e2m1", TL_FLOAT4_E2M1}, {"float4_e1m2", TL_FLOAT4_E1M2}

static const tl_choice OPERAND_DTYPES[] = {
    FLOAT_CHOICES, {"int8", TL_INT8}, {"int4", TL_INT4}, {"hifloat8", TL_HIFLOAT8}, MX_CHOICES, {0}};
static const tl_choice C_DTYPES[] = {
    FLOAT_CHOICES, {"int32", TL_INT32}, {"int8", TL_INT8}, {"hifloat8", TL_HIFLOAT8},
    {"float8_e4m3fn", TL_FLOAT8_E4M3FN}, {0}};
static const tl_choice MX_OPERAND_DTYPES[] = {MX_CHOICES, {0}};
static const tl_choice MX_BIAS_DTYPES[] = {FLOAT_CHOICES, {0}};

static const tl_choice FORMATS[] = {{"ND", TL_ND}, {"FRACTAL_NZ", TL_FRACTAL_NZ}, {0}};
static const tl_choice TEMPLATES[] = {
    {"mdl", MATMUL_MDL}, {"norm", MATMUL_NORM}, {"batch", MATMUL_BATCH},
    {"ibshare", MATMUL_IBSHARE}, {0}};

#define SHAPE_ATTRS(note, ...)                                                                     \
    [MATMUL_SINGLE_M] = ATTR("single_m", "M, the rows of C on one core" note, __VA_ARGS__),        \
    [MATMUL_SINGLE_N] = ATTR("single_n", "N, the columns of C on one core" note, __VA_ARGS__),     \
    [MATMUL_SINGLE_K] = ATTR("single_k", "K, the length that is summed over" note, __VA_ARGS__)

#define DTYPE_ATTRS(operand_dtypes, usual, bias_dtypes)                                           \
    [MATMUL_A_DTYPE] = ATTR("a_dtype", "the dtype of A", OPEN(operand_dtypes), WORD(usual)),      \
    [MATMUL_B_DTYPE] = ATTR("b_dtype", "the dtype of B: A's, or the other float of 8 or 4 bits",   \
                            OPEN(operand_dtypes), DERIVED("a_dtype")),                             \
    [MATMUL_BIAS_DTYPE] = ATTR("bias_dtype", "the dtype of the bias; checked even without one",    \
                               OPEN(bias_dtypes), DERIVED(ACCUMULATOR))

#define ACCUMULATOR "int32 for integer operands; else float32, or float16 on KirinX90"

#define SHARED_ATTRS                                                                               \
    [MATMUL_BASE_M] = ATTR("base_m", "a base tile's extent along M: a multiple of 16",             \
                           INTEGER(1, MOST_BASE), NUMBER(128)),                                    \
    [MATMUL_BASE_N] = ATTR("base_n", "a base tile's extent along N: a multiple of 16",             \
                           INTEGER(1, MOST_BASE), NUMBER(256)),                                    \
    [MATMUL_BASE_K] = ATTR("base_k", "a base tile's extent along K: a multiple of 16 elements "    \
                           "and of 32 bytes", INTEGER(1, MOST_BASE_K),                             \
                           DERIVED("128 bytes of a_dtype")),                                       \
    [MATMUL_A_TRANSPOSED] = ATTR("a_transposed", "A is stored as [K,M]", BOOLEAN, FLAG(false)),    \
    [MATMUL_B_TRANSPOSED] = ATTR("b_transposed", "B is stored as [N,K]", BOOLEAN, FLAG(false)),    \
    [MATMUL_A_POSITION] = ATTR("a_position", "where the caller keeps A: global memory, UB or L1",  \
                               ONE_OF(POSITIONS), WORD("gm")),                                     \
    [MATMUL_B_POSITION] = ATTR("b_position", "where the caller keeps B",                           \
                               ONE_OF(POSITIONS), WORD("gm")),                                     \
    [MATMUL_SCALE_A_POSITION] = ATTR("scale_a_position", "MX only: where the caller keeps A's "    \
                                     "scales", ONE_OF(POSITIONS), DERIVED("gm, with MX")),         \
    [MATMUL_SCALE_B_POSITION] = ATTR("scale_b_position", "MX only: where the caller keeps B's "    \
                                     "scales", ONE_OF(POSITIONS), DERIVED("gm, with MX")),         \
    [MATMUL_SCALE_B_TRANSPOSED] = ATTR("scale_b_transposed", "MX only: B's scales are stored "     \
                                       "with K innermost", BOOLEAN,                                \
                                       DERIVED("b_transposed, with MX")),                          \
    [MATMUL_BIAS] = ATTR("bias", "the kernel is built with bias support", BOOLEAN, FLAG(true)),    \
    [MATMUL_L1_SIZE] = ATTR("l1_size", "the bytes of L1 that the plan may use: 65536 to 4194304",  \
                            ANY_INTEGER,                                                           \
                            DERIVED("the platform's l1_size; 256 more on Ascend910B and "          \
                                    "Ascend910_93, and at most 524288 on KirinX90"))

static const tl_attr TILING_ATTRS[] = {
    SHAPE_ATTRS("; 0 if known only at run time", INTEGER(0, MOST_EXTENT), NUMBER(0)),
    DTYPE_ATTRS(OPERAND_DTYPES, "float16", BIAS_DTYPES),
    SHARED_ATTRS,
    [MATMUL_MX] = ATTR("mx", "A and B carry a one-byte scale for every 32 elements along K",
                       BOOLEAN, DERIVED("true for 4-bit floats, else false")),
    [MATMUL_BIAS_POSITION] = ATTR("bias_position", "where the caller keeps the bias",
                                  ONE_OF(POSITIONS), WORD("gm")),
    [MATMUL_C_DTYPE] = ATTR("c_dtype", "the dtype of C", OPEN(C_DTYPES), DERIVED(ACCUMULATOR)),
    [MATMUL_C_POSITION] = ATTR("c_position", "where C is written", ONE_OF(C_POSITIONS), WORD("gm")),
    [MATMUL_A_FORMAT] = ATTR("a_format", "the format of A; it affects only transLength",
                             OPEN(FORMATS), WORD("ND")),
    [MATMUL_B_FORMAT] = ATTR("b_format", "the format of B; it affects only transLength",
                             OPEN(FORMATS), WORD("ND")),
    [MATMUL_C_FORMAT] = ATTR("c_format", "the format of C; it affects only transLength",
                             OPEN(FORMATS), WORD("ND")),
    [MATMUL_QUANT_VECTOR] = ATTR("quant_vector", "the kernel is built with a scale for each "
                                 "column of C", BOOLEAN, FLAG(true)),
    [MATMUL_TEMPLATE] = ATTR("template", "the kernel: mdl loads blocks of tiles, norm single "
                             "tiles, batch is norm over a batch, ibshare shares an operand",
                             ONE_OF(TEMPLATES), WORD("mdl")),
    [MATMUL_SCHEDULE] = ATTR("schedule", "outer_product works on two tiles of C at once",
                             ONE_OF(SCHEDULES), WORD("inner_product")),
    [MATMUL_ITERATE_ORDER] = ATTR("iterate_order", "outer_product only: m pairs two tiles of B, "
                                  "and n two tiles of A", ONE_OF(ORDERS)),
    [MATMUL_L1_SHAPE] = ATTR("l1_shape", "your own L1 block in elements, [m,n,k] or [m,n,ka,kb]; "
                             "one that holds a 0 counts as absent", .type = TL_INTEGERS,
                             .max = MOST_EXTENT, .min_count = 3, .max_count = 4),
    [MATMUL_SINGLE_KB] = ATTR("single_kb", "l1_shape only: B's extent along K",
                              INTEGER(1, MOST_EXTENT), DERIVED("single_k, with l1_shape")),
};

#define STEP(id, text) ATTR(id, text, INTEGER(1, MOST_STEP), NUMBER(1))

static const tl_attr SCALE_ATTRS[] = {
    SHAPE_ATTRS("", INTEGER(1, MOST_EXTENT), .required = true),
    DTYPE_ATTRS(MX_OPERAND_DTYPES, "float8_e4m3fn", MX_BIAS_DTYPES),
    SHARED_ATTRS,
    [MATMUL_STEP_M] = STEP("step_m", "tiles along M in A's L1 block"),
    [MATMUL_STEP_N] = STEP("step_n", "tiles along N in B's L1 block"),
    [MATMUL_STEP_KA] = STEP("step_ka", "tiles along K in A's L1 block"),
    [MATMUL_STEP_KB] = STEP("step_kb", "tiles along K in B's L1 block"),
    [MATMUL_DEPTH_A1] = ATTR("depth_a1", "tiles of A that L1 holds", INTEGER(1, MOST_DEPTH),
                             DERIVED("2 * step_m * step_ka")),
    [MATMUL_DEPTH_B1] = ATTR("depth_b1", "tiles of B that L1 holds", INTEGER(1, MOST_DEPTH),
                             DERIVED("2 * step_n * step_kb")),
};

#define GIVEN(attr, value) [attr] = {.kind = TL_INTEGER, .integer = (value)}

static const tl_request TILING_EXAMPLE = {.attrs = {
    GIVEN(MATMUL_SINGLE_M, 1024), GIVEN(MATMUL_SINGLE_N, 1024), GIVEN(MATMUL_SINGLE_K, 4096)}};

static const tl_request SCALE_EXAMPLE = {.attrs = {
    GIVEN(MATMUL_SINGLE_M, 512), GIVEN(MATMUL_SINGLE_N, 1024), GIVEN(MATMUL_SINGLE_K, 4096),
    GIVEN(MATMUL_STEP_KA, 2), GIVEN(MATMUL_STEP_KB, 2)}};
/* clang-format on */

/* ---- Operators ---- */

const char *const tl_matmul_strategies[] = {
    [MATMUL_BOTH_FULL] = "both_full", [MATMUL_A_FULL] = "a_full",
    [MATMUL_B_FULL] = "b_full",       [MATMUL_NEITHER_FULL] = "neither_full",
    [MATMUL_SMALL_MN] = "small_mn",   [MATMUL_MX_FALLBACK] = "mx_fallback",
    [MATMUL_NO_PLAN] = "no_plan",     [MATMUL_EXPLICIT_L1] = "explicit_l1",
    [MATMUL_BASE_ONLY] = "base_only", NULL,
};

static const tl_op_methods METHODS = {
    .prepare = prepare,
    .check = tl_matmul_check,
    .plan = tl_matmul_plan,
    .audit = tl_matmul_audit,
    .explain = tl_matmul_explain,
    .shrink = tl_matmul_shrink,
};

static const tl_op OPS[] = {
    {
        .name = "MatmulMxScale",
        .summary = "How far ahead of its operands an MX matmul loads their scales",
        .group = "queries",
        .supports = SCALE_SUPPORTS,
        TL_ATTRS(SCALE_ATTRS),
        .refusals = TL_RULES(&tl_bad_arity, &tl_bad_attr, &tl_unsupported_platform,
                             &tl_unsupported_dtype, &tl_l1_size_out_of_range, &tl_base_unaligned,
                             &tl_base_too_large, &tl_shape_too_large, &tl_scale_overflow),
        .findings = TL_RULES(&tl_matmul_l1_overflow),
        .info_layout = &INFO_LAYOUT,
        .example = &SCALE_EXAMPLE,
        .row = &(const matmul_query){.gives_scales = true},
        .example_platform = "Ascend950PR_9599",
        .methods = &METHODS,
    },
    {
        .name = "MatmulStaticTiling",
        .summary = "The tiling constants of a matmul whose shape is known at compile time",
        .group = "queries",
        .supports = TILING_SUPPORTS,
        TL_ATTRS(TILING_ATTRS),
        .strategies = tl_matmul_strategies,
        .refusals =
            TL_RULES(&tl_bad_arity, &tl_bad_attr, &tl_unsupported_platform, &tl_unsupported_dtype,
                     &tl_unsupported_format, &tl_unsupported_position, &tl_unsupported_template,
                     &tl_l1_size_out_of_range, &tl_base_unaligned, &tl_base_too_large,
                     &tl_shape_too_large, &tl_no_l1_plan, &tl_scale_overflow),
        .findings =
            TL_RULES(&tl_matmul_depth_mismatch, &tl_matmul_l0a_overflow, &tl_matmul_l0b_overflow,
                     &tl_matmul_l0c_overflow, &tl_matmul_l1_overflow, &tl_matmul_no_progress,
                     &tl_matmul_outer_product_invalid, &tl_matmul_scale_factors_unset,
                     &tl_matmul_step_conflict),
        .audit_limit =
            "the use of L1 is audited only where single_m, single_n and single_k are all "
            "given and the template is mdl or norm",
        .info_layout = &INFO_LAYOUT,
        .example = &TILING_EXAMPLE,
        .row = &(const matmul_query){.gives_scales = false},
        .example_platform = "Ascend910B2",
        .methods = &METHODS,
    },
};

TL_DEFINE_OPS(tl_matmul_static_ops, OPS);
