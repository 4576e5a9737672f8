/* Columns that are as wide as their widest cell. On a terminal, the last cell of a row wraps. */
#ifndef CLIENTS_CLI_TABLE_H
#define CLIENTS_CLI_TABLE_H

#include "clients/cli/terminal.h"
#include <cjson/cJSON.h>

enum { MOST_COLUMNS = 128, COLUMN_GAP = 2 };

/* Set `align` and perhaps `indent`, and zero the rest. */
typedef struct {
    const char *align; /* 'l' or 'r' for each column; those beyond it are 'l' */
    int indent;
    int column;
    int widths[MOST_COLUMNS];
    tl_buffer cells, text;
} table;

PRINTF_LIKE(3) void add_cell(table *rows, style look, const char *format, ...);

/* A value as put_value shows it. */
void add_value(table *rows, style look, const cJSON *value);

/* A cell for each of the members that `keys` names, as in "name family arch". */
void add_members(table *rows, const cJSON *object, const char *keys);

void end_row(table *rows);

/* A whole row of titles, as in "NAME|VECTOR CORES". */
void add_titles(table *rows, const char *titles);

/* A whole row of a label and a value, if there is one. */
void add_pair(table *rows, const char *label, const cJSON *value);

/* Prints the rows and frees them. Rows that are added later keep the widths so far. */
void print_table(table *rows);
void free_table(table *rows);

#endif
