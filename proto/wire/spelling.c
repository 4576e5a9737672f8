#include "proto/wire/spelling.h"

#include "core/base/arith.h"
#include <ctype.h>

static const char *skip_separators(const char *name) {
    return name + strspn(name, "_-");
}

bool tl_same_letters(const char *a, const char *b) {
    for (;; a++, b++) {
        a = skip_separators(a);
        b = skip_separators(b);
        if (*a == '\0' || tolower((unsigned char)*a) != tolower((unsigned char)*b)) {
            return *a == *b;
        }
    }
}

bool tl_copy_without_blanks(const char *name, char *copy, size_t size) {
    size_t length = 0;
    for (; *name != '\0' && length + 1 < size; name++) {
        if (!isspace((unsigned char)*name)) {
            copy[length++] = *name;
        }
    }
    copy[length] = '\0';
    return *name == '\0';
}

tl_dtype tl_dtype_by_spelling(const char *name) {
    static const struct {
        const char *name;
        tl_dtype dtype;
    } ALIASES[] = {
        {"fp16", TL_FLOAT16}, {"half", TL_FLOAT16},  {"bf16", TL_BFLOAT16},
        {"fp32", TL_FLOAT32}, {"float", TL_FLOAT32}, {"float64", TL_DOUBLE},
    };
    const char *bare = tl_skip_prefix(tl_skip_prefix(name, "DT_"), "torch.");
    for (tl_dtype dtype = TL_ABSENT + 1; dtype < TL_OTHER_DTYPE; dtype++) {
        if (tl_same_name(tl_dtype_name(dtype), bare)) {
            return dtype;
        }
    }
    for (int i = 0; i < TL_COUNT(ALIASES); i++) {
        if (tl_same_name(ALIASES[i].name, bare)) {
            return ALIASES[i].dtype;
        }
    }
    return TL_OTHER_DTYPE;
}

tl_format tl_format_by_spelling(const char *name) {
    const char *bare = tl_skip_prefix(name, "FORMAT_");
    tl_format format = TL_ND;
    while (format < TL_OTHER_FORMAT && !tl_same_name(tl_format_name(format), bare)) {
        format++;
    }
    return format;
}
