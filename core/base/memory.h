/* Adds up the buffers that a kernel keeps in an on-chip memory. */
#ifndef CORE_BASE_MEMORY_H
#define CORE_BASE_MEMORY_H

#include "core/base/text.h"
#include <tiling/diagnose.h>

tl_memory *tl_add_memory(tl_explanation *explanation, const char *name, int64_t capacity);

/* `count` copies of `bytes` each. A buffer of no copies or no bytes is left out. */
void tl_add_buffer(tl_memory *memory, const char *name, int64_t count, int64_t bytes);

/* For a kernel that may use `reserve` bytes past ub_size: if it ends there, they count too. */
void tl_allow_ub_reserve(tl_memory *ub, int64_t reserve, tl_text *summary);

#endif
