/*
 * Elementwise operators of two or three inputs that broadcast. They share all their code: each is a
 * row of table.c, which tells the broadcast planner how many buffers its formula needs.
 */
#ifndef CORE_OPS_BROADCAST_OPERATOR_H
#define CORE_OPS_BROADCAST_OPERATOR_H

#include "core/kit/vector_950.h"
#include "core/planners/broadcast/broadcast.h"

typedef struct {
    tl_dtype_set dtypes; /* of the operands; none ends a list */
    tl_formula formula;
    tl_dtype result; /* TL_ABSENT for the operands' dtype */
    bool on_request; /* it runs only where a given y has the dtype `result` */
    bool mixed;      /* one operand is float32, and the other has one of `dtypes` */
} broadcast_kernel;

typedef struct {
    const broadcast_kernel *kernels; /* the first that suits is taken */
    bool has_condition;              /* input 0 is a bool, and the operands follow it */
    bool shape_from_first_two;       /* the vendor infers y without the third input */
    bool sets_local_memory;
} broadcast_row;

static inline const broadcast_row *broadcast_row_of(const tl_task *task) {
    return task->request.op->row;
}

bool tl_broadcast_check(tl_task *task, tl_problem *problem);
bool tl_broadcast_make_plan(const tl_task *task, tl_plan *plan, tl_problem *problem);
const tl_layout *tl_broadcast_layout(const tl_op *op, const tl_compile_info *info, uint64_t key);
void tl_broadcast_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                          tl_text *summary);
void tl_broadcast_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                       tl_text *part);

/* Of a checked task's kernel. */
tl_formula tl_broadcast_formula(const tl_task *task);

/* By tl_broadcast_strategy. */
extern const char *const tl_broadcast_strategies[];

/* ---- The tiling structs ---- */

typedef struct {
    int64_t dimLen;
    int32_t tileNum; /* a tile's length, despite the name */
    int16_t blockNum;
    int16_t scalarFlag; /* a bit for each input that is a single number */
} broadcast_flat;
TL_TILING(broadcast_flat)

/* The struct for several axes starts with this. Arrays whose lengths go by the inputs follow. */
typedef struct {
    int32_t scheMode, shapeLen, ubSplitAxis, ubFormer, ubTail, padding;
    int64_t ubOuter, blockFormer, blockTail, dimProductBeforeUbInner, elemNum, blockNum;
    int64_t outputDims[TL_MAX_RANK], outputStrides[TL_MAX_RANK];
} broadcast_head;
TL_TILING(broadcast_head)

#endif
