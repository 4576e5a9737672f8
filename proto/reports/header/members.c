/* The members of a struct, in either way of writing them, and where each one lies. */
#include "proto/reports/header/state.h"
#include <stdlib.h>

/* CANN's macros align a nested struct, and the end of each struct, to this. */
enum { MACRO_STRUCT_ALIGNMENT = 8, LONGEST_INDEX = sizeof "[65535]" - 1 };

static const char UNKNOWN_TYPE[] =
    "has the type {}, which is no fixed-width integer, bool, float or double, nor a struct that "
    "the text defines once, before it";
static const char UNKNOWN_COUNT[] = "has a count, at {}, that is no positive number or integer "
                                    "constant that the text defines once, before it";
static const char UNKNOWN_FORM[] = "is no plain member or array, because of {}";

void tl_blame(tl_symbol *record, const tl_token *at, const char *reason, const tl_token *about) {
    if (record->fault.at == NULL) {
        record->fault = (tl_layout_fault){at, reason, about};
    }
}

static size_t round_up(size_t size, size_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

static size_t alignment_of(const tl_struct_rules *rules, tl_member_type type) {
    size_t own = type.record != NULL ? type.record->alignment : tl_field_type_size(type.plain);
    if (rules->is_of_macros) {
        return type.record != NULL ? MACRO_STRUCT_ALIGNMENT : own;
    }
    int packing = rules->is_packed ? 1 : rules->opening->packing;
    return packing != TL_NATURAL_PACKING && (size_t)packing < own ? (size_t)packing : own;
}

/* Why the member's place is in doubt, or NULL. */
static const char *doubt_about(const tl_struct_rules *rules, const tl_token *name,
                               tl_member_type type) {
    if (name->branch != rules->opening->branch) {
        return "is under an #if, whose condition is not known; keep only the branch that was built";
    }
    if (!rules->is_of_macros &&
        (name->packing == TL_UNKNOWN_PACKING || name->packing != rules->opening->packing)) {
        return "follows a #pragma pack that is under an #if, within the struct or of an unknown "
               "form";
    }
    if (rules->is_packed && type.record != NULL && type.record->alignment > 1) {
        return "is an unpacked struct within a packed one, which compilers place differently";
    }
    return NULL;
}

/* Adds the member to the struct's totals. Which limit they pass, or NULL. */
static const char *count_member(tl_symbol *record, const tl_field *field, const tl_symbol *inner) {
    int64_t path = (int64_t)field->name_length;
    if (inner != NULL) {
        path += (field->count > 0 ? LONGEST_INDEX : 0) + 1 + inner->longest_path;
        record->depth = tl_max(record->depth, inner->depth + 1);
    }
    record->plain_fields += inner == NULL ? 1 : inner->plain_fields * tl_max(field->count, 1);
    record->longest_path = tl_max(record->longest_path, path);
    if (record->layout.size > TL_MAX_STRUCT_BYTES) {
        return "takes the struct past the limit of 65536 bytes";
    }
    if (record->plain_fields > TL_MAX_STRUCT_FIELDS) {
        return "takes the struct past the limit of 4096 fields, with those of nested structs";
    }
    if (record->depth >= TL_MAX_STRUCT_DEPTH) {
        return "nests structs past the limit of 16 deep";
    }
    return path < (int64_t)sizeof((tl_field_cursor){0}).path
               ? NULL
               : "has a name, with those of its own members, past the limit of 255 characters";
}

void tl_add_member(tl_header *header, const tl_struct_rules *rules, const tl_token *name,
                   tl_member_type type, int64_t count) {
    tl_symbol *record = rules->record;
    const tl_symbol *inner = type.record;
    const char *doubt = doubt_about(rules, name, type);
    const tl_symbol *macro = tl_find_in_scope(header, NULL, name->text);
    if (inner != NULL && inner->fault.at != NULL) {
        tl_blame(record, inner->fault.at, inner->fault.reason, inner->fault.about);
    } else if (doubt != NULL) {
        tl_blame(record, name, doubt, NULL);
    } else if (tl_declare(header, record, name->text)->is_ambiguous ||
               (macro != NULL && macro->is_macro)) {
        tl_blame(record, name, "is declared twice, or is a macro too", NULL);
    }
    if (record->fault.at != NULL || header->lacks_memory) {
        return;
    }
    tl_field *fields = reallocarray(record->fields, record->layout.field_count + 1, sizeof *fields);
    if (fields == NULL) {
        header->lacks_memory = true;
        return;
    }
    size_t alignment = alignment_of(rules, type);
    size_t each = inner != NULL ? inner->layout.size : tl_field_type_size(type.plain);
    tl_field *field = &fields[record->layout.field_count++];
    *field = (tl_field){.name = name->text,
                        .name_length = strlen(name->text),
                        .type = type.plain,
                        .offset = round_up(record->layout.size, alignment),
                        .count = (int)count,
                        .nested = inner != NULL ? &inner->layout : NULL};
    record->layout.fields = record->fields = fields;
    record->layout.size = field->offset + each * (size_t)tl_max(count, 1);
    record->alignment = alignment > record->alignment ? alignment : record->alignment;
    const char *limit = count_member(record, field, inner);
    if (limit != NULL) {
        tl_blame(record, name, limit, NULL);
    }
}

void tl_finish_struct(const tl_struct_rules *rules) {
    tl_symbol *record = rules->record;
    if (record->layout.field_count == 0) {
        tl_blame(record, rules->opening, "begins a struct without members", NULL);
        record->alignment = 1;
    }
    record->alignment = rules->is_of_macros ? MACRO_STRUCT_ALIGNMENT : record->alignment;
    record->layout.size = round_up(record->layout.size, record->alignment);
    record->kind = TL_TYPE_NAME;
    record->type = (tl_member_type){TL_FIELD_STRUCT, record};
}

/* Multiplies `count` by one dim. The product stops growing once it is past any struct's size. */
static bool read_dim(tl_cursor dim, int64_t *count) {
    int64_t length = 0;
    bool is_known = tl_evaluate(dim, &length) && length > 0;
    *count = tl_min(tl_max(*count, 1) * (is_known ? length : 1), TL_MAX_STRUCT_BYTES + 1);
    return is_known;
}

/* ---- Plain structs ---- */

/* The name in a declaration that cannot be read: the last before any count, width or value. */
static const tl_token *declared_name(tl_cursor words) {
    static const char *const ENDS[] = {"=", "[", "{", ":", NULL};
    const tl_token *name = words.at;
    for (; words.at < words.end && !tl_is_one_of(words.at, ENDS); words.at = tl_past(words.at)) {
        name = tl_is_name(words.at) && !tl_is(words.at + 1, "(") ? words.at : name;
    }
    return name;
}

static void read_declarator(tl_cursor words, const tl_struct_rules *rules, tl_member_type type) {
    const tl_token *name = words.at;
    if (words.at == words.end || !tl_is_name(name)) {
        tl_blame(rules->record, declared_name(words), UNKNOWN_FORM, name);
        return;
    }
    int64_t count = 0;
    for (words.at++; words.at < words.end && tl_is(words.at, "["); words.at = tl_past(words.at)) {
        if (!read_dim(tl_inside(&words), &count)) {
            tl_blame(rules->record, name, UNKNOWN_COUNT, words.at + 1);
        }
    }
    if (words.at < words.end && !tl_is(words.at, "=") &&
        !(tl_is(words.at, "{") && tl_past(words.at) == words.end)) {
        tl_blame(rules->record, name, UNKNOWN_FORM, words.at);
    }
    tl_add_member(words.header, rules, name, type, count);
}

void tl_read_declarators(tl_cursor list, const tl_struct_rules *rules, tl_member_type type) {
    do {
        read_declarator(tl_take_until(&list, ","), rules, type);
    } while (list.at < list.end);
}

/* A bracket after any other word may belong to an attribute, a macro or a pointer to a function. */
static bool may_name_method(const tl_token *name, const tl_token *first, const tl_symbol *record) {
    static const char *const OTHERS[] = {"alignas", "decltype", "typeof", NULL};
    if (record->name != NULL && tl_is(name, record->name)) {
        return true;
    }
    return name > first && isalpha((unsigned char)*name->text) && !tl_is_one_of(name, OTHERS) &&
           strpbrk(name->text, "abcdefghijklmnopqrstuvwxyz") != NULL && !tl_is(name + 2, "*") &&
           !tl_is(name + 2, "&");
}

static bool is_method(tl_cursor words, const tl_symbol *record) {
    static const char *const ENDS[] = {";", "=", "{", "(", "operator", NULL};
    const tl_token *first = words.at;
    int angles = 0;
    for (; words.at < words.end &&
           (!tl_is_one_of(words.at, ENDS) || (angles > 0 && tl_is(words.at, "(")));
         words.at = tl_past(words.at)) {
        angles += tl_is(words.at, "<") - tl_is(words.at, ">");
    }
    return words.at < words.end && words.at > first &&
           (tl_is(words.at, "operator") ||
            (tl_is(words.at, "(") && may_name_method(words.at - 1, first, record)));
}

/* To its semicolon or past its body. Braces before a comma or a brace initialise a member. */
static void skip_method(tl_cursor *body, tl_symbol *record) {
    bool has_ended = false;
    while (!has_ended && body->at < body->end) {
        const tl_token *token = body->at;
        if (tl_is(token, "virtual")) {
            tl_blame(record, token, "gives the struct a hidden pointer", NULL);
        }
        body->at = tl_past(token);
        has_ended = tl_is(token, ";") ||
                    (tl_is(token, "{") && !tl_is(body->at, ",") && !tl_is(body->at, "{"));
    }
}

void tl_read_member_statement(tl_cursor *body, const tl_struct_rules *rules) {
    static const char *const WITHOUT_BYTES[] = {"static", "friend", "static_assert",
                                                "_Static_assert", NULL};
    if (is_method(*body, rules->record)) {
        skip_method(body, rules->record);
        return;
    }
    tl_cursor words = tl_take_until(body, ";");
    tl_cursor whole = words;
    tl_member_type type = {0};
    if (words.at == words.end || tl_is_one_of(words.at, WITHOUT_BYTES)) {
        return;
    }
    if (tl_take_type(&words, &type)) {
        tl_read_declarators(words, rules, type);
    } else {
        tl_blame(rules->record, declared_name(whole), UNKNOWN_TYPE,
                 words.at > whole.at ? words.at - 1 : whole.at);
    }
}

/* ---- CANN's macros ---- */

static void read_macro_member(tl_cursor arguments, bool is_array, const tl_struct_rules *rules) {
    tl_cursor type_words = tl_take_until(&arguments, ",");
    tl_cursor dim = is_array ? tl_take_until(&arguments, ",") : arguments;
    const tl_token *name = arguments.at;
    const tl_token *type_name = type_words.at;
    tl_member_type type = {0};
    int64_t count = 0;
    if (name + 1 != arguments.end || !tl_is_name(name)) {
        tl_blame(rules->record, type_name - 2, "has other arguments than it takes", NULL);
    } else if (!tl_take_type(&type_words, &type) || type_words.at != type_words.end) {
        tl_blame(rules->record, name, UNKNOWN_TYPE, type_name);
    } else if (is_array && !read_dim(dim, &count)) {
        tl_blame(rules->record, name, UNKNOWN_COUNT, dim.at);
    } else {
        tl_add_member(arguments.header, rules, name, type, count);
    }
}

void tl_read_macro_members(tl_cursor *cursor, const tl_struct_rules *rules) {
    static const char *const MACROS[] = {"TILING_DATA_FIELD_DEF_ARR", "TILING_DATA_FIELD_DEF",
                                         "TILING_DATA_FIELD_DEF_STRUCT", NULL};
    for (; !tl_take(cursor, "END_TILING_DATA_DEF"); cursor->at = tl_past(cursor->at)) {
        const tl_token *token = cursor->at;
        if (token >= cursor->end) {
            tl_blame(rules->record, rules->opening, "has no END_TILING_DATA_DEF", NULL);
            return;
        }
        if (tl_is_one_of(token, MACROS) && tl_is(token + 1, "(")) {
            cursor->at++;
            read_macro_member(tl_inside(cursor), tl_is(token, MACROS[0]), rules);
        } else if (!tl_is(token, ";")) {
            tl_blame(rules->record, token,
                     "is none of TILING_DATA_FIELD_DEF and its _ARR and _STRUCT forms", NULL);
        }
    }
}
