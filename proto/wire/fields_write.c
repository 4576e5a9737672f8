#include "proto/wire/fields_write.h"

#include "core/base/layout.h"
#include "proto/json/digits.h"
#include "proto/json/json_write.h"

/* The room for a field's value, with its brackets and commas. A float takes the most. */
static size_t room_for(const tl_field *field) {
    return (size_t)(field->count + 1) * (TL_REAL_BYTES + 1);
}

static inline char *format_element(char *at, const tl_field *field, const void *data, int index) {
    switch (field->type) {
    case TL_FIELD_FLOAT32:
        return tl_format_float(at, (float)tl_read_field(field, data, index).real);
    case TL_FIELD_FLOAT64:
        return tl_format_double(at, tl_read_field(field, data, index).real);
    case TL_FIELD_UINT64:
        return tl_format_uint(at, (uint64_t)tl_load_integer(field, data, index));
    default:
        return tl_format_int(at, tl_load_integer(field, data, index));
    }
}

static inline char *format_value(char *at, const tl_field *field, const void *data) {
    if (field->count == 0) {
        return format_element(at, field, data, 0);
    }
    for (int i = 0; i < field->count; i++) {
        *at++ = i == 0 ? '[' : ',';
        at = format_element(at, field, data, i);
    }
    *at++ = ']';
    return at;
}

void tl_write_field(tl_buffer *out, const char *key, const tl_field *field, const void *data) {
    tl_json_key(out, key);
    if (tl_reserve(out, room_for(field))) {
        tl_extend_to(out, format_value(tl_end_of(out), field, data));
    }
}

static inline void write_plain_member(tl_buffer *out, bool is_first, const tl_field *field,
                                      const void *data) {
    if (!tl_reserve(out, sizeof ",\"\":" + field->name_length + room_for(field))) {
        return;
    }
    char *at = tl_end_of(out);
    *at = ',';
    at += !is_first;
    *at++ = '"';
    at = __builtin_mempcpy(at, field->name, field->name_length);
    *at++ = '"';
    *at++ = ':';
    tl_extend_to(out, format_value(at, field, data));
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the structs are nested */
void tl_write_fields(tl_buffer *out, const char *key, const tl_layout *layout, const void *data) {
    tl_json_object(out, key);
    for (int i = 0; i < layout->field_count; i++) {
        const tl_field *field = &layout->fields[i];
        const unsigned char *inner = (const unsigned char *)data + field->offset;
        if (field->type != TL_FIELD_STRUCT) {
            write_plain_member(out, i == 0, field, data);
        } else if (field->count == 0) {
            tl_write_fields(out, field->name, field->nested, inner);
        } else {
            tl_json_list(out, field->name);
            for (int item = 0; item < field->count; item++) {
                tl_write_fields(out, NULL, field->nested, inner + item * field->nested->size);
            }
            tl_json_end_list(out);
        }
    }
    tl_json_end_object(out);
}

void tl_write_layout(tl_buffer *out, const char *key, const tl_layout *layout) {
    tl_json_list(out, key);
    for (tl_field_cursor cursor = {0}; tl_next_field(layout, &cursor);) {
        tl_json_object(out, NULL);
        tl_json_text(out, "name", cursor.path);
        tl_json_uint(out, "offset", cursor.field.offset);
        tl_json_text(out, "type", tl_field_type_name(cursor.field.type));
        tl_json_int(out, "count", tl_max(cursor.field.count, 1));
        tl_json_end_object(out);
    }
    tl_json_end_list(out);
}

void tl_write_differences(tl_buffer *out, uint64_t dumped_key, const tl_decoded *decoded,
                          const tl_plan *plan) {
    tl_json_list(out, "differences");
    if (dumped_key != plan->tiling_key) {
        tl_json_object(out, NULL);
        tl_json_text(out, "field", "tiling_key");
        tl_json_uint(out, "dumped", dumped_key);
        tl_json_uint(out, "planned", plan->tiling_key);
        tl_json_end_object(out);
    } else {
        for (tl_field_cursor cursor = {0}; tl_next_difference(decoded, plan, &cursor);) {
            tl_json_object(out, NULL);
            tl_json_text(out, "field", cursor.path);
            tl_write_field(out, "dumped", &cursor.field, decoded->data);
            tl_write_field(out, "planned", &cursor.field, plan->data);
            tl_json_end_object(out);
        }
    }
    tl_json_end_list(out);
}
