/* The routes that show and clear the cache. None of them counts as a use of an entry. */
#include "core/base/arith.h"
#include "core/base/nearest.h"
#include "proto/api/parameters.h"
#include "proto/json/json_write.h"
#include "proto/wire/op_names.h"
#include "proto/wire/problem.h"
#include "proto/wire/signature.h"
#include "server/cache/cache_walk.h"
#include "server/routes.h"

enum { DEFAULT_LIMIT = 100, LARGEST_LIMIT = 1000 };

/* They are no jobs, and have a limit of their own, since each slows every eviction down. */
enum { MOST_WALKS = 32 };

/* The state of a listing or an export. */
typedef struct {
    cache_walk walk;
    service *counted_in; /* NULL until it counts against MOST_WALKS */
    bool scanned;
    int64_t position; /* of the next match */
    int64_t to_write, written, gone;
    tl_buffer *out; /* during a visit */
} walk_state;

static bool count_walk(tl_api_call *call, tl_problem *problem) {
    walk_state *state = call->state;
    state->counted_in = exchange_of(call)->shared;
    return atomic_fetch_add(&state->counted_in->cache_walks, 1) < MOST_WALKS ||
           TL_REFUSE(
               problem, &tl_overloaded, tl_at(NULL),
               "{} cache listings and exports are in progress; send the request again shortly",
               MOST_WALKS);
}

static void release_walk(void *context) {
    walk_state *state = context;
    cache_walk_end(&state->walk);
    if (state->counted_in != NULL) {
        atomic_fetch_sub(&state->counted_in->cache_walks, 1);
    }
}

static bool hold_items(exchange *current, cache_stats stats, tl_problem *problem) {
    return exchange_hold(current, stats.entries * (int64_t)sizeof(walk_item), problem);
}

/* Takes a step of the scan, and is true, unless the scan is complete. */
static bool continue_scan(walk_state *state, tl_buffer *out) {
    if (state->scanned) {
        return false;
    }
    state->scanned = !cache_walk_scan(&state->walk);
    if (state->scanned && (state->walk.items.failed || state->walk.copies.failed)) {
        out->failed = true;
    }
    return true;
}

/* A misspelt id would match nothing, which reads as good news. */
static bool check_finding(const char *sent, tl_problem *problem) {
    bool known = strcmp(sent, "any") == 0 || strcmp(sent, "none") == 0 ||
                 strcmp(sent, "incomplete") == 0 || strcmp(sent, "repaired") == 0;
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
            "the parameter finding is {}, but it must be any, none, incomplete, repaired or a "
            "finding's id",
            tl_show_quoted(sent));
        tl_suggest(&nearest, problem);
    }
    return known;
}

static bool read_filters(const tl_api_call *call, cache_query *query, tl_problem *problem) {
    const char *op = tl_parameter(call, "op");
    const char *chip = tl_parameter(call, "platform");
    const tl_target *target = NULL;
    if ((op != NULL && (query->op = tl_op_by_spelling(op, problem)) == NULL) ||
        (chip != NULL && (target = tl_chip_by_spelling(call->catalog, chip, problem)) == NULL)) {
        problem->pointer[0] = '\0';
        return false;
    }
    query->chip = target == NULL ? NULL : target->platform.name;
    query->finding = tl_parameter(call, "finding");
    return query->finding == NULL || check_finding(query->finding, problem);
}

static bool read_order(const tl_api_call *call, cache_query *query, tl_problem *problem) {
    static const char *const SORTS[] = {
        [SORT_RECENT] = "recent",     [SORT_HITS] = "hits",         [SORT_CORES] = "cores",
        [SORT_FINDINGS] = "findings", [SORT_BYTES] = "bytes",       [SORT_OP] = "op",
        [SORT_PLATFORM] = "platform", [SORT_STRATEGY] = "strategy", NULL};
    static const char *const ORDERS[] = {"desc", "asc", NULL};
    int sort = SORT_RECENT;
    if (!tl_word_parameter(call, "sort", SORTS, &sort, problem)) {
        return false;
    }
    int ascending = sorts_by_name((cache_sort)sort);
    bool known = tl_word_parameter(call, "order", ORDERS, &ascending, problem);
    query->sort = (cache_sort)sort;
    query->ascending = ascending;
    return known;
}

