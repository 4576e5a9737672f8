/* MoeInitRoutingV3's kernels, replayed from their plans' fields, with every pair local. */
#include "run_replay.h"
#include <string.h>

#define SORT "vbsComputeParamsOp"
#define COUNT "expertTokensCountTilingDataOp"
#define INDEX "srcToDstComputeParamsOp"
#define COPY "gatherOutComputeParamsOp"

static const tl_field *find(const tl_layout *layout, const char *name) {
    for (int i = 0; i < layout->field_count; i++) {
        if (strcmp(layout->fields[i].name, name) == 0) {
            return &layout->fields[i];
        }
    }
    cr_assert_fail("there is no field %s", name);
    return NULL;
}

static int64_t of_stage(const replay *state, const char *stage, const char *name) {
    const tl_field *outer = find(state->plan->layout, stage);
    return tl_read_field(find(outer->nested, name), state->plan->data + outer->offset, 0).integer;
}

static int64_t larger(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* The fields of a count of passes, of their size, and of the size of the last. */
typedef const char *const pass_fields[3];

static pass_fields PASSES[] = {
    {"perCoreLoops", "perCorePerLoopElements", "perCoreLastLoopElements"},
    {"lastCoreLoops", "lastCorePerLoopElements", "lastCoreLastLoopElements"},
};
static pass_fields COPY_PASSES[] = {
    {"perCoreIndicesLoops", "perCorePerLoopIndicesElements", "perCoreLastLoopIndicesElements"},
    {"lastCoreIndicesLoops", "lastCorePerLoopIndicesElements", "lastCoreLastLoopIndicesElements"},
};
static pass_fields SLICES = {"colsLoops", "perLoopCols", "lastLoopCols"};

static int64_t passed(const replay *state, const char *stage, pass_fields names) {
    int64_t size = of_stage(state, stage, names[1]);
    int64_t last = of_stage(state, stage, names[2]);
    cr_assert(last > 0 && last <= size, "%s.%s is %lld", stage, names[2], (long long)last);
    return (of_stage(state, stage, names[0]) - 1) * size + last;
}

/* These stages give expanded_row_idx and the counts, so each must meet each pair once. */
static void check_stage_takes_all_pairs(const replay *state, const char *stage) {
    int64_t cores = of_stage(state, stage, "needCoreNum");
    int64_t share = of_stage(state, stage, "perCoreElements");
    int64_t last = passed(state, stage, PASSES[1]);
    cr_assert(cores <= state->plan->block_dim && passed(state, stage, PASSES[0]) == share &&
                  last == of_stage(state, stage, "lastCoreElements") &&
                  (cores - 1) * share + last == replay_field(state, "n") * replay_field(state, "k"),
              "%s", stage);
}

static int64_t row_bytes(const replay *state, int64_t columns) {
    return padded(tl_dtype_bits(state->request->inputs[0].dtype) / 8 * columns, 32);
}

static int64_t quantising_bytes(const replay *state, int64_t columns, int64_t copies) {
    int64_t loaded = padded(columns, 256 / tl_dtype_bits(state->request->inputs[0].dtype));
    return 4 * copies * (copies == 2 ? larger(16, loaded) : loaded) +
           (copies + 1) * padded(4 * columns, 32) + padded(columns, 32) + 64;
}

static int64_t full_load_bytes(const replay *state, int64_t tokens) {
    int64_t columns = replay_field(state, "cols");
    int64_t bytes = 36 * padded(replay_field(state, "n") * replay_field(state, "k"), 32) +
                    padded(8 * replay_field(state, "actualExpertNum"), 32);
    if (replay_field(state, "quantMode") == 1) {
        return bytes + quantising_bytes(state, columns, 1);
    }
    return bytes + (replay_field(state, "ep") ? 1 : tokens) * row_bytes(state, columns) + 32;
}

static int64_t counting_bytes(const replay *state) {
    int64_t experts = replay_field(state, "actualExpertNum");
    int64_t line = 4 * padded(experts, 8);
    int64_t lines = line * (of_stage(state, COPY, "needCoreNum") + 2);
    int64_t tokens = of_stage(state, COPY, "perCoreIndicesElements");
    int64_t scale = 32 * replay_field(state, "isInputScale");
    if (replay_is(state, "counting_resident")) {
        return tokens * (row_bytes(state, replay_field(state, "cols")) + 96 + scale) +
               128 * padded(tokens, 8) + 3 * padded(tokens, 32) + lines + padded(8 * experts, 32);
    }
    int64_t kept = tokens * replay_field(state, "k") <= 2048 ? 16384 : 0;
    int64_t copy = 16416 + 2 * (row_bytes(state, of_stage(state, COPY, "perLoopCols")) + scale);
    return larger(line + larger(83456 - kept, copy), smaller(line + kept + lines, 195584));
}

static int64_t staged_bytes(const replay *state) {
    int64_t pass = larger(of_stage(state, SORT, "perCorePerLoopElements"),
                          of_stage(state, SORT, "lastCorePerLoopElements"));
    int64_t sort = replay_field(state, "ep") ? 32 * larger(6016, pass) : 24 * larger(8160, pass);
    int64_t width = of_stage(state, COPY, "perLoopCols");
    int64_t indices = padded(4 * of_stage(state, COPY, "perCorePerLoopIndicesElements"), 32);
    return larger(replay_is(state, "sort_one_core") ? 32 * padded(pass, 32) : sort,
                  replay_field(state, "quantMode") == 1
                      ? 4 * indices + quantising_bytes(state, width, 2)
                      : 2 * (indices + row_bytes(state, width) + 32));
}

static void allocate(replay *state, int64_t bytes) {
    state->ub_bytes = larger(state->ub_bytes, bytes);
    replay_check_ub(state);
}

static run count_pairs(replay *state, int64_t core) {
    int64_t k = replay_field(state, "k");
    int64_t share = of_stage(state, COPY, "perCoreIndicesElements");
    int64_t tokens = smaller(share, replay_field(state, "n") - core * share);
    bool is_resident = replay_is(state, "counting_resident");
    state->passes = is_resident ? 1 : tokens * of_stage(state, COPY, "colsLoops");
    if (core == 0) {
        allocate(state, counting_bytes(state));
    }
    return (run){core * share * k, tokens * k};
}

static run sort_pairs(replay *state, int64_t core) {
    bool is_last = core == of_stage(state, COPY, "needCoreNum") - 1;
    int64_t share = of_stage(state, COPY, "perCoreIndicesElements");
    if (replay_is(state, "full_load")) {
        int64_t k = replay_field(state, "k");
        run pairs = {core * share,
                     is_last ? of_stage(state, COPY, "lastCoreIndicesElements") : share};
        int64_t tokens = (pairs.first + pairs.count - 1) / k - pairs.first / k + 1;
        allocate(state, full_load_bytes(state, tokens));
        state->passes = 1;
        return pairs;
    }
    if (core == 0) {
        check_stage_takes_all_pairs(state, SORT);
        check_stage_takes_all_pairs(state, COUNT);
        check_stage_takes_all_pairs(state, INDEX);
        allocate(state, staged_bytes(state));
    }
    state->passes =
        of_stage(state, COPY, COPY_PASSES[is_last][0]) * of_stage(state, COPY, "colsLoops");
    return (run){core * share, passed(state, COPY, COPY_PASSES[is_last])};
}

static void run_core(replay *state, int64_t core) {
    if (replay_is(state, "empty")) {
        allocate(state, replay_field(state, "expertTokensNumFlag") *
                            padded(8 * replay_field(state, "expertCountElements"), 32));
        return;
    }
    if (core >= of_stage(state, COPY, "needCoreNum")) {
        return;
    }
    bool counts = replay_is(state, "counting_resident") || replay_is(state, "counting_streamed");
    run pairs = counts ? count_pairs(state, core) : sort_pairs(state, core);
    int64_t rows = smaller(pairs.count, replay_field(state, "activeNum") - pairs.first);
    int64_t columns = replay_field(state, "cols");
    cr_assert(core > 0 || passed(state, COPY, SLICES) == columns);
    if (rows > 0) {
        replay_store(state, pairs.first * columns, rows * columns);
    }
}

static void draw(tl_platform *platform, tl_request *request) {
    static const tl_dtype DTYPES[] = {TL_FLOAT16, TL_BFLOAT16, TL_FLOAT32, TL_INT8};
    move_to_910b(platform);
    bool quantises = one_in(3);
    int64_t tokens = one_in(30) ? 0 : random_size(100000);
    int64_t top_k = one_in(2) ? 8 : random_size(100);
    int64_t columns = random_size(100000);
    int64_t experts = random_size(10240);
    int64_t local = one_in(2) ? experts : random_size(experts);
    int64_t dtype = random_between(0, quantises ? 2 : 3);
    if (one_in(12)) { /* UB holds the vendor's guess at a core's rows, but not a row more */
        int64_t guess = random_between(2, 4);
        platform->vector_cores = random_between(3, 8);
        tokens = platform->vector_cores * (guess - 1) + 1;
        top_k = random_between(9, 20);
        columns = 16 * platform->ub_size / (2 * guess + 1) / tl_dtype_bits(DTYPES[dtype]);
        local = experts;
    } else if (one_in(12)) { /* four cores fill a pass of the sort each, and a little is left */
        platform->vector_cores = 4;
        platform->ub_size = INT64_C(32) * (6144 + 4);
        tokens = INT64_C(4) * 6144 + random_between(1, 32);
        top_k = 1;
    }
    request->input_count = one_in(2) ? 2 : 3;
    request->inputs[0] = (tl_tensor){.dtype = DTYPES[dtype], .rank = 2, .shape = {tokens, columns}};
    request->inputs[1] = (tl_tensor){.dtype = TL_INT32, .rank = 2, .shape = {tokens, top_k}};
    request->inputs[2] = (tl_tensor){.dtype = TL_FLOAT32,
                                     .rank = quantises ? 2 : 1,
                                     .shape = {quantises ? local : tokens, columns}};
    tl_set_attr(request, "active_num", tl_integer(one_in(3) ? random_size(100000) : -1));
    tl_set_attr(request, "expert_num", tl_integer(experts));
    tl_set_attr(request, "expert_tokens_num_type", tl_integer(!one_in(4)));
    tl_set_attr(request, "expert_tokens_num_flag", tl_boolean(!one_in(4)));
    tl_set_attr(request, "quant_mode", tl_integer(quantises ? 1 : -1));
    tl_set_attr(request, "active_expert_range", tl_integers((int64_t[]){0, local}, 2));
}

static const replay_suite ROUTING = {"MoeInitRoutingV3", draw, run_core, "elements_uncovered"};

Test(moe_routing, replay_takes_each_pair_once) {
    replay_drawn_requests(&ROUTING, 2000);
}

Test(moe_routing, extreme_requests_add_up) {
    try_extreme_requests(&ROUTING, 1500);
}
