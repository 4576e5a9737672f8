#include "proto/wire/signature.h"
#include "server/cache/cache.h"
#include "server/cache/use_log.h"
#include "support.h"
#include <stdio.h>
#include <stdlib.h>

static tl_span span(const char *text) {
    return (tl_span){text, strlen(text)};
}

static cache_key key_for(const char *signature) {
    return (cache_key){.id = tl_signature_id(span(signature)), .signature = span(signature)};
}

/* An answer that is nothing but its signature. */
static void keep(cache *store, cache_key key) {
    uint32_t size = (uint32_t)key.signature.size;
    tl_answer_map map = {.id = key.id, .size = size, .signature = {0, size}};
    cache_keep(store, &key, span("{}"), key.signature.data, &map, &(answer_summary){0});
}

static bool finds(cache *store, cache_key key) {
    tl_buffer out = {0};
    tl_answer_map map;
    answer_summary summary;
    const char *text = key.signature.data;
    bool hit = cache_find(store, &key, &out, &map, &summary);
    bool right = !hit || strcmp(tl_buffer_text(&out), text) == 0;
    tl_free_buffer(&out);
    if (!right) {
        cr_assert_fail("another answer than that of %s", text);
    }
    return hit;
}

Test(cache, the_whole_key_decides_a_hit) {
    cache_key keys[] = {key_for("asked"), key_for("asked"), key_for("asked"), key_for("asked")};
    keys[1].signature = span("other");
    keys[2].constants = span("1234");
    keys[3].constants = span("1235");
    cache *store = cache_new(8, 1 << 20);
    for (int i = 0; i < TL_COUNT(keys); i++) {
        cr_assert_not(finds(store, keys[i]));
        keep(store, keys[i]);
        keep(store, keys[i]);
        cr_assert(finds(store, keys[i]));
    }
    cr_assert_eq(cache_read_stats(store).entries, TL_COUNT(keys));
    cache_free(store);
}

Test(cache, it_holds_what_a_plain_list_in_order_of_use_holds) {
    enum { CAPACITY = 8 };
    char model[CAPACITY + 1] = ""; /* one letter for each entry, the newest first */
    cache *store = cache_new(CAPACITY, 1 << 20);
    for (int round = 0; round < 3000; round++) {
        char text[] = {(char)random_between('a', 'n'), '\0'};
        const char *known = strchr(model, text[0]);
        cr_assert_eq(finds(store, key_for(text)), known != NULL);
        if (known == NULL) {
            keep(store, key_for(text));
        }
        memmove(model + 1, model, known == NULL ? CAPACITY - 1 : (size_t)(known - model));
        model[0] = text[0];
    }
    cache_free(store);
}

static void count_visit(const cache_entry *entry, void *context) {
    ((int *)context)[strtol(entry->text, NULL, 10)]++;
}

static void use(cache *store, int64_t number) {
    char text[24];
    snprintf(text, sizeof text, "%d", (int)number);
    if (!finds(store, key_for(text))) {
        keep(store, key_for(text));
    }
}

typedef struct {
    uint64_t hits, last_use;
} usage;

static void note_usage(const cache_entry *entry, void *context) {
    ((usage *)context)[strtol(entry->text, NULL, 10)] = (usage){entry->hits, entry->last_use};
}

Test(cache, counts_and_order_are_exact_after_more_hits_than_a_log_holds) {
    enum { COUNT = 500 }; /* enough for some to share a hint */
    usage expected[COUNT] = {0};
    usage seen[COUNT] = {0};
    cache *store = cache_new(COUNT, 1 << 30);
    const int uses = 5 * USE_LOG_LENGTH / 2;
    for (int i = 0; i < COUNT + uses; i++) {
        int64_t number = i < COUNT ? i : random_between(0, COUNT - 1);
        use(store, number);
        expected[number] = (usage){expected[number].hits + (i >= COUNT), (uint64_t)i};
    }
    cache_scan scan;
    cr_assert_eq(cache_begin_scan(store, &scan, note_usage, seen).hits, uses);
    for (bool more = true; more;) {
        more = cache_continue_scan(store, &scan);
    }
    int wrong = 0;
    for (int a = 0; a < COUNT; a++) {
        wrong += seen[a].hits != expected[a].hits;
        for (int b = 0; b < COUNT; b++) {
            wrong += (seen[a].last_use < seen[b].last_use) !=
                     (expected[a].last_use < expected[b].last_use);
        }
    }
    cr_assert_eq(wrong, 0);
    cache_free(store);
}

Test(cache, a_scan_meets_just_the_entries_of_its_start_through_uses_evictions_and_a_clear) {
    enum { CAPACITY = 2048, STEP_OF_CLEAR = 8 };
    int visits[2 * CAPACITY] = {0};
    cache *store = cache_new(CAPACITY, 1 << 30);
    for (int i = 0; i < CAPACITY; i++) {
        use(store, i);
    }
    cache_scan scan;
    cr_assert_eq(cache_begin_scan(store, &scan, count_visit, visits).entries, CAPACITY);
    int steps = 0;
    while (cache_continue_scan(store, &scan)) {
        for (int i = 0; i < 200; i++) {
            use(store, random_between(0, 2 * CAPACITY - 1));
        }
        if (++steps == STEP_OF_CLEAR) {
            cache_clearing clearing = {0};
            while (cache_continue_clearing(store, &clearing)) {
                cr_assert_lt(clearing.dropped, CAPACITY);
            }
            cr_assert_eq(clearing.dropped, CAPACITY);
        }
    }
    cr_assert(steps > STEP_OF_CLEAR && cache_read_stats(store).evictions > 0);
    for (int i = 0; i < 2 * CAPACITY; i++) {
        cr_assert_eq(visits[i], i < CAPACITY);
    }
    cache_free(store);
}
