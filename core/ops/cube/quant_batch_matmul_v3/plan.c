/* From the tile to the buffers in L0, L1 and UB, and to the tiling data. */
#include "qbmm.h"

/* The length of an L1 block along K, in tiles. L1 holds two blocks of each operand. */
typedef struct {
    int64_t x1, x2;
} block_lengths;

/* Two tiles of either operand fit its L0. */
static int64_t tile_depth(qbmm_size tile) {
    int64_t depth = 1024;
    while (depth * tl_max(tile.m, tile.n) > 32768) {
        depth /= 2;
    }
    return depth;
}

static int64_t l0c_copies(const qbmm_gemm *gemm, qbmm_size tile) {
    bool needs_no_table = gemm->uses_vectors && !gemm->early_bias;
    return tile.m * tile.n <= 16384 && (tile.n <= 128 || needs_no_table) ? 2 : 1;
}

/* Each operand gets half of L1. If bias and scales then find no room, the longer gives way. */
static block_lengths share_l1(const qbmm_gemm *gemm, qbmm_size tile, int64_t depth) {
    int64_t x1_tiles = QBMM_L1_BYTES / 2 / (tile.m * depth);
    int64_t x2_tiles = QBMM_L1_BYTES / 2 / (tile.n * depth);
    int64_t column_bytes = (gemm->early_bias ? 4 : 0) + (gemm->uses_vectors ? 0 : 8);
    int64_t tables = l0c_copies(gemm, tile) * tile.n * column_bytes;
    if ((x1_tiles * tile.m + x2_tiles * tile.n) * depth + tables >= QBMM_L1_BYTES) {
        *(x1_tiles >= x2_tiles ? &x1_tiles : &x2_tiles) /= 2;
    }
    return (block_lengths){x1_tiles / 2, x2_tiles / 2};
}

/* One block is a multiple of the other and, where that can be, of 256 bytes along K. */
static block_lengths choose_blocks(const qbmm_gemm *gemm, qbmm_size tile, int64_t depth) {
    block_lengths blocks = share_l1(gemm, tile, depth);
    int64_t *longer = blocks.x1 >= blocks.x2 ? &blocks.x1 : &blocks.x2;
    int64_t *shorter = blocks.x1 >= blocks.x2 ? &blocks.x2 : &blocks.x1;
    int64_t bytes = gemm->k <= 512 ? tl_min(*shorter * depth, 256) : *shorter * depth;
    int64_t unit = tl_round_down(bytes, 256) / depth;
    if (unit == 0) {
        *longer = tl_round_down(*longer, *shorter);
        return blocks;
    }
    int64_t narrow_side = tl_min(tile.m, tile.n);
    int64_t units = *longer / unit;
    *longer = unit * (narrow_side >= 128 ? units : tl_min(units, narrow_side >= 64 ? 2 : 1));
    *shorter = unit;
    /* A plain x2 is loaded along N and gains nothing from long blocks, so x1 may have the room. */
    if (qbmm_x2_is_plain(gemm) && unit % 2 == 0) {
        bool has_room = blocks.x1 <= 4 && (blocks.x2 - 2) * tile.n >= blocks.x1 * tile.m;
        return (block_lengths){has_room ? 2 * blocks.x1 : blocks.x1, 2};
    }
    return blocks;
}

/* shareL1Size and shareL0CSize stay those of the shared planner, whose plan is thrown away. */
static void set_cube_fields(const qbmm_gemm *gemm, const qbmm_grid *grid, tl_cube_tiling *cube) {
    int64_t depth = tile_depth(grid->tile);
    block_lengths blocks = choose_blocks(gemm, grid->tile, depth);
    cube->usedCoreNum = (int32_t)grid->cores;
    cube->singleCoreM = cube->baseM = (int32_t)grid->tile.m;
    cube->singleCoreN = cube->baseN = (int32_t)grid->tile.n;
    cube->singleCoreK = (int32_t)gemm->k;
    cube->baseK = (int32_t)depth;
    cube->stepKa = (int32_t)blocks.x1;
    cube->stepKb = (int32_t)blocks.x2;
    cube->depthA1 = 2 * cube->stepKa;
    cube->depthB1 = 2 * cube->stepKb;
    cube->stepM = cube->stepN = 1;
    cube->iterateOrder = 0;
    cube->dbL0C = (int32_t)l0c_copies(gemm, grid->tile);
}

