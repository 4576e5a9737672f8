/* The roundings and splits that tilings share. No length or count is negative. */
#ifndef CORE_BASE_ARITH_H
#define CORE_BASE_ARITH_H

#include <assert.h>
#include <stdint.h>

#define TL_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* No dim and no tensor's byte size is larger, so products of a few small factors fit 64 bits. */
#define TL_MAX_SIZE ((INT64_C(1) << 53) - 1)

enum {
    TL_BLOCK_BYTES = 32, /* the unit in which UB is allocated and transferred */
    TL_BLOCK_FLOATS = TL_BLOCK_BYTES / 4,
    TL_VECTOR_BYTES = 256, /* what the vector unit takes in one step */
    TL_VECTOR_FLOATS = TL_VECTOR_BYTES / 4,
    TL_SYSTEM_WORKSPACE = 16777216, /* what the vendor asks for, whether or not it is used */
    TL_LEAST_UB_SIZE = 32768,       /* planners may count on this much */
};

static inline int64_t tl_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t tl_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* Rounds up. A total of 0 gives 0 even if `piece` is 0 too, as it is for an empty tensor. */
static inline int64_t tl_ceil_div(int64_t total, int64_t piece) {
    assert(total == 0 || piece > 0);
    return total == 0 ? 0 : (total - 1) / piece + 1;
}

static inline int64_t tl_round_up(int64_t value, int64_t multiple) {
    return tl_ceil_div(value, multiple) * multiple;
}

/* The same for a power of two, without a division. */
static inline int64_t tl_align_up(int64_t value, int64_t power) {
    assert(power > 0 && (power & (power - 1)) == 0);
    return (value + power - 1) & -power;
}

static inline int64_t tl_round_down(int64_t value, int64_t multiple) {
    return value / multiple * multiple;
}

static inline int64_t tl_gcd(int64_t a, int64_t b) {
    while (b != 0) {
        int64_t remainder = a % b;
        a = b;
        b = remainder;
    }
    return a;
}

/* The largest power of two that is at most `limit`; 1 if there is none. */
static inline int64_t tl_power_of_two_within(int64_t limit) {
    int64_t power = 1;
    while (power <= limit / 2) {
        power *= 2;
    }
    return power;
}

static inline int64_t tl_whole_blocks(int64_t bytes) {
    return tl_round_up(bytes, TL_BLOCK_BYTES);
}

/* A length cut into `count` pieces: all have `piece` elements, but the last has `last`. */
typedef struct {
    int64_t piece, count, last;
} tl_cut;

static inline tl_cut tl_cut_by(int64_t length, int64_t piece) {
    int64_t count = tl_ceil_div(length, piece);
    return (tl_cut){piece, count, count == 0 ? 0 : length - (count - 1) * piece};
}

/* The same, but a length below `most` is its own piece. */
static inline tl_cut tl_cut_up_to(int64_t length, int64_t most) {
    return tl_cut_by(length, tl_min(length, most));
}

/* Exactly `count` pieces. The last has all the rest, be that more than a piece, or 0 and less. */
static inline tl_cut tl_cut_into(int64_t length, int64_t count, int64_t piece) {
    return (tl_cut){piece, count, length - (count - 1) * piece};
}

/* Equal runs for at most `cores` cores. Some may stay idle: 10 among 8 is 5 runs of 2. */
static inline tl_cut tl_cut_among(int64_t length, int64_t cores) {
    return tl_cut_by(length, tl_ceil_div(length, cores));
}

/* As few pieces of at most `most` as can be, evened out: 10 by 8 is 2 pieces of 5. */
static inline tl_cut tl_cut_evenly(int64_t length, int64_t most) {
    return tl_cut_among(length, tl_ceil_div(length, most));
}

/* The length of the first `pieces` pieces, which may be all of them. */
static inline int64_t tl_cut_length(tl_cut cut, int64_t pieces) {
    return pieces < cut.count ? pieces * cut.piece : (cut.count - 1) * cut.piece + cut.last;
}

typedef struct {
    int64_t first, count;
} tl_range;

static inline tl_range tl_cut_range(tl_cut cut, int64_t index) {
    return (tl_range){index * cut.piece, index == cut.count - 1 ? cut.last : cut.piece};
}

/* Consecutive runs, of which the first `long_runs` are `longer` and the rest `shorter`. */
typedef struct {
    int64_t long_runs, longer, shorter;
} tl_deal;

/* As even as can be, in exactly `cores` runs: 10 among 8 is 2 runs of 2, then 6 of 1. */
static inline tl_deal tl_deal_among(int64_t length, int64_t cores) {
    assert(cores > 0);
    return (tl_deal){length % cores, length / cores + (length % cores > 0), length / cores};
}

static inline tl_range tl_deal_range(tl_deal deal, int64_t index) {
    int64_t extra = tl_min(index, deal.long_runs) * (deal.longer - deal.shorter);
    return (tl_range){index * deal.shorter + extra,
                      index < deal.long_runs ? deal.longer : deal.shorter};
}

#endif
