/* The distinct launches of a profile. Two are the same if their type and their tensors are. */
#ifndef PROTO_REPORTS_PROFILE_KERNELS_H
#define PROTO_REPORTS_PROFILE_KERNELS_H

#include "proto/reports/profile/rows.h"
#include "proto/reports/profile/tensors.h"
#include "proto/reports/reporter.h"

enum { TL_KEPT_BLOCK_DIMS = 3, TL_KERNEL_BUCKETS = 1 << 15, TL_MAX_KERNEL_BYTES = 40 << 20 };

typedef struct tl_kernel {
    struct tl_kernel *next; /* in its bucket */
    int64_t first_line, count;
    double time_us;
    /* The first few that the device had. One with no launches is unused. */
    struct {
        int32_t value;
        uint32_t launches;
    } block_dims[TL_KEPT_BLOCK_DIMS];
    uint32_t hash, text_size;
    bool is_aligned, is_damaged, has_tensors;
    bool has_hf32, has_no_hf32; /* in any of its rows */
    char text[];                /* the type and the six tensor cells, as strings in a row */
} tl_kernel;

/* Start it zeroed. */
typedef struct {
    tl_kernel *buckets[TL_KERNEL_BUCKETS];
    uint64_t seed; /* so that no file can be made to fill one bucket */
    int64_t bytes;
    tl_buffer key;
    tl_buffer list;        /* a pointer to each kernel */
    size_t count, ordered; /* the first `ordered` of them are a heap */
} tl_kernel_set;

/* Counts a readable row, and returns its kernel. NULL with too_large or overloaded. */
tl_kernel *tl_count_launch(tl_kernel_set *set, const tl_row *row, tl_reporter *reporter,
                           tl_problem *problem);

/* After the last row: sorts a few more. False once that is done. */
bool tl_order_kernels(tl_kernel_set *set);

/* Then each in turn, most time first, and NULL after the last. */
const tl_kernel *tl_next_kernel(tl_kernel_set *set);

void tl_free_kernels(tl_kernel_set *set);

static inline const char *tl_input_cells(const tl_kernel *kernel) {
    return tl_skip_cells(kernel->text, TL_INPUT_COLUMNS);
}

static inline const char *tl_output_cells(const tl_kernel *kernel) {
    return tl_skip_cells(kernel->text, TL_OUTPUT_COLUMNS);
}

/* The one that most of its launches had; -1 if the file has none. */
int64_t tl_usual_block_dim(const tl_kernel *kernel);

int64_t tl_launches_with_block_dim(const tl_kernel *kernel, int64_t block_dim);

#endif
