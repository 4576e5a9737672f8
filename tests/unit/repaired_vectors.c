#include "repaired_vectors.h"

#include "proto/wire/request_read.h"
#include "support.h"
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

tl_core_work explained_totals(const tl_task *task, const tl_plan *plan) {
    tl_core_work totals = {0};
    for (int64_t core = 0; core < plan->block_dim; core++) {
        tl_core_work work;
        tl_explain_core(task, plan, core, &work);
        totals.elements += work.elements;
        totals.passes += work.passes;
    }
    return totals;
}

static FILE *open_vectors(const char *file) {
    cr_assert_eq(chdir(SOURCE_DIRECTORY), 0);
    char command[256];
    snprintf(command, sizeof command,
             access("../shared/vectors", F_OK) == 0 ? "zcat ../shared/vectors/%s.jsonl.gz"
                                                    : "cat tests/vectors/%s.jsonl",
             file);
    return popen(command, "r");
}

/* Cut out as text, since cJSON would print large dims wrongly. */
static tl_span request_in(const char *line) {
    static const char KEY[] = "\"request\":";
    const char *start = strstr(line, KEY) + strlen(KEY);
    return (tl_span){start, (size_t)(strstr(start, ",\"expect\":") - start)};
}

void replay_repaired_vectors(const char *file, repair_replay *replay) {
    tl_catalog *catalog = tl_new_catalog();
    const tl_context context = {.catalog = catalog, .policy = TL_SAFE};
    FILE *vectors = open_vectors(file);
    char *line = NULL;
    size_t room = 0;
    int repaired = 0;
    int replayed = 0;
    while (getline(&line, &room, vectors) > 0) {
        tl_call call;
        tl_plan plan;
        tl_problem problem = {0};
        if (tl_parse_call(request_in(line), &context, &call, &problem) &&
            tl_plan_call(&call, &plan, &problem) && plan.repaired.count > 0) {
            repaired++;
            replayed += replay(&call.task, &plan);
        }
    }
    free(line);
    tl_free_catalog(catalog);
    cr_assert_eq(pclose(vectors), 0);
    cr_log_info("%s: replayed %d of %d repaired plans", file, replayed, repaired);
    cr_assert_gt(2 * replayed, repaired, "%s: only %d of %d were replayed", file, replayed,
                 repaired);
}
