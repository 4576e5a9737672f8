/*
 * The kept cut is first made small, then the reduced cut takes the room that is left. If whole
 * reductions fit, the kept cut grows instead.
 *
 * The vendor tries one step after another, and judges each by its number of pieces alone. These
 * searches find the same step, but leap over those whose number of pieces cannot do.
 */
#include "cuts.h"

static int64_t tile_size(const tl_reduce_space *space, tl_reduce_cut cut) {
    return cut.step * space->inside[cut.axis];
}

/* The cores that share a reduction form a group, and only whole groups count. */
static int64_t busy_cores(int64_t kept_pieces, int64_t reduced_pieces, int64_t cores) {
    int64_t tiles = kept_pieces * reduced_pieces;
    assert(tiles > 0);
    int64_t busy = tiles / tl_ceil_div(tiles, cores);
    return busy > kept_pieces ? tl_round_down(busy, kept_pieces) : busy;
}

/* A choice fills the chip if it keeps more than 95% of the cores busy. */
static int64_t cores_to_fill(int64_t cores) {
    return 19 * cores / 20 + 1;
}

/* The longest step that gives at least `pieces`, which is more than the whole axis gives. */
static int64_t step_for(const tl_reduce_space *space, int axis, int64_t pieces) {
    int64_t along_axis = tl_ceil_div(pieces, space->outside[axis]);
    assert(along_axis > 1);
    return tl_round_down((space->dims[axis] - 1) / (along_axis - 1), tl_reduce_unit(space, axis));
}

/* The longest step from `cut` down to `least` that fills the chip with the other cut, or 0. */
static int64_t longest_filling_step(const tl_reduce_space *space, tl_reduce_cut cut, int64_t least,
                                    int64_t other_pieces) {
    int64_t cores = space->cores;
    int64_t full = cores_to_fill(cores);
    bool is_kept = tl_is_kept_axis(cut.axis);
    if (!is_kept && other_pieces <= cores && tl_round_down(cores, other_pieces) < full) {
        return 0; /* no number of whole groups would */
    }
    while (cut.step >= least) {
        int64_t pieces = tl_reduce_pieces(space, cut);
        int64_t busy = is_kept ? busy_cores(pieces, other_pieces, cores)
                               : busy_cores(other_pieces, pieces, cores);
        if (busy >= full) {
            return cut.step;
        }
        int64_t rounds = tl_ceil_div(pieces * other_pieces, cores);
        int64_t enough = tl_ceil_div(rounds * full, other_pieces);
        cut.step = step_for(space, cut.axis, tl_max(pieces + 1, enough));
    }
    return 0;
}

/* The shortest step from `cut` up to `most` of those that fill the chip best, or 0. */
static int64_t best_filling_step(const tl_reduce_space *space, tl_reduce_cut cut, int64_t most,
                                 int64_t reduced_pieces) {
    int64_t length = space->dims[cut.axis];
    int64_t best_step = 0;
    int64_t best_busy = cores_to_fill(space->cores) - 1;
    while (cut.step <= most && best_busy < space->cores) {
        int64_t along_axis = tl_ceil_div(length, cut.step);
        int64_t pieces = along_axis * space->outside[cut.axis];
        int64_t busy = busy_cores(pieces, reduced_pieces, space->cores);
        if (busy > best_busy) {
            best_busy = busy;
            best_step = cut.step;
        }
        if (along_axis == 1 || pieces * reduced_pieces <= best_busy) {
            break;
        }
        cut.step = tl_ceil_div(length, along_axis - 1);
    }
    return best_step;
}

static int64_t first_kept_step(const tl_reduce_space *space, int axis, int64_t reduced_pieces) {
    int64_t shortest = axis == space->line_cut.axis ? space->line_cut.step : 1;
    int64_t unit = tl_reduce_unit(space, axis);
    int64_t least = tl_max(1, tl_round_down(shortest, unit));
    int64_t most = tl_min(space->dims[axis], space->first_kept_room / space->inside[axis]);
    if (most < least) {
        return shortest;
    }
    tl_reduce_cut longest = {axis, tl_max(least, tl_round_down(most, unit))};
    int64_t step =
        tl_is_kept_axis(space->last)
            ? longest_filling_step(space, longest, least, reduced_pieces)
            : best_filling_step(space, (tl_reduce_cut){axis, least}, most, reduced_pieces);
    return step > 0 ? step : shortest;
}

