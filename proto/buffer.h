/*
 * A growing run of bytes. Writers do not test for errors: once an allocation fails, `failed` stays
 * set, and the owner looks at it when the whole text is written.
 */
#ifndef PROTO_BUFFER_H
#define PROTO_BUFFER_H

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

/* Makes room for `more` bytes at data + size. */
static inline bool tl_reserve(tl_buffer *buffer, size_t more) {
    return (buffer->data != NULL && buffer->capacity - buffer->size > more) ||
           tl_grow(buffer, more);
}

static inline void tl_put_bytes(tl_buffer *buffer, const char *bytes, size_t size) {
    if (tl_reserve(buffer, size)) {
        char *end = buffer->data + buffer->size;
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

/* These two write at most TL_INT_BYTES at `at`, and return the end. */
enum { TL_INT_BYTES = 20 };
char *tl_format_uint(char *at, uint64_t value);

static inline char *tl_format_int(char *at, int64_t value) {
    if (value >= 0 && value <= 9) { /* as most fields of a plan are */
        *at = (char)('0' + value);
        return at + 1;
    }
    *at = '-';
    return value < 0 ? tl_format_uint(at + 1, 0 - (uint64_t)value)
                     : tl_format_uint(at, (uint64_t)value);
}

/* Takes in what was written into reserved room. */
static inline void tl_extend_to(tl_buffer *buffer, const char *end) {
    buffer->size = (size_t)(end - buffer->data);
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
