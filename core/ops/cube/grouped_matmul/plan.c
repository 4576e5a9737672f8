/* The tile, the cores, the blocks in L1, the vector cores' chunk, and the kernel. */
#include "grouped.h"

enum {
    SHORT_SIDE = 128, /* of the tile; the long side is N's unless the plan is tall */
    LONG_SIDE = 256,
    LARGER_OPERAND_L1 = 262144,
    REVISING_CORES = 24, /* the kernel revises plans only on exactly so many */
    CHUNK_MULTIPLE = 2048,
    MOST_STATIC_K = 8192,
};

/* isPreTiling: the kernel may revise the plan once it has read group_list. */
enum { FINAL_PLAN, REVISABLE_PLAN, TUNED_PLAN };

static bool expects_rows(const gmm_problem *gmm, int64_t least, int64_t most) {
    return gmm->expected_rows >= least && gmm->expected_rows <= most;
}

/* A typical group fits one tile of 256 rows, or the shape is one that the vendor has tuned. */
static bool is_tall(const gmm_problem *gmm) {
    bool tuned = gmm->y_dtype == TL_INT32 && expects_rows(gmm, 1, SHORT_SIDE) &&
                 (gmm->k == 7168 || gmm->k == 7680) && gmm->n == 2048;
    return gmm->quantised && (expects_rows(gmm, SHORT_SIDE + 1, LONG_SIDE) || tuned);
}

static bool is_fixed_axis(const gmm_problem *gmm) {
    bool deepseek = (gmm->k == 2048 && gmm->n == 7168) || (gmm->k == 7168 && gmm->n == 4096);
    return deepseek && gmm->groups == 4 && gmm->per_token && gmm->y_dtype == TL_FLOAT16 &&
           gmm->bias_dtype == TL_ABSENT && gmm->activation == GMM_NO_ACTIVATION && gmm->nz &&
           !gmm->transposed && gmm->list_type == GMM_RUNNING_TOTALS &&
           expects_rows(gmm, 128, 512) &&
           (gmm->allowance == -1 || gmm->allowance >= 4 * gmm->m * gmm->n);
}

/* ---- The cube cores ---- */

static int64_t count_cores(const gmm_problem *gmm, int64_t chip_cores, const tl_cube_tiling *cube) {
    int64_t columns = tl_ceil_div(gmm->n, cube->baseN);
    bool one_row = gmm->quantised && gmm->groups == 1 && expects_rows(gmm, 1, LONG_SIDE);
    if (one_row && (columns < chip_cores ||
                    (columns < 3 * chip_cores && columns % chip_cores <= chip_cores / 2))) {
        /* The fewest that need no more rounds. */
        return tl_ceil_div(columns, tl_ceil_div(columns, chip_cores));
    }
    /* The most tiles that any grouping can make. */
    int64_t rows =
        gmm->m <= gmm->groups ? gmm->m : gmm->groups + (gmm->m - gmm->groups) / cube->baseM;
    return tl_min(chip_cores, rows * columns);
}

/*
 * The vendor runs the general search, and then overwrites nearly all that it found. iterateOrder
 * and shareL1Size survive, the latter describing blocks that the kernel does not use.
 */
static void start_from_search(const gmm_problem *gmm, const gmm_info *info, tl_cube_tiling *cube) {
    bool tall = is_tall(gmm);
    tl_matmul_problem problem = {
        .chip = info->chip,
        .m = gmm->m,
        .n = tall ? SHORT_SIDE : LONG_SIDE,
        .k = gmm->k,
        .org_n = gmm->n,
        .dtype = gmm->x_dtype,
        .c_dtype = TL_FLOAT16,
        .bias_dtype = gmm->bias_dtype,
        .b = {.format = gmm->nz ? TL_MATMUL_NZ : TL_MATMUL_ND}, /* even for a transposed weight */
        .c = {.format = TL_MATMUL_ND_ALIGN},
        .base_m = tl_min(tl_round_up(gmm->m, 16), tall ? LONG_SIDE : SHORT_SIDE),
        .base_n = tall ? SHORT_SIDE : LONG_SIDE,
    };
    tl_matmul_result result;
    tl_matmul_status status = tl_plan_matmul(&problem, &result);
    assert(status == TL_MATMUL_PLANNED);
    (void)status;
    *cube = result.tiling;
    cube->baseK = gmm->quantised ? GMM_TILE_ROW_BYTES : GMM_TILE_ROW_BYTES / 2;
}

