/*
 * A reader turns files into a report. It is fed bytes in pieces of any size and writes its answer
 * in short steps, so that it holds up nobody in the daemon and never needs a whole file in memory.
 */
#ifndef PROTO_REPORTS_READER_H
#define PROTO_REPORTS_READER_H

#include "proto/reports/reporter.h"

enum { TL_MAX_REPORT_BYTES = 64 << 20 }; /* of a profile or a log that is sent to the daemon */

/* The methods are called in this order. After one has refused, only `release` is. */
typedef struct {
    size_t state_size; /* the state starts zeroed, and does not move */
    /* Reads the options. The reporter outlasts the state. */
    bool (*open)(void *state, tl_reporter *reporter, tl_problem *problem);
    /* For each file, any number of pieces, none of them empty, and then its end. */
    bool (*feed)(void *state, tl_span bytes, tl_problem *problem);
    bool (*end_file)(void *state, tl_problem *problem);
    /* Optional: there are no more files. This is the last chance to refuse. */
    bool (*end_input)(void *state, tl_problem *problem);
    /*
     * Takes a step of well under 10 ms, and appends what that adds to the JSON. False once that is
     * whole. `out` may have been emptied since the last step, so a step writes its own comma.
     */
    bool (*write)(void *state, tl_buffer *out);
    void (*release)(void *state); /* optional: frees what the state points to */
} tl_reader;

/* A reader at work. Start it zeroed, and fill the first part of its reporter. */
typedef struct {
    tl_reporter reporter;
    const tl_reader *reader;
    void *state;
    tl_problem problem; /* its rule is NULL until the report is refused */
} tl_report;

/* These are false once the report is refused, and then do nothing. */
bool tl_open_report(tl_report *report, const tl_reader *reader);
bool tl_feed_report(tl_report *report, tl_span bytes);
bool tl_end_report_file(tl_report *report);
bool tl_end_report_input(tl_report *report);

/* One step. False once the answer is whole, with a newline after it. */
bool tl_write_report(tl_report *report, tl_buffer *out);

/* Also of a report that was never opened. */
void tl_close_report(tl_report *report);

#endif
