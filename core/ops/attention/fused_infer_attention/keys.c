/* The strategies' names, and the tiling keys, whose decimal digits each tell a trait. */
#include "fia.h"

const char *const tl_fia_strategies[] = {
    [FIA_ROUND_ROBIN] = "round_robin",       [FIA_FLASH_DECODE] = "flash_decode",
    [FIA_BATCHED_DECODE] = "batched_decode", [FIA_BALANCED] = "balanced",
    [FIA_BALANCED_SPLIT] = "balanced_split", [FIA_MLA] = "mla",
    [FIA_MLA_SPLIT] = "mla_split",           NULL,
};

#define PLAIN_BASE UINT64_C(5000000000000200000)
#define PLAIN_STRATEGY UINT64_C(100000000000000000)
#define BALANCED_BASE UINT64_C(103000000000000000)
#define MLA_BASE UINT64_C(105000000000000000)

enum { PLAIN_SINK = 100000000, PLAIN_PAGED = 10000000, PLAIN_LSE = 1000, PLAIN_DTYPE = 100 };
enum { CACHE_FORM = 10000000, PAGED = 200000, SPLIT = 100000, BFLOAT16 = 22220 };
enum { UNPAGED_FORM = 3, PACKED_DIGIT = 3, WINDOW_DIGIT = 5 };

uint64_t tl_fia_plain_key(const fia_call *call, fia_strategy strategy) {
    int64_t traits = call->has_sink * PLAIN_SINK + call->paged * PLAIN_PAGED +
                     call->wants_lse * PLAIN_LSE + (call->is_bfloat16 + 1) * PLAIN_DTYPE;
    int64_t mask = call->mode == FIA_WINDOW ? WINDOW_DIGIT : call->mode;
    return PLAIN_BASE + strategy * PLAIN_STRATEGY + (uint64_t)(traits + mask);
}

uint64_t tl_fia_balanced_key(const fia_call *call, int key_rank, bool split) {
    static const int FORMS_BY_RANK[] = {[3] = 1, [4] = 0, [5] = 2};
    int cache =
        call->paged ? FORMS_BY_RANK[key_rank] * CACHE_FORM + PAGED : UNPAGED_FORM * CACHE_FORM;
    int traits = cache + split * SPLIT + call->is_bfloat16 * BFLOAT16;
    return (call->mla ? MLA_BASE + call->form->mla_key_digit : BALANCED_BASE + PACKED_DIGIT) +
           (uint64_t)traits;
}

fia_strategy tl_fia_strategy_of(uint64_t key) {
    if (key >= PLAIN_BASE) {
        return (fia_strategy)((key - PLAIN_BASE) / PLAIN_STRATEGY);
    }
    bool split = key / SPLIT % 2 != 0;
    if (key >= MLA_BASE) {
        return split ? FIA_MLA_SPLIT : FIA_MLA;
    }
    return split ? FIA_BALANCED_SPLIT : FIA_BALANCED;
}

/* Takes a trait of this weight off the key, at most `most` times. */
static uint64_t without(uint64_t key, uint64_t weight, uint64_t most) {
    return key - weight * (key / weight < most ? key / weight : most);
}

static bool is_plain_key(uint64_t key) {
    key = without(key - PLAIN_BASE - PLAIN_DTYPE, PLAIN_STRATEGY, FIA_BATCHED_DECODE);
    key = without(without(key, PLAIN_SINK, 1), PLAIN_PAGED, 1);
    key = without(without(key, PLAIN_LSE, 1), PLAIN_DTYPE, 1);
    return key == FIA_UNMASKED || key == FIA_CAUSAL || key == WINDOW_DIGIT;
}

static bool is_balanced_key(uint64_t key) {
    bool mla = key >= MLA_BASE;
    key = without(key - (mla ? MLA_BASE : BALANCED_BASE), CACHE_FORM, UNPAGED_FORM);
    key = without(without(without(key, PAGED, 1), SPLIT, 1), BFLOAT16, 1);
    return mla ? key < PACKED_DIGIT : key == PACKED_DIGIT;
}

const tl_layout *tl_fia_layout(const tl_op *op, const tl_compile_info *info, uint64_t key) {
    (void)op;
    (void)info;
    if (is_plain_key(key)) {
        return &tl_fia_plain_layout;
    }
    return is_balanced_key(key) ? &tl_fia_balanced_layout : NULL;
}
