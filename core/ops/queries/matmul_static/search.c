/*
 * The search for the operands' L1 blocks. It prefers to keep both operands whole in L1, then A,
 * then B, and streams both only as a last resort. It never compares the traffic of those four.
 *
 * Its prices are the vendor's, and only roughly what the kernel allocates. So a plan that "fits"
 * here can overflow L1, which is for the audit to find.
 */
#include "matmul.h"

enum {
    /* A load from global memory is worth its overhead from this size, or this many transfers. */
    WORTHWHILE_GRANULES = 512,
    WORTHWHILE_TRANSFERS = 32,
};

/*
 * The vendor divides the free bytes as an unsigned 32-bit number, so a deficit counts as room for
 * almost anything. That is how a search that is short of L1 can end with the largest blocks.
 */
static int64_t wrapping_room(int64_t free_bytes, int64_t unit) {
    assert(unit > 0);
    return (uint32_t)free_bytes / unit;
}

/* ---- Prices ---- */

static int64_t held_tiles(const matmul *mm, const matmul_block *block) {
    return block->copies * block->width * tl_ceil_div(block->granules, mm->tile_granules);
}

static int64_t price_by_position(tl_matmul_position position, int64_t streamed, int64_t whole) {
    if (position == TL_MATMUL_IN_L1) {
        return 0; /* the caller's own buffer */
    }
    return position == TL_MATMUL_IN_UB ? whole : streamed;
}

static int64_t operand_price(const matmul *mm, const matmul_block *blocks, int side) {
    const matmul_operand *operand = &mm->sides[side];
    return price_by_position(operand->position, held_tiles(mm, &blocks[side]) * operand->tile_bytes,
                             matmul_whole_bytes(mm, side));
}

static int64_t scale_price(const matmul *mm, const matmul_block *blocks, int side) {
    const matmul_operand *operand = &mm->sides[side];
    return price_by_position(operand->scale_position,
                             held_tiles(mm, &blocks[side]) * matmul_tile_scales(mm, side),
                             operand->extent * matmul_scales_per_row(mm));
}

/* The vendor prices a 4-byte bias element at 8 bytes, and a 2-byte one at 1. */
int64_t tl_matmul_bias_price(const matmul *mm, const matmul_block *b) {
    if (mm->bias_bytes == 0 || mm->bias_position == TL_MATMUL_IN_L1) {
        return 0;
    }
    return b->copies * b->width * mm->sides[MATMUL_B].base * (mm->bias_bytes == 4 ? 8 : 1);
}

int64_t tl_matmul_quant_price(const matmul *mm, int64_t tiles) {
    return mm->quant_vector ? tiles * mm->sides[MATMUL_B].base * MATMUL_QUANT_BYTES : 0;
}

static int64_t vectors_price(const matmul *mm, const matmul_block *blocks) {
    const matmul_block *b = &blocks[MATMUL_B];
    return tl_matmul_bias_price(mm, b) + tl_matmul_quant_price(mm, b->width);
}

static bool fits(const matmul *mm, const matmul_block *blocks) {
    int64_t price = vectors_price(mm, blocks);
    for (int side = 0; side < MATMUL_SIDES; side++) {
        price += operand_price(mm, blocks, side) + (mm->mx ? scale_price(mm, blocks, side) : 0);
    }
    return price <= mm->l1_size;
}

/* What a block grows by when it gets one tile longer. */
static int64_t lengthening_price(const matmul *mm, const matmul_block *block, int side) {
    return block->copies * block->width * mm->sides[side].tile_bytes;
}

/* What a block grows by when it gets one tile wider. */
static int64_t widening_price(const matmul *mm, const matmul_block *block, int side) {
    /* A float32 K that is innermost in neither operand is held in whole fractals. */
    bool padded =
        mm->bits == 32 && !mm->sides[MATMUL_A].k_innermost && !mm->sides[MATMUL_B].k_innermost;
    int64_t granules = block->copies * tl_round_up(block->granules, padded ? 2 : 1);
    int64_t bias_granules = side == MATMUL_B ? mm->bias_bytes / 2 : 0;
    return TL_BLOCK_BYTES * mm->sides[side].base * (granules + bias_granules);
}

/* ---- Blocks ---- */

