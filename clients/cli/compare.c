/* One request on several chips: a column for each, and a row for each thing that may differ. */
#include "clients/cli/plan_view.h"
#include "clients/cli/request.h"

enum { MOST_CHIPS = MOST_COLUMNS - 1, BAR_WIDTH = 8 };

typedef struct {
    tl_buffer label; /* the chip as it was given */
    cJSON *result;
    cJSON *fields;
} column;

/* No chip of its family has more cores, and none before it has as many. */
static bool leads_family(const cJSON *chips, const cJSON *chip) {
    const cJSON *leader = NULL;
    for (const cJSON *each = chips->child; each != NULL; each = each->next) {
        if (strcmp(text_at(each, "family"), text_at(chip, "family")) == 0 &&
            number_at(each, "vector_cores") > number_at(leader, "vector_cores")) {
            leader = each;
        }
    }
    return leader == chip;
}

static cJSON *default_chips(invocation *run, const cJSON *request) {
    cJSON *schema = ask_for_schema(run, text_at(request, "op"));
    cJSON *known = ask(run, "GET", "/v1/platforms", NULL);
    stop_if_refused(run);
    cJSON *chips = allocated(cJSON_CreateArray());
    for (const cJSON *chip = first_at(known, "platforms"); chip != NULL; chip = chip->next) {
        if (lists(tl_member(chip, "ops"), text_at(schema, "name")) &&
            leads_family(tl_member(known, "platforms"), chip)) {
            cJSON_AddItemToArray(chips, cJSON_CreateString(text_at(chip, "name")));
        }
    }
    cJSON_Delete(known);
    cJSON_Delete(schema);
    return chips;
}

static void put_label(tl_buffer *out, const cJSON *chip, const cJSON *result) {
    const char *given = cJSON_IsString(chip) ? text_in(chip) : text_at(chip, "base");
    tl_put(out, is_problem(result) ? given : text_at(result, "platform"));
    for (const cJSON *key = chip->child; key != NULL; key = key->next) {
        if (key != chip->child) {
            tl_putf(out, ":%s=%s", key->string, text_in(key));
        }
    }
    text_of(out);
}

static void add_utilisation(table *rows, const cJSON *answer) {
    double share = number_at(tl_member(answer, "explain"), "utilisation");
    add_cell(rows, ACCENT, "%s %.0f%%", bar(share, BAR_WIDTH).text, 100 * share);
}

static void add_fullest_memory(table *rows, const cJSON *answer) {
    const char *name = "";
    double most = 0;
    for (const cJSON *memory = first_at(tl_member(answer, "explain"), "memory"); memory != NULL;
         memory = memory->next) {
        double share = number_at(memory, "used") / number_at(memory, "capacity");
        name = share > most ? text_at(memory, "name") : name;
        most = share > most ? share : most;
    }
    add_cell(rows, most > 1 ? BAD : ACCENT, "%s %.0f%%%s%s", bar(most, BAR_WIDTH).text, 100 * most,
             *name == '\0' ? "" : " ", name);
}

static const struct {
    const char *label;
    const char *key;                               /* a result without it has an empty cell */
    void (*add)(table *rows, const cJSON *answer); /* NULL shows the member itself */
} ROWS[] = {
    {"family", "family", NULL},
    {"refused", "code", NULL},
    {"strategy", "strategy", NULL},
    {"tiling key", "tiling_key", NULL},
    {"block dim", "block_dim", NULL},
    {"local memory size", "local_memory_size", NULL},
    {"workspaces", "workspaces", add_workspaces},
    {"utilisation", "block_dim", add_utilisation},
    {"memory", "explain", add_fullest_memory},
    {"findings", "findings", add_findings},
    {"repaired", "repaired", add_repaired},
};

static void add_overview(table *rows, const column *columns, int count) {
    for (size_t row = 0; row < sizeof ROWS / sizeof *ROWS; row++) {
        bool any = false;
        for (int i = 0; i < count; i++) {
            any = any || tl_member(columns[i].result, ROWS[row].key) != NULL;
        }
        if (!any) {
            continue;
        }
        add_cell(rows, FAINT, "%s", ROWS[row].label);
        for (int i = 0; i < count; i++) {
            const cJSON *value = tl_member(columns[i].result, ROWS[row].key);
            if (value != NULL && ROWS[row].add != NULL) {
                ROWS[row].add(rows, columns[i].result);
            } else {
                add_value(rows, is_problem(columns[i].result) ? BAD : PLAIN, value);
            }
        }
        end_row(rows);
    }
}

