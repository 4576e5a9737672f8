#include "server/route_table.h"

#include "core/base/arith.h"

/* The first row that has the path decides it, and the rows of one path stand together. */
static const tl_route *const OWN_ROUTES[] = {
    &ROUTE_CACHE_LIST,     &ROUTE_CACHE_CLEAR,
    &ROUTE_CACHE_EXPORT,   &ROUTE_CACHE_ENTRY,
    &ROUTE_HEALTH,         &ROUTE_METRICS,
    &ROUTE_OPENAPI,        &ROUTE_DASHBOARD,
    &ROUTE_DASHBOARD_FILE, NULL,
};

const tl_route *route_at(int index) {
    return index < tl_route_count ? &tl_routes[index] : OWN_ROUTES[index - tl_route_count];
}

int route_index(const tl_route *row) {
    int index = 0;
    while (route_at(index) != row) {
        index++;
    }
    return index;
}

bool route_is_job(const tl_route *row) {
    return row->stream != NULL && route_index(row) < tl_route_count;
}
