/* The kernels of DequantSwigluQuant and of its copy, replayed from their plans' fields. */
#include "run_replay.h"
#include <string.h>

static bool is_copy(const tl_request *request) {
    return strcmp(request->op->name, "DequantSwigluQuantVllm") == 0;
}

static int64_t batch_bytes(const replay *state) {
    int64_t rows = replay_field(state, "UbFactorDimx");
    int64_t columns = replay_field(state, "UbFactorDimy");
    return (17 + 5 * replay_field(state, "swigluMode")) * rows * columns + 12 * columns +
           32 * rows + padded(4 * rows, 32) + 32 +
           (is_copy(state->request) ? 32 * padded(rows, 8) : 0);
}

/* The groups are as even as can be, as explain takes them. */
static void run_batches(replay *state, int64_t core) {
    int64_t all_rows = replay_field(state, "inDimx");
    int64_t columns = replay_field(state, "outDimy");
    int64_t groups = replay_field(state, "inGroupNum");
    int64_t cores = replay_field(state, "usedCoreNum");
    int64_t pass_rows = replay_field(state, "UbFactorDimx");
    bool takes_whole = replay_is(state, "group_per_core");
    for (int64_t group = takes_whole ? core : 0; group < groups; group += takes_whole ? cores : 1) {
        int64_t first = group * (all_rows / groups) + smaller(group, all_rows % groups);
        int64_t size = all_rows / groups + (group < all_rows % groups);
        int64_t share = takes_whole ? size : padded(size, cores) / cores;
        int64_t skipped = takes_whole ? 0 : core * share;
        int64_t rows = smaller(share, size - skipped);
        if (rows > 0) {
            replay_store(state, (first + skipped) * columns, rows * columns);
            state->passes += padded(rows, pass_rows) / pass_rows;
        }
    }
    if (core == 0) {
        state->ub_bytes = batch_bytes(state);
    }
}

static void run_rows(replay *state, int64_t core) {
    int64_t all_rows = replay_field(state, "rowLen");
    int64_t columns = replay_field(state, "colLen");
    int64_t cores = replay_field(state, "usedCoreNum");
    int64_t width = replay_field(state, "baseColLen");
    int64_t first = core * (all_rows / cores) + smaller(core, all_rows % cores);
    int64_t rows = all_rows / cores + (core < all_rows % cores);
    replay_store(state, first * columns, rows * columns);
    state->passes = rows * (padded(columns, width) / width);
    if (core == 0) {
        int64_t column_bytes = replay_field(state, "quantScaleIsEmpty") ? 29 : 33;
        state->ub_bytes =
            (replay_is(state, "short_rows") ? 42 : column_bytes) * width + padded(4 * rows, 32);
        int64_t parked = width < columns ? 4 * cores * columns : 0;
        cr_assert_eq(state->plan->workspaces[0], 16777216 + parked);
    }
}

/* A row of y has one element of scale, so the rows stand for both outputs. */
static void run_core(replay *state, int64_t core) {
    if (state->plan->size == 168) {
        run_batches(state, core);
    } else {
        run_rows(state, core);
    }
    replay_check_ub(state);
}

static tl_tensor scales(int64_t lines, int64_t columns) {
    return (tl_tensor){.dtype = TL_FLOAT32, .rank = 2, .shape = {lines, columns}};
}

static void draw(tl_platform *platform, tl_request *request) {
    bool has_groups = one_in(2);
    bool clamps = (has_groups || is_copy(request)) && one_in(4);
    int64_t groups = has_groups ? random_size(100) : 1;
    int64_t columns = random_size(20000);
    if (has_groups || clamps) {
        columns = one_in(3) ? 1024 * random_between(1, 2) : 32 * random_size(160);
    }
    int64_t rows = random_size(has_groups ? 5000 : 1000000000 / columns);
    move_to_910b(platform);
    request->input_count = has_groups ? 7 : 5;
    request->inputs[0] = (tl_tensor){.dtype = TL_INT32, .rank = 2, .shape = {rows, 2 * columns}};
    request->inputs[1] = scales(groups, 2 * columns);
    request->inputs[2] = one_in(4) ? (tl_tensor){0} : scales(rows, 1);
    request->inputs[4] = one_in(2) ? (tl_tensor){0} : scales(groups, columns);
    request->inputs[6] = (tl_tensor){.dtype = TL_INT64, .rank = 1, .shape = {groups}};
    tl_set_attr(request, "quant_mode", tl_string("dynamic"));
    tl_set_attr(request, "swiglu_mode", tl_integer(clamps));
}

static const replay_suite SUITES[] = {
    {"DequantSwigluQuant", draw, run_core, "elements_uncovered"},
    {"DequantSwigluQuantVllm", draw, run_core, "elements_uncovered"},
};

Test(dequant_swiglu_quant, replay_stores_each_element_once) {
    replay_drawn_requests(&SUITES[0], 1500);
    replay_drawn_requests(&SUITES[1], 1500);
}

Test(dequant_swiglu_quant, extreme_requests_add_up) {
    try_extreme_requests(&SUITES[0], 1000);
    try_extreme_requests(&SUITES[1], 1000);
}
