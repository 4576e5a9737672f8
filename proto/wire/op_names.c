#include "proto/wire/op_names.h"

#include "core/base/nearest.h"
#include "core/base/refuse.h"
#include "core/chips/chips.h"
#include "core/engine/registry.h"
#include "proto/wire/spelling.h"
#include <ctype.h>

enum { LONGEST_NAME = 255, HASH_DIGITS = 32, MOST_OPS_OF_A_CALL = 4, NEAREST_NAMES = 3 };

/*
 * The calls that do not launch the operator of their own name; a call's "V2" is its own, and says
 * nothing of the operator. Names lack "aclnn" or "npu_", and the operators need not be ours.
 */
typedef struct {
    const char *name;
    const char *ops[MOST_OPS_OF_A_CALL + 1];
} call_row;

static const call_row ACLNN_CALLS[] = {
    {"Addmm", {"MatMulV2", "MatMulV3"}},
    {"Adds", {"Add"}},
    {"AscendQuant", {"AscendQuantV2"}},
    {"AscendQuantV3", {"AscendQuantV2"}},
    {"Div", {"Div", "RealDiv"}},
    {"Divs", {"RealDiv"}},
    {"DynamicQuantV2", {"DynamicQuant"}},
    {"DynamicQuantV3", {"DynamicQuant"}},
    {"DynamicQuantV4", {"DynamicQuant"}},
    {"InplaceMuls", {"Mul", "Muls"}},
    {"InplaceRelu", {"Relu"}},
    {"Matmul", {"MatMul", "MatMulV2", "MatMulV3", "BatchMatMulV2"}},
    {"Mm", {"MatMulV2", "MatMulV3"}},
    {"Muls", {"Mul", "Muls"}},
    {"Permute", {"Transpose", "TransposeV2"}},
    {"QuantMatmulWeightNz", {"QuantBatchMatmulV3"}},
    {0},
};

static const call_row TORCH_CALLS[] = {
    {"moe_init_routing_v2", {"MoeInitRoutingV3"}},
    {0},
};

/* The calls that launch one operator and nothing else, on any chip. */
static const call_row SOLE_CALLS[] = {
    {"aclnnAddRmsNorm", {"AddRmsNorm"}},
    {"aclnnAngleV2", {"AngleV2"}},
    {"aclnnAscendQuant", {"AscendQuantV2"}},
    {"aclnnAscendQuantV3", {"AscendQuantV2"}},
    {"aclnnRmsNorm", {"RmsNorm"}},
    {"aclnnSwiGlu", {"SwiGlu"}},
    {0, {""}},
};

const char *tl_sole_op_of_call(const char *api) {
    const call_row *call = SOLE_CALLS;
    while (call->name != NULL && strcmp(call->name, api) != 0) {
        call++;
    }
    return call->ops[0];
}

static const tl_op *find_op_by_letters(const char *name) {
    const tl_op *op = NULL;
    for (int i = 0; (op = tl_op_at(i)) != NULL && !tl_same_letters(op->name, name); i++) {
    }
    return op;
}

static bool is_listed(const char *const *names, int count, const char *name) {
    while (count > 0 && names[count - 1] != name) {
        count--;
    }
    return count > 0;
}

/* Ends a refusal. */
static void add_nearest_ops(const char *sent, tl_problem *problem) {
    const char *names[NEAREST_NAMES];
    int count = 0;
    for (; count < NEAREST_NAMES; count++) {
        tl_nearest nearest = {.sent = sent};
        for (int i = 0; tl_op_at(i) != NULL; i++) {
            if (!is_listed(names, count, tl_op_at(i)->name)) {
                tl_offer_name(&nearest, tl_op_at(i)->name);
            }
        }
        if (nearest.best == NULL) {
            break;
        }
        names[count] = nearest.best;
        TL_ADD_DETAIL(problem, "{}{}", count == 0 ? ". The nearest: " : ", ", nearest.best);
    }
    TL_ADD_DETAIL(problem, "{}. /v1/ops lists the operators",
                  count == 0 ? "" : "; but a near name may be a different operator");
}

static const tl_op *refuse_name(const char *sent, const char *bare, tl_problem *problem) {
    TL_REFUSE(problem, &tl_unknown_op, tl_at("op"), "tilingd has no operator {}",
              tl_show_quoted(sent));
    add_nearest_ops(bare, problem);
    return NULL;
}

static const tl_op *refuse_choice(const char *sent, const call_row *call, tl_problem *problem) {
    int count = 0;
    while (call->ops[count] != NULL) {
        count++;
    }
    TL_REFUSE(problem, &tl_unknown_op, tl_at("op"), "{} may launch ", tl_show_quoted(sent));
    for (int i = 0; i < count; i++) {
        TL_ADD_DETAIL(problem, "{}{}", tl_list_separator(i, count), call->ops[i]);
    }
    TL_ADD_DETAIL(problem, "; name the operator that a profile or a log shows. /v1/ops lists "
                           "those that tilingd has");
    return NULL;
}

