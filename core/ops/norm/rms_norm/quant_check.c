/* The refusals and the outputs of the two quantising operators. */
#include "core/kit/axes.h"
#include "core/kit/dst_type.h"
#include "quant.h"

TL_DEFINE_REFUSAL(unused_smooth_scale, "A smooth scale has no quantisation to serve");
TL_DEFINE_REFUSAL(row_too_short, "A row is shorter than the chip can store");

/* An input whose accepted dtypes depend on the dtype of another, its model. */
static bool check_dtype_beside(const tl_task *task, int input, tl_dtype_set accepted, int model,
                               tl_problem *problem) {
    const tl_port *ports = task->request.op->inputs;
    const tl_tensor *inputs = task->request.inputs;
    return !quant_has(task, input) || (accepted & TL_DTYPE(inputs[input].dtype)) ||
           TL_REFUSE(problem, &tl_unsupported_dtype, tl_at_input(input, "dtype"),
                     "{} is {}, but where {} is {} it must be {}", ports[input].name,
                     tl_show_dtype(&inputs[input]), ports[model].name,
                     tl_show_dtype(&inputs[model]), tl_show_dtypes(accepted));
}

static bool check_static_dtypes(const tl_task *task, tl_problem *problem) {
    const tl_tensor *inputs = task->request.inputs;
    tl_dtype_set scales =
        TL_DTYPE(TL_FLOAT32) | (TL_DTYPE(inputs[NORM_X].dtype) & TL_DTYPE(TL_BFLOAT16));
    tl_dtype_set zero_points =
        TL_DTYPE(inputs[STATIC_SCALES1].dtype == TL_BFLOAT16 ? TL_BFLOAT16 : TL_INT32);
    return tl_check_same_dtype(task, STATIC_BETA, NORM_X, problem) &&
           check_dtype_beside(task, STATIC_SCALES1, scales, NORM_X, problem) &&
           tl_check_same_dtype(task, STATIC_SCALES2, STATIC_SCALES1, problem) &&
           check_dtype_beside(task, STATIC_ZERO_POINTS1, zero_points, STATIC_SCALES1, problem) &&
           check_dtype_beside(task, STATIC_ZERO_POINTS2, zero_points, STATIC_SCALES1, problem);
}

static bool check_dynamic_dtypes(const tl_task *task, tl_problem *problem) {
    return tl_check_same_dtype(task, DYNAMIC_SMOOTH1, NORM_X, problem) &&
           tl_check_same_dtype(task, DYNAMIC_SMOOTH2, NORM_X, problem) &&
           tl_check_same_dtype(task, DYNAMIC_BETA, NORM_X, problem);
}

static bool check_dtypes(const tl_task *task, tl_problem *problem) {
    return tl_check_supported_dtype(task, problem) &&
           tl_check_same_dtype(task, NORM_ADDEND, NORM_X, problem) &&
           tl_check_same_dtype(task, QUANT_GAMMA, NORM_X, problem) &&
           (quant_is_dynamic(task->request.op) ? check_dynamic_dtypes(task, problem)
                                               : check_static_dtypes(task, problem));
}

/* The rules on attrs that a schema's ranges cannot express. */
static bool check_dynamic_attrs(const tl_task *task, tl_problem *problem) {
    const tl_value *mask = dynamic_mask(task);
    if (norm_epsilon(task) == 0) {
        return TL_REFUSE(problem, &tl_bad_attr, tl_at_attr(task, DYNAMIC_EPSILON),
                         "epsilon is 0 as a float32, but {} needs it to be above 0",
                         task->request.op->name);
    }
    return mask->count == 0 || (mask->count == 2 && (mask->items[0] || mask->items[1])) ||
           TL_REFUSE(problem, &tl_bad_attr, tl_at_attr(task, DYNAMIC_OUTPUT_MASK),
                     "output_mask {}, but it must be empty, or two values of which one or both are "
                     "true",
                     mask->count == 1 ? "has one value" : "is [false,false]");
}

