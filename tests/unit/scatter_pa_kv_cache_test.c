/* ScatterPaKvCache's kernels, replayed from their plans' fields. */
#include "run_replay.h"

/* The cache has exactly one slot for each token, and token i goes to slot i. */
static void run_core(replay *state, int64_t core) {
    const tl_tensor *inputs = state->request->inputs;
    int64_t heads = replay_field(state, "numHead");
    int64_t key_elements = heads * replay_field(state, "kHeadSize");
    int64_t key_bytes = key_elements * tl_dtype_bits(inputs[0].dtype) / 8;
    int64_t value_bytes =
        heads * replay_field(state, "vHeadSize") * tl_dtype_bits(inputs[3].dtype) / 8;
    int64_t room = replay_field(state, "ubSize");
    bool whole = replay_is(state, "whole_token") || replay_is(state, "nz_whole_token");
    state->ub_bytes = replay_is(state, "nz_whole_token") ? key_bytes + value_bytes : room;
    cr_assert(room <= state->platform->ub_size && (!whole || key_bytes + value_bytes <= room));

    int64_t share = replay_field(state, "blockFactor");
    bool is_last = core == replay_field(state, "usedCoreNum") - 1;
    int64_t tokens = is_last ? replay_field(state, "tailBlockFactor") : share;
    int64_t half = room / 2;
    replay_store(state, core * share * key_elements, tokens * key_elements);
    state->passes =
        tokens * (whole ? 1 : (padded(key_bytes, half) + padded(value_bytes, half)) / half);
}

static void draw(tl_platform *platform, tl_request *request) {
    static const tl_dtype DTYPES[] = {TL_FLOAT16, TL_BFLOAT16, TL_INT8};
    if (platform->arch != 2201) {
        *platform = *tl_find_platform("Ascend910B3");
    }
    bool nz = one_in(2);
    int64_t pages = random_size(300);
    int64_t page_size = random_size(128);
    int64_t heads = random_size(256);
    tl_dtype dtype = PICK(DTYPES);
    request->input_count = 5;
    request->inputs[2] = (tl_tensor){.dtype = TL_INT32, .rank = 1, .shape = {pages * page_size}};
    for (int source = 0; source <= 3; source += 3) {
        int64_t piece = 256 / tl_dtype_bits(dtype);
        int64_t size = nz ? piece * random_size(64) : random_size(1024);
        request->inputs[source] =
            (tl_tensor){dtype, TL_ND, 3, .shape = {pages * page_size, heads, size}};
        request->inputs[source + 1] =
            nz ? (tl_tensor){dtype, TL_ND, 5,
                             .shape = {pages, heads, size / piece, page_size, piece}}
               : (tl_tensor){dtype, TL_ND, 4, .shape = {pages, page_size, heads, size}};
        dtype = nz && one_in(2) ? TL_FLOAT16 : dtype;
    }
    tl_set_attr(request, "cache_mode", tl_string(nz ? "PA_NZ" : "Norm"));
}

static const replay_suite SCATTER = {"ScatterPaKvCache", draw, run_core, "elements_uncovered"};

Test(scatter_pa_kv_cache, replay_copies_each_token_once) {
    replay_drawn_requests(&SCATTER, 600);
}
