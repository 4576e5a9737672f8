/* What the kernel of gather does with a plan. */
#include "grid.h"
#include "kernel.h"

TL_TILING(gather_tiling)

/* The elements of the full tile from one place of an order inwards. */
static int64_t elements_from(const int32_t extents[GATHER_TILE_AXES], int first) {
    int64_t elements = 1;
    for (int i = first; i < GATHER_TILE_AXES; i++) {
        elements *= extents[i];
    }
    return elements;
}

/* Where a full tile ends in its input buffer. Rows are packed into slabs, which start on blocks. */
static int64_t last_loaded_offset(const gather_tiling *tiling, int64_t element_bytes) {
    int64_t slab = elements_from(tiling->inUbAxes, (int)tl_max(tiling->inUbInCutPos - 1, 0));
    int64_t slabs = elements_from(tiling->inUbAxes, 0) / slab;
    return (slabs - 1) * tl_round_up(slab, TL_BLOCK_BYTES / element_bytes) + slab - 1;
}

static void audit_strides(const gather_tiling *tiling, int64_t element_bytes, tl_audit *audit) {
    const int64_t loads[] = {tiling->axis0InSrcStride, tiling->axis1InSrcStride,
                             tiling->axis2InSrcStride};
    const int64_t stores[] = {tiling->axis0OutDstStride, tiling->axis1OutDstStride,
                              tiling->axis2OutDstStride};
    for (int loop = 0; loop < GATHER_RUN_AXES; loop++) {
        int loaded = tiling->inUbInCutPos - 1 - loop;
        int stored = tiling->outUbOutCutPos - 1 - loop;
        if (loaded >= 0 && tiling->inUbAxes[loaded] > 1) {
            tl_transpose_audit_stride("load", loads[loop] * element_bytes, audit);
        }
        if (stored >= 0 && tiling->outUbAxes[stored] > 1) {
            tl_transpose_audit_stride("store", stores[loop] * element_bytes, audit);
        }
    }
}

static void audit_gather(const tl_task *task, const tl_plan *plan, tl_audit *audit) {
    gather_tiling tiling = gather_tiling_of(plan);
    int64_t element_bytes = transpose_element_bytes(task);
    int64_t last_offset = last_loaded_offset(&tiling, element_bytes);
    if (element_bytes <= 2 && last_offset > UINT16_MAX) {
        TL_REPORT(audit, &tl_transpose_index_overflow,
                  "a tile reaches offset {} of its buffer, but gather's offsets end at {} for "
                  "elements of {}, so it reads the wrong ones",
                  last_offset, UINT16_MAX, tl_show_count(element_bytes, "byte"));
    }
    int64_t outer_weight = tl_product(tiling.blkAxes, 1, TL_MAX_RANK);
    if (outer_weight > INT32_MAX) {
        TL_REPORT(audit, &tl_transpose_tile_number_overflow,
                  "one step of the outermost axis spans {} tiles, but the kernel keeps that in a "
                  "signed 32-bit integer, so it misplaces tiles",
                  outer_weight);
    }
    audit_strides(&tiling, element_bytes, audit);
}

/* Only an axis that ends short is measured in elements. Any other is measured in tiles. */
static tile_grid read_grid(const gather_tiling *tiling) {
    tile_grid grid = {.rank = (uint8_t)tiling->blkAxesCnt,
                      .depth = elements_from(tiling->inUbAxes, 0)};
    for (int i = 0; i < grid.rank; i++) {
        int64_t step = tiling->blkAxesInAOffset[i];
        if (i == tiling->blkInUbCutPos) {
            grid.axes[i] = (grid_axis){tiling->inUbCutAxisSize, tiling->inUbCutAxisFactor, step};
        } else if (i == tiling->blkOutUbCutPos) {
            grid.axes[i] = (grid_axis){tiling->outUbCutAxisSize, tiling->outUbCutAxisFactor, step};
        } else {
            grid.axes[i] = (grid_axis){tiling->blkAxes[i], 1, step};
        }
        grid.depth /= grid.axes[i].piece;
    }
    return grid;
}

static void find_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                      tl_text *part) {
    gather_tiling tiling = gather_tiling_of(plan);
    tile_grid grid = read_grid(&tiling);
    tl_cut shares = {tiling.blkFactor, tiling.usedCoreCnt, tiling.blkTailFactor};
    tl_grid_work(&task->request.inputs[TRANSPOSE_X], &grid, 1, tl_cut_range(shares, core), work,
                 part);
}

/* The planner keeps a tile within its buffers, padding included, so the allocations are the budget.
 */
static void explain(const tl_task *task, const tl_plan *plan, tl_memory *ub, tl_text *summary) {
    gather_tiling tiling = gather_tiling_of(plan);
    tl_add_buffer(ub, "input", 2, tiling.dataTensorSize);
    tl_add_buffer(ub, "output", 2, tiling.dataTensorSize);
    tl_add_buffer(ub, "index", 1, tl_whole_blocks(tiling.indexTensorSize));

    tile_grid grid = read_grid(&tiling);
    int64_t element_bytes = transpose_element_bytes(task);
    TL_PRINT(summary,
             " A tile is loaded in rows of {} bytes, reordered in the unified buffer (UB) by the "
             "vector unit, and stored in rows of {} bytes. x makes {}; a full one has {} bytes, "
             "and is limited by buffers of {}, as UB holds four and an index.",
             element_bytes * elements_from(tiling.inUbAxes, tiling.inUbInCutPos),
             element_bytes * elements_from(tiling.outUbAxes, tiling.outUbOutCutPos),
             tl_show_count(tl_grid_tiles(&grid), "tile"),
             element_bytes * elements_from(tiling.inUbAxes, 0), tiling.dataTensorSize);
}

const transpose_kernel tl_gather_kernel = {"gather", &tl_gather_layout, audit_gather, explain,
                                           find_work};
