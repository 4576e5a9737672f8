/* The operators that broadcast. To add one, add its row to OPS. */
#include "operator.h"

#define FLOATS TL_FLOAT_DTYPES
#define HALVES TL_HALF_DTYPES
#define BYTES (TL_I8 | TL_U8)
#define WORDS (TL_I32 | TL_I64)
#define NUMBERS (FLOATS | BYTES | WORDS)
#define COMPARABLE (NUMBERS | TL_U64 | TL_BOOLS)

/* clang-format off */
#define PORT(port_name, text, set)                                                                 \
    {.name = (port_name), .meaning = (text), .dtypes = (set), .reads_view = true,                  \
     .formats = TL_ROW_MAJOR_FORMATS}
#define RESULT(text, set)                                                                          \
    {.name = "y", .meaning = (text), .dtypes = (set), .formats = TL_ROW_MAJOR_FORMATS}

static const tl_port PAIR[] = {PORT("x1", "the first operand", 0),
                               PORT("x2", "the second operand; the shapes broadcast", 0)};
static const tl_port SLOPES[] = {PORT("x", "the values", 0),
                                 PORT("weight", "the slopes, which broadcast with x", 0)};
static const tl_port CHOICE[] = {PORT("condition", "chooses; the three shapes broadcast", 0),
                                 PORT("x1", "taken where the condition holds", NUMBERS),
                                 PORT("x2", "taken elsewhere", NUMBERS)};
static const tl_port BOUNDS[] = {PORT("x", "the values", 0),
                                 PORT("clip_value_min", "the lower bounds, which broadcast", 0),
                                 PORT("clip_value_max", "the upper bounds, which broadcast", 0)};

static const tl_port VALUES[] = {RESULT("the results, in the broadcast shape", 0)};
static const tl_port CHOSEN[] = {RESULT("the chosen values, in the broadcast shape", NUMBERS)};
static const tl_port TRUTHS[] = {RESULT("the truth values, in the broadcast shape", TL_BOOLS)};

#define ROWS(dtype) TL_TENSOR(dtype, 32, 128, 768)
#define ONE_ROW(dtype) TL_TENSOR(dtype, 768)
static const tl_request PAIR_EXAMPLE = {
    .input_count = 2, .inputs = {ROWS(TL_FLOAT16), ONE_ROW(TL_FLOAT16)}};
static const tl_request MASK_EXAMPLE = {
    .input_count = 2, .inputs = {ROWS(TL_BOOL), ONE_ROW(TL_BOOL)}};
static const tl_request CHOICE_EXAMPLE = {
    .input_count = 3, .inputs = {ONE_ROW(TL_BOOL), ROWS(TL_FLOAT16), {.dtype = TL_FLOAT16}}};
static const tl_request BOUNDS_EXAMPLE = {
    .input_count = 3, .inputs = {ROWS(TL_FLOAT16), {.dtype = TL_FLOAT16}, {.dtype = TL_FLOAT16}}};

static const tl_rule *const REFUSALS[] = {
    TL_950_REFUSALS, &tl_unsupported_dtype, &tl_shape_mismatch, &tl_output_mismatch,
    &tl_empty_tensor, &tl_no_valid_tile, NULL};

static const tl_op_methods METHODS = {
    .prepare = tl_prepare_vector_info,
    .check = tl_broadcast_check,
    .plan = tl_broadcast_make_plan,
    .audit = tl_no_known_faults,
    .layout = tl_broadcast_layout,
    .explain = tl_broadcast_explain,
    .work = tl_broadcast_work,
};

#define OP(op_name, text, dtypes)                                                                  \
    .name = (op_name), .summary = (text), .group = "elementwise", TL_950_OP(dtypes),               \
    .strategies = tl_broadcast_strategies, .refusals = REFUSALS, .methods = &METHODS
#define PORTS(inputs, outputs, sample) TL_INPUTS(inputs), TL_OUTPUTS(outputs), .example = &(sample)
#define BINARY(...) OP(__VA_ARGS__), PORTS(PAIR, VALUES, PAIR_EXAMPLE)

#define ROW(...) .row = &(const broadcast_row){__VA_ARGS__}
#define KERNELS(...) .kernels = (const broadcast_kernel[]){__VA_ARGS__, {0}}

/* A kernel keeps `count` buffers of `bytes`-byte elements, and its narrowest has `least` bytes. */
#define ON(set, count, bytes, least) .dtypes = (set), .formula = {(count), (bytes), (least)}
#define OWN TL_OWN_WIDTH

#define MIXED {ON(HALVES, 7, 4, 2), .mixed = true, .result = TL_FLOAT32}
#define SUMS                                                                                       \
    {ON(HALVES, 9, 4, 2)}, {ON(TL_F32 | BYTES | WORDS, 6, OWN, OWN)}, {ON(TL_BOOLS, 7, 1, 1)}
