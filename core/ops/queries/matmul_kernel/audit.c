/* The memories that a tiling overruns, and the demands of the kernel that it breaks. */
#include "kernel.h"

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

void tl_matmul_audit_l0(const matmul *mm, int64_t sum_bytes, const matmul_findings *rules,
                        tl_audit *audit) {
    audit_tile(mm, MATMUL_A, mm->chip.l0a_size, rules->l0a_overflow, audit);
    audit_tile(mm, MATMUL_B, mm->chip.l0b_size, rules->l0b_overflow, audit);
    tl_memory_buffer c = tl_matmul_accumulators(mm, sum_bytes);
    if (c.count * c.bytes > mm->chip.l0c_size) {
        TL_REPORT(audit, rules->l0c_overflow,
                  "the sums of {} of C, {} by {}, take {} bytes, but L0C has {}",
                  tl_show_count(c.count, "tile"), mm->sides[MATMUL_A].base,
                  mm->sides[MATMUL_B].base, c.count * c.bytes, mm->chip.l0c_size);
    }
}

void tl_matmul_audit_l1(const matmul *mm, const matmul_steps *steps, const matmul_findings *rules,
                        tl_audit *audit) {
    tl_memory l1;
    l1.used = l1.buffer_count = 0;
    tl_matmul_l1_budget(mm, steps, &l1);
    if (l1.used <= mm->chip.l1_size) {
        return;
    }
    TL_REPORT(audit, rules->l1_overflow, "the buffers take {} bytes, but L1 has {}", l1.used,
              mm->chip.l1_size);
    for (int i = 0; i < l1.buffer_count && audit->describing; i++) {
        const tl_memory_buffer *buffer = &l1.buffers[i];
        TL_PRINT(&audit->message, "{} {} for {}", i == 0 ? ":" : ",", buffer->count * buffer->bytes,
                 buffer->name);
    }
}

static void audit_block(const matmul *mm, const matmul_steps *steps, int side,
                        const matmul_findings *rules, tl_audit *audit) {
    int64_t tiles = matmul_block_tiles(steps);
    if (steps->depth != tiles && steps->depth != 2 * tiles) {
        TL_REPORT(audit, rules->depth_mismatch,
                  "{} is {}, but template mdl holds one or two blocks of {} * {} = {} tiles",
                  NAMES[side].depth, steps->depth, NAMES[side].width, NAMES[side].length, tiles);
    }
    if (steps->width > 1 && steps->length < mm->k_tiles) {
        TL_REPORT(audit, rules->step_conflict,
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
static void audit_nesting(const matmul *mm, const matmul_steps *steps, const matmul_findings *rules,
                          tl_audit *audit) {
    const matmul_steps *a = &steps[MATMUL_A];
    const matmul_steps *b = &steps[MATMUL_B];
    if (!one_divides_the_other(matmul_loads(mm, a), matmul_loads(mm, b))) {
        TL_REPORT(audit, rules->step_conflict,
                  "with stepKa {} and stepKb {}, a pass over K takes {} loads of A and {} of B, "
                  "but template mdl needs one count to divide the other",
                  a->length, b->length, matmul_loads(mm, a), matmul_loads(mm, b));
    }
    if (tl_max(a->length, b->length) < mm->k_tiles &&
        !one_divides_the_other(a->length, b->length)) {
        TL_REPORT(audit, rules->step_conflict,
                  "neither of stepKa {} and stepKb {} divides the other, so a block of one operand "
                  "straddles two blocks of the other",
                  a->length, b->length);
    }
}

void tl_matmul_audit_blocks(const matmul *mm, const matmul_steps *steps,
                            const matmul_findings *rules, tl_audit *audit) {
    audit_block(mm, &steps[MATMUL_A], MATMUL_A, rules, audit);
    audit_block(mm, &steps[MATMUL_B], MATMUL_B, rules, audit);
    audit_nesting(mm, steps, rules, audit);
}

void tl_matmul_audit_pair(const matmul_steps *steps, int side, const tl_rule *invalid,
                          tl_audit *audit) {
    if (steps[side].width == 1) {
        TL_REPORT(audit, invalid,
                  "with this iterate_order, outer_product works on two tiles of {} at once, "
                  "but {} is 1",
                  matmul_side_name(side), NAMES[side].width);
    }
}
