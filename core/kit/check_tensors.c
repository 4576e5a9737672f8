/* The shared checks of dtypes, formats and outputs. */
#include "core/base/nearest.h"
#include "core/kit/check.h"
#include "core/kit/side.h"

static void add_family(const tl_task *task, tl_problem *problem) {
    if (task->request.op->supports != NULL) {
        TL_ADD_DETAIL(problem, " on family {}", task->request.target->platform.family);
    }
}

void tl_refuse_dtype(const tl_task *task, int input, tl_dtype_set accepted, tl_problem *problem) {
    const tl_op *op = task->request.op;
    const tl_tensor *tensor = &task->request.inputs[input];
    TL_REFUSE(problem, &tl_unsupported_dtype, tl_at_input(input, "dtype"),
              "{} is {}, but {} takes {}", op->inputs[input].name, tl_show_dtype(tensor), op->name,
              tl_show_dtypes(accepted));
    add_family(task, problem);
    if (tensor->dtype == TL_OTHER_DTYPE && tensor->other_dtype != NULL) {
        tl_suggest_dtype(tensor->other_dtype, accepted, problem);
    }
}

void tl_refuse_other_dtype(const tl_task *task, int input, int model, tl_problem *problem) {
    const tl_port *ports = task->request.op->inputs;
    const tl_tensor *tensors = task->request.inputs;
    TL_REFUSE(problem, &tl_unsupported_dtype, tl_at_input(input, "dtype"),
              "{} is {}, but it must have the dtype of {}, {}", ports[input].name,
              tl_show_dtype(&tensors[input]), ports[model].name, tl_show_dtype(&tensors[model]));
}

static bool refuse_format(const tl_task *task, const tl_side *tensors, int index,
                          tl_format_set accepted, tl_problem *problem) {
    TL_REFUSE(problem, &tl_unsupported_format, tl_place_on(tensors, index, "format"),
              "the format of {} is {}, but {} takes ", tensors->ports[index].name,
              tl_show_format(&tensors->at[index]), task->request.op->name);
    const char *names[TL_OTHER_FORMAT];
    int count = 0;
    for (tl_format format = TL_ND; format < TL_OTHER_FORMAT; format++) {
        if (accepted & TL_FORMAT(format)) {
            names[count++] = tl_format_name(format);
        }
    }
    for (int i = 0; i < count; i++) {
        TL_ADD_DETAIL(problem, "{}{}", tl_list_separator(i, count), names[i]);
    }
    add_family(task, problem);
    return false;
}

void tl_refuse_input_format(const tl_task *task, int input, tl_format_set accepted,
                            tl_problem *problem) {
    tl_side inputs = tl_inputs_of(task);
    refuse_format(task, &inputs, input, accepted, problem);
}

bool tl_check_output_formats(const tl_task *task, tl_format_set accepted, tl_problem *problem) {
    for (int i = 0; i < task->request.output_count; i++) {
        const tl_tensor *tensor = &task->request.outputs[i];
        if (tl_is_present(tensor) && !(accepted & TL_FORMAT(tensor->format))) {
            tl_side outputs = tl_outputs_of(task);
            return refuse_format(task, &outputs, i, accepted, problem);
        }
    }
    return true;
}

bool tl_check_port_dtypes(const tl_task *task, tl_problem *problem) {
    for (int i = 0; i < task->request.input_count; i++) {
        tl_dtype_set own = task->request.op->inputs[i].dtypes;
        if (!tl_check_dtype(task, i, own != 0 ? own : task->info.support->dtypes, problem)) {
            return false;
        }
    }
    return true;
}

bool tl_check_port_formats(const tl_task *task, tl_problem *problem) {
    for (int i = 0; i < task->request.input_count; i++) {
        if (!tl_check_format(task, i, tl_port_formats(&task->request.op->inputs[i]), problem)) {
            return false;
        }
    }
    return true;
}

bool tl_check_no_views(const tl_task *task, tl_problem *problem) {
    const tl_op *op = task->request.op;
    for (int i = 0; i < task->request.input_count && !task->is_bare; i++) {
        if (task->request.inputs[i].is_view) {
            return TL_REFUSE(
                problem, &tl_variant_not_covered, tl_at_input(i, "is_view"),
                "{} is a strided view, for which the vendor has other plans of {}; "
                "its code for them is open, but tilingd covers only contiguous tensors",
                op->inputs[i].name, op->name);
        }
    }
    return true;
}

void tl_refuse_empty_input(const tl_task *task, int input, tl_problem *problem) {
    const tl_op *op = task->request.op;
    const tl_tensor *tensor = &task->request.inputs[input];
    TL_REFUSE(problem, &tl_empty_tensor, tl_at_input(input, "shape"),
              "{} {} has no elements, but {} needs every dim to be at least 1",
              op->inputs[input].name, tensor, op->name);
    add_family(task, problem);
}

bool tl_check_none_empty(const tl_task *task, tl_problem *problem) {
    for (int i = 0; i < task->request.input_count && !task->is_modest; i++) {
        if (!tl_check_not_empty(task, i, problem)) {
            return false;
        }
    }
    return true;
}

void tl_refuse_output(const tl_task *task, int output, const tl_tensor *shaped, tl_dtype dtype,
                      tl_problem *problem) {
    const tl_tensor *given = &task->request.outputs[output];
    tl_tensor inferred = tl_tensor_like(shaped, dtype);
    bool same_shape = tl_same_shape(given, &inferred);
    bool unknown_name = same_shape && given->dtype == TL_OTHER_DTYPE;
    TL_REFUSE(problem, unknown_name ? &tl_unsupported_dtype : &tl_output_mismatch,
              tl_at_output(output, same_shape ? "dtype" : "shape"),
              "{} is given as {} {}, but this request makes it {} {}",
              task->request.op->outputs[output].name, tl_show_dtype(given), given,
              tl_show_dtype(&inferred), &inferred);
}
