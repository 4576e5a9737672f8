/* The tiling data of Ascend950 and Ascend350. */
#ifndef CORE_OPS_MAT_MUL_V3_ASCEND950_TILING_H
#define CORE_OPS_MAT_MUL_V3_ASCEND950_TILING_H

#include "core/ops/cube/mat_mul_v3/mat_mul_v3.h"
#include "plan.h"

typedef struct {
    uint32_t usedCoreNum, m, n, k;
    uint32_t mL1, nL1, kL1; /* a block, and one load along K */
    uint32_t baseM, baseN, baseK, skSingleCoreK;
    uint32_t mTailCnt, nTailCnt;
    uint32_t mBaseTailSplitCnt, nBaseTailSplitCnt, mTailMain, nTailMain;
    uint8_t mmadParam, l1BufferNum, l0cDB, ubDB;
    uint32_t l2CacheDisable; /* a bit for each operand */
    uint32_t sliceM, srcNdStride, rowStride, innerBatch;
} a5_tiling;
_Static_assert(sizeof(a5_tiling) == 92, "the vendor's struct has 92 bytes");

TL_TILING(a5_tiling)

/* The key is a sum of these, each times a small number. The library is the lowest digit. */
enum {
    A5_KEY_A_TRANSPOSED = 0x10,
    A5_KEY_B_TRANSPOSED = 0x40,
    A5_KEY_KIND = 0x1000,
    A5_KEY_RESIDENT = 0x10000,
    A5_KEY_STORING_VECTORS = 0x100000,
};

static inline bool a5_shares_k(mmv3_strategy strategy) {
    return strategy == MMV3_STREAM_K || strategy == MMV3_STREAM_K_TAIL;
}

#endif
