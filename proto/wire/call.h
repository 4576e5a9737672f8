/* One request on its way from JSON to a checked task, and the readers of its parts. */
#ifndef PROTO_WIRE_CALL_H
#define PROTO_WIRE_CALL_H

#include <cjson/cJSON.h>
#include <tiling/schema.h>

enum { TL_MAX_LIST_TENSORS = 1024 };

/* A request's platform: a chip of the catalog, with or without overrides. */
typedef struct {
    const tl_target *base;   /* NULL if no platform is given */
    const tl_target *target; /* `base` or `overridden` */
    tl_target overridden;
} tl_chip_choice;

/* It points into itself, so it must not be copied. */
typedef struct {
    tl_chip_choice chip;
    struct tl_allocation *allocations; /* what the tensors point to; for most requests, nothing */
    size_t allocated_bytes;
    /* How the JSON was written, so that a problem can point into it. */
    bool inputs_by_name;
    int attr_entries[TL_MAX_ATTRS]; /* in the list form: each attr's entry, from 1; else 0 */
    /* The request is read into it and checked in place. Until then its strings are the JSON's. */
    tl_task task;
} tl_call;

/* The call is large, so this clears only what tl_end_call reads. A zeroed call needs none. */
static inline void tl_begin_call(tl_call *call) {
    call->allocations = NULL;
    call->allocated_bytes = 0;
}

/* Memory that lasts until tl_end_call. NULL with the problem overloaded. */
void *tl_allocate_for_call(tl_call *call, size_t size, tl_problem *problem);

/* Frees that memory. Twice is harmless. */
void tl_end_call(tl_call *call);

bool tl_read_inputs(const cJSON *value, tl_call *call, tl_problem *problem);
bool tl_read_outputs(const cJSON *value, tl_call *call, tl_problem *problem);
bool tl_read_attrs(const cJSON *value, tl_call *call, tl_problem *problem);

#endif
