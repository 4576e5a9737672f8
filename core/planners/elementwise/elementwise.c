#include "elementwise.h"

bool tl_plan_elementwise(const tl_elementwise_call *call, tl_elementwise_plan *plan) {
    plan->wanted_cores = tl_wanted_cores(call->elements * call->formula.narrowest, call->cores);
    plan->shares = tl_flat_shares(call->elements, plan->wanted_cores, TL_FLAT_SHARE_MULTIPLE);
    plan->pass = tl_buffer_elements(call->formula, tl_max(call->ub_size, 0));
    return plan->pass > 0;
}
