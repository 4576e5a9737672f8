#include "core/base/nearest.h"

#include "core/base/refuse.h"
#include <ctype.h>
#include <string.h>

/* Longer text is near no name, which also bounds the work. */
enum { LONGEST = TL_MAX_NAME };

/* Levenshtein's distance, whatever the letter case. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length) {
    int64_t row[LONGEST + 1];
    for (int j = 0; j <= b_length; j++) {
        row[j] = j;
    }
    for (int i = 1; i <= a_length; i++) {
        int64_t diagonal = row[0];
        row[0] = i;
        for (int j = 1; j <= b_length; j++) {
            bool same = tolower((unsigned char)a[i - 1]) == tolower((unsigned char)b[j - 1]);
            int64_t best = tl_min(diagonal + !same, tl_min(row[j], row[j - 1]) + 1);
            diagonal = row[j];
            row[j] = best;
        }
    }
    return (int)row[b_length];
}

/* People shorten a name to its last word: M for single_m. */
static bool is_last_word(const char *sent, int sent_length, const char *name) {
    const char *bar = strrchr(name, '_');
    return bar != NULL && edit_distance(sent, sent_length, bar + 1, (int)strlen(bar + 1)) == 0;
}

void tl_offer_name(tl_nearest *nearest, const char *name) {
    size_t sent_length = strlen(nearest->sent);
    size_t length = strlen(name);
    if (sent_length > LONGEST || length > LONGEST) {
        return;
    }
    int distance = is_last_word(nearest->sent, (int)sent_length, name)
                       ? 1
                       : edit_distance(nearest->sent, (int)sent_length, name, (int)length);
    bool near =
        distance <= tl_max((int64_t)length, (int64_t)sent_length) / 3 + 1 && distance < (int)length;
    if (near && (nearest->best == NULL || distance < nearest->distance)) {
        nearest->best = name;
        nearest->distance = distance;
    }
}

void tl_suggest(const tl_nearest *nearest, tl_problem *problem) {
    if (nearest->best != NULL) {
        TL_ADD_DETAIL(problem, "; did you mean {}?", nearest->best);
    }
}

static const char *name_at(tl_names names, int index) {
    return *(const char *const *)((const char *)names.rows + (size_t)index * names.row_size);
}

void tl_list_accepted(tl_names names, tl_list_style style, const char *sent, tl_problem *problem) {
    int count = (int)tl_max(names.count, 0);
    while (names.count == TL_UP_TO_NULL && name_at(names, count) != NULL) {
        count++;
    }
    tl_nearest nearest = {.sent = sent};
    for (int i = 0; i < count && !problem->terse; i++) {
        if (style == TL_LIST_QUOTED) {
            TL_ADD_DETAIL(problem, "{}\"{}\"", tl_list_separator(i, count), name_at(names, i));
        } else {
            TL_ADD_DETAIL(problem, "{}{}", i == 0 ? "" : ", ", name_at(names, i));
        }
        tl_offer_name(&nearest, name_at(names, i));
    }
    tl_suggest(&nearest, problem);
}

void tl_suggest_dtype(const char *sent, tl_dtype_set accepted, tl_problem *problem) {
    tl_nearest nearest = {.sent = sent};
    for (tl_dtype dtype = TL_ABSENT; dtype < TL_OTHER_DTYPE; dtype++) {
        if (accepted & TL_DTYPE(dtype)) {
            tl_offer_name(&nearest, tl_dtype_name(dtype));
        }
    }
    tl_suggest(&nearest, problem);
}
