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

/* For a layout that has these fields among its own, and not nested. */
/* clang-format off */
#define TL_CUBE_TILING_FIELDS(EACH)                                                                \
    EACH(usedCoreNum), EACH(M), EACH(N), EACH(Ka), EACH(Kb), EACH(singleCoreM), EACH(singleCoreN), \
    EACH(singleCoreK), EACH(baseM), EACH(baseN), EACH(baseK), EACH(depthA1), EACH(depthB1),        \
    EACH(stepM), EACH(stepN), EACH(isBias), EACH(transLength), EACH(iterateOrder),                 \
    EACH(shareMode), EACH(shareL1Size), EACH(shareL0CSize), EACH(shareUbSize), EACH(batchM),       \
    EACH(batchN), EACH(singleBatchM), EACH(singleBatchN), EACH(stepKa), EACH(stepKb),              \
    EACH(depthAL1CacheUB), EACH(depthBL1CacheUB), EACH(dbL0A), EACH(dbL0B), EACH(dbL0C),           \
    EACH(ALayoutInfoB), EACH(ALayoutInfoS), EACH(ALayoutInfoN), EACH(ALayoutInfoG),                \
    EACH(ALayoutInfoD), EACH(BLayoutInfoB), EACH(BLayoutInfoS), EACH(BLayoutInfoN),                \
    EACH(BLayoutInfoG), EACH(BLayoutInfoD), EACH(CLayoutInfoB), EACH(CLayoutInfoS1),               \
    EACH(CLayoutInfoN), EACH(CLayoutInfoG), EACH(CLayoutInfoS2), EACH(BatchNum), EACH(mxTypePara)
/* clang-format on */

extern const tl_layout tl_cube_tiling_layout;

#endif
