/* The kernels of the RMS norms that do not quantise, replayed from their plans' fields. */
#include "repaired_vectors.h"
#include "run_replay.h"

#include <string.h>

typedef struct {
    bool adds, block_stores, mainline; /* AddRmsNorm; Ascend310P; the family Ascend910B */
    bool gemma, has_beta;
    bool regbase_full, splits, all_at_once;
    int64_t bytes, gamma_bytes;
    int64_t rows, columns, padded_columns, core_rows, pass_rows, buffer;
} kernel;

static bool op_is(const replay *state, const char *name) {
    return strcmp(state->request->op->name, name) == 0;
}

/* AddRmsNorm spells its fields another way on Ascend950. */
static int64_t field_of(const replay *state, const char *name, const char *other_spelling) {
    bool respelt = state->platform->arch == 3510 && state->request->input_count == 3;
    return replay_field(state, respelt ? other_spelling : name);
}

static kernel read_kernel(const replay *state) {
    const tl_request *request = state->request;
    kernel own = {
        .adds = request->input_count >= 3,
        .gemma = op_is(state, "GemmaRmsNorm"),
        .has_beta = op_is(state, "AddRmsNormBias") && replay_field(state, "nullptr_beta") == 0,
        .block_stores = state->platform->arch == 2002,
        .mainline = state->platform->arch == 2201,
        .regbase_full = replay_is(state, "regbase_full"),
        .splits = replay_is(state, "split_row") || replay_is(state, "regbase_split"),
        .bytes = tl_dtype_bits(request->inputs[0].dtype) / 8,
        .gamma_bytes = tl_dtype_bits(request->inputs[request->input_count - 1].dtype) / 8,
        .rows = field_of(state, "num_row", "numRow"),
        .columns = field_of(state, "num_col", "numCol"),
        .padded_columns = field_of(state, "num_col_align", "numColAlign"),
        .core_rows = field_of(state, "block_factor", "blockFactor"),
    };
    own.all_at_once =
        own.regbase_full || replay_is(state, "merged_rows") || replay_is(state, "multi_row");
    own.pass_rows = field_of(state, own.regbase_full ? "ub_factor" : "row_factor", "rowFactor");
    own.buffer = own.regbase_full ? own.pass_rows * own.padded_columns
                                  : field_of(state, "ub_factor", "ubFactor");
    return own;
}

static int64_t regbase_ub_bytes(const replay *state, const kernel *own) {
    if (own->splits) {
        int64_t add_bytes = own->bytes == 2 ? 28 : 40;
        return (own->adds ? add_bytes : 4 * own->bytes + 2 * own->gamma_bytes + 4) * own->buffer +
               4864;
    }
    int64_t partial_sums = padded(field_of(state, "col_flod_factor", "binAddQuotient"), 512) / 64;
    return own->buffer * (own->adds ? 8 * own->bytes + 4 : 4 * own->bytes) +
           own->padded_columns * own->gamma_bytes +
           12 * padded(own->pass_rows, own->adds ? 64 : 8) + 4 * own->pass_rows * partial_sums;
}

static int64_t ub_bytes(const replay *state, const kernel *own) {
    int64_t working = own->bytes == 2 || own->gemma ? 8 : 4;
    int64_t beta = own->has_beta ? own->bytes : 0;
    int64_t rows = own->pass_rows;
    if (state->platform->arch == 3510) {
        return regbase_ub_bytes(state, own);
    }
    if (replay_is(state, "merged_rows")) {
        return own->buffer * (own->adds ? 5 * own->bytes + beta + working : 16) +
               padded(4 * rows, 32) + 256 * rows;
    }
    if (replay_is(state, "multi_row")) {
        return 16 * own->buffer + (2 + beta) * own->padded_columns + 64 * rows + 256;
    }
    if (replay_is(state, "wide_row")) {
        return 14 * own->buffer + 512;
    }
    if (replay_is(state, "row_per_core")) {
        return 195584;
    }
    int64_t tensors = own->adds && own->splits ? 3 : 2;
    return own->buffer * (tensors * own->bytes + own->gamma_bytes + beta + working) +
           (own->splits ? 2560 : 512) + (own->block_stores && !own->adds ? 256 : 0);
}

/* An offset from the start of the core, as wide as the kernel holds it. */
static int64_t held_offset(const replay *state, const kernel *own, int64_t offset) {
    bool wide =
        own->regbase_full || (!own->adds && !own->all_at_once && state->platform->arch != 3510 &&
                              !replay_is(state, "wide_row"));
    return wide ? offset : (uint32_t)offset;
}

static void move_bytes(replay *state, const kernel *own, int64_t bytes) {
    if (own->mainline && bytes > UINT16_MAX) {
        replay_fault(state, "transfer_truncated");
    }
}

