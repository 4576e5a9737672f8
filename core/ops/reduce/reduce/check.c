/* Reads the axes, and infers y. */
#include "reduction.h"

TL_DEFINE_REFUSAL(axes_not_const, "The values of axes are missing");
TL_DEFINE_REFUSAL(axes_length, "axes has the wrong number of values");
TL_DEFINE_REFUSAL(axes_repeat, "An axis is named twice");

static bool check_covered(const tl_task *task, tl_problem *problem) {
    const tl_op *op = task->request.op;
    const reduce_row *row = op->row;
    const tl_tensor *x = &task->request.inputs[REDUCE_X];
    if (tl_element_count(x) == 0) {
        return TL_REFUSE(problem, &tl_variant_not_covered, tl_at_input(REDUCE_X, "shape"),
                         "x {} has no elements; the vendor has an open kernel of {} for that, but "
                         "tilingd covers only dims of at least 1",
                         x, op->name);
    }
    return !(TL_DTYPE(x->dtype) & row->uncovered) ||
           TL_REFUSE(problem, &tl_variant_not_covered, tl_at_input(REDUCE_X, "dtype"),
                     "x is {}; the vendor has an open kernel of {} for that, but tilingd covers {}",
                     tl_show_dtype(x), op->name, tl_show_dtypes(task->info.support->dtypes));
}

static bool check_axes_given(tl_tensor *axes, tl_problem *problem) {
    int64_t count = tl_element_count(axes);
    tl_place place = tl_at_input(REDUCE_AXES, "const_value");
    if (count > 0 && !tl_has_constant(axes)) {
        return TL_REFUSE(problem, &tl_axes_not_const, place,
                         "axes {} has no const_value, but the plan depends on the axes; give them, "
                         "as in \"const_value\":[-1]",
                         axes);
    }
    axes->const_given = true; /* no axes and an empty list of them are one request */
    return axes->const_count == count ||
           TL_REFUSE(problem, &tl_axes_length, place, "const_value has {}, but axes {} needs {}",
                     tl_show_count(axes->const_count, "value"), axes, count);
}

static bool check_axes(const tl_task *task, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[REDUCE_X];
    const int64_t *axes = tl_constant_of(&task->request.inputs[REDUCE_AXES]);
    int count = task->request.inputs[REDUCE_AXES].const_count;
    int rank = tl_axis_count(x);
    for (int i = 0; i < count; i++) {
        if (!tl_is_axis(axes[i], rank)) {
            return TL_REFUSE(problem, &tl_axis_out_of_range, tl_at_constant(REDUCE_AXES, i),
                             "axes has {}, but x {} has the axes {} to {}", axes[i], x, -rank,
                             rank - 1);
        }
    }
    unsigned named = 0;
    for (int i = 0; i < count; i++) {
        int dim = tl_axis_from_front(axes[i], rank);
        if (named >> dim & 1) {
            return TL_REFUSE(problem, &tl_axes_repeat, tl_at_constant(REDUCE_AXES, i),
                             "axes names dim {} of x {} again, as {}; each dim may be named once",
                             dim, x, axes[i]);
        }
        named |= 1U << dim;
    }
    return true;
}

/* A bit for each dim of x. */
static unsigned reduced_dims(const tl_task *task) {
    const tl_tensor *axes = &task->request.inputs[REDUCE_AXES];
    if (axes->const_count == 0) {
        return tl_attr_integer(task, REDUCE_NOOP_WITH_EMPTY_AXES) ? 0 : ~0U;
    }
    int rank = tl_axis_count(&task->request.inputs[REDUCE_X]);
    unsigned dims = 0;
    for (int i = 0; i < axes->const_count; i++) {
        dims |= 1U << tl_axis_from_front(tl_constant_of(axes)[i], rank);
    }
    return dims;
}

static bool check_output(tl_task *task, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[REDUCE_X];
    unsigned reduced = reduced_dims(task);
    tl_tensor y = {.dtype = x->dtype};
    for (int dim = 0; dim < x->rank; dim++) {
        if (!(reduced >> dim & 1)) {
            y.shape[y.rank++] = x->shape[dim];
        } else if (tl_attr_integer(task, REDUCE_KEEP_DIMS)) {
            y.shape[y.rank++] = 1;
        }
    }
    return tl_resolve_output(task, 0, &y, problem);
}

bool tl_reduction_check(tl_task *task, tl_problem *problem) {
    return tl_check_950(task, problem) && tl_check_no_views(task, problem) &&
           check_covered(task, problem) && tl_check_port_dtypes(task, problem) &&
           check_axes_given(&task->request.inputs[REDUCE_AXES], problem) &&
           check_axes(task, problem) && check_output(task, problem);
}

tl_reduce_call tl_reduction_call(const tl_task *task) {
    const reduce_row *row = task->request.op->row;
    const tl_tensor *x = &task->request.inputs[REDUCE_X];
    tl_vector_info info = tl_vector_info_of(&task->info);
    bool is_widened = TL_DTYPE(x->dtype) & row->widened;
    int64_t bytes = tl_element_bytes(x);
    return (tl_reduce_call){.rank = x->rank,
                            .shape = x->shape,
                            .reduced = reduced_dims(task),
                            .bytes = bytes,
                            .working_bytes = is_widened ? 4 : bytes,
                            .result_buffers = is_widened ? row->widened_result_buffers : 2,
                            .cores = info.cores,
                            .ub_size = info.ub_size};
}
