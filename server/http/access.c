#include "server/http/access.h"

#include "proto/wire/problem.h"
#include "proto/wire/spelling.h"
#include "server/http/listener.h"
#include <arpa/inet.h>
#include <ctype.h>
#include <strings.h>

static enum MHD_Result take_header(void *context, enum MHD_ValueKind kind, const char *name,
                                   size_t name_size, const char *value, size_t value_size) {
    (void)kind;
    (void)value_size;
    request_headers *headers = context;
    /* Before 1.0 the library joins a folded line to a copy of the name, behind the value. */
    headers->folded = headers->folded || (uintptr_t)value <= (uintptr_t)name + name_size;
    headers->name_with_blank = strpbrk(name, " \t") != NULL ? name : headers->name_with_blank;
    const struct {
        const char *name;
        const char **value;
    } wanted[] = {
        {"Host", &headers->host},
        {"Origin", &headers->origin},
        {"Authorization", &headers->authorization},
        {"Content-Length", &headers->content_length},
        {"Transfer-Encoding", &headers->transfer_encoding},
    };
    for (int i = 0; i < TL_COUNT(wanted); i++) {
        if (name_size == strlen(wanted[i].name) && strcasecmp(name, wanted[i].name) == 0) {
            headers->repeated = *wanted[i].value != NULL ? wanted[i].name : headers->repeated;
            *wanted[i].value = value;
        }
    }
    return MHD_YES;
}

/* Blanks after a value are no part of it (RFC 9110, 5.5). Before 1.0 the library leaves them. */
static tl_span trimmed(const char *value) {
    size_t size = value == NULL ? 0 : strlen(value);
    while (size > 0 && isblank((unsigned char)value[size - 1])) {
        size--;
    }
    return (tl_span){value, size};
}

static const char *skip_scheme(const char *url) {
    const char *rest = tl_skip_prefix(url, "http://");
    return rest != url ? rest : tl_skip_prefix(url, "https://");
}

request_headers read_headers(struct MHD_Connection *http) {
    request_headers headers = {0};
    MHD_get_connection_values_n(http, MHD_HEADER_KIND, take_header, &headers);
    headers.authority = trimmed(headers.host);
    return headers;
}

const char *read_target(const char *target, request_headers *headers) {
    const char *authority = target[0] == '/' ? target : skip_scheme(target);
    if (authority == target) {
        return target;
    }
    const char *path = strchrnul(authority, '/');
    headers->authority = (tl_span){authority, (size_t)(path - authority)};
    return *path == '\0' ? "/" : path;
}

bool check_framing(const request_headers *headers, const char *version, tl_problem *problem) {
    const tl_place none = tl_at(NULL);
    if (headers->folded) {
        return TL_REFUSE(problem, &tl_bad_request, none,
                         "a header is folded over several lines; give each on one line");
    }
    /* We would overlook such a header, and a proxy might not (RFC 9112, 5.1). */
    if (headers->name_with_blank != NULL) {
        return TL_REFUSE(problem, &tl_bad_request, none,
                         "the header {} has a blank in its name; remove the blank",
                         tl_show_quoted(headers->name_with_blank));
    }
    if (headers->repeated != NULL) {
        return TL_REFUSE(problem, &tl_bad_request, none,
                         "the header {} is given twice; give it once", headers->repeated);
    }
    if (headers->transfer_encoding != NULL && headers->content_length != NULL) {
        return TL_REFUSE(problem, &tl_bad_request, none,
                         "Content-Length and Transfer-Encoding are both given; give one");
    }
    if (headers->transfer_encoding != NULL &&
        strcasecmp(headers->transfer_encoding, "chunked") != 0) {
        return TL_REFUSE(problem, &tl_bad_request, none,
                         "Transfer-Encoding is {}, but only chunked is accepted",
                         tl_show_quoted(headers->transfer_encoding));
    }
    /* HTTP/1.0 needs none, and load balancers' health checks use it. */
    return headers->host != NULL || strcmp(version, MHD_HTTP_VERSION_1_0) == 0 ||
           TL_REFUSE(problem, &tl_bad_request, none,
                     "the header Host is missing; HTTP/1.1 needs it");
}

/* "localhost", "127.0.0.1" or "[::1]", with or without a port. */
static bool is_loopback_name(const char *authority) {
    bool is_v6 = authority[0] == '[';
    const char *start = authority + is_v6;
    size_t length = strcspn(start, is_v6 ? "]" : ":");
    const char *port = start + length + (is_v6 && start[length] == ']');
    char name[INET6_ADDRSTRLEN] = "";
    if (length >= sizeof name ||
        (*port != '\0' && (*port != ':' || port[1 + strspn(port + 1, "0123456789")] != '\0'))) {
        return false;
    }
    memcpy(name, start, length);
    if (is_v6) {
        struct in6_addr address;
        return inet_pton(AF_INET6, name, &address) == 1 && IN6_IS_ADDR_LOOPBACK(&address);
    }
    struct in_addr address;
    return inet_pton(AF_INET, name, &address) == 1 ? ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET
                                                   : strcasecmp(name, "localhost") == 0;
}

static bool check_name(const char *header, tl_span value, tl_problem *problem) {
    char name[128]; /* far more than any loopback name needs */
    size_t size = value.size < sizeof name ? value.size : sizeof name - 1;
    *(char *)mempcpy(name, value.data, size) = '\0';
    bool is_url = strcmp(header, "Origin") == 0;
    return (size == value.size && is_loopback_name(is_url ? skip_scheme(name) : name)) ||
           TL_REFUSE(problem, &tl_forbidden_host, tl_at(NULL),
                     "{} is {}, but without --token-file or --no-auth it must name localhost, "
                     "127.0.0.1 or [::1]",
                     header, tl_show_quoted(name));
}

/* Keeps out web pages, which can reach a loopback port directly or by rebinding their own name. */
static bool check_names(const request_headers *headers, tl_problem *problem) {
    return (headers->authority.data == NULL || check_name("Host", headers->authority, problem)) &&
           (headers->origin == NULL || check_name("Origin", trimmed(headers->origin), problem));
}

/* Its time depends on the length of what was sent, and not on how much of that is right. */
static bool is_token(tl_span token, tl_span sent) {
    volatile unsigned char difference = sent.size != token.size;
    for (size_t i = 0; i < sent.size; i++) {
        difference |= (unsigned char)(sent.data[i] ^ token.data[i % token.size]);
    }
    return difference == 0;
}

static bool check_token(tl_span token, const char *authorization, tl_problem *problem) {
    const char *sent = authorization == NULL ? NULL : tl_skip_prefix(authorization, "Bearer ");
    if (sent == authorization) {
        return TL_REFUSE(problem, &tl_unauthorized, tl_at(NULL),
                         "this daemon needs the header \"Authorization: Bearer TOKEN\"");
    }
    return is_token(token, trimmed(sent + strspn(sent, " "))) ||
           TL_REFUSE(problem, &tl_unauthorized, tl_at(NULL),
                     "the bearer token is not the one in this daemon's --token-file");
}

bool check_access(const service *shared, const request_headers *headers, bool is_public,
                  tl_problem *problem) {
    if (shared->token.size > 0) {
        return is_public ||
               check_token(tl_span_of(&shared->token), headers->authorization, problem);
    }
    return shared->options.no_auth || shared->listener->unix_path != NULL ||
           check_names(headers, problem);
}
