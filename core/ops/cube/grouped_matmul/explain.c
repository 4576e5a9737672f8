/* A plan in words, its memories, and each core's tasks if the groups were of equal size. */
#include "grouped.h"

enum { FIXED_AXIS_HEIGHT = 128, FIXED_AXIS_WIDTH = 256 };

typedef struct {
    int64_t height, width;
} task_shape;

static task_shape task_shape_of(const gmm_problem *gmm, const tl_plan *plan) {
    if (tl_gmm_kernel_of(plan->tiling_key).fixed_axis) {
        return (task_shape){FIXED_AXIS_HEIGHT, FIXED_AXIS_WIDTH};
    }
    gmm_tiling tiling = gmm_tiling_of(plan);
    int64_t single_n = tiling.gmmBaseParams.singleN;
    /* The kernel that writes int32 ignores singleN. */
    bool one_tile = single_n == 0 || gmm->y_dtype == TL_INT32;
    return (task_shape){tiling.mmTilingData.baseM, one_tile ? tiling.mmTilingData.baseN : single_n};
}

/* ---- One core's tasks ---- */

/* Tasks are numbered row by row through all groups, and dealt to the cores in turn. */
typedef struct {
    int64_t core, cores;
    tl_cut columns;
} dealing;

static int64_t tasks_before(const dealing *deal, int64_t end) {
    return (end - deal->core + deal->cores - 1) / deal->cores;
}

/* The columns of y that the core takes, added up over some rows of tasks. */
static int64_t columns_in(const dealing *deal, tl_range rows) {
    int64_t per_row = deal->columns.count;
    int64_t end = rows.first + rows.count;
    int64_t tasks = tasks_before(deal, end * per_row) - tasks_before(deal, rows.first * per_row);
    /* Who takes a row's last, narrower task repeats after as many rows as there are cores. */
    int64_t narrow = 0;
    for (int64_t row = rows.first; row < tl_min(end, rows.first + deal->cores); row++) {
        if (((row + 1) * per_row - 1) % deal->cores == deal->core) {
            narrow += tl_ceil_div(end - row, deal->cores);
        }
    }
    return (tasks - narrow) * deal->columns.piece + narrow * deal->columns.last;
}

void tl_gmm_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                 tl_text *part) {
    gmm_problem gmm = tl_gmm_problem_of(task);
    task_shape shape = task_shape_of(&gmm, plan);
    dealing deal = {core, plan->block_dim, tl_cut_by(gmm.n, shape.width)};
    tl_deal groups = tl_deal_among(gmm.m, gmm.groups);
    int64_t task_rows = 0;
    int64_t missing = 0; /* from the last, lower row of tasks of each group */
    for (int64_t group = 0; group < tl_min(gmm.groups, gmm.m); group++) {
        tl_cut rows = tl_cut_by(tl_deal_range(groups, group).count, shape.height);
        task_rows += rows.count;
        missing += (rows.piece - rows.last) * columns_in(&deal, (tl_range){task_rows - 1, 1});
    }
    work->passes = tasks_before(&deal, task_rows * deal.columns.count);
    work->elements = shape.height * columns_in(&deal, (tl_range){0, task_rows}) - missing;
    if (work->passes == 1) {
        TL_PRINT(part, "task {}", core);
    } else if (work->passes > 1) {
        TL_PRINT(part, "tasks {} to {} in steps of {}", core,
                 core + (work->passes - 1) * deal.cores, deal.cores);
    }
}

/* ---- Memories ---- */

static void add_cube_memories(const tl_task *task, const gmm_problem *gmm,
                              const tl_cube_tiling *cube, tl_explanation *explanation) {
    tl_cube_tile tile = {cube->baseM, cube->baseN, GMM_TILE_ROW_BYTES, cube->dbL0C};
    tl_memory *l1 =
        tl_add_cube_memories(task, gmm_info_of(&task->info).chip.l1_size, tile, explanation);
    tl_add_buffer(l1, "x", cube->depthA1, tile.height * tile.depth_bytes);
    tl_add_buffer(l1, "weight", cube->depthB1, tile.width * tile.depth_bytes);
    if (gmm->bias_dtype != TL_ABSENT && gmm->bias_dtype != TL_BFLOAT16) {
        tl_add_buffer(l1, "bias", 1, tile.width * tl_dtype_bits(gmm->bias_dtype) / 8);
    }
}

