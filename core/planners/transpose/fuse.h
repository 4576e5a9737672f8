/* Axis fusion: the smallest transpose that moves the same bytes as a given one. */
#ifndef CORE_PLANNERS_TRANSPOSE_FUSE_H
#define CORE_PLANNERS_TRANSPOSE_FUSE_H

#include <tiling/tiling.h>

/* Output position i holds input axis perm[i]. No dim is 0, and no entry of perm is negative. */
typedef struct {
    int rank;
    int64_t shape[TL_MAX_RANK];
    int64_t perm[TL_MAX_RANK];
} transpose_view;

/*
 * Drops the axes of size 1, and joins those that are neighbours, in the same order, in both the
 * input and the output. A single element is left as shape [1]. Entries past the rank are 0.
 */
transpose_view tl_fuse_axes(const transpose_view *view);

#endif
