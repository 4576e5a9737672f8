#include "reports.h"

#include "proto/wire/problem.h"

static const char *option_of(const tl_reporter *reporter, const char *name) {
    const char *const *option = (const char *const *)reporter->context;
    while (*option != NULL && strcmp(*option, name) != 0) {
        option += 2;
    }
    return *option == NULL ? NULL : option[1];
}

static tl_buffer report_on(const tl_reader *reader, const char *const *options, tl_span file,
                           size_t piece_size) {
    tl_report report = {.reporter = {.catalog = plain_context()->catalog,
                                     .context = (void *)options,
                                     .option = option_of}};
    tl_buffer out = {0};
    tl_open_report(&report, reader);
    for (size_t at = 0; at < file.size; at += piece_size) {
        size_t left = file.size - at;
        tl_span piece = copy_text(file.data + at, left < piece_size ? left : piece_size);
        tl_feed_report(&report, piece);
        free_text(piece);
    }
    if (tl_end_report_file(&report) && tl_end_report_input(&report)) {
        while (tl_write_report(&report, &out)) {
        }
        out.size--; /* the newline */
    } else {
        must_be_sound_problem(&report.problem, NULL);
        tl_write_problem(&out, &report.problem);
    }
    tl_close_report(&report);
    return out;
}

void must_report_soundly(const tl_reader *reader, const char *const *options, tl_span file) {
    tl_buffer whole = report_on(reader, options, file, file.size);
    tl_buffer in_pieces = report_on(reader, options, file, 1 + file.size % 61);
    must_be_json(&whole);
    assert(same_text(&whole, &in_pieces));
    tl_free_buffer(&whole);
    tl_free_buffer(&in_pieces);
}
