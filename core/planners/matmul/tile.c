/*
 * The base tile. Each of its three extents comes from a handful of divisors, of the share and of
 * the power of two below it. As in grid.c, the order of the candidates is part of the result.
 */
#include "search.h"

enum {
    LEADING_PIVOT = 11, /* the side of the largest square that L0C holds */
    MOST_SIDE = 64,
    ROOM_IN_L1 = 64,      /* fractals in a tile of an operand that is already in L1 */
    BIAS_TABLE_910B = 16, /* granules */
};

/* ---- The extents on offer ---- */

/* Distinct values, descending. */
typedef struct {
    int count;
    int64_t values[4];
    int64_t most; /* larger ones are dropped */
    bool even;    /* odd ones are rounded up first */
} options;

static void add_option(options *list, int64_t value) {
    value = list->even ? mm_even(value) : value;
    int at = 0;
    while (at < list->count && list->values[at] > value) {
        at++;
    }
    if (value == 0 || value > list->most || (at < list->count && list->values[at] == value)) {
        return;
    }
    for (int i = list->count++; i > at; i--) {
        list->values[i] = list->values[i - 1];
    }
    list->values[at] = value;
}

/* Two divisors: the least above `pivot` if that is within `limit`, then those from `pivot` down. */
static void add_divisors(options *list, int64_t total, int64_t pivot, int64_t limit) {
    int wanted = 2;
    for (int64_t divisor = pivot + 1; divisor <= tl_min(limit, total) && wanted == 2; divisor++) {
        if (total % divisor == 0) {
            add_option(list, divisor);
            wanted--;
        }
    }
    for (int64_t divisor = tl_min(pivot, total); divisor > 0 && wanted > 0; divisor--) {
        if (total % divisor == 0) {
            add_option(list, divisor);
            wanted--;
        }
    }
}

/* The same for the largest power of two within `total`. */
static void add_powers(options *list, int64_t total, int64_t pivot, int64_t limit) {
    int64_t below = tl_power_of_two_within(tl_min(pivot, total));
    add_option(list, below);
    add_option(list, 2 * below <= tl_min(limit, total) ? 2 * below : below / 2);
}

typedef struct {
    const mm_gemm *gemm;
    const mm_share *share;
    int64_t room[SIDES]; /* fractals in one tile of the operand */
} tile_search;

static options widths_of(const tile_search *search, int side, int64_t pivot, int64_t limit,
                         int64_t most) {
    const mm_gemm *gemm = search->gemm;
    bool in_pairs = side == SIDE_B && gemm->bits <= 8;
    int64_t extent = in_pairs ? mm_even(search->share->width[side]) : search->share->width[side];
    options widths = {.most = tl_min(most, extent)};
    if (gemm->sides[side].fixed_width != 0) {
        add_option(&widths, gemm->sides[side].fixed_width);
        return widths;
    }
    if (side == SIDE_B && gemm->bias_bytes > 0) {
        int64_t cap = gemm->problem->chip.arch == TL_ARCH_910B ? BIAS_TABLE_910B : MOST_SIDE;
        pivot = tl_min(pivot, cap);
        limit = tl_min(limit, cap);
    }
    widths.even = in_pairs;
    add_divisors(&widths, extent, pivot, limit);
    add_powers(&widths, extent, pivot, limit);
    return widths;
}

static options lengths_of(const tile_search *search, const mm_tile *tile) {
    int64_t most = tl_min(search->room[SIDE_A] / tile->width[SIDE_A],
                          search->room[SIDE_B] / tile->width[SIDE_B]);
    options lengths = {.most = most};
    add_divisors(&lengths, search->share->length, most, most);
    /* The vendor lets a power above `most` take one of the two places, and then drops it. */
    add_powers(&lengths, search->share->length, most, MOST_SIDE);
    return lengths;
}

/* ---- What a tile must satisfy ---- */

static bool is_wide_enough(const tile_search *search, const mm_tile *tile) {
    int64_t wanted = search->gemm->bits == 32 ? 8 : 16;
    return search->gemm->sides[SIDE_B].fixed_width != 0 || search->share->width[SIDE_B] < wanted ||
           tile->width[SIDE_B] >= wanted;
}

static bool needs_even_length(const mm_gemm *gemm) {
    const mm_operand *a = &gemm->sides[SIDE_A];
    const mm_operand *b = &gemm->sides[SIDE_B];
    return gemm->bits == 32 && ((a->nz && a->across) || (b->nz && b->across));
}

static bool two_padded_fit_l0(const mm_gemm *gemm, const mm_tile *tile, int side) {
    const mm_operand *operand = &gemm->sides[side];
    int64_t width =
        gemm->bits <= 8 && operand->across ? mm_even(tile->width[side]) : tile->width[side];
    return 2 * width * mm_paired(operand, tile->length) * FRACTAL_BYTES <= operand->l0_size;
}

