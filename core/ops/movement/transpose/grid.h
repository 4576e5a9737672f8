/* The work map of a kernel that moves numbered tiles. It is closed-form: there can be billions. */
#ifndef CORE_OPS_TRANSPOSE_GRID_H
#define CORE_OPS_TRANSPOSE_GRID_H

#include "core/kit/op.h"

/* A length in pieces, of which the last may be short. */
typedef struct {
    int64_t length, piece;
    int64_t step; /* input elements from one piece to the next */
} grid_axis;

/* Tiles are numbered along the last axis first. */
typedef struct {
    int rank;
    grid_axis axes[TL_MAX_RANK];
    int64_t depth;  /* elements behind each point of the grid */
    int64_t origin; /* where tile 0 starts in the input */
} tile_grid;

int64_t tl_grid_tiles(const tile_grid *grid);

/* The work of a core that takes `tiles`. The numbers run through the grids one after another. */
void tl_grid_work(const tl_tensor *x, const tile_grid *grids, int grid_count, tl_range tiles,
                  tl_core_work *work, tl_text *part);

#endif
