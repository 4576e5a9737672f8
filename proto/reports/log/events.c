/* A line's prefixes: whose line it is. The readers of calls and of faults take the rest. */
#include "proto/reports/log/events.h"

#include "proto/json/json_refusals.h"
#include <ctype.h>
#include <search.h>
#include <stdlib.h>

enum { ESCAPE = 0x1b, LONGEST_PREFIX_NAME = 128, SHORTEST_LINE = sizeof "[rank0]" - 1 };

/* plog ends a line at about 1,022 characters, even within a number. */
enum { PLOG_CUTS_FROM = 1000, PLOG_CUTS_TO = 1030 };

void *tl_allocate_for_log(tl_log_events *log, size_t size) {
    if (log->problem.rule != NULL ||
        !tl_hold_for_report(log->reporter, (int64_t)size, &log->problem)) {
        return NULL;
    }
    void *memory = calloc(1, size);
    if (memory == NULL) {
        tl_refuse_for_memory(&log->problem);
    }
    return memory;
}

/* The position of the first source that does not come before `name`. */
static int position_of(const tl_log_events *log, tl_source_name name) {
    int low = 0;
    for (int high = log->source_count; low < high;) {
        int middle = low + (high - low) / 2;
        tl_source_name other = log->sources[middle]->name;
        if (other.kind != name.kind ? other.kind < name.kind : other.number < name.number) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

tl_log_source *tl_known_source(const tl_log_events *log, tl_source_name name) {
    int position = position_of(log, name);
    tl_log_source *found = position < log->source_count ? log->sources[position] : NULL;
    return found != NULL && found->name.kind == name.kind && found->name.number == name.number
               ? found
               : NULL;
}

tl_log_source *tl_source_named(tl_log_events *log, tl_source_name name) {
    tl_log_source *source = tl_known_source(log, name);
    if (source != NULL) {
        return source;
    }
    source =
        log->source_count < TL_MAX_LOG_SOURCES ? tl_allocate_for_log(log, sizeof *source) : NULL;
    if (source == NULL) {
        log->is_truncated = true;
        return NULL;
    }
    int position = position_of(log, name);
    for (int i = log->source_count++; i > position; i--) {
        log->sources[i] = log->sources[i - 1];
    }
    source->name = name;
    return log->sources[position] = source;
}

tl_logged_number tl_pid_of_line(const tl_log_events *log) {
    const tl_log_source *source = tl_known_source(log, log->source);
    tl_logged_number pid = log->header_pid;
    if (source != NULL) {
        tl_keep_first_number(&pid, source->told_pid);
    }
    tl_keep_first_number(&pid,
                         (tl_logged_number){log->source.kind == TL_PROCESS, log->source.number});
    return pid;
}

/* A paste may spell a colour's ESC as "^[", or lose it. */
static void remove_colours(char *text) {
    char *kept = text;
    for (const char *at = text; *at != '\0';) {
        size_t plain = strcspn(at, "\x1b^[");
        kept = (char *)memmove(kept, at, plain) + plain;
        at += plain;
        const char *bracket = at + (*at == ESCAPE ? 1 : *at == '^' && at[1] == '[' ? 2 : 0);
        size_t digits = *bracket == '[' ? strspn(bracket + 1, "0123456789;") : 0;
        if (*bracket == '[' && bracket[digits + 1] == 'm' && (digits > 0 || bracket > at)) {
            at = bracket + digits + 2;
        } else if (*at != '\0') {
            *kept++ = *at++;
        }
    }
    *kept = '\0';
}

/* A log that is copied from a web page has no-break spaces. */
static void restore_blanks(char *text) {
    static const char NO_BREAK_SPACE[] = "\u00a0";
    char *kept = strstr(text, NO_BREAK_SPACE);
    for (const char *at = kept; at != NULL; kept++) {
        bool is_blank = tl_starts_with(at, NO_BREAK_SPACE);
        *kept = (char)(is_blank ? ' ' : *at);
        at = *kept == '\0' ? NULL : at + (is_blank ? strlen(NO_BREAK_SPACE) : 1);
    }
}

/* False if there is no such ending. */
static bool cut_ending(char *text, const char *start) {
    char *found = strstr(text, start);
    if (found != NULL) {
        *found = '\0';
    }
    return found != NULL;
}

/* "[ERROR] RUNTIME(PID,PROGRAM):TIME". */
static bool read_plog_header(tl_log_events *log, const char *text) {
    tl_match header;
    tl_match time;
    const char *program = tl_find_match(text, "] ", "%w(%u,", &header);
    if (tl_find_match(program, "):", "%t", &time) == NULL) {
        return false;
    }
    log->header_pid = header.numbers[0];
    log->is_plog_error = tl_starts_with(tl_word_before(text, header.start).data, "ERROR]");
    log->source = (tl_source_name){TL_PROCESS, header.numbers[0].value};
    return true;
}

/* "(NAME pid=N", of vLLM and Ray. */
static bool read_worker_prefix(tl_log_events *log, const char *text) {
    tl_match match;
    for (const char *at = text; (at = tl_find_match(at, " pid=", "%u", &match)) != NULL;) {
        const char *name = match.start;
        while (name > text && match.start - name < LONGEST_PREFIX_NAME && *name != '(' &&
               *name != ')') {
            name--;
        }
        if (*name == '(') {
            log->source = (tl_source_name){TL_PROCESS, match.numbers[0].value};
            return true;
        }
    }
    return false;
}

static void read_prefixes(tl_log_events *log, const char *text) {
    tl_match match;
    log->header_pid = (tl_logged_number){0};
    log->is_plog_error = false;
    if (!read_plog_header(log, text) && !read_worker_prefix(log, text) &&
        tl_find_match(text, "[rank", "%u]", &match) != NULL) {
        log->source = (tl_source_name){TL_RANK, match.numbers[0].value};
    }
    for (const char *at = text; (at = tl_find_match(at, "PID:", " %u", &match)) != NULL;) {
        bool is_told = match.start > text && strchr("[(", match.start[-1]) != NULL;
        tl_log_source *source = is_told ? tl_source_named(log, log->source) : NULL;
        if (source != NULL) {
            source->told_pid = match.numbers[0];
        }
    }
}

static void read_chip(tl_log_events *log, const char *text) {
    static const char *const FORMS[][2] = {{"soc version is", " Ascend"},
                                           {"soc long version is", " Ascend"},
                                           {"using device CANN", "%u (Ascend"}};
    tl_match match;
    for (int i = 0; i < TL_COUNT(FORMS) && *log->chip == '\0'; i++) {
        const char *end = tl_find_match(text, FORMS[i][0], FORMS[i][1], &match);
        if (end != NULL) {
            const char *name = end - strlen("Ascend");
            while (isalnum((unsigned char)*end) || *end == '_' || *end == '-') {
                end++;
            }
            TL_KEEP_FIRST(log->chip, (tl_span){name, (size_t)(end - name)});
        }
    }
}

void tl_read_log_line(tl_log_events *log, char *text, bool is_cut) {
    size_t size = strlen(text);
    if (size < SHORTEST_LINE) {
        return;
    }
    remove_colours(text);
    restore_blanks(text);
    bool has_ending = cut_ending(text, "[FUNC:");
    has_ending |= cut_ending(text, " [repeated ");
    read_prefixes(log, text);
    read_chip(log, text);
    tl_read_call_line(log, text);
    is_cut |= size >= PLOG_CUTS_FROM && size <= PLOG_CUTS_TO;
    tl_read_fault_line(log, text, is_cut && !has_ending);
}

/* A line that is a call's and a fault's gives the fault first. */
static int compare_lines(const void *a, const void *b) {
    const tl_event *left = *(tl_event *const *)a;
    const tl_event *right = *(tl_event *const *)b;
    return left->line != right->line ? (left->line > right->line) - (left->line < right->line)
                                     : (int)right->kind - (int)left->kind;
}

void tl_end_events(tl_log_events *log) {
    for (int i = 0; i < log->source_count; i++) {
        tl_close_call(log, &log->sources[i]->call);
    }
    for (int i = 0; i < log->event_count; i++) {
        if (log->events[i]->fault != NULL) {
            tl_close_fault(log->events[i]);
        }
    }
    qsort((void *)log->events, (size_t)log->event_count, sizeof(tl_event *), compare_lines);
}

static void keep_event(void *event) {
    (void)event;
}

void tl_free_events(tl_log_events *log) {
    tdestroy(log->calls, keep_event);
    for (int i = 0; i < log->event_count; i++) {
        free(log->events[i]->fault);
        free(log->events[i]);
    }
    for (int i = 0; i < log->source_count; i++) {
        free(log->sources[i]);
    }
}
