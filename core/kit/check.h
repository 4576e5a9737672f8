/*
 * The checks that operators share. Each is true if the request passes, so an operator chains them
 * with && in the order of its refusals. tl_check_arity always comes first.
 *
 * Those that are a single test are inline, as a call would cost several times what the test does.
 */
#ifndef CORE_KIT_CHECK_H
#define CORE_KIT_CHECK_H

#include "core/base/refuse.h"
#include "core/base/tensor.h"
#include "core/kit/refusals.h"

/*
 * bad_arity. After it, the task has a tensor for each of the operator's inputs, absent or not. That
 * of a list is a copy of its first member, and has a member_count only if there are several.
 */
bool tl_check_arity(tl_task *task, tl_problem *problem);

/* What the four checks below ask of every shape. A modest task passes them all. */
typedef struct {
    bool outputs, ori_shapes, sizes;
    int limit_bits;
} tl_shape_demands;

bool tl_check_each_shape(const tl_task *task, tl_shape_demands demands, tl_problem *problem);

/* rank_too_large, unknown_shape, shape_too_large: of inputs and given outputs, or inputs alone. */
static inline bool tl_check_shapes(const tl_task *task, tl_problem *problem) {
    return task->is_modest ||
           tl_check_each_shape(task, (tl_shape_demands){.outputs = true, .sizes = true}, problem);
}

static inline bool tl_check_input_shapes(const tl_task *task, tl_problem *problem) {
    return task->is_modest || tl_check_each_shape(task, (tl_shape_demands){.sizes = true}, problem);
}

/* The first two alone, for an operator with a limit of its own. They cover an ori_shape too. */
static inline bool tl_check_dims(const tl_task *task, tl_problem *problem) {
    const tl_shape_demands demands = {.outputs = true, .ori_shapes = true};
    return task->is_modest || tl_check_each_shape(task, demands, problem);
}

/* All three, but the limit is that no tensor has 2^`bits` elements or more. */
static inline bool tl_check_shapes_below(const tl_task *task, int bits, tl_problem *problem) {
    assert(bits >= 31 && bits <= 48);
    const tl_shape_demands demands = {.outputs = true, .sizes = true, .limit_bits = bits};
    return task->is_modest || tl_check_each_shape(task, demands, problem);
}

/* shape_too_large, for an output that can be larger than the inputs. */
bool tl_check_size(const tl_tensor *tensor, const char *name, tl_place place, tl_problem *problem);

static inline bool tl_is_covered(const tl_support *support) {
    return support != NULL && support->dtypes != 0;
}

/* unsupported_platform and platform_not_covered. After it, task->info is the platform's. */
static inline bool tl_check_support(const tl_task *task, tl_problem *problem) {
    if (tl_is_covered(task->info.support)) {
        return true;
    }
    tl_refuse_platform(task, problem);
    return false;
}

/*
 * bad_attr, by the schema. After it, each attr has its declared type or is TL_UNSET, and a string's
 * `integer` is the number of its choice: TL_NO_CHOICE for an open attr's other strings.
 */
bool tl_check_attrs(tl_task *task, tl_problem *problem);

enum { TL_NO_CHOICE = -1, TL_ANY_COUNT = INT32_MAX /* as an attr's max_count */ };

/* The value of an attr with choices, for an operator that derives a default. */
tl_value tl_choice_value(const tl_attr *attr, int64_t number);

static inline int64_t tl_attr_integer(const tl_task *task, int index) {
    return task->request.attrs[index].integer;
}

/* The checks of one input pass if it is absent. */

/* unsupported_dtype. */
static inline bool tl_check_dtype(const tl_task *task, int input, tl_dtype_set accepted,
                                  tl_problem *problem) {
    const tl_tensor *tensor = &task->request.inputs[input];
    if (!tl_is_present(tensor) || (accepted & TL_DTYPE(tensor->dtype))) {
        return true;
    }
    tl_refuse_dtype(task, input, accepted, problem);
    return false;
}

