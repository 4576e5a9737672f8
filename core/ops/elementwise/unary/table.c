/* The unary operators. To add one, add its row to OPS. */
#include "core/kit/attr_rows.h"
#include "unary.h"

/* ---- Attrs ---- */

static const tl_attr EXP_ATTRS[] = {
    ATTR("base", "-1 stands for Euler's number; only that is covered", ANY_REAL, DECIMAL(-1)),
    ATTR("scale", "multiplies x first; only 1 is covered", ANY_REAL, DECIMAL(1)),
    ATTR("shift", "is added to the scaled x; only 0 is covered", ANY_REAL, DECIMAL(0)),
};
static const float EXP_FLOATS[] = {1, 0, 1, 0};

static const tl_attr LEAKY_RELU_ATTRS[] = {
    ATTR("negative_slope", "multiplies a negative x", ANY_REAL, DECIMAL(0))};
static const tl_attr SWISH_ATTRS[] = {
    ATTR("scale", "multiplies x inside the sigmoid; 1 makes it SiLU", ANY_REAL, DECIMAL(1))};
static const tl_attr MULS_ATTRS[] = {ATTR("value", "the factor", ANY_REAL, .required = true)};

enum { EXACT, TANH };
static const tl_choice GELU_FORMS[] = {{"none", EXACT}, {"tanh", TANH}, {0}};
static const tl_attr GELU_ATTRS[] = {ATTR("approximate",
                                          "none computes with erf, and tanh approximates it",
                                          ONE_OF(GELU_FORMS), WORD("none"))};

static bool refuse_attr(const tl_task *task, int index, const char *covered, tl_problem *problem) {
    const tl_op *op = task->request.op;
    return TL_REFUSE(problem, &tl_variant_not_covered, tl_at_attr(task, index),
                     "{} is {}, for which the vendor has another open kernel of {}; tilingd "
                     "covers {}",
                     op->attrs[index].name, tl_show_value(&task->request.attrs[index]), op->name,
                     covered);
}

/* The vendor compares bits, so -0 is not 0. */
static bool check_natural(const tl_task *task, tl_problem *problem) {
    for (int i = 0; i < TL_COUNT(EXP_ATTRS); i++) {
        if (task->request.attrs[i].integer != EXP_ATTRS[i].default_value.integer) {
            return refuse_attr(task, i, "only base -1, scale 1 and shift 0", problem);
        }
    }
    return true;
}

static bool is_near(double value, double special) {
    return value - special >= -0x1p-23 && value - special <= 0x1p-23;
}

static bool check_swish_scale(const tl_task *task, tl_problem *problem) {
    double scale = task->request.attrs[0].real;
    return !(is_near(scale, 0) || is_near(scale, -1)) ||
           refuse_attr(task, 0, "any scale that is more than 2^-23 from both 0 and -1", problem);
}

/* ---- What the rows share ---- */

static const tl_port INPUTS[] = {
    {.name = "x", .meaning = "a tensor of any shape", .formats = TL_ROW_MAJOR_FORMATS}};
static const tl_port OUTPUTS[] = {
    {.name = "y", .meaning = "has the shape and dtype of x", .formats = TL_ROW_MAJOR_FORMATS}};
static const char *const STRATEGIES[] = {"flat", NULL};
static const tl_rule *const REFUSALS[] = {TL_950_REFUSALS,     &tl_unsupported_dtype,
                                          &tl_output_mismatch, &tl_empty_tensor,
                                          &tl_no_valid_tile,   NULL};

static const tl_request EXAMPLE = {.input_count = 1, .inputs = {TL_TENSOR(TL_FLOAT16, 128, 3072)}};
static const tl_request MASK_EXAMPLE = {.input_count = 1,
                                        .inputs = {TL_TENSOR(TL_BOOL, 128, 3072)}};
static const tl_request MULS_EXAMPLE = {.input_count = 1,
                                        .inputs = {TL_TENSOR(TL_FLOAT16, 128, 3072)},
                                        .attrs = {{.kind = TL_REAL, .real = 0.125}}};

#define UNARY_WITH(sample, op_name, text, dtypes)                                                  \
    .name = (op_name), .summary = (text), .group = "elementwise", TL_950_OP(dtypes),               \
    TL_INPUTS(INPUTS), TL_OUTPUTS(OUTPUTS), .strategies = STRATEGIES, .refusals = REFUSALS,        \
    .example = &(sample), .methods = &tl_unary_methods
