/* What the kernel of vconv_021 does with a plan. */
#include "squares.h"

TL_TILING(batch_tiling)

static squares_walk read_walk(const tl_task *task, const tl_plan *plan) {
    batch_tiling tiling = batch_tiling_of(plan);
    int64_t element_bytes = transpose_element_bytes(task);
    int64_t rows = tl_max(tiling.rUbSplitPara.UbFactor, tiling.rUbSplitPara.UbTailFactor);
    int64_t columns = tl_max(tiling.cUbSplitPara.UbFactor, tiling.cUbSplitPara.UbTailFactor);
    return (squares_walk){
        .lengths = {tiling.NLen, tiling.HLen, tiling.WLen},
        .shared = tiling.UseHSplit ? SQUARES_ROWS : SQUARES_MATRICES,
        .cut = tiling.UseRConv ? SQUARES_ROWS : SQUARES_COLUMNS,
        .share = tiling.UseHSplit ? tiling.HPerCore : tiling.NPerCore,
        .passes = tiling.UbLoopCount,
        .last_core_passes = tiling.UbLoopCount,
        .tile_rows = rows,
        .tile_columns = columns,
        .repeats = element_bytes == 1 || tiling.UseRConv ? rows / vconv_strip_rows(element_bytes)
                                                         : columns * element_bytes / TL_BLOCK_BYTES,
        .pass_limit = UINT32_MAX,
        .buffer_bytes = tiling.AvailableUbSize,
    };
}

static void audit_batch(const tl_task *task, const tl_plan *plan, tl_audit *audit) {
    batch_tiling tiling = batch_tiling_of(plan);
    squares_walk walk = read_walk(task, plan);
    const batch_passes *cut = batch_cut_side(&tiling);
    if (cut->UbFactor == 0) {
        TL_REPORT(audit, &tl_transpose_ub_overflow,
                  "the rows of a pass are rounded down to 0, so the last pass loads a whole padded "
                  "matrix of {} bytes; its buffer has {}",
                  squares_fill_bytes(task, &walk), walk.buffer_bytes);
        return;
    }
    tl_squares_audit(task, &walk, audit);
    int64_t last_start = (tiling.UbLoopCount - 1) * cut->UbFactor;
    int64_t excess = last_start + cut->UbTailFactor - walk.lengths[walk.cut];
    if (last_start > INT32_MAX && excess > 0) {
        TL_REPORT(audit, &tl_transpose_out_of_bounds,
                  "the last pass starts at index {}, which wraps in 32 bits, so the kernel takes "
                  "{} of padding for data and {}",
                  last_start, tl_show_count(excess, tiling.UseRConv ? "row" : "column"),
                  tiling.UseHSplit ? "reads past the end of x" : "goes past the ends of x and y");
    }
}

static void explain(const tl_task *task, const tl_plan *plan, tl_memory *ub, tl_text *summary) {
    squares_walk walk = read_walk(task, plan);
    tl_squares_explain(task, &walk, ub, summary);
}

static void find_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                      tl_text *part) {
    squares_walk walk = read_walk(task, plan);
    tl_squares_work(&walk, core, work, part);
}

const transpose_kernel tl_vconv_021_kernel = {"vconv_021", &tl_vconv_021_layout, audit_batch,
                                              explain, find_work};
