/* A plan as JSON. An answer is a function of its signature alone. */
#ifndef PROTO_WIRE_ANSWER_H
#define PROTO_WIRE_ANSWER_H

#include "proto/wire/request_read.h"

/* A part of an answer, counted from its opening brace. */
typedef struct {
    uint32_t at, size;
} tl_byte_range;

/* Where things lie in an answer, so that a cache needs to keep nothing twice. */
typedef struct {
    uint64_t id;
    uint32_t size;
    tl_byte_range signature;
    tl_byte_range fields; /* what ?fields=false leaves out; empty for a query */
} tl_answer_map;

/* Appends the whole answer. The map is void if the buffer has failed. */
tl_answer_map tl_write_answer(tl_buffer *out, const tl_task *task, const tl_plan *plan);

/* The same, for a caller that has the task's signature and its id at hand. */
tl_answer_map tl_write_signed_answer(tl_buffer *out, const tl_task *task, const tl_plan *plan,
                                     tl_span signature, uint64_t id);

/* Cuts `fields` out of the answer that ends the buffer. */
void tl_drop_fields(tl_buffer *out, const tl_answer_map *map);

/* Adds `explain` to the answer that ends the buffer. */
void tl_add_explanation(tl_buffer *out, const tl_task *task, const tl_plan *plan);

enum { TL_WITHOUT_FIELDS = 1, TL_WITH_EXPLANATION = 2 };

/* From a request's text to its answer, with no cache. `options` are the flags above. */
bool tl_answer_request(tl_span text, const tl_context *context, unsigned options, tl_buffer *out,
                       tl_problem *problem);

/* The members op, platform and family, with which every answer starts. */
void tl_write_op_and_chip(tl_buffer *out, const tl_request *request);

void tl_write_finding_ids(tl_buffer *out, const char *key, const tl_findings *findings);

/* The member audit_complete, which is written only where it is false. */
void tl_mark_incomplete_audit(tl_buffer *out, bool complete);

#endif