static bool check_smooth_scales(const tl_task *task, tl_problem *problem) {
    if (dynamic_mask(task)->count == 0) {
        return quant_has(task, DYNAMIC_SMOOTH1) || !quant_has(task, DYNAMIC_SMOOTH2) ||
               TL_REFUSE(problem, &tl_unused_smooth_scale, tl_at_input(DYNAMIC_SMOOTH2, NULL),
                         "smooth_scale2 comes without smooth_scale1; send it as smooth_scale1, or "
                         "set output_mask to [false,true] or [true,true]");
    }
    for (int which = 0; which < 2; which++) {
        int input = DYNAMIC_SMOOTH1 + which;
        if (quant_has(task, input) && !quant_is_on(task, which)) {
            return TL_REFUSE(problem, &tl_unused_smooth_scale, tl_at_input(input, NULL),
                             "{} is present, but output_mask[{}] is false; leave the input out, "
                             "or make that true",
                             task->request.op->inputs[input].name, which);
        }
    }
    return true;
}

/* The output of a quantisation that is off has the shape [1], but a caller may give it any. */
static bool resolve_unused(tl_task *task, int output, tl_dtype dtype, tl_problem *problem) {
    tl_tensor *given = &task->request.outputs[output];
    if (task->request.outputs_given && given->dtype != dtype) {
        tl_refuse_output(task, output, given, dtype, problem);
        return false;
    }
    tl_clear_tensor(given);
    given->dtype = dtype;
    given->shape[given->rank++] = 1;
    return true;
}

static bool resolve_y(tl_task *task, int which, tl_dtype dtype, tl_problem *problem) {
    return quant_is_on(task, which)
               ? tl_resolve_like(task, QUANT_Y1 + which, NORM_X, dtype, problem)
               : resolve_unused(task, QUANT_Y1 + which, dtype, problem);
}

static bool check_outputs(tl_task *task, int dst_type, tl_problem *problem) {
    tl_dtype dtype = tl_dst_dtype(task, dst_type);
    return resolve_y(task, 0, dtype, problem) && resolve_y(task, 1, dtype, problem) &&
           tl_resolve_like(task, QUANT_SUM, NORM_X, task->request.inputs[NORM_X].dtype, problem);
}

static bool check_scale_outputs(tl_task *task, tl_problem *problem) {
    tl_tensor scale = tl_row_scales(&task->request.inputs[NORM_X]);
    for (int which = 0; which < 2; which++) {
        int output = DYNAMIC_SCALE1 + which;
        if (!(quant_is_on(task, which) ? tl_resolve_output(task, output, &scale, problem)
                                       : resolve_unused(task, output, scale.dtype, problem))) {
            return false;
        }
    }
    return true;
}

static bool check_row_length(const tl_task *task, tl_problem *problem) {
    const tl_tensor *gamma = norm_gamma(task);
    return !norm_info_of(&task->info).block_stores || tl_element_count(gamma) >= TL_BLOCK_BYTES ||
           TL_REFUSE(problem, &tl_row_too_short, tl_at_input(QUANT_GAMMA, "shape"),
                     "gamma {} makes rows of {}, but family {} needs at least {}", gamma,
                     tl_show_count(tl_element_count(gamma), "element"),
                     task->request.target->platform.family, TL_BLOCK_BYTES);
}

TL_FLATTEN bool tl_norm_quant_check(tl_task *task, tl_problem *problem) {
    if (!(tl_check_arity(task, problem) &&
          tl_check_shapes_below(task, NORM_NARROW_COUNT_BITS, problem) &&
          tl_check_support(task, problem) && check_dtypes(task, problem) &&
          tl_check_formats(task, TL_FORMAT(TL_ND), problem) && tl_check_attrs(task, problem))) {
        return false;
    }
    if (quant_is_dynamic(task->request.op)) {
        return check_dynamic_attrs(task, problem) && tl_norm_check_rows(task, problem) &&
               check_smooth_scales(task, problem) &&
               check_outputs(task, DYNAMIC_DST_TYPE, problem) && check_scale_outputs(task, problem);
    }
    return tl_norm_check_rows(task, problem) && check_outputs(task, STATIC_DST_TYPE, problem) &&
           check_row_length(task, problem);
}
