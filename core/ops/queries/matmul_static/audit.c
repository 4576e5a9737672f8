/* The faults of a plan: memories that it overruns, and preconditions of the kernel that it breaks.
 */
#include "matmul.h"

TL_DEFINE_FINDING(matmul, depth_mismatch, "A depth is not one or two blocks",
                  "Use schedule inner_product or template norm, or give an l1_shape");
TL_DEFINE_FINDING(matmul, l0a_overflow, "A tile of A does not fit L0A", "Lower base_m or base_k");
TL_DEFINE_FINDING(matmul, l0b_overflow, "A tile of B does not fit L0B", "Lower base_n or base_k");
TL_DEFINE_FINDING(matmul, l0c_overflow, "A tile of C does not fit L0C", "Lower base_m or base_n");
TL_DEFINE_FINDING(
    matmul, l1_overflow, "The buffers do not fit L1",
    "Lower l1_size, the base tile or the blocks that you gave, or keep large matrices in gm");
TL_DEFINE_FINDING(
    matmul, no_progress, TL_NO_PROGRESS_TITLE,
    "Lower base_k to at most single_k, use a smaller base tile, or keep both operands in gm");
TL_DEFINE_FINDING(matmul, outer_product_invalid,
                  "The kernel cannot run this plan as an outer product",
                  "Use schedule inner_product");
TL_DEFINE_FINDING(
    matmul, scale_factors_unset, "The plan has no scale factors",
    "Ask MatmulMxScale for mxTypePara with these steps and depths, or leave out l1_shape");
TL_DEFINE_FINDING(
    matmul, step_conflict, "The kernel cannot walk these blocks",
    "Use template norm, or an l1_shape that is one base tile wide and whose ka and kb are equal");

/* The kernel's names for the steps of each side. */
static const struct {
    const char *width, *length, *depth;
} NAMES[] = {{"stepM", "stepKa", "depthA1"}, {"stepN", "stepKb", "depthB1"}};

static void audit_tile(const matmul *mm, int side, int64_t capacity, const tl_rule *overflow,
                       tl_audit *audit) {
    const matmul_operand *operand = &mm->sides[side];
    if (operand->tile_bytes > capacity) {
        TL_REPORT(audit, overflow, "a tile of {}, {} by {}, takes {} bytes, but L0{} has {}",
                  matmul_side_name(side), operand->base, mm->base_k, operand->tile_bytes,
                  matmul_side_name(side), capacity);
    }
}

static void audit_l0(const tl_task *task, const matmul *mm, tl_audit *audit) {
    audit_tile(mm, MATMUL_A, mm->chip.l0a_size, &tl_matmul_l0a_overflow, audit);
    audit_tile(mm, MATMUL_B, mm->chip.l0b_size, &tl_matmul_l0b_overflow, audit);
    tl_memory_buffer c = tl_matmul_accumulators(task, mm);
    if (c.count * c.bytes > mm->chip.l0c_size) {
        TL_REPORT(audit, &tl_matmul_l0c_overflow,
                  "the sums of {} of C, {} by {}, take {} bytes, but L0C has {}",
                  tl_show_count(c.count, "tile"), mm->sides[MATMUL_A].base,
                  mm->sides[MATMUL_B].base, c.count * c.bytes, mm->chip.l0c_size);
    }
}

void tl_matmul_add_l0_overflows(const tl_task *task, tl_problem *problem) {
    const tl_rule *const overflows[] = {&tl_matmul_l0a_overflow, &tl_matmul_l0b_overflow,
                                        &tl_matmul_l0c_overflow};
    matmul mm = tl_matmul_of(task);
    for (int i = 0; i < TL_COUNT(overflows); i++) {
        char message[TL_MAX_TEXT];
        tl_audit audit = {.wanted = overflows[i], .message = tl_text_in(message, sizeof message)};
        audit_l0(task, &mm, &audit);
        if (message[0] != '\0') {
            TL_ADD_DETAIL(problem, "; {}", message);
        }
    }
}

