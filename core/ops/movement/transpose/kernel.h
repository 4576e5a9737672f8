/* What each of the nine kernels does with a plan. */
#ifndef CORE_OPS_TRANSPOSE_KERNEL_H
#define CORE_OPS_TRANSPOSE_KERNEL_H

#include "core/kit/op.h"
#include "core/planners/transpose/choose.h"

/* The tensor that is moved is the first input, whatever the operator. */
enum { TRANSPOSE_X };

TL_COMPILE_INFO(transpose_info)
TL_TILING(general_tiling)

/*
 * The bytes of UB past ub_size that the vendor keeps for vector code. These kernels only copy, so
 * nothing else uses them meanwhile, and a tile that ends there is moved correctly.
 */
enum { GENERAL_UB_RESERVE = 8192 };

static inline int64_t transpose_element_bytes(const tl_task *task) {
    return tl_element_bytes(&task->request.inputs[TRANSPOSE_X]);
}

static inline transpose_move transpose_move_of(const tl_task *task, const transpose_view *fused) {
    transpose_info chip = transpose_info_of(&task->info);
    return tl_transpose_move(&chip, transpose_element_bytes(task), fused);
}

typedef struct {
    const char *name;
    const tl_layout *layout;
    /* NULL for a kernel that has no known fault. */
    void (*audit)(const tl_task *task, const tl_plan *plan, tl_audit *audit);
    /* Adds the buffers, and says how data moves. */
    void (*explain)(const tl_task *task, const tl_plan *plan, tl_memory *ub, tl_text *summary);
    void (*work)(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                 tl_text *part);
} transpose_kernel;

extern const transpose_kernel tl_tensor_move_kernel, tl_small_shape_kernel, tl_cut_once_kernel,
    tl_cut_twice_kernel, tl_n_last_kernel, tl_big_dim_kernel, tl_gather_kernel, tl_vconv_kernel,
    tl_vconv_021_kernel;

extern const tl_rule tl_transpose_index_overflow, tl_transpose_no_progress,
    tl_transpose_out_of_bounds, tl_transpose_repeat_overflow, tl_transpose_stride_overflow,
    tl_transpose_tile_number_overflow, tl_transpose_ub_overflow;

void tl_transpose_restore_ub_size(const tl_task *task, tl_plan *plan);

/* Reports a transfer that steps further than the copy engine's 40 bits of byte stride reach. */
void tl_transpose_audit_stride(const char *transfer, int64_t byte_stride, tl_audit *audit);

#endif
