/* The part of an explanation that is the same for every operator. */
#include "core/engine/plan.h"
#include "core/kit/op.h"

/* Below this, evening out the cores would gain too little to mention. */
static const double NOTABLE_IMBALANCE = 1.1;

static void find_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                      tl_text part) {
    work->elements = work->passes = work->work = 0;
    task->request.op->methods->work(task, plan, core, work, &part);
}

void tl_explain_core(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work) {
    find_work(task, plan, core, work, tl_text_in(work->part, sizeof work->part));
}

tl_core_load tl_measure_load(const tl_task *task, const tl_plan *plan) {
    const tl_op *op = task->request.op;
    const tl_platform *chip = &task->request.target->platform;
    tl_core_load load = {.chip_cores =
                             op->unit == TL_CUBE_CORES ? chip->cube_cores : chip->vector_cores,
                         .imbalance = 1};
    for (int64_t core = 0; core < plan->block_dim; core++) {
        tl_core_work work;
        find_work(task, plan, core, &work, (tl_text){0});
        int64_t share = op->work_meaning != NULL ? work.work : work.elements;
        load.busy_cores += share > 0;
        load.total_share += share;
        load.largest_share = tl_max(load.largest_share, share);
        load.most_passes = tl_max(load.most_passes, work.passes);
    }
    if (load.total_share > 0) {
        double full_shares = (double)load.total_share / (double)load.largest_share;
        double cores = (double)load.chip_cores;
        load.imbalance = (double)plan->block_dim / full_shares;
        load.utilisation = full_shares < cores ? full_shares / cores : 1;
    }
    return load;
}

static int64_t percent(double share) {
    return (int64_t)(share * 1000 + 5) / 10;
}

static void describe_busiest(const tl_op *op, const tl_core_load *load, tl_text *summary) {
    if (op->work_meaning != NULL) {
        TL_PRINT(summary, " The busiest core has a work of {} ({})", load->largest_share,
                 op->work_meaning);
    } else {
        TL_PRINT(summary, " The busiest core takes {}",
                 tl_show_count(load->largest_share, "element"));
    }
    if (load->most_passes > 0) {
        TL_PRINT(summary, " in {}", tl_show_count(load->most_passes, "pass"));
    }
    double over_mean =
        (double)load->largest_share * (double)load->busy_cores / (double)load->total_share;
    if (over_mean >= NOTABLE_IMBALANCE) {
        TL_PRINT(summary, ", {}% above the busy cores' average", percent(over_mean - 1));
    }
    TL_PRINT(summary, "; it sets the run time, in which {}% of the chip is at work.",
             percent(load->utilisation));
}

static void describe_cores(const tl_op *op, const tl_core_load *load, tl_text *summary) {
    if (load->total_share == 0) {
        TL_PRINT(summary, " No core has work.");
        return;
    }
    if (load->busy_cores > load->chip_cores) {
        TL_PRINT(summary, " It launches {} blocks on {}, so the last ones wait for a free core.",
                 load->busy_cores, tl_show_count(load->chip_cores, "core"));
    } else {
        const char *unit = op->unit == TL_CUBE_CORES ? "cube core" : "vector core";
        TL_PRINT(summary, " It keeps {} of the chip's {} busy.", load->busy_cores,
                 tl_show_count(load->chip_cores, unit));
    }
    describe_busiest(op, load, summary);
}

static void describe_memory(const tl_memory *memory, tl_text *summary) {
    if (memory->used > memory->capacity) {
        TL_PRINT(summary, " It needs {} bytes of {}, {} more than the {} that there are.",
                 memory->used, memory->name, memory->used - memory->capacity, memory->capacity);
    } else if (memory->used > 0) {
        TL_PRINT(summary, " It uses {} of the {} bytes of {} ({}%).", memory->used,
                 memory->capacity, memory->name,
                 percent((double)memory->used / (double)memory->capacity));
    }
}

void tl_allow_ub_reserve(tl_memory *ub, int64_t reserve, tl_text *summary) {
    if (ub->used > ub->capacity && ub->used <= ub->capacity + reserve) {
        ub->capacity += reserve;
        TL_PRINT(summary,
                 " The buffers reach into the {} bytes of UB that lie in reserve past ub_size, "
                 "which does no harm.",
                 reserve);
    }
}

static void list_findings(const char *opening, const tl_findings *findings, tl_text *summary) {
    for (int i = 0; i < findings->count; i++) {
        TL_PRINT(summary, "{}{}{}", i == 0 ? opening : ", ", findings->rules[i]->id,
                 i == findings->count - 1 ? "." : "");
    }
}

static void describe_audit(const tl_op *op, const tl_plan *plan, tl_text *summary) {
    list_findings(" The plan is not safe to run: ", &plan->findings, summary);
    if (!plan->audit_complete) {
        TL_PRINT(summary, " It may have faults that go unreported, because {}.",
                 tl_audit_limit(op));
    }
    if (plan->is_repair) {
        TL_PRINT(summary, " It {}, {}", plan->repair_note,
                 plan->repaired.count == 0 ? "whose audit is incomplete." : "");
        list_findings("to be rid of ", &plan->repaired, summary);
    }
}

void tl_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation) {
    const tl_op *op = task->request.op;
    tl_text summary = tl_text_in(explanation->summary, sizeof explanation->summary);
    tl_core_load load =
        op->launches_kernel ? tl_measure_load(task, plan) : (tl_core_load){.imbalance = 1};
    explanation->imbalance = load.imbalance;
    explanation->utilisation = load.utilisation;
    explanation->busy_cores = load.busy_cores;
    explanation->memory_count = 0;
    op->methods->explain(task, plan, explanation, &summary);
    if (op->launches_kernel) {
        describe_cores(op, &load, &summary);
    }
    for (int i = 0; i < explanation->memory_count; i++) {
        describe_memory(&explanation->memories[i], &summary);
    }
    describe_audit(op, plan, &summary);
}
