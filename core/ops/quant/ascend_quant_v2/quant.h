/*
 * AscendQuantV2: y = convert(x * scale + offset).
 *
 * The shape of scale picks a mode, and the mode a view of x as slices of rows of columns. The plan
 * splits the view among the cores along one axis, then picks the tile of rows by columns that a
 * core moves through UB in one pass. Two generations of kernels read it: "classic", and "regbase"
 * on Ascend950, which widens in registers and has its own layout.
 */
#ifndef CORE_OPS_QUANT_H
#define CORE_OPS_QUANT_H

#include "core/kit/op.h"

enum { QUANT_X, QUANT_SCALE, QUANT_OFFSET };
enum { QUANT_SQRT_MODE, QUANT_ROUND_MODE, QUANT_DST_TYPE, QUANT_AXIS };

/* The codes of the field roundMode. RINT stands for "round" into an 8-bit IEEE-like float. */
enum { QUANT_ROUND, QUANT_FLOOR, QUANT_CEIL, QUANT_TRUNC, QUANT_RINT, QUANT_HYBRID };

typedef struct {
    int64_t cores, ub_size;
    int64_t line_bytes;   /* rows are cut, and tiles are padded, in cache lines */
    int64_t regbase;      /* Ascend950 */
    int64_t block_stores; /* Ascend310P stores whole 32-byte blocks only, and ignores `axis` */
    int64_t int4;         /* it has kernels that write int4 */
} quant_info;
TL_COMPILE_INFO(quant_info)

/* The values are the classic tiling keys. */
typedef enum { QUANT_PER_CHANNEL, QUANT_PER_TENSOR, QUANT_PER_HEAD, QUANT_NZ } quant_mode;

/* The values of blockAxis: what the cores share out. */
enum { QUANT_SPLIT_ROWS = 0, QUANT_SPLIT_COLUMNS = 1, QUANT_DOUBLE_CUT = 11 };
enum { QUANT_HEAD_SPLIT_SLICES, QUANT_HEAD_SPLIT_ROWS, QUANT_HEAD_SPLIT_COLUMNS };

/* The FRACTAL_NZ kernel's tile. */
enum { QUANT_NZ_ROWS = 16, QUANT_NZ_COLUMNS = 64 };

/* What both layouts say, in one form. Outside head mode the view is dim0 rows of dim1 columns. */
typedef struct {
    quant_mode mode;
    int64_t numCore;
    int64_t blockAxis, ubAxis;
    int64_t dim0, dim1, dim2;
    int64_t blockUnion; /* the cores that share one row or slice */
    int64_t blockFactor, blockTailFactor;
    int64_t baseN, baseLen; /* the tile's rows and columns */
    int64_t E, K, N, needCoreNum;
} quant_tiling;

static inline bool quant_has_offset(const tl_task *task) {
    return tl_is_present(&task->request.inputs[QUANT_OFFSET]);
}

/* A scalar counts as shape [1]. */
static inline int64_t quant_dim(const tl_tensor *tensor, int64_t axis) {
    return tensor->rank == 0 ? 1 : tensor->shape[axis];
}

/* The axis of x that the scales run along, counted from the front. */
static inline int quant_axis(const tl_task *task) {
    int64_t axis = quant_info_of(&task->info).block_stores ? -1 : tl_attr_integer(task, QUANT_AXIS);
    return tl_axis_from_front(axis, tl_axis_count(&task->request.inputs[QUANT_X]));
}

/* check.c */
extern const tl_rule tl_round_mode_unsupported, tl_nz_rank_too_small, tl_axis_not_last_two,
    tl_scale_rank_mismatch, tl_scale_dim_mismatch, tl_scale_not_vector, tl_offset_shape_mismatch;
bool tl_quant_check(tl_task *task, tl_problem *problem);

/* plan.c */
bool tl_quant_plan(const tl_task *task, tl_plan *plan, tl_problem *problem);

/* layout.c */
void tl_quant_store(const tl_task *task, const quant_tiling *tiling, tl_plan *plan);
quant_tiling tl_quant_load(const tl_plan *plan);
const tl_layout *tl_quant_layout(const tl_op *op, const tl_compile_info *info, uint64_t key);

/* audit.c */
extern const tl_rule tl_quant_axis_ignored, tl_quant_elements_uncovered, tl_quant_out_of_bounds,
    tl_quant_output_clobbered, tl_quant_parameters_ignored, tl_quant_ub_buffer_overrun,
    tl_quant_wrong_output_type;
void tl_quant_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit);

/* explain.c */
void tl_quant_add_buffers(const tl_task *task, const quant_tiling *tiling, tl_memory *ub);
void tl_quant_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                      tl_text *summary);
void tl_quant_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                   tl_text *part);

#endif
