/* The methods that the three operators share. Each hands a plan to the kernel of its key. */
#include "strategy.h"

TL_DEFINE_FINDING(transpose, index_overflow, "A 16-bit gather offset wraps",
                  "Plan for a ub_size of at most 393216");
TL_DEFINE_FINDING(transpose, no_progress, TL_NO_PROGRESS_TITLE,
                  "Plan for more than one core, or for a ub_size below twice the size of x");
TL_DEFINE_FINDING(transpose, out_of_bounds, TL_OUT_OF_BOUNDS_TITLE,
                  "Split x into tensors of fewer than 2^31 elements");
TL_DEFINE_FINDING(transpose, repeat_overflow, "An 8-bit repeat count wraps",
                  "Plan for a ub_size below 524288");
TL_DEFINE_FINDING(transpose, stride_overflow, "A stride does not fit its field",
                  "Split x into tensors of fewer than 2^32 elements");
TL_DEFINE_FINDING(transpose, tile_number_overflow, "A 32-bit tile number wraps",
                  "Split x into tensors of fewer than 2^32 elements");
TL_DEFINE_FINDING(transpose, ub_overflow, TL_UB_OVERFLOW_TITLE,
                  "Plan for less UB, in a multiple of 128 bytes");

#define INFO(name) TL_FIELD(transpose_info, name)
static const tl_field INFO_FIELDS[] = {INFO(cores), INFO(ub_size), INFO(gather), INFO(vconv)};
const tl_layout tl_transpose_info_layout = TL_LAYOUT(transpose_info, INFO_FIELDS);

void tl_transpose_prepare(const tl_platform *platform, bool has_gather, tl_compile_info *info) {
    transpose_info prepared = {.cores = platform->vector_cores,
                               .ub_size = platform->ub_size,
                               .gather = has_gather,
                               .vconv = platform->arch == TL_ARCH_MC62};
    transpose_info_store(&prepared, info);
}

const transpose_kernel *tl_transpose_kernel(uint64_t key) {
    static const transpose_kernel *const BY_KEY[] = {
        &tl_tensor_move_kernel, &tl_small_shape_kernel, &tl_cut_once_kernel,
        &tl_cut_twice_kernel,   &tl_n_last_kernel,      &tl_big_dim_kernel,
        &tl_gather_kernel,      &tl_vconv_kernel,       &tl_vconv_021_kernel,
    };
    assert(key >= TRANSPOSE_TENSOR_MOVE && key <= TRANSPOSE_VCONV_021);
    return BY_KEY[key - TRANSPOSE_TENSOR_MOVE];
}

const tl_layout *tl_transpose_layout(const tl_op *op, const tl_compile_info *info, uint64_t key) {
    (void)op;
    transpose_info chip = transpose_info_of(info);
    bool exists = (key >= TRANSPOSE_TENSOR_MOVE && key <= TRANSPOSE_BIG_DIM) ||
                  (key == TRANSPOSE_GATHER && chip.gather) ||
                  ((key == TRANSPOSE_VCONV || key == TRANSPOSE_VCONV_021) && chip.vconv);
    return exists ? tl_transpose_kernel(key)->layout : NULL;
}

void tl_transpose_audit_stride(const char *transfer, int64_t byte_stride, tl_audit *audit) {
    if (byte_stride >= INT64_C(1) << 40) {
        TL_REPORT(audit, &tl_transpose_stride_overflow,
                  "a {} steps {} bytes between rows, but the copy engine keeps that stride in 40 "
                  "bits, so it reaches the wrong elements",
                  transfer, byte_stride);
    }
}

void tl_transpose_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit) {
    const transpose_kernel *kernel = tl_transpose_kernel(plan->tiling_key);
    audit->incomplete = transpose_info_of(&task->info).ub_size >= TRANSPOSE_AUDITED_UB;
    if (kernel->audit != NULL) {
        kernel->audit(task, plan, audit);
    }
}

void tl_transpose_explain_view(const tl_task *task, const transpose_view *view, const tl_plan *plan,
                               tl_explanation *explanation, tl_text *summary) {
    transpose_view fused = tl_fuse_axes(view);
    transpose_job job = tl_transpose_job(task, &fused);
    if (fused.rank < view->rank) {
        TL_PRINT(summary,
                 "Dropping axes of size 1 and joining those that move together leaves {} with "
                 "perm {}. ",
                 tl_show_list(fused.shape, fused.rank), tl_show_list(fused.perm, fused.rank));
    }
    tl_transpose_explain_choice(&job, plan, summary);
    tl_memory *ub = tl_add_ub(task, explanation);
    tl_transpose_kernel(plan->tiling_key)->explain(task, plan, ub, summary);
}

void tl_transpose_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                       tl_text *part) {
    tl_transpose_kernel(plan->tiling_key)->work(task, plan, core, work, part);
}
