/*
 * SoftmaxV2 sees x as matrices whose rows run along the softmax dim. With one column there is
 * nothing to stride over, so each softmax is a contiguous row, and the cores share out rows. With
 * more, each softmax is a column, and the cores share out strips of columns. A softmax that does
 * not fit the unified buffer (UB) is read in pieces, three times: for the maximum, the sum and y.
 */
#ifndef CORE_OPS_SOFTMAX_H
#define CORE_OPS_SOFTMAX_H

#include "core/kit/vector_950.h"

enum { SOFTMAX_AXES, SOFTMAX_HALF_TO_FLOAT };

enum {
    SOFTMAX_SHORT_ROWS = 500,
    SOFTMAX_WHOLE_ROWS = 1000,
    SOFTMAX_SPLIT_ROWS = 2000,
    SOFTMAX_WHOLE_COLUMNS = 10000,
    SOFTMAX_SPLIT_COLUMNS = 20000,
};

enum {
    SOFTMAX_ROW_SUMS_BYTES = 2112, /* split_rows: for the pairwise sum of a row's pieces */
    SOFTMAX_PIECE_ROWS = 128,      /* split_columns: read at a time */
    SOFTMAX_COLUMN_SUMS = 11,      /* split_columns: floats for a column, beside the sum's levels */
};

typedef struct {
    int64_t outer, length, columns; /* the dims before the softmax dim, it, and those after it */
    int64_t x_bytes, y_bytes;       /* of an element */
    int64_t cores, ub_size;
} softmax_call;

softmax_call tl_softmax_call(const tl_task *task);

bool tl_softmax_plan(const tl_task *task, tl_plan *plan, tl_problem *problem);
const tl_layout *tl_softmax_layout(const tl_op *op, const tl_compile_info *info, uint64_t key);
void tl_softmax_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                        tl_text *summary);
void tl_softmax_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                     tl_text *part);

/* ---- The tiling structs. In the vendor's names R is the softmax dim, and A any other. ---- */

typedef struct {
    int64_t totalA0Len, totalRLen, totalTiles, tilesPerCore, tileA0Len, tileA0Tail;
    int64_t rTileBase, rAligned;
} softmax_short_rows;
TL_TILING(softmax_short_rows)

typedef struct {
    int64_t a, r, rAligned, ubFactor, aBlockFactor, rLoopCount, binaryTmpSize;
} softmax_whole_rows;
TL_TILING(softmax_whole_rows)

typedef struct {
    int64_t a, r, ubFactor, ubFactorTail, aBlockFactor, aLoopCountCeil;
    int64_t basicBlockLoop, mainFoldCount;
} softmax_split_rows;
TL_TILING(softmax_split_rows)

typedef struct {
    int64_t totalA1Len, totalRLen, totalA0Len, totalTiles, tilesPerCore, usedCoreNums;
    int64_t a1Outer, tileA1Len, tileA1Tail, a0Outer, tileA0Len, tileA0Tail;
    uint16_t binaryAddK, binaryAddLast, binaryAddInnerLoop;
    uint16_t remainderLoopCount, quotientLoopCount, remainderTailCount;
    uint32_t remainderOffset, baseLineOffset, validNumInXUb, quotientTailOffset;
    uint32_t remainderTailOffset;
    uint32_t remainderTailOffset0, remainderTailOffset1, remainderTailOffset2, remainderTailOffset3;
    uint32_t remainderTailOffset4, remainderTailOffset5, remainderTailOffset6, remainderTailOffset7;
} softmax_whole_columns;
TL_TILING(softmax_whole_columns)

typedef struct {
    int64_t totalRLen, totalA0Len, totalTiles, tilesPerCore, usedCoreNums;
    int64_t tileA0Outer, tileA0Len, tileA0Tail;
    int64_t binAddRFactor, binAddRLoop, binAddRTotalLoop, binAddRTail;
    int64_t binAddBasicBlockLoop, binAddMainFoldCount, binAddCacheBufferCount, binAddResultCacheID;
} softmax_split_columns;
TL_TILING(softmax_split_columns)

#endif
