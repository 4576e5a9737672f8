#include "server/cache/memo.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <xxhash.h>

enum { SLOT_COUNT = 8192, SLOT_BYTES = 1000 };

typedef struct {
    const tl_target *default_chip;
    tl_policy default_policy;
    uint16_t text_size, key_size, signature_size;
    atomic_bool locked;
    char bytes[SLOT_BYTES]; /* the text, then its key */
} slot;

struct memo {
    /* Apart from the slots, so that a text that is new touches none of their pages. */
    atomic_uint_least32_t tags[SLOT_COUNT];
    slot slots[SLOT_COUNT];
};

memo *memo_new(void) {
    return calloc(1, sizeof(memo));
}

static const tl_target *default_chip(const tl_context *context) {
    return context->chip == NULL ? NULL : context->chip->target;
}

/* Only a chip of the catalog is known by its address; one with overrides goes with its batch. */
static bool has_lasting_defaults(const tl_context *context) {
    return context->chip_problem == NULL &&
           (context->chip == NULL || context->chip->target == context->chip->base);
}

static uint32_t tag_of(uint64_t hash) {
    return (uint32_t)(hash >> 32);
}

static bool try_lock(slot *place) {
    return !atomic_exchange_explicit(&place->locked, true, memory_order_acquire);
}

static void unlock(slot *place) {
    atomic_store_explicit(&place->locked, false, memory_order_release);
}

bool memo_recall(memo *texts, tl_span text, const tl_context *context, tl_buffer *key,
                 size_t *signature_size) {
    if (text.size == 0 || text.size > SLOT_BYTES || !has_lasting_defaults(context)) {
        return false;
    }
    uint64_t hash = XXH3_64bits(text.data, text.size);
    slot *place = &texts->slots[hash % SLOT_COUNT];
    if (texts->tags[hash % SLOT_COUNT] != tag_of(hash) || !try_lock(place)) {
        return false;
    }
    bool known = place->default_chip == default_chip(context) &&
                 place->default_policy == context->policy && place->text_size == text.size &&
                 memcmp(place->bytes, text.data, text.size) == 0;
    if (known) {
        tl_put_bytes(key, place->bytes + text.size, place->key_size);
        *signature_size = place->signature_size;
    }
    unlock(place);
    return known;
}

void memo_note(memo *texts, tl_span text, const tl_context *context, tl_span key,
               size_t signature_size) {
    if (text.size + key.size > SLOT_BYTES || !has_lasting_defaults(context)) {
        return;
    }
    uint64_t hash = XXH3_64bits(text.data, text.size);
    slot *place = &texts->slots[hash % SLOT_COUNT];
    if (!try_lock(place)) {
        return;
    }
    place->default_chip = default_chip(context);
    place->default_policy = context->policy;
    place->text_size = (uint16_t)text.size;
    place->key_size = (uint16_t)key.size;
    place->signature_size = (uint16_t)signature_size;
    memcpy(mempcpy(place->bytes, text.data, text.size), key.data, key.size);
    texts->tags[hash % SLOT_COUNT] = tag_of(hash);
    unlock(place);
}