/* The operand with the larger tile gets 256 KiB for its two blocks, and the other the rest. */
static void divide_l1(const gmm_problem *gmm, int64_t l1_size, tl_cube_tiling *cube) {
    int64_t column_bytes = (gmm->quantised ? 8 : 0) + (gmm->bias_dtype != TL_ABSENT ? 4 : 0);
    int64_t rest = l1_size - LARGER_OPERAND_L1 - cube->baseN * column_bytes;
    bool x_is_larger = cube->baseM > cube->baseN;
    int64_t x_tiles =
        (x_is_larger ? LARGER_OPERAND_L1 : rest) / 2 / GMM_TILE_ROW_BYTES / cube->baseM;
    int64_t weight_tiles =
        (x_is_larger ? rest : LARGER_OPERAND_L1) / 2 / GMM_TILE_ROW_BYTES / cube->baseN;
    int64_t shorter = tl_min(x_tiles, weight_tiles);
    cube->stepKa = (int32_t)tl_round_down(x_tiles, shorter);
    cube->stepKb = (int32_t)tl_round_down(weight_tiles, shorter);
    cube->depthA1 = 2 * cube->stepKa;
    cube->depthB1 = 2 * cube->stepKb;
    cube->stepM = cube->stepN = 1;
}

static void apply_tuned_shape(const gmm_problem *gmm, gmm_tiling *tiling) {
    static const struct {
        int64_t m, k, n;
        bool nz;
        int32_t base_m, single_core_n;
    } TUNED[] = {{576, 7168, 4096, false, 128, 512}, {576, 2048, 7168, true, 96, 1792}};
    for (int i = 0; i < TL_COUNT(TUNED); i++) {
        if (gmm->m == TUNED[i].m && gmm->k == TUNED[i].k && gmm->n == TUNED[i].n &&
            gmm->nz == TUNED[i].nz) {
            tiling->gmmBaseParams.isPreTiling = TUNED_PLAN;
            tiling->mmTilingData.baseM = TUNED[i].base_m;
            tiling->mmTilingData.singleCoreN = TUNED[i].single_core_n;
        }
    }
}

/* ---- The vector cores ---- */

/* Sets the elements of one vector pass. The vendor forgets the buffers of a bfloat16 bias. */
static bool divide_ub(const gmm_problem *gmm, int64_t ub_size, bool fixed_axis, gmm_tiling *tiling,
                      tl_problem *problem) {
    const tl_cube_tiling *cube = &tiling->mmTilingData;
    int64_t scale_bytes = gmm->y_dtype == TL_FLOAT16 ? 4 : 2;
    int64_t scales =
        fixed_axis ? 0 : 2 * (scale_bytes * cube->baseN + (gmm->per_token ? 4 * cube->baseM : 0));
    int64_t element_cost = gmm->y_dtype == TL_FLOAT16 ? 24 : 20;
    if (gmm->per_token || gmm->activation != GMM_NO_ACTIVATION) {
        element_cost = 28;
    }
    int64_t chunk = tl_round_down((ub_size - scales) / element_cost, CHUNK_MULTIPLE);
    if (chunk == 0) {
        return TL_REFUSE(problem, &tl_ub_too_small, tl_at_key("platform", "ub_size"),
                         "ub_size is {}, but dequantising {} elements at once takes at least {}",
                         ub_size, CHUNK_MULTIPLE, scales + element_cost * CHUNK_MULTIPLE);
    }
    gmm_params *params = &tiling->gmmBaseParams;
    params->ubCalSize = (uint32_t)chunk;
    params->ubRestBytes = (uint32_t)(ub_size - scales - 12 * chunk);
    if (gmm->transposed) {
        /* The width is often 0. The kernel does not use it. */
        params->ubBaseK = LONG_SIDE;
        params->ubBaseN = (uint32_t)tl_round_down(chunk / LONG_SIDE, 32);
    } else {
        params->ubBaseK = (uint32_t)(chunk / cube->baseN);
        params->ubBaseN = (uint32_t)cube->baseN;
        params->vBaseM = params->ubBaseK;
    }
    return true;
}

/* Four tiles of sums for each core. The fixed-axis kernel keeps all of them. */
static int64_t sums_bytes(const gmm_problem *gmm, bool fixed_axis, const tl_cube_tiling *cube) {
    return 4 * (fixed_axis ? gmm->m * gmm->n
                           : INT64_C(4) * cube->baseM * cube->baseN * cube->usedCoreNum);
}

