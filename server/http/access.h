/* What a request's headers say, and whether they let it in. */
#ifndef SERVER_HTTP_ACCESS_H
#define SERVER_HTTP_ACCESS_H

#include "server/service.h"
#include <microhttpd.h>

/* The strings live as long as the request. */
typedef struct {
    const char *host, *origin, *authorization;
    const char *content_length, *transfer_encoding;
    const char *repeated; /* the name of one of these that came twice */
    const char *name_with_blank;
    bool folded;       /* a header goes on in the next line, and the library has garbled it */
    tl_span authority; /* the name that the request is addressed to; NULL data if it has none */
} request_headers;

request_headers read_headers(struct MHD_Connection *http);

/* Returns the path. A target such as http://localhost/healthz overrides Host (RFC 9112, 3.2.2). */
const char *read_target(const char *target, request_headers *headers);

/* bad_request, for framings that libmicrohttpd accepts although proxies may read them otherwise. */
bool check_framing(const request_headers *headers, const char *version, tl_problem *problem);

/* forbidden_host and unauthorized. A public route needs no token. */
bool check_access(const service *shared, const request_headers *headers, bool is_public,
                  tl_problem *problem);

#endif
