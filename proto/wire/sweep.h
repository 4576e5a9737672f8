/* The body of /v1/sweep, and its answer, which is written a little at a time. */
#ifndef PROTO_WIRE_SWEEP_H
#define PROTO_WIRE_SWEEP_H

#include "proto/wire/request_read.h"
#include <tiling/diagnose.h>

enum {
    TL_MAX_SWEEP_POINTS = 1 << 20,
    TL_MAX_CURVE_POINTS = 1 << 16,
    TL_MAX_SWEEP_SEGMENTS = 10000
};

/* It points into itself, so it must not be copied. It borrows nothing but the catalog. */
typedef struct {
    tl_call call;
    tl_sweep sweep;
    bool started, segments_ended, wants_curve;
    int64_t segments;
    int64_t measured, curve_length; /* the points tried for the curve so far, and those on it */
    tl_buffer keys; /* of uint64_t, ascending; the sweep itself has room for only a few */
    /* Without a policy, /v1/tile gives repairs where the sweep has findings. They need kernels too.
     */
    bool wants_repair_keys;
    tl_sweep_range unrepaired; /* what is left of the latest segment that has findings */
    tl_buffer repair_keys;
} tl_sweep_answer;

/* tl_end_sweep must follow if it succeeds, and may if not. */
bool tl_parse_sweep(tl_span text, const tl_context *context, tl_sweep_answer *answer,
                    tl_problem *problem);

/* Plans a few points, and appends what they add, if anything. False once the answer is whole. */
bool tl_continue_sweep(tl_sweep_answer *answer, tl_buffer *out);

void tl_end_sweep(tl_sweep_answer *answer);

#endif
