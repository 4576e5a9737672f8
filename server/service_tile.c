/* A request's way through the memo, the cache and the planner. */
#include "proto/problem.h"
#include "proto/request_write.h"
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

static answer_summary summarise(const tl_call *call, const tl_plan *plan) {
    return (answer_summary){
        .op = call->request.op,
        .chip = call->chip.base == NULL ? NULL : call->chip.base->platform.name,
        .strategy = plan->strategy,
        .block_dim = (int32_t)plan->block_dim,
        .audit_complete = plan->audit_complete,
        .is_repair = plan->is_repair,
        .findings = plan->findings,
        .repaired = plan->repaired,
    };
}

/* Keeps the answer that ends `out`. The room after it serves to write the request. */
static void keep(cache *store, const cache_key *key, const tl_task *task, tl_buffer *out,
                 const tile_outcome *outcome) {
    size_t end = out->size;
    tl_put_char(out, '\n');
    tl_write_checked_request(out, task);
    if (!out->failed) {
        tl_span request = {out->data + end + 1, out->size - end - 1};
        cache_keep(store, key, request, out->data + end - outcome->map.size, &outcome->map,
                   &outcome->summary);
    }
    out->size = end;
    out->failed = false; /* the answer is whole even if the request did not fit */
}

static cache_key key_of(const tile_request *request) {
    return (cache_key){.id = request->id, .signature = tl_span_of(&request->signature)};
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
    outcome->summary = summarise(call, &plan);
    if (!out->failed) {
        cache_key key = key_of(request);
        keep(shared->cache, &key, &call->task, out, outcome);
    }
    return true;
}

static bool find_or_plan(service *shared, tile_request *request, tl_buffer *out,
                         tile_outcome *outcome) {
    if (request->signature.failed) {
        return tl_refuse_for_memory(request->problem);
    }
    tl_span signature = tl_span_of(&request->signature);
    cache_key key = key_of(request);
    outcome->hit = cache_find(shared->cache, &key, out, &outcome->map, &outcome->summary);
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
