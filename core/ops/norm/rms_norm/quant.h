/*
 * AddRmsNormQuant and AddRmsNormDynamicQuant quantise the normalised rows, once or twice. The first
 * is "static": its scales are inputs. The second finds a scale for each row.
 */
#ifndef CORE_OPS_NORM_QUANT_H
#define CORE_OPS_NORM_QUANT_H

#include "norm.h"

enum { QUANT_GAMMA = 2 };
enum { STATIC_SCALES1 = 3, STATIC_SCALES2, STATIC_ZERO_POINTS1, STATIC_ZERO_POINTS2, STATIC_BETA };
enum { DYNAMIC_SMOOTH1 = 3, DYNAMIC_SMOOTH2, DYNAMIC_BETA };
enum { QUANT_Y1, QUANT_Y2, QUANT_SUM, DYNAMIC_SCALE1, DYNAMIC_SCALE2 };
enum { STATIC_AXIS, STATIC_EPSILON, STATIC_DIV_MODE, STATIC_DST_TYPE };
enum { DYNAMIC_EPSILON, DYNAMIC_OUTPUT_MASK, DYNAMIC_DST_TYPE };

static inline bool quant_is_dynamic(const tl_op *op) {
    return norm_row_of(op)->kind == NORM_DYNAMIC_QUANT;
}

static inline bool quant_has(const tl_task *task, int input) {
    return tl_is_present(&task->request.inputs[input]);
}

/* The optional inputs that the static kernels read, each as 0 or 1. */
typedef struct {
    int64_t beta, zero_points1, scales2, zero_points2;
} static_options;

static inline static_options static_options_of(const tl_task *task) {
    return (static_options){
        .beta = quant_has(task, STATIC_BETA),
        .zero_points1 = quant_has(task, STATIC_ZERO_POINTS1),
        .scales2 = quant_has(task, STATIC_SCALES2),
        .zero_points2 = quant_has(task, STATIC_SCALES2) && quant_has(task, STATIC_ZERO_POINTS2),
    };
}

/* Empty, or two flags. */
static inline const tl_value *dynamic_mask(const tl_task *task) {
    return &task->request.attrs[DYNAMIC_OUTPUT_MASK];
}

/* `which` is 0 for the first quantisation and 1 for the second. */
static inline bool quant_is_on(const tl_task *task, int which) {
    if (!quant_is_dynamic(task->request.op)) {
        return which == 0 || quant_has(task, STATIC_SCALES2);
    }
    const tl_value *mask = dynamic_mask(task);
    return mask->count > 0 ? mask->items[which] != 0
                           : which == 0 || quant_has(task, DYNAMIC_SMOOTH2);
}

/* A row in the dynamic kernels' UB: whole blocks of y. */
static inline int64_t dynamic_row_length(const tl_task *task, int64_t columns) {
    bool int4 = task->request.outputs[QUANT_Y1].dtype == TL_INT4;
    return tl_align_up(columns, int4 ? 2 * TL_BLOCK_BYTES : TL_BLOCK_BYTES);
}

/* quant_check.c */
extern const tl_rule tl_unused_smooth_scale, tl_row_too_short;
bool tl_norm_quant_check(tl_task *task, tl_problem *problem);

/* quant_plan.c */
bool tl_norm_quant_plan(const tl_task *task, tl_plan *plan, tl_problem *problem);
tl_attempt tl_norm_quant_mend(const tl_task *task, int attempt, tl_plan *plan);

/* quant_layout.c */
void tl_norm_quant_store(const tl_task *task, int64_t columns, const norm_tiling *tiling,
                         tl_plan *plan);
norm_tiling tl_norm_quant_load(norm_kind kind, const tl_plan *plan);
const tl_layout *tl_norm_quant_layout(const tl_op *op, const tl_compile_info *info, uint64_t key);

/* quant_kernel.c */
extern const tl_rule tl_norm_quant_rows_overlap, tl_norm_quant_transfer_truncated,
    tl_norm_quant_ub_overflow;
void tl_norm_quant_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit);
void tl_norm_quant_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                           tl_text *summary);
void tl_norm_quant_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                        tl_text *part);

#endif
