/*
 * What the user of a server can do about a row. They cannot launch another plan, so the advice is
 * another value of one option. It is found by planning the step again with that value.
 */
#ifndef PROTO_REPORTS_MODEL_ADVICE_H
#define PROTO_REPORTS_MODEL_ADVICE_H

#include "proto/reports/model/requests.h"

/* Work cut by tokens repeats with the number of cores, and no chip here has this many. */
enum { TL_TOKEN_REACH = 64 };

enum { TL_FEWER, TL_MORE, TL_DIRECTIONS };

/* Room to plan in. Start it zeroed. */
typedef struct {
    tl_request_room room;
    tl_outcome outcome;
    tl_step other_step;
} tl_workbench;

/* Leaves the request and its outcome on the bench. For a row that has a request. */
bool tl_plan_row(const tl_step *step, const tl_step_row *row, tl_workbench *bench);

/* Most small shapes of QuantBatchMatmulV3 are planned in closed code, which is no fault. */
bool tl_is_expected_refusal(const tl_step_row *row, const tl_problem *problem);

typedef struct {
    int64_t tokens; /* 0 if there is none within reach */
    double utilisation;
} tl_better_count;

/* The nearest counts in the same phase at which the row's utilisation is not low. */
void tl_find_better_counts(const tl_step *step, const tl_step_row *row, tl_workbench *bench,
                           tl_better_count better[TL_DIRECTIONS]);

/* Each of these alone rids the step of a row's findings, and brings no other row any. */
typedef struct {
    int64_t devices;               /* 0 for none */
    const char *scheme;            /* NULL for none */
    int64_t tokens[TL_DIRECTIONS]; /* 0 for none */
} tl_ways_out;

tl_ways_out tl_find_ways_out(const tl_step *step, const tl_step_row *row, tl_workbench *bench);

#endif
