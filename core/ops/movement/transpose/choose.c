/* The choice between the strategies, and its reasons in words. */
#include "gather.h"
#include "general.h"
#include "squares.h"

/* Shorter rows are not worth a transfer each. */
enum { LONG_ROW = 32 };

transpose_job tl_transpose_job(const tl_task *task, const transpose_view *fused) {
    int64_t element_bytes = transpose_element_bytes(task);
    transpose_job job = {.chip = transpose_info_of(&task->info),
                         .element_bytes = element_bytes,
                         .block = TL_BLOCK_BYTES / element_bytes,
                         .elements = 1,
                         .rank = fused->rank};
    int64_t out_elements = 1;
    for (int i = fused->rank - 1; i >= 0; i--) {
        int axis = (int)fused->perm[i];
        job.perm[i] = axis;
        job.position[axis] = i;
        job.shape[i] = fused->shape[i];
        job.stride[i] = job.elements;
        job.elements *= fused->shape[i];
        job.out_shape[i] = fused->shape[axis];
        job.out_stride[i] = out_elements;
        out_elements *= fused->shape[axis];
    }
    return job;
}

static bool keeps_long_rows(const transpose_job *job) {
    return !transpose_moves_innermost(job) && job->shape[job->rank - 1] >= LONG_ROW;
}

/* A tensor of fewer bytes is small. */
static int64_t small_limit(const transpose_job *job) {
    if (!job->chip.vconv) {
        return 4000000;
    }
    return keeps_long_rows(job) ? 400000 : 1000000;
}

static bool tries_gather(const transpose_job *job) {
    return job->chip.gather && transpose_moves_innermost(job);
}

/* The first three may decline, and then leave the plan untouched. */
static transpose_key plan_first_that_applies(const transpose_job *job, tl_plan *plan) {
    if (job->chip.vconv && tl_plan_vconv(job, plan)) {
        return TRANSPOSE_VCONV;
    }
    if (job->chip.vconv && tl_plan_vconv_021(job, plan)) {
        return TRANSPOSE_VCONV_021;
    }
    if (tries_gather(job) && tl_plan_gather(job, plan)) {
        return TRANSPOSE_GATHER;
    }
    if (job->rank == 1) {
        tl_plan_tensor_move(job, plan);
        return TRANSPOSE_TENSOR_MOVE;
    }
    if (job->elements * job->element_bytes < small_limit(job)) {
        tl_plan_small_shape(job, plan);
        return TRANSPOSE_SMALL_SHAPE;
    }
    if (keeps_long_rows(job)) {
        tl_plan_n_last(job, plan);
        return TRANSPOSE_N_LAST;
    }
    if (job->rank > ENGINE_AXES) {
        tl_plan_big_dim(job, plan);
        return TRANSPOSE_BIG_DIM;
    }
    transpose_cuts cuts = tl_find_cuts(job);
    if (cuts.out_position > job->position[cuts.in_axis]) {
        tl_plan_cut_twice(job, cuts, plan);
        return TRANSPOSE_CUT_TWICE;
    }
    tl_plan_cut_once(job, cuts, plan);
    return TRANSPOSE_CUT_ONCE;
}

void tl_transpose_plan_view(const tl_task *task, const transpose_view *view, tl_plan *plan) {
    transpose_view fused = tl_fuse_axes(view);
    transpose_job job = tl_transpose_job(task, &fused);
    plan->tiling_key = plan_first_that_applies(&job, plan);
    plan->strategy = tl_transpose_kernel(plan->tiling_key)->name;
    tl_add_workspace(plan, TL_SYSTEM_WORKSPACE);
}

static void explain_large(const transpose_job *job, tl_text *summary) {
    int64_t row = job->shape[job->rank - 1];
    TL_PRINT(summary, "x is large (at least {} bytes) and ", small_limit(job));
    if (keeps_long_rows(job)) {
        TL_PRINT(summary, "its innermost rows of {} elements stay whole.", row);
    } else if (job->rank > ENGINE_AXES) {
        TL_PRINT(summary, "has {} axes, more than the {} that one transfer can walk.", job->rank,
                 ENGINE_AXES);
    } else if (transpose_moves_innermost(job)) {
        TL_PRINT(summary, "its innermost axis moves.");
    } else {
        TL_PRINT(summary, "its innermost rows of {} elements are too short to copy one by one.",
                 row);
    }
}

void tl_transpose_explain_choice(const transpose_job *job, const tl_plan *plan, tl_text *summary) {
    TL_PRINT(summary, "The strategy is {}, because ", plan->strategy);
    switch (plan->tiling_key) {
    case TRANSPOSE_VCONV:
    case TRANSPOSE_VCONV_021:
        TL_PRINT(summary, "this is {}, for which the chip has an instruction.",
                 job->rank == 2 ? "the transpose of a matrix of 2-byte elements"
                                : "a batch of matrix transposes");
        return;
    case TRANSPOSE_GATHER:
        TL_PRINT(summary, "the innermost axis moves and x yields enough large tiles.");
        return;
    case TRANSPOSE_TENSOR_MOVE:
        TL_PRINT(summary, "no element changes its place.");
        return;
    case TRANSPOSE_SMALL_SHAPE:
        TL_PRINT(summary, "x is small: {} bytes, where tiling starts at {}.",
                 job->elements * job->element_bytes, small_limit(job));
        break;
    default:
        explain_large(job, summary);
    }
    /* A repaired plan was chosen on a smaller chip, where gather had other numbers. */
    if (tries_gather(job) && plan->repaired.count == 0) {
        tl_explain_gather_refusal(job, summary);
    }
}
