#include "clients/cli/tensor_word.h"

#include "clients/cli/terminal.h"
#include "clients/cli/typed_text.h"
#include "core/base/arith.h"
#include "proto/wire/spelling.h"
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

/* FRACTAL_NZ stores [..., rows, columns] as [..., columns / width, rows / 16, 16, width]. */
enum { FRACTAL_ROWS = 16, FRACTAL_ROW_BITS = 256, LEAST_STORED_RANK = 4 };

static bool has(const cJSON *object, const char *key) {
    return cJSON_IsTrue(tl_member(object, key));
}

static bool is_nz_weight(const cJSON *port, const cJSON *tensor) {
    return has(port, "reads_ori_shape") &&
           tl_format_by_spelling(text_at(tensor, "format")) == TL_FRACTAL_NZ;
}

static cJSON *new_tensor(const char *dtype, cJSON *shape) {
    cJSON *tensor = allocated(cJSON_CreateObject());
    set_member(tensor, "shape", shape);
    set_member(tensor, "dtype", cJSON_CreateString(dtype));
    return tensor;
}

static int64_t dim_at(const cJSON *shape, int axis) {
    int64_t dim = 0;
    parse_integer(text_in(cJSON_GetArrayItem(shape, axis)), &dim);
    return dim;
}

/* No stored shape has 2 or 3 dims, so such a shape is the logical one, and moves to ori_shape. */
static void store_in_fractals(cJSON *tensor, const char *text) {
    const cJSON *logical = tl_member(tensor, "shape");
    int rank = cJSON_GetArraySize(logical);
    tl_dtype dtype = tl_dtype_by_spelling(text_at(tensor, "dtype"));
    if (rank < 2 || rank >= LEAST_STORED_RANK || dtype == TL_OTHER_DTYPE) {
        return;
    }
    int64_t rows = dim_at(logical, rank - 2);
    int64_t columns = dim_at(logical, rank - 1);
    if (rows < 0 || columns < 0 || dim_at(logical, 0) < 0) {
        stop(EXIT_USAGE,
             "\"%.64s\" has a dynamic dim, but the logical shape of an NZ weight must be known; "
             "to sweep it, give the shape as it is stored",
             text);
    }
    int64_t width = FRACTAL_ROW_BITS / tl_dtype_bits(dtype);
    const int64_t dims[] = {dim_at(logical, 0), tl_ceil_div(columns, width),
                            tl_ceil_div(rows, FRACTAL_ROWS), FRACTAL_ROWS, width};
    cJSON *stored = allocated(cJSON_CreateArray());
    for (int axis = rank == 2 ? 1 : 0; axis < TL_COUNT(dims); axis++) {
        cJSON_AddItemToArray(stored, new_integer(dims[axis]));
    }
    set_member(tensor, "ori_shape", cJSON_DetachItemFromObject(tensor, "shape"));
    set_member(tensor, "shape", stored);
}

static bool read_suffix(cJSON *tensor, const char *suffix) {
    const char *dims = tl_skip_prefix(suffix, "stride=");
    const char *key = dims == suffix ? "format" : "stride";
    if (tl_member(tensor, key) != NULL || strchr(dims, '=') != NULL || *dims == '\0') {
        return false;
    }
    if (dims == suffix) {
        set_member(tensor, key,
                   cJSON_CreateString(tl_same_name(suffix, "NZ") ? "FRACTAL_NZ" : suffix));
        return true;
    }
    cJSON *stride = parse_dims(dims);
    if (stride != NULL) {
        set_member(tensor, "is_view", cJSON_CreateTrue());
        set_member(tensor, key, stride);
    }
    return stride != NULL;
}

static cJSON *parse_tensor(const cJSON *port, const char *text) {
    char *copy = allocated(strdup(text));
    char *rest = copy;
    const char *dtype = strsep(&rest, ":");
    const char *dims = strsep(&rest, ":");
    cJSON *shape = dims == NULL || *dims == '\0' ? NULL : parse_dims(dims);
    cJSON *tensor =
        shape != NULL && isalpha((unsigned char)*dtype) ? new_tensor(dtype, shape) : NULL;
    while (tensor == NULL || rest != NULL) {
        if (tensor == NULL || !read_suffix(tensor, strsep(&rest, ":"))) {
            stop(EXIT_USAGE,
                 "\"%.64s\" is not a tensor, which is DTYPE:DIMS, as in float16:4096x5120, and "
                 "then perhaps :FORMAT or :stride=DIMS; a scalar's dims are []",
                 text);
        }
    }
    free(copy);
    if (is_nz_weight(port, tensor)) {
        store_in_fractals(tensor, text);
    }
    return tensor;
}

