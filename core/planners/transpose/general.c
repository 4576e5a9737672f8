/* The byte layout of the general strategies, and the rules that their planners share. */
#include "general.h"

#define ONE(name) TL_FIELD(general_tiling, name)
#define MANY(name) TL_ARRAY_FIELD(general_tiling, name)
/* clang-format off */
static const tl_field FIELDS[] = {
    ONE(permSize), ONE(inCutIndex), ONE(outCutIndex),
    ONE(inUbFactor), ONE(outUbFactor), ONE(inTailFactor), ONE(outTailFactor),
    ONE(realCoreNum), ONE(blkFactor), ONE(blkTailFactor), ONE(ubSize), ONE(totalNddmaNum),
    ONE(rangeMainEnd), ONE(rangeInputTailStart), ONE(rangeInputTailEnd),
    ONE(rangeOutputTailStart), ONE(rangeOutputTailEnd), ONE(rangeTailStart), ONE(rangeTailEnd),
    MANY(inputShape), MANY(outputShape), MANY(perm),
    MANY(baseInShape), MANY(baseNddmaShape), MANY(nddmaIdx),
    MANY(expandedPerm), MANY(expandedInputShape), MANY(expandedOutputShape),
    MANY(inUbMainSrcShape), MANY(inUbMainDstShape),
    MANY(inUbInputTailSrcShape), MANY(inUbInputTailDstShape),
    MANY(inUbOutputTailSrcShape), MANY(inUbOutputTailDstShape),
    MANY(inUbTailSrcShape), MANY(inUbTailDstShape),
};
/* clang-format on */
static const tl_layout INNER_LAYOUT = TL_LAYOUT(general_tiling, FIELDS);

/* The vendor wraps the fields in a struct of one member. */
static const tl_field WRAPPER[] = {
    {.name = "transposeOpTiling", .type = TL_FIELD_STRUCT, .nested = &INNER_LAYOUT}};
const tl_layout tl_general_layout = TL_LAYOUT(general_tiling, WRAPPER);

void tl_general_set_tile(const transpose_move *move, const int64_t *extents, engine_shape source,
                         engine_shape destination) {
    int added = ENGINE_AXES - move->rank;
    for (int i = 0; i < added; i++) {
        source[i] = destination[i] = 1;
    }
    for (int i = 0; i < move->rank; i++) {
        source[added + i] = extents[i];
        destination[added + i] = extents[move->perm[i]];
    }
}

/* Leading axes of size 1 make up the engine's five. */
static void expand_to_engine(const transpose_move *move, general_tiling *tiling) {
    int added = ENGINE_AXES - move->rank;
    for (int i = 0; i < ENGINE_AXES; i++) {
        tiling->expandedPerm[i] = i < added ? i : move->perm[i - added] + added;
    }
    tl_general_set_tile(move, move->shape, tiling->expandedInputShape, tiling->expandedOutputShape);
}

/*
 * With more axes, the vendor still writes them all into these arrays of five, and each excess ends
 * up over the start of the next array. No kernel reads the result, but it is part of the bytes.
 */
static void spill_past_engine(const transpose_move *move, general_tiling *tiling) {
    for (int i = 0; i < ENGINE_AXES; i++) {
        int excess = ENGINE_AXES + i;
        bool spilt = excess < move->rank;
        tiling->expandedPerm[i] = move->perm[i];
        tiling->expandedInputShape[i] = spilt ? move->perm[excess] : move->shape[i];
        tiling->expandedOutputShape[i] = spilt ? move->shape[excess] : move->out_shape[i];
        tiling->inUbMainSrcShape[i] = spilt ? move->out_shape[excess] : 0;
    }
}

void tl_general_start(const transpose_move *move, general_tiling *tiling) {
    *tiling = (general_tiling){
        .permSize = move->rank, .ubSize = move->chip.ub_size, .totalNddmaNum = 1, .nddmaIdx = {-1}};
    for (int i = 0; i < move->rank; i++) {
        tiling->inputShape[i] = move->shape[i];
        tiling->outputShape[i] = move->out_shape[i];
        tiling->perm[i] = move->perm[i];
    }
    if (move->rank <= ENGINE_AXES) {
        expand_to_engine(move, tiling);
    } else {
        spill_past_engine(move, tiling);
    }
}

void tl_general_deal(const transpose_move *move, int64_t units, general_tiling *tiling) {
    tiling->realCoreNum = tl_min(units, move->chip.cores);
    tl_deal deal = tl_deal_among(units, tiling->realCoreNum);
    tiling->blkFactor = deal.shorter;
    tiling->blkTailFactor = deal.long_runs;
}

int64_t tl_spread_piece(const transpose_move *move, repeated_axis axis, int64_t most) {
    int64_t pieces = tl_ceil_div(tl_ceil_div(9 * move->chip.cores, 10), axis.repeats);
    return tl_max(pieces == 1 ? most : tl_min(most, (axis.length - 1) / (pieces - 1)), 1);
}

int64_t tl_level_piece(const transpose_move *move, repeated_axis axis, int64_t most) {
    int64_t rounds = general_tiles(axis, most) / move->chip.cores;
    int64_t most_tiles = (rounds + 1) * move->chip.cores - 1;
    return tl_ceil_div(axis.length, most_tiles / axis.repeats);
}
