/* The kernels of DynamicQuant and DynamicQuantV2, replayed from their plans' fields. */
#include "repaired_vectors.h"
#include "run_replay.h"

#include <string.h>

typedef struct {
    bool regbase, batch, splits;
    int64_t columns, chunk, smooths;
    int64_t statistics;            /* for each row: a scale, or an offset too */
    int64_t first;                 /* the core's first element */
    int64_t rows, pass_rows, span; /* `span` is what it takes of each row */
} kernel;

static void take_slice(const replay *state, int64_t core, kernel *own) {
    int64_t slices = replay_field(state, "headCoreNum");
    int64_t long_slices = smaller(core % slices, replay_field(state, "multiRowNumHeadCore"));
    own->first = (uint32_t)(core / slices * own->columns) +
                 long_slices * replay_field(state, "rowPerHeadCore") +
                 (core % slices - long_slices) * replay_field(state, "rowPerTailCore");
    bool is_long = core % slices < replay_field(state, "multiRowNumHeadCore");
    own->span = replay_field(state, is_long ? "rowPerHeadCore" : "rowPerTailCore");
    own->rows = own->pass_rows = 1;
}

static void take_rows(const replay *state, int64_t core, kernel *own) {
    int64_t heads = replay_field(state, own->batch ? "numHeadCore" : "headCoreNum");
    int64_t longer = replay_field(state, "rowPerHeadCore");
    int64_t shorter =
        replay_is(state, "multi_row") ? longer - 1 : replay_field(state, "rowPerTailCore");
    own->pass_rows =
        replay_field(state, core < heads ? "multiRowNumHeadCore" : "multiRowNumTailCore");
    if (own->batch) {
        own->pass_rows = replay_field(state, "numCopyRow");
        longer = own->pass_rows * replay_field(state, "numHeadTimes");
        shorter = own->pass_rows * replay_field(state, "numTailTimes");
    }
    own->rows = (core < heads ? longer : shorter) +
                (core == state->plan->block_dim - 1 ? replay_field(state, "numLastTailRow") : 0);
    own->span = own->columns;
    int64_t of_heads = smaller(core, heads) * longer * own->columns;
    int64_t of_tails = (core - smaller(core, heads)) * shorter * own->columns;
    own->first = own->regbase || own->batch ? (int64_t)(uint32_t)of_heads + (uint32_t)of_tails
                                            : of_heads + of_tails;
}

/* A classic split kernel's buffers, but for its scales. */
static int64_t chunk_bytes(const replay *state, const kernel *own) {
    return replay_is(state, "split_row")
               ? (14 + 4 * own->smooths) * own->chunk + 32
               : 13 * own->chunk + 4 * replay_field(state, "alignGroupNum") + 32;
}

static int64_t room_for_scales(const replay *state, const kernel *own) {
    return (replay_field(state, "ubSize") - 1024 - chunk_bytes(state, own)) / 32 * 8 /
           own->statistics;
}

static int64_t split_ub_bytes(const replay *state, const kernel *own) {
    if (own->batch) {
        return 2 * 65536 + 32768 + 32 + 8192;
    }
    if (own->regbase) {
        int64_t scratch = own->statistics == 2 ? 3072 : 1024;
        return (6 + 4 * own->smooths) * own->chunk + 512 * own->statistics +
               (replay_is(state, "regbase_shared_row") ? scratch : 0);
    }
    return chunk_bytes(state, own) +
           4 * own->statistics * smaller(padded(own->rows, 8), room_for_scales(state, own));
}

static int64_t whole_ub_bytes(const replay *state, const kernel *own) {
    int64_t rows = own->pass_rows;
    int64_t elements = rows * own->columns;
    if (own->batch) {
        return 5 * elements + 4 * rows + 2 * own->columns;
    }
    if (replay_is(state, "fixed_width")) {
        return 9 * elements + 4 * own->columns * own->smooths + 576;
    }
    if (replay_is(state, "multi_row")) {
        return 11 * padded(elements, 32) + 4 * own->smooths * padded(own->columns, 32) + 2368;
    }
    int64_t input = 2 * padded(own->columns, 16);
    int64_t output = padded(own->columns, state->request->outputs[0].dtype == TL_INT4 ? 64 : 32);
    int64_t queues = rows * (input + output) + 4 * own->statistics * padded(rows, 8);
    if (own->regbase) {
        return (int64_t)(state->plan->tiling_key % 2 + 1) * (queues + input * own->smooths);
    }
    return queues + (replay_is(state, "double_buffer") ? rows * input : 0) +
           3 * input * own->smooths + 4 * replay_field(state, "alignGroupNum") + 2 * input +
           4 * padded(own->columns, 64) + 512;
}

