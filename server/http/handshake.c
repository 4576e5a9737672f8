#include "server/http/handshake.h"

#include <gnutls/gnutls.h>
#include <sys/epoll.h>

enum { RESUMED_AT_A_TIME = 8 }; /* each may cost a signature with the private key */

static void wake(handshake_set *set, handshake *self) {
    self->is_awake = true;
    LIST_INSERT_HEAD(&set->awake, self, links);
}

void handshake_begin(handshake_set *set, handshake *self, struct MHD_Connection *http, int socket) {
    self->http = http;
    self->socket = socket;
    wake(set, self);
}

void handshake_end(handshake *self) {
    if (self->is_awake) {
        self->is_awake = false;
        LIST_REMOVE(self, links);
    }
}

/* GnuTLS describes a session only once its handshake is complete. */
static bool is_complete(gnutls_session_t session) {
    char *description = gnutls_session_get_desc(session);
    bool complete = description != NULL;
    gnutls_free(description);
    return complete;
}

static void suspend_if_incomplete(const handshake_set *set, handshake *self) {
    gnutls_session_t session =
        MHD_get_connection_info(self->http, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session;
    if (is_complete(session)) {
        return;
    }
    bool is_writing = gnutls_record_get_direction(session) == 1;
    struct epoll_event wanted = {.events = is_writing ? EPOLLOUT : EPOLLIN, .data.ptr = self};
    if (epoll_ctl(set->sleepers, EPOLL_CTL_ADD, self->socket, &wanted) == 0) {
        MHD_suspend_connection(self->http);
    } else {
        shutdown(self->socket, SHUT_RDWR); /* for want of memory */
    }
}

void handshakes_suspend(handshake_set *set) {
    while (!LIST_EMPTY(&set->awake)) {
        handshake *first = LIST_FIRST(&set->awake);
        handshake_end(first);
        suspend_if_incomplete(set, first);
    }
}

void handshakes_resume(handshake_set *set) {
    struct epoll_event ready[RESUMED_AT_A_TIME];
    int count = epoll_wait(set->sleepers, ready, RESUMED_AT_A_TIME, 0);
    for (int i = 0; i < count; i++) {
        handshake *self = ready[i].data.ptr;
        epoll_ctl(set->sleepers, EPOLL_CTL_DEL, self->socket, NULL);
        MHD_resume_connection(self->http);
        wake(set, self);
    }
}
