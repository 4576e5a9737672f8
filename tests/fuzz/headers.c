/* Any text, as a header. A layout's fields must lie within it, in order, and give JSON. */
#include "core/base/layout.h"
#include "proto/reports/header/header.h"
#include "proto/wire/fields_write.h"
#include "support.h"
#include <stdlib.h>

static void must_be_sound_layout(const tl_layout *layout) {
    size_t end = 0;
    int count = 0;
    for (tl_field_cursor cursor = {0}; tl_next_field(layout, &cursor); count++) {
        assert(cursor.field.offset >= end);
        end = cursor.field.offset + tl_field_size(&cursor.field);
    }
    assert(count > 0 && count <= TL_MAX_STRUCT_FIELDS);
    assert(end <= layout->size && layout->size <= TL_MAX_STRUCT_BYTES);
    void *zeros = calloc(1, layout->size);
    tl_buffer out = {0};
    tl_write_fields(&out, NULL, layout, zeros);
    must_be_json(&out);
    tl_free_buffer(&out);
    free(zeros);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tl_span text = copy_text(data, size);
    tl_struct found = {0};
    tl_problem problem = {0};
    if (tl_read_struct(text.data, size % 8 == 0 ? "optiling::Split" : NULL, &found, &problem)) {
        must_be_sound_layout(found.layout);
    } else {
        must_be_sound_problem(&problem, NULL);
    }
    tl_free_struct(&found);
    free_text(text);
    return 0;
}
