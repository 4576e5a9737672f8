/* The refusals and the descriptor. */
#include "core/kit/attr_rows.h"
#include "core/kit/axes.h"
#include "gating.h"

enum { LONGEST_PADDED_ROW = 2048 };

TL_DEFINE_REFUSAL(bad_grouping, "The experts cannot be grouped like this");
TL_DEFINE_REFUSAL(too_many_experts, "Too many experts");

static bool check_no_table(const tl_task *task, int input, tl_problem *problem) {
    return !tl_is_present(&task->request.inputs[input]) ||
           TL_REFUSE(problem, &tl_variant_not_covered, tl_at_input(input, NULL),
                     "{} is given, which routes by a table of token ids; the vendor's code for "
                     "that is open, but tilingd covers only x and bias",
                     task->request.op->inputs[input].name);
}

static bool check_inputs(const tl_task *task, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[GATING_X];
    if (!tl_check_rank(task, GATING_X, 2, "[tokens, experts]", problem)) {
        return false;
    }
    const tl_tensor bias = TL_TENSOR(x->dtype, x->shape[1]);
    return tl_check_shape_is(task, GATING_BIAS, &bias, "[experts]", problem) &&
           tl_check_not_empty(task, GATING_X, problem);
}

static bool check_grouping(const tl_task *task, gating_groups groups, tl_problem *problem) {
    int64_t experts = task->request.inputs[GATING_X].shape[1];
    if (experts % groups.count != 0) {
        return TL_REFUSE(problem, &tl_bad_grouping, tl_at_attr(task, GATING_GROUP_COUNT),
                         "group_count is {}, but it must divide the {} of x", groups.count,
                         tl_show_count(experts, "expert"));
    }
    if (groups.kept > groups.count) {
        return TL_REFUSE(problem, &tl_bad_grouping, tl_at_attr(task, GATING_K_GROUP),
                         "k_group is {}, but it must be at most group_count, {}", groups.kept,
                         groups.count);
    }
    return groups.size > 1 || tl_attr_integer(task, GATING_GROUP_SELECT_MODE) == GATING_BY_BEST ||
           TL_REFUSE(problem, &tl_bad_grouping, tl_at_attr(task, GATING_GROUP_SELECT_MODE),
                     "group_select_mode is 1, which adds a group's best two scores, but each group "
                     "has one expert, so it must be 0");
}

static bool check_experts(const tl_task *task, tl_problem *problem) {
    gating_groups groups = gating_groups_of(task);
    int64_t k = tl_attr_integer(task, GATING_K);
    if (!check_grouping(task, groups, problem)) {
        return false;
    }
    if (gating_padded_row(groups) > LONGEST_PADDED_ROW) {
        return TL_REFUSE(problem, &tl_too_many_experts, tl_at_input(GATING_X, "shape"),
                         "x has {} experts, which take {} places once {} padded to a multiple of "
                         "{}; at most {} are accepted",
                         groups.count * groups.size, gating_padded_row(groups),
                         gating_groups_matter(groups) ? "each group is" : "they are",
                         GATING_SORT_RUN, LONGEST_PADDED_ROW);
    }
    return k <= groups.kept * groups.size ||
           TL_REFUSE(problem, &tl_top_k_too_large, tl_at_attr(task, GATING_K),
                     "k is {}, but it must be at most {}: k_group keeps {} of {}", k,
                     groups.kept * groups.size, tl_show_count(groups.kept, "group"),
                     tl_show_count(groups.size, "expert"));
}

static bool check_outputs(tl_task *task, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[GATING_X];
    const tl_tensor y = TL_TENSOR(x->dtype, x->shape[0], tl_attr_integer(task, GATING_K));
    const tl_tensor expert_idx = tl_tensor_like(&y, TL_INT32);
    return tl_resolve_output(task, GATING_Y, &y, problem) &&
           tl_resolve_output(task, GATING_EXPERT_IDX, &expert_idx, problem) &&
           tl_resolve_like(task, GATING_OUT, GATING_X, TL_FLOAT32, problem);
}

static bool check(tl_task *task, tl_problem *problem) {
    return tl_check_arity(task, problem) && tl_check_shapes(task, problem) &&
           tl_check_support(task, problem) && tl_check_attrs(task, problem) &&
           check_no_table(task, GATING_INPUT_IDS, problem) &&
           check_no_table(task, GATING_TID2EID, problem) &&
           tl_check_formats(task, TL_FORMAT(TL_ND), problem) &&
           tl_check_supported_dtype(task, problem) &&
           tl_check_same_dtype(task, GATING_BIAS, GATING_X, problem) &&
           check_inputs(task, problem) && check_experts(task, problem) &&
           check_outputs(task, problem);
}

static const tl_support SUPPORTS[] = {
    {.family = tl_ascend_910b, .dtypes = TL_FLOAT_DTYPES},
    {.family = tl_ascend_910_93, .dtypes = TL_FLOAT_DTYPES},
    {.family = tl_ascend_950},
    {0},
};

