#include "server/cache/summary.h"

_Static_assert(TL_MAX_FINDINGS < 8 * sizeof(finding_set), "a finding_set is too narrow");

static finding_set set_of(const tl_op *op, const tl_findings *findings) {
    finding_set set = 0;
    for (int i = 0; i < findings->count; i++) {
        for (int bit = 0; op->findings[bit] != NULL; bit++) {
            set |= (finding_set)(op->findings[bit] == findings->rules[i]) << bit;
        }
    }
    return set;
}

answer_summary summarise_answer(const tl_call *call, const tl_plan *plan) {
    const tl_op *op = call->task.request.op;
    return (answer_summary){
        .op = op,
        .chip = call->chip.base == NULL ? NULL : call->chip.base->platform.name,
        .strategy = plan->strategy,
        .block_dim = (int32_t)plan->block_dim,
        .findings = set_of(op, &plan->findings),
        .repaired = set_of(op, &plan->repaired),
        .audit_complete = plan->audit_complete,
        .is_repair = plan->is_repair,
    };
}

tl_findings list_findings(const tl_op *op, finding_set set) {
    tl_findings findings = {0};
    for (int bit = 0; set >> bit != 0; bit++) {
        if (set >> bit & 1) {
            findings.rules[findings.count++] = op->findings[bit];
        }
    }
    return findings;
}
