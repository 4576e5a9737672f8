#include "proto/spelling.h"

#include "core/nearest.h"
#include "core/refuse.h"

static bool same_name(const char *a, const char *b) {
    return tl_may_be_same_letter(*a, *b) && strcasecmp(a, b) == 0;
}

const tl_op *tl_op_by_spelling(const char *name, tl_problem *problem) {
    const char *bare = tl_skip_prefix(name, "aclnn");
    for (int i = 0; tl_op_at(i) != NULL; i++) {
        if (same_name(tl_op_at(i)->name, bare)) {
            return tl_op_at(i);
        }
    }
    TL_REFUSE(problem, &tl_unknown_op, tl_at("op"), "tilingd has no operator {}; it has ",
              tl_show_quoted(name));
    tl_nearest nearest = {.sent = bare};
    for (int i = 0; tl_op_at(i) != NULL; i++) {
        TL_ADD_DETAIL(problem, "{}{}", i == 0 ? "" : ", ", tl_op_at(i)->name);
        tl_offer_name(&nearest, tl_op_at(i)->name);
    }
    if (nearest.best != NULL) {
        TL_ADD_DETAIL(problem,
                      ". The nearest name is {}, but a near name may be a different operator",
                      nearest.best);
    }
    return NULL;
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
        if (same_name(tl_dtype_name(dtype), bare)) {
            return dtype;
        }
    }
    for (int i = 0; i < TL_COUNT(ALIASES); i++) {
        if (same_name(ALIASES[i].name, bare)) {
            return ALIASES[i].dtype;
        }
    }
    return TL_OTHER_DTYPE;
}

tl_format tl_format_by_spelling(const char *name) {
    tl_format format = TL_ND;
    while (format < TL_OTHER_FORMAT && !same_name(tl_format_name(format), name)) {
        format++;
    }
    return format;
}
