/* The kernels of the unary operators and of Cast, replayed from their plans' fields. */
#include "row_replay.h"

#include <string.h>

/* The two longest kinds of struct spell the passes out. */
static void run_counted_passes(replay *state, int64_t core) {
    bool is_last = core == state->plan->block_dim - 1;
    int64_t passes = replay_field(state, is_last ? "ubLoopOfTailBlock" : "ubLoopOfFormerBlock");
    int64_t tail = replay_field(state, is_last ? "ubTailOfTailBlock" : "ubTailOfFormerBlock");
    int64_t pass = replay_field(state, "ubFormer");
    int64_t first = core * replay_field(state, "blockFormer");
    for (; state->passes < passes; state->passes++) {
        replay_store(state, first + state->passes * pass,
                     state->passes == passes - 1 ? smaller(tail, pass) : pass);
    }
}

static void run_own_share(replay *state, int64_t core, int64_t elements, int64_t multiple) {
    int64_t share = padded(pieces_of(elements, replay_field(state, "coreNum")), multiple);
    replay_share(state, core * share, smaller(elements, (core + 1) * share),
                 replay_field(state, "ubFormer"));
}

static void run_unary(replay *state, int64_t core) {
    if (core == 0) {
        replay_buffers(state, formula_bytes(state, 4, replay_field(state, "ubFormer")));
    }
    if (state->plan->size >= 64) {
        run_counted_passes(state, core);
    } else {
        run_own_share(state, core, replay_field(state, "dim0"), 512);
    }
}

static void draw_x(tl_platform *platform, tl_request *request) {
    draw_row(platform, request);
    request->input_count = 1;
    request->inputs[0].dtype = draw_dtype(request->op->supports[0].dtypes);
    draw_shape(&request->inputs[0], (int)random_between(1, 4), 4000000);
}

static void draw_unary(tl_platform *platform, tl_request *request) {
    draw_x(platform, request);
    for (int i = 0; i < request->op->attr_count; i++) {
        const tl_attr *attr = &request->op->attrs[i];
        request->attrs[i] = attr->choices != NULL
                                ? tl_string(attr->choices[random_between(0, 1)].name)
                                : request->op->example->attrs[i];
    }
}

static const replay_suite UNARY = {"Relu", draw_unary, run_unary, "elements_uncovered"};

Test(elementwise, replay_stores_each_element_once) {
    replay_rows(&UNARY, 2000);
}

Test(elementwise, extreme_requests_add_up) {
    try_extreme_requests(&UNARY, 1000);
}

static void draw_cast(tl_platform *platform, tl_request *request) {
    static const int64_t NUMBERS[] = {0, 1, 2, 3, 4, 6, 9, 12, 27};
    draw_x(platform, request);
    tl_set_attr(request, "dst_type", tl_integer(PICK(NUMBERS)));
}

static void run_cast(replay *state, int64_t core) {
    int64_t pass = replay_field(state, "ubFormer");
    int64_t from = bytes_of(&state->request->inputs[0]);
    int64_t to = bytes_of(&state->request->outputs[0]);
    int64_t extra = 0;
    if (replay_is(state, "to_bool")) {
        extra = pass + padded(pieces_of(pass, 8), 32);
    } else if (replay_is(state, "two_step")) {
        /* Bytes become floats through float16. Every other detour is 32 bits wide. */
        tl_dtype y = state->request->outputs[0].dtype;
        extra = pass * (from == 1 && (y == TL_FLOAT32 || y == TL_BFLOAT16) ? 2 : 4);
    }
    replay_buffers(state, 2 * pass * (from + to) + extra);
    run_own_share(state, core, replay_field(state, "shapeSize"), 8);
}

static const replay_suite CAST = {"Cast", draw_cast, run_cast, "elements_uncovered"};

Test(cast, replay_stores_each_element_once) {
    replay_rows(&CAST, 1000);
}

Test(cast, extreme_requests_add_up) {
    try_extreme_requests(&CAST, 1000);
}

static int64_t local_memory_of(const char *name, int64_t ub_size) {
    tl_target target = chip("Ascend950PR_9599", 0, ub_size);
    tl_request request = *tl_find_op(name)->example;
    request.op = tl_find_op(name);
    request.target = &target;
    tl_task task;
    tl_plan plan;
    must_plan(&request, &task, &plan);
    return plan.local_memory_size;
}

/* The vectors do not record it. */
Test(elementwise, local_memory_is_set_where_the_vendor_sets_it) {
    cr_expect_eq(local_memory_of("Sin", 0), 221184);
    cr_expect_eq(local_memory_of("Cos", 200000), 167232);
    cr_expect_eq(local_memory_of("Mul", 0), 221184);
    cr_expect_eq(local_memory_of("Tanh", 0), 0);
    cr_expect_eq(local_memory_of("Add", 0), 0);
}

Test(elementwise, an_element_under_a_byte_counts_as_one_towards_the_limit) {
    tl_target target = chip("Ascend950PR_9599", 0, 0);
    tl_request request = {.op = tl_find_op("Relu"),
                          .target = &target,
                          .input_count = 1,
                          .inputs = {{.dtype = TL_INT4, .rank = 2, .shape = {2, 1LL << 52}}}};
    tl_plan plan;
    tl_problem problem;
    cr_assert_not(tl_tile(&request, &plan, &problem));
    cr_expect_str_eq(problem.rule->id, "shape_too_large");
}

Test(elementwise, a_wrong_key_is_refused_with_the_long_ones) {
    tl_target target = chip("Ascend950PR_9599", 0, 0);
    tl_dump dump = {.op = tl_find_op("Sigmoid"), .target = &target, .tiling_key = 100, .text = ""};
    tl_decoded decoded;
    tl_problem problem;
    cr_assert_not(tl_decode(&dump, &decoded, &problem));
    cr_expect_not_null(strstr(problem.detail, "300000000000100 for float32"), "%s", problem.detail);
}
