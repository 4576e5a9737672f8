/*
 * ScatterPaKvCache copies the keys and values of new tokens into their slots of a paged cache.
 *
 * The plan deals whole tokens to the cores, and chooses one of two copy loops. It never sees the
 * slots. The pages of an NZ cache hold each token in pieces of one 32-byte block, with the same
 * piece of all their tokens side by side.
 */
#ifndef CORE_OPS_SCATTER_H
#define CORE_OPS_SCATTER_H

#include "core/kit/op.h"

enum {
    SCATTER_KEY,
    SCATTER_KEY_CACHE,
    SCATTER_SLOTS,
    SCATTER_VALUE,
    SCATTER_VALUE_CACHE,
    SCATTER_REQUIRED_INPUTS,
};
enum { SCATTER_CACHE_MODE, SCATTER_MODE, SCATTER_STRIDES, SCATTER_OFFSETS };
enum { SCATTER_PLAIN, SCATTER_NZ };        /* cache_mode */
enum { SCATTER_AS_IS, SCATTER_UNCOVERED }; /* scatter_mode */

#define SCATTER_DTYPES (TL_HALF_DTYPES | TL_DTYPE(TL_INT8))

typedef struct {
    int64_t cores;
    int64_t buffer_bytes; /* UB, less what the kernel keeps for itself */
} scatter_info;
TL_COMPILE_INFO(scatter_info)

static inline bool scatter_is_nz(const tl_task *task) {
    return tl_attr_integer(task, SCATTER_CACHE_MODE) == SCATTER_NZ;
}

static inline int64_t scatter_page_size(const tl_task *task) {
    const tl_tensor *cache = &task->request.inputs[SCATTER_KEY_CACHE];
    return cache->shape[scatter_is_nz(task) ? cache->rank - 2 : 1];
}

extern const tl_rule tl_page_too_large, tl_cache_too_small;

/* check.c */
bool tl_scatter_check(tl_task *task, tl_problem *problem);

/* plan.c */
extern const char *const tl_scatter_strategies[];
bool tl_scatter_plan(const tl_task *task, tl_plan *plan, tl_problem *problem);
const tl_layout *tl_scatter_layout(const tl_op *op, const tl_compile_info *info, uint64_t key);
void tl_scatter_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                        tl_text *summary);
void tl_scatter_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                     tl_text *part);

#endif
