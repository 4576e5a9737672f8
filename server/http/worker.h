/*
 * A worker is one thread, with one libuv loop that drives one libmicrohttpd daemon through its
 * epoll descriptor. (The library's own epoll thread stalls when exactly 128 sockets are ready.)
 * A connection stays with its worker, so nothing here needs a lock.
 */
#ifndef SERVER_HTTP_WORKER_H
#define SERVER_HTTP_WORKER_H

#include "server/http/connection.h"
#include <pthread.h>

typedef struct {
    pthread_t thread;
    struct MHD_Daemon *daemon;
    uv_loop_t loop;
    uv_poll_t ready;           /* the daemon's sockets have events */
    uv_poll_t handshake_ready; /* a suspended connection can go on */
    uv_idle_t busy;            /* the daemon has work that no event will announce */
    uv_async_t stop;
    connection_set clients;
} worker;

/* Takes over the listening socket, whatever the result. Logs the reason if it is false. */
bool worker_start(worker *self, service *shared, int listening_socket);

/* From any thread: stop accepting, finish the requests in flight, and end. */
void worker_stop(worker *self);
void worker_join(worker *self);

#endif
