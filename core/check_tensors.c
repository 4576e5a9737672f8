/* The shared checks of a request's tensors. */
#include "core/check.h"
#include "core/nearest.h"
#include "core/tensor.h"

/* The inputs or the outputs, so that a rule is written once for both. */
typedef struct {
    const char *member;
    const tl_tensor *tensors;
    int count;
    const tl_port *ports;
    int port_count;
} tensor_list;

static tensor_list inputs_of(const tl_task *task) {
    const tl_request *request = &task->request;
    return (tensor_list){"inputs", request->inputs, request->input_count, request->op->inputs,
                         request->op->input_count};
}

static tensor_list outputs_of(const tl_task *task) {
    const tl_request *request = &task->request;
    return (tensor_list){"outputs", request->outputs, request->output_count, request->op->outputs,
                         request->op->output_count};
}

static tl_place place_in(const tensor_list *list, int index, const char *key) {
    return (tl_place){list->member, index, key, -1};
}

static void add_port_names(const tl_task *task, const tensor_list *list, tl_problem *problem) {
    TL_ADD_DETAIL(problem, ", but {} takes {}", task->request.op->name,
                  list->port_count == 0 ? "none" : "");
    for (int i = 0; i < list->port_count; i++) {
        TL_ADD_DETAIL(problem, "{}{}{}", i == 0 ? "" : ", ", list->ports[i].name,
                      list->ports[i].optional ? " (optional)" : "");
    }
}

static bool check_count(const tl_task *task, const tensor_list *list, tl_problem *problem) {
    int required = list->port_count;
    while (required > 0 && list->ports[required - 1].optional) {
        required--;
    }
    if (list->count < required || list->count > list->port_count) {
        TL_REFUSE(problem, &tl_bad_arity, tl_at(list->member), "{} has {}", list->member,
                  tl_show_count(list->count, "tensor"));
        add_port_names(task, list, problem);
        return false;
    }
    for (int i = 0; i < required; i++) {
        if (!tl_is_present(&list->tensors[i])) {
            return TL_REFUSE(problem, &tl_bad_arity, place_in(list, i, NULL),
                             "{} is null, but {} needs a tensor there", list->ports[i].name,
                             task->request.op->name);
        }
    }
    return true;
}

bool tl_check_arity(tl_task *task, tl_problem *problem) {
    tl_request *request = &task->request;
    tensor_list inputs = inputs_of(task);
    tensor_list outputs = outputs_of(task);
    if (!check_count(task, &inputs, problem) ||
        (request->outputs_given && !check_count(task, &outputs, problem))) {
        return false;
    }
    /* An optional input that is left out is the same as one that is null. */
    for (int i = request->input_count; i < inputs.port_count; i++) {
        request->inputs[i] = (tl_tensor){.dtype = TL_ABSENT};
    }
    while (request->input_count > 0 && !tl_is_present(&request->inputs[request->input_count - 1])) {
        request->input_count--;
    }
    return true;
}

typedef bool shape_rule(const tl_tensor *tensor, const char *name, tl_place place,
                        tl_problem *problem);

static bool check_rank(const tl_tensor *tensor, const char *name, tl_place place,
                       tl_problem *problem) {
    return (tensor->rank >= 0 && tensor->rank <= TL_MAX_RANK) ||
           TL_REFUSE(problem, &tl_rank_too_large, place, "{} has {} dims; at most {} are accepted",
                     name, tensor->rank, TL_MAX_RANK);
}

static bool check_known(const tl_tensor *tensor, const char *name, tl_place place,
                        tl_problem *problem) {
    for (int axis = 0; axis < tensor->rank; axis++) {
        if (tensor->shape[axis] < 0) {
            return TL_REFUSE(problem, &tl_unknown_shape, place,
                             "dim {} of {} {} is negative, but a plan needs every dim known; "
                             "/v1/sweep gives the plans for a range of a dynamic dim",
                             axis, name, tensor);
        }
    }
    return true;
}

/* A zero dim counts as 1, because planners multiply the other dims too. */
static bool fits_limit(const tl_tensor *tensor) {
    int64_t bits = tl_dtype_bits(tensor->dtype);
    for (int axis = 0; axis < tensor->rank; axis++) {
        int64_t dim = tl_max(tensor->shape[axis], 1);
        /* The estimate rules out overflow; the exact product decides. */
        if (dim > TL_MAX_SIZE || (double)bits * (double)dim > 0x1p62) {
            return false;
        }
        bits *= dim;
    }
    return bits <= TL_MAX_SIZE * 8;
}

bool tl_check_size(const tl_tensor *tensor, const char *name, tl_place place, tl_problem *problem) {
    return fits_limit(tensor) ||
           TL_REFUSE(problem, &tl_shape_too_large, place,
                     "{} is {} {}; its size in bytes, and each dim, must be at most 2^53 - 1 ({})",
                     name, tl_show_dtype(tensor), tensor, TL_MAX_SIZE);
}

static inline bool check_each(const tensor_list *list, shape_rule *rule, tl_problem *problem) {
    for (int i = 0; i < list->count; i++) {
        const tl_tensor *tensor = &list->tensors[i];
        if (tl_is_present(tensor) &&
            !rule(tensor, list->ports[i].name, place_in(list, i, "shape"), problem)) {
            return false;
        }
    }
    return true;
}

