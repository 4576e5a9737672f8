/* The five strategies. The first that applies is taken. */
#include "softmax.h"

enum {
    LONGEST_SHORT_ROW = 16,
    LONGEST_WHOLE_ROW = 16384,
    WHOLE_ROWS_RESERVE = 1024, /* bytes of UB that the vendor leaves out */
    SUM_GROUP = 8,             /* whole_columns: rows that are added in one step */
};

/* The largest power of two that is less than `value`, or 0. A pairwise sum folds the rest on it. */
static int64_t power_below(int64_t value) {
    return value > 1 ? tl_power_of_two_within(value - 1) : 0;
}

/* The base-2 logarithm of a power of two, and 0 for 0. */
static int64_t exponent_of(int64_t power) {
    int64_t exponent = 0;
    while (power >> exponent > 1) {
        exponent++;
    }
    return exponent;
}

static void finish(tl_plan *plan, const char *strategy, uint64_t key, tl_cut shares,
                   const void *fields) {
    plan->strategy = strategy;
    plan->tiling_key = key;
    plan->block_dim = shares.count;
    tl_store_fields(plan, tl_softmax_layout(NULL, NULL, key), fields);
}

/* The kernel transposes a tile, so that a vector register spans rows. */
static bool plan_short_rows(const softmax_call *call, tl_plan *plan) {
    bool middling = call->outer >= 5 * call->cores && call->outer <= 160 * call->cores;
    if (call->length > LONGEST_SHORT_ROW || middling) {
        return false;
    }
    int64_t block = TL_BLOCK_BYTES / call->y_bytes;
    int64_t padded = tl_round_up(call->length, block);
    int64_t row_bytes = padded * (2 * call->x_bytes + 2 * call->y_bytes + 8) + 4;
    tl_cut tiles =
        tl_cut_by(call->outer, tl_min(tl_round_down(call->ub_size / row_bytes, TL_VECTOR_FLOATS),
                                      tl_round_up(call->outer, TL_VECTOR_FLOATS)));
    tl_cut shares = tl_cut_among(tiles.count, call->cores);
    finish(plan, "short_rows", SOFTMAX_SHORT_ROWS, shares,
           &(softmax_short_rows){.totalA0Len = call->outer,
                                 .totalRLen = call->length,
                                 .totalTiles = tiles.count,
                                 .tilesPerCore = shares.piece,
                                 .tileA0Len = tiles.piece,
                                 .tileA0Tail = tiles.last,
                                 .rTileBase = block,
                                 .rAligned = padded});
    return true;
}

static bool plan_whole_rows(const softmax_call *call, tl_plan *plan) {
    if (call->length > LONGEST_WHOLE_ROW) {
        return false;
    }
    int64_t padded = tl_round_up(call->length, TL_BLOCK_BYTES / call->x_bytes);
    int64_t registers = tl_ceil_div(call->length, TL_VECTOR_FLOATS);
    int64_t sums_bytes = registers > 2 ? tl_whole_blocks(4 * power_below(registers)) : 0;
    int64_t row_bytes = padded * (2 * call->x_bytes + 2 * call->y_bytes + 4) + sums_bytes;
    assert(row_bytes > 0);
    tl_cut shares = tl_cut_among(call->outer, call->cores);
    int64_t rows = tl_min(shares.piece, (call->ub_size - WHOLE_ROWS_RESERVE) / row_bytes);
    if (rows == 0) {
        return false;
    }
    finish(plan, "whole_rows", SOFTMAX_WHOLE_ROWS, shares,
           &(softmax_whole_rows){.a = call->outer,
                                 .r = call->length,
                                 .rAligned = padded,
                                 .ubFactor = rows,
                                 .aBlockFactor = shares.piece,
                                 .rLoopCount = registers,
                                 .binaryTmpSize = rows * sums_bytes});
    return true;
}

static void plan_split_rows(const softmax_call *call, tl_plan *plan) {
    int64_t room =
        (call->ub_size - SOFTMAX_ROW_SUMS_BYTES) / (3 * call->x_bytes + 2 * call->y_bytes + 4);
    int64_t piece = tl_min(call->length, tl_round_down(room, 32));
    int64_t pieces = tl_ceil_div(call->length, piece);
    int64_t folded_onto = power_below(pieces);
    tl_cut shares = tl_cut_among(call->outer, call->cores);
    finish(plan, "split_rows", SOFTMAX_SPLIT_ROWS, shares,
           &(softmax_split_rows){.a = call->outer,
                                 .r = call->length,
                                 .ubFactor = piece,
                                 .ubFactorTail = call->length % piece,
                                 .aBlockFactor = shares.piece,
                                 .aLoopCountCeil = pieces,
                                 .basicBlockLoop = folded_onto,
                                 .mainFoldCount = call->length / piece - folded_onto});
}

/* Strips of whole units: as wide as fits, but narrow enough to give every core one. */
static tl_cut cut_strips(const softmax_call *call, int64_t unit, int64_t most_units) {
    int64_t units = tl_ceil_div(call->columns, unit);
    int64_t per_core = tl_ceil_div(call->outer * units, call->cores);
    return tl_cut_by(call->columns, unit * tl_min(most_units, tl_min(units, per_core)));
}

/*
 * The rows past a power of two are folded onto the first ones, in groups. The groups' sums are then
 * added four at a time. Rows that the last group lacks point past the strip.
 */
