/* The files that embed.cmake compiles into the daemon. */
#ifndef SERVER_EMBEDDED_H
#define SERVER_EMBEDDED_H

#include <stddef.h>

typedef struct {
    const char *name;
    const char *content_type;
    const unsigned char *data;
    size_t size;
} embedded_file;

/* Each group ends with a NULL name. */
extern const embedded_file DASHBOARD_FILES[], OPENAPI_FILES[];

/* One entity tag, with its quotes, for a whole group: it changes when any file does. */
extern const char DASHBOARD_ETAG[], OPENAPI_ETAG[];

#endif
