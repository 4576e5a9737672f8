/* The refusals that need no plan, in the order in which they are tested. */
#include "qbmm.h"

enum { LONGEST_STRIDE = 65535 };

#define NOT_COVERED "tilingd does not cover that, though only part of the vendor's code is closed"

static const struct {
    tl_dtype dtype;
    int64_t code;
} CODES[] = {{TL_FLOAT32, QBMM_FLOAT32},
             {TL_FLOAT16, QBMM_FLOAT16},
             {TL_INT8, QBMM_INT8},
             {TL_BFLOAT16, QBMM_BFLOAT16},
             {TL_INT32, QBMM_INT32}};

/* An absent bias counts as int32. */
int64_t tl_qbmm_dtype_code(tl_dtype dtype) {
    int row = 0;
    while (row < TL_COUNT(CODES) - 1 && CODES[row].dtype != dtype) {
        row++;
    }
    return CODES[row].code;
}

/* TL_ABSENT if nothing names one. */
static tl_dtype y_dtype(const tl_task *task) {
    if (task->request.outputs_given) {
        return task->request.outputs[0].dtype;
    }
    const tl_value *code = &task->request.attrs[QBMM_DTYPE];
    for (int row = 0; row < TL_COUNT(CODES) && code->kind == TL_INTEGER; row++) {
        if (CODES[row].code == code->integer && code->integer != QBMM_FLOAT32) {
            return CODES[row].dtype;
        }
    }
    return TL_ABSENT;
}

static tl_place y_dtype_place(const tl_task *task) {
    return task->request.outputs_given ? tl_at_output(0, "dtype") : tl_at_attr(task, QBMM_DTYPE);
}

qbmm_gemm tl_qbmm_gemm(const tl_task *task) {
    const tl_tensor *inputs = task->request.inputs;
    const tl_tensor *y = &task->request.outputs[0];
    const tl_tensor *bias = &inputs[QBMM_BIAS];
    bool per_token = tl_is_present(&inputs[QBMM_PERTOKEN_SCALE]);
    bool early_bias = bias->dtype == TL_INT32;
    return (qbmm_gemm){
        .m = y->shape[0],
        .n = y->shape[1],
        .k = inputs[QBMM_X1].shape[1],
        .y_bytes = tl_element_bytes(y),
        .cores = qbmm_chip_of(&task->info).cube_cores,
        .l2_size = qbmm_chip_of(&task->info).l2_size,
        .x2_is_nz = inputs[QBMM_X2].format == TL_FRACTAL_NZ,
        .x2_is_transposed = tl_attr_integer(task, QBMM_TRANSPOSE_X2) != 0,
        .per_channel = inputs[QBMM_SCALE].shape[0] != 1,
        .per_token = per_token,
        .uses_vectors = per_token || y->dtype == TL_BFLOAT16,
        .early_bias = early_bias,
        .scale_bytes = tl_element_bytes(&inputs[QBMM_SCALE]),
        .late_bias_bytes = tl_is_present(bias) && !early_bias ? tl_element_bytes(bias) : 0,
    };
}

static bool check_y_is_named(const tl_task *task, tl_problem *problem) {
    const tl_value *code = &task->request.attrs[QBMM_DTYPE];
    return y_dtype(task) != TL_ABSENT ||
           TL_REFUSE(problem, &tl_bad_attr, tl_at_attr(task, QBMM_DTYPE),
                     "dtype is {}, but without outputs it must name the dtype of y: 1 (float16), "
                     "27 (bfloat16) or 3 (int32)",
                     code->kind == TL_UNSET ? tl_show_word("missing") : tl_show_value(code));
}

static bool refuse_variant(tl_place place, const char *variant, const char *covered,
                           tl_problem *problem) {
    return TL_REFUSE(problem, &tl_variant_not_covered, place, "{}. " NOT_COVERED "; {}", variant,
                     covered);
}

static bool check_no_batch(const tl_task *task, int input, bool has_batch, tl_problem *problem) {
    const tl_port *port = &task->request.op->inputs[input];
    return !has_batch || TL_REFUSE(problem, &tl_variant_not_covered, tl_at_input(input, "shape"),
                                   "{} {} has batch dims. " NOT_COVERED "; it must be {}",
                                   port->name, &task->request.inputs[input], port->meaning);
}

