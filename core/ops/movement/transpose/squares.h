/* The tiling data of vconv and vconv_021 differ, but read into one form, which squares.c follows.
 */
#ifndef CORE_OPS_TRANSPOSE_SQUARES_H
#define CORE_OPS_TRANSPOSE_SQUARES_H

#include "kernel.h"

typedef enum { SQUARES_MATRICES, SQUARES_ROWS, SQUARES_COLUMNS, SQUARES_AXES } squares_axis;

typedef struct {
    int64_t lengths[SQUARES_AXES];
    squares_axis shared, cut;         /* by the cores, and by the passes */
    int64_t share;                    /* of each core but the last */
    int64_t passes, last_core_passes; /* for each matrix */
    int64_t tile_rows, tile_columns;  /* of the largest rectangle, padded */
    int64_t repeats;                  /* of one instruction along that rectangle */
    int64_t pass_limit;               /* the most that the kernel's counter holds */
    int64_t buffer_bytes;
} squares_walk;

static inline int64_t squares_fill_bytes(const tl_task *task, const squares_walk *walk) {
    return transpose_element_bytes(task) * walk->tile_rows * walk->tile_columns;
}

void tl_squares_audit(const tl_task *task, const squares_walk *walk, tl_audit *audit);
void tl_squares_explain(const tl_task *task, const squares_walk *walk, tl_memory *ub,
                        tl_text *summary);
void tl_squares_work(const squares_walk *walk, int64_t core, tl_core_work *work, tl_text *part);

#endif
