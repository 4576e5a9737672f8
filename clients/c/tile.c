/* The calls that take requests and give plans. */
#include "clients/c/state.h"
#include "core/engine/target.h"
#include "proto/json/json_parse.h"
#include "proto/wire/problem.h"
#include "proto/wire/request_write.h"

/* Far below the daemon's limits: a round trip is cheap by then, and a retry repeats little. */
enum { PART_ITEMS = 1000, PART_BYTES = 1 << 20, KEPT_BYTES = 2 * PART_BYTES };

/* Appends a request to the body, unless it is one that no daemon could be asked. */
static bool add_request(tl_buffer *body, const tl_request *request, tl_problem *problem) {
    *problem = (tl_problem){0};
    if (request->op == NULL) {
        return tl_check_op_and_target(NULL, NULL, problem);
    }
    size_t start = body->size;
    tl_write_request(body, request);
    size_t size = body->size - start;
    if (size > TL_MAX_REQUEST_BYTES) {
        body->size = start;
        return TL_REFUSE(problem, &tl_too_large, tl_at(NULL),
                         "the request has {} bytes as JSON; at most {} are accepted", size,
                         TL_MAX_REQUEST_BYTES);
    }
    return true;
}

/* Only a query's answer needs `fields`, and it keeps them whatever is asked. */
static bool post(tl_client *client, const char *path, tl_reply *reply, tl_problem *problem) {
    if (client->request.failed) {
        return tl_refuse_for_memory(problem);
    }
    return tl_client_call(client, "POST", path, tl_buffer_text(&client->request), reply, problem);
}

static bool refuse_reply(tl_client *client, const tl_reply *reply, tl_problem *problem) {
    return TL_REFUSE(problem, &tl_client_bad_answer, tl_at(NULL),
                     "{} answered with HTTP status {} and {}, which is not what tilingd says",
                     tl_buffer_text(&client->address), reply->status, tl_show_quoted(reply->body));
}

/* The whole body as one result, which must agree with the status. */
static bool read_reply(tl_client *client, const tl_request *request, const tl_reply *reply,
                       tl_result *result) {
    return tl_read_result(client, request, (tl_span){reply->body, reply->size}, result) &&
           result->planned == (reply->status == 200);
}

bool tl_client_tile(tl_client *client, const tl_request *request, tl_plan *plan,
                    tl_problem *problem) {
    tl_reply reply = {0};
    tl_result result;
    tl_reset_buffer(&client->request, KEPT_BYTES);
    if (!add_request(&client->request, request, problem) ||
        !post(client, "/v1/tile?fields=false", &reply, problem)) {
        return false;
    }
    if (!read_reply(client, request, &reply, &result)) {
        return refuse_reply(client, &reply, problem);
    }
    if (result.planned) {
        *plan = result.plan;
    } else {
        *problem = result.problem;
    }
    return result.planned;
}

/* One round trip of a batch. */
typedef struct {
    size_t count;
    size_t positions[PART_ITEMS]; /* in the caller's arrays, of the requests that are sent */
} batch_part;

static bool read_part(tl_client *client, const batch_part *part, const tl_reply *reply,
                      const tl_request *requests, tl_result *results) {
    if (!client->scan.past_list || client->scan.mark_count != part->count + 1) {
        return false;
    }
    for (size_t i = 0; i < part->count; i++) {
        tl_span text = tl_batch_item(&client->scan, (tl_span){reply->body, reply->size}, i);
        size_t position = part->positions[i];
        if (!tl_read_result(client, &requests[position], text, &results[position])) {
            return false;
        }
    }
    return true;
}

static bool send_part(tl_client *client, const batch_part *part, const tl_request *requests,
                      tl_result *results, tl_problem *problem) {
    tl_reply reply = {0};
    if (!post(client, "/v1/batch?fields=false", &reply, problem)) {
        return false;
    }
    if (reply.status == 200) {
        return read_part(client, part, &reply, requests, results) ||
               refuse_reply(client, &reply, problem);
    }
    tl_result refusal;
    if (!read_reply(client, &requests[part->positions[0]], &reply, &refusal)) {
        return refuse_reply(client, &reply, problem);
    }
    *problem = refusal.problem;
    return false;
}

bool tl_client_batch(tl_client *client, const tl_request *requests, size_t count,
                     tl_result *results, tl_problem *problem) {
    tl_buffer *body = &client->request;
    *problem = (tl_problem){0};
    for (size_t next = 0; next < count;) {
        batch_part part = {0};
        tl_reset_buffer(body, KEPT_BYTES);
        tl_put(body, "{\"requests\":[");
        for (; next < count && part.count < PART_ITEMS && body->size < PART_BYTES; next++) {
            results[next].planned = false;
            if (add_request(body, &requests[next], &results[next].problem)) {
                part.positions[part.count++] = next;
            }
        }
        tl_put(body, "]}");
        if (part.count > 0 && !send_part(client, &part, requests, results, problem)) {
            for (size_t i = part.positions[0]; i < count; i++) {
                results[i] = (tl_result){.problem = *problem};
            }
            return false;
        }
    }
    return true;
}