/* For a name that is known to launch the operator `launched`. */
static const tl_op *find_launched(const char *sent, const char *launched, tl_problem *problem) {
    const tl_op *op = tl_find_op_in_any_case(launched);
    if (op == NULL) {
        TL_REFUSE(problem, &tl_unknown_op, tl_at("op"),
                  "{} launches the operator {} here, which tilingd does not have",
                  tl_show_quoted(sent), tl_show_quoted(launched));
        add_nearest_ops(launched, problem);
    }
    return op;
}

/* Every version of aclnnDynamicQuant takes V2 for an offset output, and always on Ascend950. */
static bool takes_dynamic_quant_v2(const char *launched, tl_call_site site) {
    return tl_same_letters(launched, "DynamicQuant") &&
           (site.has_third_output ||
            (site.target != NULL && tl_is_family(&site.target->platform, "Ascend950")));
}

static const tl_op *op_of_call(const char *sent, const char *name, const call_row *calls,
                               tl_call_site site, tl_problem *problem) {
    const call_row *call = calls;
    while (call->name != NULL && !tl_same_letters(call->name, name)) {
        call++;
    }
    if (takes_dynamic_quant_v2(call->name == NULL ? name : call->ops[0], site)) {
        return find_launched(sent, "DynamicQuantV2", problem);
    }
    if (call->name != NULL) {
        return call->ops[1] == NULL ? find_launched(sent, call->ops[0], problem)
                                    : refuse_choice(sent, call, problem);
    }
    const tl_op *op = find_op_by_letters(name);
    return op != NULL ? op : refuse_name(sent, name, problem);
}

static void cut_suffix(char *name, const char *suffix) {
    size_t length = strlen(name);
    if (length > strlen(suffix) && tl_same_name(name + length - strlen(suffix), suffix)) {
        name[length - strlen(suffix)] = '\0';
    }
}

/*
 * `name` follows "aclnn". A log may add a counter, and a log or a profile the operator that ran:
 * "RmsNorm_12", "Matmul_3_TransposeAiCore", "Matmul_TransposeAiCore_Transpose".
 */
static const tl_op *op_of_aclnn(const char *sent, char *name, tl_call_site site,
                                tl_problem *problem) {
    char *last = strrchr(name, '_');
    if (last != NULL && isupper((unsigned char)last[1]) && last != strchr(name, '_')) {
        cut_suffix(last, "AiCore");
        return find_launched(sent, last + 1, problem);
    }
    if (last != NULL && last[1 + strspn(last + 1, "0123456789")] == '\0') {
        *last = '\0';
    }
    cut_suffix(name, "GetWorkspaceSize");
    return op_of_call(sent, name, ACLNN_CALLS, site, problem);
}

/* Its first word is the operator. What follows must rule out a name like "Add_Rms_Norm". */
static bool is_kernel_name(const char *name) {
    const char *rest = strchr(name, '_');
    return isupper((unsigned char)*name) && rest != NULL &&
           (isdigit((unsigned char)rest[1]) ||
            strspn(rest + 1, "0123456789abcdef") == HASH_DIGITS ||
            strstr(rest, "_high_p") != NULL || strstr(rest, "_mix_ai") != NULL);
}

static char *after_prefix(char *name, const char *prefix) {
    return name + (tl_skip_prefix(name, prefix) - name);
}

static const tl_op *op_of_other_name(const char *sent, char *name, tl_call_site site,
                                     tl_problem *problem) {
    char *call = after_prefix(name, "aclnn");
    if (call != name) {
        return op_of_aclnn(sent, call, site, problem);
    }
    char *function =
        after_prefix(after_prefix(after_prefix(name, "torch_npu."), "torch.ops.npu."), "npu::");
    call = after_prefix(function, "npu_");
    if (call != function) {
        cut_suffix(call, ".default");
        return op_of_call(sent, call, TORCH_CALLS, site, problem);
    }
    if (is_kernel_name(name)) {
        name[strcspn(name, "_")] = '\0';
        return find_launched(sent, name, problem);
    }
    const tl_op *op = tl_find_op_in_any_case(name);
    return op != NULL ? op : refuse_name(sent, name, problem);
}

const tl_op *tl_op_launched_by(const char *name, tl_call_site site, tl_problem *problem) {
    const tl_op *op = tl_find_op_in_any_case(name);
    if (op != NULL) {
        return op;
    }
    char copy[LONGEST_NAME + 1];
    return tl_copy_without_blanks(name, copy, sizeof copy)
               ? op_of_other_name(name, copy, site, problem)
               : refuse_name(name, name, problem);
}
