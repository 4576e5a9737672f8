/* Finds a header's structs, and the constants, enums and aliases that they may use. */
#include "proto/reports/header/state.h"

static const char *const RECORD_WORDS[] = {"struct", "class", "union", NULL};
static const char UNKNOWN_ATTRIBUTE[] = "may change the struct's layout, and is not understood";

static bool descend(tl_header *header) {
    header->is_too_deep |= header->nesting == TL_MAX_NESTING;
    header->nesting += !header->is_too_deep;
    return !header->is_too_deep;
}

/* ---- Constants, enums and aliases ---- */

static int64_t largest_of(tl_member_type type) {
    switch (type.plain) {
    case TL_FIELD_INT8:
        return INT8_MAX;
    case TL_FIELD_UINT8:
        return UINT8_MAX;
    case TL_FIELD_INT16:
        return INT16_MAX;
    case TL_FIELD_UINT16:
        return UINT16_MAX;
    case TL_FIELD_FLOAT32:
    case TL_FIELD_FLOAT64:
    case TL_FIELD_STRUCT:
        return -1;
    default:
        return INT32_MAX;
    }
}

/* "static constexpr size_t A = 4, B{8};". False, with the cursor unmoved, for anything else. */
static bool read_constants(tl_cursor *cursor, bool needs_static) {
    static const char *const SPECIFIERS[] = {"static", "inline", "constexpr", "const", NULL};
    static const char *const WIDE_TYPES[] = {"size_t", "long", "int", "auto", NULL};
    tl_cursor words = *cursor;
    bool is_constant = false;
    for (int i = 0; i < TL_COUNT(SPECIFIERS) && tl_is_one_of(words.at, SPECIFIERS);
         i++, words.at++) {
        is_constant |= *words.at->text == 'c';
        needs_static &= !tl_is(words.at, "static");
    }
    if (!is_constant || needs_static) {
        return false;
    }
    tl_member_type type = {0};
    int64_t most = tl_take_type(&words, &type)              ? largest_of(type)
                   : tl_is_one_of(words.at - 1, WIDE_TYPES) ? INT32_MAX
                                                            : -1;
    if (!tl_is_name(words.at) || !(tl_is(words.at + 1, "=") || tl_is(words.at + 1, "{"))) {
        return false;
    }
    tl_cursor list = tl_take_until(&words, ";");
    *cursor = words;
    while (list.at < list.end && tl_is_name(list.at)) {
        tl_cursor value = tl_take_until(&list, ",");
        tl_symbol *constant = tl_declare(list.header, list.scope, value.at++->text);
        tl_take(&value, "=");
        tl_set_constant(constant, tl_is(value.at, "{") ? tl_inside(&value) : value, most);
    }
    return true;
}

static void read_enumerators(tl_cursor list, const tl_symbol *scope) {
    int branch = list.at[-1].branch;
    for (int64_t next = 0; list.at < list.end && tl_is_name(list.at);) {
        tl_cursor value = tl_take_until(&list, ",");
        bool is_certain = value.at->branch == branch;
        tl_symbol *constant = tl_declare(list.header, scope, value.at++->text);
        if (tl_take(&value, "=")) {
            tl_set_constant(constant, value, INT32_MAX - 1);
        } else if (next >= 0 && next < INT32_MAX) {
            constant->kind = TL_CONSTANT_NAME;
            constant->value = next;
        }
        next = is_certain && constant->kind == TL_CONSTANT_NAME ? constant->value + 1 : -1;
    }
}

/* The compiler chooses the size of an enum that has neither `class` nor a type. */
static tl_symbol *read_enum(tl_cursor *cursor) {
    tl_cursor words = *cursor;
    words.at++;
    bool is_scoped = tl_take(&words, "class") || tl_take(&words, "struct");
    const char *name = tl_is_name(words.at) ? words.at++->text : NULL;
    tl_member_type type = {.plain = TL_FIELD_INT32};
    bool has_size = tl_take(&words, ":") ? tl_take_type(&words, &type) : is_scoped;
    if (words.at >= words.end || !tl_is(words.at, "{")) {
        return NULL;
    }
    tl_symbol *symbol = tl_declare(cursor->header, cursor->scope, name);
    symbol->kind = has_size ? TL_TYPE_NAME : TL_OTHER_NAME;
    symbol->type = type;
    read_enumerators(tl_inside(&words), is_scoped ? symbol : cursor->scope);
    cursor->at = tl_past(words.at);
    return symbol;
}

