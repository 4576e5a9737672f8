/* MoeTokenUnpermute's kernel, replayed from its plans' fields. */
#include "run_replay.h"

static int64_t allocated_bytes(const replay *state) {
    const tl_request *request = state->request;
    int64_t bytes = tl_dtype_bits(request->inputs[0].dtype) / 8;
    int64_t width = padded(replay_field(state, "hidden_splited_length"), 512);
    int64_t entries = replay_field(state, "tokens_splited_length") * replay_field(state, "top_k");
    int64_t total = (replay_field(state, "buffer_num") + 1) * bytes * width +
                    (bytes == 2 ? 8 * width + 256 : 0) + padded(4 * entries, 32);
    if (request->input_count == 3) {
        total += padded(4 * entries, 32);
        total += request->inputs[2].dtype == TL_FLOAT32 ? 0 : padded(2 * entries, 32);
    }
    return total;
}

static void run_core(replay *state, int64_t core) {
    int64_t longer_cores = replay_field(state, "tokens_core_remain");
    int64_t first = core * replay_field(state, "tokens_core_length") + smaller(core, longer_cores);
    int64_t tokens =
        replay_field(state, "tokens_splited_num") * replay_field(state, "tokens_splited_length") +
        replay_field(state, "tokens_splited_remain") + (core < longer_cores);
    int64_t slices = replay_field(state, "hidden_splited_num");
    int64_t rest = replay_field(state, "hidden_splited_remain");
    int64_t stored = slices * replay_field(state, "hidden_splited_length") + rest;
    /* Rows join into one run only if the slices make up a row. */
    cr_assert_eq(stored, replay_field(state, "hidden_size"));
    replay_store(state, first * stored, tokens * stored);
    state->passes = tokens * (slices + (rest > 0));
    if (core == 0) {
        state->ub_bytes = allocated_bytes(state);
        replay_check_ub(state);
    }
}

static void draw(tl_platform *platform, tl_request *request) {
    static const tl_dtype DTYPES[] = {TL_FLOAT16, TL_FLOAT16, TL_FLOAT32, TL_BFLOAT16};
    if (platform->arch != 2002) {
        move_to_910b(platform);
    }
    int64_t last_dtype = platform->arch == 2002 ? 2 : 3;
    int64_t columns = platform->arch == 2002 ? 128 * random_between(1, 80) : random_size(100000);
    int64_t tokens = random_size(4000000);
    request->input_count = one_in(4) ? 2 : 3;
    int64_t top_k = request->input_count == 2 ? 1 : random_size(512);
    request->inputs[0] = (tl_tensor){.dtype = DTYPES[random_between(0, last_dtype)],
                                     .rank = 2,
                                     .shape = {one_in(8) ? 0 : tokens * top_k, columns}};
    request->inputs[1] = (tl_tensor){.dtype = TL_INT32, .rank = 1, .shape = {tokens * top_k}};
    request->inputs[2] = (tl_tensor){
        .dtype = DTYPES[random_between(0, last_dtype)], .rank = 2, .shape = {tokens, top_k}};
}

static const replay_suite UNPERMUTE = {"MoeTokenUnpermute", draw, run_core, "elements_uncovered"};

Test(moe_unpermute, replay_stores_each_element_once) {
    replay_drawn_requests(&UNPERMUTE, 3000);
}

Test(moe_unpermute, extreme_requests_add_up) {
    try_extreme_requests(&UNPERMUTE, 2000);
}

Test(moe_unpermute, repair_leaves_room_for_padding_even_without_rows) {
    tl_target target = chip("Ascend310P3", 0, 0);
    tl_request request = {
        .op = tl_find_op("MoeTokenUnpermute"),
        .target = &target,
        .input_count = 3,
        .inputs = {{.dtype = TL_FLOAT16, .rank = 2, .shape = {0, 10240}},
                   {.dtype = TL_INT32, .rank = 1, .shape = {160000}},
                   {.dtype = TL_FLOAT16, .rank = 2, .shape = {80000, 2}}},
    };
    tl_task task;
    tl_plan plan;
    must_plan(&request, &task, &plan);
    cr_assert(has_finding(&plan.repaired, "ub_overflow"));
    int64_t list_room = target.platform.ub_size - 96 - 256 - INT64_C(10240) * 18;
    cr_assert_eq(field(&plan, "tokens_splited_length"), list_room / 20);
}
