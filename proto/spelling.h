/* Operators, dtypes and formats as people and logs spell them. Chips are in catalog.h. */
#ifndef PROTO_SPELLING_H
#define PROTO_SPELLING_H

#include <string.h>
#include <strings.h>
#include <tiling/schema.h>

/* Any letter case, with or without "aclnn". NULL with unknown_op. */
const tl_op *tl_op_by_spelling(const char *name, tl_problem *problem);

/* Any letter case, with or without "DT_" or "torch.", and "fp16" and its like. */
tl_dtype tl_dtype_by_spelling(const char *name);

tl_format tl_format_by_spelling(const char *name);

/* Bit 5 is all that sets the cases apart, so this rules out most names without a call. */
static inline bool tl_may_be_same_letter(char a, char b) {
    return ((a ^ b) & ~0x20) == 0;
}

/* `name` after `prefix` in any letter case, or all of it if it has no such prefix. */
static inline const char *tl_skip_prefix(const char *name, const char *prefix) {
    size_t length = strlen(prefix);
    return tl_may_be_same_letter(*name, *prefix) && strncasecmp(name, prefix, length) == 0
               ? name + length
               : name;
}

#endif
