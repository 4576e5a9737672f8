#include "elementwise.h"

bool tl_plan_elementwise(const tl_elementwise_job *job, tl_elementwise_plan *plan) {
    plan->wanted_cores = tl_wanted_cores(job->elements * job->formula.narrowest, job->cores);
    plan->shares = tl_flat_shares(job->elements, plan->wanted_cores, TL_FLAT_SHARE_MULTIPLE);
    plan->pass = tl_buffer_elements(job->formula, tl_max(job->ub_size, 0));
    return plan->pass > 0;
}
