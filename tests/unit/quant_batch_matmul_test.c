/* QuantBatchMatmulV3's kernel, replayed from its plans' fields, and what its refusals promise. */
#include "support.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_CORES = 48, MOST_TILES = 6000, SWEPT_ROWS = 600 };

typedef struct {
    int64_t m, k, n;
    int64_t ori_shape[2];
    tl_target chip;
    tl_request request;
} drawn;

static int64_t pieces(int64_t length, int64_t each) {
    return (length + each - 1) / each;
}

static int64_t piece_length(int64_t length, int64_t each, int64_t index) {
    return length - index * each < each ? length - index * each : each;
}

static tl_tensor vector_of(tl_dtype dtype, int64_t length) {
    return (tl_tensor){.dtype = dtype, .rank = 1, .shape = {length}};
}

static void draw_weight(drawn *gemm) {
    bool transposed = random_between(0, 3) == 0;
    int64_t rows = gemm->ori_shape[0] = transposed ? gemm->n : gemm->k;
    int64_t columns = gemm->ori_shape[1] = transposed ? gemm->k : gemm->n;
    tl_tensor plain = {.dtype = TL_INT8, .rank = 2, .shape = {rows, columns}};
    tl_tensor fractals = {.dtype = TL_INT8,
                          .format = TL_FRACTAL_NZ,
                          .rank = 4,
                          .shape = {pieces(columns, 32), pieces(rows, 16), 16, 32},
                          .ori_shape = gemm->ori_shape,
                          .ori_rank = 2};
    tl_set_input(&gemm->request, "x2", random_between(0, 2) == 0 ? plain : fractals);
    tl_set_attr(&gemm->request, "transpose_x2", tl_boolean(transposed));
}

static void draw_scales(drawn *gemm) {
    static const struct {
        int64_t y;
        tl_dtype scale, bias, per_token;
    } KINDS[] = {
        {1, TL_UINT64, TL_INT32, TL_ABSENT},     {3, TL_FLOAT32, TL_INT32, TL_ABSENT},
        {1, TL_FLOAT32, TL_FLOAT16, TL_FLOAT32}, {27, TL_BFLOAT16, TL_FLOAT32, TL_ABSENT},
        {27, TL_BFLOAT16, TL_INT32, TL_FLOAT32}, {27, TL_FLOAT32, TL_BFLOAT16, TL_FLOAT32},
    };
    int64_t kind = random_between(0, sizeof KINDS / sizeof *KINDS - 1);
    tl_request *request = &gemm->request;
    tl_set_attr(request, "dtype", tl_integer(KINDS[kind].y));
    tl_set_input(request, "scale",
                 vector_of(KINDS[kind].scale, random_between(0, 3) ? gemm->n : 1));
    tl_set_input(request, "bias",
                 vector_of(random_between(0, 1) ? KINDS[kind].bias : TL_ABSENT, gemm->n));
    tl_set_input(request, "pertoken_scale", vector_of(KINDS[kind].per_token, gemm->m));
}

static int64_t draw_length(int64_t most) {
    int64_t length = random_between(0, 1) ? random_between(2, most) : 1 + random_size(most);
    return random_between(0, 1) ? pieces(length, 128) * 128 : length;
}

static void draw(drawn *gemm, int64_t most_rows) {
    static const char *const CHIPS[] = {"Ascend910B2", "Ascend910B4", "Ascend910_9362"};
    gemm->m = draw_length(most_rows);
    gemm->k = draw_length(random_between(0, 1) ? 1600 : 20000);
    gemm->n = draw_length(14000);
    gemm->chip = chip(PICK(CHIPS), 0, 0);
    gemm->request = (tl_request){.op = tl_find_op("QuantBatchMatmulV3"), .target = &gemm->chip};
    tl_set_input(&gemm->request, "x1",
                 (tl_tensor){.dtype = TL_INT8, .rank = 2, .shape = {gemm->m, gemm->k}});
    draw_weight(gemm);
    draw_scales(gemm);
}

static void shrink_chip(drawn *gemm) {
    tl_platform platform = gemm->chip.platform;
    tl_problem problem;
    cr_assert(tl_override(&platform, "cube_cores", random_between(1, MOST_CORES), &problem));
    cr_assert(tl_override(&platform, "ub_size", 32 * random_between(2048, 8192), &problem));
    tl_prepare(&platform, &gemm->chip);
}

