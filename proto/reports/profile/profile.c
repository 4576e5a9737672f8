#include "proto/reports/profile/profile.h"

#include "proto/json/json_write.h"
#include "proto/reports/profile/cores.h"
#include "proto/reports/profile/draft.h"
#include "proto/reports/profile/tally.h"
#include "proto/wire/problem.h"

enum { MOST_LISTED_DAMAGED = 10000, LINE_COPIES = 8 };

typedef struct {
    tl_reporter *reporter;
    int64_t limit; /* on the kernels that are listed */
    /* Reading. */
    tl_row_reader rows;
    int64_t held_bytes;
    tl_kernel_set kernels;
    tl_core_evidence cores;
    bool has_tensors, has_row_without_core;
    int64_t damaged[MOST_LISTED_DAMAGED];
    /* Writing. */
    bool has_begun;
    int64_t listed;
    tl_tally tally;
    tl_draft draft, other_draft;
    tl_outcome outcome, other_outcome;
} profile;

const char *const tl_profile_options[] = {"platform", "limit", NULL};

void tl_write_profile_example(tl_buffer *out) {
    tl_put(out, "Type,Accelerator Core,Duration(us),Block Dim,Input Shapes,Input Data Types,"
                "Input Formats,Output Shapes,Output Data Types,Output Formats\n"
                "SwiGlu,AI_VECTOR_CORE,61.5,40,\"4096,6144\",DT_BF16,ND,\"4096,3072\",DT_BF16,ND");
}

/* ---- Reading ---- */

static void note_damage(profile *report, int64_t line) {
    if (report->tally.damaged_rows < MOST_LISTED_DAMAGED) {
        report->damaged[report->tally.damaged_rows] = line;
    }
    report->tally.damaged_rows++;
}

/* A damaged row still counts as a launch if its core and its numbers can be read. */
static bool take_row(void *context, const tl_row *row, tl_problem *problem) {
    profile *report = context;
    report->tally.rows++;
    tl_core_kind kind = row->is_readable ? tl_core_kind_of(row) : TL_NO_AI_CORE;
    bool is_damaged = !row->is_readable || !row->is_aligned;
    if (kind != TL_NO_AI_CORE) {
        const tl_kernel *kernel = tl_count_launch(&report->kernels, row, report->reporter, problem);
        if (kernel == NULL) {
            return false;
        }
        is_damaged = kernel->is_damaged;
        report->has_tensors |= kernel->has_tensors;
    }
    if (is_damaged) {
        note_damage(report, row->line);
    } else if (kind != TL_NO_AI_CORE) {
        tl_note_cores(&report->cores, row, kind);
        report->tally.untimed_launches += tl_is_blank_cell(row->cells[TL_DURATION_COLUMN].data);
    } else {
        report->has_row_without_core |= tl_is_blank_cell(row->cells[TL_CORE_COLUMN].data);
    }
    return true;
}

static bool open_profile(void *state, tl_reporter *reporter, tl_problem *problem) {
    profile *report = state;
    report->reporter = reporter;
    report->rows.take_row = take_row;
    report->rows.context = report;
    report->limit = INT32_MAX;
    return tl_read_chip_option(reporter, &report->tally.chip, problem) &&
           tl_read_number_option(reporter, "limit", 0, INT32_MAX, &report->limit, problem);
}

/* The reader's buffers hold a line a few times over, and any piece may lengthen that. */
static bool feed_profile(void *state, tl_span bytes, tl_problem *problem) {
    profile *report = state;
    int64_t more = tl_min((int64_t)bytes.size, TL_MAX_CSV_LINE - report->held_bytes);
    report->held_bytes += more;
    return tl_hold_for_report(report->reporter, LINE_COPIES * more, problem) &&
           tl_feed_rows(&report->rows, bytes, problem);
}

static bool end_profile_file(void *state, tl_problem *problem) {
    profile *report = state;
    bool is_read = tl_end_rows(&report->rows, problem);
    tl_note_file_end(report->reporter, report->rows.line);
    return is_read;
}

static bool check_rows(const profile *report, tl_problem *problem) {
    const tl_tally *tally = &report->tally;
    if (tally->rows == 0) {
        return TL_REFUSE(problem, &tl_bad_profile, tl_at(NULL),
                         "the file has a header but no rows; profile a step that runs on the NPU");
    }
    if (tally->damaged_rows == tally->rows) {
        return TL_REFUSE(problem, &tl_bad_profile, tl_at(NULL),
                         "no row fits the header, from line {} on; give the file as the profiler "
                         "wrote it",
                         report->damaged[0]);
    }
    bool has_launch = report->cores.has_launch || report->has_row_without_core;
    return report->has_tensors || !has_launch ||
           TL_REFUSE(problem, &tl_bad_profile, tl_at(NULL),
                     "no launch has shapes and dtypes, as in a profile of level 0; {}",
                     TL_LEVEL_0_REMEDY);
}

static bool end_profile_input(void *state, tl_problem *problem) {
    profile *report = state;
    tl_tally *tally = &report->tally;
    tl_problem no_chip = {0};
    if (!check_rows(report, problem)) {
        return false;
    }
    tally->likely_chip =
        tl_chip_by_spelling(report->reporter->catalog, tl_likely_chip(&report->cores), &no_chip);
    tally->is_chip_assumed = tally->chip == NULL;
    tally->chip = tally->is_chip_assumed ? tally->likely_chip : tally->chip;
    if (tally->chip == NULL) {
        *problem = no_chip;
    }
    return tally->chip != NULL;
}

