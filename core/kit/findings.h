/* How an audit reports a plan's faults, and the findings that several operators share. */
#ifndef CORE_KIT_FINDINGS_H
#define CORE_KIT_FINDINGS_H

#include "core/base/text.h"

/* Collects a plan's findings. It writes the message of at most one, and only when asked. */
typedef struct {
    tl_findings findings;
    bool incomplete; /* set where the rules may miss a fault of this plan */
    const tl_rule *wanted;
    tl_text message;
    bool describing;    /* the last report wrote the message */
    const char *advice; /* from tl_advise, or NULL */
} tl_audit;

/* Reports a finding. If several rules lead to one finding, the first gives its message. */
#define TL_REPORT(audit, rule, ...) tl_report(audit, rule, TL_ARGS(__VA_ARGS__))
TL_COLD void tl_report(tl_audit *audit, const tl_rule *rule, const tl_arg *args);

/* The audit of an operator whose kernels were examined, and found sound for every plan. */
void tl_no_known_faults(const tl_task *task, const tl_plan *plan, tl_audit *audit);

/* After TL_REPORT: advice for this cause alone, which unsafe_plan prefers to the rule's. */
static inline void tl_advise(tl_audit *audit, const char *advice) {
    if (audit->describing) {
        audit->advice = advice;
    }
}

/* Defines the rule tl_OP_NAME. Its advice says what to change where repair fails. */
#define TL_DEFINE_FINDING(op, name, heading, remedy)                                               \
    const tl_rule tl_##op##_##name = {.id = #name, .title = (heading), .advice = (remedy)}

/* An id means the same for every operator, and so has one title. Its causes and advice differ. */
#define TL_ELEMENTS_UNCOVERED_TITLE "Some of the output is never computed"
#define TL_NO_PROGRESS_TITLE "The plan has a step of zero"
#define TL_OUT_OF_BOUNDS_TITLE "The kernel goes outside a tensor"
#define TL_PARAMETERS_IGNORED_TITLE "The kernel ignores part of the request"
#define TL_UB_OVERFLOW_TITLE "The buffers do not fit UB"

#define TL_SKIP_EMPTY_ADVICE "Skip the launch for an empty tensor"

/* Only an empty tensor leads to it, so the advice is shared too. */
extern const tl_rule tl_division_by_zero;

#endif
