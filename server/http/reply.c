#include "server/http/reply.h"

#include "proto/wire/problem.h"
#include "server/metrics.h"
#include "server/routes.h"
#include <netinet/tcp.h>

enum {
    KEPT_ANSWER_BYTES = 16384, /* an answer, with the room that its writers reserve */
    STREAM_BLOCK_BYTES = 16384,
    KEPT_SLICE_BYTES = 4 * STREAM_BLOCK_BYTES,
    MOST_UNSENT_BYTES = 128 << 10,
    SMALL_BODY_BYTES = 8192,
};

static const char JSON[] = "application/json";

static bool add_header(struct MHD_Response *response, const char *name, const char *value) {
    return value == NULL || MHD_add_response_header(response, name, value) == MHD_YES;
}

/* `headers` ends with a NULL name. */
static enum MHD_Result queue(connection *client, struct MHD_Response *response,
                             const header *headers) {
    const exchange *current = &client->current;
    if (response == NULL) {
        return MHD_NO;
    }
    bool complete =
        add_header(response, "Content-Type", current->content_type) &&
        add_header(response, "Cache-Status", current->cache_status) &&
        add_header(response, "Connection", client->set->stop_deadline != 0 ? "close" : NULL);
    for (; headers != NULL && headers->name != NULL; headers++) {
        complete = complete && add_header(response, headers->name, headers->value);
    }
    client->answered =
        complete && MHD_queue_response(current->http, current->status, response) == MHD_YES;
    MHD_destroy_response(response);
    return client->answered ? MHD_YES : MHD_NO;
}

static struct MHD_Response *response_from(const tl_buffer *out) {
    return out->failed
               ? NULL
               : MHD_create_response_from_buffer(out->size, out->data, MHD_RESPMEM_PERSISTENT);
}

enum MHD_Result reply_with_problem(connection *client) {
    exchange *current = &client->current;
    const tl_rule *rule = client->problem.rule;
    tl_buffer *out = &client->out;
    tl_reset_buffer(out, KEPT_ANSWER_BYTES);
    tl_write_problem(out, &client->problem);
    tl_put_char(out, '\n');
    metrics_count_refusal(current->shared->metrics, rule);
    current->status = (unsigned)tl_http_status(rule);
    current->content_type = "application/problem+json";
    current->cache_status = NULL;

    char allowed[64];
    tl_text text = tl_text_in(allowed, sizeof allowed);
    if (rule == &tl_method_not_allowed) {
        write_allowed_methods(current->route, &text);
    }
    const header headers[] = {
        {"Allow", rule == &tl_method_not_allowed ? allowed : NULL},
        {"WWW-Authenticate", rule == &tl_unauthorized ? "Bearer realm=\"tilingd\"" : NULL},
        {"Retry-After", rule == &tl_overloaded ? "1" : NULL},
        {0},
    };
    return queue(client, response_from(out), headers);
}

static bool take_turn(connection *client) {
    return time_share_take(&client->set->long_work, &client->last_round);
}

/* Advances the stream until `out` has `wanted` bytes or the time is up. */
static void run_slice(connection *client, tl_buffer *out, size_t wanted) {
    time_share *share = &client->set->long_work;
    uint64_t origin = uv_hrtime() - share->spent_ns;
    while (!client->stream_ended && !out->failed && out->size < wanted &&
           !time_share_is_spent(share)) {
        client->stream_ended = !client->current.route->stream->advance(&client->current.call, out);
        share->spent_ns = uv_hrtime() - origin;
    }
    /* Only a write tells a client that has left from one that has just finished sending. */
    if (out->size == 0 && !client->stream_ended && client->current.content_length < 0 &&
        connection_is_half_closed(client)) {
        tl_put_char(out, ' ');
    }
}

/* Returns the bytes that it has put into `block`. What does not fit stays in client->out. */
static size_t fill_block(connection *client, char *block, size_t room) {
    tl_buffer *left_over = &client->out;
    tl_buffer *slice = &client->set->slice;
    tl_reset_buffer(slice, KEPT_SLICE_BYTES);
    if (left_over->size > 0) {
        tl_put_bytes(slice, left_over->data, left_over->size);
        left_over->size = 0;
    }
    run_slice(client, slice, room);
    size_t size = slice->size < room ? slice->size : room;
    left_over->failed = left_over->failed || slice->failed;
    if (size > 0) {
        memcpy(block, slice->data, size);
        tl_put_bytes(left_over, slice->data + size, slice->size - size);
    }
    return size;
}

