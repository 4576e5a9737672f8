/*
 * Requests go to /v1/batch a part at a time, so memory does not grow with the file. Each is parsed
 * here first: one with an open quote or bracket would otherwise swallow its neighbours.
 */
#include "proto/wire/batch.h"
#include "clients/cli/plan_view.h"
#include "clients/cli/request.h"
#include "proto/json/json_parse.h"
#include "proto/wire/problem.h"
#include "proto/wire/request_file.h"
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { PART_REQUESTS = 1000, PART_BYTES = 1 << 20, NAME_BYTES = 128, BAR_WIDTH = 24 };

typedef struct {
    int64_t line, item; /* as in tl_file_request */
    char name[NAME_BYTES];
    tl_buffer problem; /* as JSON, for a request that is not sent */
} entry;

typedef struct {
    invocation *run;
    tl_request_file file;
    cJSON *replacements;
    /* The current part. */
    tl_buffer body;
    size_t count, sent;
    entry entries[PART_REQUESTS];
    /* Over all parts. */
    table rows;
    int64_t planned, refused, repaired, with_findings, incomplete;
    exit_status status;
} batch;

/* Of a request that is no JSON, the name is known only where it comes first. */
static cJSON *leading_name(tl_span text) {
    char start[2 * NAME_BYTES];
    snprintf(start, sizeof start, "%.*s", (int)text.size, text.data);
    int value = 0;
    (void)sscanf(start, " { \"name\" :%n", &value);
    return value == 0 ? NULL : cJSON_Parse(start + value);
}

static cJSON *parse_request(tl_file_request *found) {
    if (found->problem.rule != NULL) {
        return NULL;
    }
    cJSON *request = tl_json_parse(found->text, &found->problem);
    tl_move_json_problem(&found->problem, found->position.line, found->position.column);
    return request;
}

/* Each part travels in the file's own envelope, if it has one, and so with its defaults. */
static void open_body(batch *state) {
    const tl_request_file *file = &state->file;
    if (file->envelope.size == 0) {
        tl_put(&state->body, "{\"requests\":[");
    } else {
        tl_put_bytes(&state->body, file->envelope.data, file->list_offset);
    }
}

static void close_body(batch *state) {
    tl_request_file *file = &state->file;
    tl_put(&state->body,
           file->envelope.size == 0 ? "]}" : text_of(&file->envelope) + file->list_offset);
}

static void add_request(batch *state, cJSON *request, tl_span text) {
    if (state->sent++ == 0) {
        open_body(state);
    } else {
        tl_put_char(&state->body, ',');
    }
    if (state->replacements->child == NULL) {
        tl_put_bytes(&state->body, text.data, text.size);
        return;
    }
    allocated(tl_keep_digits(request, text) ? request : NULL);
    replace_members(request, state->replacements);
    put_json(&state->body, request);
}

static void add_entry(batch *state, tl_file_request *found) {
    entry *added = &state->entries[state->count++];
    added->line = found->position.line;
    added->item = found->item;
    cJSON *request = parse_request(found);
    cJSON *name = request == NULL ? leading_name(found->text) : NULL;
    snprintf(added->name, sizeof added->name, "%s",
             request == NULL ? text_in(name) : text_at(request, "name"));
    if (request == NULL) {
        tl_write_problem(&added->problem, &found->problem);
    } else {
        add_request(state, request, found->text);
    }
    cJSON_Delete(name);
    cJSON_Delete(request);
}

static void add_row(batch *state, const entry *each, const cJSON *result) {
    table *rows = &state->rows;
    if (state->planned == 0) {
        add_titles(rows, "LINE|OPERATOR|CHIP|STRATEGY|KEY|CORES|FINDINGS|REPAIRED|NAME");
    }
    add_cell(rows, FAINT, "%" PRId64, each->line);
    add_members(rows, result, "op platform strategy tiling_key block_dim");
    add_findings(rows, result);
    add_repaired(rows, result);
    add_cell(rows, PLAIN, "%s", each->name);
    end_row(rows);
}

static void report_entry(const entry *each, const cJSON *problem) {
    tl_buffer label = {0};
    tl_putf(&label, "line %" PRId64, each->line);
    if (each->item > 0) {
        tl_putf(&label, ", request %" PRId64, each->item);
    }
    if (*each->name != '\0') {
        tl_putf(&label, " (%s)", each->name);
    }
    report_problem(text_of(&label), problem);
    tl_free_buffer(&label);
}