static bool differs(const column *columns, int count, const cJSON *field) {
    bool found = false;
    for (int i = 0; i < count; i++) {
        const cJSON *other = tl_member(columns[i].fields, field->string);
        found = found || (other != NULL && !cJSON_Compare(field, other, true));
    }
    return found;
}

/* The names of the fields that have different values in two plans. */
static cJSON *differing_fields(const column *columns, int count) {
    cJSON *names = allocated(cJSON_CreateArray());
    for (int i = 0; i < count; i++) {
        for (const cJSON *field = columns[i].fields->child; field != NULL; field = field->next) {
            if (!lists(names, field->string) && differs(columns, count, field)) {
                cJSON_AddItemToArray(names, cJSON_CreateString(field->string));
            }
        }
    }
    return names;
}

static table tabulate(const column *columns, int count, const cJSON *names) {
    table rows = {.align = ""};
    add_cell(&rows, BOLD, "%s", "");
    for (int i = 0; i < count; i++) {
        add_cell(&rows, BOLD, "%s", columns[i].label.data);
    }
    end_row(&rows);
    add_overview(&rows, columns, count);
    for (const cJSON *name = names->child; name != NULL; name = name->next) {
        bool any = false;
        for (int i = 0; i < count; i++) {
            any = any || tl_member(columns[i].fields, text_in(name)) != NULL;
        }
        if (any) {
            add_cell(&rows, FAINT, ".%s", text_in(name));
            for (int i = 0; i < count; i++) {
                add_value(&rows, PLAIN, tl_member(columns[i].fields, text_in(name)));
            }
            end_row(&rows);
        }
    }
    return rows;
}

/* How many of the columns fit beside the labels; at least one. */
static int fitting_columns(const column *columns, int count, const cJSON *names) {
    table rows = tabulate(columns, count, names);
    int fitting = 1;
    int room = line_width(stdout) - rows.widths[0] - COLUMN_GAP - rows.widths[1];
    while (fitting < count && (room -= COLUMN_GAP + rows.widths[fitting + 1]) >= 0) {
        fitting++;
    }
    free_table(&rows);
    return fitting;
}

static void show_columns(const column *columns, int count) {
    cJSON *names = differing_fields(columns, count);
    for (int first = 0; first < count;) {
        int fitting = fitting_columns(columns + first, count - first, names);
        table rows = tabulate(columns + first, fitting, names);
        fputs(first == 0 ? "" : "\n", stdout);
        print_table(&rows);
        first += fitting;
    }
    int plans = 0;
    for (int i = 0; i < count; i++) {
        plans += !is_problem(columns[i].result);
    }
    if (names->child == NULL && plans > 1) {
        print_paragraph(FAINT, 0, "No field has different values.");
    }
    cJSON_Delete(names);
}

exit_status run_compare(invocation *run) {
    cJSON *chips = has_flag(run, FLAG_PLATFORM) ? read_chips(run) : NULL;
    run->given.values[FLAG_PLATFORM] = NULL;
    cJSON *request = read_request(run);
    chips = chips == NULL ? default_chips(run, request) : chips;
    if (cJSON_GetArraySize(chips) > MOST_CHIPS) {
        stop(EXIT_USAGE, "there are %d chips, but at most %d can be compared",
             cJSON_GetArraySize(chips), MOST_CHIPS);
    }
    column columns[MOST_CHIPS] = {0};
    int count = 0;
    for (const cJSON *chip = chips->child; chip != NULL; chip = chip->next, count++) {
        set_member(request, "platform", cJSON_Duplicate(chip, true));
        columns[count].result = ask(run, "POST", "/v1/explain", request);
        if (run->reply.status != 422) {
            stop_if_refused(run); /* another chip would change nothing */
        }
        if (has_flag(run, FLAG_JSON)) {
            print_json(reply_text(run));
        }
        columns[count].fields = flat_fields(tl_member(columns[count].result, "fields"));
        put_label(&columns[count].label, chip, columns[count].result);
    }
    if (!has_flag(run, FLAG_JSON)) {
        show_columns(columns, count);
    }
    exit_status status = EXIT_FINE;
    for (column *each = columns; each < columns + count; each++) {
        if (is_problem(each->result)) {
            report_problem(each->label.data, each->result);
        }
        status = status == EXIT_FINE ? judge(run, each->result) : status;
        cJSON_Delete(each->fields);
        cJSON_Delete(each->result);
        tl_free_buffer(&each->label);
    }
    cJSON_Delete(chips);
    cJSON_Delete(request);
    return status;
}
