/*
 * JSON Lines go to /v1/batch a part at a time, so memory does not grow with the file. Each line is
 * parsed here first: one with an open quote or bracket would otherwise swallow its neighbours.
 */
#include "proto/batch.h"
#include "clients/cli/lines.h"
#include "clients/cli/plan_view.h"
#include "clients/cli/request.h"
#include "proto/json_parse.h"
#include "proto/problem.h"
#include "proto/spelling.h"
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <time.h>

enum { PART_LINES = 1000, PART_BYTES = 1 << 20, NAME_BYTES = 128, BAR_WIDTH = 24 };

typedef struct {
    int64_t number;
    char name[NAME_BYTES];
    tl_buffer problem; /* as JSON, for a line that is not sent */
} entry;

typedef struct {
    invocation *run;
    line_reader lines;
    cJSON *replacements;
    /* The current part. */
    tl_buffer body;
    size_t count, sent;
    entry entries[PART_LINES];
    /* Over all parts. */
    table rows;
    int64_t planned, refused, with_findings, incomplete;
    int64_t unlike_requests; /* lines that are no JSON object */
    exit_status status;
} batch;

/* Of a line that is no JSON, the name is known only where it comes first. */
static cJSON *leading_name(tl_span text) {
    char start[2 * NAME_BYTES];
    size_t skipped = tl_bom_size(text);
    snprintf(start, sizeof start, "%.*s", (int)(text.size - skipped), text.data + skipped);
    int value = 0;
    (void)sscanf(start, " { \"name\" :%n", &value);
    return value == 0 ? NULL : cJSON_Parse(start + value);
}

static cJSON *parse_line(const line *found, tl_problem *problem) {
    if (found->size > TL_MAX_REQUEST_BYTES) {
        TL_REFUSE(problem, &tl_too_large, tl_at(NULL),
                  "the line has {} bytes; at most {} are accepted, and each request needs a line "
                  "of its own",
                  found->size, TL_MAX_REQUEST_BYTES);
        return NULL;
    }
    return tl_json_parse(found->text, problem);
}

static void add_request(batch *job, cJSON *request, tl_span text) {
    tl_put(&job->body, job->sent++ == 0 ? "{\"requests\":[" : ",");
    if (job->replacements->child == NULL) {
        tl_put_bytes(&job->body, text.data, text.size);
        return;
    }
    allocated(tl_keep_digits(request, text) ? request : NULL);
    replace_members(request, job->replacements);
    put_json(&job->body, request);
}

/* The parser saw the line alone, and calls it line 1. */
static void renumber(tl_problem *problem, int64_t number) {
    tl_problem alone = *problem;
    const char *rest = tl_skip_prefix(alone.detail, "at line 1,");
    if (rest != alone.detail && number <= INT_MAX) {
        TL_REFUSE(problem, alone.rule, tl_at(NULL), "at line {},{}", number, rest);
        problem->line = (int)number;
        problem->column = alone.column;
    }
}

static void add_line(batch *job, const line *found) {
    entry *added = &job->entries[job->count++];
    added->number = job->lines.number;
    tl_problem problem = {0};
    cJSON *request = parse_line(found, &problem);
    cJSON *name = request == NULL ? leading_name(found->text) : NULL;
    snprintf(added->name, sizeof added->name, "%s",
             request == NULL ? text_in(name) : text_at(request, "name"));
    if (request == NULL) {
        renumber(&problem, added->number);
        tl_write_problem(&added->problem, &problem);
    } else {
        add_request(job, request, found->text);
    }
    job->unlike_requests += !cJSON_IsObject(request);
    cJSON_Delete(name);
    cJSON_Delete(request);
}

static void add_row(batch *job, const entry *each, const cJSON *result) {
    table *rows = &job->rows;
    if (job->planned == 0) {
        add_titles(rows, "LINE|OPERATOR|CHIP|STRATEGY|KEY|CORES|FINDINGS|NAME");
    }
    add_cell(rows, FAINT, "%" PRId64, each->number);
    add_members(rows, result, "op platform strategy tiling_key block_dim");
    add_findings(rows, result);
    add_cell(rows, PLAIN, "%s", each->name);
    end_row(rows);
}

static void report_line(const entry *each, const cJSON *problem) {
    tl_buffer subject = {0};
    tl_putf(&subject, *each->name == '\0' ? "line %" PRId64 "%s" : "line %" PRId64 " (%s)",
            each->number, each->name);
    report_problem(text_of(&subject), problem);
    tl_free_buffer(&subject);
}

