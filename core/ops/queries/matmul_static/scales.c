/*
 * The scale factors of an MX matmul. Scales are 32 times fewer than elements, so loading them at
 * their operand's pace would make many tiny transfers. A block of scales therefore covers several
 * blocks of its operand: first along K, and sideways only once it spans all of K.
 *
 * The vendor's estimate of L1 is pessimistic. It pads B's scales to 32 along K for every tile, and
 * counts a matrix in UB whole for every tile.
 */
#include "matmul.h"

TL_DEFINE_REFUSAL(scale_overflow, "The vendor's estimate of L1 overflows");

enum {
    MOST_FACTOR = 127, /* mxTypePara has 7 bits for each */
    SPARE_SHARES = 4,  /* two sides, each in two copies */
    PADDING = 32,
};

static int64_t operand_bytes_per_tile(const matmul *mm, int side) {
    switch (mm->sides[side].position) {
    case TL_MATMUL_IN_GM:
        return matmul_padded_tile_bytes(mm, side);
    case TL_MATMUL_IN_UB:
        return matmul_padded_elements(side, mm->sides[side].extent, mm->k) * mm->bits / 8;
    default:
        return 0;
    }
}

static int64_t scale_bytes_per_tile(const matmul *mm, int side) {
    const matmul_operand *operand = &mm->sides[side];
    if (operand->scale_position != TL_MATMUL_IN_GM) {
        return operand->scale_position == TL_MATMUL_IN_UB ? tl_matmul_ub_scale_bytes(mm, side) : 0;
    }
    int64_t along_k = mm->base_k / MATMUL_SCALE_GROUP;
    if (side == MATMUL_A) {
        return tl_round_up(operand->base, PADDING) * along_k;
    }
    return tl_round_up(along_k, PADDING) *
           (mm->scale_b_transposed ? operand->base : tl_round_up(operand->base, PADDING));
}

/*
 * The vendor adds and subtracts these sizes as unsigned 32-bit numbers. An estimate above l1_size
 * thus leaves almost 4 GiB to spare, and less L1 can give larger factors.
 */
static int64_t wrapped(int64_t bytes) {
    return (uint32_t)bytes;
}

static bool add_term(int64_t *sum, int64_t term, const char *what, int side, tl_problem *problem) {
    *sum = wrapped(*sum + term);
    return term <= INT32_MAX ||
           TL_REFUSE(problem, &tl_scale_overflow, tl_at("attrs"),
                     "the vendor estimates {} bytes of L1 for {}{}, but its arithmetic holds at "
                     "most {}; use smaller blocks, or keep the matrix in gm, as one in ub is "
                     "counted whole for every tile",
                     term, what, matmul_side_name(side), INT32_MAX);
}

static bool estimate(const matmul *mm, const matmul_steps *steps, int64_t *bytes,
                     tl_problem *problem) {
    *bytes = mm->sides[MATMUL_B].base * mm->bias_bytes;
    for (int side = 0; side < MATMUL_SIDES; side++) {
        const matmul_steps *own = &steps[side];
        int64_t tiles = matmul_copies(own) * matmul_block_tiles(own);
        int64_t scale_tiles = tiles * own->scale_length * own->scale_width;
        if (!add_term(bytes, tiles * operand_bytes_per_tile(mm, side), "", side, problem) ||
            !add_term(bytes, scale_tiles * scale_bytes_per_tile(mm, side), "the scales of ", side,
                      problem)) {
            return false;
        }
    }
    return true;
}

/* Returns the bytes of the scales of one operand block. */
static int64_t choose_factors(const matmul *mm, int side, int64_t spare, matmul_steps *steps) {
    const matmul_operand *operand = &mm->sides[side];
    if (operand->scale_position == TL_MATMUL_IN_L1) {
        return tl_round_up(operand->extent, PADDING) * matmul_scales_per_row(mm);
    }
    int64_t block_bytes = matmul_block_tiles(steps) * scale_bytes_per_tile(mm, side);
    int64_t blocks_along_k = matmul_loads(mm, steps);
    assert(block_bytes > 0 && blocks_along_k > 0);
    steps->scale_length = tl_min(spare / block_bytes + 1, tl_min(blocks_along_k, MOST_FACTOR));
    if (steps->scale_length == blocks_along_k) {
        int64_t room = spare / (blocks_along_k * block_bytes);
        int64_t blocks_across = tl_ceil_div(operand->tiles, steps->width);
        steps->scale_width = tl_max(1, tl_min(room, tl_min(blocks_across, MOST_FACTOR)));
    }
    return block_bytes;
}

bool tl_matmul_size_scales(const matmul *mm, matmul_steps steps[MATMUL_SIDES],
                           matmul_scales *scales, tl_problem *problem) {
    /* The factors start as 1. Once this estimate has passed, the second fits 64 bits. */
    int64_t least = 0;
    if (!estimate(mm, steps, &least, problem)) {
        return false;
    }
    int64_t spare = wrapped(mm->l1_size - least) / SPARE_SHARES;
    for (int side = 0; side < MATMUL_SIDES; side++) {
        scales->block_bytes[side] = choose_factors(mm, side, spare, &steps[side]);
    }
    return estimate(mm, steps, &scales->used, problem);
}
