#include "clients/cli/typed_text.h"

#include "clients/cli/document.h"
#include "clients/cli/terminal.h"
#include "proto/wire/spelling.h"
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

/*
 * None is longer in ASCII. A full-width comma holds its own blank, which keeps it apart from the
 * comma of thousands in "64，17,408".
 */
static const struct {
    const char *typed, *ascii;
} PUNCTUATION[] = {
    {"，", ", "}, {"、", ", "}, {"：", ":"}, {"（", "("}, {"）", ")"},     {"［", "["},
    {"］", "]"},  {"【", "["},  {"】", "]"}, {"＝", "="}, {"－", "-"},     {"？", "?"},
    {"．", "."},  {"＊", "*"},  {"ｘ", "x"}, {"×", "x"},  {"\u3000", " "},
};

void make_punctuation_ascii(char *text) {
    for (size_t i = 0; i < sizeof PUNCTUATION / sizeof *PUNCTUATION; i++) {
        const char *typed = PUNCTUATION[i].typed;
        size_t size = strlen(PUNCTUATION[i].ascii);
        for (char *at = strstr(text, typed); at != NULL; at = strstr(at, typed)) {
            memcpy(at, PUNCTUATION[i].ascii, size);
            memmove(at + size, at + strlen(typed), strlen(at + strlen(typed)) + 1);
        }
    }
}

typedef enum { NO_SEPARATOR, TIMES, COMMA, COMMA_AND_BLANK, BLANK } separator;

static const char *skip_blanks(const char *at) {
    return at + strspn(at, " ");
}

static separator take_separator(const char **at) {
    const char *start = *at;
    const char *mark = skip_blanks(start);
    if (*mark == '\0' || strchr("xX*,", *mark) == NULL) {
        *at = mark;
        return mark > start ? BLANK : NO_SEPARATOR;
    }
    *at = skip_blanks(mark + 1);
    if (*mark != ',') {
        return TIMES;
    }
    return *at > start + 1 ? COMMA_AND_BLANK : COMMA;
}

/* Passes the opening bracket, and returns the text that must end the list. */
static const char *take_opener(const char **at) {
    static const struct {
        const char *opener, *closer;
    } BRACKETS[] = {{"torch.Size([", "])"}, {"[", "]"}, {"(", ")"}};
    for (size_t i = 0; i < sizeof BRACKETS / sizeof *BRACKETS; i++) {
        const char *rest = tl_skip_prefix(*at, BRACKETS[i].opener);
        if (rest != *at) {
            *at = skip_blanks(rest);
            return BRACKETS[i].closer;
        }
    }
    return "";
}

/* As "4,096" and "[64, 17,408]" do: by a number's leading zero, or by a separator of its own. */
static _Noreturn void refuse_thousands(const char *text, const char *sign) {
    stop(EXIT_USAGE,
         "\"%.64s\" seems to have a thousands separator, since %s; write numbers without one, and "
         "part them all in the same way",
         text, sign);
}

cJSON *parse_integers(const char *text) {
    const char *at = skip_blanks(text);
    const char *closer = take_opener(&at);
    cJSON *list = allocated(cJSON_CreateArray());
    for (separator previous = NO_SEPARATOR; strcmp(at, closer) != 0;) {
        if (previous != NO_SEPARATOR && previous != TIMES && *at == '0' &&
            isdigit((unsigned char)at[1])) {
            refuse_thousands(text, "a number starts with 0");
        }
        char *end = (char *)at + 1;
        errno = 0;
        int64_t number = *at == '?' ? -1 : strtoll(at, &end, 10);
        bool is_number = errno == 0 && end != at;
        at = end;
        separator next = take_separator(&at);
        bool ends = strcmp(at, closer) == 0;
        if (!is_number || next == (ends ? TIMES : NO_SEPARATOR)) {
            cJSON_Delete(list);
            return NULL;
        }
        if (!ends && previous != NO_SEPARATOR && next != previous) {
            refuse_thousands(text, "its separators are mixed");
        }
        cJSON_AddItemToArray(list, new_integer(number));
        previous = next;
    }
    return list;
}

/* One to three digits, a comma or a blank, and exactly three more. */
static bool may_be_thousands(const char *text) {
    static const char DIGITS[] = "0123456789";
    for (const char *at = text; *at != '\0'; at += *at != '\0') {
        size_t digits = strspn(at, DIGITS);
        at += digits;
        if (digits >= 1 && digits <= 3 && (*at == ',' || *at == ' ') &&
            strspn(at + 1, DIGITS) == 3) {
            return true;
        }
    }
    return false;
}

cJSON *parse_dims(const char *text) {
    cJSON *dims = parse_integers(text);
    if (dims != NULL && strpbrk(text, "[(") == NULL && may_be_thousands(text)) {
        stop(EXIT_USAGE,
             "\"%.64s\" may have a thousands separator; write 14336 for one dim, and 14x336 or "
             "[14,336] for two",
             text);
    }
    return dims;
}
