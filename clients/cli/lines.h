/* The lines of a file of any length, in bounded memory. They end with LF, CRLF or CR. */
#ifndef CLIENTS_CLI_LINES_H
#define CLIENTS_CLI_LINES_H

#include "proto/buffer.h"

typedef struct {
    const char *path;
    int file;
    int64_t size;   /* of a regular file; else 0 */
    int64_t taken;  /* bytes of the lines so far */
    int64_t number; /* of the latest line, from 1 */
    bool ended;
    bool after_cr; /* an LF that comes next belongs to the latest line */
    tl_buffer text;
    size_t start; /* of the next line in `text` */
} line_reader;

typedef struct {
    tl_span text; /* valid until the next line; only the start of one that is too long */
    size_t size;  /* its true size, without the line's end */
} line;

/* "-" is standard input. */
line_reader open_lines(const char *path);
void close_lines(line_reader *reader);

bool next_line(line_reader *reader, line *found);

/* The next line is not there yet, as when a person or a slow program writes to a pipe. */
bool would_wait(const line_reader *reader);

#endif
