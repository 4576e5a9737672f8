/*
 * The tiling struct: a head, and a struct for each stage. A stage deals the pairs, here "elements"
 * or "rows", to its cores, and cuts the share of the last core and of any other into "loops".
 */
#ifndef CORE_OPS_ROUTING_TILING_H
#define CORE_OPS_ROUTING_TILING_H

#include <tiling/schema.h>

typedef struct {
    int64_t needCoreNum, perCoreElements;
    int64_t perCoreLoops, perCorePerLoopElements, perCoreLastLoopElements;
    int64_t lastCoreElements;
    int64_t lastCoreLoops, lastCorePerLoopElements, lastCoreLastLoopElements;
    int64_t oneLoopMaxElements;
} routing_sort;

/* The rounds between the sorting cores' runs and the last merge. */
typedef struct {
    int64_t needCoreNum;
} routing_merge;

typedef struct {
    int64_t oneLoopMaxElements;
} routing_last_merge;

typedef struct {
    int64_t needCoreNum, perCoreElements, lastCoreElements;
    int64_t perCoreLoops, perCorePerLoopElements, perCoreLastLoopElements;
    int64_t lastCoreLoops, lastCorePerLoopElements, lastCoreLastLoopElements;
} routing_count;

/* For the counting kernels, the first two fields count the cores and a core's tokens. */
typedef struct {
    int64_t needCoreNum, perCoreIndicesElements, lastCoreIndicesElements;
    int64_t perCoreIndicesLoops, perCorePerLoopIndicesElements, perCoreLastLoopIndicesElements;
    int64_t lastCoreIndicesLoops, lastCorePerLoopIndicesElements, lastCoreLastLoopIndicesElements;
    int64_t colsLoops, perLoopCols, lastLoopCols;
    int64_t activeNum;
} routing_copy;

/* Only the kernels of drop_pad_mode 1 read it. */
typedef struct {
    int64_t needCoreNum, perCoreRows, perCorePerLoopRows, perCoreLastLoopRows;
    int64_t lastCoreRows, lastCorePerLoopRows, lastCoreLastLoopRows;
    int64_t perCoreLoops, lastCoreLoops;
    int64_t perLoopCols, lastLoopCols, colLoops;
} routing_padding;

typedef struct {
    int64_t needCoreNum, perCoreElements, perCorePerLoopElements, perCoreLastLoopElements;
    int64_t lastCoreElements, lastCorePerLoopElements, lastCoreLastLoopElements;
    int64_t perCoreLoops, lastCoreLoops;
} routing_index;

typedef struct {
    int64_t coreNum, n, cols, k;
    int64_t expertStart, expertEnd, actualExpertNum;
    int64_t quantMode, rowIdxType, isInputScale, isInputOffset;
    int64_t expertNum, expertTokensNumType, expertTokensNumFlag;
    int64_t gatherFirstFullload, ep, activeNum, dropPadMode, smoothType;
    int64_t expertCountElements, expertCapacity;
    routing_sort vbsComputeParamsOp;
    routing_merge vmsMiddleComputeParamsOp;
    routing_last_merge sortOutComputeParamsOp;
    routing_count expertTokensCountTilingDataOp;
    routing_copy gatherOutComputeParamsOp;
    routing_padding srcToDstDropPadParamsOp;
    routing_padding srcToDstDropPadDynamicParamsOp;
    routing_index srcToDstComputeParamsOp;
} routing_tiling;

extern const tl_layout tl_routing_tiling_layout;

#endif
