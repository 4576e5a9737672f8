/*
 * Deals the line of all blocks to the cores of the balanced kernels, in runs of about equal cost.
 *
 * A core takes a block if at least half of it fits under the core's limit. There can be 2^31
 * blocks, so they are not visited singly: a run of them fits exactly when its last one does, the
 * units of a sequence are alike, as are runs of bands, and the blocks of a band but for the last.
 */
#include "fia.h"

/* The vendor's estimate of a block's time. */
static int64_t block_cost(int64_t rows, int64_t keys) {
    return 6 * tl_ceil_div(rows, 16) + 10 * tl_ceil_div(keys, 64);
}

typedef struct {
    tl_range blocks;
    int64_t each, last; /* the cost of a block, and of the last one */
    int64_t alike;      /* as in fia_band */
} priced_band;

typedef struct {
    fia_sequence sequence;
    int64_t bands; /* 0 if the unit is empty */
    int64_t blocks, cost, last_cost;
} priced_unit;

typedef struct {
    const fia_call *call;
    int64_t band_height, units;
    fia_place at;
    int64_t sequence_end; /* the first unit of the next sequence */
    priced_unit unit;
    priced_band band;
    int64_t load, limit; /* of the current core */
} dealer;

static priced_band price_band(const dealer *state, fia_sequence sequence, int64_t index) {
    fia_band band = fia_band_at(state->call, sequence, state->band_height, index);
    tl_range last = {band.blocks.first + band.blocks.count - 1, 1};
    return (priced_band){band.blocks, block_cost(band.rows, FIA_BLOCK_KEYS),
                         block_cost(band.rows, fia_keys_in(sequence, last)), band.alike};
}

/* Of a band's last `blocks`. */
static int64_t cost_of(const priced_band *band, int64_t blocks) {
    return blocks > 0 ? (blocks - 1) * band->each + band->last : 0;
}

static priced_unit price_unit(const dealer *state, int64_t sequence_index) {
    const fia_call *call = state->call;
    fia_sequence sequence = fia_sequence_at(call, sequence_index);
    priced_unit unit = {.sequence = sequence};
    if (sequence.keys == 0) {
        return unit;
    }
    unit.bands = fia_band_count(call, sequence, state->band_height);
    for (int64_t i = 0; i < unit.bands;) {
        priced_band band = price_band(state, sequence, i);
        unit.blocks += band.alike * band.blocks.count;
        unit.cost += band.alike * cost_of(&band, band.blocks.count);
        unit.last_cost = band.last;
        i += band.alike;
    }
    return unit;
}

static bool at_end(const dealer *state) {
    return state->at.unit == state->units;
}

static void enter_band(dealer *state, int64_t index) {
    state->band = price_band(state, state->unit.sequence, index);
    state->at.band = index;
    state->at.block = state->band.blocks.first;
}

static void enter_unit(dealer *state, int64_t index) {
    state->at = (fia_place){index, 0, 0};
    if (at_end(state)) {
        return;
    }
    if (index == state->sequence_end) {
        state->unit = price_unit(state, index / state->call->key_heads);
        state->sequence_end += state->call->key_heads;
    }
    if (state->unit.bands > 0) {
        enter_band(state, 0);
    }
}

static int64_t blocks_left_in_band(const dealer *state) {
    return state->band.blocks.first + state->band.blocks.count - state->at.block;
}

/* `count` is above 1 only at the start of a band, and at most its `alike`. */
static void finish_bands(dealer *state, int64_t count) {
    state->load += count * cost_of(&state->band, blocks_left_in_band(state));
    if (state->at.band + count < state->unit.bands) {
        enter_band(state, state->at.band + count);
    } else {
        enter_unit(state, state->at.unit + 1);
    }
}

/* How much cost the core can still take, in a run whose last block costs `last_cost`. */
static int64_t room_for(const dealer *state, int64_t last_cost) {
    return tl_max(state->limit + last_cost / 2 - state->load, 0);
}

/* Each of these moves the cursor on, or is false. */

