/* The routes that show and clear the cache. None of them counts as a use of an entry. */
#include "core/base/arith.h"
#include "core/base/nearest.h"
#include "proto/json/json_write.h"
#include "proto/wire/op_names.h"
#include "proto/wire/problem.h"
#include "proto/wire/signature.h"
#include "server/cache/cache_walk.h"
#include "server/routes.h"

enum { DEFAULT_LIMIT = 100, LARGEST_LIMIT = 1000, SKIPS_AT_A_TIME = 128 };

/* The state of a listing or an export. */
typedef struct {
    cache_walk walk;
    bool scanned;
    int64_t to_skip, to_write, skipped, written;
    tl_buffer *out; /* during a visit */
} walk_job;

static void release_walk(void *job) {
    cache_walk_end(&((walk_job *)job)->walk);
}

static bool hold_items(exchange *current, cache_stats stats, tl_problem *problem) {
    return exchange_hold(current, stats.entries * (int64_t)sizeof(walk_item), problem);
}

/* Takes a step of the scan, and is true, unless the scan is complete. */
static bool continue_scan(walk_job *job, tl_buffer *out) {
    if (job->scanned) {
        return false;
    }
    job->scanned = !cache_walk_scan(&job->walk);
    if (job->scanned && (job->walk.heap.failed || job->walk.copies.failed)) {
        out->failed = true;
    }
    return true;
}

/* A misspelt id would match nothing, which reads as good news. */
static bool check_finding(const char *sent, tl_problem *problem) {
    bool known =
        strcmp(sent, "any") == 0 || strcmp(sent, "none") == 0 || strcmp(sent, "repaired") == 0;
    tl_nearest nearest = {.sent = sent};
    for (int i = 0; tl_op_at(i) != NULL && !known; i++) {
        for (const tl_rule *const *rule = tl_op_at(i)->findings; rule != NULL && *rule != NULL;
             rule++) {
            known = known || strcmp((*rule)->id, sent) == 0;
            tl_offer_name(&nearest, (*rule)->id);
        }
    }
    if (!known) {
        TL_REFUSE(
            problem, &tl_bad_request, tl_at(NULL),
            "the parameter finding is {}, but it must be any, none, repaired or a finding's id",
            tl_show_quoted(sent));
        tl_suggest(&nearest, problem);
    }
    return known;
}

static bool read_filters(const exchange *current, cache_query *query, tl_problem *problem) {
    const char *op = exchange_parameter(current, "op");
    const char *chip = exchange_parameter(current, "platform");
    const tl_target *target = NULL;
    if ((op != NULL && (query->op = tl_op_by_spelling(op, problem)) == NULL) ||
        (chip != NULL &&
         (target = tl_chip_by_spelling(current->shared->catalog, chip, problem)) == NULL)) {
        problem->pointer[0] = '\0';
        return false;
    }
    query->chip = target == NULL ? NULL : target->platform.name;
    query->text = exchange_parameter(current, "q");
    query->finding = exchange_parameter(current, "finding");
    return query->finding == NULL || check_finding(query->finding, problem);
}

static bool read_order(const exchange *current, cache_query *query, tl_problem *problem) {
    static const char *const SORTS[] = {
        [SORT_RECENT] = "recent",     [SORT_HITS] = "hits",         [SORT_CORES] = "cores",
        [SORT_FINDINGS] = "findings", [SORT_BYTES] = "bytes",       [SORT_OP] = "op",
        [SORT_PLATFORM] = "platform", [SORT_STRATEGY] = "strategy", NULL};
    static const char *const ORDERS[] = {"desc", "asc", NULL};
    int sort = SORT_RECENT;
    if (!exchange_word(current, "sort", SORTS, &sort, problem)) {
        return false;
    }
    int ascending = sorts_by_name((cache_sort)sort);
    bool known = exchange_word(current, "order", ORDERS, &ascending, problem);
    query->sort = (cache_sort)sort;
    query->ascending = ascending;
    return known;
}

