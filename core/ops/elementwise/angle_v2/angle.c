/* The request and the plan. */
#include "angle.h"

enum { SELECT_SCRATCH_BYTES = 8000, LAST_KEY = 10 };

typedef struct {
    uint64_t key;
    int64_t group;    /* the fewest elements that are whole blocks in every tensor that moves */
    int64_t step;     /* elements in a 256-byte vector step, in the type that is computed in */
    int64_t ub_bytes; /* set aside for each element of a pass */
} dtype_row;

static dtype_row row_for(tl_dtype dtype, const angle_info *info) {
    /* bool and uint8 are never negative, so x is not read and only y's blocks count. */
    static const dtype_row ROWS[] = {
        [TL_COMPLEX64] = {1, 8, 64, 66}, [TL_FLOAT32] = {2, 8, 64, 29},
        [TL_FLOAT16] = {3, 16, 128, 15}, [TL_BOOL] = {4, 8, 64, 15},
        [TL_UINT8] = {5, 8, 64, 15},     [TL_INT8] = {6, 32, 64, 21},
        [TL_INT16] = {7, 16, 64, 21},    [TL_INT32] = {8, 8, 64, 25},
        [TL_INT64] = {9, 8, 64, 33},     [TL_BFLOAT16] = {LAST_KEY, 16, 64, 29},
    };
    dtype_row row = ROWS[dtype == TL_BFLOAT16 && info->native_bfloat16 ? TL_FLOAT16 : dtype];
    row.key = ROWS[dtype].key;
    return row;
}

#define FIELD(name) TL_FIELD(angle_tiling, name)
static const tl_field FIELDS[] = {
    FIELD(totalLength),        FIELD(formerNum),  FIELD(tailNum),
    FIELD(formerLength),       FIELD(tailLength), FIELD(alignNum),
    FIELD(totalLengthAligned), FIELD(tileLength), FIELD(dataPerRepeat),
};
static const tl_layout LAYOUT = TL_LAYOUT(angle_tiling, FIELDS);

#define INFO(name) TL_FIELD(angle_info, name)
static const tl_field INFO_FIELDS[] = {INFO(cores), INFO(ub_size), INFO(first_generation),
                                       INFO(native_bfloat16)};
static const tl_layout INFO_LAYOUT = TL_LAYOUT(angle_info, INFO_FIELDS);

static void prepare(const tl_op *op, const tl_platform *platform, tl_compile_info *info) {
    (void)op;
    angle_info prepared = {
        .cores = platform->vector_cores,
        .ub_size = platform->ub_size,
        .first_generation = platform->arch == TL_ARCH_910,
        .native_bfloat16 = platform->arch == TL_ARCH_950,
    };
    angle_info_store(&prepared, info);
}

/* y can be four times the size of x. A given y of too many dims is left to output_mismatch. */
static bool check_output_size(const tl_task *task, const tl_tensor *y, tl_problem *problem) {
    const tl_tensor *given = &task->request.outputs[0];
    bool measurable = task->request.outputs_given && given->rank <= TL_MAX_RANK;
    return tl_check_size(y, "y", tl_at_input(0, "shape"), problem) &&
           (!measurable || tl_check_size(given, "y", tl_at_output(0, "shape"), problem));
}

static bool check(tl_task *task, tl_problem *problem) {
    if (!tl_check_arity(task, problem) || !tl_check_input_shapes(task, problem)) {
        return false;
    }
    const tl_tensor *x = &task->request.inputs[0];
    bool keeps_dtype = x->dtype == TL_FLOAT16 || x->dtype == TL_BFLOAT16;
    tl_tensor y = tl_tensor_like(x, keeps_dtype ? x->dtype : TL_FLOAT32);
    return check_output_size(task, &y, problem) && tl_check_support(task, problem) &&
           tl_check_attrs(task, problem) && tl_check_supported_dtype(task, problem) &&
           tl_check_formats(task, TL_FORMAT(TL_ND), problem) &&
           tl_resolve_output(task, 0, &y, problem);
}