static matmul_block whole_block(const matmul *mm, int side) {
    return (matmul_block){mm->sides[side].tiles, mm->k_tiles * mm->tile_granules, 1};
}

static matmul_block least_block(const matmul *mm, int side) {
    return (matmul_block){mm->sides[side].least_width, mm->tile_granules, 1};
}

/* A longer streamed block would take L1 without making its load more efficient. */
static int64_t worthwhile_length(const matmul *mm, int side) {
    int64_t granules = mm->tile_granules;
    int64_t b_transfers = mm->sides[MATMUL_B].base == MATMUL_FRACTAL ? 1 : granules;
    int64_t a_transfers = granules == 1 ? 1 : mm->sides[MATMUL_A].base / MATMUL_FRACTAL;
    return tl_max(tl_ceil_div(WORTHWHILE_GRANULES, mm->sides[side].base * granules),
                  WORTHWHILE_TRANSFERS / (a_transfers + b_transfers));
}

/* The granules of the longest block of at most `tiles` that cuts K evenly; 0 if K has no tile. */
static int64_t even_length(const matmul *mm, int64_t tiles) {
    int64_t whole_tiles = mm->k_granules / mm->tile_granules;
    return mm->tile_granules * tl_matmul_largest_divisor(mm->k_tiles, tl_min(tiles, whole_tiles));
}

static int64_t even_length_or_one_tile(const matmul *mm, int64_t tiles) {
    return tl_max(even_length(mm, tiles), mm->tile_granules);
}

static bool spans_k(const matmul *mm, const matmul_block *block) {
    return block->granules >= mm->k_granules;
}

/* ---- One operand stays in L1, and the other streams ---- */

static bool keep_one(const matmul *mm, int kept, matmul_block *blocks) {
    int side = matmul_other(kept);
    const matmul_operand *operand = &mm->sides[side];
    matmul_block *streamed = &blocks[side];
    blocks[kept] = whole_block(mm, kept);
    *streamed = least_block(mm, side);
    if (operand->position == TL_MATMUL_IN_L1 || !fits(mm, blocks)) {
        return false;
    }
    streamed->copies = 2;
    streamed->copies = fits(mm, blocks) ? 2 : 1;

    int64_t rest = mm->l1_size;
    if (mm->sides[kept].position != TL_MATMUL_IN_L1) {
        rest -= held_tiles(mm, &blocks[kept]) * mm->sides[kept].tile_bytes;
    }
    int64_t room =
        wrapping_room(rest - vectors_price(mm, blocks), lengthening_price(mm, streamed, side));
    streamed->granules = even_length(mm, tl_min(room, worthwhile_length(mm, side)));
    if (streamed->granules != mm->k_granules) {
        return streamed->granules > 0;
    }

    /* B's widening price includes its bias. The quant vector is forgotten on both sides. */
    rest -= side == MATMUL_A ? tl_matmul_bias_price(mm, &blocks[MATMUL_B]) : 0;
    streamed->width = tl_matmul_largest_divisor(
        operand->tiles, wrapping_room(rest, widening_price(mm, streamed, side)));
    if (streamed->width * operand->base == operand->extent) {
        streamed->copies = 1; /* there is no next block to load */
    }
    return streamed->width > 0;
}

/* ---- Both operands stream ---- */

static bool fits_with_b_length(const matmul *mm, const matmul_block *blocks, int64_t granules) {
    matmul_block trial[] = {blocks[MATMUL_A], blocks[MATMUL_B]};
    trial[MATMUL_B].granules = granules;
    return fits(mm, trial);
}

/* B gives up its second copy before A does. */
static void try_copies(const matmul *mm, matmul_block *blocks, int64_t b_granules) {
    blocks[MATMUL_A].copies = blocks[MATMUL_B].copies = 2;
    for (int side = MATMUL_B; side >= 0 && !fits_with_b_length(mm, blocks, b_granules); side--) {
        blocks[side].copies = 1;
    }
}

static void choose_copies(const matmul *mm, matmul_block *blocks) {
    const matmul_operand *a = &mm->sides[MATMUL_A];
    try_copies(mm, blocks, tl_max(mm->tile_granules, 2));
    if (mm->tile_granules == 1 && tl_round_up(a->extent, MATMUL_FRACTAL) != a->base &&
        !fits_with_b_length(mm, blocks, mm->k_granules)) {
        try_copies(mm, blocks, 1);
    }
}

