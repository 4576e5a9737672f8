#include "proto/reports/model/conclusion.h"

#include "proto/json/json_write.h"
#include "proto/wire/answer.h"

static double idle_launches(const tl_row_verdict *verdict) {
    return (double)verdict->row.count * (1 - verdict->utilisation);
}

static void add_fault(tl_tally *tally, const tl_row_verdict *verdict) {
    tl_row_verdict *first = &tally->first_fault;
    bool leads = tally->fault_count == 0 || (first->refusal != NULL && verdict->refusal == NULL);
    if (tally->fault_count > 0 && strcmp(first->row.name, verdict->row.name) != 0) {
        tally->other_faulty_row = leads ? first->row.name : verdict->row.name;
    }
    if (leads) {
        *first = *verdict;
    }
    tally->fault_count++;
}

void tl_add_to_tally(tl_tally *tally, const tl_row_verdict *verdict) {
    const tl_step_row *row = &verdict->row;
    tally->launches += row->count;
    if (verdict->is_planned) {
        tally->planned += row->count;
        tally->partly_audited += verdict->audit_complete ? 0 : row->count;
    }
    tally->lacks_linear_layers |= row->is_linear && !verdict->is_planned;
    tally->assumes_matmul |= row->is_assumed;
    if (verdict->findings.count > 0 || verdict->refusal != NULL) {
        add_fault(tally, verdict);
    }
    if (tl_is_wasteful(verdict)) {
        tally->wasteful += row->count;
        if (idle_launches(verdict) > idle_launches(&tally->most_wasteful)) {
            tally->most_wasteful = *verdict;
        }
    }
}

/* ---- Advice, in words and as data ---- */

static void put_ways_out(tl_buffer *text, const tl_ways_out *ways) {
    int count = (ways->devices > 0) + (ways->scheme != NULL) + (ways->tokens[TL_FEWER] > 0) +
                (ways->tokens[TL_MORE] > 0);
    int index = 0;
    if (ways->devices > 0) {
        TL_PUT(text, "{}--tp {}", tl_list_separator(index++, count), ways->devices);
    }
    if (ways->scheme != NULL) {
        TL_PUT(text, "{}--quant {}", tl_list_separator(index++, count), ways->scheme);
    }
    for (int direction = 0; direction < TL_DIRECTIONS; direction++) {
        if (ways->tokens[direction] > 0) {
            TL_PUT(text, "{}--tokens {}", tl_list_separator(index++, count),
                   ways->tokens[direction]);
        }
    }
    tl_put(text, count > 0 ? " avoids it" : "no other tp, scheme or nearby token count avoids it");
}

static void write_fault(tl_buffer *out, const tl_row_verdict *verdict) {
    const tl_ways_out *ways = &verdict->ways_out;
    tl_json_object(out, NULL);
    tl_json_name(out, "name", verdict->row.name);
    tl_write_finding_ids(out, "findings", &verdict->findings);
    tl_json_object(out, "avoided_by");
    if (ways->devices > 0) {
        tl_json_int(out, "tp", ways->devices);
    }
    if (ways->scheme != NULL) {
        tl_json_name(out, "quant", ways->scheme);
    }
    tl_json_list(out, "tokens");
    for (int direction = 0; direction < TL_DIRECTIONS; direction++) {
        if (ways->tokens[direction] > 0) {
            tl_json_int(out, NULL, ways->tokens[direction]);
        }
    }
    tl_json_end_list(out);
    tl_json_end_object(out);
    tl_buffer text = {0};
    put_ways_out(&text, ways);
    tl_report_words(out, "advice", &text);
    tl_json_end_object(out);
}

static void write_waste(tl_buffer *out, const tl_row_verdict *verdict) {
    tl_json_object(out, NULL);
    tl_json_name(out, "name", verdict->row.name);
    tl_json_list(out, "better");
    for (const tl_better_count *at = verdict->better; at < verdict->better + TL_DIRECTIONS; at++) {
        if (at->tokens > 0) {
            tl_json_object(out, NULL);
            tl_json_int(out, "tokens", at->tokens);
            tl_json_double(out, "utilisation", at->utilisation);
            tl_json_end_object(out);
        }
    }
    tl_json_end_list(out);
    tl_json_end_object(out);
}

