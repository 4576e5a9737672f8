/*
 * SwiGlu cuts x into halves a and b along one dim, and gives y = a * sigmoid(a) * b.
 *
 * Each half is a matrix: the dims before the split dim are its rows. The plan covers the matrix
 * with equal tiles that fit UB, numbers them row by row, and deals them to the cores in turn.
 */
#ifndef CORE_OPS_GLU_H
#define CORE_OPS_GLU_H

#include "core/kit/op.h"
#include "core/planners/glu/tiling.h"

enum { GLU_DIM };
enum { GLU_EMPTY_KEY = 100 };

typedef struct {
    int64_t cores, ub_size;
    int64_t takes_empty;  /* Ascend950 has a kernel that returns at once */
    int64_t aligned_only; /* Ascend310P has only the transfer that counts in blocks */
} glu_info;
TL_COMPILE_INFO(glu_info)

TL_TILING(glu_tiling)

/* The split dim, counted from the front. */
static inline int glu_axis(const tl_task *task) {
    return tl_axis_from_front(tl_attr_integer(task, GLU_DIM), task->request.inputs[0].rank);
}

/* The elements in a row of y, and of each half of x. */
static inline int64_t glu_columns(const tl_task *task) {
    const tl_tensor *y = &task->request.outputs[0];
    return tl_product(y->shape, glu_axis(task), y->rank);
}

/* plan.c */
bool tl_glu_plan(const tl_task *task, tl_plan *plan, tl_problem *problem);
const tl_layout *tl_glu_layout(const tl_op *op, const tl_compile_info *info, uint64_t key);

/* explain.c */
void tl_glu_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                    tl_text *summary);
void tl_glu_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                 tl_text *part);

#endif
