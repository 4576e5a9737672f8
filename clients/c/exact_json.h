/*
 * cJSON reads every number as a double, which loses the low bits of a 64-bit field. Here each
 * number of a tree becomes a cJSON_Raw node whose `valuestring` is the number as it was written. It
 * prints unchanged, and `valuedouble` is still set.
 */
#ifndef CLIENTS_C_EXACT_JSON_H
#define CLIENTS_C_EXACT_JSON_H

#include "proto/buffer.h"
#include <cjson/cJSON.h>

/* `root` was parsed from `text`. False without memory. */
bool tl_keep_digits(cJSON *root, tl_span text);

/* An object, for cJSON_Delete; NULL if the text does not start with one. */
cJSON *tl_parse_exact(tl_span text);

static inline cJSON *tl_member(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

#endif
