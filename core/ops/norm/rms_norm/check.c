/* The refusals, and the outputs by which a caller picks a reduced variant of AddRmsNorm. */
#include "norm.h"

TL_DEFINE_REFUSAL(addend_mismatch, "The addends differ in shape");
TL_DEFINE_REFUSAL(gamma_mismatch, "Gamma does not match the last dims of x");

static const char *x_name(const tl_task *task) {
    return task->request.op->inputs[NORM_X].name;
}

/* One float32 for each row: the dims that gamma spans are 1. */
static tl_tensor infer_rstd(const tl_task *task) {
    tl_tensor rstd = tl_tensor_like(&task->request.inputs[NORM_X], TL_FLOAT32);
    for (int64_t axis = tl_max(rstd.rank - norm_gamma(task)->rank, 0); axis < rstd.rank; axis++) {
        rstd.shape[axis] = 1;
    }
    return rstd;
}

/* A caller drops an output by giving it as an empty tensor. */
static bool is_dropped(const tl_task *task, int output) {
    return task->request.outputs_given && tl_element_count(&task->request.outputs[output]) == 0;
}

static bool check_dtypes(const tl_task *task, const norm_info *info, tl_problem *problem) {
    if (!tl_check_supported_dtype(task, problem)) {
        return false;
    }
    if (info->adds && !tl_check_same_dtype(task, NORM_ADDEND, NORM_X, problem)) {
        return false;
    }
    const norm_row *row = norm_row_of(task->request.op);
    if (row->beta != 0 && !tl_check_same_dtype(task, row->beta, NORM_X, problem)) {
        return false;
    }
    bool has_mixed_kernel =
        row->kind == NORM_GEMMA ? info->regbase : !info->adds && !info->block_stores;
    if (has_mixed_kernel && norm_gamma(task)->dtype == TL_FLOAT32) {
        return true;
    }
    if (tl_check_same_dtype(task, norm_gamma_position(task), NORM_X, problem)) {
        return true;
    }
    if (has_mixed_kernel && task->request.inputs[NORM_X].dtype != TL_FLOAT32) {
        TL_ADD_DETAIL(problem, ", or be float32");
    }
    return false;
}

TL_COLD static bool refuse_addend(const tl_task *task, tl_problem *problem) {
    const tl_tensor *inputs = task->request.inputs;
    return TL_REFUSE(problem, &tl_addend_mismatch, tl_at_input(NORM_ADDEND, "shape"),
                     "x2 is {}, but it must have the shape of x1, {}; nothing is broadcast",
                     &inputs[NORM_ADDEND], &inputs[NORM_X]);
}

static bool spans_one_dim(const tl_task *task) {
    return norm_row_of(task->request.op)->kind == NORM_DYNAMIC_QUANT;
}

/* `first` is the first dim of x that gamma should span. */
TL_COLD static bool refuse_gamma(const tl_task *task, int first, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[NORM_X];
    return TL_REFUSE(problem, &tl_gamma_mismatch, tl_at_input(norm_gamma_position(task), "shape"),
                     "gamma is {}, but it must be the last {} of {} {}, {} {}", norm_gamma(task),
                     spans_one_dim(task) ? "dim" : "dims", x_name(task), x,
                     spans_one_dim(task) ? "which is" : "such as",
                     tl_show_list(&x->shape[first], x->rank - first));
}

static bool check_gamma(const tl_task *task, const tl_tensor *gamma, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[NORM_X];
    int first = (int)tl_max(x->rank - (spans_one_dim(task) ? 1 : gamma->rank), 0);
    bool matches = gamma->rank == x->rank - first;
    for (int axis = 0; matches && axis < gamma->rank; axis++) {
        matches = gamma->shape[axis] == x->shape[first + axis];
    }
    return matches || refuse_gamma(task, first, problem);
}

/* Each input after gamma has a value for each element of a row too. */
static bool check_other_weights(const tl_task *task, const tl_tensor *gamma, tl_problem *problem) {
    for (int input = norm_gamma_position(task) + 1; input < task->request.input_count; input++) {
        if (!tl_check_shape_is(task, input, gamma, "shaped like gamma", problem)) {
            return false;
        }
    }
    return true;
}

