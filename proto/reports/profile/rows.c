#include "proto/reports/profile/rows.h"

#include "proto/json/json_parse.h"
#include "proto/wire/problem.h"
#include <ctype.h>
#include <stdlib.h>

enum { MOST_TITLE_LINES = 32, MOST_LINES_OF_A_RECORD = 16 };

/* As kernel_details.csv and op_summary.csv name them, or as releases before and after 2026 do. */
static const char *const COLUMN_NAMES[TL_COLUMN_COUNT][2] = {
    {"Type", "OP Type"},
    {"Input Shapes"},
    {"Input Data Types"},
    {"Input Formats"},
    {"Output Shapes"},
    {"Output Data Types"},
    {"Output Formats"},
    {"Accelerator Core", "Task Type"},
    {"Duration(us)", "Task Duration(us)"},
    {"Block Dim", "Block Num"},
    {"Mix Block Dim", "Mix Block Num"},
    {"HF32 Eligible"},
};

#define NEEDED_COLUMNS ((1U << TL_MIX_BLOCK_DIM_COLUMN) - 1)
#define TENSOR_COLUMNS ((1U << TL_CORE_COLUMN) - (1U << TL_INPUT_COLUMNS))

bool tl_is_blank_cell(const char *cell) {
    return *cell == '\0' || strcmp(cell, "N/A") == 0;
}

/* ---- The header ---- */

/* Only letters and digits count, so a byte-order mark and the blanks of an editor do not. */
static bool spells(tl_span cell, const char *name) {
    for (const char *at = cell.data, *end = at + cell.size;; at++, name++) {
        while (at < end && ((unsigned char)*at >= 0x80 || !isalnum(*at))) {
            at++;
        }
        name += strspn(name, " ()");
        if (at == end || tolower(*at) != tolower(*name)) {
            return at == end && *name == '\0';
        }
    }
}

typedef struct {
    tl_csv_header header;
    int cell_count;
} header_search;

static void take_title(void *text, size_t size, void *context) {
    header_search *search = context;
    tl_csv_header *header = &search->header;
    int position = search->cell_count++;
    header->width = size > 0 ? position + 1 : header->width;
    for (int i = 0; i < 2 * TL_COLUMN_COUNT && position < TL_MAX_CSV_COLUMNS; i++) {
        const char *name = COLUMN_NAMES[i / 2][i % 2];
        unsigned bit = 1U << (i / 2);
        if (name != NULL && size > 0 && spells((tl_span){text, size}, name)) {
            header->repeated |= header->found & bit;
            header->found |= bit;
            header->columns[position] = (unsigned char)(i / 2 + 1);
            header->needed_width = bit & NEEDED_COLUMNS ? position + 1 : header->needed_width;
        }
    }
}

/* Spreadsheets save with the other two delimiters. */
static bool take_header(tl_row_reader *reader, tl_span line) {
    if (memmem(line.data, line.size, "ype", 3) == NULL &&
        memmem(line.data, line.size, "YPE", 3) == NULL) {
        return false; /* it names no Type, and so a damaged row costs little */
    }
    size_t mark = tl_bom_size(line);
    line = (tl_span){line.data + mark, line.size - mark};
    for (const char *delimiter = ",;\t"; *delimiter != '\0'; delimiter++) {
        header_search search = {.header.delimiter = *delimiter};
        tl_split_record(&reader->parser, line, *delimiter, take_title, &search);
        unsigned found = search.header.found & NEEDED_COLUMNS;
        if (found == NEEDED_COLUMNS) {
            reader->header = search.header;
            return true;
        }
        if (__builtin_popcount(found) > __builtin_popcount(reader->nearest_header)) {
            reader->nearest_header = found;
        }
    }
    return false;
}

static bool refuse_header(const tl_row_reader *reader, tl_problem *problem) {
    unsigned missing = NEEDED_COLUMNS & ~reader->nearest_header;
    if (reader->lines_without_header == 0) {
        return TL_REFUSE(problem, &tl_bad_profile, tl_at(NULL), "the file is empty");
    }
    if ((missing & TENSOR_COLUMNS) == TENSOR_COLUMNS && __builtin_popcount(missing) <= 7) {
        return TL_REFUSE(problem, &tl_bad_profile, tl_at(NULL),
                         "the file has no shapes and dtypes, like a profile of level 0; {}",
                         TL_LEVEL_0_REMEDY);
    }
    TL_REFUSE(problem, &tl_bad_profile, tl_at(NULL), "no header in the first {} lines has ",
              MOST_TITLE_LINES);
    for (int column = 0, listed = 0; column < TL_COLUMN_COUNT; column++) {
        if (missing & 1U << column) {
            TL_ADD_DETAIL(problem, "{}\"{}\"",
                          tl_list_separator(listed++, __builtin_popcount(missing)),
                          COLUMN_NAMES[column][0]);
        }
    }
    TL_ADD_DETAIL(problem, "; give ASCEND_PROFILER_OUTPUT/kernel_details.csv from "
                           "torch_npu.profiler, or op_summary_*.csv from msprof");
    return false;
}

