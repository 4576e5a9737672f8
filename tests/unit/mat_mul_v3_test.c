/*
 * MatMulV3's kernels, replayed from their plans' fields.
 *
 * A core's pass is a box in the space of M by N by K. Each axis gets a pseudo-random measure, so
 * the boxes' measures add up to that of the whole only if they cover it exactly once.
 */
#include "support.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_CORES = 64, MOST_BLOCKS = 2500 };

typedef struct {
    int64_t from, to;
} span;

typedef struct {
    const tl_request *request;
    const tl_plan *plan;
    int64_t m, n, k;
    uint64_t covered;
    struct {
        int64_t products, passes;
    } cores[MOST_CORES];
} replay;

static int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static int64_t pieces(int64_t length, int64_t each) {
    return (length + each - 1) / each;
}

static span piece(span whole, int64_t each, int64_t index) {
    return (span){smaller(whole.from + index * each, whole.to),
                  smaller(whole.from + (index + 1) * each, whole.to)};
}

static span up_to(int64_t length) {
    return (span){0, length};
}

static int64_t length_of(span part) {
    return part.to - part.from;
}

static uint64_t scramble(int64_t position, uint64_t axis) {
    uint64_t bits = ((uint64_t)position * 4 + axis) * 6364136223846793005U;
    return (bits ^ bits >> 29) * 1442695040888963407U >> 7;
}

static uint64_t measure(span rows, span columns, span depth) {
    return (scramble(rows.to, 1) - scramble(rows.from, 1)) *
           (scramble(columns.to, 2) - scramble(columns.from, 2)) *
           (scramble(depth.to, 3) - scramble(depth.from, 3));
}

static void multiply(replay *state, int64_t core, span rows, span columns, span depth) {
    int64_t products = length_of(rows) * length_of(columns) * length_of(depth);
    state->covered += measure(rows, columns, depth);
    state->cores[core].products += products;
    state->cores[core].passes += products > 0;
}

static bool is(const replay *state, const char *prefix) {
    return strncmp(state->plan->strategy, prefix, strlen(prefix)) == 0;
}

/* ---- Ascend910B ---- */

typedef struct {
    int64_t height, width, slice;
    int64_t rows, columns, slices;
} blocks;

static void run_block(replay *state, const blocks *grid, int64_t core, int64_t row, int64_t column,
                      span slices) {
    for (int64_t slice = slices.from; slice < slices.to; slice++) {
        multiply(state, core, piece(up_to(state->m), grid->height, row),
                 piece(up_to(state->n), grid->width, column),
                 piece(up_to(state->k), grid->slice, slice));
    }
}

static span run_of(int64_t things, int64_t cores, int64_t core) {
    int64_t from = core * (things / cores) + smaller(core, things % cores);
    return (span){from, from + things / cores + (core < things % cores)};
}

static void run_in_runs(replay *state, const blocks *grid, bool by_columns) {
    for (int64_t core = 0; core < state->plan->block_dim; core++) {
        span run = run_of(grid->rows * grid->columns, state->plan->block_dim, core);
        for (int64_t i = run.from; i < run.to; i++) {
            run_block(state, grid, core, by_columns ? i % grid->rows : i / grid->columns,
                      by_columns ? i / grid->rows : i % grid->columns, up_to(grid->slices));
        }
    }
}

static void run_parallel_k(replay *state, const blocks *grid) {
    for (int64_t core = 0; core < state->plan->block_dim; core++) {
        for (int64_t i = 0; i < grid->rows * grid->columns; i++) {
            run_block(state, grid, core, i % grid->rows, i / grid->rows,
                      run_of(grid->slices, state->plan->block_dim, core));
        }
    }
}

static void run_window(replay *state, const blocks *grid, span rows, span columns, int64_t *turn) {
    int64_t height = length_of(rows);
    int64_t width = length_of(columns);
    int64_t common_multiple = height;
    while (common_multiple % width != 0) {
        common_multiple += height;
    }
    for (int64_t i = 0; i < height * width; i++) {
        run_block(state, grid, (*turn)++ % state->plan->block_dim, rows.from + i % height,
                  columns.from + (i + i / common_multiple) % width, up_to(1));
    }
}

static span window_along(int64_t all, int64_t count, int64_t each, int64_t index) {
    return (span){index * each, index == count - 1 ? all : (index + 1) * each};
}

static void run_windows(replay *state, const blocks *grid) {
    int64_t down = field(state->plan, "mTileCntL2");
    int64_t across = field(state->plan, "nTileCntL2");
    int64_t height = field(state->plan, "mTileBlock");
    int64_t width = field(state->plan, "nTileBlock");
    int64_t turn = 0;
    for (int64_t row = 0; row < down; row++) {
        for (int64_t i = 0; i < across; i++) {
            run_window(state, grid, window_along(grid->rows, down, height, row),
                       window_along(grid->columns, across, width, row % 2 ? across - 1 - i : i),
                       &turn);
        }
    }
}

