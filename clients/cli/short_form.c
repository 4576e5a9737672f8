/*
 * A request in words. tensor_word.h has the forms of an ENTRY.
 *
 *     ENTRY         the next input that has no name
 *     NAME=ENTRY    an input or an output
 *     NAME=VALUE    an attr, of the type that the schema gives it
 */
#include "clients/cli/request.h"
#include "clients/cli/tensor_word.h"
#include "clients/cli/typed_text.h"
#include "proto/json/json_write.h"
#include "proto/wire/spelling.h"
#include <math.h>
#include <stdlib.h>
#include <strings.h>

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

/* "true,false", bare or as Python prints a list or a tuple. */
static cJSON *parse_booleans(const char *text) {
    static const char BETWEEN[] = "[](), ";
    char *copy = allocated(strdup(text));
    cJSON *list = allocated(cJSON_CreateArray());
    for (char *word = strtok(copy, BETWEEN); word != NULL; word = strtok(NULL, BETWEEN)) {
        if (!cJSON_AddItemToArray(list, parse_boolean(word))) {
            cJSON_Delete(list);
            list = NULL;
            break;
        }
    }
    free(copy);
    return list;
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
        value = parse_values(text);
    } else if (value == NULL && strcmp(type, "list_bool") == 0) {
        value = parse_booleans(text);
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
        place_tensor(request, key, index, parse_entry(port, value));
    }
}

/* NULL for a word without a name. A later "=" is that of a tensor's stride. */
static const char *end_of_name(const char *word) {
    const char *mark = strpbrk(word, "=:");
    return mark != NULL && *mark == '=' ? mark : NULL;
}

void read_short_form(cJSON *request, const cJSON *schema, char **words, int count) {
    for (int i = 0; i < count; i++) {
        const char *equals = end_of_name(words[i]);
        if (equals != NULL) {
            char *name = allocated(strndup(words[i], (size_t)(equals - words[i])));
            read_named(request, schema, name, equals + 1);
            free(name);
        }
    }
    for (int i = 0, index = 0; i < count; i++) {
        if (end_of_name(words[i]) == NULL) {
            while (!is_free(request, "inputs", index)) {
                index++;
            }
            const cJSON *port = cJSON_GetArrayItem(tl_member(schema, "inputs"), index);
            place_tensor(request, "inputs", index, parse_entry(port, words[i]));
        }
    }
    leave_out_the_rest(tl_member(request, "inputs"));
    leave_out_the_rest(tl_member(request, "outputs"));
}

/* Inputs go by position up to the first that is left out or constant, and by name from there. */
static void put_entries(tl_buffer *out, const cJSON *schema, const char *key) {
    bool by_name = strcmp(key, "inputs") != 0;
    const cJSON *port = first_at(schema, key);
    for (const cJSON *entry = first_at(tl_member(schema, "example"), key);
         entry != NULL && port != NULL; entry = entry->next, port = port->next) {
        by_name = by_name || cJSON_IsNull(entry) || tl_member(entry, "const_value") != NULL;
        if (!cJSON_IsNull(entry)) {
            tl_putf(out, by_name ? " %s=" : " ", text_at(port, "name"));
            put_entry(out, port, entry);
        }
    }
}

void put_short_form(tl_buffer *out, const cJSON *schema) {
    const cJSON *example = tl_member(schema, "example");
    tl_put(out, text_at(example, "op"));
    if (tl_member(example, "platform") != NULL) {
        tl_putf(out, " -p %s", text_at(example, "platform"));
    }
    put_entries(out, schema, "inputs");
    put_entries(out, schema, "outputs");
    for (const cJSON *attr = first_at(example, "attrs"); attr != NULL; attr = attr->next) {
        tl_putf(out, " %s=", key_of(attr));
        if (cJSON_IsArray(attr)) {
            put_joined(out, attr, ",");
        } else {
            put_value(out, attr);
        }
    }
}
