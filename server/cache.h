/*
 * One LRU of answers for all threads, bounded in entries and bytes.
 *
 * A single lock guards all entries. None is seen outside it: a hit is copied out, which costs
 * less than counting references would, so eviction never has to ask who is still reading.
 * The id only finds the bucket; the whole signature decides a hit. If an allocation fails, the
 * answer is just not kept.
 */
#ifndef SERVER_CACHE_H
#define SERVER_CACHE_H

#include "core/arith.h"
#include "proto/answer.h"
#include "proto/signature_read.h"

/* What a listing shows of an answer, beside its signature. The strings outlive the cache. */
typedef struct {
    tl_subject subject;
    const char *strategy; /* NULL if there is none */
    int32_t block_dim;
    uint32_t findings; /* a bit for each of the operator's findings */
    bool audit_complete;
} cache_facts;

typedef struct cache_entry {
    struct cache_entry *next_in_bucket;
    struct cache_entry *newer, *older;
    uint64_t last_use; /* on a clock that ticks once for each use of the cache */
    uint64_t hits;
    cache_facts facts;
    tl_answer_map map;
    char text[]; /* the answer, which holds the signature, and so the request */
} cache_entry;

typedef struct {
    int64_t capacity, capacity_bytes;
    int64_t entries, bytes;
    int64_t hits, misses, evictions;
} cache_stats;

typedef struct cache cache;

/* NULL without memory. */
cache *cache_new(int64_t most_entries, int64_t most_bytes);
void cache_free(cache *store);

/* A hint that cache_find will follow. It takes no lock. */
void cache_prefetch(const cache *store, uint64_t id);

/* A use. On a hit it appends the answer to `out`. */
bool cache_find(cache *store, uint64_t id, tl_span signature, tl_buffer *out, tl_answer_map *map,
                cache_facts *facts);

void cache_keep(cache *store, const cache_facts *facts, const tl_answer_map *map,
                const char *answer);

/* Returns the number of entries dropped. The counters go on. */
int64_t cache_clear(cache *store);

/* Sets hits, misses and evictions to 0. */
void cache_reset_counters(cache *store);

cache_stats cache_read_stats(cache *store);

/* Runs under the lock, so it must be quick and must not call the cache. Visits are not uses. */
typedef void cache_visitor(const cache_entry *entry, void *context);

/* False if there is no such entry. */
bool cache_visit(cache *store, uint64_t id, cache_visitor *visit, void *context);

/*
 * Visits the next few entries; false once none are left. Start `position` at 0. An entry that stays
 * in the cache is visited exactly once, however much the cache is used in between.
 */
bool cache_scan(cache *store, size_t *position, cache_visitor *visit, void *context);

static inline tl_span cache_signature(const cache_entry *entry) {
    return (tl_span){entry->text + entry->map.signature.at, entry->map.signature.size};
}

static inline void cache_write_request(tl_buffer *out, const cache_entry *entry) {
    tl_write_request_of(out, cache_signature(entry).data, &entry->facts.subject);
}

/*
 * What it counts against the bound, with the allocator's share. Entries come in few sizes, so that
 * a new one can often take an evicted one's place without a search.
 */
enum { ALLOCATOR_BYTES = 16, ENTRY_SIZE_STEP = 128 };
static inline int64_t cache_entry_bytes(const cache_entry *entry) {
    int64_t used = (int64_t)sizeof *entry + entry->map.size;
    return tl_round_up(used + ALLOCATOR_BYTES, ENTRY_SIZE_STEP);
}

uint32_t cache_pack_findings(const tl_op *op, const tl_findings *findings);
tl_findings cache_unpack_findings(const cache_facts *facts);

#endif
