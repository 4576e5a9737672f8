/* SwiGlu's kernel, replayed from its plans' fields. */
#include "run_replay.h"

/* One instruction moves a tile of x. It counts in blocks if rows are aligned, else in bytes. */
static bool can_move(const replay *state, int64_t bytes, int64_t height, int64_t width) {
    int64_t columns = replay_field(state, "colLen");
    int64_t unit = replay_field(state, "is32BAligned") ? 32 : 1;
    int64_t gap = height == 1 ? 0 : 2 * columns - width;
    return height <= 4095 && width * bytes % unit == 0 && width * bytes / unit <= UINT16_MAX &&
           gap * bytes / unit <= UINT16_MAX && (unit == 32 || state->platform->arch != 2002);
}

static void run_core(replay *state, int64_t core) {
    if (replay_is(state, "empty")) {
        return;
    }
    int64_t bytes = tl_dtype_bits(state->request->inputs[0].dtype) / 8;
    int64_t rows = replay_field(state, "rowLen");
    int64_t columns = replay_field(state, "colLen");
    int64_t height = replay_field(state, "baseRowLen");
    int64_t width = replay_field(state, "baseColLen");
    int64_t copies = replay_field(state, "isDoubleBuffer") + 1;
    state->ub_bytes =
        height * padded(width, 32 / bytes) * (3 * copies * bytes + (bytes == 2 ? 8 : 4));
    cr_assert(state->ub_bytes <= state->platform->ub_size &&
              can_move(state, bytes, height, width) &&
              (columns % width == 0 || can_move(state, bytes, height, columns % width)));

    int64_t across = padded(columns, width) / width;
    for (int64_t tile = core; tile / across * height < rows; tile += state->plan->block_dim) {
        int64_t top = tile / across * height;
        int64_t left = tile % across * width;
        for (int64_t row = top; row < smaller(rows, top + height); row++) {
            replay_store(state, row * columns + left, smaller(width, columns - left));
        }
        state->passes++;
    }
}

static void draw(tl_platform *platform, tl_request *request) {
    static const tl_dtype DTYPES[] = {TL_FLOAT16, TL_BFLOAT16, TL_FLOAT32};
    int64_t columns = one_in(2) ? random_size(2000000) : random_size(30000);
    if (platform->arch == 2002 || one_in(2)) {
        columns = padded(columns, 32);
    }
    int64_t rows = one_in(30) ? 0 : random_size(smaller(10000, 4000000 / columns));
    bool inner = one_in(4);
    request->input_count = 1;
    request->inputs[0] = (tl_tensor){.dtype = PICK(DTYPES),
                                     .rank = inner ? 3 : 2,
                                     .shape = {rows, inner ? 2 : 2 * columns, columns}};
    tl_set_attr(request, "dim", tl_integer(1));
}

static const replay_suite SWI_GLU = {"SwiGlu", draw, run_core, "elements_uncovered"};

Test(swi_glu, replay_stores_each_element_once) {
    replay_drawn_requests(&SWI_GLU, 3000);
}

Test(swi_glu, extreme_requests_add_up) {
    try_extreme_requests(&SWI_GLU, 4000);
}
