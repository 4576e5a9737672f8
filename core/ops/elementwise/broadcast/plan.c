/* Asks the planner, and writes its plan into the vendor's structs. */
#include "operator.h"

const char *const tl_broadcast_strategies[] = {[TL_BROADCAST_FLAT] = "flat",
                                               [TL_EXPAND_ON_LOAD] = "expand_on_load",
                                               [TL_EXPAND_IN_UB] = "expand_in_ub",
                                               NULL};

#define FLAT(name) TL_FIELD(broadcast_flat, name)
static const tl_field FLAT_FIELDS[] = {FLAT(dimLen), FLAT(tileNum), FLAT(blockNum),
                                       FLAT(scalarFlag)};
static const tl_layout FLAT_LAYOUT = TL_LAYOUT(broadcast_flat, FLAT_FIELDS);

/* Only strided views use inputDims, inputStrides and scalarData. */
#define AXES_STRUCT(inputs)                                                                        \
    struct {                                                                                       \
        broadcast_head head;                                                                       \
        int64_t inputDims[2 * (inputs)], inputBrcDims[TL_MAX_RANK * (inputs)];                     \
        int64_t inputStrides[TL_MAX_RANK * (inputs)], inputBrcStrides[TL_MAX_RANK * (inputs)];     \
        uint8_t scalarData[16];                                                                    \
    }
typedef AXES_STRUCT(2) two_inputs;
typedef AXES_STRUCT(3) three_inputs;

#define HEAD(name) TL_FIELD(broadcast_head, name)
#define AXES_FIELDS(type)                                                                          \
    HEAD(scheMode), HEAD(shapeLen), HEAD(ubSplitAxis), HEAD(ubFormer), HEAD(ubTail),               \
        HEAD(ubOuter), HEAD(blockFormer), HEAD(blockTail), HEAD(dimProductBeforeUbInner),          \
        HEAD(elemNum), HEAD(blockNum), TL_ARRAY_FIELD(broadcast_head, outputDims),                 \
        TL_ARRAY_FIELD(broadcast_head, outputStrides), TL_ARRAY_FIELD(type, inputDims),            \
        TL_ARRAY_FIELD(type, inputBrcDims), TL_ARRAY_FIELD(type, inputStrides),                    \
        TL_ARRAY_FIELD(type, inputBrcStrides), TL_ARRAY_FIELD(type, scalarData)
static const tl_field TWO_INPUTS_FIELDS[] = {AXES_FIELDS(two_inputs)};
static const tl_field THREE_INPUTS_FIELDS[] = {AXES_FIELDS(three_inputs)};
static const tl_layout TWO_INPUTS_LAYOUT = TL_LAYOUT(two_inputs, TWO_INPUTS_FIELDS);
static const tl_layout THREE_INPUTS_LAYOUT = TL_LAYOUT(three_inputs, THREE_INPUTS_FIELDS);

const tl_layout *tl_broadcast_layout(const tl_op *op, const tl_compile_info *info, uint64_t key) {
    (void)info;
    if (key <= TL_BROADCAST_LAST_IN_UB_KEY) {
        return op->input_count == 2 ? &TWO_INPUTS_LAYOUT : &THREE_INPUTS_LAYOUT;
    }
    return key == TL_BROADCAST_FLAT_KEY ? &FLAT_LAYOUT : NULL;
}

/* The dims and strides of the input that has `bit` in axes->repeated; with 0, of the output. */
static void describe_tensor(const tl_broadcast_axes *axes, unsigned bit, int64_t *dims,
                            int64_t *strides) {
    int64_t stride = 1;
    for (int axis = axes->count - 1; axis >= 0; axis--) {
        bool is_repeated = axes->repeated[axis] & bit;
        dims[axis] = is_repeated ? 1 : axes->dims[axis];
        strides[axis] = is_repeated ? 0 : stride;
        stride *= dims[axis];
    }
}

static void fill_axes(const tl_broadcast_plan *tiles, int inputs, broadcast_head *head,
                      int64_t *input_dims, int64_t *input_strides) {
    head->shapeLen = tiles->axes.count;
    head->ubSplitAxis = tiles->split_axis;
    head->ubFormer = (int32_t)tiles->pieces.piece;
    head->ubTail = (int32_t)tiles->pieces.last;
    head->ubOuter = tiles->pieces.count;
    head->blockFormer = tiles->shares.piece;
    head->blockTail = tiles->shares.last;
    head->dimProductBeforeUbInner = tiles->tiles;
    head->elemNum = tiles->buffer_elements;
    head->blockNum = tiles->shares.count;
    describe_tensor(&tiles->axes, 0, head->outputDims, head->outputStrides);
    for (size_t i = 0; i < (size_t)inputs; i++) {
        describe_tensor(&tiles->axes, 1U << i, &input_dims[i * TL_MAX_RANK],
                        &input_strides[i * TL_MAX_RANK]);
    }
}

static void store_fields(const tl_broadcast_plan *tiles, int inputs, tl_plan *plan) {
    if (tiles->strategy == TL_BROADCAST_FLAT) {
        broadcast_flat flat = {.dimLen = tiles->axes.dims[0],
                               .tileNum = (int32_t)tiles->buffer_elements,
                               .blockNum = (int16_t)tiles->shares.count,
                               .scalarFlag = (int16_t)tiles->axes.repeated[0]};
        tl_store_fields(plan, &FLAT_LAYOUT, &flat);
    } else if (inputs == 2) {
        two_inputs tiling = {0};
        fill_axes(tiles, inputs, &tiling.head, tiling.inputBrcDims, tiling.inputBrcStrides);
        tl_store_fields(plan, &TWO_INPUTS_LAYOUT, &tiling);
    } else {
        three_inputs tiling = {0};
        fill_axes(tiles, inputs, &tiling.head, tiling.inputBrcDims, tiling.inputBrcStrides);
        tl_store_fields(plan, &THREE_INPUTS_LAYOUT, &tiling);
    }
}

bool tl_broadcast_make_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    const tl_request *request = &task->request;
    tl_vector_info info = tl_vector_info_of(&task->info);
    tl_broadcast_call call = {.rank = request->outputs[0].rank,
                              .shape = request->outputs[0].shape,
                              .input_count = request->input_count,
                              .formula = tl_broadcast_formula(task),
                              .cores = info.cores,
                              .ub_size = info.ub_size};
    for (int i = 0; i < call.input_count; i++) {
        const tl_tensor *input = &request->inputs[i];
        call.inputs[i] = (tl_broadcast_input){input->rank, input->shape, tl_element_bytes(input),
                                              input->dtype == TL_BOOL};
    }
    tl_broadcast_plan tiles;
    if (!tl_plan_broadcast(&call, &tiles)) {
        int64_t bytes = tiles.buffer_elements * call.formula.width;
        return TL_REFUSE(problem, &tl_no_valid_tile, tl_at_key("platform", "ub_size"),
                         "ub_size is {}, but the smallest tile of this {} needs {}: {} buffers of "
                         "{} bytes",
                         info.ub_size, request->op->name, call.formula.buffers * bytes,
                         call.formula.buffers, bytes);
    }
    plan->strategy = tl_broadcast_strategies[tiles.strategy];
    plan->tiling_key = tiles.key;
    plan->block_dim = tiles.shares.count;
    if (broadcast_row_of(task)->sets_local_memory) {
        plan->local_memory_size = tl_950_local_memory(info.ub_size);
    }
    tl_add_workspace(plan, TL_SYSTEM_WORKSPACE);
    store_fields(&tiles, call.input_count, plan);
    return true;
}
