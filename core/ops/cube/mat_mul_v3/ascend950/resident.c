/* a_resident and b_resident: one operand stays whole in L1, and the other streams past it. */
#include "plan.h"

enum { MOST_RESIDENT_BYTES = MMV3_L1_BYTES / 4 * 3 };

/* The two strategies mirror each other. This says which side is which. */
typedef struct {
    int64_t resident_bytes, bias_bytes;
    int64_t kept_side;       /* of the base tile, along the resident operand */
    int64_t streamed_length; /* M or N */
    bool innermost;          /* that, and not K, is the streamed operand's innermost axis */
    int64_t *side, *pieces;  /* the plan's values along it */
} roles;

static int64_t whole_operand_bytes(const mmv3_gemm *gemm, int64_t length) {
    return mmv3_whole_fractals(length) * mmv3_whole_fractals(gemm->k) * gemm->bytes;
}

/* It must fit L1 twice and L0C twice, and leave a tile for each core. */
static int64_t streamed_side(const mmv3_gemm *gemm, const roles *role, int64_t room,
                             int64_t depth) {
    int64_t longest = tl_min(room / (2 * depth * gemm->bytes), A5_L0C_SUMS / 2 / role->kept_side);
    int64_t side = tl_min(tl_min(*role->side, tl_round_down(longest, MMV3_FRACTAL)),
                          mmv3_part_of(role->streamed_length, gemm->chip.cube_cores));
    int64_t half_line = mmv3_elements(gemm, MMV3_LINE_BYTES / 2);
    return role->innermost && side > half_line ? tl_round_down(side, half_line) : side;
}

/* The shortest load that is large enough and, along an innermost K, ends on a line. */
static int64_t load_step(const mmv3_gemm *gemm, const roles *role, int64_t depth, int64_t most) {
    for (int64_t step = 1; step < most; step++) {
        if (step * depth * *role->side * gemm->bytes >= A5_GOOD_LOAD_BYTES &&
            (role->innermost || mmv3_fills_lines(gemm, step * depth))) {
            return step;
        }
    }
    return most;
}

static void size_loads(const mmv3_gemm *gemm, const roles *role, a5_plan *plan) {
    int64_t room = MMV3_L1_BYTES - role->resident_bytes - role->bias_bytes;
    int64_t depth = plan->base.k;
    *role->side = streamed_side(gemm, role, room, depth);
    assert(*role->side > 0);
    int64_t fitting = room / (2 * depth * *role->side * gemm->bytes);
    int64_t most = tl_min(tl_min(tl_ceil_div(gemm->k, depth), fitting), A5_MOST_STEPS);
    if (!role->innermost && most == fitting && most * depth % 256 != 0 &&
        2 * depth * role->kept_side * gemm->bytes <= MMV3_L0_TILE_BYTES) {
        /* The vendor goes on with the `most` of the shallower tile. */
        depth *= 2;
        *role->side = tl_min(*role->side, MMV3_L0_TILE_BYTES / (depth * gemm->bytes));
    }
    int64_t step = load_step(gemm, role, depth, most);
    plan->base.k = depth;
    plan->step = tl_min(step, tl_ceil_div(gemm->k, depth));
    if (4 * step * depth * *role->side * gemm->bytes + role->bias_bytes <= room) {
        plan->l1_copies = 4;
    }
}

static bool keep_in_l1(const mmv3_gemm *gemm, const roles *role, a5_plan *plan) {
    int64_t cores = gemm->chip.cube_cores;
    if (role->resident_bytes + role->bias_bytes > MOST_RESIDENT_BYTES ||
        tl_ceil_div(role->streamed_length, *role->side) <= cores) {
        return false;
    }
    size_loads(gemm, role, plan);
    int64_t tiles = tl_ceil_div(role->streamed_length, *role->side);
    int64_t tail_tiles = a5_tail_tiles(gemm, tiles);
    plan->cores = tl_min(tiles, cores);
    while (tail_tiles > 0 && (*role->pieces + 1) * tail_tiles <= cores &&
           a5_may_cut(gemm, *role->side, *role->pieces, role->innermost)) {
        ++*role->pieces;
    }
    return true;
}

bool tl_a5_a_resident(const mmv3_gemm *gemm, a5_plan *plan) {
    roles role = {
        .resident_bytes = whole_operand_bytes(gemm, gemm->m),
        .bias_bytes = 2 * plan->base.n * gemm->bias_bytes,
        .kept_side = plan->base.m,
        .streamed_length = gemm->n,
        .innermost = !gemm->b.transposed,
        .side = &plan->base.n,
        .pieces = &plan->split_n,
    };
    if (plan->storing_vectors > 0 || (gemm->k <= 128 && gemm->m > plan->base.m) ||
        !keep_in_l1(gemm, &role, plan)) {
        return false;
    }
    plan->strategy = MMV3_A_RESIDENT;
    return true;
}

bool tl_a5_b_resident(const mmv3_gemm *gemm, a5_plan *plan) {
    roles role = {
        .resident_bytes = whole_operand_bytes(gemm, gemm->n),
        .bias_bytes = mmv3_whole_fractals(gemm->n) * gemm->bias_bytes,
        .kept_side = plan->base.n,
        .streamed_length = gemm->m,
        .innermost = gemm->a.transposed,
        .side = &plan->base.m,
        .pieces = &plan->split_m,
    };
    if (!keep_in_l1(gemm, &role, plan)) {
        return false;
    }
    plan->strategy = MMV3_B_RESIDENT;
    return true;
}
