#include "proto/fields_write.h"

#include "core/layout.h"
#include "proto/digits.h"
#include "proto/json_write.h"

/* No type takes more text for each of its bytes than int8 does, with "-128,". */
enum { TEXT_PER_BYTE = 5, FRAME_BYTES = sizeof(tl_name) + sizeof "\"\":[]," };

/* For a struct or an array of this size, with the slack that a number's writer may use. */
static size_t room_for(size_t bytes, int field_count) {
    return bytes * TEXT_PER_BYTE + (size_t)field_count * FRAME_BYTES + TL_REAL_BYTES;
}

static inline char *format_element(char *at, const tl_field *field, const void *data, int index) {
    if (field->type == TL_FIELD_INT64) { /* the most common, which is spared the switch */
        return tl_format_int(at, tl_load_integer(field, data, index));
    }
    if (field->type == TL_FIELD_FLOAT32) {
        return tl_format_float(at, (float)tl_read_field(field, data, index).real);
    }
    int64_t value = tl_load_integer(field, data, index);
    return field->type == TL_FIELD_UINT64 ? tl_format_uint(at, (uint64_t)value)
                                          : tl_format_int(at, value);
}

/* Inlined, this loop would take the registers of the one over the fields. */
__attribute__((noinline)) static char *format_array(char *at, const tl_field *field,
                                                    const void *data) {
    const tl_field own = *field; /* which, as the compiler can now tell, no write changes */
    *at++ = '[';
    for (int i = 0; i < own.count; i++) {
        at = format_element(at, &own, data, i);
        *at++ = ',';
    }
    at[-1] = ']';
    return at;
}

static inline char *format_value(char *at, const tl_field *field, const void *data) {
    return field->count == 0 ? format_element(at, field, data, 0) : format_array(at, field, data);
}

static char *format_key(char *at, const tl_field *field) {
    *at++ = '"';
    at = tl_copy_name(at, tl_field_name(field));
    *at++ = '"';
    *at++ = ':';
    return at;
}

void tl_write_field(tl_buffer *out, const char *key, const tl_field *field, const void *data) {
    size_t bytes = tl_field_type_size(field->type) * (size_t)tl_max(field->count, 1);
    tl_json_key(out, key);
    if (tl_reserve(out, room_for(bytes, 1))) {
        tl_extend_to(out, format_value(tl_end_of(out), field, data));
    }
}

/* Writes the members from `first` up to the next nested struct, and returns where it stopped. */
static int write_plain_members(tl_buffer *out, const tl_layout *layout, int first,
                               const unsigned char *data) {
    const tl_field *field = layout->fields + first;
    const tl_field *end = layout->fields + layout->field_count;
    tl_json_key(out, NULL);
    if (!tl_reserve(out, room_for(layout->size, layout->field_count))) {
        return layout->field_count;
    }
    char *at = tl_end_of(out);
    do {
        at = format_value(format_key(at, field), field, data);
        *at++ = ',';
    } while (++field < end && field->type != TL_FIELD_STRUCT);
    tl_extend_to(out, at - 1);
    return (int)(field - layout->fields);
}

void tl_write_fields(tl_buffer *out, const char *key, const tl_layout *layout, const void *data) {
    tl_json_object(out, key);
    for (int next = 0; next < layout->field_count;) {
        const tl_field *field = &layout->fields[next];
        if (field->type == TL_FIELD_STRUCT) {
            tl_json_object(out, field->name);
            write_plain_members(out, field->nested, 0, (const unsigned char *)data + field->offset);
            tl_json_end_object(out);
            next++;
        } else {
            next = write_plain_members(out, layout, next, data);
        }
    }
    tl_json_end_object(out);
}
