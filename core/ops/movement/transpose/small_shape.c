/* small_shape: each core takes a range of the output, and its threads fetch an element each. */
#include "general.h"

enum { RANGE_BYTES = 128, THREADS = 2048 };

/*
 * The vendor goes on to describe a tile that this kernel never reads. With more than five axes it
 * scatters the output's shape by perm, past the end of `source` and into `destination`.
 */
static void set_unread_tile(const transpose_job *job, const general_tiling *tiling,
                            engine_shape source, engine_shape destination) {
    if (job->rank <= ENGINE_AXES) {
        int64_t extents[TL_MAX_RANK];
        memcpy(extents, job->shape, sizeof extents);
        extents[job->perm[0]] = 0;
        tl_general_set_tile(job, extents, source, destination);
        return;
    }
    memcpy(destination, tiling->expandedOutputShape, sizeof(engine_shape));
    for (int position = 0; position < ENGINE_AXES; position++) {
        int axis = job->perm[position];
        int64_t *array = axis < ENGINE_AXES ? source : destination;
        array[axis % ENGINE_AXES] = destination[position];
    }
}

void tl_plan_small_shape(const transpose_job *job, tl_plan *plan) {
    general_tiling tiling;
    tl_general_start(job, &tiling);
    /* The share is rounded down first, so there can be more ranges than cores. They queue. */
    int64_t share = job->elements / job->chip.cores;
    tiling.blkFactor = share == 0 ? 1 : tl_round_up(share, RANGE_BYTES / job->element_bytes);
    tiling.realCoreNum = tl_ceil_div(job->elements, tiling.blkFactor);
    tiling.blkTailFactor = job->elements % tiling.blkFactor;
    set_unread_tile(job, &tiling, tiling.inUbMainSrcShape, tiling.inUbMainDstShape);
    set_unread_tile(job, &tiling, tiling.inUbTailSrcShape, tiling.inUbTailDstShape);
    tl_general_finish(&tiling, plan);
}

static void explain(const tl_task *task, const tl_plan *plan, tl_memory *ub, tl_text *summary) {
    (void)task;
    (void)plan;
    (void)ub;
    TL_PRINT(summary,
             " Each core takes one range of the output, and its {} threads fetch the elements one "
             "by one from global memory, without the unified buffer (UB).",
             THREADS);
}

static void find_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                      tl_text *part) {
    int64_t elements = tl_element_count(&task->request.inputs[TRANSPOSE_X]);
    tl_range own = tl_cut_range(tl_cut_by(elements, general_tiling_of(plan).blkFactor), core);
    work->elements = own.count;
    tl_name_range(part, "element", own);
    TL_PRINT(part, " of y");
}

const transpose_kernel tl_small_shape_kernel = {"small_shape", &tl_general_layout, NULL, explain,
                                                find_work};
