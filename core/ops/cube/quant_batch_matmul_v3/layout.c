#include "qbmm.h"

#define PARAM(name) TL_FIELD(qbmm_params, name)
static const tl_field PARAM_FIELDS[] = {
    PARAM(batchA),          PARAM(batchB),     PARAM(batchC),        PARAM(batchA1),
    PARAM(batchA2),         PARAM(batchA3),    PARAM(batchA4),       PARAM(batchB1),
    PARAM(batchB2),         PARAM(batchB3),    PARAM(batchB4),       PARAM(batchC1),
    PARAM(batchC2),         PARAM(batchC3),    PARAM(batchC4),       PARAM(singleCoreBatch),
    PARAM(isPerTensor),     PARAM(isPertoken), PARAM(isDoubleScale), PARAM(biasThreeDim),
    PARAM(ubCalcM),         PARAM(ubCalcN),    PARAM(needUbBuffer),  PARAM(realSingleCoreM),
    PARAM(realSingleCoreN), PARAM(biasDtype),  PARAM(ubSize),        PARAM(isMClash),
    PARAM(isNClash),        PARAM(groupSizeM), PARAM(groupSizeN),    PARAM(groupSizeK),
};
static const tl_layout PARAM_LAYOUT = TL_LAYOUT(qbmm_params, PARAM_FIELDS);

#define REGION(name) TL_FIELD(qbmm_regions, name)
static const tl_field REGION_FIELDS[] = {
    REGION(mTileCntL2), REGION(nTileCntL2), REGION(mTileBlock),
    REGION(nTileBlock), REGION(calOrder),   REGION(isBasicTiling),
};
static const tl_layout REGION_LAYOUT = TL_LAYOUT(qbmm_regions, REGION_FIELDS);

#define WINDOW(name) TL_FIELD(qbmm_window, name)
static const tl_field WINDOW_FIELDS[] = {
    WINDOW(mTailTile),         WINDOW(nTailTile), WINDOW(mBaseTailSplitCnt),
    WINDOW(nBaseTailSplitCnt), WINDOW(mTailMain), WINDOW(nTailMain),
};
static const tl_layout WINDOW_LAYOUT = TL_LAYOUT(qbmm_window, WINDOW_FIELDS);

static const tl_field FIELDS[] = {
    TL_STRUCT_FIELD(qbmm_tiling, params, &PARAM_LAYOUT),
    TL_STRUCT_FIELD(qbmm_tiling, matmulTiling, &tl_cube_tiling_layout),
    TL_STRUCT_FIELD(qbmm_tiling, tileL2cacheTiling, &REGION_LAYOUT),
    TL_STRUCT_FIELD(qbmm_tiling, adaptiveSlidingWin, &WINDOW_LAYOUT),
};
const tl_layout tl_qbmm_layout = TL_LAYOUT(qbmm_tiling, FIELDS);
