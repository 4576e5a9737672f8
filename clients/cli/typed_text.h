/* Punctuation and lists of numbers, as people type and paste them. */
#ifndef CLIENTS_CLI_TYPED_TEXT_H
#define CLIENTS_CLI_TYPED_TEXT_H

#include <cjson/cJSON.h>

/* Rewrites, in place, the full-width characters of a Chinese keyboard. */
void make_punctuation_ascii(char *text);

/*
 * "4x8" or "4,8", bare or as Python prints a list, a tuple or a torch.Size. "?" is -1. NULL if it
 * is not that. Stops where a separator may be one of thousands, as in 14,336.
 */
cJSON *parse_dims(const char *text);

/* So many values of up to 14 digits still fit a request. */
enum { MOST_VALUES = 65536 };

/* The same for a constant or an attr, where "7*3" stands for 7,7,7. Stops past MOST_VALUES. */
cJSON *parse_values(const char *text);

#endif
