/* The values that a caller gives to attrs. */
#include <tiling/tiling.h>

tl_value tl_boolean(bool value) {
    return (tl_value){.kind = TL_BOOLEAN, .integer = value};
}

tl_value tl_integer(int64_t value) {
    return (tl_value){.kind = TL_INTEGER, .integer = value};
}

tl_value tl_real(double value) {
    return (tl_value){.kind = TL_REAL, .real = value};
}

tl_value tl_string(const char *value) {
    return (tl_value){.kind = value == NULL ? TL_UNSET : TL_STRING, .text = value};
}

tl_value tl_integers(const int64_t *items, int count) {
    tl_value value = {.kind = TL_INTEGERS, .count = count};
    for (int i = 0; i < count && i < TL_MAX_ATTR_ITEMS; i++) {
        value.items[i] = items[i];
    }
    return value;
}

tl_value tl_booleans(const bool *items, int count) {
    tl_value value = {.kind = TL_BOOLEANS, .count = count};
    for (int i = 0; i < count && i < TL_MAX_ATTR_ITEMS; i++) {
        value.items[i] = items[i];
    }
    return value;
}
