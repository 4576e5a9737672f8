/* Plans every value of a dynamic dim, and joins neighbours that have the same outcome. */
#include "core/engine/pipeline.h"
#include "core/engine/repair.h"
#include "core/engine/request.h"
#include "core/engine/target.h"
#include "core/kit/op.h"

enum { DYNAMIC_DIM = -1, NO_AXIS = -1 };

static bool check_range(tl_sweep_range range, tl_problem *problem) {
    if (range.step < 1) {
        return TL_REFUSE(problem, &tl_bad_request, tl_at_key("sweep", "step"),
                         "step is {}, but it must be at least 1", range.step);
    }
    if (range.from < 0) {
        return TL_REFUSE(problem, &tl_bad_request, tl_at_key("sweep", "from"),
                         "from is {}, but a dim is at least 0", range.from);
    }
    return (range.to >= range.from && range.to <= TL_MAX_SIZE) ||
           TL_REFUSE(problem, &tl_bad_request, tl_at_key("sweep", "to"),
                     "to is {}, but it must be from {}, where the sweep starts, to 2^53 - 1",
                     range.to, range.from);
}

/* Finds each tensor's dynamic axis, and counts those that have one. */
static bool find_axes(const tl_tensor *tensors, tl_place place, int count, int *axes, int *found,
                      tl_problem *problem) {
    for (int i = 0; i < count; i++) {
        axes[i] = NO_AXIS;
        for (int axis = 0; axis < tl_min(tensors[i].rank, TL_MAX_RANK); axis++) {
            if (tensors[i].shape[axis] != DYNAMIC_DIM) {
                continue;
            }
            if (axes[i] != NO_AXIS) {
                place.index = i;
                return TL_REFUSE(problem, &tl_bad_request, place,
                                 "{} has two dims of -1; they would move together and hide most "
                                 "combinations, so fix one of them",
                                 &tensors[i]);
            }
            axes[i] = axis;
            ++*found;
        }
    }
    return true;
}

/* A count may exceed its array; the request is then refused. */
static int held_inputs(const tl_request *request) {
    return (int)tl_min(request->input_count, TL_MAX_TENSORS);
}

static int held_outputs(const tl_request *request) {
    return (int)tl_min(request->output_count, TL_MAX_OUTPUTS);
}

static void set_dims(tl_tensor *tensors, int count, const int *axes, int64_t value) {
    for (int i = 0; i < count; i++) {
        if (axes[i] != NO_AXIS) {
            tensors[i].shape[axes[i]] = value;
        }
    }
}

static bool plan_point(const tl_sweep *sweep, int64_t value, tl_task *task, tl_plan *plan,
                       tl_problem *problem) {
    tl_request *request = &task->request;
    tl_copy_request(request, &sweep->request);
    set_dims(request->inputs, held_inputs(request), sweep->input_axes, value);
    set_dims(request->outputs, held_outputs(request), sweep->output_axes, value);
    return tl_check_in_place(task, problem) && tl_run_plan(task, plan, problem);
}

bool tl_measure_point(const tl_sweep *sweep, int64_t value, tl_core_load *load) {
    tl_task task;
    tl_plan plan;
    tl_problem problem;
    problem.terse = true;
    if (!sweep->request.op->launches_kernel || !plan_point(sweep, value, &task, &plan, &problem)) {
        return false;
    }
    *load = tl_measure_load(&task, &plan);
    return true;
}

bool tl_repair_point(const tl_sweep *sweep, int64_t value, tl_plan *plan) {
    tl_task task;
    tl_problem problem;
    problem.terse = true;
    if (!plan_point(sweep, value, &task, plan, &problem) || plan->findings.count == 0) {
        return false;
    }
    task.request.policy = TL_REPAIR;
    return tl_run_repair(&task, plan, &problem);
}

static void drop_names(tl_tensor *tensors, int count) {
    for (int i = 0; i < count; i++) {
        tensors[i].other_dtype = tensors[i].other_format = NULL;
    }
}

/* A sweep outlives the caller's strings. Segments have no text, so only valid ones are needed. */
static void drop_strings(tl_request *request) {
    drop_names(request->inputs, held_inputs(request));
    drop_names(request->outputs, held_outputs(request));
    if (request->unknown_attr != NULL) {
        request->unknown_attr = "";
    }
    for (int i = 0; i < request->op->attr_count; i++) {
        tl_value *value = &request->attrs[i];
        const tl_choice *choice = value->kind == TL_STRING ? request->op->attrs[i].choices : NULL;
        while (choice != NULL && choice->name != NULL && strcmp(choice->name, value->text) != 0) {
            choice++;
        }
        value->text = choice != NULL && choice->name != NULL ? choice->name : "";
    }
}

