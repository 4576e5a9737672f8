/* The reductions. They share all their code: each is a row of table.c. */
#ifndef CORE_OPS_REDUCTION_H
#define CORE_OPS_REDUCTION_H

#include "core/kit/vector_950.h"
#include "core/planners/reduce/reduce.h"

enum { REDUCE_X, REDUCE_AXES };
enum { REDUCE_KEEP_DIMS, REDUCE_NOOP_WITH_EMPTY_AXES };

typedef struct {
    tl_dtype_set widened;       /* the dtypes that are reduced in float32 */
    int widened_result_buffers; /* the others have two */
    tl_dtype_set uncovered;     /* the vendor has kernels for these, but tilingd has not */
} reduce_row;

extern const tl_rule tl_axes_not_const, tl_axes_length, tl_axes_repeat;

bool tl_reduction_check(tl_task *task, tl_problem *problem);
bool tl_reduction_plan(const tl_task *task, tl_plan *plan, tl_problem *problem);
const tl_layout *tl_reduction_layout(const tl_op *op, const tl_compile_info *info, uint64_t key);
void tl_reduction_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                          tl_text *summary);
void tl_reduction_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                       tl_text *part);

/* A checked task, as the planner sees it. */
tl_reduce_call tl_reduction_call(const tl_task *task);

/* In the vendor's names, A is kept and R is reduced. */
typedef struct {
    uint64_t factorACntPerCore, factorATotalCnt, ubFactorA;
    uint64_t factorRCntPerCore, factorRTotalCnt, ubFactorR;
    uint64_t groupR, outSize, basicBlock, resultBlock;
    int32_t coreNum, realCoreNum, useNddma;
    float meanVar;
    uint64_t shape[TL_REDUCE_MAX_AXES];
    int64_t stride[TL_REDUCE_MAX_AXES], dstStride[TL_REDUCE_MAX_AXES];
    uint64_t sliceNum[TL_REDUCE_MAX_AXES], sliceShape[TL_REDUCE_MAX_AXES];
    uint64_t sliceStride[TL_REDUCE_MAX_AXES];
} reduce_tiling;
TL_TILING(reduce_tiling)

#endif
