/* tilingctl log: each failure of a log, with its tiling data and its plan. */
#include "proto/reports/log/log.h"

#include "clients/cli/plan_view.h"
#include "clients/cli/report.h"
#include "clients/cli/request.h"
#include "clients/cli/tensor_word.h"

/* Every rank of a job tends to fail alike, so later failures get a line each. */
enum { MOST_SHOWN_IN_FULL = 4 };
enum { SHOWN_HEX_DIGITS = 64 };

static tl_buffer header_text;

static const char *option_of(const invocation *run, const char *name) {
    return strcmp(name, "struct") == 0 && wants_struct(run) ? text_of(&header_text)
                                                            : flag_for_option(run, name);
}

static void add_tensors(table *rows, const cJSON *event, const char *key) {
    tl_buffer words = {0};
    for (const cJSON *tensor = first_at(event, key); tensor != NULL; tensor = tensor->next) {
        put_tensor(&words, tensor);
        tl_put(&words, tensor->next == NULL ? "" : " ");
    }
    if (words.size > 0) {
        add_cell(rows, FAINT, "%s", key);
        add_cell(rows, PLAIN, "%s", text_of(&words));
        end_row(rows);
    }
    tl_free_buffer(&words);
}

static void add_tiling_data(table *rows, const char *hex) {
    if (*hex != '\0') {
        add_cell(rows, FAINT, "tiling data");
        add_cell(rows, PLAIN, "%zu bytes: %.*s%s", strlen(hex) / 2, SHOWN_HEX_DIGITS, hex,
                 strlen(hex) > SHOWN_HEX_DIGITS ? "... (--json has all)" : "");
        end_row(rows);
    }
}

static void show_facts(const cJSON *event, const cJSON *check, const cJSON *details) {
    static const char *const FACTS[][2] = {{"reason", "reason"},
                                           {"call", "api"},
                                           {"code", "code"},
                                           {"status", "status"},
                                           {"kernel", "kernel"},
                                           {"pid", "pid"},
                                           {"device", "device"},
                                           {"chip", "chip"},
                                           {"memory", "memory"},
                                           {"faulting blocks", "blocks"},
                                           {"tensor bytes", "tensor_bytes"},
                                           {"attrs", "attrs"},
                                           {"tiling key", "tiling_key"},
                                           {"block dim", "block_dim"}};
    table rows = {.align = "", .indent = 2};
    for (int i = 0; i < TL_COUNT(FACTS); i++) {
        add_pair(&rows, FACTS[i][0], tl_member(event, FACTS[i][1]));
    }
    add_pair(&rows, "planned block dim", tl_member(check, "planned_block_dim"));
    add_tensors(&rows, event, "inputs");
    add_tensors(&rows, event, "outputs");
    if (tl_member(details, "fields") == NULL) {
        add_tiling_data(&rows, text_at(event, "tiling_data"));
    }
    add_pair(&rows, "trailing bytes", tl_member(check, "trailing_bytes"));
    print_table(&rows);
}

static void show_failure(const char *line, const cJSON *event, const cJSON *check,
                         const cJSON *details, bool is_alone) {
    putchar('\n');
    print_paragraph(BOLD, 0, "%s: %s%s%s", line, text_at(event, "kind"),
                    tl_member(event, "op") == NULL ? "" : ", ", text_at(event, "op"));
    show_facts(event, check, details);
    if (!is_alone) { /* else the conclusion has said it */
        const char *advice = text_at(details, "advice");
        putchar('\n');
        print_paragraph(PLAIN, 2, "%s%s%s", text_at(details, "verdict"), *advice == '\0' ? "" : " ",
                        advice);
    }
    show_finding_messages(tl_member(details, "result"));
    if (first_at(details, "differences") != NULL) {
        show_differences(tl_member(details, "differences"));
    }
    show_fields(details, NULL);
}

static void show_log(const tl_reporter *reporter, const cJSON *answer) {
    const cJSON *check = first_at(answer, "checks");
    const cJSON *details = first_at(answer, "details");
    table rest = {.align = "", .indent = 2};
    tl_buffer line = {0};
    int count = 0;
    for (const cJSON *event = first_at(answer, "events"); event != NULL;
         event = event->next, check = check->next, details = details->next, count++) {
        line.size = 0;
        put_line(&line, reporter, tl_member(event, "line"));
        if (count < MOST_SHOWN_IN_FULL) {
            show_failure(text_of(&line), event, check, details, count == 0 && event->next == NULL);
            continue;
        }
        if (count == MOST_SHOWN_IN_FULL) {
            print_heading("Further failures (--json has them in full)");
            add_titles(&rest, "WHERE|PID|KIND|OP|CHECK|FINDINGS|REASON");
        }
        add_cell(&rest, PLAIN, "%s", text_of(&line));
        add_members(&rest, event, "pid kind op");
        add_members(&rest, check, "outcome findings");
        add_members(&rest, event, "reason");
        end_row(&rest);
    }
    print_table(&rest);
    tl_free_buffer(&line);
}

exit_status run_log(invocation *run) {
    static const report_command LOG = {.reader = &tl_log_reader,
                                       .find_files = add_plog_files,
                                       .show = show_log,
                                       .option = option_of};
    if (run->given.word_count == 0) {
        stop(EXIT_USAGE,
             "log needs a traceback, plog files or their folder, or - for standard input");
    }
    if (wants_struct(run)) {
        header_text = read_header(run);
    }
    exit_status status = run_report(run, &LOG);
    tl_free_buffer(&header_text);
    return status;
}