/* It is judged as if the tile held no more of the reduction than a cache line asks for. */
static tl_reduce_cut first_kept_cut(const tl_reduce_space *space) {
    tl_reduce_cut line = space->line_cut;
    int64_t reduced_pieces = tl_is_kept_axis(line.axis)
                                 ? tl_alternate_product(space->dims, 1, line.axis)
                                 : tl_reduce_pieces(space, line);
    for (int axis = tl_is_kept_axis(line.axis) ? line.axis : line.axis - 1;; axis -= 2) {
        tl_reduce_cut cut = {axis, first_kept_step(space, axis, reduced_pieces)};
        if (axis == 0 || cut.step != space->dims[axis] ||
            tile_size(space, cut) > space->first_kept_room) {
            return cut;
        }
    }
}

/* Cuts the innermost reduced axis that does not fit whole. The step is 0 if nothing fits. */
static tl_reduce_cut reduced_cut(const tl_reduce_space *space, tl_reduce_cut kept) {
    tl_reduce_cut line = space->line_cut;
    for (int axis = tl_reduced_axis_up_to(line.axis); axis > 0; axis -= 2) {
        int64_t room = space->tile_room / (tile_size(space, kept) * space->inside[axis]);
        if (tl_reduce_padded_dim(space, axis) <= room) {
            continue;
        }
        /* Steps must exceed the shortest, but rounding down to whole blocks comes afterwards. */
        int64_t shortest = axis == line.axis ? line.step : 1;
        int64_t least = axis == space->last ? shortest : shortest + 1;
        tl_reduce_cut top = {axis, tl_round_down(room, tl_reduce_unit(space, axis))};
        int64_t step = longest_filling_step(space, top, least, tl_reduce_pieces(space, kept));
        return step > 0 ? (tl_reduce_cut){axis, step} : top;
    }
    return (tl_reduce_cut){TL_REDUCE_NO_AXIS, 1};
}

/*
 * The longest step from `cut` down to `least` whose pieces use 95% of the cores' turns, or that is
 * within a cache line. If there is none, the result is below `least`.
 */
static int64_t longest_even_step(const tl_reduce_space *space, tl_reduce_cut cut, int64_t least) {
    int64_t within_line =
        tl_round_down(space->line / space->inside[cut.axis], tl_reduce_unit(space, cut.axis));
    while (cut.step >= least && cut.step > within_line) {
        int64_t pieces = tl_reduce_pieces(space, cut);
        int64_t enough = tl_ceil_div(19 * tl_round_up(pieces, space->cores), 20);
        if (pieces >= enough) {
            break;
        }
        cut.step = tl_max(step_for(space, cut.axis, enough), within_line);
    }
    return cut.step;
}

static tl_reduce_cut grow_kept_cut(const tl_reduce_space *space, tl_reduce_cut cut) {
    int64_t room = tl_min(space->tile_room / space->reduction, space->result_room);
    for (int64_t least = cut.step + 1;; least = 1) {
        bool all_fit = true;
        if (least <= space->dims[cut.axis]) {
            int64_t whole = tl_reduce_padded_dim(space, cut.axis);
            int64_t most =
                tl_round_down(room / space->inside[cut.axis], tl_reduce_unit(space, cut.axis));
            int64_t step =
                longest_even_step(space, (tl_reduce_cut){cut.axis, tl_min(whole, most)}, least);
            cut.step = step >= least ? step : cut.step;
            all_fit = whole <= most;
        }
        if (cut.axis == 0 || !all_fit) {
            return cut;
        }
        /* An axis that fits goes whole into the tile, even if a shorter step served the cores. */
        cut = (tl_reduce_cut){cut.axis - 2, 1};
    }
}

bool tl_find_reduce_cuts(const tl_reduce_space *space, tl_reduce_cut *kept,
                         tl_reduce_cut *reduced) {
    *kept = first_kept_cut(space);
    *reduced = reduced_cut(space, *kept);
    if (reduced->axis != TL_REDUCE_NO_AXIS) {
        return reduced->step > 0;
    }
    *kept = grow_kept_cut(space, *kept);
    return tile_size(space, *kept) * space->reduction <= space->tile_room;
}
