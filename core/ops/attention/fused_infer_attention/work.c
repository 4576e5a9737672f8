/*
 * What each core does with a plan. A pass is one block of one task or band. The rows of a task or
 * band count as elements of the core that starts it, although the merge writes those that are cut.
 */
#include "core/kit/turns.h"
#include "fia.h"

/* `count` tasks or bands that have `rows` rows between them. */
static void add_passes(fia_sequence sequence, tl_range blocks, int64_t count, int64_t rows,
                       tl_core_work *work) {
    work->passes += count * blocks.count;
    work->work += rows * fia_keys_in(sequence, blocks);
}

/* ---- Tasks that are dealt in turn ---- */

typedef struct {
    const fia_call *call;
    int64_t cores;
    int64_t skip;  /* the tasks of other cores before this core's next */
    int64_t tasks; /* this core's so far */
    tl_core_work *work;
} turns;

/* Deals `repeats` times the tasks of `heads`, for the same tokens. A head has `head_rows` rows. */
static void deal_tasks(turns *state, fia_sequence sequence, tl_range tokens, tl_cut heads,
                       int64_t repeats, int64_t head_rows) {
    if (heads.count == 0) {
        return;
    }
    int64_t dealt = repeats * heads.count;
    int64_t own = tl_ceil_div(tl_max(dealt - state->skip, 0), state->cores);
    int64_t own_heads = own * heads.piece;
    for (int64_t task = state->skip; heads.last < heads.piece && task < dealt;
         task += state->cores) {
        own_heads -= task % heads.count == heads.count - 1 ? heads.piece - heads.last : 0;
    }
    tl_range blocks =
        fia_visible_blocks(state->call, sequence, tokens.first, tokens.first + tokens.count - 1);
    add_passes(sequence, blocks, own, own_heads * head_rows, state->work);
    state->work->elements += own_heads * head_rows * state->call->head_size;
    state->tasks += own;
    state->skip += own * state->cores - dealt;
}

/* Tasks are numbered by sequence, run of tokens, key head, and run of query heads. */
static void deal_round_robin(turns *state) {
    const fia_call *call = state->call;
    for (int64_t i = 0; i < call->sequences; i++) {
        fia_sequence sequence = fia_sequence_at(call, i);
        tl_cut runs = tl_cut_by(sequence.tokens, FIA_TASK_ROWS);
        for (int64_t run = 0; run < runs.count; run++) {
            tl_range tokens = tl_cut_range(runs, run);
            tl_cut heads = tl_cut_by(call->group, fia_heads_per_task(call, sequence.tokens));
            deal_tasks(state, sequence, tokens, heads, call->key_heads, tokens.count);
        }
    }
}

/* Tasks are runs of key heads, and single ones in a tail that is cut again. */
static void deal_batched(turns *state, const fia_plain_tiling *tiling) {
    const fia_call *call = state->call;
    const tl_range token = {0, 1};
    int64_t task_heads = fia_key_heads_per_task(call);
    for (int64_t i = 0; i < call->sequences; i++) {
        fia_sequence sequence = fia_sequence_at(call, i);
        int64_t joined = call->key_heads;
        if (tiling->tailKvNBlockTile && i >= tiling->tailStartBatch) {
            joined = i == tiling->tailStartBatch ? tiling->tailStartN2 : 0;
        }
        deal_tasks(state, sequence, token, tl_cut_by(joined, task_heads), 1, call->group);
        deal_tasks(state, sequence, token, tl_cut_by(call->key_heads - joined, 1), 1, call->group);
    }
}

static void take_turns(const fia_call *call, const tl_plan *plan, int64_t core, tl_core_work *work,
                       tl_text *part) {
    turns state = {.call = call, .cores = plan->block_dim, .skip = core, .work = work};
    if (tl_fia_strategy_of(plan->tiling_key) == FIA_ROUND_ROBIN) {
        deal_round_robin(&state);
    } else {
        fia_plain_tiling tiling = fia_plain_tiling_of(plan);
        deal_batched(&state, &tiling);
    }
    tl_name_turns(part, "task", (tl_seat){core, state.cores}, state.tasks);
}

/* ---- A range of all blocks, in order. A task of flash_decode is a unit of one band. ---- */

typedef struct {
    int64_t band_height;
    fia_place from, to; /* `to` is the next core's start, so that keyless rows have an owner too */
} block_range;

