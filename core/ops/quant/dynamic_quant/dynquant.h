/*
 * DynamicQuant quantises each row of x, a run along its last dim, by that row's largest magnitude.
 *
 * A row must be seen whole before any of it can be written. So the cores take whole rows, and the
 * main question is how many fit UB at once. One that does not fit is read twice, in chunks. Three
 * generations of kernels share the tiling struct: "classic", "regbase" on Ascend950, and "batch"
 * on Ascend310P.
 *
 * DynamicQuantV2 can also quantise asymmetrically: it maps the range from a row's minimum to its
 * maximum onto the whole of y's dtype, and returns an offset beside each scale.
 */
#ifndef CORE_OPS_DYNQUANT_H
#define CORE_OPS_DYNQUANT_H

#include "core/kit/op.h"

enum { DYNQUANT_X, DYNQUANT_SMOOTH, DYNQUANT_GROUP_INDEX };
enum { DYNQUANT_Y, DYNQUANT_SCALE, DYNQUANT_OFFSET };
enum { DYNQUANT_DST_TYPE, DYNQUANT_IS_SYMMETRICAL, DYNQUANT_QUANT_MODE, DYNQUANT_DST_TYPE_MAX };
enum { DYNQUANT_PER_TOKEN, DYNQUANT_PER_TENSOR, DYNQUANT_PER_CHANNEL };

typedef struct {
    bool v2; /* has the output offset and the attrs after dst_type, but not the two fast kernels */
} dynquant_row;

static inline bool dynquant_is_v2(const tl_op *op) {
    return ((const dynquant_row *)op->row)->v2;
}

enum {
    DYNQUANT_UB_KEPT_BACK = 1024,
    DYNQUANT_HIFLOAT8_MAX = 32768,
    DYNQUANT_LONGEST_VECTOR =
        255 * TL_VECTOR_FLOATS, /* an instruction counts its steps in 8 bits */
};

typedef struct {
    int64_t cores, ub_size;
    int64_t regbase, batch; /* classic if neither */
} dynquant_info;
TL_COMPILE_INFO(dynquant_info)

typedef enum {
    DYNQUANT_FIXED_WIDTH,
    DYNQUANT_MULTI_ROW,
    DYNQUANT_SINGLE_BUFFER,
    DYNQUANT_DOUBLE_BUFFER,
    DYNQUANT_SPLIT_ROW,
    DYNQUANT_GROUPED,
    DYNQUANT_GROUPED_SPLIT_ROW,
    DYNQUANT_EMPTY,
    DYNQUANT_REGBASE_FULL_ROW,
    DYNQUANT_REGBASE_GROUPED,
    DYNQUANT_REGBASE_SHARED_ROW,
    DYNQUANT_REGBASE_SPLIT_ROW,
    DYNQUANT_REGBASE_GROUPED_SPLIT_ROW,
    DYNQUANT_BATCH_EVEN,
    DYNQUANT_BATCH_RAGGED,
    DYNQUANT_BATCH_SPLIT_ROW,
    DYNQUANT_STRATEGY_COUNT,
} dynquant_strategy;

/* The head of the tiling data. In regbase_shared_row the row fields count a row's slices. */
typedef struct {
    uint32_t coreNum, rowLen;
    uint32_t headCoreNum; /* the first cores, which take more rows than the tail cores */
    uint32_t rowPerHeadCore, rowPerTailCore;
    uint32_t multiRowNumHeadCore, multiRowNumTailCore;    /* rows in a pass */
    uint32_t innerLoopEle, innerLoopTimes, innerLoopTail; /* the chunks of a split row */
    uint32_t groupNum, alignGroupNum, hasSmooth, unused, ubSize;
    /* The batch kernels' own. */
    uint32_t sizeH, sizeX, sizeZOut, sizeCopyRow, numCopyRow;
    uint32_t numHeadCore, numTailCore, numHeadTimes, numTailTimes, numLastTailRow, alignType;
} dynquant_tiling;
TL_TILING(dynquant_tiling)

/* The request, as the planner and the kernels see it. */
typedef struct {
    dynquant_info info;
    int64_t rows, columns;
    int64_t padded_columns; /* a row of x in whole blocks */
    int64_t groups;         /* 0 unless both optional inputs are present */
    bool smooths, has_group_index, int4, bfloat16;
    bool v2, asymmetric;
    float dst_type_max; /* 0 where none is given */
} dynquant_matrix;

