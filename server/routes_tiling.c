/* The routes that plan. */
#include "proto/wire/batch.h"
#include "proto/wire/decode.h"
#include "proto/wire/examples.h"
#include "proto/wire/problem.h"
#include "proto/wire/sweep.h"
#include "server/metrics.h"
#include "server/routes.h"

static const char *const FIELDS_PARAMETER[] = {"fields", NULL};

static tl_context context_of(const exchange *current) {
    return (tl_context){.catalog = current->shared->catalog};
}

static bool read_with_fields(const exchange *current, bool *with_fields, tl_problem *problem) {
    static const char *const WORDS[] = {"false", "true", "0", "1", NULL};
    int word = 1;
    bool known = exchange_word(current, "fields", WORDS, &word, problem);
    *with_fields = word % 2;
    return known;
}

static bool handle_tile(exchange *current, tl_buffer *out, tl_problem *problem) {
    tl_context context = context_of(current);
    bool with_fields = true;
    tile_outcome outcome;
    if (!read_with_fields(current, &with_fields, problem) ||
        !service_tile(current->shared, tl_span_of(&current->body), &context, with_fields, out,
                      &outcome, problem)) {
        return false;
    }
    metrics_count_answer(current->shared->metrics, &outcome.summary);
    current->cache_status = outcome.hit ? "tilingd; hit" : "tilingd; fwd=miss";
    return true;
}

const route ROUTE_TILE = {"POST", "/v1/tile", handle_tile, .parameters = FIELDS_PARAMETER,
                          .example = tl_write_tile_example};

static bool handle_explain(exchange *current, tl_buffer *out, tl_problem *problem) {
    tl_context context = context_of(current);
    bool with_fields = true;
    return read_with_fields(current, &with_fields, problem) &&
           tl_answer_request(tl_span_of(&current->body), &context,
                             TL_WITH_EXPLANATION | (with_fields ? 0 : TL_WITHOUT_FIELDS), out,
                             problem);
}

const route ROUTE_EXPLAIN = {"POST", "/v1/explain", handle_explain, .parameters = FIELDS_PARAMETER,
                             .example = tl_write_tile_example};

static bool handle_decode(exchange *current, tl_buffer *out, tl_problem *problem) {
    tl_context context = context_of(current);
    return tl_answer_decode(tl_span_of(&current->body), &context, out, problem);
}

const route ROUTE_DECODE = {"POST", "/v1/decode", handle_decode,
                            .example = tl_write_decode_example};

typedef struct {
    tl_batch batch;
    bool with_fields;
    size_t next;
} batch_job;

static void receive_batch(exchange *current) {
    batch_job *job = current->job;
    tl_scan_batch(&job->batch, tl_span_of(&current->body));
}

static bool handle_batch(exchange *current, tl_buffer *out, tl_problem *problem) {
    batch_job *job = current->job;
    tl_put(out, "{\"results\":[");
    return read_with_fields(current, &job->with_fields, problem) &&
           tl_open_batch(&job->batch, tl_span_of(&current->body), current->shared->catalog,
                         problem);
}

static bool advance_batch(exchange *current, tl_buffer *out) {
    batch_job *job = current->job;
    if (job->next == job->batch.item_count) {
        tl_put(out, "]}\n");
        return false;
    }
    tl_put(out, job->next > 0 ? "," : "");
    tl_span item = tl_batch_item(&job->batch, tl_span_of(&current->body), job->next++);
    tl_problem problem = {0};
    tile_outcome outcome;
    if (service_tile(current->shared, item, &job->batch.context, job->with_fields, out, &outcome,
                     &problem)) {
        metrics_count_answer(current->shared->metrics, &outcome.summary);
    } else {
        metrics_count_refusal(current->shared->metrics, problem.rule);
        tl_write_problem(out, &problem);
    }
    return true;
}

static const job_type BATCH_JOB = {
    .size = sizeof(batch_job), .receive = receive_batch, .advance = advance_batch};

const route ROUTE_BATCH = {"POST",
                           "/v1/batch",
                           handle_batch,
                           &BATCH_JOB,
                           .body_limit = TL_MAX_BATCH_BYTES,
                           .parameters = FIELDS_PARAMETER,
                           .example = tl_write_batch_example};

static bool handle_sweep(exchange *current, tl_buffer *out, tl_problem *problem) {
    (void)out;
    tl_context context = context_of(current);
    return tl_parse_sweep(tl_span_of(&current->body), &context, current->job, problem);
}

static bool advance_sweep(exchange *current, tl_buffer *out) {
    bool more = tl_continue_sweep(current->job, out);
    tl_put(out, more ? "" : "\n");
    return more;
}

static void release_sweep(void *sweep) {
    tl_end_sweep(sweep);
}

static const job_type SWEEP_JOB = {
    .size = sizeof(tl_sweep_answer), .advance = advance_sweep, .release = release_sweep};

const route ROUTE_SWEEP = {"POST", "/v1/sweep", handle_sweep, &SWEEP_JOB,
                           .example = tl_write_sweep_example};