static bool handle_list(tl_api_call *call, tl_buffer *out, tl_problem *problem) {
    exchange *current = exchange_of(call);
    walk_state *state = call->state;
    const char *words = tl_parameter(call, "q");
    state->to_write = DEFAULT_LIMIT;
    if (!read_filters(call, &state->walk.query, problem) ||
        !read_order(call, &state->walk.query, problem) ||
        !tl_integer_parameter(call, "limit", LARGEST_LIMIT, &state->to_write, problem) ||
        !tl_integer_parameter(call, "offset", INT32_MAX, &state->position, problem) ||
        (words != NULL && !search_read(words, &state->walk.query.search, problem)) ||
        !count_walk(call, problem)) {
        return false;
    }
    cache_stats stats = cache_walk_begin(&state->walk, current->shared->cache);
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
    const walk_state *state = context;
    tl_buffer *out = state->out;
    const answer_summary *summary = &entry->summary;
    tl_findings findings = list_findings(summary->op, summary->findings);
    tl_findings repaired = list_findings(summary->op, summary->repaired);
    tl_put(out, state->written > 0 ? "," : "");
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

static bool has_more(const walk_state *state) {
    return (size_t)state->position < cache_walk_count(&state->walk);
}

/* Takes a step towards the next match, and moves past it once it is found. NULL until then. */
static const walk_item *seek_next(walk_state *state) {
    const walk_item *item = cache_walk_seek(&state->walk, (size_t)state->position);
    state->position += item != NULL;
    return item;
}

/* Looks for the next match, or writes it. False once the page is whole. */
static bool continue_page(walk_state *state, tl_buffer *out) {
    if (state->written == state->to_write || !has_more(state)) {
        return false;
    }
    const walk_item *item = seek_next(state);
    if (item != NULL) {
        state->out = out;
        bool is_there = cache_visit(state->walk.store, item->id, write_item, state);
        state->written += is_there;
        state->gone += !is_there;
    }
    return true;
}

static bool advance_list(tl_api_call *call, tl_buffer *out) {
    walk_state *state = call->state;
    if (continue_scan(state, out) || continue_page(state, out)) {
        return true;
    }
    tl_json_end_list(out);
    /* Entries that turned out to be gone do not count, so a short page is always the last. */
    tl_json_int(out, "matches", (int64_t)cache_walk_count(&state->walk) - state->gone);
    tl_put(out, "}\n");
    return false;
}

static const tl_stream_methods LIST_STREAM = {
    .state_size = sizeof(walk_state), .advance = advance_list, .release = release_walk};

static const char *const LIST_PARAMETERS[] = {"op",    "platform", "q",      "finding", "sort",
                                              "order", "limit",    "offset", NULL};

const tl_route ROUTE_CACHE_LIST = {"GET", "/v1/cache", handle_list, .stream = &LIST_STREAM,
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
static bool handle_export(tl_api_call *call, tl_buffer *out, tl_problem *problem) {
    (void)out;
    exchange *current = exchange_of(call);
    cache_walk *walk = &((walk_state *)call->state)->walk;
    cache_stats stats = cache_read_stats(current->shared->cache);
    if (!count_walk(call, problem) || !hold_items(current, stats, problem)) {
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
    walk_state *state = context;
    if (entry->added <= state->walk.scan.began) {
        tl_put_bytes(state->out, cache_request(entry).data, entry->request_size);
        tl_put_char(state->out, '\n');
    }
}

static bool advance_export(tl_api_call *call, tl_buffer *out) {
    walk_state *state = call->state;
    if (continue_scan(state, out)) {
        return true;
    }
    if (!has_more(state)) {
        return false;
    }
    const walk_item *item = seek_next(state);
    if (item == NULL) {
        return true;
    }
    if (state->walk.keeps_copies) {
        const char *line = state->walk.copies.data + item->copy_at;
        tl_put_bytes(out, line, (size_t)((const char *)rawmemchr(line, '\n') + 1 - line));
    } else {
        size_t size_before = out->size;
        state->out = out;
        cache_visit(state->walk.store, item->id, write_line_if_original, state);
        out->failed = out->failed || out->size == size_before;
    }
    return true;
}

static const tl_stream_methods EXPORT_STREAM = {
    .state_size = sizeof(walk_state), .advance = advance_export, .release = release_walk};

const tl_route ROUTE_CACHE_EXPORT = {"GET", "/v1/cache/export", handle_export,
                                     .stream = &EXPORT_STREAM};

static void write_entry(const cache_entry *entry, void *context) {
    tl_buffer *out = context;
    tl_json_object(out, NULL);
    tl_json_key(out, "request");
    tl_put_bytes(out, cache_request(entry).data, entry->request_size);
    tl_json_key(out, "answer");
    tl_put_bytes(out, entry->text, entry->map.size);
    tl_json_end_object(out);
}

static bool handle_entry(tl_api_call *call, tl_buffer *out, tl_problem *problem) {
    uint64_t id = 0;
    return (tl_parse_id(call->name, &id) &&
            cache_visit(exchange_of(call)->shared->cache, id, write_entry, out)) ||
           TL_REFUSE(problem, &tl_not_found, tl_at(NULL),
                     "the cache has no entry {}; an id has 16 hex digits, and its entry may have "
                     "been evicted",
                     tl_show_quoted(call->name));
}

const tl_route ROUTE_CACHE_ENTRY = {"GET", "/v1/cache/*", .handle = handle_entry};

typedef struct {
    cache *store; /* NULL unless the clearing is in progress */
    cache_clearing clearing;
} clear_state;

static bool handle_clear(tl_api_call *call, tl_buffer *out, tl_problem *problem) {
    (void)out;
    (void)problem;
    ((clear_state *)call->state)->store = exchange_of(call)->shared->cache;
    return true;
}

static bool advance_clear(tl_api_call *call, tl_buffer *out) {
    clear_state *state = call->state;
    if (cache_continue_clearing(state->store, &state->clearing)) {
        return true;
    }
    state->store = NULL;
    tl_json_object(out, NULL);
    tl_json_int(out, "dropped", state->clearing.dropped);
    tl_put(out, "}\n");
    return false;
}

/* A client that leaves does not leave the cache half cleared. */
static void finish_clear(void *context) {
    clear_state *state = context;
    for (bool more = state->store != NULL; more;) {
        more = cache_continue_clearing(state->store, &state->clearing);
    }
}

static const tl_stream_methods CLEAR_STREAM = {
    .state_size = sizeof(clear_state), .advance = advance_clear, .release = finish_clear};

const tl_route ROUTE_CACHE_CLEAR = {"DELETE", "/v1/cache", handle_clear, .stream = &CLEAR_STREAM};
