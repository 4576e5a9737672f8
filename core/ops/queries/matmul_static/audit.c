/* The faults of a plan: memories that it overruns, and preconditions of the kernel that it breaks.
 */
#include "matmul.h"

TL_DEFINE_FINDING(matmul, depth_mismatch, MATMUL_DEPTH_MISMATCH_TITLE,
                  "Use schedule inner_product or template norm, or give an l1_shape");
TL_DEFINE_FINDING(matmul, l0a_overflow, MATMUL_L0A_OVERFLOW_TITLE, "Lower base_m or base_k");
TL_DEFINE_FINDING(matmul, l0b_overflow, MATMUL_L0B_OVERFLOW_TITLE, "Lower base_n or base_k");
TL_DEFINE_FINDING(matmul, l0c_overflow, MATMUL_L0C_OVERFLOW_TITLE, "Lower base_m or base_n");
TL_DEFINE_FINDING(
    matmul, l1_overflow, MATMUL_L1_OVERFLOW_TITLE,
    "Lower l1_size, the base tile or the blocks that you gave, or keep large matrices in gm");
TL_DEFINE_FINDING(
    matmul, no_progress, TL_NO_PROGRESS_TITLE,
    "Lower base_k to at most single_k, use a smaller base tile, or keep both operands in gm");
TL_DEFINE_FINDING(matmul, outer_product_invalid, MATMUL_OUTER_PRODUCT_INVALID_TITLE,
                  "Use schedule inner_product");
TL_DEFINE_FINDING(
    matmul, scale_factors_unset, "The plan has no scale factors",
    "Ask MatmulMxScale for mxTypePara with these steps and depths, or leave out l1_shape");
TL_DEFINE_FINDING(
    matmul, step_conflict, MATMUL_STEP_CONFLICT_TITLE,
    "Use template norm, or an l1_shape that is one base tile wide and whose ka and kb are equal");

static const matmul_findings RULES = {
    &tl_matmul_l0a_overflow, &tl_matmul_l0b_overflow,   &tl_matmul_l0c_overflow,
    &tl_matmul_l1_overflow,  &tl_matmul_depth_mismatch, &tl_matmul_step_conflict,
};

void tl_matmul_add_l0_overflows(const tl_task *task, tl_problem *problem) {
    const tl_rule *const overflows[] = {&tl_matmul_l0a_overflow, &tl_matmul_l0b_overflow,
                                        &tl_matmul_l0c_overflow};
    matmul mm = tl_matmul_of(task);
    for (int i = 0; i < TL_COUNT(overflows); i++) {
        char message[TL_MAX_TEXT];
        tl_audit audit = {.wanted = overflows[i], .message = tl_text_in(message, sizeof message)};
        tl_matmul_audit_l0(&mm, tl_matmul_sum_bytes(task, mm.mx), &RULES, &audit);
        if (message[0] != '\0') {
            TL_ADD_DETAIL(problem, "; {}", message);
        }
    }
}

static void audit_outer_product(const matmul *mm, const matmul_steps *steps, tl_audit *audit) {
    const tl_rule *invalid = &tl_matmul_outer_product_invalid;
    if (mm->kernel == MATMUL_NORM) {
        if (mm->mx) {
            TL_REPORT(audit, invalid, "with MX, outer_product needs template mdl, not norm");
        }
        return;
    }
    if (mm->chip.arch == TL_ARCH_KIRIN_X90) {
        TL_REPORT(audit, invalid, "template mdl has no outer_product on this chip");
    }
    if (mm->k > mm->base_k) {
        TL_REPORT(audit, invalid,
                  "outer_product needs all of K in one tile, but single_k is {} and base_k {}",
                  mm->k, mm->base_k);
    }
    if (mm->order == TL_MATMUL_ANY_ORDER) {
        TL_REPORT(audit, invalid, "outer_product needs an iterate_order, m or n");
    }
    for (int side = 0; side < MATMUL_SIDES && !mm->mx; side++) {
        if (mm->sides[side].least_width > 1) {
            tl_matmul_audit_pair(steps, side, invalid, audit);
        }
    }
}

static void audit_preconditions(const matmul *mm, const matmul_tiling *tiling, tl_audit *audit) {
    if (mm->kernel == MATMUL_MDL) {
        tl_matmul_audit_blocks(mm, tiling->steps, &RULES, audit);
    }
    if (mm->outer_product) {
        audit_outer_product(mm, tiling->steps, audit);
    }
    if (mm->mx && tiling->strategy == MATMUL_EXPLICIT_L1) {
        TL_REPORT(audit, &tl_matmul_scale_factors_unset,
                  "with an l1_shape the vendor leaves mxTypePara unset, but an MX kernel reads it");
    }
}

void tl_matmul_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit) {
    matmul mm = tl_matmul_of(task);
    matmul_tiling tiling = tl_matmul_tiling_of(task, &mm, plan);
    if (matmul_is_scale_query(task)) {
        tl_matmul_audit_l1(&mm, tiling.steps, &RULES, audit);
        return;
    }
    audit->incomplete = tiling.strategy == MATMUL_BASE_ONLY || !matmul_is_basic_template(&mm);
    tl_matmul_audit_l0(&mm, tl_matmul_sum_bytes(task, mm.mx), &RULES, audit);
    if (tiling.strategy == MATMUL_NO_PLAN) {
        TL_REPORT(
            audit, &tl_matmul_no_progress,
            "beside the operand in l1, the search found no block for the other (single_k {}, "
            "base_k {}, l1_size {}), so stepM and stepN are 0, and the kernel divides by them",
            mm.k, mm.base_k, mm.l1_size);
    }
    if (matmul_has_budget(&mm, &tiling)) {
        tl_matmul_audit_l1(&mm, tiling.steps, &RULES, audit);
        audit_preconditions(&mm, &tiling, audit);
    }
}
