/* What the parts of the header reader share: the text's tokens, and the names that it declares. */
#ifndef PROTO_REPORTS_HEADER_STATE_H
#define PROTO_REPORTS_HEADER_STATE_H

#include "core/base/text.h"
#include "proto/reports/header/header.h"
#include <ctype.h>
#include <string.h>

enum { TL_NATURAL_PACKING = 127, TL_UNKNOWN_PACKING = 0, TL_MAX_NESTING = 32 };

/* The tokens end with a few whose text is "", so that a look ahead needs no test. */
typedef struct tl_token {
    const char *text;
    const struct tl_token *closer; /* of an opening bracket; the end, if it is never closed */
    int line, column;
    int branch;  /* tokens under the same #if or #else have the same */
    int packing; /* the most that #pragma pack lets a member be aligned to */
} tl_token;

typedef enum {
    TL_OTHER_NAME, /* a namespace, a member, or whatever has no certain value or layout */
    TL_CONSTANT_NAME,
    TL_TYPE_NAME,
} tl_symbol_kind;

/* Why a struct has no layout. It is a refusal only if that struct is wanted. */
typedef struct {
    const tl_token *at;    /* NULL if there is no fault */
    const char *reason;    /* what follows the token in a sentence */
    const tl_token *about; /* for the reason's "{}", if it has one */
} tl_layout_fault;

typedef struct {
    tl_field_type plain;
    const struct tl_symbol *record; /* for TL_FIELD_STRUCT */
} tl_member_type;

typedef struct tl_symbol {
    const struct tl_symbol *scope; /* NULL at the top */
    const char *name;
    struct tl_symbol *older;
    tl_symbol_kind kind;
    bool is_ambiguous; /* it is defined twice, as under #if and #else */
    bool is_macro;
    bool is_loose; /* a macro such as 4 + 4, which means something else within a product */
    int64_t value;
    tl_member_type type;
    /* Of a struct. */
    tl_layout layout;
    tl_field *fields;
    size_t alignment;
    int64_t plain_fields, longest_path, depth;
    tl_layout_fault fault;
} tl_symbol;

typedef struct tl_header {
    tl_token *tokens;
    const tl_token *end;
    char *words; /* the tokens' texts */
    tl_symbol *newest;
    void *by_scope, *by_name; /* trees of tsearch */
    tl_symbol cube_tiling;
    tl_symbol spare; /* stands in once memory has run out */
    const tl_symbol *last_struct;
    int nesting;
    bool has_using; /* so a name may come from another namespace */
    bool is_too_deep, lacks_memory;
} tl_header;

/* Tokens from `at` up to `end`, in a namespace or a struct. */
typedef struct {
    tl_header *header;
    const tl_symbol *scope;
    const tl_token *at, *end;
} tl_cursor;

static inline bool tl_is(const tl_token *token, const char *text) {
    return *token->text == *text && strcmp(token->text, text) == 0;
}

static inline bool tl_is_name(const tl_token *token) {
    return isalpha((unsigned char)*token->text) || *token->text == '_';
}

static inline bool tl_take(tl_cursor *cursor, const char *text) {
    bool is_next = cursor->at < cursor->end && tl_is(cursor->at, text);
    cursor->at += is_next;
    return is_next;
}

/* The token after this one or, for an opening bracket, after its closer. */
static inline const tl_token *tl_past(const tl_token *token) {
    return (token->closer != NULL ? token->closer : token) + 1;
}

/* What lies between the bracket at the cursor and its closer. */
static inline tl_cursor tl_inside(const tl_cursor *cursor) {
    return (tl_cursor){cursor->header, cursor->scope, cursor->at + 1, cursor->at->closer};
}

/* ---- tokens.c ---- */

/* Also defines the macros. */
void tl_split_header(tl_header *header, const char *text);

/* ---- names.c ---- */

/* `words` ends with NULL. */
bool tl_is_one_of(const tl_token *token, const char *const *words);

/* The tokens up to the next `stop` outside brackets. The cursor moves past that. */
tl_cursor tl_take_until(tl_cursor *cursor, const char *stop);

/* A new symbol of the kind TL_OTHER_NAME. A NULL name makes one that cannot be looked up. */
tl_symbol *tl_declare(tl_header *header, const tl_symbol *scope, const char *name);
tl_symbol *tl_find_in_scope(const tl_header *header, const tl_symbol *scope, const char *name);
const tl_symbol *tl_find_anywhere(const tl_header *header, const char *name);

/* Makes the symbol a constant, if all of `value` is an integer expression of at most `most`. */
void tl_set_constant(tl_symbol *symbol, tl_cursor value, int64_t most);
bool tl_evaluate(tl_cursor expression, int64_t *value);

/* False for a type without a certain layout. Either way the cursor moves past its name. */
bool tl_take_type(tl_cursor *cursor, tl_member_type *type);

/* ---- members.c ---- */

/* How a struct's members are placed. */
typedef struct {
    tl_symbol *record;
    const tl_token *opening;
    bool is_packed;    /* by an attribute */
    bool is_of_macros; /* BEGIN_TILING_DATA_DEF */
} tl_struct_rules;

void tl_blame(tl_symbol *record, const tl_token *at, const char *reason, const tl_token *about);

/* `count` is 0 for a single value. */
void tl_add_member(tl_header *header, const tl_struct_rules *rules, const tl_token *name,
                   tl_member_type type, int64_t count);

/* Reads "a, b[4] = {0}" as members of that type. */
void tl_read_declarators(tl_cursor list, const tl_struct_rules *rules, tl_member_type type);

/* A statement of a struct that defines no type: members, or a method. */
void tl_read_member_statement(tl_cursor *body, const tl_struct_rules *rules);

/* From after BEGIN_TILING_DATA_DEF(NAME) to after END_TILING_DATA_DEF. */
void tl_read_macro_members(tl_cursor *cursor, const tl_struct_rules *rules);

void tl_finish_struct(const tl_struct_rules *rules);

/* ---- declarations.c ---- */

void tl_read_declarations(tl_cursor cursor);

#endif
