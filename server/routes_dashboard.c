/* The dashboard's static files. They hold no data, so they need no token. */
#include "proto/wire/problem.h"
#include "server/embedded.h"
#include "server/routes.h"
#include <microhttpd.h>

static const header HEADERS[] = {
    /* With Trusted Types, the browser itself refuses to read any string as markup. */
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
     "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'; trusted-types 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    /* Browsers ask every time, so that they never mix the modules of two versions. */
    {"Cache-Control", "no-cache"},
    {"ETag", DASHBOARD_ETAG},
    {0},
};

static bool client_has_current_copy(const exchange *current) {
    const char *tags = MHD_lookup_connection_value(current->http, MHD_HEADER_KIND, "If-None-Match");
    return tags != NULL && (strstr(tags, DASHBOARD_ETAG) != NULL || strcmp(tags, "*") == 0);
}

static bool handle_file(tl_api_call *call, tl_buffer *out, tl_problem *problem) {
    exchange *current = exchange_of(call);
    const char *name = call->name[0] == '\0' ? "index.html" : call->name;
    const embedded_file *file = DASHBOARD_FILES;
    while (file->name != NULL && strcmp(file->name, name) != 0) {
        file++;
    }
    if (file->name == NULL) {
        return TL_REFUSE(problem, &tl_not_found, tl_at(NULL),
                         "the dashboard has no file {}; its page is /", tl_show_quoted(name));
    }
    /* The library sends no body with a 304, but takes Content-Length from it. */
    if (client_has_current_copy(current)) {
        current->status = MHD_HTTP_NOT_MODIFIED;
    }
    current->headers = HEADERS;
    current->content_type = file->content_type;
    tl_put_bytes(out, (const char *)file->data, file->size);
    return true;
}

const tl_route ROUTE_DASHBOARD = {"GET", "/", handle_file, .is_public = true};
const tl_route ROUTE_DASHBOARD_FILE = {"GET", "/ui/*", handle_file, .is_public = true};