static bool handle_list(exchange *current, tl_buffer *out, tl_problem *problem) {
    walk_job *job = current->job;
    job->to_write = DEFAULT_LIMIT;
    if (!read_filters(current, &job->walk.query, problem) ||
        !read_order(current, &job->walk.query, problem) ||
        !exchange_integer(current, "limit", LARGEST_LIMIT, &job->to_write, problem) ||
        !exchange_integer(current, "offset", INT32_MAX, &job->to_skip, problem)) {
        return false;
    }
    cache_stats stats = cache_walk_begin(&job->walk, current->shared->cache);
    tl_json_object(out, NULL);
    tl_json_int(out, "capacity", stats.capacity);
    tl_json_int(out, "capacity_bytes", stats.capacity_bytes);
    tl_json_int(out, "entries", stats.entries);
    tl_json_int(out, "bytes", stats.bytes);
    tl_json_int(out, "hits", stats.hits);
    tl_json_int(out, "misses", stats.misses);
    tl_json_int(out, "evictions", stats.evictions);
    tl_json_list(out, "items");
    return hold_items(current, stats, problem);
}

static void write_item(const cache_entry *entry, void *context) {
    const walk_job *job = context;
    tl_buffer *out = job->out;
    const answer_summary *summary = &entry->summary;
    tl_findings findings = list_findings(summary->op, summary->findings);
    tl_findings repaired = list_findings(summary->op, summary->repaired);
    tl_put(out, job->written > 0 ? "," : "");
    tl_json_object(out, NULL);
    tl_json_id(out, "id", entry->map.id);
    tl_json_plain(out, "signature", cache_signature(entry));
    tl_json_text(out, "op", summary->op->name);
    tl_json_text(out, "platform", summary->chip);
    tl_json_text(out, "strategy", summary->strategy);
    if (summary->op->launches_kernel) {
        tl_json_int(out, "block_dim", summary->block_dim);
    }
    tl_write_finding_ids(out, "findings", &findings);
    if (summary->is_repair) {
        tl_write_finding_ids(out, "repaired", &repaired);
    }
    tl_mark_incomplete_audit(out, summary->audit_complete);
    tl_json_uint(out, "hits", entry->hits);
    tl_json_int(out, "bytes", cache_entry_bytes(entry));
    tl_json_end_object(out);
}

/* Skips a few matches, or writes one. False once the page is whole. */
static bool continue_page(walk_job *job, tl_buffer *out) {
    walk_item item;
    if (job->skipped < job->to_skip) {
        int64_t goal = tl_min(job->to_skip, job->skipped + SKIPS_AT_A_TIME);
        while (job->skipped < goal && cache_walk_next(&job->walk, &item)) {
            job->skipped++;
        }
        return job->skipped == goal;
    }
    if (job->written == job->to_write || !cache_walk_next(&job->walk, &item)) {
        return false;
    }
    job->out = out;
    job->written += cache_visit(job->walk.store, item.id, write_item, job);
    return true;
}

static bool advance_list(exchange *current, tl_buffer *out) {
    walk_job *job = current->job;
    if (continue_scan(job, out) || continue_page(job, out)) {
        return true;
    }
    tl_json_end_list(out);
    /* Entries that turned out to be gone do not count, so a short page is always the last. */
    tl_json_int(out, "matches",
                job->skipped + job->written + (int64_t)cache_walk_count(&job->walk));
    tl_put(out, "}\n");
    return false;
}

static const job_type LIST_JOB = {
    .size = sizeof(walk_job), .advance = advance_list, .release = release_walk};

static const char *const LIST_PARAMETERS[] = {"op",    "platform", "q",      "finding", "sort",
                                              "order", "limit",    "offset", NULL};

