/* The refusals and the descriptor. */
#include "core/kit/attr_rows.h"
#include "core/kit/axes.h"
#include "unpermute.h"

enum { PADDED_MODE, RESTORE_SHAPE };
enum { MOST_TOP_K = 512, ALIGNED_ROW_STEP = 128, LONGEST_ALIGNED_ROW = 10240 };
enum { WORKSPACE_OF_310P = 2097152 };

#define INFO(name) TL_FIELD(unpermute_info, name)
static const tl_field INFO_FIELDS[] = {INFO(cores), INFO(ub_size), INFO(workspace),
                                       INFO(aligned_only)};
static const tl_layout INFO_LAYOUT = TL_LAYOUT(unpermute_info, INFO_FIELDS);

static void prepare(const tl_op *op, const tl_platform *platform, tl_compile_info *info) {
    (void)op;
    bool is_310p = platform->arch == TL_ARCH_310P;
    unpermute_info prepared = {
        .cores = platform->vector_cores,
        .ub_size = platform->ub_size,
        .workspace = is_310p ? WORKSPACE_OF_310P : TL_SYSTEM_WORKSPACE,
        .aligned_only = is_310p,
    };
    unpermute_info_store(&prepared, info);
}

static bool check_attrs(tl_task *task, tl_problem *problem) {
    if (!tl_check_attrs(task, problem)) {
        return false;
    }
    task->request.attrs[RESTORE_SHAPE].kind = TL_UNSET;
    return !tl_attr_integer(task, PADDED_MODE) ||
           TL_REFUSE(problem, &tl_variant_not_covered, tl_at_attr(task, PADDED_MODE),
                     "padded_mode is true, but it must be false: the vendor documents that mode "
                     "as unsupported, and its open code ignores the attr");
}

static bool check_probs(const tl_task *task, tl_problem *problem) {
    const tl_tensor *probs = &task->request.inputs[UNPERMUTE_PROBS];
    int64_t indices = task->request.inputs[UNPERMUTE_INDICES].shape[0];
    return !tl_is_present(probs) || tl_element_count(probs) == indices ||
           TL_REFUSE(problem, &tl_shape_mismatch, tl_at_input(UNPERMUTE_PROBS, "shape"),
                     "probs {} has {}, but it needs as many as sorted_indices, {}", probs,
                     tl_show_count(tl_element_count(probs), "element"), indices);
}

/* permuted_tokens may have no rows, since the kernel skips an index past the last. */
static bool check_inputs(const tl_task *task, tl_problem *problem) {
    return tl_check_rank(task, UNPERMUTE_ROWS, 2, "[rows, hidden]", problem) &&
           tl_check_rank(task, UNPERMUTE_INDICES, 1, "[tokens * k]", problem) &&
           tl_check_rank(task, UNPERMUTE_PROBS, 2, "[tokens, k]", problem) &&
           check_probs(task, problem) && tl_check_not_empty(task, UNPERMUTE_INDICES, problem) &&
           tl_check_last_dim(task, UNPERMUTE_ROWS, problem);
}

static bool check_aligned_row(const tl_task *task, tl_problem *problem) {
    const tl_tensor *rows = &task->request.inputs[UNPERMUTE_ROWS];
    const char *family = task->request.target->platform.family;
    tl_place place = tl_at_input(UNPERMUTE_ROWS, "shape");
    if (rows->shape[1] % ALIGNED_ROW_STEP != 0) {
        return TL_REFUSE(problem, &tl_row_not_aligned, place,
                         "permuted_tokens is {}, but family {} needs a last dim that is a multiple "
                         "of {}",
                         rows, family, ALIGNED_ROW_STEP);
    }
    return rows->shape[1] <= LONGEST_ALIGNED_ROW ||
           TL_REFUSE(problem, &tl_row_too_long, place,
                     "permuted_tokens is {}, but family {} needs a last dim of at most {}", rows,
                     family, LONGEST_ALIGNED_ROW);
}

