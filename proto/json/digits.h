/*
 * Numbers as text, into room that the caller has reserved. Each function returns the end of its
 * text. An answer has up to 170 numbers, and
 * snprintf would cost more than all the rest of a request.
 */
#ifndef PROTO_JSON_DIGITS_H
#define PROTO_JSON_DIGITS_H

#include <stddef.h>
#include <stdint.h>

enum { TL_INT_BYTES = 20 }; /* the room for one integer */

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

/* Two lower-case digits for each byte. */
char *tl_format_hex(char *restrict at, const unsigned char *restrict bytes, size_t size);

#endif
