/* The one fault that a plan can have, in the merge of flash_decode. */
#include "fia.h"

enum { MERGE_BUFFER_FLOATS = 1536 };

TL_DEFINE_FINDING(fia, merge_overflow, "The merge of a cut sequence overruns a buffer",
                  "Plan for at most 17 cube cores");

/* Two vector cores share a task's tokens. The second takes the odd one, and loads every part. */
void tl_fia_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit) {
    (void)task;
    if (tl_fia_strategy_of(plan->tiling_key) != FIA_FLASH_DECODE) {
        return;
    }
    fia_plain_tiling tiling = fia_plain_tiling_of(plan);
    const fia_split_info *split = &tiling.splitInfo;
    for (uint32_t i = 0; i < tiling.totalSplitNodeNum; i++) {
        int64_t heads = split->headEndIdx[i] - split->headStartIdx[i];
        int64_t rows = tl_round_up(tl_ceil_div(split->qEndIdx[i], 2) * heads, TL_BLOCK_FLOATS);
        if (split->qEndIdx[i] >= 2 && split->splitNum[i] * rows > MERGE_BUFFER_FLOATS) {
            TL_REPORT(audit, &tl_fia_merge_overflow,
                      "the keys of sequence {} are cut into {} parts, and a vector core loads {} "
                      "row statistics of each, {} in all, into a buffer of {}; the excess is "
                      "overwritten, so the parts are merged with wrong weights",
                      split->batchIdx[i], split->splitNum[i], rows, split->splitNum[i] * rows,
                      MERGE_BUFFER_FLOATS);
        }
    }
}
