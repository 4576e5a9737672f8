#include "server/http/linger.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { LINGER_MS = 2000, DISCARD_BYTES = 65536 };

typedef struct lingering_socket {
    uv_poll_t readable;
    LIST_ENTRY(lingering_socket) links;
    linger_list *list;
    int socket;
    uint64_t deadline;
} lingering_socket;

static void on_closed(uv_handle_t *handle) {
    lingering_socket *self = handle->data;
    close(self->socket);
    free(self);
}

static void end(lingering_socket *self) {
    self->list->count--;
    LIST_REMOVE(self, links);
    uv_close((uv_handle_t *)&self->readable, on_closed);
}

static void on_readable(uv_poll_t *handle, int status, int events) {
    (void)events;
    lingering_socket *self = handle->data;
    char discarded[DISCARD_BYTES];
    ssize_t size = read(self->socket, discarded, sizeof discarded);
    if (status != 0 || size == 0 || (size < 0 && errno != EAGAIN)) {
        end(self);
    }
}

void linger_on(linger_list *list, uv_loop_t *loop, int socket) {
    lingering_socket *self = list->count < MOST_LINGERING_SOCKETS ? malloc(sizeof *self) : NULL;
    if (self == NULL) {
        return;
    }
    self->socket = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    if (self->socket < 0 || uv_poll_init(loop, &self->readable, self->socket) != 0) {
        close(self->socket);
        free(self);
        return;
    }
    self->readable.data = self;
    self->list = list;
    self->deadline = uv_now(loop) + LINGER_MS;
    list->count++;
    LIST_INSERT_HEAD(&list->sockets, self, links);
    uv_poll_start(&self->readable, UV_READABLE, on_readable);
}

void linger_expire(linger_list *list, uint64_t time) {
    for (lingering_socket *self = LIST_FIRST(&list->sockets), *next = NULL; self != NULL;
         self = next) {
        next = LIST_NEXT(self, links);
        if (self->deadline <= time) {
            end(self);
        }
    }
}