static void add_ub(const tl_task *task, const gmm_problem *gmm, const gmm_tiling *tiling,
                   tl_explanation *explanation) {
    int64_t chunk = tiling->gmmBaseParams.ubCalSize;
    int64_t height = tiling->mmTilingData.baseM;
    int64_t width = tiling->mmTilingData.baseN;
    bool bias_in_ub = gmm->bias_dtype == TL_BFLOAT16;
    tl_memory *ub = tl_add_ub(task, explanation);
    tl_add_buffer(ub, "sums", 2, 4 * chunk);
    tl_add_buffer(ub, "y", 2, 2 * chunk);
    tl_add_buffer(ub, "scale", 2, width * tl_element_bytes(&task->request.inputs[GMM_SCALE]));
    tl_add_buffer(ub, "per-token scale", 2, gmm->per_token ? 4 * height : 0);
    tl_add_buffer(ub, "bias", 2, bias_in_ub ? 2 * width : 0);
    /* A bias pushes the scratch past the end of UB on paper, but only its start is touched. */
    tl_add_buffer(ub, "scratch", 1,
                  bias_in_ub ? 16 * chunk + 4 * width : tiling->gmmBaseParams.ubRestBytes);
}

/* ---- Words ---- */

static void describe_kernel(const gmm_problem *gmm, gmm_kernel kernel, const gmm_tiling *tiling,
                            tl_text *summary) {
    if (kernel.fixed_axis) {
        TL_PRINT(summary, " The shape and the hint are those of DeepSeek-V3's experts, which have "
                          "a kernel with buffers and an order of its own.");
    } else if (!gmm->dequantises) {
        TL_PRINT(summary, " There is no scale, so the cube cores write y themselves.");
    } else {
        TL_PRINT(summary,
                 " The sums go through the workspace to {} for each cube core, to be "
                 "scaled {} at a time.",
                 tl_show_count(kernel.vectors, "vector core"), tiling->gmmBaseParams.ubCalSize);
    }
    if (kernel.vectors == 2) {
        TL_PRINT(summary, " The vendor adds the second for {}.",
                 gmm->activation == GMM_GELU ? "GELU" : "per-token scales on groups this large");
    }
    if (kernel.is_static) {
        TL_PRINT(summary, " The tile and its blocks are the usual ones, so the kernel has them "
                          "compiled in.");
    }
}

void tl_gmm_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                    tl_text *summary) {
    gmm_problem gmm = tl_gmm_problem_of(task);
    gmm_tiling tiling = gmm_tiling_of(plan);
    gmm_kernel kernel = tl_gmm_kernel_of(plan->tiling_key);
    task_shape shape = task_shape_of(&gmm, plan);
    TL_PRINT(summary,
             "The kernel cuts its {} into tasks of {} rows by {} columns, and deals them to "
             "the cube cores in turn.",
             tl_show_count(gmm.groups, "group"), shape.height, shape.width);
    describe_kernel(&gmm, kernel, &tiling, summary);
    TL_PRINT(summary,
             " The cores' shares are an estimate: the real sizes of the groups are on the device, "
             "so the {} are taken to be spread evenly{}.",
             tl_show_count(gmm.m, "row"),
             gmm.dequantises && tiling.gmmBaseParams.isPreTiling > 0
                 ? ", and the kernel revises this plan once it has read group_list"
                 : "");
    if (!kernel.fixed_axis) {
        add_cube_memories(task, &gmm, &tiling.mmTilingData, explanation);
    }
    if (!kernel.fixed_axis && gmm.dequantises) {
        add_ub(task, &gmm, &tiling, explanation);
    }
}
