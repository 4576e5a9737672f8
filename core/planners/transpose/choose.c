/* The choice between the strategies, and its reasons in words. */
#include "choose.h"

/* Shorter rows are not worth a transfer each. */
enum { LONG_ROW = 32 };

static bool keeps_long_rows(const transpose_move *move) {
    return !transpose_moves_innermost(move) && move->shape[move->rank - 1] >= LONG_ROW;
}

/* A tensor of fewer bytes is small. */
static int64_t small_limit(const transpose_move *move) {
    if (!move->chip.vconv) {
        return 4000000;
    }
    return keeps_long_rows(move) ? 400000 : 1000000;
}

static bool tries_gather(const transpose_move *move) {
    return move->chip.gather && transpose_moves_innermost(move);
}

static transpose_key plan_general(const transpose_move *move, general_tiling *tiling) {
    if (move->rank == 1) {
        tl_plan_tensor_move(move, tiling);
        return TRANSPOSE_TENSOR_MOVE;
    }
    if (move->elements * move->element_bytes < small_limit(move)) {
        tl_plan_small_shape(move, tiling);
        return TRANSPOSE_SMALL_SHAPE;
    }
    if (keeps_long_rows(move)) {
        tl_plan_n_last(move, tiling);
        return TRANSPOSE_N_LAST;
    }
    if (move->rank > ENGINE_AXES) {
        tl_plan_big_dim(move, tiling);
        return TRANSPOSE_BIG_DIM;
    }
    transpose_cuts cuts = tl_find_cuts(move);
    if (cuts.out_position > move->position[cuts.in_axis]) {
        tl_plan_cut_twice(move, cuts, tiling);
        return TRANSPOSE_CUT_TWICE;
    }
    tl_plan_cut_once(move, cuts, tiling);
    return TRANSPOSE_CUT_ONCE;
}

/* The first three strategies may decline. */
void tl_plan_transpose(const transpose_move *move, transpose_plan *plan) {
    if (move->chip.vconv && tl_plan_vconv(move, &plan->tiling.vconv)) {
        plan->key = TRANSPOSE_VCONV;
        plan->cores = plan->tiling.vconv.UsedCoreNum;
    } else if (move->chip.vconv && tl_plan_vconv_021(move, &plan->tiling.batch)) {
        plan->key = TRANSPOSE_VCONV_021;
        plan->cores = plan->tiling.batch.UsedCoreNum;
    } else if (tries_gather(move) && tl_plan_gather(move, &plan->tiling.gather)) {
        plan->key = TRANSPOSE_GATHER;
        plan->cores = plan->tiling.gather.usedCoreCnt;
    } else {
        plan->key = plan_general(move, &plan->tiling.general);
        plan->cores = plan->tiling.general.realCoreNum;
    }
}

static void explain_large(const transpose_move *move, tl_text *summary) {
    int64_t row = move->shape[move->rank - 1];
    TL_PRINT(summary, "x is large (at least {} bytes) and ", small_limit(move));
    if (keeps_long_rows(move)) {
        TL_PRINT(summary, "its innermost rows of {} elements stay whole.", row);
    } else if (move->rank > ENGINE_AXES) {
        TL_PRINT(summary, "has {} axes, more than the {} that one transfer can walk.", move->rank,
                 ENGINE_AXES);
    } else if (transpose_moves_innermost(move)) {
        TL_PRINT(summary, "its innermost axis moves.");
    } else {
        TL_PRINT(summary, "its innermost rows of {} elements are too short to copy one by one.",
                 row);
    }
}

void tl_explain_transpose_choice(const transpose_move *move, transpose_key key, bool made_here,
                                 tl_text *summary) {
    switch (key) {
    case TRANSPOSE_VCONV:
    case TRANSPOSE_VCONV_021:
        TL_PRINT(summary, "this is {}, for which the chip has an instruction.",
                 move->rank == 2 ? "the transpose of a matrix of 2-byte elements"
                                 : "a batch of matrix transposes");
        return;
    case TRANSPOSE_GATHER:
        TL_PRINT(summary, "the innermost axis moves and x yields enough large tiles.");
        return;
    case TRANSPOSE_TENSOR_MOVE:
        TL_PRINT(summary, "no element changes its place.");
        return;
    case TRANSPOSE_SMALL_SHAPE:
        TL_PRINT(summary, "x is small: {} bytes, where tiling starts at {}.",
                 move->elements * move->element_bytes, small_limit(move));
        break;
    default:
        explain_large(move, summary);
    }
    /* A repaired plan was chosen on a smaller chip, where gather had other numbers. */
    if (tries_gather(move) && made_here) {
        tl_explain_gather_refusal(move, summary);
    }
}