static bool check_limits_and_output(tl_task *task, tl_problem *problem) {
    const tl_tensor *inputs = task->request.inputs;
    const tl_tensor *rows = &inputs[UNPERMUTE_ROWS];
    int64_t top_k = unpermute_top_k(task);
    const tl_tensor output =
        TL_TENSOR(rows->dtype, inputs[UNPERMUTE_INDICES].shape[0] / top_k, rows->shape[1]);
    return tl_check_size(&output, "unpermuted_tokens", tl_at("inputs"), problem) &&
           (top_k <= MOST_TOP_K ||
            TL_REFUSE(problem, &tl_top_k_too_large, tl_at_input(UNPERMUTE_PROBS, "shape"),
                      "probs {} gives each token {} experts, but at most {} are accepted",
                      &inputs[UNPERMUTE_PROBS], top_k, MOST_TOP_K)) &&
           (!unpermute_info_of(&task->info).aligned_only || check_aligned_row(task, problem)) &&
           tl_resolve_output(task, 0, &output, problem);
}

static bool check(tl_task *task, tl_problem *problem) {
    return tl_check_arity(task, problem) && tl_check_shapes(task, problem) &&
           tl_check_support(task, problem) && check_attrs(task, problem) &&
           tl_check_formats(task, TL_FORMAT(TL_ND), problem) &&
           tl_check_port_dtypes(task, problem) && check_inputs(task, problem) &&
           check_limits_and_output(task, problem);
}

static const tl_support SUPPORTS[] = {
    {.family = tl_ascend_310p, .dtypes = TL_IEEE_DTYPES},
    {.family = tl_ascend_910b, .dtypes = TL_FLOAT_DTYPES},
    {.family = tl_ascend_910_93, .dtypes = TL_FLOAT_DTYPES},
    {.family = tl_kirin_x90},
    {.family = tl_kirin_9030},
    {0},
};

static const tl_port INPUTS[] = {
    [UNPERMUTE_ROWS] = {.name = "permuted_tokens", .meaning = "the rows that the experts gave"},
    [UNPERMUTE_INDICES] = {.name = "sorted_indices",
                           .meaning = "for each token, the numbers of its k rows",
                           .dtypes = TL_DTYPE(TL_INT32)},
    [UNPERMUTE_PROBS] = {.name = "probs",
                         .meaning = "for each token, the weights of its k rows; without, k is 1",
                         .optional = true},
};

static const tl_port OUTPUTS[] = {
    {.name = "unpermuted_tokens", .meaning = "for each token, the weighted sum of its rows"},
};

static const tl_attr ATTRS[] = {
    [PADDED_MODE] = ATTR("padded_mode", "only false is covered", BOOLEAN, FLAG(false)),
    [RESTORE_SHAPE] = ATTR("restore_shape", "ignored", ANY_INTEGERS,
                           .default_value = {.kind = TL_INTEGERS}, .max_count = TL_ANY_COUNT),
};

static const tl_request EXAMPLE = {
    .input_count = 3,
    .inputs = {TL_TENSOR(TL_BFLOAT16, 8000, 7168), TL_TENSOR(TL_INT32, 8000),
               TL_TENSOR(TL_FLOAT32, 1000, 8)},
};

/* The ladder serves where the step of `shrink` leaves no room for one token's lists. */
static const tl_op_methods METHODS = {
    .prepare = prepare,
    .check = check,
    .plan = tl_unpermute_plan,
    .audit = tl_unpermute_audit,
    .layout = tl_unpermute_layout,
    .explain = tl_unpermute_explain,
    .work = tl_unpermute_work,
    .shrink = tl_unpermute_shrink,
    .ladder = TL_LESS_UB,
};

static const tl_op OP = {
    .name = "MoeTokenUnpermute",
    .summary = "Adds up the rows that each token's experts gave",
    .group = "moe",
    .launches_kernel = true,
    .supports = SUPPORTS,
    TL_INPUTS(INPUTS),
    TL_OUTPUTS(OUTPUTS),
    TL_ATTRS(ATTRS),
    .strategies = TL_NAMES("whole_row", "split_row"),
    .refusals =
        TL_RULES(TL_TENSOR_REFUSALS, &tl_platform_not_covered, &tl_unsupported_platform,
                 &tl_bad_attr, &tl_variant_not_covered, &tl_unsupported_format,
                 &tl_unsupported_dtype, &tl_shape_mismatch, &tl_empty_tensor, &tl_top_k_too_large,
                 &tl_row_not_aligned, &tl_row_too_long, &tl_output_mismatch, &tl_ub_too_small),
    .findings = TL_RULES(&tl_unpermute_ub_overflow),
    .info_layout = &INFO_LAYOUT,
    .example = &EXAMPLE,
    .example_platform = "Ascend910B2",
    .methods = &METHODS,
};

TL_DEFINE_OP(tl_token_unpermute_ops, OP);