static bool make_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    (void)problem;
    const tl_tensor *x = &task->request.inputs[0];
    angle_info info = angle_info_of(&task->info);
    dtype_row row = row_for(x->dtype, &info);
    int64_t elements = tl_element_count(x);
    /* No core is launched for less than one vector step. */
    int64_t cores = tl_min(info.cores, tl_max(1, tl_ceil_div(elements, row.step)));
    int64_t groups = tl_ceil_div(elements, row.group);
    tl_deal deal = tl_deal_among(groups, cores);
    assert(row.ub_bytes > 0);
    int64_t room = info.ub_size - (info.first_generation ? 0 : SELECT_SCRATCH_BYTES);
    angle_tiling tiling = {
        .totalLength = elements,
        .formerNum = deal.long_runs,
        .tailNum = cores - deal.long_runs,
        .formerLength = row.group * deal.longer,
        .tailLength = row.group * deal.shorter,
        .alignNum = row.group,
        .totalLengthAligned = row.group * groups,
        .tileLength = tl_round_down(room / row.ub_bytes, row.step),
        .dataPerRepeat = row.step,
    };
    plan->strategy = "elementwise";
    plan->tiling_key = row.key;
    plan->block_dim = cores;
    tl_add_workspace(plan, TL_SYSTEM_WORKSPACE);
    tl_store_fields(plan, &LAYOUT, &tiling);
    return true;
}

static const tl_layout *layout_of(const tl_op *op, const tl_compile_info *info, uint64_t key) {
    (void)op;
    (void)info;
    return key >= 1 && key <= LAST_KEY ? &LAYOUT : NULL;
}

#define REAL_DTYPES                                                                                \
    (TL_DTYPE(TL_FLOAT16) | TL_DTYPE(TL_FLOAT32) | TL_DTYPE(TL_BOOL) | TL_DTYPE(TL_UINT8) |        \
     TL_DTYPE(TL_INT8) | TL_DTYPE(TL_INT16) | TL_DTYPE(TL_INT32) | TL_DTYPE(TL_INT64))
#define ALL_DTYPES (REAL_DTYPES | TL_DTYPE(TL_COMPLEX64) | TL_DTYPE(TL_BFLOAT16))

static const tl_support SUPPORTS[] = {
    {.family = tl_ascend_910, .dtypes = REAL_DTYPES | TL_DTYPE(TL_COMPLEX64)},
    {.family = tl_ascend_910b, .dtypes = ALL_DTYPES},
    {.family = tl_ascend_910_93, .dtypes = ALL_DTYPES},
    {.family = tl_ascend_950, .dtypes = ALL_DTYPES},
    {.family = tl_kirin_x90, .dtypes = REAL_DTYPES},
    {.family = tl_kirin_9030, .dtypes = REAL_DTYPES},
    {0},
};

static const tl_port INPUTS[] = {{.name = "x", .meaning = "real, integer or complex values"}};
static const tl_port OUTPUTS[] = {
    {.name = "y", .meaning = "their phases, in radians", .dtypes = TL_FLOAT_DTYPES}};

static const tl_request EXAMPLE = {
    .input_count = 1,
    .inputs = {{.dtype = TL_INT8, .rank = 2, .shape = {1000, 1001}}},
};

static const tl_op_methods METHODS = {
    .prepare = prepare,
    .check = check,
    .plan = make_plan,
    .audit = tl_angle_audit,
    .layout = layout_of,
    .explain = tl_angle_explain,
    .work = tl_angle_work,
    .ladder = TL_LESS_UB | TL_FEWER_CORES,
};

static const tl_op OP = {
    .name = "AngleV2",
    .summary = "The phase of every element",
    .group = "elementwise",
    .launches_kernel = true,
    .supports = SUPPORTS,
    TL_INPUTS(INPUTS),
    TL_OUTPUTS(OUTPUTS),
    .strategies = TL_NAMES("elementwise"),
    .refusals = TL_RULES(TL_TENSOR_REFUSALS, &tl_unsupported_platform, &tl_bad_attr,
                         &tl_unsupported_dtype, &tl_unsupported_format, &tl_output_mismatch),
    .findings = TL_RULES(&tl_division_by_zero, &tl_angle_elements_uncovered),
    .audit_limit = "the audit does not cover " TL_KIRIN_AUDIT_LIMIT,
    .info_layout = &INFO_LAYOUT,
    .example = &EXAMPLE,
    .example_platform = "Ascend910B2",
    .methods = &METHODS,
};

TL_DEFINE_OP(tl_angle_v2_ops, OP);
