/* --local: runs the routes that need no daemon, and so gives the bytes that a daemon would send. */
#include "clients/cli/api.h"
#include "clients/cli/terminal.h"
#include "proto/api/routes.h"
#include "proto/wire/platform_dir.h"
#include "proto/wire/problem.h"
#include <stdlib.h>

typedef struct {
    tl_api_call call; /* first, so that a call leads to the rest */
    tl_catalog *catalog;
    tl_buffer target; /* the path, then each parameter's name and value, as C strings */
    tl_buffer out;
} local_api;

/* Our commands escape every "%", "?", "&" and "=" of users' text, with two digits each. */
static void split_target(tl_buffer *out, const char *target) {
    out->size = 0;
    for (; *target != '\0'; target++) {
        if (*target == '%') {
            tl_put_char(out, (char)strtol((char[]){target[1], target[2], 0}, NULL, 16));
            target += 2;
        } else {
            tl_put_bytes(out, strchr("?&=", *target) != NULL ? "" : target, 1);
        }
    }
}

static const char *next_string(const char *text) {
    return text + strlen(text) + 1;
}

static const char *look_up_parameter(const tl_api_call *call, const char *name) {
    const tl_buffer *target = &((const local_api *)call)->target;
    for (const char *key = next_string(target->data); key < tl_end_of(target);
         key = next_string(next_string(key))) {
        if (strcmp(key, name) == 0) {
            return next_string(key);
        }
    }
    return NULL;
}

static bool answer(local_api *local, const char *method, tl_problem *problem) {
    const char *path = text_of(&local->target);
    for (const tl_route *route = tl_routes; route < tl_routes + tl_route_count; route++) {
        local->call.name = tl_match_path(route, path);
        if (local->call.name != NULL && strcmp(route->method, method) == 0) {
            return tl_run_route(route, &local->call, &local->out, problem);
        }
    }
    if (strncmp(path, "/v1/cache", strlen("/v1/cache")) == 0) {
        stop(EXIT_USAGE, "only a daemon has %s, so it does not go with --local", path);
    }
    return TL_REFUSE(problem, &tl_not_found, tl_at(NULL), "there is no route {}",
                     tl_show_quoted(path));
}

static bool call_local(void *state, const char *method, const char *path, const char *body,
                       tl_reply *reply, tl_problem *problem) {
    (void)problem; /* that is for a daemon that cannot be reached */
    local_api *local = state;
    tl_problem refusal = {0};
    split_target(&local->target, path);
    local->call.body = body == NULL ? (tl_span){"", 0} : (tl_span){body, strlen(body)};
    local->out.size = 0;
    bool answered = answer(local, method, &refusal);
    if (!answered) {
        local->out.size = 0;
        tl_write_problem(&local->out, &refusal);
    }
    *reply = (tl_reply){answered ? 200 : tl_http_status(refusal.rule), text_of(&local->out),
                        local->out.size};
    return true;
}

static void close_local(void *state) {
    local_api *local = state;
    tl_free_catalog(local->catalog);
    tl_free_buffer(&local->target);
    tl_free_buffer(&local->out);
    free(local);
}

static void complain_of_files(const tl_arg *args) {
    char line[2 * TL_MAX_TEXT];
    tl_text text = tl_text_in(line, sizeof line);
    tl_print(&text, args);
    complain("%s", line);
}

tl_catalog *load_catalog(const char *platform_dir) {
    tl_catalog *catalog = allocated(tl_new_catalog());
    if (platform_dir != NULL && !tl_load_platform_dir(catalog, platform_dir, complain_of_files)) {
        leave(EXIT_USAGE);
    }
    return catalog;
}

api open_local_api(const char *platform_dir) {
    static const tl_api_host HOST = {.parameter = look_up_parameter};
    local_api *local = allocated(calloc(1, sizeof *local));
    local->catalog = load_catalog(platform_dir);
    local->call = (tl_api_call){.host = &HOST, .catalog = local->catalog};
    return (api){local, call_local, close_local};
}
