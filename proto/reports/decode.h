/* The body of /v1/decode, and its answer. */
#ifndef PROTO_REPORTS_DECODE_H
#define PROTO_REPORTS_DECODE_H

#include "proto/wire/request_read.h"

/* Logs print a key in decimal or in hex, and it may take all 64 bits. */
bool tl_parse_tiling_key(const char *text, uint64_t *key);

bool tl_answer_decode(tl_span text, const tl_context *context, tl_buffer *out, tl_problem *problem);

#endif
