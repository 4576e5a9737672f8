/*
 * The cache's entries in a chosen order, found in steps that are each too short to hold anyone up.
 * A walk first scans the cache into a heap of small keys, then takes the ids off it in order. It
 * pins nothing, so an entry may be gone by the time that its id comes up.
 */
#ifndef SERVER_CACHE_WALK_H
#define SERVER_CACHE_WALK_H

#include "server/cache.h"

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
    const char *text;    /* in the signature, in any letter case */
    const char *finding; /* an id, "any" or "none" */
    cache_sort sort;
    bool ascending;
} cache_query;

typedef struct {
    union { /* by the query's sort */
        const char *name;
        uint64_t number;
    };
    uint64_t last_use, id;
} cache_key;

/* Set the query in a zeroed walk. */
typedef struct {
    cache_query query;
    size_t position;
    tl_buffer heap; /* of cache_key; it fails like any buffer */
    int64_t matches;
} cache_walk;

/* One step of the scan; false once it is complete. */
bool cache_walk_scan(cache_walk *walk, cache *store);

/* After the scan; false when no match is left. */
bool cache_walk_next(cache_walk *walk, uint64_t *id);

#endif
