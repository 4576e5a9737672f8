#include "proto/reports/model/model.h"

#include "proto/json/json_parse.h"
#include "proto/json/json_write.h"
#include "proto/reports/model/conclusion.h"
#include "proto/wire/problem.h"

const char *const tl_model_options[] = {"platform", "tp",      "quant",      "tokens",
                                        "phase",    "context", "block_size", "weights",
                                        "dtype",    "eager",   NULL};

typedef struct {
    tl_reporter *reporter;
    tl_buffer file;
    tl_model model;
    tl_serving serving;
    tl_token_counts steps;
    tl_tally tally; /* its step_count is that of the steps that are written whole */
    /* The step that is being written. */
    tl_step step;
    int rows_done;
    tl_row_verdict verdicts[TL_MAX_STEP_ROWS];
    tl_workbench bench;
} model_report;

static bool open_report(void *state, tl_reporter *reporter, tl_problem *problem) {
    (void)problem; /* the options wait for the config, whose refusals come first */
    model_report *report = state;
    report->reporter = reporter;
    return true;
}

static bool feed(void *state, tl_span bytes, tl_problem *problem) {
    model_report *report = state;
    if (report->file.size + bytes.size > TL_MAX_REQUEST_BYTES) {
        return TL_REFUSE(problem, &tl_too_large, tl_at(NULL),
                         "the file has more than {} bytes, the most for a config.json",
                         TL_MAX_REQUEST_BYTES);
    }
    if (!tl_hold_for_report(report->reporter, (int64_t)bytes.size, problem)) {
        return false;
    }
    tl_put_bytes(&report->file, bytes.data, bytes.size);
    return !report->file.failed || tl_refuse_for_memory(problem);
}

static bool end_file(void *state, tl_problem *problem) {
    model_report *report = state;
    tl_span text = {tl_buffer_text(&report->file), report->file.size};
    return tl_read_config(text, &report->model, problem) &&
           tl_read_serving(report->reporter, &report->model, &report->serving, &report->steps,
                           problem);
}

static void release(void *state) {
    model_report *report = state;
    tl_free_buffer(&report->file);
}

static bool has_same_request(const tl_step_row *a, const tl_step_row *b) {
    return a->form == b->form && strcmp(a->op, b->op) == 0 &&
           a->operands.rows == b->operands.rows && a->operands.depth == b->operands.depth &&
           a->operands.width == b->operands.width && a->operands.has_bias == b->operands.has_bias;
}

/* The search is the costly part of a step, and several of its norms are alike. */
static void find_better_counts(model_report *report, tl_row_verdict *verdict) {
    const tl_row_verdict *twin = report->verdicts;
    while (!has_same_request(&twin->row, &verdict->row)) {
        twin++;
    }
    if (twin == verdict) {
        tl_find_better_counts(&report->step, &verdict->row, &report->bench, verdict->better);
    } else {
        memcpy(verdict->better, twin->better, sizeof verdict->better);
    }
}

/* Takes the outcome from the bench, and then uses that for the advice. */
static void judge(model_report *report, tl_row_verdict *verdict) {
    const tl_outcome *outcome = &report->bench.outcome;
    if (!outcome->is_planned) {
        if (!tl_is_expected_refusal(&verdict->row, &outcome->problem)) {
            verdict->refusal = outcome->problem.rule;
            report->reporter->has_failed = true;
        }
        return;
    }
    verdict->is_planned = true;
    verdict->audit_complete = outcome->plan.audit_complete;
    verdict->findings = outcome->plan.findings;
    verdict->utilisation = outcome->load.utilisation;
    if (verdict->findings.count > 0) {
        verdict->ways_out = tl_find_ways_out(&report->step, &verdict->row, &report->bench);
    }
    if (tl_is_wasteful(verdict)) {
        find_better_counts(report, verdict);
    }
}

static void write_row(model_report *report, tl_buffer *out) {
    const tl_step_row *row = &report->step.rows[report->rows_done];
    tl_row_verdict *verdict = &report->verdicts[report->rows_done];
    *verdict = (tl_row_verdict){.row = *row, .tokens = report->step.serving.tokens};
    tl_put(out, report->rows_done++ > 0 ? ",{" : "{");
    tl_json_name(out, "name", row->name);
    tl_json_int(out, "count", row->count);
    tl_json_name(out, "op", row->op);
    if (row->form == TL_NO_REQUEST) {
        tl_json_name(out, "reason", row->reason);
    } else {
        tl_plan_row(&report->step, row, &report->bench);
        tl_report_request(report->reporter, out, &report->bench.room.request);
        tl_report_result(report->reporter, out, &report->bench.outcome);
        judge(report, verdict);
    }
    tl_json_end_object(out);
}

static void begin_answer(const model_report *report, tl_buffer *out) {
    const tl_serving *serving = &report->serving;
    tl_json_object(out, NULL);
    tl_json_name(out, "model_type", report->model.type);
    tl_json_text(out, "platform", serving->chip->platform.name);
    tl_json_int(out, "tp", serving->devices);
    tl_json_name(out, "quant", tl_scheme_names[serving->scheme]);
    tl_json_name(out, "dtype", tl_dtype_name(serving->dtype));
    tl_json_list(out, "steps");
}

static void begin_step(model_report *report, tl_buffer *out) {
    tl_serving *serving = &report->serving;
    serving->tokens = report->steps.tokens[report->tally.step_count];
    tl_list_step(serving, NULL, &report->step);
    tl_put(out, report->tally.step_count > 0 ? ",{" : "{");
    tl_json_int(out, "tokens", serving->tokens);
    tl_json_name(out, "phase", tl_phase_names[tl_phase_of(serving)]);
    tl_json_int(out, "context", tl_context_of(serving));
    tl_json_list(out, "launches");
}

static void end_step(model_report *report, tl_buffer *out) {
    tl_tally tally = {.step_count = 1};
    for (int i = 0; i < report->rows_done; i++) {
        tl_add_to_tally(&tally, &report->verdicts[i]);
        tl_add_to_tally(&report->tally, &report->verdicts[i]);
    }
    tl_json_end_list(out);
    tl_json_int(out, "planned", tally.planned);
    tl_json_int(out, "total", tally.launches);
    tl_write_advice(out, report->verdicts, report->rows_done);
    tl_conclude_model(out, &tally);
    tl_json_end_object(out);
    report->tally.step_count++;
    report->rows_done = 0;
}

/* One row at a time. */
static bool write_more(void *state, tl_buffer *out) {
    model_report *report = state;
    if (report->rows_done == 0 && report->tally.step_count == 0) {
        begin_answer(report, out);
    }
    if (report->rows_done == 0) {
        begin_step(report, out);
    }
    write_row(report, out);
    if (report->rows_done == report->step.row_count) {
        end_step(report, out);
    }
    if (report->tally.step_count < report->steps.count) {
        return true;
    }
    tl_json_end_list(out);
    tl_conclude_model(out, &report->tally);
    tl_json_end_object(out);
    return false;
}

const tl_reader tl_model_reader = {.state_size = sizeof(model_report),
                                   .open = open_report,
                                   .feed = feed,
                                   .end_file = end_file,
                                   .write = write_more,
                                   .release = release};

void tl_write_model_example(tl_buffer *out) {
    tl_put(out, "{\"model_type\":\"llama\",\"hidden_size\":4096,\"intermediate_size\":14336,"
                "\"num_hidden_layers\":32,\"num_attention_heads\":32,\"vocab_size\":32000}");
}
