/* --warm: fills the cache from a file of requests. */
#include "proto/json/json_parse.h"
#include "proto/wire/batch.h"
#include "proto/wire/problem.h"
#include "proto/wire/request_file.h"
#include "server/log.h"
#include "server/service.h"
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool keep_answer(service *shared, tl_span text, const tl_context *context,
                        tl_problem *problem) {
    tl_buffer out = {0};
    tile_outcome outcome;
    *problem = (tl_problem){0};
    bool kept = service_tile(shared, text, context, true, &out, &outcome, problem);
    tl_free_buffer(&out);
    return kept;
}

/*
 * Exports of format 1 name no policy for `reference`, so that is the default to fall back on where
 * there is no repair. A request that names its policy is refused the second time too.
 */
static bool warm_request(service *shared, tl_span text, const tl_context *context,
                         tl_problem *problem) {
    if (keep_answer(shared, text, context, problem)) {
        return true;
    }
    tl_context fallback = *context;
    fallback.policy = TL_REFERENCE;
    return problem->rule == &tl_unsafe_plan && context->policy == TL_REPAIR &&
           keep_answer(shared, text, &fallback, problem);
}

static void log_skipped(const char *path, const tl_file_request *request) {
    const tl_problem *problem = &request->problem;
    if (request->item > 0) {
        LOG("{}, line {}, request {}: skipped: {}: {}", path, request->position.line, request->item,
            problem->rule->id, problem->detail);
    } else {
        LOG("{}, line {}: skipped: {}: {}", path, request->position.line, problem->rule->id,
            problem->detail);
    }
}

/* The platform and the policy that a file gives beside its "requests". */
static bool read_defaults(const service *shared, tl_span envelope, tl_batch *batch,
                          tl_problem *problem) {
    tl_scan_batch(batch, envelope);
    return tl_open_batch(batch, envelope, shared->catalog, problem);
}

/* Returns how many it skipped. */
static int64_t warm_requests(service *shared, const char *path, tl_request_file *file) {
    tl_batch batch = {.context = {.catalog = shared->catalog, .policy = TL_REPAIR}};
    int64_t skipped = 0;
    for (tl_file_request request; tl_next_request(file, &request);) {
        tl_problem problem = {0};
        if (request.item == 1 && file->envelope.size > 0 &&
            !read_defaults(shared, tl_span_of(&file->envelope), &batch, &problem)) {
            LOG("{}: skipped: {}: {}", path, problem.rule->id, problem.detail);
            for (skipped = 1; tl_next_request(file, &request);) {
                skipped++;
            }
            break;
        }
        if (request.problem.rule == NULL &&
            !warm_request(shared, request.text, &batch.context, &problem)) {
            tl_move_json_problem(&problem, request.position.line, request.position.column);
            request.problem = problem;
        }
        if (request.problem.rule != NULL) {
            log_skipped(path, &request);
            skipped++;
        }
    }
    return skipped;
}

bool warm_cache(service *shared, const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return FAIL("cannot read --warm {}: {}", path, strerror(errno));
    }
    tl_request_file file = tl_open_request_file(descriptor);
    int64_t skipped = warm_requests(shared, path, &file);
    int error = file.error;
    tl_close_request_file(&file);
    close(descriptor);
    if (error != 0) {
        return FAIL("cannot read --warm {}: {}", path, strerror(error));
    }
    LOG("warmed the cache with {} from {}, and skipped {}",
        tl_show_count(cache_read_stats(shared->cache).entries, "answer"), path,
        tl_show_count(skipped, "line"));
    cache_reset_counters(shared->cache); /* the hit rate is the clients' */
    return true;
}
