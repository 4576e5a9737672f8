/*
 * Questions about a plan: where its work and memory go, what the numbers of a dump mean, and how
 * plans change along a dynamic dim. To see what the vendor's runtime does, give the request the
 * policy TL_REFERENCE.
 */
#ifndef TILING_DIAGNOSE_H
#define TILING_DIAGNOSE_H

#include <tiling/schema.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { TL_MAX_BUFFERS = 24, TL_MAX_MEMORIES = 5, TL_MAX_SWEEP_KEYS = 64 };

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

/* How a kernel's work lies on the cores. A core's share is its `work`, or else its `elements`. */
typedef struct {
    int64_t chip_cores, busy_cores; /* of the operator's unit */
    int64_t total_share, largest_share, most_passes;
    double imbalance;   /* the largest share over the mean of the launched cores */
    double utilisation; /* all shares over (the largest x the chip's cores) */
} tl_core_load;

typedef struct {
    char summary[TL_MAX_TEXT];
    double imbalance, utilisation; /* as in tl_core_load; kernels only */
    int64_t busy_cores;
    int memory_count;
    tl_memory memories[TL_MAX_MEMORIES];
} tl_explanation;

typedef struct {
    int64_t elements; /* of the first output, without padding */
    int64_t passes;   /* through on-chip memory */
    char part[192];   /* which part of the tensor, in words; empty for an idle core */
    int64_t work;     /* for an operator that has a work_meaning */
} tl_core_work;

/* Costs O(block_dim); for attention, times the sequences and their runs of tokens. */
void tl_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation);

/* The part of it that needs no words. */
tl_core_load tl_measure_load(const tl_task *task, const tl_plan *plan);

/* `core` runs from 0 to block_dim - 1. */
void tl_explain_core(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work);

/* ---- Decoding a dump ---- */

typedef enum {
    TL_HEX,         /* the bytes in order: "5a28", with blanks anywhere, or "0x5a 0x28" */
    TL_INT32_WORDS, /* little-endian words: signed, unsigned or 0x hex, between blanks, */
    TL_INT64_WORDS, /* commas and brackets */
} tl_encoding;

/* Tiling data as a log shows it. */
typedef struct {
    const tl_op *op;
    const tl_target *target;
    uint64_t tiling_key;
    tl_encoding encoding;
    const char *text;
    size_t offset; /* bytes to skip */
} tl_dump;

typedef struct {
    const tl_layout *layout;
    unsigned char data[TL_MAX_TILING_BYTES];
    size_t trailing_bytes;
    bool more_than_padding; /* so many trail that the word size, offset or key is likely wrong */
    const char *note;       /* how else the text might have been meant, or NULL */
} tl_decoded;

bool tl_decode(const tl_dump *dump, tl_decoded *decoded, tl_problem *problem);

/* Visits the fields in which a dump differs from a plan of the same tiling key. */
bool tl_next_difference(const tl_decoded *decoded, const tl_plan *plan, tl_field_cursor *cursor);

/* ---- Sweeping a dynamic dim ---- */

typedef struct {
    int64_t from, to, step; /* `to` is included */
} tl_sweep_range;

/* A maximal run of points with the same outcome. */
typedef struct {
    int64_t from, to;
    const tl_rule *refusal; /* if not NULL, the rest is unset */
    const char *strategy;
    uint64_t tiling_key;
    tl_findings findings;
    bool audit_complete; /* at every point */
    int64_t min_block_dim, max_block_dim;
} tl_segment;

typedef struct {
    int64_t points;
    tl_problem first_problem; /* of the first point; its rule is NULL if that has a plan */
    /* Totals over the points so far. */
    int key_count;
    uint64_t tiling_keys[TL_MAX_SWEEP_KEYS]; /* ascending */
    bool has_more_keys;                      /* than fit here; the segments name them all */
    tl_findings findings;                    /* the operator's, in the order of its schema */
    int64_t finding_points[TL_MAX_FINDINGS]; /* for each of them */
    int64_t repaired_points, refused_points;
    /* The library's own. */
    tl_sweep_range range;
    int64_t done;
    tl_request request;
    int input_axes[TL_MAX_TENSORS], output_axes[TL_MAX_OUTPUTS];
    tl_segment open;
    bool has_open;
} tl_sweep;

typedef enum { TL_SWEEP_SEGMENT, TL_SWEEP_PAUSED, TL_SWEEP_DONE } tl_sweep_status;

/* Every dim of -1 in a `shape` takes each value in turn. The sweep borrows what a task does. */
bool tl_start_sweep(const tl_request *request, tl_sweep_range range, tl_sweep *sweep,
                    tl_problem *problem);

/* Plans until a segment ends, or pauses after `most_points`. */
tl_sweep_status tl_next_segment(tl_sweep *sweep, int64_t most_points, tl_segment *segment);

/* The load at one value of the dim. False if that is refused, or if no kernel is launched. */
bool tl_measure_point(const tl_sweep *sweep, int64_t value, tl_core_load *load);

/* What TL_REPAIR gives in place of a point's plan. False if that has no findings, or no repair. */
bool tl_repair_point(const tl_sweep *sweep, int64_t value, tl_plan *plan);

#ifdef __cplusplus
}
#endif
#endif
