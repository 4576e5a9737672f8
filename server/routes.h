/* From a request's method and path to its route, or to the reason why it has none. */
#ifndef SERVER_ROUTES_H
#define SERVER_ROUTES_H

#include "core/base/text.h"
#include "server/http/exchange.h"
#include "server/route_table.h"

/*
 * Sets current->route and current->call.name, or refuses with not_found or method_not_allowed. With
 * the latter, the route is one that has the path. `host` is that of the request, or NULL.
 */
bool find_route(exchange *current, const char *method, const char *path, const char *host,
                tl_problem *problem);

/* The methods of a route's path, for the header Allow. */
void write_allowed_methods(const tl_route *row, tl_text *text);

/* A command that sends a POST route its example. */
void write_curl_line(const service *shared, const tl_route *row, const char *host, tl_buffer *out);

#endif
