/* A request's attrs: an object, or CANN's list of {"name", "dtype", "value"}. */
#include "proto/json/json_read.h"
#include "proto/wire/call.h"
#include "proto/wire/spelling.h"

static tl_value other_value(const char *description) {
    return (tl_value){.kind = TL_OTHER_VALUE, .text = description};
}

/* A large number that is no int64 must not pass for the integer that its double rounds to. */
static tl_value number_value(const cJSON *json, const tl_attr *attr) {
    int64_t integer = 0;
    if (attr->type == TL_REAL || cJSON_IsNumber(json)) {
        return tl_real(json->valuedouble); /* the schema says whether it must be whole */
    }
    return tl_json_is_int64(json, &integer) ? tl_integer(integer) : other_value(json->valuestring);
}

/* An attr that holds CANN's number for a dtype, such as dst_type, also takes the dtype's name. */
static tl_value string_value(const char *text, const tl_attr *attr) {
    if (attr->type != TL_INTEGER || attr->choices == NULL) {
        return tl_string(text);
    }
    const char *dtype = tl_dtype_name(tl_dtype_by_spelling(text));
    for (const tl_choice *choice = attr->choices; choice->name != NULL; choice++) {
        if (strcmp(choice->name, dtype) == 0) {
            return tl_integer(choice->number);
        }
    }
    return tl_string(text);
}

static tl_value list_value(const cJSON *json) {
    tl_value list = {.kind = cJSON_IsBool(json->child) ? TL_BOOLEANS : TL_INTEGERS};
    for (const cJSON *item = json->child; item != NULL; item = item->next, list.count++) {
        int64_t integer = cJSON_IsTrue(item);
        if (list.kind == TL_BOOLEANS ? !cJSON_IsBool(item) : !tl_json_is_int64(item, &integer)) {
            return other_value(list.kind == TL_BOOLEANS
                                   ? "a list of booleans and other things"
                                   : "a list of other things than 64-bit integers");
        }
        if (list.count < TL_MAX_ATTR_ITEMS) {
            list.items[list.count] = integer;
        }
    }
    return list;
}

static tl_value value_of(const cJSON *json, const tl_attr *attr) {
    if (cJSON_IsBool(json)) {
        return tl_boolean(cJSON_IsTrue(json));
    }
    if (tl_json_is_number(json)) {
        return number_value(json, attr);
    }
    if (cJSON_IsString(json)) {
        return string_value(json->valuestring, attr);
    }
    if (cJSON_IsArray(json)) {
        return list_value(json);
    }
    return other_value(cJSON_IsObject(json) ? "an object" : "null, infinite or NaN");
}

static bool read_object(const cJSON *object, tl_request *request, tl_problem *problem) {
    _Static_assert(TL_MAX_ATTRS <= 64, "each attr has a bit");
    uint64_t seen = 0;
    for (const cJSON *member = object->child; member != NULL; member = member->next) {
        int attr = tl_find_attr(request->op, member->string);
        if (attr < 0) {
            tl_set_attr(request, member->string, (tl_value){0});
            continue;
        }
        if (seen & (UINT64_C(1) << attr)) {
            return tl_refuse_repeat(tl_at_key("attrs", member->string), member->string, problem);
        }
        seen |= UINT64_C(1) << attr;
        request->attrs[attr] =
            cJSON_IsNull(member) ? (tl_value){0} : value_of(member, &request->op->attrs[attr]);
    }
    return true;
}

typedef struct {
    const char *name;
    const cJSON *value;
    int index; /* in the list */
} list_entry;