/* `meaning` is NULL for a type without a layout. */
static void declare_alias(const tl_cursor *cursor, const tl_token *name,
                          const tl_member_type *meaning) {
    const tl_symbol *same = tl_find_in_scope(cursor->header, cursor->scope, name->text);
    if (!tl_is_name(name) || (meaning != NULL && same != NULL && meaning->record == same)) {
        return; /* typedef struct T T */
    }
    tl_symbol *alias = tl_declare(cursor->header, cursor->scope, name->text);
    if (meaning != NULL) {
        alias->kind = TL_TYPE_NAME;
        alias->type = *meaning;
    }
}

/* After "using" or "typedef". */
static void read_alias(tl_cursor *cursor, bool is_typedef) {
    tl_cursor words = tl_take_until(cursor, ";");
    const tl_token *name = is_typedef ? words.end - 1 : words.at;
    if (words.at + 2 > words.end || (!is_typedef && !tl_is(name + 1, "="))) {
        cursor->header->has_using |= !is_typedef;
        return;
    }
    if (is_typedef && tl_is(words.at, "struct") && tl_is(words.at + 1, name->text)) {
        return; /* typedef struct T T, which may come before T */
    }
    words.at += is_typedef ? 0 : 2;
    words.end -= is_typedef;
    tl_member_type type = {0};
    bool is_known = tl_take_type(&words, &type) && words.at == words.end;
    declare_alias(cursor, name, is_known ? &type : NULL);
}

/* ---- Structs ---- */

typedef struct {
    bool is_packed;
    int64_t alignment;
    const tl_token *unknown; /* the first word that is not understood */
} struct_attributes;

static void read_alignment(tl_cursor bracket, struct_attributes *attributes) {
    int64_t bytes = 0;
    if (tl_is(bracket.at, "(") && tl_evaluate(tl_inside(&bracket), &bytes) && bytes > 0 &&
        bytes <= TL_MAX_STRUCT_BYTES && (bytes & (bytes - 1)) == 0) {
        attributes->alignment = tl_max(attributes->alignment, bytes);
    } else {
        attributes->unknown = bracket.at - 1;
    }
}

static void read_attributes(tl_cursor *cursor, struct_attributes *attributes, int branch) {
    static const char *const WORDS[] = {"alignas", "__attribute__", NULL};
    while (cursor->at < cursor->end && tl_is_one_of(cursor->at, WORDS) &&
           tl_is(cursor->at + 1, "(")) {
        attributes->unknown = cursor->at->branch != branch ? cursor->at : attributes->unknown;
        bool is_alignas = tl_is(cursor->at++, WORDS[0]);
        tl_cursor list = tl_inside(cursor);
        if (is_alignas) {
            read_alignment(*cursor, attributes);
        }
        for (list = tl_is(list.at, "(") ? tl_inside(&list) : list;
             !is_alignas && list.at < list.end;) {
            tl_cursor each = tl_take_until(&list, ",");
            if (tl_take(&each, "packed") || tl_take(&each, "__packed__")) {
                attributes->is_packed = true;
            } else if (tl_take(&each, "aligned") || tl_take(&each, "__aligned__")) {
                read_alignment(each, attributes);
            } else {
                attributes->unknown = each.at;
            }
        }
        cursor->at = tl_past(cursor->at);
    }
}

/* What stands between "struct" and its brace. */
typedef struct {
    const tl_token *keyword, *name, *base;
    struct_attributes attributes;
} struct_head;

/* Moves to the brace. False if the keyword only mentions a struct, as in "struct T *p". */
static bool read_struct_head(tl_cursor *cursor, struct_head *head) {
    enum { LONGEST_HEAD = 64 };
    static const char *const ENDS[] = {"{", ";", "=", "*", "&", NULL};
    head->keyword = cursor->at++;
    for (int i = 0; i < LONGEST_HEAD; i++, cursor->at = tl_past(cursor->at)) {
        read_attributes(cursor, &head->attributes, head->keyword->branch);
        const tl_token *token = cursor->at;
        if (token >= cursor->end || tl_is_one_of(token, ENDS)) {
            return token < cursor->end && tl_is(token, "{") &&
                   (!tl_is(token - 1, ")") || head->name == NULL);
        }
        if (head->base != NULL || tl_is(token, ":")) {
            head->base = head->base != NULL ? head->base : token + 1;
        } else if (!tl_is_name(token)) {
            head->attributes.unknown = head->name != NULL ? head->name : token;
        } else if (!tl_is(token, "final")) {
            head->attributes.unknown = head->name != NULL ? head->name : head->attributes.unknown;
            head->name = token;
        }
    }
    return false;
}

