/* The descriptor of Transpose, and its refusals. */
#include "methods.h"

enum { PERM = TRANSPOSE_X + 1 };

TL_DEFINE_REFUSAL(perm_not_const, "The values of perm are missing");
TL_DEFINE_REFUSAL(perm_length, "perm does not have one entry for each axis");
TL_DEFINE_REFUSAL(perm_out_of_range, "An entry of perm is not an axis");
TL_DEFINE_REFUSAL(perm_repeats, "perm names an axis twice");

static bool check_types(const tl_task *task, tl_problem *problem) {
    return tl_check_port_dtypes(task, problem) && tl_check_port_formats(task, problem) &&
           tl_check_output_formats(task, TL_ROW_MAJOR_FORMATS, problem);
}

static bool check_perm_length(const tl_tensor *x, const tl_tensor *perm, tl_problem *problem) {
    if (perm->const_count == 0 && !perm->const_given) {
        return TL_REFUSE(problem, &tl_perm_not_const, tl_at_input(PERM, "const_value"),
                         "perm has no const_value, but the plan depends on it; list the axes of x "
                         "{} there, in the order of the output",
                         x);
    }
    if (perm->const_count != x->rank) {
        return TL_REFUSE(problem, &tl_perm_length, tl_at_input(PERM, "const_value"),
                         "perm has {}, but x {} needs {}, one for each axis",
                         tl_show_count(perm->const_count, "value"), x, x->rank);
    }
    return tl_element_count(perm) == x->rank ||
           TL_REFUSE(problem, &tl_perm_length, tl_at_input(PERM, "shape"),
                     "the shape of perm is {}, but x {} needs [{}]", perm, x, x->rank);
}

static bool check_perm_range(const tl_tensor *x, const tl_tensor *perm, tl_problem *problem) {
    for (int position = 0; position < x->rank; position++) {
        int64_t entry = perm->const_value[position];
        if (!tl_is_axis(entry, x->rank)) {
            return TL_REFUSE(problem, &tl_perm_out_of_range, tl_at_constant(PERM, position),
                             "perm[{}] is {}, but x {} has the axes {} to {}", position, entry, x,
                             -x->rank, x->rank - 1);
        }
    }
    return true;
}

/* Leaves every entry counted from the front, so that equal requests have equal tasks. */
static bool normalise_perm(int rank, tl_tensor *perm, tl_problem *problem) {
    int64_t axes[TL_MAX_RANK] = {0};
    for (int position = 0; position < rank; position++) {
        axes[position] = tl_axis_from_front(perm->const_value[position], rank);
        for (int earlier = 0; earlier < position; earlier++) {
            if (axes[earlier] == axes[position]) {
                return TL_REFUSE(problem, &tl_perm_repeats, tl_at_constant(PERM, position),
                                 "perm[{}] and perm[{}] of {} both name axis {}, but each axis "
                                 "must appear once",
                                 earlier, position, tl_show_list(perm->const_value, rank),
                                 axes[position]);
            }
        }
    }
    memcpy(perm->const_value, axes, sizeof axes);
    perm->const_given = true;
    return true;
}

static bool check_output(tl_task *task, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[TRANSPOSE_X];
    tl_tensor y = tl_tensor_like(x, x->dtype);
    for (int position = 0; position < x->rank; position++) {
        y.shape[position] = x->shape[task->request.inputs[PERM].const_value[position]];
    }
    return tl_resolve_output(task, 0, &y, problem);
}

/* The values are few, and are normalised in place. */
static bool take_values(tl_tensor *perm) {
    memmove(perm->const_value, tl_constant_of(perm), (size_t)perm->const_count * sizeof(int64_t));
    perm->long_const = NULL;
    return true;
}

static bool check(tl_task *task, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[TRANSPOSE_X];
    tl_tensor *perm = &task->request.inputs[PERM];
    return tl_check_arity(task, problem) && tl_check_shapes(task, problem) &&
           tl_check_support(task, problem) && tl_check_attrs(task, problem) &&
           check_types(task, problem) && tl_check_not_scalar(task, TRANSPOSE_X, problem) &&
           tl_check_not_empty(task, TRANSPOSE_X, problem) && check_perm_length(x, perm, problem) &&
           take_values(perm) && check_perm_range(x, perm, problem) &&
           normalise_perm(x->rank, perm, problem) && check_output(task, problem);
}

