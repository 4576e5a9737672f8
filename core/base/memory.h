/* Adds up the buffers that a kernel keeps in an on-chip memory. */
#ifndef CORE_BASE_MEMORY_H
#define CORE_BASE_MEMORY_H

#include "core/base/text.h"
#include <tiling/diagnose.h>

tl_memory *tl_add_memory(tl_explanation *explanation, const char *name, int64_t capacity);

/* `count` copies of `bytes` each. A buffer of no copies or no bytes is left out. */
static inline void tl_add_buffer(tl_memory *memory, const char *name, int64_t count,
                                 int64_t bytes) {
    if (count > 0 && bytes > 0) {
        assert(memory->buffer_count < TL_MAX_BUFFERS);
        memory->buffers[memory->buffer_count++] = (tl_memory_buffer){name, count, bytes};
        memory->used += count * bytes;
    }
}

/* For a kernel that may use `reserve` bytes past ub_size: if it ends there, they count too. */
void tl_allow_ub_reserve(tl_memory *ub, int64_t reserve, tl_text *summary);

#endif
