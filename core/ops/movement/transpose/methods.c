/* The methods that the three operators share. Each hands a plan to the kernel of its key. */
#include "methods.h"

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

static const transpose_kernel *kernel_of(uint64_t key) {
    static const transpose_kernel *const BY_KEY[] = {
        &tl_tensor_move_kernel, &tl_small_shape_kernel, &tl_cut_once_kernel,
        &tl_cut_twice_kernel,   &tl_n_last_kernel,      &tl_big_dim_kernel,
        &tl_gather_kernel,      &tl_vconv_kernel,       &tl_vconv_021_kernel,
    };
    assert(key >= TRANSPOSE_TENSOR_MOVE && key <= TRANSPOSE_VCONV_021);
    return BY_KEY[key - TRANSPOSE_TENSOR_MOVE];
}

void tl_transpose_plan_view(const tl_task *task, const transpose_view *view, tl_plan *plan) {
    transpose_view fused = tl_fuse_axes(view);
    transpose_move move = transpose_move_of(task, &fused);
    transpose_plan planned;
    tl_plan_transpose(&move, &planned);
    const transpose_kernel *kernel = kernel_of(planned.key);
    plan->strategy = kernel->name;
    plan->tiling_key = planned.key;
    plan->block_dim = planned.cores;
    tl_add_workspace(plan, TL_SYSTEM_WORKSPACE);
    tl_store_fields(plan, kernel->layout, &planned.tiling);
}

const tl_layout *tl_transpose_layout(const tl_op *op, const tl_compile_info *info, uint64_t key) {
    (void)op;
    transpose_info chip = transpose_info_of(info);
    bool exists = (key >= TRANSPOSE_TENSOR_MOVE && key <= TRANSPOSE_BIG_DIM) ||
                  (key == TRANSPOSE_GATHER && chip.gather) ||
                  ((key == TRANSPOSE_VCONV || key == TRANSPOSE_VCONV_021) && chip.vconv);
    return exists ? kernel_of(key)->layout : NULL;
}

void tl_transpose_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit) {
    const transpose_kernel *kernel = kernel_of(plan->tiling_key);
    audit->incomplete = transpose_info_of(&task->info).ub_size >= TRANSPOSE_AUDITED_UB;
    if (kernel->audit != NULL) {
        kernel->audit(task, plan, audit);
    }
}

void tl_transpose_explain_view(const tl_task *task, const transpose_view *view, const tl_plan *plan,
                               tl_explanation *explanation, tl_text *summary) {
    transpose_view fused = tl_fuse_axes(view);
    transpose_move move = transpose_move_of(task, &fused);
    if (fused.rank < view->rank) {
        TL_PRINT(summary,
                 "Dropping axes of size 1 and joining those that move together leaves {} with "
                 "perm {}. ",
                 tl_show_list(fused.shape, fused.rank), tl_show_list(fused.perm, fused.rank));
    }
    TL_PRINT(summary, "The strategy is {}, because ", plan->strategy);
    tl_explain_transpose_choice(&move, (transpose_key)plan->tiling_key, !plan->is_repair, summary);
    tl_memory *ub = tl_add_ub(task, explanation);
    kernel_of(plan->tiling_key)->explain(task, plan, ub, summary);
}

void tl_transpose_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                       tl_text *part) {
    kernel_of(plan->tiling_key)->work(task, plan, core, work, part);
}
