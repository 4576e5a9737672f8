/*
 * The search for the base tile, which weighs memory traffic against an even load. A tile of m by n
 * loads 1/m + 1/n elements for each product: its traffic. Below a certain traffic, the edge, the
 * cube is the limit and not the memory. A tile's rate is the share of the cores' time that is
 * useful.
 *
 * Near ties decide some plans, so the order of the floating-point operations is the vendor's.
 */
#include "plan.h"

enum { L2_RATE = 100 };

typedef struct {
    double edge;
    bool store_heavy; /* K is so short that writing y outweighs loading the operands */
} machine;

/* The tiles to try: each side goes down from its top, a unit at a time. */
typedef struct {
    int64_t top_m, unit_m, top_n, unit_n;
} ladder;

typedef struct {
    int64_t m, n;
    double traffic, rate;
} candidate;

static machine machine_of(const mmv3_gemm *gemm) {
    double gigahertz = (double)gemm->chip.cube_freq / 1000;
    double cores = (double)gemm->chip.cube_cores;
    double memory_rate = gigahertz * cores * (double)gemm->chip.ddr_rate / 1024;
    double l2_rate = gigahertz * cores * L2_RATE / 1024;
    double power = gigahertz * (a5_is_strict(gemm) ? 0.5 : 8) * cores;
    double area = (double)(gemm->m * gemm->n);
    double sides = (double)(gemm->m + gemm->n);
    double l2_fills =
        (double)((gemm->m + gemm->n) * gemm->k * gemm->bytes) / (double)gemm->chip.l2_size;
    return (machine){
        .edge = l2_rate / power +
                (l2_fills > 1 ? l2_fills : 1) * (1 - l2_rate / memory_rate) * (sides / area) -
                (1 + l2_rate / memory_rate) / (double)gemm->k,
        .store_heavy = (double)gemm->k < area * memory_rate / (sides * l2_rate),
    };
}

static double traffic_of(int64_t height, int64_t width) {
    return 1 / (double)height + 1 / (double)width;
}

/* Even the best tile is bound by memory. */
static bool is_starved(const mmv3_gemm *gemm, double edge) {
    int64_t height = tl_min(mmv3_whole_fractals(gemm->m), A5_SQUARE_TILE);
    assert(height > 0);
    int64_t width =
        tl_min(mmv3_whole_fractals(gemm->n), tl_round_down(A5_L0C_SUMS / height, MMV3_FRACTAL));
    return traffic_of(height, width) > edge;
}

/* The longest side with which a tile still has a useful depth in L0 and in L1. */
static int64_t longest_side(const mmv3_gemm *gemm, bool starved) {
    int64_t all_of_k = mmv3_whole_fractals(gemm->k);
    assert(all_of_k > 0);
    int64_t l0_depth = tl_min(all_of_k, starved ? MMV3_FRACTAL : mmv3_elements(gemm, 128));
    int64_t l1_depth = tl_min(all_of_k, a5_k_unit(gemm, starved ? 256 : 512));
    return tl_min(MMV3_L0_TILE_BYTES / (gemm->bytes * l0_depth),
                  MMV3_L1_BYTES / 4 / (gemm->bytes * l1_depth));
}

static int64_t top_of(int64_t length, int64_t unit, int64_t longest) {
    return tl_min(tl_round_up(length, length < unit ? MMV3_FRACTAL : unit),
                  tl_round_down(longest, unit));
}

static ladder ladder_of(const mmv3_gemm *gemm, machine limits) {
    bool starved = is_starved(gemm, limits.edge);
    int64_t innermost_unit = mmv3_elements(gemm, starved ? 128 : 64);
    int64_t unit_m = gemm->a.transposed ? innermost_unit : MMV3_FRACTAL;
    int64_t unit_n = gemm->b.transposed ? MMV3_FRACTAL : innermost_unit;
    if (limits.store_heavy) {
        unit_n = mmv3_elements(gemm, MMV3_LINE_BYTES);
    }
    int64_t longest = longest_side(gemm, starved);
    int64_t widest = mmv3_has_bias(gemm) ? tl_min(longest, 512) : longest;
    return (ladder){top_of(gemm->m, unit_m, longest), unit_m, top_of(gemm->n, unit_n, widest),
                    unit_n};
}

