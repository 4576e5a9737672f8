#include "repaired_vectors.h"

#include "support.h"
#include "vectors.h"

tl_core_work explained_totals(const tl_task *task, const tl_plan *plan) {
    tl_core_work totals = {0};
    for (int64_t core = 0; core < plan->block_dim; core++) {
        tl_core_work work;
        tl_explain_core(task, plan, core, &work);
        totals.elements += work.elements;
        totals.passes += work.passes;
    }
    return totals;
}

/* Only a plan with more elements than this may be too large to replay. */
enum { ALWAYS_REPLAYED = 1 << 22 };

typedef struct {
    repair_replay *replay;
    int repaired, replayed;
} tally;

static void replay_if_repaired(const test_vector *vector, void *state) {
    tally *counts = state;
    const tl_context context = {.catalog = vector->catalog};
    tl_call call;
    tl_plan plan;
    tl_problem problem = {0};
    if (tl_parse_call(vector->request, &context, &call, &problem) &&
        tl_plan_call(&call, &plan, &problem) && plan.is_repair && plan.audit_complete) {
        bool replayed = counts->replay(&call.task, &plan);
        cr_assert(replayed || explained_totals(&call.task, &plan).elements > ALWAYS_REPLAYED,
                  "%s was not replayed", vector->id);
        counts->repaired++;
        counts->replayed += replayed;
    }
    tl_end_call(&call);
}

void replay_repaired_vectors(const char *file, repair_replay *replay) {
    tally counts = {.replay = replay};
    each_vector(file, replay_if_repaired, &counts);
    cr_log_info("%s: replayed %d of %d repaired plans", file, counts.replayed, counts.repaired);
    cr_assert_gt(counts.replayed, 0, "%s has no repaired plan", file);
}
