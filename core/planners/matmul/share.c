/*
 * One core's share. Blocks must divide it, so the vendor nudges it towards a power of two until it
 * has enough divisors. That can go down too: the plan is then for a little less than the real part.
 */
#include "search.h"

enum { MOST_GOAL = 2048, TINY_WIDTH = 32 };

static int64_t goal_of(int64_t granules) {
    if (granules <= 16) {
        return granules;
    }
    int64_t goal = 32;
    while (goal < granules && goal < MOST_GOAL) {
        goal *= 2;
    }
    return goal;
}

static bool divides_by_any(int64_t value, const uint8_t *divisors) {
    for (; *divisors != 0; divisors++) {
        if (value % *divisors == 0) {
            return true;
        }
    }
    return false;
}

/* Counts no further than `enough`. */
static int count_divisors(int64_t value, int64_t first, int64_t last, int enough) {
    int count = 0;
    for (int64_t divisor = first; divisor <= last && count < enough; divisor++) {
        count += value % divisor == 0;
    }
    return count;
}

/*
 * The vendor rates a number by how many divisors its divisors have. It comes to this: one of up to
 * 64 that has five is enough; one that is merely composite needs a second, from 65 to 128, unless
 * the number is small. Each list leaves out the multiples of its own members.
 */
static bool divides_well(int64_t granules) {
    static const uint8_t WITH_FIVE_DIVISORS[] = {16, 12, 18, 20, 28, 30, 42, 44, 45, 50, 52, 63, 0};
    static const uint8_t COMPOSITE[] = {4,  6,  9,  10, 14, 15, 21, 22, 25, 26, 33, 34,
                                        35, 38, 39, 46, 49, 51, 55, 57, 58, 62, 0};
    if (granules <= 128) {
        return granules <= 8 || divides_by_any(granules, COMPOSITE);
    }
    return divides_by_any(granules, WITH_FIVE_DIVISORS) ||
           (divides_by_any(granules, COMPOSITE) && count_divisors(granules, 65, 128, 1) > 0);
}

/* At most 11 steps, since every multiple of 12 divides well. */
static int64_t nudge(int64_t granules, int64_t goal) {
    while (granules != goal && !divides_well(granules)) {
        granules += granules < goal ? 1 : -1;
    }
    return granules;
}

static bool k_divides_badly(int64_t granules) {
    return (granules > 64 && count_divisors(granules, 1, 64, 3) < 3) ||
           (granules > 128 && count_divisors(granules, 1, 128, 5) < 5);
}

static mm_axes goals_of(const mm_gemm *gemm) {
    int64_t m = gemm->sides[SIDE_A].granules;
    int64_t n = gemm->sides[SIDE_B].granules;
    int64_t k = gemm->k_granules;
    if (gemm->problem->split_k) {
        return (mm_axes){m, n, k_divides_badly(k) ? goal_of(k) / 2 : k};
    }
    return (mm_axes){goal_of(m), goal_of(n), k};
}

static mm_share share_of(const mm_gemm *gemm, int64_t m, int64_t n, int64_t k) {
    return (mm_share){
        .width = {m, n},
        .length = k,
        .parts = {tl_ceil_div(gemm->sides[SIDE_A].granules, m),
                  tl_ceil_div(gemm->sides[SIDE_B].granules, n)},
        .k_parts = tl_ceil_div(gemm->k_granules, k),
    };
}

/* It fits L0 whole, and has no more granules of C than there are cores. */
static bool is_tiny(const mm_gemm *gemm) {
    const tl_matmul_problem *problem = gemm->problem;
    int64_t m = gemm->sides[SIDE_A].granules;
    int64_t n = gemm->sides[SIDE_B].granules;
    bool ragged =
        (m > TINY_WIDTH && m % TINY_WIDTH != 0) || (n > TINY_WIDTH && n % TINY_WIDTH != 0);
    return m * n <= tl_min(problem->cores, problem->chip.l0c_size / SUMS_BYTES) &&
           tl_max(m, n) * gemm->k_granules <= problem->chip.l0a_size / FRACTAL_BYTES &&
           !(problem->split_k && ragged);
}

static int64_t tiny_length(const mm_gemm *gemm, int64_t goal) {
    if (gemm->problem->split_k && gemm->k_granules > TINY_WIDTH) {
        for (int64_t pieces = 2; pieces <= gemm->problem->cores; pieces++) {
            if (gemm->k_granules % pieces == 0) {
                return tl_ceil_div(goal, pieces);
            }
        }
    }
    return gemm->k_granules;
}

bool tl_mm_share(const mm_gemm *gemm, mm_share *share) {
    int64_t m = gemm->sides[SIDE_A].granules;
    int64_t n = gemm->sides[SIDE_B].granules;
    int64_t k = gemm->k_granules;
    if (!gemm->splitting) {
        *share = (mm_share){.width = {nudge(m, goal_of(m)), nudge(n, goal_of(n))},
                            .length = nudge(k, goal_of(k)),
                            .parts = {1, 1},
                            .k_parts = 1};
        return true;
    }
    mm_axes goals = goals_of(gemm);
    if (is_tiny(gemm)) {
        *share = share_of(gemm, tl_min(m, TINY_WIDTH), tl_min(n, TINY_WIDTH),
                          tiny_length(gemm, goals.k));
        return true;
    }
    mm_axes grid;
    if (!tl_mm_choose_grid(gemm, goals, &grid)) {
        return false;
    }
    mm_axes piece = {tl_ceil_div(m, grid.m), tl_ceil_div(n, grid.n), tl_ceil_div(k, grid.k)};
    *share = share_of(gemm, nudge(piece.m, tl_ceil_div(goals.m, grid.m)),
                      nudge(piece.n, tl_ceil_div(goals.n, grid.n)),
                      k % grid.k == 0 ? piece.k : tl_ceil_div(goals.k, grid.k));
    if (share->parts[SIDE_A] * share->parts[SIDE_B] * share->k_parts > gemm->problem->cores) {
        *share = share_of(gemm, piece.m, piece.n, piece.k);
    }
    return true;
}
