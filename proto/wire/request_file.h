/*
 * The requests in a file of any length, one at a time and in bounded memory. The file holds JSON
 * Lines, indented objects, lists of requests, or the body of a batch: {"requests":[...]}. Lines end
 * with LF, CRLF or CR. Requests are only told apart here, so that a malformed one fails alone.
 */
#ifndef PROTO_WIRE_REQUEST_FILE_H
#define PROTO_WIRE_REQUEST_FILE_H

#include "proto/json/buffer.h"
#include <stdio.h>
#include <tiling/tiling.h>

typedef struct {
    int64_t bytes;        /* that lie before it */
    int64_t line, column; /* from 1 */
} tl_file_position;

typedef struct {
    /* For the caller to set. */
    void (*before_waiting)(void *context); /* for more input, as on a pipe; may be NULL */
    void *context;
    /* For the caller to read. */
    tl_file_position position;
    int64_t size; /* of a regular file; else 0 */
    int error;    /* the errno that ended the reading, or 0 */
    /* A batch's body without its requests, for its defaults; empty for any other file. */
    tl_buffer envelope;
    size_t list_offset; /* where in the envelope the requests belong */
    /* Where the reading stands. */
    int descriptor;
    FILE *spool;     /* a temporary copy of a pipe that must be read twice */
    tl_buffer input; /* read, and from `start` on not yet taken */
    size_t start;
    bool input_ended, finished;
    bool after_cr; /* an LF that comes next ends no further line */
    bool is_json_lines, in_list;
    int64_t count;
    tl_buffer text; /* of the latest request, as far as a request may go */
    size_t text_size;
} tl_request_file;

typedef struct {
    tl_span text; /* valid until the next request */
    tl_file_position position;
    int64_t item;       /* in a list, its number among the file's requests, from 1; else 0 */
    tl_problem problem; /* has a rule if the text is too long, or the file is malformed here */
} tl_file_request;

/* The descriptor stays the caller's to close. */
tl_request_file tl_open_request_file(int descriptor);
void tl_close_request_file(tl_request_file *file);

/* False at the end of the file, and after an error. */
bool tl_next_request(tl_request_file *file, tl_file_request *request);

#endif
