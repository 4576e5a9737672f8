#include "clients/cli/terminal.h"

#include <errno.h>
#include <langinfo.h>
#include <limits.h>
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

enum { USUAL_WIDTH = 80, LEAST_WRAPPED_WIDTH = 24, REPLACEMENT_CHARACTER = 0xFFFD };

static bool draws_unicode;
static bool colours_output;
static bool colours_errors;
static int output_width;

bool is_terminal(FILE *stream) {
    const char *kind = getenv("TERM");
    return isatty(fileno(stream)) && (kind == NULL || strcmp(kind, "dumb") != 0);
}

int line_width(FILE *stream) {
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0) {
        return INT_MAX;
    }
    return size.ws_col > 0 ? size.ws_col : USUAL_WIDTH;
}

void start_terminal(void) {
    setlocale(LC_CTYPE, "");
    draws_unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
    setlocale(LC_CTYPE, "C.UTF-8"); /* the encoding of JSON, whatever the user's is */
    const char *no_colour = getenv("NO_COLOR");
    bool wanted = no_colour == NULL || *no_colour == '\0';
    colours_output = wanted && is_terminal(stdout);
    colours_errors = wanted && is_terminal(stderr);
    output_width = line_width(stdout);
}

/* Returns its size. A byte that is not UTF-8 is WEOF. */
static size_t next_character(const char *at, const char *end, wint_t *character) {
    if ((unsigned char)*at < 0x80) {
        *character = (unsigned char)*at;
        return 1;
    }
    wchar_t wide = 0;
    size_t size = mbrtowc(&wide, at, (size_t)(end - at), &(mbstate_t){0});
    *character = size > MB_LEN_MAX ? WEOF : (wint_t)wide;
    return size > MB_LEN_MAX ? 1 : size;
}

static bool steers(wint_t character) {
    bool reorders = (character >= 0x202A && character <= 0x202E) ||
                    (character >= 0x2066 && character <= 0x2069);
    return character == WEOF || reorders || iswcntrl(character);
}

void put_safe(tl_buffer *out, tl_span text) {
    const char *end = text.data + text.size;
    const char *unwritten = text.data;
    for (const char *at = text.data; at < end;) {
        if (*at >= ' ' && *at <= '~') {
            at++;
            continue;
        }
        wint_t character = 0;
        size_t size = next_character(at, end, &character);
        if (steers(character)) {
            tl_put_bytes(out, unwritten, (size_t)(at - unwritten));
            tl_putf(out, "\\u%04x", character == WEOF ? REPLACEMENT_CHARACTER : character);
            unwritten = at + size;
        }
        at += size;
    }
    tl_put_bytes(out, unwritten, (size_t)(end - unwritten));
    text_of(out);
}

int columns_of(tl_span text) {
    int columns = 0;
    for (const char *at = text.data; at < text.data + text.size;) {
        wint_t character = 0;
        at += next_character(at, text.data + text.size, &character);
        columns += character < 0x80 ? 1 : abs(wcwidth((wchar_t)character));
    }
    return columns;
}

void print_styled(FILE *stream, style look, tl_span text) {
    static const char *const CODES[] = {
        [BOLD] = "\033[1m",     [FAINT] = "\033[2m", [GOOD] = "\033[32m",
        [WARNING] = "\033[33m", [BAD] = "\033[31m",  [ACCENT] = "\033[36m"};
    bool coloured = look != PLAIN && (stream == stdout ? colours_output : colours_errors);
    fprintf(stream, "%s%.*s%s", coloured ? CODES[look] : "", (int)text.size, text.data,
            coloured ? "\033[0m" : "");
}

/* The start of the text that fits in `room` columns, but at least a word. */
static tl_span fitting_words(tl_span text, int room) {
    size_t size = 0;
    for (int columns = 0; size < text.size;) {
        const char *blank = memchr(text.data + size + 1, ' ', text.size - size - 1);
        size_t longer = blank == NULL ? text.size : (size_t)(blank - text.data);
        columns += columns_of((tl_span){text.data + size, longer - size});
        if (columns > room && size > 0) {
            break;
        }
        size = longer;
    }
    return (tl_span){text.data, size};
}

void print_wrapped(style look, tl_span text, int indent) {
    int room = output_width - indent < LEAST_WRAPPED_WIDTH ? INT_MAX : output_width - indent;
    for (;;) {
        tl_span line = fitting_words(text, room);
        print_styled(stdout, look, line);
        if (line.size + 1 >= text.size) {
            return;
        }
        text = (tl_span){text.data + line.size + 1, text.size - line.size - 1};
        printf("\n%*s", indent, "");
    }
}

