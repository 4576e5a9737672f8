/* The daemon's routes, answered by a daemon or in this process. Commands cannot tell which. */
#ifndef CLIENTS_CLI_API_H
#define CLIENTS_CLI_API_H

#include "proto/wire/catalog.h"
#include <tiling/client.h>

typedef struct {
    void *state;
    /* As tl_client_call. */
    bool (*call)(void *state, const char *method, const char *path, const char *body,
                 tl_reply *reply, tl_problem *problem);
    void (*close)(void *state);
} api;

api open_remote_api(const tl_client_options *settings);

/* In both, `platform_dir` may be NULL. */
tl_catalog *load_catalog(const char *platform_dir);
api open_local_api(const char *platform_dir);

#endif