typedef struct {
    int64_t m, n, tile_m, tile_n, cores, turn;
    bool by_column;
    uint8_t visits[MOST_TILES];
    int64_t elements[MOST_CORES], passes[MOST_CORES];
} replay;

/* All four are in tiles. */
static void run_region(replay *state, int64_t top, int64_t left, int64_t height, int64_t width) {
    int64_t tiles = height * width;
    int64_t extra[MOST_CORES] = {0};
    for (int64_t i = 0; i < tiles % state->cores; i++) {
        extra[state->turn] = 1;
        state->turn = (state->turn + 1) % state->cores;
    }
    for (int64_t core = 0, tile = 0; core < state->cores; core++) {
        for (int64_t pass = 0; pass < tiles / state->cores + extra[core]; pass++, tile++) {
            int64_t row = top + (state->by_column ? tile % height : tile / width);
            int64_t column = left + (state->by_column ? tile / height : tile % width);
            state->visits[row * pieces(state->n, state->tile_n) + column]++;
            state->passes[core]++;
            state->elements[core] += piece_length(state->m, state->tile_m, row) *
                                     piece_length(state->n, state->tile_n, column);
        }
    }
}

static void run_kernel(const tl_plan *plan, replay *state) {
    int64_t down = field(plan, "tileL2cacheTiling.mTileCntL2");
    int64_t across = field(plan, "tileL2cacheTiling.nTileCntL2");
    int64_t height = field(plan, "tileL2cacheTiling.mTileBlock");
    int64_t width = field(plan, "tileL2cacheTiling.nTileBlock");
    for (int64_t row = 0; row < down; row++) {
        for (int64_t step = 0; step < across; step++) {
            int64_t column = row % 2 ? across - 1 - step : step;
            run_region(state, row * height, column * width,
                       piece_length(pieces(state->m, state->tile_m), height, row),
                       piece_length(pieces(state->n, state->tile_n), width, column));
        }
    }
}

static bool check_plan(const drawn *gemm, const tl_task *task, const tl_plan *plan) {
    replay state = {.m = field(plan, "matmulTiling.M"),
                    .n = field(plan, "matmulTiling.N"),
                    .tile_m = field(plan, "matmulTiling.singleCoreM"),
                    .tile_n = field(plan, "matmulTiling.singleCoreN"),
                    .cores = plan->block_dim,
                    .by_column = field(plan, "tileL2cacheTiling.calOrder") == 2};
    int64_t tiles = pieces(gemm->m, state.tile_m) * pieces(gemm->n, state.tile_n);
    if (tiles > MOST_TILES) {
        return false;
    }
    run_kernel(plan, &state);
    int64_t once = 0;
    for (int64_t tile = 0; tile < tiles; tile++) {
        once += state.visits[tile] == 1;
    }
    int64_t elements = 0;
    int64_t as_explained = 0;
    for (int64_t core = 0; core < plan->block_dim; core++) {
        tl_core_work work;
        tl_explain_core(task, plan, core, &work);
        as_explained += work.elements == state.elements[core] && work.passes == state.passes[core];
        elements += state.elements[core];
    }
    tl_explanation explanation;
    tl_explain(task, plan, &explanation);
    bool fits = true;
    for (int i = 0; i < explanation.memory_count; i++) {
        fits = fits && explanation.memories[i].used <= explanation.memories[i].capacity;
    }
    cr_assert(once == tiles && elements == gemm->m * gemm->n && as_explained == plan->block_dim &&
                  fits,
              "M %ld, K %ld, N %ld: %s", gemm->m, gemm->k, gemm->n, explanation.summary);
    return true;
}

