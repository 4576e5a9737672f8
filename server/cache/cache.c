#include "server/cache/cache.h"

#include "core/base/arith.h"
#include "server/cache/use_log.h"
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/random.h>

enum {
    SMALLEST_ENTRY = 512,
    /* Chains are short, since each entry that a lookup passes is a read from main memory. */
    BUCKETS_PER_ENTRY = 4,
    MOST_BUCKET_BITS = 26,
    BUCKETS_AT_A_TIME = 512,
    READER_COUNT = 64, /* further threads share them */
    CACHE_LINE_BYTES = 128,
};

/* A thread's way into the cache. While it is admitted, the chains do not change. */
typedef struct reader {
    alignas(CACHE_LINE_BYTES) pthread_mutex_t lock; /* taken after the cache's, where both are */
    bool is_admitted;
    int64_t misses;
    use_log *log;
    SLIST_ENTRY(reader) links; /* under the cache's lock */
} reader;

struct cache {
    /* Fixed. The table has its final size from the start: untouched pages cost nothing, no request
     * ever waits for a rehash, and a scan can keep its place by a bucket's number. */
    int bucket_bits;
    uint64_t multiplier; /* random, so that no client can aim its requests at one bucket */
    cache_entry **buckets;
    use_log *logs; /* one for each reader */

    reader readers[READER_COUNT];

    /* Guards the chains and the rest. It spins first, being held for less than a sleep takes. */
    pthread_mutex_t lock;
    SLIST_HEAD(, reader) admitted;
    cache_entry *newest, *oldest;
    uint64_t clock;
    cache_stats stats;
    LIST_HEAD(, cache_scan) scans; /* those in progress */
};

static size_t bucket_count(const cache *store) {
    return (size_t)1 << store->bucket_bits;
}

static cache_entry **bucket_of(const cache *store, uint64_t id) {
    return &store->buckets[id * store->multiplier >> (64 - store->bucket_bits)];
}

cache *cache_new(int64_t most_entries, int64_t most_bytes) {
    cache *store = aligned_alloc(alignof(cache), sizeof *store);
    if (store == NULL) {
        return NULL;
    }
    *store = (cache){.bucket_bits = 1,
                     .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
                     .stats = {.capacity = most_entries, .capacity_bytes = most_bytes}};
    int64_t wanted = BUCKETS_PER_ENTRY * tl_min(most_entries, most_bytes / SMALLEST_ENTRY);
    while (store->bucket_bits < MOST_BUCKET_BITS && (int64_t)bucket_count(store) < wanted) {
        store->bucket_bits++;
    }
    if (getentropy(&store->multiplier, sizeof store->multiplier) == 0) {
        store->buckets = calloc(bucket_count(store), sizeof(cache_entry *));
    }
    store->logs = calloc(READER_COUNT, sizeof(use_log));
    if (store->buckets == NULL || store->logs == NULL) {
        cache_free(store);
        return NULL;
    }
    store->multiplier |= 1;
    for (int i = 0; i < READER_COUNT; i++) {
        store->readers[i] =
            (reader){.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP, .log = &store->logs[i]};
    }
    return store;
}

static void free_entries(cache_entry *oldest) {
    while (oldest != NULL) {
        cache_entry *next = oldest->newer;
        free(oldest);
        oldest = next;
    }
}

void cache_free(cache *store) {
    if (store != NULL) {
        free_entries(store->oldest);
        free(store->buckets);
        free(store->logs);
        free(store);
    }
}

static void unlink_from_order(cache *store, const cache_entry *entry) {
    *(entry->older != NULL ? &entry->older->newer : &store->oldest) = entry->newer;
    *(entry->newer != NULL ? &entry->newer->older : &store->newest) = entry->older;
}

static void link_as_newest(cache *store, cache_entry *entry) {
    entry->newer = NULL;
    entry->older = store->newest;
    *(store->newest != NULL ? &store->newest->newer : &store->oldest) = entry;
    store->newest = entry;
    entry->last_use = ++store->clock;
}

/* Needs the cache's lock and the reader's. Other readers go on: they never read the order. */
static void apply_log(cache *store, reader *self) {
    for (int i = 0; i < self->log->count; i++) {
        cache_use use = self->log->uses[i];
        if (use.entry != NULL) {
            store->stats.hits += (int64_t)use.hits;
            use.entry->hits += use.hits;
            unlink_from_order(store, use.entry);
            link_as_newest(store, use.entry);
        }
    }
    store->stats.misses += self->misses;
    self->log->count = 0;
    self->misses = 0;
}

