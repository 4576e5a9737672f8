/*
 * cJSON reads every number as a double, which loses the low bits of a 64-bit integer. Here a number
 * of a tree becomes a cJSON_Raw node whose `valuestring` is the number as it was written. It prints
 * unchanged, and `valuedouble` is still set.
 */
#ifndef PROTO_JSON_EXACT_JSON_H
#define PROTO_JSON_EXACT_JSON_H

#include "proto/json/buffer.h"
#include <cjson/cJSON.h>

/* For every number. `root` was parsed from `text`. False without memory. */
bool tl_keep_digits(cJSON *root, tl_span text);

/* The same for numbers of 2^53 or more in size. Without one, the text is not even looked at. */
bool tl_keep_large_digits(cJSON *root, tl_span text);

/* Counts the numbers whose written exponent is outside this range. The text need not be valid. */
enum { TL_LEAST_USUAL_EXPONENT = -20, TL_MOST_USUAL_EXPONENT = 38 };
size_t tl_count_extreme_numbers(tl_span text);

/* An object with all its digits, for cJSON_Delete; NULL if the text does not start with one. */
cJSON *tl_parse_exact(tl_span text);

static inline bool tl_json_is_number(const cJSON *value) {
    return value != NULL && (value->type & (cJSON_Number | cJSON_Raw)) != 0;
}

/* Each takes 4096, 4096.0 and 4.096e3 alike, and is false for what its type cannot hold. */
bool tl_json_is_int64(const cJSON *value, int64_t *integer);
bool tl_json_is_uint64(const cJSON *value, uint64_t *integer);

static inline cJSON *tl_member(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

#endif