/*
 * Each whole step of 64 elements is folded into the first, 255 to an instruction. The second
 * instruction has the right count, but starts one step early.
 */
static bool fold_misses_a_step(int64_t columns) {
    int64_t steps = columns / 64;
    int64_t first_count = smaller(steps - 1, 255);
    int64_t second_count = steps - 1 - first_count;
    int64_t reached = second_count > 0 ? first_count + second_count : 1 + first_count;
    return reached < steps;
}

/* The asymmetric kernels use other instructions. */
static void compute_symmetric(replay *state, const kernel *own) {
    bool double_buffer = replay_is(state, "double_buffer");
    bool plain_float16 = state->request->inputs[0].dtype == TL_FLOAT16 && !own->smooths;
    if ((replay_is(state, "single_buffer") || (double_buffer && !plain_float16)) &&
        fold_misses_a_step(own->columns)) {
        replay_fault(state, "wrong_scale");
    }
    if (own->batch && own->splits && own->rows > 1 && own->columns * 2 / 32 - 1 > UINT16_MAX) {
        replay_fault(state, "wrong_scale");
    }
    if (double_buffer && padded(own->columns, 64) / 64 > UINT8_MAX) {
        replay_fault(state, "elements_uncovered");
    }
}

static void compute(replay *state, const kernel *own) {
    if (own->statistics == 1) {
        compute_symmetric(state, own);
    }
    if (own->splits && !own->regbase && !own->batch &&
        4 * smaller(own->rows, room_for_scales(state, own)) > UINT16_MAX) {
        replay_fault(state, "elements_uncovered");
    }
}

static void store_chunks(replay *state, const kernel *own) {
    int64_t longest =
        replay_field(state, "innerLoopTimes") * own->chunk + replay_field(state, "innerLoopTail");
    int64_t span = replay_is(state, "regbase_shared_row") ? smaller(own->span, longest) : longest;
    for (int64_t row = 0; row < own->rows; row++) {
        for (int64_t column = 0; column < span; column += own->chunk) {
            replay_store(state, own->first + row * own->columns + column,
                         smaller(own->chunk, span - column));
            state->passes++;
        }
    }
}

static void store_whole_rows(replay *state, const kernel *own) {
    for (int64_t row = 0; row < own->rows; row += own->pass_rows) {
        replay_store(state, own->first + row * own->columns,
                     smaller(own->pass_rows, own->rows - row) * own->columns);
        state->passes++;
    }
}

/* Before it looks at its rows, a kernel counts its passes or fetches its first chunk. */
static void start_without_rows(replay *state, const kernel *own) {
    if (replay_is(state, "split_row")) {
        replay_fault(state, "out_of_bounds");
    } else if (!own->splits && !own->batch && !replay_is(state, "multi_row") &&
               own->pass_rows == 0) {
        replay_fault(state, "division_by_zero");
    }
}

static void run_core(replay *state, int64_t core) {
    if (replay_is(state, "empty")) {
        return;
    }
    bool shared = replay_is(state, "regbase_shared_row");
    kernel own = {
        .regbase = state->platform->arch == 3510,
        .batch = state->platform->arch == 2002,
        .splits = shared || strstr(state->plan->strategy, "split_row") != NULL,
        .chunk = replay_field(state, "innerLoopEle"),
        .smooths = replay_field(state, "hasSmooth"),
    };
    bool symmetric =
        own.regbase ? state->plan->tiling_key >= 64 : state->request->output_count == 2;
    own.statistics = symmetric ? 1 : 2;
    cr_assert(!own.regbase ||
              state->plan->workspaces[0] == 16777216 + 4 * own.statistics * state->plan->block_dim);
    own.columns = replay_field(state, own.batch ? "sizeH" : "rowLen");
    cr_assert_eq(state->plan->schedule_mode, shared, "only cores that meet start together");
    (shared ? take_slice : take_rows)(state, core, &own);
    if (own.rows == 0) {
        start_without_rows(state, &own);
        return;
    }
    if (own.batch && state->request->inputs[1].dtype != TL_ABSENT &&
        state->request->input_count > 1) {
        replay_fault(state, "parameters_ignored"); /* these kernels take no smooth_scales */
    }
    int64_t ub_bytes = (own.splits ? split_ub_bytes : whole_ub_bytes)(state, &own);
    state->ub_bytes = ub_bytes > state->ub_bytes ? ub_bytes : state->ub_bytes;
    if (ub_bytes > state->platform->ub_size) {
        replay_fault(state, "ub_overflow");
    }
    compute(state, &own);
    (own.splits ? store_chunks : store_whole_rows)(state, &own);
}

