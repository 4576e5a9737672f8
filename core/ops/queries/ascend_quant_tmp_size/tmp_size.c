/* AscendQuantTmpSize: how much scratch a kernel must lend the vendor's AscendQuant routine. */
#include "core/kit/op.h"

enum {
    LEAST_SCRATCH = 2 * TL_VECTOR_BYTES,
    /* The routine's intermediate values are float16, whatever the input. */
    SCRATCH_PER_ELEMENT = 2,
    LIVE_TENSORS = 2,
};

/* With more, maxValue does not fit its 32 bits, and the vendor's answer wraps. */
static const int64_t MOST_ELEMENTS = (INT64_C(1) << 31) - 16;

typedef struct {
    uint32_t maxValue, minValue, maxLiveNodeCount, extraBuf;
} scratch_sizes;
TL_TILING(scratch_sizes)

#define FIELD(name) TL_FIELD(scratch_sizes, name)
static const tl_field FIELDS[] = {FIELD(maxValue), FIELD(minValue), FIELD(maxLiveNodeCount),
                                  FIELD(extraBuf)};
static const tl_layout LAYOUT = TL_LAYOUT(scratch_sizes, FIELDS);

TL_DEFINE_REFUSAL(unaligned_size, "The tensor is not whole UB blocks");

/* The vendor's query is told only the element size, so any type of 2 or 4 bytes will do. */
static const tl_dtype_set DTYPES =
    TL_DTYPE(TL_FLOAT16) | TL_DTYPE(TL_BFLOAT16) | TL_DTYPE(TL_INT16) | TL_DTYPE(TL_UINT16) |
    TL_DTYPE(TL_QINT16) | TL_DTYPE(TL_QUINT16) | TL_DTYPE(TL_FLOAT32) | TL_DTYPE(TL_INT32) |
    TL_DTYPE(TL_UINT32) | TL_DTYPE(TL_QINT32) | TL_DTYPE(TL_COMPLEX32);

static bool check_elements(const tl_tensor *x, tl_problem *problem) {
    tl_place place = tl_at_input(0, "shape");
    int64_t elements = tl_element_count(x);
    int64_t bytes = elements * tl_element_bytes(x);
    if (x->rank == 0) {
        return TL_REFUSE(problem, &tl_empty_tensor, place,
                         "x [] has rank 0, which this query counts as no elements; it takes 1 to "
                         "8 dims");
    }
    if (bytes % TL_BLOCK_BYTES != 0) {
        return TL_REFUSE(problem, &tl_unaligned_size, place,
                         "x {} takes {} bytes, but a UB tensor is a multiple of {}, such as {}", x,
                         bytes, TL_BLOCK_BYTES, tl_whole_blocks(bytes));
    }
    return elements <= MOST_ELEMENTS ||
           TL_REFUSE(problem, &tl_size_overflow, place,
                     "x {} has {} elements, but maxValue fits 32 bits for at most {}", x, elements,
                     MOST_ELEMENTS);
}

static bool check(tl_task *task, tl_problem *problem) {
    if (!tl_check_arity(task, problem)) {
        return false;
    }
    task->request.inputs[0].format = TL_ND; /* it plays no part */
    return tl_check_shapes(task, problem) && tl_check_attrs(task, problem) &&
           tl_check_dtype(task, 0, DTYPES, problem) && tl_check_not_empty(task, 0, problem) &&
           check_elements(&task->request.inputs[0], problem);
}

static bool make_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    (void)problem;
    int64_t whole = tl_element_count(&task->request.inputs[0]) * SCRATCH_PER_ELEMENT;
    scratch_sizes sizes = {
        .maxValue = (uint32_t)tl_max(LEAST_SCRATCH, tl_whole_blocks(whole)),
        .minValue = LEAST_SCRATCH,
        .maxLiveNodeCount = LIVE_TENSORS,
    };
    tl_store_fields(plan, &LAYOUT, &sizes);
    return true;
}

static void explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                    tl_text *summary) {
    (void)explanation;
    scratch_sizes sizes = scratch_sizes_of(plan);
    TL_PRINT(summary,
             "The AscendQuant routine keeps a float16 in scratch for each of the {} elements",
             tl_element_count(&task->request.inputs[0]));
    if (sizes.maxValue == sizes.minValue) {
        TL_PRINT(summary, ". They fit the {} bytes that it needs at least, so more do not help.",
                 sizes.minValue);
        return;
    }
    TL_PRINT(summary,
             ", so more than {} bytes do not help. It works with as few as {}, in several rounds. "
             "Pick a size between the two that fits beside the kernel's other buffers.",
             sizes.maxValue, sizes.minValue);
}

static const tl_port INPUTS[] = {
    {.name = "x", .meaning = "the UB tensor to be quantised", .dtypes = DTYPES}};

static const tl_op OP = {
    .name = "AscendQuantTmpSize",
    .summary = "The scratch bytes that a kernel must lend the AscendQuant routine",
    .group = "queries",
    TL_INPUTS(INPUTS),
    .refusals = TL_RULES(TL_TENSOR_REFUSALS, &tl_bad_attr, &tl_unsupported_dtype, &tl_empty_tensor,
                         &tl_unaligned_size, &tl_size_overflow),
    .example = &(const tl_request){.input_count = 1,
                                   .inputs = {{.dtype = TL_FLOAT32, .rank = 2, .shape = {5, 200}}}},
    .methods =
        &(const tl_op_methods){
            .check = check, .plan = make_plan, .audit = tl_no_known_faults, .explain = explain},
};

TL_DEFINE_OP(tl_ascend_quant_tmp_size_ops, OP);
