/* A body that works for each POST route, made from the example of the first operator. */
#ifndef PROTO_WIRE_EXAMPLES_H
#define PROTO_WIRE_EXAMPLES_H

#include "proto/json/buffer.h"

void tl_write_tile_example(tl_buffer *out);
void tl_write_batch_example(tl_buffer *out);
void tl_write_decode_example(tl_buffer *out);
void tl_write_sweep_example(tl_buffer *out);

#endif
