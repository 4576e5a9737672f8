/*
 * Into how many pieces M, N and K are cut. Candidates are rated by two guesses: the tiles that one
 * core works through, and the traffic of all cores. The comparison is not transitive, so the order
 * of the candidates matters, and none may be skipped for looking hopeless.
 */
#include "search.h"

enum {
    /* The guesses assume these sizes, whatever the chip has. */
    L0_FRACTALS = 64,
    L0C_GRANULES = 128,
    FAST_ROW_GRANULES = 16, /* shorter rows load slowly */
};

/* ---- The counts on offer ---- */

typedef struct {
    int count;
    int16_t pieces[TL_MATMUL_MOST_CORES]; /* ascending */
} offer;

static void offer_divisors(offer *offered, int64_t granules, int64_t goal, int64_t cores,
                           int64_t most) {
    int count = 0;
    for (int64_t pieces = 1; pieces <= most; pieces++) {
        if (cores % pieces == 0 || granules % pieces == 0 || goal % pieces == 0) {
            offered->pieces[count++] = (int16_t)pieces;
        }
    }
    offered->count = count;
}

static void offer_also(offer *offered, int64_t pieces, int64_t cores) {
    int at = 0;
    while (at < offered->count && offered->pieces[at] < pieces) {
        at++;
    }
    if (pieces == 0 || pieces > cores || (at < offered->count && offered->pieces[at] == pieces)) {
        return;
    }
    for (int i = offered->count++; i > at; i--) {
        offered->pieces[i] = offered->pieces[i - 1];
    }
    offered->pieces[at] = (int16_t)pieces;
}

/* Correctly rounded, as sqrtf is: Heron's steps in double precision leave bits to spare. */
static float square_root(float value) {
    double root = ((double)value + 1) / 2;
    for (;;) {
        double next = (root + (double)value / root) / 2;
        if (next >= root) {
            return (float)root;
        }
        root = next;
    }
}

static int64_t ceiling(float value) {
    int64_t whole = (int64_t)value;
    return whole + ((float)whole < value);
}

/* Divisors, and the counts that would make the pieces square. The vendor has single precision. */
static void offer_m_and_n(const mm_gemm *gemm, mm_axes goals, offer *m_offer, offer *n_offer) {
    int64_t m = gemm->sides[SIDE_A].granules;
    int64_t n = gemm->sides[SIDE_B].granules;
    int64_t cores = gemm->problem->cores;
    float ideal = square_root((float)m / (float)n * (float)cores);
    int64_t square_m = ceiling(ideal);
    int64_t square_n = ceiling((float)cores / ideal);
    offer_divisors(m_offer, m, goals.m, cores, tl_min(cores, m));
    offer_also(m_offer, square_m, cores);
    offer_also(m_offer, cores / square_n, cores);
    offer_divisors(n_offer, n, goals.n, cores, tl_min(cores, n));
    offer_also(n_offer, square_n, cores);
    offer_also(n_offer, cores / square_m, cores);
}

/* ---- The guesses ---- */

#define UNRATED INT64_MIN

typedef struct {
    mm_axes grid;
    mm_axes piece; /* in granules. K is rounded down, and at 0 makes a candidate look free */
    int64_t cores, tiles;
    int64_t traffic; /* UNRATED until a comparison needs it */
    bool settled;    /* of the best: it uses several cores, and its rows are not short */
} candidate;

/* The tiles that cover a piece's M and N, and their length along K. */
typedef struct {
    int64_t count, length;
} tile_guess;

static tile_guess guess_tiles(mm_axes piece) {
    assert(piece.m > 0 && piece.n > 0);
    int64_t m = tl_min(tl_min(piece.m, L0C_GRANULES / tl_min(piece.n, 16)), L0_FRACTALS);
    int64_t n = tl_min(tl_min(piece.n, L0C_GRANULES / m), L0_FRACTALS);
    return (tile_guess){((piece.m + m - 1) / m) * ((piece.n + n - 1) / n),
                        L0_FRACTALS / tl_max(m, n)};
}

