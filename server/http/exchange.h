/* One request and its answer, as a route sees them. An exchange stays on one thread. */
#ifndef SERVER_HTTP_EXCHANGE_H
#define SERVER_HTTP_EXCHANGE_H

#include "server/service.h"

typedef struct exchange {
    service *shared;
    struct MHD_Connection *http;
    const struct route *route; /* NULL if the path has none */
    const char *name;          /* the part of the path that the route's "*" stands for */
    tl_buffer body;
    void *job;    /* zeroed memory of the route's job_size */
    int64_t held; /* bytes that this exchange holds; see exchange_hold */
    /* The answer. A handler may change what it starts with. */
    unsigned status;
    const char *content_type;
    const char *cache_status;
    int64_t content_length; /* of a job's answer; -1 if it is not known beforehand */
} exchange;

typedef struct {
    const char *name, *value;
} header;

/*
 * Long work. It advances on its connection's loop in short slices, only as fast as the client
 * reads, and ends when the client leaves. So it holds up nobody, and its answer is never whole in
 * memory.
 */
typedef struct {
    size_t size;                        /* of exchange.job */
    void (*receive)(exchange *current); /* optional: the body has grown */
    /* Takes one short step and appends what that adds. False once the answer is whole. */
    bool (*advance)(exchange *current, tl_buffer *out);
    void (*release)(void *job); /* optional: frees what the job points to */
} job_type;

typedef struct route {
    const char *method;
    const char *path; /* it may end in "*" */
    /* Writes the whole answer to `out` or, if the route has a job, sets that up. */
    bool (*handle)(exchange *current, tl_buffer *out, tl_problem *problem);
    const job_type *job;
    size_t body_limit;               /* 0: that of a single request */
    bool is_public;                  /* it needs no token */
    const char *const *parameters;   /* of its query; ends with NULL */
    const header *headers;           /* of its answers; ends with a NULL name */
    void (*example)(tl_buffer *out); /* POST: a body that works */
} route;

/*
 * Counts memory against --max-buffered-bytes until the exchange ends, or refuses with overloaded.
 * The first 64 KiB are free, so that small requests are served whatever the large ones hold.
 */
bool exchange_hold(exchange *current, int64_t bytes, tl_problem *problem);
bool exchange_try_hold(exchange *current, int64_t bytes);
void exchange_let_go(exchange *current);

/* Refuses a parameter that the route does not read: ?policy=safe must not pass unheeded. */
bool exchange_check_parameters(const exchange *current, tl_problem *problem);

/* A query parameter; NULL if it is absent or empty. */
const char *exchange_parameter(const exchange *current, const char *name);

/* Both leave `value` as it is if the parameter is absent, and refuse with bad_request. */
bool exchange_integer(const exchange *current, const char *name, int64_t most, int64_t *value,
                      tl_problem *problem);
bool exchange_word(const exchange *current, const char *name, const char *const *words, int *value,
                   tl_problem *problem);

#endif
