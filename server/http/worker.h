/*
 * A worker is one thread, with one libuv loop that drives one libmicrohttpd daemon through its
 * epoll descriptor. (The library's own epoll thread stalls when exactly 128 sockets are ready.)
 * A connection stays with its worker, so nothing here needs a lock.
 */
#ifndef SERVER_HTTP_WORKER_H
#define SERVER_HTTP_WORKER_H

#include "server/service.h"
#include <pthread.h>
#include <sys/queue.h>
#include <uv.h>

/*
 * Jobs share a fixed time in each turn of the loop, so others wait no longer however many there
 * are. They take it in rounds, which may span several turns: no job runs twice while another waits.
 */
typedef struct {
    uint64_t round;
    uint64_t spent; /* nanoseconds of this turn */
    bool one_waits; /* a job found this turn's time used up */
} job_turn;

typedef struct worker {
    service *shared;
    pthread_t thread;
    struct MHD_Daemon *daemon;
    uv_loop_t loop;
    uv_poll_t ready; /* the daemon's sockets have events */
    uv_idle_t busy;  /* the daemon has work that no event will announce */
    uv_timer_t tick; /* looks for connections that are past their deadline */
    uv_async_t stop;
    LIST_HEAD(, connection) connections;
    LIST_HEAD(, lingerer) lingerers;
    int lingerer_count;
    uint64_t last_deadline; /* 0 until it is told to stop */
    job_turn jobs;
    tl_buffer slice; /* every job writes here, so that it stays in the processor's cache */
} worker;

/* Takes over the listening socket, whatever the result. Logs the reason if it is false. */
bool worker_start(worker *self, service *shared, int listening_socket);

/* From any thread: stop accepting, finish the requests in flight, and end. */
void worker_stop(worker *self);
void worker_join(worker *self);

/* Starts the tick, which runs only while there is something to watch. */
void worker_watch_deadlines(worker *self);

#endif
