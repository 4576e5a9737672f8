#include "clients/cli/document.h"

#include "clients/cli/terminal.h"
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

const char *text_in(const cJSON *value) {
    return value == NULL || value->valuestring == NULL ? "" : value->valuestring;
}

const char *text_at(const cJSON *object, const char *key) {
    return text_in(tl_member(object, key));
}

double number_at(const cJSON *object, const char *key) {
    const cJSON *value = tl_member(object, key);
    return value == NULL ? 0 : value->valuedouble;
}

const char *key_of(const cJSON *value) {
    return value->string == NULL ? "" : value->string;
}

const cJSON *first_at(const cJSON *object, const char *key) {
    const cJSON *value = tl_member(object, key);
    return value == NULL ? NULL : value->child;
}

bool lists(const cJSON *list, const char *text) {
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, list) {
        if (strcmp(text_in(item), text) == 0) {
            return true;
        }
    }
    return false;
}

void put_json(tl_buffer *out, const cJSON *value) {
    char *text = allocated(cJSON_PrintUnformatted(value));
    tl_put(out, text);
    cJSON_free(text);
}

static void put_item(tl_buffer *out, const cJSON *item) {
    const cJSON *shown = tl_member(item, "id") == NULL ? item : tl_member(item, "id");
    if (shown->valuestring != NULL) {
        tl_put(out, shown->valuestring);
    } else if (!cJSON_IsNull(shown)) {
        put_json(out, shown);
    }
}

void put_value(tl_buffer *out, const cJSON *value) {
    if (value == NULL) {
        return;
    }
    if (!cJSON_IsArray(value)) {
        put_item(out, value);
        return;
    }
    for (const cJSON *item = value->child; item != NULL; item = item->next) {
        put_item(out, item);
        tl_put(out, item->next == NULL ? "" : ", ");
    }
}

static void add_reference(cJSON *object, const char *key, const cJSON *value) {
    allocated(cJSON_AddItemReferenceToObject(object, key, (cJSON *)value) ? object : NULL);
}

static bool holds_structs(const cJSON *field) {
    return cJSON_IsObject(field) || (cJSON_IsArray(field) && cJSON_IsObject(field->child));
}

/* Adds the members of a struct, or the items of an array of structs, each under its path. */
static void add_inner_fields(cJSON *flat, const cJSON *field) {
    tl_buffer path = {0};
    int index = 0;
    for (const cJSON *inner = field->child; inner != NULL; inner = inner->next, index++) {
        path.size = 0;
        if (cJSON_IsObject(field)) {
            tl_putf(&path, "%s.%s", field->string, inner->string);
        } else {
            tl_putf(&path, "%s[%d]", field->string, index);
        }
        add_reference(flat, text_of(&path), inner);
    }
    tl_free_buffer(&path);
}

cJSON *flat_fields(const cJSON *fields) {
    cJSON *flat =
        allocated(cJSON_CreateObjectReference(cJSON_IsObject(fields) ? fields->child : NULL));
    for (bool deeper = true; deeper;) { /* a level at a time */
        cJSON *outer = flat;
        flat = allocated(cJSON_CreateObject());
        deeper = false;
        for (const cJSON *field = outer->child; field != NULL; field = field->next) {
            if (holds_structs(field)) {
                add_inner_fields(flat, field);
                deeper = true;
            } else {
                add_reference(flat, field->string, field);
            }
        }
        cJSON_Delete(outer);
    }
    return flat;
}

bool parse_integer(const char *text, int64_t *integer) {
    char *end = NULL;
    errno = 0;
    *integer = strtoll(text, &end, 10);
    return errno == 0 && end != text && *end == '\0';
}

cJSON *new_integer(int64_t integer) {
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, integer);
    cJSON *number = allocated(cJSON_CreateRaw(digits));
    number->valuedouble = (double)integer;
    return number;
}

void set_member(cJSON *object, const char *key, cJSON *value) {
    cJSON_DeleteItemFromObjectCaseSensitive(object, key);
    allocated(cJSON_AddItemToObject(object, key, value) ? object : NULL);
}