/* The tiles along K that one side has room for, beside the other side's present block. */
static int64_t room_to_lengthen(const matmul *mm, int64_t free_bytes, const matmul_block *blocks,
                                int side) {
    return wrapping_room(free_bytes - operand_price(mm, blocks, matmul_other(side)),
                         lengthening_price(mm, &blocks[side], side));
}

static void lengthen_in_turn(const matmul *mm, int64_t free_bytes, matmul_block *blocks,
                             int leader) {
    int follower = matmul_other(leader);
    blocks[leader].granules =
        even_length_or_one_tile(mm, room_to_lengthen(mm, free_bytes, blocks, leader));
    free_bytes -= held_tiles(mm, &blocks[leader]) * mm->sides[leader].tile_bytes;
    /* The vendor's price has this square too many, which tends to leave the follower one tile. */
    int64_t surcharge = mm->tile_granules * mm->tile_granules;
    int64_t room =
        wrapping_room(free_bytes, lengthening_price(mm, &blocks[follower], follower) * surcharge);
    blocks[follower].granules =
        even_length_or_one_tile(mm, tl_min(room, worthwhile_length(mm, follower)));
}

static void lengthen_jointly(const matmul *mm, int64_t free_bytes, matmul_block *blocks) {
    matmul_block *a = &blocks[MATMUL_A];
    matmul_block *b = &blocks[MATMUL_B];
    if (fits_with_b_length(mm, blocks, mm->k_granules)) {
        b->granules = mm->k_granules;
        /* The vendor limits this length by A's tiles along M. */
        int64_t room = room_to_lengthen(mm, free_bytes, blocks, MATMUL_A);
        a->granules = even_length_or_one_tile(mm, tl_min(room, mm->sides[MATMUL_A].tiles));
        return;
    }
    int64_t room = free_bytes / (a->copies * mm->sides[MATMUL_A].tile_bytes +
                                 b->copies * mm->sides[MATMUL_B].tile_bytes);
    int64_t worthwhile = tl_max(worthwhile_length(mm, MATMUL_A), worthwhile_length(mm, MATMUL_B));
    a->granules = b->granules = even_length(mm, tl_min(room, worthwhile));
}

/* An operand whose K is innermost gains most from a long block, so it is served first. */
static void choose_lengths(const matmul *mm, int64_t free_bytes, matmul_block *blocks) {
    const matmul_operand *a = &mm->sides[MATMUL_A];
    const matmul_operand *b = &mm->sides[MATMUL_B];
    if (!a->k_innermost && !b->k_innermost) {
        lengthen_jointly(mm, free_bytes, blocks);
    } else {
        bool a_leads = a->k_innermost && (!b->k_innermost || a->base > b->base);
        lengthen_in_turn(mm, free_bytes, blocks, a_leads ? MATMUL_A : MATMUL_B);
    }
}

/* Widens one side as far as there is room, to a divisor of `tiles`. */
static void widen(const matmul *mm, int64_t free_bytes, matmul_block *blocks, int side,
                  int64_t tiles) {
    int64_t room = wrapping_room(free_bytes - operand_price(mm, blocks, matmul_other(side)),
                                 widening_price(mm, &blocks[side], side));
    blocks[side].width =
        tl_matmul_largest_divisor(tiles, tl_max(1, tl_min(room, mm->sides[side].tiles)));
}

/* In fractal rows: the outer side is loaded once, and the other once for each of its blocks. */
static int64_t traffic(const matmul *mm, const matmul_block *blocks, int outer) {
    int64_t rounds = tl_ceil_div(mm->sides[outer].tiles, blocks[outer].width);
    return tl_ceil_div(mm->sides[outer].extent, MATMUL_FRACTAL) +
           tl_ceil_div(mm->sides[matmul_other(outer)].extent, MATMUL_FRACTAL) * rounds;
}