Test(quant_batch_matmul, the_cores_cover_y_once_as_explained_and_the_buffers_fit) {
    const char *const *strategies = tl_find_op("QuantBatchMatmulV3")->strategies;
    int reached[3] = {0};
    int with_regions = 0;
    for (int round = 0; round < 700; round++) {
        drawn gemm;
        draw(&gemm, 20000);
        if (round % 3 == 0) {
            shrink_chip(&gemm);
        }
        tl_task task;
        tl_plan plan;
        tl_problem problem;
        cr_assert(tl_check(&gemm.request, &task, &problem), "%s", problem.detail);
        if (!tl_make_plan(&task, &plan, &problem)) {
            cr_assert(strstr(problem.detail, "is closed") != NULL, "%s", problem.detail);
        } else if (check_plan(&gemm, &task, &plan)) {
            for (int i = 0; i < 3; i++) {
                reached[i] += strcmp(plan.strategy, strategies[i]) == 0;
            }
            with_regions += field(&plan, "tileL2cacheTiling.mTileCntL2") > 1 &&
                            field(&plan, "tileL2cacheTiling.nTileCntL2") > 1;
        }
    }
    cr_assert(reached[0] > 0 && reached[1] > 0 && reached[2] > 0 && with_regions > 0);
}

/* The nearest values of M that have a plan, below and above the request's, by trying each. */
static void sweep_rows(drawn *gemm, int64_t nearest[2]) {
    gemm->request.inputs[0].shape[0] = gemm->request.inputs[5].shape[0] = -1;
    tl_sweep sweep;
    tl_segment run;
    tl_problem problem;
    cr_assert(tl_start_sweep(&gemm->request, (tl_sweep_range){1, SWEPT_ROWS, 1}, &sweep, &problem));
    while (nearest[1] == 0 && tl_next_segment(&sweep, SWEPT_ROWS + 1, &run) == TL_SWEEP_SEGMENT) {
        if (run.refusal == NULL) {
            nearest[run.from > gemm->m] = run.from > gemm->m ? run.from : run.to;
        }
    }
}

Test(quant_batch_matmul, a_closed_shape_names_the_nearest_rows_that_are_covered) {
    int with_both = 0;
    for (int round = 0; round < 50; round++) {
        drawn gemm;
        draw(&gemm, 500);
        tl_plan plan;
        tl_problem problem;
        if (tl_tile(&gemm.request, &plan, &problem)) {
            continue;
        }
        int64_t named[2] = {0}; /* below and above */
        for (char *at = strstr(problem.detail, " M = "); at != NULL; at = strstr(at, " M = ")) {
            int64_t rows = strtoll(at + strlen(" M = "), &at, 10);
            named[rows > gemm.m] = rows;
        }
        int64_t nearest[2] = {0};
        sweep_rows(&gemm, nearest);
        cr_assert_eq(named[0], nearest[0], "%s", problem.detail);
        cr_assert_eq(named[1] <= SWEPT_ROWS ? named[1] : 0, nearest[1], "%s", problem.detail);
        with_both += named[0] > 0 && named[1] > 0;
    }
    cr_assert_gt(with_both, 0);
}

/* Its division of L1 is a constant, which would overflow a smaller one. */
Test(quant_batch_matmul, a_chip_whose_file_gives_another_l1_is_refused) {
    drawn gemm;
    draw(&gemm, 20000);
    tl_platform platform = gemm.chip.platform;
    platform.l1_size /= 2;
    tl_prepare(&platform, &gemm.chip);
    tl_plan plan;
    tl_problem problem;
    cr_assert_not(tl_tile(&gemm.request, &plan, &problem));
    cr_assert_str_eq(problem.rule->id, "platform_not_covered");
    cr_assert_str_eq(problem.pointer, "/platform/l1_size");
}

/* Too many regions to replay, most with fewer tiles than there are cores. */
Test(quant_batch_matmul, shares_of_extreme_shapes_add_up) {
    for (int round = 0; round < 40; round++) {
        drawn job;
        draw(&job, 1000);
        int64_t m = random_between(1 << 16, 1 << 20);
        job.request.inputs[0].shape[0] = job.request.inputs[5].shape[0] = m;
        tl_platform platform = job.chip.platform;
        tl_problem problem;
        cr_assert(tl_override(&platform, "cube_cores", random_between(25, 400), &problem));
        tl_prepare(&platform, &job.chip);
        tl_task task;
        tl_plan plan;
        must_plan(&job.request, &task, &plan);
        cr_assert_eq(tl_measure_load(&task, &plan).total_share, m * job.n);
    }
}
