/*
 * Replays a kernel that stores its first output in runs of elements. It keeps the runs, not the
 * elements, so a tensor may be far larger than memory.
 *
 * A replay follows the kernel's contract from the plan's named fields alone, and notes each fault
 * that it meets. Those must be the plan's findings, no more and no fewer.
 */
#ifndef TESTS_UNIT_RUN_REPLAY_H
#define TESTS_UNIT_RUN_REPLAY_H

#include "support.h"

typedef struct {
    int64_t first, count;
} run;

typedef struct {
    const tl_request *request; /* checked, so it has its outputs */
    const tl_platform *platform;
    const tl_plan *plan;
    int64_t ub_bytes; /* set by the kernel: what the core that needs most allocates */
    int64_t passes;   /* counted by the kernel, for the core that is running */
    /* The replay's own. */
    int64_t elements;
    unsigned faults; /* a bit for each of the operator's findings */
    run *runs;
    size_t run_count, run_room;
} replay;

/* A plain field. Unlike field(), it is quick enough to call for every core. */
int64_t replay_field(const replay *state, const char *name);

void replay_store(replay *state, int64_t first, int64_t count);
void replay_fault(replay *state, const char *finding);
bool replay_is(const replay *state, const char *strategy);

/* Notes ub_overflow if ub_bytes is more than UB and the chip's reserve. */
void replay_check_ub(replay *state);

/* For `draw`, where an operator has only that family's kernels. The cores and UB stay as drawn. */
void move_to_910b(tl_platform *platform);

typedef struct {
    const char *op;
    void (*draw)(tl_platform *platform, tl_request *request);
    void (*run_core)(replay *state, int64_t core);
    const char *miscover; /* the finding of a plan that does not store each element once */
} replay_suite;

/*
 * Replays `count` drawn requests, and the repairs of those with findings. It fails unless every
 * strategy and every finding of the operator is reached.
 */
void replay_drawn_requests(const replay_suite *suite, int count);

/* The same, but it does not demand that some findings are repaired. */
int replay_and_count_repairs(const replay_suite *suite, int count);

/* False, with nothing done, if the plan has too many passes. */
bool replay_if_affordable(const replay_suite *suite, const tl_task *task, const tl_plan *plan);

/*
 * Blows the dims and the chip of drawn requests up to the limits, too far for a replay. The
 * sanitizers watch plan, audit, explain and repair, and the cores' shares must still add up.
 */
void try_extreme_requests(const replay_suite *suite, int count);

static inline bool one_in(int64_t odds) {
    return random_between(1, odds) == 1;
}

static inline int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t padded(int64_t value, int64_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

#endif
