/* A plan in words, and the buffers that its tiling reckons with. */
#include "tiling.h"

static void describe_strategy(mmv3_strategy strategy, const mmv3_gemm *gemm,
                              const a5_tiling *tiling, tl_text *summary) {
    int64_t blocks = mmv3_tile_count(gemm, tiling->mL1, tiling->nL1);
    int64_t slices = tl_ceil_div(gemm->k, tiling->skSingleCoreK);
    TL_PRINT(summary, "y is cut into {} of {} by {}", tl_show_count(blocks, "block"), tiling->mL1,
             tiling->nL1);
    switch (strategy) {
    case MMV3_STREAM_K:
        TL_PRINT(summary,
                 ". That is too few for the cube cores, and K is long, so {} share each block, "
                 "with {} of K each, and the vector cores add up their parts.",
                 slices, tiling->skSingleCoreK);
        break;
    case MMV3_STREAM_K_TAIL:
        TL_PRINT(summary,
                 ", which the cube cores take in turn. That leaves only {} for the last round, so "
                 "{} cores share each of those along K, and the vector cores add up their parts.",
                 blocks % tiling->usedCoreNum, slices);
        break;
    case MMV3_A_RESIDENT:
    case MMV3_B_RESIDENT:
        TL_PRINT(summary,
                 ", which the cube cores take in turn. Loading is the limit, and {} is small, so "
                 "it stays whole in L1 while {} streams past.",
                 strategy == MMV3_A_RESIDENT ? "x1" : "x2",
                 strategy == MMV3_A_RESIDENT ? "x2" : "x1");
        break;
    default:
        TL_PRINT(summary,
                 ", which the cube cores take in turn. Of the sizes that the vendor tries, "
                 "this one best weighs memory traffic against an even load.");
    }
}

static void add_memories(const tl_task *task, mmv3_strategy strategy, const mmv3_gemm *gemm,
                         const a5_tiling *tiling, tl_explanation *explanation) {
    tl_cube_tile tile = {tiling->baseM, tiling->baseN, tiling->baseK * gemm->bytes, tiling->l0cDB};
    tl_memory *l1 = tl_add_cube_memories(task, MMV3_L1_BYTES, tile, explanation);
    bool a_stays = strategy == MMV3_A_RESIDENT;
    bool b_stays = strategy == MMV3_B_RESIDENT;
    int64_t all_of_k = mmv3_whole_fractals(gemm->k) * gemm->bytes;
    int64_t one_load = mmv3_whole_fractals(tiling->kL1) * gemm->bytes;
    int64_t b_copies = b_stays ? 1 : tiling->l1BufferNum;
    tl_add_buffer(l1, "x1", a_stays ? 1 : tiling->l1BufferNum,
                  tiling->mL1 * (a_stays ? all_of_k : one_load));
    tl_add_buffer(l1, "x2", b_copies, tiling->nL1 * (b_stays ? all_of_k : one_load));
    tl_add_buffer(l1, "bias", b_copies, tiling->nL1 * gemm->bias_bytes);
}

void tl_a5_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                   tl_text *summary) {
    static const char *const BYPASSING[] = {NULL, "x1 is", "x2 is", "x1 and x2 are"};
    mmv3_gemm gemm = tl_mmv3_gemm(task);
    a5_tiling tiling = a5_tiling_of(plan);
    mmv3_strategy strategy = tl_mmv3_strategy_of(plan);
    describe_strategy(strategy, &gemm, &tiling, summary);
    if (tiling.mTailCnt * tiling.nTailCnt > 1) {
        TL_PRINT(summary, " Each block of the last round is cut into up to {} by {} pieces.",
                 tiling.mTailCnt, tiling.nTailCnt);
    }
    if (plan->tiling_key >= A5_KEY_STORING_VECTORS) {
        TL_PRINT(summary, " The rows of y are unaligned, so the vector cores store them.");
    }
    if (tiling.l2CacheDisable != 0) {
        TL_PRINT(summary, " {} read only once, and so kept out of the L2 cache.",
                 BYPASSING[tiling.l2CacheDisable]);
    }
    add_memories(task, strategy, &gemm, &tiling, explanation);
}
