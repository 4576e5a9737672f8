/* Operators and chips as JSON, written from their schemas. */
#ifndef PROTO_WIRE_DESCRIBE_H
#define PROTO_WIRE_DESCRIBE_H

#include "proto/json/buffer.h"
#include "proto/wire/catalog.h"

/* {"ops":[...]}, and one operator's whole schema. */
void tl_write_ops(tl_buffer *out, bool with_schemas);
void tl_write_op(tl_buffer *out, const tl_op *op);

/* {"platforms":[...]}, and one chip with its compile info for each operator. */
void tl_write_chips(tl_buffer *out, const tl_catalog *catalog);
void tl_write_chip(tl_buffer *out, const tl_target *target);

#endif
