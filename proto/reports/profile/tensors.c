#include "proto/reports/profile/tensors.h"

#include "proto/json/json_write.h"
#include "proto/wire/request_write.h"
#include "proto/wire/spelling.h"
#include <ctype.h>
#include <stdlib.h>

static const char BLANKS[] = " \t\n";

tl_tensor_cells tl_tensors_in(const char *cells) {
    tl_tensor_cells lists = {cells, tl_skip_cells(cells, 1), tl_skip_cells(cells, 2), false};
    bool has_none = tl_same_name(lists.shapes, "N/A") || tl_same_name(lists.dtypes, "N/A") ||
                    tl_same_name(lists.formats, "N/A") ||
                    (*lists.shapes == '\0' && *lists.dtypes == '\0');
    return has_none ? (tl_tensor_cells){0} : lists;
}

/* Moves past the semicolon that must be at `at`, unless the list ends there. */
static bool end_entry(const char **list, const char *at) {
    at += strspn(at, BLANKS);
    *list = *at == ';' ? at + 1 : NULL;
    return *at == ';' || *at == '\0';
}

/* The profiler keeps 8 dims of 32 bits each. */
static bool read_shape(const char **list, tl_tensor *tensor) {
    const char *at = *list + strspn(*list, BLANKS);
    for (bool more = *at != ';' && *at != '\0'; more; at += more) {
        char *end = NULL;
        int64_t dim = strtoll(at, &end, 10);
        if (end == at || tensor->rank == TL_MAX_RANK || dim < INT32_MIN || dim > UINT32_MAX) {
            return false;
        }
        tensor->shape[tensor->rank++] = dim;
        at = end + strspn(end, BLANKS);
        more = *at == ',';
    }
    return end_entry(list, at);
}

/* The second set of dtype codes has names that end in "_". */
static bool read_name(const char **list, char name[TL_MAX_NAME]) {
    const char *at = *list + strspn(*list, BLANKS);
    size_t size = 0;
    for (; size + 1 < TL_MAX_NAME && (isalnum((unsigned char)*at) || *at == '_' || *at == ':');) {
        name[size++] = *at++;
    }
    name[size - (size > 1 && name[size - 1] == '_')] = '\0';
    return size > 0 && end_entry(list, at);
}

bool tl_next_recorded_tensor(tl_tensor_cells *cells, tl_recorded_tensor *recorded) {
    int left = (cells->shapes != NULL) + (cells->dtypes != NULL) + (cells->formats != NULL);
    tl_tensor *tensor = &recorded->tensor;
    *tensor = (tl_tensor){0};
    if (left < 3 || !read_shape(&cells->shapes, tensor) ||
        !read_name(&cells->dtypes, recorded->dtype) ||
        !read_name(&cells->formats, recorded->format)) {
        cells->is_damaged = left > 0;
        return false;
    }
    if (!tl_same_name(tl_skip_prefix(recorded->dtype, "DT_"), "UNDEFINED")) {
        tensor->dtype = tl_dtype_by_spelling(recorded->dtype);
        tensor->format = tl_format_by_spelling(recorded->format);
        tensor->other_dtype = recorded->dtype;
        tensor->other_format = tl_skip_prefix(recorded->format, "FORMAT_");
    }
    return true;
}

int tl_count_recorded_tensors(const char *cells) {
    tl_tensor_cells lists = tl_tensors_in(cells);
    int count = 0;
    for (tl_recorded_tensor each; tl_next_recorded_tensor(&lists, &each);) {
        count++;
    }
    return lists.is_damaged ? -1 : count;
}

void tl_write_recorded_tensors(tl_buffer *out, const char *key, const char *cells) {
    tl_tensor_cells lists = tl_tensors_in(cells);
    tl_json_list(out, key);
    for (tl_recorded_tensor each; tl_next_recorded_tensor(&lists, &each);) {
        tl_write_tensor(out, &each.tensor);
    }
    tl_json_end_list(out);
}