static int64_t widest_for(const ladder *tiles, int64_t height) {
    return tl_min(tiles->top_n, tl_round_down(A5_L0C_SUMS / height, tiles->unit_n));
}

/* The pieces of a nearly square grid, for at most `cores` cores. */
static int64_t grid_pieces(int64_t cores) {
    int64_t root = 1;
    while ((root + 1) * (root + 1) <= cores) {
        root++;
    }
    return tl_round_down(cores, root);
}

/* The last round counts for less if its tiles are large enough to cut up among the spare cores. */
static double rate_of(const mmv3_gemm *gemm, int64_t height, int64_t width) {
    int64_t cores = gemm->chip.cube_cores;
    int64_t tiles = mmv3_tile_count(gemm, height, width);
    int64_t full_rounds = (tiles - 1) / cores;
    int64_t sharers = cores / (tiles - full_rounds * cores);
    int64_t rows = gemm->m <= MMV3_FRACTAL ? gemm->m : height;
    int64_t columns = gemm->n <= MMV3_FRACTAL ? gemm->n : width;
    bool stays_whole = full_rounds == 0 || rows * columns / sharers < 4096;
    double rounds = (double)full_rounds + (stays_whole ? 1 : 1 / (double)grid_pieces(sharers));
    return (double)(gemm->m * gemm->n) / (double)cores / (rounds * (double)rows * (double)columns);
}

/* The held tile is even enough, and this one would only load more. So would any narrower one. */
static bool only_adds_traffic(const candidate *held, double traffic, double edge) {
    return held->rate >= 0.9 && traffic > held->traffic && traffic > edge && edge > 0;
}

static bool is_too_thin_for_float32(const mmv3_gemm *gemm, const candidate *next, double edge) {
    return a5_is_strict(gemm) && next->traffic < edge && tl_min(next->m, next->n) < 64 &&
           mmv3_tile_count(gemm, next->m, next->n) > gemm->chip.cube_cores;
}

static bool costs_less(const candidate *next, const candidate *held) {
    double saving = held->traffic / held->rate - next->traffic / next->rate;
    return saving > 0 || (saving > -1e-9 && next->rate > held->rate);
}

/* A tile within the edge wins by its rate alone, and becomes the new edge. */
static candidate search(const mmv3_gemm *gemm, const ladder *tiles, double *edge) {
    candidate held = {.m = tl_min(tiles->top_m, A5_SQUARE_TILE)};
    held.n = widest_for(tiles, held.m);
    held.traffic = traffic_of(held.m, held.n);
    held.rate = rate_of(gemm, held.m, held.n);
    for (int64_t height = tiles->top_m; height > 0; height -= tiles->unit_m) {
        for (int64_t width = widest_for(tiles, height); width > 0; width -= tiles->unit_n) {
            candidate next = {height, width, traffic_of(height, width), 0};
            if (only_adds_traffic(&held, next.traffic, *edge)) {
                break;
            }
            if (is_too_thin_for_float32(gemm, &next, *edge)) {
                continue;
            }
            next.rate = rate_of(gemm, height, width);
            if (next.traffic <= *edge && next.rate > held.rate) {
                held = next;
                *edge = next.traffic;
            } else if (costs_less(&next, &held)) {
                held = next;
            }
        }
    }
    return held;
}

static int64_t depth_for(const mmv3_gemm *gemm, int64_t height, int64_t width) {
    int64_t deepest = mmv3_deepest(gemm, height, width);
    if (mmv3_whole_fractals(gemm->k) <= deepest) {
        return mmv3_whole_fractals(gemm->k);
    }
    int64_t unit = a5_k_unit(gemm, MMV3_LINE_BYTES);
    while (unit > deepest) {
        unit /= 2;
    }
    return tl_round_down(deepest, unit);
}

mmv3_tile tl_a5_base_tile(const mmv3_gemm *gemm, bool *load_bound) {
    machine limits = machine_of(gemm);
    ladder tiles = ladder_of(gemm, limits);
    double edge = limits.edge * 0.85;
    candidate best = search(gemm, &tiles, &edge);
    *load_bound = best.traffic > edge;
    int64_t height = tl_min(best.m, mmv3_whole_fractals(gemm->m));
    int64_t width = tl_min(best.n, mmv3_whole_fractals(gemm->n));
    return (mmv3_tile){height, width, depth_for(gemm, height, width)};
}