static bool check_variant(const tl_task *task, tl_problem *problem) {
    const tl_tensor *inputs = task->request.inputs;
    const tl_tensor *x1 = &inputs[QBMM_X1];
    const tl_tensor *x2 = &inputs[QBMM_X2];
    if (tl_attr_integer(task, QBMM_TRANSPOSE_X1) != 0) {
        return refuse_variant(tl_at_attr(task, QBMM_TRANSPOSE_X1), "transpose_x1 is true",
                              "x1 must be [M, K]", problem);
    }
    if (tl_attr_integer(task, QBMM_GROUP_SIZE) != 0) {
        return refuse_variant(tl_at_attr(task, QBMM_GROUP_SIZE),
                              "group_size asks for scales by group", "it must be 0", problem);
    }
    if (tl_is_present(&inputs[QBMM_OFFSET])) {
        return refuse_variant(tl_at_input(QBMM_OFFSET, NULL), "offset is given", "leave it out",
                              problem);
    }
    if (y_dtype(task) == TL_INT8) {
        return refuse_variant(y_dtype_place(task), "y is int8",
                              "it must be float16, bfloat16 or int32", problem);
    }
    if (x1->dtype == TL_INT4 && x2->dtype == TL_INT4) {
        return refuse_variant(tl_at_input(QBMM_X1, "dtype"), "x1 and x2 are int4",
                              "they must be int8", problem);
    }
    if (x1->format == TL_FRACTAL_NZ) {
        return refuse_variant(tl_at_input(QBMM_X1, "format"), "x1 is FRACTAL_NZ", "it must be ND",
                              problem);
    }
    return check_no_batch(task, QBMM_X1, x1->rank > 2, problem) &&
           check_no_batch(task, QBMM_X2, x2->rank > (x2->format == TL_FRACTAL_NZ ? 4 : 2),
                          problem) &&
           check_no_batch(task, QBMM_BIAS, inputs[QBMM_BIAS].rank == 3, problem);
}

static bool check_dtype_for_y(const tl_task *task, int input, tl_dtype_set accepted,
                              tl_problem *problem) {
    const tl_tensor *tensor = &task->request.inputs[input];
    bool per_token = tl_is_present(&task->request.inputs[QBMM_PERTOKEN_SCALE]);
    return !tl_is_present(tensor) || (accepted & TL_DTYPE(tensor->dtype)) ||
           TL_REFUSE(problem, &tl_unsupported_dtype, tl_at_input(input, "dtype"),
                     "{} is {}, but for a y of {} {} a pertoken_scale it must be {}",
                     task->request.op->inputs[input].name, tl_show_dtype(tensor),
                     tl_dtype_name(y_dtype(task)), per_token ? "with" : "without",
                     tl_show_dtypes(accepted));
}

static bool check_dtypes(const tl_task *task, tl_problem *problem) {
    tl_dtype y = y_dtype(task);
    bool per_token = tl_is_present(&task->request.inputs[QBMM_PERTOKEN_SCALE]);
    tl_dtype_set y_dtypes = TL_HALF_DTYPES | (per_token ? 0 : TL_DTYPE(TL_INT32));
    if (!(y_dtypes & TL_DTYPE(y))) {
        return TL_REFUSE(problem, &tl_unsupported_dtype, y_dtype_place(task),
                         "y is {}, but {} a pertoken_scale it must be {}",
                         task->request.outputs_given ? tl_show_dtype(&task->request.outputs[0])
                                                     : tl_show_word(tl_dtype_name(y)),
                         per_token ? "with" : "without", tl_show_dtypes(y_dtypes));
    }
    tl_dtype_set scales = TL_DTYPE(TL_FLOAT32) | TL_DTYPE(TL_BFLOAT16);
    if (y == TL_FLOAT16) {
        scales = per_token ? TL_DTYPE(TL_FLOAT32) : TL_DTYPE(TL_UINT64) | TL_DTYPE(TL_INT64);
    }
    tl_dtype_set late = per_token || y == TL_BFLOAT16 ? TL_DTYPE(TL_FLOAT32) | TL_DTYPE(y) : 0;
    return check_dtype_for_y(task, QBMM_SCALE, scales, problem) &&
           check_dtype_for_y(task, QBMM_BIAS, TL_DTYPE(TL_INT32) | late, problem) &&
           tl_check_port_dtypes(task, problem);
}

static bool check_matrix(tl_task *task, int input, tl_problem *problem) {
    const tl_tensor *tensor = &task->request.inputs[input];
    const char *name = task->request.op->inputs[input].name;
    if (tensor->format != TL_FRACTAL_NZ) {
        return tensor->rank == 2 ||
               TL_REFUSE(problem, &tl_shape_mismatch, tl_at_input(input, "shape"),
                         "{} is {}, but it must be a matrix, with 2 dims", name, tensor);
    }
    /* Counts of fractals get multiplied before the operator's own limits are tested. */
    bool can_multiply = tl_max(tensor->shape[0], tensor->shape[1]) <= TL_MAX_SIZE;
    return (can_multiply || tl_check_size(tensor, name, tl_at_input(input, "shape"), problem)) &&
           tl_check_nz_matrix(task, input, problem);
}

