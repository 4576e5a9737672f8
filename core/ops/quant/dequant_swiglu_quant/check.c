/* The refusals, but for those of a batch plan's row, which depend on UB. */
#include "core/kit/axes.h"
#include "dsq.h"

enum { ELEMENT_LIMIT_BITS = 31 };

#define NOT_COVERED "; the source for that is open, but tilingd covers only "

TL_DEFINE_REFUSAL(missing_weight_scale, "An int32 x needs weight_scale");

static bool check_covered_attrs(const tl_task *task, tl_problem *problem) {
    int64_t mode = tl_attr_integer(task, DSQ_SWIGLU_MODE);
    if (tl_attr_integer(task, DSQ_QUANT_MODE) == DSQ_STATIC) {
        return TL_REFUSE(problem, &tl_variant_not_covered, tl_at_attr(task, DSQ_QUANT_MODE),
                         "quant_mode is \"static\", its default" NOT_COVERED "\"dynamic\"");
    }
    return mode <= DSQ_CLAMPED ||
           TL_REFUSE(problem, &tl_variant_not_covered, tl_at_attr(task, DSQ_SWIGLU_MODE),
                     "swiglu_mode is {}" NOT_COVERED "0 and 1", mode);
}

static bool check_absent(const tl_task *task, int input, tl_problem *problem) {
    return !dsq_has(task, input) ||
           TL_REFUSE(problem, &tl_variant_not_covered, tl_at_input(input, NULL),
                     "{} is given" NOT_COVERED "requests without it",
                     task->request.op->inputs[input].name);
}

static bool check_covered_inputs(const tl_task *task, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[DSQ_X];
    const tl_tensor *index = &task->request.inputs[DSQ_GROUP_INDEX];
    const tl_tensor *smooth = &task->request.inputs[DSQ_QUANT_SCALE];
    if (TL_DTYPE(x->dtype) & TL_HALF_DTYPES) {
        return TL_REFUSE(problem, &tl_variant_not_covered, tl_at_input(DSQ_X, "dtype"),
                         "x is {}" NOT_COVERED "int32", tl_show_dtype(x));
    }
    if (tl_is_present(index) && index->rank != 1) {
        return TL_REFUSE(problem, &tl_variant_not_covered, tl_at_input(DSQ_GROUP_INDEX, "shape"),
                         "group_index is {}" NOT_COVERED "the shape [groups]", index);
    }
    if (tl_is_present(smooth) && tl_element_count(smooth) == 1) {
        return TL_REFUSE(problem, &tl_variant_not_covered, tl_at_input(DSQ_QUANT_SCALE, "shape"),
                         "quant_scale {} is a single factor" NOT_COVERED "one for each column of y",
                         smooth);
    }
    return check_absent(task, DSQ_BIAS, problem) && check_absent(task, DSQ_QUANT_OFFSET, problem);
}

static bool check_clamping(const tl_task *task, tl_problem *problem) {
    return tl_attr_integer(task, DSQ_SWIGLU_MODE) == DSQ_PLAIN || dsq_has(task, DSQ_GROUP_INDEX) ||
           dsq_is_vllm_copy(task->request.op) ||
           TL_REFUSE(problem, &tl_unsupported_variant, tl_at_attr(task, DSQ_SWIGLU_MODE),
                     "swiglu_mode is 1 without group_index, where CANN ignores it and computes the "
                     "plain SwiGlu; give a group_index of [1], or ask for DequantSwigluQuantVllm");
}

static bool check_presence(const tl_task *task, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[DSQ_X];
    if (!dsq_has(task, DSQ_WEIGHT_SCALE)) {
        return TL_REFUSE(problem, &tl_missing_weight_scale, tl_at_input(DSQ_WEIGHT_SCALE, NULL),
                         "weight_scale is absent, but an int32 x needs a float32 factor for each "
                         "column");
    }
    if (x->rank < 2) {
        return TL_REFUSE(problem, &tl_bad_rank, tl_at_input(DSQ_X, "shape"),
                         "x is {}, but it needs at least 2 dims; a single row is [1,{}]", x,
                         tl_element_count(x));
    }
    return tl_check_none_empty(task, problem);
}

/* A line of `columns` for each group. One group may do without its dim. */
static bool check_lines(const tl_task *task, int input, int64_t groups, int64_t columns,
                        tl_problem *problem) {
    const tl_tensor *lines = &task->request.inputs[input];
    bool has_groups =
        lines->rank == 2 ? lines->shape[0] == groups : lines->rank == 1 && groups == 1;
    return !tl_is_present(lines) || (has_groups && lines->shape[lines->rank - 1] == columns) ||
           TL_REFUSE(problem, &tl_shape_mismatch, tl_at_input(input, "shape"),
                     "{} is {}, but x {} with {} needs [{},{}]",
                     task->request.op->inputs[input].name, lines, &task->request.inputs[DSQ_X],
                     tl_show_count(groups, "group"), groups, columns);
}

static bool check_scales(const tl_task *task, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[DSQ_X];
    const tl_tensor *row_scales = &task->request.inputs[DSQ_ACTIVATION_SCALE];
    dsq_matrix y = dsq_matrix_of(task);
    if (x->shape[x->rank - 1] % 2 != 0) {
        return TL_REFUSE(problem, &tl_odd_split_dim, tl_at_input(DSQ_X, "shape"),
                         "x is {}, but its last dim is cut into halves, so it must be even", x);
    }
    return check_lines(task, DSQ_WEIGHT_SCALE, y.groups, 2 * y.columns, problem) &&
           (!tl_is_present(row_scales) || tl_element_count(row_scales) == y.rows ||
            TL_REFUSE(problem, &tl_shape_mismatch, tl_at_input(DSQ_ACTIVATION_SCALE, "shape"),
                      "activation_scale is {}, but x {} needs {}, one for each row", row_scales, x,
                      tl_show_count(y.rows, "element"))) &&
           check_lines(task, DSQ_QUANT_SCALE, y.groups, y.columns, problem);
}

static bool check_outputs(tl_task *task, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[DSQ_X];
    tl_tensor y = tl_tensor_like(x, TL_INT8);
    tl_tensor scale = tl_row_scales(x);
    y.shape[y.rank - 1] /= 2;
    return tl_resolve_output(task, DSQ_Y, &y, problem) &&
           tl_resolve_output(task, DSQ_SCALE, &scale, problem);
}

bool tl_dsq_check(tl_task *task, tl_problem *problem) {
    return tl_check_arity(task, problem) &&
           tl_check_shapes_below(task, ELEMENT_LIMIT_BITS, problem) &&
           tl_check_support(task, problem) && tl_check_attrs(task, problem) &&
           check_covered_attrs(task, problem) && check_covered_inputs(task, problem) &&
           check_clamping(task, problem) && tl_check_port_dtypes(task, problem) &&
           tl_check_formats(task, TL_FORMAT(TL_ND), problem) && check_presence(task, problem) &&
           check_scales(task, problem) && check_outputs(task, problem);
}
