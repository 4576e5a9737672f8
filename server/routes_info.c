/* The routes that describe the daemon. */
#include "proto/json/json_write.h"
#include "proto/wire/describe.h"
#include "proto/wire/op_names.h"
#include "proto/wire/problem.h"
#include "server/embedded.h"
#include "server/metrics.h"
#include "server/routes.h"

/* In a URL, an unknown name is a missing resource. The detail still says what there is. */
static bool refuse_name(tl_problem *problem) {
    problem->rule = &tl_not_found;
    problem->pointer[0] = '\0';
    return false;
}

static bool handle_ops(exchange *current, tl_buffer *out, tl_problem *problem) {
    (void)current;
    (void)problem;
    tl_write_ops(out);
    return true;
}

static bool handle_op(exchange *current, tl_buffer *out, tl_problem *problem) {
    const tl_op *op = tl_op_by_spelling(current->name, problem);
    if (op == NULL) {
        return refuse_name(problem);
    }
    tl_write_op(out, op);
    return true;
}

static bool handle_platforms(exchange *current, tl_buffer *out, tl_problem *problem) {
    (void)problem;
    tl_write_chips(out, current->shared->catalog);
    return true;
}

static bool handle_platform(exchange *current, tl_buffer *out, tl_problem *problem) {
    const tl_target *target = tl_chip_by_spelling(current->shared->catalog, current->name, problem);
    if (target == NULL) {
        return refuse_name(problem);
    }
    tl_write_chip(out, target);
    return true;
}

static bool handle_health(exchange *current, tl_buffer *out, tl_problem *problem) {
    if (current->shared->draining) {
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

static bool handle_metrics(exchange *current, tl_buffer *out, tl_problem *problem) {
    (void)problem;
    current->content_type = "text/plain; version=0.0.4; charset=utf-8";
    metrics_write(current->shared, out);
    return true;
}

static bool handle_openapi(exchange *current, tl_buffer *out, tl_problem *problem) {
    (void)problem;
    const embedded_file *document = &OPENAPI_FILES[0];
    current->content_type = document->content_type;
    tl_put_bytes(out, (const char *)document->data, document->size);
    return true;
}

const route ROUTE_OPS = {"GET", "/v1/ops", .handle = handle_ops};
const route ROUTE_OP = {"GET", "/v1/ops/*", .handle = handle_op};
const route ROUTE_PLATFORMS = {"GET", "/v1/platforms", .handle = handle_platforms};
const route ROUTE_PLATFORM = {"GET", "/v1/platforms/*", .handle = handle_platform};
const route ROUTE_HEALTH = {"GET", "/healthz", handle_health, .is_public = true};
const route ROUTE_METRICS = {"GET", "/metrics", .handle = handle_metrics};
const route ROUTE_OPENAPI = {"GET", "/openapi.json", .handle = handle_openapi};
