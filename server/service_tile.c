/* A request's way through the memo, the cache and the planner. */
#include "proto/problem.h"
#include "proto/signature.h"
#include "server/service.h"

static bool parse(tile_request *request) {
    return tl_parse_call(request->text, request->context, &request->call, request->problem);
}

void service_read(service *shared, tl_span text, const tl_context *context, tl_problem *problem,
                  tile_request *request) {
    request->text = text;
    request->context = context;
    request->problem = problem;
    request->signature = (tl_buffer){0};
    request->recalled = memo_recall(shared->memo, text, context, &request->signature);
    request->refused = !request->recalled && !parse(request);
    if (request->refused) {
        return;
    }
    if (!request->recalled) {
        tl_write_signature(&request->signature, &request->call.task);
    }
    request->id = tl_signature_id(tl_span_of(&request->signature));
    cache_prefetch(shared->cache, request->id);
}

static tl_subject subject_of(const tl_call *call) {
    const tl_chip_choice *chip = &call->chip;
    return chip->base == NULL ? (tl_subject){.op = call->request.op}
                              : (tl_subject){call->request.op, chip->base->platform.name,
                                             chip->target->platform.overridden};
}

static bool plan_and_keep(service *shared, const tile_request *request, tl_buffer *out,
                          tile_outcome *outcome) {
    const tl_call *call = &request->call;
    tl_plan plan;
    if (!tl_plan_call(call, &plan, request->problem)) {
        return false;
    }
    outcome->map = tl_write_signed_answer(out, &call->task, &plan, tl_span_of(&request->signature),
                                          request->id);
    outcome->facts = (cache_facts){
        .subject = subject_of(call),
        .strategy = plan.strategy,
        .block_dim = (int32_t)plan.block_dim,
        .findings = cache_pack_findings(call->request.op, &plan.findings),
        .audit_complete = plan.audit_complete,
    };
    if (!out->failed) {
        cache_keep(shared->cache, &outcome->facts, &outcome->map,
                   tl_end_of(out) - outcome->map.size);
    }
    return true;
}

static bool find_or_plan(service *shared, tile_request *request, tl_buffer *out,
                         tile_outcome *outcome) {
    if (request->signature.failed) {
        return tl_refuse_for_memory(request->problem);
    }
    tl_span signature = tl_span_of(&request->signature);
    outcome->hit =
        cache_find(shared->cache, request->id, signature, out, &outcome->map, &outcome->facts);
    if (!outcome->hit) {
        return (!request->recalled || parse(request)) &&
               plan_and_keep(shared, request, out, outcome);
    }
    /* Only on a hit, so that requests that never come again displace none that do. */
    if (!request->recalled) {
        memo_note(shared->memo, request->text, request->context, signature);
    }
    return true;
}

bool service_answer(service *shared, tile_request *request, bool with_fields, tl_buffer *out,
                    tile_outcome *outcome) {
    bool answered = !request->refused && find_or_plan(shared, request, out, outcome);
    tl_free_buffer(&request->signature);
    if (answered && !with_fields) {
        tl_drop_fields(out, &outcome->map);
    }
    return answered;
}

bool service_tile(service *shared, tl_span text, const tl_context *context, bool with_fields,
                  tl_buffer *out, tile_outcome *outcome, tl_problem *problem) {
    tile_request request;
    service_read(shared, text, context, problem, &request);
    return service_answer(shared, &request, with_fields, out, outcome);
}
