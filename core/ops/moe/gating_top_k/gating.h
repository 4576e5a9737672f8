/*
 * MoeGatingTopK is the router of a mixture of experts. A row of x holds one token's scores, of
 * which it picks the k best. If the experts are cut into groups, only the best groups compete.
 *
 * A row always fits UB, so the plan only deals rows to the cores and picks one of three kernels.
 */
#ifndef CORE_OPS_GATING_H
#define CORE_OPS_GATING_H

#include "core/kit/vector_kernel.h"

enum { GATING_X, GATING_BIAS, GATING_INPUT_IDS, GATING_TID2EID };
enum { GATING_Y, GATING_EXPERT_IDX, GATING_OUT };
enum {
    GATING_K,
    GATING_K_GROUP,
    GATING_GROUP_COUNT,
    GATING_GROUP_SELECT_MODE,
    GATING_RENORM,
    GATING_NORM_TYPE,
    GATING_OUT_FLAG,
    GATING_SCALING_FACTOR,
    GATING_EPS,
};
enum { GATING_BY_BEST, GATING_BY_BEST_TWO };
enum { GATING_SOFTMAX, GATING_SIGMOID };

/* The tiling keys. */
enum { GATING_EIGHT_GROUPS, GATING_UNGROUPED, GATING_GROUPED, GATING_KERNELS };

enum { GATING_SORT_RUN = 32 }; /* the values that the sort takes at a time */

typedef struct {
    int64_t needCoreNum, rowCount, perCoreRowCount, lastCoreRowCount;
    int64_t expertCount, addBias, k, kGroup, groupCount;
    int64_t perGroupExpertCount, perGroupExpertCountAlign;
    int64_t groupSelectMode, renorm, normType, outFlag;
    int64_t vmsCount; /* rounds of merging the kept groups, after the first */
    float routedScalingFactor, eps;
    int64_t calTmpBufUbSize;
    uint8_t hashFlag, padding[7];
} gating_tiling;
TL_TILING(gating_tiling)

typedef struct {
    int64_t count, size; /* of the groups, and the experts in each */
    int64_t kept;
} gating_groups;

static inline gating_groups gating_groups_of(const tl_task *task) {
    int64_t count = tl_attr_integer(task, GATING_GROUP_COUNT);
    return (gating_groups){count, task->request.inputs[GATING_X].shape[1] / count,
                           tl_attr_integer(task, GATING_K_GROUP)};
}

/* If all groups are kept, or each is one expert, choosing among them decides nothing. */
static inline bool gating_groups_matter(gating_groups groups) {
    return groups.kept < groups.count && groups.size > 1;
}

/* The length of a row in UB, where all that is sorted on its own is padded to whole runs. */
static inline int64_t gating_padded_row(gating_groups groups) {
    return gating_groups_matter(groups) ? groups.count * tl_round_up(groups.size, GATING_SORT_RUN)
                                        : tl_round_up(groups.count * groups.size, GATING_SORT_RUN);
}

/* plan.c */
extern const char *const tl_gating_strategies[];
bool tl_gating_plan(const tl_task *task, tl_plan *plan, tl_problem *problem);
const tl_layout *tl_gating_layout(const tl_op *op, const tl_compile_info *info, uint64_t key);

/* kernel.c */
extern const tl_rule tl_gating_ub_overflow;
void tl_gating_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit);
void tl_gating_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                       tl_text *summary);
void tl_gating_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                    tl_text *part);

#endif
