/* The balanced kernels: the height of a band, the merge of bands that are cut, and the fields. */
#include "fia.h"

enum {
    BAND_HEIGHT = 512,
    MLA_BAND_HEIGHT = 256,
    LEAST_MLA_BAND_HEIGHT = 128,
    MERGE_PIECE_ROWS = 8,
    KEYS_OF_EMPTY_BATCH = 1024,
    MOST_UNCACHED_GROUP = 64,
};

/* MLA looks for a lower band that shares a uniform batch evenly without cutting its keys. */
static int64_t band_height(const fia_call *call, fia_extremes lengths, int64_t cores) {
    if (!call->mla) {
        return BAND_HEIGHT;
    }
    int64_t bands = cores / tl_gcd(call->sequences, cores);
    int64_t rows = lengths.most.tokens * call->group;
    bool is_even = bands > 1 && lengths.least.keys == lengths.most.keys && rows % bands == 0 &&
                   rows / bands >= LEAST_MLA_BAND_HEIGHT && rows / bands <= MLA_BAND_HEIGHT;
    return is_even ? rows / bands : MLA_BAND_HEIGHT;
}

/* Notes the band in which `core` ends, if the end cuts it. */
static void note_cut(const fia_call *call, int64_t height, const fia_deal *deal, int64_t core,
                     fia_merge_params *merge) {
    fia_place end = deal->ends[core];
    if (end.block == 0) {
        return;
    }
    fia_sequence sequence = fia_sequence_at(call, end.unit / call->key_heads);
    fia_band band = fia_band_at(call, sequence, height, end.band);
    if (end.block == band.blocks.first) {
        return;
    }
    uint32_t earlier_parts = merge->s2SplitStartIdxOfCore[core];
    bool cut_before = earlier_parts > 0 && deal->ends[core - 1].unit == end.unit &&
                      deal->ends[core - 1].band == end.band;
    merge->numOfFdHead += !cut_before;
    uint32_t entry = merge->numOfFdHead - 1;
    uint32_t cuts = cut_before ? earlier_parts + 1 : 1;
    tl_cut pieces = tl_cut_by(band.rows, MERGE_PIECE_ROWS);
    merge->bN2IdxOfFdHead[entry] = (uint32_t)end.unit;
    merge->gS1IdxOfFdHead[entry] = (uint32_t)end.band;
    merge->s2SplitNumOfFdHead[entry] = cuts + 1;
    merge->gS1SplitNumOfFdHead[entry] = (uint32_t)pieces.count;
    merge->gS1LastPartSizeOfFdHead[entry] = (uint32_t)pieces.last;
    merge->s2SplitStartIdxOfCore[core + 1] = cuts;
}

/*
 * The pieces of the cut bands go to the vector cores in order, each weighing as much as its band
 * has parts. A core is closed when half of the next piece would exceed its fair share of the rest.
 */
static void share_merge(int64_t cube_cores, fia_merge_params *merge) {
    int64_t pieces = 0;
    int64_t rest = 0;
    for (uint32_t entry = 0; entry < merge->numOfFdHead; entry++) {
        pieces += merge->gS1SplitNumOfFdHead[entry];
        rest += (int64_t)merge->gS1SplitNumOfFdHead[entry] * merge->s2SplitNumOfFdHead[entry];
    }
    int64_t cores = tl_min(2 * cube_cores, pieces);
    int64_t core = 0;
    int64_t load = 0;
    for (uint32_t entry = 0; entry < merge->numOfFdHead; entry++) {
        int64_t weight = merge->s2SplitNumOfFdHead[entry];
        for (uint32_t piece = 0; piece < merge->gS1SplitNumOfFdHead[entry]; piece++) {
            if ((weight + 2 * load) * (cores - core) > 2 * rest) {
                rest -= load;
                load = 0;
                core++;
            }
            load += weight;
            merge->gS1IdxEndOfFdHead[core] = entry;
            merge->gS1IdxEndOfFdHeadSplit[core] = piece;
        }
    }
    merge->usedVecNumOfFd = (uint32_t)core + 1;
}

static void record_deal(const fia_call *call, int64_t height, const fia_deal *deal,
                        fia_balanced_tiling *tiling) {
    tiling->baseParams.usedCoreNum = (uint32_t)deal->cores;
    tiling->fdParams.gS1BaseSizeOfFd = MERGE_PIECE_ROWS;
    for (int64_t core = 0; core < deal->cores; core++) {
        tiling->outerSplitParams.bN2End[core] = (uint32_t)deal->ends[core].unit;
        tiling->outerSplitParams.gS1End[core] = (uint32_t)deal->ends[core].band;
        tiling->outerSplitParams.s2End[core] = (uint32_t)deal->ends[core].block;
        note_cut(call, height, deal, core, &tiling->fdParams);
    }
    if (tiling->fdParams.numOfFdHead > 0) {
        share_merge(deal->cores, &tiling->fdParams);
    }
}

/*
 * The vendor's false empties: it reads the key lengths as running totals even where they are paged
 * and are none, so the second of two neighbours of equal length counts as empty.
 */
static int64_t count_seemingly_empty(const fia_call *call) {
    int64_t count = 0;
    for (int64_t i = 0; i < call->sequences; i++) {
        count += fia_sequence_at(call, i).tokens == 0 || fia_step(call->key_lengths, i) == 0;
    }
    return count;
}

static bool has_blind_token(const fia_call *call) {
    for (int64_t i = 0; i < call->sequences; i++) {
        fia_sequence sequence = fia_sequence_at(call, i);
        if (sequence.keys > 0 && sequence.keys < sequence.tokens - call->ahead) {
            return true;
        }
    }
    return false;
}