/*
 * Takes the cache's lock and empties every log, so no log points to an entry that is then removed.
 * Only the readers that have looked up since the last time cost anything.
 */
static void lock_out_readers(cache *store) {
    pthread_mutex_lock(&store->lock);
    while (!SLIST_EMPTY(&store->admitted)) {
        reader *first = SLIST_FIRST(&store->admitted);
        SLIST_REMOVE_HEAD(&store->admitted, links);
        pthread_mutex_lock(&first->lock);
        apply_log(store, first);
        first->is_admitted = false;
        pthread_mutex_unlock(&first->lock);
    }
}

static reader *reader_of_this_thread(cache *store) {
    static atomic_uint threads_seen;
    static _Thread_local unsigned number;
    if (number == 0) {
        number = ++threads_seen;
    }
    return &store->readers[number % READER_COUNT];
}

/* Takes the reader's lock, with the reader admitted and room in its log. */
static void lock_for_lookup(cache *store, reader *self) {
    pthread_mutex_lock(&self->lock);
    if (self->is_admitted && !use_log_is_full(self->log)) {
        return;
    }
    pthread_mutex_unlock(&self->lock);
    pthread_mutex_lock(&store->lock);
    pthread_mutex_lock(&self->lock);
    apply_log(store, self);
    if (!self->is_admitted) {
        self->is_admitted = true;
        SLIST_INSERT_HEAD(&store->admitted, self, links);
    }
    pthread_mutex_unlock(&store->lock);
}

static bool has_bytes(const char *bytes, size_t size, tl_span wanted) {
    return size == wanted.size && (size == 0 || memcmp(bytes, wanted.data, size) == 0);
}

static bool is_for(const cache_entry *entry, const cache_key *key) {
    return entry->map.id == key->id &&
           has_bytes(cache_signature(entry).data, entry->map.signature.size, key->signature) &&
           has_bytes(entry->text + entry->map.size, entry->constants_size, key->constants);
}

/* The link to the entry, or else the NULL that ends its chain. */
static cache_entry **look_up(const cache *store, const cache_key *key) {
    cache_entry **link = bucket_of(store, key->id);
    while (*link != NULL && !is_for(*link, key)) {
        link = &(*link)->next_in_bucket;
    }
    return link;
}

bool cache_find(cache *store, const cache_key *key, tl_buffer *out, tl_answer_map *map,
                answer_summary *summary) {
    reader *self = reader_of_this_thread(store);
    lock_for_lookup(store, self);
    cache_entry *entry = *look_up(store, key);
    if (entry == NULL) {
        self->misses++;
    } else {
        use_log_add(self->log, entry, key->id);
        tl_put_bytes(out, entry->text, entry->map.size);
        *map = entry->map;
        *summary = entry->summary;
    }
    pthread_mutex_unlock(&self->lock);
    return entry != NULL;
}

static void offer_to_scan(const cache_scan *scan, const cache_entry *entry) {
    if (entry->added <= scan->began) {
        scan->visit(entry, scan->context);
    }
}

/* Moves the entry to the list `removed`, which is freed outside the lock. */
static void remove_entry(cache *store, cache_entry *entry, cache_entry **removed) {
    cache_entry **link = bucket_of(store, entry->map.id);
    for (const cache_scan *scan = LIST_FIRST(&store->scans); scan != NULL;
         scan = LIST_NEXT(scan, links)) {
        if (link >= store->buckets + scan->next_bucket) {
            offer_to_scan(scan, entry);
        }
    }
    while (*link != entry) {
        link = &(*link)->next_in_bucket;
    }
    *link = entry->next_in_bucket;
    unlink_from_order(store, entry);
    store->stats.entries--;
    store->stats.bytes -= cache_entry_bytes(entry);
    store->stats.request_bytes -= entry->request_size;
    entry->newer = *removed;
    *removed = entry;
}

/* Returns the entries to free. */
static cache_entry *insert(cache *store, const cache_key *key, cache_entry *entry) {
    cache_entry **link = look_up(store, key);
    if (*link != NULL) {
        return entry; /* another thread missed at the same time */
    }
    *link = entry;
    link_as_newest(store, entry);
    entry->added = entry->last_use;
    cache_stats *stats = &store->stats;
    stats->entries++;
    stats->bytes += cache_entry_bytes(entry);
    stats->request_bytes += entry->request_size;
    cache_entry *evicted = NULL;
    while (store->oldest != entry &&
           (stats->entries > stats->capacity || stats->bytes > stats->capacity_bytes)) {
        remove_entry(store, store->oldest, &evicted);
        stats->evictions++;
    }
    return evicted;
}