static void judge_head(const struct_head *head, const tl_cursor *brace, tl_symbol *record) {
    const tl_token *closer = brace->at->closer;
    if (tl_is(head->keyword, "union")) {
        tl_blame(record, head->keyword, "has members that share their bytes", NULL);
    } else if (head->base != NULL) {
        tl_blame(record, head->name != NULL ? head->name : head->keyword,
                 "has a base class; copy its members into the struct", NULL);
    } else if (head->attributes.unknown != NULL) {
        tl_blame(record, head->attributes.unknown, UNKNOWN_ATTRIBUTE, NULL);
    } else if (closer == brace->header->end) {
        tl_blame(record, head->keyword, "is never closed: a bracket is missing", NULL);
    } else if (closer->packing != brace->at->packing) {
        tl_blame(record, head->keyword, "has a #pragma pack among its members", NULL);
    }
}

static bool read_definition(tl_cursor *cursor, const tl_struct_rules *outer);

/* NOLINTNEXTLINE(misc-no-recursion): at most TL_MAX_NESTING deep */
static void read_struct_body(tl_cursor body, const tl_struct_rules *rules) {
    static const char *const ACCESS[] = {"public", "protected", "private", NULL};
    body.scope = rules->record;
    if (!descend(body.header)) {
        return;
    }
    while (body.at < body.end) {
        if (tl_is_one_of(body.at, ACCESS) && tl_is(body.at + 1, ":")) {
            body.at += 2;
        } else if (!read_definition(&body, rules)) {
            tl_read_member_statement(&body, rules);
        }
    }
    body.header->nesting--;
}

/* NOLINTNEXTLINE(misc-no-recursion): as read_struct_body */
static tl_symbol *read_struct(tl_cursor *cursor) {
    tl_cursor brace = *cursor;
    struct_head head = {0};
    if (!read_struct_head(&brace, &head)) {
        return NULL;
    }
    cursor->at = tl_past(brace.at);
    read_attributes(cursor, &head.attributes, head.keyword->branch);
    tl_symbol *record =
        tl_declare(cursor->header, cursor->scope, head.name == NULL ? NULL : head.name->text);
    tl_struct_rules rules = {record, brace.at, .is_packed = head.attributes.is_packed};
    record->alignment = (size_t)tl_max(head.attributes.alignment, 1);
    judge_head(&head, &brace, record);
    read_struct_body(tl_inside(&brace), &rules);
    tl_finish_struct(&rules);
    cursor->header->last_struct = record;
    return record;
}

/* After the closing brace, a word such as PACKED or __packed is likely a macro of another file. */
static bool looks_like_macro(const tl_token *word) {
    return *word->text == '_' || strpbrk(word->text, "abcdefghijklmnopqrstuvwxyz") == NULL;
}

/* What follows the definition of a type: its alias, members of the outer struct, or variables. */
static void read_after_definition(tl_cursor *cursor, tl_symbol *defined, bool is_typedef,
                                  const tl_struct_rules *outer) {
    bool has_layout = defined->kind == TL_TYPE_NAME;
    tl_cursor words = tl_take_until(cursor, ";");
    const tl_token *first = words.at;
    if (first >= words.end) {
        if (outer != NULL && defined->name == NULL && defined->type.record != NULL) {
            tl_blame(outer->record, first, "ends a struct or a union that has no name", NULL);
        }
    } else if (is_typedef) {
        tl_cursor alias = tl_take_until(&words, ",");
        if (first + 1 != alias.end) {
            tl_blame(defined, first, UNKNOWN_ATTRIBUTE, NULL);
        }
        declare_alias(cursor, first, has_layout && first + 1 == alias.end ? &defined->type : NULL);
        defined->name = defined->name == NULL && tl_is_name(first) ? first->text : defined->name;
    } else if (outer != NULL && has_layout) {
        tl_read_declarators(words, outer, defined->type);
    } else if (outer != NULL) {
        tl_blame(outer->record, first, "is an enum without a type, as in \": uint8_t\"", NULL);
    } else if (first + 1 != words.end || looks_like_macro(first)) {
        tl_blame(defined, first, UNKNOWN_ATTRIBUTE, NULL);
    }
}

