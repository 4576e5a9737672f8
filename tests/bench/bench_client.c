/* Asks a daemon for one plan many times, and prints the number of calls and their seconds. */
#include <stdio.h>
#include <stdlib.h>
#include <tiling/client.h>
#include <time.h>

enum { CALLS = 20000 };

static double now(void) {
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    tl_target chip;
    tl_prepare(tl_find_platform("Ascend910B2"), &chip);
    const tl_request request = {
        .op = tl_find_op("AscendQuantV2"),
        .target = &chip,
        .input_count = 2,
        .inputs = {{.dtype = TL_FLOAT16, .rank = 2, .shape = {4096, 5120}},
                   {.dtype = TL_FLOAT16, .rank = 1, .shape = {5120}}},
    };
    tl_plan plan;
    tl_problem problem;
    tl_client *client =
        tl_client_open(&(tl_client_options){.url = argc > 1 ? argv[1] : NULL}, &problem);
    double start = now();
    int calls = 0;
    while (client != NULL && calls < CALLS && tl_client_tile(client, &request, &plan, &problem)) {
        calls++;
    }
    printf("%d %f\n", calls, now() - start);
    tl_client_close(client);
    return calls == CALLS ? EXIT_SUCCESS : EXIT_FAILURE;
}