/* The tile that the guess of traffic assumes, which is not that of guess_tiles. */
typedef struct {
    int64_t m, n;
    int64_t tile_row, whole_row; /* the bytes of one granule of M or N: in a tile, in a piece */
} assumed_tile;

static assumed_tile assume_tile(const mm_gemm *gemm, const candidate *cut) {
    assert(cut->piece.m > 0 && cut->piece.n > 0);
    int64_t n = tl_min(cut->piece.n, 16);
    int64_t m = tl_min(tl_min(cut->piece.m, 16), L0C_GRANULES / n);
    return (assumed_tile){m, n, FRACTAL_BYTES * tl_min(L0_FRACTALS / tl_max(m, n), cut->piece.k),
                          FRACTAL_BYTES * (gemm->k_granules / cut->grid.k)};
}

/* `kept` granules of one side stay in L1 over all of K, while the other side streams past. */
static int64_t traffic_keeping(const mm_gemm *gemm, const candidate *cut, int side, int64_t kept) {
    int64_t own = gemm->sides[side].granules;
    return own * (side == SIDE_A ? cut->grid.n : cut->grid.m) +
           gemm->sides[mm_other(side)].granules * tl_ceil_div(own, kept);
}

static int64_t traffic_per_granule(const mm_gemm *gemm, const candidate *cut) {
    int64_t all_m = gemm->sides[SIDE_A].granules;
    int64_t all_n = gemm->sides[SIDE_B].granules;
    int64_t l1 = gemm->l1_size;
    mm_axes piece = cut->piece;
    assumed_tile tile = assume_tile(gemm, cut);
    int64_t least_held =
        tl_min(piece.m + tl_min(piece.n, 2 * tile.n), piece.n + 2 * tile.m) * tile.whole_row;
    if (least_held <= l1) {
        return all_m * cut->grid.n + all_n * cut->grid.m;
    }
    int64_t kept_a = 2 * tile.m * tile.whole_row;
    int64_t kept_b = 2 * tile.n * tile.whole_row;
    int64_t streamed_a = 2 * tile.m * tile.tile_row;
    int64_t streamed_b = 2 * tile.n * tile.tile_row;
    bool can_keep_a = kept_a + streamed_b <= l1;
    bool can_keep_b = kept_b + streamed_a <= l1;
    int64_t b_reloaded = all_n * tl_ceil_div(all_m, tile.m);
    if (!can_keep_a && !can_keep_b) {
        return all_m * tl_ceil_div(all_n, tile.n) + b_reloaded;
    }
    if (kept_a + kept_b <= l1) {
        return tl_min(
            traffic_keeping(gemm, cut, SIDE_A, tile.m * tl_ceil_div(l1 - kept_b, kept_a)),
            traffic_keeping(gemm, cut, SIDE_B, tile.n * tl_ceil_div(l1 - kept_a, kept_b)));
    }
    can_keep_a = can_keep_a || mm_wrap32(piece.m * tile.whole_row + streamed_b) <= l1;
    /* In rating A, the vendor overwrites the variable that held the piece's N. */
    int64_t clobbered_n = can_keep_a ? b_reloaded : piece.n;
    can_keep_b = can_keep_b || mm_wrap32(clobbered_n * tile.whole_row + streamed_a) <= l1;
    return tl_min(can_keep_a ? traffic_keeping(gemm, cut, SIDE_A, tile.m) : INT64_MAX,
                  can_keep_b ? traffic_keeping(gemm, cut, SIDE_B, tile.n) : INT64_MAX);
}

static int64_t traffic_of(const mm_gemm *gemm, candidate *cut) {
    if (cut->traffic == UNRATED) {
        int64_t traffic = traffic_per_granule(gemm, cut);
        cut->traffic = gemm->problem->split_k ? mm_wrap32(traffic * cut->piece.k) : traffic;
    }
    return cut->traffic;
}

/* ---- The winner ---- */

