/* From blocks to the fields of an answer, and back. The checks keep every field within 32 bits. */
#include "matmul.h"

#define FIELD(name) TL_FIELD(matmul_fields, name)
#define BASE_FIELDS FIELD(baseM), FIELD(baseN), FIELD(baseK)
#define FACTOR_FIELDS                                                                              \
    FIELD(scaleFactorKa), FIELD(scaleFactorKb), FIELD(scaleFactorM), FIELD(scaleFactorN)
#define STATIC_FIELDS                                                                              \
    FIELD(M), FIELD(N), FIELD(Ka), FIELD(Kb), FIELD(singleCoreM), FIELD(singleCoreN),              \
        FIELD(singleCoreK), BASE_FIELDS, FIELD(depthA1), FIELD(depthB1), FIELD(stepM),             \
        FIELD(stepN), FIELD(stepKa), FIELD(stepKb), FIELD(isBias), FIELD(transLength),             \
        FIELD(iterateOrder), FIELD(shareMode), FIELD(shareL1Size), FIELD(shareL0CSize),            \
        FIELD(shareUbSize), FIELD(dbL0A), FIELD(dbL0B), FIELD(dbL0C)

static const tl_field BASE_ONLY[] = {BASE_FIELDS, FIELD(isBias), FIELD(dbL0A), FIELD(dbL0B)};
static const tl_field PLAIN[] = {STATIC_FIELDS};
static const tl_field WITH_SCALES[] = {STATIC_FIELDS, FIELD(mxTypePara), FACTOR_FIELDS};
static const tl_field SCALES_ONLY[] = {FIELD(mxTypePara), FACTOR_FIELDS, FIELD(scaleA1Size),
                                       FIELD(scaleB1Size), FIELD(usedL1Size)};

static const tl_layout BASE_ONLY_LAYOUT = TL_LAYOUT(matmul_fields, BASE_ONLY);
static const tl_layout PLAIN_LAYOUT = TL_LAYOUT(matmul_fields, PLAIN);
static const tl_layout WITH_SCALES_LAYOUT = TL_LAYOUT(matmul_fields, WITH_SCALES);
static const tl_layout SCALES_ONLY_LAYOUT = TL_LAYOUT(matmul_fields, SCALES_ONLY);

enum { SMALL_BIAS_BYTES = 128, ACCUMULATOR_BYTES = 4 };

static const matmul_steps ONE_TILE = {1, 1, 1, 1, 1};

/* ---- Steps ---- */

static matmul_steps steps_of_block(const matmul *mm, const matmul_block *block) {
    matmul_steps steps = ONE_TILE;
    steps.width = block->width;
    steps.length = tl_ceil_div(block->granules, mm->tile_granules);
    steps.depth = block->copies * matmul_block_tiles(&steps);
    return steps;
}

/*
 * Where C is a single fractal, the vendor holds all of A and gives B the rest, whatever the search
 * chose. Its test counts the real rows of A, although a tile always takes base_m, so L1 may
 * overflow.
 */
static bool lengthen_for_small_output(const matmul *mm, matmul_steps *steps) {
    const matmul_operand *a = &mm->sides[MATMUL_A];
    const matmul_operand *b = &mm->sides[MATMUL_B];
    int64_t l1_size = mm->l1_size - (mm->bias_bytes > 0 ? SMALL_BIAS_BYTES : 0);
    int64_t room_for_a = (l1_size - 2 * b->tile_bytes) / a->tile_bytes * a->base * mm->base_k;
    if (a->extent > MATMUL_FRACTAL || b->extent > MATMUL_FRACTAL ||
        room_for_a < a->extent * mm->k) {
        return false;
    }
    int64_t a_length = tl_max(mm->k / mm->base_k, 1);
    int64_t room_for_b = (l1_size - a_length * a->tile_bytes) / b->tile_bytes / 2;
    if (2 * room_for_b * b->tile_bytes > mm->k * b->extent) {
        room_for_b = a_length / 2;
    }
    int64_t b_length = tl_matmul_largest_divisor(a_length, room_for_b);
    steps[MATMUL_A].length = steps[MATMUL_A].depth = a_length;
    steps[MATMUL_B].length = tl_max(b_length, 1);
    steps[MATMUL_B].depth = tl_max(2 * b_length, 1);
    return true;
}

