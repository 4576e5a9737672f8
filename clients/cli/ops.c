#include "clients/cli/request.h"

static void add_group(table *rows, const cJSON *answer, const char *group) {
    const char *label = group;
    for (const cJSON *op = first_at(answer, "ops"); op != NULL; op = op->next) {
        if (strcmp(text_at(op, "group"), group) == 0) {
            add_cell(rows, ACCENT, "%s", label);
            add_value(rows, BOLD, tl_member(op, "name"));
            add_cell(rows, PLAIN,
                     cJSON_IsTrue(tl_member(op, "launches_kernel")) ? "kernel" : "query");
            add_members(rows, op, "summary");
            end_row(rows);
            label = "";
        }
    }
}

/* The first group in alphabetical order after `previous`, or NULL. */
static const char *next_group(const cJSON *answer, const char *previous) {
    const char *next = NULL;
    for (const cJSON *op = first_at(answer, "ops"); op != NULL; op = op->next) {
        const char *group = text_at(op, "group");
        if ((previous == NULL || strcmp(group, previous) > 0) &&
            (next == NULL || strcmp(group, next) < 0)) {
            next = group;
        }
    }
    return next;
}

static void show_ops(const invocation *run, const cJSON *answer) {
    (void)run;
    table rows = {.align = ""};
    add_titles(&rows, "GROUP|OPERATOR|KIND|SUMMARY");
    for (const char *group = next_group(answer, NULL); group != NULL;
         group = next_group(answer, group)) {
        add_group(&rows, answer, group);
    }
    print_table(&rows);
}

static void put_port(tl_buffer *out, const cJSON *port) {
    static const char *const TRAITS[] = {"optional", "constant", "list"};
    tl_putf(out, "%s (", text_at(port, "meaning"));
    for (size_t i = 0; i < sizeof TRAITS / sizeof *TRAITS; i++) {
        if (cJSON_IsTrue(tl_member(port, TRAITS[i]))) {
            tl_putf(out, "%s; ", TRAITS[i]);
        }
    }
    put_value(out, tl_member(port, "dtypes"));
    tl_put(out, first_at(port, "dtypes") == NULL ? "" : "; ");
    put_value(out, tl_member(port, "formats"));
    tl_put(out, ")");
}

static void put_attr(tl_buffer *out, const cJSON *attr) {
    tl_putf(out, "%s (", text_at(attr, "meaning"));
    const cJSON *label = first_at(attr, "labels");
    for (const cJSON *value = first_at(attr, "values"); value != NULL; value = value->next) {
        tl_putf(out, label == NULL ? "%s%s%s" : "%s = %s%s", text_in(label), text_in(value),
                value->next == NULL ? "" : ", ");
        label = label == NULL ? NULL : label->next;
    }
    tl_put(out, first_at(attr, "values") == NULL ? text_at(attr, "type") : "");
    if (cJSON_IsTrue(tl_member(attr, "required"))) {
        tl_put(out, "; required");
    } else if (tl_member(attr, "derived_default") != NULL) {
        tl_putf(out, "; default: %s", text_at(attr, "derived_default"));
    } else if (!cJSON_IsNull(tl_member(attr, "default"))) {
        tl_put(out, "; default ");
        put_value(out, tl_member(attr, "default"));
    }
    tl_put(out, ")");
}

static void put_rule(tl_buffer *out, const cJSON *rule) {
    tl_put(out, text_at(rule, "title"));
}

/* A row is named by its name, its id or its key. */
static void show_section(const char *title, const cJSON *first,
                         void (*describe)(tl_buffer *out, const cJSON *row)) {
    if (first == NULL) {
        return;
    }
    print_heading(title);
    table rows = {.align = "", .indent = 2};
    tl_buffer text = {0};
    for (const cJSON *row = first; row != NULL; row = row->next) {
        text.size = 0;
        describe(&text, row);
        add_cell(&rows, ACCENT, "%s%s%s", text_at(row, "name"), text_at(row, "id"), key_of(row));
        add_cell(&rows, PLAIN, "%s", text_of(&text));
        end_row(&rows);
    }
    tl_free_buffer(&text);
    print_table(&rows);
}

static void show_op(const invocation *run, const cJSON *schema) {
    (void)run;
    print_paragraph(BOLD, 0, "%s", text_at(schema, "name"));
    print_paragraph(PLAIN, 2, "%s", text_at(schema, "summary"));
    show_section("Inputs", first_at(schema, "inputs"), put_port);
    show_section("Outputs", first_at(schema, "outputs"), put_port);
    show_section("Attrs", first_at(schema, "attrs"), put_attr);
    show_section("Families and dtypes", first_at(schema, "dtypes"), put_value);
    tl_buffer text = {0};
    put_value(&text, tl_member(schema, "strategies"));
    if (text.size > 0) {
        print_heading("Strategies");
        print_paragraph(PLAIN, 2, "%s", text_of(&text));
    }
    show_section("Findings", first_at(schema, "findings"), put_rule);
    if (tl_member(schema, "audit_limit") != NULL) {
        print_paragraph(FAINT, 2, "Limit: %s", text_at(schema, "audit_limit"));
    }
    show_section("Refusals", first_at(schema, "refusals"), put_rule);
    text.size = 0;
    put_short_form(&text, schema);
    print_heading("Example");
    print(PLAIN, "  tilingctl tile %s", text_of(&text)); /* unwrapped, to be copied */
    putchar('\n');
    tl_free_buffer(&text);
}

exit_status run_ops(invocation *run) {
    limit_words(run, 1, "ops takes at most one operator");
    return run->given.word_count == 0 ? get_and_show(run, "/v1/ops", "", show_ops)
                                      : get_and_show(run, "/v1/ops/", run->given.words[0], show_op);
}
