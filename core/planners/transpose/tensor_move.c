/* tensor_move: nothing changes its place, so each core copies a range through the halves of UB. */
#include "general.h"

void tl_plan_tensor_move(const transpose_move *move, general_tiling *tiling) {
    tl_general_start(move, tiling);
    if (move->elements >= move->chip.cores) {
        tl_general_deal(move, move->elements, tiling);
    } else {
        tiling->realCoreNum = 1;
        tiling->blkFactor = move->elements;
    }
    tiling->inUbFactor = move->chip.ub_size / TENSOR_MOVE_BUFFERS / move->element_bytes;
}