static int64_t draw_columns(void) {
    static const int64_t FIXED_WIDTHS[] = {4096, 5120, 10240};
    switch (random_between(0, 7)) {
    case 0:
        return PICK(FIXED_WIDTHS);
    case 1:
    case 2:
        return random_between(15000, 25000);
    case 3:
        return random_between(50000, 1500000);
    default:
        return random_size(30000);
    }
}

static void draw(tl_platform *platform, tl_request *request) {
    bool batch = platform->arch == 2002;
    bool int4 = !batch && one_in(4);
    int64_t columns = padded(draw_columns(), int4 ? 2 : 1);
    columns = padded(columns, batch || one_in(3) ? 32 : 1);
    int64_t rows = one_in(10) ? 0 : random_size(smaller(5000, 30000000 / columns));
    if (one_in(300)) {
        /* A little over 2^32 elements. */
        columns = 32 * random_between(500, 1000);
        rows = random_between(4400000000, 6000000000) / columns;
    }
    tl_dtype dtype = batch || one_in(2) ? TL_FLOAT16 : TL_BFLOAT16;
    request->input_count = one_in(2) ? 1 : (int)random_between(2, 3);
    request->inputs[0] = (tl_tensor){.dtype = dtype, .rank = 2, .shape = {rows, columns}};
    request->inputs[1] = (tl_tensor){.dtype = dtype, .rank = 1, .shape = {columns}};
    if (request->input_count == 3) {
        int64_t groups = random_size(1024);
        request->inputs[1] = (tl_tensor){.dtype = dtype, .rank = 2, .shape = {groups, columns}};
        request->inputs[2] = (tl_tensor){.dtype = TL_INT32, .rank = 1, .shape = {groups}};
    }
    tl_set_attr(request, "dst_type", tl_integer(int4 ? 29 : 2));
}

static void set_grouped(tl_request *request, int64_t rows, int64_t columns, int64_t groups) {
    request->input_count = 3;
    request->inputs[0] = (tl_tensor){.dtype = TL_FLOAT16, .rank = 2, .shape = {rows, columns}};
    request->inputs[1] = (tl_tensor){.dtype = TL_FLOAT16, .rank = 2, .shape = {groups, columns}};
    request->inputs[2] = (tl_tensor){.dtype = TL_INT32, .rank = 1, .shape = {groups}};
}

/* Two of its findings have only narrow causes, which chance would not meet. */
static void draw_v2(tl_platform *platform, tl_request *request) {
    if (platform->arch == 2002) {
        *platform = *tl_find_platform("Ascend950PR_9599");
    }
    if (platform->arch == 2201 && one_in(50)) {
        platform->ub_size = 32768; /* too little for a row beside the table of groups */
        set_grouped(request, random_size(100), random_between(1600, 1700), 1024);
    } else if (platform->arch == 3510 && one_in(40)) {
        int64_t cores = platform->vector_cores; /* all are tail cores, with over 2^32 elements */
        set_grouped(request, padded(random_between(270000, 300000), cores), 16384, 2);
    } else {
        draw(platform, request);
    }
    tl_set_attr(request, "is_symmetrical", tl_boolean(one_in(2)));
}

static const replay_suite DYNAMIC_QUANT = {"DynamicQuant", draw, run_core, "elements_uncovered"};
static const replay_suite V2 = {"DynamicQuantV2", draw_v2, run_core, "elements_uncovered"};

Test(dynamic_quant, replay_meets_exactly_the_findings) {
    replay_drawn_requests(&DYNAMIC_QUANT, 4000);
    replay_drawn_requests(&V2, 1500);
}

Test(dynamic_quant, extreme_requests_add_up) {
    try_extreme_requests(&DYNAMIC_QUANT, 4000);
    try_extreme_requests(&V2, 1000);
}

static bool replay_repair(const tl_task *task, const tl_plan *plan) {
    return replay_if_affordable(task->request.output_count == 2 ? &DYNAMIC_QUANT : &V2, task, plan);
}

Test(dynamic_quant, repaired_vectors) {
    replay_repaired_vectors("dynamic_quant", replay_repair);
    replay_repaired_vectors("dynamic_quant_v2", replay_repair);
}
