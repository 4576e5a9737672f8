/* Reads a request in the terms of attention, and tells which kernels it reaches. */
#include "fia.h"

enum { GPT_OSS_HEAD_SIZE = 64 };

#define TND "[tokens, num_heads, head size]", 1, 0
#define BNSD "[sequences, num_heads, 1, head size]", 1, 2
#define BSND "[sequences, 1, num_heads, head size]", 2, 1

const fia_form tl_fia_forms[] = {
    [FIA_TND] = {TND, false, 3, 2},   [FIA_TND_NTD] = {TND, true, 5, 2},
    [FIA_BNSD] = {BNSD, false, 1, 0}, [FIA_BNSD_NBSD] = {BNSD, true, 4, 0},
    [FIA_BSND] = {BSND, false, 0, 1}, [FIA_BSND_NBSD] = {BSND, true, 4, 1},
};

static int64_t last_dim(const tl_tensor *tensor) {
    return tensor->rank > 0 ? tensor->shape[tensor->rank - 1] : 0;
}

static void read_kernels(const tl_tensor *inputs, fia_call *call) {
    call->has_rope = tl_is_present(&inputs[FIA_QUERY_ROPE]) || tl_is_present(&inputs[FIA_KEY_ROPE]);
    call->has_sink = tl_is_present(&inputs[FIA_SINK]);
    call->is_bfloat16 = inputs[FIA_QUERY].dtype == TL_BFLOAT16;
    call->mla = call->has_rope && call->head_size == FIA_MLA_HEAD_SIZE;
    call->balanced = call->has_rope ||
                     (call->has_sink && call->head_size == GPT_OSS_HEAD_SIZE && call->is_bfloat16);
}

fia_call tl_fia_call(const tl_task *task) {
    const tl_tensor *inputs = task->request.inputs;
    const tl_tensor *query = &inputs[FIA_QUERY];
    int64_t layout = tl_attr_integer(task, FIA_INPUT_LAYOUT);
    int64_t mode = tl_attr_integer(task, FIA_SPARSE_MODE);
    fia_call call = {
        .form = layout == TL_NO_CHOICE ? NULL : &tl_fia_forms[layout],
        .packed = layout == FIA_TND || layout == FIA_TND_NTD,
        .paged = tl_is_present(&inputs[FIA_BLOCK_TABLE]),
        .wants_lse = tl_attr_integer(task, FIA_SOFTMAX_LSE_FLAG) != 0,
        .heads = tl_attr_integer(task, FIA_NUM_HEADS),
        .key_heads = tl_attr_integer(task, FIA_NUM_KEY_VALUE_HEADS),
        .head_size = last_dim(query),
        .tokens = query->rank > 0 ? query->shape[0] : 0,
        .mode = mode,
        .back = mode == FIA_WINDOW ? tl_attr_integer(task, FIA_PRE_TOKENS) : INT32_MAX,
        .ahead = mode == FIA_UNMASKED ? INT32_MAX : 0,
        .key_lengths = tl_constant_of(&inputs[FIA_KEY_LENGTHS]),
    };
    if (mode == FIA_WINDOW) {
        call.ahead = tl_attr_integer(task, FIA_NEXT_TOKENS);
    }
    if (call.paged) {
        call.page_size = tl_attr_integer(task, FIA_BLOCK_SIZE);
        call.table_width = last_dim(&inputs[FIA_BLOCK_TABLE]);
    }
    call.group = call.key_heads > 0 ? call.heads / call.key_heads : 0;
    call.sequences = call.packed ? inputs[FIA_QUERY_LENGTHS].const_count : call.tokens;
    call.token_totals = call.packed ? tl_constant_of(&inputs[FIA_QUERY_LENGTHS]) : NULL;
    read_kernels(inputs, &call);
    return call;
}

fia_extremes tl_fia_extremes(const fia_call *call) {
    fia_extremes found = {.least = {INT64_MAX, INT64_MAX}};
    for (int64_t i = 0; i < call->sequences; i++) {
        fia_sequence sequence = fia_sequence_at(call, i);
        found.least.tokens = tl_min(found.least.tokens, sequence.tokens);
        found.least.keys = tl_min(found.least.keys, sequence.keys);
        found.most.tokens = tl_max(found.most.tokens, sequence.tokens);
        found.most.keys = tl_max(found.most.keys, sequence.keys);
    }
    return found;
}
