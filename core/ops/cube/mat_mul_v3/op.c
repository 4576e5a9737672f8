/* The descriptor. Its methods hand over to those of the chip's core design. */
#include "core/kit/attr_rows.h"
#include "mat_mul_v3.h"

const char *const tl_mmv3_strategy_names[] = {
    [MMV3_BASE] = "base",
    [MMV3_L2_SPLIT] = "l2_split",
    [MMV3_NARROW_OUTPUT] = "narrow_output",
    [MMV3_A_RESIDENT] = "a_resident",
    [MMV3_A_STRIPS] = "a_strips",
    [MMV3_B_RESIDENT] = "b_resident",
    [MMV3_B_HALVES] = "b_halves",
    [MMV3_SERIAL_K] = "serial_k",
    [MMV3_SERIAL_K_NKM] = "serial_k_nkm",
    [MMV3_SERIAL_K_DIRECT] = "serial_k_direct",
    [MMV3_PARALLEL_K] = "parallel_k",
    [MMV3_STREAM_K] = "stream_k",
    [MMV3_STREAM_K_TAIL] = "stream_k_tail",
    [MMV3_STRATEGY_COUNT] = NULL,
};

mmv3_strategy tl_mmv3_strategy_of(const tl_plan *plan) {
    mmv3_strategy strategy = MMV3_BASE;
    while (strategy + 1 < MMV3_STRATEGY_COUNT &&
           strcmp(tl_mmv3_strategy_names[strategy], plan->strategy) != 0) {
        strategy++;
    }
    return strategy;
}

#define INFO(name) TL_FIELD(mmv3_chip, name)
static const tl_field INFO_FIELDS[] = {INFO(arch),    INFO(cube_cores), INFO(vector_cores),
                                       INFO(l2_size), INFO(ddr_rate),   INFO(cube_freq)};
static const tl_layout INFO_LAYOUT = TL_LAYOUT(mmv3_chip, INFO_FIELDS);

static void prepare(const tl_op *op, const tl_platform *platform, tl_compile_info *info) {
    (void)op;
    mmv3_chip chip = {platform->arch,    platform->cube_cores, platform->vector_cores,
                      platform->l2_size, platform->ddr_rate,   platform->cube_freq};
    mmv3_chip_store(&chip, info);
}

static bool plan(const tl_task *task, tl_plan *result, tl_problem *problem) {
    if (!mmv3_is_a5(&task->info)) {
        return tl_a2_plan(task, result, problem);
    }
    tl_a5_plan(task, result);
    return true;
}

static const tl_layout *layout(const tl_op *op, const tl_compile_info *info, uint64_t key) {
    (void)op;
    return mmv3_is_a5(info) ? tl_a5_layout(key) : tl_a2_layout(key);
}

static void audit(const tl_task *task, const tl_plan *result, tl_audit *report) {
    if (!mmv3_is_a5(&task->info)) {
        tl_a2_audit(task, result, report);
    }
}

static void explain(const tl_task *task, const tl_plan *result, tl_explanation *explanation,
                    tl_text *summary) {
    (mmv3_is_a5(&task->info) ? tl_a5_explain : tl_a2_explain)(task, result, explanation, summary);
}

static void work(const tl_task *task, const tl_plan *result, int64_t core, tl_core_work *share,
                 tl_text *part) {
    if (mmv3_is_a5(&task->info)) {
        tl_a5_work(task, result, core, share, part);
    } else {
        tl_a2_work(result, core, share, part);
    }
}

static const tl_support SUPPORTS[] = {
    {.family = tl_ascend_910b, .dtypes = TL_FLOAT_DTYPES},
    {.family = tl_ascend_910_93, .dtypes = TL_FLOAT_DTYPES},
    {.family = tl_ascend_950, .dtypes = TL_FLOAT_DTYPES},
    {.family = tl_ascend_350, .dtypes = TL_FLOAT_DTYPES},
    {.family = tl_ascend_310p},
    {.family = tl_kirin_x90},
    {.family = tl_kirin_9030},
    {0},
};

