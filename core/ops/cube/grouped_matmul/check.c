/*
 * The refusals in their order. In a request that passes, placeholders are gone, the weight has its
 * logical shape, and the attr dtype names y's.
 */
#include "grouped.h"

TL_DEFINE_REFUSAL(weight_not_aligned, "The NZ weight is not whole fractals");

enum { MOST_M = 1 << 21, MOST_K_OR_N = 65535, MOST_GROUPS = 1024 };

/* The attr dtype, from -1. */
static const tl_dtype Y_DTYPES[] = {TL_INT8, TL_FLOAT16, TL_BFLOAT16, TL_INT32, TL_FLOAT32};

static const tl_tensor *input(const tl_task *task, int index) {
    return &task->request.inputs[index];
}

static bool has(const tl_task *task, int index) {
    return index < task->request.input_count && tl_is_present(input(task, index));
}

static const char *name_of(const tl_task *task, int index) {
    return task->request.op->inputs[index].name;
}

static tl_dtype y_dtype_of(const tl_task *task) {
    if (input(task, GMM_X)->dtype != TL_INT8) {
        return input(task, GMM_X)->dtype;
    }
    return task->request.outputs_given ? task->request.outputs[0].dtype
                                       : Y_DTYPES[tl_attr_integer(task, GMM_DTYPE) + 1];
}

static int64_t tuning_item(const tl_task *task, int item) {
    const tl_value *config = &task->request.attrs[GMM_TUNING_CONFIG];
    return item < config->count ? config->items[item] : 0;
}

/* x must have two dims and the weight its logical three. */
gmm_problem tl_gmm_problem_of(const tl_task *task) {
    const tl_tensor *x = input(task, GMM_X);
    const tl_tensor *weight = input(task, GMM_WEIGHT);
    bool transposed = tl_attr_integer(task, GMM_TRANSPOSE_WEIGHT);
    return (gmm_problem){
        .m = x->shape[0],
        .k = x->shape[1],
        .n = weight->shape[transposed ? 1 : 2],
        .groups = weight->shape[0],
        .x_dtype = x->dtype,
        .y_dtype = y_dtype_of(task),
        .bias_dtype = has(task, GMM_BIAS) ? input(task, GMM_BIAS)->dtype : TL_ABSENT,
        .quantised = x->dtype == TL_INT8,
        .dequantises = has(task, GMM_SCALE),
        .per_token = has(task, GMM_PER_TOKEN_SCALE),
        .nz = weight->format == TL_FRACTAL_NZ,
        .transposed = transposed,
        .list_type = tl_attr_integer(task, GMM_GROUP_LIST_TYPE),
        .activation = tl_attr_integer(task, GMM_ACT_TYPE),
        .expected_rows = tuning_item(task, 0),
        .allowance = tuning_item(task, 2),
    };
}

/* The vendor's own callers send one tensor of shape [0] for an input that they do not have. */
static void drop_placeholders(tl_task *task) {
    for (int index = GMM_BIAS; index <= GMM_ANTIQUANT_OFFSET; index++) {
        tl_tensor *tensor = &task->request.inputs[index];
        if (tensor->member_count == 0 && tensor->rank == 1 && tensor->shape[0] == 0) {
            *tensor = (tl_tensor){.dtype = TL_ABSENT};
        }
    }
}

/* ---- What is not covered ---- */

#define NOT_COVERED(problem, place, sent, covered, ...)                                            \
    TL_REFUSE(problem, &tl_variant_not_covered, place,                                             \
              sent "; the vendor's code for that is open, but tilingd covers only " covered,       \
              __VA_ARGS__)

