/* Calls tl_tile once for each request of a file, for callgrind to count. */
#include "lines.h"
#include "proto/json/json_parse.h"
#include "proto/json/json_read.h"
#include "proto/wire/request_read.h"
#include <stdlib.h>

static bool tile(tl_span line, const tl_context *context) {
    static const char *const KEYS[] = {TL_REQUEST_KEYS, NULL};
    const cJSON *members[TL_REQUEST_KEY_COUNT];
    tl_call call;
    tl_begin_call(&call);
    tl_plan plan;
    tl_problem problem = {0};
    cJSON *root = tl_json_parse(line, &problem);
    bool planned = tl_read_members(root, tl_at(NULL), KEYS, TL_REFUSE_OTHERS, members, &problem) &&
                   tl_read_op_and_chip(members, context, &call, &problem) &&
                   tl_read_arguments(members, &call, &problem) &&
                   tl_tile(&call.task.request, &plan, &problem);
    tl_end_call(&call);
    tl_json_release(root);
    return planned;
}

int main(int argc, char **argv) {
    static tl_span lines[MOST_LINES];
    int count = argc == 2 ? read_lines(argv[1], lines) : 0;
    tl_catalog *catalog = tl_new_catalog();
    int planned = 0;
    for (int i = 0; i < count; i++) {
        planned += tile(lines[i], &(tl_context){.catalog = catalog});
    }
    tl_free_catalog(catalog);
    return count > 0 && planned == count ? EXIT_SUCCESS : EXIT_FAILURE;
}
