/* One request and its answer, as the daemon's routes see them. An exchange stays on one thread. */
#ifndef SERVER_HTTP_EXCHANGE_H
#define SERVER_HTTP_EXCHANGE_H

#include "proto/api/routes.h"
#include "server/service.h"

typedef struct {
    const char *name, *value;
} header;

typedef struct {
    tl_api_call call; /* first, for exchange_of */
    service *shared;
    struct MHD_Connection *http;
    const tl_route *route; /* NULL if the path has none */
    tl_buffer body;        /* the memory of call.body */
    int64_t held;          /* bytes that this exchange holds; see exchange_hold */
    /* The answer. A handler may change what it starts with. */
    unsigned status;
    const char *content_type;
    const char *cache_status;
    const header *headers;  /* further ones; ends with a NULL name */
    int64_t content_length; /* of a streamed answer; -1 if it is not known beforehand */
} exchange;

/* It serves each request of the connection in turn. */
exchange exchange_for(service *shared, struct MHD_Connection *http);

/* In the daemon, every call is part of an exchange. */
static inline exchange *exchange_of(tl_api_call *call) {
    return (exchange *)call;
}

/*
 * Counts memory against --max-buffered-bytes until the exchange ends, or refuses with overloaded.
 * The first 64 KiB are free, so that small requests are served whatever the large ones hold.
 */
bool exchange_hold(exchange *current, int64_t bytes, tl_problem *problem);
bool exchange_try_hold(exchange *current, int64_t bytes);
void exchange_release_held(exchange *current);

/* Refuses a parameter that the route does not read: ?policy=safe must not pass unheeded. */
bool exchange_check_parameters(const exchange *current, tl_problem *problem);

#endif
