/* The routes that describe the daemon. */
#include "proto/json/json_write.h"
#include "proto/wire/problem.h"
#include "server/embedded.h"
#include "server/metrics.h"
#include "server/routes.h"

static bool handle_health(tl_api_call *call, tl_buffer *out, tl_problem *problem) {
    if (exchange_of(call)->shared->draining) {
        return TL_REFUSE(problem, &tl_overloaded, tl_at(NULL),
                         "the daemon is draining before it stops; use another replica");
    }
    tl_json_object(out, NULL);
    tl_json_text(out, "status", "ok");
    tl_json_text(out, "version", tl_version());
    tl_json_text(out, "reference", tl_reference());
    tl_json_end_object(out);
    return true;
}

static bool handle_metrics(tl_api_call *call, tl_buffer *out, tl_problem *problem) {
    (void)problem;
    exchange *current = exchange_of(call);
    current->content_type = "text/plain; version=0.0.4; charset=utf-8";
    service *shared = current->shared;
    gauges now = {cache_read_stats(shared->cache), shared->connections, shared->jobs,
                  shared->buffered_bytes, shared->draining};
    metrics_write(shared->metrics, &now, out);
    return true;
}

static bool handle_openapi(tl_api_call *call, tl_buffer *out, tl_problem *problem) {
    (void)problem;
    exchange *current = exchange_of(call);
    const embedded_file *document = &OPENAPI_FILES[0];
    current->content_type = document->content_type;
    tl_put_bytes(out, (const char *)document->data, document->size);
    return true;
}

const tl_route ROUTE_HEALTH = {"GET", "/healthz", handle_health, .is_public = true};
const tl_route ROUTE_METRICS = {"GET", "/metrics", .handle = handle_metrics};
const tl_route ROUTE_OPENAPI = {"GET", "/openapi.json", .handle = handle_openapi};
