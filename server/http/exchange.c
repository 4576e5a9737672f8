#include "server/http/exchange.h"

#include "proto/json/json_parse.h"
#include "proto/wire/problem.h"
#include "server/metrics.h"
#include <microhttpd.h>
#include <strings.h>

/* Enough for /metrics and for a small batch, which must work when memory is short. */
enum { FREE_BYTES = 65536 };

static int64_t charge_for(int64_t held) {
    return tl_max(held - FREE_BYTES, 0);
}

bool exchange_try_hold(exchange *current, int64_t bytes) {
    service *shared = current->shared;
    int64_t held = current->held + bytes;
    int64_t charge = charge_for(held) - charge_for(current->held);
    int64_t budget = shared->options.max_buffered_bytes;
    /* The largest bodies leave an eighth for everyone else. */
    int64_t limit = held > 2 * (int64_t)TL_MAX_REQUEST_BYTES ? budget - budget / 8 : budget;
    if (charge > 0 && atomic_fetch_add(&shared->buffered_bytes, charge) + charge > limit) {
        atomic_fetch_sub(&shared->buffered_bytes, charge);
        return false;
    }
    current->held = held;
    return true;
}

bool exchange_hold(exchange *current, int64_t bytes, tl_problem *problem) {
    return exchange_try_hold(current, bytes) ||
           TL_REFUSE(problem, &tl_overloaded, tl_at(NULL),
                     "bodies and answers in flight have used up --max-buffered-bytes ({}); "
                     "send the request again shortly",
                     current->shared->options.max_buffered_bytes);
}

void exchange_release_held(exchange *current) {
    if (charge_for(current->held) > 0) {
        atomic_fetch_sub(&current->shared->buffered_bytes, charge_for(current->held));
    }
    current->held = 0;
}

typedef struct {
    const char *const *known;
    const char *unknown;
} parameter_search;

static enum MHD_Result find_unknown(void *context, enum MHD_ValueKind kind, const char *name,
                                    const char *value) {
    (void)kind;
    (void)value;
    parameter_search *search = context;
    const char *const *known = search->known;
    while (*known != NULL && strcasecmp(*known, name) != 0) {
        known++;
    }
    search->unknown = *known == NULL && *name != '\0' ? name : search->unknown;
    return MHD_YES;
}

bool exchange_check_parameters(const exchange *current, tl_problem *problem) {
    static const char *const NONE[] = {NULL};
    const tl_route *row = current->route;
    parameter_search search = {.known = row->parameters != NULL ? row->parameters : NONE};
    MHD_get_connection_values(current->http, MHD_GET_ARGUMENT_KIND, find_unknown, &search);
    /* Browsers and health checks add their own to the public routes. */
    if (search.unknown == NULL || row->is_public) {
        return true;
    }
    TL_REFUSE(problem, &tl_bad_request, tl_at(NULL), "{} has no query parameter {}; it has {}",
              row->path, tl_show_quoted(search.unknown), search.known == NONE ? "none" : "");
    for (int i = 0; search.known[i] != NULL; i++) {
        TL_ADD_DETAIL(problem, "{}{}", i == 0 ? "" : ", ", search.known[i]);
    }
    return false;
}

static const char *look_up_parameter(const tl_api_call *call, const char *name) {
    const exchange *current = (const exchange *)call;
    return MHD_lookup_connection_value(current->http, MHD_GET_ARGUMENT_KIND, name);
}

static bool tile_through_cache(tl_api_call *call, tl_span text, const tl_context *context,
                               bool with_fields, tl_buffer *out, tl_problem *problem) {
    exchange *current = exchange_of(call);
    tile_outcome outcome;
    if (!service_tile(current->shared, text, context, with_fields, out, &outcome, problem)) {
        return false;
    }
    metrics_count_answer(current->shared->metrics, &outcome.summary);
    /* A batch gets no such header, since its headers are queued before its items are answered. */
    current->cache_status = outcome.hit ? "tilingd; hit" : "tilingd; fwd=miss";
    return true;
}

static void count_refused_item(tl_api_call *call, const tl_problem *problem) {
    metrics_count_refusal(exchange_of(call)->shared->metrics, problem->rule);
}

static bool hold_for_call(tl_api_call *call, int64_t bytes, tl_problem *problem) {
    return exchange_hold(exchange_of(call), bytes, problem);
}

exchange exchange_for(service *shared, struct MHD_Connection *http) {
    static const tl_api_host DAEMON = {look_up_parameter, tile_through_cache, count_refused_item,
                                       hold_for_call};
    return (exchange){
        .call = {.host = &DAEMON, .catalog = shared->catalog}, .shared = shared, .http = http};
}
