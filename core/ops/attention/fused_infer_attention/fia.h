/*
 * FusedInferAttentionScore is the attention of a batch of sequences of unequal length.
 *
 * A row is one query token of one query head, and keys are handled in blocks of 512. Two sets of
 * kernels share the name:
 *
 * - The plain ones (plain.c) take whole tasks of up to 128 rows in turn. Where tasks are few and
 *   long, they cut the keys among the cores instead (flash_decode.c).
 * - The balanced ones (balanced.c) serve DeepSeek and gpt-oss. They line up all blocks, and give
 *   each core a run of about the same estimated cost (deal.c).
 */
#ifndef CORE_OPS_FIA_H
#define CORE_OPS_FIA_H

#include "tiling.h"

/* The inputs that are covered, at their positions among the vendor's. */
enum {
    FIA_QUERY,
    FIA_KEY,
    FIA_VALUE,
    FIA_MASK = 4,
    FIA_QUERY_LENGTHS,
    FIA_KEY_LENGTHS,
    FIA_BLOCK_TABLE = 14,
    FIA_QUERY_ROPE = 24,
    FIA_KEY_ROPE,
    FIA_SINK = 28,
};

enum { FIA_ATTENTION_OUT, FIA_SOFTMAX_LSE };

enum {
    FIA_NUM_HEADS,
    FIA_SCALE,
    FIA_PRE_TOKENS,
    FIA_NEXT_TOKENS,
    FIA_INPUT_LAYOUT,
    FIA_NUM_KEY_VALUE_HEADS,
    FIA_SPARSE_MODE,
    FIA_INNER_PRECISE,
    FIA_BLOCK_SIZE,
    FIA_ANTIQUANT_MODE,
    FIA_SOFTMAX_LSE_FLAG,
    FIA_KEY_ANTIQUANT_MODE,
    FIA_VALUE_ANTIQUANT_MODE,
    FIA_QUERY_QUANT_MODE,
    FIA_PSE_TYPE,
    FIA_OUT_DTYPE,
};

/* The values of sparse_mode. */
enum { FIA_UNMASKED = 0, FIA_CAUSAL = 3, FIA_WINDOW = 4 };

/* The values of input_layout. Each has the number of its row in tl_fia_forms. */
enum { FIA_TND, FIA_TND_NTD, FIA_BNSD, FIA_BNSD_NBSD, FIA_BSND, FIA_BSND_NBSD };

typedef enum {
    FIA_ROUND_ROBIN, /* these three stand in the tiling key by their numbers */
    FIA_FLASH_DECODE,
    FIA_BATCHED_DECODE,
    FIA_BALANCED,
    FIA_BALANCED_SPLIT,
    FIA_MLA,
    FIA_MLA_SPLIT,
} fia_strategy;

enum {
    FIA_BLOCK_KEYS = 512,
    FIA_TASK_ROWS = 128,
    FIA_MASK_SIDE = 2048,
    FIA_ROPE_SIZE = 64,
    FIA_MLA_HEAD_SIZE = 512,
    FIA_MOST_CORES = 24, /* the kernels' tables and merge buffers have a fixed size */
};

typedef struct {
    int64_t cube_cores, l2_size;
} fia_info;
TL_COMPILE_INFO(fia_info)

/* How an input_layout arranges query and attention_out. */
typedef struct {
    const char *query_dims; /* in words */
    int head_axis;
    int token_axis;   /* of one sequence's single token; 0 if sequences are packed */
    bool heads_first; /* in attention_out */
    uint32_t output_code, mla_key_digit;
} fia_form;

/* A request in the terms of attention. Any request has one, once its attrs are checked. */
typedef struct {
    const fia_form *form; /* NULL for a layout that is not covered */
    bool packed, paged, has_rope, has_sink, wants_lse, is_bfloat16, balanced, mla;
    int64_t heads, key_heads, head_size;
    int64_t group; /* the query heads that one key head serves */
    int64_t tokens, sequences;
    int64_t page_size, table_width; /* both 0 if not paged */
    int64_t mode;
    int64_t back, ahead;         /* how many keys a token sees on either side of its own */
    const int64_t *token_totals; /* NULL if each sequence has one token */
    const int64_t *key_lengths;  /* running totals if not paged */
} fia_call;

/* Either count may be 0, since servers pad their batches. */
typedef struct {
    int64_t tokens, keys;
} fia_sequence;

/* What running totals gain at `index`. */
static inline int64_t fia_step(const int64_t *totals, int64_t index) {
    return totals[index] - (index > 0 ? totals[index - 1] : 0);
}

static inline fia_sequence fia_sequence_at(const fia_call *call, int64_t index) {
    return (fia_sequence){call->packed ? fia_step(call->token_totals, index) : 1,
                          call->paged ? call->key_lengths[index]
                                      : fia_step(call->key_lengths, index)};
}

typedef struct {
    fia_sequence least, most; /* each count on its own */
} fia_extremes;

/* The blocks that hold the keys which these tokens see. Tokens are the end of their sequence. */
static inline tl_range fia_visible_blocks(const fia_call *call, fia_sequence sequence,
                                          int64_t first_token, int64_t last_token) {
    int64_t history = sequence.keys - sequence.tokens;
    int64_t first_key = tl_max(history + first_token - call->back, 0);
    int64_t last_key = tl_min(history + last_token + call->ahead, sequence.keys - 1);
    if (last_key < 0) {
        return (tl_range){0, 0};
    }
    int64_t first = first_key / FIA_BLOCK_KEYS;
    return (tl_range){first, last_key / FIA_BLOCK_KEYS + 1 - first};
}

