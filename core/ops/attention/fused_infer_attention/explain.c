/* Why a plan is as it is, how uneven it leaves the cores, and the kernels' buffers. */
#include "fia.h"

/* From this multiple of the mean, a sequence is long and a core is overloaded. */
enum { NOTABLE_MULTIPLE = 2 };

typedef struct {
    tl_memory_buffer ub[7], l1[3];
} buffer_set;

static const buffer_set PLAIN_BUFFERS = {
    .ub = {{"scores", 2, 32768},
           {"probabilities", 2, 16384},
           {"output", 2, 32768},
           {"row statistics", 1, 16384}},
    .l1 = {{"query", 1, 65536}, {"keys or probabilities", 2, 65536}},
};

static const buffer_set BALANCED_BUFFERS = {
    .ub = {{"large input", 2, 32768},
           {"small input", 2, 16384},
           {"large output", 1, 32768},
           {"small output", 1, 8192},
           {"scratch", 1, 32768},
           {"row statistics", 1, 16384}},
    .l1 = {{"query", 2, 98304}, {"keys or probabilities", 3, 65536}, {"values", 2, 65536}},
};

static const buffer_set MLA_BUFFERS = {
    .ub = {{"large input", 2, 32768},
           {"small input", 2, 8192},
           {"large output", 1, 32768},
           {"small output", 1, 4096},
           {"scratch", 1, 32768},
           {"mask", 1, 8192},
           {"row statistics", 1, 14336}},
    .l1 = {{"query or probabilities", 4, 73728}, {"keys or values", 3, 73728}},
};

static void add_buffers(tl_memory *memory, const tl_memory_buffer *buffers, int count) {
    for (int i = 0; i < count; i++) {
        tl_add_buffer(memory, buffers[i].name, buffers[i].count, buffers[i].bytes);
    }
}

/* The buffers do not depend on the plan. They fill UB and L1 to the last byte of the reserve. */
static void add_memories(const tl_platform *chip, const fia_call *call,
                         tl_explanation *explanation) {
    const buffer_set *balanced = call->mla ? &MLA_BUFFERS : &BALANCED_BUFFERS;
    const buffer_set *set = call->balanced ? balanced : &PLAIN_BUFFERS;
    tl_memory *ub = tl_add_memory(explanation, "UB", chip->ub_size + tl_reserved_bytes(chip));
    tl_memory *l1 = tl_add_memory(explanation, "L1", chip->l1_size + tl_reserved_bytes(chip));
    add_buffers(ub, set->ub, TL_COUNT(set->ub));
    add_buffers(l1, set->l1, TL_COUNT(set->l1));
    if (!call->balanced) {
        tl_add_buffer(ub, "mask", call->mode != FIA_UNMASKED, 16384);
        tl_add_buffer(l1, "values", 1, tl_round_up(call->head_size, 16) * FIA_BLOCK_KEYS * 2);
    }
    tl_add_buffer(tl_add_memory(explanation, "L0A", chip->l0a_size), "left operand", 2, 32768);
    tl_add_buffer(tl_add_memory(explanation, "L0B", chip->l0b_size), "right operand", 2, 32768);
    tl_add_buffer(tl_add_memory(explanation, "L0C", chip->l0c_size), "product", 2, 65536);
}

static void describe_plain(const fia_call *call, const tl_plan *plan, tl_text *summary) {
    fia_plain_tiling tiling = fia_plain_tiling_of(plan);
    fia_strategy strategy = tl_fia_strategy_of(plan->tiling_key);
    tl_arg tasks = tl_show_count(tiling.totalTaskNum, "task");
    if (strategy == FIA_FLASH_DECODE) {
        TL_PRINT(summary,
                 "The batch makes only {}, one for each key head of each sequence, too few to fill "
                 "the cores. So they share the keys in blocks of 512 (flash decoding), which cuts "
                 "{} into parts that are merged afterwards.",
                 tasks, tl_show_count(tiling.totalSplitNodeNum, "task"));
        return;
    }
    if (strategy == FIA_BATCHED_DECODE) {
        TL_PRINT(summary,
                 "Each sequence decodes one token without a mask, and no core lacks a sequence, so "
                 "a task joins up to {}. The cores take the {} in turn{}.",
                 tl_show_count(fia_key_heads_per_task(call), "key head"), tasks,
                 tiling.tailKvNBlockTile ? ", those of the last round as single key heads" : "");
    } else {
        TL_PRINT(summary,
                 "The batch makes {} of up to 128 rows (query tokens times query heads), which the "
                 "cores take in turn, whatever their length.",
                 tasks);
    }
    TL_PRINT(summary, " No task's keys are shared among cores, because {}.",
             tl_fia_why_keys_stay_whole(call, tl_fia_extremes(call), plan->block_dim));
}

