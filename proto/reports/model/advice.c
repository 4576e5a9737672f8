#include "proto/reports/model/advice.h"

#include "core/base/refuse.h"
#include "core/engine/pipeline.h"
#include "core/engine/request.h"

bool tl_plan_row(const tl_step *step, const tl_step_row *row, tl_workbench *bench) {
    return tl_plan_for_report(tl_request_for_row(step, row, &bench->room), &bench->outcome);
}

bool tl_is_expected_refusal(const tl_step_row *row, const tl_problem *problem) {
    return row->form == TL_INT8_MATMUL && problem->rule == &tl_variant_not_covered;
}

/* Without the words of a refusal and without the load, which cost more than most plans do. */
static bool try_row(const tl_step *step, const tl_step_row *row, tl_workbench *bench) {
    tl_outcome *outcome = &bench->outcome;
    tl_copy_request(&outcome->task.request, tl_request_for_row(step, row, &bench->room));
    outcome->task.request.policy = TL_REFERENCE;
    outcome->problem.terse = true;
    return tl_check_in_place(&outcome->task, &outcome->problem) &&
           tl_run_plan(&outcome->task, &outcome->plan, &outcome->problem);
}

static bool is_sound(const tl_step *step, const tl_step_row *row, tl_workbench *bench) {
    return row->form != TL_NO_REQUEST && try_row(step, row, bench) &&
           bench->outcome.plan.findings.count == 0;
}

static bool is_faulty(const tl_step *step, const tl_step_row *row, tl_workbench *bench) {
    if (row == NULL || row->form == TL_NO_REQUEST) {
        return false;
    }
    return try_row(step, row, bench) ? bench->outcome.plan.findings.count > 0
                                     : !tl_is_expected_refusal(row, &bench->outcome.problem);
}

/* Lists the bench's other step, unless the options do not go together. */
static bool list_other_step(const tl_serving *other, const char *only, tl_workbench *bench) {
    bench->outcome.problem.terse = true;
    if (!tl_check_serving(other, &bench->outcome.problem)) {
        return false;
    }
    tl_list_step(other, only, &bench->other_step);
    return true;
}

/* Moves `other` on by one token. False at the end of the reach, or of the phase. */
static bool move_tokens(const tl_serving *from, int direction, tl_serving *other) {
    other->tokens += direction == TL_MORE ? 1 : -1;
    return other->tokens >= tl_max(from->tokens - TL_TOKEN_REACH, 1) &&
           other->tokens <= tl_min(from->tokens + TL_TOKEN_REACH, TL_MAX_TOKENS) &&
           tl_phase_of(other) == tl_phase_of(from);
}

/* ---- Waste ---- */

/* 0 for a plan that has findings, or that launches too few cores to be worth measuring. */
static double utilisation_with(const tl_serving *other, const char *name, tl_workbench *bench) {
    const tl_step_row *row =
        list_other_step(other, name, bench) ? tl_find_step_row(&bench->other_step, name) : NULL;
    if (row == NULL || !is_sound(&bench->other_step, row, bench)) {
        return 0;
    }
    const tl_outcome *outcome = &bench->outcome;
    const tl_platform *chip = &other->chip->platform;
    int64_t cores =
        outcome->task.request.op->unit == TL_CUBE_CORES ? chip->cube_cores : chip->vector_cores;
    return (double)outcome->plan.block_dim < TL_LOW_UTILISATION * (double)cores
               ? 0
               : tl_measure_load(&outcome->task, &outcome->plan).utilisation;
}

void tl_find_better_counts(const tl_step *step, const tl_step_row *row, tl_workbench *bench,
                           tl_better_count better[TL_DIRECTIONS]) {
    for (int direction = 0; direction < TL_DIRECTIONS; direction++) {
        tl_serving other = step->serving;
        better[direction] = (tl_better_count){0};
        while (better[direction].tokens == 0 && move_tokens(&step->serving, direction, &other)) {
            double utilisation = utilisation_with(&other, row->name, bench);
            if (utilisation >= TL_LOW_UTILISATION) {
                better[direction] = (tl_better_count){other.tokens, utilisation};
            }
        }
    }
}

/* ---- Findings ---- */

/* A row that is no longer launched is out of harm's way. One that has no plan is not known to be.
 */
static bool avoids(const tl_serving *other, const tl_step *step, const char *name,
                   tl_workbench *bench) {
    const tl_step *other_step = &bench->other_step;
    if (!list_other_step(other, NULL, bench)) {
        return false;
    }
    const tl_step_row *row = tl_find_step_row(other_step, name);
    if (row != NULL && !is_sound(other_step, row, bench)) {
        return false;
    }
    for (row = other_step->rows; row < other_step->rows + other_step->row_count; row++) {
        if (is_faulty(other_step, row, bench) &&
            !is_faulty(step, tl_find_step_row(step, row->name), bench)) {
            return false;
        }
    }
    return true;
}

/* More devices first, since the model may not fit on fewer. */
static int64_t find_devices(const tl_step *step, const char *name, tl_workbench *bench) {
    tl_serving other = step->serving;
    for (other.devices++; other.devices <= TL_MAX_DEVICES; other.devices++) {
        if (avoids(&other, step, name, bench)) {
            return other.devices;
        }
    }
    other.devices = step->serving.devices - 1;
    while (other.devices > 0 && !avoids(&other, step, name, bench)) {
        other.devices--;
    }
    return other.devices;
}

/* A quantised scheme first, for the same reason. */
static const char *find_scheme(const tl_step *step, const char *name, tl_workbench *bench) {
    tl_serving other = step->serving;
    for (int scheme = TL_SCHEME_COUNT - 1; scheme >= 0; scheme--) {
        other.scheme = (tl_scheme)scheme;
        if (avoids(&other, step, name, bench)) {
            return tl_scheme_names[scheme];
        }
    }
    return NULL;
}

static int64_t find_tokens(const tl_step *step, const char *name, int direction,
                           tl_workbench *bench) {
    tl_serving other = step->serving;
    while (move_tokens(&step->serving, direction, &other)) {
        if (avoids(&other, step, name, bench)) {
            return other.tokens;
        }
    }
    return 0;
}

tl_ways_out tl_find_ways_out(const tl_step *step, const tl_step_row *row, tl_workbench *bench) {
    tl_ways_out ways = {.devices = find_devices(step, row->name, bench)};
    ways.scheme = find_scheme(step, row->name, bench);
    for (int direction = 0; direction < TL_DIRECTIONS; direction++) {
        ways.tokens[direction] = find_tokens(step, row->name, direction, bench);
    }
    return ways;
}
