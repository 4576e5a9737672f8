/* A request back to JSON, for the cache export, the examples and the C client. */
#ifndef PROTO_WIRE_REQUEST_WRITE_H
#define PROTO_WIRE_REQUEST_WRITE_H

#include "proto/json/buffer.h"
#include <tiling/schema.h>

/* Any request that has an op, checked or not: a daemon refuses it just as tl_check does. */
void tl_write_request(tl_buffer *out, const tl_request *request);

/* The same for whoever sends it to choose the policy, and without the default format, ND. */
void tl_write_request_without_policy(tl_buffer *out, const tl_request *request);

/* A request that gets the task's answer. It has outputs only where they chose a variant. */
void tl_write_checked_request(tl_buffer *out, const tl_task *task);

/* The operator's example. */
void tl_write_example(tl_buffer *out, const char *key, const tl_op *op);

/* An item of a list: the tensor, or null for an absent one. */
void tl_write_tensor(tl_buffer *out, const tl_tensor *tensor);

/* The member "outputs". */
void tl_write_outputs(tl_buffer *out, const tl_request *request);

void tl_write_value(tl_buffer *out, const char *key, const tl_value *value);

#endif
