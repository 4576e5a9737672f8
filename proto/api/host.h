/* What a route and the program that runs it know of each other. */
#ifndef PROTO_API_HOST_H
#define PROTO_API_HOST_H

#include "proto/wire/request_read.h"

typedef struct tl_api_call tl_api_call;

/* What a route needs from the program that runs it. */
typedef struct {
    /* A query parameter's value, or NULL. */
    const char *(*parameter)(const tl_api_call *call, const char *name);
    /* Optional: takes the place of tl_answer_request for /v1/tile and for a batch's items. */
    bool (*tile_through_cache)(tl_api_call *call, tl_span text, const tl_context *context,
                               bool with_fields, tl_buffer *out, tl_problem *problem);
    /* Optional: hears of the problem of a batch's item, which is no problem of the call. */
    void (*item_refused)(tl_api_call *call, const tl_problem *problem);
    /* Optional: grants that many more bytes until the call ends, or refuses with overloaded. */
    bool (*hold)(tl_api_call *call, int64_t bytes, tl_problem *problem);
} tl_api_host;

/* One request, as a route sees it. */
struct tl_api_call {
    const tl_api_host *host;
    const tl_catalog *catalog;
    const char *name; /* the part of the path that the route's "*" stands for */
    tl_span body;
    void *state; /* for a streamed answer: zeroed memory of its state_size */
};

/*
 * A long answer, written in short steps. The daemon takes them only as fast as the client reads,
 * and stops when the client leaves. So it holds up nobody, and is never whole in memory.
 */
typedef struct {
    size_t state_size;
    /* The host keeps no body: `receive` gets each piece once, and at least one, which may be empty.
     */
    bool consumes_body;
    /* Optional: the body has grown. The host calls it for the last time with the whole body. */
    void (*receive)(tl_api_call *call);
    /* Takes one step and appends what that adds. False once the answer is whole. */
    bool (*advance)(tl_api_call *call, tl_buffer *out);
    void (*release)(void *state); /* optional: frees what the state points to */
} tl_stream_methods;

static inline bool tl_hold_for_call(tl_api_call *call, int64_t bytes, tl_problem *problem) {
    return call->host->hold == NULL || call->host->hold(call, bytes, problem);
}

#endif
