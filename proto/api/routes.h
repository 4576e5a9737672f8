/*
 * The routes that need no daemon, as one table. The daemon runs it behind HTTP, and adds rows of
 * its own; `tilingctl --local` runs it in its own process. Each is the table's "host".
 */
#ifndef PROTO_API_ROUTES_H
#define PROTO_API_ROUTES_H

#include "proto/api/host.h"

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

typedef struct {
    const char *method;
    const char *path; /* it may end in "*" */
    /* Writes the whole answer to `out` or, if the route has a stream, sets that up. */
    bool (*handle)(tl_api_call *call, tl_buffer *out, tl_problem *problem);
    const tl_stream_methods *stream;
    size_t body_limit;               /* 0: that of a single request */
    bool is_public;                  /* it needs no token */
    const char *const *parameters;   /* of its query; ends with NULL */
    void (*example)(tl_buffer *out); /* POST: a body that works */
    const char *example_query;       /* what that body needs after the path, or NULL */
} tl_route;

enum { TL_TILE_ROUTE = 0 };
extern const tl_route tl_routes[];
extern const int tl_route_count;

/* What "*" stands for, "" for a route without it, or NULL if the path is not the route's. */
const char *tl_match_path(const tl_route *route, const char *path);

/* The whole answer at once, for a host that has the whole body and nobody else to serve. */
bool tl_run_route(const tl_route *route, tl_api_call *call, tl_buffer *out, tl_problem *problem);

#endif
