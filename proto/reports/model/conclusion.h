/* What a report on a model makes of its rows. */
#ifndef PROTO_REPORTS_MODEL_CONCLUSION_H
#define PROTO_REPORTS_MODEL_CONCLUSION_H

#include "proto/reports/model/advice.h"

/* What became of one row of one step. */
typedef struct {
    tl_step_row row;
    int64_t tokens;
    bool is_planned, audit_complete;
    const tl_rule *refusal; /* unless it is an expected one */
    tl_findings findings;
    tl_ways_out ways_out; /* if it has findings */
    double utilisation;
    tl_better_count better[TL_DIRECTIONS]; /* if it is wasteful */
} tl_row_verdict;

static inline bool tl_is_wasteful(const tl_row_verdict *verdict) {
    return verdict->is_planned && verdict->utilisation < TL_LOW_UTILISATION;
}

/* Of one step, or of several. Start it zeroed. */
typedef struct {
    int step_count;
    int64_t launches, planned, wasteful, partly_audited; /* sums of the rows' counts */
    bool lacks_linear_layers, assumes_matmul;
    int fault_count;              /* rows with findings or a refusal */
    tl_row_verdict first_fault;   /* one with findings, if any has them */
    const char *other_faulty_row; /* of another name */
    tl_row_verdict most_wasteful;
} tl_tally;

void tl_add_to_tally(tl_tally *tally, const tl_row_verdict *verdict);

/* The members `faults` and `waste`. */
void tl_write_advice(tl_buffer *out, const tl_row_verdict *verdicts, int count);

/* The member `conclusion`. */
void tl_conclude_model(tl_buffer *out, const tl_tally *tally);

#endif
