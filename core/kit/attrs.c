/* Attribute values: how a caller sets them, and how the schema checks them. */
#include "core/base/nearest.h"
#include "core/kit/check.h"
#include <string.h>

int tl_find_attr(const tl_op *op, const char *name) {
    for (int i = 0; i < op->attr_count; i++) {
        if (strcmp(op->attrs[i].name, name) == 0) {
            return i;
        }
    }
    return -1;
}

void tl_set_attr(tl_request *request, const char *name, tl_value value) {
    int index = request->op == NULL ? -1 : tl_find_attr(request->op, name);
    if (index >= 0) {
        request->attrs[index] = value;
    } else if (request->unknown_attr == NULL) {
        request->unknown_attr = name;
    }
}

static const tl_choice *choice_numbered(const tl_attr *attr, int64_t number) {
    for (const tl_choice *choice = attr->choices; choice->name != NULL; choice++) {
        if (choice->number == number) {
            return choice;
        }
    }
    return NULL;
}

static const tl_choice *choice_named(const tl_attr *attr, const char *name) {
    for (const tl_choice *choice = attr->choices; choice->name != NULL; choice++) {
        if (choice->name == name ||
            (choice->name[0] == name[0] && strcmp(choice->name, name) == 0)) {
            return choice;
        }
    }
    return NULL;
}

tl_value tl_choice_value(const tl_attr *attr, int64_t number) {
    const tl_choice *choice = choice_numbered(attr, number);
    return (tl_value){
        .kind = attr->type, .text = choice == NULL ? "" : choice->name, .integer = number};
}

static bool in_range(const tl_attr *attr, int64_t number) {
    return number >= attr->min && number <= attr->max;
}

/* Each accept_ function turns a value into the attr's own type, or is false and changes nothing. */

static bool accept_integer(const tl_attr *attr, tl_value *value) {
    bool is_whole = value->kind == TL_REAL && value->real >= -0x1p63 && value->real < 0x1p63 &&
                    value->real == (double)(int64_t)value->real;
    if (!is_whole && value->kind != TL_INTEGER) {
        return false;
    }
    int64_t integer = is_whole ? (int64_t)value->real : value->integer;
    if (attr->choices != NULL ? !attr->open && choice_numbered(attr, integer) == NULL
                              : !in_range(attr, integer)) {
        return false;
    }
    value->kind = TL_INTEGER;
    value->integer = integer;
    return true;
}

/* Finite and in range once rounded to float32. A bound at the end of int64_t is none. */
static bool accept_real(const tl_attr *attr, tl_value *value) {
    const double rounds_to_infinity = 0x1.ffffffp127;
    if (value->kind != TL_REAL && value->kind != TL_INTEGER) {
        return false;
    }
    double real = value->kind == TL_REAL ? value->real : (double)value->integer;
    if (!(real > -rounds_to_infinity && real < rounds_to_infinity)) {
        return false;
    }
    real = (float)real;
    if ((attr->min != INT64_MIN && real < (double)attr->min) ||
        (attr->max != INT64_MAX && real > (double)attr->max)) {
        return false;
    }
    value->kind = TL_REAL;
    value->real = real;
    return true;
}

static bool accept_string(const tl_attr *attr, tl_value *value) {
    if (value->kind != TL_STRING) {
        return false;
    }
    const tl_choice *choice = choice_named(attr, value->text);
    if (choice == NULL) {
        value->integer = TL_NO_CHOICE;
        return attr->open;
    }
    value->text = choice->name; /* so that the task borrows none of the caller's strings */
    value->integer = choice->number;
    return true;
}

static bool accept_list(const tl_attr *attr, tl_value *value) {
    bool is_empty_list =
        value->count == 0 && (value->kind == TL_INTEGERS || value->kind == TL_BOOLEANS);
    bool accepted = (value->kind == attr->type || is_empty_list) &&
                    value->count >= attr->min_count && value->count <= attr->max_count;
    int kept = (int)tl_min(value->count, TL_MAX_ATTR_ITEMS);
    for (int i = 0; accepted && attr->type == TL_INTEGERS && i < kept; i++) {
        accepted = in_range(attr, value->items[i]);
    }
    if (accepted) {
        value->kind = attr->type;
        value->count = kept;
    }
    return accepted;
}

static bool accept(const tl_attr *attr, tl_value *value) {
    switch (attr->type) {
    case TL_INTEGER:
        return accept_integer(attr, value);
    case TL_REAL:
        return accept_real(attr, value);
    case TL_STRING:
        return accept_string(attr, value);
    case TL_INTEGERS:
    case TL_BOOLEANS:
        return accept_list(attr, value);
    default:
        return value->kind == TL_BOOLEAN;
    }
}

