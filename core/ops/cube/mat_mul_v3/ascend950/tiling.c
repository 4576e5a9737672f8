/* From the chosen plan to its key, workspace and tiling data. */
#include "tiling.h"

enum { OLDER_LIBRARY = 1, NEWER_LIBRARY = 2, OFFSET_FOR_OLDER_LIBRARY = 128 };

/* The kinds of kernel. Two add up a long K in pieces, for precision. */
enum { KIND_PLAIN = 0, KIND_STREAM_K = 1, KIND_PIECEWISE = 6, KIND_STREAM_K_PIECEWISE = 7 };
enum { LONG_K = 2048 };

#define FIELD(name) TL_FIELD(a5_tiling, name)
static const tl_field FIELDS[] = {FIELD(usedCoreNum),
                                  FIELD(m),
                                  FIELD(n),
                                  FIELD(k),
                                  FIELD(mL1),
                                  FIELD(nL1),
                                  FIELD(kL1),
                                  FIELD(baseM),
                                  FIELD(baseN),
                                  FIELD(baseK),
                                  FIELD(skSingleCoreK),
                                  FIELD(mTailCnt),
                                  FIELD(nTailCnt),
                                  FIELD(mBaseTailSplitCnt),
                                  FIELD(nBaseTailSplitCnt),
                                  FIELD(mTailMain),
                                  FIELD(nTailMain),
                                  FIELD(mmadParam),
                                  FIELD(l1BufferNum),
                                  FIELD(l0cDB),
                                  FIELD(ubDB),
                                  FIELD(l2CacheDisable),
                                  FIELD(sliceM),
                                  FIELD(srcNdStride),
                                  FIELD(rowStride),
                                  FIELD(innerBatch)};
static const tl_layout LAYOUT = TL_LAYOUT(a5_tiling, FIELDS);

const tl_layout *tl_a5_layout(uint64_t key) {
    uint64_t library = key % A5_KEY_KIND & ~(uint64_t)(A5_KEY_A_TRANSPOSED | A5_KEY_B_TRANSPOSED);
    uint64_t kind = key / A5_KEY_KIND % 16;
    bool is_key =
        (library == OLDER_LIBRARY || library == NEWER_LIBRARY) &&
        (kind <= KIND_STREAM_K || kind == KIND_PIECEWISE || kind == KIND_STREAM_K_PIECEWISE) &&
        key / A5_KEY_RESIDENT % 16 <= 2 && key / A5_KEY_STORING_VECTORS <= 2;
    return is_key ? &LAYOUT : NULL;
}

static int kind_of(const mmv3_gemm *gemm, const a5_plan *plan, int library) {
    bool needs_pieces = a5_is_strict(gemm) && plan->slice >= LONG_K;
    if (a5_shares_k(plan->strategy)) {
        return needs_pieces && library == NEWER_LIBRARY ? KIND_STREAM_K_PIECEWISE : KIND_STREAM_K;
    }
    return needs_pieces && plan->strategy == MMV3_BASE && !gemm->b_is_nz ? KIND_PIECEWISE
                                                                         : KIND_PLAIN;
}

static int key_of(const mmv3_gemm *gemm, const a5_plan *plan, int library) {
    int resident = (plan->strategy == MMV3_A_RESIDENT) + 2 * (plan->strategy == MMV3_B_RESIDENT);
    return library + A5_KEY_A_TRANSPOSED * gemm->a.transposed +
           A5_KEY_B_TRANSPOSED * gemm->b.transposed + A5_KEY_KIND * kind_of(gemm, plan, library) +
           A5_KEY_RESIDENT * resident + A5_KEY_STORING_VECTORS * plan->storing_vectors;
}

static bool loads_whole_l2_lines(const mmv3_gemm *gemm, const mmv3_operand *operand,
                                 int64_t width) {
    return operand->columns * gemm->bytes % 128 == 0 && width * gemm->bytes % 128 == 0;
}

/* An operand that is read only once need not pass through an L2 that cannot hold everything. */
static uint32_t l2_bypass(const mmv3_gemm *gemm, const a5_plan *plan, mmv3_tile load) {
    if (mmv3_footprint(gemm, gemm->m, gemm->n) < gemm->chip.l2_size) {
        return 0;
    }
    bool a = plan->base.n >= gemm->n && plan->split_n == 1 &&
             loads_whole_l2_lines(gemm, &gemm->a, gemm->a.transposed ? load.m : load.k);
    bool b = plan->base.m >= gemm->m && plan->split_m == 1 &&
             loads_whole_l2_lines(gemm, &gemm->b, gemm->b.transposed ? load.k : load.n);
    return (a ? 1U : 0U) | (b ? 2U : 0U);
}

static a5_tiling fields_of(const mmv3_gemm *gemm, const a5_plan *plan) {
    mmv3_tile load = {
        plan->strategy == MMV3_A_RESIDENT ? mmv3_whole_fractals(gemm->m) : plan->base.m,
        plan->strategy == MMV3_B_RESIDENT ? mmv3_whole_fractals(gemm->n) : plan->base.n,
        plan->base.k * tl_min(plan->step, A5_MOST_STEPS),
    };
    return (a5_tiling){
        .usedCoreNum = (uint32_t)plan->cores,
        .m = (uint32_t)gemm->m,
        .n = (uint32_t)gemm->n,
        .k = (uint32_t)gemm->k,
        .mL1 = (uint32_t)load.m,
        .nL1 = (uint32_t)load.n,
        .kL1 = (uint32_t)load.k,
        .baseM = (uint32_t)plan->base.m,
        .baseN = (uint32_t)plan->base.n,
        .baseK = (uint32_t)plan->base.k,
        .skSingleCoreK = (uint32_t)plan->slice,
        .mTailCnt = (uint32_t)plan->split_m,
        .nTailCnt = (uint32_t)plan->split_n,
        .mBaseTailSplitCnt = 1,
        .nBaseTailSplitCnt = 1,
        .mmadParam = gemm->hf32,
        .l1BufferNum = (uint8_t)plan->l1_copies,
        .l0cDB = (uint8_t)plan->l0c_copies,
        .ubDB = (uint8_t)plan->ub_copies,
        .l2CacheDisable = l2_bypass(gemm, plan, load),
        .sliceM = (uint32_t)plan->base.m,
        .srcNdStride = 1,
        .rowStride = gemm->a.transposed ? 1 : (uint32_t)gemm->k,
    };
}

void tl_a5_plan(const tl_task *task, tl_plan *plan) {
    mmv3_gemm gemm = tl_mmv3_gemm(task);
    a5_plan chosen;
    tl_a5_choose(&gemm, &chosen);
    a5_tiling tiling = fields_of(&gemm, &chosen);
    bool shares_k = a5_shares_k(chosen.strategy);
    bool older = tl_attr_integer(task, MMV3_OFFSET_X) == OFFSET_FOR_OLDER_LIBRARY;
    plan->strategy = tl_mmv3_strategy_names[chosen.strategy];
    plan->tiling_key = (uint64_t)key_of(&gemm, &chosen, older ? OLDER_LIBRARY : NEWER_LIBRARY);
    plan->block_dim = chosen.cores;
    plan->schedule_mode = shares_k;
    /* Each core that shares K hands over the whole of its L0C. */
    tl_add_workspace(plan, MMV3_SYSTEM_WORKSPACE + (shares_k ? chosen.cores * 4 * A5_L0C_SUMS : 0));
    tl_store_fields(plan, &LAYOUT, &tiling);
}
