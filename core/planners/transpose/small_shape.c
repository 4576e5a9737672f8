/* small_shape: each core takes a range of the output, and its threads fetch an element each. */
#include "general.h"

enum { RANGE_BYTES = 128 };

/*
 * The vendor goes on to describe a tile that this kernel never reads. With more than five axes it
 * scatters the output's shape by perm, past the end of `source` and into `destination`.
 */
static void set_unread_tile(const transpose_move *move, const general_tiling *tiling,
                            engine_shape source, engine_shape destination) {
    if (move->rank <= ENGINE_AXES) {
        int64_t extents[TL_MAX_RANK];
        memcpy(extents, move->shape, sizeof extents);
        extents[move->perm[0]] = 0;
        tl_general_set_tile(move, extents, source, destination);
        return;
    }
    memcpy(destination, tiling->expandedOutputShape, sizeof(engine_shape));
    for (int position = 0; position < ENGINE_AXES; position++) {
        int axis = move->perm[position];
        int64_t *array = axis < ENGINE_AXES ? source : destination;
        array[axis % ENGINE_AXES] = destination[position];
    }
}

void tl_plan_small_shape(const transpose_move *move, general_tiling *tiling) {
    tl_general_start(move, tiling);
    /* The share is rounded down first, so there can be more ranges than cores. They queue. */
    int64_t share = move->elements / move->chip.cores;
    tiling->blkFactor = share == 0 ? 1 : tl_round_up(share, RANGE_BYTES / move->element_bytes);
    tiling->realCoreNum = tl_ceil_div(move->elements, tiling->blkFactor);
    tiling->blkTailFactor = move->elements % tiling->blkFactor;
    set_unread_tile(move, tiling, tiling->inUbMainSrcShape, tiling->inUbMainDstShape);
    set_unread_tile(move, tiling, tiling->inUbTailSrcShape, tiling->inUbTailDstShape);
}
