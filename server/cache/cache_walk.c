#include "server/cache/cache_walk.h"

#include <stdlib.h>

enum { ITEMS_IN_A_STEP = 2048 };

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
    return (walk_item *)(void *)walk->items.data;
}

size_t cache_walk_count(const cache_walk *walk) {
    return walk->items.size / sizeof(walk_item);
}

static void add_if_matching(const cache_entry *entry, void *context) {
    cache_walk *walk = context;
    if (!matches(&walk->query, entry) || !tl_reserve(&walk->items, sizeof(walk_item))) {
        return;
    }
    walk_item item = item_of(walk->query.sort, entry);
    if (walk->keeps_copies) {
        item.copy_at = walk->copies.size;
        tl_put_bytes(&walk->copies, cache_request(entry).data, entry->request_size);
        tl_put_char(&walk->copies, '\n');
    }
    items_of(walk)[cache_walk_count(walk)] = item;
    walk->items.size += sizeof(walk_item);
}

cache_stats cache_walk_begin(cache_walk *walk, cache *store) {
    walk->store = store;
    return cache_begin_scan(store, &walk->scan, add_if_matching, walk);
}

bool cache_walk_scan(cache_walk *walk) {
    return cache_continue_scan(walk->store, &walk->scan);
}

static void swap(walk_item *a, walk_item *b) {
    walk_item kept = *a;
    *a = *b;
    *b = kept;
}

/* The next final position from `position` on, or the count. Passes those before it. */
static size_t end_of_part(cache_walk *walk, size_t position) {
    walk_order *order = &walk->order;
    while (order->pivot_count > 0 && order->pivots[order->pivot_count - 1] < position) {
        order->first = order->pivots[--order->pivot_count] + 1;
        order->is_splitting = false;
    }
    return order->pivot_count > 0 ? order->pivots[order->pivot_count - 1] : cache_walk_count(walk);
}

/* Goes on splitting the part that ends at `end`. Returns how many items it looked at. */
static size_t split(cache_walk *walk, size_t end) {
    walk_order *order = &walk->order;
    walk_item *items = items_of(walk);
    walk_item *pivot = &items[end - 1];
    if (!order->is_splitting) {
        swap(pivot, &items[order->first + (size_t)random() % (end - order->first)]);
        order->smaller = order->seen = order->first;
    }
    size_t start = order->seen;
    for (; order->seen < end - 1 && order->seen < start + ITEMS_IN_A_STEP; order->seen++) {
        if (comes_before(walk, &items[order->seen], pivot)) {
            swap(&items[order->seen], &items[order->smaller++]);
        }
    }
    order->is_splitting = order->seen < end - 1;
    if (!order->is_splitting) {
        swap(pivot, &items[order->smaller]);
        order->pivot_count -= order->pivot_count == MOST_PIVOTS; /* to forget one only costs time */
        order->pivots[order->pivot_count++] = order->smaller;
    }
    return order->seen + 1 - start;
}

const walk_item *cache_walk_seek(cache_walk *walk, size_t position) {
    for (size_t work = 0; work < ITEMS_IN_A_STEP;) {
        size_t end = end_of_part(walk, position);
        if (end == position) {
            return &items_of(walk)[position];
        }
        work += split(walk, end);
    }
    return NULL;
}

void cache_walk_end(cache_walk *walk) {
    cache_end_scan(walk->store, &walk->scan);
    search_free(&walk->query.search);
    tl_free_buffer(&walk->items);
    tl_free_buffer(&walk->copies);
}
