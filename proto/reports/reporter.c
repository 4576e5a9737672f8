#include "proto/reports/reporter.h"

#include "core/base/arith.h"
#include "proto/json/json_write.h"
#include "proto/wire/answer.h"
#include "proto/wire/problem.h"
#include "proto/wire/request_write.h"
#include <ctype.h>
#include <stdlib.h>

bool tl_read_chip_option(const tl_reporter *reporter, const tl_target **chip, tl_problem *problem) {
    const char *name = reporter->option(reporter, "platform");
    *chip = name == NULL ? NULL : tl_chip_by_spelling(reporter->catalog, name, problem);
    return name == NULL || *chip != NULL;
}

static const char *skip_blanks(const char *text) {
    return text + strspn(text, " \t");
}

const char *tl_take_number(const char *text, int64_t least, int64_t most, int64_t *number) {
    char *end = NULL;
    text = skip_blanks(text);
    double value = strtod(text, &end);
    if (!isdigit((unsigned char)*text) || value < (double)least || value > (double)most) {
        return NULL;
    }
    *number = (int64_t)value;
    return (double)*number == value ? skip_blanks(end) : NULL;
}

bool tl_read_number_option(const tl_reporter *reporter, const char *name, int64_t least,
                           int64_t most, int64_t *number, tl_problem *problem) {
    const char *text = reporter->option(reporter, name);
    const char *rest = text == NULL ? "" : tl_take_number(text, least, most, number);
    return (rest != NULL && *rest == '\0') ||
           TL_REFUSE(problem, &tl_bad_option, tl_at(NULL),
                     "{} is {}, but it must be a whole number from {} to {}", name,
                     tl_show_quoted(text), least, most);
}

bool tl_hold_for_report(tl_reporter *reporter, int64_t bytes, tl_problem *problem) {
    return reporter->hold == NULL || reporter->hold(reporter, bytes, problem);
}

/* ---- Lines ---- */

void tl_note_file_end(tl_reporter *reporter, int64_t lines) {
    if (++reporter->files_read < reporter->file_count) {
        reporter->files[reporter->files_read].lines_before = lines;
    }
}

/* NULL unless there are several. */
static const tl_report_file *file_of(const tl_reporter *reporter, int64_t line) {
    if (reporter->file_count < 2) {
        return NULL;
    }
    int index = (int)tl_min(reporter->files_read, reporter->file_count - 1);
    while (index > 0 && reporter->files[index].lines_before >= line) {
        index--;
    }
    return &reporter->files[index];
}

int64_t tl_line_in_file(const tl_reporter *reporter, int64_t line) {
    const tl_report_file *file = file_of(reporter, line);
    return file == NULL ? line : line - file->lines_before;
}

void tl_put_line(tl_buffer *text, const tl_reporter *reporter, int64_t line) {
    const tl_report_file *file = file_of(reporter, line);
    tl_putf(text, "%s%s", file == NULL ? "line" : file->name, file == NULL ? " " : ":");
    tl_put_int(text, tl_line_in_file(reporter, line));
}

void tl_report_files(const tl_reporter *reporter, tl_buffer *out) {
    if (reporter->file_count < 2) {
        return;
    }
    tl_json_list(out, "files");
    for (int i = 0; i < reporter->file_count; i++) {
        tl_json_object(out, NULL);
        tl_json_text(out, "name", reporter->files[i].name);
        tl_json_int(out, "lines_before", reporter->files[i].lines_before);
        tl_json_end_object(out);
    }
    tl_json_end_list(out);
}

/* ---- Plans ---- */

bool tl_is_labelled_plain(const tl_tensor *tensor) {
    return tensor->format == TL_NCL || tensor->format == TL_NCHW ||
           (tensor->format == TL_OTHER_FORMAT && strcmp(tensor->other_format, "NCDHW") == 0);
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

/* ---- Conclusions ---- */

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

void tl_put_findings(tl_buffer *text, const tl_findings *findings) {
    tl_put(text, findings->count > 1 ? "the findings " : "the finding ");
    for (int i = 0; i < findings->count; i++) {
        TL_PUT(text, "{}{}", i == 0 ? "" : " and ", findings->rules[i]->id);
    }
}

void tl_report_words(tl_buffer *out, const char *key, tl_buffer *text) {
    if (text->size > 0) {
        tl_json_text(out, key, tl_buffer_text(text));
    }
    out->failed = out->failed || text->failed;
    tl_free_buffer(text);
}
