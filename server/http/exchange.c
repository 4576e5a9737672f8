#include "server/http/exchange.h"

#include "proto/json/json_parse.h"
#include "proto/wire/problem.h"
#include <ctype.h>
#include <microhttpd.h>
#include <stdlib.h>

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

void exchange_let_go(exchange *current) {
    if (charge_for(current->held) > 0) {
        atomic_fetch_sub(&current->shared->buffered_bytes, charge_for(current->held));
    }
    current->held = 0;
}

typedef struct {
    const char *const *known;
    const char *stranger;
} parameter_search;

static enum MHD_Result find_stranger(void *context, enum MHD_ValueKind kind, const char *name,
                                     const char *value) {
    (void)kind;
    (void)value;
    parameter_search *search = context;
    const char *const *known = search->known;
    while (*known != NULL && strcasecmp(*known, name) != 0) {
        known++;
    }
    search->stranger = *known == NULL && *name != '\0' ? name : search->stranger;
    return MHD_YES;
}

bool exchange_check_parameters(const exchange *current, tl_problem *problem) {
    static const char *const NONE[] = {NULL};
    const route *row = current->route;
    parameter_search search = {.known = row->parameters != NULL ? row->parameters : NONE};
    MHD_get_connection_values(current->http, MHD_GET_ARGUMENT_KIND, find_stranger, &search);
    /* Browsers and health checks add their own to the public routes. */
    if (search.stranger == NULL || row->is_public) {
        return true;
    }
    TL_REFUSE(problem, &tl_bad_request, tl_at(NULL), "{} has no query parameter {}; it has {}",
              row->path, tl_show_quoted(search.stranger), search.known == NONE ? "none" : "");
    for (int i = 0; search.known[i] != NULL; i++) {
        TL_ADD_DETAIL(problem, "{}{}", i == 0 ? "" : ", ", search.known[i]);
    }
    return false;
}

const char *exchange_parameter(const exchange *current, const char *name) {
    const char *value = MHD_lookup_connection_value(current->http, MHD_GET_ARGUMENT_KIND, name);
    return value == NULL || *value == '\0' ? NULL : value;
}

bool exchange_integer(const exchange *current, const char *name, int64_t most, int64_t *value,
                      tl_problem *problem) {
    const char *text = exchange_parameter(current, name);
    if (text == NULL) {
        return true;
    }
    char *end = NULL;
    *value = strtoll(text, &end, 10);
    return (isdigit((unsigned char)*text) && *end == '\0' && *value <= most) ||
           TL_REFUSE(problem, &tl_bad_request, tl_at(NULL),
                     "the parameter {} is {}, but it must be an integer from 0 to {}", name,
                     tl_show_quoted(text), most);
}

bool exchange_word(const exchange *current, const char *name, const char *const *words, int *value,
                   tl_problem *problem) {
    const char *text = exchange_parameter(current, name);
    if (text == NULL) {
        return true;
    }
    int count = 0;
    for (; words[count] != NULL; count++) {
        if (strcasecmp(words[count], text) == 0) {
            *value = count;
            return true;
        }
    }
    TL_REFUSE(problem, &tl_bad_request, tl_at(NULL), "the parameter {} is {}, but it must be ",
              name, tl_show_quoted(text));
    for (int i = 0; i < count; i++) {
        TL_ADD_DETAIL(problem, "{}{}", tl_list_separator(i, count), words[i]);
    }
    return false;
}
