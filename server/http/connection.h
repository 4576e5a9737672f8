/*
 * A client's connection, and its deadline. The HTTP library's own timeout starts again with every
 * byte, so a client that trickles would keep its place for ever. Here a connection has
 * --timeout-seconds for each request's headers, and as long again for its body and for its answer;
 * those two earn more time only by moving at a useful rate.
 */
#ifndef SERVER_HTTP_CONNECTION_H
#define SERVER_HTTP_CONNECTION_H

#include "server/http/exchange.h"
#include "server/http/handshake.h"
#include "server/http/linger.h"
#include "server/http/time_share.h"
#include <microhttpd.h>

/* Beyond --max-connections, this many more are accepted just to be told 503. */
enum { SPARE_CONNECTIONS = 64 };

/* The connections of one loop, and what they share. */
typedef struct {
    service *shared;
    uv_loop_t *loop;
    uv_timer_t deadline_timer; /* runs only while there is a socket to watch */
    LIST_HEAD(, connection) connections;
    linger_list lingering;
    handshake_set handshakes;
    uint64_t stop_deadline; /* 0 until the daemon stops */
    time_share long_work;
    tl_buffer slice; /* where each streamed answer is written, so that none needs its own */
} connection_set;

typedef struct connection {
    LIST_ENTRY(connection) links;
    connection_set *set;
    int socket;
    uint64_t deadline; /* on the loop's clock */
    handshake tls;
    uint64_t last_round; /* see time_share */
    bool over_limit;
    bool left_unread; /* it was answered before its body was read */

    /* The request in progress. */
    bool in_request;
    exchange current;
    uint64_t started;          /* nanoseconds */
    const char *method, *path; /* the HTTP library's */
    uint64_t declared;         /* the body's Content-Length, or 0 */
    size_t body_room;          /* bytes that are reserved for the body, and count as buffered */
    size_t received;           /* bytes of the body, those that were discarded too */
    bool refused;              /* `problem` is the answer, and the rest of the body is discarded */
    tl_problem problem;
    bool written; /* `out` is whole, and waits to be queued */
    bool answered;
    tl_buffer out; /* the answer, which the library borrows; of a stream, the part not yet sent */

    /* A streamed answer. */
    bool is_streaming, stream_ended;
    bool runs_job; /* it counts against --max-jobs */
} connection;

/* The HTTP library's callbacks; their context is the connection_set. */
enum MHD_Result connection_may_open(void *context, const struct sockaddr *address, socklen_t size);
void connection_on_change(void *context, struct MHD_Connection *http, void **own,
                          enum MHD_ConnectionNotificationCode change);

/* A new phase begins, or the wait was ours. */
void connection_renew_deadline(connection *client);

/* Bytes have moved. */
void connection_extend_deadline(connection *client, size_t bytes);

/* The library will send this much without telling how far it is, so its time is granted now. */
void connection_allow_for_answer(connection *client, size_t bytes);

bool connection_is_half_closed(const connection *client);

/* Returns 0 or an error of libuv. The set's timer is closed with the loop's other handles. */
int connections_init(connection_set *set, service *shared, uv_loop_t *loop);

/*
 * The daemon is stopping. Requests in flight have `grace_ms` to finish, and an idle connection gets
 * a moment for a request that is on its way.
 */
void connections_wind_down(connection_set *set, uint64_t grace_ms);

#endif