static cJSON *parse_list(const cJSON *port, const char *text) {
    char *copy = allocated(strdup(text));
    cJSON *list = allocated(cJSON_CreateArray());
    for (char *rest = copy; rest != NULL;) {
        cJSON_AddItemToArray(list, parse_tensor(port, strsep(&rest, "+")));
    }
    free(copy);
    return list;
}

static const char *constant_dtype(const cJSON *port) {
    return lists(tl_member(port, "dtypes"), "int64") ? "int64" : text_in(first_at(port, "dtypes"));
}

static cJSON *parse_constant(const cJSON *port, const char *text) {
    cJSON *values = parse_values(text);
    if (values == NULL) {
        stop(EXIT_USAGE,
             "%s is \"%.64s\", but it is a constant, so give its values, as in %s=1,0; 7*3 stands "
             "for 7,7,7",
             text_at(port, "name"), text, text_at(port, "name"));
    }
    cJSON *shape = allocated(cJSON_CreateArray());
    cJSON_AddItemToArray(shape, new_integer(cJSON_GetArraySize(values)));
    cJSON *tensor = new_tensor(constant_dtype(port), shape);
    set_member(tensor, "const_value", values);
    return tensor;
}

cJSON *parse_entry(const cJSON *port, const char *text) {
    if (strcmp(text, "-") == 0 || strcasecmp(text, "none") == 0 || strcmp(text, "null") == 0) {
        return allocated(cJSON_CreateNull());
    }
    if (has(port, "constant")) {
        return parse_constant(port, text);
    }
    return strchr(text, '+') != NULL ? parse_list(port, text) : parse_tensor(port, text);
}

void put_joined(tl_buffer *out, const cJSON *list, const char *separator) {
    tl_put(out, list == NULL || list->child == NULL ? "[]" : "");
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, list) {
        put_value(out, item);
        tl_put(out, item->next == NULL ? "" : separator);
    }
}

void put_tensor(tl_buffer *out, const cJSON *tensor) {
    if (!cJSON_IsObject(tensor)) {
        tl_put(out, "-");
        return;
    }
    tl_putf(out, "%s:", text_at(tensor, "dtype"));
    put_joined(out, tl_member(tensor, "shape"), "x");
    if (strcmp(text_at(tensor, "format"), "ND") != 0) {
        tl_putf(out, ":%s", text_at(tensor, "format"));
    }
    if (tl_member(tensor, "stride") != NULL) {
        tl_put(out, ":stride=");
        put_joined(out, tl_member(tensor, "stride"), "x");
    }
}

static void put_member(tl_buffer *out, const cJSON *port, const cJSON *tensor) {
    const cJSON *stored = tl_member(tensor, "shape");
    int batch_rank = cJSON_GetArraySize(stored) - LEAST_STORED_RANK;
    if (!is_nz_weight(port, tensor) || batch_rank < 0 || batch_rank > 1) {
        put_tensor(out, tensor);
        return;
    }
    tl_putf(out, "%s:", text_at(tensor, "dtype"));
    if (tl_member(tensor, "ori_shape") != NULL) {
        put_joined(out, tl_member(tensor, "ori_shape"), "x");
    } else {
        if (batch_rank == 1) {
            tl_putf(out, "%" PRId64 "x", dim_at(stored, 0));
        }
        tl_putf(out, "%" PRIu64 "x%" PRIu64,
                (uint64_t)dim_at(stored, batch_rank + 1) * FRACTAL_ROWS,
                (uint64_t)dim_at(stored, batch_rank) * (uint64_t)dim_at(stored, batch_rank + 3));
    }
    tl_put(out, ":NZ");
}

void put_entry(tl_buffer *out, const cJSON *port, const cJSON *entry) {
    if (tl_member(entry, "const_value") != NULL) {
        put_joined(out, tl_member(entry, "const_value"), ",");
    } else if (cJSON_IsArray(entry)) {
        for (const cJSON *member = entry->child; member != NULL; member = member->next) {
            put_member(out, port, member);
            tl_put(out, member->next == NULL ? "" : "+");
        }
    } else {
        put_member(out, port, entry);
    }
}
