/* What a header's names stand for: constants and types, looked up from the inner scope outwards. */
#include "proto/reports/header/state.h"
#include <search.h>
#include <stdlib.h>

bool tl_is_one_of(const tl_token *token, const char *const *words) {
    while (*words != NULL && !tl_is(token, *words)) {
        words++;
    }
    return *words != NULL;
}

tl_cursor tl_take_until(tl_cursor *cursor, const char *stop) {
    tl_cursor part = *cursor;
    while (cursor->at < cursor->end && !tl_is(cursor->at, stop)) {
        cursor->at = tl_past(cursor->at);
    }
    part.end = cursor->at = cursor->at < cursor->end ? cursor->at : cursor->end;
    tl_take(cursor, stop);
    return part;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const tl_symbol *)a)->name, ((const tl_symbol *)b)->name);
}

static int compare_scoped_names(const void *a, const void *b) {
    uintptr_t left = (uintptr_t)((const tl_symbol *)a)->scope;
    uintptr_t right = (uintptr_t)((const tl_symbol *)b)->scope;
    return left != right ? (left > right) - (left < right) : compare_names(a, b);
}

static tl_symbol *new_symbol(tl_header *header, const tl_symbol *scope, const char *name) {
    tl_symbol *symbol = malloc(sizeof *symbol);
    if (symbol == NULL) {
        header->lacks_memory = true;
        return &header->spare;
    }
    *symbol = (tl_symbol){.scope = scope, .name = name, .older = header->newest};
    header->newest = symbol;
    return symbol;
}

tl_symbol *tl_declare(tl_header *header, const tl_symbol *scope, const char *name) {
    tl_symbol *symbol = new_symbol(header, scope, name);
    if (name == NULL || header->lacks_memory) {
        return symbol;
    }
    tl_symbol **scoped = (tl_symbol **)tsearch(symbol, &header->by_scope, compare_scoped_names);
    tl_symbol **named = (tl_symbol **)tsearch(symbol, &header->by_name, compare_names);
    if (scoped == NULL || named == NULL) {
        header->lacks_memory = true;
        return symbol;
    }
    if (*scoped != symbol) {
        symbol->is_ambiguous = (*scoped)->is_ambiguous = true;
    }
    if (*named != symbol) { /* each may still be found in its own scope */
        tl_symbol *several = new_symbol(header, NULL, name);
        several->is_ambiguous = true;
        *named = header->lacks_memory ? *named : several;
    }
    return symbol;
}

tl_symbol *tl_find_in_scope(const tl_header *header, const tl_symbol *scope, const char *name) {
    tl_symbol key = {.scope = scope, .name = name};
    tl_symbol **found = (tl_symbol **)tfind(&key, &header->by_scope, compare_scoped_names);
    return found == NULL ? NULL : *found;
}

const tl_symbol *tl_find_anywhere(const tl_header *header, const char *name) {
    tl_symbol key = {.name = name};
    tl_symbol **found = (tl_symbol **)tfind(&key, &header->by_name, compare_names);
    return found == NULL ? NULL : *found;
}

static const tl_symbol *find_visible(const tl_header *header, const tl_symbol *scope,
                                     const char *name) {
    const tl_symbol *found = tl_find_in_scope(header, NULL, name);
    for (bool is_macro = found != NULL && found->is_macro; !is_macro && scope != NULL;
         scope = scope->scope) {
        const tl_symbol *inner = tl_find_in_scope(header, scope, name);
        if (inner != NULL) {
            return inner;
        }
    }
    return found == NULL && header->has_using ? tl_find_anywhere(header, name) : found;
}

/* "N" or "optiling::N". NULL if the text does not declare it. */
static const tl_symbol *take_name(tl_cursor *cursor) {
    const tl_symbol *scope = tl_take(cursor, "::") ? NULL : cursor->scope;
    if (cursor->at >= cursor->end || !tl_is_name(cursor->at)) {
        return NULL;
    }
    const tl_symbol *found = find_visible(cursor->header, scope, cursor->at++->text);
    for (; cursor->at + 1 < cursor->end && tl_is(cursor->at, "::"); cursor->at += 2) {
        found = found == NULL || found->is_ambiguous
                    ? NULL
                    : tl_find_in_scope(cursor->header, found, cursor->at[1].text);
    }
    return found;
}

/* ---- Constants. Every step stays from 0 to 2^31 - 1, where all of C's integer types agree. ----
 */

static bool is_small(int64_t value) {
    return value >= 0 && value <= INT32_MAX;
}

static bool read_operations(tl_cursor *cursor, int level, int depth, int64_t *value);

/* NOLINTNEXTLINE(misc-no-recursion): at most TL_MAX_NESTING brackets deep */
static bool read_operand(tl_cursor *cursor, int depth, int64_t *value) {
    if (cursor->at >= cursor->end || depth == TL_MAX_NESTING) {
        return false;
    }
    if (tl_is(cursor->at, "(")) {
        tl_cursor inner = tl_inside(cursor);
        cursor->at = tl_past(cursor->at);
        return read_operations(&inner, 0, depth + 1, value) && inner.at == inner.end;
    }
    if (isdigit((unsigned char)*cursor->at->text)) {
        char *suffix = NULL;
        *value = strtoll(cursor->at++->text, &suffix, 0);
        return suffix[strspn(suffix, "uUlL")] == '\0' && is_small(*value);
    }
    bool is_alone = depth == 0 && cursor->at + 1 == cursor->end;
    const tl_symbol *constant = take_name(cursor);
    *value = constant == NULL ? 0 : constant->value;
    return constant != NULL && constant->kind == TL_CONSTANT_NAME && !constant->is_ambiguous &&
           (is_alone || !constant->is_loose);
}

