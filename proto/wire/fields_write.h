/* Tiling data as JSON, by the names of its layout. */
#ifndef PROTO_WIRE_FIELDS_WRITE_H
#define PROTO_WIRE_FIELDS_WRITE_H

#include "proto/json/buffer.h"
#include <tiling/schema.h>

/* An object of named fields, and one plain field of the struct at `data`. */
void tl_write_fields(tl_buffer *out, const char *key, const tl_layout *layout, const void *data);
void tl_write_field(tl_buffer *out, const char *key, const tl_field *field, const void *data);

#endif
