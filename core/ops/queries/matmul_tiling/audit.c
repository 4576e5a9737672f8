/*
 * The faults of a plan. The vendor plans for template mdl unless told otherwise, while kernels are
 * norm unless told otherwise. So without the attr template the kernel is unknown: a fault is
 * reported if both have it, and the audit is incomplete if only one has.
 */
#include "query.h"

TL_DEFINE_FINDING(matmul_query, depth_mismatch, MATMUL_DEPTH_MISMATCH_TITLE,
                  "Use template norm, or a lower l1_size");
TL_DEFINE_FINDING(matmul_query, l0a_overflow, MATMUL_L0A_OVERFLOW_TITLE, "Keep A in gm");
TL_DEFINE_FINDING(matmul_query, l0b_overflow, MATMUL_L0B_OVERFLOW_TITLE, "Keep B in gm");
TL_DEFINE_FINDING(matmul_query, l0c_overflow, MATMUL_L0C_OVERFLOW_TITLE,
                  "Use schedule inner_product, or fix a smaller base_m and base_n");
TL_DEFINE_FINDING(matmul_query, l1_overflow, MATMUL_L1_OVERFLOW_TITLE,
                  "Lower l1_size, or keep large operands in gm");
TL_DEFINE_FINDING(matmul_query, outer_product_invalid, MATMUL_OUTER_PRODUCT_INVALID_TITLE,
                  "Use schedule inner_product, or template norm");
TL_DEFINE_FINDING(matmul_query, step_conflict, MATMUL_STEP_CONFLICT_TITLE,
                  "Use template norm, or a lower l1_size");
TL_DEFINE_FINDING(matmul_query, work_uncovered, "There are more parts than cores",
                  "Leave out split_k");

static const matmul_findings RULES = {
    &tl_matmul_query_l0a_overflow, &tl_matmul_query_l0b_overflow,   &tl_matmul_query_l0c_overflow,
    &tl_matmul_query_l1_overflow,  &tl_matmul_query_depth_mismatch, &tl_matmul_query_step_conflict,
};

static matmul_operand operand_of(const tl_task *task, int side, int64_t extent, int64_t base) {
    return (matmul_operand){
        .extent = extent,
        .base = base,
        .least_width = 1,
        .k_innermost = tl_attr_integer(task, QUERY_A_TRANSPOSED + side) == (side == MATMUL_B),
        .position = (tl_matmul_position)tl_attr_integer(task, QUERY_A_POSITION + side),
    };
}

void tl_matmul_query_kernel(const tl_task *task, const tl_cube_tiling *tiling, matmul *mm,
                            matmul_steps steps[MATMUL_SIDES]) {
    tl_dtype bias_dtype = (tl_dtype)tl_attr_integer(task, QUERY_BIAS_DTYPE);
    *mm = (matmul){
        .chip = query_info_of(&task->info),
        .sides = {operand_of(task, MATMUL_A, tiling->singleCoreM, tiling->baseM),
                  operand_of(task, MATMUL_B, tiling->singleCoreN, tiling->baseN)},
        .k = tiling->singleCoreK,
        .base_k = tiling->baseK,
        .bits = tl_dtype_bits((tl_dtype)tl_attr_integer(task, QUERY_A_DTYPE)),
        .bias_bytes = tiling->isBias ? tl_dtype_bits(bias_dtype) / 8 : 0,
        .c_dtype = (tl_dtype)tl_attr_integer(task, QUERY_C_DTYPE),
        .outer_product = tl_attr_integer(task, QUERY_SCHEDULE) == MATMUL_OUTER_PRODUCT,
        .kernel = matmul_is_given(task, QUERY_TEMPLATE)
                      ? (matmul_template)tl_attr_integer(task, QUERY_TEMPLATE)
                      : MATMUL_NORM,
    };
    tl_matmul_derive_sizes(mm);
    steps[MATMUL_A] =
        (matmul_steps){.width = tiling->stepM, .length = tiling->stepKa, .depth = tiling->depthA1};
    steps[MATMUL_B] =
        (matmul_steps){.width = tiling->stepN, .length = tiling->stepKb, .depth = tiling->depthB1};
}