const route ROUTE_CACHE_LIST = {"GET", "/v1/cache", handle_list, .job = &LIST_JOB,
                                .parameters = LIST_PARAMETERS};

static int64_t export_size(cache_stats stats) {
    return stats.request_bytes + stats.entries; /* a line end for each */
}

/*
 * An export has the entries that were there when it began. It copies their requests during its
 * scan, so that neither evictions nor a clear can shorten it while the client reads. Where the
 * copies do not fit --max-buffered-bytes, it reads each request from the cache when its turn comes,
 * and breaks off if one is gone. Its Content-Length lets any client tell.
 */
static bool handle_export(exchange *current, tl_buffer *out, tl_problem *problem) {
    (void)out;
    cache_walk *walk = &((walk_job *)current->job)->walk;
    cache_stats stats = cache_read_stats(current->shared->cache);
    if (!hold_items(current, stats, problem)) {
        return false;
    }
    walk->query = (cache_query){.sort = SORT_RECENT, .ascending = true};
    walk->keeps_copies = exchange_try_hold(current, export_size(stats));
    if (walk->keeps_copies && !tl_reserve(&walk->copies, (size_t)export_size(stats))) {
        return tl_refuse_for_memory(problem);
    }
    current->content_length = export_size(cache_walk_begin(walk, current->shared->cache));
    current->content_type = "application/x-ndjson";
    return true;
}

static void write_line_if_original(const cache_entry *entry, void *context) {
    walk_job *job = context;
    if (entry->added <= job->walk.scan.began) {
        tl_put_bytes(job->out, cache_request(entry).data, entry->request_size);
        tl_put_char(job->out, '\n');
    }
}

static bool advance_export(exchange *current, tl_buffer *out) {
    walk_job *job = current->job;
    walk_item item;
    if (continue_scan(job, out)) {
        return true;
    }
    if (!cache_walk_next(&job->walk, &item)) {
        return false;
    }
    if (job->walk.keeps_copies) {
        const char *line = job->walk.copies.data + item.copy_at;
        tl_put_bytes(out, line, (size_t)((const char *)rawmemchr(line, '\n') + 1 - line));
    } else {
        size_t size_before = out->size;
        job->out = out;
        cache_visit(job->walk.store, item.id, write_line_if_original, job);
        out->failed = out->failed || out->size == size_before;
    }
    return true;
}

static const job_type EXPORT_JOB = {
    .size = sizeof(walk_job), .advance = advance_export, .release = release_walk};

const route ROUTE_CACHE_EXPORT = {"GET", "/v1/cache/export", handle_export, .job = &EXPORT_JOB};

static void write_entry(const cache_entry *entry, void *context) {
    tl_buffer *out = context;
    tl_json_object(out, NULL);
    tl_json_key(out, "request");
    tl_put_bytes(out, cache_request(entry).data, entry->request_size);
    tl_json_key(out, "answer");
    tl_put_bytes(out, entry->text, entry->map.size);
    tl_json_end_object(out);
}

static bool handle_entry(exchange *current, tl_buffer *out, tl_problem *problem) {
    uint64_t id = 0;
    return (tl_parse_id(current->name, &id) &&
            cache_visit(current->shared->cache, id, write_entry, out)) ||
           TL_REFUSE(problem, &tl_not_found, tl_at(NULL),
                     "the cache has no entry {}; an id has 16 hex digits, and its entry may have "
                     "been evicted",
                     tl_show_quoted(current->name));
}

const route ROUTE_CACHE_ENTRY = {"GET", "/v1/cache/*", .handle = handle_entry};

static bool handle_clear(exchange *current, tl_buffer *out, tl_problem *problem) {
    (void)problem;
    tl_json_object(out, NULL);
    tl_json_int(out, "dropped", cache_clear(current->shared->cache));
    tl_json_end_object(out);
    return true;
}

const route ROUTE_CACHE_CLEAR = {"DELETE", "/v1/cache", .handle = handle_clear};