static bool check_single_tensors(const tl_task *task, tl_problem *problem) {
    for (int index = 0; index < GMM_INPUTS; index++) {
        if (input(task, index)->member_count > 0) {
            return NOT_COVERED(problem, tl_at_input(index, NULL), "{} is a list of {} tensors",
                               "one tensor that holds all groups", name_of(task, index),
                               input(task, index)->member_count);
        }
    }
    return !task->request.outputs_given || task->request.outputs[0].member_count == 0 ||
           NOT_COVERED(problem, tl_at_output(0, NULL), "y is a list of {} tensors",
                       "one tensor that holds all groups", task->request.outputs[0].member_count);
}

static bool check_grouping(const tl_task *task, tl_problem *problem) {
    int64_t split_item = tl_attr_integer(task, GMM_SPLIT_ITEM);
    int64_t group_type = tl_attr_integer(task, GMM_GROUP_TYPE);
    if (split_item < 2) {
        return NOT_COVERED(problem, tl_at_attr(task, GMM_SPLIT_ITEM),
                           "split_item is {}, which asks for a y for each group (0 is the default)",
                           "one y for all: split_item 2 or 3", split_item);
    }
    if (group_type != 0) {
        return NOT_COVERED(problem, tl_at_attr(task, GMM_GROUP_TYPE), "group_type is {}",
                           "groups along M: group_type 0, which is not the default", group_type);
    }
    return !tl_attr_integer(task, GMM_TRANSPOSE_X) ||
           NOT_COVERED(problem, tl_at_attr(task, GMM_TRANSPOSE_X), "transpose_x is {}",
                       "an x of [M, K]", "true");
}

static bool is_uncovered_pair(tl_dtype x, tl_dtype weight) {
    if (TL_DTYPE(x) & TL_HALF_DTYPES) {
        return weight == TL_INT8 || weight == TL_INT4;
    }
    return (x == TL_FLOAT32 && weight == TL_FLOAT32) ||
           ((x == TL_INT8 || x == TL_INT4) && weight == TL_INT4);
}

static tl_place y_dtype_place(const tl_task *task) {
    return task->request.outputs_given ? tl_at_output(0, "dtype") : tl_at_attr(task, GMM_DTYPE);
}

static bool check_quantisation(const tl_task *task, tl_problem *problem) {
    const tl_tensor *x = input(task, GMM_X);
    const tl_tensor *weight = input(task, GMM_WEIGHT);
    if (is_uncovered_pair(x->dtype, weight->dtype)) {
        return NOT_COVERED(problem, tl_at_input(GMM_WEIGHT, "dtype"), "x is {} and weight {}",
                           "two operands of float16, of bfloat16 or of int8", tl_show_dtype(x),
                           tl_show_dtype(weight));
    }
    if (x->dtype != TL_INT8 || weight->dtype != TL_INT8) {
        return true;
    }
    tl_dtype y = y_dtype_of(task);
    bool processed = has(task, GMM_SCALE) || has(task, GMM_PER_TOKEN_SCALE) ||
                     tl_attr_integer(task, GMM_ACT_TYPE) != GMM_NO_ACTIVATION;
    return (y != TL_INT8 && (y != TL_INT32 || !processed)) ||
           NOT_COVERED(problem, y_dtype_place(task), "y is {}",
                       "float16, bfloat16, or int32 as the plain sums",
                       y == TL_INT8 ? "int8" : "int32, with a scale or an activation");
}

/* ---- Dtypes, and the inputs that go with them ---- */

static bool check_operand_dtypes(const tl_task *task, tl_problem *problem) {
    if (!tl_check_supported_dtype(task, problem) ||
        !tl_check_same_dtype(task, GMM_WEIGHT, GMM_X, problem)) {
        return false;
    }
    tl_tensor y = {.dtype = y_dtype_of(task)};
    return (TL_DTYPE(y.dtype) & (TL_HALF_DTYPES | TL_DTYPE(TL_INT32))) ||
           TL_REFUSE(problem, &tl_unsupported_dtype, y_dtype_place(task),
                     "y is {}, but with int8 operands it must be float16, bfloat16 or int32",
                     tl_show_dtype(task->request.outputs_given ? &task->request.outputs[0] : &y));
}

