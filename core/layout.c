#include "core/layout.h"

#include "core/text.h"

static const struct {
    const char *name;
    size_t size;
} TYPES[] = {
    [TL_FIELD_INT8] = {"int8", 1},     [TL_FIELD_UINT8] = {"uint8", 1},
    [TL_FIELD_INT16] = {"int16", 2},   [TL_FIELD_INT32] = {"int32", 4},
    [TL_FIELD_UINT32] = {"uint32", 4}, [TL_FIELD_INT64] = {"int64", 8},
    [TL_FIELD_UINT64] = {"uint64", 8}, [TL_FIELD_FLOAT32] = {"float32", 4},
    [TL_FIELD_STRUCT] = {"struct", 0},
};

const char *tl_field_type_name(tl_field_type type) {
    return TYPES[type].name;
}

size_t tl_field_type_size(tl_field_type type) {
    return TYPES[type].size;
}

tl_value tl_read_field(const tl_field *field, const unsigned char *data, int index) {
    return field->type == TL_FIELD_FLOAT32 ? tl_real(TL_LOAD(float, data + field->offset, index))
                                           : tl_integer(tl_load_integer(field, data, index));
}

bool tl_next_field(const tl_layout *layout, tl_field_cursor *cursor) {
    if (cursor->outer == layout->field_count) {
        return false;
    }
    const tl_field *outer = &layout->fields[cursor->outer];
    tl_text path = tl_text_in(cursor->path, sizeof cursor->path);
    if (outer->type != TL_FIELD_STRUCT) {
        cursor->field = *outer;
        cursor->outer++;
        TL_PRINT(&path, "{}", outer->name);
        return true;
    }
    cursor->field = outer->nested->fields[cursor->inner++];
    cursor->field.offset += outer->offset;
    TL_PRINT(&path, "{}.{}", outer->name, cursor->field.name);
    if (cursor->inner == outer->nested->field_count) {
        cursor->inner = 0;
        cursor->outer++;
    }
    return true;
}
