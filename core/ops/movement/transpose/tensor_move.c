/* tensor_move: nothing changes its place, so each core copies a range through the halves of UB. */
#include "general.h"

enum { HALVES = 2 };

void tl_plan_tensor_move(const transpose_job *job, tl_plan *plan) {
    general_tiling tiling;
    tl_general_start(job, &tiling);
    if (job->elements >= job->chip.cores) {
        tl_general_deal(job, job->elements, &tiling);
    } else {
        tiling.realCoreNum = 1;
        tiling.blkFactor = job->elements;
    }
    tiling.inUbFactor = job->chip.ub_size / HALVES / job->element_bytes;
    tl_general_finish(&tiling, plan);
}

static void explain(const tl_task *task, const tl_plan *plan, tl_memory *ub, tl_text *summary) {
    (void)task;
    general_tiling tiling = general_tiling_of(plan);
    tl_add_buffer(ub, "data", HALVES, tl_whole_blocks(tiling.ubSize / HALVES));
    TL_PRINT(summary,
             " Each core copies one range, up to {} elements at a time, through the two halves of "
             "the unified buffer (UB) in turn. A reshape would avoid the copy.",
             tiling.inUbFactor);
    tl_allow_ub_reserve(ub, GENERAL_UB_RESERVE, summary);
}

static void find_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                      tl_text *part) {
    (void)task;
    general_tiling tiling = general_tiling_of(plan);
    tl_range own = general_units_of(&tiling, core);
    work->elements = own.count;
    work->passes = tl_ceil_div(own.count, tiling.inUbFactor);
    tl_name_range(part, "element", own);
}

const transpose_kernel tl_tensor_move_kernel = {"tensor_move", &tl_general_layout, NULL, explain,
                                                find_work};
