/* --warm: fills the cache from a file of requests, one to a line. */
#include "proto/json_parse.h"
#include "server/log.h"
#include "server/service.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static bool warm_line(service *shared, tl_span line, tl_buffer *out, tl_problem *problem) {
    tl_context context = {.catalog = shared->catalog};
    tile_outcome outcome;
    tl_reset_buffer(out, SIZE_MAX);
    return service_tile(shared, line, &context, true, out, &outcome, problem);
}

static void warm_lines(service *shared, const char *path, FILE *file, int64_t *skipped) {
    tl_buffer out = {0};
    tl_problem problem = {0};
    char *text = NULL;
    size_t capacity = 0;
    ssize_t size = 0;
    for (int64_t number = 1; (size = getline(&text, &capacity, file)) >= 0; number++) {
        tl_span line = {text, (size_t)size};
        if (!tl_is_blank(line) && !warm_line(shared, line, &out, &problem)) {
            LOG("{}, line {}: skipped: {}: {}", path, number, problem.rule->id, problem.detail);
            ++*skipped;
        }
    }
    free(text);
    tl_free_buffer(&out);
}

bool warm_cache(service *shared, const char *path) {
    FILE *file = fopen(path, "rbe");
    if (file == NULL) {
        return FAIL("cannot read --warm {}: {}", path, strerror(errno));
    }
    int64_t skipped = 0;
    warm_lines(shared, path, file, &skipped);
    int error = feof(file) ? 0 : errno;
    fclose(file);
    if (error != 0) {
        return FAIL("cannot read --warm {}: {}", path, strerror(error));
    }
    LOG("warmed the cache with {} from {}, and skipped {}",
        tl_show_count(cache_read_stats(shared->cache).entries, "answer"), path,
        tl_show_count(skipped, "line"));
    cache_reset_counters(shared->cache); /* the hit rate is the clients' */
    return true;
}
