/*
 * The methods of Transpose, which DepthToSpace and SpaceToDepth borrow. An operator supplies a
 * view, and shares the rest.
 */
#ifndef CORE_OPS_TRANSPOSE_METHODS_H
#define CORE_OPS_TRANSPOSE_METHODS_H

#include "kernel.h"

#define TRANSPOSE_NUMBER_DTYPES                                                                    \
    (TL_FLOAT_DTYPES | TL_DTYPE(TL_INT8) | TL_DTYPE(TL_UINT8) | TL_DTYPE(TL_INT16) |               \
     TL_DTYPE(TL_UINT16) | TL_DTYPE(TL_INT32) | TL_DTYPE(TL_UINT32) | TL_DTYPE(TL_INT64) |         \
     TL_DTYPE(TL_UINT64))

/* A larger UB can outgrow the copy engine's counts and UB strides, which no rule follows. */
enum { TRANSPOSE_AUDITED_UB = 1 << 20 };
#define TRANSPOSE_AUDIT_LIMIT "the audit does not cover a ub_size of 1048576 or more"

/* Repair may have to halve UB, before vconv_021 declines a matrix that it would cut to nothing. */
enum { TRANSPOSE_LEAST_UB = TL_LEAST_UB_SIZE / 2 };

extern const tl_layout tl_transpose_info_layout;
void tl_transpose_prepare(const tl_platform *platform, bool has_gather, tl_compile_info *info);
void tl_transpose_plan_view(const tl_task *task, const transpose_view *view, tl_plan *plan);
const tl_layout *tl_transpose_layout(const tl_op *op, const tl_compile_info *info, uint64_t key);
void tl_transpose_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit);
void tl_transpose_explain_view(const tl_task *task, const transpose_view *view, const tl_plan *plan,
                               tl_explanation *explanation, tl_text *summary);
void tl_transpose_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                       tl_text *part);

#endif
