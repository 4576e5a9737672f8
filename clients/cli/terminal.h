/*
 * All that tilingctl prints goes through here. Text comes from daemons and files, so whatever could
 * steer a terminal is written as an escape, \u001b, which in JSON also keeps its meaning.
 */
#ifndef CLIENTS_CLI_TERMINAL_H
#define CLIENTS_CLI_TERMINAL_H

#include "proto/json/buffer.h"
#include <stdio.h>

typedef enum { EXIT_FINE, EXIT_REFUSED, EXIT_USAGE, EXIT_UNREACHABLE } exit_status;

typedef enum { PLAIN, BOLD, FAINT, GOOD, WARNING, BAD, ACCENT } style;

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

void start_terminal(void);

/* A terminal that can move its cursor. */
bool is_terminal(FILE *stream);

/* In columns. Only a terminal has a limit. */
int line_width(FILE *stream);

/* Appends the text as it is safe to print. */
void put_safe(tl_buffer *out, tl_span text);

/* These two take text that is safe. */
int columns_of(tl_span text);
void print_styled(FILE *stream, style look, tl_span text);

/* Wraps safe text between words. The cursor is at `indent`, and further lines start there too. */
void print_wrapped(style look, tl_span text, int indent);

PRINTF_LIKE(2) void print(style look, const char *format, ...);
PRINTF_LIKE(3) void print_paragraph(style look, int indent, const char *format, ...);

/* A title after an empty line. */
void print_heading(const char *title);

/* The API's bytes, which may be several lines. They end with a newline. */
void print_json(tl_span text);

/* A line on a terminal at standard error, which the next one replaces; "" removes it. */
void show_status(const char *text);

/* A line on standard error, after the program's name. */
PRINTF_LIKE(1) void complain(const char *format, ...);
PRINTF_LIKE(2) _Noreturn void stop(exit_status status, const char *format, ...);
_Noreturn void leave(exit_status status);

/* Stops if the output cannot be written. */
void flush_output(void);

/* These stop if memory has run out. */
void *allocated(void *memory);
const char *text_of(tl_buffer *buffer);

typedef struct {
    char text[128];
} short_text;

/* `fraction` of `width` columns, at most 40, on a track that shows the rest. */
short_text bar(double fraction, int width);

/* One line of an upright bar: full for `solid` of its height, or else shaded if `shaded`. */
const char *column_piece(double solid, bool shaded);

/* "512 B", "191.8 KiB", "16 MiB". */
short_text byte_size(double bytes);

#endif