static inline bool tl_check_same_dtype(const tl_task *task, int input, int model,
                                       tl_problem *problem) {
    const tl_tensor *inputs = task->request.inputs;
    if (!tl_is_present(&inputs[input]) || inputs[input].dtype == inputs[model].dtype) {
        return true;
    }
    tl_refuse_other_dtype(task, input, model, problem);
    return false;
}

/* unsupported_dtype: the first input against the family's row of `supports`. */
static inline bool tl_check_supported_dtype(const tl_task *task, tl_problem *problem) {
    return tl_check_dtype(task, 0, task->info.support->dtypes, problem);
}

/* unsupported_dtype and unsupported_format: each input against its port. */
bool tl_check_port_dtypes(const tl_task *task, tl_problem *problem);
bool tl_check_port_formats(const tl_task *task, tl_problem *problem);

/* unsupported_format: of one input, of all inputs, or of all given outputs. */
static inline bool tl_check_format(const tl_task *task, int input, tl_format_set accepted,
                                   tl_problem *problem) {
    const tl_tensor *tensor = &task->request.inputs[input];
    if ((accepted & TL_FORMAT(tensor->format)) || !tl_is_present(tensor)) {
        return true;
    }
    tl_refuse_input_format(task, input, accepted, problem);
    return false;
}

static inline bool tl_check_formats(const tl_task *task, tl_format_set accepted,
                                    tl_problem *problem) {
    bool is_settled = task->is_bare && (accepted & TL_FORMAT(TL_ND));
    for (int i = 0; !is_settled && i < task->request.input_count; i++) {
        if (!tl_check_format(task, i, accepted, problem)) {
            return false;
        }
    }
    return true;
}

bool tl_check_output_formats(const tl_task *task, tl_format_set accepted, tl_problem *problem);

/* variant_not_covered, for an operator whose ports read is_view only to refuse it. */
bool tl_check_no_views(const tl_task *task, tl_problem *problem);

/* shape_mismatch, against the dims that the other inputs call for. `form` is as in "[M, K]". */
static inline bool tl_check_shape_is(const tl_task *task, int input, const tl_tensor *wanted,
                                     const char *form, tl_problem *problem) {
    const tl_tensor *tensor = &task->request.inputs[input];
    if (!tl_is_present(tensor) || tl_same_shape(tensor, wanted)) {
        return true;
    }
    tl_refuse_input_shape(task, input, wanted, form, problem);
    return false;
}

/* empty_tensor: of one input, or of all. */
static inline bool tl_check_not_empty(const tl_task *task, int input, tl_problem *problem) {
    const tl_tensor *tensor = &task->request.inputs[input];
    if (task->is_modest || !tl_is_present(tensor) || tl_element_count(tensor) > 0) {
        return true;
    }
    tl_refuse_empty_input(task, input, problem);
    return false;
}

bool tl_check_none_empty(const tl_task *task, tl_problem *problem);

/* output_mismatch, by shape and dtype. After it, the task's output is the inferred one. */
static inline bool tl_resolve_output(tl_task *task, int output, const tl_tensor *inferred,
                                     tl_problem *problem) {
    tl_tensor *given = &task->request.outputs[output];
    if (task->request.outputs_given &&
        (given->dtype != inferred->dtype || !tl_same_shape(given, inferred))) {
        tl_refuse_output(task, output, inferred, inferred->dtype, problem);
        return false;
    }
    *given = *inferred;
    return true;
}

/* The same, for an output with the shape and format of an input. It is built where it belongs. */
static inline bool tl_resolve_like(tl_task *task, int output, int input, tl_dtype dtype,
                                   tl_problem *problem) {
    const tl_tensor *model = &task->request.inputs[input];
    tl_tensor *given = &task->request.outputs[output];
    if (task->request.outputs_given && (given->dtype != dtype || !tl_same_shape(given, model))) {
        tl_refuse_output(task, output, model, dtype, problem);
        return false;
    }
    tl_make_like(given, model, dtype);
    return true;
}

/* For an output that is one of the inputs, written in place. */
static inline bool tl_resolve_in_place(tl_task *task, int output, int input, tl_problem *problem) {
    return tl_resolve_like(task, output, input, task->request.inputs[input].dtype, problem);
}

#endif
