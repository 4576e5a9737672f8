#include "proto/wire/call.h"

#include "proto/wire/problem.h"
#include <stdlib.h>

struct tl_allocation {
    struct tl_allocation *earlier;
    max_align_t bytes[];
};

void *tl_allocate_for_call(tl_call *call, size_t size, tl_problem *problem) {
    struct tl_allocation *allocation = malloc(sizeof *allocation + size);
    if (allocation == NULL) {
        tl_refuse_for_memory(problem);
        return NULL;
    }
    allocation->earlier = call->allocations;
    call->allocations = allocation;
    call->allocated_bytes += size;
    return allocation->bytes;
}

void tl_end_call(tl_call *call) {
    while (call->allocations != NULL) {
        struct tl_allocation *last = call->allocations;
        call->allocations = last->earlier;
        free(last);
    }
}