void tl_write_advice(tl_buffer *out, const tl_row_verdict *verdicts, int count) {
    tl_json_list(out, "faults");
    for (int i = 0; i < count; i++) {
        if (verdicts[i].findings.count > 0) {
            write_fault(out, &verdicts[i]);
        }
    }
    tl_json_end_list(out);
    tl_json_list(out, "waste");
    for (int i = 0; i < count; i++) {
        if (tl_is_wasteful(&verdicts[i])) {
            write_waste(out, &verdicts[i]);
        }
    }
    tl_json_end_list(out);
}

/* ---- The three sentences ---- */

static void put_first_fault(tl_buffer *text, const tl_row_verdict *fault) {
    TL_PUT(text, "At {}, {} ({}) ", tl_show_count(fault->tokens, "token"), fault->row.name,
           fault->row.op);
    if (fault->refusal != NULL) {
        TL_PUT(text, "is refused with {}", fault->refusal->id);
        return;
    }
    tl_put(text, "has ");
    tl_put_findings(text, &fault->findings);
    tl_put(text, "; ");
    put_ways_out(text, &fault->ways_out);
}

static void put_faults(tl_buffer *text, const tl_tally *tally) {
    if (tally->fault_count == 0) {
        tl_put(text, "No planned kernel has a finding");
    } else {
        put_first_fault(text, &tally->first_fault);
    }
    if (tally->other_faulty_row != NULL) {
        TL_PUT(text, " (faults are in {} too, such as {})",
               tl_show_count(tally->fault_count - 1, "more row"), tally->other_faulty_row);
    } else if (tally->fault_count > 1) {
        TL_PUT(text, " (that row is at fault in {} too)",
               tl_show_count(tally->fault_count - 1, "more step"));
    }
    if (tally->partly_audited > 0) {
        TL_PUT(text, "; the audit of {} is incomplete",
               tl_show_count(tally->partly_audited, "launch"));
    }
    tl_put(text, ". ");
}

static void put_waste(tl_buffer *text, const tl_tally *tally) {
    const tl_row_verdict *worst = &tally->most_wasteful;
    if (tally->wasteful == 0) {
        tl_put(text, tally->planned > 0 ? "Every planned launch uses half the chip or more. " : "");
        return;
    }
    TL_PUT(text, "{} {} under half the chip, which need not cost much time: {} uses {} at {}",
           tl_show_count(tally->wasteful, "planned launch"), tally->wasteful == 1 ? "uses" : "use",
           worst->row.name, tl_show_share(worst->utilisation),
           tl_show_count(worst->tokens, "token"));
    const char *joint = ", but";
    for (const tl_better_count *at = worst->better; at < worst->better + TL_DIRECTIONS; at++) {
        if (at->tokens > 0) {
            TL_PUT(text, "{} {} at {}", joint, tl_show_share(at->utilisation), at->tokens);
            joint = " and";
        }
    }
    tl_put(text, ". ");
}

static void put_coverage(tl_buffer *text, const tl_tally *tally) {
    TL_PUT(text, "{} of the {} launches", tally->planned, tally->launches);
    if (tally->step_count > 1) {
        TL_PUT(text, " in these {} steps", tally->step_count);
    }
    tl_put(text, " are planned, a share of launches and not of time");
    if (tally->lacks_linear_layers) {
        tl_put(text, ": the rest include linear layers, which take the most");
    }
    if (tally->assumes_matmul) {
        tl_put(text, "; MatMulV3 is assumed, and the vendor's closed rule may choose MatMulV2");
    }
    tl_put(text, ".");
}

void tl_conclude_model(tl_buffer *out, const tl_tally *tally) {
    tl_buffer text = {0};
    put_faults(&text, tally);
    put_waste(&text, tally);
    put_coverage(&text, tally);
    tl_report_words(out, "conclusion", &text);
}
