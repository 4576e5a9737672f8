#include "server/http/connection.h"

#include "core/arith.h"
#include "server/http/linger.h"
#include "server/metrics.h"
#include <poll.h>
#include <stdlib.h>

enum {
    USEFUL_BYTES_PER_MS = 64, /* 64 KB a second */
    OVER_LIMIT_MS = 1000,
    LAST_REQUEST_MS = 300,
};

static uint64_t now(const connection *client) {
    return uv_now(&client->owner->loop);
}

static uint64_t longest_wait(const connection *client) {
    if (client->owner->last_deadline != 0 && !client->in_request) {
        return LAST_REQUEST_MS;
    }
    return client->over_limit ? OVER_LIMIT_MS
                              : (uint64_t)client->owner->shared->options.timeout_seconds * 1000;
}

void connection_renew_deadline(connection *client) {
    client->deadline = now(client) + longest_wait(client);
}

void connection_extend_deadline(connection *client, size_t bytes) {
    uint64_t earned = client->deadline + bytes / USEFUL_BYTES_PER_MS;
    uint64_t latest = now(client) + longest_wait(client);
    client->deadline = earned < latest ? earned : latest;
}

bool connection_is_half_closed(const connection *client) {
    return poll(&(struct pollfd){.fd = client->socket, .events = POLLRDHUP}, 1, 0) > 0;
}

enum MHD_Result connection_may_open(void *context, const struct sockaddr *address, socklen_t size) {
    (void)address;
    (void)size;
    const service *shared = ((worker *)context)->shared;
    return shared->connections < shared->options.max_connections + SPARE_CONNECTIONS ? MHD_YES
                                                                                     : MHD_NO;
}

/* NULL without memory, and the connection is then ended at once. */
static connection *open_connection(worker *owner, struct MHD_Connection *http) {
    int socket = MHD_get_connection_info(http, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    connection *client = calloc(1, sizeof *client);
    if (client == NULL) {
        shutdown(socket, SHUT_RDWR);
        return NULL;
    }
    service *shared = owner->shared;
    client->owner = owner;
    client->socket = socket;
    client->over_limit =
        atomic_fetch_add(&shared->connections, 1) >= shared->options.max_connections;
    client->current = (exchange){.shared = shared, .http = http};
    connection_renew_deadline(client);
    LIST_INSERT_HEAD(&owner->connections, client, links);
    worker_watch_deadlines(owner);
    return client;
}

static void close_connection(connection *client) {
    if (client->left_unread) {
        linger_on(client->owner, client->socket);
    }
    atomic_fetch_sub(&client->owner->shared->connections, 1);
    LIST_REMOVE(client, links);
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

void connections_expire(worker *owner) {
    uint64_t time = uv_now(&owner->loop);
    bool stopping_now = owner->last_deadline != 0 && time >= owner->last_deadline;
    for (connection *client = LIST_FIRST(&owner->connections); client != NULL;
         client = LIST_NEXT(client, links)) {
        if (time < client->deadline && !stopping_now) {
            continue;
        }
        if (client->in_request) {
            metrics_count_timeout(owner->shared->metrics);
        }
        client->deadline = UINT64_MAX;
        shutdown(client->socket, SHUT_RDWR); /* the library sees the end, and cleans up */
    }
}

void connections_wind_down(worker *owner) {
    for (connection *client = LIST_FIRST(&owner->connections); client != NULL;
         client = LIST_NEXT(client, links)) {
        if (!client->in_request) {
            connection_renew_deadline(client);
        }
    }
}
