/*
 * Writes JSON straight into a buffer. cJSON's printer costs a hundred times as much, and corrupts
 * some integers above 10^15.
 *
 * Each function writes one value: a member if `key` is given, else an item of a list or a whole
 * document. It puts a comma first where one is due. Keys are ours, and need no escaping.
 */
#ifndef PROTO_JSON_JSON_WRITE_H
#define PROTO_JSON_JSON_WRITE_H

#include "proto/json/buffer.h"

/* The comma and the key alone, before a value that the caller writes. */
static inline void tl_json_key(tl_buffer *out, const char *key) {
    size_t length = key == NULL ? 0 : strlen(key);
    if (!tl_reserve(out, length + 4)) {
        return;
    }
    char *at = tl_end_of(out);
    int last = out->size == 0 ? '\n' : at[-1];
    if (last != '{' && last != '[' && last != ',' && last != ':' && last != '\n') {
        *at++ = ',';
    }
    if (key != NULL) {
        *at++ = '"';
        at = __builtin_mempcpy(at, key, length); /* in strict C11, plain mempcpy stays a call */
        *at++ = '"';
        *at++ = ':';
    }
    tl_extend_to(out, at);
}

static inline void tl_json_object(tl_buffer *out, const char *key) {
    tl_json_key(out, key);
    tl_put_char(out, '{');
}

static inline void tl_json_end_object(tl_buffer *out) {
    tl_put_char(out, '}');
}

/* Takes back the brace or bracket that ends the buffer, so that more can follow. */
static inline void tl_json_reopen(tl_buffer *out) {
    out->size -= !out->failed;
}

static inline void tl_json_list(tl_buffer *out, const char *key) {
    tl_json_key(out, key);
    tl_put_char(out, '[');
}

static inline void tl_json_end_list(tl_buffer *out) {
    tl_put_char(out, ']');
}

static inline void tl_json_int(tl_buffer *out, const char *key, int64_t value) {
    tl_json_key(out, key);
    tl_put_int(out, value);
}

static inline void tl_json_uint(tl_buffer *out, const char *key, uint64_t value) {
    tl_json_key(out, key);
    tl_put_uint(out, value);
}

static inline void tl_json_ints(tl_buffer *out, const char *key, const int64_t *items, int count) {
    tl_json_key(out, key);
    tl_put_ints(out, items, count);
}

static inline void tl_json_bool(tl_buffer *out, const char *key, bool value) {
    tl_json_key(out, key);
    tl_put(out, value ? "true" : "false");
}

/* Any bytes: what is not UTF-8 becomes U+FFFD. NULL is null. */
void tl_json_text(tl_buffer *out, const char *key, const char *text);

/* Text that is known to need no escaping, such as a signature. */
static inline void tl_json_plain(tl_buffer *out, const char *key, tl_span text) {
    tl_json_key(out, key);
    tl_put_char(out, '"');
    tl_put_bytes(out, text.data, text.size);
    tl_put_char(out, '"');
}

/* The same for one of our own names: of an operator, a chip, a dtype. */
static inline void tl_json_name(tl_buffer *out, const char *key, const char *name) {
    tl_json_plain(out, key, (tl_span){name, strlen(name)});
}

void tl_json_hex(tl_buffer *out, const char *key, const unsigned char *bytes, size_t size);

/* The shortest decimal that reads back as the same value. One that is not finite is a string. */
void tl_json_float(tl_buffer *out, const char *key, float value);
void tl_json_double(tl_buffer *out, const char *key, double value);

/* The same at `at`, in at most TL_REAL_BYTES with a NUL. Returns the place of the NUL. */
enum { TL_REAL_BYTES = 32 };
char *tl_format_float(char *at, float value);
char *tl_format_double(char *at, double value);

#endif
