/* A reduction's way to its plan: axes, buffers, cuts, cores. */
#include "cuts.h"

#include <string.h>

enum {
    LEAST_RESULT_BYTES = 512,
    MOST_RESULT_BYTES = 16384,
    FIRST_KEPT_BYTES = 512,
};

static void merge_axes(const tl_reduce_call *call, tl_reduce_axes *axes) {
    static const int FILLERS[TL_REDUCE_MAX_AXES] = {[4] = 4, [5] = 2, [6] = 2}; /* by last axis */
    int64_t *dims = axes->dims;
    int last = 0;
    dims[0] = 1;
    for (int dim = 0; dim < call->rank; dim++) {
        if (call->shape[dim] == 1) {
            continue;
        }
        bool is_kept = !(call->reduced >> dim & 1);
        if (is_kept != tl_is_kept_axis(last)) {
            dims[++last] = 1;
        }
        dims[last] *= call->shape[dim];
    }
    axes->filler = FILLERS[last];
    axes->last = last + axes->filler;
    memmove(dims + axes->filler, dims, (size_t)(last + 1) * sizeof *dims);
    for (int axis = 0; axis < axes->filler; axis++) {
        dims[axis] = 1;
    }
}

static tl_reduce_cut line_cut_of(const tl_reduce_space *space) {
    int axis = space->last;
    int64_t inner = 1;
    while (axis > 0 && inner * space->dims[axis] <= space->line) {
        inner *= space->dims[axis--];
    }
    return (tl_reduce_cut){axis, tl_min(space->dims[axis], tl_ceil_div(space->line, inner))};
}

static void measure_axes(tl_reduce_space *space) {
    const int64_t *dims = space->dims;
    for (int axis = 0; axis <= space->last; axis++) {
        space->outside[axis] = axis < 2 ? 1 : space->outside[axis - 2] * dims[axis - 2];
    }
    for (int axis = space->last; axis >= 0; axis--) {
        space->inside[axis] = axis + 2 > space->last
                                  ? 1
                                  : space->inside[axis + 2] * tl_reduce_padded_dim(space, axis + 2);
    }
    space->reduction = space->last == 0 ? 1 : space->inside[1] * tl_reduce_padded_dim(space, 1);
    space->line_cut = line_cut_of(space);
}

/* A result buffer is sized for the outputs of one tile, and the input buffers take the rest. */
static void size_buffers(const tl_reduce_call *call, int64_t reduction, tl_reduce_plan *plan) {
    int64_t room = call->ub_size - TL_REDUCE_PARTIAL_BYTES;
    int64_t widening = call->working_bytes / call->bytes;
    int64_t inputs = 2 + 2 * widening; /* two as they are loaded, and two as they are reduced */
    int64_t results = call->result_buffers;
    if (plan->axes.last == 0) {
        plan->input_bytes = tl_round_down(room / (inputs + results * widening), TL_VECTOR_BYTES);
        plan->result_bytes = plan->input_bytes * widening;
        return;
    }
    /* The vendor's bytes depend on this order of operations in doubles. */
    double buffers = (double)inputs + (double)(results * widening) / (double)reduction;
    int64_t guess = (int64_t)((double)room / buffers * (double)widening / (double)reduction);
    plan->result_bytes = tl_min(tl_max(tl_round_down(guess, TL_VECTOR_BYTES), LEAST_RESULT_BYTES),
                                MOST_RESULT_BYTES);
    plan->input_bytes =
        tl_round_down((room - results * plan->result_bytes) / inputs, TL_VECTOR_BYTES);
}

static void measure_room(const tl_reduce_call *call, const tl_reduce_plan *plan,
                         tl_reduce_space *space) {
    space->tile_room = plan->input_bytes / call->bytes;
    space->result_room = plan->result_bytes / call->working_bytes;
    int line_axis = space->line_cut.axis;
    int64_t reduced_in_line =
        line_axis == 0 ? space->reduction : space->inside[tl_reduced_axis_up_to(line_axis)];
    assert(reduced_in_line > 0);
    space->first_kept_room = space->tile_room / reduced_in_line;
    if (space->last > 0) {
        space->first_kept_room =
            tl_min(space->first_kept_room, FIRST_KEPT_BYTES / call->working_bytes);
    }
}

/* Cores beyond one for each kept piece split the reductions, in groups of equal size. */
static void share_pieces(int64_t chip_cores, tl_reduce_plan *plan) {
    int64_t kept = plan->kept_pieces;
    int64_t cores = tl_cut_among(kept * plan->reduced_pieces, chip_cores).count;
    if (cores > kept) {
        int64_t whole_groups = tl_round_up(cores, kept);
        cores = whole_groups <= chip_cores ? whole_groups : tl_round_down(cores, kept);
    }
    plan->kept_shares = tl_cut_among(kept, cores);
    plan->reduced_shares = tl_cut_among(plan->reduced_pieces, tl_ceil_div(cores, kept));
}

static bool packs_rows(const tl_reduce_space *space, const tl_reduce_plan *plan) {
    int last = space->last;
    if (space->dims[last] >= space->block) {
        return false;
    }
    int axes_in_line = last - space->line_cut.axis;
    tl_reduce_cut inner = tl_is_kept_axis(last) ? plan->kept : plan->reduced;
    return axes_in_line > 2 || (axes_in_line == 2 && space->line_cut.step != 1) ||
           inner.step * tl_alternate_product(space->dims, inner.axis + 2, last) <= space->block;
}

bool tl_plan_reduce(const tl_reduce_call *call, tl_reduce_plan *plan) {
    merge_axes(call, &plan->axes);
    tl_reduce_space space = {
        .dims = plan->axes.dims,
        .last = plan->axes.last,
        .block = TL_BLOCK_BYTES / call->bytes,
        .line = TL_REDUCE_LINE_BYTES / call->bytes,
        .cores = call->cores,
    };
    measure_axes(&space);
    size_buffers(call, space.reduction, plan);
    measure_room(call, plan, &space);
    if (!tl_find_reduce_cuts(&space, &plan->kept, &plan->reduced)) {
        return false;
    }
    plan->kept_pieces = tl_reduce_pieces(&space, plan->kept);
    plan->reduced_pieces = tl_reduce_pieces(&space, plan->reduced);
    share_pieces(call->cores, plan);
    plan->packs_rows = packs_rows(&space, plan);
    plan->key = tl_reduce_key((tl_reduce_kernel){space.last, plan->kept.axis, plan->reduced.axis,
                                                 plan->reduced_shares.count > 1});
    return true;
}