static fia_place flash_start(const fia_call *call, const fia_core_info *info, int64_t core) {
    return (fia_place){info->startBIdx[core] * call->key_heads + info->startN1Idx[core], 0,
                       info->startS2Idx[core]};
}

static fia_place balanced_start(const fia_outer_split *ends, int64_t core) {
    return core == 0
               ? (fia_place){0}
               : (fia_place){ends->bN2End[core - 1], ends->gS1End[core - 1], ends->s2End[core - 1]};
}

static block_range block_range_of(const fia_call *call, const tl_plan *plan, int64_t core) {
    fia_place end = {call->sequences * call->key_heads, 0, 0};
    bool is_last = core == plan->block_dim - 1;
    if (call->balanced) {
        fia_balanced_tiling tiling = fia_balanced_tiling_of(plan);
        const fia_outer_split *ends = &tiling.outerSplitParams;
        return (block_range){tiling.innerSplitParams.mBaseSize, balanced_start(ends, core),
                             is_last ? end : balanced_start(ends, core + 1)};
    }
    fia_plain_tiling tiling = fia_plain_tiling_of(plan);
    return (block_range){FIA_TASK_ROWS, flash_start(call, &tiling.coreInfo, core),
                         is_last ? end : flash_start(call, &tiling.coreInfo, core + 1)};
}

/* What `own` holds of `count` units from `unit`. Only a single one may lie partly in it. */
static void add_units(const fia_call *call, const block_range *own, int64_t unit, int64_t count,
                      tl_core_work *work) {
    fia_sequence sequence = fia_sequence_at(call, unit / call->key_heads);
    int64_t bands = fia_band_count(call, sequence, own->band_height);
    fia_place from = unit == own->from.unit ? own->from : (fia_place){unit, 0, 0};
    fia_place to = unit == own->to.unit ? own->to : (fia_place){unit, bands, 0};
    for (int64_t i = from.band, alike = 1; i <= to.band && i < bands; i += alike) {
        fia_band band = fia_band_at(call, sequence, own->band_height, i);
        int64_t first = tl_max(band.blocks.first, i == from.band ? from.block : 0);
        int64_t end = i == to.band ? to.block : band.blocks.first + band.blocks.count;
        if (i == to.band && end <= first) {
            break;
        }
        bool may_be_cut = i == from.band || i == to.band;
        alike = may_be_cut ? 1 : tl_min(band.alike, to.band - i);
        int64_t rows = count * alike * band.rows;
        add_passes(sequence, (tl_range){first, end - first}, count * alike, rows, work);
        work->elements += first == band.blocks.first ? rows * call->head_size : 0;
    }
}

static void name_place(const fia_call *call, fia_place place, tl_text *part) {
    if (place.unit == call->sequences * call->key_heads) {
        TL_PRINT(part, "the end");
        return;
    }
    TL_PRINT(part, "sequence {}, key head {}", place.unit / call->key_heads,
             place.unit % call->key_heads);
    if (call->balanced) {
        TL_PRINT(part, ", band {}", place.band);
    }
    TL_PRINT(part, ", block {}", place.block);
}

static void take_block_range(const fia_call *call, const tl_plan *plan, int64_t core,
                             tl_core_work *work, tl_text *part) {
    block_range own = block_range_of(call, plan, core);
    int64_t end = tl_min(own.to.unit + 1, call->sequences * call->key_heads);
    for (int64_t unit = own.from.unit, count = 1; unit < end; unit += count) {
        int64_t alike = tl_min(call->key_heads - unit % call->key_heads, own.to.unit - unit);
        count = unit == own.from.unit ? 1 : tl_max(alike, 1);
        add_units(call, &own, unit, count, work);
    }
    if (work->passes > 0 || work->elements > 0) {
        TL_PRINT(part, "from ");
        name_place(call, own.from, part);
        TL_PRINT(part, " up to ");
        name_place(call, own.to, part);
    }
}

void tl_fia_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                 tl_text *part) {
    fia_call call = tl_fia_call(task);
    if (call.balanced || tl_fia_strategy_of(plan->tiling_key) == FIA_FLASH_DECODE) {
        take_block_range(&call, plan, core, work, part);
    } else {
        take_turns(&call, plan, core, work, part);
    }
}