/* If its estimate is too large, the vendor falls back on one tile of everything. */
static bool add_scales(const matmul *mm, matmul_tiling *tiling, tl_problem *problem) {
    if (tiling->strategy == MATMUL_NO_PLAN) {
        int in_l1 = mm->sides[MATMUL_A].position == TL_MATMUL_IN_L1 ? MATMUL_A : MATMUL_B;
        return TL_REFUSE(problem, &tl_no_l1_plan, tl_at("attrs"),
                         "with {} in l1, the vendor's search finds no block of {} for single_k {}, "
                         "base_k {} and l1_size {}, and sizing the scales then divides by zero; "
                         "use a smaller base tile, or keep {} in gm",
                         matmul_side_name(in_l1), matmul_side_name(matmul_other(in_l1)), mm->k,
                         mm->base_k, mm->l1_size, matmul_side_name(in_l1));
    }
    matmul_scales scales;
    if (!tl_matmul_size_scales(mm, tiling->steps, &scales, problem)) {
        return false;
    }
    if (scales.used > mm->l1_size) {
        *tiling = (matmul_tiling){MATMUL_MX_FALLBACK, {ONE_TILE, ONE_TILE}};
    }
    return true;
}

/* ---- Fields ---- */

static int32_t l0_copies(const matmul_operand *operand, int64_t l0_size) {
    return 2 * operand->tile_bytes <= l0_size ? 2 : 1;
}

static matmul_fields base_fields(const matmul *mm) {
    return (matmul_fields){
        .baseM = (int32_t)mm->sides[MATMUL_A].base,
        .baseN = (int32_t)mm->sides[MATMUL_B].base,
        .baseK = (int32_t)mm->base_k,
        .isBias = mm->bias_bytes > 0,
        .dbL0A = l0_copies(&mm->sides[MATMUL_A], mm->chip.l0a_size),
        .dbL0B = l0_copies(&mm->sides[MATMUL_B], mm->chip.l0b_size),
    };
}

/* The vendor's own account of L1, which leaves out the scales. */
static int64_t shared_l1_bytes(const matmul *mm, const matmul_steps *steps, int64_t quant_tiles) {
    int64_t bytes = tl_matmul_quant_price(mm, quant_tiles);
    for (int side = 0; side < MATMUL_SIDES; side++) {
        if (mm->sides[side].position != TL_MATMUL_IN_L1) {
            bytes += steps[side].depth * mm->sides[side].tile_bytes;
        }
    }
    if (mm->bias_position != TL_MATMUL_IN_L1) {
        bytes += mm->sides[MATMUL_B].base * mm->bias_bytes;
    }
    return bytes;
}

static matmul_fields static_fields(const matmul *mm, const matmul_steps *steps,
                                   int64_t quant_tiles) {
    matmul_fields fields = base_fields(mm);
    fields.M = fields.singleCoreM = (int32_t)mm->sides[MATMUL_A].extent;
    fields.N = fields.singleCoreN = (int32_t)mm->sides[MATMUL_B].extent;
    fields.Ka = fields.Kb = fields.singleCoreK = (int32_t)mm->k;
    fields.stepM = (int32_t)steps[MATMUL_A].width;
    fields.stepN = (int32_t)steps[MATMUL_B].width;
    fields.stepKa = (int32_t)steps[MATMUL_A].length;
    fields.stepKb = (int32_t)steps[MATMUL_B].length;
    fields.depthA1 = (int32_t)steps[MATMUL_A].depth;
    fields.depthB1 = (int32_t)steps[MATMUL_B].depth;
    fields.dbL0C = 1;
    fields.shareL0CSize = ACCUMULATOR_BYTES * fields.baseM * fields.baseN;
    fields.shareL1Size = (int32_t)shared_l1_bytes(mm, steps, quant_tiles);
    return fields;
}

