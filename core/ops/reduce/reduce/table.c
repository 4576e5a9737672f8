/* The reductions. To add one, add its row to OPS. */
#include "core/kit/attr_rows.h"
#include "reduction.h"

static const tl_port INPUTS[] = {
    [REDUCE_X] = {.name = "x",
                  .meaning = "the tensor to reduce",
                  .reads_view = true,
                  .formats = TL_ROW_MAJOR_FORMATS},
    [REDUCE_AXES] = {.name = "axes",
                     .meaning = "the dims to reduce, as const_value; a negative one counts from "
                                "the end",
                     .constant = true,
                     .reads_view = true,
                     .dtypes = TL_INDEX_DTYPES,
                     .formats = TL_ROW_MAJOR_FORMATS},
};
static const tl_port OUTPUTS[] = {{.name = "y",
                                   .meaning = "x without the reduced dims, or with 1 for each",
                                   .formats = TL_ROW_MAJOR_FORMATS}};

static const tl_attr ATTRS[] = {
    [REDUCE_KEEP_DIMS] =
        ATTR("keep_dims", "the reduced dims stay in y, as 1", BOOLEAN, FLAG(false)),
    [REDUCE_NOOP_WITH_EMPTY_AXES] =
        ATTR("noop_with_empty_axes", "empty axes reduce nothing; if false, every dim", BOOLEAN,
             FLAG(true)),
};

static const char *const STRATEGIES[] = {"copy", "whole", "looped", "two_stage", NULL};
static const tl_rule *const REFUSALS[] = {
    TL_950_REFUSALS,     &tl_unsupported_dtype, &tl_axes_not_const,
    &tl_axes_length,     &tl_axis_out_of_range, &tl_axes_repeat,
    &tl_output_mismatch, &tl_no_valid_tile,     NULL};

static const tl_request EXAMPLE = {
    .input_count = 2,
    .inputs = {TL_TENSOR(TL_FLOAT32, 8192, 4096),
               {.dtype = TL_INT64, .rank = 1, .shape = {1}, .const_count = 1, .const_value = {-1}}},
};

static void name_keys(const tl_op *op, tl_problem *problem) {
    (void)op;
    TL_ADD_DETAIL(problem, "keys that count axes and loops, such as {}. They share one layout",
                  tl_reduce_key((tl_reduce_kernel){1, 0, TL_REDUCE_NO_AXIS, false}));
}

static const tl_op_methods METHODS = {
    .prepare = tl_prepare_vector_info,
    .check = tl_reduction_check,
    .plan = tl_reduction_plan,
    .audit = tl_no_known_faults,
    .layout = tl_reduction_layout,
    .name_keys = name_keys,
    .explain = tl_reduction_explain,
    .work = tl_reduction_work,
};

/* clang-format off */
#define REDUCTION(op_name, text, dtypes, ...)                                                      \
    {.name = (op_name), .summary = (text), .group = "reduce", TL_950_OP(dtypes),                   \
     TL_INPUTS(INPUTS), TL_OUTPUTS(OUTPUTS), TL_ATTRS(ATTRS), .strategies = STRATEGIES,            \
     .refusals = REFUSALS, .example = &EXAMPLE, .methods = &METHODS,                               \
     .row = &(const reduce_row){__VA_ARGS__}}

#define ORDERED (TL_FLOAT_DTYPES | TL_I8 | TL_U8 | TL_I32 | TL_I64)

static const tl_op OPS[] = {
    REDUCTION("ReduceMax", "The largest element along some dims", ORDERED,
              .widened = TL_BF16, .widened_result_buffers = 2),
    REDUCTION("ReduceMean", "The mean along some dims", TL_FLOAT_DTYPES,
              .widened = TL_HALF_DTYPES, .widened_result_buffers = 3),
    REDUCTION("ReduceMin", "The smallest element along some dims", ORDERED,
              .widened = TL_BF16, .widened_result_buffers = 2),
    REDUCTION("ReduceSum", "The sum along some dims", TL_FLOAT_DTYPES | TL_I32 | TL_I64,
              .widened = TL_HALF_DTYPES, .widened_result_buffers = 2, .uncovered = TL_BOOLS),
};
/* clang-format on */

TL_DEFINE_OPS(tl_reduce_ops, OPS);
