#include "clients/cli/plan_view.h"

#include "clients/cli/tensor_word.h"

enum { ROW_BYTES = 32, WORD_BYTES = 8 };

void show_op_and_chip(const cJSON *answer) {
    print(BOLD, "%s", text_at(answer, "op"));
    if (*text_at(answer, "platform") != '\0') {
        print(PLAIN, " on ");
        print(BOLD, "%s", text_at(answer, "platform"));
        print(FAINT, " (family %s)", text_at(answer, "family"));
    }
    putchar('\n');
}

void add_findings(table *rows, const cJSON *answer) {
    tl_buffer ids = {0};
    put_value(&ids, tl_member(answer, "findings"));
    bool incomplete = has_incomplete_audit(answer);
    if (ids.size > 0 || incomplete) {
        add_cell(rows, WARNING, "%s%s", ids.size > 0 ? text_of(&ids) : "none",
                 incomplete ? " (audit incomplete)" : "");
    } else {
        add_cell(rows, GOOD, "%s", tl_member(answer, "findings") == NULL ? "" : "none");
    }
    tl_free_buffer(&ids);
}

void put_repaired(tl_buffer *out, const cJSON *answer) {
    put_value(out, tl_member(answer, "repaired"));
    if (is_repaired(answer) && first_at(answer, "repaired") == NULL) {
        tl_put(out, "an incomplete audit");
    }
}

void add_repaired(table *rows, const cJSON *answer) {
    tl_buffer flaws = {0};
    put_repaired(&flaws, answer);
    add_cell(rows, WARNING, "%s", text_of(&flaws));
    tl_free_buffer(&flaws);
}

void add_workspaces(table *rows, const cJSON *answer) {
    tl_buffer sizes = {0};
    for (const cJSON *size = first_at(answer, "workspaces"); size != NULL; size = size->next) {
        tl_putf(&sizes, "%s B%s", text_in(size), size->next == NULL ? "" : ", ");
    }
    add_cell(rows, PLAIN, "%s", text_of(&sizes));
    tl_free_buffer(&sizes);
}

static void add_outputs(table *rows, const cJSON *answer) {
    tl_buffer words = {0};
    for (const cJSON *tensor = first_at(answer, "outputs"); tensor != NULL; tensor = tensor->next) {
        put_tensor(&words, tensor);
        tl_put(&words, is_unwritten(tensor) ? " (never written)" : "");
        tl_put(&words, tensor->next == NULL ? "" : ", ");
    }
    add_cell(rows, PLAIN, "%s", text_of(&words));
    tl_free_buffer(&words);
}

/* A row, if the answer has the member. */
static void add_row(table *rows, const cJSON *answer, const char *key,
                    void (*add)(table *rows, const cJSON *answer)) {
    if (tl_member(answer, key) != NULL) {
        add_cell(rows, FAINT, "%s", key);
        add(rows, answer);
        end_row(rows);
    }
}

void show_finding_messages(const cJSON *answer) {
    for (const cJSON *found = first_at(answer, "findings"); found != NULL; found = found->next) {
        putchar('\n');
        print_paragraph(WARNING, 0, "Finding: %s", text_at(found, "id"));
        print_paragraph(PLAIN, 2, "%s", text_at(found, "message"));
    }
}

void show_overview(const cJSON *answer) {
    show_op_and_chip(answer);
    table rows = {.align = "", .indent = 2};
    add_pair(&rows, "strategy", tl_member(answer, "strategy"));
    add_pair(&rows, "tiling key", tl_member(answer, "tiling_key"));
    add_pair(&rows, "block dim", tl_member(answer, "block_dim"));
    add_pair(&rows, "core split", tl_member(answer, "core_split"));
    if (number_at(answer, "schedule_mode") != 0) {
        add_pair(&rows, "schedule mode", tl_member(answer, "schedule_mode"));
    }
    add_pair(&rows, "local memory size", tl_member(answer, "local_memory_size"));
    add_row(&rows, answer, "workspaces", add_workspaces);
    add_row(&rows, answer, "outputs", add_outputs);
    add_row(&rows, answer, "findings", add_findings);
    add_row(&rows, answer, "repaired", add_repaired);
    print_table(&rows);
    show_finding_messages(answer);
}

void show_fields(const cJSON *answer, const cJSON *layout) {
    cJSON *fields = flat_fields(tl_member(answer, "fields"));
    table rows = {.align = layout == NULL ? "" : "r", .indent = 2};
    const cJSON *place = layout == NULL ? NULL : layout->child;
    if (fields->child != NULL) {
        print_heading("Fields");
    }
    if (place != NULL) {
        add_titles(&rows, "OFFSET|TYPE|NAME|VALUE");
    }
    for (const cJSON *field = fields->child; field != NULL; field = field->next) {
        if (place != NULL) {
            add_members(&rows, place, "offset type");
            place = place->next;
        }
        add_cell(&rows, PLAIN, "%s", field->string);
        add_value(&rows, PLAIN, field);
        end_row(&rows);
    }
    print_table(&rows);
    cJSON_Delete(fields);
}

static void show_bytes(const char *hex) {
    size_t size = strlen(hex) / 2;
    putchar('\n');
    print_paragraph(BOLD, 0, "Tiling data, %zu bytes", size);
    for (size_t row = 0; row < size; row += ROW_BYTES) {
        print(FAINT, "  %4zu ", row);
        for (size_t word = row; word < size && word < row + ROW_BYTES; word += WORD_BYTES) {
            print(PLAIN, " %.*s", 2 * WORD_BYTES, hex + 2 * word);
        }
        putchar('\n');
    }
}

void show_plan(const invocation *run, const cJSON *answer) {
    (void)run;
    show_overview(answer);
    show_fields(answer, NULL);
    if (*text_at(answer, "tiling_data") != '\0') {
        show_bytes(text_at(answer, "tiling_data"));
    }
}

void show_differences(const cJSON *differences) {
    if (differences->child == NULL) {
        putchar('\n');
        print_paragraph(GOOD, 0, "The dump is the plan for this request.");
        return;
    }
    print_heading("Differences from the plan for this request");
    table rows = {.align = "", .indent = 2};
    add_titles(&rows, "FIELD|DUMPED|PLANNED");
    for (const cJSON *each = differences->child; each != NULL; each = each->next) {
        add_value(&rows, PLAIN, tl_member(each, "field"));
        add_value(&rows, WARNING, tl_member(each, "dumped"));
        add_value(&rows, PLAIN, tl_member(each, "planned"));
        end_row(&rows);
    }
    print_table(&rows);
}
