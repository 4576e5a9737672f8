/*
 * Counts a core's elements when y is cut into blocks that the cores take in turn, without visiting
 * the blocks: all are whole but those on the right and at the bottom, so only these need counting.
 */
#ifndef CORE_OPS_MAT_MUL_V3_BLOCKS_H
#define CORE_OPS_MAT_MUL_V3_BLOCKS_H

#include "core/base/text.h"

typedef struct {
    tl_cut rows, columns;
} mmv3_grid;

static inline int64_t mmv3_block_count(const mmv3_grid *grid) {
    return grid->rows.count * grid->columns.count;
}

/* Block number n goes to core n modulo `cores`. */
typedef struct {
    int64_t core, cores;
} mmv3_seat;

/* How many of the `count` numbers first, first + step and so on go to the core. */
static inline int64_t mmv3_turns(mmv3_seat seat, int64_t first, int64_t step, int64_t count) {
    int64_t turns = 0;
    for (int64_t i = 0; i < tl_min(count, seat.cores); i++) {
        if ((first + i * step) % seat.cores == seat.core) {
            turns += tl_ceil_div(count - i, seat.cores);
        }
    }
    return turns;
}

/* A core's blocks. The one in the corner counts in all four. */
typedef struct {
    int64_t blocks, on_right, at_bottom, in_corner;
} mmv3_hand;

static inline int64_t mmv3_elements_in(const mmv3_grid *grid, mmv3_hand hand) {
    int64_t narrower = grid->columns.piece - grid->columns.last;
    int64_t lower = grid->rows.piece - grid->rows.last;
    int64_t all_widths = hand.blocks * grid->columns.piece - hand.on_right * narrower;
    int64_t bottom_widths = hand.at_bottom * grid->columns.piece - hand.in_corner * narrower;
    return all_widths * grid->rows.piece - bottom_widths * lower;
}

/* A core that sums a part of K owns no element. It counts for that share of them. */
static inline int64_t mmv3_share_by_k(int64_t elements, tl_range part, int64_t k) {
    return elements * (part.first + part.count) / k - elements * part.first / k;
}

static inline void mmv3_name_turns(const mmv3_grid *grid, mmv3_seat seat, int64_t turns,
                                   tl_text *part) {
    TL_PRINT(part, "block {}", seat.core);
    if (turns > 1) {
        TL_PRINT(part, " and {} more, in steps of {},", turns - 1, seat.cores);
    }
    TL_PRINT(part, " out of {} of {} by {}", tl_show_count(mmv3_block_count(grid), "block"),
             grid->rows.piece, grid->columns.piece);
}

#endif
