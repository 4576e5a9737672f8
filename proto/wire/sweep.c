#include "proto/wire/sweep.h"

#include "proto/json/json_parse.h"
#include "proto/json/json_read.h"
#include "proto/json/json_write.h"
#include "proto/wire/answer.h"
#include "proto/wire/problem.h"

/*
 * Sixteen points take well under a millisecond, even if each needs a repair. But a plan that reads
 * a constant may walk all that its values describe, such as the blocks of 4096 sequences.
 */
static int64_t points_at_a_time(const tl_request *request) {
    for (int i = 0; i < tl_min(request->input_count, TL_MAX_TENSORS); i++) {
        if (request->inputs[i].const_count > 0) {
            return 1;
        }
    }
    return 16;
}

static bool read_curve(const cJSON *value, bool *wants_curve, tl_problem *problem) {
    *wants_curve = cJSON_IsTrue(value);
    return value == NULL || cJSON_IsBool(value) ||
           tl_refuse_type(value, tl_at_key("sweep", "curve"), "true or false", problem);
}

static bool read_range(const cJSON *object, tl_sweep_range *range, bool *wants_curve,
                       tl_problem *problem) {
    static const char *const KEYS[] = {"from", "to", "step", "curve", NULL};
    enum { FROM, TO, STEP, CURVE, KEY_COUNT };
    const cJSON *members[KEY_COUNT];
    if (object == NULL) {
        return tl_refuse_type(NULL, tl_at("sweep"), "a range such as {\"from\":1,\"to\":4096}",
                              problem);
    }
    range->step = 1;
    return tl_read_members(object, tl_at("sweep"), KEYS, TL_REFUSE_OTHERS, members, problem) &&
           tl_read_integer(members[FROM], tl_at_key("sweep", "from"), &range->from, problem) &&
           tl_read_integer(members[TO], tl_at_key("sweep", "to"), &range->to, problem) &&
           (members[STEP] == NULL ||
            tl_read_integer(members[STEP], tl_at_key("sweep", "step"), &range->step, problem)) &&
           read_curve(members[CURVE], wants_curve, problem);
}

static bool check_points(tl_sweep_range range, bool wants_curve, tl_problem *problem) {
    int64_t most = wants_curve ? TL_MAX_CURVE_POINTS : TL_MAX_SWEEP_POINTS;
    bool is_range = range.step > 0 && range.from >= 0 && range.to >= range.from;
    return !is_range || (range.to - range.from) / range.step < most ||
           TL_REFUSE(problem, &tl_too_large, tl_at("sweep"),
                     "{} to {} in steps of {} is more than {} points{}; narrow the range or raise "
                     "the step",
                     range.from, range.to, range.step, most,
                     wants_curve ? ", the most for a curve" : "");
}

static bool start(tl_sweep_answer *answer, tl_sweep_range range, tl_problem *problem) {
    if (!tl_start_sweep(&answer->call.task.request, range, &answer->sweep, problem)) {
        return tl_point_into_json(&answer->call, problem);
    }
    if (answer->sweep.first_problem.rule != NULL) {
        tl_point_into_json(&answer->call, &answer->sweep.first_problem);
    }
    return true;
}

bool tl_parse_sweep(tl_span text, const tl_context *context, tl_sweep_answer *answer,
                    tl_problem *problem) {
    static const char *const KEYS[] = {TL_REQUEST_KEYS, "sweep", NULL};
    const cJSON *members[TL_REQUEST_KEY_COUNT + 1];
    tl_begin_call(&answer->call);
    answer->started = answer->segments_ended = false;
    answer->segments = answer->measured = answer->curve_length = 0;
    answer->keys = answer->repair_keys = (tl_buffer){0};
    answer->unrepaired = (tl_sweep_range){.to = -1};
    cJSON *root = tl_json_parse(text, problem);
    if (root == NULL) {
        return false;
    }
    tl_sweep_range range = {0};
    tl_context defaults = tl_diagnosis_context(context);
    bool accepted =
        tl_read_members(root, tl_at(NULL), KEYS, TL_REFUSE_OTHERS, members, problem) &&
        tl_read_op_and_chip(members, &defaults, &answer->call, problem) &&
        tl_read_arguments(members, &answer->call, problem) &&
        read_range(members[TL_REQUEST_KEY_COUNT], &range, &answer->wants_curve, problem) &&
        check_points(range, answer->wants_curve, problem) && start(answer, range, problem);
    answer->wants_repair_keys = accepted && members[TL_KEY_POLICY] == NULL;
    tl_json_release(root);
    if (!accepted) {
        tl_end_sweep(answer);
    }
    return accepted;
}

void tl_end_sweep(tl_sweep_answer *answer) {
    tl_end_call(&answer->call);
    tl_free_buffer(&answer->keys);
    tl_free_buffer(&answer->repair_keys);
}

static void note_key(tl_buffer *keys, uint64_t key) {
    if (!tl_reserve(keys, sizeof key)) {
        return;
    }
    uint64_t *end = (uint64_t *)tl_end_of(keys);
    uint64_t *at = (uint64_t *)keys->data;
    while (at < end && *at < key) {
        at++;
    }
    if (at == end || *at != key) {
        memmove(at + 1, at, (size_t)(end - at) * sizeof key);
        *at = key;
        keys->size += sizeof key;
    }
}

