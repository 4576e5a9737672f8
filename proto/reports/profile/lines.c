#include "proto/reports/profile/lines.h"

static const char *find(const char *at, const char *end, char wanted) {
    const char *found = memchr(at, wanted, (size_t)(end - at));
    return found == NULL ? end : found;
}

void tl_begin_piece(tl_line_cutter *cutter, tl_span piece) {
    cutter->piece = piece;
    cutter->next_lf = find(piece.data, piece.data + piece.size, '\n');
}

static void drop_used_start(tl_line_cutter *cutter) {
    cutter->start.size = cutter->start_is_used ? 0 : cutter->start.size;
    cutter->start_is_used = false;
}

static void keep(tl_buffer *start, tl_span text) {
    size_t room = TL_MAX_CSV_LINE + 1 - start->size;
    tl_put_bytes(start, text.data, text.size < room ? text.size : room);
}

bool tl_next_csv_line(tl_line_cutter *cutter, tl_span *line) {
    const char *at = cutter->piece.data;
    const char *end = at + cutter->piece.size;
    drop_used_start(cutter);
    if (at == end) {
        return false;
    }
    at += cutter->after_cr && *at == '\n';
    cutter->next_lf = cutter->next_lf < at ? find(at, end, '\n') : cutter->next_lf;
    const char *stop = find(at, cutter->next_lf, '\r');
    bool is_whole = stop < end;
    *line = (tl_span){at, (size_t)(stop - at)};
    cutter->after_cr = is_whole && *stop == '\r';
    cutter->piece = (tl_span){stop + is_whole, (size_t)(end - stop - is_whole)};
    if (!is_whole || cutter->start.size > 0) {
        keep(&cutter->start, *line);
        *line = tl_span_of(&cutter->start);
        cutter->start_is_used = is_whole;
    }
    return is_whole;
}

tl_span tl_last_csv_line(tl_line_cutter *cutter) {
    drop_used_start(cutter);
    cutter->start_is_used = true;
    cutter->after_cr = false;
    return tl_span_of(&cutter->start);
}

/* libcsv would take a tab for a blank even where it is the delimiter. */
static int is_space(unsigned char character) {
    return character == ' ';
}

tl_csv_state tl_split_record(struct csv_parser *parser, tl_span record, char delimiter,
                             tl_cell_visitor *visit, void *context) {
    enum { CELL_GROWTH_BYTES = 16384 };
    if (record.size > TL_MAX_CSV_LINE) {
        return TL_CSV_BROKEN;
    }
    if (csv_get_buffer_size(parser) == 0) {
        csv_init(parser, CSV_STRICT | CSV_STRICT_FINI);
        csv_set_blk_size(parser, CELL_GROWTH_BYTES);
    }
    csv_set_delim(parser, (unsigned char)delimiter);
    csv_set_space_func(parser, delimiter == '\t' ? is_space : NULL);
    bool is_parsed =
        csv_parse(parser, record.data, record.size, visit, NULL, context) == record.size;
    if (is_parsed && csv_fini(parser, visit, NULL, context) == 0) {
        return TL_CSV_WHOLE;
    }
    csv_free(parser); /* after an error, it has to start anew */
    return is_parsed ? TL_CSV_OPEN_QUOTE : TL_CSV_BROKEN;
}
