/* ApplyRotaryPosEmb's kernels, replayed from their plans' fields. */
#include "run_replay.h"

/* A pass computes its tokens in steps, of which the last has a count of its own. */
static void run_pass(replay *state, int64_t *offset, int64_t tokens, const char *full_steps,
                     const char *last_step) {
    int64_t step = replay_field(state, "comBatchBB");
    int64_t last = replay_field(state, last_step);
    int64_t heads = replay_field(state, "qkcNum");
    int64_t head_bytes = 32 * replay_field(state, "dstRepSBr");
    cr_assert(replay_field(state, full_steps) * step + last == tokens && last <= step &&
              tokens * heads * head_bytes <= replay_field(state, "qPart1Ub") &&
              step * heads * head_bytes <= replay_field(state, "q2q1Part1Ub"));
    int64_t elements = tokens * replay_field(state, "qcNum") * replay_field(state, "qDim3");
    replay_store(state, *offset, elements);
    *offset += elements;
    state->passes++;
}

static void run_core(replay *state, int64_t core) {
    bool single = replay_is(state, "token_per_core");
    bool widens = state->request->inputs[0].dtype == TL_BFLOAT16;
    state->ub_bytes = (single ? 2 : 3) * replay_field(state, "qPart1Ub") +
                      (single ? 2 : 4) * replay_field(state, "cosPart1Ub") +
                      2 * replay_field(state, "q2q1Part1Ub") +
                      (widens ? 2 : 0) * replay_field(state, "sin1UbSize");
    int64_t offset = core * replay_field(state, "qCoreOffset");
    if (core == 0) {
        cr_assert(state->ub_bytes <=
                  state->platform->ub_size + (state->platform->arch == 2201 ? 256 : 0));
    }
    if (single) {
        replay_store(state, offset, replay_field(state, "qcNum") * replay_field(state, "qDim3"));
        state->passes++;
        return;
    }
    bool is_last = core == replay_field(state, "useCoreNum") - 1;
    for (int64_t left = replay_field(state, is_last ? "lastCLTimes" : "preCLTimes"); left > 0;
         left--) {
        run_pass(state, &offset, replay_field(state, "preCBatchB"), "preCBBTimes", "comBatchBBL");
    }
    if (is_last) {
        run_pass(state, &offset, replay_field(state, "lastCBatchL"), "preCLLTimes", "comBatchLLL");
    } else {
        run_pass(state, &offset, replay_field(state, "preCBatchL"), "preCBLTimes", "comBatchBLL");
    }
}

static void draw(tl_platform *platform, tl_request *request) {
    static const tl_dtype DTYPES[] = {TL_FLOAT16, TL_FLOAT32, TL_BFLOAT16};
    if (platform->arch == 3510) {
        *platform = *tl_find_platform("Ascend910B3");
    }
    tl_dtype dtype = DTYPES[random_between(0, platform->arch == 2201 ? 2 : 1)];
    int64_t tokens = random_size(400);
    int64_t size = one_in(3) ? 64 : 128;
    int64_t rotated = one_in(3) ? 64 : size;
    request->input_count = 4;
    for (int i = 0; i < 4; i++) {
        request->inputs[i] =
            (tl_tensor){.dtype = dtype,
                        .rank = 3,
                        .shape = {tokens, i < 2 ? random_size(64) : 1, i < 2 ? size : rotated}};
    }
    tl_set_attr(request, "layout", tl_integer(4));
}

static const replay_suite ROPE = {"ApplyRotaryPosEmb", draw, run_core, "elements_uncovered"};

Test(apply_rotary_pos_emb, replay_rotates_each_token_once) {
    replay_drawn_requests(&ROPE, 500);
}

Test(apply_rotary_pos_emb, extreme_requests_add_up) {
    try_extreme_requests(&ROPE, 1000);
}