static void store_all_at_once(replay *state, const kernel *own, int64_t start, run rows) {
    cr_assert_leq(rows.count * own->padded_columns, own->buffer);
    bool in_one_piece =
        own->adds ? replay_is(state, "multi_row") : own->columns == own->padded_columns;
    move_bytes(state, own, (in_one_piece ? rows.count : 1) * own->columns * own->bytes);
    replay_store(state, start + held_offset(state, own, rows.first * own->columns),
                 rows.count * own->columns);
}

static void store_row(replay *state, const kernel *own, int64_t start, int64_t row) {
    for (int64_t column = 0; column < own->columns; column += own->buffer) {
        int64_t length = smaller(own->buffer, own->columns - column);
        int64_t offset = own->adds ? held_offset(state, own, row * own->columns + column)
                                   : held_offset(state, own, row * own->columns) + column;
        move_bytes(state, own, length * own->gamma_bytes);
        replay_store(state, start + offset, length);
        /* The next row's first slice is stored already, or by another core. */
        bool ends_tensor = start + offset + length == own->rows * own->columns;
        if (own->block_stores && column > 0 && length * own->bytes < 32 && !ends_tensor) {
            replay_fault(state, "rows_overlap");
        }
    }
}

/* The older kernels are told their passes; the regbase ones and Gemma's work them out. */
static void run_passes(replay *state, const kernel *own, int64_t start, bool last_core) {
    int64_t rows =
        last_core ? own->rows - (state->plan->block_dim - 1) * own->core_rows : own->core_rows;
    state->passes = padded(rows, own->pass_rows) / own->pass_rows;
    int64_t tail = rows - (state->passes - 1) * own->pass_rows;
    if (state->platform->arch != 3510 && !own->gemma) {
        state->passes = replay_field(state, last_core ? "last_block_row_loop" : "row_loop");
        tail = replay_field(state, last_core ? "last_block_row_tail" : "row_tail");
    }
    for (int64_t pass = 0; pass < state->passes; pass++) {
        run taken = {pass * own->pass_rows, pass == state->passes - 1 ? tail : own->pass_rows};
        if (own->all_at_once) {
            store_all_at_once(state, own, start, taken);
        }
        for (int64_t row = 0; row < taken.count && !own->all_at_once; row++) {
            store_row(state, own, start, taken.first + row);
        }
    }
}

/* The kernel's buffers are empty, and all the rows of the core pour out of them. */
static void run_without_buffers(replay *state, kernel own, int64_t core) {
    own.pass_rows = own.core_rows;
    own.buffer = own.core_rows * own.padded_columns;
    state->ub_bytes = ub_bytes(state, &own);
    state->passes = 1;
    int64_t first = core * own.core_rows;
    replay_store(state, first * own.columns,
                 smaller(own.core_rows, own.rows - first) * own.columns);
    replay_fault(state, "ub_overflow");
}

static void run_core(replay *state, int64_t core) {
    kernel own = read_kernel(state);
    if (own.pass_rows == 0) {
        run_without_buffers(state, own, core);
        return;
    }
    cr_assert(own.splits || own.columns <= own.buffer);
    cr_assert_eq(own.has_beta, state->request->input_count == 4);
    state->ub_bytes = ub_bytes(state, &own);
    if (state->ub_bytes > state->platform->ub_size + (own.mainline ? 256 : 0)) {
        replay_fault(state, "ub_overflow");
    }
    if (replay_is(state, "regbase_split") &&
        field_of(state, "ub_loop", "ubLoop") * own.buffer > own.columns) {
        replay_fault(state, "out_of_bounds");
    }
    bool last_core = core == state->plan->block_dim - 1;
    if (own.block_stores && own.columns * own.bytes < 32 && !last_core) {
        replay_fault(state, "rows_overlap");
    }
    int64_t start = core * own.core_rows * own.columns;
    bool narrow_start = own.adds && state->platform->arch != 3510;
    run_passes(state, &own, narrow_start ? (uint32_t)start : start, last_core);
}

static void draw(tl_platform *platform, tl_request *request, int input_count) {
    static const tl_dtype DTYPES[] = {TL_FLOAT16, TL_FLOAT16, TL_BFLOAT16, TL_FLOAT32};
    int64_t rows = random_size(2000);
    int64_t columns = one_in(2) ? random_size(100000) : random_between(1900, 18000);
    if (one_in(3)) {
        columns = one_in(3) ? 128 : padded(columns, 16);
        rows = padded(rows, 16);
    }
    if (one_in(120)) {
        /* A little over 2^32 elements. */
        columns = random_between(10000, 30000);
        rows = random_between(4400000000, 6000000000) / columns;
        platform->vector_cores = one_in(2) ? 1 : random_between(2, 8);
    } else if (one_in(15)) {
        platform->ub_size = 1 << 20; /* slices outgrow rows, and transfers their counts */
    }
    tl_dtype dtype = PICK(DTYPES);
    bool mixed = input_count == 2 && one_in(3);
    request->input_count = input_count;
    request->inputs[0] = request->inputs[1] =
        (tl_tensor){.dtype = dtype, .rank = 2, .shape = {rows, columns}};
    request->inputs[input_count - 1] =
        (tl_tensor){.dtype = mixed ? TL_FLOAT32 : dtype, .rank = 1, .shape = {columns}};
}

