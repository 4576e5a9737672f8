/* The daemon's routes: those of proto/api/routes.h, and then its own. */
#ifndef SERVER_ROUTE_TABLE_H
#define SERVER_ROUTE_TABLE_H

#include "proto/api/routes.h"

/* NULL past the last. */
const tl_route *route_at(int index);

/* The number of routes for NULL. */
int route_index(const tl_route *row);

/* routes_cache.c */
extern const tl_route ROUTE_CACHE_LIST, ROUTE_CACHE_CLEAR, ROUTE_CACHE_EXPORT, ROUTE_CACHE_ENTRY;

/* routes_info.c */
extern const tl_route ROUTE_HEALTH, ROUTE_METRICS, ROUTE_OPENAPI;

/* routes_dashboard.c */
extern const tl_route ROUTE_DASHBOARD, ROUTE_DASHBOARD_FILE;

/* A job is a batch, a sweep or a report: it counts against --max-jobs. The cache's routes are none.
 */
bool route_is_job(const tl_route *row);

#endif
