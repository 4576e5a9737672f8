#include "proto/reports/log/scan.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

static bool is_word_character(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

static const char *take_number(const char *at, bool is_hex, tl_logged_number *number) {
    bool is_well_formed = is_hex ? *at == '0' && (at[1] == 'x' ? isxdigit((unsigned char)at[2])
                                                               : !isalnum((unsigned char)at[1]))
                                 : isdigit((unsigned char)*at);
    if (!is_well_formed) {
        return NULL;
    }
    char *end = NULL;
    errno = 0;
    *number = (tl_logged_number){true, strtoull(at, &end, is_hex ? 16 : 10)};
    return errno == 0 ? end : NULL;
}

static const char *take_word(const char *at, tl_span *word) {
    *word = (tl_span){at, 0};
    while (word->size < TL_LOG_NAME_BYTES && is_word_character(at[word->size])) {
        word->size++;
    }
    return word->size > 0 && word->size < TL_LOG_NAME_BYTES ? at + word->size : NULL;
}

/* In a form, '9' is a digit and 'A' a letter or a digit. */
static const char *take_form(const char *at, const char *form) {
    for (; *form != '\0'; at++, form++) {
        unsigned char character = (unsigned char)*at;
        if (!(*form == '9'   ? isdigit(character)
              : *form == 'A' ? isalnum(character)
                             : *at == *form)) {
            return NULL;
        }
    }
    return at;
}

const char *tl_match_at(const char *at, const char *pattern, tl_match *match) {
    static const char CODE[] = "EA9999";
    tl_match taken = {.start = at};
    tl_logged_number *number = taken.numbers;
    tl_span *word = taken.words;
    for (; at != NULL && *pattern != '\0'; pattern++) {
        if (*pattern == ' ') {
            at += strspn(at, " \t");
        } else if (*pattern != '%') {
            at = *at == *pattern ? at + 1 : NULL;
        } else if (*++pattern == 'u' || *pattern == 'x') {
            at = take_number(at, *pattern == 'x', number++);
        } else if (*pattern == 'w') {
            at = take_word(at, word++);
        } else if (*pattern == 'c') {
            *word++ = (tl_span){at, sizeof CODE - 1};
            at = take_form(at, CODE);
        } else {
            at = take_form(at, "9999-99-99-99:99:99.999.999");
        }
    }
    if (at != NULL) {
        *match = taken;
    }
    return at;
}

const char *tl_find_match(const char *text, const char *anchor, const char *pattern,
                          tl_match *match) {
    for (const char *at = text; at != NULL && (at = strstr(at, anchor)) != NULL; at++) {
        const char *end = tl_match_at(at + strlen(anchor), pattern, match);
        if (end != NULL) {
            match->start = at;
            return end;
        }
    }
    return NULL;
}

tl_logged_number tl_number_after(const char *text, const char *label) {
    tl_match match;
    for (const char *at = text; (at = tl_find_match(at, label, " %u", &match)) != NULL;) {
        if (match.start == text || !is_word_character(match.start[-1])) {
            return match.numbers[0];
        }
    }
    return (tl_logged_number){0};
}

bool tl_has_word(const char *text, const char *word) {
    for (const char *at = text; (at = strstr(at, word)) != NULL; at++) {
        if ((at == text || !is_word_character(at[-1])) && !is_word_character(at[strlen(word)])) {
            return true;
        }
    }
    return false;
}

tl_span tl_word_before(const char *text, const char *end) {
    const char *start = end;
    while (start > text && is_word_character(start[-1])) {
        start--;
    }
    return (tl_span){start, (size_t)(end - start)};
}

tl_span tl_span_until(const char *text, const char *stops) {
    return (tl_span){text, strcspn(text, stops)};
}

tl_span tl_trimmed(tl_span text) {
    while (text.size > 0 && isspace((unsigned char)*text.data)) {
        text = (tl_span){text.data + 1, text.size - 1};
    }
    while (text.size > 0 && isspace((unsigned char)text.data[text.size - 1])) {
        text.size--;
    }
    return text;
}

tl_span tl_without_suffix(tl_span text, const char *suffix) {
    size_t size = strlen(suffix);
    bool has_it = text.size > size && memcmp(text.data + text.size - size, suffix, size) == 0;
    return (tl_span){text.data, text.size - (has_it ? size : 0)};
}

tl_span tl_without_counter(tl_span name) {
    size_t size = name.size;
    while (size > 0 && isdigit((unsigned char)name.data[size - 1])) {
        size--;
    }
    bool has_it = size > 1 && size < name.size && name.data[size - 1] == '_';
    return (tl_span){name.data, has_it ? size - 1 : name.size};
}

void tl_keep_first_text(char *kept, size_t size, tl_span text) {
    if (*kept == '\0' && text.size > 0) {
        *(char *)mempcpy(kept, text.data, text.size < size ? text.size : size - 1) = '\0';
    }
}
