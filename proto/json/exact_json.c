#include "proto/json/exact_json.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double holds every 64-bit integer");

static bool is_exponent_mark(char byte) {
    return byte == 'e' || byte == 'E';
}

static bool is_part_of_number(char byte) {
    return isdigit((unsigned char)byte) || is_exponent_mark(byte) || byte == '.' || byte == '-' ||
           byte == '+';
}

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
    while (at + size < end && is_part_of_number(at[size])) {
        size++;
    }
    return (tl_span){at, size};
}

/* `at` follows an exponent's mark. */
static bool is_extreme(const char *at, const char *end) {
    int most = at < end && *at == '-' ? -TL_LEAST_USUAL_EXPONENT : TL_MOST_USUAL_EXPONENT;
    at += at < end && (*at == '-' || *at == '+');
    int size = 0;
    for (; at < end && isdigit((unsigned char)*at) && size <= most; at++) {
        size = 10 * size + *at - '0';
    }
    return size > most;
}

size_t tl_count_extreme_numbers(tl_span text) {
    const char *end = text.data + text.size;
    size_t count = 0;
    bool in_string = false;
    for (const char *at = text.data; at < end; at++) {
        if (*at == '"') {
            in_string = !in_string;
        } else if (*at == '\\' && at + 1 < end) {
            at++;
        } else if (!in_string && is_exponent_mark(*at)) {
            count += is_extreme(at + 1, end);
        }
    }
    return count;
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

/* A tree keeps the order of its text, so the text follows the walk, as far as it is needed. */
static bool keep_digits_from(double least_size, cJSON *root, tl_span text) {
    cJSON *later[CJSON_NESTING_LIMIT];
    int depth = 0;
    tl_span digits = {text.data, 0};
    size_t numbers_behind = 0;
    for (cJSON *node = root; node != NULL || depth > 0;) {
        if (node == NULL) {
            node = later[--depth];
        } else if (node->child != NULL) {
            later[depth++] = node->next;
            node = node->child;
        } else {
            numbers_behind += tl_json_is_number(node);
            if (node->type == cJSON_Number && fabs(node->valuedouble) >= least_size) {
                for (; numbers_behind > 0; numbers_behind--) {
                    digits = next_number(digits.data + digits.size, text.data + text.size);
                }
                if (!make_raw(node, digits)) {
                    return false;
                }
            }
            node = node->next;
        }
    }
    return true;
}

bool tl_keep_digits(cJSON *root, tl_span text) {
    return keep_digits_from(0, root, text);
}

bool tl_keep_large_digits(cJSON *root, tl_span text) {
    return keep_digits_from(0x1p53, root, text);
}

cJSON *tl_parse_exact(tl_span text) {
    cJSON *root = cJSON_ParseWithLength(text.data, text.size);
    if (!cJSON_IsObject(root) || !tl_keep_digits(root, text)) {
        cJSON_Delete(root);
        return NULL;
    }
    return root;
}

/* NaN for what is no number. cJSON's own valueint saturates at 2^31 and truncates fractions. */
static long double exact_value(const cJSON *value) {
    if (!tl_json_is_number(value)) {
        return NAN;
    }
    return cJSON_IsRaw(value) ? strtold(value->valuestring, NULL) : value->valuedouble;
}

bool tl_json_is_int64(const cJSON *value, int64_t *integer) {
    if (tl_json_is_number(value) && fabs(value->valuedouble) < 0x1p53) { /* nearly always */
        *integer = (int64_t)value->valuedouble;
        return (double)*integer == value->valuedouble;
    }
    long double number = exact_value(value);
    *integer = number >= -0x1p63L && number < 0x1p63L ? (int64_t)number : 0;
    return (long double)*integer == number;
}

bool tl_json_is_uint64(const cJSON *value, uint64_t *integer) {
    long double number = exact_value(value);
    *integer = number >= 0 && number < 0x1p64L ? (uint64_t)number : 0;
    return (long double)*integer == number;
}
