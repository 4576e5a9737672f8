#include "server/routes.h"

#include "core/base/nearest.h"
#include "proto/wire/problem.h"
#include "server/http/listener.h"

static bool takes_method(const tl_route *row, const char *method) {
    return strcmp(row->method, strcmp(method, "HEAD") == 0 ? "GET" : method) == 0;
}

void write_allowed_methods(const tl_route *row, tl_text *text) {
    const char *separator = "";
    for (int i = 0; route_at(i) != NULL; i++) {
        const tl_route *each = route_at(i);
        if (strcmp(each->path, row->path) == 0) {
            TL_PRINT(text, "{}{}{}", separator, each->method,
                     takes_method(each, "HEAD") ? ", HEAD" : "");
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

void write_curl_line(const service *shared, const tl_route *row, const char *host, tl_buffer *out) {
    const listener *where = shared->listener;
    host = is_plain_host(host) ? host : where->authority;
    const char *query = row->example_query != NULL ? row->example_query : "";
    const char *quote = host[0] == '[' || *query != '\0' ? "'" : "";
    tl_put(out, "curl ");
    if (where->unix_path != NULL) {
        tl_put(out, "--unix-socket ");
        put_shell_word(out, where->unix_path);
        tl_put_char(out, ' ');
    }
    if (shared->token.size > 0) {
        tl_put(out, "-H \"Authorization: Bearer $TILINGD_TOKEN\" ");
    }
    tl_putf(out, "%s%s://%s%s%s%s -d ", quote, shared->options.tls_cert != NULL ? "https" : "http",
            host, row->path, query, quote);
    tl_buffer example = {0};
    row->example(&example);
    put_shell_word(out, tl_buffer_text(&example));
    tl_free_buffer(&example);
}

static bool refuse_method(const exchange *current, const char *method, const char *host,
                          tl_problem *problem) {
    const tl_route *row = current->route;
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
    for (int i = 0; route_at(i) != NULL; i++) {
        TL_ADD_DETAIL(problem, "{} {} {}", i == 0 ? "" : ",", route_at(i)->method,
                      route_at(i)->path);
        if (strchr(route_at(i)->path, '*') == NULL) {
            tl_offer_name(&nearest, route_at(i)->path);
        }
    }
    tl_suggest(&nearest, problem);
    return false;
}

bool find_route(exchange *current, const char *method, const char *path, const char *host,
                tl_problem *problem) {
    int index = 0;
    while (route_at(index) != NULL && tl_match_path(route_at(index), path) == NULL) {
        index++;
    }
    const tl_route *first = route_at(index);
    current->route = first;
    if (first == NULL) {
        return refuse_path(path, problem);
    }
    current->call.name = tl_match_path(first, path);
    for (; route_at(index) != NULL && strcmp(route_at(index)->path, first->path) == 0; index++) {
        if (takes_method(route_at(index), method)) {
            current->route = route_at(index);
            return true;
        }
    }
    return refuse_method(current, method, host, problem);
}
