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

static bool applies(const mmv3_job *job) {
    if (job->bytes != 2 || job->a.transposed || job->b_is_nz || job->m > 256 || job->k % 128 != 0 ||
        job->n % 128 != 0 || job->n < 6144) {
        return false;
    }
    return (mmv3_within(job->k, 9216, 20480) && job->n < 65536) ||
           (mmv3_within(job->k, 6144, 65535) && job->n < 16384);
}

static int alignment_of(const mmv3_job *job, int64_t load_length) {
    return job->b.transposed ? (load_length % 128 == 0) + (load_length % 256 == 0) : 0;
}

/* The best alignment, then the fewest strips, then the longest load. */
static steps choose_steps(const mmv3_job *job, mmv3_tile base) {
    /* The vendor deducts a float32 bias twice. */
    int64_t room = MMV3_L1_BYTES - (mmv3_has_bias(job) ? 8 * base.n : 0);
    int64_t a_tile_bytes = base.m * base.k * job->bytes;
    int64_t b_pair_bytes = 2 * base.n * base.k * job->bytes;
    steps best = {.alignment = -1};
    int64_t fewest = 0;
    for (int64_t load = 1;; load++) {
        int64_t most = tl_min((room - load * b_pair_bytes) / a_tile_bytes, job->k / base.k);
        if (most < load) {
            return best;
        }
        steps next = {tl_round_down(most, load), load, alignment_of(job, load * base.k)};
        int64_t strips = tl_ceil_div(job->k, next.strip * base.k);
        if (next.alignment > best.alignment ||
            (next.alignment == best.alignment && strips <= fewest)) {
            best = next;
            fewest = strips;
        }
    }
}

static candidate candidate_of(const mmv3_job *job, mmv3_tile base) {
    int64_t tiles = tl_ceil_div(job->n, base.n);
    int64_t cores = tl_min(tiles, job->chip.cube_cores);
    assert(cores > 0);
    return (candidate){base, choose_steps(job, base), cores, tl_ceil_div(tiles, cores),
                       tiles % cores};
}

/* The busiest core's tile products for each 256 of its columns, over a common denominator. */
static int64_t relative_cost(const mmv3_job *job, const candidate *own, const candidate *other) {
    return own->rounds * tl_ceil_div(job->k, own->base.k) *
           tl_ceil_div(other->rounds * other->base.n, 256);
}

static bool is_better(const mmv3_job *job, const candidate *next, const candidate *held) {
    bool transposed = job->b.transposed;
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
    return relative_cost(job, next, held) < relative_cost(job, held, next);
}

static int64_t deepest(const mmv3_job *job, int64_t height, int64_t width) {
    return tl_round_down(mmv3_deepest(job, height, width), DEPTH_UNIT);
}

static bool leaves_thin_last_round(const mmv3_job *job, int64_t width) {
    int64_t cores = job->chip.cube_cores;
    int64_t tiles = tl_ceil_div(job->n, width);
    return tiles > cores && mmv3_within(2 * (tiles % cores), 1, cores - 1);
}

/* Among equals the widest tile wins, and then the deepest, so those are tried first. */
static candidate choose_tile(const mmv3_job *job) {
    int64_t height = mmv3_whole_fractals(job->m);
    assert(height > 0);
    int64_t widest = job->b.transposed && job->k > job->n
                         ? WIDTH_UNIT
                         : tl_min(tl_round_down(A2_L0C_SUMS / height, WIDTH_UNIT), WIDEST);
    candidate best = {0};
    for (int64_t width = widest; width > 0; width -= WIDTH_UNIT) {
        if (leaves_thin_last_round(job, width)) {
            continue;
        }
        for (int64_t depth = deepest(job, height, width); depth > 0; depth -= DEPTH_UNIT) {
            candidate next = candidate_of(job, (mmv3_tile){height, width, depth});
            if (best.cores == 0 || is_better(job, &next, &best)) {
                best = next;
            }
        }
    }
    return best.cores > 0
               ? best
               : candidate_of(job, (mmv3_tile){height, widest, deepest(job, height, widest)});
}

bool tl_a2_a_strips(const mmv3_job *job, a2_plan *plan) {
    if (!applies(job)) {
        return false;
    }
    candidate chosen = choose_tile(job);
    plan->strategy = MMV3_A_STRIPS;
    plan->cores = chosen.cores;
    plan->base = chosen.base;
    plan->block = (mmv3_tile){job->m, chosen.rounds * chosen.base.n, job->k};
    plan->a.step_k = plan->a.depth = chosen.steps.strip;
    plan->b.step_k = chosen.steps.load;
    plan->b.depth = 2 * chosen.steps.load;
    return true;
}