/* Returns the result if it is a problem, which is reported after the part's rows. */
static cJSON *take_result(batch *state, const entry *each, tl_span text) {
    cJSON *result = tl_parse_exact(text);
    if (!is_problem(result) && tl_member(result, "op") == NULL) {
        refuse_reply(state->run);
    }
    state->status = state->status == EXIT_FINE ? judge(state->run, result) : state->status;
    if (has_flag(state->run, FLAG_JSON)) {
        print_json(text);
    } else if (!is_problem(result)) {
        add_row(state, each, result);
    }
    if (is_problem(result)) {
        state->refused++;
        return result;
    }
    state->planned++;
    state->repaired += is_repaired(result);
    state->with_findings += first_at(result, "findings") != NULL;
    state->incomplete += has_incomplete_audit(result);
    cJSON_Delete(result);
    return NULL;
}

static void send_part(batch *state, tl_batch *results) {
    invocation *run = state->run;
    close_body(state);
    call_api(run, "POST", has_flag(run, FLAG_JSON) ? "/v1/batch" : "/v1/batch?fields=false",
             text_of(&state->body));
    stop_if_refused(run);
    tl_scan_batch(results, reply_text(run));
    if (!results->past_list || results->mark_count != state->sent + 1) {
        refuse_reply(run);
    }
}

static void show_progress(const batch *state) {
    const tl_request_file *file = &state->file;
    double share = file->size == 0 ? 0 : (double)file->position.bytes / (double)file->size;
    tl_buffer text = {0};
    if (file->size > 0) {
        tl_putf(&text, "%s %3.0f%%  ", bar(share, BAR_WIDTH).text, 100 * share);
    }
    tl_putf(&text, "line %" PRId64 ", %" PRId64 " refused", file->position.line, state->refused);
    show_status(text_of(&text));
    tl_free_buffer(&text);
}

static void finish_part(batch *state) {
    tl_batch results = {0};
    cJSON *problems[PART_REQUESTS] = {0};
    if (state->sent > 0) {
        send_part(state, &results);
    }
    show_status("");
    for (size_t i = 0, item = 0; i < state->count; i++) {
        entry *each = &state->entries[i];
        problems[i] = take_result(state, each,
                                  each->problem.data != NULL
                                      ? (tl_span){text_of(&each->problem), each->problem.size}
                                      : tl_batch_item(&results, reply_text(state->run), item++));
        tl_free_buffer(&each->problem);
    }
    print_table(&state->rows);
    flush_output();
    for (size_t i = 0; i < state->count; i++) {
        if (problems[i] != NULL) {
            report_entry(&state->entries[i], problems[i]);
            cJSON_Delete(problems[i]);
        }
    }
    state->count = state->sent = state->body.size = 0;
    show_progress(state);
}

/* A person or a slow program that writes to a pipe gets each result at once. */
static void finish_part_early(void *state) {
    finish_part(state);
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void summarise(const batch *state, double seconds) {
    int64_t total = state->planned + state->refused;
    show_status("");
    fprintf(stderr,
            "%" PRId64 " request%s in %.2f s: %" PRId64 " planned, %" PRId64 " refused, %" PRId64
            " repaired, %" PRId64 " with findings, %" PRId64 " with an incomplete audit\n",
            total, total == 1 ? "" : "s", seconds, state->planned, state->refused, state->repaired,
            state->with_findings, state->incomplete);
}

static void plan_file(batch *state, const char *path) {
    int descriptor = open_input(path);
    state->file = tl_open_request_file(descriptor);
    state->file.before_waiting = finish_part_early;
    state->file.context = state;
    for (tl_file_request found; tl_next_request(&state->file, &found);) {
        add_entry(state, &found);
        if (state->count == PART_REQUESTS || state->body.size >= PART_BYTES) {
            finish_part(state);
        }
    }
    finish_part(state);
    if (state->file.error != 0) {
        stop(EXIT_USAGE, "cannot read %s: %s", path, strerror(state->file.error));
    }
    tl_close_request_file(&state->file);
    close(descriptor);
}

exit_status run_batch(invocation *run) {
    limit_words(run, !has_flag(run, FLAG_FILE), "batch takes one file; join several with cat");
    if (run->given.word_count == 0 && !has_flag(run, FLAG_FILE)) {
        stop(EXIT_USAGE, "batch needs a file of requests, or - for standard input");
    }
    double started = seconds_now();
    batch *state = allocated(calloc(1, sizeof *state));
    state->run = run;
    state->rows.align = "rlllrr";
    state->replacements = read_replacements(run);
    plan_file(state, has_flag(run, FLAG_FILE) ? value_of(run, FLAG_FILE) : run->given.words[0]);
    if (state->planned + state->refused == 0 && has_flag(run, FLAG_STRICT)) {
        complain("the file has no requests, so nothing was checked");
        state->status = EXIT_REFUSED;
    }
    summarise(state, seconds_now() - started);
    exit_status status = state->status;
    cJSON_Delete(state->replacements);
    tl_free_buffer(&state->body);
    free(state);
    return status;
}
