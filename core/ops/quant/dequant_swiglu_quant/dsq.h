/*
 * DequantSwigluQuant ("dsq") sits between the two matmuls of a W8A8 feed-forward block. It scales
 * the int32 rows of x to floats, applies SwiGlu to their halves, and quantises each row to int8.
 * In a mixture of experts the rows come in groups, each with its own scales.
 *
 * A "batch plan" takes several whole rows in a pass, and serves groups and the clamped SwiGlu.
 * A "row plan" serves the rest. It takes one row at a time, in slices if need be.
 *
 * vllm-ascend ships a modified copy under the same name, with other defaults and buffers.
 */
#ifndef CORE_OPS_DSQ_H
#define CORE_OPS_DSQ_H

#include "core/kit/vector_kernel.h"
#include "core/planners/glu/tiling.h"

enum {
    DSQ_X,
    DSQ_WEIGHT_SCALE,
    DSQ_ACTIVATION_SCALE,
    DSQ_BIAS,
    DSQ_QUANT_SCALE,
    DSQ_QUANT_OFFSET,
    DSQ_GROUP_INDEX,
};
enum { DSQ_Y, DSQ_SCALE };
enum {
    DSQ_ACTIVATE_LEFT,
    DSQ_QUANT_MODE,
    DSQ_DST_TYPE,
    DSQ_ROUND_MODE,
    DSQ_ACTIVATE_DIM,
    DSQ_SWIGLU_MODE,
    DSQ_CLAMP_LIMIT,
    DSQ_GLU_ALPHA,
    DSQ_GLU_BIAS,
};
enum { DSQ_STATIC, DSQ_DYNAMIC };
enum { DSQ_PLAIN, DSQ_CLAMPED };

enum {
    DSQ_ROW_KEY = 30006,
    DSQ_SHORT_ROWS_KEY = 30013,
    DSQ_SPLIT_GROUPS_KEY = 100000000,
    DSQ_GROUP_PER_CORE_KEY = 110000000,
    DSQ_ROW_BATCHES_KEY = 200000000,
};

enum { DSQ_MOST_BATCH_CORES = 36 }; /* the vendor's cap on any chip, unless groups are tiny */

typedef struct {
    bool is_vllm_copy;
} dsq_row;

static inline bool dsq_is_vllm_copy(const tl_op *op) {
    return ((const dsq_row *)op->row)->is_vllm_copy;
}

/* Dimx counts rows and Dimy columns; a UbFactor is what a pass takes. */
typedef struct {
    int64_t inDimx, inDimy, outDimy, UbFactorDimx, UbFactorDimy;
    int64_t usedCoreNum, maxCoreNum, inGroupNum;
    int64_t hasBias, quantMode, actRight, quantScaleDtype;
    int64_t groupIndexDtype, needSmoothScale, biasDtype, speGroupType;
    int64_t activationScaleIsEmpty, quantIsOne, swigluMode;
    float clampLimit, gluAlpha, gluBias;
    uint32_t padding;
} dsq_batch_tiling;
TL_TILING(dsq_batch_tiling)

typedef glu_tiling dsq_row_tiling;
TL_TILING(dsq_row_tiling)

static inline bool dsq_has(const tl_task *task, int input) {
    return tl_is_present(&task->request.inputs[input]);
}

static inline bool dsq_takes_batches(const tl_task *task) {
    return dsq_has(task, DSQ_GROUP_INDEX) || tl_attr_integer(task, DSQ_SWIGLU_MODE) == DSQ_CLAMPED;
}

/* The rows and columns of y. */
typedef struct {
    int64_t rows, columns, groups;
} dsq_matrix;

static inline dsq_matrix dsq_matrix_of(const tl_task *task) {
    const tl_tensor *x = &task->request.inputs[DSQ_X];
    const tl_tensor *index = &task->request.inputs[DSQ_GROUP_INDEX];
    return (dsq_matrix){tl_product(x->shape, 0, x->rank - 1), x->shape[x->rank - 1] / 2,
                        tl_is_present(index) ? index->shape[0] : 1};
}

/* check.c */
extern const tl_rule tl_missing_weight_scale;
bool tl_dsq_check(tl_task *task, tl_problem *problem);

/* plan.c */
bool tl_dsq_plan(const tl_task *task, tl_plan *plan, tl_problem *problem);
tl_attempt tl_dsq_mend(const tl_task *task, int attempt, tl_plan *plan);
const tl_layout *tl_dsq_layout(const tl_op *op, const tl_compile_info *info, uint64_t key);

/* kernel.c */
extern const tl_rule tl_dsq_ub_overflow;
void tl_dsq_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit);
void tl_dsq_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                    tl_text *summary);
void tl_dsq_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                 tl_text *part);

#endif
