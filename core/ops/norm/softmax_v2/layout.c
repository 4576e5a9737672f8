#include "softmax.h"

#define FIELD(name) TL_FIELD(softmax_short_rows, name)
static const tl_field SHORT_ROWS_FIELDS[] = {
    FIELD(totalA0Len), FIELD(totalRLen),  FIELD(totalTiles), FIELD(tilesPerCore),
    FIELD(tileA0Len),  FIELD(tileA0Tail), FIELD(rTileBase),  FIELD(rAligned)};
static const tl_layout SHORT_ROWS = TL_LAYOUT(softmax_short_rows, SHORT_ROWS_FIELDS);
#undef FIELD

#define FIELD(name) TL_FIELD(softmax_whole_rows, name)
static const tl_field WHOLE_ROWS_FIELDS[] = {FIELD(a),
                                             FIELD(r),
                                             FIELD(rAligned),
                                             FIELD(ubFactor),
                                             FIELD(aBlockFactor),
                                             FIELD(rLoopCount),
                                             FIELD(binaryTmpSize)};
static const tl_layout WHOLE_ROWS = TL_LAYOUT(softmax_whole_rows, WHOLE_ROWS_FIELDS);
#undef FIELD

#define FIELD(name) TL_FIELD(softmax_split_rows, name)
static const tl_field SPLIT_ROWS_FIELDS[] = {FIELD(a),
                                             FIELD(r),
                                             FIELD(ubFactor),
                                             FIELD(ubFactorTail),
                                             FIELD(aBlockFactor),
                                             FIELD(aLoopCountCeil),
                                             FIELD(basicBlockLoop),
                                             FIELD(mainFoldCount)};
static const tl_layout SPLIT_ROWS = TL_LAYOUT(softmax_split_rows, SPLIT_ROWS_FIELDS);
#undef FIELD

#define FIELD(name) TL_FIELD(softmax_whole_columns, name)
static const tl_field WHOLE_COLUMNS_FIELDS[] = {FIELD(totalA1Len),
                                                FIELD(totalRLen),
                                                FIELD(totalA0Len),
                                                FIELD(totalTiles),
                                                FIELD(tilesPerCore),
                                                FIELD(usedCoreNums),
                                                FIELD(a1Outer),
                                                FIELD(tileA1Len),
                                                FIELD(tileA1Tail),
                                                FIELD(a0Outer),
                                                FIELD(tileA0Len),
                                                FIELD(tileA0Tail),
                                                FIELD(binaryAddK),
                                                FIELD(binaryAddLast),
                                                FIELD(binaryAddInnerLoop),
                                                FIELD(remainderLoopCount),
                                                FIELD(quotientLoopCount),
                                                FIELD(remainderTailCount),
                                                FIELD(remainderOffset),
                                                FIELD(baseLineOffset),
                                                FIELD(validNumInXUb),
                                                FIELD(quotientTailOffset),
                                                FIELD(remainderTailOffset),
                                                FIELD(remainderTailOffset0),
                                                FIELD(remainderTailOffset1),
                                                FIELD(remainderTailOffset2),
                                                FIELD(remainderTailOffset3),
                                                FIELD(remainderTailOffset4),
                                                FIELD(remainderTailOffset5),
                                                FIELD(remainderTailOffset6),
                                                FIELD(remainderTailOffset7)};
static const tl_layout WHOLE_COLUMNS = TL_LAYOUT(softmax_whole_columns, WHOLE_COLUMNS_FIELDS);
#undef FIELD

#define FIELD(name) TL_FIELD(softmax_split_columns, name)
static const tl_field SPLIT_COLUMNS_FIELDS[] = {FIELD(totalRLen),
                                                FIELD(totalA0Len),
                                                FIELD(totalTiles),
                                                FIELD(tilesPerCore),
                                                FIELD(usedCoreNums),
                                                FIELD(tileA0Outer),
                                                FIELD(tileA0Len),
                                                FIELD(tileA0Tail),
                                                FIELD(binAddRFactor),
                                                FIELD(binAddRLoop),
                                                FIELD(binAddRTotalLoop),
                                                FIELD(binAddRTail),
                                                FIELD(binAddBasicBlockLoop),
                                                FIELD(binAddMainFoldCount),
                                                FIELD(binAddCacheBufferCount),
                                                FIELD(binAddResultCacheID)};
static const tl_layout SPLIT_COLUMNS = TL_LAYOUT(softmax_split_columns, SPLIT_COLUMNS_FIELDS);
#undef FIELD

const tl_layout *tl_softmax_layout(const tl_op *op, const tl_compile_info *info, uint64_t key) {
    (void)op, (void)info;
    switch (key) {
    case SOFTMAX_SHORT_ROWS:
        return &SHORT_ROWS;
    case SOFTMAX_WHOLE_ROWS:
        return &WHOLE_ROWS;
    case SOFTMAX_SPLIT_ROWS:
        return &SPLIT_ROWS;
    case SOFTMAX_WHOLE_COLUMNS:
        return &WHOLE_COLUMNS;
    case SOFTMAX_SPLIT_COLUMNS:
        return &SPLIT_COLUMNS;
    default:
        return NULL;
    }
}
