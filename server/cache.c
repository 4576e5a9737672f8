#include "server/cache.h"

#include "core/arith.h"
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>

enum {
    SMALLEST_ENTRY = 512,
    /* Each stranger in a chain is a read from main memory, which costs more than a plan. */
    BUCKETS_PER_ENTRY = 4,
    MOST_BUCKET_BITS = 26,
    BUCKETS_AT_A_TIME = 512,
    CACHE_LINE_BYTES = 64,
};

struct cache {
    /* Fixed. The table has its final size from the start: untouched pages cost nothing, no request
     * ever waits for a rehash, and a scan can keep its place by a bucket's number. */
    int bucket_bits;
    uint64_t multiplier; /* random, so that no client can aim its requests at one bucket */
    cache_entry **buckets;

    /* Guards the chains and the rest. It spins first, being held for less than a sleep takes. */
    pthread_mutex_t lock;
    cache_entry *newest, *oldest;
    uint64_t clock;
    cache_stats stats;
};

static size_t bucket_count(const cache *store) {
    return (size_t)1 << store->bucket_bits;
}

static cache_entry **bucket_of(const cache *store, uint64_t id) {
    return &store->buckets[id * store->multiplier >> (64 - store->bucket_bits)];
}

static size_t table_bytes(const cache *store) {
    return bucket_count(store) * sizeof(cache_entry *);
}

/* Each lookup lands on another page, so huge pages save it a walk through the page tables. */
static cache_entry **map_table(size_t bytes) {
    void *table = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (table == MAP_FAILED) {
        return NULL;
    }
    madvise(table, bytes, MADV_HUGEPAGE);
    return table;
}

cache *cache_new(int64_t most_entries, int64_t most_bytes) {
    cache *store = malloc(sizeof *store);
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
        store->buckets = map_table(table_bytes(store));
    }
    if (store->buckets == NULL) {
        free(store);
        return NULL;
    }
    store->multiplier |= 1;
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
        munmap(store->buckets, table_bytes(store));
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

static bool is_for(const cache_entry *entry, uint64_t id, tl_span signature) {
    return entry->map.id == id && entry->map.signature.size == signature.size &&
           memcmp(cache_signature(entry).data, signature.data, signature.size) == 0;
}

/* The link to the entry, or else the NULL that ends its chain. */
static cache_entry **look_up(const cache *store, uint64_t id, tl_span signature) {
    cache_entry **link = bucket_of(store, id);
    while (*link != NULL && !is_for(*link, id, signature)) {
        link = &(*link)->next_in_bucket;
    }
    return link;
}

void cache_prefetch(const cache *store, uint64_t id) {
    __builtin_prefetch(bucket_of(store, id));
}

bool cache_find(cache *store, uint64_t id, tl_span signature, tl_buffer *out, tl_answer_map *map,
                cache_facts *facts) {
    pthread_mutex_lock(&store->lock);
    cache_entry *entry = *look_up(store, id, signature);
    if (entry == NULL) {
        store->stats.misses++;
    } else {
        store->stats.hits++;
        entry->hits++;
        unlink_from_order(store, entry);
        link_as_newest(store, entry);
        tl_put_bytes(out, entry->text, entry->map.size);
        *map = entry->map;
        *facts = entry->facts;
    }
    pthread_mutex_unlock(&store->lock);
    return entry != NULL;
}

/* Adds the oldest entry to `evicted`, to be freed outside the lock. */
static void evict_oldest(cache *store, cache_entry **evicted) {
    cache_entry *entry = store->oldest;
    cache_entry **link = bucket_of(store, entry->map.id);
    while (*link != entry) {
        link = &(*link)->next_in_bucket;
    }
    *link = entry->next_in_bucket;
    unlink_from_order(store, entry);
    store->stats.entries--;
    store->stats.bytes -= cache_entry_bytes(entry);
    store->stats.evictions++;
    entry->newer = *evicted;
    *evicted = entry;
}

/*
 * The next miss will evict this entry, and the allocator will soon hand out its bytes again.
 * Unless it is inlined, GCC takes this for a function without effect and drops the call.
 */
