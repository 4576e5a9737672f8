#include "proto/reports/reader.h"

#include "proto/json/json_refusals.h"
#include <stdlib.h>

static bool stands(const tl_report *report) {
    return report->problem.rule == NULL;
}

bool tl_open_report(tl_report *report, const tl_reader *reader) {
    report->reader = reader;
    if (!tl_hold_for_report(&report->reporter, (int64_t)reader->state_size, &report->problem)) {
        return false;
    }
    report->state = calloc(1, reader->state_size);
    return report->state != NULL ? reader->open(report->state, &report->reporter, &report->problem)
                                 : tl_refuse_for_memory(&report->problem);
}

bool tl_feed_report(tl_report *report, tl_span bytes) {
    return stands(report) &&
           (bytes.size == 0 || report->reader->feed(report->state, bytes, &report->problem));
}

bool tl_end_report_file(tl_report *report) {
    return stands(report) && report->reader->end_file(report->state, &report->problem);
}

bool tl_end_report_input(tl_report *report) {
    return stands(report) && (report->reader->end_input == NULL ||
                              report->reader->end_input(report->state, &report->problem));
}

bool tl_write_report(tl_report *report, tl_buffer *out) {
    bool more = report->reader->write(report->state, out);
    tl_put(out, more ? "" : "\n");
    return more;
}

void tl_close_report(tl_report *report) {
    if (report->state != NULL && report->reader->release != NULL) {
        report->reader->release(report->state);
    }
    free(report->state);
    report->state = NULL;
}
