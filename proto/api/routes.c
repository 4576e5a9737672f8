#include "proto/api/routes.h"

#include "proto/api/parameters.h"
#include "proto/api/report_route.h"
#include "proto/reports/decode.h"
#include "proto/reports/log/log.h"
#include "proto/reports/model/model.h"
#include "proto/reports/profile/profile.h"
#include "proto/wire/answer.h"
#include "proto/wire/batch.h"
#include "proto/wire/describe.h"
#include "proto/wire/examples.h"
#include "proto/wire/op_names.h"
#include "proto/wire/problem.h"
#include "proto/wire/sweep.h"
#include <stdlib.h>

static tl_context context_of(const tl_api_call *call) {
    return (tl_context){.catalog = call->catalog};
}

static bool read_with_fields(const tl_api_call *call, bool *with_fields, tl_problem *problem) {
    static const char *const WORDS[] = {"false", "true", "0", "1", NULL};
    int word = 1;
    bool known = tl_word_parameter(call, "fields", WORDS, &word, problem);
    *with_fields = word % 2;
    return known;
}

static bool tile(tl_api_call *call, tl_span text, const tl_context *context, bool with_fields,
                 tl_buffer *out, tl_problem *problem) {
    return call->host->tile_through_cache != NULL
               ? call->host->tile_through_cache(call, text, context, with_fields, out, problem)
               : tl_answer_request(text, context, with_fields ? 0 : TL_WITHOUT_FIELDS, out,
                                   problem);
}

static bool handle_tile(tl_api_call *call, tl_buffer *out, tl_problem *problem) {
    tl_context context = context_of(call);
    bool with_fields = true;
    return read_with_fields(call, &with_fields, problem) &&
           tile(call, call->body, &context, with_fields, out, problem);
}

static bool handle_explain(tl_api_call *call, tl_buffer *out, tl_problem *problem) {
    tl_context context = context_of(call);
    bool with_fields = true;
    return read_with_fields(call, &with_fields, problem) &&
           tl_answer_request(call->body, &context,
                             TL_WITH_EXPLANATION | (with_fields ? 0 : TL_WITHOUT_FIELDS), out,
                             problem);
}

static bool handle_decode(tl_api_call *call, tl_buffer *out, tl_problem *problem) {
    tl_context context = context_of(call);
    return tl_answer_decode(call->body, &context, out, problem);
}

typedef struct {
    tl_batch batch;
    bool with_fields;
    size_t next_item;
} batch_state;

static void receive_batch(tl_api_call *call) {
    batch_state *state = call->state;
    tl_scan_batch(&state->batch, call->body);
}

static bool handle_batch(tl_api_call *call, tl_buffer *out, tl_problem *problem) {
    batch_state *state = call->state;
    tl_put(out, "{\"results\":[");
    return read_with_fields(call, &state->with_fields, problem) &&
           tl_open_batch(&state->batch, call->body, call->catalog, problem);
}

static bool advance_batch(tl_api_call *call, tl_buffer *out) {
    batch_state *state = call->state;
    if (state->next_item == state->batch.item_count) {
        tl_put(out, "]}\n");
        return false;
    }
    tl_put(out, state->next_item > 0 ? "," : "");
    tl_span item = tl_batch_item(&state->batch, call->body, state->next_item++);
    tl_problem problem = {0};
    if (!tile(call, item, &state->batch.context, state->with_fields, out, &problem)) {
        tl_write_problem(out, &problem);
        if (call->host->item_refused != NULL) {
            call->host->item_refused(call, &problem);
        }
    }
    return true;
}

static const tl_stream_methods BATCH_STREAM = {
    .state_size = sizeof(batch_state), .receive = receive_batch, .advance = advance_batch};

static bool handle_sweep(tl_api_call *call, tl_buffer *out, tl_problem *problem) {
    (void)out;
    tl_context context = context_of(call);
    tl_sweep_answer *sweep = call->state;
    /* Its lists and constants last as long as it does, and may be 40 times the size of their text.
     */
    return tl_parse_sweep(call->body, &context, sweep, problem) &&
           tl_hold_for_call(call, (int64_t)sweep->call.allocated_bytes, problem);
}

static bool advance_sweep(tl_api_call *call, tl_buffer *out) {
    bool more = tl_continue_sweep(call->state, out);
    tl_put(out, more ? "" : "\n");
    return more;
}

static void release_sweep(void *state) {
    tl_end_sweep(state);
}

static const tl_stream_methods SWEEP_STREAM = {
    .state_size = sizeof(tl_sweep_answer), .advance = advance_sweep, .release = release_sweep};

