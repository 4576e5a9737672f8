/* The refusals. */
#include "core/kit/axes.h"
#include "core/kit/dst_type.h"
#include "dynquant.h"

enum { MOST_GROUPS = 1024, BATCH_ROW_MULTIPLE = 32 };

TL_DEFINE_REFUSAL(rank_too_small, "Too few dims");
TL_DEFINE_REFUSAL(group_count_out_of_range, "The number of groups is out of range");
TL_DEFINE_REFUSAL(smooth_shape_mismatch, "smooth_scales does not match the rows or the groups");
TL_DEFINE_REFUSAL(too_many_rows, "The rows do not fit a 32-bit count");

static bool check_quant_mode(const tl_task *task, tl_problem *problem) {
    return !dynquant_is_v2(task->request.op) ||
           tl_attr_integer(task, DYNQUANT_QUANT_MODE) == DYNQUANT_PER_TOKEN ||
           TL_REFUSE(problem, &tl_variant_not_covered, tl_at_attr(task, DYNQUANT_QUANT_MODE),
                     "quant_mode is {}, but tilingd covers only \"pertoken\"",
                     tl_show_value(&task->request.attrs[DYNQUANT_QUANT_MODE]));
}

static bool check_dtypes(const tl_task *task, const dynquant_info *info, tl_problem *problem) {
    tl_dtype_set outputs = TL_DTYPE(TL_INT8) | (info->batch ? 0 : TL_DTYPE(TL_INT4)) |
                           (info->regbase ? TL_FLOAT8_DTYPES : 0);
    return tl_check_supported_dtype(task, problem) &&
           tl_check_dst_type(task, DYNQUANT_DST_TYPE, outputs, problem) &&
           tl_check_same_dtype(task, DYNQUANT_SMOOTH, DYNQUANT_X, problem) &&
           tl_check_dtype(task, DYNQUANT_GROUP_INDEX, TL_DTYPE(TL_INT32), problem);
}

static bool check_rank(const tl_task *task, const dynquant_info *info, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[DYNQUANT_X];
    int least = info->batch ? 1 : 2;
    return x->rank >= least ||
           TL_REFUSE(problem, &tl_rank_too_small, tl_at_input(DYNQUANT_X, "shape"),
                     "x is {}, but it needs at least {} on family {}; a single row is [1,{}]", x,
                     tl_show_count(least, "dim"), task->request.target->platform.family,
                     tl_element_count(x));
}

static bool check_outputs(tl_task *task, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[DYNQUANT_X];
    tl_dtype dtype = tl_dst_dtype(task, DYNQUANT_DST_TYPE);
    tl_tensor scale = tl_row_scales(x);
    return tl_resolve_like(task, DYNQUANT_Y, DYNQUANT_X, dtype, problem) &&
           tl_resolve_output(task, DYNQUANT_SCALE, &scale, problem) &&
           (!dynquant_is_v2(task->request.op) ||
            tl_resolve_output(task, DYNQUANT_OFFSET, &scale, problem));
}

static bool check_groups(const tl_task *task, const dynquant_matrix *matrix, tl_problem *problem) {
    const tl_tensor *index = &task->request.inputs[DYNQUANT_GROUP_INDEX];
    int64_t least = matrix->info.regbase ? 1 : 0;
    return !matrix->smooths || !matrix->has_group_index ||
           (index->rank > 0 && matrix->groups >= least && matrix->groups <= MOST_GROUPS) ||
           TL_REFUSE(problem, &tl_group_count_out_of_range,
                     tl_at_input(DYNQUANT_GROUP_INDEX, "shape"),
                     "group_index is {}, but its last dim counts the groups, and must be from {} "
                     "to {}",
                     index, least, MOST_GROUPS);
}

static bool check_smooth(const tl_task *task, const dynquant_matrix *matrix, tl_problem *problem) {
    const tl_tensor *smooth = &task->request.inputs[DYNQUANT_SMOOTH];
    if (!matrix->smooths) {
        return true;
    }
    const tl_tensor expected =
        matrix->groups > 0 ? (tl_tensor){.rank = 2, .shape = {matrix->groups, matrix->columns}}
                           : (tl_tensor){.rank = 1, .shape = {matrix->columns}};
    return tl_same_shape(smooth, &expected) ||
           TL_REFUSE(problem, &tl_smooth_shape_mismatch, tl_at_input(DYNQUANT_SMOOTH, "shape"),
                     "smooth_scales is {}, but x {} {} needs {}", smooth,
                     &task->request.inputs[DYNQUANT_X],
                     matrix->groups > 0 ? "with this group_index" : "without groups", &expected);
}

/* A tensor of no rows is answered, and the audit reports what follows. */
static bool check_row_length(const tl_task *task, const dynquant_matrix *matrix,
                             tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[DYNQUANT_X];
    const char *family = task->request.target->platform.family;
    if (matrix->columns == 0) {
        return TL_REFUSE(problem, &tl_empty_tensor, tl_at_input(DYNQUANT_X, "shape"),
                         "the last dim of x {} is 0, but family {} needs at least 1", x, family);
    }
    return !matrix->info.batch || matrix->columns % BATCH_ROW_MULTIPLE == 0 ||
           TL_REFUSE(problem, &tl_row_not_aligned, tl_at_input(DYNQUANT_X, "shape"),
                     "the last dim of x {} is {}, but family {} needs a multiple of {}", x,
                     matrix->columns, family, BATCH_ROW_MULTIPLE);
}

/* The vendor's tiling counts in 32 bits, and rounds up to a block or to the cores. */
static bool check_counts(const tl_task *task, const dynquant_matrix *matrix, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[DYNQUANT_X];
    tl_place place = tl_at_input(DYNQUANT_X, "shape");
    int64_t most = (INT64_C(1) << 32) - tl_max(16, matrix->info.cores);
    if (matrix->rows > most) {
        return TL_REFUSE(problem, &tl_too_many_rows, place,
                         "x {} has {} rows, but at most {} are accepted", x, matrix->rows, most);
    }
    if (!matrix->info.regbase && !matrix->info.batch) {
        int64_t room = UINT32_MAX - dynquant_group_table_bytes(matrix);
        most = tl_round_down(room / dynquant_classic_element_bytes(matrix), TL_BLOCK_BYTES / 2);
    }
    return matrix->columns <= most ||
           TL_REFUSE(problem, &tl_row_too_long, place,
                     "the last dim of x {} is {}, but at most {} is accepted", x, matrix->columns,
                     most);
}

static bool check_matrix(const tl_task *task, tl_problem *problem) {
    dynquant_matrix matrix = dynquant_matrix_of(task);
    /* The batch kernels ignore both optional inputs, so their shapes do not matter. */
    if (!matrix.info.batch &&
        !(tl_check_int4_pairs(task, problem) && check_groups(task, &matrix, problem) &&
          check_smooth(task, &matrix, problem))) {
        return false;
    }
    return dynquant_is_skipped(&matrix) ||
           (check_row_length(task, &matrix, problem) && check_counts(task, &matrix, problem));
}

bool tl_dynquant_check(tl_task *task, tl_problem *problem) {
    dynquant_info info = dynquant_info_of(&task->info);
    return tl_check_arity(task, problem) && tl_check_shapes(task, problem) &&
           tl_check_support(task, problem) && tl_check_attrs(task, problem) &&
           check_quant_mode(task, problem) && tl_check_formats(task, TL_FORMAT(TL_ND), problem) &&
           check_dtypes(task, &info, problem) && check_rank(task, &info, problem) &&
           check_outputs(task, problem) && check_matrix(task, problem);
}
