/* The kernels of AddRmsNormQuant and AddRmsNormDynamicQuant, replayed from their plans' fields. */
#include "repaired_vectors.h"
#include "run_replay.h"

static void allocate(replay *state, int64_t bytes) {
    state->ub_bytes = bytes;
    if (bytes > state->platform->ub_size + (state->platform->arch == 2201 ? 256 : 0)) {
        replay_fault(state, "ub_overflow");
    }
}

static void allocate_static(replay *state, int64_t buffer, int64_t columns) {
    int64_t beta = replay_field(state, "hasBeta");
    int64_t second = replay_field(state, "hasScales2");
    int64_t second_zeros = replay_field(state, "hasZeroPoints2");
    if (!replay_is(state, "row_per_core")) {
        int64_t optional =
            2 * beta + 4 * replay_field(state, "hasZeroPoints1") + 10 * second + 4 * second_zeros;
        allocate(state, replay_is(state, "split_row") ? (20 + optional) * buffer + 2560
                                                      : (18 + optional) * buffer + 256);
        return;
    }
    int64_t work = 195584 - 4 * buffer * (beta + second + second_zeros);
    if (12 * buffer + 4 * columns > work) {
        replay_fault(state, "ub_overflow");
        work = 12 * buffer + 4 * columns;
    }
    allocate(state, work + 4 * buffer * ((beta || second) + second + second_zeros));
}

static void run_static_core(replay *state, int64_t core) {
    int64_t all_rows = replay_field(state, "numRow");
    int64_t columns = replay_field(state, "numCol");
    int64_t buffer = replay_field(state, "ubFactor");
    int64_t pass_rows = replay_field(state, "rowFactor");
    int64_t first = core * replay_field(state, "blockFactor");
    int64_t rows = smaller(replay_field(state, "blockFactor"), all_rows - first);
    int64_t scale_bytes = tl_dtype_bits(state->request->inputs[3].dtype) / 8;
    bool block_stores = state->platform->arch == 2002;
    cr_assert(replay_is(state, "split_row") || columns <= buffer);
    cr_assert(!replay_is(state, "row_per_core") || rows == 1);
    allocate_static(state, buffer, columns);
    for (int64_t row = first; row < first + rows; row++) {
        state->passes += (row - first) % pass_rows == 0;
        for (int64_t column = 0; column < columns; column += buffer) {
            int64_t length = smaller(buffer, columns - column);
            replay_store(state, row * columns + column, length);
            if (block_stores && length < 32 && row + 1 < all_rows) {
                replay_fault(state, "rows_overlap");
            }
            if (!block_stores && length * scale_bytes > UINT16_MAX) {
                replay_fault(state, "transfer_truncated");
            }
        }
    }
}

static void run_dynamic_slices(replay *state, int64_t first, int64_t rows, int64_t columns) {
    int64_t slice = replay_field(state, "lastDimSliceLen");
    int64_t whole_slices = replay_field(state, "lastDimLoopNum");
    int64_t tail = replay_field(state, "lastDimSliceLenTail");
    int64_t parked_rows =
        replay_field(state, "smoothNum1") && replay_field(state, "smoothNum2") ? 2 : 1;
    cr_assert(tail > 0 && tail <= slice);
    cr_assert_geq(state->plan->workspaces[0] - 16777216,
                  4 * parked_rows * columns * state->plan->block_dim);
    allocate(state, 22 * slice + 64);
    for (int64_t row = first; row < first + rows; row++, state->passes++) {
        for (int64_t index = 0; index <= whole_slices; index++) {
            replay_store(state, row * columns + index * slice, index < whole_slices ? slice : tail);
        }
    }
}

static void run_dynamic_core(replay *state, int64_t core) {
    bool last_core = core == replay_field(state, "useCore") - 1;
    int64_t first = core * replay_field(state, "firstDimPerCore");
    int64_t rows = replay_field(state, last_core ? "firstDimPerCoreTail" : "firstDimPerCore");
    int64_t columns = replay_field(state, "numLastDim");
    if (replay_is(state, "split_row")) {
        run_dynamic_slices(state, first, rows, columns);
        return;
    }
    int64_t row_length = replay_field(state, "numLastDimAligned");
    int64_t pass_rows = replay_field(state, "firstDimPerLoop");
    int64_t weights = (6 + 2 * replay_field(state, "betaFlag")) * row_length;
    cr_assert_leq(columns, row_length);
    allocate(state,
             16 * pass_rows * row_length +
                 (replay_is(state, "multi_row") ? weights + 8 * padded(pass_rows, 8) : 1024));
    for (int64_t row = 0; row < rows; row += pass_rows, state->passes++) {
        replay_store(state, (first + row) * columns, smaller(pass_rows, rows - row) * columns);
    }
}

static void set_rows(tl_request *request, tl_dtype dtype, int64_t columns) {
    int64_t rows = random_size(smaller(2000, 30000000 / columns));
    request->input_count = 3;
    request->inputs[0] = request->inputs[1] =
        (tl_tensor){.dtype = dtype, .rank = 2, .shape = {rows, columns}};
    request->inputs[2] = (tl_tensor){.dtype = dtype, .rank = 1, .shape = {columns}};
}

