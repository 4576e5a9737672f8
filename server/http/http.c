#include "server/http/http.h"

#include "proto/json/json_parse.h"
#include "proto/wire/problem.h"
#include "server/http/access.h"
#include "server/http/connection.h"
#include "server/http/reply.h"
#include "server/log.h"
#include "server/metrics.h"
#include "server/routes.h"
#include <netdb.h>
#include <stdlib.h>

enum {
    /* No answer can be queued in the middle of a body, so this much is read past a limit. */
    MOST_DISCARDED_BYTES = 16 << 20,
    KEPT_BODY_BYTES = 4096,
    ROOM_PER_BYTE_SENT = 8,
};

static size_t body_limit(const exchange *current) {
    const tl_route *row = current->route;
    return row == NULL || row->body_limit == 0 ? TL_MAX_REQUEST_BYTES : row->body_limit;
}

static bool check_body_size(const exchange *current, uint64_t size, const char *qualifier,
                            tl_problem *problem) {
    return size <= body_limit(current) ||
           TL_REFUSE(problem, &tl_too_large, tl_at(NULL),
                     "the body has {}{} bytes; this route accepts at most {}", qualifier, size,
                     body_limit(current));
}

static bool check_connection_limit(const connection *client, tl_problem *problem) {
    return !client->over_limit ||
           TL_REFUSE(problem, &tl_overloaded, tl_at(NULL),
                     "the daemon has its --max-connections ({}) open; connect again shortly",
                     client->current.shared->options.max_connections);
}

static bool consumes_body(const exchange *current) {
    return current->call.state != NULL && current->route->stream->consumes_body;
}

static void pass_on(exchange *current, tl_span piece) {
    current->call.body = piece;
    current->route->stream->receive(&current->call);
    current->call.body = tl_span_of(&current->body);
}

static bool allocate_stream_state(exchange *current, tl_problem *problem) {
    const tl_stream_methods *stream = current->route->stream;
    if (stream == NULL) {
        return true;
    }
    if (!exchange_hold(current, (int64_t)stream->state_size, problem)) {
        return false;
    }
    current->call.state = calloc(1, stream->state_size);
    if (consumes_body(current)) {
        pass_on(current, (tl_span){"", 0});
    }
    return current->call.state != NULL || tl_refuse_for_memory(problem);
}

/* A refusal waits for the body, which keeps the connection usable, unless reading it is unwise. */
static enum MHD_Result take_headers(connection *client, const char *target, const char *version) {
    exchange *current = &client->current;
    tl_problem *problem = &client->problem;
    request_headers headers = read_headers(current->http);
    client->path = read_target(target, &headers);
    bool routed = find_route(current, client->method, client->path, headers.host, problem);
    bool is_public = current->route != NULL && current->route->is_public;
    bool admitted = check_access(current->shared, &headers, is_public, problem) && routed;
    client->declared =
        headers.content_length == NULL ? 0 : strtoull(headers.content_length, NULL, 10);
    if (!check_connection_limit(client, problem) || !check_framing(&headers, version, problem) ||
        (admitted ? !check_body_size(current, client->declared, "", problem)
                  : client->declared > body_limit(current))) {
        client->left_unread = true;
        return reply_with_problem(client);
    }
    client->refused = !admitted || !exchange_check_parameters(current, problem) ||
                      !allocate_stream_state(current, problem);
    return MHD_YES;
}

static void drop_body_and_state(exchange *current) {
    if (current->call.state != NULL && current->route->stream->release != NULL) {
        current->route->stream->release(current->call.state);
    }
    free(current->call.state);
    current->call.state = NULL;
    tl_reset_buffer(&current->body, KEPT_BODY_BYTES);
    current->call.body = tl_span_of(&current->body);
    exchange_release_held(current);
}

/*
 * A body of declared length takes its room in a few large steps, since each step moves it. The room
 * counts as buffered, so a client gets it only in proportion to what it has really sent, and only
 * from the first quarter of the allowance.
 */
static size_t room_wanted(const connection *client) {
    const service *shared = client->current.shared;
    int64_t received = (int64_t)client->received;
    int64_t ahead = tl_min((int64_t)client->declared, ROOM_PER_BYTE_SENT * received);
    int64_t spare = shared->options.max_buffered_bytes / 4 - shared->buffered_bytes;
    return (size_t)tl_max(received, tl_min(ahead, spare));
}

