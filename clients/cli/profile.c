#include "proto/reports/profile/profile.h"
#include "clients/cli/plan_view.h"
#include "clients/cli/report.h"

enum { SHOWN_TENSORS = 2, SHOWN_DAMAGED = 20 };

static const char SHOWN_KERNELS[] = "30";

static void add_inputs(table *rows, const cJSON *kernel) {
    tl_buffer text = {0};
    const cJSON *input = first_at(kernel, "inputs");
    tl_put(&text, text_at(input, "dtype"));
    for (int shown = 0; input != NULL && shown < SHOWN_TENSORS; input = input->next, shown++) {
        tl_put_char(&text, ' ');
        if (cJSON_IsNull(input)) {
            tl_put_char(&text, '-');
        } else {
            put_json(&text, tl_member(input, "shape"));
        }
    }
    add_cell(rows, PLAIN, "%s%s", text_of(&text), input == NULL ? "" : " ...");
    tl_free_buffer(&text);
}

static void add_plan(table *rows, const cJSON *kernel, const cJSON *result) {
    const char *ours = text_at(result, "block_dim");
    bool agrees =
        strcmp(ours, text_at(kernel, "block_dim")) == 0 && first_at(kernel, "block_dims") == NULL;
    double utilisation = number_at(result, "utilisation");
    add_cell(rows, agrees ? GOOD : BAD, "%s", ours);
    add_cell(rows, utilisation < TL_LOW_UTILISATION ? WARNING : PLAIN, "%s",
             utilisation_of(result).text);
    tl_buffer text = {0};
    bool has_findings = first_at(result, "findings") != NULL;
    tl_putf(&text, "%s%s", text_at(result, "strategy"), has_findings ? ": " : "");
    put_value(&text, tl_member(result, "findings"));
    tl_put(&text, has_incomplete_audit(result) ? ", audit incomplete" : "");
    tl_put(&text, tl_member(kernel, "ambiguous") != NULL ? ", ambiguous" : "");
    add_cell(rows, has_findings ? BAD : PLAIN, "%s", text_of(&text));
    tl_free_buffer(&text);
}

static void add_kernel(table *rows, const cJSON *kernel, double all_time) {
    const cJSON *result = tl_member(kernel, "result");
    const cJSON *several = tl_member(kernel, "block_dims");
    double time = number_at(kernel, "time_us");
    add_cell(rows, PLAIN, "%.1f%%", all_time > 0 ? 100 * time / all_time : 0);
    add_cell(rows, PLAIN, "%.0f", time);
    add_members(rows, kernel, "count");
    add_cell(rows, PLAIN, "%.32s", text_at(kernel, "type"));
    add_inputs(rows, kernel);
    add_value(rows, PLAIN, several != NULL ? several : tl_member(kernel, "block_dim"));
    if (result != NULL && !is_problem(result)) {
        add_plan(rows, kernel, result);
    } else {
        add_cell(rows, FAINT, "-");
        add_cell(rows, FAINT, "-");
        add_cell(rows, FAINT, "%s%s", text_at(kernel, "reason"), text_at(result, "code"));
    }
    end_row(rows);
}

static void show_findings(const tl_reporter *reporter, const cJSON *answer) {
    for (const cJSON *each = first_at(answer, "findings"); each != NULL; each = each->next) {
        tl_buffer line = {0};
        put_line(&line, reporter, tl_member(each, "line"));
        putchar('\n');
        print_paragraph(BAD, 0, "%s in %s (launches: %s, as in %s)", text_at(each, "id"),
                        text_at(each, "op"), text_at(each, "launches"), text_of(&line));
        tl_free_buffer(&line);
        print_paragraph(PLAIN, 2, "%s", text_at(each, "message"));
        print_paragraph(PLAIN, 2, "On torch_npu, %s.", text_at(each, "remedy"));
    }
}

/* Kernels of one type mostly share a note, which is then shown once. */
static void add_note(table *rows, cJSON *seen, const char *label, const char *note) {
    tl_buffer both = {0};
    tl_putf(&both, "%s %s", label, note);
    if (tl_member(seen, text_of(&both)) == NULL) {
        set_member(seen, text_of(&both), cJSON_CreateTrue());
        add_cell(rows, FAINT, "%s", label);
        add_cell(rows, PLAIN, "%s", note);
        end_row(rows);
    }
    tl_free_buffer(&both);
}