static bool check_presence(const tl_task *task, int index, bool wanted, const char *reason,
                           tl_problem *problem) {
    return has(task, index) == wanted ||
           TL_REFUSE(problem, &tl_bad_arity, tl_at_input(index, NULL), "{} is {}, but {}",
                     name_of(task, index), wanted ? "absent" : "given", reason);
}

static bool check_optional_inputs(const tl_task *task, tl_problem *problem) {
    static const char UNUSED[] = "the variants that tilingd covers take none";
    static const char UNSCALED[] = "only int8 operands with a float16 or bfloat16 y are scaled";
    bool dequantises = input(task, GMM_X)->dtype == TL_INT8 && y_dtype_of(task) != TL_INT32;
    return check_presence(task, GMM_SCALE, dequantises,
                          dequantises ? "int8 operands need one for a float16 or bfloat16 y; for "
                                        "the int32 sums, set dtype to 2"
                                      : UNSCALED,
                          problem) &&
           check_presence(task, GMM_OFFSET, false, UNUSED, problem) &&
           check_presence(task, GMM_ANTIQUANT_SCALE, false, UNUSED, problem) &&
           check_presence(task, GMM_ANTIQUANT_OFFSET, false, UNUSED, problem) &&
           check_presence(task, GMM_GROUP_LIST, true, "groups along M need it, as input 7",
                          problem) &&
           (dequantises || check_presence(task, GMM_PER_TOKEN_SCALE, false, UNSCALED, problem));
}

static tl_dtype_set bias_dtypes(const tl_task *task) {
    tl_dtype x = input(task, GMM_X)->dtype;
    if (x != TL_INT8) {
        return TL_DTYPE(x == TL_FLOAT16 ? TL_FLOAT16 : TL_FLOAT32);
    }
    bool added_by_vectors = y_dtype_of(task) == TL_BFLOAT16 && has(task, GMM_PER_TOKEN_SCALE) &&
                            input(task, GMM_WEIGHT)->format == TL_FRACTAL_NZ;
    return TL_DTYPE(TL_INT32) | (added_by_vectors ? TL_DTYPE(TL_BFLOAT16) : 0);
}

static bool check_paired_dtype(const tl_task *task, int index, tl_dtype_set accepted,
                               tl_problem *problem) {
    if (tl_check_dtype(task, index, accepted, problem)) {
        return true;
    }
    TL_ADD_DETAIL(problem, " (x is {} and y {})", tl_show_dtype(input(task, GMM_X)),
                  tl_dtype_name(y_dtype_of(task)));
    return false;
}

static bool check_other_dtypes(const tl_task *task, tl_problem *problem) {
    tl_dtype scale = y_dtype_of(task) == TL_FLOAT16 ? TL_FLOAT32 : TL_BFLOAT16;
    return check_paired_dtype(task, GMM_BIAS, bias_dtypes(task), problem) &&
           check_paired_dtype(task, GMM_SCALE, TL_DTYPE(scale), problem) &&
           tl_check_dtype(task, GMM_GROUP_LIST, TL_DTYPE(TL_INT64), problem) &&
           tl_check_dtype(task, GMM_PER_TOKEN_SCALE, TL_DTYPE(TL_FLOAT32), problem);
}

/* ---- Shapes ---- */

/* [E, r, c] is stored as [E, c / c0, r / 16, 16, c0], and callers send either. */
static void make_logical(tl_tensor *weight) {
    int64_t *dims = weight->shape;
    int64_t columns = tl_fractal_width(weight->dtype);
    if (weight->format == TL_FRACTAL_NZ && weight->rank == 5 && dims[3] == TL_FRACTAL_ROWS &&
        dims[4] == columns && tl_max(dims[1], dims[2]) <= INT64_MAX / TL_BLOCK_BYTES) {
        int64_t rows = dims[2] * TL_FRACTAL_ROWS;
        dims[2] = dims[1] * columns;
        dims[1] = rows;
        weight->rank = 3;
    }
}

