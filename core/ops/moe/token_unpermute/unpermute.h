/*
 * MoeTokenUnpermute ends a mixture of experts: for each token it fetches the rows that the token's
 * experts gave, and adds them up, weighted by probs. Without probs it only reorders rows.
 *
 * Cores take whole tokens. UB holds slices of rows, and what is left holds the lists: the indices
 * and weights of as many tokens as fit.
 */
#ifndef CORE_OPS_UNPERMUTE_H
#define CORE_OPS_UNPERMUTE_H

#include "core/kit/vector_kernel.h"

enum { UNPERMUTE_ROWS, UNPERMUTE_INDICES, UNPERMUTE_PROBS };

enum {
    UNPERMUTE_COLUMN_STEP = 512, /* each buffer of rows is padded to a multiple of this */
    UNPERMUTE_SUM_SPARE_BYTES = 256,
};

typedef struct {
    int64_t cores, ub_size, workspace;
    int64_t aligned_only; /* Ascend310P has only the transfer that counts in blocks */
} unpermute_info;
TL_COMPILE_INFO(unpermute_info)

/* A length is cut into `num` whole pieces and a `remain`. The spelling is the vendor's. */
typedef struct {
    int64_t hidden_size, top_k, num_out_tokens;
    int64_t hidden_splited_length, hidden_splited_num, hidden_splited_remain;
    int64_t tokens_core_length, tokens_core_remain;
    int64_t tokens_splited_length, tokens_splited_num, tokens_splited_remain;
    int64_t buffer_num;
} unpermute_tiling;
TL_TILING(unpermute_tiling)

static inline int64_t unpermute_top_k(const tl_task *task) {
    const tl_tensor *probs = &task->request.inputs[UNPERMUTE_PROBS];
    return tl_is_present(probs) ? probs->shape[1] : 1;
}

/* Of an element of probs, or 0 if there are none. */
static inline int64_t unpermute_weight_bytes(const tl_task *task) {
    const tl_tensor *probs = &task->request.inputs[UNPERMUTE_PROBS];
    return tl_is_present(probs) ? tl_element_bytes(probs) : 0;
}

/* plan.c */
bool tl_unpermute_plan(const tl_task *task, tl_plan *plan, tl_problem *problem);
bool tl_unpermute_shrink(const tl_task *task, tl_task *smaller);
const tl_layout *tl_unpermute_layout(const tl_op *op, const tl_compile_info *info, uint64_t key);

/* kernel.c */
extern const tl_rule tl_unpermute_ub_overflow;
void tl_unpermute_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit);
void tl_unpermute_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                          tl_text *summary);
void tl_unpermute_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                       tl_text *part);

#endif
