#include "core/planners/glu/tiling.h"

#include "core/base/layout.h"

#define FIELD(name) TL_FIELD(glu_tiling, name)
static const tl_field FIELDS[] = {
    FIELD(is32BAligned),      FIELD(isDoubleBuffer),       FIELD(rowLen),       FIELD(colLen),
    FIELD(baseRowLen),        FIELD(baseColLen),           FIELD(activateLeft), FIELD(biasIsEmpty),
    FIELD(quantScaleIsEmpty), FIELD(activateScaleIsEmpty), FIELD(swiColLen),    FIELD(perRowLen),
    FIELD(modRowLen),         FIELD(usedCoreNum),
};
const tl_layout tl_glu_tiling_layout = TL_LAYOUT(glu_tiling, FIELDS);
