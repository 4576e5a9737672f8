/* vconv: one matrix of 2-byte elements. In the vendor's names, R is its rows and C its columns. */
#include "squares.h"

enum { LEAST_ROWS = 6, SQUARE_BYTES = 2 * SQUARE_SIDE * SQUARE_SIDE };

#define CORE(name) TL_FIELD(vconv_shares, name)
#define PASS(name) TL_FIELD(vconv_passes, name)
#define ONE(name) TL_FIELD(vconv_tiling, name)
#define NESTED(name, layout) TL_STRUCT_FIELD(vconv_tiling, name, &(layout))
/* clang-format off */
static const tl_field CORE_FIELDS[] = {
    CORE(AlignBlockFactor), CORE(BlockFactor), CORE(BlockCount),
    CORE(AlignBlockTailFactor), CORE(BlockTailFactor),
};
static const tl_layout CORE_LAYOUT = TL_LAYOUT(vconv_shares, CORE_FIELDS);

static const tl_field PASS_FIELDS[] = {
    PASS(MainCoreUbAlignFactor), PASS(MainCoreUbFactor), PASS(MainCoreUbCount),
    PASS(MainCoreTailUbAlignFactor), PASS(MainCoreTailUbFactor),
    PASS(TailCoreUbAlignFactor), PASS(TailCoreUbFactor), PASS(TailCoreUbCount),
    PASS(TailCoreTailUbAlignFactor), PASS(TailCoreTailUbFactor),
};
static const tl_layout PASS_LAYOUT = TL_LAYOUT(vconv_passes, PASS_FIELDS);

static const tl_field FIELDS[] = {
    ONE(AvailableUbSize), ONE(UsedCoreNum), ONE(MainCoreLoopCount), ONE(TailCoreLoopCount),
    ONE(RLen), ONE(CLen), ONE(RAlignBlock), ONE(CAlignBlock),
    ONE(RAlignBlockElem), ONE(CAlignBlockElem), ONE(IsRSplit), ONE(IsRCSplit),
    NESTED(rSplitPara, CORE_LAYOUT), NESTED(cSplitPara, CORE_LAYOUT),
    NESTED(rUbSplitPara, PASS_LAYOUT), NESTED(cUbSplitPara, PASS_LAYOUT),
};
/* clang-format on */
const tl_layout tl_vconv_layout = TL_LAYOUT(vconv_tiling, FIELDS);

/* A cut of groups, as the five fields that the vendor makes of it. */
#define IN_GROUPS_AND_ELEMENTS(cut)                                                                \
    (cut).piece, SQUARE_SIDE *(cut).piece, (cut).count, (cut).last, SQUARE_SIDE *(cut).last

/* Shares an axis among `cores`, and cuts each share into passes of at most `most` groups. */
static void split_axis(int64_t groups, int64_t cores, int64_t most, vconv_shares *by_core,
                       vconv_passes *by_pass) {
    tl_cut shares = tl_cut_among(groups, cores);
    tl_cut passes = tl_cut_up_to(shares.piece, most);
    tl_cut last_passes = tl_cut_up_to(shares.last, most);
    *by_core = (vconv_shares){IN_GROUPS_AND_ELEMENTS(shares)};
    *by_pass = (vconv_passes){IN_GROUPS_AND_ELEMENTS(passes), IN_GROUPS_AND_ELEMENTS(last_passes)};
}

bool tl_plan_vconv(const transpose_move *move, vconv_tiling *tiling) {
    if (move->rank != 2 || move->element_bytes != 2 || move->shape[0] < LEAST_ROWS) {
        return false;
    }
    int64_t rows = tl_ceil_div(move->shape[0], SQUARE_SIDE);
    int64_t columns = tl_ceil_div(move->shape[1], SQUARE_SIDE);
    assert(rows > 0 && columns > 0);
    *tiling = (vconv_tiling){
        .AvailableUbSize = move->chip.ub_size / SQUARE_BUFFERS,
        .RLen = move->shape[0],
        .CLen = move->shape[1],
        .RAlignBlock = rows,
        .CAlignBlock = columns,
        .RAlignBlockElem = SQUARE_SIDE * rows,
        .CAlignBlockElem = SQUARE_SIDE * columns,
    };

    /* A pass takes whole rows if they fit, else whole columns, else one core's part of columns. */
    int64_t squares = tiling->AvailableUbSize / SQUARE_BYTES;
    tiling->IsRCSplit = columns > squares && rows > squares;
    tiling->IsRSplit = columns <= squares || tiling->IsRCSplit;
    int64_t row_cores = tiling->IsRSplit ? move->chip.cores : 1;
    int64_t column_cores = tiling->IsRSplit ? 1 : move->chip.cores;
    bool by_rows = vconv_cuts_rows(tiling);
    int64_t most = squares / (by_rows ? columns : tl_ceil_div(rows, row_cores));
    if (most == 0) {
        return false;
    }
    split_axis(rows, row_cores, by_rows ? most : rows, &tiling->rSplitPara, &tiling->rUbSplitPara);
    split_axis(columns, column_cores, by_rows ? columns : most, &tiling->cSplitPara,
               &tiling->cUbSplitPara);

    const vconv_passes *passes = by_rows ? &tiling->rUbSplitPara : &tiling->cUbSplitPara;
    tiling->MainCoreLoopCount = passes->MainCoreUbCount;
    tiling->TailCoreLoopCount = passes->TailCoreUbCount;
    tiling->UsedCoreNum = tiling->rSplitPara.BlockCount * tiling->cSplitPara.BlockCount;
    return true;
}
