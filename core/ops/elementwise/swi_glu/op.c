/* The refusals and the descriptor. */
#include "core/kit/attr_rows.h"
#include "glu.h"

enum { ALIGNED_ROW_BYTES = 64 };

#define INFO(name) TL_FIELD(glu_info, name)
static const tl_field INFO_FIELDS[] = {INFO(cores), INFO(ub_size), INFO(takes_empty),
                                       INFO(aligned_only)};
static const tl_layout INFO_LAYOUT = TL_LAYOUT(glu_info, INFO_FIELDS);

static void prepare(const tl_op *op, const tl_platform *platform, tl_compile_info *info) {
    (void)op;
    glu_info prepared = {
        .cores = platform->vector_cores,
        .ub_size = platform->ub_size,
        .takes_empty = platform->arch == TL_ARCH_950,
        .aligned_only = platform->arch == TL_ARCH_310P,
    };
    glu_info_store(&prepared, info);
}

static bool check_dim(const tl_task *task, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[0];
    int64_t dim = tl_attr_integer(task, GLU_DIM);
    if (x->rank == 0) {
        return TL_REFUSE(problem, &tl_axis_out_of_range, tl_at_input(0, "shape"),
                         "x has the shape [], but it needs a dim to split");
    }
    if (!tl_check_axis(task, GLU_DIM, x->rank, problem)) {
        return false;
    }
    int64_t extent = x->shape[glu_axis(task)];
    return extent % 2 == 0 ||
           TL_REFUSE(problem, &tl_odd_split_dim, tl_at_input(0, "shape"),
                     "dim {} of x {} is {}, but it is cut into halves, so it must be even", dim, x,
                     extent);
}

static bool check_output(tl_task *task, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[0];
    tl_tensor y = tl_tensor_like(x, x->dtype);
    y.shape[glu_axis(task)] /= 2;
    return tl_resolve_output(task, 0, &y, problem);
}

static bool check_alignment(const tl_task *task, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[0];
    int64_t multiple = ALIGNED_ROW_BYTES / tl_element_bytes(x);
    return glu_columns(task) % multiple == 0 ||
           TL_REFUSE(problem, &tl_row_not_aligned, tl_at_input(0, "shape"),
                     "each half of x {} has rows of {}, but family {} needs a multiple of {} ({} "
                     "bytes)",
                     x, tl_show_count(glu_columns(task), "element"),
                     task->request.target->platform.family, multiple, ALIGNED_ROW_BYTES);
}

static bool check(tl_task *task, tl_problem *problem) {
    glu_info info = glu_info_of(&task->info);
    return tl_check_arity(task, problem) && tl_check_shapes(task, problem) &&
           tl_check_support(task, problem) && tl_check_attrs(task, problem) &&
           tl_check_formats(task, TL_FORMAT(TL_ND), problem) &&
           tl_check_supported_dtype(task, problem) && check_dim(task, problem) &&
           check_output(task, problem) &&
           (info.takes_empty || tl_check_not_empty(task, 0, problem)) &&
           (!info.aligned_only || check_alignment(task, problem));
}

static const tl_support SUPPORTS[] = {
    {.family = tl_ascend_310p, .dtypes = TL_IEEE_DTYPES},
    {.family = tl_ascend_910b, .dtypes = TL_FLOAT_DTYPES},
    {.family = tl_ascend_910_93, .dtypes = TL_FLOAT_DTYPES},
    {.family = tl_ascend_950, .dtypes = TL_FLOAT_DTYPES},
    {.family = tl_kirin_x90},
    {.family = tl_kirin_9030},
    {0},
};

static const tl_port INPUTS[] = {{.name = "x", .meaning = "the halves a and b, joined along dim"}};
static const tl_port OUTPUTS[] = {{.name = "y", .meaning = "a * sigmoid(a) * b"}};

static const tl_attr ATTRS[] = {
    [GLU_DIM] = ATTR("dim", "the dim of x that is halved; a negative one counts from the end",
                     ANY_INTEGER, NUMBER(-1)),
};

static const tl_request EXAMPLE = {
    .input_count = 1,
    .inputs = {{.dtype = TL_BFLOAT16, .rank = 2, .shape = {50, 22016}}},
};

static const tl_op_methods METHODS = {
    .prepare = prepare,
    .check = check,
    .plan = tl_glu_plan,
    .audit = tl_no_known_faults,
    .layout = tl_glu_layout,
    .explain = tl_glu_explain,
    .work = tl_glu_work,
};

static const tl_op OP = {
    .name = "SwiGlu",
    .summary = "Gates one half of a tensor with the swish of the other",
    .group = "elementwise",
    .launches_kernel = true,
    .supports = SUPPORTS,
    TL_INPUTS(INPUTS),
    TL_OUTPUTS(OUTPUTS),
    TL_ATTRS(ATTRS),
    .strategies = TL_NAMES("double_buffer", "single_buffer", "empty"),
    .refusals = TL_RULES(TL_TENSOR_REFUSALS, &tl_unsupported_platform, &tl_platform_not_covered,
                         &tl_bad_attr, &tl_unsupported_format, &tl_unsupported_dtype,
                         &tl_axis_out_of_range, &tl_odd_split_dim, &tl_output_mismatch,
                         &tl_empty_tensor, &tl_row_not_aligned, &tl_no_valid_tile),
    .findings = TL_NO_RULES,
    .info_layout = &INFO_LAYOUT,
    .example = &EXAMPLE,
    .example_platform = "Ascend910B2",
    .methods = &METHODS,
};

TL_DEFINE_OP(tl_swi_glu_ops, OP);
