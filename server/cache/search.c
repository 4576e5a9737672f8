#include "server/cache/search.h"

#include "core/base/text.h"
#include "proto/wire/problem.h"
#include "proto/wire/spelling.h"
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_RESPELLING = 192 };

static const char BLANKS[] = " \t\r\n";
static const char USUAL_FORMAT[] = ":ND";

typedef struct {
    tl_span typed;
    bool names_dtype;                 /* then it is no part of a name, as float16 is of bfloat16 */
    char respelt[LONGEST_RESPELLING]; /* as a signature has its dtype or float; or empty */
} search_word;

/* The word is VALUE or NAME=VALUE. */
static void respell(search_word *word) {
    char text[LONGEST_RESPELLING];
    snprintf(text, sizeof text, "%.*s", (int)word->typed.size, word->typed.data);
    const char *equals = strchr(text, '=');
    const char *value = equals == NULL ? text : equals + 1;
    int name_size = equals == NULL ? 0 : (int)(equals - text);

    char head[LONGEST_RESPELLING];
    const char *shape = strchrnul(value, '[');
    snprintf(head, sizeof head, "%.*s", (int)(shape - value), value);
    tl_dtype dtype = tl_dtype_by_spelling(head);
    char *end = NULL;
    float number = strtof(value, &end);
    int size = 0;
    if (dtype != TL_OTHER_DTYPE) {
        word->names_dtype = true;
        size = snprintf(word->respelt, sizeof word->respelt, "%.*s=%s%s", name_size, text,
                        tl_dtype_name(dtype), *shape == '\0' ? "[" : shape);
    } else if (equals != NULL && end != value && *end == '\0') {
        uint32_t bits = 0;
        memcpy(&bits, &number, sizeof bits);
        size = snprintf(word->respelt, sizeof word->respelt, "%.*s=0x%08" PRIx32, name_size, text,
                        bits);
    }
    if (word->typed.size >= sizeof text || size >= (int)sizeof word->respelt) {
        word->respelt[0] = '\0'; /* a part of the word would match too much */
    }
}

static size_t word_count(const cache_search *search) {
    return search->words.size / sizeof(search_word);
}

bool search_read(const char *text, cache_search *search, tl_problem *problem) {
    for (text += strspn(text, BLANKS); *text != '\0'; text += strspn(text, BLANKS)) {
        if (word_count(search) == MOST_SEARCH_WORDS) {
            return TL_REFUSE(problem, &tl_bad_request, tl_at(NULL),
                             "the parameter q has more than {} words", (int)MOST_SEARCH_WORDS);
        }
        search_word word = {.typed = {text, strcspn(text, BLANKS)}};
        respell(&word);
        tl_put_bytes(&search->words, (const char *)&word, sizeof word);
        text += word.typed.size;
    }
    return !search->words.failed || tl_refuse_for_memory(problem);
}

/* The word may leave out the usual format. */
static bool is_at(tl_span text, size_t at, tl_span word) {
    const size_t format_size = strlen(USUAL_FORMAT);
    for (size_t i = 0; i < word.size; i++, at++) {
        if (at + format_size <= text.size &&
            memcmp(text.data + at, USUAL_FORMAT, format_size) == 0 && i + 1 < word.size &&
            word.data[i + 1] != 'N' && word.data[i + 1] != 'n') {
            at += format_size;
        }
        if (at == text.size ||
            tolower((unsigned char)text.data[at]) != tolower((unsigned char)word.data[i])) {
            return false;
        }
    }
    return true;
}

static bool has_word(tl_span text, tl_span word, bool only_after_a_break) {
    for (size_t at = 0; word.size > 0 && at + word.size <= text.size; at++) {
        if (tl_may_be_same_letter(text.data[at], word.data[0]) &&
            !(only_after_a_break && at > 0 && isalpha((unsigned char)text.data[at - 1])) &&
            is_at(text, at, word)) {
            return true;
        }
    }
    return false;
}

static bool is_in_name(const char *name, tl_span word) {
    return has_word((tl_span){name, strlen(name)}, word, false);
}

/* A list of findings is shown as "repaired: one, other", so a word may end in a comma. */
static bool is_in_findings(const tl_op *op, finding_set set, tl_span word) {
    word.size -= word.data[word.size - 1] == ',';
    for (int bit = 0; set >> bit != 0; bit++) {
        if ((set >> bit & 1) != 0 && is_in_name(op->findings[bit]->id, word)) {
            return true;
        }
    }
    return false;
}

static bool is_in_summary(const answer_summary *summary, tl_span word) {
    return (summary->strategy != NULL && is_in_name(summary->strategy, word)) ||
           is_in_findings(summary->op, summary->findings | summary->repaired, word) ||
           (summary->is_repair && is_in_name("repaired:", word)) ||
           ((!summary->audit_complete || (summary->is_repair && summary->repaired == 0)) &&
            is_in_name("audit incomplete", word));
}

bool search_matches(const cache_search *search, tl_span signature, const answer_summary *summary) {
    const search_word *words = (const search_word *)(const void *)search->words.data;
    for (size_t i = 0; i < word_count(search); i++) {
        const search_word *word = &words[i];
        if (!has_word(signature, word->typed, word->names_dtype) &&
            !has_word(signature, (tl_span){word->respelt, strlen(word->respelt)}, false) &&
            !is_in_summary(summary, word->typed)) {
            return false;
        }
    }
    return true;
}

void search_free(cache_search *search) {
    tl_free_buffer(&search->words);
}