static void note_segment(tl_sweep_answer *answer, const tl_segment *segment) {
    if (segment->refusal != NULL || !answer->sweep.request.op->launches_kernel) {
        return;
    }
    note_key(&answer->keys, segment->tiling_key);
    if (answer->wants_repair_keys && segment->findings.count > 0) {
        answer->unrepaired = (tl_sweep_range){segment->from, segment->to, answer->sweep.range.step};
    }
}

static void note_repair_keys(tl_sweep_answer *answer) {
    tl_sweep_range *left = &answer->unrepaired;
    for (int64_t room = points_at_a_time(&answer->sweep.request);
         room > 0 && left->from <= left->to; room--) {
        tl_plan repair;
        if (tl_repair_point(&answer->sweep, left->from, &repair)) {
            note_key(&answer->repair_keys, repair.tiling_key);
        }
        left->from +=
            tl_min(left->step, left->to - left->from + 1); /* a step may be as large as int64_t */
    }
}

static void write_keys(tl_buffer *out, const char *name, const tl_buffer *keys) {
    tl_json_list(out, name);
    for (size_t i = 0; i < keys->size / sizeof(uint64_t); i++) {
        tl_json_uint(out, NULL, ((const uint64_t *)keys->data)[i]);
    }
    tl_json_end_list(out);
}

static void write_segment(tl_buffer *out, const tl_op *op, const tl_segment *segment) {
    tl_json_object(out, NULL);
    tl_json_int(out, "from", segment->from);
    tl_json_int(out, "to", segment->to);
    if (segment->refusal != NULL) {
        tl_json_text(out, "refuse", segment->refusal->id);
    } else if (op->launches_kernel) {
        tl_json_text(out, "strategy", segment->strategy);
        tl_json_uint(out, "tiling_key", segment->tiling_key);
        tl_write_finding_ids(out, "findings", &segment->findings);
        tl_json_int(out, "min_block_dim", segment->min_block_dim);
        tl_json_int(out, "max_block_dim", segment->max_block_dim);
        tl_mark_incomplete_audit(out, segment->audit_complete);
    }
    tl_json_end_object(out);
}

static void write_totals(tl_buffer *out, const tl_sweep_answer *answer) {
    const tl_sweep *sweep = &answer->sweep;
    tl_json_end_list(out);
    tl_json_bool(out, "truncated", answer->segments > TL_MAX_SWEEP_SEGMENTS);
    if (sweep->first_problem.rule != NULL) {
        tl_json_key(out, "first_problem");
        tl_write_problem(out, &sweep->first_problem);
    }
    tl_json_int(out, "points", sweep->points);
    tl_json_int(out, "refused", sweep->refused_points);
    if (sweep->repaired_points > 0) {
        tl_json_int(out, "repaired", sweep->repaired_points);
    }
    write_keys(out, "tiling_keys", &answer->keys);
    if (answer->repair_keys.size > 0) {
        write_keys(out, "repair_keys", &answer->repair_keys);
    }
    out->failed = out->failed || answer->keys.failed || answer->repair_keys.failed;
    tl_json_object(out, "findings");
    for (int i = 0; i < sweep->findings.count; i++) {
        if (sweep->finding_points[i] > 0) {
            tl_json_int(out, sweep->findings.rules[i]->id, sweep->finding_points[i]);
        }
    }
    tl_json_end_object(out);
}

/* The points are planned a second time, so that the curve need not wait in memory for its turn. */
static bool continue_curve(tl_sweep_answer *answer, tl_buffer *out) {
    const tl_sweep *sweep = &answer->sweep;
    /* One at a time: on a chip with 1024 cores, measuring a point can take milliseconds. */
    int64_t value = sweep->range.from + answer->measured++ * sweep->range.step;
    tl_core_load load;
    if (tl_measure_point(sweep, value, &load)) {
        tl_put(out, answer->curve_length++ > 0 ? ",[" : "[");
        tl_json_int(out, NULL, value);
        tl_json_int(out, NULL, load.busy_cores);
        tl_json_double(out, NULL, load.utilisation);
        tl_json_end_list(out);
    }
    tl_put(out, answer->measured < sweep->points ? "" : "]}");
    return answer->measured < sweep->points;
}

bool tl_continue_sweep(tl_sweep_answer *answer, tl_buffer *out) {
    if (answer->segments_ended) {
        return continue_curve(answer, out);
    }
    if (answer->unrepaired.from <= answer->unrepaired.to) {
        note_repair_keys(answer);
        return true;
    }
    if (!answer->started) {
        answer->started = true;
        tl_json_object(out, NULL);
        tl_write_op_and_chip(out, &answer->call.task.request);
        tl_json_list(out, "segments");
    }
    tl_segment segment;
    tl_sweep_status status =
        tl_next_segment(&answer->sweep, points_at_a_time(&answer->call.task.request), &segment);
    if (status == TL_SWEEP_SEGMENT) {
        note_segment(answer, &segment);
    }
    if (status == TL_SWEEP_SEGMENT && ++answer->segments <= TL_MAX_SWEEP_SEGMENTS) {
        /* The caller may have sent and dropped the text so far, so the writer cannot see it. */
        tl_put(out, answer->segments > 1 ? "," : "");
        write_segment(out, answer->call.task.request.op, &segment);
    }
    if (status == TL_SWEEP_DONE) {
        write_totals(out, answer);
        tl_put(out, answer->wants_curve ? ",\"curve\":[" : "}");
        answer->segments_ended = true;
    }
    return !answer->segments_ended || answer->wants_curve;
}
