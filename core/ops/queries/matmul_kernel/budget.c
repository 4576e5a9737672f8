/* What the kernel allocates for a plan. The audit and the explanation both rest on it. */
#include "kernel.h"

enum { MX_K_MULTIPLE = 2 * MATMUL_SCALE_GROUP };

/* The names of a matrix's buffer, by tl_matmul_position. */
#define NAMES(tiles, matrix)                                                                       \
    { tiles, matrix " from UB", "the caller's " matrix }
static const char *const OPERAND_NAMES[][3] = {NAMES("A tiles", "A"), NAMES("B tiles", "B")};
static const char *const SCALE_NAMES[][3] = {NAMES("A scales", "A scales"),
                                             NAMES("B scales", "B scales")};
static const char *const BIAS_NAMES[] = NAMES("bias", "bias");

void tl_matmul_derive_sizes(matmul *mm) {
    mm->granule = INT64_C(8) * TL_BLOCK_BYTES / mm->bits;
    mm->k_tiles = tl_ceil_div(mm->k, mm->base_k);
    mm->k_granules = tl_ceil_div(mm->k, mm->granule);
    mm->tile_granules = mm->base_k / mm->granule;
    for (matmul_operand *side = mm->sides; side < mm->sides + MATMUL_SIDES; side++) {
        side->tiles = tl_ceil_div(side->extent, side->base);
        side->tile_bytes = TL_BLOCK_BYTES * mm->tile_granules * side->base;
    }
}

tl_matmul_position tl_matmul_source(const matmul *mm, tl_matmul_position position) {
    return position == TL_MATMUL_IN_UB && mm->chip.arch != TL_ARCH_950 ? TL_MATMUL_IN_GM : position;
}

/* Template norm ignores the steps of a matmul that it knows to be a single tile. */
static bool is_single_tile(const matmul *mm) {
    return mm->kernel == MATMUL_NORM && mm->shape_compiled_in && mm->k_tiles == 1 &&
           mm->sides[MATMUL_A].tiles == 1 && mm->sides[MATMUL_B].tiles == 1;
}

static int64_t tile_slots(const matmul *mm, const matmul_steps *steps) {
    if (mm->kernel == MATMUL_MDL) {
        return matmul_copies(steps) * matmul_block_tiles(steps);
    }
    return is_single_tile(mm) ? 1 : steps->depth;
}

static int64_t ub_operand_bytes(const matmul *mm, int side) {
    int64_t row_multiple = matmul_row_multiple(mm, side);
    int64_t k_multiple = mm->mx ? MX_K_MULTIPLE : mm->granule;
    if (side == MATMUL_B && mm->bits == 32) {
        row_multiple = mm->granule;
        k_multiple = MATMUL_FRACTAL;
    }
    return tl_round_up(mm->sides[side].extent, row_multiple) * tl_round_up(mm->k, k_multiple) *
           mm->bits / 8;
}

int64_t tl_matmul_ub_scale_bytes(const matmul *mm, int side) {
    return matmul_padded_elements(side, mm->sides[side].extent,
                                  tl_ceil_div(mm->k, MATMUL_SCALE_GROUP));
}

/* Each add_ function returns the bytes that are the caller's own. */

static int64_t add_operand(const matmul *mm, const matmul_steps *steps, int side, tl_memory *l1) {
    tl_matmul_position source = tl_matmul_source(mm, mm->sides[side].position);
    const char *name = OPERAND_NAMES[side][source];
    int64_t callers = 0;
    if (source == TL_MATMUL_IN_GM) {
        tl_add_buffer(l1, name, tile_slots(mm, steps), matmul_padded_tile_bytes(mm, side));
    } else if (source == TL_MATMUL_IN_UB) {
        tl_add_buffer(l1, name, 1, ub_operand_bytes(mm, side));
    } else if (mm->shape_compiled_in) {
        /* Otherwise only the caller knows how much of it is there at a time. */
        callers = tl_ceil_div(mm->sides[side].extent * mm->k * mm->bits, 8);
        tl_add_buffer(l1, name, 1, callers);
    }
    return callers;
}

static int64_t add_scales(const matmul *mm, const matmul_steps *steps, int side, tl_memory *l1) {
    tl_matmul_position source = mm->sides[side].scale_position;
    const char *name = SCALE_NAMES[side][source];
    int64_t callers = 0;
    if (source == TL_MATMUL_IN_GM) {
        int64_t factor = is_single_tile(mm) ? 1 : steps->scale_length * steps->scale_width;
        tl_add_buffer(l1, name, tile_slots(mm, steps) * factor, matmul_tile_scales(mm, side));
    } else if (source == TL_MATMUL_IN_UB) {
        tl_add_buffer(l1, name, 1, tl_matmul_ub_scale_bytes(mm, side));
    } else {
        callers = mm->sides[side].extent * matmul_scales_per_row(mm);
        tl_add_buffer(l1, name, 1, callers);
    }
    return callers;
}

static int64_t add_bias(const matmul *mm, tl_memory *l1) {
    const matmul_operand *b = &mm->sides[MATMUL_B];
    tl_matmul_position source = tl_matmul_source(mm, mm->bias_position);
    int64_t whole = b->extent * mm->bias_bytes;
    if (source == TL_MATMUL_IN_UB) {
        tl_add_buffer(l1, BIAS_NAMES[source], 1, tl_whole_blocks(whole));
        return 0;
    }
    /* The kernel keeps its tiles of the bias even beside the caller's. */
    int64_t callers = source == TL_MATMUL_IN_L1 ? whole : 0;
    tl_add_buffer(l1, BIAS_NAMES[TL_MATMUL_IN_GM], b->least_width, b->base * mm->bias_bytes);
    tl_add_buffer(l1, BIAS_NAMES[TL_MATMUL_IN_L1], 1, callers);
    return callers;
}

/* The dtypes decide this, not the attr quant_vector. */
static bool scales_output(const matmul *mm) {
    return !mm->mx && (mm->c_dtype == TL_INT8 || (mm->bits <= 8 && mm->c_dtype != TL_INT32));
}

int64_t tl_matmul_l1_budget(const matmul *mm, const matmul_steps *steps, tl_memory *l1) {
    int64_t callers = 0;
    for (int side = 0; side < MATMUL_SIDES; side++) {
        callers += add_operand(mm, &steps[side], side, l1);
    }
    for (int side = 0; side < MATMUL_SIDES && mm->mx; side++) {
        callers += add_scales(mm, &steps[side], side, l1);
    }
    if (mm->chip.arch == TL_ARCH_310P) {
        return callers; /* it keeps the bias and the output's scales in UB */
    }
    callers += add_bias(mm, l1);
    if (scales_output(mm)) {
        tl_add_buffer(l1, "output scales", 1, mm->sides[MATMUL_B].base * MATMUL_QUANT_BYTES);
    }
    return callers;
}

tl_memory_buffer tl_matmul_accumulators(const matmul *mm, int64_t sum_bytes) {
    return (tl_memory_buffer){"C tiles", mm->outer_product ? 2 : 1,
                              mm->sides[MATMUL_A].base * mm->sides[MATMUL_B].base * sum_bytes};
}