static const tl_port INPUTS[] = {
    [MMV3_X1] = {.name = "x1", .meaning = "[M, K], or [K, M] if transposed"},
    [MMV3_X2] = {.name = "x2",
                 .meaning = "the weight: [K, N], or [N, K] if transposed",
                 .reads_ori_shape = true,
                 .formats = TL_FORMAT(TL_ND) | TL_FORMAT(TL_FRACTAL_NZ)},
    [MMV3_BIAS] = {.name = "bias",
                   .meaning = "[N] or [1, N], added to each row",
                   .optional = true,
                   .dtypes = TL_FLOAT_DTYPES},
    [MMV3_OFFSET_W] = {.name = "offset_w",
                       .meaning = "the zero points of a quantised weight; not covered",
                       .optional = true,
                       .dtypes = TL_DTYPE(TL_INT8)},
};

static const tl_port OUTPUTS[] = {
    {.name = "y",
     .meaning = "[M, N]; of x1's dtype, unless it is given as float32",
     .dtypes = TL_FLOAT_DTYPES},
};

static const tl_attr ATTRS[] = {
    [MMV3_TRANSPOSE_X1] = ATTR("transpose_x1", "x1 is stored as [K, M]", BOOLEAN, FLAG(false)),
    [MMV3_TRANSPOSE_X2] =
        ATTR("transpose_x2", "x2 is stored as [N, K], as in torch.nn.Linear", BOOLEAN, FLAG(false)),
    [MMV3_OFFSET_X] = ATTR("offset_x",
                           "on Ascend950 and Ascend350, 128 asks for the kernels of an older "
                           "library; no other value has an effect",
                           ANY_INTEGER, NUMBER(0)),
    [MMV3_IMPL_MODE] = ATTR("opImplMode",
                            "64 allows the shorter HF32 for float32; 4 asks for float32 sums in "
                            "groups, for precision; other values act as 1",
                            ANY_INTEGER, NUMBER(1)),
};

static const tl_request EXAMPLE = {
    .input_count = 2,
    .inputs = {TL_TENSOR(TL_BFLOAT16, 4096, 4096), TL_TENSOR(TL_BFLOAT16, 28672, 4096)},
    .attrs = {[MMV3_TRANSPOSE_X2] = {.kind = TL_BOOLEAN, .integer = 1}},
};

static const tl_op_methods METHODS = {
    .prepare = prepare,
    .check = tl_mmv3_check,
    .plan = plan,
    .audit = audit,
    .layout = layout,
    .explain = explain,
    .work = work,
    .mend = tl_a2_mend,
};

static const tl_op OP = {
    .name = "MatMulV3",
    .summary = "Multiplies two matrices and adds a bias: a linear layer",
    .group = "cube",
    .launches_kernel = true,
    .unit = TL_CUBE_CORES,
    .supports = SUPPORTS,
    TL_INPUTS(INPUTS),
    TL_OUTPUTS(OUTPUTS),
    TL_ATTRS(ATTRS),
    .strategies = tl_mmv3_strategy_names,
    .refusals = TL_RULES(TL_TENSOR_REFUSALS, &tl_unsupported_platform, &tl_platform_not_covered,
                         &tl_bad_attr, &tl_variant_not_covered, &tl_unsupported_format,
                         &tl_unsupported_dtype, &tl_bad_rank, &tl_shape_mismatch,
                         &tl_output_mismatch, &tl_empty_tensor, &tl_bad_platform),
    .findings = TL_RULES(&tl_mmv3_kernel_not_built),
    .info_layout = &INFO_LAYOUT,
    .example = &EXAMPLE,
    .example_platform = "Ascend910B2",
    .methods = &METHODS,
};

TL_DEFINE_OP(tl_mat_mul_v3_ops, OP);