static bool one_of_each_fits_l1(const mm_gemm *gemm, const mm_tile *tile) {
    int64_t column_bytes = (gemm->problem->chip.arch == TL_ARCH_910B ? gemm->bias_bytes : 0) +
                           (gemm->problem->quant_vector ? COLUMN_SCALE_BYTES : 0);
    int64_t bytes = tile->width[SIDE_B] * GRANULE_ROWS * column_bytes;
    for (int side = 0; side < SIDES; side++) {
        bytes += gemm->sides[side].in_l1 ? 0 : tile->width[side] * tile->length * FRACTAL_BYTES;
    }
    return bytes <= gemm->l1_size;
}

static bool fits(const mm_gemm *gemm, const mm_tile *tile) {
    return (gemm->bits == 16 ||
            (two_padded_fit_l0(gemm, tile, SIDE_A) && two_padded_fit_l0(gemm, tile, SIDE_B))) &&
           one_of_each_fits_l1(gemm, tile);
}

/* ---- The winner ---- */

typedef struct {
    mm_tile tile;
    bool busy;    /* computing takes longer than filling L0 */
    int64_t load; /* granules brought into L0, for each granule of K */
    int64_t work; /* 0 until there is a tile */
} rated_tile;

static int64_t load_of(const tile_search *search, const mm_tile *tile) {
    const mm_share *share = search->share;
    int64_t m = share->width[SIDE_A];
    int64_t n = share->width[SIDE_B];
    if (m * share->length * FRACTAL_BYTES <= search->gemm->sides[SIDE_A].l0_size ||
        n * share->length * FRACTAL_BYTES <= search->gemm->sides[SIDE_B].l0_size) {
        return m + n;
    }
    int64_t a_reloaded = m * tl_ceil_div(n, tile->width[SIDE_B]);
    int64_t b_reloaded = n * tl_ceil_div(m, tile->width[SIDE_A]);
    return tile->length >= share->length ? tl_min(n + a_reloaded, m + b_reloaded)
                                         : a_reloaded + b_reloaded;
}

/* The work, weighed by the part of L0C in use. Its roundings are the vendor's. */
static float score_of(const mm_gemm *gemm, const rated_tile *rated) {
    int64_t sums = rated->tile.width[SIDE_A] * rated->tile.width[SIDE_B] * SUMS_BYTES;
    return (float)rated->work * (float)((double)sums / (double)gemm->problem->chip.l0c_size);
}

static bool beats(const mm_gemm *gemm, const rated_tile *later, const rated_tile *best) {
    if (later->busy != best->busy) {
        return later->busy;
    }
    if (later->load != best->load) {
        return later->load < best->load;
    }
    if (later->work == best->work) {
        return mm_moves(&later->tile) < mm_moves(&best->tile);
    }
    return later->work > best->work && score_of(gemm, later) >= score_of(gemm, best);
}

static void try_lengths(const tile_search *search, mm_tile tile, rated_tile *best) {
    const mm_gemm *gemm = search->gemm;
    int64_t area = tile.width[SIDE_A] * tile.width[SIDE_B];
    bool busy = 2 * tile.width[SIDE_A] + 4 * tile.width[SIDE_B] < area;
    if (!is_wide_enough(search, &tile) || (best->busy && !busy)) {
        return;
    }
    options lengths = lengths_of(search, &tile);
    for (int i = 0; i < lengths.count; i++) {
        tile.length = lengths.values[i];
        if (needs_even_length(gemm) && tile.length % 2 != 0) {
            if (tile.length != 1) {
                continue;
            }
            tile.length = 2;
        }
        if (!fits(gemm, &tile)) {
            continue;
        }
        rated_tile rated = {tile, busy, load_of(search, &tile), area * tile.length};
        if (best->work == 0 || beats(gemm, &rated, best)) {
            *best = rated;
        }
    }
}

static void try_leader(const tile_search *search, int leader, rated_tile *best) {
    int follower = mm_other(leader);
    int64_t area = search->gemm->problem->chip.l0c_size / SUMS_BYTES;
    options leading =
        widths_of(search, leader, LEADING_PIVOT, MOST_SIDE, tl_min(area, search->room[leader]));
    mm_tile tile = {0};
    for (int i = 0; i < leading.count; i++) {
        tile.width[leader] = leading.values[i];
        if (leader == SIDE_B && !is_wide_enough(search, &tile)) {
            break;
        }
        int64_t rest = tl_min(area / tile.width[leader], search->room[follower]);
        options following =
            widths_of(search, follower, rest, rest, tl_min(rest, search->room[leader]));
        for (int j = 0; j < following.count; j++) {
            tile.width[follower] = following.values[j];
            try_lengths(search, tile, best);
        }
    }
}

bool tl_mm_choose_tile(const mm_gemm *gemm, const mm_share *share, mm_tile *tile) {
    tile_search search = {.gemm = gemm, .share = share};
    for (int side = 0; side < SIDES; side++) {
        const mm_operand *operand = &gemm->sides[side];
        int64_t bytes = tl_min(gemm->l1_size, operand->l0_size / operand->l0_copies);
        search.room[side] = operand->in_l1 ? ROOM_IN_L1 : bytes / FRACTAL_BYTES;
    }
    rated_tile best = {0};
    try_leader(&search, SIDE_B, &best);
    if (best.work == 0) {
        try_leader(&search, SIDE_A, &best);
    }
    *tile = best.tile;
    return best.work != 0;
}
