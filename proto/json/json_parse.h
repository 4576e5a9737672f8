/* Text to a cJSON tree, with a place for each error and a bound on memory. */
#ifndef PROTO_JSON_JSON_PARSE_H
#define PROTO_JSON_JSON_PARSE_H

#include "proto/json/buffer.h"
#include <cjson/cJSON.h>
#include <tiling/tiling.h>

enum {
    TL_MAX_REQUEST_BYTES = 1 << 20,
    TL_MAX_PARSER_BYTES = 13 << 20, /* enough for 160,000 numbers */
    TL_MAX_EXTREME_NUMBERS = 10000,
};

/*
 * Makes parsing three times as fast and bounds its memory, through cJSON's allocation hooks. They
 * are global, so this is for a program's main(), before any thread starts, and not for a library.
 * From then on a thread holds one parsed document at a time.
 */
void tl_json_use_arenas(void);

/*
 * NULL with bad_json, too_large or overloaded. One byte after the text must be readable. Large
 * numbers keep their digits, so read numbers through exact_json.h.
 */
cJSON *tl_json_parse(tl_span text, tl_problem *problem);
void tl_json_release(cJSON *root);

/* Both fill a bad_json problem for the byte at `offset`, and are false. The second guesses why. */
bool tl_refuse_json_at(tl_span text, size_t offset, const char *reason, tl_problem *problem);
bool tl_refuse_json(tl_span text, size_t offset, tl_problem *problem);

/* For a text that starts at this line and column of a file. Only bad_json has a place to move. */
void tl_move_json_problem(tl_problem *problem, int64_t line, int64_t column);

/* The byte of `text` that a bad_json problem points at. */
size_t tl_json_error_offset(tl_span text, const tl_problem *problem);

/* The bytes of a UTF-8 byte-order mark at the start of the text: 3 or 0. */
size_t tl_bom_size(tl_span text);

/* Nothing but white space, after a byte-order mark if there is one. */
bool tl_is_blank(tl_span text);

#endif
