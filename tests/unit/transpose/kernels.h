/* The nine Transpose kernels on a CPU. They know a plan by its named fields alone. */
#ifndef TESTS_UNIT_TRANSPOSE_KERNELS_H
#define TESTS_UNIT_TRANSPOSE_KERNELS_H

#include "core/base/arith.h"
#include "core/base/tensor.h"
#include "tests/unit/support.h"
#include <stdio.h>
#include <string.h>

/* What one pass moves: nested loops over both tensors. Offsets and strides count elements. */
typedef struct {
    int64_t core;
    int64_t from, to;
    int rank;
    struct {
        int64_t count, from, to;
    } loops[TL_MAX_RANK];
    int64_t fill; /* bytes of a UB buffer, with padding */
} moved_box;

typedef struct {
    const tl_plan *plan;
    int64_t element_bytes;
    void (*move)(void *context, const moved_box *box);
    void *context;
} kernel_launch;

/* What every core allocates. */
typedef struct {
    int64_t count, bytes;
    int64_t other_bytes; /* that tiles do not pass through */
    int64_t reserve;     /* past ub_size, which the kernel may use */
} kernel_buffers;

/* Each calls `move` for each pass of each core; small_shape does so for each element. */
kernel_buffers run_general_kernel(const kernel_launch *launch);
kernel_buffers run_gather_kernel(const kernel_launch *launch);
kernel_buffers run_vconv_kernel(const kernel_launch *launch);
kernel_buffers run_vconv_021_kernel(const kernel_launch *launch);

static inline void add_loop(moved_box *box, int64_t count, int64_t from, int64_t to) {
    box->loops[box->rank].count = count;
    box->loops[box->rank].from = from;
    box->loops[box->rank++].to = to;
}

/* Field `name` of the nested struct `outer`. */
static inline int64_t member(const kernel_launch *launch, const char *outer, const char *name,
                             int index) {
    char path[96];
    snprintf(path, sizeof path, "%s.%s", outer, name);
    return field_at(launch->plan, path, index);
}

#endif
