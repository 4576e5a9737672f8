/*
 * Well-formed requests into every operator: check, plan, audit, explain, repair and decode. An
 * input is a body for /v1/tile, so one that fails can be read, and sent to a daemon. mutate.c makes
 * them.
 */
#include "core/kit/op.h"
#include "proto/json/json_parse.h"
#include "proto/wire/answer.h"
#include "proto/wire/request_write.h"
#include "support.h"
#include <stdio.h>
#include <stdlib.h>

enum { MOST_OPS = 256, MOST_STRATEGIES = 64 };

static struct {
    long plans;
    bool has_used[MOST_STRATEGIES];
} reached[MOST_OPS];

static void report_reach(void) {
    for (int i = 0; tl_op_at(i) != NULL; i++) {
        const char *const *strategies = tl_op_at(i)->strategies;
        fprintf(stderr, "reached: %ld plans of %s", reached[i].plans, tl_op_at(i)->name);
        for (int each = 0; strategies != NULL && strategies[each] != NULL; each++) {
            if (!reached[i].has_used[each]) {
                fprintf(stderr, ", never %s", strategies[each]);
            }
        }
        fputc('\n', stderr);
    }
}

int LLVMFuzzerInitialize(const int *argc, char ***argv) {
    (void)argc;
    (void)argv;
    tl_json_use_arenas();
    return atexit(report_reach);
}

static void must_be_in_schema(const tl_op *op, const tl_plan *plan) {
    int index = 0;
    while (tl_op_at(index) != op) {
        index++;
    }
    assert(index < MOST_OPS);
    reached[index].plans++;
    for (int i = 0; i < plan->findings.count; i++) {
        const tl_rule *const *rules = plan->findings.rules;
        assert(tl_find_finding(op, rules[i]) >= 0);
        assert(i == 0 || strcmp(rules[i - 1]->id, rules[i]->id) < 0);
    }
    assert(plan->audit_complete || op->audit_limit != NULL);
    if (plan->strategy != NULL) {
        int each = 0;
        while (op->strategies[each] != NULL && strcmp(op->strategies[each], plan->strategy) != 0) {
            each++;
        }
        assert(op->strategies[each] != NULL && each < MOST_STRATEGIES);
        reached[index].has_used[each] = true;
    }
}

/* The cache relies on this: the export has the same signature, and so the same answer. */
static void must_survive_export(const tl_task *task, const tl_plan *plan) {
    tl_buffer answer = {0};
    tl_buffer exported = {0};
    tl_buffer again = {0};
    tl_write_answer(&answer, task, plan);
    tl_write_checked_request(&exported, task);

    /* Other garbage than the first time, so that a member that is never set shows. */
    tl_call call;
    tl_plan replanned;
    memset(&call, 0x5A, sizeof call);
    memset(&replanned, 0x5A, sizeof replanned);
    tl_problem problem = {0};
    bool planned = tl_parse_call(tl_span_of(&exported), plain_context(), &call, &problem) &&
                   tl_plan_call(&call, &replanned, &problem);
    assert(planned);
    tl_write_answer(&again, &call.task, &replanned);
    assert(same_text(&answer, &again));
    must_be_json(&answer);
    tl_end_call(&call);
    tl_free_buffer(&answer);
    tl_free_buffer(&exported);
    tl_free_buffer(&again);
}

static void must_decode_to_itself(const tl_task *task, const tl_plan *plan) {
    tl_buffer hex = {0};
    tl_put_hex(&hex, plan->data, plan->size);
    tl_dump dump = {task->request.op, task->request.target, plan->tiling_key,
                    .text = tl_buffer_text(&hex)};
    tl_decoded decoded;
    tl_problem problem;
    bool accepted = tl_decode(&dump, &decoded, &problem);
    assert(accepted && decoded.layout == plan->layout && decoded.trailing_bytes == 0);
    bool differs = tl_next_difference(&decoded, plan, &(tl_field_cursor){0});
    assert(!differs);
    tl_free_buffer(&hex);
}

static bool is_clean(const tl_plan *plan) {
    return plan->findings.count == 0 && plan->audit_complete;
}

/*
 * The cores share out the first output. These two count by their first input: one writes only the
 * tokens that it is given into a cache, and the other can have its first output switched off.
 */