/* ---- The kernel ---- */

static int count_vectors(const gmm_problem *gmm, bool fixed_axis) {
    if (!gmm->dequantises) {
        return 0;
    }
    bool busy = gmm->activation == GMM_GELU ||
                (gmm->per_token && gmm->expected_rows >= 128 && (gmm->k <= 1024 || gmm->k >= 2048));
    return busy && !fixed_axis && gmm->list_type != GMM_PAIRS ? 2 : 1;
}

static gmm_kernel choose_kernel(const gmm_problem *gmm, bool fixed_axis, const gmm_tiling *tiling) {
    const tl_cube_tiling *cube = &tiling->mmTilingData;
    int vectors = count_vectors(gmm, fixed_axis);
    bool plain = gmm->quantised && !fixed_axis && vectors < 2 && gmm->bias_dtype == TL_ABSENT &&
                 gmm->activation == GMM_NO_ACTIVATION && gmm->k <= MOST_STATIC_K &&
                 tiling->gmmBaseParams.isPreTiling == FINAL_PLAN;
    bool compiled_in = cube->baseM == SHORT_SIDE && cube->baseN == LONG_SIDE && cube->stepKa == 4 &&
                       cube->depthA1 == 8;
    return (gmm_kernel){fixed_axis, plain && compiled_in, vectors};
}

static const char *strategy_of(gmm_kernel kernel) {
    static const char *const NAMES[][2] = {
        {"cube_only", "cube_only_static"}, {"dequant", "dequant_static"}, {"dequant_two_vectors"}};
    return kernel.fixed_axis ? "fixed_axis" : NAMES[kernel.vectors][kernel.is_static];
}

static void describe_request(const gmm_problem *gmm, gmm_tiling *tiling) {
    gmm_params *params = &tiling->gmmBaseParams;
    params->groupNum = (uint32_t)gmm->groups;
    params->activeType = (uint32_t)gmm->activation;
    params->singleWeight = params->singleX = params->singleY = 1;
    params->quantParam = gmm->per_token;
    params->groupListType = (uint32_t)gmm->list_type;
    params->m = (uint32_t)gmm->m;
    params->hasBias = gmm->bias_dtype != TL_ABSENT;
    params->k = (uint64_t)gmm->k;
    params->n = (uint64_t)gmm->n;
    tiling->gmmArray.mList[0] = -1; /* read group_list */
    tiling->gmmArray.kList[0] = (int32_t)gmm->k;
    tiling->gmmArray.nList[0] = (int32_t)gmm->n;
}

bool tl_gmm_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    gmm_problem gmm = tl_gmm_problem_of(task);
    gmm_info info = gmm_info_of(&task->info);
    bool fixed_axis = is_fixed_axis(&gmm);
    gmm_tiling tiling = {0};
    tl_cube_tiling *cube = &tiling.mmTilingData;
    describe_request(&gmm, &tiling);
    start_from_search(&gmm, &info, cube);
    divide_l1(&gmm, info.chip.l1_size, cube);
    cube->usedCoreNum = (int32_t)count_cores(&gmm, info.cube_cores, cube);
    tiling.gmmBaseParams.coreNum = (uint32_t)cube->usedCoreNum;

    /* UB and the workspace are sized for this tile, although baseM may yet shrink. */
    if (gmm.dequantises && !divide_ub(&gmm, info.chip.ub_size, fixed_axis, &tiling, problem)) {
        return false;
    }
    tl_add_workspace(plan, TL_SYSTEM_WORKSPACE +
                               (gmm.dequantises ? sums_bytes(&gmm, fixed_axis, cube) : 0));

    tl_gmm_widen_tasks(&gmm, &info, fixed_axis, &tiling);
    if (gmm.quantised && gmm.groups == 1 && gmm.expected_rows == 0 &&
        cube->usedCoreNum == REVISING_CORES) {
        tiling.gmmBaseParams.isPreTiling = REVISABLE_PLAN;
        apply_tuned_shape(&gmm, &tiling);
    }
    gmm_kernel kernel = choose_kernel(&gmm, fixed_axis, &tiling);
    plan->strategy = strategy_of(kernel);
    plan->tiling_key = tl_gmm_key(&gmm, kernel);
    plan->block_dim = cube->usedCoreNum;
    tl_store_fields(plan, &tl_gmm_tiling_layout, &tiling);
    return true;
}
