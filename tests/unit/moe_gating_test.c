/* MoeGatingTopK's kernels, replayed from their plans' fields. */
#include "run_replay.h"

static int64_t allocated_bytes(const replay *state) {
    int64_t widening = state->request->inputs[0].dtype == TL_FLOAT32 ? 1 : 2;
    int64_t chosen = padded(replay_field(state, "k"), 8);
    int64_t groups = replay_field(state, "groupCount");
    if (replay_is(state, "eight_groups")) {
        return 5120 * widening + 8 * chosen + 2048 + 10752;
    }
    if (replay_is(state, "grouped")) {
        int64_t row = groups * replay_field(state, "perGroupExpertCountAlign");
        return (8 * widening + 64) * row + 12 * chosen + 8 * padded(groups, 32);
    }
    return (8 * widening + 48) * padded(replay_field(state, "expertCount"), 32) + 12 * chosen;
}

/* A row gives a row of each output, so the rows of y stand for all three. */
static void run_core(replay *state, int64_t core) {
    int64_t k = replay_field(state, "k");
    int64_t share = replay_field(state, "perCoreRowCount");
    bool is_last = core == replay_field(state, "needCoreNum") - 1;
    state->passes = is_last ? replay_field(state, "lastCoreRowCount") : share;
    replay_store(state, core * share * k, state->passes * k);
    if (core == 0) {
        state->ub_bytes = allocated_bytes(state);
        replay_check_ub(state);
    }
}

static void draw(tl_platform *platform, tl_request *request) {
    static const tl_dtype DTYPES[] = {TL_FLOAT16, TL_BFLOAT16, TL_FLOAT32};
    bool like_deepseek = one_in(4);
    int64_t groups = like_deepseek ? 8 : random_size(64);
    int64_t size = like_deepseek ? 32 : random_size(2048 / groups);
    int64_t kept = like_deepseek ? 4 : random_between(1, groups);
    tl_dtype dtype = PICK(DTYPES);
    move_to_910b(platform);
    request->input_count = one_in(3) ? 1 : 2;
    request->inputs[0] =
        (tl_tensor){.dtype = dtype, .rank = 2, .shape = {random_size(100000), groups * size}};
    request->inputs[1] = (tl_tensor){.dtype = dtype, .rank = 1, .shape = {groups * size}};
    tl_set_attr(request, "k", tl_integer(random_size(kept * size)));
    tl_set_attr(request, "k_group", tl_integer(kept));
    tl_set_attr(request, "group_count", tl_integer(groups));
    tl_set_attr(request, "group_select_mode", tl_integer(size > 1 && !one_in(3)));
    tl_set_attr(request, "norm_type", tl_integer(!one_in(3)));
}

static const replay_suite GATING = {"MoeGatingTopK", draw, run_core, "elements_uncovered"};

Test(moe_gating, replay_stores_each_element_once) {
    cr_assert_eq(replay_and_count_repairs(&GATING, 2000), 0, "no plan depends on UB");
}

Test(moe_gating, extreme_requests_add_up) {
    try_extreme_requests(&GATING, 2000);
}
