/*
 * gather: the innermost axis moves, so a plain copy would read or write in very short pieces. A
 * tile that is a long run on both sides is loaded as it lies, reordered in UB by the vector unit,
 * and stored.
 */
#ifndef CORE_PLANNERS_TRANSPOSE_GATHER_H
#define CORE_PLANNERS_TRANSPOSE_GATHER_H

#include "move.h"

enum {
    GATHER_RUN_AXES = 3, /* at most, in the input's run and in the output's */
    GATHER_TILE_AXES = 2 * GATHER_RUN_AXES,
};

/* "inUb" arrays are in the order of the load, and "outUb" arrays in that of the store. */
typedef struct {
    uint64_t tilingKey;
    uint32_t dataTensorSize, indexTensorSize, usedCoreCnt;
    int8_t blkAxesCnt, blkInUbCutPos, blkOutUbCutPos, ubAxesCnt;
    int8_t inUbInCutPos, inUbOutCutPos, outUbInCutPos, outUbOutCutPos;
    uint32_t padding;
    int64_t blkFactor, blkTailFactor, inUbCutAxisSize, outUbCutAxisSize;
    int32_t inUbCutAxisFactor, outUbCutAxisFactor;
    int64_t axis0InSrcStride, axis1InSrcStride, axis2InSrcStride;
    int64_t axis0OutDstStride, axis1OutDstStride, axis2OutDstStride;
    int64_t blkAxes[TL_MAX_RANK], blkAxesInAOffset[TL_MAX_RANK], blkAxesOutAOffset[TL_MAX_RANK];
    int32_t inUbAxes[GATHER_TILE_AXES], outUbAxes[GATHER_TILE_AXES];
    int8_t ubPerm[GATHER_TILE_AXES];
    uint16_t end_padding;
} gather_tiling;

extern const tl_layout tl_gather_layout;

/* For a move whose innermost axis moves. False if gather declines it. */
bool tl_plan_gather(const transpose_move *move, gather_tiling *tiling);
void tl_explain_gather_refusal(const transpose_move *move, tl_text *summary);

#endif
