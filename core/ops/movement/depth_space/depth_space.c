/*
 * DepthToSpace spreads groups of channels over square blocks of pixels, and SpaceToDepth folds them
 * back. Either is the Transpose of a six-axis view of x, run by the same kernels, but for gather.
 */
#include "core/kit/attr_rows.h"
#include "core/ops/movement/transpose/methods.h"

typedef struct {
    bool spreads; /* channels over pixels, as DepthToSpace does */
} depth_space_row;

/* SpaceToDepth has no mode. data_format is the last attr of both. */
enum { BLOCK_SIZE, MODE };
enum { DCR, CRD };

TL_DEFINE_REFUSAL(rank_not_4, "x is not a batch of images");
TL_DEFINE_REFUSAL(data_format_mismatch, "data_format is not the format of x");
TL_DEFINE_REFUSAL(depth_not_divisible, "The channels do not fill whole blocks");
TL_DEFINE_REFUSAL(space_not_divisible, "The image is not made of whole blocks");

static bool spreads(const tl_task *task) {
    return ((const depth_space_row *)task->request.op->row)->spreads;
}

/* Where a format has its dims. The batch comes first in both. */
typedef struct {
    int channels, height, width;
} image_axes;

static image_axes axes_of(const tl_tensor *x) {
    return x->format == TL_NCHW ? (image_axes){1, 2, 3} : (image_axes){3, 1, 2};
}

static bool check_image(const tl_task *task, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[TRANSPOSE_X];
    if (!tl_check_port_formats(task, problem)) {
        TL_ADD_DETAIL(problem, "{}", x->format == TL_ND ? "; a format that is left out is ND" : "");
        return false;
    }
    if (x->rank != 4) {
        return TL_REFUSE(problem, &tl_rank_not_4, tl_at_input(TRANSPOSE_X, "shape"),
                         "x {} has {}, but {} has 4", x, tl_show_count(x->rank, "dim"),
                         tl_show_format(x));
    }
    return tl_check_not_empty(task, TRANSPOSE_X, problem);
}

static bool check_attrs(tl_task *task, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[TRANSPOSE_X];
    int index = task->request.op->attr_count - 1;
    const tl_value *data_format = &task->request.attrs[index];
    bool defaulted = data_format->kind == TL_UNSET;
    return tl_check_attrs(task, problem) &&
           (data_format->integer == x->format ||
            TL_REFUSE(problem, &tl_data_format_mismatch, tl_at_attr(task, index),
                      "data_format is {}{}, but it must be the format of x, \"{}\"",
                      tl_show_value(data_format), defaulted ? " by default" : "",
                      tl_format_name(x->format)));
}

static bool check_blocks(const tl_task *task, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[TRANSPOSE_X];
    tl_place place = tl_at_input(TRANSPOSE_X, "shape");
    image_axes axes = axes_of(x);
    int64_t block = tl_attr_integer(task, BLOCK_SIZE);
    if (spreads(task)) {
        /* In two steps, as the square of block_size can overflow. */
        int64_t channels = x->shape[axes.channels];
        return (channels % block == 0 && channels / block % block == 0) ||
               TL_REFUSE(problem, &tl_depth_not_divisible, place,
                         "x {} in {} has {}, but block_size needs a multiple of {} * {}", x,
                         tl_show_format(x), tl_show_count(channels, "channel"), block, block);
    }
    return (x->shape[axes.height] % block == 0 && x->shape[axes.width] % block == 0) ||
           TL_REFUSE(problem, &tl_space_not_divisible, place,
                     "x {} in {} is {} high and {} wide, but both must be multiples of "
                     "block_size, {}",
                     x, tl_show_format(x), x->shape[axes.height], x->shape[axes.width], block);
}

static bool check_output(tl_task *task, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[TRANSPOSE_X];
    const tl_tensor *given = &task->request.outputs[0];
    if (task->request.outputs_given && given->format != x->format) {
        return TL_REFUSE(problem, &tl_output_mismatch, tl_at_output(0, "format"),
                         "the format of y is {}, but it must be that of x, {}",
                         tl_show_format(given), tl_show_format(x));
    }
    image_axes axes = axes_of(x);
    int64_t block = tl_attr_integer(task, BLOCK_SIZE);
    tl_tensor y = tl_tensor_like(x, x->dtype);
    if (spreads(task)) {
        y.shape[axes.channels] /= block * block;
        y.shape[axes.height] *= block;
        y.shape[axes.width] *= block;
    } else {
        y.shape[axes.channels] *= block * block;
        y.shape[axes.height] /= block;
        y.shape[axes.width] /= block;
    }
    return tl_resolve_output(task, 0, &y, problem);
}

static bool check(tl_task *task, tl_problem *problem) {
    return tl_check_arity(task, problem) && tl_check_shapes(task, problem) &&
           tl_check_support(task, problem) && tl_check_supported_dtype(task, problem) &&
           check_image(task, problem) && check_attrs(task, problem) &&
           check_blocks(task, problem) && check_output(task, problem);
}

/* Of the two axes of size `block`, the first is the row inside a block and the second the column.
 */
