#include "proto/buffer.h"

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

/* An answer has up to 170 numbers, and snprintf would cost more than all the rest of a request. */
char *tl_format_uint(char *at, uint64_t value) {
    char *end = at + 1;
    for (uint64_t power = 10; value >= power && end < at + TL_INT_BYTES; power *= 10) {
        end++;
    }
    for (char *digit = end; digit > at; value /= 10) {
        *--digit = (char)('0' + value % 10);
    }
    return end;
}

void tl_put_uint(tl_buffer *buffer, uint64_t value) {
    if (tl_reserve(buffer, TL_INT_BYTES)) {
        tl_extend_to(buffer, tl_format_uint(buffer->data + buffer->size, value));
    }
}

void tl_put_int(tl_buffer *buffer, int64_t value) {
    if (tl_reserve(buffer, TL_INT_BYTES)) {
        tl_extend_to(buffer, tl_format_int(buffer->data + buffer->size, value));
    }
}

void tl_put_ints(tl_buffer *buffer, const int64_t *items, int count) {
    if (!tl_reserve(buffer, (size_t)count * (TL_INT_BYTES + 1) + 2)) {
        return;
    }
    char *at = buffer->data + buffer->size;
    *at++ = '[';
    for (int i = 0; i < count; i++) {
        at = tl_format_int(at, items[i]);
        *at++ = ',';
    }
    at -= count > 0;
    *at++ = ']';
    tl_extend_to(buffer, at);
}

/* Arithmetic, unlike a table, lets the compiler turn the loop below into vector code. */
static char hex_digit(unsigned char nibble) {
    return (char)(nibble + (nibble < 10 ? '0' : 'a' - 10));
}

void tl_put_hex(tl_buffer *buffer, const unsigned char *restrict bytes, size_t size) {
    if (!tl_reserve(buffer, 2 * size)) {
        return;
    }
    char *restrict at = buffer->data + buffer->size;
    for (size_t i = 0; i < size; i++) {
        at[2 * i] = hex_digit(bytes[i] >> 4);
        at[2 * i + 1] = hex_digit(bytes[i] & 15);
    }
    buffer->size += 2 * size;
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
