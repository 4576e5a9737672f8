/* The byte layouts. */
#include "fia.h"

#define FIELD(name) TL_FIELD(STRUCT, name)
#define ARRAY(name) TL_ARRAY_FIELD(STRUCT, name)

#define STRUCT fia_core_info
static const tl_field CORE_INFO_FIELDS[] = {ARRAY(startBIdx),
                                            ARRAY(startN1Idx),
                                            ARRAY(startS1Idx),
                                            ARRAY(startS2Idx),
                                            ARRAY(endBIdx),
                                            ARRAY(endN1Idx),
                                            ARRAY(endS1Idx),
                                            ARRAY(endS2Idx),
                                            ARRAY(firstSplitKVTaskLseOffset),
                                            ARRAY(firstSplitKVTaskOOffset)};
static const tl_layout CORE_INFO = TL_LAYOUT(STRUCT, CORE_INFO_FIELDS);
#undef STRUCT

#define STRUCT fia_split_info
static const tl_field SPLIT_INFO_FIELDS[] = {
    ARRAY(batchIdx), ARRAY(headStartIdx), ARRAY(headEndIdx),    ARRAY(qStartIdx),
    ARRAY(qEndIdx),  ARRAY(splitNum),     ARRAY(lseTaskOffset), ARRAY(oTaskOffset)};
static const tl_layout SPLIT_INFO = TL_LAYOUT(STRUCT, SPLIT_INFO_FIELDS);
#undef STRUCT

#define STRUCT fia_plain_tiling
static const tl_field PLAIN_FIELDS[] = {FIELD(numHeads),
                                        FIELD(embeddingSize),
                                        FIELD(embeddingSizeV),
                                        FIELD(numBlocks),
                                        FIELD(blockSize),
                                        FIELD(maxQSeqlen),
                                        FIELD(maxKvSeqlen),
                                        FIELD(kvHeads),
                                        FIELD(batch),
                                        FIELD(maxNumBlocksPerBatch),
                                        FIELD(firstBatchTaskNum),
                                        FIELD(totalTaskNum),
                                        FIELD(maskType),
                                        FIELD(mm1OutSize),
                                        FIELD(smOnlineOutSize),
                                        FIELD(mm2OutSize),
                                        FIELD(UpdateSize),
                                        FIELD(workSpaceSize),
                                        FIELD(scaleValue),
                                        FIELD(pseQ),
                                        FIELD(pseKv),
                                        FIELD(padding3),
                                        FIELD(preToken),
                                        FIELD(nextToken),
                                        FIELD(sparseMode),
                                        FIELD(splitLseTotalSize),
                                        FIELD(splitOTotalSize),
                                        FIELD(totalSplitNodeNum),
                                        FIELD(needCoreNum),
                                        FIELD(mainLoopTaskNum),
                                        FIELD(tailLoopTaskNum),
                                        FIELD(tailStartBatch),
                                        FIELD(tailStartN2),
                                        FIELD(tailKvNBlockTile),
                                        TL_STRUCT_FIELD(STRUCT, coreInfo, &CORE_INFO),
                                        TL_STRUCT_FIELD(STRUCT, splitInfo, &SPLIT_INFO)};
const tl_layout tl_fia_plain_layout = TL_LAYOUT(STRUCT, PLAIN_FIELDS);
#undef STRUCT

#define STRUCT fia_base_params
static const tl_field BASE_FIELDS[] = {
    FIELD(bSize),          FIELD(n2Size),          FIELD(gSize),
    FIELD(s1Size),         FIELD(s2Size),          FIELD(headDim),
    FIELD(headDimRope),    FIELD(actualSeqS1Dims), FIELD(actualSeqS2Dims),
    FIELD(accumQSeqFlag),  FIELD(accumKVSeqFlag),  FIELD(scaleValue),
    FIELD(usedCoreNum),    FIELD(outputLayout),    FIELD(batchContinuous),
    FIELD(softmaxLseFlag), FIELD(needInit),        FIELD(slidingFlag),
    FIELD(l2CacheOffFlag), FIELD(isLegacyIfa),     FIELD(isEmptyBatchOverHalf)};
static const tl_layout BASE = TL_LAYOUT(STRUCT, BASE_FIELDS);
#undef STRUCT

#define STRUCT fia_page_params
static const tl_field PAGES_FIELDS[] = {FIELD(blockSize), FIELD(maxBlockNumPerBatch)};
static const tl_layout PAGES = TL_LAYOUT(STRUCT, PAGES_FIELDS);
#undef STRUCT

#define STRUCT fia_mask_params
static const tl_field MASK_FIELDS[] = {
    FIELD(attenMaskFlag), FIELD(attenMaskBatchStride), FIELD(attenMaskStride),   FIELD(preToken),
    FIELD(nextToken),     FIELD(isRowInvalid),         FIELD(isExistRowInvalid), FIELD(sparseMode)};
