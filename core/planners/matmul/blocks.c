/*
 * What L1 holds: both operands whole, one whole while the other streams, or neither. Each way
 * yields blocks and a load, the granules that are fetched for each granule of K. The lowest wins.
 *
 * The prices are the vendor's, and only roughly what the kernel allocates.
 */
#include "divisors.h"
#include "search.h"

enum { WORTHWHILE_FRACTALS = 32, WORTHWHILE_MOVES = 32 }; /* of one load from global memory */

typedef struct {
    const mm_gemm *gemm;
    const mm_share *share;
    const mm_tile *tile;
    int64_t tiles[SIDES], k_tiles; /* in the share */
    int64_t most_streamed[SIDES];  /* the K tiles that are worth loading at once */
} block_search;

/* ---- Prices ---- */

/* One tile wide and one granule long, in all copies. */
static int64_t unit_bytes(const block_search *search, const mm_block *blocks, int side) {
    return FRACTAL_BYTES * search->tile->width[side] * blocks[side].copies;
}

/* One tile wide and as long as the block. */
static int64_t column_bytes(const block_search *search, const mm_block *blocks, int side) {
    return unit_bytes(search, blocks, side) *
           mm_paired(&search->gemm->sides[side], blocks[side].length);
}

static int64_t held_columns(const block_search *search, const mm_block *blocks) {
    return GRANULE_ROWS * search->tile->width[SIDE_B] * blocks[SIDE_B].width;
}

static int64_t bias_bytes(const block_search *search, const mm_block *blocks) {
    return held_columns(search, blocks) * blocks[SIDE_B].copies * search->gemm->bias_bytes;
}

static int64_t bias_and_scale_bytes(const block_search *search, const mm_block *blocks) {
    int64_t scale_bytes = search->gemm->problem->quant_vector ? COLUMN_SCALE_BYTES : 0;
    return bias_bytes(search, blocks) + held_columns(search, blocks) * scale_bytes;
}

/* The vendor's mark for a cost that overflows 32 bits. Such a plan neither fits nor overflows. */
enum { NO_PRICE = 0 };

static int64_t price_of(const block_search *search, const mm_block *blocks) {
    const mm_gemm *gemm = search->gemm;
    int64_t price = bias_and_scale_bytes(search, blocks);
    for (int side = 0; side < SIDES; side++) {
        bool doubled =
            gemm->bits == 32 || (gemm->problem->dtype == TL_INT8 && gemm->sides[side].across);
        int64_t cost = blocks[side].width * column_bytes(search, blocks, side) * (doubled ? 2 : 1);
        if (cost > INT32_MAX) {
            return NO_PRICE;
        }
        price += gemm->sides[side].in_l1 ? 0 : cost;
    }
    return price;
}

static bool fits(const block_search *search, const mm_block *blocks) {
    int64_t price = price_of(search, blocks);
    return price != NO_PRICE && price <= search->gemm->l1_size;
}

static bool overflows(const block_search *search, const mm_block *blocks) {
    return price_of(search, blocks) > search->gemm->l1_size;
}

/* ---- Lengths and widths that divide the share ---- */

static int64_t divisor_or_one(int64_t total, int64_t limit) {
    return tl_matmul_largest_divisor(total, tl_max(limit, 1));
}

static int64_t whole_tiles(const block_search *search, int64_t granules) {
    return tl_min(granules, search->share->length) / search->tile->length;
}

/* The K tiles of an operand that streams through `space` bytes. */
static int64_t streamed_tiles(const block_search *search, const mm_block *blocks, int side,
                              int64_t space) {
    int64_t granules = space / unit_bytes(search, blocks, side);
    if (search->gemm->sides[side].pairs_k) {
        granules -= granules & 1;
    }
    return tl_min(whole_tiles(search, granules), search->most_streamed[side]);
}

static int64_t length_of(const block_search *search, int64_t most_tiles) {
    return search->tile->length * divisor_or_one(search->k_tiles, most_tiles);
}

/* ---- Operands that stay ---- */

enum { NO_PLAN = -1 }; /* in place of a load */

static mm_block whole_operand(const block_search *search, int side) {
    return (mm_block){search->tiles[side], search->k_tiles * search->tile->length, 1};
}

