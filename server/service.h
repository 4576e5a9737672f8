/* What all worker threads share. Only the cache, the memo and the atomics change as they run. */
#ifndef SERVER_SERVICE_H
#define SERVER_SERVICE_H

#include "server/cache/cache.h"
#include "server/cache/memo.h"
#include "server/options.h"
#include <stdatomic.h>

typedef struct {
    options options;
    tl_catalog *catalog;
    cache *cache;
    memo *memo;
    struct metrics *metrics;
    tl_buffer token; /* empty if none is needed */
    tl_buffer tls_cert, tls_key;
    const struct listener *listener;

    atomic_bool draining; /* /healthz gives 503 */
    atomic_int_least64_t connections, jobs, cache_walks, buffered_bytes;
} service;

/* Reads every file that the options name, and warms the cache. Logs the reason if it is false. */
bool service_open(service *shared);

/* Also after a failed or missing service_open. */
void service_close(service *shared);

typedef struct {
    bool hit;
    answer_summary summary;
    tl_answer_map map;
} tile_outcome;

/*
 * Appends a request's answer, from the cache if it can. The request is checked before it is looked
 * up and refusals are not kept, so the cache never shows in a status or a body.
 */
bool service_tile(service *shared, tl_span text, const tl_context *context, bool with_fields,
                  tl_buffer *out, tile_outcome *outcome, tl_problem *problem);

/* The last step of service_open. */
bool warm_cache(service *shared, const char *path);

#endif