static bool seek_header(tl_row_reader *reader, tl_span line, tl_problem *problem) {
    if (memchr(line.data, '\0', line.size) != NULL) {
        return TL_REFUSE(problem, &tl_bad_profile, tl_at(NULL),
                         "the file has NUL bytes, as UTF-16, a workbook or an archive has; "
                         "unpack it, or save it as CSV in UTF-8");
    }
    return take_header(reader, line) || ++reader->lines_without_header < MOST_TITLE_LINES ||
           refuse_header(reader, problem);
}

static bool check_header(const tl_row_reader *reader, tl_problem *problem) {
    unsigned repeated = reader->header.repeated;
    return repeated == 0 ||
           TL_REFUSE(problem, &tl_bad_profile, tl_at(NULL),
                     "the header in line {} has the column \"{}\" twice; delete one",
                     reader->line - reader->lines_before_file,
                     COLUMN_NAMES[__builtin_ctz(repeated)][0]);
}

/* ---- Rows ---- */

/* A shapes cell has quotes in its value, and a time may end in a tab. */
static bool is_padding(char character) {
    return character == '"' || character == ' ' || character == '\t';
}

static void take_cell(void *text, size_t size, void *context) {
    tl_row_reader *reader = context;
    int position = reader->cell_count++;
    reader->filled_width = size > 0 ? position + 1 : reader->filled_width;
    int column = position < TL_MAX_CSV_COLUMNS ? reader->header.columns[position] - 1 : -1;
    if (column < 0) {
        return;
    }
    const char *start = text;
    for (; size > 0 && is_padding(*start); size--) {
        start++;
    }
    while (size > 0 && is_padding(start[size - 1])) {
        size--;
    }
    reader->cells[column].at = reader->cell_text.size;
    reader->cells[column].size = size;
    tl_put_bytes(&reader->cell_text, start, size);
    tl_put_char(&reader->cell_text, '\0');
}

static tl_csv_state split(tl_row_reader *reader, tl_span record) {
    memset(reader->cells, 0, sizeof reader->cells);
    reader->cell_count = reader->filled_width = 0;
    reader->cell_text.size = 0;
    tl_put_char(&reader->cell_text, '\0'); /* the text of a cell that is missing */
    return tl_split_record(&reader->parser, record, reader->header.delimiter, take_cell, reader);
}

static bool is_aligned(const tl_row_reader *reader) {
    return reader->cell_count >= reader->header.width &&
           reader->filled_width <= reader->header.width;
}

/* The size of a mark that can only part thousands, as in "6,768.175" or "6 768,175"; or 0. */
static size_t thousands_mark_size(const char *at) {
    static const char *const MARKS[] = {",", ".", " ", "\u00a0", "\u202f"};
    for (int i = 0; i < TL_COUNT(MARKS); i++) {
        size_t size = strlen(MARKS[i]);
        if (strncmp(at, MARKS[i], size) == 0 && strspn(at + size, "0123456789") == 3) {
            bool may_be_point = *at == ',' || *at == '.';
            return !may_be_point || strchr(at, *at == ',' ? '.' : ',') != NULL ? size : 0;
        }
    }
    return 0;
}

/* Spreadsheets that part cells with semicolons have a comma for the decimal point. */
static void undo_number_format(char *text, char delimiter) {
    char *kept = text;
    for (const char *at = text; *at != '\0'; at++) {
        at += at > text ? thousands_mark_size(at) : 0;
        *kept++ = (char)(*at == ',' && delimiter == ';' ? '.' : *at);
    }
    *kept = '\0';
}

/* Leaves `number` as it is for N/A. */
static bool read_number(tl_row_reader *reader, tl_column column, double *number) {
    const double largest = 1e15;
    char *text = reader->cell_text.data + reader->cells[column].at;
    if (tl_is_blank_cell(text)) {
        return true;
    }
    char *end = NULL;
    *number = strtod(text, &end);
    if (*end != '\0') {
        undo_number_format(text, reader->header.delimiter);
        *number = strtod(text, &end);
    }
    return *end == '\0' && *number >= 0 && *number < largest;
}

