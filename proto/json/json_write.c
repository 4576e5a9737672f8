#include "proto/json/json_write.h"

#include "core/base/utf8.h"
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_plain(unsigned char byte) {
    return byte >= ' ' && byte < 0x80 && byte != '"' && byte != '\\';
}

/* Returns the bytes that it has taken. */
static size_t put_special(tl_buffer *out, const unsigned char *at) {
    if (*at == '"' || *at == '\\') {
        tl_put_char(out, '\\');
        tl_put_char(out, (char)*at);
        return 1;
    }
    if (*at < ' ') {
        tl_put(out, "\\u00");
        tl_put_hex(out, at, 1);
        return 1;
    }
    size_t length = tl_utf8_length(at);
    if (length == 0) {
        tl_put(out, "\\ufffd");
        return 1;
    }
    tl_put_bytes(out, (const char *)at, length);
    return length;
}

void tl_json_text(tl_buffer *out, const char *key, const char *text) {
    tl_json_key(out, key);
    if (text == NULL) {
        tl_put(out, "null");
        return;
    }
    tl_put_char(out, '"');
    for (const unsigned char *at = (const unsigned char *)text; *at != '\0';) {
        size_t plain = 0;
        while (is_plain(at[plain])) {
            plain++;
        }
        tl_put_bytes(out, (const char *)at, plain);
        at += plain;
        at += *at == '\0' ? 0 : put_special(out, at);
    }
    tl_put_char(out, '"');
}

void tl_json_hex(tl_buffer *out, const char *key, const unsigned char *bytes, size_t size) {
    tl_json_key(out, key);
    tl_put_char(out, '"');
    tl_put_hex(out, bytes, size);
    tl_put_char(out, '"');
}

/* It reads back as a request's number does: first as a double, then rounded to float32. */
static void find_shortest(double value, bool single, char text[TL_REAL_BYTES]) {
    if (!isfinite(value)) {
        const char *infinity = value > 0 ? "inf" : "-inf";
        snprintf(text, TL_REAL_BYTES, "\"%s\"", isnan(value) ? "nan" : infinity);
        return;
    }
    /* %g drops trailing zeros, so for a normal number this many digits also find shorter texts. */
    int digits = single ? FLT_DIG : DBL_DIG;
    digits = fabs(value) < (single ? FLT_MIN : DBL_MIN) ? 1 : digits;
    double read = 0;
    do {
        snprintf(text, TL_REAL_BYTES, "%.*g", digits++, value);
        read = strtod(text, NULL);
    } while ((single ? (float)read : read) != value);
    char *comma = strchr(text, ','); /* a program that links us may have set a locale */
    if (comma != NULL) {
        *comma = '.';
    }
}

/* Finding the digits costs more than a plan does, and a model has only a few different floats. */
char *tl_format_float(char *at, float value) {
    enum { KEPT_TEXTS = 61 };
    static _Thread_local struct {
        uint32_t bits;
        char text[TL_REAL_BYTES];
    } kept[KEPT_TEXTS];
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    size_t slot = bits % KEPT_TEXTS;
    if (kept[slot].bits != bits || kept[slot].text[0] == '\0') {
        kept[slot].bits = bits;
        find_shortest(value, true, kept[slot].text);
    }
    return stpcpy(at, kept[slot].text);
}

char *tl_format_double(char *at, double value) {
    find_shortest(value, false, at);
    return at + strlen(at);
}

void tl_json_float(tl_buffer *out, const char *key, float value) {
    char text[TL_REAL_BYTES];
    tl_format_float(text, value);
    tl_json_key(out, key);
    tl_put(out, text);
}

void tl_json_double(tl_buffer *out, const char *key, double value) {
    char text[TL_REAL_BYTES];
    find_shortest(value, false, text);
    tl_json_key(out, key);
    tl_put(out, text);
}
