#include "core/kit/turns.h"

/*
 * The sum of (first + i * step) / divisor for i below `count`. It counts the lattice points under a
 * line, and exchanges the axes as Euclid's algorithm does: the "floor sum".
 */
static int64_t floor_sum(int64_t first, int64_t step, int64_t count, int64_t divisor) {
    int64_t sum = 0;
    while (count > 0) {
        sum += first / divisor * count + step / divisor * (count * (count - 1) / 2);
        int64_t slope = step % divisor;
        int64_t top = first % divisor + slope * count;
        count = top / divisor;
        first = top % divisor;
        step = divisor;
        divisor = slope;
    }
    return sum;
}

static int64_t turns_in_few_runs(tl_seat seat, tl_range run, int64_t step, int64_t count) {
    /* tl_turns_before at each run's end, less that at its start. Whole rounds cancel out. */
    int64_t start = run.first % seat.cores + seat.cores - 1 - seat.core;
    step %= seat.cores;
    return floor_sum(start + run.count, step, count, seat.cores) -
           floor_sum(start, step, count, seat.cores);
}

/* The runs fall alike after every `cores` of them, which keeps the sums within 64 bits. */
int64_t tl_turns_in_runs(tl_seat seat, tl_range run, int64_t step, int64_t count) {
    int64_t rounds = count / seat.cores;
    return (rounds == 0 ? 0 : rounds * turns_in_few_runs(seat, run, step, seat.cores)) +
           turns_in_few_runs(seat, run, step, count % seat.cores);
}

void tl_name_turns(tl_text *text, const char *noun, tl_seat seat, int64_t turns) {
    if (turns > 0) {
        TL_PRINT(text, "{} {}", noun, seat.core);
    }
    if (turns > 1) {
        TL_PRINT(text, " and {} more, in steps of {}", turns - 1, seat.cores);
    }
}