__attribute__((always_inline)) static inline void prefetch_oldest(const cache *store) {
    const cache_entry *entry = store->oldest;
    __builtin_prefetch(bucket_of(store, entry->map.id));
    __builtin_prefetch(entry->newer);
    for (int64_t at = 0; at < cache_entry_bytes(entry); at += CACHE_LINE_BYTES) {
        __builtin_prefetch((const char *)entry + at);
    }
}

/* Returns the entries to free. */
static cache_entry *insert(cache *store, cache_entry *entry) {
    cache_entry **link = look_up(store, entry->map.id, cache_signature(entry));
    if (*link != NULL) {
        return entry; /* another thread missed at the same time */
    }
    *link = entry;
    link_as_newest(store, entry);
    cache_stats *stats = &store->stats;
    stats->entries++;
    stats->bytes += cache_entry_bytes(entry);
    cache_entry *evicted = NULL;
    while (store->oldest != entry &&
           (stats->entries > stats->capacity || stats->bytes > stats->capacity_bytes)) {
        evict_oldest(store, &evicted);
    }
    if (evicted != NULL) {
        prefetch_oldest(store);
    }
    return evicted;
}

void cache_keep(cache *store, const cache_facts *facts, const tl_answer_map *map,
                const char *answer) {
    cache_entry heading = {.facts = *facts, .map = *map};
    bool fits =
        store->stats.capacity > 0 && cache_entry_bytes(&heading) <= store->stats.capacity_bytes;
    cache_entry *entry =
        fits ? malloc((size_t)cache_entry_bytes(&heading) - ALLOCATOR_BYTES) : NULL;
    if (entry == NULL) {
        return;
    }
    *entry = heading;
    memcpy(entry->text, answer, map->size);
    pthread_mutex_lock(&store->lock);
    cache_entry *unwanted = insert(store, entry);
    pthread_mutex_unlock(&store->lock);
    free_entries(unwanted);
}

int64_t cache_clear(cache *store) {
    pthread_mutex_lock(&store->lock);
    cache_entry *dropped = store->oldest;
    int64_t count = store->stats.entries;
    if (count > 0) {
        memset(store->buckets, 0, table_bytes(store));
    }
    store->oldest = store->newest = NULL;
    store->stats.entries = store->stats.bytes = 0;
    pthread_mutex_unlock(&store->lock);
    free_entries(dropped);
    return count;
}

void cache_reset_counters(cache *store) {
    pthread_mutex_lock(&store->lock);
    store->stats.hits = store->stats.misses = store->stats.evictions = 0;
    pthread_mutex_unlock(&store->lock);
}

cache_stats cache_read_stats(cache *store) {
    pthread_mutex_lock(&store->lock);
    cache_stats stats = store->stats;
    pthread_mutex_unlock(&store->lock);
    return stats;
}

bool cache_visit(cache *store, uint64_t id, cache_visitor *visit, void *context) {
    pthread_mutex_lock(&store->lock);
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

bool cache_scan(cache *store, size_t *position, cache_visitor *visit, void *context) {
    size_t end =
        (size_t)tl_min((int64_t)*position + BUCKETS_AT_A_TIME, (int64_t)bucket_count(store));
    /* The chains' heads are gathered first, so that their reads from main memory overlap. */
    const cache_entry *heads[BUCKETS_AT_A_TIME];
    size_t count = 0;
    pthread_mutex_lock(&store->lock);
    for (; *position < end; ++*position) {
        heads[count] = store->buckets[*position];
        count += heads[count] != NULL;
    }
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(heads[i]);
        __builtin_prefetch(&heads[i]->map);
    }
    for (size_t i = 0; i < count; i++) {
        for (const cache_entry *entry = heads[i]; entry != NULL; entry = entry->next_in_bucket) {
            visit(entry, context);
        }
    }
    pthread_mutex_unlock(&store->lock);
    return end < bucket_count(store);
}

uint32_t cache_pack_findings(const tl_op *op, const tl_findings *findings) {
    uint32_t bits = 0;
    for (int i = 0; i < findings->count; i++) {
        bits |= 1U << tl_find_finding(op, findings->rules[i]);
    }
    return bits;
}

tl_findings cache_unpack_findings(const cache_facts *facts) {
    tl_findings findings = {0};
    for (int i = 0; facts->findings >> i != 0; i++) {
        if (facts->findings & (1U << i)) {
            findings.rules[findings.count++] = facts->subject.op->findings[i];
        }
    }
    return findings;
}
