/* The names of the fields. */
#include "tiling.h"
#include "core/base/layout.h"

#define FIELD(name) TL_FIELD(routing_sort, name)
static const tl_field SORT_FIELDS[] = {
    FIELD(needCoreNum),
    FIELD(perCoreElements),
    FIELD(perCoreLoops),
    FIELD(perCorePerLoopElements),
    FIELD(perCoreLastLoopElements),
    FIELD(lastCoreElements),
    FIELD(lastCoreLoops),
    FIELD(lastCorePerLoopElements),
    FIELD(lastCoreLastLoopElements),
    FIELD(oneLoopMaxElements),
};
static const tl_layout SORT = TL_LAYOUT(routing_sort, SORT_FIELDS);
#undef FIELD

#define FIELD(name) TL_FIELD(routing_merge, name)
static const tl_field MERGE_FIELDS[] = {FIELD(needCoreNum)};
static const tl_layout MERGE = TL_LAYOUT(routing_merge, MERGE_FIELDS);
#undef FIELD

#define FIELD(name) TL_FIELD(routing_last_merge, name)
static const tl_field LAST_MERGE_FIELDS[] = {FIELD(oneLoopMaxElements)};
static const tl_layout LAST_MERGE = TL_LAYOUT(routing_last_merge, LAST_MERGE_FIELDS);
#undef FIELD

#define FIELD(name) TL_FIELD(routing_count, name)
static const tl_field COUNT_FIELDS[] = {
    FIELD(needCoreNum),   FIELD(perCoreElements),         FIELD(lastCoreElements),
    FIELD(perCoreLoops),  FIELD(perCorePerLoopElements),  FIELD(perCoreLastLoopElements),
    FIELD(lastCoreLoops), FIELD(lastCorePerLoopElements), FIELD(lastCoreLastLoopElements),
};
static const tl_layout COUNT = TL_LAYOUT(routing_count, COUNT_FIELDS);
#undef FIELD

#define FIELD(name) TL_FIELD(routing_copy, name)
static const tl_field COPY_FIELDS[] = {
    FIELD(needCoreNum),
    FIELD(perCoreIndicesElements),
    FIELD(lastCoreIndicesElements),
    FIELD(perCoreIndicesLoops),
    FIELD(perCorePerLoopIndicesElements),
    FIELD(perCoreLastLoopIndicesElements),
    FIELD(lastCoreIndicesLoops),
    FIELD(lastCorePerLoopIndicesElements),
    FIELD(lastCoreLastLoopIndicesElements),
    FIELD(colsLoops),
    FIELD(perLoopCols),
    FIELD(lastLoopCols),
    FIELD(activeNum),
};
static const tl_layout COPY = TL_LAYOUT(routing_copy, COPY_FIELDS);
#undef FIELD

#define FIELD(name) TL_FIELD(routing_padding, name)
static const tl_field PADDING_FIELDS[] = {
    FIELD(needCoreNum),          FIELD(perCoreRows),  FIELD(perCorePerLoopRows),
    FIELD(perCoreLastLoopRows),  FIELD(lastCoreRows), FIELD(lastCorePerLoopRows),
    FIELD(lastCoreLastLoopRows), FIELD(perCoreLoops), FIELD(lastCoreLoops),
    FIELD(perLoopCols),          FIELD(lastLoopCols), FIELD(colLoops),
};
static const tl_layout PADDING = TL_LAYOUT(routing_padding, PADDING_FIELDS);
#undef FIELD

#define FIELD(name) TL_FIELD(routing_index, name)
static const tl_field INDEX_FIELDS[] = {
    FIELD(needCoreNum),
    FIELD(perCoreElements),
    FIELD(perCorePerLoopElements),
    FIELD(perCoreLastLoopElements),
    FIELD(lastCoreElements),
    FIELD(lastCorePerLoopElements),
    FIELD(lastCoreLastLoopElements),
    FIELD(perCoreLoops),
    FIELD(lastCoreLoops),
};
static const tl_layout INDEX = TL_LAYOUT(routing_index, INDEX_FIELDS);
#undef FIELD

#define FIELD(name) TL_FIELD(routing_tiling, name)
#define STAGE(name, layout) TL_STRUCT_FIELD(routing_tiling, name, &(layout))
static const tl_field FIELDS[] = {
    FIELD(coreNum),
    FIELD(n),
    FIELD(cols),
    FIELD(k),
    FIELD(expertStart),
    FIELD(expertEnd),
    FIELD(actualExpertNum),
    FIELD(quantMode),
    FIELD(rowIdxType),
    FIELD(isInputScale),
    FIELD(isInputOffset),
    FIELD(expertNum),
    FIELD(expertTokensNumType),
    FIELD(expertTokensNumFlag),
    FIELD(gatherFirstFullload),
    FIELD(ep),
    FIELD(activeNum),
    FIELD(dropPadMode),
    FIELD(smoothType),
    FIELD(expertCountElements),
    FIELD(expertCapacity),
    STAGE(vbsComputeParamsOp, SORT),
    STAGE(vmsMiddleComputeParamsOp, MERGE),
    STAGE(sortOutComputeParamsOp, LAST_MERGE),
    STAGE(expertTokensCountTilingDataOp, COUNT),
    STAGE(gatherOutComputeParamsOp, COPY),
    STAGE(srcToDstDropPadParamsOp, PADDING),
    STAGE(srcToDstDropPadDynamicParamsOp, PADDING),
    STAGE(srcToDstComputeParamsOp, INDEX),
};
const tl_layout tl_routing_tiling_layout = TL_LAYOUT(routing_tiling, FIELDS);