static const tl_tensor *shared_tensor(const tl_request *request) {
    bool by_input = strcmp(request->op->name, "ScatterPaKvCache") == 0 ||
                    strcmp(request->op->name, "AddRmsNormDynamicQuant") == 0;
    return by_input ? &request->inputs[0] : &request->outputs[0];
}

static void must_share_out_the_output(const tl_task *task, const tl_plan *plan) {
    int64_t elements = 0;
    for (int64_t core = 0; core < plan->block_dim; core++) {
        tl_core_work work;
        tl_explain_core(task, plan, core, &work);
        assert(work.elements >= 0 && work.passes >= 0);
        elements += work.elements;
    }
    assert(!is_clean(plan) || elements == tl_element_count(shared_tensor(&task->request)));
}

/* This operator's buffers are constants, and its audit does not look at a memory made smaller. */
static bool may_overfill(const tl_request *request) {
    if (strcmp(request->op->name, "FusedInferAttentionScore") != 0) {
        return false;
    }
    const tl_platform *chip = &request->target->platform;
    const tl_platform *real = request->target->builtin;
    return chip->ub_size < real->ub_size || chip->l1_size < real->l1_size ||
           chip->l0a_size < real->l0a_size || chip->l0b_size < real->l0b_size ||
           chip->l0c_size < real->l0c_size;
}

/* These kernels fill only a part of the L1 that their plans allocate. */
static bool may_overallocate(const tl_op *op, const tl_plan *plan, const tl_memory *memory) {
    return strcmp(op->name, "MatMulV3") == 0 && strcmp(memory->name, "L1") == 0 &&
           (strcmp(plan->strategy, "base") == 0 || strcmp(plan->strategy, "l2_split") == 0);
}

static void must_explain(const tl_task *task, const tl_plan *plan) {
    tl_explanation explanation;
    tl_explain(task, plan, &explanation);
    assert(explanation.summary[0] != '\0' && strstr(explanation.summary, "{}") == NULL);
    assert(explanation.utilisation >= 0 && explanation.utilisation <= 1);
    assert(explanation.imbalance > 0.999999);
    for (int i = 0; i < explanation.memory_count; i++) {
        const tl_memory *memory = &explanation.memories[i];
        assert(!is_clean(plan) || memory->used <= memory->capacity ||
               may_overfill(&task->request) || may_overallocate(task->request.op, plan, memory));
    }
}

static void must_be_sound(const tl_task *task, const tl_plan *plan) {
    must_be_in_schema(task->request.op, plan);
    must_survive_export(task, plan);
    must_explain(task, plan);
    if (task->request.op->launches_kernel) {
        must_decode_to_itself(task, plan);
        must_share_out_the_output(task, plan);
    }
}

static void must_repair_or_refuse(tl_task task, const tl_plan *reference) {
    task.request.policy = TL_SAFE;
    tl_plan safe;
    tl_problem problem = {0};
    if (!tl_make_plan(&task, &safe, &problem)) {
        assert(problem.rule == &tl_unsafe_plan && !is_clean(reference));
        must_be_sound_problem(&problem, task.request.op);
        return;
    }
    assert(is_clean(&safe) && safe.is_repair != is_clean(reference));
    assert(safe.repaired.count == reference->findings.count);
    if (is_clean(reference)) {
        assert(safe.tiling_key == reference->tiling_key && safe.block_dim == reference->block_dim);
        assert(safe.size == reference->size && memcmp(safe.data, reference->data, safe.size) == 0);
    } else {
        must_be_sound(&task, &safe);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tl_span body = copy_text(data, size);
    tl_call call = {0};
    tl_plan plan = {0};
    tl_problem problem = {0};
    bool checked = tl_parse_call(body, plain_context(), &call, &problem);
    free_text(body);
    call.task.request.policy = TL_REFERENCE;
    if (checked && tl_plan_call(&call, &plan, &problem)) {
        must_be_sound(&call.task, &plan);
        must_repair_or_refuse(call.task, &plan);
    } else {
        must_be_sound_problem(&problem, call.task.request.op);
    }
    tl_end_call(&call);
    return 0;
}
