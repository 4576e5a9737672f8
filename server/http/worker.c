#include "server/http/worker.h"

#include "server/http/http.h"
#include "server/log.h"
#include <errno.h>
#include <microhttpd.h>
#include <poll.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    /* The library zeroes all of it for every request. This much still takes 15 KB of headers. */
    CONNECTION_POOL_BYTES = 16384,
    ACCEPTS_IN_A_RUN = 10,
    STOP_MS = 8000, /* for requests in flight, so that the process ends within ten seconds */
};

static void on_busy(uv_idle_t *handle);

static void close_handle(uv_handle_t *handle, void *unused) {
    (void)unused;
    if (!uv_is_closing(handle)) {
        uv_close(handle, NULL);
    }
}

static void run_daemon(worker *self) {
    connection_set *clients = &self->clients;
    time_share_begin_turn(&clients->long_work);
    MHD_run(self->daemon);
    handshakes_suspend(&clients->handshakes);
    if (clients->stop_deadline != 0 && LIST_EMPTY(&clients->connections)) {
        linger_expire(&clients->lingering, UINT64_MAX);
        uv_walk(&self->loop, close_handle, NULL);
        return;
    }
    /* Deadlines are ours, so the only timeout that the daemon asks for is 0. */
    MHD_UNSIGNED_LONG_LONG timeout = 0;
    if (MHD_get_timeout(self->daemon, &timeout) == MHD_YES) {
        uv_idle_start(&self->busy, on_busy);
    } else {
        uv_idle_stop(&self->busy);
    }
}

static void on_busy(uv_idle_t *handle) {
    run_daemon(handle->loop->data);
}

static void on_ready(uv_poll_t *handle, int status, int events) {
    (void)status;
    (void)events;
    run_daemon(handle->loop->data);
}

static void on_handshake_ready(uv_poll_t *handle, int status, int events) {
    worker *self = handle->loop->data;
    handshakes_resume(&self->clients.handshakes);
    on_ready(handle, status, events);
}

/* Closing the listener would reset the clients that wait in it, and one run accepts only a few. */
static void accept_backlog(worker *self) {
    int listener = MHD_get_daemon_info(self->daemon, MHD_DAEMON_INFO_LISTEN_FD)->listen_fd;
    struct pollfd waiting = {.fd = listener, .events = POLLIN};
    for (int runs = 0; runs < SOMAXCONN / ACCEPTS_IN_A_RUN && poll(&waiting, 1, 0) > 0; runs++) {
        MHD_run(self->daemon);
    }
}

static void on_stop(uv_async_t *handle) {
    worker *self = handle->loop->data;
    accept_backlog(self);
    close(MHD_quiesce_daemon(self->daemon));
    connections_wind_down(&self->clients, STOP_MS);
    run_daemon(self);
}

static void *run_loop(void *context) {
    worker *self = context;
    uv_run(&self->loop, UV_RUN_DEFAULT);
    return NULL;
}

static struct MHD_Daemon *start_daemon(connection_set *clients, const service *shared,
                                       int listening_socket) {
    bool tls = shared->options.tls_cert != NULL;
    struct MHD_OptionItem tls_options[] = {
        {tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, shared->tls_cert.data},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, shared->tls_key.data},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, NULL},
    };
    /* The library's limit would leave clients in the backlog, so connection_may_open has ours. */
    /* clang-format off */
    return MHD_start_daemon(MHD_USE_EPOLL | (tls ? MHD_USE_TLS | MHD_ALLOW_SUSPEND_RESUME : 0), 0,
                            connection_may_open, clients, http_on_request, NULL,
                            MHD_OPTION_LISTEN_SOCKET, listening_socket,
                            MHD_OPTION_CONNECTION_LIMIT, (unsigned)INT32_MAX,
                            MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_POOL_BYTES,
                            MHD_OPTION_NOTIFY_CONNECTION, connection_on_change, clients,
                            MHD_OPTION_NOTIFY_COMPLETED, http_on_completed, NULL,
                            MHD_OPTION_UNESCAPE_CALLBACK, http_unescape, NULL,
                            MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1,
                            MHD_OPTION_ARRAY, tls_options,
                            MHD_OPTION_END);
    /* clang-format on */
}

static int watch_handshakes(worker *self) {
    int sleepers = epoll_create1(EPOLL_CLOEXEC);
    self->clients.handshakes.sleepers = sleepers;
    int error = sleepers < 0 ? -errno : uv_poll_init(&self->loop, &self->handshake_ready, sleepers);
    return error != 0 ? error
                      : uv_poll_start(&self->handshake_ready, UV_READABLE, on_handshake_ready);
}

static int start_loop(worker *self, service *shared) {
    int events = MHD_get_daemon_info(self->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    int error = uv_loop_init(&self->loop);
    self->loop.data = self;
    error = error != 0 ? error : uv_idle_init(&self->loop, &self->busy);
    error = error != 0 ? error : connections_init(&self->clients, shared, &self->loop);
    error = error != 0 ? error : uv_async_init(&self->loop, &self->stop, on_stop);
    error = error != 0 ? error : uv_poll_init(&self->loop, &self->ready, events);
    error = error != 0 ? error : uv_poll_start(&self->ready, UV_READABLE, on_ready);
    error = error != 0 ? error : watch_handshakes(self);
    return error != 0 ? error : -pthread_create(&self->thread, NULL, run_loop, self);
}

bool worker_start(worker *self, service *shared, int listening_socket) {
    *self = (worker){0};
    self->daemon = start_daemon(&self->clients, shared, listening_socket);
    if (self->daemon == NULL) {
        const options *chosen = &shared->options;
        return chosen->tls_cert == NULL
                   ? FAIL("cannot start an HTTP server: out of memory or file descriptors")
                   : FAIL("cannot serve HTTPS: {} and {} must be a PEM certificate and its "
                          "unencrypted private key",
                          chosen->tls_cert, chosen->tls_key);
    }
    int error = start_loop(self, shared);
    if (error != 0) {
        MHD_stop_daemon(self->daemon);
        return FAIL("cannot start a worker thread: {}", uv_strerror(error));
    }
    return true;
}

void worker_stop(worker *self) {
    uv_async_send(&self->stop);
}

void worker_join(worker *self) {
    pthread_join(self->thread, NULL);
    MHD_stop_daemon(self->daemon);
    uv_loop_close(&self->loop);
    close(self->clients.handshakes.sleepers);
    tl_free_buffer(&self->clients.slice);
}
