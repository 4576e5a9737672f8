/* What the kernel of vconv does with a plan. */
#include "squares.h"

TL_TILING(vconv_tiling)

static squares_walk read_walk(const tl_plan *plan) {
    vconv_tiling tiling = vconv_tiling_of(plan);
    int64_t rows = tiling.rUbSplitPara.MainCoreUbFactor;
    int64_t columns = tiling.cUbSplitPara.MainCoreUbFactor;
    return (squares_walk){
        .lengths = {1, tiling.RLen, tiling.CLen},
        .shared = tiling.IsRSplit ? SQUARES_ROWS : SQUARES_COLUMNS,
        .cut = vconv_cuts_rows(&tiling) ? SQUARES_ROWS : SQUARES_COLUMNS,
        .share = tiling.IsRSplit ? tiling.rSplitPara.BlockFactor : tiling.cSplitPara.BlockFactor,
        .passes = tiling.MainCoreLoopCount,
        .last_core_passes = tiling.TailCoreLoopCount,
        .tile_rows = rows,
        .tile_columns = columns,
        .repeats = tl_max(rows, columns) / SQUARE_SIDE,
        .pass_limit = INT32_MAX,
        .buffer_bytes = tiling.AvailableUbSize,
    };
}

static void audit_vconv(const tl_task *task, const tl_plan *plan, tl_audit *audit) {
    squares_walk walk = read_walk(plan);
    tl_squares_audit(task, &walk, audit);
}

static void explain(const tl_task *task, const tl_plan *plan, tl_memory *ub, tl_text *summary) {
    squares_walk walk = read_walk(plan);
    tl_squares_explain(task, &walk, ub, summary);
}

static void find_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                      tl_text *part) {
    (void)task;
    squares_walk walk = read_walk(plan);
    tl_squares_work(&walk, core, work, part);
}

const transpose_kernel tl_vconv_kernel = {"vconv", &tl_vconv_layout, audit_vconv, explain,
                                          find_work};
