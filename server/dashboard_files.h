/* The files of server/dashboard, which embed_dashboard.cmake compiles into the daemon. */
#ifndef SERVER_DASHBOARD_FILES_H
#define SERVER_DASHBOARD_FILES_H

#include <stddef.h>

typedef struct {
    const char *name;
    const char *content_type;
    const unsigned char *data;
    size_t size;
} dashboard_file;

/* Ends with a NULL name. */
extern const dashboard_file DASHBOARD_FILES[];

/* One entity tag, with its quotes, for all the files: it changes when any of them does. */
extern const char DASHBOARD_ETAG[];

#endif
