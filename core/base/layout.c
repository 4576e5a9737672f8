#include "core/base/layout.h"

#include "core/base/text.h"

static const struct {
    const char *name;
    size_t size;
} TYPES[] = {
    [TL_FIELD_INT8] = {"int8", 1},     [TL_FIELD_UINT8] = {"uint8", 1},
    [TL_FIELD_INT16] = {"int16", 2},   [TL_FIELD_INT32] = {"int32", 4},
    [TL_FIELD_UINT32] = {"uint32", 4}, [TL_FIELD_INT64] = {"int64", 8},
    [TL_FIELD_UINT64] = {"uint64", 8}, [TL_FIELD_FLOAT32] = {"float32", 4},
    [TL_FIELD_UINT16] = {"uint16", 2}, [TL_FIELD_FLOAT64] = {"float64", 8},
    [TL_FIELD_STRUCT] = {"struct", 0},
};

const char *tl_field_type_name(tl_field_type type) {
    return TYPES[type].name;
}

size_t tl_field_type_size(tl_field_type type) {
    return TYPES[type].size;
}

size_t tl_field_size(const tl_field *field) {
    size_t each = field->type == TL_FIELD_STRUCT ? field->nested->size : TYPES[field->type].size;
    return each * (size_t)tl_max(field->count, 1);
}

tl_value tl_read_field(const tl_field *field, const unsigned char *data, int index) {
    switch (field->type) {
    case TL_FIELD_FLOAT32:
        return tl_real(TL_LOAD(float, data + field->offset, index));
    case TL_FIELD_FLOAT64:
        return tl_real(TL_LOAD(double, data + field->offset, index));
    default:
        return tl_integer(tl_load_integer(field, data, index));
    }
}

/* The first field that ends after `offset`, or NULL. */
static const tl_field *field_from(const tl_layout *layout, size_t offset) {
    int low = 0;
    int high = layout->field_count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        const tl_field *field = &layout->fields[middle];
        if (field->offset + tl_field_size(field) > offset) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low < layout->field_count ? &layout->fields[low] : NULL;
}

/*
 * Descends to the field at the cursor's offset, and moves the cursor past it. If only padding is
 * left of a struct, it moves past that struct instead, and is false. So a cursor needs no stack.
 */
static bool descend(const tl_layout *layout, tl_field_cursor *cursor) {
    tl_text path = tl_text_in(cursor->path, sizeof cursor->path);
    for (size_t start = 0;;) {
        const tl_field *field = field_from(layout, cursor->offset - start);
        if (field == NULL) {
            cursor->offset = start + layout->size;
            return false;
        }
        start += field->offset;
        TL_PRINT(&path, "{}", field->name);
        if (field->type != TL_FIELD_STRUCT) {
            cursor->field = *field;
            cursor->field.offset = start;
            cursor->offset = start + tl_field_size(field);
            return true;
        }
        layout = field->nested;
        cursor->offset = cursor->offset > start ? cursor->offset : start;
        if (field->count > 0) {
            size_t index = (cursor->offset - start) / layout->size;
            start += index * layout->size;
            TL_PRINT(&path, "[{}]", index);
        }
        TL_PRINT(&path, ".");
    }
}

bool tl_next_field(const tl_layout *layout, tl_field_cursor *cursor) {
    while (cursor->offset < layout->size) {
        if (descend(layout, cursor)) {
            return true;
        }
    }
    return false;
}
