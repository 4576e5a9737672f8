/* What each core does with a plan, and the buffers that it does it in. */
#include "core/kit/turns.h"
#include "glu.h"

static tl_grid grid_of(const glu_tiling *tiling) {
    return (tl_grid){tl_cut_by((int64_t)tiling->rowLen, tiling->baseRowLen),
                     tl_cut_by((int64_t)tiling->colLen, tiling->baseColLen)};
}

void tl_glu_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                 tl_text *part) {
    (void)task;
    if (plan->tiling_key == GLU_EMPTY_KEY) {
        return;
    }
    glu_tiling tiling = glu_tiling_of(plan);
    tl_grid tiles = grid_of(&tiling);
    tl_seat seat = {core, plan->block_dim};
    int64_t count = tl_block_count(&tiles);
    int64_t per_row = tiles.columns.count;
    assert(per_row > 0);
    tl_hand hand = {
        .blocks = tl_turns_before(seat, count),
        .on_right = tl_turns(seat, per_row - 1, per_row, tiles.rows.count),
        .at_bottom = tl_turns(seat, count - per_row, 1, per_row),
        .in_corner = (count - 1) % seat.cores == core,
    };
    work->passes = hand.blocks;
    work->elements = tl_elements_in(&tiles, hand);

    TL_PRINT(part, "tile {} (", core);
    tl_name_range(part, "row", tl_cut_range(tiles.rows, core / per_row));
    tl_name_range(part, ", column", tl_cut_range(tiles.columns, core % per_row));
    TL_PRINT(part, ")");
    if (work->passes > 1) {
        TL_PRINT(part, " and {} more, in steps of {}", work->passes - 1, seat.cores);
    }
}

static void add_buffers(const tl_task *task, const glu_tiling *tiling, tl_memory *ub) {
    int64_t bytes = tl_element_bytes(&task->request.inputs[0]);
    int64_t elements = tiling->baseRowLen * tl_round_up(tiling->baseColLen, TL_BLOCK_BYTES / bytes);
    int64_t copies = tiling->isDoubleBuffer ? 2 : 1;
    tl_add_buffer(ub, "first half", copies, bytes * elements);
    tl_add_buffer(ub, "second half", copies, bytes * elements);
    tl_add_buffer(ub, "output", copies, bytes * elements);
    tl_add_buffer(ub, "scratch", bytes == 2 ? 2 : 1, 4 * elements);
}

void tl_glu_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                    tl_text *summary) {
    tl_memory *ub = tl_add_ub(task, explanation);
    if (plan->tiling_key == GLU_EMPTY_KEY) {
        TL_PRINT(summary, "x is empty, so the kernel returns at once.");
        return;
    }
    glu_tiling tiling = glu_tiling_of(plan);
    tl_grid grid = grid_of(&tiling);
    int64_t tiles = tl_block_count(&grid);
    int64_t cores = glu_info_of(&task->info).cores;
    add_buffers(task, &tiling, ub);
    TL_PRINT(summary,
             "Each half of x is seen as {} by {} and cut into {} of {} by {}, which the cores take "
             "in turn, one for each pass through the unified buffer (UB). Of the tiles that the "
             "vendor tries, this one keeps most cores busy with the fewest passes.",
             tl_show_count((int64_t)tiling.rowLen, "row"),
             tl_show_count((int64_t)tiling.colLen, "column"), tl_show_count(tiles, "tile"),
             tiling.baseRowLen, tiling.baseColLen);
    if (!tiling.isDoubleBuffer) {
        TL_PRINT(summary, " A single buffer leaves room for tiles so large that each core takes "
                          "exactly one.");
    } else if (tiles < cores) {
        TL_PRINT(summary,
                 " The vendor does not shrink tiles to spread the work, so cores stay idle.");
    } else if (tiles > cores) {
        TL_PRINT(summary, " Buffers are doubled, so the next tile loads while one is computed.");
    }
}
