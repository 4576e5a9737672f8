#include "proto/reports/reporter.h"

#include "proto/json/json_write.h"
#include "proto/wire/answer.h"
#include "proto/wire/problem.h"
#include "proto/wire/request_write.h"

bool tl_read_chip_option(const tl_reporter *reporter, const tl_target **chip, tl_problem *problem) {
    const char *name = reporter->option(reporter, "platform");
    *chip = name == NULL ? NULL : tl_chip_by_spelling(reporter->catalog, name, problem);
    return name == NULL || *chip != NULL;
}

bool tl_hold_for_report(tl_reporter *reporter, int64_t bytes, tl_problem *problem) {
    return reporter->hold == NULL || reporter->hold(reporter, bytes, problem);
}

bool tl_plan_for_report(tl_request *request, tl_outcome *outcome) {
    request->policy = TL_REFERENCE;
    outcome->problem = (tl_problem){0};
    outcome->is_planned = tl_check(request, &outcome->task, &outcome->problem) &&
                          tl_make_plan(&outcome->task, &outcome->plan, &outcome->problem);
    outcome->load = outcome->is_planned && request->op->launches_kernel
                        ? tl_measure_load(&outcome->task, &outcome->plan)
                        : (tl_core_load){0};
    return outcome->is_planned;
}

void tl_report_request(tl_reporter *reporter, tl_buffer *out, const tl_request *request) {
    tl_json_key(out, "request");
    size_t start = out->size;
    tl_write_request_without_policy(out, request);
    if (reporter->hear_request != NULL && !out->failed) {
        reporter->hear_request(reporter, (tl_span){out->data + start, out->size - start});
    }
}

void tl_report_result(tl_reporter *reporter, tl_buffer *out, const tl_outcome *outcome) {
    tl_json_key(out, "result");
    if (!outcome->is_planned) {
        tl_write_problem(out, &outcome->problem);
        return;
    }
    reporter->is_doubtful |= outcome->plan.findings.count > 0 || !outcome->plan.audit_complete;
    tl_answer_map map = tl_write_answer(out, &outcome->task, &outcome->plan);
    tl_drop_fields(out, &map);
    tl_json_reopen(out);
    tl_json_int(out, "busy_cores", outcome->load.busy_cores);
    tl_json_double(out, "utilisation", outcome->load.utilisation);
    tl_json_end_object(out);
}

void tl_put_words(tl_buffer *out, const tl_arg *args) {
    char words[TL_MAX_TEXT];
    tl_text text = tl_text_in(words, sizeof words);
    tl_print(&text, args);
    tl_put(out, words);
}

static void print_share(tl_text *text, const tl_arg *arg) {
    double share = arg->real;
    if (share > 0 && share < 0.01) {
        TL_PRINT(text, "under 1%");
    } else if (share > 0.99 && share < 1) {
        TL_PRINT(text, "over 99%");
    } else {
        TL_PRINT(text, "{}%", (int64_t)(100 * share + 0.5));
    }
}

tl_arg tl_show_share(double share) {
    return (tl_arg){.print = print_share, .real = share};
}

void tl_report_conclusion(tl_buffer *out, tl_buffer *text) {
    tl_json_text(out, "conclusion", tl_buffer_text(text));
    out->failed = out->failed || text->failed;
    tl_free_buffer(text);
}
