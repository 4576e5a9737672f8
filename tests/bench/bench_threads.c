/* Prints how many cached requests a second some threads get from one service, without HTTP. */
#include "lines.h"
#include "proto/json/json_parse.h"
#include "server/service.h"
#include <pthread.h>
#include <stdlib.h>
#include <uv.h>

enum { ROUNDS = 1000 };

static service shared = {.options = {.cache_entries = 65536, .cache_bytes = 1 << 28}};
static tl_span lines[MOST_LINES];
static int line_count;

static void *ask(void *unused) {
    tl_context context = {.catalog = shared.catalog};
    tl_buffer out = {0};
    tl_problem problem = {0};
    tile_outcome outcome;
    for (int i = 0; i < ROUNDS * line_count; i++) {
        out.size = 0;
        if (!service_tile(&shared, lines[i % line_count], &context, true, &out, &outcome,
                          &problem)) {
            abort();
        }
    }
    tl_free_buffer(&out);
    return unused;
}

int main(int argc, char **argv) {
    line_count = argc == 3 ? read_lines(argv[1], lines) : 0;
    long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    tl_json_use_arenas();
    if (line_count == 0 || count < 1 || count > MAX_THREADS || !service_open(&shared)) {
        return EXIT_FAILURE;
    }
    pthread_t threads[MAX_THREADS];
    uint64_t start = uv_hrtime();
    for (int i = 0; i < count; i++) {
        pthread_create(&threads[i], NULL, ask, NULL);
    }
    for (int i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
    }
    printf("%.0f\n", (double)(count * ROUNDS * line_count) * 1e9 / (double)(uv_hrtime() - start));
    service_close(&shared);
    return EXIT_SUCCESS;
}
