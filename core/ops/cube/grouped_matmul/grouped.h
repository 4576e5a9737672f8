/*
 * GroupedMatmul: the experts of a mixture-of-experts layer in one launch. The rows of x are sorted
 * by expert, and each group of rows is multiplied by its own matrix of the weight. Sums of int8
 * products may go on through the workspace to the vector cores, which scale them: dequantisation.
 *
 * The sizes of the groups live on the device, so the tiling never sees them. It picks a tile, a
 * number of cores and the width of a task, which is one tile high; the kernel deals out the tasks.
 */
#ifndef CORE_OPS_CUBE_GROUPED_MATMUL_GROUPED_H
#define CORE_OPS_CUBE_GROUPED_MATMUL_GROUPED_H

#include "core/ops/cube/cube.h"
#include "core/planners/matmul/matmul.h"

/* clang-format off */
enum {
    GMM_X, GMM_WEIGHT, GMM_BIAS, GMM_SCALE, GMM_OFFSET, GMM_ANTIQUANT_SCALE, GMM_ANTIQUANT_OFFSET,
    GMM_GROUP_LIST, GMM_PER_TOKEN_SCALE, GMM_INPUTS,
};
enum {
    GMM_SPLIT_ITEM, GMM_DTYPE, GMM_TRANSPOSE_WEIGHT, GMM_TRANSPOSE_X, GMM_GROUP_TYPE,
    GMM_GROUP_LIST_TYPE, GMM_ACT_TYPE, GMM_TUNING_CONFIG,
};
/* clang-format on */

enum { GMM_RUNNING_TOTALS, GMM_SIZES, GMM_PAIRS }; /* group_list_type */
enum { GMM_NO_ACTIVATION = 0, GMM_GELU = 2 };      /* act_type */

enum {
    GMM_TILE_ROW_BYTES = 128, /* a tile's extent along K, whatever the dtype */
    GMM_MOST_LISTED = 128,
};

typedef struct {
    int64_t cube_cores;
    tl_matmul_chip chip;
} gmm_info;
TL_COMPILE_INFO(gmm_info)

/* A checked request. */
typedef struct {
    int64_t m, k, n, groups;
    tl_dtype x_dtype, y_dtype, bias_dtype; /* the last is TL_ABSENT without a bias */
    bool quantised, dequantises, per_token;
    bool nz, transposed; /* of the weight */
    int64_t list_type, activation;
    int64_t expected_rows; /* the caller's hint at the size of a group, or 0 */
    int64_t allowance;     /* bytes of extra workspace; -1 for any */
} gmm_problem;

typedef struct {
    uint32_t groupNum, coreNum, activeType;
    uint32_t ubBaseK, ubBaseN, ubCalSize, ubRestBytes;
    uint32_t singleWeight, singleX, singleY;
    int32_t groupType;
    uint32_t singleN, quantParam, groupListType, m, hasBias;
    uint64_t workspaceSize, totalInGroup, k, n, vBaseM, parallNum, quantGroupNum, isPreTiling;
    uint32_t withOffset, isOutputDisableL2Cache;
    uint64_t isA4W4Optimize;
    int64_t isSingleTensor;
    uint64_t isA8W4MSDPreNZ;
} gmm_params;

typedef struct {
    int32_t mList[GMM_MOST_LISTED], kList[GMM_MOST_LISTED], nList[GMM_MOST_LISTED];
} gmm_lists;

typedef struct {
    gmm_params gmmBaseParams;
    gmm_lists gmmArray;
    tl_cube_tiling mmTilingData;
    unsigned char hpTilingData[136]; /* of the int4 kernels */
} gmm_tiling;
_Static_assert(sizeof(gmm_tiling) == 2032, "the vendor's size");
TL_TILING(gmm_tiling)

/* What selects a kernel, beside the request's dtypes and attrs. */
typedef struct {
    bool fixed_axis; /* the kernel that was written for DeepSeek-V3's experts */
    bool is_static;  /* a kernel with its cube tiling compiled in */
    int vectors;     /* the vector cores that serve each cube core */
} gmm_kernel;

/* ---- check.c ---- */

extern const tl_rule tl_weight_not_aligned;

bool tl_gmm_check(tl_task *task, tl_problem *problem);
gmm_problem tl_gmm_problem_of(const tl_task *task);

/* ---- plan.c and task_width.c ---- */

bool tl_gmm_plan(const tl_task *task, tl_plan *plan, tl_problem *problem);

/* Sets singleN, and with it may change the cube tiling's blocks and baseM. */
void tl_gmm_widen_tasks(const gmm_problem *gmm, const gmm_info *info, bool fixed_axis,
                        gmm_tiling *tiling);

/* ---- layout.c ---- */

extern const tl_layout tl_gmm_tiling_layout;

uint64_t tl_gmm_key(const gmm_problem *gmm, gmm_kernel kernel);
gmm_kernel tl_gmm_kernel_of(uint64_t key);
const tl_layout *tl_gmm_layout(const tl_op *op, const tl_compile_info *info, uint64_t key);

/* ---- explain.c ---- */

void tl_gmm_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                    tl_text *summary);
void tl_gmm_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                 tl_text *part);

#endif
