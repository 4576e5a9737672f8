/*
 * The planner of transposes. A view, which is a shape and a permutation, is fused (fuse.h), one of
 * nine strategies is chosen for it, and that strategy's file makes the plan. The strategies fall
 * into three groups, each with its own kind of kernel and tiling data:
 *
 *     general.h   tensor_move, small_shape, cut_once, cut_twice, n_last, big_dim
 *     gather.h    gather
 *     squares.h   vconv, vconv_021
 */
#ifndef CORE_PLANNERS_TRANSPOSE_CHOOSE_H
#define CORE_PLANNERS_TRANSPOSE_CHOOSE_H

#include "gather.h"
#include "general.h"
#include "squares.h"

typedef struct {
    transpose_key key;
    int64_t cores;
    union {
        general_tiling general;
        gather_tiling gather;
        vconv_tiling vconv;
        batch_tiling batch;
    } tiling;
} transpose_plan;

void tl_plan_transpose(const transpose_move *move, transpose_plan *plan);

/* Ends a sentence with why the move has this key. `made_here`: it was planned for this very chip.
 */
void tl_explain_transpose_choice(const transpose_move *move, transpose_key key, bool made_here,
                                 tl_text *summary);

#endif
