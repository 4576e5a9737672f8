/*
 * Transpose, and what DepthToSpace and SpaceToDepth borrow from it.
 *
 * A request is a view: a shape and a permutation. The view is fused (fuse.c), one of nine
 * strategies is chosen for it (choose.c), and that strategy's file makes the plan. The strategies
 * fall into three groups, each with its own kind of kernel and tiling data:
 *
 *     general.h   tensor_move, small_shape, cut_once, cut_twice, n_last, big_dim
 *     gather.h    gather
 *     squares.h   vconv, vconv_021
 *
 * This header is all that another operator needs: it supplies a view, and shares the rest.
 */
#ifndef CORE_OPS_TRANSPOSE_H
#define CORE_OPS_TRANSPOSE_H

#include "core/kit/op.h"
#include "fuse.h"

/* The tensor that is moved is the first input, whatever the operator. */
enum { TRANSPOSE_X };

typedef struct {
    int64_t cores, ub_size;
    int64_t gather; /* the operator's kernels include gather */
    int64_t vconv;  /* arch 5102: vconv and vconv_021 come first, and small_shape ends sooner */
} transpose_info;
TL_COMPILE_INFO(transpose_info)

#define TRANSPOSE_NUMBER_DTYPES                                                                    \
    (TL_FLOAT_DTYPES | TL_DTYPE(TL_INT8) | TL_DTYPE(TL_UINT8) | TL_DTYPE(TL_INT16) |               \
     TL_DTYPE(TL_UINT16) | TL_DTYPE(TL_INT32) | TL_DTYPE(TL_UINT32) | TL_DTYPE(TL_INT64) |         \
     TL_DTYPE(TL_UINT64))

/* A larger UB can outgrow the copy engine's counts and UB strides, which no rule follows. */
enum { TRANSPOSE_AUDITED_UB = 1 << 20 };
#define TRANSPOSE_AUDIT_LIMIT "the audit does not cover a ub_size of 1048576 or more"

/* Repair may have to halve UB, before vconv_021 declines a matrix that it would cut to nothing. */
enum { TRANSPOSE_LEAST_UB = TL_LEAST_UB_SIZE / 2 };

/* choose.c */
void tl_transpose_plan_view(const tl_task *task, const transpose_view *view, tl_plan *plan);

/* methods.c */
extern const tl_rule tl_transpose_index_overflow, tl_transpose_no_progress,
    tl_transpose_out_of_bounds, tl_transpose_repeat_overflow, tl_transpose_stride_overflow,
    tl_transpose_tile_number_overflow, tl_transpose_ub_overflow;
extern const tl_layout tl_transpose_info_layout;
void tl_transpose_prepare(const tl_platform *platform, bool has_gather, tl_compile_info *info);
const tl_layout *tl_transpose_layout(const tl_op *op, const tl_compile_info *info, uint64_t key);
void tl_transpose_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit);
void tl_transpose_explain_view(const tl_task *task, const transpose_view *view, const tl_plan *plan,
                               tl_explanation *explanation, tl_text *summary);
void tl_transpose_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                       tl_text *part);

/* general.c */
void tl_transpose_restore_ub_size(const tl_task *task, tl_plan *plan);

#endif
