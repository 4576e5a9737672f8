/* A request's way through the memo, the cache and the planner. */
#include "proto/wire/problem.h"
#include "proto/wire/request_write.h"
#include "proto/wire/signature.h"
#include "server/service.h"

/* A request on its way. It points into itself, so it must not be copied. */
typedef struct {
    tl_span text;
    const tl_context *context;
    tl_buffer key_bytes; /* the signature, and then the constants that it shows only as a digest */
    size_t signature_size;
    bool is_parsed; /* false while the key is the memo's, and `call` is not set */
    tl_call call;
} tile_request;

static bool parse(tile_request *request, tl_problem *problem) {
    request->is_parsed = request->is_parsed ||
                         tl_parse_call(request->text, request->context, &request->call, problem);
    return request->is_parsed;
}

static bool write_key(memo *texts, tile_request *request, tl_problem *problem) {
    tl_buffer *bytes = &request->key_bytes;
    if (!memo_recall(texts, request->text, request->context, bytes, &request->signature_size)) {
        if (!parse(request, problem)) {
            return false;
        }
        tl_write_signature(bytes, &request->call.task);
        request->signature_size = bytes->size;
        tl_write_long_constants(bytes, &request->call.task);
    }
    return !bytes->failed || tl_refuse_for_memory(problem);
}

static cache_key key_of(const tile_request *request) {
    tl_span signature = {request->key_bytes.data, request->signature_size};
    tl_span constants = {signature.data + signature.size, request->key_bytes.size - signature.size};
    return (cache_key){tl_signature_id(signature), signature, constants};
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

static bool plan_and_keep(cache *store, const cache_key *key, const tl_call *call, tl_buffer *out,
                          tile_outcome *outcome, tl_problem *problem) {
    tl_plan plan;
    if (!tl_plan_call(call, &plan, problem)) {
        return false;
    }
    outcome->map = tl_write_signed_answer(out, &call->task, &plan, key->signature, key->id);
    outcome->summary = summarise_answer(call, &plan);
    if (!out->failed) {
        keep(store, key, &call->task, out, outcome);
    }
    return true;
}

static bool find_or_plan(service *shared, tile_request *request, tl_buffer *out,
                         tile_outcome *outcome, tl_problem *problem) {
    cache_key key = key_of(request);
    outcome->hit = cache_find(shared->cache, &key, out, &outcome->map, &outcome->summary);
    if (!outcome->hit) {
        return parse(request, problem) &&
               plan_and_keep(shared->cache, &key, &request->call, out, outcome, problem);
    }
    /* Only on a hit, so that requests that never come again displace none that do. */
    if (request->is_parsed) {
        memo_note(shared->memo, request->text, request->context, tl_span_of(&request->key_bytes),
                  request->signature_size);
    }
    return true;
}

bool service_tile(service *shared, tl_span text, const tl_context *context, bool with_fields,
                  tl_buffer *out, tile_outcome *outcome, tl_problem *problem) {
    tile_request request; /* an initialiser would clear the kilobytes of `call` for every hit */
    request.text = text;
    request.context = context;
    request.key_bytes = (tl_buffer){0};
    request.is_parsed = false;
    tl_begin_call(&request.call);
    bool answered = write_key(shared->memo, &request, problem) &&
                    find_or_plan(shared, &request, out, outcome, problem);
    tl_free_buffer(&request.key_bytes);
    tl_end_call(&request.call);
    if (answered && !with_fields) {
        tl_drop_fields(out, &outcome->map);
    }
    return answered;
}
