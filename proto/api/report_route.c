#include "proto/api/report_route.h"

#include "proto/api/parameters.h"

static const char *option_of(const tl_reporter *reporter, const char *name) {
    return tl_parameter(reporter->context, name);
}

static bool hold(tl_reporter *reporter, int64_t bytes, tl_problem *problem) {
    return tl_hold_for_call(reporter->context, bytes, problem);
}

/* A refusal stays in the report until the body has ended. */
void tl_receive_report(tl_api_call *call, const tl_reader *reader) {
    tl_report *report = call->state;
    if (report->reader == NULL) {
        report->reporter = (tl_reporter){
            .catalog = call->catalog, .context = call, .option = option_of, .hold = hold};
        tl_open_report(report, reader);
    }
    tl_feed_report(report, call->body);
}

bool tl_handle_report(tl_api_call *call, tl_buffer *out, tl_problem *problem) {
    (void)out;
    tl_report *report = call->state;
    if (tl_end_report_file(report) && tl_end_report_input(report)) {
        return true;
    }
    *problem = report->problem;
    return false;
}

bool tl_advance_report(tl_api_call *call, tl_buffer *out) {
    return tl_write_report(call->state, out);
}

void tl_release_report(void *state) {
    tl_close_report(state);
}
