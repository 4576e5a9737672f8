/* The tensors of a row: three cells with parallel lists of shapes, dtypes and formats. */
#ifndef PROTO_REPORTS_PROFILE_TENSORS_H
#define PROTO_REPORTS_PROFILE_TENSORS_H

#include "proto/json/buffer.h"
#include <tiling/tiling.h>

typedef struct {
    const char *shapes, *dtypes, *formats; /* what is left of each; NULL at its end */
    bool is_damaged;
} tl_tensor_cells;

/* It points into itself. */
typedef struct {
    tl_tensor tensor;
    char dtype[TL_MAX_NAME], format[TL_MAX_NAME]; /* for those that we have no name for */
} tl_recorded_tensor;

/* `cells` are three strings in a row. */
tl_tensor_cells tl_tensors_in(const char *cells);

/* False at the end of the lists, or where they are damaged. */
bool tl_next_recorded_tensor(tl_tensor_cells *cells, tl_recorded_tensor *recorded);

/* -1 if the lists are damaged. */
int tl_count_recorded_tensors(const char *cells);

void tl_write_recorded_tensors(tl_buffer *out, const char *key, const char *cells);

static inline const char *tl_skip_cells(const char *cell, int count) {
    for (; count > 0; count--) {
        cell += strlen(cell) + 1;
    }
    return cell;
}

#endif
