#include "clients/c/exact_json.h"

#include <ctype.h>

/* The first number at or after `at`, which is outside any string. */
static tl_span next_number(const char *at, const char *end) {
    for (bool in_string = false; at < end; at++) {
        if (!in_string && (*at == '-' || isdigit((unsigned char)*at))) {
            break;
        }
        in_string ^= *at == '"';
        at += *at == '\\' && at + 1 < end;
    }
    size_t size = 0;
    while (at + size < end && at[size] != '\0' && strchr("0123456789+-.eE", at[size]) != NULL) {
        size++;
    }
    return (tl_span){at, size};
}

static bool make_raw(cJSON *node, tl_span digits) {
    node->valuestring = cJSON_malloc(digits.size + 1);
    if (node->valuestring == NULL) {
        return false;
    }
    memcpy(node->valuestring, digits.data, digits.size);
    node->valuestring[digits.size] = '\0';
    node->type = cJSON_Raw;
    return true;
}

/* A tree keeps the order of its text, so the two are walked in step. */
bool tl_keep_digits(cJSON *root, tl_span text) {
    cJSON *later[CJSON_NESTING_LIMIT];
    int depth = 0;
    const char *at = text.data;
    for (cJSON *node = root; node != NULL || depth > 0;) {
        if (node == NULL) {
            node = later[--depth];
        } else if (node->child != NULL) {
            later[depth++] = node->next;
            node = node->child;
        } else {
            if (cJSON_IsNumber(node)) {
                tl_span digits = next_number(at, text.data + text.size);
                if (!make_raw(node, digits)) {
                    return false;
                }
                at = digits.data + digits.size;
            }
            node = node->next;
        }
    }
    return true;
}

cJSON *tl_parse_exact(tl_span text) {
    cJSON *root = cJSON_ParseWithLength(text.data, text.size);
    if (!cJSON_IsObject(root) || !tl_keep_digits(root, text)) {
        cJSON_Delete(root);
        return NULL;
    }
    return root;
}
