/* The reader of logs: bytes to lines, and the answer, an event a step. */
#include "proto/reports/log/log.h"

#include "proto/json/json_write.h"
#include "proto/reports/log/check.h"
#include "proto/wire/problem.h"

const char *const tl_log_options[] = {"platform", "struct", "struct_name", NULL};

/* The answer's lists. Each has an item for each event. */
enum { EVENTS, CHECKS, DETAILS, LIST_COUNT };

typedef struct {
    tl_log_events log;
    tl_log_checker checker;
    tl_log_check check;
    bool is_within_file, is_within_line, is_cut;
    int64_t long_lines;
    size_t line_size;
    char line[TL_MAX_LOG_LINE + 1];
    int list, item;
    /* For the conclusion. */
    const tl_event *leading;
    int leading_weight, planned_count;
} log_state;

static bool open_log(void *opaque, tl_reporter *reporter, tl_problem *problem) {
    log_state *state = opaque;
    state->log.reporter = state->checker.reporter = reporter;
    state->log.line = 1;
    const char *header = reporter->option(reporter, "struct");
    const char *name = reporter->option(reporter, "struct_name");
    if (header == NULL && name != NULL) {
        return TL_REFUSE(problem, &tl_bad_option, tl_at(NULL),
                         "struct_name needs the header's text as struct");
    }
    return tl_read_chip_option(reporter, &state->checker.chip, problem) &&
           (header == NULL || tl_read_struct(header, name, &state->checker.given, problem));
}

static bool pass_problem_on(const log_state *state, tl_problem *problem) {
    if (state->log.problem.rule != NULL) {
        *problem = state->log.problem;
    }
    return state->log.problem.rule == NULL;
}

/* An archive would read as a log without failures. */
static bool is_compressed(const char *start) {
    static const char *const SIGNATURES[] = {"\x1f\x8b",         "PK\x03\x04", "\3757zXZ",
                                             "\x28\xb5\x2f\xfd", "BZh91AY&SY", "7z\xbc\xaf"};
    for (int i = 0; i < TL_COUNT(SIGNATURES); i++) {
        if (tl_starts_with(start, SIGNATURES[i])) {
            return true;
        }
    }
    return false;
}

static void end_text(log_state *state) {
    state->line[state->line_size] = '\0';
    if (!state->is_within_file && is_compressed(state->line)) {
        TL_REFUSE(&state->log.problem, &tl_bad_request, tl_at(NULL),
                  "the file is compressed; unpack the log first");
    }
    state->is_within_file = true;
    tl_read_log_line(&state->log, state->line, state->is_cut);
    state->long_lines += state->is_cut;
    state->line_size = 0;
    state->is_cut = false;
}

static void end_line(log_state *state) {
    end_text(state);
    state->log.line++;
    state->is_within_line = false;
}

/*
 * A lone CR, as after a progress bar, ends a text but not the line. NULs are dropped: log rotation
 * leaves runs of them, and without them the anchors of a UTF-16 file read as usual.
 */
static bool feed_log(void *opaque, tl_span bytes, tl_problem *problem) {
    log_state *state = opaque;
    for (const char *at = bytes.data; at < bytes.data + bytes.size; at++) {
        if (*at == '\n') {
            end_line(state);
        } else if (*at == '\r') {
            end_text(state);
        } else if (*at != '\0') {
            state->is_within_line = true;
            state->is_cut = state->line_size == TL_MAX_LOG_LINE;
            state->line[state->line_size] = *at;
            state->line_size += !state->is_cut;
        }
    }
    return pass_problem_on(state, problem);
}

static bool end_log_file(void *opaque, tl_problem *problem) {
    log_state *state = opaque;
    if (state->is_within_line) {
        end_line(state);
    }
    state->is_within_file = false;
    tl_note_file_end(state->log.reporter, state->log.line - 1);
    return pass_problem_on(state, problem);
}

static bool end_log_input(void *opaque, tl_problem *problem) {
    log_state *state = opaque;
    tl_log_checker *checker = &state->checker;
    tl_end_events(&state->log);
    if (checker->chip == NULL && *state->log.chip != '\0') {
        checker->chip = tl_chip_by_spelling(checker->reporter->catalog, state->log.chip,
                                            &checker->chip_problem);
    }
    checker->reporter->is_doubtful = state->log.event_count > 0 || state->log.is_truncated;
    return pass_problem_on(state, problem);
}

