/* tilingctl model: the kernels of a forward step, from a config.json. */
#include "proto/reports/model/model.h"
#include "clients/cli/plan_view.h"
#include "clients/cli/report.h"

enum { BAR_WIDTH = 8 };

static const cJSON *find_named(const cJSON *step, const char *list, const char *name) {
    const cJSON *each = first_at(step, list);
    while (each != NULL && strcmp(text_at(each, "name"), name) != 0) {
        each = each->next;
    }
    return each;
}

static const char *explain_reason(const char *reason) {
    static const char *const MEANINGS[][2] = {{"closed", "its tiling is closed"},
                                              {"triton", "a Triton kernel"},
                                              {"no_tiling", "tilingd has no tiling"}};
    for (int i = 0; i < TL_COUNT(MEANINGS); i++) {
        if (strcmp(reason, MEANINGS[i][0]) == 0) {
            return MEANINGS[i][1];
        }
    }
    return reason;
}

/* Findings, or else where the row does better. */
static void add_remark(table *rows, const cJSON *result, const cJSON *waste) {
    if (first_at(result, "findings") != NULL || has_incomplete_audit(result)) {
        add_findings(rows, result);
    }
    tl_buffer text = {0};
    for (const cJSON *each = first_at(waste, "better"); each != NULL; each = each->next) {
        tl_putf(&text, "%s%s at %s", text.size == 0 ? "" : ", ", utilisation_of(each).text,
                text_at(each, "tokens"));
    }
    if (text.size > 0) {
        add_cell(rows, PLAIN, "%s tokens", text_of(&text));
    }
    tl_free_buffer(&text);
}

static void add_plan(table *rows, const cJSON *step, const cJSON *launch) {
    const cJSON *result = tl_member(launch, "result");
    const cJSON *waste = find_named(step, "waste", text_at(launch, "name"));
    add_members(rows, launch, "name count op");
    add_members(rows, result, "strategy block_dim busy_cores");
    add_cell(rows, waste != NULL ? WARNING : ACCENT, "%s %4s",
             bar(number_at(result, "utilisation"), BAR_WIDTH).text, utilisation_of(result).text);
    add_remark(rows, result, waste);
    end_row(rows);
}

static void add_gap(table *rows, const cJSON *launch) {
    const cJSON *problem = tl_member(launch, "result");
    add_members(rows, launch, "name count op");
    if (problem == NULL) {
        add_cell(rows, FAINT, "%s", explain_reason(text_at(launch, "reason")));
    } else {
        add_cell(rows, PLAIN, "%s: %s", text_at(problem, "code"), text_at(problem, "detail"));
    }
    end_row(rows);
}

static bool is_planned(const cJSON *launch) {
    const cJSON *result = tl_member(launch, "result");
    return result != NULL && !is_problem(result);
}

static void show_faults(const cJSON *step) {
    for (const cJSON *fault = first_at(step, "faults"); fault != NULL; fault = fault->next) {
        const char *name = text_at(fault, "name");
        const cJSON *result = tl_member(find_named(step, "launches", name), "result");
        for (const cJSON *each = first_at(result, "findings"); each != NULL; each = each->next) {
            print_paragraph(WARNING, 2, "Finding in %s: %s", name, text_at(each, "id"));
            print_paragraph(PLAIN, 4, "%s", text_at(each, "message"));
        }
        print_paragraph(GOOD, 4, "%s", text_at(fault, "advice"));
        putchar('\n');
    }
}

static void show_step(const cJSON *step) {
    putchar('\n');
    print_paragraph(BOLD, 0, "%s of %s token%s, with a context of %s", text_at(step, "phase"),
                    text_at(step, "tokens"), number_at(step, "tokens") == 1 ? "" : "s",
                    text_at(step, "context"));
    show_faults(step);
    table plans = {.align = "lrllrr", .indent = 2};
    table gaps = {.align = "lr", .indent = 2};
    add_titles(&plans, "PLANNED|COUNT|OP|STRATEGY|BLOCKS|BUSY|UTILISATION|NOTES");
    add_titles(&gaps, "NOT PLANNED|COUNT|OP|WHY");
    for (const cJSON *launch = first_at(step, "launches"); launch != NULL; launch = launch->next) {
        if (is_planned(launch)) {
            add_plan(&plans, step, launch);
        } else {
            add_gap(&gaps, launch);
        }
    }
    print_table(&plans);
    putchar('\n');
    print_table(&gaps);
    print_paragraph(PLAIN, 2, "%s of %s launches are planned.", text_at(step, "planned"),
                    text_at(step, "total"));
}

static void show_model(const tl_reporter *reporter, const cJSON *answer) {
    (void)reporter;
    putchar('\n');
    print_paragraph(FAINT, 0, "%s on %s: %s, quant %s, tp %s", text_at(answer, "model_type"),
                    text_at(answer, "platform"), text_at(answer, "dtype"), text_at(answer, "quant"),
                    text_at(answer, "tp"));
    for (const cJSON *step = first_at(answer, "steps"); step != NULL; step = step->next) {
        show_step(step);
    }
}

static void print_steps(tl_span json) {
    cJSON *answer = allocated(tl_parse_exact(json));
    for (const cJSON *step = first_at(answer, "steps"); step != NULL; step = step->next) {
        tl_buffer line = {0};
        put_json(&line, step);
        print_json((tl_span){text_of(&line), line.size});
        tl_free_buffer(&line);
    }
    cJSON_Delete(answer);
}

exit_status run_model(invocation *run) {
    static const report_command MODEL = {.reader = &tl_model_reader,
                                         .find_files = add_config_file,
                                         .show = show_model,
                                         .print_json = print_steps};
    if (run->given.word_count == 0) {
        stop(EXIT_USAGE, "model needs a config.json or its folder, or - for standard input");
    }
    limit_words(run, 1, "model takes one config.json");
    return run_report(run, &MODEL);
}
