/* The choice of a kernel, and the dealing of rows. */
#include "gating.h"

enum { MERGE_WAYS = 4, LEAST_SCRATCH_BYTES = 256 };

const char *const tl_gating_strategies[] = {
    [GATING_EIGHT_GROUPS] = "eight_groups",
    [GATING_UNGROUPED] = "ungrouped",
    [GATING_GROUPED] = "grouped",
    NULL,
};

#define FIELD(name) TL_FIELD(gating_tiling, name)
static const tl_field FIELDS[] = {
    FIELD(needCoreNum),
    FIELD(rowCount),
    FIELD(perCoreRowCount),
    FIELD(lastCoreRowCount),
    FIELD(expertCount),
    FIELD(addBias),
    FIELD(k),
    FIELD(kGroup),
    FIELD(groupCount),
    FIELD(perGroupExpertCount),
    FIELD(perGroupExpertCountAlign),
    FIELD(groupSelectMode),
    FIELD(renorm),
    FIELD(normType),
    FIELD(outFlag),
    FIELD(vmsCount),
    FIELD(routedScalingFactor),
    FIELD(eps),
    FIELD(calTmpBufUbSize),
    FIELD(hashFlag),
};
static const tl_layout LAYOUT = TL_LAYOUT(gating_tiling, FIELDS);

/* renorm changes nothing in a sigmoid's result, yet the vendor wants it unset. */
static bool is_deepseek_router(const gating_tiling *tiling) {
    return tiling->expertCount == 256 && tiling->groupCount == 8 && tiling->kGroup == 4 &&
           tiling->k <= 32 && tiling->addBias && tiling->groupSelectMode == GATING_BY_BEST_TWO &&
           !tiling->renorm && tiling->normType == GATING_SIGMOID && !tiling->outFlag;
}

static int64_t further_merge_rounds(int64_t groups) {
    int64_t rounds = 0;
    for (int64_t merged = MERGE_WAYS; merged < groups; merged *= MERGE_WAYS) {
        rounds++;
    }
    return rounds;
}

bool tl_gating_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    (void)problem;
    const tl_tensor *x = &task->request.inputs[GATING_X];
    gating_groups groups = gating_groups_of(task);
    tl_cut rows = tl_cut_among(x->shape[0], tl_vector_info_of(&task->info).cores);
    gating_tiling tiling = {
        .needCoreNum = rows.count,
        .rowCount = x->shape[0],
        .perCoreRowCount = rows.piece,
        .lastCoreRowCount = rows.last,
        .expertCount = x->shape[1],
        .addBias = tl_is_present(&task->request.inputs[GATING_BIAS]),
        .k = tl_attr_integer(task, GATING_K),
        .kGroup = groups.kept,
        .groupCount = groups.count,
        .perGroupExpertCount = groups.size,
        .perGroupExpertCountAlign = tl_round_up(groups.size, GATING_SORT_RUN),
        .groupSelectMode = tl_attr_integer(task, GATING_GROUP_SELECT_MODE),
        .renorm = tl_attr_integer(task, GATING_RENORM),
        .normType = tl_attr_integer(task, GATING_NORM_TYPE),
        .outFlag = tl_attr_integer(task, GATING_OUT_FLAG),
        .vmsCount = further_merge_rounds(groups.kept),
        .routedScalingFactor = (float)task->request.attrs[GATING_SCALING_FACTOR].real,
        .eps = (float)task->request.attrs[GATING_EPS].real,
        .calTmpBufUbSize =
            tl_max(LEAST_SCRATCH_BYTES, 4 * tl_round_up(x->shape[1], GATING_SORT_RUN)),
    };
    if (is_deepseek_router(&tiling)) {
        plan->tiling_key = GATING_EIGHT_GROUPS;
    } else {
        plan->tiling_key = gating_groups_matter(groups) ? GATING_GROUPED : GATING_UNGROUPED;
    }
    plan->strategy = tl_gating_strategies[plan->tiling_key];
    plan->block_dim = rows.count;
    tl_add_workspace(plan, TL_SYSTEM_WORKSPACE);
    tl_store_fields(plan, &LAYOUT, &tiling);
    return true;
}

const tl_layout *tl_gating_layout(const tl_op *op, const tl_compile_info *info, uint64_t key) {
    (void)op, (void)info;
    return key < GATING_KERNELS ? &LAYOUT : NULL;
}
