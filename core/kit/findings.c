#include "core/kit/findings.h"

#include <string.h>

const tl_rule tl_division_by_zero = {.id = "division_by_zero",
                                     .title = "The kernel divides by zero",
                                     .advice = TL_SKIP_EMPTY_ADVICE};

void tl_report(tl_audit *audit, const tl_rule *rule, const tl_arg *args) {
    tl_findings *findings = &audit->findings;
    audit->describing = false;
    int place = 0;
    while (place < findings->count && strcmp(findings->rules[place]->id, rule->id) < 0) {
        place++;
    }
    if (place < findings->count && findings->rules[place] == rule) {
        return;
    }
    assert(findings->count < TL_MAX_FINDINGS);
    for (int i = findings->count++; i > place; i--) {
        findings->rules[i] = findings->rules[i - 1];
    }
    findings->rules[place] = rule;
    audit->describing = rule == audit->wanted;
    if (audit->describing) {
        tl_print(&audit->message, args);
    }
}

int tl_find_finding(const tl_op *op, const tl_rule *finding) {
    for (int i = 0; op->findings != NULL && op->findings[i] != NULL; i++) {
        if (op->findings[i] == finding) {
            return i;
        }
    }
    return -1;
}

void tl_no_known_faults(const tl_task *task, const tl_plan *plan, tl_audit *audit) {
    (void)task, (void)plan, (void)audit;
}