/* Once x has a dim and y is resolved. */
static inline dynquant_matrix dynquant_matrix_of(const tl_task *task) {
    const tl_tensor *x = &task->request.inputs[DYNQUANT_X];
    const tl_tensor *index = &task->request.inputs[DYNQUANT_GROUP_INDEX];
    dynquant_matrix matrix = {
        .info = dynquant_info_of(&task->info),
        .rows = tl_product(x->shape, 0, x->rank - 1),
        .columns = x->shape[x->rank - 1],
        .padded_columns = tl_round_up(x->shape[x->rank - 1], TL_BLOCK_BYTES / 2),
        .smooths = tl_is_present(&task->request.inputs[DYNQUANT_SMOOTH]),
        .has_group_index = tl_is_present(index),
        .int4 = task->request.outputs[DYNQUANT_Y].dtype == TL_INT4,
        .bfloat16 = x->dtype == TL_BFLOAT16,
    };
    if (matrix.smooths && matrix.has_group_index && index->rank > 0 && !matrix.info.batch) {
        matrix.groups = index->shape[index->rank - 1];
    }
    if (dynquant_is_v2(task->request.op)) {
        matrix.v2 = true;
        /* The classic kernels of DynamicQuantV2 ignore is_symmetrical. */
        matrix.asymmetric = !matrix.info.regbase || !tl_attr_integer(task, DYNQUANT_IS_SYMMETRICAL);
        matrix.dst_type_max = (float)task->request.attrs[DYNQUANT_DST_TYPE_MAX].real;
    }
    return matrix;
}

/* What a kernel finds in a row: its maximum, or its minimum too. Each becomes a float32 output. */
static inline int64_t dynquant_extremes(const dynquant_matrix *matrix) {
    return matrix->asymmetric ? 2 : 1;
}

static inline int64_t dynquant_group_table_bytes(const dynquant_matrix *matrix) {
    return tl_whole_blocks(4 * matrix->groups);
}

/* The vendor's estimate of the UB that a classic kernel needs for each element of a row. */
static inline int64_t dynquant_classic_element_bytes(const dynquant_matrix *matrix) {
    return matrix->smooths ? 17 : 11;
}

/* Only regbase has a kernel for an empty x, which returns at once. */
static inline bool dynquant_is_skipped(const dynquant_matrix *matrix) {
    return matrix->info.regbase && (matrix->rows == 0 || matrix->columns == 0);
}

/* A plan as its kernel reads it. */
typedef struct {
    dynquant_matrix matrix;
    dynquant_strategy strategy;
    dynquant_tiling tiling;
    int64_t copies; /* of a regbase kernel's buffers */
    tl_deal rows;   /* the head cores have the long runs */
} dynquant_kernel;

typedef struct {
    tl_range rows, columns;
    int64_t pass_rows;
} dynquant_share;

/* check.c */
extern const tl_rule tl_rank_too_small, tl_group_count_out_of_range, tl_smooth_shape_mismatch,
    tl_too_many_rows;
bool tl_dynquant_check(tl_task *task, tl_problem *problem);

/* plan.c */
bool tl_dynquant_plan(const tl_task *task, tl_plan *plan, tl_problem *problem);

/* Without a group_index, the strategy would be fixed_width or multi_row. */
bool tl_dynquant_suits_fast_kernel(const dynquant_matrix *matrix);

/* layout.c */
extern const char *const tl_dynquant_strategies[];
void tl_dynquant_store(const dynquant_matrix *matrix, dynquant_strategy strategy, int64_t copies,
                       const dynquant_tiling *tiling, tl_plan *plan);
dynquant_kernel tl_dynquant_load(const tl_task *task, const tl_plan *plan);
const tl_layout *tl_dynquant_layout(const tl_op *op, const tl_compile_info *info, uint64_t key);

/* kernel.c */
dynquant_share tl_dynquant_share(const dynquant_kernel *kernel, int64_t core);
bool tl_dynquant_reads_twice(const dynquant_kernel *kernel);
int64_t tl_dynquant_scales_held(const dynquant_kernel *kernel);
void tl_dynquant_add_buffers(const dynquant_kernel *kernel, tl_memory *ub);

/* audit.c */
extern const tl_rule tl_dynquant_elements_uncovered, tl_dynquant_out_of_bounds,
    tl_dynquant_parameters_ignored, tl_dynquant_ub_overflow, tl_dynquant_wrong_scale;
void tl_dynquant_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit);

/* explain.c */
void tl_dynquant_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                         tl_text *summary);
void tl_dynquant_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                      tl_text *part);

#endif
