#include "core/base/text.h"

#include "core/base/utf8.h"
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_QUOTED_BYTES = 64, NUMBER_BYTES = 32 };

tl_text tl_text_in(char *buffer, size_t size) {
    buffer[0] = '\0';
    return (tl_text){buffer, buffer + size - 1};
}

tl_text tl_text_after(char *buffer, size_t size) {
    return (tl_text){buffer + strlen(buffer), buffer + size - 1};
}

static void put_bytes(tl_text *text, const char *bytes, size_t length) {
    size_t room = (size_t)(text->end - text->at);
    length = length < room ? length : room;
    memcpy(text->at, bytes, length);
    text->at += length;
    *text->at = '\0';
}

static void put(tl_text *text, const char *word) {
    put_bytes(text, word, strlen(word));
}

void tl_print(tl_text *text, const tl_arg *args) {
    if (text->at == NULL) {
        return;
    }
    const char *pattern = args->object;
    for (const tl_arg *arg = args + 1; arg->print != NULL; arg++) {
        const char *slot = strstr(pattern, "{}");
        assert(slot != NULL && "more arguments than slots");
        put_bytes(text, pattern, (size_t)(slot - pattern));
        arg->print(text, arg);
        pattern = slot + 2;
    }
    assert(strstr(pattern, "{}") == NULL && "more slots than arguments");
    put(text, pattern);
}

const char *tl_list_separator(int index, int count) {
    if (index == 0) {
        return "";
    }
    return index == count - 1 ? " or " : ", ";
}

static void print_integer(tl_text *text, const tl_arg *arg) {
    char digits[NUMBER_BYTES];
    snprintf(digits, sizeof digits, "%" PRId64, arg->number);
    put(text, digits);
}

tl_arg tl_show_integer(int64_t value) {
    return (tl_arg){.print = print_integer, .number = value};
}

static void print_unsigned(tl_text *text, const tl_arg *arg) {
    char digits[NUMBER_BYTES];
    snprintf(digits, sizeof digits, "%" PRIu64, (uint64_t)arg->number);
    put(text, digits);
}

tl_arg tl_show_unsigned(uint64_t value) {
    return (tl_arg){.print = print_unsigned, .number = (int64_t)value};
}

static void print_real(tl_text *text, const tl_arg *arg) {
    char digits[NUMBER_BYTES];
    snprintf(digits, sizeof digits, "%.15g", arg->real);
    if (strtod(digits, NULL) != arg->real) { /* 4096.000000000001 must not show as 4096 */
        snprintf(digits, sizeof digits, "%.17g", arg->real);
    }
    put(text, digits);
}

tl_arg tl_show_real(double value) {
    return (tl_arg){.print = print_real, .real = value};
}

static void print_word(tl_text *text, const tl_arg *arg) {
    put(text, arg->object);
}

tl_arg tl_show_word(const char *word) {
    return (tl_arg){.print = print_word, .object = word};
}

static void print_range(tl_text *text, const tl_arg *arg) {
    if (arg->second == 1) {
        TL_PRINT(text, "{}", arg->number);
    } else {
        TL_PRINT(text, "{} to {}", arg->number, arg->number + arg->second - 1);
    }
}

tl_arg tl_show_range(tl_range range) {
    return (tl_arg){.print = print_range, .number = range.first, .second = range.count};
}

void tl_name_range(tl_text *text, const char *noun, tl_range range) {
    TL_PRINT(text, "{}{} {}", noun, range.count == 1 ? "" : "s", range);
}

/* Spells out each byte of what is not printable, and of `reserved`. Stops at a NUL or the limit. */
static const char *put_escaped(tl_text *text, const char *sent, size_t limit,
                               const char *reserved) {
    while (*sent != '\0') {
        size_t printable =
            strchr(reserved, *sent) != NULL ? 0 : tl_printable_length((const unsigned char *)sent);
        size_t taken = printable > 0 ? printable : 1;
        if (taken > limit) {
            break;
        }
        if (printable > 0) {
            put_bytes(text, sent, printable);
        } else {
            char escape[TL_ESCAPE_BYTES + 1];
            snprintf(escape, sizeof escape, "\\x%02x", (unsigned char)*sent);
            put(text, escape);
        }
        sent += taken;
        limit -= taken;
    }
    return sent;
}

static void put_in_quotes(tl_text *text, const char *sent, const char *reserved) {
    put(text, "\"");
    const char *rest = put_escaped(text, sent, MAX_QUOTED_BYTES, reserved);
    put(text, *rest == '\0' ? "\"" : "\"...");
}

