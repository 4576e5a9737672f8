/* QuantBatchMatmulV3: the linear layer of a W8A8 model. */
#ifndef CORE_OPS_QUANT_BATCH_MATMUL_V3_QBMM_H
#define CORE_OPS_QUANT_BATCH_MATMUL_V3_QBMM_H

#include "core/ops/cube/cube.h"
#include "core/planners/matmul/matmul.h"
#include "gemm.h"

enum { QBMM_X1, QBMM_X2, QBMM_SCALE, QBMM_OFFSET, QBMM_BIAS, QBMM_PERTOKEN_SCALE };
enum { QBMM_DTYPE, QBMM_TRANSPOSE_X1, QBMM_TRANSPOSE_X2, QBMM_GROUP_SIZE };
enum { QBMM_CUBE_ONLY, QBMM_DEQUANT, QBMM_DEQUANT_TWO_VECTORS };

/* CANN's numbers for dtypes. */
enum { QBMM_FLOAT32, QBMM_FLOAT16, QBMM_INT8, QBMM_INT32, QBMM_BFLOAT16 = 27 };

/* The key is the first of these, plus the others where they apply. */
enum { QBMM_KEY = 4, QBMM_KEY_TRANSPOSED = 1, QBMM_KEY_PER_TOKEN = 16, QBMM_KEY_TWO_VECTORS = 64 };

/* The vendor plans with the reserves of L1 and UB as if they were usable. */
enum { QBMM_L1_BYTES = 524288, QBMM_UB_RESERVE = 256 };

typedef struct {
    int64_t cube_cores, ub_size, l2_size;
} qbmm_chip;
TL_COMPILE_INFO(qbmm_chip)

typedef struct {
    uint32_t batchA, batchB, batchC;
    uint32_t batchA1, batchA2, batchA3, batchA4, batchB1, batchB2, batchB3, batchB4;
    uint32_t batchC1, batchC2, batchC3, batchC4, singleCoreBatch;
    uint32_t isPerTensor, isPertoken, isDoubleScale, biasThreeDim;
    uint32_t ubCalcM, ubCalcN, needUbBuffer; /* what a vector core takes of a tile at a time */
    uint32_t realSingleCoreM, realSingleCoreN, biasDtype, ubSize;
    uint32_t isMClash, isNClash;
    uint32_t groupSizeM, groupSizeN, groupSizeK;
} qbmm_params;

typedef struct {
    uint32_t mTileCntL2, nTileCntL2; /* regions */
    uint32_t mTileBlock, nTileBlock; /* tiles of a region */
    uint32_t calOrder, isBasicTiling;
} qbmm_regions;

/* For other chips' kernels; all 0 here. */
typedef struct {
    uint32_t mTailTile, nTailTile, mBaseTailSplitCnt, nBaseTailSplitCnt, mTailMain, nTailMain;
} qbmm_window;

typedef struct {
    qbmm_params params;
    tl_cube_tiling matmulTiling;
    qbmm_regions tileL2cacheTiling;
    qbmm_window adaptiveSlidingWin;
} qbmm_tiling;
_Static_assert(sizeof(qbmm_tiling) == 376, "the vendor's struct has 376 bytes");
TL_TILING(qbmm_tiling)

extern const tl_layout tl_qbmm_layout;
extern const char *const tl_qbmm_strategies[];

bool tl_qbmm_check(tl_task *task, tl_problem *problem);

/* Of a request whose tensors have been checked. */
qbmm_gemm tl_qbmm_gemm(const tl_task *task);
int64_t tl_qbmm_dtype_code(tl_dtype dtype);

/*
 * variant_not_covered, where the vendor turns to its closed planner. If it does not, `tiling` has
 * the fields that the shared matmul planner gives.
 */
bool tl_qbmm_start_open_plan(const tl_task *task, const qbmm_gemm *gemm, tl_cube_tiling *tiling,
                             tl_problem *problem);

bool tl_qbmm_plan(const tl_task *task, tl_plan *plan, tl_problem *problem);
void tl_qbmm_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                     tl_text *summary);
void tl_qbmm_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                  tl_text *part);

#endif