static int64_t apply(char operation, int64_t left, int64_t right) {
    switch (operation) {
    case '<':
        return right < 32 ? left << right : -1;
    case '+':
        return left + right;
    case '-':
        return left - right;
    case '*':
        return left * right;
    default:
        return right > 0 ? left / right : -1;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): as read_operand */
static bool read_operations(tl_cursor *cursor, int level, int depth, int64_t *value) {
    static const char *const LEVELS[][3] = {{"<<"}, {"+", "-"}, {"*", "/"}};
    if (level == TL_COUNT(LEVELS)) {
        return read_operand(cursor, depth, value);
    }
    bool is_known = read_operations(cursor, level + 1, depth, value);
    while (is_known && cursor->at < cursor->end && tl_is_one_of(cursor->at, LEVELS[level])) {
        char operation = *cursor->at++->text;
        int64_t right = 0;
        is_known = read_operations(cursor, level + 1, depth + 1, &right) &&
                   is_small(*value = apply(operation, *value, right));
    }
    return is_known;
}

bool tl_evaluate(tl_cursor expression, int64_t *value) {
    return read_operations(&expression, 0, 0, value) && expression.at == expression.end;
}

void tl_set_constant(tl_symbol *symbol, tl_cursor value, int64_t most) {
    if (tl_evaluate(value, &symbol->value) && symbol->value <= most) {
        symbol->kind = TL_CONSTANT_NAME;
    }
}

/* ---- Types ---- */

/* Not `long`, `size_t` or `char`, whose size or sign depends on the machine. */
static const struct {
    const char *name;
    tl_field_type type;
} PLAIN_TYPES[] = {
    {"int8_t", TL_FIELD_INT8},
    {"uint8_t", TL_FIELD_UINT8},
    {"int16_t", TL_FIELD_INT16},
    {"uint16_t", TL_FIELD_UINT16},
    {"int32_t", TL_FIELD_INT32},
    {"uint32_t", TL_FIELD_UINT32},
    {"int64_t", TL_FIELD_INT64},
    {"uint64_t", TL_FIELD_UINT64},
    {"float", TL_FIELD_FLOAT32},
    {"double", TL_FIELD_FLOAT64},
    {"bool", TL_FIELD_UINT8},
    {"_Bool", TL_FIELD_UINT8},
    {"signed char", TL_FIELD_INT8},
    {"unsigned char", TL_FIELD_UINT8},
    {"short", TL_FIELD_INT16},
    {"unsigned short", TL_FIELD_UINT16},
    {"int", TL_FIELD_INT32},
    {"unsigned int", TL_FIELD_UINT32},
    {"unsigned", TL_FIELD_UINT32},
    {"long long", TL_FIELD_INT64},
    {"unsigned long long", TL_FIELD_UINT64},
};

static bool find_plain_type(const char *name, tl_member_type *type) {
    for (int i = 0; i < TL_COUNT(PLAIN_TYPES); i++) {
        if (strcmp(PLAIN_TYPES[i].name, name) == 0) {
            *type = (tl_member_type){.plain = PLAIN_TYPES[i].type};
            return true;
        }
    }
    return false;
}

static void skip_qualifiers(tl_cursor *cursor) {
    static const char *const WORDS[] = {"const", "volatile", "mutable", "struct", "enum", NULL};
    for (int i = 0;
         i < TL_COUNT(WORDS) && cursor->at < cursor->end && tl_is_one_of(cursor->at, WORDS); i++) {
        cursor->at++;
    }
}

static bool take_type_name(tl_cursor *cursor, tl_member_type *type) {
    static const char *const KEYWORDS[] = {"signed", "unsigned", "char",   "short",
                                           "int",    "long",     "double", NULL};
    char words[32];
    tl_text text = tl_text_in(words, sizeof words);
    for (; cursor->at < cursor->end && tl_is_one_of(cursor->at, KEYWORDS); cursor->at++) {
        TL_PRINT(&text, "{}{}", *words == '\0' ? "" : " ", cursor->at->text);
    }
    if (*words != '\0') {
        return find_plain_type(words, type);
    }
    const tl_token *first = cursor->at;
    const tl_symbol *symbol = take_name(cursor);
    if (symbol != NULL || cursor->at == first) {
        *type = symbol != NULL ? symbol->type : *type;
        return symbol != NULL && symbol->kind == TL_TYPE_NAME && !symbol->is_ambiguous;
    }
    *type = (tl_member_type){TL_FIELD_STRUCT, &cursor->header->cube_tiling};
    return tl_is(cursor->at - 1, type->record->name) || find_plain_type(cursor->at[-1].text, type);
}

bool tl_take_type(tl_cursor *cursor, tl_member_type *type) {
    skip_qualifiers(cursor);
    bool is_known = take_type_name(cursor, type);
    skip_qualifiers(cursor);
    return is_known;
}
