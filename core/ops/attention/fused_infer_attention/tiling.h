/* The tiling data of the two sets of kernels. Members that no planner sets stay 0. */
#ifndef CORE_OPS_FIA_TILING_H
#define CORE_OPS_FIA_TILING_H

#include "core/kit/op.h"

enum { FIA_TABLE_SIZE = 26 };

/* ---- The plain kernels ---- */

/* For each core: B is the sequence, N1 the key head and S2 the block. */
typedef struct {
    int32_t startBIdx[FIA_TABLE_SIZE], startN1Idx[FIA_TABLE_SIZE];
    int32_t startS1Idx[FIA_TABLE_SIZE], startS2Idx[FIA_TABLE_SIZE];
    int32_t endBIdx[FIA_TABLE_SIZE], endN1Idx[FIA_TABLE_SIZE];
    int32_t endS1Idx[FIA_TABLE_SIZE], endS2Idx[FIA_TABLE_SIZE];
    int64_t firstSplitKVTaskLseOffset[FIA_TABLE_SIZE], firstSplitKVTaskOOffset[FIA_TABLE_SIZE];
} fia_core_info;

/* For each task that is cut into parts. */
typedef struct {
    int32_t batchIdx[FIA_TABLE_SIZE], headStartIdx[FIA_TABLE_SIZE], headEndIdx[FIA_TABLE_SIZE];
    int32_t qStartIdx[FIA_TABLE_SIZE], qEndIdx[FIA_TABLE_SIZE], splitNum[FIA_TABLE_SIZE];
    int64_t lseTaskOffset[FIA_TABLE_SIZE], oTaskOffset[FIA_TABLE_SIZE];
} fia_split_info;

typedef struct {
    uint32_t numHeads, embeddingSize, embeddingSizeV, numBlocks, blockSize;
    uint32_t maxQSeqlen, maxKvSeqlen; /* 0, despite the names */
    uint32_t kvHeads, batch, maxNumBlocksPerBatch, firstBatchTaskNum, totalTaskNum;
    uint32_t maskType, after_mask_type;
    uint64_t mm1OutSize, smOnlineOutSize, mm2OutSize, UpdateSize, workSpaceSize;
    float scaleValue;
    uint32_t after_scale;
    uint64_t pseQ, pseKv;
    uint32_t padding3, after_padding3;
    int64_t preToken, nextToken;
    uint32_t sparseMode, after_sparse_mode;
    uint64_t splitLseTotalSize, splitOTotalSize;
    uint32_t totalSplitNodeNum, needCoreNum;
    uint32_t mainLoopTaskNum, tailLoopTaskNum, tailStartBatch, tailStartN2;
    uint32_t tailKvNBlockTile, after_tail;
    fia_core_info coreInfo;
    fia_split_info splitInfo;
} fia_plain_tiling;
TL_TILING(fia_plain_tiling)

/* ---- The balanced kernels: s1 counts tokens, s2 keys, n2 key heads and g the group ---- */

typedef struct {
    uint32_t bSize, n2Size, gSize, s1Size, s2Size, headDim, headDimRope;
    uint32_t actualSeqS1Dims, actualSeqS2Dims, accumQSeqFlag, accumKVSeqFlag;
    float scaleValue;
    uint32_t usedCoreNum, outputLayout, batchContinuous, softmaxLseFlag;
    uint32_t needInit, slidingFlag, l2CacheOffFlag, isLegacyIfa;
    uint8_t isEmptyBatchOverHalf, padding[7];
} fia_base_params;

typedef struct {
    uint32_t blockSize, maxBlockNumPerBatch;
} fia_page_params;

typedef struct {
    uint32_t attenMaskFlag, attenMaskBatchStride, attenMaskStride;
    int32_t preToken, nextToken;
    uint32_t isRowInvalid, isExistRowInvalid, sparseMode;
} fia_mask_params;

typedef struct {
    uint32_t mm1ResSize, mm2ResSize, fdAccumOutSize, fdLogSumExpSize;
} fia_workspace_params;

typedef struct {
    uint32_t mBaseSize, s2BaseSize;
} fia_inner_split;

/* Each core's end: its unit, band and block. */
typedef struct {
    uint32_t bN2End[FIA_TABLE_SIZE], gS1End[FIA_TABLE_SIZE], s2End[FIA_TABLE_SIZE];
} fia_outer_split;

/* The merge. An "FdHead" is a band that is cut into parts. */
typedef struct {
    uint32_t numOfFdHead, reserved, gS1BaseSizeOfFd, usedVecNumOfFd;
    uint32_t bN2IdxOfFdHead[FIA_TABLE_SIZE], gS1IdxOfFdHead[FIA_TABLE_SIZE];
    uint32_t s2SplitNumOfFdHead[FIA_TABLE_SIZE], s2SplitStartIdxOfCore[FIA_TABLE_SIZE];
    uint32_t gS1SplitNumOfFdHead[FIA_TABLE_SIZE], gS1LastPartSizeOfFdHead[FIA_TABLE_SIZE];
    uint32_t gS1IdxEndOfFdHead[2 * FIA_TABLE_SIZE], gS1IdxEndOfFdHeadSplit[2 * FIA_TABLE_SIZE];
} fia_merge_params;

typedef struct {
    uint64_t prefixMaxLen, prefixLen;
    uint8_t prefixFlag, padding[7];
} fia_prefix_params;

typedef struct {
    uint32_t pseShiftFlag, pseShiftByBatch, pseShiftS1, pseShiftS2;
} fia_pse_params;

typedef struct {
    uint32_t qPaddingFlag, kvPaddingFlag;
} fia_padding_params;

typedef struct {
    uint32_t isPerChnOut, isOutQuantTypeBf16;
} fia_quant_params;

typedef struct {
    fia_base_params baseParams;
    fia_page_params pageAttenParams;
    fia_mask_params maskParams;
    fia_workspace_params workspaceParams;
    fia_inner_split innerSplitParams;
    fia_outer_split outerSplitParams;
    fia_merge_params fdParams;
    fia_prefix_params prefixParams;
    fia_pse_params pseParams;
    fia_padding_params leftPaddingParams;
    fia_quant_params postquantParams;
} fia_balanced_tiling;
TL_TILING(fia_balanced_tiling)

#endif