static const tl_layout MASK = TL_LAYOUT(STRUCT, MASK_FIELDS);
#undef STRUCT

#define STRUCT fia_workspace_params
static const tl_field WORKSPACE_FIELDS[] = {FIELD(mm1ResSize), FIELD(mm2ResSize),
                                            FIELD(fdAccumOutSize), FIELD(fdLogSumExpSize)};
static const tl_layout WORKSPACE = TL_LAYOUT(STRUCT, WORKSPACE_FIELDS);
#undef STRUCT

#define STRUCT fia_inner_split
static const tl_field INNER_FIELDS[] = {FIELD(mBaseSize), FIELD(s2BaseSize)};
static const tl_layout INNER = TL_LAYOUT(STRUCT, INNER_FIELDS);
#undef STRUCT

#define STRUCT fia_outer_split
static const tl_field OUTER_FIELDS[] = {ARRAY(bN2End), ARRAY(gS1End), ARRAY(s2End)};
static const tl_layout OUTER = TL_LAYOUT(STRUCT, OUTER_FIELDS);
#undef STRUCT

#define STRUCT fia_merge_params
static const tl_field MERGE_FIELDS[] = {FIELD(numOfFdHead),         FIELD(reserved),
                                        FIELD(gS1BaseSizeOfFd),     FIELD(usedVecNumOfFd),
                                        ARRAY(bN2IdxOfFdHead),      ARRAY(gS1IdxOfFdHead),
                                        ARRAY(s2SplitNumOfFdHead),  ARRAY(s2SplitStartIdxOfCore),
                                        ARRAY(gS1SplitNumOfFdHead), ARRAY(gS1LastPartSizeOfFdHead),
                                        ARRAY(gS1IdxEndOfFdHead),   ARRAY(gS1IdxEndOfFdHeadSplit)};
static const tl_layout MERGE = TL_LAYOUT(STRUCT, MERGE_FIELDS);
#undef STRUCT

#define STRUCT fia_prefix_params
static const tl_field PREFIX_FIELDS[] = {FIELD(prefixMaxLen), FIELD(prefixLen), FIELD(prefixFlag)};
static const tl_layout PREFIX = TL_LAYOUT(STRUCT, PREFIX_FIELDS);
#undef STRUCT

#define STRUCT fia_pse_params
static const tl_field PSE_FIELDS[] = {FIELD(pseShiftFlag), FIELD(pseShiftByBatch),
                                      FIELD(pseShiftS1), FIELD(pseShiftS2)};
static const tl_layout PSE = TL_LAYOUT(STRUCT, PSE_FIELDS);
#undef STRUCT

#define STRUCT fia_padding_params
static const tl_field PADDING_FIELDS[] = {FIELD(qPaddingFlag), FIELD(kvPaddingFlag)};
static const tl_layout PADDING = TL_LAYOUT(STRUCT, PADDING_FIELDS);
#undef STRUCT

#define STRUCT fia_quant_params
static const tl_field QUANT_FIELDS[] = {FIELD(isPerChnOut), FIELD(isOutQuantTypeBf16)};
static const tl_layout QUANT = TL_LAYOUT(STRUCT, QUANT_FIELDS);
#undef STRUCT

#define STRUCT fia_balanced_tiling
static const tl_field BALANCED_FIELDS[] = {TL_STRUCT_FIELD(STRUCT, baseParams, &BASE),
                                           TL_STRUCT_FIELD(STRUCT, pageAttenParams, &PAGES),
                                           TL_STRUCT_FIELD(STRUCT, maskParams, &MASK),
                                           TL_STRUCT_FIELD(STRUCT, workspaceParams, &WORKSPACE),
                                           TL_STRUCT_FIELD(STRUCT, innerSplitParams, &INNER),
                                           TL_STRUCT_FIELD(STRUCT, outerSplitParams, &OUTER),
                                           TL_STRUCT_FIELD(STRUCT, fdParams, &MERGE),
                                           TL_STRUCT_FIELD(STRUCT, prefixParams, &PREFIX),
                                           TL_STRUCT_FIELD(STRUCT, pseParams, &PSE),
                                           TL_STRUCT_FIELD(STRUCT, leftPaddingParams, &PADDING),
                                           TL_STRUCT_FIELD(STRUCT, postquantParams, &QUANT)};
const tl_layout tl_fia_balanced_layout = TL_LAYOUT(STRUCT, BALANCED_FIELDS);
#undef STRUCT

_Static_assert(sizeof(fia_plain_tiling) == 2488 && sizeof(fia_balanced_tiling) == 1576,
               "the vendor's sizes");