#define UNARY(...) UNARY_WITH(EXAMPLE, __VA_ARGS__)

/* clang-format off */
#define ROW(tiling_struct, ...) .row = &(const unary_row){.tiling = UNARY_##tiling_struct, __VA_ARGS__}
#define KERNELS(...) .kernels = (const unary_kernel[]){__VA_ARGS__, {0}}

#define FLOATS TL_FLOAT_DTYPES
#define BUFFERS(count, bytes) .formula.buffers = (count), .formula.width = (bytes)
#define PLAIN BUFFERS(4, TL_OWN_WIDTH) /* two each for x and y */
#define WIDE BUFFERS(6, 4)             /* two more, to compute in float32 */
#define ON(set, buffers, tiling_key) {.dtypes = (set), buffers, .key = (tiling_key)}
#define GELU(choice, set, buffers, tiling_key)                                                     \
    {.dtypes = (set), buffers, .key = (tiling_key), .form = (choice)}

/* The commonest kernels. */
#define WIDE_HALVES KERNELS(ON(TL_F16, WIDE, 3), ON(TL_BF16, WIDE, 5), ON(TL_F32, PLAIN, 7))

#define LONG_KEY(number) ((number) * UINT64_C(100000000000000) + 100)
enum { ERF_BYTES = 122880, SINE_BYTES = 155648 };

