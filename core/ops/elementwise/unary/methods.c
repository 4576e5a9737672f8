/* The methods that all rows share. */
#include "unary.h"

static const unary_row *row_of(const tl_task *task) {
    return task->request.op->row;
}

static bool check(tl_task *task, tl_problem *problem) {
    const unary_row *row = row_of(task);
    if (!tl_check_950(task, problem) ||
        (row->check_attrs != NULL && !row->check_attrs(task, problem)) ||
        !tl_check_supported_dtype(task, problem)) {
        return false;
    }
    const tl_tensor *x = &task->request.inputs[0];
    return tl_resolve_like(task, 0, 0, x->dtype, problem) && tl_check_not_empty(task, 0, problem);
}

static const unary_kernel *kernel_of(const tl_task *task) {
    const tl_op *op = task->request.op;
    tl_dtype_set dtype = TL_DTYPE(task->request.inputs[0].dtype);
    int64_t form =
        op->attr_count > 0 && op->attrs[0].choices != NULL ? tl_attr_integer(task, 0) : 0;
    const unary_kernel *kernel = row_of(task)->kernels;
    while (!(kernel->dtypes & dtype) || kernel->form != form) {
        assert(kernel->dtypes != 0);
        kernel++;
    }
    return kernel;
}

static tl_formula formula_of(const tl_task *task, const unary_kernel *kernel) {
    return tl_formula_for(kernel->formula, tl_element_bytes(&task->request.inputs[0]));
}

static float first_float(const tl_task *task) {
    const tl_request *request = &task->request;
    bool has_one = request->op->attr_count > 0 && request->attrs[0].kind == TL_REAL;
    return has_one ? (float)request->attrs[0].real : 0;
}

static unary_brief brief_fields(const tl_task *task, int64_t elements,
                                const tl_elementwise_plan *flat) {
    unary_brief brief = {.dim0 = elements,
                         .coreNum = (int32_t)flat->wanted_cores,
                         .ubFormer = (int32_t)flat->pass,
                         .scalarData = {first_float(task)}};
    if (row_of(task)->floats != NULL) {
        memcpy(brief.scalarData, row_of(task)->floats, sizeof brief.scalarData);
    }
    return brief;
}

static unary_full full_fields(const tl_task *task, int64_t elements,
                              const tl_elementwise_plan *flat) {
    tl_cut former = tl_cut_by(flat->shares.piece, flat->pass);
    tl_cut tail = tl_cut_by(flat->shares.last, flat->pass);
    return (unary_full){.dim0 = elements,
                        .coreNum = (int32_t)flat->wanted_cores,
                        .ubFormer = (int32_t)flat->pass,
                        .blockFormer = flat->shares.piece,
                        .blockNum = flat->shares.count,
                        .ubLoopOfFormerBlock = former.count,
                        .ubLoopOfTailBlock = tail.count,
                        .ubTailOfFormerBlock = former.last,
                        .ubTailOfTailBlock = tail.last,
                        .elemNum = flat->pass,
                        .scheMode = 1,
                        .value = first_float(task)};
}

static unary_loops loops_fields(unary_full full) {
    return (unary_loops){.dim0 = full.dim0,
                         .blockFormer = full.blockFormer,
                         .ubFormer = full.ubFormer,
                         .ubLoopOfFormerBlock = full.ubLoopOfFormerBlock,
                         .ubLoopOfTailBlock = full.ubLoopOfTailBlock,
                         .ubTailOfFormerBlock = full.ubTailOfFormerBlock,
                         .ubTailOfTailBlock = full.ubTailOfTailBlock,
                         .elemNum = full.elemNum};
}

static void store_fields(const tl_task *task, int64_t elements, const tl_elementwise_plan *flat,
                         tl_plan *plan) {
    unary_struct tiling = row_of(task)->tiling;
    const tl_layout *layout = &tl_unary_layouts[tiling];
    if (tiling == UNARY_FULL || tiling == UNARY_FULL_1_FLOAT) {
        unary_full full = full_fields(task, elements, flat);
        tl_store_fields(plan, layout, &full);
    } else if (tiling == UNARY_LOOPS) {
        unary_loops loops = loops_fields(full_fields(task, elements, flat));
        tl_store_fields(plan, layout, &loops);
    } else {
        unary_brief brief = brief_fields(task, elements, flat);
        tl_store_fields(plan, layout, &brief);
    }
}