static bool run_910b(replay *state) {
    const tl_plan *plan = state->plan;
    bool strips = is(state, "a_strips");
    blocks grid = {.height = field(plan, "singleCoreM"),
                   .width = field(plan, strips ? "baseN" : "singleCoreN"),
                   .slice = strips ? field(plan, "stepKa") * field(plan, "baseK")
                                   : field(plan, "singleCoreK")};
    grid.rows = pieces(state->m, grid.height);
    grid.columns = pieces(state->n, grid.width);
    grid.slices = pieces(state->k, grid.slice);
    if (grid.rows * grid.columns * grid.slices > MOST_BLOCKS) {
        return false;
    }
    if (is(state, "parallel_k")) {
        run_parallel_k(state, &grid);
    } else if (is(state, "serial_k") || is(state, "a_") || is(state, "b_")) {
        run_in_runs(state, &grid, is(state, "serial_k"));
    } else {
        run_windows(state, &grid);
    }
    return true;
}

/* ---- Ascend950 ---- */

static void share_along_k(replay *state, int64_t place, span rows, span columns) {
    int64_t slice = field(state->plan, "skSingleCoreK");
    int64_t slices = pieces(state->k, slice);
    for (int64_t i = 0; i < slices && place * slices + i < state->plan->block_dim; i++) {
        multiply(state, place * slices + i, rows, columns, piece(up_to(state->k), slice, i));
    }
}

static void share_in_pieces(replay *state, const blocks *grid, const int64_t splits[2],
                            int64_t place, span rows, span columns) {
    int64_t last_height = state->m - (grid->rows - 1) * grid->height;
    int64_t last_width = state->n - (grid->columns - 1) * grid->width;
    int64_t down = pieces(last_height, pieces(last_height, splits[0]));
    int64_t across = pieces(last_width, pieces(last_width, splits[1]));
    const tl_tensor *x2 = &state->request->inputs[1];
    bool transposed = state->plan->tiling_key & 64;
    int64_t unit = x2->format != TL_FRACTAL_NZ ? 1 : transposed ? 16 : x2->shape[3];
    int64_t width = pieces(pieces(length_of(columns), across), unit) * unit;
    int64_t first = place * down * across;
    for (int64_t i = 0; i < down * across && first + i < state->plan->block_dim; i++) {
        multiply(state, first + i, piece(rows, pieces(length_of(rows), down), i % down),
                 piece(columns, width, i / down), up_to(state->k));
    }
}

static bool run_950(replay *state) {
    const tl_plan *plan = state->plan;
    blocks grid = {.height = field(plan, "mL1"), .width = field(plan, "nL1")};
    int64_t splits[] = {field(plan, "mTailCnt"), field(plan, "nTailCnt")};
    grid.rows = pieces(state->m, grid.height);
    grid.columns = pieces(state->n, grid.width);
    if (grid.rows * grid.columns > MOST_BLOCKS) {
        return false;
    }
    int64_t unshared = grid.rows * grid.columns / plan->block_dim * plan->block_dim;
    int64_t number = 0;
    for (int64_t top = 0, height; top < grid.rows; top += height) {
        height = grid.rows - top < 8 ? grid.rows - top : 4;
        for (int64_t i = 0; i < height * grid.columns; i++, number++) {
            int64_t column = top / 4 % 2 ? grid.columns - 1 - i / height : i / height;
            span rows = piece(up_to(state->m), grid.height, top + i % height);
            span columns = piece(up_to(state->n), grid.width, column);
            if (number < unshared) {
                multiply(state, number % plan->block_dim, rows, columns, up_to(state->k));
            } else if (is(state, "stream_k")) {
                share_along_k(state, number - unshared, rows, columns);
            } else {
                share_in_pieces(state, &grid, splits, number - unshared, rows, columns);
            }
        }
    }
    return true;
}

/* ---- Requests ---- */

typedef struct {
    int64_t m, n, k;
    tl_dtype dtype; /* TL_ABSENT: it, the transposes and the weight's format are drawn */
} shape;

static bool one_in(int64_t chances) {
    return random_between(1, chances) == 1;
}

static int64_t any_length(int64_t most) {
    return one_in(2) ? random_size(most) : 128 * random_size(most / 128);
}

