/*
 * Once a TLS handshake has begun, libmicrohttpd takes its socket for ready until it is complete,
 * and so spins while the client is silent. Between the library's runs such a connection is
 * suspended, and its socket is watched here. A connection that is shut down for its deadline wakes
 * as well.
 */
#ifndef SERVER_HTTP_HANDSHAKE_H
#define SERVER_HTTP_HANDSHAKE_H

#include <microhttpd.h>
#include <stdbool.h>
#include <sys/queue.h>

/* Starts zeroed. */
typedef struct handshake {
    LIST_ENTRY(handshake) links;
    struct MHD_Connection *http;
    int socket;
    bool is_awake;
} handshake;

/* The unfinished handshakes of one loop. */
typedef struct {
    LIST_HEAD(, handshake) awake;
    int sleepers; /* an epoll descriptor, which is readable when one of them can go on */
} handshake_set;

void handshake_begin(handshake_set *set, handshake *self, struct MHD_Connection *http, int socket);

/* Its connection has closed. Does nothing to one that never began. */
void handshake_end(handshake *self);

/* After each run of the library. */
void handshakes_suspend(handshake_set *set);

/* When `sleepers` is readable. The library must run next. */
void handshakes_resume(handshake_set *set);

#endif