static bool refuse_small_ub(const tl_task *task, tl_formula formula, tl_problem *problem) {
    int64_t library_bytes = row_of(task)->library_bytes;
    int64_t buffer_bytes = formula.buffers * formula.width * (TL_VECTOR_BYTES / formula.narrowest);
    return TL_REFUSE(problem, &tl_no_valid_tile, tl_at_key("platform", "ub_size"),
                     "ub_size is {}, but {} of {} needs at least {}: {} bytes for the maths "
                     "library, and {} for one vector register in each buffer",
                     tl_vector_info_of(&task->info).ub_size, task->request.op->name,
                     tl_show_dtype(&task->request.inputs[0]), library_bytes + buffer_bytes,
                     library_bytes, buffer_bytes);
}

static bool make_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    static const int64_t WORKSPACES[] = {[UNARY_SYSTEM_WORKSPACE] = TL_SYSTEM_WORKSPACE,
                                         [UNARY_ONE_BLOCK] = TL_BLOCK_BYTES,
                                         [UNARY_NO_WORKSPACE] = 0};
    const unary_row *row = row_of(task);
    const unary_kernel *kernel = kernel_of(task);
    tl_vector_info info = tl_vector_info_of(&task->info);
    tl_elementwise_call call = {.elements = tl_element_count(&task->request.inputs[0]),
                                .formula = formula_of(task, kernel),
                                .cores = info.cores,
                                .ub_size = info.ub_size - row->library_bytes};
    tl_elementwise_plan flat;
    if (!tl_plan_elementwise(&call, &flat)) {
        return refuse_small_ub(task, call.formula, problem);
    }
    plan->strategy = "flat";
    plan->tiling_key = kernel->key;
    plan->block_dim = flat.shares.count;
    plan->local_memory_size = row->sets_local_memory ? tl_950_local_memory(info.ub_size) : 0;
    tl_add_workspace(plan, WORKSPACES[row->workspace]);
    store_fields(task, call.elements, &flat, plan);
    return true;
}

static const tl_layout *layout(const tl_op *op, const tl_compile_info *info, uint64_t key) {
    (void)info;
    const unary_row *row = op->row;
    for (const unary_kernel *kernel = row->kernels; kernel->dtypes != 0; kernel++) {
        if (kernel->key == key) {
            return &tl_unary_layouts[row->tiling];
        }
    }
    return NULL;
}

static void name_keys(const tl_op *op, tl_problem *problem) {
    const unary_row *row = op->row;
    for (const unary_kernel *kernel = row->kernels; kernel->dtypes != 0; kernel++) {
        TL_ADD_DETAIL(problem, "{}{} for {}", kernel == row->kernels ? "" : "; ", kernel->key,
                      tl_show_dtypes(kernel->dtypes));
    }
}

/* What the kernel makes of the fields. */
typedef struct {
    int64_t elements, pass;
    tl_cut shares;
} flat_run;

static flat_run run_of(const tl_task *task, const tl_plan *plan) {
    if (row_of(task)->tiling == UNARY_LOOPS) {
        unary_loops loops = unary_loops_of(plan);
        return (flat_run){loops.dim0, loops.ubFormer, tl_cut_by(loops.dim0, loops.blockFormer)};
    }
    unary_brief brief = unary_brief_of(plan);
    return (flat_run){brief.dim0, brief.ubFormer,
                      tl_flat_shares(brief.dim0, brief.coreNum, TL_FLAT_SHARE_MULTIPLE)};
}

static void work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                 tl_text *part) {
    flat_run run = run_of(task, plan);
    tl_work_through_share(run.shares, run.pass, core, work, part);
}

static void explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                    tl_text *summary) {
    flat_run run = run_of(task, plan);
    tl_formula formula = formula_of(task, kernel_of(task));
    int64_t library_bytes = row_of(task)->library_bytes;
    tl_memory *ub = tl_add_ub(task, explanation);
    tl_add_buffer(ub, "x, y and intermediates", formula.buffers, run.pass * formula.width);
    tl_add_buffer(ub, "maths library", 1, library_bytes);
    TL_PRINT(summary,
             "x is one run of {}, cut into {} of up to {}: a core for every {} bytes, and whole "
             "multiples of {} elements. The formula needs {} buffers of {}-byte elements in the "
             "unified buffer (UB), so a pass takes up to {}.",
             tl_show_count(run.elements, "element"), tl_show_count(run.shares.count, "share"),
             run.shares.piece, TL_FLAT_BYTES_PER_CORE, TL_FLAT_SHARE_MULTIPLE, formula.buffers,
             formula.width, tl_show_count(run.pass, "element"));
    if (library_bytes > 0) {
        TL_PRINT(summary, " The maths library may take {} bytes more.", library_bytes);
    }
}

const tl_op_methods tl_unary_methods = {
    .prepare = tl_prepare_vector_info,
    .check = check,
    .plan = make_plan,
    .audit = tl_no_known_faults,
    .layout = layout,
    .name_keys = name_keys,
    .explain = explain,
    .work = work,
};