/* Most strategies are for shapes that chance alone would not find. */
static shape draw_shape(void) {
    int64_t many = random_between(12288, 98000);
    const shape shapes[] = {
        {any_length(20000), any_length(20000), any_length(16384), TL_ABSENT},
        {random_between(1, 20000), random_between(1, 9000), any_length(12000), TL_ABSENT},
        {any_length(3000), any_length(3000), random_between(20000, 40000), TL_ABSENT},
        {many, random_size(384), random_size(256), TL_ABSENT},
        {many, 32 * random_size(12), 16 * random_size(16), TL_ABSENT},
        {random_size(256), 128 * random_between(48, 400), 128 * random_between(8, 160), TL_ABSENT},
        {256 * random_size(30), 256 * random_size(30), random_between(4096, 9000), TL_ABSENT},
        {many / 128 * 128, 384, 1536, TL_ABSENT},
        {many, 512, 512, TL_BFLOAT16},
        {random_size(16), random_size(384), 128 * random_between(32, 59), TL_FLOAT32},
    };
    return PICK(shapes);
}

static tl_tensor matrix(tl_dtype dtype, int64_t rows, int64_t columns, bool transposed) {
    return (tl_tensor){.dtype = dtype,
                       .rank = 2,
                       .shape = {transposed ? columns : rows, transposed ? rows : columns}};
}

static void store_as_nz(tl_tensor *weight) {
    static int64_t logical[2];
    int64_t width = 256 / tl_dtype_bits(weight->dtype);
    memcpy(logical, weight->shape, sizeof logical);
    *weight = (tl_tensor){.dtype = weight->dtype,
                          .format = TL_FRACTAL_NZ,
                          .rank = 4,
                          .shape = {pieces(logical[1], width), pieces(logical[0], 16), 16, width},
                          .ori_rank = 2,
                          .ori_shape = logical};
}

static tl_request request_for(const tl_target *target, shape size) {
    static const tl_dtype DTYPES[] = {TL_FLOAT16, TL_BFLOAT16, TL_FLOAT32};
    bool linear = size.dtype != TL_ABSENT;
    tl_dtype dtype = linear ? size.dtype : PICK(DTYPES);
    bool a_transposed = !linear && one_in(4);
    bool b_transposed = linear || one_in(2);
    tl_request request = {.op = tl_find_op("MatMulV3"), .target = target, .input_count = 2};
    request.inputs[0] = matrix(dtype, size.m, size.k, a_transposed);
    request.inputs[1] = matrix(dtype, size.k, size.n, b_transposed);
    if (!linear && one_in(5)) {
        store_as_nz(&request.inputs[1]);
    }
    if (!linear && one_in(3)) {
        request.inputs[request.input_count++] = matrix(TL_FLOAT32, 1, size.n, false);
    }
    tl_set_attr(&request, "transpose_x1", tl_boolean(a_transposed));
    tl_set_attr(&request, "transpose_x2", tl_boolean(b_transposed));
    tl_set_attr(&request, "opImplMode", tl_integer(one_in(5) ? 64 : 1));
    return request;
}

static tl_target draw_chip(const char *name) {
    tl_platform platform = *tl_find_platform(name);
    tl_problem problem;
    if (one_in(4)) {
        int64_t cores = random_between(4, platform.cube_cores);
        cr_assert(tl_override(&platform, "cube_cores", cores, &problem) &&
                  tl_override(&platform, "vector_cores", 2 * cores, &problem));
    }
    tl_target target;
    tl_prepare(&platform, &target);
    return target;
}

/* ---- Tests ---- */

static bool matches_explanation(const replay *state, const tl_task *task) {
    bool same = true;
    for (int64_t core = 0; core < state->plan->block_dim; core++) {
        tl_core_work work;
        tl_explain_core(task, state->plan, core, &work);
        same = same && work.passes == state->cores[core].passes &&
               llabs(work.elements * state->k - state->cores[core].products) < state->k;
    }
    return same;
}

/* The keys that have no kernel for a bias of another dtype. */
static bool lacks_kernel(const tl_request *request, const tl_plan *plan) {
    uint64_t key = plan->tiling_key;
    return request->target->platform.arch == 2201 && request->input_count == 3 &&
           request->inputs[2].dtype != request->inputs[0].dtype &&
           (key == 65569 || key == 65538 || key == 65616);
}

/* The refusal of a decode shape names a size that is covered. */
static void check_refusal(const tl_target *target, shape size, const tl_request *request,
                          const tl_problem *problem) {
    cr_assert(strcmp(problem->rule->id, "variant_not_covered") == 0 && size.m <= 128 &&
                  strstr(problem->detail, "closed code") && strstr(problem->detail, "M = 129"),
              "%s", problem->detail);
    tl_request nearest =
        request_for(target, (shape){129, size.n, size.k, request->inputs[0].dtype});
    tl_task task;
    tl_plan plan;
    must_plan(&nearest, &task, &plan);
}

