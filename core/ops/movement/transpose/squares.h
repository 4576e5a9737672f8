/*
 * vconv and vconv_021, the strategies of arch 5102 for one matrix and for a batch. A pass loads a
 * padded rectangle, transposes it square by square into a second buffer, and stores it. Their
 * tiling data differ, but read into one form, and squares.c follows both kernels through it.
 */
#ifndef CORE_OPS_TRANSPOSE_SQUARES_H
#define CORE_OPS_TRANSPOSE_SQUARES_H

#include "strategy.h"

enum {
    SQUARE_SIDE = 16,   /* sides are measured in groups of this many elements */
    SQUARE_BUFFERS = 4, /* two for input and two for output */
};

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

/* Unlike tl_cut_by, this gives no piece that is longer than the length. */
static inline tl_cut squares_chop(int64_t length, int64_t most) {
    return tl_cut_by(length, tl_min(length, most));
}

static inline int64_t squares_fill_bytes(const tl_task *task, const squares_walk *walk) {
    return transpose_element_bytes(task) * walk->tile_rows * walk->tile_columns;
}

void tl_squares_audit(const tl_task *task, const squares_walk *walk, tl_audit *audit);
void tl_squares_explain(const tl_task *task, const squares_walk *walk, tl_memory *ub,
                        tl_text *summary);
void tl_squares_work(const squares_walk *walk, int64_t core, tl_core_work *work, tl_text *part);

/* False if the strategy declines the job. */
bool tl_plan_vconv(const transpose_job *job, tl_plan *plan);
bool tl_plan_vconv_021(const transpose_job *job, tl_plan *plan);

#endif