static bool make_room(connection *client) {
    if (client->received <= client->body_room) {
        return true;
    }
    size_t room = room_wanted(client);
    tl_buffer *body = &client->current.body;
    if (!exchange_hold(&client->current, (int64_t)(room - client->body_room), &client->problem)) {
        return false;
    }
    client->body_room = room;
    return tl_reserve(body, room - body->size) || tl_refuse_for_memory(&client->problem);
}

static bool store(connection *client, const char *upload, size_t size) {
    exchange *current = &client->current;
    if (!check_body_size(current, client->received, "at least ", &client->problem)) {
        return false;
    }
    if (consumes_body(current)) {
        pass_on(current, (tl_span){upload, size});
        return true;
    }
    if (!make_room(client)) {
        return false;
    }
    tl_put_bytes(&current->body, upload, size);
    current->call.body = tl_span_of(&current->body);
    if (current->call.state != NULL && current->route->stream->receive != NULL) {
        current->route->stream->receive(&current->call);
    }
    return true;
}

static enum MHD_Result take_upload(connection *client, const char *upload, size_t size) {
    client->received += size;
    connection_extend_deadline(client, size);
    if (!client->refused && !store(client, upload, size)) {
        client->refused = true;
        drop_body_and_state(&client->current);
    }
    return client->received <= body_limit(&client->current) + MOST_DISCARDED_BYTES ? MHD_YES
                                                                                   : MHD_NO;
}

static void begin_request(connection *client, const char *method) {
    client->in_request = true;
    client->started = uv_hrtime();
    client->method = method;
    client->received = client->body_room = 0;
    client->answered = false;
    connection_renew_deadline(client);
}

enum MHD_Result http_on_request(void *context, struct MHD_Connection *http, const char *target,
                                const char *method, const char *version, const char *upload,
                                size_t *upload_size, void **request) {
    (void)context;
    connection *client = *request;
    if (client == NULL) {
        client = MHD_get_connection_info(http, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
        if (client == NULL) {
            return MHD_NO;
        }
        *request = client;
        begin_request(client, method);
        return take_headers(client, target, version);
    }
    size_t size = *upload_size;
    *upload_size = 0;
    if (size > 0) {
        return take_upload(client, upload, size);
    }
    connection_renew_deadline(client);
    return client->refused ? reply_with_problem(client) : reply_by_route(client);
}

/* A NUL would cut a path or a parameter short. Left as it was sent, the text matches nothing. */
size_t http_unescape(void *context, struct MHD_Connection *http, char *text) {
    (void)context;
    (void)http;
    return strstr(text, "%00") != NULL ? strlen(text) : MHD_http_unescape(text);
}

/* The query and the headers are left out: they are where a careless client puts its token. */
static void log_request(const connection *client, uint64_t nanoseconds, bool whole) {
    const struct sockaddr *address =
        MHD_get_connection_info(client->current.http, MHD_CONNECTION_INFO_CLIENT_ADDRESS)
            ->client_addr;
    char peer[NI_MAXHOST] = "local";
    if (address != NULL && address->sa_family != AF_UNIX) {
        getnameinfo(address, sizeof(struct sockaddr_storage), peer, sizeof peer, NULL, 0,
                    NI_NUMERICHOST);
    }
    LOG("{} {} {} {} {}us{}", peer, tl_show_quoted(client->method), tl_show_quoted(client->path),
        client->current.status, nanoseconds / 1000, whole ? "" : " cut off");
}

void http_on_completed(void *context, struct MHD_Connection *http, void **request,
                       enum MHD_RequestTerminationCode how) {
    (void)context;
    (void)http;
    connection *client = *request;
    if (client == NULL || !client->in_request) {
        return;
    }
    exchange *current = &client->current;
    if (client->answered) {
        uint64_t nanoseconds = uv_hrtime() - client->started;
        metrics_count_request(current->shared->metrics, current->route, current->status,
                              nanoseconds);
        if (current->shared->options.access_log) {
            log_request(client, nanoseconds, how == MHD_REQUEST_TERMINATED_COMPLETED_OK);
        }
    }
    reply_end(client);
    drop_body_and_state(current);
    client->in_request = false;
    connection_renew_deadline(client);
}
