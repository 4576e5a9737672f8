/*
 * The routes that need no daemon, as one table. The daemon runs it behind HTTP, and adds rows of
 * its own; `tilingctl --local` runs it in its own process. Each is the table's "host".
 */
#ifndef PROTO_API_ROUTES_H
#define PROTO_API_ROUTES_H

#include "proto/api/host.h"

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