static void add_weight(tl_request *request, bool wanted, const char *name, tl_dtype dtype) {
    tl_tensor weight = request->inputs[2];
    weight.dtype = dtype;
    cr_assert(!wanted || tl_set_input(request, name, weight));
}

static int64_t draw_columns(void) {
    return one_in(2) ? random_size(100000) : random_between(4000, 18000);
}

/* A little over a multiple of the vendor's slice with beta, and at times of the repair's too. */
static void draw_short_last_slice(tl_request *request) {
    int64_t slices = one_in(4) ? 215 : random_between(2, 5);
    set_rows(request, TL_FLOAT16, 9216 * slices + random_between(1, 40));
    add_weight(request, true, "scales1", TL_FLOAT32);
    add_weight(request, true, "beta", TL_FLOAT16);
}

static void draw_static(tl_platform *platform, tl_request *request) {
    if (platform->arch == 3510) {
        *platform = *tl_find_platform("Ascend910B3");
    }
    if (platform->arch == 2002 && one_in(8)) {
        draw_short_last_slice(request);
        return;
    }
    tl_dtype dtype = platform->arch == 2002 || one_in(2) ? TL_FLOAT16 : TL_BFLOAT16;
    tl_dtype scales = dtype == TL_BFLOAT16 && one_in(2) ? TL_BFLOAT16 : TL_FLOAT32;
    tl_dtype zero_points = scales == TL_BFLOAT16 ? TL_BFLOAT16 : TL_INT32;
    set_rows(request, dtype, draw_columns());
    add_weight(request, true, "scales1", scales);
    add_weight(request, one_in(3), "scales2", scales);
    add_weight(request, one_in(2), "zero_points1", zero_points);
    add_weight(request, one_in(3), "zero_points2", zero_points);
    add_weight(request, one_in(3), "beta", dtype);
}

/* The first quantisation is always on, as the replay follows y1. */
static void draw_dynamic(tl_platform *platform, tl_request *request) {
    if (platform->arch != 2201) {
        *platform = *tl_find_platform("Ascend910B3");
    }
    tl_dtype dtype = one_in(2) ? TL_FLOAT16 : TL_BFLOAT16;
    int64_t smooth_scales = random_between(0, 2);
    set_rows(request, dtype, draw_columns());
    add_weight(request, smooth_scales > 0, "smooth_scale1", dtype);
    add_weight(request, smooth_scales > 1, "smooth_scale2", dtype);
    add_weight(request, one_in(2), "beta", dtype);
    tl_set_attr(request, "output_mask",
                tl_booleans((bool[]){true, smooth_scales > 1}, one_in(2) ? 0 : 2));
    tl_set_attr(request, "dst_type", tl_integer(one_in(3) ? 29 : 2));
}

/* Neither has a finding for that, so it fails the test. */
static const char MISCOVER[] = "a row that is not stored once";
static const replay_suite STATIC = {"AddRmsNormQuant", draw_static, run_static_core, MISCOVER};
static const replay_suite DYNAMIC = {"AddRmsNormDynamicQuant", draw_dynamic, run_dynamic_core,
                                     MISCOVER};

Test(rms_norm_quant, replay_meets_exactly_the_findings) {
    replay_drawn_requests(&STATIC, 1500);
    replay_drawn_requests(&DYNAMIC, 1500);
}

Test(rms_norm_quant, extreme_requests_add_up) {
    try_extreme_requests(&STATIC, 1500);
    try_extreme_requests(&DYNAMIC, 1500);
}

static bool replay_repair(const tl_task *task, const tl_plan *plan) {
    tl_task both_on = *task;
    both_on.request.outputs[0] = task->request.inputs[0]; /* y1 is [1] where it is off */
    return replay_if_affordable(task->request.op == tl_find_op(STATIC.op) ? &STATIC : &DYNAMIC,
                                &both_on, plan);
}

Test(rms_norm_quant, repaired_vectors) {
    replay_repaired_vectors("add_rms_norm_quant", replay_repair);
}

Test(rms_norm_quant, every_faulty_plan_has_a_repair) {
    static const char *const CHIPS[] = {"Ascend910B2", "Ascend310P3"};
    int repaired = 0;
    for (int i = 0; i < 4000; i++) {
        const replay_suite *suite = one_in(3) ? &DYNAMIC : &STATIC;
        tl_target target =
            chip(suite == &STATIC ? PICK(CHIPS) : CHIPS[0], 0, 32 * (1023 + random_size(100000)));
        tl_request request = {.op = tl_find_op(suite->op), .target = &target, .policy = TL_SAFE};
        suite->draw(&target.platform, &request);
        tl_plan plan;
        tl_problem problem;
        if (tl_tile(&request, &plan, &problem)) {
            repaired += plan.is_repair;
        } else {
            cr_assert_str_eq(problem.rule->id, "row_too_short", "%s", problem.detail);
        }
    }
    cr_assert_gt(repaired, 500);
}