static int64_t padded_keys(const fia_call *call, int64_t keys) {
    if (keys == 0) {
        return KEYS_OF_EMPTY_BATCH;
    }
    return call->paged ? tl_round_up(keys, call->page_size) : keys;
}

/* A decode step reads each key once, so a cache that is large for L2 is read past it. */
static bool bypasses_l2(const tl_task *task, const fia_call *call, fia_extremes lengths) {
    int64_t elements = tl_element_count(&task->request.inputs[FIA_KEY]);
    return !call->has_rope && lengths.most.tokens == 1 && call->group <= MOST_UNCACHED_GROUP &&
           10 * elements >= 3 * fia_info_of(&task->info).l2_size;
}

static fia_base_params base_params(const tl_task *task, const fia_call *call,
                                   fia_extremes lengths) {
    int64_t keys = padded_keys(call, lengths.most.keys);
    int64_t empty = count_seemingly_empty(call);
    bool is_ragged = call->packed ? empty > 0 || lengths.least.tokens < lengths.most.tokens
                                  : lengths.least.keys < keys;
    return (fia_base_params){
        .bSize = (uint32_t)call->sequences,
        .n2Size = (uint32_t)call->key_heads,
        .gSize = (uint32_t)call->group,
        .s1Size = (uint32_t)lengths.most.tokens,
        .s2Size = (uint32_t)keys,
        .headDim = (uint32_t)call->head_size,
        .headDimRope = call->has_rope ? FIA_ROPE_SIZE : 0,
        .actualSeqS1Dims = call->packed ? (uint32_t)call->sequences : 0,
        .actualSeqS2Dims = (uint32_t)call->sequences,
        .accumQSeqFlag = call->packed,
        .accumKVSeqFlag = !call->paged,
        .scaleValue = (float)task->request.attrs[FIA_SCALE].real,
        .outputLayout = call->form->output_code,
        .batchContinuous = 1,
        .softmaxLseFlag = call->wants_lse,
        .needInit = call->mla && is_ragged,
        .slidingFlag = call->mla && call->mode == FIA_WINDOW,
        .l2CacheOffFlag = bypasses_l2(task, call, lengths),
        .isEmptyBatchOverHalf = !call->mla && empty >= call->sequences / 2,
    };
}

static fia_mask_params mask_params(const fia_call *call, fia_extremes lengths) {
    bool masked = call->mode != FIA_UNMASKED;
    return (fia_mask_params){
        .attenMaskFlag = masked,
        .attenMaskBatchStride = masked && lengths.most.tokens == 1 ? FIA_MASK_SIDE : 0,
        .attenMaskStride = masked ? FIA_MASK_SIDE : 0,
        .preToken = (int32_t)call->back,
        .nextToken = (int32_t)call->ahead,
        .isExistRowInvalid = !call->mla && has_blind_token(call),
        .sparseMode = (uint32_t)call->mode,
    };
}

/* The fields count elements; the workspace holds several buffers of each, in several dtypes. */
static int64_t size_workspace(const fia_call *call, int64_t cores, fia_balanced_tiling *tiling) {
    int64_t height = tiling->innerSplitParams.mBaseSize;
    int64_t rows =
        tl_round_up(tl_min(tiling->baseParams.s1Size * call->group, height), call->mla ? 16 : 1);
    int64_t scores = tl_round_up(tiling->innerSplitParams.s2BaseSize, 32) * rows;
    int64_t output = call->head_size * rows;
    int64_t part_rows = 2 * cores * height; /* a core has at most two parts */
    int64_t part_outputs = part_rows * call->head_size;
    int64_t part_statistics = part_rows * 2 * TL_BLOCK_FLOATS;
    tiling->workspaceParams = (fia_workspace_params){
        (uint32_t)scores, (uint32_t)output, (uint32_t)part_outputs, (uint32_t)part_statistics};
    int64_t per_core = 12 * scores + 16 * output + (call->mla ? 16 * height : 0);
    int64_t parts = tiling->fdParams.numOfFdHead > 0 ? 4 * (part_outputs + part_statistics) : 0;
    return TL_SYSTEM_WORKSPACE + cores * per_core + parts;
}

void tl_fia_plan_balanced(const tl_task *task, const fia_call *call, tl_plan *plan) {
    int64_t cores = fia_info_of(&task->info).cube_cores;
    fia_extremes lengths = tl_fia_extremes(call);
    int64_t height = band_height(call, lengths, cores);
    fia_balanced_tiling tiling = {
        .baseParams = base_params(task, call, lengths),
        .pageAttenParams = {(uint32_t)call->page_size, (uint32_t)call->table_width},
        .maskParams = mask_params(call, lengths),
        .innerSplitParams.mBaseSize = (uint32_t)height,
    };
    tiling.innerSplitParams.s2BaseSize = (uint32_t)tl_min(tiling.baseParams.s2Size, FIA_BLOCK_KEYS);
    fia_deal deal;
    tl_fia_deal(call, height, cores, &deal);
    record_deal(call, height, &deal, &tiling);

    tl_add_workspace(plan, size_workspace(call, cores, &tiling));
    plan->tiling_key = tl_fia_balanced_key(call, task->request.inputs[FIA_KEY].rank,
                                           tiling.fdParams.numOfFdHead > 0);
    plan->strategy = tl_fia_strategies[tl_fia_strategy_of(plan->tiling_key)];
    plan->block_dim = deal.cores;
    tl_store_fields(plan, &tl_fia_balanced_layout, &tiling);
}
