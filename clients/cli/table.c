#include "clients/cli/table.h"

#include "clients/cli/document.h"
#include <stdarg.h>
#include <stdlib.h>

typedef struct {
    size_t at, size; /* in the table's text */
    int column, width;
    style look;
} cell;

static void add_text(table *rows, style look, tl_span text) {
    if (rows->column == MOST_COLUMNS) {
        return;
    }
    cell added = {.at = rows->text.size, .column = rows->column++, .look = look};
    put_safe(&rows->text, text);
    added.size = rows->text.size - added.at;
    added.width = columns_of((tl_span){rows->text.data + added.at, added.size});
    if (added.width > rows->widths[added.column]) {
        rows->widths[added.column] = added.width;
    }
    tl_put_bytes(&rows->cells, (const char *)&added, sizeof added);
    text_of(&rows->cells);
}

void add_cell(table *rows, style look, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    add_text(rows, look, (tl_span){allocated(size < 0 ? NULL : text), (size_t)size});
    free(text);
}

void add_value(table *rows, style look, const cJSON *value) {
    tl_buffer text = {0};
    put_value(&text, value);
    add_text(rows, look, (tl_span){text_of(&text), text.size});
    tl_free_buffer(&text);
}

void add_members(table *rows, const cJSON *object, const char *keys) {
    while (*keys != '\0') {
        char key[32];
        size_t size = strcspn(keys, " ");
        snprintf(key, sizeof key, "%.*s", (int)size, keys);
        add_value(rows, PLAIN, tl_member(object, key));
        keys += size + (keys[size] != '\0');
    }
}

void end_row(table *rows) {
    rows->column = 0;
}

void add_titles(table *rows, const char *titles) {
    while (*titles != '\0') {
        size_t size = strcspn(titles, "|");
        add_text(rows, FAINT, (tl_span){titles, size});
        titles += size + (titles[size] != '\0');
    }
    end_row(rows);
}

void add_pair(table *rows, const char *label, const cJSON *value) {
    if (value != NULL) {
        add_cell(rows, FAINT, "%s", label);
        add_value(rows, PLAIN, value);
        end_row(rows);
    }
}

/* Blanks are printed only before text, so no line ends with any. */
static void print_row(const table *rows, const cell *cells, size_t count) {
    int cursor = 0;
    int start = rows->indent;
    for (size_t i = 0; i < count; start += rows->widths[i++] + COLUMN_GAP) {
        if (cells[i].size == 0) {
            continue;
        }
        bool right = i < strlen(rows->align) && rows->align[i] == 'r';
        int position = start + (right ? rows->widths[i] - cells[i].width : 0);
        tl_span text = {rows->text.data + cells[i].at, cells[i].size};
        printf("%*s", position - cursor, "");
        if (i + 1 == count) {
            print_wrapped(cells[i].look, text, position);
        } else {
            print_styled(stdout, cells[i].look, text);
        }
        cursor = position + cells[i].width;
    }
    putchar('\n');
}

void print_table(table *rows) {
    const cell *cells = (const cell *)(const void *)rows->cells.data;
    size_t count = rows->cells.size / sizeof(cell);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && cells[end].column > 0) {
            end++;
        }
        print_row(rows, cells + first, end - first);
    }
    free_table(rows);
}

void free_table(table *rows) {
    tl_free_buffer(&rows->cells);
    tl_free_buffer(&rows->text);
}
