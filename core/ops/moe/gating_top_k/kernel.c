/* What each core does with a plan, and the buffers that it does it in. */
#include "gating.h"

enum { EIGHT_GROUPS_SCRATCH_BYTES = 10752 };

TL_DEFINE_FINDING(gating, ub_overflow, TL_UB_OVERFLOW_TITLE,
                  "Run on a chip with more UB: the kernel holds a whole row, whatever the plan");

static void list_buffers(const tl_task *task, const tl_plan *plan, tl_memory *ub) {
    gating_tiling tiling = gating_tiling_of(plan);
    gating_groups groups = {tiling.groupCount, tiling.perGroupExpertCount, tiling.kGroup};
    int64_t row = 4 * gating_padded_row(groups);
    int64_t chosen = tl_whole_blocks(4 * tiling.k);
    /* A 16-bit row takes twice the room of a float32 one, as it is widened beside itself. */
    int64_t loaded_row = tl_element_bytes(&task->request.inputs[GATING_X]) == 2 ? 2 * row : row;
    bool is_tuned = plan->tiling_key == GATING_EIGHT_GROUPS;
    int64_t copies = is_tuned ? 2 : 1;
    int64_t scratch = EIGHT_GROUPS_SCRATCH_BYTES;
    if (plan->tiling_key == GATING_GROUPED) {
        scratch = 15 * row + chosen + 8 * tl_round_up(groups.count, GATING_SORT_RUN);
    } else if (plan->tiling_key == GATING_UNGROUPED) {
        scratch = 11 * row + chosen;
    }
    tl_add_buffer(ub, "x", copies, loaded_row);
    tl_add_buffer(ub, "bias", 1, loaded_row); /* even if there is none */
    tl_add_buffer(ub, "y", copies, is_tuned ? loaded_row : chosen);
    tl_add_buffer(ub, "expert_idx", copies, chosen);
    tl_add_buffer(ub, "out", copies, row);
    tl_add_buffer(ub, "scratch", 1, scratch);
}

void tl_gating_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit) {
    tl_audit_ub(task, plan, list_buffers, &tl_gating_ub_overflow, audit);
}

void tl_gating_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                    tl_text *part) {
    (void)task;
    gating_tiling tiling = gating_tiling_of(plan);
    tl_cut cores = {tiling.perCoreRowCount, tiling.needCoreNum, tiling.lastCoreRowCount};
    tl_range tokens = tl_cut_range(cores, core);
    work->elements = tokens.count * tiling.k;
    work->passes = tokens.count;
    tl_name_range(part, "token", tokens);
}

void tl_gating_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                       tl_text *summary) {
    gating_tiling tiling = gating_tiling_of(plan);
    TL_PRINT(summary,
             "The router picks {} of {} for {}. Cores take whole tokens, one for each pass through "
             "the unified buffer (UB).",
             tiling.k, tl_show_count(tiling.expertCount, "expert"),
             tl_show_count(tiling.rowCount, "token"));
    if (plan->tiling_key == GATING_EIGHT_GROUPS) {
        TL_PRINT(summary, " The attrs are those of DeepSeek-V3, which keeps 4 of 8 groups and has "
                          "a kernel of its own, with double buffers.");
    } else if (plan->tiling_key == GATING_GROUPED) {
        TL_PRINT(summary, " Only the best {} of {} groups compete, so groups are ranked first.",
                 tiling.kGroup, tiling.groupCount);
    } else {
        TL_PRINT(summary, " {}, so a row is sorted as a whole.",
                 tiling.groupCount == 1 ? "The experts have no groups"
                                        : "The choice of groups decides nothing");
    }
    tl_explain_ub(task, plan, list_buffers, explanation, summary);
}
