/* A request's way through the memo, the cache and the planner. */
#include "proto/request_write.h"
#include "server/service.h"

/* Here and below, the room after the end of `out` serves as scratch. */
static void keep_answer(service *shared, const tl_task *task, tl_buffer *out,
                        const tile_outcome *outcome) {
    size_t end = out->size;
    if (out->failed) {
        return;
    }
    tl_put_char(out, '\n');
    tl_write_task(out, task);
    if (!out->failed) {
        cache_keep(shared->cache, &outcome->facts, &outcome->map,
                   out->data + end - outcome->map.size,
                   (tl_span){out->data + end + 1, out->size - end - 1});
    }
    out->size = end;
    out->failed = false; /* the answer itself is whole */
}

/* Finishes the answer that `out` has begun, or takes it back. */
static bool plan_and_keep(service *shared, const tl_call *call, tl_buffer *out,
                          tile_outcome *outcome, tl_problem *problem) {
    tl_plan plan;
    if (!tl_plan_call(call, &plan, problem)) {
        out->size -= outcome->map.size;
        return false;
    }
    tl_finish_answer(out, &call->task, &plan, &outcome->map);
    outcome->facts = (cache_facts){
        .op = call->request.op,
        .chip = call->chip.base == NULL ? NULL : call->chip.base->platform.name,
        .strategy = plan.strategy,
        .block_dim = (int32_t)plan.block_dim,
        .findings = cache_pack_findings(call->request.op, &plan.findings),
        .audit_complete = plan.audit_complete,
    };
    keep_answer(shared, &call->task, out, outcome);
    return true;
}

/* On a hit, the cached answer replaces all that follows `start`, which ends with the signature. */
static bool find_answer(service *shared, size_t start, size_t signature_size, tl_buffer *out,
                        tile_outcome *outcome) {
    size_t end = out->size;
    if (out->failed) {
        return false;
    }
    tl_span signature = {out->data + end - signature_size, signature_size};
    out->size = start;
    outcome->hit = cache_find(shared->cache, signature, out, &outcome->map, &outcome->facts);
    out->size = outcome->hit ? out->size : end;
    return outcome->hit;
}

static bool write_answer(service *shared, tl_span text, const tl_context *context, tl_buffer *out,
                         tile_outcome *outcome, tl_problem *problem) {
    size_t start = out->size;
    bool known = memo_recall(shared->memo, text, context, out);
    if (known && find_answer(shared, start, out->size - start, out, outcome)) {
        return true;
    }
    out->size = start;
    tl_call call;
    if (!tl_parse_call(text, context, &call, problem)) {
        return false;
    }
    outcome->map = tl_begin_answer(out, &call.task);
    if (known || !find_answer(shared, start, outcome->map.signature.size, out, outcome)) {
        return plan_and_keep(shared, &call, out, outcome, problem);
    }
    /* Only on a hit, so that requests that never come again displace none that do. */
    if (!out->failed) {
        memo_note(shared->memo, text, context, tl_answer_signature(out, &outcome->map));
    }
    return true;
}

bool service_tile(service *shared, tl_span text, const tl_context *context, bool with_fields,
                  tl_buffer *out, tile_outcome *outcome, tl_problem *problem) {
    outcome->hit = false;
    if (!write_answer(shared, text, context, out, outcome, problem)) {
        return false;
    }
    if (!with_fields) {
        tl_drop_fields(out, &outcome->map);
    }
    return true;
}
