#include "core/base/memory.h"

tl_memory *tl_add_memory(tl_explanation *explanation, const char *name, int64_t capacity) {
    assert(explanation->memory_count < TL_MAX_MEMORIES);
    tl_memory *memory = &explanation->memories[explanation->memory_count++];
    memory->name = name;
    memory->capacity = capacity;
    memory->used = memory->buffer_count = 0;
    return memory;
}

void tl_add_buffer(tl_memory *memory, const char *name, int64_t count, int64_t bytes) {
    if (count > 0 && bytes > 0) {
        assert(memory->buffer_count < TL_MAX_BUFFERS);
        memory->buffers[memory->buffer_count++] = (tl_memory_buffer){name, count, bytes};
        memory->used += count * bytes;
    }
}