/* Returns the result if it is a problem, which is reported after the part's rows. */
static cJSON *take_result(batch *job, const entry *each, tl_span text) {
    cJSON *result = tl_parse_exact(text);
    if (!is_problem(result) && tl_member(result, "op") == NULL) {
        refuse_reply(job->run);
    }
    job->status = job->status == EXIT_FINE ? judge(job->run, result) : job->status;
    if (has_flag(job->run, FLAG_JSON)) {
        print_json(text);
    } else if (!is_problem(result)) {
        add_row(job, each, result);
    }
    if (is_problem(result)) {
        job->refused++;
        return result;
    }
    job->planned++;
    job->with_findings += first_at(result, "findings") != NULL;
    job->incomplete += has_incomplete_audit(result);
    cJSON_Delete(result);
    return NULL;
}

static void send_part(batch *job, tl_batch *results) {
    invocation *run = job->run;
    tl_put(&job->body, "]}");
    call_api(run, "POST", has_flag(run, FLAG_JSON) ? "/v1/batch" : "/v1/batch?fields=false",
             text_of(&job->body));
    stop_if_refused(run);
    tl_scan_batch(results, reply_text(run));
    if (!results->past_list || results->mark_count != job->sent + 1) {
        refuse_reply(run);
    }
}

static void show_progress(const batch *job) {
    const line_reader *lines = &job->lines;
    double share = lines->size == 0 ? 0 : (double)lines->taken / (double)lines->size;
    tl_buffer text = {0};
    if (lines->size > 0) {
        tl_putf(&text, "%s %3.0f%%  ", bar(share, BAR_WIDTH).text, 100 * share);
    }
    tl_putf(&text, "line %" PRId64 ", %" PRId64 " refused", lines->number, job->refused);
    show_status(text_of(&text));
    tl_free_buffer(&text);
}

static void finish_part(batch *job) {
    tl_batch results = {0};
    cJSON *problems[PART_LINES] = {0};
    if (job->sent > 0) {
        send_part(job, &results);
    }
    show_status("");
    for (size_t i = 0, item = 0; i < job->count; i++) {
        entry *each = &job->entries[i];
        problems[i] = take_result(job, each,
                                  each->problem.data != NULL
                                      ? (tl_span){text_of(&each->problem), each->problem.size}
                                      : tl_batch_item(&results, reply_text(job->run), item++));
        tl_free_buffer(&each->problem);
    }
    print_table(&job->rows);
    flush_output();
    for (size_t i = 0; i < job->count; i++) {
        if (problems[i] != NULL) {
            report_line(&job->entries[i], problems[i]);
            cJSON_Delete(problems[i]);
        }
    }
    job->count = job->sent = job->body.size = 0;
    show_progress(job);
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void summarise(const batch *job, double seconds) {
    int64_t total = job->planned + job->refused;
    if (job->planned == 0 && job->unlike_requests > 0) {
        complain("a batch has one whole request on each line; jq -c makes that of indented JSON, "
                 "and jq -c '.[]' of a list");
    }
    show_status("");
    fprintf(stderr,
            "%" PRId64 " request%s in %.2f s: %" PRId64 " planned, %" PRId64 " refused, %" PRId64
            " with findings, %" PRId64 " with an incomplete audit\n",
            total, total == 1 ? "" : "s", seconds, job->planned, job->refused, job->with_findings,
            job->incomplete);
}

exit_status run_batch(invocation *run) {
    limit_words(run, !has_flag(run, FLAG_FILE), "batch takes one file; join several with cat");
    if (run->given.word_count == 0 && !has_flag(run, FLAG_FILE)) {
        stop(EXIT_USAGE, "batch needs a file of JSON Lines, or - for standard input");
    }
    double started = seconds_now();
    batch *job = allocated(calloc(1, sizeof *job));
    job->run = run;
    job->rows.align = "rlllrr";
    job->replacements = read_replacements(run);
    job->lines =
        open_lines(has_flag(run, FLAG_FILE) ? value_of(run, FLAG_FILE) : run->given.words[0]);
    for (line found; next_line(&job->lines, &found);) {
        if (found.size > found.text.size || !tl_is_blank(found.text)) {
            add_line(job, &found);
        }
        if (job->count == PART_LINES || job->body.size >= PART_BYTES || would_wait(&job->lines)) {
            finish_part(job);
        }
    }
    finish_part(job);
    summarise(job, seconds_now() - started);
    exit_status status = job->status;
    close_lines(&job->lines);
    cJSON_Delete(job->replacements);
    tl_free_buffer(&job->body);
    free(job);
    return status;
}
