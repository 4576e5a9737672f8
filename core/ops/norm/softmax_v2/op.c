/* The refusals and the descriptor. */
#include "core/kit/attr_rows.h"
#include "softmax.h"

static int64_t named_axis(const tl_task *task) {
    return task->request.attrs[SOFTMAX_AXES].items[0];
}

softmax_call tl_softmax_call(const tl_task *task) {
    const tl_tensor *x = &task->request.inputs[0];
    tl_vector_info info = tl_vector_info_of(&task->info);
    softmax_call call = {.outer = 1,
                         .length = 1,
                         .x_bytes = tl_element_bytes(x),
                         .y_bytes = tl_element_bytes(&task->request.outputs[0]),
                         .cores = info.cores,
                         .ub_size = info.ub_size};
    int axis = tl_axis_from_front(named_axis(task), x->rank);
    if (x->rank == 0 || x->shape[axis] == 1) {
        call.columns = tl_element_count(x); /* each element is a softmax of its own */
    } else {
        call.outer = tl_product(x->shape, 0, axis);
        call.length = x->shape[axis];
        call.columns = tl_product(x->shape, axis + 1, x->rank);
    }
    return call;
}

static bool check_half_to_float(const tl_task *task, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[0];
    return !tl_attr_integer(task, SOFTMAX_HALF_TO_FLOAT) || x->dtype == TL_FLOAT16 ||
           TL_REFUSE(problem, &tl_unsupported_dtype, tl_at_input(0, "dtype"),
                     "x is {}, but with half_to_float it must be float16", tl_show_dtype(x));
}

/* An empty list stands for the default. */
static bool check_axis(tl_task *task, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[0];
    int rank = tl_axis_count(x);
    if (task->request.attrs[SOFTMAX_AXES].count == 0) {
        task->request.attrs[SOFTMAX_AXES] = task->request.op->attrs[SOFTMAX_AXES].default_value;
    }
    return tl_is_axis(named_axis(task), rank) ||
           TL_REFUSE(problem, &tl_axis_out_of_range, tl_at_attr(task, SOFTMAX_AXES),
                     "axes is [{}], but x {} has the axes {} to {}", named_axis(task), x, -rank,
                     rank - 1);
}

static bool check(tl_task *task, tl_problem *problem) {
    if (!tl_check_950(task, problem) || !tl_check_supported_dtype(task, problem) ||
        !check_half_to_float(task, problem) || !check_axis(task, problem)) {
        return false;
    }
    const tl_tensor *x = &task->request.inputs[0];
    tl_tensor y =
        tl_tensor_like(x, tl_attr_integer(task, SOFTMAX_HALF_TO_FLOAT) ? TL_FLOAT32 : x->dtype);
    return tl_resolve_grown_y(task, &y, problem) && tl_check_not_empty(task, 0, problem);
}

static const tl_port INPUTS[] = {
    {.name = "x", .meaning = "the scores", .formats = TL_ROW_MAJOR_FORMATS}};
static const tl_port OUTPUTS[] = {{.name = "y",
                                   .meaning = "exp(x) over its sum along the axis",
                                   .formats = TL_ROW_MAJOR_FORMATS}};

static const tl_attr ATTRS[] = {
    [SOFTMAX_AXES] =
        ATTR("axes", "the one dim along which y sums to 1; a negative one counts from the end",
             ANY_INTEGERS, .default_value = {.kind = TL_INTEGERS, .count = 1, .items = {-1}},
             .max_count = 1),
    [SOFTMAX_HALF_TO_FLOAT] =
        ATTR("half_to_float", "x is float16, and y is float32", BOOLEAN, FLAG(false)),
};

static const tl_request EXAMPLE = {
    .input_count = 1,
    .inputs = {TL_TENSOR(TL_FLOAT16, 32, 12, 197, 197)},
};

static const tl_op_methods METHODS = {
    .prepare = tl_prepare_vector_info,
    .check = check,
    .plan = tl_softmax_plan,
    .audit = tl_no_known_faults,
    .layout = tl_softmax_layout,
    .explain = tl_softmax_explain,
    .work = tl_softmax_work,
};

static const tl_op SOFTMAX_V2 = {
    .name = "SoftmaxV2",
    .summary = "Turns scores into probabilities along one dim",
    .group = "norm",
    TL_950_OP(TL_FLOAT_DTYPES),
    TL_INPUTS(INPUTS),
    TL_OUTPUTS(OUTPUTS),
    TL_ATTRS(ATTRS),
    .strategies =
        TL_NAMES("short_rows", "whole_rows", "split_rows", "whole_columns", "split_columns"),
    .refusals = TL_RULES(TL_950_REFUSALS, &tl_unsupported_dtype, &tl_axis_out_of_range,
                         &tl_output_mismatch, &tl_empty_tensor),
    .example = &EXAMPLE,
    .methods = &METHODS,
};

TL_DEFINE_OP(tl_softmax_v2_ops, SOFTMAX_V2);
