/*
 * The body of /v1/batch. Parsed whole, 16 MiB would take 120 MB and hold a thread for 100 ms. So
 * the items are only told apart while the body arrives, by following strings and brackets. Each is
 * parsed when its turn comes, and one that is not JSON fails alone.
 */
#ifndef PROTO_WIRE_BATCH_H
#define PROTO_WIRE_BATCH_H

#include "proto/wire/request_read.h"

enum { TL_MAX_BATCH_BYTES = 16 << 20, TL_MAX_BATCH_ITEMS = 10000 };

/* Starts zeroed, and must not be copied. */
typedef struct {
    /* Where the scan stands. */
    size_t scanned;
    int64_t depth;
    bool in_string;
    bool in_list, past_list;
    bool after_value;    /* a bracket has closed, and no comma has followed */
    size_t run_on;       /* where a value first follows another without a comma; 0 if nowhere */
    size_t other_commas; /* those outside the list */
    /* The offsets of the list's "[", of its commas and of its "]", as far as the limit allows. */
    size_t mark_count;
    uint32_t marks[TL_MAX_BATCH_ITEMS + 1];
    /* Set by tl_open_batch. */
    size_t item_count;
    tl_context context; /* for the items: it holds the batch's defaults */
    tl_chip_choice chip;
    tl_problem chip_problem;
} tl_batch;

/* Call it whenever the body has grown, with all of the body so far. */
void tl_scan_batch(tl_batch *batch, tl_span body);

/* Reads what surrounds the items, once the body is whole and scanned. */
bool tl_open_batch(tl_batch *batch, tl_span body, const tl_catalog *catalog, tl_problem *problem);

tl_span tl_batch_item(const tl_batch *batch, tl_span body, size_t index);

#endif
