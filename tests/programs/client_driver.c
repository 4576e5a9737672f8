/*
 * client_driver linked|single|batch [ATTEMPTS [TIMEOUT_MS]]: tiles the requests on standard input,
 * one to a line, with tl_tile or the client library, and prints each struct that comes back as
 * JSON. The library's pauses are not taken, but printed on standard error in milliseconds.
 */
#include "proto/json/json_parse.h"
#include "proto/json/json_read.h"
#include "proto/json/json_write.h"
#include "proto/wire/answer.h"
#include "proto/wire/fields_write.h"
#include <stdio.h>
#include <stdlib.h>
#include <threads.h>
#include <tiling/client.h>

enum { MOST_REQUESTS = 12000 };

static tl_call calls[MOST_REQUESTS];
static cJSON *documents[MOST_REQUESTS];
static tl_request requests[MOST_REQUESTS];
static tl_result results[MOST_REQUESTS];

/* The linker prefers this one to the C library's. */
int thrd_sleep(const struct timespec *time_point, struct timespec *remaining) {
    (void)remaining;
    fprintf(stderr, "%ld\n", time_point->tv_sec * 1000 + time_point->tv_nsec / 1000000);
    return 0;
}

/* A line that cannot be read becomes a request without an operator. */
static size_t read_requests(const tl_catalog *catalog) {
    static const char *const KEYS[] = {TL_REQUEST_KEYS, NULL};
    size_t count = 0;
    char *line = NULL;
    size_t capacity = 0;
    for (; count < MOST_REQUESTS && getline(&line, &capacity, stdin) >= 0; count++) {
        const cJSON *members[TL_REQUEST_KEY_COUNT];
        tl_problem problem = {0};
        documents[count] = tl_json_parse((tl_span){line, strlen(line)}, &problem);
        if (tl_read_members(documents[count], tl_at(NULL), KEYS, TL_REFUSE_OTHERS, members,
                            &problem) &&
            tl_read_op_and_chip(members, &(tl_context){.catalog = catalog}, &calls[count],
                                &problem) &&
            tl_read_arguments(members, &calls[count], &problem)) {
            requests[count] = calls[count].task.request;
        }
    }
    free(line);
    return count;
}

static void write_plan(tl_buffer *out, const tl_plan *plan) {
    tl_json_text(out, "strategy", plan->strategy);
    tl_json_uint(out, "tiling_key", plan->tiling_key);
    tl_json_int(out, "block_dim", plan->block_dim);
    tl_json_int(out, "schedule_mode", plan->schedule_mode);
    tl_json_int(out, "local_memory_size", plan->local_memory_size);
    tl_json_ints(out, "workspaces", plan->workspaces, plan->workspace_count);
    tl_json_ints(out, "core_split", plan->core_split, 3);
    tl_json_hex(out, "tiling_data", plan->data, plan->size);
    if (plan->layout != NULL) {
        tl_write_fields(out, "fields", plan->layout, plan->data);
    }
    tl_write_finding_ids(out, "findings", &plan->findings);
    tl_write_finding_ids(out, "repaired", &plan->repaired);
    tl_json_bool(out, "is_repair", plan->is_repair);
    tl_json_bool(out, "audit_complete", plan->audit_complete);
}

static void print_result(const tl_result *result) {
    tl_buffer out = {0};
    tl_json_object(&out, NULL);
    if (result->planned) {
        write_plan(&out, &result->plan);
    } else {
        tl_json_text(&out, "code", result->problem.rule->id);
        tl_json_text(&out, "title", result->problem.rule->title);
        tl_json_text(&out, "detail", result->problem.detail);
        tl_json_text(&out, "pointer", result->problem.pointer);
    }
    tl_json_end_object(&out);
    puts(tl_buffer_text(&out));
    tl_free_buffer(&out);
}

static void tile_each(tl_client *client, size_t count) {
    for (size_t i = 0; i < count; i++) {
        tl_plan plan;
        tl_problem problem;
        bool planned = client == NULL ? tl_tile(&requests[i], &plan, &problem)
                                      : tl_client_tile(client, &requests[i], &plan, &problem);
        results[i] =
            planned ? (tl_result){.planned = true, .plan = plan} : (tl_result){.problem = problem};
    }
}

int main(int argc, char **argv) {
    tl_client_options options = {.attempts = argc > 2 ? atoi(argv[2]) : 0,
                                 .timeout_ms = argc > 3 ? atoi(argv[3]) : 0};
    tl_result opening = {0};
    tl_client *client = tl_client_open(&options, &opening.problem);
    if (client == NULL) {
        print_result(&opening);
        return 2;
    }
    tl_catalog *catalog = tl_new_catalog();
    size_t count = read_requests(catalog);
    bool answered = true;
    if (strcmp(argv[1], "batch") == 0) {
        answered = tl_client_batch(client, requests, count, results, &opening.problem);
    } else {
        tile_each(strcmp(argv[1], "linked") == 0 ? NULL : client, count);
    }
    for (size_t i = 0; i < count; i++) {
        print_result(&results[i]);
        tl_json_release(documents[i]);
    }
    tl_client_close(client);
    tl_free_catalog(catalog);
    return !answered;
}