static void describe_balanced(const fia_call *call, const tl_plan *plan, tl_text *summary) {
    fia_balanced_tiling tiling = fia_balanced_tiling_of(plan);
    const char *with_rope = call->mla ? "Rope inputs and a head size of 512 select the MLA"
                                      : "Rope inputs select the balanced";
    TL_PRINT(summary,
             "{} kernels. They cut the rows (query tokens times query heads) of each key head into "
             "bands of {} and its keys into blocks of 512, and give each core a run of blocks of "
             "about the same estimated cost.",
             call->has_rope ? with_rope
                            : "A learnable_sink and bfloat16 heads of 64 select the balanced",
             tiling.innerSplitParams.mBaseSize);
    if (tiling.fdParams.numOfFdHead > 0) {
        TL_PRINT(summary, " That cuts {} into parts, which are merged on {} afterwards.",
                 tl_show_count(tiling.fdParams.numOfFdHead, "band"),
                 tl_show_count(tiling.fdParams.usedVecNumOfFd, "vector core"));
    }
}

/* Of the sequences that have query tokens. The others only pad the batch, and cause no work. */
typedef struct {
    int64_t count, all_keys;
    int64_t longest_index;
    fia_sequence longest;
} census;

static census take_census(const fia_call *call) {
    census found = {.longest.keys = -1};
    for (int64_t i = 0; i < call->sequences; i++) {
        fia_sequence sequence = fia_sequence_at(call, i);
        if (sequence.tokens == 0) {
            continue;
        }
        found.count++;
        found.all_keys += sequence.keys;
        if (sequence.keys > found.longest.keys) {
            found.longest = sequence;
            found.longest_index = i;
        }
    }
    return found;
}

static void describe_balance(const tl_task *task, const fia_call *call, const tl_plan *plan,
                             double utilisation, tl_text *summary) {
    census batch = take_census(call);
    int64_t tenths = (int64_t)(100 / utilisation + 5) / 10;
    TL_PRINT(summary,
             " The busiest core has {}.{} times the mean work of all {}. The longest sequence is "
             "sequence {}, with {} and {}",
             tenths / 10, tenths % 10,
             tl_show_count(task->request.target->platform.cube_cores, "cube core"),
             batch.longest_index, tl_show_count(batch.longest.keys, "key"),
             tl_show_count(batch.longest.tokens, "query token"));
    int64_t other_keys = batch.all_keys - batch.longest.keys;
    bool is_long =
        batch.count > 1 && batch.longest.keys * (batch.count - 1) >= NOTABLE_MULTIPLE * other_keys;
    if (is_long) {
        TL_PRINT(summary, "; the others have {} on average",
                 tl_show_count(other_keys / (batch.count - 1), "key"));
    }
    bool stays_whole = !call->balanced && tl_fia_strategy_of(plan->tiling_key) != FIA_FLASH_DECODE;
    if (is_long && stays_whole && utilisation * NOTABLE_MULTIPLE <= 1) {
        TL_PRINT(summary, ", so the other cores wait for those that take its tasks");
    }
    TL_PRINT(summary, ".");
}

void tl_fia_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                    tl_text *summary) {
    fia_call call = tl_fia_call(task);
    add_memories(&task->request.target->platform, &call, explanation);
    if (call.balanced) {
        describe_balanced(&call, plan, summary);
    } else {
        describe_plain(&call, plan, summary);
    }
    if (explanation->busy_cores > 0) {
        describe_balance(task, &call, plan, explanation->utilisation, summary);
    }
}
