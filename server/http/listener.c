#include "server/http/listener.h"

#include "server/log.h"
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static const char UNIX_PREFIX[] = "unix:";

static struct sockaddr *address_of(listener *self) {
    return (struct sockaddr *)&self->address;
}

static bool refuse_address(const char *text, const char *reason) {
    return FAIL("cannot listen on {}: {}", text, reason);
}

static bool resolve_unix(listener *self, const char *text) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *path = text + strlen(UNIX_PREFIX);
    if (*path == '\0' || strlen(path) >= sizeof address.sun_path) {
        return refuse_address(text, "a socket's path has 1 to 107 bytes");
    }
    memcpy(address.sun_path, path, strlen(path) + 1);
    memcpy(&self->address, &address, sizeof address);
    self->address_size = sizeof address;
    return true;
}

static bool is_port(const char *text) {
    return *text != '\0' && text[strspn(text, "0123456789")] == '\0' &&
           strtol(text, NULL, 10) <= 65535;
}

static bool resolve_tcp(listener *self, const char *text) {
    const char *colon = strrchr(text, ':');
    if (colon == NULL || colon == text || !is_port(colon + 1) || strchr(text, '/') != NULL) {
        return FAIL("--listen is {}, but it must be HOST:PORT or unix:PATH, such as 127.0.0.1:8470",
                    tl_show_quoted(text));
    }
    int brackets = text[0] == '[' && colon[-1] == ']';
    char host[NI_MAXHOST];
    snprintf(host, sizeof host, "%.*s", (int)(colon - text) - 2 * brackets, text + brackets);
    struct addrinfo *found = NULL;
    int error =
        getaddrinfo(host, colon + 1, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (error != 0) {
        return refuse_address(text, gai_strerror(error));
    }
    /* Clients that are given "localhost" all try IPv4, but not all try IPv6. */
    const struct addrinfo *chosen = found;
    for (const struct addrinfo *each = found->ai_next; each != NULL; each = each->ai_next) {
        chosen = chosen->ai_family != AF_INET && each->ai_family == AF_INET ? each : chosen;
    }
    memcpy(&self->address, chosen->ai_addr, chosen->ai_addrlen);
    self->address_size = chosen->ai_addrlen;
    freeaddrinfo(found);
    return true;
}

static bool is_loopback(const listener *self) {
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    memcpy(&v4, &self->address, sizeof v4);
    memcpy(&v6, &self->address, sizeof v6);
    return v4.sin_family == AF_INET ? ntohl(v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
                                    : IN6_IS_ADDR_LOOPBACK(&v6.sin6_addr);
}

static int new_socket(const listener *self) {
    return socket(self->address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

/* A daemon that was killed leaves its socket's file behind. Nothing else is ever removed. */
static void remove_stale_socket(listener *self, const char *path) {
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISSOCK(status.st_mode)) {
        return;
    }
    int probe = new_socket(self);
    if (connect(probe, address_of(self), self->address_size) != 0 && errno == ECONNREFUSED) {
        unlink(path);
    }
    close(probe);
}

static bool switch_on(int socket, int option) {
    return setsockopt(socket, SOL_SOCKET, option, &(int){1}, sizeof(int)) == 0;
}

/*
 * The first socket asks to share its port only once it is bound and can keep others out by
 * listening. So a second daemon is refused, and cannot join the first unseen.
 */
static int listening_socket(listener *self, bool first) {
    bool tcp = self->address.ss_family != AF_UNIX;
    int socket = new_socket(self);
    if (socket >= 0 && switch_on(socket, SO_REUSEADDR) &&
        (first || switch_on(socket, SO_REUSEPORT)) &&
        bind(socket, address_of(self), self->address_size) == 0 &&
        (!tcp || switch_on(socket, SO_REUSEPORT)) && listen(socket, SOMAXCONN) == 0) {
        return socket;
    }
    int error = errno;
    close(socket);
    errno = error;
    return -1;
}

static void name_address(listener *self) {
    char host[64] = "";
    char port[8] = "";
    getsockname(self->first, address_of(self), &self->address_size);
    getnameinfo(address_of(self), self->address_size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(self->authority, sizeof self->authority,
             self->address.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

bool listener_claim(listener *self, const options *chosen) {
    const char *text = chosen->listen;
    bool is_unix = strncmp(text, UNIX_PREFIX, strlen(UNIX_PREFIX)) == 0;
    *self = (listener){.first = -1, .authority = "localhost"};
    if (is_unix ? !resolve_unix(self, text) : !resolve_tcp(self, text)) {
        return false;
    }
    if (is_unix) {
        remove_stale_socket(self, text + strlen(UNIX_PREFIX));
    } else if (!is_loopback(self) && chosen->token_file == NULL && !chosen->no_auth) {
        return refuse_address(text, "it is not a loopback address, so anyone could connect; give "
                                    "--token-file, or --no-auth if that is meant");
    }
    self->first = listening_socket(self, true);
    if (self->first < 0) {
        return refuse_address(text, strerror(errno));
    }
    if (is_unix) {
        self->unix_path = text + strlen(UNIX_PREFIX);
    } else {
        name_address(self);
    }
    return true;
}

/* Over TCP the kernel spreads connections across sockets. With one, a single thread gets all. */
int listener_open(listener *self, int worker, const options *chosen) {
    int socket = worker == 0 || self->unix_path != NULL ? fcntl(self->first, F_DUPFD_CLOEXEC, 0)
                                                        : listening_socket(self, false);
    if (socket < 0) {
        refuse_address(chosen->listen, strerror(errno));
    }
    return socket;
}

void listener_close(listener *self) {
    if (self->first < 0) {
        return;
    }
    if (self->unix_path != NULL) {
        unlink(self->unix_path);
    }
    close(self->first);
    self->first = -1;
}
