#include "blocks.h"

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

int64_t tl_cube_turns_in_runs(cube_seat seat, tl_range run, int64_t step, int64_t count) {
    /* cube_turns_before at each run's end, less that at its start. Whole rounds cancel out. */
    int64_t start = run.first % seat.cores + seat.cores - 1 - seat.core;
    step %= seat.cores;
    return floor_sum(start + run.count, step, count, seat.cores) -
           floor_sum(start, step, count, seat.cores);
}

void tl_cube_name_turns(const cube_grid *grid, cube_seat seat, int64_t turns, tl_text *part) {
    TL_PRINT(part, "block {}", seat.core);
    if (turns > 1) {
        TL_PRINT(part, " and {} more, in steps of {},", turns - 1, seat.cores);
    }
    TL_PRINT(part, " out of {} of {} by {}", tl_show_count(cube_block_count(grid), "block"),
             grid->rows.piece, grid->columns.piece);
}