static bool resolve_weight(tl_task *task, tl_problem *problem) {
    tl_tensor *weight = &task->request.inputs[GMM_WEIGHT];
    weight->format = weight->format == TL_NCL ? TL_ND : weight->format;
    make_logical(weight);
    if (weight->rank != 3) {
        TL_REFUSE(problem, &tl_shape_mismatch, tl_at_input(GMM_WEIGHT, "shape"),
                  "weight is {}, but it must be [E, K, N], or [E, N, K] with transpose_weight",
                  weight);
        if (weight->format == TL_FRACTAL_NZ) {
            TL_ADD_DETAIL(problem, ", or that as it is stored: five dims that end in 16, {}",
                          tl_fractal_width(weight->dtype));
        }
        return false;
    }
    if (weight->ori_shape == NULL) {
        return true;
    }
    tl_tensor original = {
        .dtype = weight->dtype, .format = weight->format, .rank = weight->ori_rank};
    memcpy(original.shape, weight->ori_shape, (size_t)original.rank * sizeof original.shape[0]);
    make_logical(&original);
    weight->ori_shape = NULL;
    return tl_same_shape(&original, weight) ||
           TL_REFUSE(problem, &tl_shape_mismatch, tl_at_input(GMM_WEIGHT, "ori_shape"),
                     "the ori_shape of weight stands for {}, but its shape for {}", &original,
                     weight);
}

static bool check_x_rank(const tl_task *task, tl_problem *problem) {
    return input(task, GMM_X)->rank == 2 ||
           TL_REFUSE(problem, &tl_shape_mismatch, tl_at_input(GMM_X, "shape"),
                     "x is {}, but it must be [M, K]", input(task, GMM_X));
}

static bool check_shapes_agree(const tl_task *task, const gmm_problem *gmm, tl_problem *problem) {
    bool pairs = gmm->list_type == GMM_PAIRS;
    tl_tensor weight = TL_TENSOR(gmm->x_dtype, gmm->groups, gmm->transposed ? gmm->n : gmm->k,
                                 gmm->transposed ? gmm->k : gmm->n);
    tl_tensor per_column = TL_TENSOR(TL_ABSENT, gmm->groups, gmm->n);
    tl_tensor list = {.rank = pairs ? 2 : 1, .shape = {gmm->groups, 2}};
    tl_tensor per_row = TL_TENSOR(TL_ABSENT, gmm->m);
    return tl_check_shape_is(task, GMM_WEIGHT, &weight,
                             gmm->transposed ? "[E, N, K] with transpose_weight" : "[E, K, N]",
                             problem) &&
           tl_check_shape_is(task, GMM_BIAS, &per_column, "[E, N]", problem) &&
           tl_check_shape_is(task, GMM_SCALE, &per_column, "[E, N]", problem) &&
           tl_check_shape_is(task, GMM_GROUP_LIST, &list,
                             pairs ? "[E, 2] with group_list_type 2" : "[E]", problem) &&
           tl_check_shape_is(task, GMM_PER_TOKEN_SCALE, &per_row, "[M]", problem);
}

static bool resolve_y(tl_task *task, const gmm_problem *gmm, tl_problem *problem) {
    tl_tensor y = TL_TENSOR(gmm->y_dtype, gmm->m, gmm->n);
    int code = 0;
    while (Y_DTYPES[code + 1] != gmm->y_dtype) {
        code++;
    }
    task->request.attrs[GMM_DTYPE].integer = code;
    return tl_resolve_output(task, 0, &y, problem);
}