TL_COLD static bool check_reduced_variant(const tl_task *task, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[NORM_X];
    bool regbase = norm_info_of(&task->info).regbase;
    if (!norm_has_reduced_variants(task->request.op)) {
        return TL_REFUSE(problem, &tl_unsupported_variant, tl_at_output(NORM_RSTD, "shape"),
                         "rstd is given as {}, which drops it, but no kernel of {} does that; "
                         "give all three outputs in full, or leave outputs out",
                         &task->request.outputs[NORM_RSTD], task->request.op->name);
    }
    if (regbase || x->dtype == TL_FLOAT32) {
        return TL_REFUSE(problem, &tl_unsupported_variant, tl_at_output(NORM_RSTD, "shape"),
                         "rstd is given as {}, which drops it, but no kernel does that {} {}; "
                         "give all three outputs in full, or leave outputs out",
                         &task->request.outputs[NORM_RSTD], regbase ? "on family" : "for",
                         regbase ? task->request.target->platform.family : "float32");
    }
    const tl_tensor expected = {.rank = 2, .shape = {1, x->shape[x->rank - 1]}};
    return tl_same_shape(norm_gamma(task), &expected) ||
           TL_REFUSE(problem, &tl_gamma_mismatch, tl_at_input(norm_gamma_position(task), "shape"),
                     "gamma is {}, but with rstd dropped it must be {}: 1 by the last dim of x1 {}",
                     norm_gamma(task), &expected, x);
}

/* A dropped output keeps the shape that it was given. */
static bool resolve_output(tl_task *task, int output, const tl_tensor *inferred,
                           tl_problem *problem) {
    if (!task->outputs_matter || !is_dropped(task, output)) {
        return tl_resolve_output(task, output, inferred, problem);
    }
    tl_tensor dropped = tl_tensor_like(&task->request.outputs[output], inferred->dtype);
    dropped.format = TL_ND;
    return tl_resolve_output(task, output, &dropped, problem);
}

static bool check_sum(tl_task *task, const tl_tensor *sum, tl_problem *problem) {
    if (resolve_output(task, NORM_SUM, sum, problem)) {
        return true;
    }
    if (norm_has_reduced_variants(task->request.op) && !task->outputs_matter &&
        is_dropped(task, NORM_SUM)) {
        TL_ADD_DETAIL(problem, "; x can be dropped only together with rstd");
    }
    return false;
}

TL_FLATTEN bool tl_norm_check_rows(tl_task *task, tl_problem *problem) {
    const tl_op *op = task->request.op;
    const tl_tensor *inputs = task->request.inputs;
    const tl_tensor *gamma = norm_gamma(task);
    if (!tl_check_not_scalar(task, NORM_X, problem) ||
        !tl_check_not_scalar(task, norm_gamma_position(task), problem) ||
        !tl_check_not_empty(task, NORM_X, problem)) {
        return false;
    }
    if (norm_adds(op) && !tl_same_shape(&inputs[NORM_ADDEND], &inputs[NORM_X])) {
        return refuse_addend(task, problem);
    }
    task->outputs_matter = norm_row_of(op)->kind == NORM_ADD && is_dropped(task, NORM_RSTD);
    return task->outputs_matter
               ? check_reduced_variant(task, problem)
               : check_gamma(task, gamma, problem) && check_other_weights(task, gamma, problem);
}

static bool check_shapes(const tl_task *task, tl_problem *problem) {
    return norm_row_of(task->request.op)->kind == NORM_ADD_BIAS
               ? tl_check_shapes_below(task, NORM_NARROW_COUNT_BITS, problem)
               : tl_check_shapes(task, problem);
}

TL_FLATTEN bool tl_norm_check(tl_task *task, tl_problem *problem) {
    if (!tl_check_arity(task, problem) || !check_shapes(task, problem)) {
        return false;
    }
    norm_info info = norm_info_of(&task->info);
    const tl_tensor *x = &task->request.inputs[NORM_X];
    tl_tensor y = tl_tensor_like(x, x->dtype);
    tl_tensor rstd = infer_rstd(task);
    rstd.unwritten = info.adds && info.block_stores; /* the vendor documents it as void there */
    return tl_check_size(&rstd, "rstd", tl_at_input(NORM_X, "shape"), problem) &&
           tl_check_support(task, problem) && check_dtypes(task, &info, problem) &&
           tl_check_formats(task, TL_FORMAT(TL_ND), problem) && tl_check_attrs(task, problem) &&
           tl_norm_check_rows(task, problem) && tl_resolve_output(task, NORM_Y, &y, problem) &&
           resolve_output(task, NORM_RSTD, &rstd, problem) &&
           (!info.adds || check_sum(task, &y, problem));
}