static void set_factors(const matmul_steps *steps, matmul_fields *fields) {
    fields->scaleFactorKa = (int32_t)steps[MATMUL_A].scale_length;
    fields->scaleFactorKb = (int32_t)steps[MATMUL_B].scale_length;
    fields->scaleFactorM = (int32_t)steps[MATMUL_A].scale_width;
    fields->scaleFactorN = (int32_t)steps[MATMUL_B].scale_width;
    fields->mxTypePara = fields->scaleFactorKa | fields->scaleFactorKb << 8 |
                         fields->scaleFactorM << 16 | fields->scaleFactorN << 24;
}

/* transLength is the largest scratch in which a format changes. This is for C and the bias. */
static int64_t output_scratch(const tl_task *task, const matmul *mm, const matmul_block *b) {
    bool converted = tl_attr_integer(task, MATMUL_C_FORMAT) == TL_ND ||
                     tl_attr_integer(task, MATMUL_C_POSITION) == TL_MATMUL_IN_GM;
    int64_t c_tile =
        mm->sides[MATMUL_A].base * mm->sides[MATMUL_B].base * tl_dtype_bits(mm->c_dtype) / 8;
    return tl_max(converted ? c_tile : 0, tl_matmul_bias_price(mm, b));
}

/* The same for an operand: one that lies in UB as ND is converted whole. */
static int64_t operand_scratch(const tl_task *task, const matmul *mm, int side) {
    bool converted = tl_attr_integer(task, MATMUL_A_FORMAT + side) == TL_ND &&
                     mm->sides[side].position == TL_MATMUL_IN_UB;
    return converted ? matmul_whole_bytes(mm, side) : 0;
}

/* The rows that are loaded if `outer` is loaded once, and the other side for each of its blocks. */
static int64_t rows_loaded(const matmul *mm, const matmul_block *blocks, int outer) {
    int64_t rounds = tl_ceil_div(mm->sides[outer].tiles, blocks[outer].width);
    return mm->sides[outer].extent + mm->sides[matmul_other(outer)].extent * rounds;
}

/* Advancing along N first uses A's block again, which pays only if that block spans K. */
static bool advances_along_n(const matmul *mm, const matmul_block *blocks) {
    if (blocks[MATMUL_A].granules < mm->k_granules) {
        return false;
    }
    return blocks[MATMUL_B].granules < mm->k_granules ||
           rows_loaded(mm, blocks, MATMUL_A) < rows_loaded(mm, blocks, MATMUL_B);
}

/* ---- The four kinds of answer ---- */

static void answer(tl_plan *plan, matmul_strategy strategy, const tl_layout *layout,
                   const matmul_fields *fields) {
    plan->strategy = tl_matmul_strategies[strategy];
    tl_store_fields(plan, layout, fields);
}

static bool plan_by_search(const tl_task *task, const matmul *mm, tl_plan *plan,
                           tl_problem *problem) {
    matmul_choice choice;
    if (!tl_matmul_search(mm, &choice, problem)) {
        return false;
    }
    const matmul_block *b = &choice.blocks[MATMUL_B];
    matmul_tiling tiling = {choice.strategy,
                            {steps_of_block(mm, &choice.blocks[MATMUL_A]), steps_of_block(mm, b)}};
    if (lengthen_for_small_output(mm, tiling.steps) && tiling.strategy != MATMUL_NO_PLAN) {
        tiling.strategy = MATMUL_SMALL_MN;
    }
    if (mm->mx && !add_scales(mm, &tiling, problem)) {
        return false;
    }
    /* The search's blocks feed some fields even where its steps were replaced. */
    matmul_fields fields = static_fields(mm, tiling.steps, b->width);
    fields.iterateOrder = advances_along_n(mm, choice.blocks);
    fields.transLength =
        (int32_t)tl_max(output_scratch(task, mm, b), tl_max(operand_scratch(task, mm, MATMUL_A),
                                                            operand_scratch(task, mm, MATMUL_B)));
    if (tiling.strategy == MATMUL_MX_FALLBACK) {
        fields.dbL0A = fields.dbL0B = 1;
    }
    if (mm->mx) {
        set_factors(tiling.steps, &fields);
    }
    answer(plan, tiling.strategy, mm->mx ? &WITH_SCALES_LAYOUT : &PLAIN_LAYOUT, &fields);
    return true;
}