static void add_notes(table *rows, cJSON *seen, const cJSON *kernel) {
    const cJSON *result = tl_member(kernel, "result");
    if (result == NULL) {
        add_note(rows, seen, text_at(kernel, "reason"), text_at(kernel, "detail"));
    } else if (is_problem(result)) {
        add_note(rows, seen, text_at(result, "code"), text_at(result, "detail"));
    } else if (first_at(kernel, "assumed") != NULL) {
        tl_buffer text = {0};
        tl_put(&text, "assumed: ");
        put_value(&text, tl_member(kernel, "assumed"));
        add_note(rows, seen, text_at(kernel, "type"), text_of(&text));
        tl_free_buffer(&text);
    }
    if (tl_member(kernel, "ambiguous") != NULL) {
        add_note(rows, seen, "ambiguous", "the row also fits a request with another plan");
    }
}

static void show_kernels(const cJSON *answer) {
    table rows = {.align = "rrrllrrr"};
    table notes = {.align = "", .indent = 2};
    cJSON *seen = allocated(cJSON_CreateObject());
    int shown = 0;
    add_titles(&rows, "TIME|US|COUNT|TYPE|INPUTS|DEVICE|OURS|UTIL|PLAN");
    for (const cJSON *each = first_at(answer, "kernels"); each != NULL; each = each->next) {
        add_kernel(&rows, each, number_at(answer, "time_us"));
        add_notes(&notes, seen, each);
        shown++;
    }
    putchar('\n');
    print_table(&rows);
    if (shown < number_at(answer, "kernel_count")) {
        print_paragraph(FAINT, 0, "These are %d of %s kernels; --limit N shows more.", shown,
                        text_at(answer, "kernel_count"));
    }
    putchar('\n');
    print_table(&notes);
    cJSON_Delete(seen);
}

static void show_damage(const tl_reporter *reporter, const cJSON *answer) {
    tl_buffer lines = {0};
    const cJSON *line = first_at(answer, "damaged");
    for (int shown = 0; line != NULL && shown < SHOWN_DAMAGED; line = line->next, shown++) {
        tl_put(&lines, shown > 0 ? ", " : "");
        put_line(&lines, reporter, line);
    }
    if (lines.size > 0) {
        print_paragraph(WARNING, 0, "Damaged: %s%s", text_of(&lines), line == NULL ? "" : ", ...");
    }
    tl_free_buffer(&lines);
}

static void show_profile(const tl_reporter *reporter, const cJSON *answer) {
    show_findings(reporter, answer);
    show_kernels(answer);
    putchar('\n');
    if (number_at(answer, "planned") > 0) {
        print_paragraph(PLAIN, 0, "The device had our block dim in %s of %s planned launches.",
                        text_at(answer, "same_block_dim"), text_at(answer, "planned"));
    }
    if (tl_member(answer, "platform_assumed") != NULL) {
        print_paragraph(PLAIN, 0,
                        "A profile does not name its chip: give -p as npu-smi info has it.");
    }
    show_damage(reporter, answer);
}

/* People get the kernels that matter most, and programs get all. */
static const char *profile_option(const invocation *run, const char *name) {
    const char *value = flag_for_option(run, name);
    bool is_for_people = !has_flag(run, FLAG_JSON) && !has_flag(run, FLAG_REQUESTS);
    return value == NULL && is_for_people && strcmp(name, "limit") == 0 ? SHOWN_KERNELS : value;
}

exit_status run_profile(invocation *run) {
    static const report_command PROFILE = {.reader = &tl_profile_reader,
                                           .find_files = add_profile_files,
                                           .show = show_profile,
                                           .option = profile_option};
    if (run->given.word_count == 0) {
        stop(EXIT_USAGE, "profile needs kernel_details.csv, op_summary_*.csv or the profiler's "
                         "folder; - is standard input");
    }
    return run_report(run, &PROFILE);
}
