#include "core/base/utf8.h"

#include "core/base/arith.h"
#include <stdbool.h>

size_t tl_utf8_length(const unsigned char *at) {
    if (at[0] < 0xC2 || at[0] > 0xF4) {
        return at[0] < 0x80;
    }
    size_t length = 2U + (at[0] >= 0xE0) + (at[0] >= 0xF0);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xC0) != 0x80) {
            return 0;
        }
    }
    bool overlong = (at[0] == 0xE0 && at[1] < 0xA0) || (at[0] == 0xF0 && at[1] < 0x90);
    bool no_character = (at[0] == 0xED && at[1] > 0x9F) || (at[0] == 0xF4 && at[1] > 0x8F);
    return overlong || no_character ? 0 : length;
}

static uint32_t code_point(const unsigned char *at, size_t length) {
    uint32_t code = length == 1 ? at[0] : at[0] & 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        code = code << 6 | (at[i] & 0x3FU);
    }
    return code;
}

size_t tl_printable_length(const unsigned char *at) {
    static const struct {
        uint32_t first, last;
    } UNPRINTABLE[] = {
        {0x00, 0x1F},     /* controls */
        {0x7F, 0x9F},     /* more controls */
        {0x061C, 0x061C}, /* a mark of direction */
        {0x200B, 0x200F}, /* spaces without width, and marks of direction */
        {0x2028, 0x202E}, /* line ends, and overrides of direction */
        {0x2060, 0x206F}, /* joiners, and isolates of direction */
        {0xFEFF, 0xFEFF}, /* the byte-order mark */
    };
    size_t length = tl_utf8_length(at);
    uint32_t code = code_point(at, length);
    for (int i = 0; i < TL_COUNT(UNPRINTABLE); i++) {
        if (code >= UNPRINTABLE[i].first && code <= UNPRINTABLE[i].last) {
            return 0;
        }
    }
    return length;
}
