/*
 * Messages. Each "{}" of a pattern takes the next argument, whose C type decides how it is shown:
 *
 *     TL_PRINT(text, "x {} has {} rows of {}", x, rows, "float16");
 *
 * An integer or a double is a number, a string stands as it is, a tensor is its shape, and a
 * tl_range is "3 to 7". The tl_show_... functions make the other forms. Users' text must go through
 * tl_show_quoted. Arguments are cheap to pass, so a message that nobody reads costs almost nothing.
 */
#ifndef CORE_BASE_TEXT_H
#define CORE_BASE_TEXT_H

#include "core/base/arith.h"
#include <tiling/schema.h>

/* Marks the rare path, so that the compiler keeps its registers and stack out of the usual one. */
#define TL_COLD __attribute__((cold, noinline))

/*
 * Inlines all helpers into a function, which then saves registers once and computes only what it
 * reads. That saves AddRmsNormQuant a sixth of its instructions.
 */
#define TL_FLATTEN __attribute__((flatten))

/* Room for text, always NUL-terminated. What does not fit is cut; a zeroed one takes nothing. */
typedef struct {
    char *at;
    char *end;
} tl_text;

tl_text tl_text_in(char *buffer, size_t size);

/* Goes on after the text that `buffer` holds. */
tl_text tl_text_after(char *buffer, size_t size);

typedef struct tl_arg {
    void (*print)(tl_text *text, const struct tl_arg *arg); /* NULL ends a list of arguments */
    int64_t number;
    union {
        const void *object;
        int64_t second;
        double real;
    };
} tl_arg;

tl_arg tl_show_integer(int64_t value);
tl_arg tl_show_unsigned(uint64_t value);
tl_arg tl_show_real(double value);
tl_arg tl_show_word(const char *word);
tl_arg tl_show_shape(const tl_tensor *tensor);
tl_arg tl_show_range(tl_range range);

/* Text of any length, with each byte of what is not printable spelt out, as \x1b. */
enum { TL_ESCAPE_BYTES = 4 };
tl_arg tl_show_printable(const char *sent);
/* Users' text in quotes: at most 64 bytes of it, with its quotes and backslashes spelt out too. */
tl_arg tl_show_quoted(const char *sent);
/* Likewise for a piece of JSON, which keeps its quotes and backslashes. */
tl_arg tl_show_excerpt(const char *sent);
/* "1 core", "2 cores", "2 passes", "2 launches". */
tl_arg tl_show_count(int64_t count, const char *noun);
/* "[1,0,2]". */
tl_arg tl_show_list(const int64_t *items, int count);
/* "float16, float32 or int8". */
tl_arg tl_show_dtypes(tl_dtype_set dtypes);
/* A tensor's dtype or format, or the unknown name that was sent for it. */
tl_arg tl_show_dtype(const tl_tensor *tensor);
tl_arg tl_show_format(const tl_tensor *tensor);
tl_arg tl_show_value(const tl_value *value);

/* "row 3" or "rows 3 to 7". */
void tl_name_range(tl_text *text, const char *noun, tl_range range);

/* What goes before item `index` of `count` in "a, b or c". */
const char *tl_list_separator(int index, int count);

/* args[0] is the pattern. */
void tl_print(tl_text *text, const tl_arg *args);

#define TL_PRINT(text, ...) tl_print(text, TL_ARGS(__VA_ARGS__))

static inline tl_arg tl_show_as_is(tl_arg arg) {
    return arg;
}

/* clang-format off */
#define TL_ARG(value) _Generic((value),                                                            \
    tl_arg: tl_show_as_is,                                                                         \
    char *: tl_show_word, const char *: tl_show_word,                                              \
    tl_tensor *: tl_show_shape, const tl_tensor *: tl_show_shape,                                  \
    tl_range: tl_show_range,                                                                       \
    double: tl_show_real,                                                                          \
    unsigned long: tl_show_unsigned, unsigned long long: tl_show_unsigned,                         \
    default: tl_show_integer)(value)

#define TL_ARGS(...) ((const tl_arg[]){                                                            \
    TL_13TH(__VA_ARGS__, TL_ARGS_12, TL_ARGS_11, TL_ARGS_10, TL_ARGS_9, TL_ARGS_8, TL_ARGS_7,      \
            TL_ARGS_6, TL_ARGS_5, TL_ARGS_4, TL_ARGS_3, TL_ARGS_2, TL_ARG, unused)(__VA_ARGS__),   \
    {0}})
#define TL_13TH(a, b, c, d, e, f, g, h, i, j, k, l, chosen, ...) chosen
#define TL_ARGS_2(first, ...) TL_ARG(first), TL_ARG(__VA_ARGS__)
#define TL_ARGS_3(first, ...) TL_ARG(first), TL_ARGS_2(__VA_ARGS__)
#define TL_ARGS_4(first, ...) TL_ARG(first), TL_ARGS_3(__VA_ARGS__)
#define TL_ARGS_5(first, ...) TL_ARG(first), TL_ARGS_4(__VA_ARGS__)
#define TL_ARGS_6(first, ...) TL_ARG(first), TL_ARGS_5(__VA_ARGS__)
#define TL_ARGS_7(first, ...) TL_ARG(first), TL_ARGS_6(__VA_ARGS__)
#define TL_ARGS_8(first, ...) TL_ARG(first), TL_ARGS_7(__VA_ARGS__)
#define TL_ARGS_9(first, ...) TL_ARG(first), TL_ARGS_8(__VA_ARGS__)
#define TL_ARGS_10(first, ...) TL_ARG(first), TL_ARGS_9(__VA_ARGS__)
#define TL_ARGS_11(first, ...) TL_ARG(first), TL_ARGS_10(__VA_ARGS__)
#define TL_ARGS_12(first, ...) TL_ARG(first), TL_ARGS_11(__VA_ARGS__)
/* clang-format on */

#endif
