/* The part of an explanation that is the same for every operator. */
#include "core/op.h"
#include <assert.h>

/* Below this, evening out the cores would gain too little to mention. */
static const double NOTABLE_IMBALANCE = 1.1;

tl_memory *tl_add_memory(tl_explanation *explanation, const char *name, int64_t capacity) {
    assert(explanation->memory_count < TL_MAX_MEMORIES);
    tl_memory *memory = &explanation->memories[explanation->memory_count++];
    *memory = (tl_memory){.name = name, .capacity = capacity};
    return memory;
}

void tl_add_buffer(tl_memory *memory, const char *name, int64_t count, int64_t bytes) {
    if (count > 0 && bytes > 0) {
        assert(memory->buffer_count < TL_MAX_BUFFERS);
        memory->buffers[memory->buffer_count++] = (tl_memory_buffer){name, count, bytes};
        memory->used += count * bytes;
    }
}

static void find_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                      tl_text part) {
    work->elements = work->passes = 0;
    task->request.op->methods->work(task, plan, core, work, &part);
}

void tl_explain_core(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work) {
    find_work(task, plan, core, work, tl_text_in(work->part, sizeof work->part));
}

typedef struct {
    int64_t busy_cores, elements, most_elements, most_passes;
} core_totals;

static core_totals add_up_cores(const tl_task *task, const tl_plan *plan) {
    core_totals totals = {0};
    for (int64_t core = 0; core < plan->block_dim; core++) {
        tl_core_work work;
        find_work(task, plan, core, &work, (tl_text){0});
        totals.busy_cores += work.elements > 0;
        totals.elements += work.elements;
        totals.most_elements = tl_max(totals.most_elements, work.elements);
        totals.most_passes = tl_max(totals.most_passes, work.passes);
    }
    return totals;
}

static int64_t percent(double share) {
    return (int64_t)(share * 1000 + 5) / 10;
}

static void describe_cores(const core_totals *totals, int64_t chip_cores, double utilisation,
                           tl_text *summary) {
    if (totals->busy_cores > chip_cores) {
        TL_PRINT(summary, " It launches {} blocks on {}, so the last ones wait for a free core.",
                 totals->busy_cores, tl_show_count(chip_cores, "core"));
    } else {
        TL_PRINT(summary, " It keeps {} of the chip's {} busy.", totals->busy_cores,
                 tl_show_count(chip_cores, "vector core"));
    }
    TL_PRINT(summary, " The busiest core takes {}",
             tl_show_count(totals->most_elements, "element"));
    if (totals->most_passes > 0) {
        TL_PRINT(summary, " in {}", tl_show_count(totals->most_passes, "pass"));
    }
    double over_mean =
        (double)totals->most_elements * (double)totals->busy_cores / (double)totals->elements;
    if (over_mean >= NOTABLE_IMBALANCE) {
        TL_PRINT(summary, ", {}% above the busy cores' average", percent(over_mean - 1));
    }
    TL_PRINT(summary, "; it sets the run time, in which {}% of the chip is at work.",
             percent(utilisation));
}

static void explain_cores(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                          tl_text *summary) {
    core_totals totals = add_up_cores(task, plan);
    if (totals.elements == 0) {
        TL_PRINT(summary, " No core has work.");
        return;
    }
    int64_t chip_cores = task->request.target->platform.vector_cores;
    double full_shares = (double)totals.elements / (double)totals.most_elements;
    explanation->imbalance = (double)plan->block_dim / full_shares;
    explanation->utilisation =
        full_shares < (double)chip_cores ? full_shares / (double)chip_cores : 1;
    describe_cores(&totals, chip_cores, explanation->utilisation, summary);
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

void tl_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation) {
    const tl_op *op = task->request.op;
    tl_text summary = tl_text_in(explanation->summary, sizeof explanation->summary);
    explanation->imbalance = 1;
    explanation->utilisation = 0;
    explanation->memory_count = 0;
    op->methods->explain(task, plan, explanation, &summary);
    if (op->launches_kernel) {
        explain_cores(task, plan, explanation, &summary);
    }
    for (int i = 0; i < explanation->memory_count; i++) {
        describe_memory(&explanation->memories[i], &summary);
    }
    list_findings(" The plan is not safe to run: ", &plan->findings, &summary);
    if (!plan->audit_complete) {
        TL_PRINT(&summary, " It may have faults that go unreported, because {}.", op->audit_limit);
    }
    list_findings(" It was planned for less of the chip than the vendor's plan, to be rid of ",
                  &plan->repaired, &summary);
    if (plan->is_repair && plan->repaired.count == 0) {
        TL_PRINT(&summary, " It was planned for less of the chip than the vendor's plan, whose "
                           "audit is incomplete.");
    }
}