static void audit_l1(const matmul *mm, const matmul_tiling *tiling, tl_audit *audit) {
    tl_memory l1 = {0};
    tl_matmul_l1_budget(mm, tiling, &l1);
    if (l1.used <= mm->chip.l1_size) {
        return;
    }
    TL_REPORT(audit, &tl_matmul_l1_overflow, "the buffers take {} bytes, but L1 has {}", l1.used,
              mm->chip.l1_size);
    for (int i = 0; i < l1.buffer_count && audit->describing; i++) {
        const tl_memory_buffer *buffer = &l1.buffers[i];
        TL_PRINT(&audit->message, "{} {} for {}", i == 0 ? ":" : ",", buffer->count * buffer->bytes,
                 buffer->name);
    }
}

static void audit_block(const matmul *mm, const matmul_steps *steps, int side, tl_audit *audit) {
    int64_t tiles = matmul_block_tiles(steps);
    if (steps->depth != tiles && steps->depth != 2 * tiles) {
        TL_REPORT(audit, &tl_matmul_depth_mismatch,
                  "{} is {}, but template mdl holds one or two blocks of {} * {} = {} tiles",
                  NAMES[side].depth, steps->depth, NAMES[side].width, NAMES[side].length, tiles);
    }
    if (steps->width > 1 && steps->length < mm->k_tiles) {
        TL_REPORT(audit, &tl_matmul_step_conflict,
                  "{} is {}, but template mdl takes a block wider than one tile only if it spans "
                  "K, and {} is {} of {} tiles",
                  NAMES[side].width, steps->width, NAMES[side].length, steps->length, mm->k_tiles);
    }
}

static bool one_divides_the_other(int64_t a, int64_t b) {
    assert(a > 0 && b > 0);
    return a % b == 0 || b % a == 0;
}

/* The kernel walks the shorter block inside the longer one. */
static void audit_nesting(const matmul *mm, const matmul_steps *steps, tl_audit *audit) {
    const matmul_steps *a = &steps[MATMUL_A];
    const matmul_steps *b = &steps[MATMUL_B];
    if (!one_divides_the_other(matmul_loads(mm, a), matmul_loads(mm, b))) {
        TL_REPORT(audit, &tl_matmul_step_conflict,
                  "with stepKa {} and stepKb {}, a pass over K takes {} loads of A and {} of B, "
                  "but template mdl needs one count to divide the other",
                  a->length, b->length, matmul_loads(mm, a), matmul_loads(mm, b));
    }
    if (tl_max(a->length, b->length) < mm->k_tiles &&
        !one_divides_the_other(a->length, b->length)) {
        TL_REPORT(audit, &tl_matmul_step_conflict,
                  "neither of stepKa {} and stepKb {} divides the other, so a block of one operand "
                  "straddles two blocks of the other",
                  a->length, b->length);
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
    if (mm->order == MATMUL_NO_ORDER) {
        TL_REPORT(audit, invalid, "outer_product needs an iterate_order, m or n");
    }
    for (int side = 0; side < MATMUL_SIDES && !mm->mx; side++) {
        if (steps[side].width < mm->sides[side].least_width) {
            TL_REPORT(audit, invalid,
                      "with this iterate_order, outer_product works on two tiles of {} at once, "
                      "but {} is 1",
                      matmul_side_name(side), NAMES[side].width);
        }
    }
}

static void audit_preconditions(const matmul *mm, const matmul_tiling *tiling, tl_audit *audit) {
    if (mm->kernel == MATMUL_MDL) {
        audit_block(mm, &tiling->steps[MATMUL_A], MATMUL_A, audit);
        audit_block(mm, &tiling->steps[MATMUL_B], MATMUL_B, audit);
        audit_nesting(mm, tiling->steps, audit);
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
        audit_l1(&mm, &tiling, audit);
        return;
    }
    audit->incomplete = tiling.strategy == MATMUL_BASE_ONLY || !matmul_is_basic_template(&mm);
    audit_l0(task, &mm, audit);
    if (tiling.strategy == MATMUL_NO_PLAN) {
        TL_REPORT(
            audit, &tl_matmul_no_progress,
            "beside the operand in l1, the search found no block for the other (single_k {}, "
            "base_k {}, l1_size {}), so stepM and stepN are 0, and the kernel divides by them",
            mm.k, mm.base_k, mm.l1_size);
    }
    if (tl_matmul_has_budget(&mm, &tiling)) {
        audit_l1(&mm, &tiling, audit);
        audit_preconditions(&mm, &tiling, audit);
    }
}
