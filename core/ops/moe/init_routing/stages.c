/* The plans of the general kernel's stages. Each stage has all of UB to itself. */
#include "routing.h"

enum {
    MERGE_WAYS = 4,
    SORT_PAIR_BYTES = 32,
    LAST_MERGE_PAIRS = 1504,
    INDEX_FIXED_BYTES = 9248,
    INDEX_PAIR_BYTES = 36,
    COPY_SCALE_BYTES = 64,
    PADDING_MOST_COLUMNS = 16376,
    PADDING_PAIR_BYTES = 8,
    PADDING_STEP = 32, /* of its pairs, and of its columns */
};

/* The sorting cores and their shares. Runs merge four at a time, so it starts at a power of 4. */
static tl_cut deal_sort(int64_t pairs, int64_t pass_pairs, int64_t chip_cores) {
    int64_t cores = 1;
    while (cores * pass_pairs < pairs) {
        cores *= MERGE_WAYS;
    }
    cores = tl_min(cores, chip_cores);
    int64_t share = tl_round_down(pairs / cores, ROUTING_SORT_RUN);
    int64_t rest = pairs - (cores - 1) * share;
    return rest > share + ROUTING_SORT_RUN ? tl_cut_by(pairs, share + ROUTING_SORT_RUN)
                                           : (tl_cut){share, cores, rest};
}

/* Exactly `count` passes of whole runs, even if that leaves nothing, or less, for the last. */
static tl_cut passes_in_runs(int64_t length, int64_t count) {
    int64_t piece = tl_round_up(tl_ceil_div(length, count), ROUTING_SORT_RUN);
    return tl_cut_into(length, count, piece);
}

static routing_sort plan_sort(int64_t pairs, int64_t pass_pairs, int64_t chip_cores) {
    tl_cut cores = {pairs, 1, pairs};
    tl_cut full = cores;
    tl_cut last = cores;
    if (pairs > pass_pairs) {
        cores = deal_sort(pairs, pass_pairs, chip_cores);
        /* The last core makes as many passes as the others. It gains pairs until none is empty. */
        for (;; cores.piece -= ROUTING_SORT_RUN) {
            cores.last = pairs - (cores.count - 1) * cores.piece;
            full = tl_cut_up_to(cores.piece, pass_pairs);
            last = passes_in_runs(cores.last, full.count);
            if (last.last > 0) {
                break;
            }
        }
    }
    return (routing_sort){
        .needCoreNum = cores.count,
        .perCoreElements = cores.piece,
        .perCoreLoops = full.count,
        .perCorePerLoopElements = full.piece,
        .perCoreLastLoopElements = full.last,
        .lastCoreElements = cores.last,
        .lastCoreLoops = last.count,
        .lastCorePerLoopElements = last.piece,
        .lastCoreLastLoopElements = last.last,
        .oneLoopMaxElements = pass_pairs,
    };
}

static bool plan_sort_and_merges(const routing_call *call, const tl_vector_info *chip,
                                 routing_tiling *tiling, tl_problem *problem) {
    int64_t pass_pairs =
        tl_round_down(chip->ub_size / SORT_PAIR_BYTES - chip->cores, ROUTING_SORT_RUN);
    if (pass_pairs < 1) {
        return routing_refuse_ub(chip, "the sort, with this many cores,",
                                 (chip->cores + ROUTING_SORT_RUN) * SORT_PAIR_BYTES, problem);
    }
    tiling->vbsComputeParamsOp = plan_sort(call->pairs, pass_pairs, chip->cores);
    int64_t runs = tiling->vbsComputeParamsOp.needCoreNum;
    tiling->vmsMiddleComputeParamsOp.needCoreNum =
        runs > MERGE_WAYS ? tl_ceil_div(runs, MERGE_WAYS) : 0;
    tiling->sortOutComputeParamsOp.oneLoopMaxElements = LAST_MERGE_PAIRS;
    return true;
}

static bool plan_count(const routing_call *call, const tl_vector_info *chip, tl_cut cores,
                       routing_count *count, tl_problem *problem) {
    int64_t fixed_bytes = TL_BLOCK_BYTES + 16 * tl_round_up(call->local_experts, 32);
    int64_t pass_pairs = (chip->ub_size - fixed_bytes) / 4;
    if (pass_pairs < 1) {
        return routing_refuse_ub(chip, "counting the local experts' pairs",
                                 fixed_bytes + TL_BLOCK_BYTES, problem);
    }
    tl_cut full = tl_cut_evenly(cores.piece, pass_pairs);
    tl_cut last = tl_cut_evenly(cores.last, pass_pairs);
    *count = (routing_count){
        .needCoreNum = cores.count,
        .perCoreElements = cores.piece,
        .lastCoreElements = cores.last,
        .perCoreLoops = full.count,
        .perCorePerLoopElements = full.piece,
        .perCoreLastLoopElements = full.last,
        .lastCoreLoops = last.count,
        .lastCorePerLoopElements = last.piece,
        .lastCoreLastLoopElements = last.last,
    };
    return true;
}

