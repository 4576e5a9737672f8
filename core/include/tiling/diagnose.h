/*
 * Questions about a plan: where its work and memory go, what the numbers of a dump mean, and how
 * plans change along a dynamic dim. Repair is the policy TL_SAFE of <tiling/tiling.h>.
 */
#ifndef TILING_DIAGNOSE_H
#define TILING_DIAGNOSE_H

#include <tiling/schema.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { TL_MAX_BUFFERS = 16, TL_MAX_MEMORIES = 4 };

/* ---- Explaining a plan ---- */

typedef struct {
    const char *name;
    int64_t count;
    int64_t bytes; /* of each copy: its allocation or its fill, whichever is larger */
} tl_memory_buffer;

/* One on-chip memory, on the core that needs most of it. */
typedef struct {
    const char *name;
    int64_t capacity;
    int64_t used; /* above `capacity` when the plan overruns it */
    int buffer_count;
    tl_memory_buffer buffers[TL_MAX_BUFFERS];
} tl_memory;

typedef struct {
    char summary[TL_MAX_TEXT];
    double imbalance;   /* the busiest core's elements over the mean; kernels only */
    double utilisation; /* all elements over (the busiest core's x the chip's cores) */
    int memory_count;
    tl_memory memories[TL_MAX_MEMORIES];
} tl_explanation;

typedef struct {
    int64_t elements; /* of the first output, without padding */
    int64_t passes;   /* through the unified buffer */
    char part[192];   /* which part of the tensor, in words; empty for an idle core */
} tl_core_work;

/* Costs O(block_dim), whatever the size of the tensors. */
void tl_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation);

/* `core` runs from 0 to block_dim - 1. */
void tl_explain_core(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work);

#ifdef __cplusplus
}
#endif
#endif
