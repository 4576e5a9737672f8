#include "clients/cli/report.h"

#include "clients/cli/request.h"
#include "proto/wire/problem.h"
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIECE_BYTES = 1 << 16, BYTES_BETWEEN_PROGRESS = 8 << 20, BAR_WIDTH = 24 };

typedef struct {
    const invocation *run;
    const report_command *command;
    tl_report report;
} report_state;

const char *flag_for_option(const invocation *run, const char *name) {
    flag which = flag_named(name);
    if (which == FLAG_COUNT || !has_flag(run, which)) {
        return NULL;
    }
    return is_switch(which) ? "true" : value_of(run, which);
}

void put_line(tl_buffer *text, const tl_reporter *reporter, const cJSON *number) {
    tl_put_line(text, reporter, strtoll(text_in(number), NULL, 10));
}

short_text utilisation_of(const cJSON *result) {
    short_text share;
    tl_text text = tl_text_in(share.text, sizeof share.text);
    TL_PRINT(&text, "{}", tl_show_share(number_at(result, "utilisation")));
    return share;
}

static const char *option_of(const tl_reporter *reporter, const char *name) {
    const report_state *state = reporter->context;
    return (state->command->option != NULL ? state->command->option : flag_for_option)(state->run,
                                                                                       name);
}

static void print_request(tl_reporter *reporter, tl_span request) {
    (void)reporter;
    print_json(request);
}

/* `path` is the file at fault, or "". */
static _Noreturn void stop_for_refusal(const report_state *state, const char *path) {
    tl_buffer json = {0};
    const tl_problem *problem = &state->report.problem;
    tl_write_problem(&json, problem);
    show_status("");
    if (has_flag(state->run, FLAG_JSON)) {
        print_json((tl_span){text_of(&json), json.size});
    }
    stop(EXIT_REFUSED, "%s%s%s: %s", path, *path == '\0' ? "" : ": ", problem->rule->id,
         problem->detail);
}

/* `size` is 0 for a pipe. */
static void show_progress(int64_t done, int64_t size) {
    tl_buffer text = {0};
    if (size > 0) {
        double share = (double)done / (double)size;
        tl_putf(&text, "%s %3.0f%%  ", bar(share, BAR_WIDTH).text, 100 * share);
    }
    tl_putf(&text, "%s read", byte_size((double)done).text);
    show_status(text_of(&text));
    tl_free_buffer(&text);
}

static bool feed_file(tl_report *report, const char *path) {
    int descriptor = open_input(path);
    struct stat status;
    int64_t size = fstat(descriptor, &status) == 0 ? status.st_size : 0;
    char piece[PIECE_BYTES];
    ssize_t count = 0;
    for (int64_t done = 0; (count = read(descriptor, piece, sizeof piece)) > 0 &&
                           tl_feed_report(report, (tl_span){piece, (size_t)count});) {
        done += count;
        if (done % BYTES_BETWEEN_PROGRESS < count) {
            show_progress(done, size);
        }
    }
    if (count < 0) {
        stop(EXIT_USAGE, "cannot read %s: %s", path, strerror(errno));
    }
    close(descriptor);
    show_status("");
    return tl_end_report_file(report);
}

/* Plain --json goes out step by step, and --requests as the reporter hears them. */
static void pass_answer_on(report_state *state) {
    tl_buffer step = {0};
    tl_buffer safe = {0};
    for (bool more = true; more; step.size = safe.size = 0) {
        more = tl_write_report(&state->report, &step);
        const char *text = text_of(&step);
        if (has_flag(state->run, FLAG_JSON)) {
            put_safe(&safe, (tl_span){text, step.size - !more});
            printf("%s%s", safe.data, more ? "" : "\n");
        }
    }
    tl_free_buffer(&step);
    tl_free_buffer(&safe);
}

static void show_answer(report_state *state) {
    tl_buffer json = {0};
    while (tl_write_report(&state->report, &json)) {
    }
    tl_span text = {text_of(&json), json.size};
    if (has_flag(state->run, FLAG_JSON)) {
        state->command->print_json(text);
    } else {
        cJSON *answer = allocated(tl_parse_exact(text));
        print_paragraph(BOLD, 0, "%s", text_at(answer, "conclusion"));
        state->command->show(&state->report.reporter, answer);
        cJSON_Delete(answer);
    }
    tl_free_buffer(&json);
}

static void read_files(report_state *state, const path_list *files) {
    tl_reporter *reporter = &state->report.reporter;
    reporter->files = allocated(calloc((size_t)files->count, sizeof *reporter->files));
    reporter->file_count = files->count;
    if (!tl_open_report(&state->report, state->command->reader)) {
        stop_for_refusal(state, "");
    }
    for (int i = 0; i < files->count; i++) {
        reporter->files[i].name = files->paths[i];
        if (!feed_file(&state->report, files->paths[i])) {
            stop_for_refusal(state, files->count > 1 ? files->paths[i] : "");
        }
    }
    if (!tl_end_report_input(&state->report)) {
        stop_for_refusal(state, "");
    }
}

exit_status run_report(const invocation *run, const report_command *command) {
    bool wants_requests = has_flag(run, FLAG_REQUESTS);
    bool wants_json = has_flag(run, FLAG_JSON);
    if (wants_requests && wants_json) {
        stop(EXIT_USAGE, "--requests and --json each replace the output; give one");
    }
    tl_catalog *catalog = load_catalog(value_of(run, FLAG_PLATFORM_DIR));
    report_state state = {.run = run, .command = command};
    tl_reporter *reporter = &state.report.reporter;
    *reporter = (tl_reporter){.catalog = catalog,
                              .context = &state,
                              .option = option_of,
                              .hear_request = wants_requests ? print_request : NULL};
    path_list files = list_files(run->given.words, run->given.word_count, command->find_files);
    read_files(&state, &files);
    if (wants_requests || (wants_json && command->print_json == NULL)) {
        pass_answer_on(&state);
    } else {
        show_answer(&state);
    }
    bool fails = reporter->has_failed || (reporter->is_doubtful && has_flag(run, FLAG_STRICT));
    tl_close_report(&state.report);
    free(reporter->files);
    free_paths(&files);
    tl_free_catalog(catalog);
    return fails ? EXIT_REFUSED : EXIT_FINE;
}
