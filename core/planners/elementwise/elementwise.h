/*
 * The planner of operators that map each element to one result. It sees a tensor as one run, gives
 * each core an equal run, and has the core work through that in the largest passes that fit
 * the unified buffer (UB).
 */
#ifndef CORE_PLANNERS_ELEMENTWISE_H
#define CORE_PLANNERS_ELEMENTWISE_H

#include "core/base/arith.h"
#include <stdbool.h>

enum {
    TL_FLAT_BYTES_PER_CORE = 4096, /* a core is wanted for every so many bytes */
    TL_FLAT_SHARE_MULTIPLE = 512,  /* in elements, though it looks like a count of bytes */
};

/* All that a planner knows of what a kernel computes. */
typedef struct {
    int64_t buffers;
    int64_t width;     /* bytes of a buffer's element */
    int64_t narrowest; /* bytes of the narrowest element in the formula */
} tl_formula;

/* In a table of formulas, the width of an operand's own element, whatever its dtype. */
enum { TL_OWN_WIDTH };

static inline tl_formula tl_formula_for(tl_formula listed, int64_t operand_bytes) {
    return (tl_formula){listed.buffers, listed.width == TL_OWN_WIDTH ? operand_bytes : listed.width,
                        listed.narrowest == TL_OWN_WIDTH ? operand_bytes : listed.narrowest};
}

/* The elements that each buffer can hold, in whole vector registers. */
static inline int64_t tl_buffer_elements(tl_formula formula, int64_t ub_size) {
    return tl_round_down(ub_size / (formula.buffers * formula.width),
                         TL_VECTOR_BYTES / formula.narrowest);
}

static inline int64_t tl_wanted_cores(int64_t bytes, int64_t cores) {
    return tl_min(cores, tl_ceil_div(bytes, TL_FLAT_BYTES_PER_CORE));
}

/* Rounding a share up can leave nothing for the last of the wanted cores, which then go unused. */
static inline tl_cut tl_flat_shares(int64_t elements, int64_t wanted_cores, int64_t multiple) {
    return tl_cut_by(elements, tl_round_up(tl_ceil_div(elements, wanted_cores), multiple));
}

typedef struct {
    int64_t elements; /* at least 1 */
    tl_formula formula;
    int64_t cores;
    int64_t ub_size; /* what the buffers may take; it can be negative */
} tl_elementwise_call;

typedef struct {
    int64_t wanted_cores;
    tl_cut shares; /* of the elements, one for each launched core */
    int64_t pass;  /* elements; it is not cut down to a share */
} tl_elementwise_plan;

/* False if the buffers cannot hold one vector register each. */
bool tl_plan_elementwise(const tl_elementwise_call *call, tl_elementwise_plan *plan);

#endif
