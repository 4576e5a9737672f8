#include "clients/cli/plan_view.h"
#include "clients/cli/request.h"

enum { BAR_WIDTH = 16 };

static bool has_same_work(const cJSON *core, const cJSON *other) {
    return strcmp(text_at(core, "elements"), text_at(other, "elements")) == 0 &&
           strcmp(text_at(core, "work"), text_at(other, "work")) == 0 &&
           strcmp(text_at(core, "passes"), text_at(other, "passes")) == 0;
}

/* Where elements do not tell the time, an operator counts its work. */
static bool has_work(const cJSON *core) {
    return tl_member(core, "work") != NULL;
}

static double share_of(const cJSON *core) {
    return number_at(core, has_work(core) ? "work" : "elements");
}

static void add_core(table *rows, int index, const cJSON *core, double most) {
    add_cell(rows, PLAIN, "%d", index);
    add_cell(rows, ACCENT, "%s", bar(share_of(core) / most, BAR_WIDTH).text);
    add_members(rows, core, has_work(core) ? "work elements passes" : "elements passes");
    add_cell(rows, PLAIN, "%s", *text_at(core, "part") == '\0' ? "idle" : text_at(core, "part"));
    end_row(rows);
}

/* Of a run of cores with the same work, the first and the last tell all. */
static void show_cores(const cJSON *explanation) {
    double most = 1;
    for (const cJSON *core = first_at(explanation, "cores"); core != NULL; core = core->next) {
        most = share_of(core) > most ? share_of(core) : most;
    }
    bool with_work = has_work(first_at(explanation, "cores"));
    table rows = {.align = with_work ? "rlrrr" : "rlrr", .indent = 2};
    add_titles(&rows, with_work ? "CORE|SHARE|WORK|ELEMENTS|PASSES|PART"
                                : "CORE|SHARE|ELEMENTS|PASSES|PART");
    int index = 0;
    for (const cJSON *core = first_at(explanation, "cores"); core != NULL; core = core->next) {
        add_core(&rows, index++, core, most);
        int alike = 0;
        const cJSON *last = core;
        for (; last->next != NULL && has_same_work(core, last->next); alike++) {
            last = last->next;
        }
        if (alike > 2) {
            add_cell(&rows, FAINT, "%d-%d", index, index + alike - 2);
            add_cell(&rows, FAINT, "%d more alike", alike - 1);
            end_row(&rows);
            index += alike;
            add_core(&rows, index - 1, last, most);
            core = last;
        }
    }
    putchar('\n');
    print(BOLD, "%s cores", strcmp(text_at(explanation, "unit"), "cube") == 0 ? "Cube" : "Vector");
    print(PLAIN, ": utilisation %.1f%%, imbalance %.2f",
          100 * number_at(explanation, "utilisation"), number_at(explanation, "imbalance"));
    putchar('\n');
    print_table(&rows);
}

static void add_share(table *rows, style look, double bytes, double capacity) {
    double share = capacity > 0 ? bytes / capacity : 0;
    add_cell(rows, look, "%s", bar(share, BAR_WIDTH).text);
    add_cell(rows, look == BAD ? BAD : PLAIN, "%.1f%%", 100 * share);
}

static void add_memory(table *rows, const cJSON *memory) {
    double capacity = number_at(memory, "capacity");
    double excess = number_at(memory, "used") - capacity;
    add_cell(rows, BOLD, "%s", text_at(memory, "name"));
    add_share(rows, excess > 0 ? BAD : GOOD, number_at(memory, "used"), capacity);
    add_cell(rows, excess > 0 ? BAD : PLAIN,
             excess > 0 ? "%s of %s B: %.0f too many" : "%s of %s B, %.0f free",
             text_at(memory, "used"), text_at(memory, "capacity"),
             excess > 0 ? excess : 0 - excess);
    end_row(rows);
    for (const cJSON *buffer = first_at(memory, "buffers"); buffer != NULL; buffer = buffer->next) {
        add_cell(rows, PLAIN, "  %s", text_at(buffer, "name"));
        add_share(rows, ACCENT, number_at(buffer, "count") * number_at(buffer, "bytes"), capacity);
        add_cell(rows, PLAIN, "%s x %s B", text_at(buffer, "count"), text_at(buffer, "bytes"));
        end_row(rows);
    }
}

static void show_explanation(const invocation *run, const cJSON *answer) {
    (void)run;
    const cJSON *explanation = tl_member(answer, "explain");
    show_overview(answer);
    putchar('\n');
    print_paragraph(PLAIN, 0, "%s", text_at(explanation, "summary"));
    if (first_at(explanation, "cores") != NULL) {
        show_cores(explanation);
    }
    if (first_at(explanation, "memory") != NULL) {
        print_heading("Memory, on the core that needs most");
        table rows = {.align = "llr", .indent = 2};
        for (const cJSON *each = first_at(explanation, "memory"); each != NULL; each = each->next) {
            add_memory(&rows, each);
        }
        print_table(&rows);
    }
    show_fields(answer, tl_member(explanation, "layout"));
}

exit_status run_explain(invocation *run) {
    return ask_and_show(run, "POST", "/v1/explain", read_request(run), show_explanation);
}
