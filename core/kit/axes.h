/* Ranks, last dims, and axes as callers name them: from the front, or from the end if negative. */
#ifndef CORE_KIT_AXES_H
#define CORE_KIT_AXES_H

#include "core/kit/check.h"

/* For operators to which a scalar is [1]. */
static inline int tl_axis_count(const tl_tensor *tensor) {
    return tensor->rank == 0 ? 1 : tensor->rank;
}

static inline bool tl_is_axis(int64_t axis, int rank) {
    return axis >= -rank && axis < rank;
}

static inline int tl_axis_from_front(int64_t axis, int rank) {
    return (int)(axis < 0 ? axis + rank : axis);
}

/* axis_out_of_range, for an attr that names one of the `rank` axes of the first input. */
static inline bool tl_check_axis(const tl_task *task, int attr, int rank, tl_problem *problem) {
    const tl_request *request = &task->request;
    int64_t axis = tl_attr_integer(task, attr);
    return tl_is_axis(axis, rank) ||
           TL_REFUSE(problem, &tl_axis_out_of_range, tl_at_attr(task, attr),
                     "{} is {}, but {} {} has the axes {} to {}", request->op->attrs[attr].name,
                     axis, request->op->inputs[0].name, &request->inputs[0], -rank, rank - 1);
}

/* scalar_input. */
static inline bool tl_check_not_scalar(const tl_task *task, int input, tl_problem *problem) {
    if (task->request.inputs[input].rank > 0) {
        return true;
    }
    tl_refuse_scalar(task, input, problem);
    return false;
}

/* shape_mismatch, unless the input is absent. `form` is as in "[tokens, k]". */
static inline bool tl_check_rank(const tl_task *task, int input, int rank, const char *form,
                                 tl_problem *problem) {
    const tl_tensor *tensor = &task->request.inputs[input];
    return !tl_is_present(tensor) || tensor->rank == rank ||
           TL_REFUSE(problem, &tl_shape_mismatch, tl_at_input(input, "shape"),
                     "{} is {}, but it must be {}", task->request.op->inputs[input].name, tensor,
                     form);
}

/* empty_tensor, for an input that is no scalar and may have no rows. */
static inline bool tl_check_last_dim(const tl_task *task, int input, tl_problem *problem) {
    const tl_tensor *tensor = &task->request.inputs[input];
    return tensor->shape[tensor->rank - 1] > 0 ||
           TL_REFUSE(problem, &tl_empty_tensor, tl_at_input(input, "shape"),
                     "the last dim of {} {} is 0, but it must be at least 1",
                     task->request.op->inputs[input].name, tensor);
}

/* A float32 for each row along the last dim of `x`, which is no scalar. */
static inline tl_tensor tl_row_scales(const tl_tensor *x) {
    tl_tensor scales = tl_tensor_like(x, TL_FLOAT32);
    scales.shape[--scales.rank] = 0;
    return scales;
}

#endif
