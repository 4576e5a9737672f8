/* What each core does with a plan, and the buffers that it does it in. */
#include "operator.h"

/* Each row of `length` indices is cut by `step`. An index stands for `inner` elements. */
typedef struct {
    int64_t length, step, inner;
    int64_t tiles, share, buffer_elements;
} tile_grid;

static tile_grid grid_of(const tl_plan *plan) {
    if (plan->tiling_key == TL_BROADCAST_FLAT_KEY) {
        broadcast_flat flat = broadcast_flat_of(plan);
        int64_t tiles = tl_ceil_div(flat.dimLen, flat.tileNum);
        return (tile_grid){.length = flat.dimLen,
                           .step = flat.tileNum,
                           .inner = 1,
                           .tiles = tiles,
                           .share = tl_ceil_div(tiles, flat.blockNum),
                           .buffer_elements = flat.tileNum};
    }
    broadcast_head head = broadcast_head_of(plan);
    return (tile_grid){.length = head.outputDims[head.ubSplitAxis],
                       .step = head.ubFormer,
                       .inner = head.outputStrides[head.ubSplitAxis],
                       .tiles = head.dimProductBeforeUbInner,
                       .share = head.blockFormer,
                       .buffer_elements = head.elemNum};
}

void tl_broadcast_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                       tl_text *part) {
    (void)task;
    tile_grid grid = grid_of(plan);
    tl_range tiles = tl_cut_range(tl_cut_by(grid.tiles, grid.share), core);
    tl_range elements = tl_elements_of_tiles(tl_cut_by(grid.length, grid.step), grid.inner, tiles);
    work->elements = elements.count;
    work->passes = tiles.count;
    tl_name_range(part, "element", elements);
    tl_name_range(part, ", in tile", tiles);
}

static void describe_axes(const tl_plan *plan, const tile_grid *grid, tl_text *summary) {
    broadcast_head head = broadcast_head_of(plan);
    TL_PRINT(summary,
             "The dims of y merge into {}, cut into {} of up to {} along axis {}, with all later "
             "axes whole. A buffer holds {}. ",
             tl_show_list(head.outputDims, head.shapeLen), tl_show_count(grid->tiles, "tile"),
             tl_min(grid->step, grid->length), head.ubSplitAxis,
             tl_show_count(grid->buffer_elements, "element"));
    if (tl_broadcast_strategy_of(plan->tiling_key) == TL_EXPAND_IN_UB) {
        TL_PRINT(summary, "A repeated input has long rows, or aligned rows of a narrow dtype, so "
                          "it is loaded once and expanded in the unified buffer (UB).");
    } else {
        TL_PRINT(summary, "Repeated inputs are expanded by the transfer that loads them into the "
                          "unified buffer (UB), since their rows are too short or irregular to "
                          "expand there.");
    }
}

void tl_broadcast_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                          tl_text *summary) {
    tile_grid grid = grid_of(plan);
    tl_formula formula = tl_broadcast_formula(task);
    tl_broadcast_strategy strategy = tl_broadcast_strategy_of(plan->tiling_key);
    int64_t bytes = grid.buffer_elements * formula.width;
    tl_memory *ub = tl_add_ub(task, explanation);
    tl_add_buffer(ub, "inputs, y and intermediates", formula.buffers, bytes);
    tl_add_buffer(ub, "expanded inputs",
                  strategy == TL_EXPAND_IN_UB ? task->request.input_count : 0, bytes);
    if (strategy == TL_BROADCAST_FLAT) {
        TL_PRINT(summary,
                 "Each input is as large as y or a single number, so y is one run of {}, cut into "
                 "{} of up to {}. Cores take two tiles or more where they can, so that loading "
                 "into the unified buffer (UB) overlaps computing.",
                 tl_show_count(grid.length, "element"), tl_show_count(grid.tiles, "tile"),
                 grid.step);
        return;
    }
    describe_axes(plan, &grid, summary);
    if (grid.tiles < tl_vector_info_of(&task->info).cores) {
        TL_PRINT(summary,
                 " The vendor does not shrink tiles to spread the work, so cores stay idle.");
    }
}
