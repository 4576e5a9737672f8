/*
 * Layout tables. A tiling struct has the vendor's field names and spells out its padding as
 * members, so that its bytes are the tiling data. The table takes types and offsets from it:
 *
 *     #define FIELD(name) TL_FIELD(angle_tiling, name)
 *     static const tl_field FIELDS[] = {FIELD(totalLength), FIELD(formerNum)};
 *     static const tl_layout LAYOUT = TL_LAYOUT(angle_tiling, FIELDS);
 */
#ifndef CORE_BASE_LAYOUT_H
#define CORE_BASE_LAYOUT_H

#include "core/base/arith.h"
#include <string.h>
#include <tiling/schema.h>

/* clang-format off */
#define TL_MEMBER(type, name) (((type *)0)->name)

#define TL_TYPE_OF(value) _Generic((value),                                                        \
    int8_t: TL_FIELD_INT8, uint8_t: TL_FIELD_UINT8, int16_t: TL_FIELD_INT16,                       \
    uint16_t: TL_FIELD_UINT16, int32_t: TL_FIELD_INT32, uint32_t: TL_FIELD_UINT32,                 \
    int64_t: TL_FIELD_INT64, uint64_t: TL_FIELD_UINT64, float: TL_FIELD_FLOAT32)

#define TL_ANY_FIELD(type, name, field_type, count, layout)                                        \
    {#name, field_type, offsetof(type, name), count, layout, sizeof #name - 1}

#define TL_FIELD(type, name) TL_ANY_FIELD(type, name, TL_TYPE_OF(TL_MEMBER(type, name)), 0, NULL)

#define TL_ARRAY_FIELD(type, name)                                                                 \
    TL_ANY_FIELD(type, name, TL_TYPE_OF(TL_MEMBER(type, name)[0]),                                 \
                 TL_COUNT(TL_MEMBER(type, name)), NULL)

#define TL_STRUCT_FIELD(type, name, layout) TL_ANY_FIELD(type, name, TL_FIELD_STRUCT, 0, layout)

#define TL_LAYOUT(type, fields) {sizeof(type), TL_COUNT(fields), fields}
/* clang-format on */

/* The bytes of all its elements. */
size_t tl_field_size(const tl_field *field);

/* Element `index` of an array that may lie at any address. */
#define TL_LOAD(type, bytes, index)                                                                \
    (*(type *)memcpy(&(type){0}, (bytes) + (size_t)(index) * sizeof(type), sizeof(type)))

/* tl_read_field for an integer. It is inline, since an answer has up to 170. */
static inline int64_t tl_load_integer(const tl_field *field, const unsigned char *data, int index) {
    const unsigned char *bytes = data + field->offset;
    switch (field->type) {
    case TL_FIELD_INT8:
        return TL_LOAD(int8_t, bytes, index);
    case TL_FIELD_UINT8:
        return TL_LOAD(uint8_t, bytes, index);
    case TL_FIELD_INT16:
        return TL_LOAD(int16_t, bytes, index);
    case TL_FIELD_UINT16:
        return TL_LOAD(uint16_t, bytes, index);
    case TL_FIELD_INT32:
        return TL_LOAD(int32_t, bytes, index);
    case TL_FIELD_UINT32:
        return TL_LOAD(uint32_t, bytes, index);
    default:
        return TL_LOAD(int64_t, bytes, index);
    }
}

#endif