#define COMPARISON(op_name, text)                                                                  \
    OP(op_name, text, COMPARABLE), PORTS(PAIR, TRUTHS, PAIR_EXAMPLE),                              \
    ROW(KERNELS({ON(COMPARABLE, 9, OWN, 1), .result = TL_BOOL}))

static const tl_op OPS[] = {
    {BINARY("Add", "Adds two tensors", NUMBERS | TL_BOOLS), ROW(KERNELS(SUMS, MIXED))},
    {OP("ClipByValue", "Keeps each element between two bounds", FLOATS | WORDS),
     PORTS(BOUNDS, VALUES, BOUNDS_EXAMPLE),
     ROW(KERNELS({ON(FLOATS | WORDS, 8, OWN, OWN)}), .shape_from_first_two = true)},
    {OP("ClipByValueV2", "Keeps each element between two bounds of any shape", FLOATS | WORDS),
     PORTS(BOUNDS, VALUES, BOUNDS_EXAMPLE), ROW(KERNELS({ON(FLOATS | WORDS, 8, OWN, OWN)}))},
    {BINARY("Div", "Divides two tensors, and keeps integers whole", FLOATS | BYTES | TL_I32),
     ROW(KERNELS({ON(HALVES, 9, 4, 2)}, {ON(TL_F32, 6, 4, 4)}, {ON(TL_I8, 12, 2, 1)},
                 {ON(TL_U8, 9, 2, 1)}, {ON(TL_I32, 11, 4, 1)}))},
    {COMPARISON("Equal", "Tests x1 == x2 for each element")},
    {COMPARISON("Greater", "Tests x1 > x2 for each element")},
    {COMPARISON("GreaterEqual", "Tests x1 >= x2 for each element")},
    {COMPARISON("Less", "Tests x1 < x2 for each element")},
    {COMPARISON("LessEqual", "Tests x1 <= x2 for each element")},
    {OP("LogicalAnd", "Tests that both elements are true", TL_BOOLS),
     PORTS(PAIR, TRUTHS, MASK_EXAMPLE), ROW(KERNELS({ON(TL_BOOLS, 6, 1, 1)}))},
    {OP("LogicalOr", "Tests that either element is true", NUMBERS | TL_I16 | TL_BOOLS),
     PORTS(PAIR, TRUTHS, MASK_EXAMPLE),
     ROW(KERNELS({ON(FLOATS | TL_BOOLS, 6, OWN, 1), .result = TL_BOOL},
                 {ON(BYTES | TL_I16 | WORDS, 9, OWN, 1), .result = TL_BOOL}))},
    {BINARY("Maximum", "The larger of two elements", NUMBERS),
     ROW(KERNELS({ON(NUMBERS, 6, OWN, OWN)}))},
    {BINARY("Minimum", "The smaller of two elements", NUMBERS),
     ROW(KERNELS({ON(NUMBERS, 6, OWN, OWN)}))},
    {BINARY("Mul", "Multiplies two tensors element by element", NUMBERS | TL_I16 | TL_BOOLS),
     ROW(KERNELS({ON(HALVES | BYTES, 9, 4, OWN)}, {ON(TL_F32 | TL_I16 | WORDS, 6, OWN, OWN)},
                 {ON(TL_BOOLS, 9, 2, 1)}, MIXED), .sets_local_memory = true)},
    {COMPARISON("NotEqual", "Tests x1 != x2 for each element")},
    {OP("PRelu", "Scales the negative elements by learnt slopes", FLOATS),
     PORTS(SLOPES, VALUES, PAIR_EXAMPLE), ROW(KERNELS({ON(FLOATS, 6, OWN, OWN)}))},
    {BINARY("RealDiv", "Divides two tensors", FLOATS | TL_I32 | TL_BOOLS),
     ROW(KERNELS({ON(HALVES, 9, 4, OWN)}, {ON(TL_BOOLS, 9, 4, OWN), .result = TL_FLOAT32},
                 {ON(TL_I32, 8, 4, 4), .result = TL_FLOAT32, .on_request = true},
                 {ON(TL_F32 | TL_I32, 6, 4, 4)}))},
    {OP("SelectV2", "Takes each element from x1 or x2, by a condition", TL_BOOLS),
     PORTS(CHOICE, CHOSEN, CHOICE_EXAMPLE),
     ROW(KERNELS({ON(NUMBERS, 9, OWN, 1)}), .has_condition = true)},
    {BINARY("Sub", "Subtracts one tensor from another", NUMBERS | TL_BOOLS), ROW(KERNELS(SUMS))},
};
/* clang-format on */

TL_DEFINE_OPS(tl_broadcast_ops, OPS);
