/* Characters in text that need not be UTF-8. The text ends with a NUL. */
#ifndef CORE_BASE_UTF8_H
#define CORE_BASE_UTF8_H

#include <stddef.h>

/* The bytes of the well-formed character at `at` (RFC 3629, section 4), or 0. */
size_t tl_utf8_length(const unsigned char *at);

/* Likewise, but also 0 for one that steers a terminal, ends a line, reorders text or is unseen. */
size_t tl_printable_length(const unsigned char *at);

#endif
