#include "clients/cli/command.h"

#include <ctype.h>

void call_api(invocation *run, const char *method, const char *path, const char *body) {
    tl_problem problem;
    if (!run->api.call(run->api.state, method, path, body, &run->reply, &problem)) {
        if (problem.rule == &tl_client_bad_options) {
            stop(EXIT_USAGE, "%s", problem.detail);
        }
        complain("%s", problem.detail);
        stop(EXIT_UNREACHABLE, "name a running tilingd with --url or TILINGD_URL, or use --local");
    }
}

void refuse_reply(const invocation *run) {
    stop(
        EXIT_UNREACHABLE,
        "the answer has HTTP status %d and starts \"%.64s\", which is not what tilingd says; check "
        "--url or TILINGD_URL",
        run->reply.status, run->reply.body);
}

cJSON *parse_reply(const invocation *run) {
    cJSON *result = tl_parse_exact(reply_text(run));
    if (result == NULL || is_problem(result) == (run->reply.status == 200)) {
        refuse_reply(run);
    }
    return result;
}

/* Another JSON service at the address must not pass for a plan without findings. */
static bool is_answer_to(const cJSON *body, const cJSON *result) {
    return body == NULL || is_problem(result) || tl_member(result, "op") != NULL ||
           tl_member(result, "struct_name") != NULL;
}

cJSON *ask(invocation *run, const char *method, const char *path, const cJSON *body) {
    char *text = body == NULL ? NULL : allocated(cJSON_PrintUnformatted(body));
    call_api(run, method, path, text);
    cJSON_free(text);
    cJSON *result = parse_reply(run);
    if (!is_answer_to(body, result)) {
        refuse_reply(run);
    }
    return result;
}

void report_problem(const char *label, const cJSON *problem) {
    const char *pointer = text_at(problem, "pointer");
    bool points = *pointer != '\0';
    bool needs_token = strcmp(text_at(problem, "code"), "unauthorized") == 0;
    complain("%s%s%s: %s%s%s%s%s", label, *label == '\0' ? "" : ": ", text_at(problem, "code"),
             text_at(problem, "detail"), points ? " (at " : "", pointer, points ? ")" : "",
             needs_token ? "; set TILINGD_TOKEN" : "");
}

void stop_if_refused(const invocation *run) {
    if (run->reply.status == 200) {
        return;
    }
    const cJSON *problem = parse_reply(run);
    if (has_flag(run, FLAG_JSON)) {
        print_json(reply_text(run));
    }
    report_problem("", problem);
    leave(EXIT_REFUSED);
}

static bool is_refused_segment(const cJSON *segment) {
    return tl_member(segment, "refuse") != NULL;
}

static int count_segments(const cJSON *sweep, bool (*counts)(const cJSON *segment)) {
    int count = 0;
    for (const cJSON *each = first_at(sweep, "segments"); each != NULL; each = each->next) {
        count += counts(each);
    }
    return count;
}

/* A sweep with no plan at any point, as after a misspelt dtype, is a refusal in all but form. */
static bool is_refusal(const cJSON *result) {
    int refused = count_segments(result, is_refused_segment);
    bool has_no_plan = refused > 0 && !is_truncated(result) &&
                       refused == cJSON_GetArraySize(tl_member(result, "segments"));
    return is_problem(result) || has_no_plan;
}

/* The segments that a truncated sweep leaves out may be refused or incompletely audited. */
static bool is_doubtful(const cJSON *result) {
    return first_at(result, "findings") != NULL || has_incomplete_audit(result) ||
           is_repaired(result) || has_unread_bytes(result) ||
           first_at(result, "differences") != NULL || is_truncated(result) ||
           count_segments(result, is_refused_segment) > 0 ||
           count_segments(result, has_incomplete_audit) > 0;
}

exit_status judge(const invocation *run, const cJSON *result) {
    bool fails = is_refusal(result) || (has_flag(run, FLAG_STRICT) && is_doubtful(result));
    return fails ? EXIT_REFUSED : EXIT_FINE;
}

exit_status ask_and_show(invocation *run, const char *method, const char *path, cJSON *body,
                         answer_view *show) {
    cJSON *answer = ask(run, method, path, body);
    stop_if_refused(run);
    if (has_flag(run, FLAG_JSON)) {
        print_json(reply_text(run));
    } else {
        show(run, answer);
    }
    exit_status status = judge(run, answer);
    cJSON_Delete(answer);
    cJSON_Delete(body);
    return status;
}

exit_status get_and_show(invocation *run, const char *start, const char *name, answer_view *show) {
    tl_buffer path = {0};
    tl_put(&path, start);
    put_escaped(&path, name);
    exit_status status = ask_and_show(run, "GET", text_of(&path), NULL, show);
    tl_free_buffer(&path);
    return status;
}

void put_escaped(tl_buffer *out, const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at != '\0'; at++) {
        tl_putf(out, isalnum(*at) || *at == '_' ? "%c" : "%%%02X", *at);
    }
}

void limit_words(const invocation *run, int most, const char *wanted) {
    if (run->given.word_count > most) {
        stop(EXIT_USAGE, "\"%.64s\" is one word too many: %s", run->given.words[most], wanted);
    }
}
