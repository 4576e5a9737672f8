#include "server/cache/cache_walk.h"

static bool has_finding(const answer_summary *summary, const char *wanted) {
    tl_findings findings = list_findings(summary->op, summary->findings);
    bool found = (findings.count > 0 && strcmp(wanted, "any") == 0) ||
                 (findings.count == 0 && summary->audit_complete && strcmp(wanted, "none") == 0) ||
                 (!summary->audit_complete && strcmp(wanted, "incomplete") == 0) ||
                 (summary->is_repair && strcmp(wanted, "repaired") == 0);
    for (int i = 0; i < findings.count; i++) {
        found = found || strcmp(findings.rules[i]->id, wanted) == 0;
    }
    return found;
}

static bool matches(const cache_query *query, const cache_entry *entry) {
    const answer_summary *summary = &entry->summary;
    return (query->op == NULL || query->op == summary->op) &&
           (query->chip == NULL ||
            (summary->chip != NULL && strcmp(query->chip, summary->chip) == 0)) &&
           (query->finding == NULL || has_finding(summary, query->finding)) &&
           search_matches(&query->search, cache_signature(entry), summary);
}

static walk_item item_of(cache_sort sort, const cache_entry *entry) {
    const answer_summary *summary = &entry->summary;
    walk_item item = {.last_use = entry->last_use, .id = entry->map.id};
    if (sorts_by_name(sort)) {
        const char *const names[] = {[SORT_OP] = summary->op->name,
                                     [SORT_PLATFORM] = summary->chip,
                                     [SORT_STRATEGY] = summary->strategy};
        item.name = names[sort] == NULL ? "" : names[sort];
    } else {
        const uint64_t numbers[] = {
            [SORT_RECENT] = entry->last_use,
            [SORT_HITS] = entry->hits,
            [SORT_CORES] = (uint64_t)summary->block_dim,
            [SORT_FINDINGS] = (uint64_t)__builtin_popcount(summary->findings),
            [SORT_BYTES] = (uint64_t)cache_entry_bytes(entry),
        };
        item.number = numbers[sort];
    }
    return item;
}

static bool comes_before(const cache_walk *walk, const walk_item *a, const walk_item *b) {
    int order = 0;
    if (!sorts_by_name(walk->query.sort)) {
        order = (a->number > b->number) - (a->number < b->number);
    } else if (a->name != b->name) {
        order = strcmp(a->name, b->name);
    }
    return order == 0 ? a->last_use > b->last_use : (order < 0) == walk->query.ascending;
}

static walk_item *items_of(const cache_walk *walk) {
    return (walk_item *)(void *)walk->heap.data;
}

size_t cache_walk_count(const cache_walk *walk) {
    return walk->heap.size / sizeof(walk_item);
}

/* Fills the hole with `item`, which first rises past the parents that come after it. */
static void place(const cache_walk *walk, size_t hole, walk_item item) {
    walk_item *items = items_of(walk);
    for (; hole > 0 && comes_before(walk, &item, &items[(hole - 1) / 2]); hole = (hole - 1) / 2) {
        items[hole] = items[(hole - 1) / 2];
    }
    items[hole] = item;
}

static void push_if_matching(const cache_entry *entry, void *context) {
    cache_walk *walk = context;
    if (!matches(&walk->query, entry) || !tl_reserve(&walk->heap, sizeof(walk_item))) {
        return;
    }
    walk_item item = item_of(walk->query.sort, entry);
    if (walk->keeps_copies) {
        item.copy_at = walk->copies.size;
        tl_put_bytes(&walk->copies, cache_request(entry).data, entry->request_size);
        tl_put_char(&walk->copies, '\n');
    }
    place(walk, cache_walk_count(walk), item);
    walk->heap.size += sizeof(walk_item);
}

cache_stats cache_walk_begin(cache_walk *walk, cache *store) {
    walk->store = store;
    return cache_begin_scan(store, &walk->scan, push_if_matching, walk);
}

bool cache_walk_scan(cache_walk *walk) {
    return cache_continue_scan(walk->store, &walk->scan);
}

bool cache_walk_next(cache_walk *walk, walk_item *first) {
    if (cache_walk_count(walk) == 0) {
        return false;
    }
    walk_item *items = items_of(walk);
    *first = items[0];
    walk->heap.size -= sizeof(walk_item);
    size_t count = cache_walk_count(walk);
    /* The last item belongs near the leaves, so it is cheaper to sink the hole fully first. */
    size_t hole = 0;
    for (size_t child = 1; child < count; child = 2 * hole + 1) {
        child += child + 1 < count && comes_before(walk, &items[child + 1], &items[child]);
        items[hole] = items[child];
        hole = child;
    }
    place(walk, hole, items[count]);
    return true;
}

void cache_walk_end(cache_walk *walk) {
    cache_end_scan(walk->store, &walk->scan);
    search_free(&walk->query.search);
    tl_free_buffer(&walk->heap);
    tl_free_buffer(&walk->copies);
}