static bool check_vector(const tl_task *task, int input, int64_t length, const char *form,
                         tl_problem *problem) {
    return !tl_is_present(&task->request.inputs[input]) ||
           tl_check_shape_is(task, input, &(tl_tensor)TL_TENSOR(TL_ABSENT, length), form, problem);
}

static bool check_shapes_agree(tl_task *task, tl_problem *problem) {
    const tl_tensor *x1 = &task->request.inputs[QBMM_X1];
    const tl_tensor *scale = &task->request.inputs[QBMM_SCALE];
    tl_matrix x2 = tl_matrix_of(&task->request.inputs[QBMM_X2]);
    bool transposed = tl_attr_integer(task, QBMM_TRANSPOSE_X2) != 0;
    if (!tl_check_same_k(task, false, transposed, problem)) {
        return false;
    }
    int64_t n = transposed ? x2.rows : x2.columns;
    bool per_tensor = scale->rank == 1 && scale->shape[0] == 1;
    tl_tensor y = TL_TENSOR(y_dtype(task), x1->shape[0], n);
    /* The attr now says all that given outputs did. */
    task->request.attrs[QBMM_DTYPE] = tl_integer(tl_qbmm_dtype_code(y.dtype));
    return (per_tensor || check_vector(task, QBMM_SCALE, n, "[1] or [N]", problem)) &&
           check_vector(task, QBMM_BIAS, n, "[N]", problem) &&
           check_vector(task, QBMM_PERTOKEN_SCALE, x1->shape[0], "[M]", problem) &&
           tl_resolve_output(task, 0, &y, problem);
}

static bool check_least_sizes(const qbmm_gemm *gemm, tl_problem *problem) {
    if (gemm->m == 0 || gemm->k == 0 || gemm->n == 0) {
        return TL_REFUSE(
            problem, &tl_empty_tensor, tl_at_input(gemm->n == 0 ? QBMM_X2 : QBMM_X1, "shape"),
            "M, K and N are {}, {} and {}, but each must be at least 1", gemm->m, gemm->k, gemm->n);
    }
    return !gemm->x2_is_nz || (gemm->k > 1 && gemm->n > 1) ||
           TL_REFUSE(problem, &tl_unsupported_format, tl_at_input(QBMM_X2, "format"),
                     "x2 is FRACTAL_NZ with K = {} and N = {}, but if either is 1 it must be ND",
                     gemm->k, gemm->n);
}

static bool check_most_sizes(const qbmm_gemm *gemm, tl_problem *problem) {
    if (gemm->k > LONGEST_STRIDE) {
        return TL_REFUSE(problem, &tl_shape_too_large, tl_at_input(QBMM_X1, "shape"),
                         "K is {}, but at most {} is accepted", gemm->k, LONGEST_STRIDE);
    }
    if (gemm->n > LONGEST_STRIDE && !gemm->x2_is_transposed && !gemm->per_token) {
        return TL_REFUSE(problem, &tl_shape_too_large, tl_at_input(QBMM_X2, "shape"),
                         "N is {}, but without transpose_x2 or a pertoken_scale at most {} is "
                         "accepted",
                         gemm->n, LONGEST_STRIDE);
    }
    return tl_check_output_count(gemm->m, gemm->n, gemm->k, problem);
}

static bool check_gemm(const tl_task *task, tl_problem *problem) {
    qbmm_gemm gemm = tl_qbmm_gemm(task);
    return check_least_sizes(&gemm, problem) && check_most_sizes(&gemm, problem) &&
           (gemm.l2_size > 0 ||
            TL_REFUSE(problem, &tl_bad_platform, tl_at("platform"),
                      "the platform file of {} has no l2_size, but QuantBatchMatmulV3 plans by it",
                      task->request.target->platform.name));
}

bool tl_qbmm_check(tl_task *task, tl_problem *problem) {
    return tl_check_arity(task, problem) && tl_check_dims(task, problem) &&
           tl_check_support(task, problem) &&
           tl_check_cube_memories(task, &tl_cube_memories_910b, &tl_platform_not_covered,
                                  problem) &&
           tl_check_attrs(task, problem) && check_y_is_named(task, problem) &&
           check_variant(task, problem) && tl_check_port_formats(task, problem) &&
           tl_check_output_formats(task, TL_FORMAT(TL_ND), problem) &&
           check_dtypes(task, problem) && check_matrix(task, QBMM_X1, problem) &&
           check_matrix(task, QBMM_X2, problem) && check_shapes_agree(task, problem) &&
           check_gemm(task, problem);
}
