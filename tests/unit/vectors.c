#include "vectors.h"

#include "proto/json/exact_json.h"
#include "support.h"
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static FILE *open_vectors(const char *name) {
    cr_assert_eq(chdir(SOURCE_DIRECTORY), 0);
    char command[256];
    snprintf(command, sizeof command,
             access("../shared/vectors", F_OK) == 0 ? "zcat ../shared/vectors/%s.jsonl.gz"
                                                    : "cat tests/vectors/%s.jsonl",
             name);
    return popen(command, "r");
}

/* Cut out as text, since cJSON would print large dims wrongly. */
static tl_span request_in(const char *line) {
    static const char KEY[] = "\"request\":";
    const char *start = strstr(line, KEY) + strlen(KEY);
    const char *end = strstr(start, "\"expect\":");
    while (*end != ',') {
        end--;
    }
    return (tl_span){start, (size_t)(end - start)};
}

void each_vector(const char *name, void (*visit)(const test_vector *vector, void *state),
                 void *state) {
    tl_catalog *catalog = tl_new_catalog();
    FILE *lines = open_vectors(name);
    char *line = NULL;
    size_t room = 0;
    int count = 0;
    for (; getline(&line, &room, lines) > 0; count++) {
        cJSON *root = tl_parse_exact((tl_span){line, strlen(line)});
        test_vector vector = {cJSON_GetStringValue(tl_member(root, "id")), request_in(line),
                              tl_member(root, "expect"), catalog};
        visit(&vector, state);
        cJSON_Delete(root);
    }
    free(line);
    tl_free_catalog(catalog);
    cr_assert(pclose(lines) == 0 && count > 0, "%s cannot be read", name);
}
