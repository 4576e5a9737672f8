/* A plan in words, and its memories buffer by buffer. */
#include "matmul.h"

static const char *reason_for(matmul_strategy strategy) {
    static const char *const REASONS[] = {
        [MATMUL_BOTH_FULL] = "A and B both stay whole in L1, the buffer that feeds L0.",
        [MATMUL_A_FULL] = "The vendor's search finds no room for both operands in L1, the buffer "
                          "that feeds L0, so A stays there whole while B streams through.",
        [MATMUL_B_FULL] = "The vendor's search cannot keep A whole in L1, the buffer that feeds "
                          "L0, and stream B, so B stays there whole while A streams through.",
        [MATMUL_NEITHER_FULL] = "The vendor's search can keep neither operand whole in L1, the "
                                "buffer that feeds L0, so both stream through it.",
        [MATMUL_SMALL_MN] = "C is at most 16 x 16, so the vendor holds A's whole tiles along K in "
                            "L1, the buffer that feeds L0, and gives B the rest.",
        [MATMUL_MX_FALLBACK] = "With the MX scales, the vendor's pessimistic estimate exceeds "
                               "l1_size, so it falls back on one tile at a time, which is slow. "
                               "Another l1_size or a smaller base tile may avoid that.",
        [MATMUL_NO_PLAN] = "One operand is already in L1, the buffer that feeds L0, and the "
                           "vendor's search finds no way to stream the other.",
        [MATMUL_EXPLICIT_L1] = "The blocks in L1, the buffer that feeds L0, are those of l1_shape; "
                               "the vendor does not test that they fit.",
        [MATMUL_BASE_ONLY] = "The shape is not known until run time, so only the tile is fixed, "
                             "and the use of L1 cannot be told.",
    };
    return REASONS[strategy];
}

static void describe_scales(const matmul *mm, const matmul_steps *steps, tl_text *summary) {
    for (int side = 0; side < MATMUL_SIDES; side++) {
        if (mm->sides[side].scale_position == TL_MATMUL_IN_GM) {
            TL_PRINT(summary, " One load of {}'s scales serves {} along K and {} along {}.",
                     matmul_side_name(side), tl_show_count(steps[side].scale_length, "block"),
                     steps[side].scale_width, side == MATMUL_A ? "M" : "N");
        }
    }
}

static void describe_static_tiling(const matmul *mm, const matmul_tiling *tiling,
                                   const matmul_fields *fields, tl_text *summary) {
    tl_matmul_describe_tiles(mm, summary);
    TL_PRINT(summary, " {}", reason_for(tiling->strategy));
    if (matmul_has_budget(mm, tiling)) {
        tl_matmul_describe_operands(mm, tiling->steps, summary);
    } else if (!matmul_is_basic_template(mm)) {
        TL_PRINT(summary, " tilingd does not know how this template uses L1.");
    }
    if (fields->mxTypePara != 0) {
        describe_scales(mm, tiling->steps, summary);
    }
}

static void describe_scale_query(const matmul *mm, const matmul_tiling *tiling,
                                 const matmul_fields *fields, int64_t l1_size, tl_text *summary) {
    TL_PRINT(summary, "Every 32 elements along K share a one-byte scale. To avoid tiny transfers, "
                      "the kernel loads the scales of several blocks of A or B at once, into the "
                      "part of L1 that those blocks leave free.");
    describe_scales(mm, tiling->steps, summary);
    TL_PRINT(summary, " The vendor estimates {} bytes in all, for an l1_size of {}.",
             fields->usedL1Size, l1_size);
    if (fields->usedL1Size > l1_size) {
        TL_PRINT(
            summary,
            " By that pessimistic estimate the blocks leave nothing free, so its subtraction wraps "
            "around and the factors are as large as they can be; factors of 1 take least L1.");
    }
}

void tl_matmul_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                       tl_text *summary) {
    matmul mm = tl_matmul_of(task);
    matmul_tiling tiling = tl_matmul_tiling_of(task, &mm, plan);
    matmul_fields fields = matmul_fields_of(plan);
    int64_t l1_size = tl_matmul_planned_l1_size(task, plan);
    if (matmul_has_budget(&mm, &tiling)) {
        tl_matmul_l1_budget(&mm, tiling.steps, tl_add_memory(explanation, "L1", mm.chip.l1_size));
    }
    if (matmul_is_scale_query(task)) {
        describe_scale_query(&mm, &tiling, &fields, l1_size, summary);
    } else {
        const int64_t copies[] = {fields.dbL0A, fields.dbL0B};
        tl_matmul_add_l0(&mm, copies, tl_matmul_sum_bytes(task, mm.mx), explanation);
        describe_static_tiling(&mm, &tiling, &fields, summary);
        tl_matmul_describe_l0_limit(copies, summary);
    }
    if (l1_size != mm.l1_size) {
        TL_PRINT(summary, " The vendor's code makes this plan for an l1_size of {}.", l1_size);
    }
}
