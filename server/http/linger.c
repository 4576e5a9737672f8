#include "server/http/linger.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { LINGER_MS = 2000, DISCARD_BYTES = 65536 };

typedef struct lingerer {
    uv_poll_t readable;
    LIST_ENTRY(lingerer) links;
    int socket;
    uint64_t deadline;
} lingerer;

static void on_closed(uv_handle_t *handle) {
    lingerer *self = handle->data;
    close(self->socket);
    free(self);
}

static void end(lingerer *self) {
    worker *owner = self->readable.loop->data;
    owner->lingerer_count--;
    LIST_REMOVE(self, links);
    uv_close((uv_handle_t *)&self->readable, on_closed);
}

static void on_readable(uv_poll_t *handle, int status, int events) {
    (void)events;
    lingerer *self = handle->data;
    char discarded[DISCARD_BYTES];
    ssize_t size = read(self->socket, discarded, sizeof discarded);
    if (status != 0 || size == 0 || (size < 0 && errno != EAGAIN)) {
        end(self);
    }
}

void linger_on(worker *owner, int socket) {
    lingerer *self = owner->lingerer_count < MOST_LINGERERS ? malloc(sizeof *self) : NULL;
    if (self == NULL) {
        return;
    }
    self->socket = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    if (self->socket < 0 || uv_poll_init(&owner->loop, &self->readable, self->socket) != 0) {
        close(self->socket);
        free(self);
        return;
    }
    self->readable.data = self;
    self->deadline = uv_now(&owner->loop) + LINGER_MS;
    owner->lingerer_count++;
    LIST_INSERT_HEAD(&owner->lingerers, self, links);
    uv_poll_start(&self->readable, UV_READABLE, on_readable);
    worker_watch_deadlines(owner);
}

void linger_expire(worker *owner, uint64_t time) {
    for (lingerer *self = LIST_FIRST(&owner->lingerers), *next = NULL; self != NULL; self = next) {
        next = LIST_NEXT(self, links);
        if (self->deadline <= time) {
            end(self);
        }
    }
}
