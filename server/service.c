#include "server/service.h"

#include "proto/problem.h"
#include "proto/request_write.h"
#include "proto/signature.h"
#include "server/access.h"
#include "server/log.h"
#include "server/metrics.h"
#include <errno.h>
#include <stdio.h>

enum { LARGEST_SECRET_FILE = 1 << 20 };

/* Leaves `text` empty if there is no path. */
static bool read_file(const char *flag, const char *path, tl_buffer *text) {
    if (path == NULL) {
        return true;
    }
    FILE *file = fopen(path, "rbe");
    if (file != NULL && tl_reserve(text, LARGEST_SECRET_FILE)) {
        text->size = fread(text->data, 1, LARGEST_SECRET_FILE, file);
    }
    int error = file == NULL || text->failed || ferror(file) ? errno : 0;
    if (file != NULL) {
        fclose(file);
    }
    if (error != 0 || text->size == LARGEST_SECRET_FILE) {
        return FAIL("cannot read {} {}: {}", flag, path, strerror(error != 0 ? error : EFBIG));
    }
    tl_buffer_text(text); /* the TLS library takes C strings */
    return true;
}

bool service_open(service *shared) {
    const options *chosen = &shared->options;
    shared->catalog = tl_new_catalog();
    shared->cache = cache_new(chosen->cache_entries, chosen->cache_bytes);
    shared->metrics = metrics_new();
    if (shared->catalog == NULL || shared->cache == NULL || shared->metrics == NULL) {
        return FAIL("there is not enough memory to start");
    }
    return read_file("--token-file", chosen->token_file, &shared->token) &&
           (chosen->token_file == NULL || extract_token(chosen->token_file, &shared->token)) &&
           read_file("--tls-cert", chosen->tls_cert, &shared->tls_cert) &&
           read_file("--tls-key", chosen->tls_key, &shared->tls_key) &&
           (chosen->platform_dir == NULL ||
            load_platform_dir(chosen->platform_dir, shared->catalog)) &&
           (chosen->warm == NULL || warm_cache(shared, chosen->warm));
}

void service_close(service *shared) {
    metrics_free(shared->metrics);
    cache_free(shared->cache);
    tl_free_catalog(shared->catalog);
    tl_free_buffer(&shared->token);
    tl_free_buffer(&shared->tls_cert);
    tl_free_buffer(&shared->tls_key);
}

/* Here and below, the room after the end of `out` serves as scratch. */
static bool find_answer(service *shared, const tl_task *task, tl_buffer *out, tl_answer_map *map,
                        cache_facts *facts) {
    size_t start = out->size;
    tl_write_signature(out, task);
    if (out->failed) {
        return false;
    }
    tl_span signature = {out->data + start, out->size - start};
    out->size = start;
    return cache_find(shared->cache, signature, out, map, facts);
}

static void keep_answer(service *shared, const tl_task *task, tl_buffer *out,
                        const tl_answer_map *map, const cache_facts *facts) {
    size_t end = out->size;
    if (out->failed) {
        return;
    }
    tl_put_char(out, '\n');
    tl_write_task(out, task);
    if (!out->failed) {
        cache_keep(shared->cache, facts, map, out->data + end - map->size,
                   (tl_span){out->data + end + 1, out->size - end - 1});
    }
    out->size = end;
    out->failed = false; /* the answer itself is whole */
}

bool service_tile(service *shared, tl_span text, const tl_context *context, bool with_fields,
                  tl_buffer *out, tile_outcome *outcome, tl_problem *problem) {
    tl_call call;
    if (!tl_parse_call(text, context, &call, problem)) {
        return false;
    }
    tl_answer_map map;
    outcome->hit = find_answer(shared, &call.task, out, &map, &outcome->facts);
    if (!outcome->hit) {
        tl_plan plan;
        if (!tl_plan_call(&call, &plan, problem)) {
            return false;
        }
        map = tl_write_answer(out, &call.task, &plan);
        outcome->facts = (cache_facts){
            .op = call.request.op,
            .chip = call.chip.base == NULL ? NULL : call.chip.base->platform.name,
            .strategy = plan.strategy,
            .block_dim = (int32_t)plan.block_dim,
            .findings = cache_pack_findings(call.request.op, &plan.findings),
            .audit_complete = plan.audit_complete,
        };
        keep_answer(shared, &call.task, out, &map, &outcome->facts);
    }
    if (!with_fields) {
        tl_drop_fields(out, &map);
    }
    return true;
}