/* Every tensor meets one rule before any meets the next. */
static bool check_shapes(tensor_list inputs, tensor_list outputs, tl_problem *problem) {
    return check_each(&inputs, check_rank, problem) && check_each(&outputs, check_rank, problem) &&
           check_each(&inputs, check_known, problem) &&
           check_each(&outputs, check_known, problem) &&
           check_each(&inputs, tl_check_size, problem) &&
           check_each(&outputs, tl_check_size, problem);
}

bool tl_check_shapes(const tl_task *task, tl_problem *problem) {
    return check_shapes(inputs_of(task), outputs_of(task), problem);
}

bool tl_check_input_shapes(const tl_task *task, tl_problem *problem) {
    return check_shapes(inputs_of(task), (tensor_list){0}, problem);
}

static void add_family(const tl_task *task, tl_problem *problem) {
    if (task->request.op->supports != NULL) {
        TL_ADD_DETAIL(problem, " on family {}", task->request.target->platform.family);
    }
}

bool tl_check_dtype(const tl_task *task, int input, tl_dtype_set accepted, tl_problem *problem) {
    const tl_op *op = task->request.op;
    const tl_tensor *tensor = &task->request.inputs[input];
    if (!tl_is_present(tensor) || (accepted & TL_DTYPE(tensor->dtype))) {
        return true;
    }
    TL_REFUSE(problem, &tl_unsupported_dtype, tl_at_input(input, "dtype"),
              "{} is {}, but {} takes {}", op->inputs[input].name, tl_show_dtype(tensor), op->name,
              tl_show_dtypes(accepted));
    add_family(task, problem);
    if (tensor->dtype == TL_OTHER_DTYPE && tensor->other_dtype != NULL) {
        tl_suggest_dtype(tensor->other_dtype, accepted, problem);
    }
    return false;
}

bool tl_check_same_dtype(const tl_task *task, int input, int model, tl_problem *problem) {
    const tl_port *ports = task->request.op->inputs;
    const tl_tensor *tensors = task->request.inputs;
    return !tl_is_present(&tensors[input]) || tensors[input].dtype == tensors[model].dtype ||
           TL_REFUSE(problem, &tl_unsupported_dtype, tl_at_input(input, "dtype"),
                     "{} is {}, but it must have the dtype of {}, {}", ports[input].name,
                     tl_show_dtype(&tensors[input]), ports[model].name,
                     tl_show_dtype(&tensors[model]));
}

static bool refuse_format(const tl_task *task, const tensor_list *list, int index,
                          tl_format_set accepted, tl_problem *problem) {
    TL_REFUSE(problem, &tl_unsupported_format, place_in(list, index, "format"),
              "the format of {} is {}, but {} takes ", list->ports[index].name,
              tl_show_format(&list->tensors[index]), task->request.op->name);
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

static inline bool check_format(const tl_task *task, const tensor_list *list, int index,
                                tl_format_set accepted, tl_problem *problem) {
    const tl_tensor *tensor = &list->tensors[index];
    return !tl_is_present(tensor) || (accepted & TL_FORMAT(tensor->format)) ||
           refuse_format(task, list, index, accepted, problem);
}

static bool check_formats(const tl_task *task, tensor_list list, tl_format_set accepted,
                          tl_problem *problem) {
    for (int i = 0; i < list.count; i++) {
        if (!check_format(task, &list, i, accepted, problem)) {
            return false;
        }
    }
    return true;
}

bool tl_check_format(const tl_task *task, int input, tl_format_set accepted, tl_problem *problem) {
    tensor_list inputs = inputs_of(task);
    return check_format(task, &inputs, input, accepted, problem);
}

bool tl_check_formats(const tl_task *task, tl_format_set accepted, tl_problem *problem) {
    return check_formats(task, inputs_of(task), accepted, problem);
}

bool tl_check_output_formats(const tl_task *task, tl_format_set accepted, tl_problem *problem) {
    return check_formats(task, outputs_of(task), accepted, problem);
}

bool tl_check_not_empty(const tl_task *task, int input, tl_problem *problem) {
    const tl_op *op = task->request.op;
    const tl_tensor *tensor = &task->request.inputs[input];
    if (!tl_is_present(tensor) || tl_element_count(tensor) > 0) {
        return true;
    }
    TL_REFUSE(problem, &tl_empty_tensor, tl_at_input(input, "shape"),
              "{} {} has no elements, but {} needs every dim to be at least 1",
              op->inputs[input].name, tensor, op->name);
    add_family(task, problem);
    return false;
}

bool tl_resolve_output(tl_task *task, int output, const tl_tensor *inferred, tl_problem *problem) {
    tl_tensor *given = &task->request.outputs[output];
    if (task->request.outputs_given) {
        bool same_shape = tl_same_shape(given, inferred);
        if (!same_shape || given->dtype != inferred->dtype) {
            bool unknown_name = same_shape && given->dtype == TL_OTHER_DTYPE;
            return TL_REFUSE(problem, unknown_name ? &tl_unsupported_dtype : &tl_output_mismatch,
                             tl_at_output(output, same_shape ? "dtype" : "shape"),
                             "{} is given as {} {}, but this request makes it {} {}",
                             task->request.op->outputs[output].name, tl_show_dtype(given), given,
                             tl_show_dtype(inferred), inferred);
        }
    }
    *given = *inferred;
    return true;
}