static void draw_rms_norm(tl_platform *platform, tl_request *request) {
    draw(platform, request, 2);
}

static void draw_add_rms_norm(tl_platform *platform, tl_request *request) {
    draw(platform, request, 3);
}

static void draw_gemma(tl_platform *platform, tl_request *request) {
    if (platform->arch == 2002) {
        *platform = *tl_find_platform("Ascend950PR_9599");
    }
    draw(platform, request, 2);
    if (platform->arch == 3510 && one_in(30)) {
        /* A row that is split: shorter than a slice of a large UB, or one of very many. */
        platform->ub_size = 1 << 20;
        platform->vector_cores = 1;
        bool many = one_in(8);
        request->inputs[0].shape[0] = many ? 70000 : 3;
        request->inputs[0].shape[1] = request->inputs[1].shape[0] = many ? 65536 : 17000;
    }
}

static void draw_bias(tl_platform *platform, tl_request *request) {
    if (platform->arch != 2201) {
        *platform = *tl_find_platform("Ascend910B3");
    }
    draw(platform, request, 3);
    if (!one_in(3)) {
        tl_set_input(request, "beta", request->inputs[2]);
    }
}

static const replay_suite SUITES[] = {
    {"RmsNorm", draw_rms_norm, run_core, "offset_overflow"},
    {"GemmaRmsNorm", draw_gemma, run_core, "offset_overflow"},
    {"AddRmsNorm", draw_add_rms_norm, run_core, "offset_overflow"},
    {"InplaceAddRmsNorm", draw_add_rms_norm, run_core, "offset_overflow"},
    {"AddRmsNormBias", draw_bias, run_core, "a row that is not stored once"},
};
enum { SUITE_COUNT = sizeof SUITES / sizeof SUITES[0] };

Test(rms_norm, replay_meets_exactly_the_findings) {
    for (int i = 0; i < SUITE_COUNT; i++) {
        replay_drawn_requests(&SUITES[i], SUITES[i].draw == draw_rms_norm ? 4000 : 1500);
    }
}

Test(rms_norm, extreme_requests_add_up) {
    for (int i = 0; i < SUITE_COUNT; i++) {
        try_extreme_requests(&SUITES[i], 1000);
    }
}

static bool replay_repair(const tl_task *task, const tl_plan *plan) {
    const replay_suite *suite = SUITES;
    while (strcmp(suite->op, task->request.op->name) != 0) {
        suite++;
    }
    return replay_if_affordable(suite, task, plan);
}

Test(rms_norm, repaired_vectors) {
    replay_repaired_vectors("rms_norm", replay_repair);
    replay_repaired_vectors("rms_norm_variants", replay_repair);
    replay_repaired_vectors("add_rms_norm_bias", replay_repair);
}

/* Under the default policy, with every input that the operator has. */
static bool tile(const char *op, const char *chip_name, tl_dtype dtype, int64_t rows,
                 int64_t columns, tl_plan *plan) {
    tl_target target = chip(chip_name, 0, 0);
    tl_request request = {.op = tl_find_op(op), .target = &target};
    for (int i = 0; i < request.op->input_count; i++) {
        request.inputs[request.input_count++] =
            i < 2 ? (tl_tensor){.dtype = dtype, .rank = 2, .shape = {rows, columns}}
                  : (tl_tensor){.dtype = dtype, .rank = 1, .shape = {columns}};
    }
    tl_problem problem;
    return tl_tile(&request, plan, &problem);
}

Test(rms_norm, repair_makes_room_for_beta) {
    tl_plan plan;
    cr_assert(tile("AddRmsNormBias", "Ascend910B2", TL_FLOAT16, 64, 10240, &plan));
    cr_assert(has_finding(&plan.repaired, "ub_overflow"));
    cr_assert_eq(field(&plan, "ub_factor"), 11264);

    cr_assert(tile("AddRmsNormBias", "Ascend910B2", TL_FLOAT32, 1, 16192, &plan));
    cr_assert(has_finding(&plan.repaired, "ub_overflow"));
    cr_assert_eq(field(&plan, "ub_factor"), 5400);
}

/* In place, the junk after a short row would overwrite the next row before that is read. */
Test(rms_norm, one_core_is_no_repair_for_short_rows_in_place) {
    tl_plan plan;
    cr_assert(tile("AddRmsNorm", "Ascend310P3", TL_FLOAT16, 4, 8, &plan) && plan.block_dim == 1);
    cr_assert_not(tile("InplaceAddRmsNorm", "Ascend310P3", TL_FLOAT16, 4, 8, &plan));
}
