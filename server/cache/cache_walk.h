/*
 * The cache's entries in a chosen order, found in steps that are each too short to hold anyone up.
 * A walk first scans the cache into a list of small items, then sorts only as much of that as is
 * asked for. It pins nothing, so an entry may be gone by the time that its item comes up; only a
 * copy is sure to last.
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

enum { MOST_PIVOTS = 64 };

/*
 * A quicksort that can pause, and enters only the part that holds the wanted position. So any page
 * takes a few comparisons for each item, where a heap takes 16 for the last page of 65,536.
 */
typedef struct {
    size_t first;               /* the items before it are passed */
    size_t pivots[MOST_PIVOTS]; /* later positions whose items are final; the nearest is last */
    int pivot_count;
    /* The part from `first` to the nearest pivot is split by its last item. */
    bool is_splitting;
    size_t smaller; /* the end of the items that come before that one */
    size_t seen;    /* the end of those that were compared with it */
} walk_order;

/* Starts zeroed, and must not be copied. Its buffers fail like any other. */
typedef struct {
    cache *store;
    cache_query query;
    bool keeps_copies;
    cache_scan scan;
    walk_order order;
    tl_buffer items;  /* of walk_item */
    tl_buffer copies; /* if it keeps copies: the request of each match, as a line */
} cache_walk;

/* Set `query` and `keeps_copies` first. Returns the totals of the entries that it will look at. */
cache_stats cache_walk_begin(cache_walk *walk, cache *store);

/* One step of the scan; false once it is complete. Until then, other threads write to the walk. */
bool cache_walk_scan(cache_walk *walk);

/* After the scan: the number of matches. */
size_t cache_walk_count(const cache_walk *walk);

/* One step towards a match: NULL until it is found. Positions only rise, below the count. */
const walk_item *cache_walk_seek(cache_walk *walk, size_t position);

/* At any time. */
void cache_walk_end(cache_walk *walk);

#endif
