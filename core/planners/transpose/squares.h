/*
 * vconv and vconv_021, the strategies of arch 5102 for one matrix and for a batch. A pass loads a
 * padded rectangle, transposes it square by square into a second buffer, and stores it.
 */
#ifndef CORE_PLANNERS_TRANSPOSE_SQUARES_H
#define CORE_PLANNERS_TRANSPOSE_SQUARES_H

#include "move.h"

enum {
    SQUARE_SIDE = 16,   /* sides are measured in groups of this many elements */
    SQUARE_BUFFERS = 4, /* two for input and two for output */
};

/* An "Align" field counts groups, and the one beside it the same length in elements. */
typedef struct {
    int64_t AlignBlockFactor, BlockFactor, BlockCount, AlignBlockTailFactor, BlockTailFactor;
} vconv_shares;

typedef struct {
    int64_t MainCoreUbAlignFactor, MainCoreUbFactor, MainCoreUbCount;
    int64_t MainCoreTailUbAlignFactor, MainCoreTailUbFactor;
    int64_t TailCoreUbAlignFactor, TailCoreUbFactor, TailCoreUbCount;
    int64_t TailCoreTailUbAlignFactor, TailCoreTailUbFactor;
} vconv_passes;

typedef struct {
    int64_t AvailableUbSize, UsedCoreNum, MainCoreLoopCount, TailCoreLoopCount;
    int64_t RLen, CLen, RAlignBlock, CAlignBlock, RAlignBlockElem, CAlignBlockElem;
    uint8_t IsRSplit, IsRCSplit, padding[6];
    vconv_shares rSplitPara, cSplitPara;
    vconv_passes rUbSplitPara, cUbSplitPara;
} vconv_tiling;

/* An "Align" field counts groups or blocks, and the one beside it elements. */
typedef struct {
    int64_t UbAlignFactor, UbFactor, UbCount, UbTailAlignFactor, UbTailFactor;
} batch_passes;

typedef struct {
    int64_t AvailableUbSize, UsedCoreNum, NLen, HLen, WLen, HAlignBlockElem, WAlignBlockElem;
    int64_t NPerCore, NTailCore, UbLoopCount;
    uint8_t UseRConv, UseHSplit, padding[6];
    int64_t HPerCore, HTailCore;
    batch_passes rUbSplitPara, cUbSplitPara;
} batch_tiling;

extern const tl_layout tl_vconv_layout, tl_vconv_021_layout;

static inline bool vconv_cuts_rows(const vconv_tiling *tiling) {
    return tiling->IsRSplit && !tiling->IsRCSplit;
}

/* The rows that the instruction takes at a time. */
static inline int64_t vconv_strip_rows(int64_t element_bytes) {
    return element_bytes == 1 ? 2 * SQUARE_SIDE : SQUARE_SIDE;
}

static inline const batch_passes *batch_cut_side(const batch_tiling *tiling) {
    return tiling->UseRConv ? &tiling->rUbSplitPara : &tiling->cUbSplitPara;
}

/* False if the strategy declines the move. */
bool tl_plan_vconv(const transpose_move *move, vconv_tiling *tiling);
bool tl_plan_vconv_021(const transpose_move *move, batch_tiling *tiling);

#endif
