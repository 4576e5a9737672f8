/* A call that fails on the host: its call line, its messages, and the markers that tell its kind.
 */
#include "proto/json/json_refusals.h"
#include "proto/reports/log/events.h"
#include "proto/wire/op_names.h"
#include <search.h>

enum { TILING_FAILED_STATUS = 561002, CODE_LENGTH = sizeof "EZ9999" - 1 };

typedef enum {
    NAMES_NOTHING,
    OP_BEFORE,
    OP_AFTER,
    NODE_AFTER, /* the call or the operator, a counter, and perhaps the operator */
} marker_names;

typedef struct {
    const char *anchor, *pattern;
    tl_event_kind kind; /* TL_CALL_FAILED for one that does not tell */
    marker_names names;
    const char *later; /* must follow somewhere */
} marker;

/* clang-format off */
static const marker MARKERS[] = {
    {" do tiling failed", "", TL_TILING_FAILED, OP_BEFORE, ""},
    {"Failed to execute operator ", "%w. Reason: Failed to execute tiling", TL_TILING_FAILED, NODE_AFTER, ""},
    {"Failed to execute operator ", "%w. Reason: The tiling function does not exist", TL_NOT_INSTALLED, NODE_AFTER, ""},
    {"Do not find tiling func of ", "%w", TL_NOT_INSTALLED, OP_AFTER, ""},
    {" does not has any binary", "", TL_NOT_INSTALLED, OP_BEFORE, ""},
    {"Cannot find binary for op ", "%w", TL_NOT_INSTALLED, OP_AFTER, ""},
    {"Tiling failed", "", TL_TILING_FAILED, NAMES_NOTHING, ""},
    {"Tiling Failed.", "", TL_TILING_FAILED, NAMES_NOTHING, ""},
    {"Kernel Run failed. opType:", " %u, %w", TL_CALL_FAILED, OP_AFTER, ""},
    {"launch failed for ", "%w, errno:", TL_CALL_FAILED, OP_AFTER, ""},
    {"Check Nnopbase", "", TL_CALL_FAILED, NAMES_NOTHING, " failed"},
};
/* clang-format on */

static const marker *find_marker(const char *text, tl_match *match) {
    for (const marker *each = MARKERS; each < MARKERS + TL_COUNT(MARKERS); each++) {
        const char *end = tl_find_match(text, each->anchor, each->pattern, match);
        if (end != NULL && strstr(end, each->later) != NULL) {
            return each;
        }
    }
    return NULL;
}

/* "aclnnMatmul_3_TransposeAiCore", "aclnnSwiGlu_12" or "SwiGlu_12". */
static void read_node_name(tl_event *event, tl_span word) {
    char name[TL_LOG_NAME_BYTES] = "";
    TL_KEEP_FIRST(name, word);
    tl_match counter;
    const char *inner = tl_find_match(name, "_", "%u_", &counter);
    tl_span first = inner != NULL ? (tl_span){name, (size_t)(counter.start - name)}
                                  : tl_without_counter(tl_whole(name));
    if (inner != NULL) {
        TL_KEEP_FIRST(event->op, tl_without_suffix(tl_whole(inner), "AiCore"));
    }
    if (tl_starts_with(name, "aclnn")) {
        TL_KEEP_FIRST(event->api, first);
    } else {
        TL_KEEP_FIRST(event->op, first);
    }
}

static void take_marker(tl_open_call *call, const marker *found, const char *text,
                        const tl_match *match) {
    tl_event *event = &call->event;
    call->has_marker = true;
    event->kind = event->kind == TL_CALL_FAILED ? found->kind : event->kind;
    if (found->names == NODE_AFTER) {
        read_node_name(event, match->words[0]);
    } else if (found->names != NAMES_NOTHING) {
        TL_KEEP_FIRST(event->op, found->names == OP_AFTER ? match->words[0]
                                                          : tl_word_before(text, match->start));
    }
    tl_keep_first_number(&call->error_number, tl_number_after(match->start, "errno:"));
}

/* The text of a head, which has a code, a time and perhaps a pid, in one of three orders. */
static const char *find_head(const char *text, tl_span *code) {
    tl_match match;
    for (const char *at = text; (at = strstr(at, ": ")) != NULL; at++) {
        const char *start = at - text >= CODE_LENGTH ? at - CODE_LENGTH : at;
        const char *end = *start == 'E' ? tl_match_at(start, "%c: [PID: %u] %t", &match) : NULL;
        end = end == NULL && *start == 'E' ? tl_match_at(start, "%c: %t", &match) : end;
        if (end != NULL) {
            *code = match.words[0];
            return end;
        }
    }
    const char *title = tl_find_match(text, "[PID:", " %u] %t ", &match);
    const char *end = title == NULL ? NULL : tl_match_at(strchr(title, '('), "(%c):", &match);
    *code = end == NULL ? *code : match.words[0];
    return end;
}

