#include "proto/signature.h"
#include "server/cache.h"
#include "support.h"

/* An answer that is nothing but its signature, filed under the id of `alias`. */
static void keep_as(cache *store, const char *text, const char *alias) {
    uint32_t size = (uint32_t)strlen(text);
    tl_answer_map map = {.id = tl_signature_id((tl_span){alias, strlen(alias)}),
                         .size = size,
                         .signature = {0, size}};
    cache_keep(store, &(cache_facts){0}, &map, text);
}

static bool finds(cache *store, const char *text) {
    tl_buffer out = {0};
    tl_answer_map map;
    cache_facts facts;
    tl_span signature = {text, strlen(text)};
    bool hit = cache_find(store, tl_signature_id(signature), signature, &out, &map, &facts);
    bool right = !hit || strcmp(tl_buffer_text(&out), text) == 0;
    tl_free_buffer(&out);
    cr_assert(right);
    return hit;
}

Test(cache, the_whole_signature_decides_a_hit) {
    cache *store = cache_new(4, 1 << 20);
    keep_as(store, "other", "asked");
    cr_assert_not(finds(store, "asked"));
    keep_as(store, "asked", "asked");
    keep_as(store, "asked", "asked");
    cr_assert(finds(store, "asked"));
    cr_assert_eq(cache_read_stats(store).entries, 2);
    cache_free(store);
}

Test(cache, it_holds_what_a_plain_list_in_order_of_use_holds) {
    enum { CAPACITY = 8 };
    char model[CAPACITY + 1] = ""; /* one letter for each entry, the newest first */
    cache *store = cache_new(CAPACITY, 1 << 20);
    for (int round = 0; round < 3000; round++) {
        char text[] = {(char)random_between('a', 'n'), '\0'};
        const char *known = strchr(model, text[0]);
        cr_assert_eq(finds(store, text), known != NULL);
        if (known == NULL) {
            keep_as(store, text, text);
        }
        memmove(model + 1, model, known == NULL ? CAPACITY - 1 : (size_t)(known - model));
        model[0] = text[0];
    }
    cache_free(store);
}

static void count_visit(const cache_entry *entry, void *context) {
    ((int *)context)[entry->text[0] - 'A']++;
}

Test(cache, a_scan_meets_each_entry_once_however_the_order_changes) {
    int visits[32] = {0};
    cache *store = cache_new(1 << 14, 1 << 30);
    for (int i = 0; i < 32; i++) {
        char text[] = {(char)('A' + i), '\0'};
        keep_as(store, text, text);
    }
    for (size_t position = 0; cache_scan(store, &position, count_visit, visits);) {
        cr_assert(finds(store, (char[]){(char)random_between('A', 'A' + 31), '\0'}));
    }
    for (int i = 0; i < 32; i++) {
        cr_assert_eq(visits[i], 1);
    }
    cache_free(store);
}
