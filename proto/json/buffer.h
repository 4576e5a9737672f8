/*
 * A growing run of bytes. Writers do not test for errors: once an allocation fails, `failed` stays
 * set, and the owner looks at it when the whole text is written.
 */
#ifndef PROTO_JSON_BUFFER_H
#define PROTO_JSON_BUFFER_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Borrowed bytes. */
typedef struct {
    const char *data;
    size_t size;
} tl_span;

/* Starts zeroed. There is always room for a NUL after the bytes. */
typedef struct {
    char *data;
    size_t size, capacity;
    bool failed;
} tl_buffer;

bool tl_grow(tl_buffer *buffer, size_t more);

/* Leaves it zeroed. */
void tl_free_buffer(tl_buffer *buffer);

/* Empties it for reuse, and gives its memory back if that is more than `keep` bytes. */
void tl_reset_buffer(tl_buffer *buffer, size_t keep);

/* Its bytes as a C string, until the next write. Empty after a failure. */
const char *tl_buffer_text(tl_buffer *buffer);

static inline tl_span tl_span_of(const tl_buffer *buffer) {
    return (tl_span){buffer->data, buffer->size};
}

/* Makes room for `more` bytes at the end. */
static inline bool tl_reserve(tl_buffer *buffer, size_t more) {
    return buffer->capacity - buffer->size > more || tl_grow(buffer, more);
}

static inline char *tl_end_of(const tl_buffer *buffer) {
    return buffer->data + buffer->size;
}

/* Takes in what was written into reserved room. */
static inline void tl_extend_to(tl_buffer *buffer, const char *end) {
    buffer->size = (size_t)(end - buffer->data);
}

static inline void tl_put_bytes(tl_buffer *buffer, const char *bytes, size_t size) {
    if (tl_reserve(buffer, size)) {
        char *end = tl_end_of(buffer);
        buffer->size += size;
        memcpy(end, bytes, size);
    }
}

static inline void tl_put(tl_buffer *buffer, const char *text) {
    tl_put_bytes(buffer, text, strlen(text));
}

static inline void tl_put_char(tl_buffer *buffer, char character) {
    tl_put_bytes(buffer, &character, 1);
}

void tl_put_uint(tl_buffer *buffer, uint64_t value);
void tl_put_int(tl_buffer *buffer, int64_t value);

/* "[1,2,3]". */
void tl_put_ints(tl_buffer *buffer, const int64_t *items, int count);

/* Two lower-case digits for each byte. */
void tl_put_hex(tl_buffer *buffer, const unsigned char *bytes, size_t size);

/* For text that is not on a request's hot path. */
__attribute__((format(printf, 2, 3))) void tl_putf(tl_buffer *buffer, const char *format, ...);

#endif