static void plan_own_blocks(const tl_task *task, const matmul *mm, const matmul_steps *steps,
                            tl_plan *plan) {
    matmul_fields fields = static_fields(mm, steps, steps[MATMUL_B].depth);
    matmul_block b = {.width = steps[MATMUL_B].width, .copies = 1};
    fields.Kb = (int32_t)tl_attr_integer(task, MATMUL_SINGLE_KB);
    fields.transLength = (int32_t)output_scratch(task, mm, &b);
    answer(plan, MATMUL_EXPLICIT_L1, &PLAIN_LAYOUT, &fields);
}

static bool plan_scales(const matmul *mm, matmul_steps *steps, tl_plan *plan, tl_problem *problem) {
    matmul_scales scales;
    if (!tl_matmul_size_scales(mm, steps, &scales, problem)) {
        return false;
    }
    matmul_fields fields = {
        .scaleA1Size = (int32_t)scales.block_bytes[MATMUL_A],
        .scaleB1Size = (int32_t)scales.block_bytes[MATMUL_B],
        .usedL1Size = (uint32_t)scales.used,
    };
    set_factors(steps, &fields);
    tl_store_fields(plan, &SCALES_ONLY_LAYOUT, &fields);
    return true;
}

bool tl_matmul_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    matmul mm = tl_matmul_of(task);
    if (!matmul_has_shape(&mm)) {
        matmul_fields fields = base_fields(&mm);
        answer(plan, MATMUL_BASE_ONLY, &BASE_ONLY_LAYOUT, &fields);
        return true;
    }
    if (!tl_matmul_has_own_blocks(task)) {
        return plan_by_search(task, &mm, plan, problem);
    }
    matmul_steps steps[] = {tl_matmul_own_steps(task, &mm, MATMUL_A),
                            tl_matmul_own_steps(task, &mm, MATMUL_B)};
    if (matmul_is_scale_query(task)) {
        return plan_scales(&mm, steps, plan, problem);
    }
    plan_own_blocks(task, &mm, steps, plan);
    return true;
}

/* ---- Reading a plan ---- */

static matmul_strategy strategy_of(const tl_plan *plan) {
    matmul_strategy strategy = MATMUL_BOTH_FULL;
    while (strategy < MATMUL_BASE_ONLY &&
           strcmp(tl_matmul_strategies[strategy], plan->strategy) != 0) {
        strategy++;
    }
    return strategy;
}

matmul_tiling tl_matmul_tiling_of(const tl_task *task, const matmul *mm, const tl_plan *plan) {
    matmul_fields fields = matmul_fields_of(plan);
    matmul_tiling tiling = {.strategy = MATMUL_EXPLICIT_L1};
    matmul_steps *a = &tiling.steps[MATMUL_A];
    matmul_steps *b = &tiling.steps[MATMUL_B];
    if (matmul_is_scale_query(task)) {
        *a = tl_matmul_own_steps(task, mm, MATMUL_A);
        *b = tl_matmul_own_steps(task, mm, MATMUL_B);
    } else {
        tiling.strategy = strategy_of(plan);
        *a = (matmul_steps){fields.stepM, fields.stepKa, .depth = fields.depthA1};
        *b = (matmul_steps){fields.stepN, fields.stepKb, .depth = fields.depthB1};
    }
    /* Factors that the plan leaves unset count as 1, their least value. */
    a->scale_length = tl_max(fields.scaleFactorKa, 1);
    b->scale_length = tl_max(fields.scaleFactorKb, 1);
    a->scale_width = tl_max(fields.scaleFactorM, 1);
    b->scale_width = tl_max(fields.scaleFactorN, 1);
    return tiling;
}
