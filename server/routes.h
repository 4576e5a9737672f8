/* The daemon's routes: those of proto/api/routes.h, and then its own. */
#ifndef SERVER_ROUTES_H
#define SERVER_ROUTES_H

#include "core/base/text.h"
#include "server/http/exchange.h"

/* NULL past the last. */
const tl_route *route_at(int index);

/* The number of routes for NULL. */
int route_index(const tl_route *row);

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

/* routes_cache.c */
extern const tl_route ROUTE_CACHE_LIST, ROUTE_CACHE_CLEAR, ROUTE_CACHE_EXPORT, ROUTE_CACHE_ENTRY;

/* routes_info.c */
extern const tl_route ROUTE_HEALTH, ROUTE_METRICS, ROUTE_OPENAPI;

/* routes_dashboard.c */
extern const tl_route ROUTE_DASHBOARD, ROUTE_DASHBOARD_FILE;

#endif