/* Constants, an alias, an enum or a struct. False, with the cursor unmoved, for anything else. */
/* NOLINTNEXTLINE(misc-no-recursion): as read_struct_body */
static bool read_definition(tl_cursor *cursor, const tl_struct_rules *outer) {
    bool is_typedef = tl_take(cursor, "typedef");
    tl_symbol *defined = tl_is(cursor->at, "enum")                ? read_enum(cursor)
                         : tl_is_one_of(cursor->at, RECORD_WORDS) ? read_struct(cursor)
                                                                  : NULL;
    if (defined != NULL) {
        read_after_definition(cursor, defined, is_typedef, outer);
    } else if (is_typedef || tl_take(cursor, "using")) {
        read_alias(cursor, is_typedef);
    } else {
        return read_constants(cursor, outer != NULL);
    }
    return true;
}

static void read_macro_struct(tl_cursor *cursor) {
    const tl_token *name = cursor->at + 2;
    tl_struct_rules rules = {tl_declare(cursor->header, cursor->scope, name->text), name,
                             .is_of_macros = true};
    cursor->at = tl_past(cursor->at + 1);
    tl_read_macro_members(cursor, &rules);
    tl_finish_struct(&rules);
    cursor->header->last_struct = rules.record;
}

/* ---- Namespaces ---- */

/* After "namespace": moves to the brace, and into the scope that "a::b" names. */
static void enter_namespace(tl_cursor *cursor) {
    tl_header *header = cursor->header;
    while (cursor->at < cursor->end && tl_is_name(cursor->at) && descend(header)) {
        const char *name = cursor->at++->text;
        const tl_symbol *known = tl_find_in_scope(header, cursor->scope, name);
        cursor->scope = known != NULL ? known : tl_declare(header, cursor->scope, name);
        tl_take(cursor, "::");
    }
}

/* After "template": its parameters may say "class T", which defines nothing. */
static void skip_template_parameters(tl_cursor *cursor) {
    int angles = 0;
    do {
        angles += tl_is(cursor->at, "<") - tl_is(cursor->at, ">");
        cursor->at = tl_past(cursor->at);
    } while (angles > 0 && cursor->at < cursor->end);
}

static void read_template(tl_cursor *cursor, const tl_token *keyword) {
    tl_header *header = cursor->header;
    const tl_symbol *before = header->last_struct;
    skip_template_parameters(cursor);
    tl_symbol *generic = tl_is_one_of(cursor->at, RECORD_WORDS) ? read_struct(cursor) : NULL;
    if (generic != NULL) {
        generic->fault = (tl_layout_fault){keyword, "has no layout of its own", NULL};
        header->last_struct = before != NULL ? before : generic;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): at most TL_MAX_NESTING deep */
void tl_read_declarations(tl_cursor cursor) {
    tl_header *header = cursor.header;
    while (cursor.at < cursor.end && !header->is_too_deep && !header->lacks_memory) {
        tl_cursor block = cursor;
        const tl_token *token = cursor.at;
        if (tl_take(&block, "namespace") ||
            (tl_take(&block, "extern") && *block.at++->text == '"')) {
            int nesting = header->nesting;
            if (tl_is(token, "namespace")) {
                enter_namespace(&block);
            }
            if (tl_is(block.at, "{") && descend(header)) {
                tl_read_declarations(tl_inside(&block));
                block.at = tl_past(block.at);
            }
            header->nesting = nesting;
            cursor.at = block.at;
        } else if (tl_is(token, "BEGIN_TILING_DATA_DEF") && tl_is(token + 1, "(") &&
                   tl_is_name(token + 2)) {
            read_macro_struct(&cursor);
        } else if (tl_take(&cursor, "template")) {
            read_template(&cursor, token);
        } else if (!read_definition(&cursor, NULL)) {
            cursor.at = tl_past(token);
        }
    }
}
