/* vconv: one matrix of 2-byte elements. In the vendor's names, R is its rows and C its columns. */
#include "squares.h"

enum { LEAST_ROWS = 6, SQUARE_BYTES = 2 * SQUARE_SIDE * SQUARE_SIDE };

/* An "Align" field counts groups, and the one beside it the same length in elements. */
typedef struct {
    int64_t AlignBlockFactor, BlockFactor, BlockCount, AlignBlockTailFactor, BlockTailFactor;
} core_split;

typedef struct {
    int64_t MainCoreUbAlignFactor, MainCoreUbFactor, MainCoreUbCount;
    int64_t MainCoreTailUbAlignFactor, MainCoreTailUbFactor;
    int64_t TailCoreUbAlignFactor, TailCoreUbFactor, TailCoreUbCount;
    int64_t TailCoreTailUbAlignFactor, TailCoreTailUbFactor;
} pass_split;

typedef struct {
    int64_t AvailableUbSize, UsedCoreNum, MainCoreLoopCount, TailCoreLoopCount;
    int64_t RLen, CLen, RAlignBlock, CAlignBlock, RAlignBlockElem, CAlignBlockElem;
    uint8_t IsRSplit, IsRCSplit, padding[6];
    core_split rSplitPara, cSplitPara;
    pass_split rUbSplitPara, cUbSplitPara;
} vconv_tiling;
TL_TILING(vconv_tiling)

#define CORE(name) TL_FIELD(core_split, name)
#define PASS(name) TL_FIELD(pass_split, name)
#define ONE(name) TL_FIELD(vconv_tiling, name)
#define NESTED(name, layout) TL_STRUCT_FIELD(vconv_tiling, name, &(layout))
/* clang-format off */
static const tl_field CORE_FIELDS[] = {
    CORE(AlignBlockFactor), CORE(BlockFactor), CORE(BlockCount),
    CORE(AlignBlockTailFactor), CORE(BlockTailFactor),
};
static const tl_layout CORE_LAYOUT = TL_LAYOUT(core_split, CORE_FIELDS);

static const tl_field PASS_FIELDS[] = {
    PASS(MainCoreUbAlignFactor), PASS(MainCoreUbFactor), PASS(MainCoreUbCount),
    PASS(MainCoreTailUbAlignFactor), PASS(MainCoreTailUbFactor),
    PASS(TailCoreUbAlignFactor), PASS(TailCoreUbFactor), PASS(TailCoreUbCount),
    PASS(TailCoreTailUbAlignFactor), PASS(TailCoreTailUbFactor),
};
static const tl_layout PASS_LAYOUT = TL_LAYOUT(pass_split, PASS_FIELDS);

static const tl_field FIELDS[] = {
    ONE(AvailableUbSize), ONE(UsedCoreNum), ONE(MainCoreLoopCount), ONE(TailCoreLoopCount),
    ONE(RLen), ONE(CLen), ONE(RAlignBlock), ONE(CAlignBlock),
    ONE(RAlignBlockElem), ONE(CAlignBlockElem), ONE(IsRSplit), ONE(IsRCSplit),
    NESTED(rSplitPara, CORE_LAYOUT), NESTED(cSplitPara, CORE_LAYOUT),
    NESTED(rUbSplitPara, PASS_LAYOUT), NESTED(cUbSplitPara, PASS_LAYOUT),
};
/* clang-format on */
static const tl_layout LAYOUT = TL_LAYOUT(vconv_tiling, FIELDS);

/* A cut of groups, as the five fields that the vendor makes of it. */
#define IN_GROUPS_AND_ELEMENTS(cut)                                                                \
    (cut).piece, SQUARE_SIDE *(cut).piece, (cut).count, (cut).last, SQUARE_SIDE *(cut).last

/* Shares an axis among `cores`, and cuts each share into passes of at most `most` groups. */
static void split_axis(int64_t groups, int64_t cores, int64_t most, core_split *by_core,
                       pass_split *by_pass) {
    tl_cut shares = tl_cut_among(groups, cores);
    tl_cut passes = squares_chop(shares.piece, most);
    tl_cut last_passes = squares_chop(shares.last, most);
    *by_core = (core_split){IN_GROUPS_AND_ELEMENTS(shares)};
    *by_pass = (pass_split){IN_GROUPS_AND_ELEMENTS(passes), IN_GROUPS_AND_ELEMENTS(last_passes)};
}

static bool cuts_rows(const vconv_tiling *tiling) {
    return tiling->IsRSplit && !tiling->IsRCSplit;
}

bool tl_plan_vconv(const transpose_job *job, tl_plan *plan) {
    if (job->rank != 2 || job->element_bytes != 2 || job->shape[0] < LEAST_ROWS) {
        return false;
    }
    int64_t rows = tl_ceil_div(job->shape[0], SQUARE_SIDE);
    int64_t columns = tl_ceil_div(job->shape[1], SQUARE_SIDE);
    assert(rows > 0 && columns > 0);
    vconv_tiling tiling = {
        .AvailableUbSize = job->chip.ub_size / SQUARE_BUFFERS,
        .RLen = job->shape[0],
        .CLen = job->shape[1],
        .RAlignBlock = rows,
        .CAlignBlock = columns,
        .RAlignBlockElem = SQUARE_SIDE * rows,
        .CAlignBlockElem = SQUARE_SIDE * columns,
    };

    /* A pass takes whole rows if they fit, else whole columns, else one core's part of columns. */
    int64_t squares = tiling.AvailableUbSize / SQUARE_BYTES;
    tiling.IsRCSplit = columns > squares && rows > squares;
    tiling.IsRSplit = columns <= squares || tiling.IsRCSplit;
    int64_t row_cores = tiling.IsRSplit ? job->chip.cores : 1;
    int64_t column_cores = tiling.IsRSplit ? 1 : job->chip.cores;
    bool by_rows = cuts_rows(&tiling);
    int64_t most = squares / (by_rows ? columns : tl_ceil_div(rows, row_cores));
    if (most == 0) {
        return false;
    }
    split_axis(rows, row_cores, by_rows ? most : rows, &tiling.rSplitPara, &tiling.rUbSplitPara);
    split_axis(columns, column_cores, by_rows ? columns : most, &tiling.cSplitPara,
               &tiling.cUbSplitPara);

    const pass_split *passes = by_rows ? &tiling.rUbSplitPara : &tiling.cUbSplitPara;
    tiling.MainCoreLoopCount = passes->MainCoreUbCount;
    tiling.TailCoreLoopCount = passes->TailCoreUbCount;
    tiling.UsedCoreNum = tiling.rSplitPara.BlockCount * tiling.cSplitPara.BlockCount;
    plan->block_dim = tiling.UsedCoreNum;
    tl_store_fields(plan, &LAYOUT, &tiling);
    return true;
}

static squares_walk read_walk(const tl_plan *plan) {
    vconv_tiling tiling = vconv_tiling_of(plan);
    int64_t rows = tiling.rUbSplitPara.MainCoreUbFactor;
    int64_t columns = tiling.cUbSplitPara.MainCoreUbFactor;
    return (squares_walk){
        .lengths = {1, tiling.RLen, tiling.CLen},
        .shared = tiling.IsRSplit ? SQUARES_ROWS : SQUARES_COLUMNS,
        .cut = cuts_rows(&tiling) ? SQUARES_ROWS : SQUARES_COLUMNS,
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

const transpose_kernel tl_vconv_kernel = {"vconv", &LAYOUT, audit_vconv, explain, find_work};
