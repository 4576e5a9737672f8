#include "server/routes.h"

#include "core/base/nearest.h"
#include "proto/wire/problem.h"
#include "server/http/listener.h"

/* The first row that has the path decides it. */
static const route *const ROUTES[] = {
    &ROUTE_TILE,
    &ROUTE_BATCH,
    &ROUTE_EXPLAIN,
    &ROUTE_DECODE,
    &ROUTE_SWEEP,
    &ROUTE_OPS,
    &ROUTE_OP,
    &ROUTE_PLATFORMS,
    &ROUTE_PLATFORM,
    &ROUTE_CACHE_LIST,
    &ROUTE_CACHE_CLEAR,
    &ROUTE_CACHE_EXPORT,
    &ROUTE_CACHE_ENTRY,
    &ROUTE_HEALTH,
    &ROUTE_METRICS,
    &ROUTE_OPENAPI,
    &ROUTE_DASHBOARD,
    &ROUTE_DASHBOARD_FILE,
    NULL,
};

const route *route_at(int index) {
    return ROUTES[index];
}

int route_index(const route *row) {
    int index = 0;
    while (ROUTES[index] != row) {
        index++;
    }
    return index;
}

/* What "*" stands for, "" for a pattern without it, or NULL if the path does not match. */
static const char *match(const char *pattern, const char *path) {
    while (*pattern != '\0' && *pattern != '*' && *pattern == *path) {
        pattern++;
        path++;
    }
    return (*pattern == '*' ? *path != '\0' : *pattern == *path) ? path : NULL;
}

static bool takes_method(const route *row, const char *method) {
    return strcmp(row->method, strcmp(method, "HEAD") == 0 ? "GET" : method) == 0;
}

void write_allowed_methods(const route *row, tl_text *text) {
    const char *separator = "";
    for (const route *const *each = ROUTES; *each != NULL; each++) {
        if (strcmp((*each)->path, row->path) == 0) {
            TL_PRINT(text, "{}{}{}", separator, (*each)->method,
                     takes_method(*each, "HEAD") ? ", HEAD" : "");
            separator = ", ";
        }
    }
}

static void put_shell_word(tl_buffer *out, const char *word) {
    tl_put_char(out, '\'');
    for (; *word != '\0'; word++) {
        tl_put_bytes(out, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    }
    tl_put_char(out, '\'');
}

/* The client's name for us is the one that works for it, but it must stay a name in a shell. */
static bool is_plain_host(const char *host) {
    static const char ALLOWED[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                  "0123456789.-_:";
    return host != NULL && *host != '\0' && strlen(host) < 256 &&
           host[strspn(host, ALLOWED)] == '\0';
}

void write_curl_line(const service *shared, const route *row, const char *host, tl_buffer *out) {
    const listener *where = shared->listener;
    host = is_plain_host(host) ? host : where->authority;
    const char *quote = host[0] == '[' ? "'" : "";
    tl_put(out, "curl ");
    if (where->unix_path != NULL) {
        tl_put(out, "--unix-socket ");
        put_shell_word(out, where->unix_path);
        tl_put_char(out, ' ');
    }
    if (shared->token.size > 0) {
        tl_put(out, "-H \"Authorization: Bearer $TILINGD_TOKEN\" ");
    }
    tl_putf(out, "%s%s://%s%s%s -d ", quote, shared->options.tls_cert != NULL ? "https" : "http",
            host, row->path, quote);
    tl_buffer example = {0};
    row->example(&example);
    put_shell_word(out, tl_buffer_text(&example));
    tl_free_buffer(&example);
}

static bool refuse_method(const exchange *current, const char *method, const char *host,
                          tl_problem *problem) {
    const route *row = current->route;
    char allowed[64];
    tl_text text = tl_text_in(allowed, sizeof allowed);
    write_allowed_methods(row, &text);
    TL_REFUSE(problem, &tl_method_not_allowed, tl_at(NULL), "the method is {}, but {} takes {}",
              tl_show_quoted(method), row->path, allowed);
    if (row->example != NULL) {
        tl_buffer line = {0};
        write_curl_line(current->shared, row, host, &line);
        TL_ADD_DETAIL(problem, ". Try: {}", tl_buffer_text(&line));
        tl_free_buffer(&line);
    }
    return false;
}

static bool refuse_path(const char *path, tl_problem *problem) {
    TL_REFUSE(problem, &tl_not_found, tl_at(NULL), "there is no route {}; there are",
              tl_show_quoted(path));
    tl_nearest nearest = {.sent = path};
    for (int i = 0; ROUTES[i] != NULL; i++) {
        TL_ADD_DETAIL(problem, "{} {} {}", i == 0 ? "" : ",", ROUTES[i]->method, ROUTES[i]->path);
        if (strchr(ROUTES[i]->path, '*') == NULL) {
            tl_offer_name(&nearest, ROUTES[i]->path);
        }
    }
    tl_suggest(&nearest, problem);
    return false;
}

bool find_route(exchange *current, const char *method, const char *path, const char *host,
                tl_problem *problem) {
    const route *const *row = ROUTES;
    while (*row != NULL && (current->name = match((*row)->path, path)) == NULL) {
        row++;
    }
    current->route = *row;
    if (*row == NULL) {
        return refuse_path(path, problem);
    }
    /* Rows of one path stand together. */
    for (; *row != NULL && strcmp((*row)->path, current->route->path) == 0; row++) {
        if (takes_method(*row, method)) {
            current->route = *row;
            return true;
        }
    }
    return refuse_method(current, method, host, problem);
}
