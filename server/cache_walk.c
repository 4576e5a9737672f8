#include "server/cache_walk.h"

#include "proto/spelling.h"

static bool has_text(tl_span signature, const char *text) {
    size_t length = strlen(text);
    for (size_t at = 0; at + length <= signature.size; at++) {
        if (length == 0 || (tl_may_be_same_letter(signature.data[at], text[0]) &&
                            strncasecmp(signature.data + at, text, length) == 0)) {
            return true;
        }
    }
    return false;
}

static bool has_finding(const cache_facts *facts, const char *wanted) {
    if (facts->findings == 0) {
        return strcmp(wanted, "none") == 0;
    }
    tl_findings findings = cache_unpack_findings(facts);
    bool found = strcmp(wanted, "any") == 0;
    for (int i = 0; i < findings.count; i++) {
        found = found || strcmp(findings.rules[i]->id, wanted) == 0;
    }
    return found;
}

static bool matches(const cache_query *query, const cache_entry *entry) {
    const cache_facts *facts = &entry->facts;
    return (query->op == NULL || query->op == facts->subject.op) &&
           (query->chip == NULL ||
            (facts->subject.chip != NULL && strcmp(query->chip, facts->subject.chip) == 0)) &&
           (query->finding == NULL || has_finding(facts, query->finding)) &&
           (query->text == NULL || has_text(cache_signature(entry), query->text));
}

static cache_key key_of(cache_sort sort, const cache_entry *entry) {
    const cache_facts *facts = &entry->facts;
    cache_key key = {.last_use = entry->last_use, .id = entry->map.id};
    if (sorts_by_name(sort)) {
        const char *const names[] = {[SORT_OP] = facts->subject.op->name,
                                     [SORT_PLATFORM] = facts->subject.chip,
                                     [SORT_STRATEGY] = facts->strategy};
        key.name = names[sort] == NULL ? "" : names[sort];
    } else {
        const uint64_t numbers[] = {
            [SORT_RECENT] = entry->last_use,
            [SORT_HITS] = entry->hits,
            [SORT_CORES] = (uint64_t)facts->block_dim,
            [SORT_FINDINGS] = (uint64_t)__builtin_popcount(facts->findings),
            [SORT_BYTES] = (uint64_t)cache_entry_bytes(entry),
        };
        key.number = numbers[sort];
    }
    return key;
}

static bool comes_before(const cache_walk *walk, const cache_key *a, const cache_key *b) {
    int order = 0;
    if (!sorts_by_name(walk->query.sort)) {
        order = (a->number > b->number) - (a->number < b->number);
    } else if (a->name != b->name) {
        order = strcmp(a->name, b->name);
    }
    return order == 0 ? a->last_use > b->last_use : (order < 0) == walk->query.ascending;
}

static cache_key *keys_of(const cache_walk *walk) {
    return (cache_key *)(void *)walk->heap.data;
}

static size_t key_count(const cache_walk *walk) {
    return walk->heap.size / sizeof(cache_key);
}

/* Fills the hole with `key`, which first rises past the parents that come after it. */
static void place(const cache_walk *walk, size_t hole, cache_key key) {
    cache_key *keys = keys_of(walk);
    for (; hole > 0 && comes_before(walk, &key, &keys[(hole - 1) / 2]); hole = (hole - 1) / 2) {
        keys[hole] = keys[(hole - 1) / 2];
    }
    keys[hole] = key;
}

static void push_if_matching(const cache_entry *entry, void *context) {
    cache_walk *walk = context;
    if (!matches(&walk->query, entry) || !tl_reserve(&walk->heap, sizeof(cache_key))) {
        return;
    }
    place(walk, key_count(walk), key_of(walk->query.sort, entry));
    walk->heap.size += sizeof(cache_key);
    walk->matches++;
}

bool cache_walk_scan(cache_walk *walk, cache *store) {
    return cache_scan(store, &walk->position, push_if_matching, walk);
}

bool cache_walk_next(cache_walk *walk, uint64_t *id) {
    if (key_count(walk) == 0) {
        return false;
    }
    cache_key *keys = keys_of(walk);
    *id = keys[0].id;
    walk->heap.size -= sizeof(cache_key);
    size_t count = key_count(walk);
    /* The last key belongs near the leaves, so it is cheaper to sink the hole all the way first. */
    size_t hole = 0;
    for (size_t child = 1; child < count; child = 2 * hole + 1) {
        /* Two levels ahead, since the heap is larger than the processor's nearest caches. */
        for (size_t ahead = 4 * child + 3; ahead < 4 * child + 11 && ahead < count; ahead += 2) {
            __builtin_prefetch(&keys[ahead]);
        }
        child += child + 1 < count && comes_before(walk, &keys[child + 1], &keys[child]);
        keys[hole] = keys[child];
        hole = child;
    }
    place(walk, hole, keys[count]);
    return true;
}
