/* Finds the kernel for the inputs' dtypes, and the shape to which they broadcast. */
#include "operator.h"

static int first_operand(const tl_task *task) {
    return broadcast_row_of(task)->has_condition ? 1 : 0;
}

/* The kernel for the first two operands, or NULL. `wanted` is the dtype of y, where it is known. */
static const broadcast_kernel *find_kernel(const tl_task *task, tl_dtype wanted) {
    const tl_tensor *operands = &task->request.inputs[first_operand(task)];
    tl_dtype_set dtypes = TL_DTYPE(operands[0].dtype) | TL_DTYPE(operands[1].dtype);
    bool mixed = operands[0].dtype != operands[1].dtype;
    /* Of a mixed pair, that leaves the one beside float32. Any other pair then suits no kernel. */
    tl_dtype_set sought = mixed ? dtypes ^ TL_F32 : dtypes;
    for (const broadcast_kernel *kernel = broadcast_row_of(task)->kernels; kernel->dtypes != 0;
         kernel++) {
        if ((sought & ~kernel->dtypes) == 0 && kernel->mixed == mixed &&
            (!kernel->on_request || kernel->result == wanted)) {
            return kernel;
        }
    }
    return NULL;
}

tl_formula tl_broadcast_formula(const tl_task *task) {
    const broadcast_kernel *kernel = find_kernel(task, task->request.outputs[0].dtype);
    int64_t bytes = tl_element_bytes(&task->request.inputs[first_operand(task)]);
    return tl_formula_for(kernel->formula, bytes);
}

static bool refuse_dtypes(const tl_task *task, tl_problem *problem) {
    int first = first_operand(task);
    if (tl_check_port_dtypes(task, problem) &&
        !tl_check_same_dtype(task, first + 1, first, problem)) {
        for (const broadcast_kernel *kernel = broadcast_row_of(task)->kernels; kernel->dtypes != 0;
             kernel++) {
            if (kernel->mixed) {
                TL_ADD_DETAIL(problem, ", unless one is float32 and the other {}",
                              tl_show_dtypes(kernel->dtypes));
            }
        }
    }
    return false;
}

static bool infer_dtype(tl_task *task, tl_tensor *y, tl_problem *problem) {
    const tl_request *request = &task->request;
    const broadcast_kernel *kernel =
        find_kernel(task, request->outputs_given ? request->outputs[0].dtype : TL_ABSENT);
    if (kernel == NULL) {
        return refuse_dtypes(task, problem);
    }
    task->outputs_matter = kernel->on_request;
    y->dtype =
        kernel->result != TL_ABSENT ? kernel->result : request->inputs[first_operand(task)].dtype;
    if (broadcast_row_of(task)->has_condition) {
        return tl_check_dtype(task, 0, TL_BOOLS, problem);
    }
    return request->op->input_count == 2 || tl_check_same_dtype(task, 2, 0, problem);
}

/* Shapes are lined up at their ends. */
static bool widen(const tl_task *task, int index, tl_tensor *y, tl_problem *problem) {
    const tl_tensor *input = &task->request.inputs[index];
    int64_t *dims = &y->shape[y->rank - input->rank];
    for (int axis = 0; axis < input->rank; axis++) {
        int64_t dim = input->shape[axis];
        if (dims[axis] == 1) {
            dims[axis] = dim;
        } else if (dim != 1 && dim != dims[axis]) {
            return TL_REFUSE(problem, &tl_shape_mismatch, tl_at_input(index, "shape"),
                             "dim {} of {} {} is {}, but it must be {} or 1 to broadcast with the "
                             "inputs before it; shapes are lined up at their ends",
                             axis, task->request.op->inputs[index].name, input, dim, dims[axis]);
        }
    }
    return true;
}

/* The shape to which the first `count` inputs broadcast. */
static bool infer_shape(const tl_task *task, int count, tl_tensor *y, tl_problem *problem) {
    for (int i = 0; i < count; i++) {
        for (; y->rank < task->request.inputs[i].rank; y->rank++) {
            y->shape[y->rank] = 1;
        }
    }
    for (int i = 0; i < count; i++) {
        if (!widen(task, i, y, problem)) {
            return false;
        }
    }
    return true;
}

static bool check_first_two_give_shape(const tl_task *task, const tl_tensor *y,
                                       tl_problem *problem) {
    const tl_op *op = task->request.op;
    tl_tensor of_two = {0};
    return infer_shape(task, 2, &of_two, problem) &&
           (tl_same_shape(&of_two, y) ||
            TL_REFUSE(
                problem, &tl_shape_mismatch, tl_at_input(2, "shape"),
                "{} {} makes y {}, but {} takes its shape from {} and {} alone, which give {}",
                op->inputs[2].name, &task->request.inputs[2], y, op->name, op->inputs[0].name,
                op->inputs[1].name, &of_two));
}

bool tl_broadcast_check(tl_task *task, tl_problem *problem) {
    int count = task->request.op->input_count;
    tl_tensor y = {0};
    bool passes = tl_check_950(task, problem) && tl_check_no_views(task, problem) &&
                  infer_dtype(task, &y, problem) && infer_shape(task, count, &y, problem) &&
                  (!broadcast_row_of(task)->shape_from_first_two ||
                   check_first_two_give_shape(task, &y, problem)) &&
                  tl_resolve_grown_y(task, &y, problem);
    for (int i = 0; passes && i < count; i++) {
        passes = tl_check_not_empty(task, i, problem);
    }
    return passes;
}
