/* A plan in words, and its memories buffer by buffer. */
#include "query.h"

static void describe_split(const tl_task *task, const tl_plan *plan, const tl_cube_tiling *tiling,
                           tl_text *summary) {
    tl_matmul_problem asked = tl_matmul_query_problem(task);
    const int64_t *split = plan->core_split;
    if (!tl_matmul_is_splitting(&asked)) {
        TL_PRINT(summary, "Each core's part is the caller's: M, N and K are {}, {} and {}. ",
                 tiling->singleCoreM, tiling->singleCoreN, tiling->singleCoreK);
        return;
    }
    TL_PRINT(summary,
             "The search cuts M, N and K into {} x {} x {} parts of {} x {} x {}, which it rates "
             "best by tiles per core and by traffic; usedCoreNum is {}, of {} offered. ",
             split[0], split[1], split[2], tiling->singleCoreM, tiling->singleCoreN,
             tiling->singleCoreK, tiling->usedCoreNum, asked.cores);
    if (split[0] * split[1] * split[2] < tiling->usedCoreNum) {
        TL_PRINT(summary, "The kernel must let the cores beyond the last part do nothing. ");
    }
}

static void describe_strategy(const tl_plan *plan, tl_text *summary) {
    static const char *const HELD[] = {"both operands whole", "A whole while B streams",
                                       "B whole while A streams", "neither operand whole"};
    int strategy = 0;
    while (tl_matmul_query_strategies[strategy] != plan->strategy) {
        strategy++;
    }
    TL_PRINT(summary,
             " Of the ways that the search finds to use L1, the buffer that feeds L0, "
             "holding {} loads least.",
             HELD[strategy]);
}

void tl_matmul_query_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                             tl_text *summary) {
    tl_cube_tiling tiling = tl_cube_tiling_of(plan);
    matmul mm;
    matmul_steps steps[MATMUL_SIDES];
    tl_matmul_query_kernel(task, &tiling, &mm, steps);
    describe_split(task, plan, &tiling, summary);
    tl_matmul_describe_tiles(&mm, summary);
    describe_strategy(plan, summary);
    if (!query_is_batched(task)) {
        if (!matmul_is_given(task, QUERY_TEMPLATE)) {
            TL_PRINT(summary,
                     " No template is given, so what follows is for norm, the default of kernels.");
        }
        tl_matmul_describe_operands(&mm, steps, summary);
        tl_matmul_l1_budget(&mm, steps, tl_add_memory(explanation, "L1", mm.chip.l1_size));
    }
    const int64_t copies[] = {tiling.dbL0A, tiling.dbL0B};
    tl_matmul_add_l0(&mm, copies, QUERY_SUM_BYTES, explanation);
    tl_matmul_describe_l0_limit(copies, summary);
    if (tiling.shareUbSize > 0) {
        tl_add_buffer(tl_add_ub(task, explanation), "format conversion", 1, tiling.shareUbSize);
    }
}
