/*
 * A request in words:
 *
 *     float16:4096x5120[:FORMAT]   the next input that has no name; "-" leaves one out
 *     NAME=float16:5120            an input or an output
 *     NAME=1,0                     a constant input
 *     NAME=VALUE                   an attr, of the type that the schema gives it
 */
#include "clients/cli/request.h"
#include "clients/cli/typed_text.h"
#include "proto/json/json_write.h"
#include "proto/wire/spelling.h"
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

static cJSON *new_tensor(const char *dtype, cJSON *shape) {
    cJSON *tensor = allocated(cJSON_CreateObject());
    set_member(tensor, "shape", shape);
    set_member(tensor, "dtype", cJSON_CreateString(dtype));
    return tensor;
}

static cJSON *parse_tensor(const char *text) {
    if (strcmp(text, "-") == 0 || strcasecmp(text, "none") == 0 || strcmp(text, "null") == 0) {
        return allocated(cJSON_CreateNull());
    }
    char *copy = allocated(strdup(text));
    char *format = copy;
    const char *dtype = strsep(&format, ":");
    const char *dims = strsep(&format, ":");
    cJSON *shape = dims == NULL || *dims == '\0' ? NULL : parse_dims(dims);
    if (shape == NULL || !isalpha((unsigned char)*dtype)) {
        stop(EXIT_USAGE,
             "\"%.64s\" is not a tensor, which is DTYPE:DIMS or DTYPE:DIMS:FORMAT, as in "
             "float16:4096x5120; a scalar's dims are []",
             text);
    }
    cJSON *tensor = new_tensor(dtype, shape);
    if (format != NULL) {
        set_member(tensor, "format", cJSON_CreateString(format));
    }
    free(copy);
    return tensor;
}

static cJSON *parse_input(const cJSON *port, const char *text) {
    if (!cJSON_IsTrue(tl_member(port, "constant"))) {
        return parse_tensor(text);
    }
    cJSON *values = parse_integers(text);
    if (values == NULL) {
        stop(EXIT_USAGE, "%s is \"%.64s\", but it is a constant, so give its values, as in %s=1,0",
             text_at(port, "name"), text, text_at(port, "name"));
    }
    cJSON *shape = allocated(cJSON_CreateArray());
    cJSON_AddItemToArray(shape, new_integer(cJSON_GetArraySize(values)));
    cJSON *tensor = new_tensor("int64", shape);
    set_member(tensor, "const_value", values);
    return tensor;
}

/* A label that is a dtype has all the spellings of one, such as torch.int8. */
static bool spells(const char *text, const char *label) {
    tl_dtype dtype = tl_dtype_by_spelling(text);
    return strcasecmp(label, text) == 0 ||
           (dtype != TL_OTHER_DTYPE && dtype == tl_dtype_by_spelling(label));
}

/* The value that has this label, or that is this word in another letter case. */
static cJSON *parse_choice(const cJSON *attr, const char *text) {
    const cJSON *value = first_at(attr, "values");
    const cJSON *label = first_at(attr, "labels") == NULL ? value : first_at(attr, "labels");
    while (value != NULL && label != NULL && !spells(text, text_in(label))) {
        value = value->next;
        label = label->next;
    }
    return cJSON_Duplicate(value, false);
}

static cJSON *parse_boolean(const char *text) {
    bool truth = strcasecmp(text, "true") == 0 || strcmp(text, "1") == 0;
    bool known = truth || strcasecmp(text, "false") == 0 || strcmp(text, "0") == 0;
    return known ? cJSON_CreateBool(truth) : NULL;
}

static cJSON *parse_number(const char *text) {
    int64_t integer = 0;
    if (parse_integer(text, &integer)) {
        return new_integer(integer);
    }
    char *end = NULL;
    double real = strtod(text, &end);
    if (end == text || *end != '\0' || !isfinite(real) || strpbrk(text, "xX") != NULL) {
        return NULL;
    }
    tl_buffer digits = {0};
    tl_json_double(&digits, NULL, real);
    cJSON *number = cJSON_CreateRaw(text_of(&digits));
    tl_free_buffer(&digits);
    return number;
}

/* What does not fit the attr goes as a string, and the refusal then says what would. */
static cJSON *parse_attr(const cJSON *attr, const char *text) {
    const char *type = text_at(attr, "type");
    cJSON *value = parse_choice(attr, text);
    if (value == NULL && strcmp(type, "bool") == 0) {
        value = parse_boolean(text);
    } else if (value == NULL && (strcmp(type, "int") == 0 || strcmp(type, "float") == 0)) {
        value = parse_number(text);
    } else if (value == NULL && strcmp(type, "list_int") == 0) {
        value = parse_integers(text);
    }
    return value != NULL ? value : allocated(cJSON_CreateString(text));
}

/* The row of the schema's list `key` that has this name, and its position. */
static const cJSON *find_row(const cJSON *schema, const char *key, const char *name, int *index) {
    const cJSON *row = first_at(schema, key);
    for (*index = 0; row != NULL && strcmp(text_at(row, "name"), name) != 0; ++*index) {
        row = row->next;
    }
    return row;
}

static cJSON *member_or_new(cJSON *request, const char *key, cJSON *(*create)(void)) {
    if (tl_member(request, key) == NULL) {
        set_member(request, key, create());
    }
    return tl_member(request, key);
}