/* ---- Writing ---- */

static bool plan_reading(const profile *report, const tl_kernel *kernel, int reading,
                         tl_draft *draft, tl_outcome *outcome) {
    tl_draft_request(kernel, report->tally.chip, reading, draft);
    if (draft->reason == NULL && tl_plan_for_report(&draft->request, outcome) &&
        !tl_explains_row(draft, &outcome->task)) {
        draft->reason = &tl_unexplained_tensors;
    }
    return draft->reason == NULL && outcome->is_planned;
}

static bool is_same_plan(const tl_plan *a, const tl_plan *b) {
    return a->tiling_key == b->tiling_key && a->block_dim == b->block_dim && a->size == b->size &&
           memcmp(a->data, b->data, a->size) == 0;
}

/* Whether another request that fits the row has another plan, or there are too many to try. */
static bool is_ambiguous(profile *report, const tl_kernel *kernel) {
    int readings = report->draft.readings;
    for (int reading = 1; reading < readings && readings <= TL_MAX_READINGS; reading++) {
        if (!plan_reading(report, kernel, reading, &report->other_draft, &report->other_outcome) ||
            !is_same_plan(&report->outcome.plan, &report->other_outcome.plan)) {
            return true;
        }
    }
    return readings > TL_MAX_READINGS;
}

static void write_block_dims(tl_buffer *out, const tl_kernel *kernel) {
    int64_t usual = tl_usual_block_dim(kernel);
    if (usual < 0) {
        tl_json_text(out, "block_dim", NULL);
    } else {
        tl_json_int(out, "block_dim", usual);
    }
    if (kernel->block_dims[1].launches > 0) {
        tl_json_list(out, "block_dims");
        for (int i = 0; i < TL_KEPT_BLOCK_DIMS && kernel->block_dims[i].launches > 0; i++) {
            tl_json_int(out, NULL, kernel->block_dims[i].value);
        }
        tl_json_end_list(out);
    }
}

static void write_kernel(profile *report, const tl_kernel *kernel, tl_buffer *out) {
    static const char NO_CELLS[] = "\0\0";
    const tl_draft *draft = &report->draft;
    tl_put(out, report->listed++ > 0 ? ",{" : "{");
    tl_json_text(out, "type", kernel->text);
    tl_json_int(out, "count", kernel->count);
    tl_write_time(out, "time_us", kernel->time_us);
    tl_json_int(out, "line", kernel->first_line);
    tl_write_recorded_tensors(out, "inputs",
                              kernel->is_damaged ? NO_CELLS : tl_input_cells(kernel));
    tl_write_recorded_tensors(out, "outputs",
                              kernel->is_damaged ? NO_CELLS : tl_output_cells(kernel));
    write_block_dims(out, kernel);
    if (draft->reason != NULL) {
        tl_json_name(out, "reason", draft->reason->id);
        tl_json_name(out, "detail", draft->reason->detail);
    } else {
        tl_report_request(report->reporter, out, &draft->request);
        tl_write_assumed(out, draft);
        if (report->outcome.is_planned && is_ambiguous(report, kernel)) {
            tl_json_bool(out, "ambiguous", true);
        }
        tl_report_result(report->reporter, out, &report->outcome);
    }
    tl_json_end_object(out);
}

static void write_start(const profile *report, tl_buffer *out) {
    tl_put_char(out, '{');
    tl_json_text(out, "platform", report->tally.chip->platform.name);
    if (report->tally.is_chip_assumed) {
        tl_json_bool(out, "platform_assumed", true);
    }
    tl_json_list(out, "kernels");
}

static void write_end(profile *report, tl_buffer *out) {
    const tl_tally *tally = &report->tally;
    tl_json_end_list(out);
    tl_json_uint(out, "kernel_count", report->kernels.count);
    tl_json_ints(out, "damaged", report->damaged,
                 (int)tl_min(tally->damaged_rows, MOST_LISTED_DAMAGED));
    tl_json_int(out, "damaged_count", tally->damaged_rows);
    tl_report_files(report->reporter, out);
    tl_write_tally(out, tally);
    tl_json_end_object(out);
    report->reporter->is_doubtful = tally->faulty.launches > 0 || tally->differing > 0 ||
                                    tally->partly_audited.launches > 0 || tally->damaged_rows > 0 ||
                                    tally->planned.launches == 0;
}

static bool write_profile(void *state, tl_buffer *out) {
    profile *report = state;
    if (!report->has_begun) {
        report->has_begun = !tl_order_kernels(&report->kernels);
        if (report->has_begun) {
            write_start(report, out);
        }
        return true;
    }
    const tl_kernel *kernel = tl_next_kernel(&report->kernels);
    if (kernel == NULL) {
        write_end(report, out);
        return false;
    }
    bool is_planned = plan_reading(report, kernel, 0, &report->draft, &report->outcome);
    tl_tally_kernel(&report->tally, kernel, &report->draft.request,
                    is_planned ? &report->outcome : NULL);
    if (report->listed < report->limit) {
        write_kernel(report, kernel, out);
    }
    return true;
}

static void release_profile(void *state) {
    profile *report = state;
    tl_free_row_reader(&report->rows);
    tl_free_kernels(&report->kernels);
}

const tl_reader tl_profile_reader = {.state_size = sizeof(profile),
                                     .open = open_profile,
                                     .feed = feed_profile,
                                     .end_file = end_profile_file,
                                     .end_input = end_profile_input,
                                     .write = write_profile,
                                     .release = release_profile};
