#include "proto/reports/profile/tally.h"

#include "proto/json/json_write.h"
#include "proto/reports/remedy.h"
#include <math.h>

static void add(tl_subtotal *total, const tl_kernel *kernel) {
    total->launches += kernel->count;
    total->time_us += kernel->time_us;
    total->first = total->first == NULL ? kernel : total->first;
}

static void add_finding(tl_tally *tally, const tl_kernel *kernel, const tl_request *request,
                        const tl_outcome *outcome, const tl_rule *rule) {
    const tl_op *op = request->op;
    int index = 0;
    while (index < tally->finding_count &&
           (tally->findings[index].rule != rule || tally->findings[index].op != op)) {
        index++;
    }
    if (index == TL_MAX_TALLIED_FINDINGS) {
        return;
    }
    tl_tallied_finding *finding = &tally->findings[index];
    if (index == tally->finding_count) {
        tally->finding_count++;
        finding->op = op;
        finding->rule = rule;
        tl_describe_finding(&outcome->task, &outcome->plan, rule, finding->message);
        tl_text remedy = tl_text_in(finding->remedy, sizeof finding->remedy);
        tl_find_remedy(request, &remedy);
    }
    add(&finding->total, kernel);
}

void tl_tally_kernel(tl_tally *tally, const tl_kernel *kernel, const tl_request *request,
                     const tl_outcome *outcome) {
    add(&tally->all, kernel);
    add(outcome == NULL ? &tally->unplanned : &tally->planned, kernel);
    if (outcome == NULL) {
        return;
    }
    const tl_plan *plan = &outcome->plan;
    int64_t agreeing = tl_launches_with_block_dim(kernel, plan->block_dim);
    tally->agreeing += agreeing;
    tally->differing += tl_usual_block_dim(kernel) < 0 ? 0 : kernel->count - agreeing;
    for (int i = 0; i < plan->findings.count; i++) {
        add_finding(tally, kernel, request, outcome, plan->findings.rules[i]);
    }
    if (plan->findings.count > 0) {
        add(&tally->faulty, kernel);
    }
    if (!plan->audit_complete) {
        add(&tally->partly_audited, kernel);
    }
    if (outcome->load.utilisation < TL_LOW_UTILISATION) {
        tally->first_underused =
            tally->underused.first == NULL ? outcome->load : tally->first_underused;
        add(&tally->underused, kernel);
    }
}

/* ---- The conclusion ---- */

static tl_arg launches(int64_t count) {
    return tl_show_count(count, "launch");
}

static tl_arg share_of_time(const tl_tally *tally, const tl_subtotal *part) {
    return tl_show_share(tally->all.time_us > 0 ? part->time_us / tally->all.time_us : 0);
}

/* A kernel that has a plan, and so a type that is ours: "SwiGlu of [21,12800]". */
static void put_kernel(tl_buffer *text, const tl_kernel *kernel) {
    tl_tensor_cells cells = tl_tensors_in(tl_input_cells(kernel));
    tl_recorded_tensor first;
    tl_next_recorded_tensor(&cells, &first);
    TL_PUT(text, "{} of {}", kernel->text, &first.tensor);
}

static void put_faults(tl_buffer *text, const tl_tally *tally) {
    const tl_tallied_finding *first = &tally->findings[0];
    if (tally->faulty.launches == 0) {
        TL_PUT(text, "No fault was found in the {} that tilingd could plan",
               launches(tally->planned.launches));
        if (tally->partly_audited.launches > 0) {
            TL_PUT(text, ", but the audit is not complete for {} of them",
                   tally->partly_audited.launches);
        }
    } else {
        TL_PUT(text, "The vendor's plan has a fault in {}, first {} in ",
               launches(tally->faulty.launches), first->rule->id);
        put_kernel(text, first->total.first);
        TL_PUT(text, "; {}", first->remedy);
    }
    tl_put(text, ". ");
}