static const tl_op OPS[] = {
    {UNARY("Abs", "The absolute value of each element", FLOATS | TL_I8 | TL_I16 | TL_I32 | TL_I64),
     ROW(BRIEF, KERNELS(ON(TL_BF16, WIDE, 101),
                        ON(TL_F16 | TL_F32 | TL_I8 | TL_I16 | TL_I32 | TL_I64, PLAIN, 102)))},
    {UNARY("Ceil", "Rounds each element up", FLOATS),
     ROW(BRIEF, KERNELS(ON(TL_F16, PLAIN, 3), ON(TL_BF16, PLAIN, 5), ON(TL_F32, PLAIN, 7)))},
    {UNARY("Cos", "The cosine of each element", FLOATS),
     ROW(BRIEF, WIDE_HALVES, .library_bytes = SINE_BYTES, .sets_local_memory = true)},
    {UNARY("Erf", "The error function of each element", FLOATS),
     ROW(FULL, KERNELS(ON(TL_F16, PLAIN, 3), ON(TL_BF16, WIDE, 5), ON(TL_F32, PLAIN, 7)),
         .library_bytes = ERF_BYTES)},
    {UNARY("Exp", "Euler's number to the power of each element", FLOATS), TL_ATTRS(EXP_ATTRS),
     ROW(BRIEF_4_FLOATS, KERNELS(ON(FLOATS, PLAIN, 2)), .floats = EXP_FLOATS,
         .check_attrs = check_natural)},
    {UNARY("FastGelu", "The activation x * sigmoid(1.702 x)", FLOATS), ROW(FULL, WIDE_HALVES)},
    {UNARY("Floor", "Rounds each element down", FLOATS),
     ROW(LOOPS, KERNELS(ON(TL_BF16, PLAIN, LONG_KEY(1)), ON(TL_F16, PLAIN, LONG_KEY(2)),
                        ON(TL_F32, PLAIN, LONG_KEY(3))), .workspace = UNARY_ONE_BLOCK)},
    {UNARY("Gelu", "The activation GELU, approximated with tanh", FLOATS), ROW(BRIEF, WIDE_HALVES)},
    {UNARY("GeluV2", "The activation GELU, exact or approximated", FLOATS), TL_ATTRS(GELU_ATTRS),
     ROW(BRIEF, KERNELS(GELU(EXACT, TL_F16, BUFFERS(7, 4), 5), GELU(TANH, TL_F16, WIDE, 7),
                        GELU(EXACT, TL_BF16, BUFFERS(7, 4), 9), GELU(TANH, TL_BF16, WIDE, 11),
                        GELU(EXACT, TL_F32, WIDE, 13), GELU(TANH, TL_F32, PLAIN, 15)),
         .library_bytes = ERF_BYTES)},
    {UNARY("LeakyRelu", "Scales the negative elements", FLOATS), TL_ATTRS(LEAKY_RELU_ATTRS),
     ROW(BRIEF_2_FLOATS, WIDE_HALVES)},
    {UNARY("Log", "The natural logarithm of each element", FLOATS), TL_ATTRS(EXP_ATTRS),
     ROW(BRIEF_4_FLOATS, KERNELS(ON(FLOATS, PLAIN, 3)), .floats = EXP_FLOATS,
         .check_attrs = check_natural)},
    {UNARY_WITH(MASK_EXAMPLE, "LogicalNot", "Negates each truth value", TL_BOOLS),
     ROW(BRIEF, KERNELS(ON(TL_BOOLS, BUFFERS(6, 2), 101)))},
    {UNARY("Mish", "The activation x * tanh(softplus(x))", FLOATS),
     ROW(BRIEF, WIDE_HALVES, .workspace = UNARY_NO_WORKSPACE)},
    {UNARY_WITH(MULS_EXAMPLE, "Muls", "Multiplies each element by a number",
                FLOATS | TL_I16 | TL_I32 | TL_I64), TL_ATTRS(MULS_ATTRS),
     ROW(FULL_1_FLOAT, KERNELS(ON(TL_F16 | TL_BF16 | TL_I16 | TL_I32, WIDE, 0), ON(TL_F32, PLAIN, 0),
                               {.dtypes = TL_I64, BUFFERS(6, 8), .formula.narrowest = 4}))},
    {UNARY("Neg", "Changes the sign of each element", FLOATS | TL_I8 | TL_I32 | TL_I64),
     ROW(BRIEF, KERNELS(ON(TL_F16, PLAIN, 3), ON(TL_BF16, WIDE, 5), ON(TL_F32, PLAIN, 7),
                        ON(TL_I8, PLAIN, 9), ON(TL_I32, PLAIN, 11), ON(TL_I64, PLAIN, 13)))},
    {UNARY("Reciprocal", "One over each element", FLOATS),
     ROW(FULL, WIDE_HALVES, .workspace = UNARY_ONE_BLOCK)},
    {UNARY("Relu", "Replaces negative elements with 0", FLOATS | TL_I8 | TL_I32 | TL_I64),
     ROW(BRIEF, KERNELS(ON(TL_F16, PLAIN, 101), ON(TL_BF16, WIDE, 102), ON(TL_F32, PLAIN, 103),
                        ON(TL_I8, BUFFERS(6, 2), 104), ON(TL_I32, PLAIN, 105),
                        ON(TL_I64, PLAIN, 106)))},
    {UNARY("Rsqrt", "One over the square root of each element", FLOATS),
     ROW(BRIEF, KERNELS(ON(TL_F16, WIDE, 101), ON(TL_BF16, WIDE, 102), ON(TL_F32, PLAIN, 103)))},
    {UNARY("Sigmoid", "The logistic function of each element", FLOATS),
     ROW(LOOPS, KERNELS(ON(TL_F16, PLAIN, LONG_KEY(1)), ON(TL_BF16, PLAIN, LONG_KEY(2)),
                        ON(TL_F32, PLAIN, LONG_KEY(3))), .workspace = UNARY_ONE_BLOCK)},
    {UNARY("Sin", "The sine of each element", FLOATS),
     ROW(BRIEF, WIDE_HALVES, .library_bytes = SINE_BYTES, .sets_local_memory = true)},
    {UNARY("Softplus", "The activation log(1 + exp(x))", FLOATS),
     ROW(BRIEF, KERNELS(ON(TL_F16, BUFFERS(8, 4), 3), ON(TL_BF16, BUFFERS(8, 4), 5),
                        ON(TL_F32, BUFFERS(7, 4), 7)))},
    {UNARY("Sqrt", "The square root of each element", FLOATS), ROW(BRIEF, WIDE_HALVES)},
    {UNARY("Square", "The square of each element", FLOATS | TL_I32 | TL_I64),
     ROW(BRIEF, KERNELS(ON(TL_F16, PLAIN, 1), ON(TL_BF16, PLAIN, 2), ON(TL_F32, PLAIN, 3),
                        ON(TL_I32, PLAIN, 4), ON(TL_I64, PLAIN, 5)))},
    {UNARY("Swish", "The activation x * sigmoid(scale * x)", FLOATS), TL_ATTRS(SWISH_ATTRS),
     ROW(BRIEF_4_FLOATS, KERNELS(ON(FLOATS, PLAIN, 6)), .check_attrs = check_swish_scale)},
    {UNARY("Tanh", "The hyperbolic tangent of each element", FLOATS), ROW(FULL, WIDE_HALVES)},
};
/* clang-format on */

TL_DEFINE_OPS(tl_unary_ops, OPS);