static void audit_split(const tl_task *task, const tl_plan *plan, const tl_cube_tiling *tiling,
                        tl_audit *audit) {
    if (matmul_attr_or_zero(task, QUERY_SPLIT_K) == 0) {
        return;
    }
    tl_matmul_problem asked = tl_matmul_query_problem(task);
    const int64_t *split = plan->core_split;
    if (tl_matmul_is_splitting(&asked) && split[0] * split[1] * split[2] > tiling->usedCoreNum) {
        TL_REPORT(audit, &tl_matmul_query_work_uncovered,
                  "singleCoreK is {} of {}, which makes {} x {} x {} parts, but usedCoreNum is {}",
                  tiling->singleCoreK, asked.k, split[0], split[1], split[2], tiling->usedCoreNum);
    }
}

static void audit_template(const matmul *mm, const matmul_steps *steps, int64_t order,
                           tl_audit *audit) {
    const tl_rule *invalid = &tl_matmul_query_outer_product_invalid;
    tl_matmul_audit_l1(mm, steps, &RULES, audit);
    if (mm->kernel != MATMUL_MDL) {
        return;
    }
    tl_matmul_audit_blocks(mm, steps, &RULES, audit);
    if (mm->outer_product && mm->chip.arch == TL_ARCH_310P) {
        TL_REPORT(audit, invalid, "template mdl has no outer_product on this chip");
    } else if (mm->outer_product) {
        tl_matmul_audit_pair(steps, order == 0 ? MATMUL_B : MATMUL_A, invalid, audit);
    }
}

static void audit_either_template(matmul *mm, const matmul_steps *steps, int64_t order,
                                  tl_audit *audit) {
    tl_audit as_norm = {0};
    tl_audit as_mdl = {0};
    audit_template(mm, steps, order, &as_norm);
    mm->kernel = MATMUL_MDL;
    audit_template(mm, steps, order, &as_mdl);
    /* An overflow of L1 is the only fault that norm can have. */
    bool both_overflow = as_norm.findings.count > 0 &&
                         query_has_finding(&as_mdl.findings, &tl_matmul_query_l1_overflow);
    if (both_overflow) {
        mm->kernel = MATMUL_NORM;
        tl_matmul_audit_l1(mm, steps, &RULES, audit);
    }
    audit->incomplete = as_norm.findings.count + as_mdl.findings.count > (both_overflow ? 2 : 0);
}

/* The findings judge one tile, but the search may ask for two where an overridden L0 holds one. */
static bool only_copies_overflow(const matmul_operand *operand, int64_t copies, int64_t capacity) {
    return operand->tile_bytes <= capacity && copies * operand->tile_bytes > capacity;
}

void tl_matmul_query_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit) {
    tl_cube_tiling tiling = tl_cube_tiling_of(plan);
    matmul mm;
    matmul_steps steps[MATMUL_SIDES];
    tl_matmul_query_kernel(task, &tiling, &mm, steps);
    tl_matmul_audit_l0(&mm, QUERY_SUM_BYTES, &RULES, audit);
    audit_split(task, plan, &tiling, audit);
    if (query_is_batched(task)) {
        audit->incomplete = true;
    } else if (matmul_is_given(task, QUERY_TEMPLATE)) {
        audit_template(&mm, steps, tiling.iterateOrder, audit);
    } else {
        audit_either_template(&mm, steps, tiling.iterateOrder, audit);
    }
    if (only_copies_overflow(&mm.sides[MATMUL_A], tiling.dbL0A, mm.chip.l0a_size) ||
        only_copies_overflow(&mm.sides[MATMUL_B], tiling.dbL0B, mm.chip.l0b_size)) {
        audit->incomplete = true;
    }
}
