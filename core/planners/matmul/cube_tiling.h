/* The vendor's TCubeTiling: what a kernel hands to the matmul library, alone or within its own. */
#ifndef CORE_PLANNERS_MATMUL_CUBE_TILING_H
#define CORE_PLANNERS_MATMUL_CUBE_TILING_H

#include <tiling/schema.h>

typedef struct {
    int32_t usedCoreNum;
    int32_t M, N, Ka, Kb;                          /* the matrices as stored */
    int32_t singleCoreM, singleCoreN, singleCoreK; /* one core's part */
    int32_t baseM, baseN, baseK;                   /* the base tile */
    int32_t depthA1, depthB1;                      /* tiles that L1 holds */
    int32_t stepM, stepN;                          /* the width of an L1 block, in tiles */
    int32_t isBias, transLength;
    int32_t iterateOrder; /* 0 advances along M first, 1 along N */
    int32_t shareMode, shareL1Size, shareL0CSize, shareUbSize;
    int32_t batchM, batchN, singleBatchM, singleBatchN;
    int32_t stepKa, stepKb; /* the length of an L1 block along K, in tiles */
    int32_t depthAL1CacheUB, depthBL1CacheUB;
    int32_t dbL0A, dbL0B, dbL0C; /* 2 where the memory is double-buffered, else 1 */
    int32_t ALayoutInfoB, ALayoutInfoS, ALayoutInfoN, ALayoutInfoG, ALayoutInfoD;
    int32_t BLayoutInfoB, BLayoutInfoS, BLayoutInfoN, BLayoutInfoG, BLayoutInfoD;
    int32_t CLayoutInfoB, CLayoutInfoS1, CLayoutInfoN, CLayoutInfoG, CLayoutInfoS2;
    int32_t BatchNum, mxTypePara;
} tl_cube_tiling;
_Static_assert(sizeof(tl_cube_tiling) == 200, "TCubeTiling has 50 fields");

extern const tl_layout tl_cube_tiling_layout;

#endif