/* Most defaults are final, and need no test. Leaving out the items saves 8 instructions each. */
static bool take_default(const tl_attr *attr, tl_value *value) {
    const tl_value *preset = &attr->default_value;
    if (preset->kind == TL_BOOLEAN || preset->kind == TL_INTEGER) {
        memcpy(value, preset, offsetof(tl_value, integer) + sizeof value->integer);
        return true;
    }
    *value = *preset;
    switch (value->kind) {
    case TL_UNSET:
        return !attr->required;
    case TL_REAL:
        value->real = (float)value->real;
        return true;
    case TL_STRING:
        return accept_string(attr, value);
    default:
        return true;
    }
}

static void add_choices(const tl_attr *attr, const tl_value *sent, tl_problem *problem) {
    if (attr->type == TL_STRING) {
        tl_list_accepted(TL_NAMES_IN(attr->choices, TL_UP_TO_NULL), TL_LIST_QUOTED,
                         sent->kind == TL_STRING ? sent->text : "", problem);
        return;
    }
    int count = 0;
    while (attr->choices[count].name != NULL) {
        count++;
    }
    for (int i = 0; i < count; i++) {
        TL_ADD_DETAIL(problem, "{}{} ({})", tl_list_separator(i, count), attr->choices[i].number,
                      attr->choices[i].name);
    }
}

static void add_range(const tl_attr *attr, tl_problem *problem) {
    if (attr->max != INT64_MAX) {
        TL_ADD_DETAIL(problem, " from {} to {}", attr->min, attr->max);
    } else if (attr->min != INT64_MIN) {
        TL_ADD_DETAIL(problem, " of at least {}", attr->min);
    }
}

static void add_length(const tl_attr *attr, const char *items, tl_problem *problem) {
    if (attr->max_count == TL_ANY_COUNT) {
        TL_ADD_DETAIL(problem, "a list of {}", items);
    } else {
        tl_range counts = {attr->min_count, attr->max_count - attr->min_count + 1};
        TL_ADD_DETAIL(problem, "a list of {} {}", counts, items);
    }
}

TL_COLD static bool refuse_value(const tl_task *task, int index, const tl_value *sent,
                                 tl_problem *problem) {
    const tl_attr *attr = &task->request.op->attrs[index];
    bool is_too_long =
        sent->kind == TL_INTEGERS && attr->type == TL_INTEGERS && sent->count > attr->max_count;
    TL_REFUSE(problem, &tl_bad_attr, tl_at_attr(task, index), "{} is {}{}, but it must be ",
              attr->name, is_too_long ? "a list of " : "",
              is_too_long ? tl_show_count(sent->count, "integer") : tl_show_value(sent));
    if (problem->terse) {
        return false;
    }
    if (attr->choices != NULL) {
        add_choices(attr, sent, problem);
    } else if (attr->type == TL_BOOLEAN) {
        TL_ADD_DETAIL(problem, "true or false");
    } else if (attr->type == TL_REAL) {
        TL_ADD_DETAIL(problem, "a number");
        add_range(attr, problem);
        TL_ADD_DETAIL(problem, " that is finite as a float32");
    } else if (attr->type == TL_INTEGERS) {
        add_length(attr, "integers", problem);
        add_range(attr, problem);
    } else if (attr->type == TL_BOOLEANS) {
        add_length(attr, "values of true or false", problem);
    } else {
        TL_ADD_DETAIL(problem, "an integer");
        add_range(attr, problem);
    }
    return false;
}

TL_COLD static bool refuse_name(const tl_op *op, const char *sent, tl_problem *problem) {
    TL_REFUSE(problem, &tl_bad_attr, tl_at_key("attrs", sent), "{} has no attr {}; it takes {}",
              op->name, tl_show_quoted(sent), op->attr_count == 0 ? "none" : "");
    tl_list_accepted(TL_NAMES_IN(op->attrs, op->attr_count), TL_LIST_PLAIN, sent, problem);
    return false;
}

bool tl_check_attrs(tl_task *task, tl_problem *problem) {
    const tl_op *op = task->request.op;
    if (task->request.unknown_attr != NULL) {
        return refuse_name(op, task->request.unknown_attr, problem);
    }
    const tl_attr *attrs = op->attrs;
    for (int i = 0, count = op->attr_count; i < count; i++) {
        tl_value *value = &task->request.attrs[i];
        if (value->kind == TL_UNSET ? !take_default(&attrs[i], value) : !accept(&attrs[i], value)) {
            return refuse_value(task, i, value, problem);
        }
    }
    return true;
}
