/* The tiling data and the tiling key of Ascend910B and Ascend910_93. */
#ifndef CORE_OPS_MAT_MUL_V3_ASCEND910B_TILING_H
#define CORE_OPS_MAT_MUL_V3_ASCEND910B_TILING_H

#include "core/ops/cube/mat_mul_v3/mat_mul_v3.h"
#include "core/planners/matmul/cube_tiling.h"
#include "plan.h"

typedef struct {
    tl_cube_tiling cube;
    uint32_t mTileCntL2, nTileCntL2, mTileBlock, nTileBlock, calOrder, padding0;
    uint32_t transA, transB, nd2nzA, nd2nzB, isNzA, isNzB, isHf32, padding1;
    uint32_t l2CacheFlag, padding2; /* always 0: the vendor computes it after it has stored it */
    uint32_t baseAN, baseAD, baseBN, baseBD; /* the repacking tiles */
} a2_tiling;
_Static_assert(sizeof(a2_tiling) == 280, "the vendor's struct has 280 bytes");

TL_TILING(a2_tiling)

/* The key is a sum of hex digits: what stays in L1, how K is cut, the store, and a flag. */
enum { A2_KEY_CUT = 0x10, A2_KEY_STORE = 0x1000, A2_KEY_NOT_REPACKED = 0x10000 };

static inline a2_store a2_store_of(uint64_t key) {
    return (a2_store)(key / A2_KEY_STORE % 16);
}

static inline bool a2_cuts_k(uint64_t key) {
    return key / A2_KEY_CUT % 16 != 0;
}

#endif
