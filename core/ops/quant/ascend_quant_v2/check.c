/* The refusals. */
#include "core/kit/dst_type.h"
#include "quant.h"

TL_DEFINE_REFUSAL(round_mode_unsupported, "The dst_type does not allow this round_mode");
TL_DEFINE_REFUSAL(nz_rank_too_small, "FRACTAL_NZ needs three dims");
TL_DEFINE_REFUSAL(axis_not_last_two, "The axis is not one of the last two");
TL_DEFINE_REFUSAL(scale_rank_mismatch, "Scale has the wrong rank");
TL_DEFINE_REFUSAL(scale_dim_mismatch, "Scale does not match the axis");
TL_DEFINE_REFUSAL(scale_not_vector, "Scale has values off the axis");
TL_DEFINE_REFUSAL(offset_shape_mismatch, "Offset is not shaped like scale");

static bool is_nz(const tl_task *task) {
    return task->request.inputs[QUANT_X].format == TL_FRACTAL_NZ;
}

static bool check_formats(const tl_task *task, const quant_info *info, tl_problem *problem) {
    const tl_format_set nd = TL_FORMAT(TL_ND);
    const tl_format_set either = nd | TL_FORMAT(TL_FRACTAL_NZ);
    bool has_nz_kernel = info->int4 && !info->regbase;
    return tl_check_format(task, QUANT_X, has_nz_kernel ? either : nd, problem) &&
           tl_check_formats(task, is_nz(task) ? either : nd, problem);
}

static bool check_dtypes(const tl_task *task, const quant_info *info, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[QUANT_X];
    tl_dtype_set outputs = TL_DTYPE(TL_INT8) | (info->int4 ? TL_DTYPE(TL_INT4) : 0) |
                           (info->regbase ? TL_FLOAT8_DTYPES : 0);
    return tl_check_supported_dtype(task, problem) &&
           tl_check_dst_type(task, QUANT_DST_TYPE, outputs, problem) &&
           tl_check_same_dtype(task, QUANT_SCALE, QUANT_X, problem) &&
           tl_check_same_dtype(task, QUANT_OFFSET, QUANT_X, problem) &&
           (!is_nz(task) || x->dtype == TL_FLOAT32 ||
            TL_REFUSE(problem, &tl_unsupported_dtype, tl_at_input(QUANT_X, "dtype"),
                      "x is {}, but in FRACTAL_NZ it must be float32", tl_show_dtype(x)));
}

static bool check_round_mode(const tl_task *task, tl_problem *problem) {
    tl_dtype dtype = tl_dst_dtype(task, QUANT_DST_TYPE);
    int64_t mode = tl_attr_integer(task, QUANT_ROUND_MODE);
    bool allowed = mode == QUANT_ROUND;
    const char *choices = "round";
    if (dtype == TL_INT8 || dtype == TL_INT4) {
        allowed = mode != QUANT_HYBRID;
        choices = "round, floor, ceil or trunc";
    } else if (dtype == TL_HIFLOAT8) {
        allowed = allowed || mode == QUANT_HYBRID;
        choices = "round or hybrid";
    }
    return allowed ||
           TL_REFUSE(problem, &tl_round_mode_unsupported, tl_at_attr(task, QUANT_ROUND_MODE),
                     "round_mode is {}, but {} takes {}",
                     tl_show_value(&task->request.attrs[QUANT_ROUND_MODE]), tl_dtype_name(dtype),
                     choices);
}

static bool check_output(tl_task *task, tl_problem *problem) {
    return tl_resolve_like(task, 0, QUANT_X, tl_dst_dtype(task, QUANT_DST_TYPE), problem);
}

static bool check_axis(const tl_task *task, const quant_info *info, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[QUANT_X];
    int rank = tl_axis_count(x);
    if (is_nz(task) && rank < 3) {
        return TL_REFUSE(problem, &tl_nz_rank_too_small, tl_at_input(QUANT_X, "shape"),
                         "x is {}, but in FRACTAL_NZ it needs its logical shape [E,K,N]", x);
    }
    if (!info->block_stores && !tl_check_axis(task, QUANT_AXIS, rank, problem)) {
        return false;
    }
    return quant_axis(task) >= rank - 2 ||
           TL_REFUSE(problem, &tl_axis_not_last_two, tl_at_attr(task, QUANT_AXIS),
                     "axis is {}, but only the last two axes of x {} can be scaled: {} or {} "
                     "(-2 or -1)",
                     tl_attr_integer(task, QUANT_AXIS), x, rank - 2, rank - 1);
}

static bool check_scale(const tl_task *task, const quant_info *info, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[QUANT_X];
    const tl_tensor *scale = &task->request.inputs[QUANT_SCALE];
    tl_place place = tl_at_input(QUANT_SCALE, "shape");
    if (tl_axis_count(scale) != 1 && tl_axis_count(scale) != tl_axis_count(x)) {
        return TL_REFUSE(problem, &tl_scale_rank_mismatch, place,
                         "scale {} has rank {}, but it must have rank 1 or the rank of x {}", scale,
                         scale->rank, x);
    }
    int64_t axis = quant_axis(task);
    int64_t extent = quant_dim(scale, tl_axis_count(scale) == 1 ? 0 : axis);
    if (extent != 1 && extent != quant_dim(x, axis)) {
        bool ignored = info->block_stores && tl_attr_integer(task, QUANT_AXIS) != -1;
        return TL_REFUSE(problem, &tl_scale_dim_mismatch, place,
                         "scale has {} values, but axis {} of x {} needs {} or 1{}", extent,
                         ignored ? -1 : tl_attr_integer(task, QUANT_AXIS), x, quant_dim(x, axis),
                         ignored ? "; this chip ignores the attr axis" : "");
    }
    return tl_element_count(scale) == extent ||
           TL_REFUSE(problem, &tl_scale_not_vector, place,
                     "scale is {}, but every dim other than dim {} must be 1", scale, axis);
}

static bool check_offset(const tl_task *task, tl_problem *problem) {
    const tl_tensor *scale = &task->request.inputs[QUANT_SCALE];
    const tl_tensor *offset = &task->request.inputs[QUANT_OFFSET];
    if (!quant_has_offset(task) || tl_same_shape(offset, scale)) {
        return true;
    }
    bool both_single = tl_axis_count(offset) == 1 && tl_axis_count(scale) == 1 &&
                       quant_dim(offset, 0) == 1 && quant_dim(scale, 0) == 1;
    return both_single ||
           TL_REFUSE(problem, &tl_offset_shape_mismatch, tl_at_input(QUANT_OFFSET, "shape"),
                     "offset is {}, but it must have the shape of scale, {}", offset, scale);
}

bool tl_quant_check(tl_task *task, tl_problem *problem) {
    quant_info info = quant_info_of(&task->info);
    return tl_check_arity(task, problem) && tl_check_shapes(task, problem) &&
           tl_check_support(task, problem) && tl_check_attrs(task, problem) &&
           check_formats(task, &info, problem) && check_dtypes(task, &info, problem) &&
           check_round_mode(task, problem) && check_output(task, problem) &&
           /* The classic host code answers these two; the audit reports what follows. */
           (!info.regbase ||
            (tl_check_not_empty(task, QUANT_X, problem) && tl_check_int4_pairs(task, problem))) &&
           check_axis(task, &info, problem) && check_scale(task, &info, problem) &&
           check_offset(task, problem);
}