static void describe_pairwise_sum(softmax_whole_columns *tiling) {
    int64_t length = tiling->totalRLen;
    int64_t width = tiling->tileA0Len;
    int64_t folded_onto = power_below(length);
    int64_t groups = folded_onto / SUM_GROUP;
    int64_t levels = exponent_of(groups);
    tl_cut folds = tl_cut_by(length - folded_onto, SUM_GROUP);
    int64_t last_fold = length - folds.last;
    tiling->binaryAddK = (uint16_t)(levels / 2);
    tiling->binaryAddLast = (uint16_t)(levels % 2);
    tiling->binaryAddInnerLoop = (uint16_t)groups;
    tiling->remainderLoopCount = (uint16_t)folds.count;
    tiling->quotientLoopCount = (uint16_t)(groups - folds.count);
    tiling->remainderTailCount = (uint16_t)folds.last;
    tiling->remainderOffset = (uint32_t)(folded_onto * width);
    tiling->baseLineOffset = (uint32_t)(SUM_GROUP * width);
    tiling->validNumInXUb = (uint32_t)(length * width);
    tiling->quotientTailOffset = (uint32_t)((last_fold - folded_onto) * width);
    tiling->remainderTailOffset = (uint32_t)(last_fold * width);
    uint32_t *row_offsets[SUM_GROUP] = {
        &tiling->remainderTailOffset0, &tiling->remainderTailOffset1, &tiling->remainderTailOffset2,
        &tiling->remainderTailOffset3, &tiling->remainderTailOffset4, &tiling->remainderTailOffset5,
        &tiling->remainderTailOffset6, &tiling->remainderTailOffset7};
    for (int row = 0; row < SUM_GROUP; row++) {
        *row_offsets[row] = (uint32_t)(tl_min(last_fold + row, length) * width);
    }
}

static bool plan_whole_columns(const softmax_call *call, tl_plan *plan) {
    int64_t unit = TL_VECTOR_BYTES / call->x_bytes;
    int64_t column_bytes = (2 * call->x_bytes + 12) * call->length + 8;
    int64_t most_units = call->ub_size / column_bytes / unit;
    if (most_units == 0) {
        return false;
    }
    tl_cut strips = cut_strips(call, unit, most_units);
    tl_cut shares = tl_cut_among(call->outer * strips.count, call->cores);
    softmax_whole_columns tiling = {.totalA1Len = call->outer,
                                    .totalRLen = call->length,
                                    .totalA0Len = call->columns,
                                    .totalTiles = call->outer * strips.count,
                                    .tilesPerCore = shares.piece,
                                    .usedCoreNums = shares.count,
                                    .a1Outer = call->outer,
                                    .tileA1Len = 1,
                                    .tileA1Tail = call->outer,
                                    .a0Outer = strips.count,
                                    .tileA0Len = strips.piece,
                                    .tileA0Tail = strips.last};
    if (call->length > SUM_GROUP) {
        describe_pairwise_sum(&tiling);
    }
    finish(plan, "whole_columns", SOFTMAX_WHOLE_COLUMNS, shares, &tiling);
    return true;
}

static void plan_split_columns(const softmax_call *call, tl_plan *plan) {
    tl_cut pieces = tl_cut_by(call->length, SOFTMAX_PIECE_ROWS);
    int64_t whole_pieces = call->length / SOFTMAX_PIECE_ROWS;
    int64_t folded_onto = power_below(pieces.count);
    int64_t levels = exponent_of(folded_onto) + 1;
    int64_t unit = TL_BLOCK_BYTES / call->x_bytes;
    int64_t column_bytes =
        (call->x_bytes + 4) * 2 * SOFTMAX_PIECE_ROWS + 4 * (SOFTMAX_COLUMN_SUMS + levels);
    tl_cut strips = cut_strips(call, unit, call->ub_size / unit / column_bytes);
    tl_cut shares = tl_cut_among(call->outer * strips.count, call->cores);
    finish(plan, "split_columns", SOFTMAX_SPLIT_COLUMNS, shares,
           &(softmax_split_columns){.totalRLen = call->length,
                                    .totalA0Len = call->columns,
                                    .totalTiles = call->outer * strips.count,
                                    .tilesPerCore = shares.piece,
                                    .usedCoreNums = shares.count,
                                    .tileA0Outer = strips.count,
                                    .tileA0Len = strips.piece,
                                    .tileA0Tail = strips.last,
                                    .binAddRFactor = SOFTMAX_PIECE_ROWS,
                                    .binAddRLoop = whole_pieces,
                                    .binAddRTotalLoop = pieces.count,
                                    .binAddRTail = pieces.last,
                                    .binAddBasicBlockLoop = folded_onto,
                                    .binAddMainFoldCount = whole_pieces - folded_onto,
                                    .binAddCacheBufferCount = levels,
                                    .binAddResultCacheID = levels - 1});
}

bool tl_softmax_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    (void)problem;
    softmax_call call = tl_softmax_call(task);
    if (call.columns > 1) {
        if (!plan_whole_columns(&call, plan)) {
            plan_split_columns(&call, plan);
        }
    } else if (!plan_short_rows(&call, plan) && !plan_whole_rows(&call, plan)) {
        plan_split_rows(&call, plan);
    }
    tl_add_workspace(plan, TL_SYSTEM_WORKSPACE);
    return true;
}