void cache_keep(cache *store, const cache_key *key, tl_span request, const char *answer,
                const tl_answer_map *map, const answer_summary *summary) {
    cache_entry heading = {.map = *map,
                           .constants_size = (uint32_t)key->constants.size,
                           .request_size = (uint32_t)request.size,
                           .summary = *summary};
    bool fits =
        store->stats.capacity > 0 && cache_entry_bytes(&heading) <= store->stats.capacity_bytes;
    cache_entry *entry =
        fits ? malloc((size_t)cache_entry_bytes(&heading) - ALLOCATOR_BYTES) : NULL;
    if (entry == NULL) {
        return;
    }
    *entry = heading;
    char *end = mempcpy(entry->text, answer, map->size);
    if (key->constants.size > 0) {
        end = mempcpy(end, key->constants.data, key->constants.size);
    }
    memcpy(end, request.data, request.size);
    lock_out_readers(store);
    cache_entry *unwanted = insert(store, key, entry);
    pthread_mutex_unlock(&store->lock);
    free_entries(unwanted);
}

/* Other threads wait for the lock no longer than it takes to go through the buckets up to here. */
static size_t end_of_step(const cache *store, size_t first_bucket) {
    return (size_t)tl_min((int64_t)first_bucket + BUCKETS_AT_A_TIME, (int64_t)bucket_count(store));
}

bool cache_continue_clearing(cache *store, cache_clearing *clearing) {
    size_t end = end_of_step(store, clearing->next_bucket);
    cache_entry *removed = NULL;
    lock_out_readers(store);
    for (; clearing->next_bucket < end; clearing->next_bucket++) {
        for (; store->buckets[clearing->next_bucket] != NULL; clearing->dropped++) {
            remove_entry(store, store->buckets[clearing->next_bucket], &removed);
        }
    }
    bool more = end < bucket_count(store) && store->stats.entries > 0;
    pthread_mutex_unlock(&store->lock);
    free_entries(removed);
    return more;
}

void cache_reset_counters(cache *store) {
    lock_out_readers(store);
    store->stats.hits = store->stats.misses = store->stats.evictions = 0;
    pthread_mutex_unlock(&store->lock);
}

cache_stats cache_read_stats(cache *store) {
    lock_out_readers(store);
    cache_stats stats = store->stats;
    pthread_mutex_unlock(&store->lock);
    return stats;
}

bool cache_visit(cache *store, uint64_t id, cache_visitor *visit, void *context) {
    lock_out_readers(store);
    const cache_entry *entry = *bucket_of(store, id);
    while (entry != NULL && entry->map.id != id) {
        entry = entry->next_in_bucket;
    }
    if (entry != NULL) {
        visit(entry, context);
    }
    pthread_mutex_unlock(&store->lock);
    return entry != NULL;
}

cache_stats cache_begin_scan(cache *store, cache_scan *scan, cache_visitor *visit, void *context) {
    lock_out_readers(store);
    *scan = (cache_scan){.visit = visit, .context = context, .began = store->clock};
    LIST_INSERT_HEAD(&store->scans, scan, links);
    cache_stats stats = store->stats;
    pthread_mutex_unlock(&store->lock);
    return stats;
}

bool cache_continue_scan(cache *store, cache_scan *scan) {
    size_t end = end_of_step(store, scan->next_bucket);
    lock_out_readers(store);
    for (; scan->next_bucket < end; scan->next_bucket++) {
        for (const cache_entry *entry = store->buckets[scan->next_bucket]; entry != NULL;
             entry = entry->next_in_bucket) {
            offer_to_scan(scan, entry);
        }
    }
    pthread_mutex_unlock(&store->lock);
    if (end == bucket_count(store)) {
        cache_end_scan(store, scan);
    }
    return end < bucket_count(store);
}

void cache_end_scan(cache *store, cache_scan *scan) {
    if (scan->visit != NULL) {
        lock_out_readers(store);
        LIST_REMOVE(scan, links);
        scan->visit = NULL;
        pthread_mutex_unlock(&store->lock);
    }
}