static bool read_entry(const cJSON *item, list_entry *entry, tl_problem *problem) {
    static const char *const KEYS[] = {"name", "dtype", "value", NULL};
    static const char *const DTYPES[] = {"bool",
                                         "int",
                                         "int32",
                                         "int64",
                                         "float",
                                         "float32",
                                         "str",
                                         "list_bool",
                                         "list_int",
                                         "list_int32",
                                         "list_int64",
                                         "list_float",
                                         "list_float32",
                                         "list_str",
                                         "list_list_int",
                                         "list_list_int32",
                                         "list_list_int64",
                                         NULL};
    enum { NAME, DTYPE, VALUE, KEY_COUNT };
    const cJSON *members[KEY_COUNT];
    tl_place place = tl_at_entry("attrs", entry->index, NULL);
    if (!tl_read_members(item, place, KEYS, TL_IGNORE_OTHERS, members, problem)) {
        return false;
    }
    for (int key = NAME; key <= DTYPE; key++) {
        if (!cJSON_IsString(members[key])) {
            return tl_refuse_type(members[key], tl_place_in(place, KEYS[key]), "a string", problem);
        }
    }
    /* A null value is no absent one here: CANN writes it for a float that is not finite. */
    entry->value = cJSON_GetObjectItemCaseSensitive(item, "value");
    entry->name = members[NAME]->valuestring;
    if (entry->value == NULL) {
        return tl_refuse_type(NULL, tl_place_in(place, "value"), "given", problem);
    }
    int dtype = 0;
    if (!tl_read_word(members[DTYPE], tl_place_in(place, "dtype"), DTYPES, &dtype, problem)) {
        problem->rule = &tl_bad_attr;
        return false;
    }
    return true;
}

/* The compiler appends the capacity of its tiling buffer, which changes no answer. */
static bool is_capacity(const char *name) {
    return strcmp(name, "ascendc_op_para_size") == 0 || strcmp(name, "op_para_size") == 0;
}

static void set_from_entry(tl_call *call, int attr, const list_entry *entry) {
    call->task.request.attrs[attr] = value_of(entry->value, &call->task.request.op->attrs[attr]);
    call->attr_entries[attr] = entry->index + 1;
}

/* An entry of no declared name, at the position of an attr that no other entry sets. */
static bool read_undeclared(tl_call *call, int attr, const list_entry *entry, tl_problem *problem) {
    const tl_op *op = call->task.request.op;
    if (entry->name[0] != '\0') {
        return TL_REFUSE(problem, &tl_bad_attr, tl_at_entry("attrs", entry->index, "name"),
                         "{} has no attr {}. CANN goes by position, and would read its value as "
                         "{}; if that is meant, name it so",
                         op->name, tl_show_quoted(entry->name), op->attrs[attr].name);
    }
    set_from_entry(call, attr, entry);
    return true;
}

/*
 * The vendor's operators take attrs by position and never look at names. So a declared name sets
 * its attr, an empty name sets the attr of its position, and any other name must not stand in for
 * an attr. The rest are the graph's private attrs. In a query, an undeclared name is a misspelling.
 */
static bool read_list(const cJSON *list, tl_call *call, tl_problem *problem) {
    const tl_op *op = call->task.request.op;
    list_entry undeclared[TL_MAX_ATTRS] = {0};
    list_entry entry = {0};
    int position = 0;
    for (const cJSON *item = list->child; item != NULL; item = item->next, entry.index++) {
        if (!read_entry(item, &entry, problem)) {
            return false;
        }
        if (is_capacity(entry.name)) {
            continue;
        }
        int attr = tl_find_attr(op, entry.name);
        if (attr >= 0 && call->attr_entries[attr] > 0) {
            return tl_refuse_repeat(tl_at_entry("attrs", entry.index, "name"), entry.name, problem);
        }
        if (attr >= 0) {
            set_from_entry(call, attr, &entry);
        } else if (!op->launches_kernel && position < op->attr_count && entry.name[0] != '\0') {
            tl_set_attr(&call->task.request, entry.name, (tl_value){0});
        } else if (position < op->attr_count) {
            undeclared[position] = entry;
        }
        position++;
    }
    for (int attr = 0; attr < op->attr_count; attr++) {
        if (undeclared[attr].name != NULL && call->attr_entries[attr] == 0 &&
            !read_undeclared(call, attr, &undeclared[attr], problem)) {
            return false;
        }
    }
    return true;
}

bool tl_read_attrs(const cJSON *value, tl_call *call, tl_problem *problem) {
    if (value == NULL) {
        return true;
    }
    if (cJSON_IsObject(value)) {
        return read_object(value, &call->task.request, problem);
    }
    return cJSON_IsArray(value) ? read_list(value, call, problem)
                                : tl_refuse_type(value, tl_at("attrs"),
                                                 "an object, or CANN's list of attrs", problem);
}