bool tl_start_sweep(const tl_request *request, tl_sweep_range range, tl_sweep *sweep,
                    tl_problem *problem) {
    problem->terse = false;
    *sweep = (tl_sweep){.range = range};
    tl_copy_request(&sweep->request, request);
    tl_unwrap_lists(sweep->request.inputs, held_inputs(request));
    tl_unwrap_lists(sweep->request.outputs, held_outputs(request));
    request = &sweep->request;
    int in_inputs = 0;
    int in_outputs = 0;
    if (!tl_check_op_and_target(request->op, request->target, problem) ||
        !check_range(range, problem) ||
        !find_axes(request->inputs, tl_at_input(0, "shape"), held_inputs(request),
                   sweep->input_axes, &in_inputs, problem) ||
        !find_axes(request->outputs, tl_at_output(0, "shape"), held_outputs(request),
                   sweep->output_axes, &in_outputs, problem)) {
        return false;
    }
    if (in_inputs == 0) {
        return TL_REFUSE(problem, &tl_bad_request, tl_at("inputs"),
                         "no input has a dim of -1, so there is nothing to sweep");
    }
    sweep->points = (range.to - range.from) / range.step + 1;
    for (const tl_rule *const *rule = request->op->findings; rule != NULL && *rule != NULL;
         rule++) {
        sweep->findings.rules[sweep->findings.count++] = *rule;
    }
    tl_task task;
    tl_plan plan;
    plan_point(sweep, range.from, &task, &plan, &sweep->first_problem);
    drop_strings(&sweep->request);
    return true;
}

static void add_key(tl_sweep *sweep, uint64_t key) {
    int place = 0;
    while (place < sweep->key_count && sweep->tiling_keys[place] < key) {
        place++;
    }
    if (place < sweep->key_count && sweep->tiling_keys[place] == key) {
        return;
    }
    if (sweep->key_count == TL_MAX_SWEEP_KEYS) {
        sweep->has_more_keys = true;
        return;
    }
    uint64_t *at = &sweep->tiling_keys[place];
    memmove(at + 1, at, (size_t)(sweep->key_count++ - place) * sizeof key);
    *at = key;
}

/* A finding that the schema forgot is counted all the same. */
static void count_finding(tl_sweep *sweep, const tl_rule *finding) {
    tl_findings *known = &sweep->findings;
    int place = 0;
    while (place < known->count && known->rules[place] != finding) {
        place++;
    }
    if (place < TL_MAX_FINDINGS) {
        known->rules[place] = finding;
        known->count += place == known->count;
        sweep->finding_points[place]++;
    }
}

static void add_to_totals(tl_sweep *sweep, const tl_plan *plan) {
    const tl_op *op = sweep->request.op;
    if (op->launches_kernel) {
        add_key(sweep, plan->tiling_key);
    }
    sweep->repaired_points += plan->is_repair;
    for (int i = 0; i < plan->findings.count; i++) {
        count_finding(sweep, plan->findings.rules[i]);
    }
}

static tl_segment plan_next_point(tl_sweep *sweep) {
    int64_t value = sweep->range.from + sweep->done++ * sweep->range.step;
    tl_task task;
    tl_plan plan;
    tl_problem problem;
    problem.terse = true;
    if (!plan_point(sweep, value, &task, &plan, &problem)) {
        sweep->refused_points++;
        return (tl_segment){.from = value, .to = value, .refusal = problem.rule};
    }
    add_to_totals(sweep, &plan);
    return (tl_segment){.from = value,
                        .to = value,
                        .strategy = plan.strategy,
                        .tiling_key = plan.tiling_key,
                        .findings = plan.findings,
                        .audit_complete = plan.audit_complete,
                        .min_block_dim = plan.block_dim,
                        .max_block_dim = plan.block_dim};
}

static bool same_outcome(const tl_segment *a, const tl_segment *b) {
    bool same = a->refusal == b->refusal && a->tiling_key == b->tiling_key &&
                a->findings.count == b->findings.count &&
                (a->strategy == b->strategy || (a->strategy != NULL && b->strategy != NULL &&
                                                strcmp(a->strategy, b->strategy) == 0));
    for (int i = 0; same && i < a->findings.count; i++) {
        same = a->findings.rules[i] == b->findings.rules[i];
    }
    return same;
}

tl_sweep_status tl_next_segment(tl_sweep *sweep, int64_t most_points, tl_segment *segment) {
    tl_segment *open = &sweep->open;
    for (; sweep->done < sweep->points; most_points--) {
        if (most_points <= 0) {
            return TL_SWEEP_PAUSED;
        }
        tl_segment point = plan_next_point(sweep);
        if (!sweep->has_open) {
            *open = point;
            sweep->has_open = true;
        } else if (same_outcome(open, &point)) {
            open->to = point.to;
            open->audit_complete = open->audit_complete && point.audit_complete;
            open->min_block_dim = tl_min(open->min_block_dim, point.min_block_dim);
            open->max_block_dim = tl_max(open->max_block_dim, point.max_block_dim);
        } else {
            *segment = *open;
            *open = point;
            return TL_SWEEP_SEGMENT;
        }
    }
    if (!sweep->has_open) {
        return TL_SWEEP_DONE;
    }
    *segment = *open;
    sweep->has_open = false;
    return TL_SWEEP_SEGMENT;
}
