#include "server/http/connection.h"

#include "core/base/arith.h"
#include "server/metrics.h"
#include <poll.h>
#include <stdlib.h>

enum {
    USEFUL_BYTES_PER_MS = 64, /* 64 KB a second */
    DEADLINE_CHECK_MS = 100,
    OVER_LIMIT_MS = 1000,
    LAST_REQUEST_MS = 300,
};

static uint64_t now(const connection *client) {
    return uv_now(client->set->loop);
}

static uint64_t longest_wait(const connection *client) {
    if (client->set->stop_deadline != 0 && !client->in_request) {
        return LAST_REQUEST_MS;
    }
    return client->over_limit ? OVER_LIMIT_MS
                              : (uint64_t)client->set->shared->options.timeout_seconds * 1000;
}

void connection_renew_deadline(connection *client) {
    client->deadline = now(client) + longest_wait(client);
}

void connection_extend_deadline(connection *client, size_t bytes) {
    uint64_t earned = client->deadline + bytes / USEFUL_BYTES_PER_MS;
    uint64_t latest = now(client) + longest_wait(client);
    client->deadline = earned < latest ? earned : latest;
}

void connection_allow_for_answer(connection *client, size_t bytes) {
    client->deadline = now(client) + longest_wait(client) + bytes / USEFUL_BYTES_PER_MS;
}

bool connection_is_half_closed(const connection *client) {
    return poll(&(struct pollfd){.fd = client->socket, .events = POLLRDHUP}, 1, 0) > 0;
}

static void end_overdue_connections(connection_set *set) {
    uint64_t time = uv_now(set->loop);
    bool stopping_now = set->stop_deadline != 0 && time >= set->stop_deadline;
    for (connection *client = LIST_FIRST(&set->connections); client != NULL;
         client = LIST_NEXT(client, links)) {
        if (time < client->deadline && !stopping_now) {
            continue;
        }
        if (client->in_request) {
            metrics_count_timeout(set->shared->metrics);
        }
        client->deadline = UINT64_MAX;
        shutdown(client->socket, SHUT_RDWR); /* the library sees the end, and cleans up */
    }
}

static void on_deadline_timer(uv_timer_t *timer) {
    connection_set *set = timer->data;
    end_overdue_connections(set);
    linger_expire(&set->lingering, uv_now(set->loop));
    if (LIST_EMPTY(&set->connections) && set->lingering.count == 0) {
        uv_timer_stop(timer);
    }
}

int connections_init(connection_set *set, service *shared, uv_loop_t *loop) {
    *set = (connection_set){.shared = shared, .loop = loop};
    int error = uv_timer_init(loop, &set->deadline_timer);
    set->deadline_timer.data = set;
    return error;
}

enum MHD_Result connection_may_open(void *context, const struct sockaddr *address, socklen_t size) {
    (void)address;
    (void)size;
    const service *shared = ((connection_set *)context)->shared;
    return shared->connections < shared->options.max_connections + SPARE_CONNECTIONS ? MHD_YES
                                                                                     : MHD_NO;
}

/* NULL without memory, and the connection is then ended at once. */
static connection *open_connection(connection_set *set, struct MHD_Connection *http) {
    int socket = MHD_get_connection_info(http, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    connection *client = calloc(1, sizeof *client);
    if (client == NULL) {
        shutdown(socket, SHUT_RDWR);
        return NULL;
    }
    service *shared = set->shared;
    client->set = set;
    client->socket = socket;
    client->last_round = set->long_work.round;
    client->over_limit =
        atomic_fetch_add(&shared->connections, 1) >= shared->options.max_connections;
    client->current = exchange_for(shared, http);
    connection_renew_deadline(client);
    LIST_INSERT_HEAD(&set->connections, client, links);
    if (shared->options.tls_cert != NULL) {
        handshake_begin(&set->handshakes, &client->tls, http, socket);
    }
    if (!uv_is_active((uv_handle_t *)&set->deadline_timer)) {
        uv_timer_start(&set->deadline_timer, on_deadline_timer, DEADLINE_CHECK_MS,
                       DEADLINE_CHECK_MS);
    }
    return client;
}

static void close_connection(connection *client) {
    if (client->left_unread) {
        linger_on(&client->set->lingering, client->set->loop, client->socket);
    }
    atomic_fetch_sub(&client->set->shared->connections, 1);
    LIST_REMOVE(client, links);
    handshake_end(&client->tls);
    tl_free_buffer(&client->current.body);
    tl_free_buffer(&client->out);
    free(client);
}

void connection_on_change(void *context, struct MHD_Connection *http, void **own,
                          enum MHD_ConnectionNotificationCode change) {
    if (change == MHD_CONNECTION_NOTIFY_STARTED) {
        *own = open_connection(context, http);
    } else if (*own != NULL) {
        close_connection(*own);
    }
}

void connections_wind_down(connection_set *set, uint64_t grace_ms) {
    set->stop_deadline = uv_now(set->loop) + grace_ms;
    for (connection *client = LIST_FIRST(&set->connections); client != NULL;
         client = LIST_NEXT(client, links)) {
        if (!client->in_request) {
            connection_renew_deadline(client);
        }
    }
}
