/* The kernels of the reductions, replayed from their plans' keys and fields. */
#include "row_replay.h"

#include <string.h>

/* The kept axes or the reduced ones, around the axis that is cut. */
typedef struct {
    int64_t outer, length, inner, step;
    int64_t in_ub; /* elements of a piece, with its rows padded to whole blocks */
} side;

static side side_of(const replay *state, int cut_axis, int64_t step) {
    int64_t block = 32 / bytes_of(&state->request->inputs[0]);
    side axes = {1, 1, 1, step, step};
    int64_t dims[11] = {0}; /* a 0 ends the axes of either parity */
    for (int axis = 0; axis < 9; axis++) {
        dims[axis] = field_at(state->plan, "shape", axis);
    }
    for (int axis = cut_axis & 1; dims[axis] > 0; axis += 2) {
        if (axis < cut_axis) {
            axes.outer *= dims[axis];
        } else if (axis == cut_axis) {
            axes.length = dims[axis];
        } else {
            axes.inner *= dims[axis];
            axes.in_ub *= dims[axis + 1] == 0 ? padded(dims[axis], block) : dims[axis];
        }
    }
    return axes;
}

static int64_t piece_count(const side *axes) {
    return axes->outer * pieces_of(axes->length, axes->step);
}

static int64_t working_bytes(const tl_request *request) {
    tl_dtype dtype = request->inputs[0].dtype;
    bool compares =
        strcmp(request->op->name, "ReduceMax") == 0 || strcmp(request->op->name, "ReduceMin") == 0;
    bool widens = dtype == TL_BFLOAT16 || (dtype == TL_FLOAT16 && !compares);
    return widens ? 4 : bytes_of(&request->inputs[0]);
}

/* The pieces cover x, the groups cover the pieces, and a tile fits its buffer. */
static side start_kernel(replay *state) {
    const tl_tensor *x = &state->request->inputs[0];
    int loops = (int)(state->plan->tiling_key >> 10 & 255);
    int64_t group = replay_field(state, "groupR");
    int kept_loops = loops / (group > 1 ? 11 : 10);
    int reduced_loops = group > 1 ? loops % 11 : (int)(state->plan->tiling_key >> 18);
    side kept = side_of(state, 2 * kept_loops - 2, replay_field(state, "ubFactorA"));
    side reduced = side_of(state, 2 * reduced_loops - 1, replay_field(state, "ubFactorR"));
    int64_t elements = 1;
    for (int axis = 0; axis < x->rank; axis++) {
        elements *= x->shape[axis];
    }
    int64_t input = replay_field(state, "basicBlock");
    cr_assert_eq(kept.outer * kept.length * kept.inner * reduced.outer * reduced.length *
                     reduced.inner,
                 elements);
    cr_assert(piece_count(&kept) == replay_field(state, "factorATotalCnt") &&
              piece_count(&reduced) == replay_field(state, "factorRTotalCnt") &&
              group == pieces_of(piece_count(&reduced), replay_field(state, "factorRCntPerCore")) &&
              (group == 1 || state->plan->block_dim == group * piece_count(&kept)));
    cr_assert(kept.in_ub * reduced.in_ub * bytes_of(x) <= input);

    bool widens = working_bytes(state->request) > bytes_of(x);
    int64_t results = widens && strcmp(state->request->op->name, "ReduceMean") == 0 ? 3 : 2;
    replay_buffers(state,
                   (widens ? 6 : 4) * input + results * replay_field(state, "resultBlock") + 16384);
    return kept;
}

static void run_two_stages(replay *state, int64_t core) {
    int64_t share = replay_field(state, "factorRCntPerCore");
    int64_t first = core % replay_field(state, "groupR") * share;
    state->passes = smaller(share, replay_field(state, "factorRTotalCnt") - first);

    int64_t outputs = replay_field(state, "outSize");
    int64_t chunk = 256 / working_bytes(state->request);
    int64_t own = chunk * pieces_of(pieces_of(outputs, chunk), replay_field(state, "coreNum"));
    replay_share(state, core * own, smaller(outputs, (core + 1) * own), chunk);
}

static void run_core(replay *state, int64_t core) {
    static side kept; /* cores run in order */
    if (core == 0) {
        kept = start_kernel(state);
    }
    if (replay_is(state, "two_stage")) {
        run_two_stages(state, core);
        return;
    }
    int64_t share = replay_field(state, "factorACntPerCore");
    int64_t passes = replay_field(state, "factorRTotalCnt");
    int64_t across = pieces_of(kept.length, kept.step);
    int64_t end = smaller(piece_count(&kept), (core + 1) * share);
    for (int64_t piece = core * share; piece < end; piece++) {
        int64_t index = piece % across * kept.step;
        replay_store(state, (piece / across * kept.length + index) * kept.inner,
                     smaller(kept.step, kept.length - index) * kept.inner);
        state->passes += passes;
    }
}

static void draw(tl_platform *platform, tl_request *request) {
    draw_row(platform, request);
    tl_tensor *x = &request->inputs[0];
    tl_tensor *axes = &request->inputs[1];
    request->input_count = 2;
    x->dtype = draw_dtype(request->op->supports[0].dtypes);
    draw_shape(x, (int)random_between(1, TL_MAX_RANK), one_in(4) ? 8000000 : 500000);
    *axes = (tl_tensor){.dtype = TL_INT32, .rank = 1};
    for (int axis = 0; axis < x->rank; axis++) {
        if (one_in(2)) {
            axes->const_value[axes->const_count++] = one_in(2) ? axis : axis - x->rank;
        }
    }
    axes->shape[0] = axes->const_count;
    tl_set_attr(request, "keep_dims", tl_boolean(one_in(2)));
    tl_set_attr(request, "noop_with_empty_axes", tl_boolean(one_in(2)));
}

static const replay_suite REDUCE = {"ReduceSum", draw, run_core, "elements_uncovered"};

Test(reduce, replay_stores_each_element_once) {
    replay_rows(&REDUCE, 1000);
}

Test(reduce, extreme_requests_add_up) {
    try_extreme_requests(&REDUCE, 1000);
}
