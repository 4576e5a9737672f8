/* Finds values in a line. Wording drifts between releases, so only short anchors are matched. */
#ifndef PROTO_REPORTS_LOG_SCAN_H
#define PROTO_REPORTS_LOG_SCAN_H

#include "proto/json/buffer.h"

enum { TL_LOG_NAME_BYTES = 256 }; /* with the NUL; a longer word matches nothing */

typedef struct {
    bool is_known;
    uint64_t value;
} tl_logged_number;

/* What a pattern took, each kind in order. */
typedef struct {
    const char *start; /* of the anchor */
    tl_logged_number numbers[3];
    tl_span words[2];
} tl_match;

/*
 * In a pattern, a blank is any number of blanks, and
 *
 *     %u  a decimal number     %w  a word of letters, digits and '_'     %t  a time, as plog has it
 *     %x  0x and hex, or 0     %c  a code such as EZ9999, kept as a word
 *
 * Both return the end of the match, or NULL. `at` may be NULL.
 */
const char *tl_match_at(const char *at, const char *pattern, tl_match *match);
const char *tl_find_match(const char *text, const char *anchor, const char *pattern,
                          tl_match *match);

/* The number after a label that starts a word: "blk:" is not found in "sublk:0". */
tl_logged_number tl_number_after(const char *text, const char *label);

bool tl_has_word(const char *text, const char *word);

/* The word that ends at `end`, which may be empty. */
tl_span tl_word_before(const char *text, const char *end);

tl_span tl_span_until(const char *text, const char *stops);
tl_span tl_trimmed(tl_span text);
tl_span tl_without_suffix(tl_span text, const char *suffix);

/* "Add_12" is "Add". */
tl_span tl_without_counter(tl_span name);

/* The first value for a key stands. A text that does not fit is cut. */
#define TL_KEEP_FIRST(array, ...) tl_keep_first_text(array, sizeof(array), __VA_ARGS__)
void tl_keep_first_text(char *kept, size_t size, tl_span text);

static inline void tl_keep_first_number(tl_logged_number *kept, tl_logged_number number) {
    *kept = kept->is_known ? *kept : number;
}

static inline tl_span tl_whole(const char *text) {
    return (tl_span){text, strlen(text)};
}

static inline bool tl_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

#endif