static int64_t loaded_once(const block_search *search, int side) {
    return search->gemm->sides[side].in_l1 ? 0 : search->share->width[side];
}

static int64_t keep_both(const block_search *search, mm_block *blocks) {
    const mm_operand *sides = search->gemm->sides;
    blocks[SIDE_A] = whole_operand(search, SIDE_A);
    blocks[SIDE_B] = whole_operand(search, SIDE_B);
    bool held = (sides[SIDE_A].in_l1 && sides[SIDE_B].in_l1) || fits(search, blocks);
    return held ? loaded_once(search, SIDE_A) + loaded_once(search, SIDE_B) : NO_PLAN;
}

/* Widens a streamed block that spans K. One that then holds all needs no second copy. */
static void widen_streamed(const block_search *search, mm_block *blocks, int side, int64_t space) {
    int64_t column = column_bytes(search, blocks, side);
    int64_t tile_width = search->tile->width[side];
    mm_block *block = &blocks[side];
    bool holds_all;
    if (side == SIDE_A) {
        block->width = tl_matmul_largest_divisor(search->tiles[side],
                                                 (space - bias_bytes(search, blocks)) / column);
        holds_all = block->width == search->tiles[side];
    } else {
        /* The vendor prices the bias as a fractal here, and misses a last tile that is partial. */
        column += search->gemm->bias_bytes > 0 ? FRACTAL_BYTES * tile_width : 0;
        block->width = tl_matmul_largest_divisor(search->tiles[side], space / column);
        holds_all = block->width * tile_width == search->share->width[side];
    }
    if (holds_all) {
        block->copies = 1;
    }
}

static int64_t keep_one(const block_search *search, int kept, mm_block *blocks) {
    const mm_gemm *gemm = search->gemm;
    int side = mm_other(kept);
    mm_block *streamed = &blocks[side];
    blocks[kept] = whole_operand(search, kept);
    *streamed = (mm_block){1, search->tile->length, 1};
    if (gemm->sides[side].in_l1 || !fits(search, blocks)) {
        return NO_PLAN;
    }
    streamed->copies = 2;
    if (overflows(search, blocks)) {
        streamed->copies = 1;
    }
    int64_t space = gemm->l1_size;
    if (!gemm->sides[kept].in_l1) {
        space -= blocks[kept].width * column_bytes(search, blocks, kept);
    }
    int64_t most_tiles =
        streamed_tiles(search, blocks, side, space - bias_and_scale_bytes(search, blocks));
    if (most_tiles < 1) {
        return NO_PLAN;
    }
    streamed->length = length_of(search, most_tiles);
    int64_t passes = search->tiles[kept];
    if (streamed->length == search->share->length) {
        widen_streamed(search, blocks, side, space);
        passes = 1;
    }
    return streamed->width == 0 ? NO_PLAN
                                : loaded_once(search, kept) + search->share->width[side] * passes;
}

/* ---- Both operands stream ---- */

static void copies_for(const block_search *search, mm_block *blocks, int64_t b_length) {
    blocks[SIDE_A] = (mm_block){1, search->tile->length, 2};
    blocks[SIDE_B] = (mm_block){1, b_length, 2};
    for (int side = SIDE_B; side >= SIDE_A && overflows(search, blocks); side--) {
        blocks[side].copies = 1;
    }
}

/* The vendor first tries B two granules long, whatever the tile's length. */
static void choose_copies(const block_search *search, mm_block *blocks) {
    const mm_share *share = search->share;
    const mm_tile *tile = search->tile;
    copies_for(search, blocks, 2);
    blocks[SIDE_B].length = share->length;
    if (share->width[SIDE_A] != tile->width[SIDE_A] && share->length > tile->length &&
        overflows(search, blocks)) {
        copies_for(search, blocks, tile->length);
    }
    blocks[SIDE_B].length = tile->length;
}

/*
 * The follower's bytes are multiplied by these: while room is reserved for it, and while its length
 * is chosen. They are meant as its padding, but most contain the tile's length as a stray factor,
 * which keeps the follower short.
 */
typedef struct {
    int64_t reserving, choosing;
} follower_factors;

