/* Keys 10007 and 10008. */
#include "kernels.h"

enum { MATRICES, ROWS, COLUMNS };

typedef struct {
    int64_t lengths[3];
    int shared, cut;
    int64_t share, step, passes, last_core_passes;
    int64_t fill;
} matrix_plan;

static void run_matrix_core(const kernel_launch *launch, const matrix_plan *walk, int64_t core,
                            int64_t passes) {
    int64_t rows = walk->lengths[ROWS];
    int64_t columns = walk->lengths[COLUMNS];
    int64_t start[3] = {0};
    int64_t end[3] = {walk->lengths[MATRICES], rows, columns};
    start[walk->shared] = core * walk->share;
    end[walk->shared] = tl_min(start[walk->shared] + walk->share, end[walk->shared]);
    for (int64_t matrix = start[MATRICES]; matrix < end[MATRICES]; matrix++) {
        for (int64_t pass = 0; pass < passes; pass++) {
            int64_t at[3] = {matrix, start[ROWS], start[COLUMNS]};
            at[walk->cut] += pass * walk->step;
            int64_t count[3] = {1, end[ROWS] - at[ROWS], end[COLUMNS] - at[COLUMNS]};
            count[walk->cut] = pass < passes - 1 ? walk->step : count[walk->cut];
            moved_box box = {core, (matrix * rows + at[ROWS]) * columns + at[COLUMNS],
                             (matrix * columns + at[COLUMNS]) * rows + at[ROWS],
                             .fill = walk->fill};
            add_loop(&box, count[COLUMNS], 1, rows);
            add_loop(&box, count[ROWS], columns, 1);
            launch->move(launch->context, &box);
        }
    }
}

static kernel_buffers run_matrices(const kernel_launch *launch, const matrix_plan *walk) {
    int64_t cores = field(launch->plan, "UsedCoreNum");
    for (int64_t core = 0; core < cores; core++) {
        run_matrix_core(launch, walk, core,
                        core == cores - 1 ? walk->last_core_passes : walk->passes);
    }
    return (kernel_buffers){4, tl_whole_blocks(field(launch->plan, "AvailableUbSize")), 0, 0};
}

kernel_buffers run_vconv_kernel(const kernel_launch *launch) {
    const tl_plan *plan = launch->plan;
    bool shares_rows = field(plan, "IsRSplit");
    bool cuts_rows = shares_rows && !field(plan, "IsRCSplit");
    int64_t rows = field(plan, "rUbSplitPara.MainCoreUbFactor");
    int64_t columns = field(plan, "cUbSplitPara.MainCoreUbFactor");
    matrix_plan walk = {
        .lengths = {1, field(plan, "RLen"), field(plan, "CLen")},
        .shared = shares_rows ? ROWS : COLUMNS,
        .cut = cuts_rows ? ROWS : COLUMNS,
        .share = member(launch, shares_rows ? "rSplitPara" : "cSplitPara", "BlockFactor", 0),
        .step = cuts_rows ? rows : columns,
        .passes = field(plan, "MainCoreLoopCount"),
        .last_core_passes = field(plan, "TailCoreLoopCount"),
        .fill = launch->element_bytes * rows * columns,
    };
    return run_matrices(launch, &walk);
}

static int64_t longest_pass(const kernel_launch *launch, const char *side) {
    return tl_max(member(launch, side, "UbFactor", 0), member(launch, side, "UbTailFactor", 0));
}

kernel_buffers run_vconv_021_kernel(const kernel_launch *launch) {
    const tl_plan *plan = launch->plan;
    bool bands = field(plan, "UseHSplit");
    bool cuts_rows = field(plan, "UseRConv");
    matrix_plan walk = {
        .lengths = {field(plan, "NLen"), field(plan, "HLen"), field(plan, "WLen")},
        .shared = bands ? ROWS : MATRICES,
        .cut = cuts_rows ? ROWS : COLUMNS,
        .share = field(plan, bands ? "HPerCore" : "NPerCore"),
        .step = member(launch, cuts_rows ? "rUbSplitPara" : "cUbSplitPara", "UbFactor", 0),
        .passes = field(plan, "UbLoopCount"),
        .last_core_passes = field(plan, "UbLoopCount"),
        .fill = launch->element_bytes * longest_pass(launch, "rUbSplitPara") *
                longest_pass(launch, "cUbSplitPara"),
    };
    return run_matrices(launch, &walk);
}
