#include "proto/json/buffer.h"

#include "proto/json/digits.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIRST_CAPACITY = 1024 };

bool tl_grow(tl_buffer *buffer, size_t more) {
    size_t capacity =
        buffer->capacity == 0 ? FIRST_CAPACITY : buffer->capacity + buffer->capacity / 2;
    if (capacity <= buffer->size + more) {
        capacity = buffer->size + more + 1;
    }
    char *data = buffer->failed ? NULL : realloc(buffer->data, capacity);
    if (data == NULL) {
        buffer->failed = true;
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void tl_free_buffer(tl_buffer *buffer) {
    free(buffer->data);
    *buffer = (tl_buffer){0};
}

void tl_reset_buffer(tl_buffer *buffer, size_t keep) {
    if (buffer->capacity > keep) {
        tl_free_buffer(buffer);
    }
    buffer->size = 0;
    buffer->failed = false;
}

const char *tl_buffer_text(tl_buffer *buffer) {
    if (buffer->failed || buffer->data == NULL) {
        return "";
    }
    buffer->data[buffer->size] = '\0';
    return buffer->data;
}

void tl_put_uint(tl_buffer *buffer, uint64_t value) {
    if (tl_reserve(buffer, TL_INT_BYTES)) {
        tl_extend_to(buffer, tl_format_uint(tl_end_of(buffer), value));
    }
}

void tl_put_int(tl_buffer *buffer, int64_t value) {
    if (tl_reserve(buffer, TL_INT_BYTES)) {
        tl_extend_to(buffer, tl_format_int(tl_end_of(buffer), value));
    }
}

void tl_put_ints(tl_buffer *buffer, const int64_t *items, int count) {
    if (!tl_reserve(buffer, (size_t)count * (TL_INT_BYTES + 1) + 2)) {
        return;
    }
    char *at = tl_end_of(buffer);
    *at++ = '[';
    for (int i = 0; i < count; i++) {
        at = tl_format_int(at, items[i]);
        *at++ = ',';
    }
    at -= count > 0;
    *at++ = ']';
    tl_extend_to(buffer, at);
}

void tl_put_hex(tl_buffer *buffer, const unsigned char *bytes, size_t size) {
    if (tl_reserve(buffer, 2 * size)) {
        tl_extend_to(buffer, tl_format_hex(tl_end_of(buffer), bytes, size));
    }
}

void tl_putf(tl_buffer *buffer, const char *format, ...) {
    va_list args;
    va_start(args, format);
    char *text = NULL;
    int size = vasprintf(&text, format, args);
    va_end(args);
    if (size < 0) {
        buffer->failed = true;
        return;
    }
    tl_put_bytes(buffer, text, (size_t)size);
    free(text);
}
