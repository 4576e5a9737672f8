/* The rows of kernel_details.csv or op_summary.csv, with their cells found by the header. */
#ifndef PROTO_REPORTS_PROFILE_ROWS_H
#define PROTO_REPORTS_PROFILE_ROWS_H

#include "proto/reports/profile/lines.h"
#include <tiling/tiling.h>

typedef enum {
    TL_TYPE_COLUMN,
    TL_INPUT_COLUMNS, /* shapes, dtypes, formats */
    TL_OUTPUT_COLUMNS = TL_INPUT_COLUMNS + 3,
    TL_CORE_COLUMN = TL_OUTPUT_COLUMNS + 3,
    TL_DURATION_COLUMN,
    TL_BLOCK_DIM_COLUMN,
    TL_MIX_BLOCK_DIM_COLUMN, /* this and the next may be missing */
    TL_HF32_COLUMN,
    TL_COLUMN_COUNT
} tl_column;

enum { TL_MAX_CSV_COLUMNS = 1024 };

#define TL_LEVEL_0_REMEDY                                                                          \
    "profile again with profiler_level=ProfilerLevel.Level1 in torch_npu's experimental_config, "  \
    "or with msprof --task-time=l1"

typedef struct {
    int64_t line;
    tl_span cells[TL_COLUMN_COUNT]; /* trimmed, with a NUL after each; empty if there is none */
    bool is_readable;               /* it has all the columns, and numbers where they belong */
    bool is_aligned;                /* it has as many cells as the header */
    double duration;                /* 0 for N/A */
    int64_t block_dim;              /* -1 for N/A */
} tl_row;

typedef struct {
    char delimiter; /* 0 until there is a header */
    int width, needed_width;
    unsigned found, repeated;                  /* a bit for each tl_column */
    unsigned char columns[TL_MAX_CSV_COLUMNS]; /* each cell's tl_column plus 1, or 0 */
} tl_csv_header;

/* Fill the first two members, and zero the rest. */
typedef struct {
    bool (*take_row)(void *context, const tl_row *row, tl_problem *problem);
    void *context;
    int64_t line; /* counted on from one file to the next */
    int64_t lines_before_file, lines_without_header;
    tl_csv_header header;
    unsigned nearest_header; /* the columns of the line that had most of them */
    tl_line_cutter cutter;
    struct csv_parser parser;
    tl_buffer open_record; /* lines that end inside a quoted cell */
    int open_lines;
    /* The record that was split last. */
    tl_buffer cell_text;
    struct {
        size_t at, size;
    } cells[TL_COLUMN_COUNT];
    int cell_count, filled_width;
} tl_row_reader;

/* Both refuse with bad_profile, or as take_row does. */
bool tl_feed_rows(tl_row_reader *reader, tl_span bytes, tl_problem *problem);
bool tl_end_rows(tl_row_reader *reader, tl_problem *problem);

void tl_free_row_reader(tl_row_reader *reader);

/* "N/A", or the nothing that pandas saves in its place. */
bool tl_is_blank_cell(const char *cell);

#endif
