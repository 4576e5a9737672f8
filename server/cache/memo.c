#include "server/cache/memo.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>
#include <xxhash.h>

enum { SLOT_COUNT = 8192, SLOT_BYTES = 998 };

typedef struct {
    const tl_target *default_chip;
    tl_policy default_policy;
    uint16_t text_size, key_size, signature_size;
    char bytes[SLOT_BYTES]; /* the text, then its key */
} note;

enum { NOTE_WORDS = sizeof(note) / sizeof(uint64_t) };

typedef union {
    note fields;
    uint64_t words[NOTE_WORDS];
} note_copy;

/* A sequence lock: a reader copies the note, and trusts its copy if the version has not moved. */
typedef struct {
    atomic_uint_least32_t version; /* odd while a thread writes */
    atomic_uint_least32_t word_count;
    atomic_uint_least64_t words[NOTE_WORDS];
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

static bool read_slot(slot *place, note_copy *copy) {
    uint32_t version = place->version;
    uint32_t count = place->word_count;
    for (uint32_t i = 0; i < count; i++) {
        copy->words[i] = atomic_load_explicit(&place->words[i], memory_order_acquire);
    }
    return count > 0 && version % 2 == 0 && place->version == version;
}

/* Gives way to a thread that is writing there already. */
static void write_slot(slot *place, const note_copy *copy, uint32_t count) {
    uint32_t version = place->version;
    if (version % 2 == 1 ||
        !atomic_compare_exchange_strong(&place->version, &version, version + 1)) {
        return;
    }
    atomic_store_explicit(&place->word_count, count, memory_order_release);
    for (uint32_t i = 0; i < count; i++) {
        atomic_store_explicit(&place->words[i], copy->words[i], memory_order_release);
    }
    atomic_store_explicit(&place->version, version + 2, memory_order_release);
}

bool memo_recall(memo *texts, tl_span text, const tl_context *context, tl_buffer *key,
                 size_t *signature_size) {
    if (text.size == 0 || text.size > SLOT_BYTES || !has_lasting_defaults(context)) {
        return false;
    }
    uint64_t hash = XXH3_64bits(text.data, text.size);
    note_copy copy;
    if (texts->tags[hash % SLOT_COUNT] != tag_of(hash) ||
        !read_slot(&texts->slots[hash % SLOT_COUNT], &copy)) {
        return false;
    }
    const note *noted = &copy.fields;
    bool known = noted->default_chip == default_chip(context) &&
                 noted->default_policy == context->policy && noted->text_size == text.size &&
                 memcmp(noted->bytes, text.data, text.size) == 0;
    if (known) {
        tl_put_bytes(key, noted->bytes + text.size, noted->key_size);
        *signature_size = noted->signature_size;
    }
    return known;
}

void memo_note(memo *texts, tl_span text, const tl_context *context, tl_span key,
               size_t signature_size) {
    if (text.size + key.size > SLOT_BYTES || !has_lasting_defaults(context)) {
        return;
    }
    uint64_t hash = XXH3_64bits(text.data, text.size);
    note_copy copy = {.fields = {.default_chip = default_chip(context),
                                 .default_policy = context->policy,
                                 .text_size = (uint16_t)text.size,
                                 .key_size = (uint16_t)key.size,
                                 .signature_size = (uint16_t)signature_size}};
    memcpy(mempcpy(copy.fields.bytes, text.data, text.size), key.data, key.size);
    size_t size = offsetof(note, bytes) + text.size + key.size;
    write_slot(&texts->slots[hash % SLOT_COUNT], &copy,
               (uint32_t)((size + sizeof(uint64_t) - 1) / sizeof(uint64_t)));
    texts->tags[hash % SLOT_COUNT] = tag_of(hash);
}
