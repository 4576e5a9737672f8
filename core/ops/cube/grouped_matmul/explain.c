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

/*
 * Tasks are numbered row by row through all groups, and dealt to the cores in turn. This takes the
 * core's tasks of `groups` equal groups, numbered from `first`, and returns the next number.
 */
static int64_t take_groups(const tl_grid *tasks, int64_t groups, int64_t first, tl_seat seat,
                           tl_core_work *work) {
    int64_t per_row = tasks->columns.count;
    int64_t per_group = tl_block_count(tasks);
    if (per_group == 0) {
        return first;
    }
    int64_t end = first + groups * per_group;
    tl_range last_row = {first + per_group - per_row, per_row};
    tl_hand hand = {
        .blocks = tl_turns_before(seat, end) - tl_turns_before(seat, first),
        .on_right = tl_turns(seat, first + per_row - 1, per_row, groups * tasks->rows.count),
        .at_bottom = tl_turns_in_runs(seat, last_row, per_group, groups),
        .in_corner = tl_turns(seat, first + per_group - 1, per_group, groups),
    };
    work->passes += hand.blocks;
    work->elements += tl_elements_in(tasks, hand);
    return end;
}

void tl_gmm_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                 tl_text *part) {
    gmm_problem gmm = tl_gmm_problem_of(task);
    task_shape shape = task_shape_of(&gmm, plan);
    tl_seat seat = {core, plan->block_dim};
    tl_deal rows = tl_deal_among(gmm.m, gmm.groups);
    tl_cut columns = tl_cut_by(gmm.n, shape.width);
    tl_grid longer = {tl_cut_by(rows.longer, shape.height), columns};
    tl_grid shorter = {tl_cut_by(rows.shorter, shape.height), columns};
    int64_t next = take_groups(&longer, rows.long_runs, 0, seat, work);
    take_groups(&shorter, gmm.groups - rows.long_runs, next, seat, work);
    if (work->passes == 1) {
        TL_PRINT(part, "task {}", core);
    } else if (work->passes > 1) {
        TL_PRINT(part, "tasks {} to {} in steps of {}", core,
                 core + (work->passes - 1) * seat.cores, seat.cores);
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
