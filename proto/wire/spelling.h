/* Names as people and logs spell them. Operators are in op_names.h, and chips in catalog.h. */
#ifndef PROTO_WIRE_SPELLING_H
#define PROTO_WIRE_SPELLING_H

#include <string.h>
#include <strings.h>
#include <tiling/schema.h>

/* Any letter case, with or without "DT_" or "torch.", and "fp16" and its like. */
tl_dtype tl_dtype_by_spelling(const char *name);

/* Any letter case, with or without "FORMAT_". */
tl_format tl_format_by_spelling(const char *name);

/* The same but for letter case, '_' and '-', as are "rms_norm" and "RmsNorm". */
bool tl_same_letters(const char *a, const char *b);

/* False if the copy had to be cut. */
bool tl_copy_without_blanks(const char *name, char *copy, size_t size);

/* Bit 5 is all that sets the cases apart, so this rules out most names without a call. */
static inline bool tl_may_be_same_letter(char a, char b) {
    return ((a ^ b) & ~0x20) == 0;
}

static inline bool tl_same_name(const char *a, const char *b) {
    return tl_may_be_same_letter(*a, *b) && strcasecmp(a, b) == 0;
}

/* `name` after `prefix` in any letter case, or all of it if it has no such prefix. */
static inline const char *tl_skip_prefix(const char *name, const char *prefix) {
    size_t length = strlen(prefix);
    return tl_may_be_same_letter(*name, *prefix) && strncasecmp(name, prefix, length) == 0
               ? name + length
               : name;
}

#endif
