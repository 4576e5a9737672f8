/* The tiling struct that the vendor's SwiGlu shares with the row plans of DequantSwigluQuant. */
#ifndef CORE_PLANNERS_GLU_TILING_H
#define CORE_PLANNERS_GLU_TILING_H

#include <tiling/schema.h>

typedef struct {
    uint32_t is32BAligned, isDoubleBuffer;
    uint64_t rowLen; /* a count of rows, despite the name */
    uint64_t colLen;
    uint32_t baseRowLen, baseColLen; /* the tile's height and width */
    /* SwiGlu leaves the rest 0. */
    uint32_t activateLeft, biasIsEmpty, quantScaleIsEmpty, activateScaleIsEmpty;
    uint64_t swiColLen, perRowLen, modRowLen;
    uint32_t usedCoreNum, padding;
} glu_tiling;

extern const tl_layout tl_glu_tiling_layout;

#endif