static void print_quoted(tl_text *text, const tl_arg *arg) {
    put_in_quotes(text, arg->object, "\"\\");
}

tl_arg tl_show_quoted(const char *sent) {
    return (tl_arg){.print = print_quoted, .object = sent == NULL ? "" : sent};
}

static void print_excerpt(tl_text *text, const tl_arg *arg) {
    put_in_quotes(text, arg->object, "");
}

tl_arg tl_show_excerpt(const char *sent) {
    return (tl_arg){.print = print_excerpt, .object = sent};
}

static void print_printable(tl_text *text, const tl_arg *arg) {
    put_escaped(text, arg->object, SIZE_MAX, "");
}

tl_arg tl_show_printable(const char *sent) {
    return (tl_arg){.print = print_printable, .object = sent};
}

static void print_count(tl_text *text, const tl_arg *arg) {
    const char *noun = arg->object;
    const char *end = noun + strlen(noun);
    bool hisses = end[-1] == 's' || (end - noun > 2 && end[-2] == 'c' && end[-1] == 'h');
    const char *plural = hisses ? "es" : "s";
    TL_PRINT(text, "{} {}{}", arg->number, noun, arg->number == 1 ? "" : plural);
}

tl_arg tl_show_count(int64_t count, const char *noun) {
    return (tl_arg){.print = print_count, .number = count, .object = noun};
}

static void print_list(tl_text *text, const tl_arg *arg) {
    const int64_t *items = arg->object;
    put(text, "[");
    for (int64_t i = 0; i < arg->number; i++) {
        TL_PRINT(text, "{}{}", i == 0 ? "" : ",", items[i]);
    }
    put(text, "]");
}

tl_arg tl_show_list(const int64_t *items, int count) {
    return (tl_arg){.print = print_list, .number = count, .object = items};
}

static void print_long_shape(tl_text *text, const tl_arg *arg) {
    TL_PRINT(text, "[{} dims]", arg->number);
}

tl_arg tl_show_shape(const tl_tensor *tensor) {
    if (tensor->rank > TL_MAX_RANK) {
        return (tl_arg){.print = print_long_shape, .number = tensor->rank};
    }
    return tl_show_list(tensor->shape, tensor->rank);
}

static void print_dtypes(tl_text *text, const tl_arg *arg) {
    tl_dtype members[TL_OTHER_DTYPE];
    int count = 0;
    for (tl_dtype dtype = TL_ABSENT; dtype < TL_OTHER_DTYPE; dtype++) {
        if ((tl_dtype_set)arg->number & TL_DTYPE(dtype)) {
            members[count++] = dtype;
        }
    }
    for (int i = 0; i < count; i++) {
        TL_PRINT(text, "{}{}", tl_list_separator(i, count), tl_dtype_name(members[i]));
    }
}

tl_arg tl_show_dtypes(tl_dtype_set dtypes) {
    return (tl_arg){.print = print_dtypes, .number = (int64_t)dtypes};
}

tl_arg tl_show_dtype(const tl_tensor *tensor) {
    return tensor->dtype == TL_OTHER_DTYPE ? tl_show_quoted(tensor->other_dtype)
                                           : tl_show_word(tl_dtype_name(tensor->dtype));
}

tl_arg tl_show_format(const tl_tensor *tensor) {
    return tensor->format == TL_OTHER_FORMAT ? tl_show_quoted(tensor->other_format)
                                             : tl_show_word(tl_format_name(tensor->format));
}

static void print_long_list(tl_text *text, const tl_arg *arg) {
    TL_PRINT(text, "a list of {} integers", arg->number);
}

static void print_booleans(tl_text *text, const tl_arg *arg) {
    TL_PRINT(text, "a list of {}", tl_show_count(arg->number, "boolean"));
}

tl_arg tl_show_value(const tl_value *value) {
    switch (value->kind) {
    case TL_BOOLEAN:
        return tl_show_word(value->integer ? "true" : "false");
    case TL_INTEGER:
        return tl_show_integer(value->integer);
    case TL_REAL:
        return tl_show_real(value->real);
    case TL_STRING:
        return tl_show_quoted(value->text);
    case TL_INTEGERS:
        return value->count > TL_MAX_ATTR_ITEMS
                   ? (tl_arg){.print = print_long_list, .number = value->count}
                   : tl_show_list(value->items, value->count);
    case TL_BOOLEANS:
        return (tl_arg){.print = print_booleans, .number = value->count};
    case TL_OTHER_VALUE:
        return tl_show_word(value->text == NULL ? "of another type" : value->text);
    default:
        return tl_show_word("missing");
    }
}