/* The library calls this only when the socket has room, and after a 0 again on the next turn. */
static ssize_t read_stream(void *context, uint64_t position, char *block, size_t room) {
    (void)position;
    connection *client = context;
    /* With less than a block left over, the stream waits for its turn to write more. */
    bool waits = client->out.size < room && !client->stream_ended && !take_turn(client);
    size_t size = waits ? 0 : fill_block(client, block, room);
    if (client->out.failed) {
        return MHD_CONTENT_READER_END_WITH_ERROR;
    }
    if (size < room) {
        connection_renew_deadline(client); /* the client is waiting for us */
    } else {
        connection_extend_deadline(client, size);
    }
    return size == 0 && client->stream_ended ? MHD_CONTENT_READER_END_OF_STREAM : (ssize_t)size;
}

/*
 * The library writes a streamed answer 16 KB at a time, and each write would wake the client.
 * Corked, the kernel sends only full segments, or after 200 ms. A Unix socket has no such option.
 */
static void cork(const connection *client, int corked) {
    setsockopt(client->socket, IPPROTO_TCP, TCP_CORK, &corked, sizeof corked);
}

/*
 * A socket takes megabytes, and asks for more only when a third of them has gone. A slow client
 * would seem to stand still for that long. A Unix socket takes little anyway.
 */
static void limit_unsent_bytes(const connection *client) {
    setsockopt(client->socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){MOST_UNSENT_BYTES},
               sizeof(int));
}

static bool take_job_slot(connection *client) {
    service *shared = client->current.shared;
    client->runs_job = true;
    return atomic_fetch_add(&shared->jobs, 1) < shared->options.max_jobs ||
           TL_REFUSE(&client->problem, &tl_overloaded, tl_at(NULL),
                     "--max-jobs ({}) batches, sweeps and reports are in progress; send the "
                     "request again shortly",
                     shared->options.max_jobs);
}

/* The library would send a last chunk even after HEAD, where the client takes it for a status. */
static struct MHD_Response *response_from_stream(connection *client) {
    int64_t length = client->current.content_length;
    struct MHD_Response *response =
        MHD_create_response_from_callback(length < 0 ? MHD_SIZE_UNKNOWN : (uint64_t)length,
                                          STREAM_BLOCK_BYTES, read_stream, client, NULL);
    if (response != NULL && length < 0 && strcmp(client->method, "HEAD") == 0) {
        MHD_set_response_options(response, MHD_RF_HTTP_VERSION_1_0_ONLY, MHD_RO_END);
    }
    return response;
}

static enum MHD_Result reply_by_stream(connection *client) {
    exchange *current = &client->current;
    if (!current->route->handle(&current->call, &client->out, &client->problem) ||
        (route_is_job(current->route) && !take_job_slot(client))) {
        reply_end(client);
        return reply_with_problem(client);
    }
    client->is_streaming = true;
    client->stream_ended = false;
    limit_unsent_bytes(client);
    cork(client, true);
    return queue(client, response_from_stream(client), current->headers);
}

static bool write_answer(connection *client) {
    exchange *current = &client->current;
    tl_buffer *out = &client->out;
    if (!current->route->handle(&current->call, out, &client->problem)) {
        return false;
    }
    tl_put(out, current->content_type == JSON ? "\n" : "");
    return out->failed ? tl_refuse_for_memory(&client->problem)
                       : exchange_hold(current, (int64_t)out->size, &client->problem);
}

static enum MHD_Result run_handler(connection *client) {
    exchange *current = &client->current;
    current->status = MHD_HTTP_OK;
    current->content_type = JSON;
    current->cache_status = NULL;
    current->headers = NULL;
    current->content_length = -1;
    if (current->route->stream != NULL) {
        return reply_by_stream(client);
    }
    client->written = write_answer(client);
    return client->written ? MHD_YES : reply_with_problem(client);
}

static enum MHD_Result run_handler_in_turn(connection *client) {
    if (!take_turn(client)) {
        return MHD_YES;
    }
    uint64_t start = uv_hrtime();
    enum MHD_Result result = run_handler(client);
    client->set->long_work.spent_ns += uv_hrtime() - start;
    return result;
}

/* A turn first writes all its answers and then sends them all, which wakes their clients less
 * often. */
enum MHD_Result reply_by_route(connection *client) {
    if (client->written) {
        connection_allow_for_answer(client, client->out.size);
        return queue(client, response_from(&client->out), client->current.headers);
    }
    return client->received <= SMALL_BODY_BYTES ? run_handler(client) : run_handler_in_turn(client);
}

void reply_end(connection *client) {
    if (client->is_streaming) {
        cork(client, false);
    }
    if (client->runs_job) {
        atomic_fetch_sub(&client->current.shared->jobs, 1);
    }
    client->written = client->is_streaming = client->runs_job = false;
    tl_reset_buffer(&client->out, KEPT_ANSWER_BYTES);
}
