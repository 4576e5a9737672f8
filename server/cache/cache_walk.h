/*
 * The cache's entries in a chosen order, found in steps that are each too short to hold anyone up.
 * A walk first scans the cache into a heap of small items, then takes them off it in order. It pins
 * nothing, so an entry may be gone by the time that its item comes up; only a copy is sure to last.
 */
#ifndef SERVER_CACHE_CACHE_WALK_H
#define SERVER_CACHE_CACHE_WALK_H

#include "server/cache/cache.h"
#include "server/cache/search.h"

typedef enum {
    SORT_RECENT,
    SORT_HITS,
    SORT_CORES,
    SORT_FINDINGS,
    SORT_BYTES,
    SORT_OP, /* names come last */
    SORT_PLATFORM,
    SORT_STRATEGY,
} cache_sort;

static inline bool sorts_by_name(cache_sort sort) {
    return sort >= SORT_OP;
}

/* Each filter that is NULL lets all pass. Ties go to the entry that was used last. */
typedef struct {
    const tl_op *op;
    const char *chip;
    cache_search search; /* the walk frees it */
    const char *finding; /* an id, "any", "none", "incomplete" or "repaired" */
    cache_sort sort;
    bool ascending;
} cache_query;

typedef struct {
    union { /* by the query's sort */
        const char *name;
        uint64_t number;
    };
    uint64_t last_use, id;
    size_t copy_at; /* where its line starts in the walk's copies */
} walk_item;

/* Starts zeroed, and must not be copied. Its buffers fail like any other. */
typedef struct {
    cache *store;
    cache_query query;
    bool keeps_copies;
    cache_scan scan;
    tl_buffer heap;   /* of walk_item */
    tl_buffer copies; /* if it keeps copies: the request of each match, as a line */
} cache_walk;

/* Set `query` and `keeps_copies` first. Returns the totals of the entries that it will look at. */
cache_stats cache_walk_begin(cache_walk *walk, cache *store);

/* One step of the scan; false once it is complete. Until then, other threads write to the walk. */
bool cache_walk_scan(cache_walk *walk);

/* After the scan: how many matches are left, and the first of them. False if there is none. */
size_t cache_walk_count(const cache_walk *walk);
bool cache_walk_next(cache_walk *walk, walk_item *item);

/* At any time. */
void cache_walk_end(cache_walk *walk);

#endif
