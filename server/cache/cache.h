/*
 * One LRU of answers for all threads, bounded in entries and bytes.
 *
 * Hits write nothing that threads share. Each thread looks up under a lock of its own, copies the
 * answer out, and notes the use in a log of its own. All else takes the cache's lock, waits for the
 * lookups in progress, and first applies the logs. So the counts are always exact, and so is the
 * order among one thread's uses; among several threads, recent hits count thread by thread.
 *
 * The id only finds the bucket; the whole key decides a hit. If an allocation fails, the answer is
 * just not kept.
 */
#ifndef SERVER_CACHE_CACHE_H
#define SERVER_CACHE_CACHE_H

#include "core/base/arith.h"
#include "proto/wire/answer.h"
#include "server/cache/summary.h"
#include <sys/queue.h>

/* All that an answer depends on. */
typedef struct {
    uint64_t id; /* the signature's hash */
    tl_span signature;
    tl_span constants; /* the values that the signature shows only as a digest; usually none */
} cache_key;

typedef struct cache_entry {
    struct cache_entry *next_in_bucket;
    struct cache_entry *newer, *older;
    uint64_t added, last_use; /* on a clock that ticks once for each use of the cache */
    uint64_t hits;
    tl_answer_map map;
    uint32_t constants_size, request_size;
    answer_summary summary;
    char text[]; /* the answer, which holds the signature; the key's constants; the request */
} cache_entry;

typedef struct {
    int64_t capacity, capacity_bytes;
    int64_t entries, bytes;
    int64_t request_bytes; /* the part of `bytes` that an export writes */
    int64_t hits, misses, evictions;
} cache_stats;

typedef struct cache cache;

/* NULL without memory. */
cache *cache_new(int64_t most_entries, int64_t most_bytes);
void cache_free(cache *store);

/* A use. On a hit it appends the answer to `out`. */
bool cache_find(cache *store, const cache_key *key, tl_buffer *out, tl_answer_map *map,
                answer_summary *summary);

/* `request` is the checked request as JSON. */
void cache_keep(cache *store, const cache_key *key, tl_span request, const char *answer,
                const tl_answer_map *map, const answer_summary *summary);

/* Starts zeroed. */
typedef struct {
    size_t next_bucket;
    int64_t dropped;
} cache_clearing;

/* Drops the next few entries. False once it has been through all. The counters go on. */
bool cache_continue_clearing(cache *store, cache_clearing *clearing);

/* Sets hits, misses and evictions to 0. */
void cache_reset_counters(cache *store);

cache_stats cache_read_stats(cache *store);

/* Runs under the lock, so it must be quick and must not call the cache. Visits are not uses. */
typedef void cache_visitor(const cache_entry *entry, void *context);

/* False if there is no such entry. */
bool cache_visit(cache *store, uint64_t id, cache_visitor *visit, void *context);

/*
 * A scan visits exactly the entries that the cache held when it began, each once, a few buckets at
 * a time. An entry that is evicted or cleared before the scan reaches it is visited just before it
 * goes, by the thread that removes it. So the context is the cache's until the scan ends.
 */
typedef struct cache_scan {
    LIST_ENTRY(cache_scan) links;
    cache_visitor *visit; /* NULL unless it is in progress */
    void *context;
    uint64_t began; /* on the cache's clock */
    size_t next_bucket;
} cache_scan;

/* Returns the totals of the entries that it will visit. */
cache_stats cache_begin_scan(cache *store, cache_scan *scan, cache_visitor *visit, void *context);

/* Visits the next few entries. False once none are left, and the scan has then ended. */
bool cache_continue_scan(cache *store, cache_scan *scan);

/* Does nothing to a scan that has ended, or is zeroed. */
void cache_end_scan(cache *store, cache_scan *scan);

static inline tl_span cache_signature(const cache_entry *entry) {
    return (tl_span){entry->text + entry->map.signature.at, entry->map.signature.size};
}

static inline tl_span cache_request(const cache_entry *entry) {
    return (tl_span){entry->text + entry->map.size + entry->constants_size, entry->request_size};
}

/*
 * What it counts against the bound, with the allocator's share. Entries come in few sizes, so that
 * a new one can often take an evicted one's place without a search.
 */
enum { ALLOCATOR_BYTES = 16, ENTRY_SIZE_STEP = 128 };
static inline int64_t cache_entry_bytes(const cache_entry *entry) {
    int64_t used =
        (int64_t)sizeof *entry + entry->map.size + entry->constants_size + entry->request_size;
    return tl_round_up(used + ALLOCATOR_BYTES, ENTRY_SIZE_STEP);
}

#endif