/* The vendor counts the scales once for each row, though the kernel holds them only once. */
static bool set_ub_fields(const tl_task *task, const qbmm_gemm *gemm, qbmm_size tile,
                          qbmm_params *params, tl_problem *problem) {
    int64_t per_token = gemm->per_token;
    int64_t late_bias = gemm->late_bias_bytes > 0;
    int64_t float_copies = tl_max(per_token, late_bias) + per_token + late_bias;
    int64_t scales = gemm->per_channel ? 2 * gemm->scale_bytes : 0;
    int64_t row = tile.n * (20 + scales + 4 * float_copies) + 8 * per_token;
    int64_t fixed =
        per_token * (32 * tile.m + 56) + late_bias * tile.n * (2 * gemm->late_bias_bytes + 4);
    int64_t ub_size = qbmm_chip_of(&task->info).ub_size;
    int64_t rows = tl_min((ub_size + QBMM_UB_RESERVE - fixed) / row, tl_min(tile.m, gemm->m));
    if (rows < 1) {
        return TL_REFUSE(problem, &tl_ub_too_small, tl_at_key("platform", "ub_size"),
                         "ub_size is {}, but one row of a tile of {} by {} needs at least {}",
                         ub_size, tile.m, tile.n, tl_whole_blocks(fixed + row - QBMM_UB_RESERVE));
    }
    params->ubCalcM = (uint32_t)rows;
    params->ubCalcN = (uint32_t)tile.n;
    params->needUbBuffer = (uint32_t)(8 * rows * tile.n);
    return true;
}

static qbmm_params params_of(const tl_task *task, const qbmm_gemm *gemm, const qbmm_route *route) {
    return (qbmm_params){
        .batchA = 1,
        .batchB = 1,
        .batchC = 1,
        .isPerTensor = !gemm->per_channel,
        .isPertoken = gemm->per_token,
        .biasDtype = (uint32_t)tl_qbmm_dtype_code(task->request.inputs[QBMM_BIAS].dtype),
        .isMClash = route->m_clash,
        .isNClash = route->n_clash,
    };
}

static qbmm_regions regions_of(const qbmm_grid *grid, const qbmm_route *route) {
    return (qbmm_regions){
        .mTileCntL2 = (uint32_t)tl_ceil_div(grid->count.m, route->region.m),
        .nTileCntL2 = (uint32_t)tl_ceil_div(grid->count.n, route->region.n),
        .mTileBlock = (uint32_t)route->region.m,
        .nTileBlock = (uint32_t)route->region.n,
        .calOrder = route->order,
        .isBasicTiling = 1,
    };
}

/* With a short K, a cube core makes tiles faster than one vector core can scale them. */
static bool needs_two_vectors(const tl_task *task, const qbmm_gemm *gemm, const qbmm_grid *grid) {
    bool has_kernel = task->request.outputs[0].dtype == TL_BFLOAT16 && gemm->per_token &&
                      gemm->x2_is_nz && !gemm->x2_is_transposed;
    return has_kernel && (gemm->k <= 1152 ? grid->tiles >= 682
                                          : gemm->k <= 1536 && gemm->m >= 12544 && gemm->n >= 1280);
}

static void set_launch(const tl_task *task, const qbmm_gemm *gemm, const qbmm_grid *grid,
                       tl_plan *plan) {
    bool two_vectors = needs_two_vectors(task, gemm, grid);
    int scaled_by = gemm->uses_vectors ? QBMM_DEQUANT : QBMM_CUBE_ONLY;
    plan->strategy = tl_qbmm_strategies[two_vectors ? QBMM_DEQUANT_TWO_VECTORS : scaled_by];
    plan->tiling_key = QBMM_KEY + (gemm->x2_is_transposed ? QBMM_KEY_TRANSPOSED : 0U) +
                       (gemm->per_token ? QBMM_KEY_PER_TOKEN : 0U) +
                       (two_vectors ? QBMM_KEY_TWO_VECTORS : 0U);
    plan->block_dim = grid->cores;
    /* Each cube core hands its sums to the vector cores through two tiles. */
    int64_t handed_over = gemm->uses_vectors ? 2 * grid->cores * grid->tile.m * grid->tile.n : 0;
    tl_add_workspace(plan, TL_SYSTEM_WORKSPACE + 4 * handed_over);
}

bool tl_qbmm_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    qbmm_gemm gemm = tl_qbmm_gemm(task);
    qbmm_tiling tiling;
    if (!tl_qbmm_start_open_plan(task, &gemm, &tiling.matmulTiling, problem)) {
        return false;
    }
    qbmm_grid grid = tl_qbmm_choose_grid(&gemm);
    qbmm_route route = tl_qbmm_choose_route(&gemm, &grid);
    tiling.params = params_of(task, &gemm, &route);
    if (gemm.uses_vectors && !set_ub_fields(task, &gemm, grid.tile, &tiling.params, problem)) {
        return false;
    }
    set_cube_fields(&gemm, &grid, &tiling.matmulTiling);
    tiling.tileL2cacheTiling = regions_of(&grid, &route);
    tiling.adaptiveSlidingWin = (qbmm_window){0};
    set_launch(task, &gemm, &grid, plan);
    tl_store_fields(plan, &tl_qbmm_layout, &tiling);
    return true;
}
