/*
 * Counts a core's elements when y is cut into blocks that the cores take in turn, without visiting
 * the blocks: all are whole but those on the right and at the bottom, so only these need counting.
 */
#ifndef CORE_KIT_TURNS_H
#define CORE_KIT_TURNS_H

#include "core/base/text.h"

typedef struct {
    tl_cut rows, columns;
} tl_grid;

static inline int64_t tl_block_count(const tl_grid *grid) {
    return grid->rows.count * grid->columns.count;
}

/* Block number n goes to core n modulo `cores`. */
typedef struct {
    int64_t core, cores;
} tl_seat;

/* How many numbers go to the core, of `count` runs that start `step` apart, from `run` on. */
int64_t tl_turns_in_runs(tl_seat seat, tl_range run, int64_t step, int64_t count);

/* The same for the `count` numbers first, first + step and so on. */
static inline int64_t tl_turns(tl_seat seat, int64_t first, int64_t step, int64_t count) {
    return tl_turns_in_runs(seat, (tl_range){first, 1}, step, count);
}

/* The same for the numbers below `end`. */
static inline int64_t tl_turns_before(tl_seat seat, int64_t end) {
    return (end + seat.cores - 1 - seat.core) / seat.cores;
}

/* A core's blocks. The one in the corner counts in all four. */
typedef struct {
    int64_t blocks, on_right, at_bottom, in_corner;
} tl_hand;

static inline int64_t tl_elements_in(const tl_grid *grid, tl_hand hand) {
    int64_t narrower = grid->columns.piece - grid->columns.last;
    int64_t lower = grid->rows.piece - grid->rows.last;
    int64_t all_widths = hand.blocks * grid->columns.piece - hand.on_right * narrower;
    int64_t bottom_widths = hand.at_bottom * grid->columns.piece - hand.in_corner * narrower;
    return all_widths * grid->rows.piece - bottom_widths * lower;
}

/* "task 3 and 2 more, in steps of 24", or nothing for no turns. */
void tl_name_turns(tl_text *text, const char *noun, tl_seat seat, int64_t turns);

#endif
