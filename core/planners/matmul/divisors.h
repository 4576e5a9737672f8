/* An L1 block is a whole fraction of its operand, so the matmul searches deal in divisors. */
#ifndef CORE_PLANNERS_MATMUL_DIVISORS_H
#define CORE_PLANNERS_MATMUL_DIVISORS_H

#include <assert.h>
#include <stdint.h>

/* The largest divisor of `total` that is at most `limit`, or 0 if the limit is below 1. */
static inline int64_t tl_matmul_largest_divisor(int64_t total, int64_t limit) {
    /* Divisors come in pairs around the square root, which bounds the trials. */
    int64_t best = 0;
    for (int64_t small = 1; small * small <= total && small <= limit; small++) {
        if (total % small == 0) {
            if (total / small <= limit) {
                return total / small;
            }
            best = small;
        }
    }
    return best;
}

/*
 * The kernel walks the shorter of the two blocks inside the longer. If their lengths do not nest,
 * this cuts the longer to a multiple of the shorter that divides K, or else to the shorter itself.
 */
static inline void tl_matmul_nest(int64_t *a, int64_t *b, int64_t k) {
    assert(*a > 0 && *b > 0);
    int64_t *longer = *a > *b ? a : b;
    int64_t shorter = *a > *b ? *b : *a;
    if (*longer % shorter != 0) {
        int64_t times =
            k % shorter == 0 ? tl_matmul_largest_divisor(k / shorter, *longer / shorter) : 1;
        *longer = times * shorter;
    }
}

#endif
