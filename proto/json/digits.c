#include "proto/json/digits.h"

char *tl_format_uint(char *at, uint64_t value) {
    char *end = at + 1;
    for (uint64_t rest = value; rest >= 10; rest /= 10) {
        end++;
    }
    for (char *digit = end; digit > at; value /= 10) {
        *--digit = (char)('0' + value % 10);
    }
    return end;
}

/* Arithmetic, unlike a table, lets the compiler turn the loop below into vector code. */
static char hex_digit(unsigned char nibble) {
    return (char)(nibble + '0' + ((signed char)nibble > 9 ? 'a' - '0' - 10 : 0));
}

char *tl_format_hex(char *restrict at, const unsigned char *restrict bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        at[2 * i] = hex_digit(bytes[i] >> 4);
        at[2 * i + 1] = hex_digit(bytes[i] & 15);
    }
    return at + 2 * size;
}
