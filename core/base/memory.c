#include "core/base/memory.h"

tl_memory *tl_add_memory(tl_explanation *explanation, const char *name, int64_t capacity) {
    assert(explanation->memory_count < TL_MAX_MEMORIES);
    tl_memory *memory = &explanation->memories[explanation->memory_count++];
    memory->name = name;
    memory->capacity = capacity;
    memory->used = memory->buffer_count = 0;
    return memory;
}
