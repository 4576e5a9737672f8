/* A plan in words, and its buffers. */
#include "tiling.h"

static void describe_tiles(const mmv3_gemm *gemm, const a2_tiling *tiling, tl_text *summary) {
    const tl_cube_tiling *cube = &tiling->cube;
    int64_t blocks = mmv3_tile_count(gemm, cube->singleCoreM, cube->singleCoreN);
    int64_t windows = (int64_t)tiling->mTileCntL2 * tiling->nTileCntL2;
    TL_PRINT(summary,
             "No strategy for special shapes is taken, so y is cut into {} of {} by {}, which the "
             "cube cores take in turn.",
             tl_show_count(blocks, "block"), cube->singleCoreM, cube->singleCoreN);
    if (windows > 1) {
        TL_PRINT(
            summary,
            " The tensors take {} MiB, more than half of the {} MiB of L2 cache, so the blocks go "
            "in {} windows of {} by {}.",
            mmv3_footprint(gemm, gemm->m, gemm->n) >> 20, gemm->chip.l2_size >> 20, windows,
            tiling->mTileBlock, tiling->nTileBlock);
    }
}

static void describe_serial_k(const mmv3_gemm *gemm, const tl_cube_tiling *cube, tl_text *summary) {
    TL_PRINT(summary,
             "{}, so each cube core takes a block of {} by {} and adds up K in slices of {}, in a "
             "float32 workspace.",
             gemm->k >= A2_DEEP_K ? "K is very long"
                                  : "This shape is large or suits the caches badly",
             cube->singleCoreM, cube->singleCoreN, cube->singleCoreK);
}

static void describe_parallel_k(const mmv3_gemm *gemm, const tl_cube_tiling *cube,
                                tl_text *summary) {
    TL_PRINT(summary,
             "{}, so the cube cores share out K in {} of {}, and the vector cores add up their "
             "results in a fixed order.",
             a2_sums_in_groups(gemm) ? "opImplMode 4 asks for partial sums"
                                     : "K is long for the size of y",
             tl_show_count(tl_ceil_div(gemm->k, cube->singleCoreK), "slice"), cube->singleCoreK);
}

static void describe_strategy(mmv3_strategy strategy, const mmv3_gemm *gemm,
                              const a2_tiling *tiling, tl_text *summary) {
    const tl_cube_tiling *cube = &tiling->cube;
    switch (strategy) {
    case MMV3_NARROW_OUTPUT:
        TL_PRINT(summary,
                 "The rows of y are many, short and unaligned, so storing them is the limit. The "
                 "cube cores keep x2 in L1 and write blocks of {} rows to the workspace, which the "
                 "vector cores pack.",
                 cube->singleCoreM);
        break;
    case MMV3_A_RESIDENT:
        TL_PRINT(summary, "x1 has so few float32 rows that it stays whole in L1, while each cube "
                          "core takes 16 columns of y.");
        break;
    case MMV3_A_STRIPS:
        TL_PRINT(summary,
                 "x1 has few rows and x2 is large, so loading x2 is the limit. Each cube core "
                 "takes a range of columns, and holds all rows of x1 in L1, {} of K at a time.",
                 (int64_t)cube->stepKa * cube->baseK);
        break;
    case MMV3_B_RESIDENT:
        TL_PRINT(summary,
                 "x2 is so small that it stays whole in L1, while the cube cores share out the "
                 "rows in blocks of {}.",
                 cube->singleCoreM);
        break;
    case MMV3_B_HALVES:
        TL_PRINT(summary,
                 "For this weight of 512 by 512, each cube core keeps one half in L1 and takes {} "
                 "rows.",
                 cube->singleCoreM);
        break;
    case MMV3_SERIAL_K:
    case MMV3_SERIAL_K_NKM:
    case MMV3_SERIAL_K_DIRECT:
        describe_serial_k(gemm, cube, summary);
        break;
    case MMV3_PARALLEL_K:
        describe_parallel_k(gemm, cube, summary);
        break;
    default:
        describe_tiles(gemm, tiling, summary);
    }
}

/* For any other shape, aclnn asks a closed library whether to launch MatMulV2 instead. */
static bool aclnn_always_takes_it(const mmv3_gemm *gemm) {
    if (gemm->bytes == 4) {
        return gemm->b_is_nz || a2_sums_in_groups(gemm);
    }
    return gemm->y_bytes == 4 || (!gemm->b_is_nz && !gemm->a.transposed && gemm->m <= 256 &&
                                  mmv3_within(gemm->k, 9216, 20480) && gemm->k % 128 == 0 &&
                                  mmv3_within(gemm->n, 9217, 32768) && gemm->n % 128 == 0);
}

static void add_memories(const tl_task *task, const tl_plan *plan, const mmv3_gemm *gemm,
                         tl_explanation *explanation, tl_text *summary) {
    a2_tiling tiling = a2_tiling_of(plan);
    const tl_cube_tiling *cube = &tiling.cube;
    tl_cube_tile tile = {cube->baseM, cube->baseN, cube->baseK * gemm->bytes, cube->dbL0C};
    tl_memory *l1 = tl_add_cube_memories(task, MMV3_L1_BYTES, tile, explanation);
    if (tl_mmv3_strategy_of(plan) == MMV3_A_RESIDENT) {
        tl_add_buffer(l1, "x1", 1, MMV3_FRACTAL * gemm->k * gemm->bytes);
    } else {
        tl_add_buffer(l1, "x1", cube->depthA1, tile.height * tile.depth_bytes);
    }
    tl_add_buffer(l1, "x2", cube->depthB1, tile.width * tile.depth_bytes);
    tl_add_buffer(l1, "bias", 1, tile.width * gemm->bias_bytes);
    if (l1->used > l1->capacity) {
        TL_PRINT(summary, " It allocates more L1 than there is, but fills only a part of that.");
    }
    if (tiling.nd2nzA || tiling.nd2nzB || a2_cuts_k(plan->tiling_key) ||
        a2_store_of(plan->tiling_key) != A2_STORE_DIRECT) {
        tl_memory *ub = tl_add_ub(task, explanation);
        tl_add_buffer(ub, "vector cores' work", 1, ub->capacity);
    }
}

void tl_a2_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                   tl_text *summary) {
    mmv3_gemm gemm = tl_mmv3_gemm(task);
    a2_tiling tiling = a2_tiling_of(plan);
    describe_strategy(tl_mmv3_strategy_of(plan), &gemm, &tiling, summary);
    if (tiling.nd2nzA || tiling.nd2nzB) {
        TL_PRINT(summary, " The vector cores first repack {} as NZ, since such rows load slowly.",
                 !tiling.nd2nzB  ? "x1"
                 : tiling.nd2nzA ? "x1 and x2"
                                 : "x2");
    }
    TL_PRINT(
        summary, " An entry in the vendor's closed store of tuned plans would replace this plan{}.",
        aclnn_always_takes_it(&gemm) ? "" : ", and aclnn may launch the closed MatMulV2 instead");
    add_memories(task, plan, &gemm, explanation, summary);
}
