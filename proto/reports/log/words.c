/* A check in plain words. The log's own text is repeated only where it is a name. */
#include "core/base/refuse.h"
#include "proto/reports/log/check.h"
#include "proto/reports/remedy.h"

#define DEBUG_FILE "~/ascend/log/debug/plog/plog-{}_*.log"
#define FULL_DUMP                                                                                  \
    "run again with ASCEND_DUMP_SCENE=aic_err_norm_dump, and give both files of the process, "     \
    "from ~/ascend/log/run/plog and ~/ascend/log/debug/plog"

static tl_arg show_pid(const tl_event *event) {
    return event->pid.is_known ? tl_show_unsigned(event->pid.value) : tl_show_word("PID");
}

static const char *cause_in_words(const tl_event *event) {
    static const char *const WORDS[][2] = {{"hardware", " with a hardware error"},
                                           {"timeout_or_trap", " with a timeout or a trap"},
                                           {"out_of_bounds", " on an access out of bounds"},
                                           {"misaligned", " on a misaligned address"},
                                           {"conflict", " on a conflict of addresses"}};
    for (int i = 0; i < TL_COUNT(WORDS); i++) {
        if (strcmp(WORDS[i][0], tl_fault_cause(event)) == 0) {
            return WORDS[i][1];
        }
    }
    return "";
}

void tl_tell_event(tl_buffer *text, const tl_reporter *reporter, const tl_event *event) {
    const char *name = *event->op != '\0' ? event->op : event->api;
    if (event->fault != NULL) {
        name = *event->op != '\0' ? event->op : event->fault->kernel;
        TL_PUT(text, "{}{} faulted{}", *name != '\0' ? "the kernel " : "a kernel", name,
               cause_in_words(event));
    } else if (event->kind == TL_TILING_FAILED) {
        TL_PUT(text, "the tiling of {} failed", *name != '\0' ? name : "an operator");
    } else if (event->kind == TL_NOT_INSTALLED) {
        TL_PUT(text, "CANN found no kernel or tiling for {}", *name != '\0' ? name : "an operator");
    } else {
        TL_PUT(text, "a call{}{} failed", *name != '\0' ? " of " : "", name);
    }
    tl_put(text, " (");
    tl_put_line(text, reporter, event->line);
    tl_put_char(text, ')');
}

static void tell_plan(tl_buffer *text, const tl_log_check *check) {
    const tl_plan *plan = &check->planned.plan;
    if (check->outcome == TL_LOG_PLANNED) {
        tl_put(text, "the vendor's plan for its tensors");
    } else if (check->difference_count == 0) {
        tl_put(text, "its tiling data is the vendor's plan, which");
    } else {
        TL_PUT(text,
               "its tiling data differs in {} (no proof of a fault: the release or an attr may "
               "differ) from the vendor's plan, which",
               tl_show_count(check->difference_count, "field"));
    }
    if (plan->findings.count == 0) {
        TL_PUT(text, " has no finding{}", plan->audit_complete ? "" : " in an incomplete audit");
    } else {
        tl_put(text, " has ");
        tl_put_findings(text, &plan->findings);
    }
}

static void tell_outcome(tl_buffer *text, const tl_log_checker *checker,
                         const tl_log_check *check) {
    switch (check->outcome) {
    case TL_LOG_NOT_COVERED:
        tl_put(text, *check->event->op == '\0'
                         ? "the log does not name the operator, so nothing was checked"
                         : "that operator is not covered, so nothing was checked");
        break;
    case TL_LOG_NAMED:
        tl_put(text, "the log has neither its tensors nor its tiling data, so nothing was checked");
        break;
    case TL_LOG_NEEDS_CHIP:
        tl_put(text, "the log does not name the chip, so nothing was checked");
        break;
    case TL_LOG_REFUSED:
        TL_PUT(text, "it could not be checked ({}: {})", check->problem.rule->id,
               check->problem.detail);
        break;
    case TL_LOG_DECODED:
        TL_PUT(text, "its tiling data was decoded{}{}, but not compared with a plan",
               check->is_by_header ? " as " : "", check->is_by_header ? checker->given.name : "");
        break;
    default:
        tell_plan(text, check);
    }
}

