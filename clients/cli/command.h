/* The commands, and how they ask the API and end. */
#ifndef CLIENTS_CLI_COMMAND_H
#define CLIENTS_CLI_COMMAND_H

#include "clients/cli/api.h"
#include "clients/cli/document.h"
#include "clients/cli/options.h"
#include "clients/cli/table.h"

typedef struct {
    options given; /* its words start after the command's name */
    api api;
    tl_reply reply; /* the latest */
} invocation;

exit_status run_model(invocation *run);
exit_status run_tile(invocation *run);
exit_status run_explain(invocation *run);
exit_status run_compare(invocation *run);
exit_status run_decode(invocation *run);
exit_status run_sweep(invocation *run);
exit_status run_log(invocation *run);
exit_status run_batch(invocation *run);
exit_status run_profile(invocation *run);
exit_status run_ops(invocation *run);
exit_status run_platforms(invocation *run);
exit_status run_cache(invocation *run);

static inline const char *value_of(const invocation *run, flag which) {
    return run->given.values[which];
}

static inline bool has_flag(const invocation *run, flag which) {
    return value_of(run, which) != NULL;
}

static inline tl_span reply_text(const invocation *run) {
    return (tl_span){run->reply.body, run->reply.size};
}

static inline bool is_problem(const cJSON *result) {
    return tl_member(result, "code") != NULL;
}

/* Of an answer, or of a sweep's segment. */
static inline bool has_incomplete_audit(const cJSON *answer) {
    return cJSON_IsFalse(tl_member(answer, "audit_complete"));
}

/* Of an answer, or of any point of a sweep. */
static inline bool is_repaired(const cJSON *answer) {
    return tl_member(answer, "repaired") != NULL;
}

static inline bool has_unread_bytes(const cJSON *decoded) {
    return cJSON_IsTrue(tl_member(decoded, "more_than_padding"));
}

static inline bool is_truncated(const cJSON *sweep) {
    return cJSON_IsTrue(tl_member(sweep, "truncated"));
}

/* Sets run->reply, or stops for want of a daemon. */
void call_api(invocation *run, const char *method, const char *path, const char *body);

/* run->reply as an answer or a problem, for cJSON_Delete. Stops if it is neither. */
cJSON *parse_reply(const invocation *run);
_Noreturn void refuse_reply(const invocation *run);

/* Both of the above. `body` may be NULL. */
cJSON *ask(invocation *run, const char *method, const char *path, const cJSON *body);

/* Reports the problem in run->reply and ends, unless the status is 200. */
void stop_if_refused(const invocation *run);

/* `label` says what was refused, and may be empty. */
void report_problem(const char *label, const cJSON *problem);

/* What a result makes the exit status, with or without --strict. */
exit_status judge(const invocation *run, const cJSON *result);

typedef void answer_view(const invocation *run, const cJSON *answer);

/* A whole command: asks, then prints the JSON, the problem or the view. Deletes `body`. */
exit_status ask_and_show(invocation *run, const char *method, const char *path, cJSON *body,
                         answer_view *show);

/* The same for `start` and a name, as in GET /v1/ops/NAME. */
exit_status get_and_show(invocation *run, const char *start, const char *name, answer_view *show);

/* Percent-encodes text for a path or a query. */
void put_escaped(tl_buffer *out, const char *text);

void limit_words(const invocation *run, int most, const char *wanted);

#endif