static routing_index plan_index(int64_t ub_size, tl_cut cores) {
    int64_t pass_pairs = (ub_size - INDEX_FIXED_BYTES) / INDEX_PAIR_BYTES;
    tl_cut full = tl_cut_evenly(cores.piece, pass_pairs);
    tl_cut last = tl_cut_evenly(cores.last, pass_pairs);
    return (routing_index){
        .needCoreNum = cores.count,
        .perCoreElements = cores.piece,
        .perCorePerLoopElements = full.piece,
        .perCoreLastLoopElements = full.last,
        .lastCoreElements = cores.last,
        .lastCorePerLoopElements = last.piece,
        .lastCoreLastLoopElements = last.last,
        .perCoreLoops = full.count,
        .lastCoreLoops = last.count,
    };
}

/* The pairs whose indices fit beside a slice of `width` columns. */
static int64_t pairs_beside_slice(const routing_call *call, int64_t ub_size, int64_t width) {
    int64_t room = ub_size - COPY_SCALE_BYTES;
    int64_t slice = routing_row_bytes(call, width);
    return call->quantises ? (room - 21 * slice / call->bytes) / 16 : (room - 2 * slice) / 8;
}

static routing_copy plan_copy(const routing_call *call, int64_t ub_size, tl_cut cores) {
    int64_t width = call->columns;
    while (pairs_beside_slice(call, ub_size, width) < 1) {
        width = tl_ceil_div(width, 2);
    }
    int64_t pass_pairs = pairs_beside_slice(call, ub_size, width);
    tl_cut full = tl_cut_up_to(cores.piece, pass_pairs);
    tl_cut last = tl_cut_up_to(cores.last, pass_pairs);
    tl_cut slices = tl_cut_by(call->columns, width);
    return (routing_copy){
        .needCoreNum = cores.count,
        .perCoreIndicesElements = cores.piece,
        .lastCoreIndicesElements = cores.last,
        .perCoreIndicesLoops = full.count,
        .perCorePerLoopIndicesElements = full.piece,
        .perCoreLastLoopIndicesElements = full.last,
        .lastCoreIndicesLoops = last.count,
        .lastCorePerLoopIndicesElements = last.piece,
        .lastCoreLastLoopIndicesElements = last.last,
        .colsLoops = slices.count,
        .perLoopCols = slices.piece,
        .lastLoopCols = slices.last,
    };
}

/* Here the vendor gives the last of several passes as a remainder, so a full one reads 0. */
static tl_cut passes_with_remainder(int64_t length, int64_t most) {
    tl_cut passes = tl_cut_up_to(length, most);
    passes.last = passes.count > 1 && passes.last == passes.piece ? 0 : passes.last;
    return passes;
}

/* No kernel that we cover reads this stage, but the vendor fills it all the same. */
static bool plan_padding(const routing_call *call, const tl_vector_info *chip, tl_cut cores,
                         routing_padding *padding, tl_problem *problem) {
    int64_t bytes = tl_max(call->bytes, 2);
    int64_t index_bytes = tl_whole_blocks(PADDING_PAIR_BYTES * cores.piece) + TL_BLOCK_BYTES;
    int64_t pass_pairs = cores.piece;
    int64_t width = call->columns;
    if (index_bytes + tl_whole_blocks(bytes * width) >= chip->ub_size) {
        width = tl_min(width, PADDING_MOST_COLUMNS);
        int64_t fixed_bytes = TL_BLOCK_BYTES + tl_whole_blocks(bytes * width);
        pass_pairs =
            tl_round_down((chip->ub_size - fixed_bytes) / PADDING_PAIR_BYTES, PADDING_STEP);
        if (pass_pairs < 1) {
            return routing_refuse_ub(chip, "the vendor's plan for padding",
                                     fixed_bytes + (int64_t)PADDING_PAIR_BYTES * PADDING_STEP,
                                     problem);
        }
        if (width == PADDING_MOST_COLUMNS && cores.piece < pass_pairs) {
            width = tl_round_down((chip->ub_size - index_bytes) / bytes, PADDING_STEP);
        }
    }
    tl_cut full = passes_with_remainder(cores.piece, pass_pairs);
    tl_cut last = passes_with_remainder(cores.last, pass_pairs);
    tl_cut slices = passes_with_remainder(call->columns, width);
    *padding = (routing_padding){
        .needCoreNum = cores.count,
        .perCoreRows = cores.piece,
        .perCorePerLoopRows = full.piece,
        .perCoreLastLoopRows = full.last,
        .lastCoreRows = cores.last,
        .lastCorePerLoopRows = last.piece,
        .lastCoreLastLoopRows = last.last,
        .perCoreLoops = full.count,
        .lastCoreLoops = last.count,
        .perLoopCols = slices.piece,
        .lastLoopCols = slices.last,
        .colLoops = slices.count,
    };
    return true;
}

bool tl_routing_plan_stages(const routing_call *call, const tl_vector_info *chip,
                            routing_tiling *tiling, tl_problem *problem) {
    tl_cut cores = tl_cut_among(call->pairs, chip->cores);
    tiling->srcToDstComputeParamsOp = plan_index(chip->ub_size, cores);
    tiling->gatherOutComputeParamsOp = plan_copy(call, chip->ub_size, cores);
    return plan_sort_and_merges(call, chip, tiling, problem) &&
           plan_count(call, chip, cores, &tiling->expertTokensCountTilingDataOp, problem) &&
           plan_padding(call, chip, cores, &tiling->srcToDstDropPadParamsOp, problem);
}