static follower_factors factors_of(const block_search *search, int follower) {
    const mm_gemm *gemm = search->gemm;
    int64_t length = search->tile->length;
    bool across = gemm->sides[follower].across;
    int64_t factor = 1;
    if (gemm->bits == 32 && (follower == SIDE_B || across)) {
        factor = mm_even(length);
    } else if (gemm->bits <= 8 && follower == SIDE_B && across) {
        factor = length * gemm->granule_elements / GRANULE_ROWS;
    } else if (gemm->bits == 8 && follower == SIDE_A) {
        factor = across ? 2 * length : length;
    } else if (gemm->bits == 4 && follower == SIDE_A && !across) {
        return (follower_factors){1, length};
    }
    return (follower_factors){factor, factor};
}

static void lengthen_in_turn(const block_search *search, mm_block *blocks, int leader,
                             int64_t space) {
    int follower = mm_other(leader);
    follower_factors factors = factors_of(search, follower);
    int64_t leader_unit = unit_bytes(search, blocks, leader);
    int64_t follower_unit = unit_bytes(search, blocks, follower);
    int64_t reserved = search->tile->length * factors.reserving * follower_unit;
    blocks[leader].length =
        length_of(search, whole_tiles(search, (space - reserved) / leader_unit));
    int64_t left = space - blocks[leader].length * leader_unit;
    int64_t tiles = whole_tiles(search, left / (factors.choosing * follower_unit));
    blocks[follower].length = length_of(search, tl_min(tiles, search->most_streamed[follower]));
}

static bool lengthen_jointly(const block_search *search, mm_block *blocks, int64_t space) {
    blocks[SIDE_B].length = search->share->length;
    if (fits(search, blocks)) {
        int64_t left = space - column_bytes(search, blocks, SIDE_B);
        blocks[SIDE_A].length = length_of(search, streamed_tiles(search, blocks, SIDE_A, left));
        return true;
    }
    int64_t unit = unit_bytes(search, blocks, SIDE_A) + unit_bytes(search, blocks, SIDE_B);
    int64_t granules =
        tl_min(tl_round_down(space / unit, search->tile->length), search->share->length);
    if (search->gemm->bits == 32 && mm_even(granules) * unit > space) {
        granules--;
    }
    int64_t tiles = tl_min(granules / search->tile->length,
                           tl_max(search->most_streamed[SIDE_A], search->most_streamed[SIDE_B]));
    blocks[SIDE_A].length = blocks[SIDE_B].length = length_of(search, tiles);
    return tiles > 0;
}

/* An operand whose rows run along K gains most from long blocks, so it is served first. */
static bool choose_lengths(const block_search *search, mm_block *blocks, int64_t space) {
    bool a_across = search->gemm->sides[SIDE_A].across;
    bool b_across = search->gemm->sides[SIDE_B].across;
    if (search->tile->length == search->share->length) {
        return true;
    }
    if (a_across && b_across) {
        return lengthen_jointly(search, blocks, space);
    }
    bool a_leads =
        b_across || (!a_across && search->tile->width[SIDE_A] > search->tile->width[SIDE_B]);
    lengthen_in_turn(search, blocks, a_leads ? SIDE_A : SIDE_B, space);
    return true;
}

/* The granules of the other side that are fetched while `side` goes by in blocks of `width`. */
static int64_t reloads_for(const block_search *search, int side, int64_t width) {
    return search->share->width[mm_other(side)] * tl_ceil_div(search->tiles[side], width);
}

