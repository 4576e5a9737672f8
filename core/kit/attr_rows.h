/*
 * A shorthand for the rows of a table of attrs: the name and meaning, a type, and then a default.
 *
 *     ATTR("k_group", "the groups that are kept", INTEGER(1, INT64_MAX), NUMBER(1))
 *
 * Other members of tl_attr may follow. The names have no prefix, so only a file with such a table
 * includes this.
 */
#ifndef CORE_KIT_ATTR_ROWS_H
#define CORE_KIT_ATTR_ROWS_H

#include <tiling/schema.h>

/* clang-format off */
#define ATTR(id, text, ...) {.name = (id), .meaning = (text), __VA_ARGS__}

#define BOOLEAN .type = TL_BOOLEAN
#define INTEGER(least, most) .type = TL_INTEGER, .min = (least), .max = (most)
#define ANY_INTEGER INTEGER(INT64_MIN, INT64_MAX)
#define ANY_INTEGERS .type = TL_INTEGERS, .min = INT64_MIN, .max = INT64_MAX
#define REAL(least, most) .type = TL_REAL, .min = (least), .max = (most)
#define ANY_REAL REAL(INT64_MIN, INT64_MAX)
#define NUMBERED(list) .type = TL_INTEGER, .choices = (list) /* a choice, sent as its number */
#define ONE_OF(list) .type = TL_STRING, .choices = (list)    /* a choice, sent as its name */
#define OPEN(list) ONE_OF(list), .open = true

#define FLAG(value) .default_value = {.kind = TL_BOOLEAN, .integer = (value)}
#define NUMBER(value) .default_value = {.kind = TL_INTEGER, .integer = (value)}
#define DECIMAL(value) .default_value = {.kind = TL_REAL, .real = (value)}
#define WORD(value) .default_value = {.kind = TL_STRING, .text = (value)}
#define DERIVED(how) .derived = (how)
/* clang-format on */

#endif
