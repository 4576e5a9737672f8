/* Tiling data as JSON, by the names of its layout. */
#ifndef PROTO_WIRE_FIELDS_WRITE_H
#define PROTO_WIRE_FIELDS_WRITE_H

#include "proto/json/buffer.h"
#include <tiling/diagnose.h>

/* An object of named fields, and one plain field of the struct at `data`. */
void tl_write_fields(tl_buffer *out, const char *key, const tl_layout *layout, const void *data);
void tl_write_field(tl_buffer *out, const char *key, const tl_field *field, const void *data);

/* Each plain field's name, offset, type and count. */
void tl_write_layout(tl_buffer *out, const char *key, const tl_layout *layout);

/* The member `differences`: the fields in which a dump differs from a plan, or else the key. */
void tl_write_differences(tl_buffer *out, uint64_t dumped_key, const tl_decoded *decoded,
                          const tl_plan *plan);

#endif
