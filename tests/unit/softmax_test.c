/* SoftmaxV2's five kernels, replayed from their plans' fields. */
#include "row_replay.h"

typedef struct {
    int64_t x, y;
} widths;

static void run_short_rows(replay *state, int64_t core, widths bytes) {
    int64_t length = replay_field(state, "totalRLen");
    int64_t rows = replay_field(state, "tileA0Len");
    int64_t tiles = replay_field(state, "totalTiles");
    int64_t share = replay_field(state, "tilesPerCore");
    int64_t held = rows * replay_field(state, "rAligned");
    replay_buffers(state, held * (2 * bytes.x + 2 * bytes.y + 8) + 4 * rows);
    for (int64_t tile = core * share; tile < smaller(tiles, (core + 1) * share); tile++) {
        int64_t own = tile == tiles - 1 ? replay_field(state, "tileA0Tail") : rows;
        replay_store(state, tile * rows * length, own * length);
        state->passes++;
    }
}

static void run_rows(replay *state, int64_t core, widths bytes) {
    int64_t length = replay_field(state, "r");
    int64_t factor = replay_field(state, "ubFactor");
    int64_t first = core * replay_field(state, "aBlockFactor");
    int64_t end = smaller(replay_field(state, "a"), first + replay_field(state, "aBlockFactor"));
    if (replay_is(state, "whole_rows")) {
        int64_t held = factor * replay_field(state, "rAligned");
        replay_buffers(state, held * (2 * bytes.x + 2 * bytes.y + 4) +
                                  replay_field(state, "binaryTmpSize"));
        replay_share(state, first * length, end * length, factor * length);
        return;
    }
    replay_buffers(state, factor * (3 * bytes.x + 2 * bytes.y + 4) + 2112);
    for (int64_t row = first; row < end; row++) {
        replay_share(state, row * length, (row + 1) * length, factor);
    }
}

/* Each softmax is a whole column, so y is counted column by column: that keeps the runs few. */
static void run_columns(replay *state, int64_t core, widths bytes) {
    bool is_whole = replay_is(state, "whole_columns");
    int64_t length = replay_field(state, "totalRLen");
    int64_t columns = replay_field(state, "totalA0Len");
    int64_t width = replay_field(state, "tileA0Len");
    int64_t tail = replay_field(state, "tileA0Tail");
    int64_t across = replay_field(state, is_whole ? "a0Outer" : "tileA0Outer");
    int64_t passes = is_whole ? 1 : replay_field(state, "binAddRTotalLoop");
    int64_t rows = is_whole ? length : replay_field(state, "binAddRFactor");
    int64_t rows_done = is_whole ? rows : (passes - 1) * rows + replay_field(state, "binAddRTail");
    int64_t sums = is_whole ? length + 2 : 11 + replay_field(state, "binAddCacheBufferCount");
    replay_buffers(state, width * (2 * rows * (bytes.x + 4) + 4 * sums));
    int64_t share = replay_field(state, "tilesPerCore");
    int64_t end = smaller(replay_field(state, "totalTiles"), (core + 1) * share);
    for (int64_t strip = core * share; strip < end; strip++) {
        int64_t column = strip / across * columns + strip % across * width;
        replay_store(state, column * length,
                     (strip % across == across - 1 ? tail : width) * rows_done);
        state->passes += passes;
    }
}

static void run_core(replay *state, int64_t core) {
    widths bytes = {bytes_of(&state->request->inputs[0]), bytes_of(&state->request->outputs[0])};
    if (replay_is(state, "short_rows")) {
        run_short_rows(state, core, bytes);
    } else if (replay_is(state, "whole_rows") || replay_is(state, "split_rows")) {
        run_rows(state, core, bytes);
    } else {
        run_columns(state, core, bytes);
    }
}

static void draw(tl_platform *platform, tl_request *request) {
    draw_row(platform, request);
    tl_tensor *x = &request->inputs[0];
    request->input_count = 1;
    x->dtype = draw_dtype(request->op->supports[0].dtypes);
    draw_shape(x, (int)random_between(1, 4), 500000);
    int64_t axis = random_between(-x->rank, x->rank - 1);
    tl_set_attr(request, "axes", tl_integers(&axis, one_in(4) ? 0 : 1));
    tl_set_attr(request, "half_to_float", tl_boolean(x->dtype == TL_FLOAT16 && one_in(2)));
}

static const replay_suite SOFTMAX = {"SoftmaxV2", draw, run_core, "elements_uncovered"};

Test(softmax, replay_stores_each_element_once) {
    replay_rows(&SOFTMAX, 1000);
}

Test(softmax, extreme_requests_add_up) {
    try_extreme_requests(&SOFTMAX, 1000);
}
