/* Takes members and values out of a parsed document. Each failure is a bad_request. */
#ifndef PROTO_JSON_JSON_READ_H
#define PROTO_JSON_JSON_READ_H

#include "core/base/refuse.h"
#include "proto/json/exact_json.h"

typedef enum { TL_IGNORE_OTHERS, TL_REFUSE_OTHERS } tl_other_keys;

/*
 * Sets members[i] to the member called names[i], or to NULL if that is absent or null. `names` ends
 * with NULL. One of them twice is refused. The cost is linear in the object's keys.
 */
bool tl_read_members(const cJSON *object, tl_place place, const char *const *names,
                     tl_other_keys others, const cJSON **members, tl_problem *problem);

/* The place of a member of the object at `parent`. */
tl_place tl_place_in(tl_place parent, const char *key);

/* Refuses a value, NULL for a missing one, that should be `wanted`: "a list of integers". */
void tl_set_type_problem(const cJSON *value, tl_place place, const char *wanted,
                         tl_problem *problem);

static inline bool tl_refuse_type(const cJSON *value, tl_place place, const char *wanted,
                                  tl_problem *problem) {
    tl_set_type_problem(value, place, wanted, problem);
    return false;
}

bool tl_refuse_repeat(tl_place place, const char *key, tl_problem *problem);

tl_arg tl_show_json(const cJSON *value);

/* As tl_json_is_int64, but a size beyond 64 bits saturates, for a later rule to refuse. */
bool tl_json_is_integer(const cJSON *value, int64_t *integer);

bool tl_read_integer(const cJSON *value, tl_place place, int64_t *integer, tl_problem *problem);

/* Stores the first `room` items, and gives the true count. */
bool tl_read_integers(const cJSON *list, tl_place place, int64_t *items, int room, int *count,
                      tl_problem *problem);

/* The position of a string among `words`, which ends with NULL. NULL leaves `index` as it is. */
bool tl_read_word(const cJSON *value, tl_place place, const char *const *words, int *index,
                  tl_problem *problem);

#endif
