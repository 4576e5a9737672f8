/* Operators, dtypes and formats as people and logs spell them. Chips are in catalog.h. */
#ifndef PROTO_SPELLING_H
#define PROTO_SPELLING_H

#include <tiling/schema.h>

/* Any letter case, with or without "aclnn". NULL with unknown_op. */
const tl_op *tl_op_by_spelling(const char *name, tl_problem *problem);

/* Any letter case, with or without "DT_" or "torch.", and "fp16" and its like. */
tl_dtype tl_dtype_by_spelling(const char *name);

tl_format tl_format_by_spelling(const char *name);

/* `name` after `prefix` in any letter case, or all of it if it has no such prefix. */
const char *tl_skip_prefix(const char *name, const char *prefix);

#endif
