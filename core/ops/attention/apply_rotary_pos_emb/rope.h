/*
 * ApplyRotaryPosEmb rotates the heads of query and key in place, by each token's cos and sin.
 *
 * The plan deals whole tokens to the cores. A core loads several in a pass, each with its query and
 * key heads side by side, and computes them in one or two steps.
 */
#ifndef CORE_OPS_ROPE_H
#define CORE_OPS_ROPE_H

#include "core/kit/op.h"

enum { ROPE_QUERY, ROPE_KEY, ROPE_COS, ROPE_SIN };
enum { ROPE_LAYOUT, ROPE_ROTARY_MODE };

typedef struct {
    int64_t cores;
    int64_t ub_size; /* with the reserve, which this operator alone plans with */
} rope_info;
TL_COMPILE_INFO(rope_info)

static inline int64_t rope_heads(const tl_tensor *tensor) {
    return tensor->shape[tensor->rank - 2];
}

static inline int64_t rope_head_size(const tl_tensor *tensor) {
    return tensor->shape[tensor->rank - 1];
}

/* plan.c */
extern const char *const tl_rope_strategies[];
bool tl_rope_plan(const tl_task *task, tl_plan *plan, tl_problem *problem);
const tl_layout *tl_rope_layout(const tl_op *op, const tl_compile_info *info, uint64_t key);
void tl_rope_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                     tl_text *summary);
void tl_rope_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                  tl_text *part);

#endif
