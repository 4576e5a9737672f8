/*
 * a_strips. With few rows and a large weight, each core takes a range of y's columns, and holds all
 * rows of a in L1, one strip of K at a time, while its part of b streams past.
 */
#include "plan.h"

enum { WIDTH_UNIT = 128, WIDEST = 512, DEPTH_UNIT = 32 };

/* The tiles along K in a strip of a, and in a load of b. */
typedef struct {
    int64_t strip, load;
    int alignment; /* of a load from a transposed b: 2 for double lines, 1 for lines, or 0 */
} steps;

typedef struct {
    mmv3_tile base;
    steps steps;
    int64_t cores;
    int64_t rounds;     /* the tiles of the busiest core */
    int64_t last_round; /* the cores in an incomplete last round, or 0 */
} candidate;

static bool applies(const mmv3_gemm *gemm) {
    if (gemm->bytes != 2 || gemm->a.transposed || gemm->b_is_nz || gemm->m > 256 ||
        gemm->k % 128 != 0 || gemm->n % 128 != 0 || gemm->n < 6144) {
        return false;
    }
    return (mmv3_within(gemm->k, 9216, 20480) && gemm->n < 65536) ||
           (mmv3_within(gemm->k, 6144, 65535) && gemm->n < 16384);
}

static int alignment_of(const mmv3_gemm *gemm, int64_t load_length) {
    return gemm->b.transposed ? (load_length % 128 == 0) + (load_length % 256 == 0) : 0;
}

/* The best alignment, then the fewest strips, then the longest load. */
static steps choose_steps(const mmv3_gemm *gemm, mmv3_tile base) {
    /* The vendor deducts a float32 bias twice. */
    int64_t room = MMV3_L1_BYTES - (mmv3_has_bias(gemm) ? 8 * base.n : 0);
    int64_t a_tile_bytes = base.m * base.k * gemm->bytes;
    int64_t b_pair_bytes = 2 * base.n * base.k * gemm->bytes;
    steps best = {.alignment = -1};
    int64_t fewest = 0;
    for (int64_t load = 1;; load++) {
        int64_t most = tl_min((room - load * b_pair_bytes) / a_tile_bytes, gemm->k / base.k);
        if (most < load) {
            return best;
        }
        steps next = {tl_round_down(most, load), load, alignment_of(gemm, load * base.k)};
        int64_t strips = tl_ceil_div(gemm->k, next.strip * base.k);
        if (next.alignment > best.alignment ||
            (next.alignment == best.alignment && strips <= fewest)) {
            best = next;
            fewest = strips;
        }
    }
}

static candidate candidate_of(const mmv3_gemm *gemm, mmv3_tile base) {
    int64_t tiles = tl_ceil_div(gemm->n, base.n);
    int64_t cores = tl_min(tiles, gemm->chip.cube_cores);
    assert(cores > 0);
    return (candidate){base, choose_steps(gemm, base), cores, tl_ceil_div(tiles, cores),
                       tiles % cores};
}

/* The busiest core's tile products for each 256 of its columns, over a common denominator. */
static int64_t relative_cost(const mmv3_gemm *gemm, const candidate *own, const candidate *other) {
    return own->rounds * tl_ceil_div(gemm->k, own->base.k) *
           tl_ceil_div(other->rounds * other->base.n, 256);
}

static bool is_better(const mmv3_gemm *gemm, const candidate *next, const candidate *held) {
    bool transposed = gemm->b.transposed;
    if (!transposed && (next->last_round == 0) != (held->last_round == 0)) {
        return next->last_round == 0;
    }
    if (next->cores != held->cores) {
        return next->cores > held->cores;
    }
    if (!transposed && next->last_round != held->last_round) {
        return next->last_round < held->last_round;
    }
    if (next->steps.alignment != held->steps.alignment) {
        return next->steps.alignment > held->steps.alignment;
    }
    return relative_cost(gemm, next, held) < relative_cost(gemm, held, next);
}

static int64_t deepest(const mmv3_gemm *gemm, int64_t height, int64_t width) {
    return tl_round_down(mmv3_deepest(gemm, height, width), DEPTH_UNIT);
}

static bool leaves_thin_last_round(const mmv3_gemm *gemm, int64_t width) {
    int64_t cores = gemm->chip.cube_cores;
    int64_t tiles = tl_ceil_div(gemm->n, width);
    return tiles > cores && mmv3_within(2 * (tiles % cores), 1, cores - 1);
}

/* Among equals the widest tile wins, and then the deepest, so those are tried first. */
static candidate choose_tile(const mmv3_gemm *gemm) {
    int64_t height = mmv3_whole_fractals(gemm->m);
    assert(height > 0);
    int64_t widest = gemm->b.transposed && gemm->k > gemm->n
                         ? WIDTH_UNIT
                         : tl_min(tl_round_down(A2_L0C_SUMS / height, WIDTH_UNIT), WIDEST);
    candidate best = {0};
    for (int64_t width = widest; width > 0; width -= WIDTH_UNIT) {
        if (leaves_thin_last_round(gemm, width)) {
            continue;
        }
        for (int64_t depth = deepest(gemm, height, width); depth > 0; depth -= DEPTH_UNIT) {
            candidate next = candidate_of(gemm, (mmv3_tile){height, width, depth});
            if (best.cores == 0 || is_better(gemm, &next, &best)) {
                best = next;
            }
        }
    }
    return best.cores > 0
               ? best
               : candidate_of(gemm, (mmv3_tile){height, widest, deepest(gemm, height, widest)});
}

bool tl_a2_a_strips(const mmv3_gemm *gemm, a2_plan *plan) {
    if (!applies(gemm)) {
        return false;
    }
    candidate chosen = choose_tile(gemm);
    plan->strategy = MMV3_A_STRIPS;
    plan->cores = chosen.cores;
    plan->base = chosen.base;
    plan->block = (mmv3_tile){gemm->m, chosen.rounds * chosen.base.n, gemm->k};
    plan->a.step_k = plan->a.depth = chosen.steps.strip;
    plan->b.step_k = chosen.steps.load;
    plan->b.depth = 2 * chosen.steps.load;
    return true;
}