/* A position that no word has filled yet holds `false`. */
static bool is_free(const cJSON *request, const char *key, int index) {
    const cJSON *slot = cJSON_GetArrayItem(tl_member(request, key), index);
    return slot == NULL || cJSON_IsFalse(slot);
}

static void place_tensor(cJSON *request, const char *key, int index, cJSON *tensor) {
    cJSON *list = member_or_new(request, key, cJSON_CreateArray);
    while (cJSON_GetArraySize(list) <= index) {
        cJSON_AddItemToArray(list, allocated(cJSON_CreateFalse()));
    }
    cJSON_ReplaceItemInArray(list, index, tensor);
}

static void leave_out_the_rest(cJSON *list) {
    cJSON *slot = NULL;
    cJSON_ArrayForEach (slot, list) {
        slot->type = cJSON_IsFalse(slot) ? cJSON_NULL : slot->type;
    }
}

static _Noreturn void refuse_name(const cJSON *schema, const char *name) {
    static const char *const LISTS[] = {"inputs", "outputs", "attrs"};
    tl_buffer names = {0};
    for (size_t i = 0; i < sizeof LISTS / sizeof *LISTS; i++) {
        for (const cJSON *row = first_at(schema, LISTS[i]); row != NULL; row = row->next) {
            tl_putf(&names, "%s%s", names.size == 0 ? "" : ", ", text_at(row, "name"));
        }
    }
    stop(EXIT_USAGE, "%s has no input, output or attr \"%.64s\"; it has %s",
         text_at(schema, "name"), name, text_of(&names));
}

static void read_named(cJSON *request, const cJSON *schema, const char *name, const char *value) {
    int index = 0;
    const cJSON *attr = find_row(schema, "attrs", name, &index);
    const char *key = find_row(schema, "inputs", name, &index) != NULL ? "inputs" : "outputs";
    const cJSON *port = find_row(schema, key, name, &index);
    if (port == NULL && attr == NULL && strpbrk(value, ":,") != NULL) {
        refuse_name(schema, name);
    }
    if (port == NULL ? tl_member(tl_member(request, "attrs"), name) != NULL
                     : !is_free(request, key, index)) {
        stop(EXIT_USAGE, "%.64s is given twice", name);
    }
    if (port == NULL) { /* for an unknown attr, the refusal suggests the nearest */
        set_member(member_or_new(request, "attrs", cJSON_CreateObject), name,
                   parse_attr(attr, value));
    } else {
        place_tensor(request, key, index, parse_input(port, value));
    }
}

void read_short_form(cJSON *request, const cJSON *schema, char **words, int count) {
    for (int i = 0; i < count; i++) {
        const char *equals = strchr(words[i], '=');
        if (equals != NULL) {
            char *name = allocated(strndup(words[i], (size_t)(equals - words[i])));
            read_named(request, schema, name, equals + 1);
            free(name);
        }
    }
    for (int i = 0, index = 0; i < count; i++) {
        if (strchr(words[i], '=') == NULL) {
            while (!is_free(request, "inputs", index)) {
                index++;
            }
            const cJSON *port = cJSON_GetArrayItem(tl_member(schema, "inputs"), index);
            place_tensor(request, "inputs", index, parse_input(port, words[i]));
        }
    }
    leave_out_the_rest(tl_member(request, "inputs"));
    leave_out_the_rest(tl_member(request, "outputs"));
}

static void put_joined(tl_buffer *out, const cJSON *list, const char *separator) {
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, list) {
        tl_putf(out, "%s%s", text_in(item), item->next == NULL ? "" : separator);
    }
}

void put_tensor(tl_buffer *out, const cJSON *tensor) {
    if (!cJSON_IsObject(tensor)) {
        tl_put(out, "-");
        return;
    }
    tl_putf(out, "%s:%s", text_at(tensor, "dtype"), first_at(tensor, "shape") == NULL ? "[]" : "");
    put_joined(out, tl_member(tensor, "shape"), "x");
    if (strcmp(text_at(tensor, "format"), "ND") != 0) {
        tl_putf(out, ":%s", text_at(tensor, "format"));
    }
}

void put_short_form(tl_buffer *out, const cJSON *schema) {
    const cJSON *example = tl_member(schema, "example");
    tl_put(out, text_at(example, "op"));
    if (tl_member(example, "platform") != NULL) {
        tl_putf(out, " -p %s", text_at(example, "platform"));
    }
    const cJSON *port = first_at(schema, "inputs");
    for (const cJSON *tensor = first_at(example, "inputs"); tensor != NULL && port != NULL;
         tensor = tensor->next, port = port->next) {
        tl_put(out, " ");
        if (tl_member(tensor, "const_value") != NULL) {
            tl_putf(out, "%s=", text_at(port, "name"));
            put_joined(out, tl_member(tensor, "const_value"), ",");
        } else {
            put_tensor(out, tensor);
        }
    }
    for (const cJSON *attr = first_at(example, "attrs"); attr != NULL; attr = attr->next) {
        tl_putf(out, " %s=", key_of(attr));
        if (cJSON_IsArray(attr)) {
            put_joined(out, attr, ",");
        } else {
            put_value(out, attr);
        }
    }
}
