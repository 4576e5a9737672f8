/*
 * Bytes to CSV records. libcsv gets one line at a time, so that a quote which is never closed
 * spoils its own line and no other.
 */
#ifndef PROTO_REPORTS_PROFILE_LINES_H
#define PROTO_REPORTS_PROFILE_LINES_H

#include "proto/json/buffer.h"
#include <csv.h>

enum { TL_MAX_CSV_LINE = 256 << 10 };

/* Cuts pieces into lines, which end in LF, CRLF or CR. Start it zeroed. */
typedef struct {
    tl_span piece;       /* what is left of it */
    const char *next_lf; /* in the piece, or its end: a file of CRs is searched only once */
    bool after_cr;
    tl_buffer start; /* of a line that began in an earlier piece */
    bool start_is_used;
} tl_line_cutter;

void tl_begin_piece(tl_line_cutter *cutter, tl_span piece);

/* False once the piece is used up. Of a line above TL_MAX_CSV_LINE, some may be missing. */
bool tl_next_csv_line(tl_line_cutter *cutter, tl_span *line);

/* At the end of a file: the line that has no end, which may be empty. */
tl_span tl_last_csv_line(tl_line_cutter *cutter);

typedef enum { TL_CSV_WHOLE, TL_CSV_OPEN_QUOTE, TL_CSV_BROKEN } tl_csv_state;

typedef void tl_cell_visitor(void *text, size_t size, void *context);

/* Visits the cells of one record. A parser that is zeroed is ready; csv_free it. */
tl_csv_state tl_split_record(struct csv_parser *parser, tl_span record, char delimiter,
                             tl_cell_visitor *visit, void *context);

#endif
