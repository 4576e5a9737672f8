/* The totals of a profile, and the conclusion that is drawn from them. */
#ifndef PROTO_REPORTS_PROFILE_TALLY_H
#define PROTO_REPORTS_PROFILE_TALLY_H

#include "proto/reports/profile/kernels.h"

enum { TL_MAX_TALLIED_FINDINGS = 32 };

typedef struct {
    int64_t launches;
    double time_us;
    const tl_kernel *first; /* the one with most time */
} tl_subtotal;

typedef struct {
    const tl_op *op;
    const tl_rule *rule;
    tl_subtotal total;
    char message[TL_MAX_TEXT], remedy[256]; /* for the first */
} tl_tallied_finding;

typedef struct {
    /* From the rows. */
    const tl_target *chip;
    const tl_target *likely_chip; /* going by the block dims; NULL if the catalog lacks it */
    bool is_chip_assumed;
    int64_t rows, damaged_rows, untimed_launches;
    /* From the kernels, which come most time first. */
    tl_subtotal all, planned, unplanned, faulty, partly_audited, underused;
    tl_core_load first_underused;
    int64_t agreeing, differing; /* planned launches, by whether the device had our block dim */
    int finding_count;
    tl_tallied_finding findings[TL_MAX_TALLIED_FINDINGS];
} tl_tally;

/* `outcome` is that of the request, or NULL for a kernel without a plan. */
void tl_tally_kernel(tl_tally *tally, const tl_kernel *kernel, const tl_request *request,
                     const tl_outcome *outcome);

/* The members of the answer that sum it up. */
void tl_write_tally(tl_buffer *out, const tl_tally *tally);

/* A sum of durations, without the noise of adding them. */
void tl_write_time(tl_buffer *out, const char *key, double time_us);

#endif