__attribute__((format(printf, 1, 0))) static tl_buffer format_safely(const char *format,
                                                                     va_list arguments) {
    char *text = NULL;
    int size = vasprintf(&text, format, arguments);
    tl_buffer safe = {0};
    put_safe(&safe, (tl_span){allocated(size < 0 ? NULL : text), (size_t)size});
    free(text);
    return safe;
}

/* Declares `text`, a buffer for the caller to free. */
#define FORMAT_ARGUMENTS(text, format)                                                             \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    tl_buffer text = format_safely(format, arguments);                                             \
    va_end(arguments)

void print(style look, const char *format, ...) {
    FORMAT_ARGUMENTS(text, format);
    print_styled(stdout, look, tl_span_of(&text));
    tl_free_buffer(&text);
}

void print_paragraph(style look, int indent, const char *format, ...) {
    FORMAT_ARGUMENTS(text, format);
    printf("%*s", indent, "");
    print_wrapped(look, tl_span_of(&text), indent);
    putchar('\n');
    tl_free_buffer(&text);
}

void print_heading(const char *title) {
    putchar('\n');
    print_paragraph(BOLD, 0, "%s", title);
}

void print_json(tl_span text) {
    tl_buffer safe = {0};
    for (size_t start = 0; start < text.size;) {
        const char *newline = memchr(text.data + start, '\n', text.size - start);
        size_t end = newline == NULL ? text.size : (size_t)(newline - text.data);
        safe.size = 0;
        put_safe(&safe, (tl_span){text.data + start, end - start});
        puts(safe.data);
        start = end + 1;
    }
    tl_free_buffer(&safe);
}

void show_status(const char *text) {
    static bool shown;
    bool fits = columns_of((tl_span){text, strlen(text)}) < line_width(stderr);
    if ((shown || *text != '\0') && fits && is_terminal(stderr)) {
        fprintf(stderr, "\r%s\033[K", text);
        shown = *text != '\0';
    }
}

static void print_complaint(tl_buffer *text) {
    show_status("");
    fflush(stdout); /* keeps the order where both go to one place */
    print_styled(stderr, BAD, (tl_span){"tilingctl:", strlen("tilingctl:")});
    fprintf(stderr, " %s\n", text->data);
    tl_free_buffer(text);
}

void complain(const char *format, ...) {
    FORMAT_ARGUMENTS(text, format);
    print_complaint(&text);
}

void stop(exit_status status, const char *format, ...) {
    FORMAT_ARGUMENTS(text, format);
    print_complaint(&text);
    leave(status);
}

void leave(exit_status status) {
    flush_output();
    _Exit((int)status);
}

void flush_output(void) {
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "tilingctl: cannot write the output: %s\n", strerror(errno));
        _Exit(EXIT_USAGE);
    }
}

void *allocated(void *memory) {
    if (memory == NULL) {
        fputs("tilingctl: out of memory\n", stderr);
        leave(EXIT_USAGE);
    }
    return memory;
}

const char *text_of(tl_buffer *buffer) {
    tl_reserve(buffer, 0);
    allocated(buffer->failed ? NULL : buffer->data);
    return tl_buffer_text(buffer);
}

short_text bar(double fraction, int width) {
    static const char *const EIGHTHS[] = {"·", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    int eighths = fraction > 0 ? (int)((fraction < 1 ? fraction : 1) * 8 * width + 0.5) : 0;
    eighths += fraction > 0 && eighths == 0; /* anything above nothing shows */
    short_text drawn = {""};
    char *at = drawn.text;
    for (int column = 0; column < width; column++, eighths -= 8) {
        int filled = eighths < 0 ? 0 : eighths;
        const char *plain = filled > 0 ? "#" : ".";
        at = stpcpy(at, draws_unicode ? EIGHTHS[filled > 8 ? 8 : filled] : plain);
    }
    return drawn;
}

const char *column_piece(double solid, bool shaded) {
    static const char *const EIGHTHS[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    int eighths = solid > 0 ? (int)((solid < 1 ? solid : 1) * 8 + 0.5) : 0;
    if (draws_unicode) {
        return eighths == 0 && shaded ? "░" : EIGHTHS[eighths];
    }
    if (eighths == 0) {
        return shaded ? ":" : " ";
    }
    return eighths < 4 ? "_" : "#";
}

short_text byte_size(double bytes) {
    static const char *const UNITS[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    int unit = 0;
    for (; bytes >= 1024 && unit < 4; unit++) {
        bytes /= 1024;
    }
    short_text size;
    snprintf(size.text, sizeof size.text, "%.4g %s", bytes, UNITS[unit]);
    return size;
}
