/*
 * What every report shares: its options, the plan of each launch, and the words of its conclusion.
 * A report tells what the vendor's runtime does, so it plans under `reference`, and with no cache.
 */
#ifndef PROTO_REPORTS_REPORTER_H
#define PROTO_REPORTS_REPORTER_H

#include "core/base/text.h"
#include "proto/json/buffer.h"
#include "proto/wire/catalog.h"
#include <tiling/diagnose.h>

typedef struct tl_reporter tl_reporter;

typedef struct {
    const char *name;
    int64_t lines_before; /* in the files that come before it */
} tl_report_file;

/* One for each report. The program that runs the report fills the first part. */
struct tl_reporter {
    const tl_catalog *catalog;
    void *context;
    /* An option by its name in the API, or NULL if it is absent. It lasts as long as the report. */
    const char *(*option)(const tl_reporter *reporter, const char *name);
    /* Optional: grants that many more bytes until the report ends, or refuses. */
    bool (*hold)(tl_reporter *reporter, int64_t bytes, tl_problem *problem);
    /* Optional: hears each request of the answer, as JSON. */
    void (*hear_request)(tl_reporter *reporter, tl_span request);
    /* Optional: the files in the order of reading, by name. */
    tl_report_file *files;
    int file_count, files_read;
    /* The verdict, which the reader sets. */
    bool has_failed;  /* the command exits with 1 */
    bool is_doubtful; /* it does so under --strict */
};

/* Leaves `chip` NULL if there is no option `platform`. False with unknown_platform. */
bool tl_read_chip_option(const tl_reporter *reporter, const tl_target **chip, tl_problem *problem);

/* Leaves `number` as it is if the option is absent. False with bad_option. */
bool tl_read_number_option(const tl_reporter *reporter, const char *name, int64_t least,
                           int64_t most, int64_t *number, tl_problem *problem);

/* Takes 4096 and 4096.0 alike. Returns what follows it and its blanks, or NULL. */
const char *tl_take_number(const char *text, int64_t least, int64_t most, int64_t *number);

/* To be called before memory is taken that grows with the file. */
bool tl_hold_for_report(tl_reporter *reporter, int64_t bytes, tl_problem *problem);

/* ---- Lines, which are numbered on from one file to the next ---- */

/* A file has ended, and with it that many lines in all. */
void tl_note_file_end(tl_reporter *reporter, int64_t lines);

/* The number of a line within its own file. */
int64_t tl_line_in_file(const tl_reporter *reporter, int64_t line);

/* Appends "line 3" or, if there are several files, "run.log:3". */
void tl_put_line(tl_buffer *text, const tl_reporter *reporter, int64_t line);

/* The member `files`, if there are several. */
void tl_report_files(const tl_reporter *reporter, tl_buffer *out);

/* ---- Plans ---- */

/* PyTorch labels plain tensors of three, four and five dims NCL, NCHW and NCDHW. */
bool tl_is_labelled_plain(const tl_tensor *tensor);

/* What became of a request. It borrows what a task does. */
typedef struct {
    bool is_planned;
    tl_problem problem; /* if it is not */
    tl_task task;
    tl_plan plan;
    tl_core_load load;
} tl_outcome;

/* Sets the request's policy. Returns is_planned. */
bool tl_plan_for_report(tl_request *request, tl_outcome *outcome);

/* The member `request`. It names no policy, so that it can be launched as well as examined. */
void tl_report_request(tl_reporter *reporter, tl_buffer *out, const tl_request *request);

/* The member `result`. A finding or an incomplete audit makes the report doubtful. */
void tl_report_result(tl_reporter *reporter, tl_buffer *out, const tl_outcome *outcome);

/* ---- Conclusions: faults first, then waste, then what was not covered ---- */

/* Below this utilisation, a launch leaves enough of the chip idle to be named. */
#define TL_LOW_UTILISATION 0.5

/* "37%", for a share from 0 to 1. Only nothing is "0%", and only all is "100%". */
tl_arg tl_show_share(double share);

/* Appends what TL_PRINT writes. */
#define TL_PUT(out, ...) tl_put_words(out, TL_ARGS(__VA_ARGS__))
void tl_put_words(tl_buffer *out, const tl_arg *args);

/* Appends "the finding a", or "the findings a and b". */
void tl_put_findings(tl_buffer *text, const tl_findings *findings);

/* Writes the text as a member, unless it is empty, and frees it. */
void tl_report_words(tl_buffer *out, const char *key, tl_buffer *text);

#endif
