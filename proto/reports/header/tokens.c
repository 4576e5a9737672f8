/* From a header's text to tokens, with as much of the preprocessor as decides a layout. */
#include "proto/json/json_parse.h"
#include "proto/reports/header/state.h"
#include <stdlib.h>

enum { END_TOKENS = 8 };

typedef struct {
    int current, count;
    int pushed[TL_MAX_NESTING];
} packing_state;

typedef struct {
    int branch;
    bool is_skipped, is_settled; /* by #if 0 and #if 1, the only conditions that are known */
    bool is_known;
    packing_state packing; /* at its start */
} conditional;

typedef struct {
    tl_header *header;
    const char *at, *line_start;
    int line;
    tl_token *next;
    char *next_word;
    packing_state packing;
    int depth, branches;
    conditional conditionals[TL_MAX_NESTING]; /* the first stands for the whole text */
} splitter;

static bool is_word_character(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

static size_t line_end_size(const char *at) {
    return *at == '\r' ? 1 + (at[1] == '\n') : *at == '\n';
}

/* A backslash at the end of a line joins it with the next. */
static size_t splice_size(const char *at) {
    return *at == '\\' && line_end_size(at + 1) > 0 ? 1 + line_end_size(at + 1) : 0;
}

static void advance_to(splitter *text, const char *end) {
    for (; text->at < end; text->at++) {
        if (line_end_size(text->at) == 1) {
            text->line++;
            text->line_start = text->at + 1;
        }
    }
}

static const char *past(const char *at, const char *end) {
    const char *found = strstr(at, end);
    return found == NULL ? at + strlen(at) : found + strlen(end);
}

/* `stop` is the quote that ends a literal, or NUL for a comment. */
static const char *end_within_line(const char *at, char stop) {
    while (*at != '\0' && *at != stop && line_end_size(at) == 0) {
        bool is_escape = stop != '\0' && *at == '\\' && at[1] != '\0';
        at += splice_size(at) > 0 ? splice_size(at) : 1 + (size_t)is_escape;
    }
    return at + (stop != '\0' && *at == stop);
}

/* Past a blank, a comment or a splice; `at` itself for anything else. */
static const char *past_blank(const char *at) {
    static const char *const WIDE_BLANKS[] = {"\u00a0", "\u3000"}; /* as pasted from a web page */
    for (int i = 0; i < TL_COUNT(WIDE_BLANKS); i++) {
        if (*at == *WIDE_BLANKS[i] && strncmp(at, WIDE_BLANKS[i], strlen(WIDE_BLANKS[i])) == 0) {
            return at + strlen(WIDE_BLANKS[i]);
        }
    }
    if (*at == '/' && (at[1] == '/' || at[1] == '*')) {
        return at[1] == '/' ? end_within_line(at, '\0') : past(at + 2, "*/");
    }
    return isspace((unsigned char)*at) && line_end_size(at) == 0 ? at + 1 : at + splice_size(at);
}

static const char *past_token(const char *at) {
    if (strncmp(at, "R\"(", 3) == 0) {
        return past(at, ")\"");
    }
    if (*at == '"' || *at == '\'') {
        return end_within_line(at + 1, *at);
    }
    if (!is_word_character(*at)) {
        return at + 1 + ((*at == ':' || *at == '<') && at[1] == *at);
    }
    bool is_number = isdigit((unsigned char)*at);
    while (is_word_character(*at) || (is_number && (*at == '\'' || *at == '.'))) {
        at++;
    }
    return at;
}

/* Appends the tokens of one line, with its splices. */
static void split_line(splitter *text) {
    while (*text->at != '\0' && line_end_size(text->at) == 0) {
        const char *end = past_blank(text->at);
        if (end == text->at) {
            end = past_token(text->at);
            *text->next++ = (tl_token){.text = text->next_word,
                                       .line = text->line,
                                       .column = (int)(text->at - text->line_start) + 1,
                                       .branch = text->conditionals[text->depth].branch,
                                       .packing = text->packing.current};
            text->next_word = (char *)mempcpy(text->next_word, text->at, end - text->at) + 1;
        }
        advance_to(text, end);
    }
    advance_to(text, text->at + line_end_size(text->at));
    for (int i = 0; i < END_TOKENS; i++) {
        text->next[i] = (tl_token){.text = "", .line = text->line, .column = 1};
    }
}

/* A closer that fits no opener is passed over. Until it is closed, an opener names the outer one.
 */
static void pair_brackets(tl_token *first, const tl_token *end) {
    static const char OPENERS[] = "([{";
    static const char CLOSERS[] = ")]}";
    tl_token *open = NULL;
    for (tl_token *token = first; token < end || open != NULL; token += token < end) {
        if (token < end && strchr(OPENERS, *token->text) != NULL) {
            token->closer = open;
            open = token;
        } else if (open != NULL &&
                   (token == end ||
                    *token->text == CLOSERS[strchr(OPENERS, *open->text) - OPENERS])) {
            tl_token *outer = open->closer == NULL ? NULL : first + (open->closer - first);
            open->closer = token;
            open = outer;
        }
    }
}

static void forget_packing(packing_state *packing) {
    *packing = (packing_state){.current = TL_UNKNOWN_PACKING};
}

/* pack(), pack(N), pack(push), pack(push, N) and pack(pop). */
static void read_pack(packing_state *packing, tl_cursor arguments) {
    int64_t bytes = 0;
    if (arguments.at == arguments.end) {
        packing->current = TL_NATURAL_PACKING;
    } else if (packing->count < TL_MAX_NESTING && tl_take(&arguments, "push")) {
        packing->pushed[packing->count++] = packing->current;
        tl_take(&arguments, ",");
    } else if (packing->count > 0 && tl_take(&arguments, "pop")) {
        packing->current = packing->pushed[--packing->count];
        packing->pushed[packing->count] = 0;
    }
    if (arguments.at == arguments.end) {
        return;
    }
    if (tl_evaluate(arguments, &bytes) && bytes > 0 && bytes <= 16 && (bytes & (bytes - 1)) == 0) {
        packing->current = (int)bytes;
    } else {
        forget_packing(packing);
    }
}

static void read_define(tl_cursor line) {
    const tl_token *name = line.at++;
    tl_symbol *macro = tl_declare(line.header, NULL, name->text);
    bool is_enclosed = line.at < line.end && tl_past(line.at) == line.end;
    bool takes_arguments = tl_is(line.at, "(") && line.at->line == name->line &&
                           line.at->column == name->column + (int)strlen(name->text);
    const tl_symbol *alias = tl_find_in_scope(line.header, NULL, line.at->text);
    macro->is_macro = true;
    macro->is_loose = !is_enclosed || (alias != NULL && alias->is_loose);
    if (!takes_arguments) {
        tl_set_constant(macro, line, INT32_MAX);
    }
}

/* What a branch does to the packing is unknown after it, since it may not have been compiled. */
static void end_branch(splitter *text) {
    const conditional *open = &text->conditionals[text->depth];
    if (!open->is_known && memcmp(&open->packing, &text->packing, sizeof text->packing) != 0) {
        forget_packing(&text->packing);
    }
}

static void begin_branch(splitter *text, tl_cursor condition, bool is_else) {
    conditional *open = &text->conditionals[text->depth];
    const conditional *outer = open - 1;
    bool is_alone = condition.at + 1 == condition.end;
    bool is_false = is_alone && tl_is(condition.at, "0");
    bool is_true = is_else || (is_alone && tl_is(condition.at, "1"));
    open->is_skipped = outer->is_skipped || open->is_settled || is_false;
    open->is_known = open->is_known && (open->is_skipped || is_true);
    open->is_settled = open->is_settled || is_true;
    open->branch = open->is_known ? outer->branch : ++text->branches;
    open->packing = text->packing;
}

static void read_directive(splitter *text, tl_cursor line) {
    const tl_token *directive = line.at++;
    bool is_skipped = text->conditionals[text->depth].is_skipped;
    if (strncmp(directive->text, "if", 2) == 0) {
        text->header->is_too_deep |= text->depth + 1 == TL_MAX_NESTING;
        text->depth += !text->header->is_too_deep;
        text->conditionals[text->depth] = (conditional){.is_known = true};
        begin_branch(text, line, false);
    } else if (text->depth > 0 && strncmp(directive->text, "el", 2) == 0) {
        end_branch(text);
        begin_branch(text, line, tl_is(directive, "else"));
    } else if (text->depth > 0 && tl_is(directive, "endif")) {
        end_branch(text);
        text->depth--;
    } else if (!is_skipped && tl_is(directive, "define") && tl_is_name(line.at)) {
        read_define(line);
    } else if (!is_skipped && tl_is(directive, "pragma") && tl_take(&line, "pack") &&
               tl_is(line.at, "(")) {
        read_pack(&text->packing, tl_inside(&line));
    }
}

/* _Pragma("pack(1)") is not read, and may stand in a macro, so no packing is certain after it. */
static bool hides_packing(const tl_token *first, const tl_token *end) {
    while (first < end && !((tl_is(first, "_Pragma") || tl_is(first, "__pragma")) &&
                            strstr(first[2].text, "pack") != NULL)) {
        first++;
    }
    return first < end;
}

static void read_line(splitter *text) {
    tl_token *first = text->next;
    split_line(text);
    bool is_skipped = text->conditionals[text->depth].is_skipped;
    if (!is_skipped && hides_packing(first, text->next)) {
        forget_packing(&text->packing);
        for (tl_token *token = first; token < text->next; token++) {
            token->packing = TL_UNKNOWN_PACKING;
        }
    }
    if (tl_is(first, "#")) {
        pair_brackets(first, text->next);
        read_directive(text, (tl_cursor){text->header, NULL, first + 1, text->next});
        /* An #include leaves its "#", so that a struct with one among its members is refused. */
        text->next = first + (!is_skipped && tl_is(first + 1, "include"));
    } else if (is_skipped) {
        text->next = first;
    }
}

void tl_split_header(tl_header *header, const char *text) {
    size_t size = strlen(text);
    header->tokens = calloc(size + END_TOKENS, sizeof *header->tokens);
    header->words = calloc(2, size + 1);
    if (header->tokens == NULL || header->words == NULL) {
        header->lacks_memory = true;
        return;
    }
    text += tl_bom_size((tl_span){text, size});
    splitter state = {.header = header,
                      .at = text,
                      .line_start = text,
                      .line = 1,
                      .next = header->tokens,
                      .next_word = header->words,
                      .packing.current = TL_NATURAL_PACKING};
    while (*state.at != '\0' && !header->is_too_deep) {
        read_line(&state);
    }
    state.at = state.line_start = "";
    split_line(&state); /* for the tokens that mark the end */
    header->end = state.next;
    pair_brackets(header->tokens, header->end);
}