/* Only a block that spans K is widened. Both orders of widening are tried. Returns the load. */
static int64_t choose_widths(const block_search *search, mm_block *blocks, int64_t space) {
    const int64_t *tiles = search->tiles;
    int64_t a_column = column_bytes(search, blocks, SIDE_A);
    int64_t b_column = column_bytes(search, blocks, SIDE_B);
    /* The vendor prices the bias of a tile as 16 rows here. */
    int64_t b_step =
        b_column + held_columns(search, blocks) * GRANULE_ROWS * search->gemm->bias_bytes;
    int64_t a_first = divisor_or_one(tiles[SIDE_A], (space - b_column) / a_column);
    int64_t b_second = divisor_or_one(tiles[SIDE_B], (space - a_first * a_column) / b_step);
    bool a_spans = blocks[SIDE_A].length >= search->share->length;
    bool b_spans = blocks[SIDE_B].length >= search->share->length;
    if (!a_spans && !b_spans) {
        /* Rated as if both had been widened. */
        return reloads_for(search, SIDE_A, a_first) + reloads_for(search, SIDE_B, b_second);
    }
    int64_t b_first = divisor_or_one(tiles[SIDE_B], (space - a_column) / b_step);
    int64_t a_first_load = loaded_once(search, SIDE_A) + reloads_for(search, SIDE_A, a_first);
    int64_t b_first_load = loaded_once(search, SIDE_B) + reloads_for(search, SIDE_B, b_first);
    if (a_spans && (!b_spans || a_first_load < b_first_load)) {
        blocks[SIDE_A].width = a_first;
        blocks[SIDE_B].width = b_spans ? b_second : 1;
        return a_first_load;
    }
    int64_t left = space - b_first * b_column - (b_first - 1) * bias_bytes(search, blocks);
    blocks[SIDE_A].width = a_spans ? divisor_or_one(tiles[SIDE_A], left / a_column) : 1;
    blocks[SIDE_B].width = b_first;
    return b_first_load;
}

/* The vendor never tests that the result fits. */
static int64_t stream_both(const block_search *search, mm_block *blocks) {
    choose_copies(search, blocks);
    int64_t space = search->gemm->l1_size - bias_and_scale_bytes(search, blocks);
    if (!choose_lengths(search, blocks, space)) {
        return NO_PLAN;
    }
    tl_matmul_nest(&blocks[SIDE_A].length, &blocks[SIDE_B].length, search->share->length);
    return choose_widths(search, blocks, space);
}

/* ---- The winner ---- */

typedef struct {
    mm_holding holding;
    int64_t load;
} rated_holding;

static int64_t total_width(const mm_block *blocks) {
    return blocks[SIDE_A].width + blocks[SIDE_B].width;
}

static void consider(rated_holding *best, tl_matmul_strategy strategy, const mm_block *blocks,
                     int64_t load) {
    if (load != NO_PLAN &&
        (load < best->load ||
         (load == best->load && total_width(blocks) > total_width(best->holding.blocks)))) {
        *best = (rated_holding){{strategy, {blocks[SIDE_A], blocks[SIDE_B]}}, load};
    }
}

/* With two ND operands, none stays unless the parts span the attribute k, even beside single_k. */
static bool may_keep_operands(const block_search *search) {
    const mm_gemm *gemm = search->gemm;
    return gemm->sides[SIDE_A].nz || gemm->sides[SIDE_B].nz ||
           search->k_tiles * search->tile->length * search->share->k_parts >=
               tl_ceil_div(gemm->problem->k, gemm->granule_elements);
}

bool tl_mm_choose_blocks(const mm_gemm *gemm, const mm_share *share, const mm_tile *tile,
                         mm_holding *holding) {
    block_search search = {gemm, share, tile, .k_tiles = tl_ceil_div(share->length, tile->length)};
    for (int side = 0; side < SIDES; side++) {
        search.tiles[side] = tl_ceil_div(share->width[side], tile->width[side]);
        search.most_streamed[side] =
            tl_max(WORTHWHILE_MOVES / mm_moves(tile),
                   tl_ceil_div(WORTHWHILE_FRACTALS, tile->width[side] * tile->length));
    }
    rated_holding best = {.load = INT64_MAX};
    mm_block blocks[SIDES];
    if (may_keep_operands(&search)) {
        consider(&best, TL_MATMUL_BOTH_FULL, blocks, keep_both(&search, blocks));
        consider(&best, TL_MATMUL_B_FULL, blocks, keep_one(&search, SIDE_B, blocks));
        consider(&best, TL_MATMUL_A_FULL, blocks, keep_one(&search, SIDE_A, blocks));
    }
    if (!gemm->sides[SIDE_A].in_l1 && !gemm->sides[SIDE_B].in_l1) {
        int64_t load = stream_both(&search, blocks);
        if (load == NO_PLAN) {
            return false; /* the vendor divides by zero, even where another way would win */
        }
        consider(&best, TL_MATMUL_NEITHER_FULL, blocks, load);
    }
    *holding = best.holding;
    return best.load != INT64_MAX;
}