typedef struct {
    const char *strategy;
    int replayed, repaired;
} tally;

static void replay_one(const char *chip_name, bool (*run)(replay *), tally *tallies) {
    tl_target target = draw_chip(chip_name);
    shape size = draw_shape();
    tl_request request = request_for(&target, size);
    tl_plan vendor;
    tl_problem problem;
    request.policy = TL_REFERENCE;
    if (!tl_tile(&request, &vendor, &problem)) {
        check_refusal(&target, size, &request, &problem);
        return;
    }
    tl_task task;
    tl_plan plan;
    request.policy = TL_REPAIR;
    must_plan(&request, &task, &plan);
    replay state = {.request = &request, .plan = &plan, .m = size.m, .n = size.n, .k = size.k};
    if (!run(&state)) {
        return;
    }
    bool faulty = lacks_kernel(&request, &vendor);
    cr_assert(state.covered == measure(up_to(size.m), up_to(size.n), up_to(size.k)) &&
                  matches_explanation(&state, &task) &&
                  has_finding(&vendor.findings, "kernel_not_built") == faulty &&
                  plan.is_repair == faulty && plan.findings.count == 0 &&
                  !lacks_kernel(&request, &plan),
              "%s of %ld by %ld by %ld on %s", plan.strategy, size.m, size.n, size.k, chip_name);
    for (; tallies->strategy != NULL; tallies++) {
        tallies->replayed += strcmp(tallies->strategy, plan.strategy) == 0;
        tallies->repaired += strcmp(tallies->strategy, vendor.strategy) == 0 && faulty;
    }
}

static void replay_all(const char *const chips[3], bool (*run)(replay *), tally *tallies) {
    for (int round = 0; round < 1200; round++) {
        replay_one(chips[round % 3], run, tallies);
    }
    for (; tallies->strategy != NULL; tallies++) {
        cr_expect(tallies->replayed > 0, "%s was never reached", tallies->strategy);
    }
}

Test(mat_mul_v3, blocks_cover_y_once_on_ascend910b) {
    static const char *const CHIPS[] = {"Ascend910B2", "Ascend910B4", "Ascend910_9362"};
    tally tallies[] = {
        {.strategy = "a_strips"},     {.strategy = "b_resident"},
        {.strategy = "serial_k_nkm"}, {.strategy = "base"},
        {.strategy = "l2_split"},     {.strategy = "narrow_output"},
        {.strategy = "a_resident"},   {.strategy = "b_halves"},
        {.strategy = "serial_k"},     {.strategy = "serial_k_direct"},
        {.strategy = "parallel_k"},   {0},
    };
    replay_all(CHIPS, run_910b, tallies);
    for (int i = 0; i < 3; i++) {
        cr_expect(tallies[i].repaired > 0, "%s was never repaired", tallies[i].strategy);
    }
}

Test(mat_mul_v3, blocks_cover_y_once_on_ascend950) {
    static const char *const CHIPS[] = {"Ascend950PR_9589", "Ascend950DT_9591", "Ascend350_354f"};
    tally tallies[] = {
        {.strategy = "base"},     {.strategy = "a_resident"},    {.strategy = "b_resident"},
        {.strategy = "stream_k"}, {.strategy = "stream_k_tail"}, {0},
    };
    replay_all(CHIPS, run_950, tallies);
}

static void check_sum_of_shares(const char *chip_name, int64_t longest, int64_t deepest) {
    tl_target target = draw_chip(chip_name);
    int64_t m = random_size(longest);
    int64_t most_n = target.platform.arch == 2201 ? smaller(longest, (1LL << 30) / m) : longest;
    shape size = {m, random_size(most_n), random_size(deepest), TL_ABSENT};
    tl_request request = request_for(&target, size);
    tl_task task;
    tl_plan plan;
    tl_problem problem;
    if (!tl_check(&request, &task, &problem) || !tl_make_plan(&task, &plan, &problem)) {
        cr_assert(target.platform.arch == 2201 &&
                      (strcmp(problem.rule->id, "shape_too_large") == 0 || m <= 128),
                  "%s", problem.detail);
        return;
    }
    cr_assert_eq(tl_measure_load(&task, &plan).total_share, size.m * size.n,
                 "%s of %ld by %ld by %ld", plan.strategy, size.m, size.n, size.k);
}

Test(mat_mul_v3, shares_of_extreme_shapes_add_up) {
    for (int round = 0; round < 500; round++) {
        check_sum_of_shares("Ascend910B1", 1 << 22, 1 << 19);
        check_sum_of_shares("Ascend950DT_95A1", 1 << 24, 1 << 24);
    }
}
