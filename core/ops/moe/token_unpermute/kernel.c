/* What each core does with a plan, and the buffers that it does it in. */
#include "unpermute.h"

TL_DEFINE_FINDING(unpermute, ub_overflow, TL_UB_OVERFLOW_TITLE,
                  "Send fewer tokens at a time, so that their indices and weights do not fill UB");

static void list_buffers(const tl_task *task, const tl_plan *plan, tl_memory *ub) {
    unpermute_tiling tiling = unpermute_tiling_of(plan);
    int64_t bytes = tl_element_bytes(&task->request.inputs[UNPERMUTE_ROWS]);
    int64_t weight_bytes = unpermute_weight_bytes(task);
    int64_t width = tl_round_up(tiling.hidden_splited_length, UNPERMUTE_COLUMN_STEP);
    int64_t entries = tiling.tokens_splited_length * tiling.top_k;
    tl_add_buffer(ub, "rows in", tiling.buffer_num, bytes * width);
    tl_add_buffer(ub, "row out", 1, bytes * width);
    if (bytes == 2) {
        tl_add_buffer(ub, "sum", 1, 4 * width + UNPERMUTE_SUM_SPARE_BYTES);
        tl_add_buffer(ub, "widened row", 1, 4 * width);
    }
    tl_add_buffer(ub, "indices", 1, tl_whole_blocks(4 * entries));
    tl_add_buffer(ub, "weights as float32", weight_bytes > 0, tl_whole_blocks(4 * entries));
    tl_add_buffer(ub, "weights as given", weight_bytes == 2, tl_whole_blocks(2 * entries));
}

/* The lists end at most 64 bytes past UB, so only a chip without a reserve has the finding. */
void tl_unpermute_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit) {
    if (tl_reserved_bytes(&task->request.target->platform) == 0) {
        tl_audit_ub(task, plan, list_buffers, &tl_unpermute_ub_overflow, audit);
    }
}

static int64_t slices_of(const unpermute_tiling *tiling) {
    return tiling->hidden_splited_num + (tiling->hidden_splited_remain > 0);
}

void tl_unpermute_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                       tl_text *part) {
    (void)task;
    unpermute_tiling tiling = unpermute_tiling_of(plan);
    tl_deal cores = {tiling.tokens_core_remain, tiling.tokens_core_length + 1,
                     tiling.tokens_core_length};
    tl_range tokens = tl_deal_range(cores, core);
    work->elements = tokens.count * tiling.hidden_size;
    work->passes = tokens.count * slices_of(&tiling);
    tl_name_range(part, "token", tokens);
}

void tl_unpermute_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                          tl_text *summary) {
    unpermute_tiling tiling = unpermute_tiling_of(plan);
    TL_PRINT(summary, "Each token is {} {} of {}, and cores take whole tokens.",
             unpermute_weight_bytes(task) > 0 ? "the weighted sum of" : "a copy of",
             tl_show_count(tiling.top_k, "row"), tl_show_count(tiling.hidden_size, "element"));
    if (slices_of(&tiling) == 1) {
        TL_PRINT(summary, " A row fits the unified buffer (UB), so a token takes one pass.");
    } else {
        TL_PRINT(summary,
                 " A row does not fit the unified buffer (UB), so a token takes {} passes of up "
                 "to {} elements.",
                 slices_of(&tiling), tiling.hidden_splited_length);
    }
    TL_PRINT(summary, " Rows are fetched through {} buffers, by the indices of {} at a time.",
             tiling.buffer_num, tl_show_count(tiling.tokens_splited_length, "token"));
    tl_explain_ub(task, plan, list_buffers, explanation, summary);
}
