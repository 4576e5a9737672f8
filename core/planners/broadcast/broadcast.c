#include "broadcast.h"

#include "core/base/tensor.h"

enum {
    FLAT_UNIT_BYTES = 512,
    LEAST_FLAT_TILES = 2, /* of a core, so that loading and computing overlap */
    TRANSFER_AXES = 5,    /* a tile of more axes takes a kernel with further loops */
};

static unsigned repeated_inputs(const tl_broadcast_call *call, int axis) {
    unsigned repeated = 0;
    for (int i = 0; i < call->input_count; i++) {
        const tl_broadcast_input *input = &call->inputs[i];
        int own_axis = axis - (call->rank - input->rank);
        if (own_axis < 0 || input->shape[own_axis] == 1) {
            repeated |= 1U << i;
        }
    }
    return repeated;
}

/* Dims of 1 go, and neighbours along which the same inputs repeat become one axis. */
static void merge_axes(const tl_broadcast_call *call, tl_broadcast_axes *axes) {
    int count = 0;
    axes->dims[0] = 1;
    axes->repeated[0] = (1U << call->input_count) - 1;
    for (int axis = 0; axis < call->rank; axis++) {
        if (call->shape[axis] == 1) {
            continue;
        }
        unsigned repeated = repeated_inputs(call, axis);
        if (count > 0 && axes->repeated[count - 1] == repeated) {
            axes->dims[count - 1] *= call->shape[axis];
        } else {
            axes->dims[count] = call->shape[axis];
            axes->repeated[count++] = repeated;
        }
    }
    axes->count = count == 0 ? 1 : count;
}

/* About one tile for each core, between the smallest tile and the most that a buffer holds. */
static int64_t flat_tile(const tl_broadcast_call *call, int64_t elements) {
    tl_formula formula = call->formula;
    int64_t smallest = FLAT_UNIT_BYTES / formula.narrowest;
    int64_t largest =
        tl_round_down(call->ub_size / formula.buffers, FLAT_UNIT_BYTES) / formula.width;
    if (elements < call->cores * smallest) {
        return smallest;
    }
    if (elements < call->cores * largest) {
        return tl_round_down(elements / call->cores, FLAT_UNIT_BYTES / formula.width);
    }
    return largest;
}

static bool plan_flat(const tl_broadcast_call *call, tl_broadcast_plan *plan) {
    int64_t elements = plan->axes.dims[0];
    plan->strategy = TL_BROADCAST_FLAT;
    plan->key = TL_BROADCAST_FLAT_KEY;
    plan->buffer_elements = flat_tile(call, elements);
    plan->split_axis = 0;
    plan->pieces = tl_cut_by(elements, plan->buffer_elements);
    plan->tiles = plan->pieces.count;
    int64_t share = tl_max(LEAST_FLAT_TILES, tl_ceil_div(plan->tiles, call->cores));
    plan->shares = tl_cut_evenly(plan->tiles, share);
    return call->formula.buffers * call->formula.width * plan->buffer_elements <= call->ub_size;
}

static bool expands_in_ub(const tl_broadcast_call *call, const tl_broadcast_axes *axes) {
    int last = axes->count - 1;
    unsigned repeated = 0;
    for (int axis = 0; axis <= last; axis++) {
        repeated |= axes->repeated[axis];
    }
    /* The vendor asks only the first repeated input whether it is narrow and aligned. */
    bool is_first = true;
    for (int i = 0; i < call->input_count; i++) {
        if (!(repeated >> i & 1)) {
            continue;
        }
        const tl_broadcast_input *input = &call->inputs[i];
        int64_t row_bytes = axes->dims[last] * input->bytes;
        bool has_long_rows =
            !(axes->repeated[last] >> i & 1) && row_bytes >= TL_BROADCAST_LONG_ROW_BYTES;
        bool is_narrow = input->bytes <= 2 && !input->is_bool;
        if (has_long_rows || (is_first && is_narrow && row_bytes % TL_BLOCK_BYTES == 0)) {
            return true;
        }
        is_first = false;
    }
    return false;
}

static uint64_t key_of(tl_broadcast_strategy strategy, int tile_axes) {
    if (strategy == TL_EXPAND_ON_LOAD) {
        return tile_axes > TRANSFER_AXES;
    }
    return (uint64_t)tl_min(TL_BROADCAST_FIRST_IN_UB_KEY + tile_axes - 1,
                            TL_BROADCAST_LAST_IN_UB_KEY);
}

/* Tiles are as large as fits. They are never made smaller to spread the work. */
static void plan_axes(const tl_broadcast_call *call, tl_broadcast_plan *plan) {
    const tl_broadcast_axes *axes = &plan->axes;
    tl_formula formula = call->formula;
    plan->strategy = expands_in_ub(call, axes) ? TL_EXPAND_IN_UB : TL_EXPAND_ON_LOAD;
    if (plan->strategy == TL_EXPAND_IN_UB) {
        formula.buffers += call->input_count; /* for each input, repeated or not */
    }
    plan->buffer_elements = tl_buffer_elements(formula, call->ub_size);

    int split = axes->count - 1;
    int64_t inner = 1;
    while (split > 0 && inner * axes->dims[split] <= plan->buffer_elements) {
        inner *= axes->dims[split--];
    }
    plan->split_axis = split;
    plan->pieces = tl_cut_by(axes->dims[split], plan->buffer_elements / inner);
    plan->tiles = tl_product(axes->dims, 0, split) * plan->pieces.count;
    plan->shares = tl_cut_among(plan->tiles, call->cores);
    plan->key = key_of(plan->strategy, axes->count - split);
}

bool tl_plan_broadcast(const tl_broadcast_call *call, tl_broadcast_plan *plan) {
    merge_axes(call, &plan->axes);
    if (plan->axes.count == 1) {
        return plan_flat(call, plan);
    }
    plan_axes(call, plan);
    return true;
}
