/* The kernels of tensor_move and small_shape, which move no tiles and have no known fault. */
#include "kernel.h"

enum { THREADS = 2048 };

static void explain_copy(const tl_task *task, const tl_plan *plan, tl_memory *ub,
                         tl_text *summary) {
    (void)task;
    general_tiling tiling = general_tiling_of(plan);
    tl_add_buffer(ub, "data", TENSOR_MOVE_BUFFERS,
                  tl_whole_blocks(tiling.ubSize / TENSOR_MOVE_BUFFERS));
    TL_PRINT(summary,
             " Each core copies one range, up to {} elements at a time, through the two halves of "
             "the unified buffer (UB) in turn. A reshape would avoid the copy.",
             tiling.inUbFactor);
    tl_allow_ub_reserve(ub, GENERAL_UB_RESERVE, summary);
}

static void find_copy_work(const tl_task *task, const tl_plan *plan, int64_t core,
                           tl_core_work *work, tl_text *part) {
    (void)task;
    general_tiling tiling = general_tiling_of(plan);
    tl_range own = general_units_of(&tiling, core);
    work->elements = own.count;
    work->passes = tl_ceil_div(own.count, tiling.inUbFactor);
    tl_name_range(part, "element", own);
}

const transpose_kernel tl_tensor_move_kernel = {"tensor_move", &tl_general_layout, NULL,
                                                explain_copy, find_copy_work};

static void explain_small(const tl_task *task, const tl_plan *plan, tl_memory *ub,
                          tl_text *summary) {
    (void)task;
    (void)plan;
    (void)ub;
    TL_PRINT(summary,
             " Each core takes one range of the output, and its {} threads fetch the elements one "
             "by one from global memory, without the unified buffer (UB).",
             THREADS);
}

static void find_small_work(const tl_task *task, const tl_plan *plan, int64_t core,
                            tl_core_work *work, tl_text *part) {
    int64_t elements = tl_element_count(&task->request.inputs[TRANSPOSE_X]);
    tl_range own = tl_cut_range(tl_cut_by(elements, general_tiling_of(plan).blkFactor), core);
    work->elements = own.count;
    tl_name_range(part, "element", own);
    TL_PRINT(part, " of y");
}

const transpose_kernel tl_small_shape_kernel = {"small_shape", &tl_general_layout, NULL,
                                                explain_small, find_small_work};
