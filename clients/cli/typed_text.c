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
    {"，", ", "}, {"、", ", "}, {"：", ":"}, {"（", "("}, {"）", ")"}, {"［", "["},
    {"］", "]"},  {"【", "["},  {"】", "]"}, {"＝", "="}, {"－", "-"}, {"？", "?"},
    {"＋", "+"},  {"．", "."},  {"＊", "*"}, {"ｘ", "x"}, {"×", "x"},  {"\u3000", " "},
};

static void replace_all(char *text, const char *typed, const char *ascii) {
    for (char *at = strstr(text, typed); at != NULL; at = strstr(at, typed)) {
        const char *rest = at + strlen(typed);
        memmove(mempcpy(at, ascii, strlen(ascii)), rest, strlen(rest) + 1);
    }
}

void make_punctuation_ascii(char *text) {
    if (strstr(text, "， ") != NULL) { /* the blanks are typed, as in "64， 17，408" */
        replace_all(text, "，", ",");
    }
    for (size_t i = 0; i < sizeof PUNCTUATION / sizeof *PUNCTUATION; i++) {
        replace_all(text, PUNCTUATION[i].typed, PUNCTUATION[i].ascii);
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

/* False if no number is there. "?" is -1. */
static bool take_number(const char **at, int64_t *number) {
    const char *start = *at;
    char *end = (char *)start + 1;
    errno = 0;
    *number = *start == '?' ? -1 : strtoll(start, &end, 10);
    *at = end;
    return errno == 0 && end != start;
}

/* The count of a "*15" after a number: 1 without one, and 0 if it is no count. */
static int64_t take_repeat(const char **at) {
    const char *mark = skip_blanks(*at);
    int64_t count = 1;
    if (*mark == '*') {
        *at = mark + 1;
        return take_number(at, &count) && count > 0 ? count : 0;
    }
    return count;
}

static cJSON *parse_integers(const char *text, bool has_repeats) {
    const char *at = skip_blanks(text);
    const char *closer = take_opener(&at);
    cJSON *list = allocated(cJSON_CreateArray());
    int64_t room = MOST_VALUES;
    for (separator previous = NO_SEPARATOR; strcmp(at, closer) != 0;) {
        if (previous != NO_SEPARATOR && previous != TIMES && *at == '0' &&
            isdigit((unsigned char)at[1])) {
            refuse_thousands(text, "a number starts with 0");
        }
        int64_t number = 0;
        bool is_number = take_number(&at, &number);
        int64_t copies = has_repeats ? take_repeat(&at) : 1;
        separator next = take_separator(&at);
        bool ends = strcmp(at, closer) == 0;
        if (!is_number || copies == 0 || next == (ends ? TIMES : NO_SEPARATOR)) {
            cJSON_Delete(list);
            return NULL;
        }
        if (!ends && previous != NO_SEPARATOR && next != previous) {
            refuse_thousands(text, "its separators are mixed");
        }
        if (copies > room) {
            stop(EXIT_USAGE, "\"%.64s\" has more than the %d values that a word may have", text,
                 MOST_VALUES);
        }
        for (room -= copies; copies > 0; copies--) {
            cJSON_AddItemToArray(list, new_integer(number));
        }
        previous = next;
    }
    return list;
}

cJSON *parse_values(const char *text) {
    return parse_integers(text, true);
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
    cJSON *dims = parse_integers(text, false);
    if (dims != NULL && strpbrk(text, "[(") == NULL && may_be_thousands(text)) {
        stop(EXIT_USAGE,
             "\"%.64s\" may have a thousands separator; write 14336 for one dim, and 14x336 or "
             "[14,336] for two",
             text);
    }
    return dims;
}