static transpose_view view_of(const tl_task *task) {
    const tl_tensor *x = &task->request.inputs[TRANSPOSE_X];
    const tl_tensor *y = &task->request.outputs[0];
    image_axes axes = axes_of(x);
    int64_t block = tl_attr_integer(task, BLOCK_SIZE);
    int64_t batch = x->shape[0];
    int64_t depth = (spreads(task) ? y : x)->shape[axes.channels]; /* of one pixel */
    int64_t high = (spreads(task) ? x : y)->shape[axes.height];    /* in blocks */
    int64_t wide = (spreads(task) ? x : y)->shape[axes.width];
    bool nhwc = x->format == TL_NHWC;
    if (!spreads(task)) {
        /* In NCHW this undoes CRD, whereas ONNX's SpaceToDepth undoes DCR. */
        return nhwc ? (transpose_view){6,
                                       {batch, high, block, wide, block, depth},
                                       {0, 1, 3, 2, 4, 5}}
                    : (transpose_view){
                          6, {batch, depth, high, block, wide, block}, {0, 1, 3, 5, 2, 4}};
    }
    if (tl_attr_integer(task, MODE) == DCR) {
        return nhwc ? (transpose_view){6,
                                       {batch, high, wide, block, block, depth},
                                       {0, 1, 3, 2, 4, 5}}
                    : (transpose_view){
                          6, {batch, block, block, depth, high, wide}, {0, 3, 4, 1, 5, 2}};
    }
    return nhwc ? (transpose_view){6, {batch, high, wide, depth, block, block}, {0, 1, 4, 2, 5, 3}}
                : (transpose_view){6, {batch, depth, block, block, high, wide}, {0, 1, 4, 2, 5, 3}};
}

static void prepare(const tl_op *op, const tl_platform *platform, tl_compile_info *info) {
    (void)op;
    tl_transpose_prepare(platform, false, info);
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
    TL_PRINT(summary, "{} runs as a Transpose of x viewed as {}, with perm {}. ",
             task->request.op->name, tl_show_list(view.shape, view.rank),
             tl_show_list(view.perm, view.rank));
    tl_transpose_explain_view(task, &view, plan, explanation, summary);
}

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

static const tl_support SUPPORTS[] = {{.family = tl_ascend_950, .dtypes = TRANSPOSE_NUMBER_DTYPES},
                                      {0}};

#define IMAGE_FORMATS (TL_FORMAT(TL_NCHW) | TL_FORMAT(TL_NHWC))

static const tl_port INPUTS[] = {
    {.name = "x", .meaning = "a batch of images, in NCHW or NHWC", .formats = IMAGE_FORMATS}};
static const tl_port OUTPUTS[] = {
    {.name = "y", .meaning = "x, rearranged, in the same format", .formats = IMAGE_FORMATS}};

static const tl_choice MODES[] = {{"DCR", DCR}, {"CRD", CRD}, {0}};
static const tl_choice FORMATS[] = {{"NHWC", TL_NHWC}, {"NCHW", TL_NCHW}, {0}};

/* clang-format off */
#define BLOCK_SIZE_ATTR(least)                                                                     \
    ATTR("block_size", "the side of a block of pixels", INTEGER(least, INT64_MAX),                 \
         .required = true)

#define DATA_FORMAT_ATTR                                                                           \
    ATTR("data_format", "the format of x, once more", ONE_OF(FORMATS), WORD("NHWC"))

#define EXAMPLE(...)                                                                               \
    {.input_count = 1,                                                                             \
     .inputs = {{.dtype = TL_FLOAT16, .format = TL_NHWC, .rank = 4, .shape = {__VA_ARGS__}}},      \
     .attrs = {{.kind = TL_INTEGER, .integer = 2}}}

/* The fused view has at most five axes, so big_dim never applies. */
#define COMMON_ROWS(not_divisible)                                                                 \
    .launches_kernel = true, .supports = SUPPORTS, TL_INPUTS(INPUTS), TL_OUTPUTS(OUTPUTS),         \
    .strategies = TL_NAMES("tensor_move", "small_shape", "cut_once", "cut_twice", "n_last"),       \
    .refusals = TL_RULES(TL_TENSOR_REFUSALS, &tl_unsupported_platform, &tl_unsupported_dtype,      \
                         &tl_unsupported_format, &tl_rank_not_4, &tl_empty_tensor, &tl_bad_attr,   \
                         &tl_data_format_mismatch, &(not_divisible), &tl_output_mismatch),         \
    .findings = TL_RULES(&tl_transpose_no_progress, &tl_transpose_stride_overflow,                 \
                         &tl_transpose_ub_overflow),                                               \
    .audit_limit = TRANSPOSE_AUDIT_LIMIT, .info_layout = &tl_transpose_info_layout,                \
    .example_platform = "Ascend950PR_9599", .methods = &METHODS
/* clang-format on */

static const tl_attr SPREAD_ATTRS[] = {
    [BLOCK_SIZE] = BLOCK_SIZE_ATTR(2),
    [MODE] = ATTR("mode", "DCR if the channels of x go by place in the block first, CRD if last",
                  ONE_OF(MODES), WORD("DCR")),
    DATA_FORMAT_ATTR,
};
static const tl_request SPREAD_EXAMPLE = EXAMPLE(1, 540, 960, 12);

static const tl_attr FOLD_ATTRS[] = {[BLOCK_SIZE] = BLOCK_SIZE_ATTR(1), DATA_FORMAT_ATTR};
static const tl_request FOLD_EXAMPLE = EXAMPLE(1, 1080, 1920, 3);

static const tl_op OPS[] = {
    {
        .name = "DepthToSpace",
        .summary = "Spreads groups of channels over blocks of pixels",
        .group = "movement",
        TL_ATTRS(SPREAD_ATTRS),
        .example = &SPREAD_EXAMPLE,
        .row = &(const depth_space_row){.spreads = true},
        COMMON_ROWS(tl_depth_not_divisible),
    },
    {
        .name = "SpaceToDepth",
        .summary = "Folds blocks of pixels into channels; in NCHW, not in the order that ONNX has",
        .group = "movement",
        TL_ATTRS(FOLD_ATTRS),
        .example = &FOLD_EXAMPLE,
        .row = &(const depth_space_row){.spreads = false},
        COMMON_ROWS(tl_space_not_divisible),
    },
};

TL_DEFINE_OPS(tl_depth_space_ops, OPS);