static void put_waste(tl_buffer *text, const tl_tally *tally) {
    if (tally->underused.launches == 0) {
        TL_PUT(text, "No planned launch has a utilisation below {}. ",
               tl_show_share(TL_LOW_UTILISATION));
        return;
    }
    TL_PUT(text, "Utilisation is below {} in {}, with {} of the kernel time, above all in ",
           tl_show_share(TL_LOW_UTILISATION), launches(tally->underused.launches),
           share_of_time(tally, &tally->underused));
    put_kernel(text, tally->underused.first);
    TL_PUT(text, " ({}). ", tl_show_share(tally->first_underused.utilisation));
}

static bool has_other_cores(const tl_tally *tally) {
    return tally->likely_chip != NULL &&
           tally->likely_chip->platform.vector_cores != tally->chip->platform.vector_cores;
}

static void put_coverage(tl_buffer *text, const tl_tally *tally) {
    const char *chip = tally->chip->platform.name;
    const char *assumed = tally->is_chip_assumed ? " (assumed from the block dims)" : "";
    if (tally->unplanned.launches == 0) {
        TL_PUT(text, "Every launch has a plan for {}{}", chip, assumed);
    } else {
        TL_PUT(text, "There is no plan for {} of {}, with {} of the kernel time, on {}{}",
               tally->unplanned.launches, launches(tally->all.launches),
               share_of_time(tally, &tally->unplanned), chip, assumed);
    }
    if (tally->differing > 0) {
        TL_PUT(text, "; in {} the device had another block dim, and so another plan",
               launches(tally->differing));
    }
    if (tally->differing > 0 && has_other_cores(tally)) {
        TL_PUT(text, ", and the rows suggest a chip with the cores of {}",
               tally->likely_chip->platform.name);
    }
    if (tally->untimed_launches > 0) {
        TL_PUT(text, "; the file has no duration for {}", launches(tally->untimed_launches));
    }
    if (tally->damaged_rows > 0) {
        TL_PUT(text, "; {} could not be read", tl_show_count(tally->damaged_rows, "damaged line"));
    }
    tl_put_char(text, '.');
}

static void write_conclusion(tl_buffer *out, const tl_tally *tally) {
    tl_buffer text = {0};
    if (tally->planned.launches > 0) {
        put_faults(&text, tally);
        put_waste(&text, tally);
    } else {
        tl_put(&text, "Nothing was checked for faults or idle cores. ");
    }
    if (tally->all.launches > 0) {
        put_coverage(&text, tally);
    } else {
        tl_put(&text, "No row that could be read is a launch on the AI cores.");
    }
    tl_report_words(out, "conclusion", &text);
}

void tl_write_time(tl_buffer *out, const char *key, double time_us) {
    const double ticks_per_us = 1e4; /* the finest that profilers write */
    tl_json_double(out, key, round(time_us * ticks_per_us) / ticks_per_us);
}

static void write_findings(tl_buffer *out, const tl_tally *tally) {
    tl_json_list(out, "findings");
    for (int i = 0; i < tally->finding_count; i++) {
        const tl_tallied_finding *finding = &tally->findings[i];
        tl_json_object(out, NULL);
        tl_json_name(out, "id", finding->rule->id);
        tl_json_name(out, "op", finding->op->name);
        tl_json_int(out, "launches", finding->total.launches);
        tl_json_int(out, "line", finding->total.first->first_line);
        tl_json_text(out, "message", finding->message);
        tl_json_text(out, "remedy", finding->remedy);
        tl_json_end_object(out);
    }
    tl_json_end_list(out);
}

void tl_write_tally(tl_buffer *out, const tl_tally *tally) {
    tl_json_int(out, "rows", tally->rows);
    tl_json_int(out, "launches", tally->all.launches);
    tl_write_time(out, "time_us", tally->all.time_us);
    tl_json_int(out, "planned", tally->planned.launches);
    tl_write_time(out, "planned_time_us", tally->planned.time_us);
    tl_json_int(out, "same_block_dim", tally->agreeing);
    write_findings(out, tally);
    write_conclusion(out, tally);
}
