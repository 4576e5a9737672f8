#include "move.h"

transpose_move tl_transpose_move(const transpose_info *chip, int64_t element_bytes,
                                 const transpose_view *fused) {
    transpose_move move = {.chip = *chip,
                           .element_bytes = element_bytes,
                           .block = TL_BLOCK_BYTES / element_bytes,
                           .elements = 1,
                           .rank = fused->rank};
    int64_t out_elements = 1;
    for (int i = fused->rank - 1; i >= 0; i--) {
        int axis = (int)fused->perm[i];
        move.perm[i] = axis;
        move.position[axis] = i;
        move.shape[i] = fused->shape[i];
        move.stride[i] = move.elements;
        move.elements *= fused->shape[i];
        move.out_shape[i] = fused->shape[axis];
        move.out_stride[i] = out_elements;
        out_elements *= fused->shape[axis];
    }
    return move;
}
