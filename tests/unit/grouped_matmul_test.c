/* Replays GroupedMatmul's tasks from the plan's fields, one by one. */
#include "run_replay.h"
#include <string.h>

enum { ROUNDS = 500, MOST_CORES = 64, X = 0, WEIGHT, BIAS, SCALE, GROUP_LIST = 7, PER_TOKEN_SCALE };

static tl_tensor shaped(tl_dtype dtype, int rank, int64_t first, int64_t second, int64_t third) {
    return (tl_tensor){.dtype = dtype, .rank = rank, .shape = {first, second, third}};
}

static void draw(tl_target *target, tl_request *request) {
    static const tl_dtype OUTPUTS[] = {TL_FLOAT16, TL_BFLOAT16, TL_INT32};
    tl_platform platform = *tl_find_platform("Ascend910B2");
    tl_problem problem;
    if (one_in(3)) {
        cr_assert(tl_override(&platform, "cube_cores", random_size(MOST_CORES), &problem));
    }
    tl_prepare(&platform, target);

    bool deepseek = one_in(4);
    int64_t groups = deepseek ? 4 : random_size(64);
    int64_t m = deepseek ? random_between(128, 1024) : random_size(8192);
    int64_t k = deepseek ? 2048 : 32 * random_size(512);
    int64_t n = deepseek ? 7168 : 32 * random_size(256);
    int64_t y_code = random_between(0, 2);
    bool quantised = y_code == 2 || !one_in(4);
    bool dequantises = quantised && y_code != 2;
    bool transposed = one_in(4);
    tl_dtype dtype = quantised ? TL_INT8 : OUTPUTS[y_code];
    *request = (tl_request){.op = tl_find_op("GroupedMatmul"), .target = target, .input_count = 9};
    tl_tensor *inputs = request->inputs;
    inputs[X] = shaped(dtype, 2, m, k, 0);
    inputs[WEIGHT] = shaped(dtype, 3, groups, transposed ? n : k, transposed ? k : n);
    inputs[WEIGHT].format = one_in(3) ? TL_ND : TL_FRACTAL_NZ;
    inputs[GROUP_LIST] = shaped(TL_INT64, 1, groups, 0, 0);
    if (quantised && one_in(4)) {
        inputs[BIAS] = shaped(TL_INT32, 2, groups, n, 0);
    }
    if (dequantises) {
        inputs[SCALE] = shaped(y_code == 0 ? TL_FLOAT32 : TL_BFLOAT16, 2, groups, n, 0);
        inputs[PER_TOKEN_SCALE] = shaped(one_in(3) ? TL_ABSENT : TL_FLOAT32, 1, m, 0, 0);
    }
    int64_t tuning[] = {one_in(3) ? 0 : random_between(1, smaller(m, 512)), 0, -1};
    tl_set_attr(request, "split_item", tl_integer(2));
    tl_set_attr(request, "group_type", tl_integer(0));
    tl_set_attr(request, "dtype", tl_integer(y_code));
    tl_set_attr(request, "transpose_weight", tl_boolean(transposed));
    tl_set_attr(request, "tuning_config", tl_integers(tuning, 3));
}

/* Tasks are the cells of each group's grid, so none overlap. The groups are as even as can be. */
static void run_tasks(const tl_task *task, const tl_plan *plan, tl_core_work *cores) {
    int64_t m = field(plan, "gmmBaseParams.m");
    int64_t n = field(plan, "gmmBaseParams.n");
    int64_t groups = field(plan, "gmmBaseParams.groupNum");
    int64_t height = field(plan, "mmTilingData.baseM");
    int64_t width = field(plan, "gmmBaseParams.singleN");
    if (strcmp(plan->strategy, "fixed_axis") == 0) {
        height = 128;
        width = 256;
    } else if (width == 0 || task->request.outputs[0].dtype == TL_INT32) {
        width = field(plan, "mmTilingData.baseN");
    }
    int64_t core_count = field(plan, "gmmBaseParams.coreNum");
    int64_t number = 0;
    for (int64_t group = 0; group < groups; group++) {
        int64_t rows = m / groups + (group < m % groups);
        for (int64_t row = 0; row < rows; row += height) {
            for (int64_t column = 0; column < n; column += width) {
                tl_core_work *core = &cores[number++ % core_count];
                core->elements += smaller(height, rows - row) * smaller(width, n - column);
                core->passes++;
            }
        }
    }
}

static void check_cores(const tl_task *task, const tl_plan *plan) {
    tl_core_work replayed[MOST_CORES] = {0};
    run_tasks(task, plan, replayed);
    int64_t elements = 0;
    for (int64_t core = 0; core < plan->block_dim; core++) {
        tl_core_work explained;
        tl_explain_core(task, plan, core, &explained);
        if (explained.elements != replayed[core].elements ||
            explained.passes != replayed[core].passes) {
            cr_assert_fail("core %ld has %ld elements, not %ld", core, replayed[core].elements,
                           explained.elements);
        }
        elements += replayed[core].elements;
    }
    const int64_t *y = task->request.outputs[0].shape;
    if (elements != y[0] * y[1] || plan->block_dim > task->request.target->platform.cube_cores) {
        cr_assert_fail("%ld cores store %ld elements of %ld x %ld", plan->block_dim, elements, y[0],
                       y[1]);
    }
}

static void check_memories(const tl_task *task, const tl_plan *plan) {
    tl_explanation explanation;
    tl_explain(task, plan, &explanation);
    for (int i = 0; i < explanation.memory_count; i++) {
        const tl_memory *memory = &explanation.memories[i];
        if (memory->used > memory->capacity) {
            cr_assert_fail("%s needs %ld bytes", memory->name, memory->used);
        }
    }
}

Test(grouped_matmul, the_tasks_cover_y_once_as_explained_and_fit_the_memories) {
    const char *const *strategies = tl_find_op("GroupedMatmul")->strategies;
    int reached[6] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        tl_target target;
        tl_request request;
        tl_task task;
        tl_plan plan;
        draw(&target, &request);
        must_plan(&request, &task, &plan);
        check_cores(&task, &plan);
        check_memories(&task, &plan);
        for (int i = 0; strategies[i] != NULL; i++) {
            reached[i] += strcmp(strategies[i], plan.strategy) == 0;
        }
    }
    for (int i = 0; strategies[i] != NULL; i++) {
        cr_assert_gt(reached[i], 0, "%s", strategies[i]);
    }
}