static bool check_extents(const gmm_problem *gmm, tl_problem *problem) {
    const struct {
        const char *name;
        int input;
        int64_t extent, most;
    } extents[] = {{"M, the rows of x,", GMM_X, gmm->m, MOST_M},
                   {"K, the columns of x,", GMM_X, gmm->k, MOST_K_OR_N},
                   {"N, the columns of y,", GMM_WEIGHT, gmm->n, MOST_K_OR_N},
                   {"E, the groups of weight,", GMM_WEIGHT, gmm->groups, MOST_GROUPS}};
    bool empty = tl_min(tl_min(gmm->m, gmm->k), tl_min(gmm->n, gmm->groups)) == 0;
    for (int i = 0; i < TL_COUNT(extents); i++) {
        if (empty ? extents[i].extent == 0 : extents[i].extent > extents[i].most) {
            return TL_REFUSE(problem, empty ? &tl_empty_tensor : &tl_shape_too_large,
                             tl_at_input(extents[i].input, "shape"),
                             "{} is {}, but it must be from 1 to {}", extents[i].name,
                             extents[i].extent, extents[i].most);
        }
    }
    return true;
}

static bool check_fractals(const tl_task *task, tl_problem *problem) {
    const tl_tensor *weight = input(task, GMM_WEIGHT);
    return weight->format != TL_FRACTAL_NZ ||
           (weight->shape[1] % TL_FRACTAL_ROWS == 0 &&
            weight->shape[2] % tl_fractal_width(weight->dtype) == 0) ||
           TL_REFUSE(
               problem, &tl_weight_not_aligned, tl_at_input(GMM_WEIGHT, "shape"),
               "weight is {}, but as FRACTAL_NZ its last two dims must be multiples of {} and "
               "{}; pad it, or keep it in ND",
               weight, TL_FRACTAL_ROWS, tl_fractal_width(weight->dtype));
}

static bool check_hint_and_activation(const tl_task *task, const gmm_problem *gmm,
                                      tl_problem *problem) {
    if (gmm->expected_rows < 0 || gmm->expected_rows > gmm->m) {
        return TL_REFUSE(problem, &tl_bad_attr, tl_at_attr(task, GMM_TUNING_CONFIG),
                         "item 0 of tuning_config, the expected rows of a group, is {}, but it "
                         "must be from 0 to M, {}",
                         gmm->expected_rows, gmm->m);
    }
    return gmm->quantised || gmm->activation == GMM_NO_ACTIVATION ||
           TL_REFUSE(problem, &tl_bad_attr, tl_at_attr(task, GMM_ACT_TYPE),
                     "act_type is {}, but only dequantisation has an activation; with a {} x it "
                     "must be 0",
                     gmm->activation, tl_dtype_name(gmm->x_dtype));
}

static bool check_kind(tl_task *task, tl_problem *problem) {
    return tl_check_dims(task, problem) && tl_check_support(task, problem) &&
           tl_check_cube_memories(task, &tl_cube_memories_910b, &tl_platform_not_covered,
                                  problem) &&
           tl_check_attrs(task, problem) && check_single_tensors(task, problem) &&
           check_grouping(task, problem) && check_quantisation(task, problem) &&
           tl_check_port_formats(task, problem) &&
           tl_check_output_formats(task, TL_FORMAT(TL_ND), problem) &&
           check_operand_dtypes(task, problem) && check_optional_inputs(task, problem) &&
           check_other_dtypes(task, problem);
}

bool tl_gmm_check(tl_task *task, tl_problem *problem) {
    if (!tl_check_arity(task, problem)) {
        return false;
    }
    drop_placeholders(task);
    if (!check_kind(task, problem) || !check_x_rank(task, problem) ||
        !resolve_weight(task, problem)) {
        return false;
    }
    gmm_problem gmm = tl_gmm_problem_of(task);
    return check_shapes_agree(task, &gmm, problem) && resolve_y(task, &gmm, problem) &&
           check_extents(&gmm, problem) && check_fractals(task, problem) &&
           check_hint_and_activation(task, &gmm, problem);
}
