#include "proto/json/json_read.h"

#include "core/base/nearest.h"
#include <math.h>
#include <string.h>

tl_place tl_place_in(tl_place parent, const char *key) {
    parent.key = key;
    parent.item = -1;
    return parent.member == NULL ? tl_at(key) : parent;
}

tl_arg tl_show_json(const cJSON *value) {
    if (value == NULL) {
        return tl_show_word("missing");
    }
    if (cJSON_IsString(value)) {
        return tl_show_quoted(value->valuestring);
    }
    if (cJSON_IsRaw(value)) {
        return tl_show_word(value->valuestring);
    }
    if (cJSON_IsNumber(value)) {
        return tl_show_real(value->valuedouble);
    }
    if (cJSON_IsBool(value)) {
        return tl_show_word(cJSON_IsTrue(value) ? "true" : "false");
    }
    if (cJSON_IsNull(value)) {
        return tl_show_word("null");
    }
    return tl_show_word(cJSON_IsArray(value) ? "a list" : "an object");
}

/* "inputs[0].shape[1]". Only places made of our own keys come here. */
static void add_place(tl_place place, tl_problem *problem) {
    TL_ADD_DETAIL(problem, "{}", place.member == NULL ? "the request" : place.member);
    if (place.name != NULL) {
        TL_ADD_DETAIL(problem, ".{}", place.name);
    } else if (place.index >= 0) {
        TL_ADD_DETAIL(problem, "[{}]", place.index);
    }
    if (place.tensor >= 0) {
        TL_ADD_DETAIL(problem, "[{}]", place.tensor);
    }
    if (place.key != NULL) {
        TL_ADD_DETAIL(problem, ".{}", place.key);
    }
    if (place.item >= 0) {
        TL_ADD_DETAIL(problem, "[{}]", place.item);
    }
}

void tl_set_type_problem(const cJSON *value, tl_place place, const char *wanted,
                         tl_problem *problem) {
    TL_REFUSE(problem, &tl_bad_request, place, "");
    add_place(place, problem);
    TL_ADD_DETAIL(problem, " is {}, but it must be {}", tl_show_json(value), wanted);
}

bool tl_refuse_repeat(tl_place place, const char *key, tl_problem *problem) {
    return TL_REFUSE(problem, &tl_bad_request, place, "{} is given twice; give it once",
                     tl_show_quoted(key));
}

static int find_name(const char *const *names, const char *name) {
    for (int i = 0; names[i] != NULL; i++) {
        if (names[i][0] == name[0] && strcmp(names[i], name) == 0) {
            return i;
        }
    }
    return -1;
}

bool tl_read_members(const cJSON *object, tl_place place, const char *const *names,
                     tl_other_keys others, const cJSON **members, tl_problem *problem) {
    for (int i = 0; names[i] != NULL; i++) {
        members[i] = NULL;
    }
    if (!cJSON_IsObject(object)) {
        return tl_refuse_type(object, place, "an object", problem);
    }
    unsigned seen = 0;
    for (const cJSON *member = object->child; member != NULL; member = member->next) {
        int index = find_name(names, member->string);
        if (index < 0 && others == TL_REFUSE_OTHERS) {
            TL_REFUSE(problem, &tl_bad_request, tl_place_in(place, member->string),
                      "the key {} is unknown; it can be ", tl_show_quoted(member->string));
            tl_list_accepted(TL_NAMES_IN(names, TL_UP_TO_NULL), TL_LIST_QUOTED, member->string,
                             problem);
            return false;
        }
        if (index < 0) {
            continue;
        }
        if (seen & (1U << index)) {
            return tl_refuse_repeat(tl_place_in(place, member->string), member->string, problem);
        }
        seen |= 1U << index;
        members[index] = cJSON_IsNull(member) ? NULL : member;
    }
    return true;
}

bool tl_json_is_integer(const cJSON *value, int64_t *integer) {
    if (tl_json_is_int64(value, integer)) {
        return true;
    }
    if (!tl_json_is_number(value) || fabs(value->valuedouble) < 0x1p63) {
        return false;
    }
    *integer = value->valuedouble > 0 ? INT64_MAX : INT64_MIN;
    return true;
}

bool tl_read_integer(const cJSON *value, tl_place place, int64_t *integer, tl_problem *problem) {
    return tl_json_is_integer(value, integer) ||
           tl_refuse_type(value, place, "an integer", problem);
}

bool tl_read_integers(const cJSON *list, tl_place place, int64_t *items, int room, int *count,
                      tl_problem *problem) {
    if (!cJSON_IsArray(list)) {
        return tl_refuse_type(list, place, "a list of integers", problem);
    }
    place.item = 0;
    for (const cJSON *item = list->child; item != NULL; item = item->next, place.item++) {
        int64_t beyond_room = 0;
        if (!tl_read_integer(item, place, place.item < room ? &items[place.item] : &beyond_room,
                             problem)) {
            return false;
        }
    }
    *count = place.item;
    return true;
}

bool tl_read_word(const cJSON *value, tl_place place, const char *const *words, int *index,
                  tl_problem *problem) {
    if (value == NULL) {
        return true;
    }
    const char *sent = cJSON_IsString(value) ? value->valuestring : "";
    int found = find_name(words, sent);
    if (found < 0) {
        tl_set_type_problem(value, place, "", problem);
        tl_list_accepted(TL_NAMES_IN(words, TL_UP_TO_NULL), TL_LIST_QUOTED, sent, problem);
        return false;
    }
    *index = found;
    return true;
}
