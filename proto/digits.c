#include "proto/digits.h"

#include <string.h>

/* Numbers are written four digits at a time, and most have no more. */
enum { GROUP_DIGITS = 4, GROUP = 10000 };

/*
 * The digits of a number below GROUP, one to a byte, with the first in the lowest, as a
 * little-endian host stores them. Both pairs are split at once: below 100, x * 103 >> 10 is x / 10.
 */
static inline uint32_t spread_digits(uint32_t value) {
    uint32_t pairs = value / 100 | value % 100 << 16;
    uint32_t tens = pairs * 103 >> 10 & 0x000F000F;
    return tens | (pairs - 10 * tens) << 8;
}

static inline char *store_digits(char *at, uint32_t digits, int count) {
    uint32_t text = digits + 0x01010101 * '0';
    memcpy(at, &text, sizeof text);
    return at + count;
}

static inline char *format_first_group(char *at, uint32_t value) {
    const uint32_t last_digit = 1 << 24; /* which stays, even if it is 0 */
    uint32_t digits = spread_digits(value);
    int leading_zeros = __builtin_ctz(digits | last_digit) / 8;
    return store_digits(at, digits >> 8 * leading_zeros, GROUP_DIGITS - leading_zeros);
}

static char *format_groups(char *at, uint64_t value) {
    uint32_t later[TL_INT_BYTES / GROUP_DIGITS];
    int count = 0;
    for (; value >= GROUP; value /= GROUP) {
        later[count++] = (uint32_t)(value % GROUP);
    }
    at = format_first_group(at, (uint32_t)value);
    while (count > 0) {
        at = store_digits(at, spread_digits(later[--count]), GROUP_DIGITS);
    }
    return at;
}

char *tl_format_uint(char *at, uint64_t value) {
    return value < GROUP ? format_first_group(at, (uint32_t)value) : format_groups(at, value);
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