static const tl_port INPUTS[] = {
    [GATING_X] = {.name = "x", .meaning = "a row of the experts' scores for each token"},
    [GATING_BIAS] = {.name = "bias", .meaning = "added to each expert's score", .optional = true},
    [GATING_INPUT_IDS] = {.name = "input_ids",
                          .meaning = "not covered: the tokens' ids, to route by a table",
                          .dtypes = TL_INDEX_DTYPES,
                          .optional = true},
    [GATING_TID2EID] = {.name = "tid2eid",
                        .meaning = "not covered: the experts of each token id",
                        .dtypes = TL_INDEX_DTYPES,
                        .optional = true},
};

static const tl_port OUTPUTS[] = {
    [GATING_Y] = {.name = "y", .meaning = "the weights of each token's k experts"},
    [GATING_EXPERT_IDX] = {.name = "expert_idx",
                           .meaning = "the numbers of those experts",
                           .dtypes = TL_DTYPE(TL_INT32)},
    [GATING_OUT] = {.name = "out",
                    .meaning = "the normalised scores, written only with out_flag",
                    .dtypes = TL_DTYPE(TL_FLOAT32)},
};

static const tl_choice SELECT_MODES[] = {
    {"its best expert", GATING_BY_BEST}, {"the sum of its best two", GATING_BY_BEST_TWO}, {0}};
static const tl_choice RENORMS[] = {{"no", 0}, {"yes", 1}, {0}};
static const tl_choice NORM_TYPES[] = {
    {"softmax", GATING_SOFTMAX}, {"sigmoid", GATING_SIGMOID}, {0}};

static const tl_attr ATTRS[] = {
    [GATING_K] = ATTR("k", "the experts for each token", INTEGER(1, INT64_MAX), .required = true),
    [GATING_K_GROUP] =
        ATTR("k_group", "the groups that are kept", INTEGER(1, INT64_MAX), NUMBER(1)),
    [GATING_GROUP_COUNT] = ATTR("group_count", "the equal groups into which the experts are cut",
                                INTEGER(1, INT64_MAX), NUMBER(1)),
    [GATING_GROUP_SELECT_MODE] =
        ATTR("group_select_mode", "what a group is ranked by", NUMBERED(SELECT_MODES), NUMBER(0)),
    [GATING_RENORM] = ATTR("renorm", "whether the chosen softmax weights are scaled to add up to 1",
                           NUMBERED(RENORMS), NUMBER(0)),
    [GATING_NORM_TYPE] =
        ATTR("norm_type", "how the scores are normalised", NUMBERED(NORM_TYPES), NUMBER(0)),
    [GATING_OUT_FLAG] = ATTR("out_flag", "whether out is written", BOOLEAN, FLAG(false)),
    [GATING_SCALING_FACTOR] =
        ATTR("routed_scaling_factor", "multiplies the weights", ANY_REAL, DECIMAL(1)),
    [GATING_EPS] = ATTR("eps", "added to the sum of the weights", ANY_REAL, DECIMAL(1e-20)),
};

static const tl_request EXAMPLE = {
    .input_count = 1,
    .inputs = {TL_TENSOR(TL_BFLOAT16, 100, 128)},
    .attrs = {[GATING_K] = {.kind = TL_INTEGER, .integer = 8}},
};

/* No repair: the plan does not depend on the size of UB, nor the buffers on the cores. */
static const tl_op_methods METHODS = {
    .prepare = tl_prepare_vector_info,
    .check = check,
    .plan = tl_gating_plan,
    .audit = tl_gating_audit,
    .layout = tl_gating_layout,
    .explain = tl_gating_explain,
    .work = tl_gating_work,
};

static const tl_op OP = {
    .name = "MoeGatingTopK",
    .summary = "Picks each token's best experts, and their weights",
    .group = "moe",
    .launches_kernel = true,
    .supports = SUPPORTS,
    TL_INPUTS(INPUTS),
    TL_OUTPUTS(OUTPUTS),
    TL_ATTRS(ATTRS),
    .strategies = tl_gating_strategies,
    .refusals =
        TL_RULES(TL_TENSOR_REFUSALS, &tl_platform_not_covered, &tl_unsupported_platform,
                 &tl_bad_attr, &tl_variant_not_covered, &tl_unsupported_format,
                 &tl_unsupported_dtype, &tl_shape_mismatch, &tl_empty_tensor, &tl_bad_grouping,
                 &tl_too_many_experts, &tl_top_k_too_large, &tl_output_mismatch),
    .findings = TL_RULES(&tl_gating_ub_overflow),
    .info_layout = &tl_vector_info_layout,
    .example = &EXAMPLE,
    .example_platform = "Ascend910B2",
    .methods = &METHODS,
};

TL_DEFINE_OP(tl_gating_top_k_ops, OP);
