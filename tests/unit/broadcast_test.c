/* The kernels of the operators that broadcast, replayed from their plans' fields. */
#include "row_replay.h"

/* Where NumPy finds the input's element for element `index` of y. */
static int64_t numpy_offset(const tl_tensor *input, const tl_tensor *y, int64_t index) {
    int64_t offset = 0;
    int64_t stride = 1;
    for (int back = 1; back <= input->rank; back++) {
        int64_t dim = input->shape[input->rank - back];
        offset += index % y->shape[y->rank - back] % dim * stride;
        index /= y->shape[y->rank - back];
        stride *= dim;
    }
    return offset;
}

static int64_t kernel_offset(const replay *state, int input, int64_t index) {
    if (replay_is(state, "flat")) {
        return replay_field(state, "scalarFlag") >> input & 1 ? 0 : index;
    }
    int64_t offset = 0;
    for (int axis = (int)replay_field(state, "shapeLen") - 1; axis >= 0; axis--) {
        int64_t dim = field_at(state->plan, "outputDims", axis);
        offset += index % dim * field_at(state->plan, "inputBrcStrides", 8 * input + axis);
        index /= dim;
    }
    return offset;
}

static void check_a_read(const replay *state, int64_t index) {
    const tl_request *request = state->request;
    int input = (int)random_between(0, request->input_count - 1);
    cr_assert_eq(kernel_offset(state, input, index),
                 numpy_offset(&request->inputs[input], &request->outputs[0], index));
}

static void run_flat(replay *state, int64_t core) {
    int64_t elements = replay_field(state, "dimLen");
    int64_t tile = replay_field(state, "tileNum");
    int64_t share = tile * pieces_of(pieces_of(elements, tile), replay_field(state, "blockNum"));
    replay_share(state, core * share, smaller(elements, (core + 1) * share), tile);
}

static void run_axes(replay *state, int64_t core) {
    int split = (int)replay_field(state, "ubSplitAxis");
    int64_t length = field_at(state->plan, "outputDims", split);
    int64_t inner = field_at(state->plan, "outputStrides", split);
    int64_t pieces = replay_field(state, "ubOuter");
    int64_t step = replay_field(state, "ubFormer");
    int64_t tail = replay_field(state, "ubTail");
    int64_t first = core * replay_field(state, "blockFormer");
    bool is_last = core == replay_field(state, "blockNum") - 1;
    state->passes = replay_field(state, is_last ? "blockTail" : "blockFormer");
    for (int64_t tile = first; tile < first + state->passes; tile++) {
        int64_t piece = tile % pieces;
        replay_store(state, (tile / pieces * length + piece * step) * inner,
                     (piece == pieces - 1 ? tail : step) * inner);
    }
    if (core == 0) {
        cr_assert(tail <= step && step * inner <= replay_field(state, "elemNum"));
    }
}

static void run_core(replay *state, int64_t core) {
    bool is_flat = replay_is(state, "flat");
    (is_flat ? run_flat : run_axes)(state, core);
    if (core == 0) {
        int64_t elements = replay_field(state, is_flat ? "tileNum" : "elemNum");
        replay_buffers(state, formula_bytes(state, 2 + 2L * state->request->input_count, elements));
    }
    if (core == state->plan->block_dim / 2) {
        const run *stored = &state->runs[state->run_count - 1];
        check_a_read(state, stored->first + random_between(0, stored->count - 1));
    }
}

static void draw(tl_platform *platform, tl_request *request) {
    draw_row(platform, request);
    const tl_op *op = request->op;
    tl_dtype_set operands = op->inputs[1].dtypes;
    tl_dtype dtype = draw_dtype(operands != 0 ? operands : op->supports[0].dtypes);
    tl_tensor y = {0};
    draw_shape(&y, (int)random_between(1, TL_MAX_RANK), 3000000);
    request->input_count = op->input_count;
    for (int i = 0; i < op->input_count; i++) {
        tl_tensor *input = &request->inputs[i];
        input->dtype = i == 0 && operands != 0 ? TL_BOOL : dtype;
        input->rank = i == 0 || one_in(2) ? y.rank : (int)random_between(0, y.rank);
        for (int axis = 0; axis < input->rank; axis++) {
            input->shape[axis] = one_in(4) ? 1 : y.shape[y.rank - input->rank + axis];
        }
    }
    if (one_in(12)) {
        request->inputs[random_between(0, 1)].dtype = TL_FLOAT32; /* a few rows take a mix */
    }
}

static const replay_suite BROADCAST = {"Add", draw, run_core, "elements_uncovered"};

Test(broadcast, replay_stores_each_element_once) {
    replay_rows(&BROADCAST, 1900);
}

Test(broadcast, extreme_requests_add_up) {
    try_extreme_requests(&BROADCAST, 1000);
}