TL_DEFINE_REPORT_STREAM(PROFILE_STREAM, tl_profile_reader);
TL_DEFINE_REPORT_STREAM(LOG_STREAM, tl_log_reader);

/* In a URL, an unknown name is a missing resource. The detail still says what there is. */
static bool refuse_name(tl_problem *problem) {
    problem->rule = &tl_not_found;
    problem->pointer[0] = '\0';
    return false;
}

static bool handle_ops(tl_api_call *call, tl_buffer *out, tl_problem *problem) {
    static const char *const ANSWERS[] = {"false", "true", NULL};
    int with_schemas = false;
    if (!tl_word_parameter(call, "schemas", ANSWERS, &with_schemas, problem)) {
        return false;
    }
    tl_write_ops(out, with_schemas);
    return true;
}

static bool handle_op(tl_api_call *call, tl_buffer *out, tl_problem *problem) {
    const tl_op *op = tl_op_by_spelling(call->name, problem);
    if (op == NULL) {
        return refuse_name(problem);
    }
    tl_write_op(out, op);
    return true;
}

static bool handle_platforms(tl_api_call *call, tl_buffer *out, tl_problem *problem) {
    (void)problem;
    tl_write_chips(out, call->catalog);
    return true;
}

static bool handle_platform(tl_api_call *call, tl_buffer *out, tl_problem *problem) {
    const tl_target *target = tl_chip_by_spelling(call->catalog, call->name, problem);
    if (target == NULL) {
        return refuse_name(problem);
    }
    tl_write_chip(out, target);
    return true;
}

TL_DEFINE_REPORT_STREAM(MODEL_STREAM, tl_model_reader);

static const char *const FIELDS[] = {"fields", NULL};
static const char *const SCHEMAS[] = {"schemas", NULL};

const tl_route tl_routes[] = {
    [TL_TILE_ROUTE] = {"POST", "/v1/tile", handle_tile, .parameters = FIELDS,
                       .example = tl_write_tile_example},
    {"POST", "/v1/batch", handle_batch, &BATCH_STREAM, .body_limit = TL_MAX_BATCH_BYTES,
     .parameters = FIELDS, .example = tl_write_batch_example},
    {"POST", "/v1/explain", handle_explain, .parameters = FIELDS, .example = tl_write_tile_example},
    {"POST", "/v1/decode", handle_decode, .example = tl_write_decode_example},
    {"POST", "/v1/sweep", handle_sweep, &SWEEP_STREAM, .example = tl_write_sweep_example},
    {"POST", "/v1/model", tl_handle_report, &MODEL_STREAM, .parameters = tl_model_options,
     .example = tl_write_model_example, .example_query = "?platform=910B3"},
    {"POST", "/v1/profile", tl_handle_report, &PROFILE_STREAM, .body_limit = TL_MAX_REPORT_BYTES,
     .parameters = tl_profile_options, .example = tl_write_profile_example},
    {"POST", "/v1/log", tl_handle_report, &LOG_STREAM, .body_limit = TL_MAX_REPORT_BYTES,
     .parameters = tl_log_options, .example = tl_write_log_example},
    {"GET", "/v1/ops", .handle = handle_ops, .parameters = SCHEMAS},
    {"GET", "/v1/ops/*", .handle = handle_op},
    {"GET", "/v1/platforms", .handle = handle_platforms},
    {"GET", "/v1/platforms/*", .handle = handle_platform},
};

const int tl_route_count = TL_COUNT(tl_routes);

const char *tl_match_path(const tl_route *route, const char *path) {
    const char *pattern = route->path;
    while (*pattern != '\0' && *pattern != '*' && *pattern == *path) {
        pattern++;
        path++;
    }
    return (*pattern == '*' ? *path != '\0' : *pattern == *path) ? path : NULL;
}

bool tl_run_route(const tl_route *route, tl_api_call *call, tl_buffer *out, tl_problem *problem) {
    const tl_stream_methods *stream = route->stream;
    if (stream == NULL) {
        return route->handle(call, out, problem);
    }
    call->state = calloc(1, stream->state_size);
    if (call->state == NULL) {
        return tl_refuse_for_memory(problem);
    }
    if (stream->receive != NULL) {
        stream->receive(call);
    }
    bool accepted = route->handle(call, out, problem);
    for (bool more = accepted; more;) {
        more = stream->advance(call, out);
    }
    if (stream->release != NULL) {
        stream->release(call->state);
    }
    free(call->state);
    call->state = NULL;
    return accepted;
}
