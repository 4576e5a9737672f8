/* tilingd: starts the workers, waits for a signal, and stops them. */
#include "proto/json/json_parse.h"
#include "server/http/listener.h"
#include "server/http/worker.h"
#include "server/log.h"
#include "server/routes.h"
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { EXIT_USAGE = 2 };

/*
 * With a heap for each thread, what one thread's entries free is of no use to the others, and the
 * cache's bound would hold once for each. Large bodies get their own mappings, which go back whole.
 */
static void share_one_heap(void) {
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
}

/* Out of descriptors, the HTTP library would spin on accept, so the limit must come first. */
static bool fit_descriptor_limit(options *chosen) {
    const int64_t for_each_worker = MOST_LINGERING_SOCKETS + 9;
    int64_t reserved = SPARE_CONNECTIONS + 16 + chosen->threads * for_each_worker;
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    rlim_t needed = (rlim_t)(chosen->max_connections + reserved);
    if (limit.rlim_cur < needed) {
        limit.rlim_cur = needed < limit.rlim_max ? needed : limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
    if (limit.rlim_cur >= needed) {
        return true;
    }
    chosen->max_connections = (int64_t)limit.rlim_cur - reserved;
    if (chosen->max_connections < 1) {
        return FAIL("the limit of {} open files is too low; more than {} are needed",
                    limit.rlim_cur, reserved);
    }
    LOG("--max-connections is lowered to {}, to fit the limit of {} open files",
        chosen->max_connections, limit.rlim_cur);
    return true;
}

static void announce(const service *shared) {
    const options *chosen = &shared->options;
    const char *scheme = chosen->tls_cert != NULL ? "https://" : "http://";
    if (shared->listener->unix_path != NULL) {
        LOG("listening on {}", chosen->listen);
    } else {
        LOG("listening on {}{}", scheme, shared->listener->authority);
    }
    if (chosen->show_curl) {
        tl_buffer line = {0};
        write_curl_line(shared, &tl_routes[TL_TILE_ROUTE], NULL, &line);
        printf("Try:\n  %s\n", tl_buffer_text(&line));
        fflush(stdout);
        tl_free_buffer(&line);
    }
}

/* Only SIGTERM drains, and a second signal cuts that short. */
static void wait_for_stop(service *shared, const sigset_t *signals) {
    int received = 0;
    sigwait(signals, &received);
    shared->draining = true;
    if (received == SIGTERM && shared->options.drain_seconds > 0) {
        LOG("draining for {}", tl_show_count(shared->options.drain_seconds, "second"));
        sigtimedwait(signals, NULL, &(struct timespec){.tv_sec = shared->options.drain_seconds});
    }
    LOG("stopping");
}

static bool serve(service *shared, listener *where) {
    static worker workers[MAX_THREADS];
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, NULL); /* the other threads inherit this */
    if (!log_start_writer()) {
        return false;
    }

    int started = 0;
    for (; started < shared->options.threads; started++) {
        int socket = listener_open(where, started, &shared->options);
        if (socket < 0 || !worker_start(&workers[started], shared, socket)) {
            break;
        }
    }
    bool running = started == shared->options.threads;
    if (running) {
        announce(shared);
        wait_for_stop(shared, &signals);
    }
    listener_close(where);
    for (int i = 0; i < started; i++) {
        worker_stop(&workers[i]);
    }
    for (int i = 0; i < started; i++) {
        worker_join(&workers[i]);
    }
    log_stop_writer();
    return running;
}

int main(int argc, char **argv) {
    listener where;
    service shared = {.listener = &where};
    if (!parse_options(argc, argv, &shared.options)) {
        return EXIT_USAGE;
    }
    if (shared.options.help) {
        print_help();
        return EXIT_SUCCESS;
    }
    if (shared.options.version) {
        printf("tilingd %s (matches %s)\n", tl_version(), tl_reference());
        return EXIT_SUCCESS;
    }
    signal(SIGPIPE, SIG_IGN);
    share_one_heap();
    tl_json_use_arenas();
    bool served = listener_claim(&where, &shared.options) &&
                  fit_descriptor_limit(&shared.options) && service_open(&shared) &&
                  serve(&shared, &where);
    listener_close(&where);
    service_close(&shared);
    return served ? EXIT_SUCCESS : EXIT_FAILURE;
}
