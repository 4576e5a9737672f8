/*
 * Repair's ladder: the same request with ever less l1_size. Nothing else may change, as the shape,
 * the base tile, the template and any blocks that the caller gave are built into their kernel.
 */
#include "matmul.h"

/* The chip's own size comes first: the default is 256 bytes too large on arch 2201. */
static bool step_down(tl_task *smaller) {
    int64_t *l1_size = &smaller->request.attrs[MATMUL_L1_SIZE].integer;
    int64_t usable = matmul_info_of(&smaller->info).l1_size;
    if (*l1_size == MATMUL_LEAST_L1) {
        return false;
    }
    *l1_size = *l1_size > usable ? tl_max(usable, MATMUL_LEAST_L1)
                                 : tl_step_down(*l1_size, TL_BLOCK_BYTES, MATMUL_LEAST_L1);
    return true;
}

static bool plan_quietly(const tl_task *task, tl_plan *plan) {
    tl_problem ignored;
    ignored.terse = true;
    return tl_matmul_plan(task, plan, &ignored);
}

/*
 * A caller who gives less l1_size than the chip has keeps something else in the rest. Where the
 * vendor's arithmetic wraps, a plan for still less L1 takes more, and the audit, which knows only
 * the chip's size, would let it pass.
 */
static bool takes_callers_l1(const tl_task *task, const tl_task *smaller) {
    matmul mm = tl_matmul_of(task);
    tl_plan plan;
    if (mm.l1_size >= mm.chip.l1_size || !plan_quietly(smaller, &plan)) {
        return false;
    }
    matmul_tiling tiling = tl_matmul_tiling_of(task, &mm, &plan);
    if (!matmul_has_budget(&mm, &tiling)) {
        return false;
    }
    tl_memory l1 = {0};
    int64_t callers = tl_matmul_l1_budget(&mm, tiling.steps, &l1);
    return l1.used - callers > mm.l1_size;
}

bool tl_matmul_shrink(const tl_task *task, tl_task *smaller) {
    if (!matmul_is_scale_query(task) && tl_matmul_has_own_blocks(task)) {
        return false; /* l1_size plays no part beside an l1_shape */
    }
    while (step_down(smaller)) {
        if (!takes_callers_l1(task, smaller)) {
            return true;
        }
    }
    return false;
}

int64_t tl_matmul_planned_l1_size(const tl_task *task, const tl_plan *plan) {
    tl_task smaller = *task;
    bool found = !plan->is_repair;
    while (!found && step_down(&smaller)) {
        tl_plan rung = {0};
        found = plan_quietly(&smaller, &rung) && rung.strategy == plan->strategy &&
                memcmp(rung.data, plan->data, plan->size) == 0;
    }
    return tl_attr_integer(&smaller, MATMUL_L1_SIZE);
}
