/*
 * flash_decode cuts the keys of a few long tasks among the cores. A task is one key head of one
 * sequence, and its work is its rows times its keys. Every core has the same budget, and takes
 * blocks until that is spent. A share of some but not all of a task's blocks is a part: it leaves
 * its rows in the workspace, to be merged once all cores have met.
 */
#include "fia.h"

enum { MOST_KEYLESS_SKIPS = 2 };

typedef struct {
    int64_t task, block;
} place;

typedef struct {
    const fia_call *call;
    int64_t tasks;
    place cursor;
    place end;         /* of the current core; unlike the cursor, it stays at the end of a task */
    int64_t left;      /* of the current core's budget */
    int64_t part_rows; /* of all parts so far */
} cutter;

static fia_sequence sequence_of(const cutter *state, int64_t task) {
    return fia_sequence_at(state->call, task / state->call->key_heads);
}

static int64_t work_of(const fia_call *call, fia_sequence sequence) {
    return sequence.tokens * call->group * sequence.keys;
}

static bool has_task(const cutter *state) {
    return state->cursor.task < state->tasks;
}

/* Takes blocks of the current task while any budget is left, so the last may overdraw it. */
static void nibble(cutter *state) {
    fia_sequence sequence = sequence_of(state, state->cursor.task);
    int64_t rows = sequence.tokens * state->call->group;
    int64_t blocks = fia_block_count(sequence);
    int64_t affordable = tl_ceil_div(tl_max(state->left, 0), rows * FIA_BLOCK_KEYS);
    tl_range taken = {state->cursor.block, tl_min(affordable, blocks - state->cursor.block)};
    state->left -= rows * fia_keys_in(sequence, taken);
    state->cursor.block += taken.count;
    state->end = state->cursor;
    if (state->cursor.block == blocks) {
        state->cursor = (place){state->cursor.task + 1, 0};
    }
}

static void take_whole_tasks(cutter *state) {
    for (; has_task(state) && state->left > 0; state->cursor.task++) {
        int64_t work = work_of(state->call, sequence_of(state, state->cursor.task));
        if (work > state->left) {
            return;
        }
        state->left -= work;
    }
}

static void skip_keyless_tasks(cutter *state) {
    for (int i = 0; i < MOST_KEYLESS_SKIPS && has_task(state) &&
                    sequence_of(state, state->cursor.task).keys == 0;
         i++) {
        state->cursor.task++;
    }
}

/*
 * True if the core is known to be the last. The vendor's late end: a core whose second nibble takes
 * the very last block does not notice. So the next core is launched idle, and if there is no next
 * one, needCoreNum stays 0.
 */
static bool fill_core(cutter *state) {
    if (has_task(state)) {
        nibble(state);
    }
    if (has_task(state) && state->left <= 0) {
        return false;
    }
    take_whole_tasks(state);
    skip_keyless_tasks(state);
    if (has_task(state)) {
        nibble(state);
        return false;
    }
    state->end = (place){state->tasks - 1, fia_block_count(sequence_of(state, state->tasks - 1))};
    return true;
}

static void record_share(const cutter *state, place start, int64_t core, fia_core_info *info) {
    int64_t key_heads = state->call->key_heads;
    info->startBIdx[core] = (int32_t)(start.task / key_heads);
    info->startN1Idx[core] = (int32_t)(start.task % key_heads);
    info->startS2Idx[core] = (int32_t)start.block;
    info->endBIdx[core] = (int32_t)(state->end.task / key_heads);
    info->endN1Idx[core] = (int32_t)(state->end.task % key_heads);
    info->endS2Idx[core] = (int32_t)state->end.block;
}

static void add_split_task(const cutter *state, int64_t task, fia_plain_tiling *tiling) {
    const fia_call *call = state->call;
    fia_split_info *info = &tiling->splitInfo;
    uint32_t entry = tiling->totalSplitNodeNum++;
    info->batchIdx[entry] = (int32_t)(task / call->key_heads);
    info->headStartIdx[entry] = (int32_t)(task % call->key_heads * call->group);
    info->headEndIdx[entry] = info->headStartIdx[entry] + (int32_t)call->group;
    info->qEndIdx[entry] = (int32_t)sequence_of(state, task).tokens;
    info->lseTaskOffset[entry] = state->part_rows;
    info->oTaskOffset[entry] = state->part_rows * call->head_size;
}

static void record_parts(cutter *state, place start, int64_t core, fia_plain_tiling *tiling) {
    int64_t offset = state->part_rows;
    for (int64_t task = start.task; task <= state->end.task; task++) {
        fia_sequence sequence = sequence_of(state, task);
        int64_t blocks = fia_block_count(sequence);
        int64_t first = task == start.task ? start.block : 0;
        int64_t taken = (task == state->end.task ? state->end.block : blocks) - first;
        if (taken > 0 && taken < blocks) {
            if (first == 0) {
                add_split_task(state, task, tiling);
            }
            tiling->splitInfo.splitNum[tiling->totalSplitNodeNum - 1]++;
            state->part_rows += sequence.tokens * state->call->group;
        }
    }
    if (state->part_rows > offset) {
        tiling->coreInfo.firstSplitKVTaskLseOffset[core] = offset;
        tiling->coreInfo.firstSplitKVTaskOOffset[core] = offset * state->call->head_size;
    }
}

void tl_fia_cut_keys(const fia_call *call, int64_t cores, fia_plain_tiling *tiling) {
    cutter state = {.call = call, .tasks = call->sequences * call->key_heads};
    int64_t all_work = 0;
    for (int64_t i = 0; i < call->sequences; i++) {
        all_work += call->key_heads * work_of(call, fia_sequence_at(call, i));
    }
    int64_t budget = tl_ceil_div(all_work, cores);
    for (int64_t core = 0; core < cores && tiling->needCoreNum == 0; core++) {
        place start = state.cursor;
        state.left = budget;
        if (fill_core(&state)) {
            tiling->needCoreNum = (uint32_t)core + 1;
        }
        record_share(&state, start, core, &tiling->coreInfo);
        record_parts(&state, start, core, tiling);
    }
    tiling->splitLseTotalSize = (uint64_t)state.part_rows * sizeof(float);
    tiling->splitOTotalSize = tiling->splitLseTotalSize * (uint64_t)call->head_size;
}