static bool holds_callers_b(const mm_gemm *gemm, const candidate *cut) {
    assumed_tile tile = assume_tile(gemm, cut);
    return cut->piece.n * (2 * tile.whole_row + GRANULE_ROWS * gemm->bias_bytes) +
               tile.m * tile.tile_row <=
           gemm->l1_size;
}

static bool has_short_rows(const mm_operand *operand, int64_t width) {
    return operand->across && width < FAST_ROW_GRANULES;
}

/* At this width its rows load slowly, though the whole operand is wide enough for fast ones. */
static bool is_narrow(const mm_operand *operand, int64_t width) {
    return has_short_rows(operand, width) && operand->granules >= FAST_ROW_GRANULES;
}

static bool rates_better(const mm_gemm *gemm, candidate *cut, candidate *best) {
    if (cut->tiles < best->tiles || (cut->tiles == best->tiles && cut->cores > best->cores)) {
        return true;
    }
    if (cut->cores != best->cores) {
        return false;
    }
    /* On as many cores less traffic wins, even with more tiles. */
    return traffic_of(gemm, cut) < traffic_of(gemm, best) ||
           (cut->traffic == best->traffic && cut->grid.k < best->grid.k);
}

/* Tries each cut of K beside the cut of M and N. Short rows count for more than either guess. */
static void try_cuts_of_k(const mm_gemm *gemm, const offer *k_offer, int64_t goal, candidate *cut,
                          candidate *best) {
    const mm_operand *a = &gemm->sides[SIDE_A];
    const mm_operand *b = &gemm->sides[SIDE_B];
    bool narrow = is_narrow(a, cut->piece.m) || is_narrow(b, cut->piece.n);
    if (narrow && best->settled) {
        return;
    }
    bool beats_unsettled = (a->across || b->across) && !narrow;
    tile_guess guess = guess_tiles(cut->piece);
    int64_t cores = cut->grid.m * cut->grid.n;
    int64_t k_factor = goal == gemm->k_granules ? 1 : 2; /* a goal other than K was halved */
    for (int k = 0; k < k_offer->count && cores * k_offer->pieces[k] <= gemm->problem->cores; k++) {
        cut->grid.k = k_offer->pieces[k];
        cut->cores = cores * cut->grid.k;
        cut->piece.k = k_factor * (goal / cut->grid.k);
        cut->tiles = guess.count * ((cut->piece.k + guess.length - 1) / guess.length);
        cut->traffic = UNRATED;
        if (((beats_unsettled && !best->settled) || rates_better(gemm, cut, best)) &&
            (!b->in_l1 || holds_callers_b(gemm, cut))) {
            *best = *cut;
            best->settled = cut->cores > 1 && !has_short_rows(a, cut->piece.m) &&
                            !has_short_rows(b, cut->piece.n);
        }
    }
}

bool tl_mm_choose_grid(const mm_gemm *gemm, mm_axes goals, mm_axes *grid) {
    int64_t cores = gemm->problem->cores;
    offer m_offer;
    offer n_offer;
    offer k_offer;
    offer_m_and_n(gemm, goals, &m_offer, &n_offer);
    offer_divisors(&k_offer, gemm->k_granules, goals.k, cores, gemm->problem->split_k ? cores : 1);

    candidate best = {.cores = 1, .tiles = INT64_MAX};
    candidate cut = {0};
    for (int n = 0; n < n_offer.count; n++) {
        cut.grid.n = n_offer.pieces[n];
        cut.piece.n = tl_ceil_div(gemm->sides[SIDE_B].granules, cut.grid.n);
        for (int m = 0; m < m_offer.count && m_offer.pieces[m] * cut.grid.n <= cores; m++) {
            cut.grid.m = m_offer.pieces[m];
            cut.piece.m = tl_ceil_div(gemm->sides[SIDE_A].granules, cut.grid.m);
            try_cuts_of_k(gemm, &k_offer, goals.k, &cut, &best);
        }
    }
    *grid = best.grid;
    return best.tiles != INT64_MAX;
}