/* In both orders the vendor ends by fitting B's width to A's tiles, not to its own. */
static void widen_both(const matmul *mm, int64_t free_bytes, matmul_block *blocks) {
    int64_t a_tiles = mm->sides[MATMUL_A].tiles;
    matmul_block a_first[] = {blocks[MATMUL_A], blocks[MATMUL_B]};
    widen(mm, free_bytes, a_first, MATMUL_A, a_tiles);
    widen(mm, free_bytes, a_first, MATMUL_B, a_tiles);

    widen(mm, free_bytes, blocks, MATMUL_B, mm->sides[MATMUL_B].tiles);
    widen(mm, free_bytes, blocks, MATMUL_A, a_tiles);
    blocks[MATMUL_B].width = tl_matmul_largest_divisor(a_tiles, blocks[MATMUL_B].width);

    if (traffic(mm, a_first, MATMUL_A) < traffic(mm, blocks, MATMUL_B)) {
        memcpy(blocks, a_first, sizeof a_first);
    }
}

/* Only a block that spans K can be used again, so only such a block is worth widening. */
static void choose_widths(const matmul *mm, int64_t free_bytes, matmul_block *blocks) {
    if (spans_k(mm, &blocks[MATMUL_A]) && spans_k(mm, &blocks[MATMUL_B])) {
        widen_both(mm, free_bytes, blocks);
        return;
    }
    for (int side = 0; side < MATMUL_SIDES; side++) {
        blocks[side].width = spans_k(mm, &blocks[side]) ? blocks[side].width : 1;
    }
}

static bool refuse_empty_blocks(const matmul *mm, tl_problem *problem) {
    if (mm->k_granules < mm->tile_granules) {
        return TL_REFUSE(problem, &tl_no_l1_plan, tl_at_key("attrs", "base_k"),
                         "base_k is {} and single_k only {}, so with A transposed and B not, the "
                         "vendor's search finds no whole tile along K and divides by zero; lower "
                         "base_k",
                         mm->base_k, mm->k);
    }
    return TL_REFUSE(problem, &tl_no_l1_plan, tl_at("attrs"),
                     "tiles of {} bytes for A and {} for B leave no room for a block in an l1_size "
                     "of {}, so with A transposed and B not, the vendor's search divides by zero; "
                     "use a smaller base tile or a larger l1_size",
                     mm->sides[MATMUL_A].tile_bytes, mm->sides[MATMUL_B].tile_bytes, mm->l1_size);
}

/* The result is never tested for fit. */
static bool stream_both(const matmul *mm, matmul_block *blocks, tl_problem *problem) {
    blocks[MATMUL_A] = least_block(mm, MATMUL_A);
    blocks[MATMUL_B] = least_block(mm, MATMUL_B);
    choose_copies(mm, blocks);
    int64_t free_bytes = mm->l1_size - vectors_price(mm, blocks); /* not updated as B widens */
    choose_lengths(mm, free_bytes, blocks);
    if (blocks[MATMUL_A].granules == 0 || blocks[MATMUL_B].granules == 0) {
        return refuse_empty_blocks(mm, problem);
    }
    tl_matmul_nest(&blocks[MATMUL_A].granules, &blocks[MATMUL_B].granules, mm->k_granules);
    choose_widths(mm, free_bytes, blocks);
    return true;
}

/* ---- The choice ---- */

bool tl_matmul_search(const matmul *mm, matmul_choice *choice, tl_problem *problem) {
    bool a_in_l1 = mm->sides[MATMUL_A].position == TL_MATMUL_IN_L1;
    bool b_in_l1 = mm->sides[MATMUL_B].position == TL_MATMUL_IN_L1;
    matmul_block *blocks = choice->blocks;
    *choice =
        (matmul_choice){MATMUL_BOTH_FULL, {whole_block(mm, MATMUL_A), whole_block(mm, MATMUL_B)}};
    if (a_in_l1 && b_in_l1) {
        blocks[MATMUL_A].width = blocks[MATMUL_B].width = 1;
        return true;
    }
    if (fits(mm, blocks)) {
        return true;
    }
    /* The vendor works out the last resort first, so its failure counts even where it loses. */
    matmul_choice last_resort = {.strategy = MATMUL_NO_PLAN};
    if (!a_in_l1 && !b_in_l1) {
        last_resort.strategy = MATMUL_NEITHER_FULL;
        if (!stream_both(mm, last_resort.blocks, problem)) {
            return false;
        }
    }
    if (keep_one(mm, MATMUL_A, blocks)) {
        choice->strategy = MATMUL_A_FULL;
    } else if (keep_one(mm, MATMUL_B, blocks)) {
        choice->strategy = MATMUL_B_FULL;
    } else {
        *choice = last_resort;
    }
    return true;
}