static transpose_view view_of(const tl_task *task) {
    const tl_tensor *inputs = task->request.inputs;
    transpose_view view = {.rank = inputs[TRANSPOSE_X].rank};
    memcpy(view.shape, inputs[TRANSPOSE_X].shape, sizeof view.shape);
    memcpy(view.perm, inputs[PERM].const_value, sizeof view.perm);
    return view;
}

static void prepare(const tl_op *op, const tl_platform *platform, tl_compile_info *info) {
    (void)op;
    tl_transpose_prepare(platform, true, info);
}

static bool make_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    (void)problem;
    transpose_view view = view_of(task);
    tl_transpose_plan_view(task, &view, plan);
    return true;
}

static void explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                    tl_text *summary) {
    transpose_view view = view_of(task);
    tl_transpose_explain_view(task, &view, plan, explanation, summary);
}

#define DTYPES (TRANSPOSE_NUMBER_DTYPES | TL_DTYPE(TL_BOOL) | TL_FLOAT8_DTYPES)

static const tl_support SUPPORTS[] = {
    {.family = tl_ascend_950, .dtypes = DTYPES},
    {.family = tl_mc62cm12a, .dtypes = DTYPES},
    {0},
};

static const tl_port INPUTS[] = {
    [TRANSPOSE_X] = {.name = "x",
                     .meaning = "the tensor whose axes are permuted",
                     .formats = TL_ROW_MAJOR_FORMATS},
    [PERM] = {.name = "perm",
              .meaning = "for each axis of y, the axis of x; a negative one counts from the end",
              .constant = true,
              .dtypes = TL_INDEX_DTYPES,
              .formats = TL_ROW_MAJOR_FORMATS},
};

static const tl_port OUTPUTS[] = {{.name = "y",
                                   .meaning = "x, with its axes in the order of perm",
                                   .formats = TL_ROW_MAJOR_FORMATS}};

static const tl_request EXAMPLE = {
    .input_count = 2,
    .inputs = {{.dtype = TL_FLOAT32, .rank = 4, .shape = {1, 1500, 20, 64}},
               {.dtype = TL_INT64,
                .rank = 1,
                .shape = {4},
                .const_count = 4,
                .const_value = {0, 2, 3, 1}}},
};

static const tl_op_methods METHODS = {
    .prepare = prepare,
    .check = check,
    .plan = make_plan,
    .audit = tl_transpose_audit,
    .layout = tl_transpose_layout,
    .explain = explain,
    .work = tl_transpose_work,
    .ladder = TL_LESS_UB | TL_FEWER_CORES,
    .least_ub_size = TRANSPOSE_LEAST_UB,
    .restore_ub_size = tl_transpose_restore_ub_size,
};

static const tl_op OP = {
    .name = "Transpose",
    .summary = "Permutes the axes of a tensor",
    .group = "movement",
    .launches_kernel = true,
    .supports = SUPPORTS,
    TL_INPUTS(INPUTS),
    TL_OUTPUTS(OUTPUTS),
    .strategies = TL_NAMES("tensor_move", "small_shape", "cut_once", "cut_twice", "n_last",
                           "big_dim", "gather", "vconv", "vconv_021"),
    .refusals =
        TL_RULES(TL_TENSOR_REFUSALS, &tl_unsupported_platform, &tl_bad_attr, &tl_unsupported_dtype,
                 &tl_unsupported_format, &tl_scalar_input, &tl_empty_tensor, &tl_perm_not_const,
                 &tl_perm_length, &tl_perm_out_of_range, &tl_perm_repeats, &tl_output_mismatch),
    .findings = TL_RULES(&tl_transpose_index_overflow, &tl_transpose_no_progress,
                         &tl_transpose_out_of_bounds, &tl_transpose_repeat_overflow,
                         &tl_transpose_stride_overflow, &tl_transpose_tile_number_overflow,
                         &tl_transpose_ub_overflow),
    .audit_limit = TRANSPOSE_AUDIT_LIMIT,
    .info_layout = &tl_transpose_info_layout,
    .example = &EXAMPLE,
    .example_platform = "Ascend950PR_9599",
    .methods = &METHODS,
};

TL_DEFINE_OP(tl_transpose_ops, OP);
