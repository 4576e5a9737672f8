#include "proto/wire/sweep.h"
#include "clients/cli/curve_view.h"
#include "clients/cli/plan_view.h"
#include "clients/cli/request.h"

static void add_range(table *rows, const char *from, const char *to) {
    bool single = strcmp(from, to) == 0;
    add_cell(rows, PLAIN, "%s%s%s", from, single ? "" : "-", single ? "" : to);
}

static void add_segment(table *rows, const cJSON *segment) {
    add_members(rows, segment, "from to");
    if (tl_member(segment, "refuse") != NULL) {
        add_cell(rows, BAD, "refused");
        add_members(rows, segment, "tiling_key min_block_dim");
        add_value(rows, BAD, tl_member(segment, "refuse"));
    } else if (tl_member(segment, "tiling_key") == NULL) { /* a query */
        add_cell(rows, GOOD, "answered");
    } else {
        add_members(rows, segment, "strategy tiling_key");
        add_range(rows, text_at(segment, "min_block_dim"), text_at(segment, "max_block_dim"));
        add_findings(rows, segment);
    }
    end_row(rows);
}

static void show_first_problem(const cJSON *answer) {
    const cJSON *problem = tl_member(answer, "first_problem");
    if (problem != NULL) {
        putchar('\n');
        print_paragraph(BAD, 0, "Refused at %s: %s", text_at(first_at(answer, "segments"), "from"),
                        text_at(problem, "code"));
        print_paragraph(PLAIN, 2, "%s", text_at(problem, "detail"));
    }
}

static void show_sweep(const invocation *run, const cJSON *answer) {
    (void)run;
    show_op_and_chip(answer);
    table rows = {.align = "rrlrr", .indent = 2};
    add_titles(&rows, "FROM|TO|STRATEGY|KEY|CORES|FINDINGS");
    for (const cJSON *each = first_at(answer, "segments"); each != NULL; each = each->next) {
        add_segment(&rows, each);
    }
    print_table(&rows);
    if (is_truncated(answer)) {
        print_paragraph(WARNING, 2, "There are more segments; narrow the range to see them.");
    }
    show_first_problem(answer);
    show_curve(answer);
    if (number_at(answer, "points") > TL_MAX_CURVE_POINTS) {
        print_paragraph(FAINT, 2, "Utilisation is drawn for at most %d points; raise --step.",
                        TL_MAX_CURVE_POINTS);
    }
    print_heading("Over all points");
    table totals = {.align = "", .indent = 2};
    add_pair(&totals, "points", tl_member(answer, "points"));
    if (number_at(answer, "refused") > 0) {
        add_pair(&totals, "refused", tl_member(answer, "refused"));
    }
    add_pair(&totals, "repaired", tl_member(answer, "repaired"));
    if (first_at(answer, "tiling_keys") != NULL) {
        add_pair(&totals, "tiling keys", tl_member(answer, "tiling_keys"));
    }
    add_pair(&totals, "keys of repairs", tl_member(answer, "repair_keys"));
    for (const cJSON *count = first_at(answer, "findings"); count != NULL; count = count->next) {
        add_cell(&totals, WARNING, "%s", key_of(count));
        add_cell(&totals, PLAIN, "%s (%.1f%%)", text_in(count),
                 100 * count->valuedouble / number_at(answer, "points"));
        end_row(&totals);
    }
    print_table(&totals);
}

static bool has_room_for_curve(const cJSON *range) {
    double step = tl_json_is_number(tl_member(range, "step")) ? number_at(range, "step") : 1;
    return number_at(range, "to") - number_at(range, "from") < step * TL_MAX_CURVE_POINTS;
}

exit_status run_sweep(invocation *run) {
    if (!has_flag(run, FLAG_FILE) && !has_flag(run, FLAG_TO)) {
        stop(EXIT_USAGE, "sweep needs the last value of the dynamic dim, as in --to 4096");
    }
    cJSON *body = read_request(run);
    if (tl_member(body, "sweep") == NULL) {
        set_member(body, "sweep", cJSON_Parse("{\"from\":1}"));
    }
    cJSON *range = tl_member(body, "sweep");
    if (cJSON_IsObject(range)) {
        set_number(range, "from", run, FLAG_FROM);
        set_number(range, "to", run, FLAG_TO);
        set_number(range, "step", run, FLAG_STEP);
        if (!has_flag(run, FLAG_JSON) && has_room_for_curve(range)) {
            set_member(range, "curve", cJSON_CreateTrue());
        }
    }
    return ask_and_show(run, "POST", "/v1/sweep", body, show_sweep);
}