static bool take_units(dealer *state) {
    const priced_unit *unit = &state->unit;
    if (state->at.band > 0 || state->at.block > state->band.blocks.first ||
        unit->cost > room_for(state, unit->last_cost)) {
        return false;
    }
    int64_t count =
        tl_min(room_for(state, unit->last_cost) / unit->cost, state->sequence_end - state->at.unit);
    state->load += count * unit->cost;
    enter_unit(state, state->at.unit + count);
    return true;
}

static bool take_bands(dealer *state) {
    const priced_band *band = &state->band;
    int64_t cost = cost_of(band, blocks_left_in_band(state));
    int64_t room = room_for(state, band->last);
    int64_t count = state->at.block == band->blocks.first ? band->alike : 1;
    bool is_blind = cost == 0;
    if (is_blind ? state->load > state->limit : cost > room) {
        return false;
    }
    finish_bands(state, is_blind ? count : tl_min(count, room / cost));
    return true;
}

/* `count` stops short of the band's last block. */
static void take_blocks(dealer *state, int64_t count) {
    state->load += count * state->band.each;
    state->at.block += count;
}

static void take_what_fits(dealer *state) {
    while (!at_end(state)) {
        if (state->unit.bands == 0) {
            enter_unit(state, state->sequence_end);
        } else if (!take_units(state) && !take_bands(state)) {
            assert(state->band.each > 0);
            int64_t fitting = room_for(state, state->band.each) / state->band.each;
            take_blocks(state, tl_max(tl_min(fitting, blocks_left_in_band(state) - 1), 0));
            return;
        }
    }
}

/*
 * For a core that nothing fits. True if it leads to the vendor's free unit: where this block ends
 * its unit and the sequence has another, the next core takes all of that one and counts no cost.
 */
static bool force_block(dealer *state) {
    int64_t unit = state->at.unit;
    bool ends_sequence = unit + 1 == state->sequence_end;
    if (blocks_left_in_band(state) > 1) {
        take_blocks(state, 1);
    } else {
        finish_bands(state, 1);
    }
    return state->at.unit > unit && !ends_sequence;
}

/* The greatest load. It gives up at the first that is above `bearable`. */
static int64_t deal_to(dealer *state, int64_t cores, int64_t rest, int64_t bearable,
                       fia_deal *deal) {
    int64_t greatest = 0;
    bool unit_is_free = false;
    state->sequence_end = 0;
    enter_unit(state, 0);
    for (deal->cores = 0; !at_end(state) && rest > 0 && greatest <= bearable; deal->cores++) {
        assert(deal->cores < cores); /* the last core's limit is all that is left */
        state->load = 0;
        state->limit = rest / (cores - deal->cores);
        if (unit_is_free) {
            enter_unit(state, state->at.unit + 1);
        }
        take_what_fits(state);
        unit_is_free = state->load == 0 && !at_end(state) && force_block(state);
        deal->ends[deal->cores] = state->at;
        rest -= state->load;
        greatest = tl_max(greatest, state->load);
    }
    return greatest;
}

/*
 * The vendor tries each count of cores from about the root of the blocks, and keeps the deal with
 * the least greatest load; on a tie, the fewest cores. Going downwards, most are soon given up.
 */
void tl_fia_deal(const fia_call *call, int64_t band_height, int64_t cores, fia_deal *best) {
    dealer state = {
        .call = call, .band_height = band_height, .units = call->sequences * call->key_heads};
    int64_t blocks = 0;
    int64_t cost = 0;
    for (int64_t i = 0; i < call->sequences; i++) {
        priced_unit unit = price_unit(&state, i);
        blocks += call->key_heads * unit.blocks;
        cost += call->key_heads * unit.cost;
    }
    best->cores = 1;
    best->ends[0] = (fia_place){state.units, 0, 0};
    int64_t least_load = INT64_MAX;
    for (int64_t count = tl_min(cores, blocks); count > 0; count--) {
        fia_deal deal;
        int64_t load = deal_to(&state, count, cost, least_load, &deal);
        if (load <= least_load) {
            least_load = load;
            *best = deal;
        }
        if (count * (count - 1) <= blocks) {
            break;
        }
    }
}