static inline int64_t fia_block_count(fia_sequence sequence) {
    return tl_ceil_div(sequence.keys, FIA_BLOCK_KEYS);
}

static inline int64_t fia_keys_in(fia_sequence sequence, tl_range blocks) {
    return tl_min(blocks.count * FIA_BLOCK_KEYS, sequence.keys - blocks.first * FIA_BLOCK_KEYS);
}

/* The query heads with which a sequence of few tokens fills the rows of a plain task. */
static inline int64_t fia_heads_per_task(const fia_call *call, int64_t tokens) {
    return tl_min(tl_max(tl_round_down(FIA_TASK_ROWS / tokens, 2), 1), call->group);
}

/* The key heads in a task of batched_decode. */
static inline int64_t fia_key_heads_per_task(const fia_call *call) {
    return tl_min(FIA_TASK_ROWS / call->group, call->key_heads);
}

/*
 * A unit is one key head of one sequence. Its rows, token after token, are cut into bands. A band
 * that sees no block is blind.
 */
typedef struct {
    int64_t rows;
    tl_range blocks;
    int64_t alike; /* the bands from this one on that have the same rows and blocks */
} fia_band;

static inline int64_t fia_band_count(const fia_call *call, fia_sequence sequence, int64_t height) {
    return tl_ceil_div(sequence.tokens * call->group, height);
}

/* The first band that is short of rows, or whose tokens see other blocks than these. */
static inline int64_t fia_first_unlike_band(const fia_call *call, fia_sequence sequence,
                                            int64_t height, tl_range blocks) {
    int64_t history = sequence.keys - sequence.tokens;
    int64_t next_key = (blocks.first + blocks.count) * FIA_BLOCK_KEYS;
    int64_t token_with_more =
        next_key < sequence.keys ? next_key - history - call->ahead : sequence.tokens;
    int64_t token_with_less = (blocks.first + 1) * FIA_BLOCK_KEYS - history + call->back;
    return tl_min(token_with_more * call->group / height,
                  tl_ceil_div(token_with_less * call->group, height));
}

static inline fia_band fia_band_at(const fia_call *call, fia_sequence sequence, int64_t height,
                                   int64_t index) {
    int64_t first = index * height;
    int64_t rows_left = sequence.tokens * call->group - first;
    int64_t rows = tl_min(height, rows_left);
    tl_range blocks =
        fia_visible_blocks(call, sequence, first / call->group, (first + rows - 1) / call->group);
    bool is_last = rows == rows_left;
    return (fia_band){rows, blocks,
                      is_last ? 1 : fia_first_unlike_band(call, sequence, height, blocks) - index};
}

/* A place in the line of all blocks. Units are numbered by sequence, then by key head. */
typedef struct {
    int64_t unit, band, block;
} fia_place;

/* Each core takes the blocks from the previous core's end up to its own. */
typedef struct {
    int64_t cores;
    fia_place ends[FIA_MOST_CORES];
} fia_deal;

extern const tl_rule tl_bad_seq_lengths, tl_unsupported_heads, tl_fia_merge_overflow;

/* call.c */
extern const fia_form tl_fia_forms[];
fia_call tl_fia_call(const tl_task *task);
fia_extremes tl_fia_extremes(const fia_call *call);

/* check.c, variants.c, lengths.c */
bool tl_fia_check(tl_task *task, tl_problem *problem);
bool tl_fia_check_variant(const tl_task *task, const fia_call *call, tl_problem *problem);
bool tl_fia_check_lengths(const tl_task *task, const fia_call *call, tl_problem *problem);

/* plain.c, flash_decode.c */
bool tl_fia_plan_plain(const tl_task *task, const fia_call *call, tl_plan *plan,
                       tl_problem *problem);
void tl_fia_cut_keys(const fia_call *call, int64_t cores, fia_plain_tiling *tiling);

/* Why a batch is not cut by flash_decode, as a clause; NULL if it is. */
const char *tl_fia_why_keys_stay_whole(const fia_call *call, fia_extremes lengths, int64_t cores);

/* balanced.c, deal.c */
void tl_fia_plan_balanced(const tl_task *task, const fia_call *call, tl_plan *plan);
void tl_fia_deal(const fia_call *call, int64_t band_height, int64_t cores, fia_deal *best);

/* layout.c, keys.c */
extern const tl_layout tl_fia_plain_layout, tl_fia_balanced_layout;
extern const char *const tl_fia_strategies[];
uint64_t tl_fia_plain_key(const fia_call *call, fia_strategy strategy);
uint64_t tl_fia_balanced_key(const fia_call *call, int key_rank, bool split);
fia_strategy tl_fia_strategy_of(uint64_t key);
const tl_layout *tl_fia_layout(const tl_op *op, const tl_compile_info *info, uint64_t key);

/* audit.c, work.c, explain.c */
void tl_fia_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit);
void tl_fia_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                 tl_text *part);
void tl_fia_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                    tl_text *summary);

#endif