/* The conclusion leads with the first event that shows a fault of its plan, if one does. */
static void weigh(log_state *state, const tl_log_check *check) {
    bool has_plan = tl_check_has_plan(check);
    int weight =
        has_plan && check->planned.plan.findings.count > 0 ? 2 : check->has_too_many_blocks;
    if (state->leading == NULL || weight > state->leading_weight) {
        state->leading = check->event;
        state->leading_weight = weight;
    }
    state->planned_count += has_plan;
}

static void tell_failures(log_state *state, tl_buffer *text) {
    const tl_log_events *log = &state->log;
    if (log->event_count == 1 && !log->is_truncated) {
        tl_put(text, "The log has 1 failure: ");
    } else {
        TL_PUT(text, "The log has {}{}, of which {} could be planned; {}, ",
               log->is_truncated ? "at least " : "", tl_show_count(log->event_count, "failure"),
               state->planned_count, state->leading == log->events[0] ? "in the first" : "in one");
    }
    tl_check_event(&state->checker, state->leading, &state->check);
    tl_tell_event(text, log->reporter, state->leading);
    tl_put(text, ". ");
    tl_tell_verdict(text, &state->checker, &state->check);
    size_t end = text->size;
    tl_put_char(text, ' ');
    tl_tell_next_step(text, &state->checker, &state->check);
    text->size = text->size == end + 1 ? end : text->size;
}

static void write_ending(log_state *state, tl_buffer *out) {
    tl_buffer text = {0};
    if (state->leading != NULL) {
        tell_failures(state, &text);
    } else {
        TL_PUT(&text,
               "No failed aclnn call and no fault of an AI Core kernel was found in {}; other "
               "errors, such as an AI CPU's, are not looked for. "
               "CANN's own log is in ~/ascend/log/debug/plog.",
               tl_show_count(state->log.line - 1, "line"));
    }
    if (state->log.is_truncated) {
        tl_json_bool(out, "truncated", true);
        TL_PUT(
            &text,
            " A report holds {} faults and {} calls of {} processes, and the rest were left out.",
            TL_MAX_LOG_FAULTS, TL_MAX_LOG_CALLS, TL_MAX_LOG_SOURCES);
    }
    if (state->long_lines > 0) {
        tl_json_int(out, "long_lines", state->long_lines);
        TL_PUT(&text, " Of {}, only the first {} bytes were read.",
               tl_show_count(state->long_lines, "long line"), TL_MAX_LOG_LINE);
    }
    tl_report_files(state->log.reporter, out);
    tl_report_words(out, "conclusion", &text);
    tl_json_end_object(out);
}

static void write_item(log_state *state, const tl_event *event, tl_buffer *out) {
    if (state->list == EVENTS) {
        tl_write_event(out, event, state->log.chip);
        return;
    }
    tl_check_event(&state->checker, event, &state->check);
    if (state->list == CHECKS) {
        tl_write_check(out, &state->check);
        weigh(state, &state->check);
    } else {
        tl_write_check_details(out, &state->checker, &state->check);
    }
}

static bool write_log(void *opaque, tl_buffer *out) {
    static const char *const STARTS[] = {"{\"events\":[", ",\"checks\":[", ",\"details\":["};
    log_state *state = opaque;
    tl_put(out, state->item == 0 ? STARTS[state->list] : ",");
    if (state->item < state->log.event_count) {
        write_item(state, state->log.events[state->item++], out);
    }
    if (state->item < state->log.event_count) {
        return true;
    }
    tl_json_end_list(out);
    state->item = 0;
    if (++state->list == LIST_COUNT) {
        write_ending(state, out);
    }
    return state->list < LIST_COUNT;
}

static void release_log(void *opaque) {
    log_state *state = opaque;
    tl_free_events(&state->log);
    tl_free_struct(&state->checker.given);
}

const tl_reader tl_log_reader = {.state_size = sizeof(log_state),
                                 .open = open_log,
                                 .feed = feed_log,
                                 .end_file = end_log_file,
                                 .end_input = end_log_input,
                                 .write = write_log,
                                 .release = release_log};

void tl_write_log_example(tl_buffer *out) {
    tl_put(out, "RuntimeError: call aclnnSwiGlu failed, error code is 561002\n");
}