static tl_row read_row(tl_row_reader *reader, int64_t line) {
    tl_row row = {.line = line, .is_aligned = is_aligned(reader)};
    const char *text = reader->cell_text.data;
    bool has_nul = false;
    for (int column = 0; column < TL_COLUMN_COUNT; column++) {
        row.cells[column] = (tl_span){text + reader->cells[column].at, reader->cells[column].size};
        has_nul = has_nul || strlen(row.cells[column].data) != row.cells[column].size;
    }
    double block_dim = -1;
    row.is_readable = !has_nul && reader->cell_count >= reader->header.needed_width &&
                      read_number(reader, TL_DURATION_COLUMN, &row.duration) &&
                      read_number(reader, TL_BLOCK_DIM_COLUMN, &block_dim) &&
                      block_dim <= INT32_MAX && block_dim == (double)(int64_t)block_dim;
    row.block_dim = row.is_readable ? (int64_t)block_dim : -1;
    return row;
}

/* The lines that were kept for a cell's closing quote turn out to be no record. */
static bool give_up_open_record(tl_row_reader *reader, int64_t next_line, tl_problem *problem) {
    for (; reader->open_lines > 0; reader->open_lines--) {
        tl_row row = {.line = next_line - reader->open_lines};
        if (!reader->take_row(reader->context, &row, problem)) {
            return false;
        }
    }
    reader->open_record.size = 0;
    return true;
}

static void keep_open(tl_row_reader *reader, tl_span line) {
    tl_put(&reader->open_record, reader->open_lines++ > 0 ? "\n" : "");
    tl_put_bytes(&reader->open_record, line.data, line.size);
}

/* A quoted cell may hold line ends, but a line that is a sound row by itself is never part of it.
 */
static bool continue_record(tl_row_reader *reader, tl_span line, tl_problem *problem) {
    keep_open(reader, line);
    tl_csv_state state = split(reader, tl_span_of(&reader->open_record));
    if (state == TL_CSV_OPEN_QUOTE && reader->open_lines < MOST_LINES_OF_A_RECORD) {
        return true;
    }
    if (state != TL_CSV_WHOLE || !is_aligned(reader) || reader->cell_text.failed) {
        return give_up_open_record(reader, reader->line + 1, problem);
    }
    tl_row row = read_row(reader, reader->line + 1 - reader->open_lines);
    reader->open_record.size = 0;
    reader->open_lines = 0;
    return reader->take_row(reader->context, &row, problem);
}

static bool take_line(tl_row_reader *reader, tl_span line, tl_problem *problem) {
    reader->line++;
    if (reader->header.delimiter == 0) {
        return line.size == 0 ||
               (seek_header(reader, line, problem) && check_header(reader, problem));
    }
    tl_csv_state state = split(reader, line);
    if (reader->cell_text.failed || reader->cutter.start.failed || reader->open_record.failed) {
        return tl_refuse_for_memory(problem);
    }
    bool is_whole = state == TL_CSV_WHOLE;
    if (reader->open_lines > 0 && !(is_whole && is_aligned(reader))) {
        return continue_record(reader, line, problem);
    }
    if (!give_up_open_record(reader, reader->line, problem)) {
        return false;
    }
    if (state == TL_CSV_OPEN_QUOTE) {
        keep_open(reader, line);
        return true;
    }
    if (is_whole && reader->filled_width == 0) {
        return true;
    }
    tl_row row = is_whole ? read_row(reader, reader->line) : (tl_row){.line = reader->line};
    if (!row.is_readable && take_header(reader, line)) { /* files that were joined */
        return check_header(reader, problem);
    }
    return reader->take_row(reader->context, &row, problem);
}

bool tl_feed_rows(tl_row_reader *reader, tl_span bytes, tl_problem *problem) {
    tl_begin_piece(&reader->cutter, bytes);
    for (tl_span line; tl_next_csv_line(&reader->cutter, &line);) {
        if (!take_line(reader, line, problem)) {
            return false;
        }
    }
    return true;
}

bool tl_end_rows(tl_row_reader *reader, tl_problem *problem) {
    tl_span line = tl_last_csv_line(&reader->cutter);
    bool is_read = (line.size == 0 || take_line(reader, line, problem)) &&
                   give_up_open_record(reader, reader->line + 1, problem) &&
                   (reader->header.delimiter != 0 || refuse_header(reader, problem));
    reader->header.delimiter = 0;
    reader->lines_before_file = reader->line;
    reader->lines_without_header = reader->nearest_header = 0;
    return is_read;
}

void tl_free_row_reader(tl_row_reader *reader) {
    csv_free(&reader->parser);
    tl_free_buffer(&reader->cutter.start);
    tl_free_buffer(&reader->open_record);
    tl_free_buffer(&reader->cell_text);
}