void tl_tell_verdict(tl_buffer *text, const tl_log_checker *checker, const tl_log_check *check) {
    size_t start = text->size;
    if (check->has_too_many_blocks) {
        TL_PUT(text,
               "it was launched on {} blocks, but {} has {} vector cores, so it may have been "
               "planned for another chip; ",
               check->event->fault->block_dim.value, checker->chip->platform.name,
               checker->chip->platform.vector_cores);
    }
    tell_outcome(text, checker, check);
    tl_put_char(text, '.');
    if (!text->failed) {
        text->data[start] += 'A' - 'a';
    }
}

static void tell_step_for_call(tl_buffer *text, const tl_log_check *check) {
    const tl_event *event = check->event;
    if (event->kind == TL_NOT_INSTALLED) {
        tl_put(text, "Check that the operator package of this CANN release is installed for this "
                     "chip, and has a kernel for these dtypes.");
    } else if (check->outcome == TL_LOG_NAMED) {
        TL_PUT(text,
               "A failed call has no tiling data; with ASCEND_GLOBAL_LOG_LEVEL=1, "
               "~/ascend/log/debug/plog shows its tensors, and "
               "tilingctl tile {} with them names any rule that they break.",
               event->op);
    } else if (*event->op == '\0') {
        TL_PUT(text, DEBUG_FILE " may name the operator.", show_pid(event));
    }
}

static void tell_step_for_plan(tl_buffer *text, const tl_log_check *check) {
    const tl_findings *findings = &check->planned.plan.findings;
    if (findings->count > 0) {
        char remedy[TL_MAX_TEXT];
        tl_text words = tl_text_in(remedy, sizeof remedy);
        tl_find_remedy(&check->request, &words);
        TL_PUT(text, "For {}, {}.", findings->rules[0]->id, remedy);
    } else if (check->outcome == TL_LOG_PLANNED) {
        TL_PUT(text,
               "Nothing was compared, since {}; the arguments in " DEBUG_FILE
               " hold all the tiling data.",
               check->problem.rule != NULL ? check->problem.detail : "the log has no tiling data",
               show_pid(check->event));
    }
}

void tl_tell_next_step(tl_buffer *text, const tl_log_checker *checker, const tl_log_check *check) {
    const tl_event *event = check->event;
    const tl_fault *fault = event->fault;
    if (fault == NULL) {
        tell_step_for_call(text, check);
    } else if (tl_check_has_plan(check)) {
        tell_step_for_plan(text, check);
    } else if (check->outcome == TL_LOG_NEEDS_CHIP ||
               (check->outcome == TL_LOG_REFUSED && checker->chip == NULL &&
                !check->is_by_header)) {
        tl_put(text, "Name the chip with -p (the option platform); with ASCEND_GLOBAL_LOG_LEVEL=1, "
                     "the log names it.");
    } else if (check->problem.rule == &tl_unsupported_platform) {
        TL_PUT(text, "If the chip is another, name it with -p (the option platform){}.",
               fault->data.size > 0
                   ? "; else --struct names the tiling data from the operator's header"
                   : "");
    } else if (check->has_request && !check->is_by_header) {
        tl_put(text, "The dump leaves out absent, empty and host tensors, so the request may "
                     "differ from the call; correct it, and give it to tilingctl decode.");
    } else if (fault->data.size == 0 ||
               (check->outcome == TL_LOG_REFUSED && fault->data.pointer < 0)) {
        TL_PUT(text, DEBUG_FILE " has its tiling data{}.", show_pid(event),
               check->request.op != NULL ? "; for its tensors too, " FULL_DUMP
                                         : ", which --struct names from the operator's header");
    } else if (check->request.op == NULL && !check->is_by_header) {
        tl_put(text,
               "The log has its tiling data, which --struct names from the operator's header.");
    } else if (check->outcome == TL_LOG_REFUSED) {
        tl_put(text, check->is_by_header ? "--struct-name chooses another struct of the header."
                                         : "If this release of CANN has another layout, --struct "
                                           "names the data from its header.");
    } else if (check->request.op != NULL && !check->has_request) {
        TL_PUT(text, "{}For the tensors that a comparison needs, " FULL_DUMP ".",
               fault->lacks_an_input ? "An input's line is missing or damaged. " : "");
    }
}