static const char *find_plog_message(const tl_log_events *log, const char *text) {
    const char *node = log->is_plog_error ? strstr(text, "OpName:[") : NULL;
    const char *end = node == NULL ? NULL : strchr(node, ']');
    return end == NULL ? NULL : end + 1;
}

static bool find_call(const char *text, tl_match *match) {
    return tl_find_match(text, "call ", "%w failed, error code is %u", match) != NULL ||
           tl_find_match(text, "call ", "%w failed, detail:", match) != NULL;
}

void tl_read_call_line(tl_log_events *log, const char *text) {
    tl_match called;
    tl_match marked;
    tl_span code = {0};
    bool is_call = find_call(text, &called);
    const char *head = find_head(text, &code);
    const char *message = head != NULL ? head : find_plog_message(log, text);
    const marker *found = find_marker(text, &marked);
    tl_log_source *source =
        is_call || message != NULL || found != NULL ? tl_source_named(log, log->source) : NULL;
    if (source == NULL) {
        return;
    }
    tl_open_call *call = &source->call;
    bool follows_end = head != NULL ? call->has_message : found == NULL && call->has_marker;
    if (is_call || follows_end || call->event.line == 0) {
        tl_close_call(log, call);
        *call = (tl_open_call){.event.line = log->line, .has_call_line = is_call};
    }
    call->event.pid = tl_pid_of_line(log);
    if (is_call) {
        TL_KEEP_FIRST(call->event.api, called.words[0]);
        call->event.status = called.numbers[0];
    }
    if (message != NULL && !call->has_message) {
        call->has_message = true;
        TL_KEEP_FIRST(call->event.code, code);
        TL_KEEP_FIRST(call->event.reason, tl_trimmed(tl_whole(message)));
    }
    if (found != NULL) {
        take_marker(call, found, text, &marked);
    }
}

static void name_operator(tl_event *event) {
    tl_match match;
    if (tl_find_match(event->reason, "op[", "%w]", &match) != NULL) {
        TL_KEEP_FIRST(event->op, tl_without_counter(match.words[0]));
    }
    if (tl_find_match(event->reason, " of ", "%w has", &match) != NULL ||
        tl_find_match(event->reason, " of ", "%w have", &match) != NULL) {
        TL_KEEP_FIRST(event->op, match.words[0]);
    }
    TL_KEEP_FIRST(event->op, tl_whole(tl_sole_op_of_call(event->api)));
}

static int compare_calls(const void *a, const void *b) {
    const tl_event *left = a;
    const tl_event *right = b;
    if (left->pid.value != right->pid.value) {
        return left->pid.value < right->pid.value ? -1 : 1;
    }
    int order = left->kind != right->kind ? (int)left->kind - (int)right->kind
                                          : strcmp(left->op, right->op);
    return order != 0 ? order : strcmp(left->reason, right->reason);
}

/* One failure is printed in the exception and in plog. Either may be closed first. */
static void merge_repeat(tl_event *kept, tl_event *repeat) {
    if (repeat->line < kept->line) {
        tl_event later = *kept;
        *kept = *repeat;
        *repeat = later;
    }
    TL_KEEP_FIRST(kept->api, tl_whole(repeat->api));
    TL_KEEP_FIRST(kept->code, tl_whole(repeat->code));
    tl_keep_first_number(&kept->status, repeat->status);
}

static void keep_call(tl_log_events *log, const tl_event *event) {
    bool has_room = log->event_count - log->fault_count < TL_MAX_LOG_CALLS;
    tl_event *kept = has_room ? tl_allocate_for_log(log, sizeof *kept) : NULL;
    if (kept == NULL) {
        log->is_truncated = true;
        return;
    }
    *kept = *event;
    log->events[log->event_count++] = kept;
    if (tsearch(kept, &log->calls, compare_calls) == NULL) {
        tl_refuse_for_memory(&log->problem);
    }
}

void tl_close_call(tl_log_events *log, tl_open_call *call) {
    tl_event *event = &call->event;
    if (call->is_echo || !(call->has_call_line || call->has_marker)) {
        return;
    }
    tl_keep_first_number(&event->status, call->error_number);
    if (event->kind == TL_CALL_FAILED && event->status.value == TILING_FAILED_STATUS) {
        event->kind = TL_TILING_FAILED;
    }
    name_operator(event);
    tl_event **same = (tl_event **)tfind(event, &log->calls, compare_calls);
    if (same != NULL) {
        merge_repeat(*same, event);
    } else {
        keep_call(log, event);
    }
}
