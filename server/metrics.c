#include "server/metrics.h"

#include "proto/wire/problem.h"
#include "server/log.h"
#include "server/route_table.h"
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

static const unsigned STATUSES[] = {200, 304, 400, 401, 403, 404, 405, 413, 422, 503};
static const uint64_t BUCKET_MICROSECONDS[] = {25,   50,    100,    250,     1000,
                                               5000, 25000, 100000, 1000000, 10000000};

enum {
    STATUS_COUNT = TL_COUNT(STATUSES),
    BUCKET_COUNT = TL_COUNT(BUCKET_MICROSECONDS) + 1, /* the last has no bound */
};

typedef atomic_uint_least64_t counter;

typedef struct {
    counter statuses[STATUS_COUNT];
    counter buckets[BUCKET_COUNT];
    counter nanoseconds;
} route_counters;

typedef struct {
    const char *id;
    counter total;
} id_counter;

/* A counter for each id that a schema lists. Rules of several operators with one id count as one.
 */
typedef struct {
    tl_buffer sorted; /* of id_counter, by id; fixed once the daemon serves */
    counter unlisted; /* ids that no schema lists, which are shown as "other" */
} id_counters;

struct metrics {
    struct timespec started;
    id_counters refusals, findings, repaired;
    counter repairs, timeouts;
    route_counters routes[]; /* and one more, for paths without a route */
};

static void add(counter *total, uint64_t amount) {
    atomic_fetch_add_explicit(total, amount, memory_order_relaxed);
}

static size_t id_count(const id_counters *table) {
    return table->sorted.size / sizeof(id_counter);
}

static int compare_ids(const void *a, const void *b) {
    return strcmp(((const id_counter *)a)->id, ((const id_counter *)b)->id);
}

static id_counter *find_id(const id_counters *table, const char *id) {
    return id_count(table) == 0 ? NULL
                                : bsearch(&(id_counter){.id = id}, table->sorted.data,
                                          id_count(table), sizeof(id_counter), compare_ids);
}

static void add_id(id_counters *table, const char *id) {
    id_counter added = {.id = id};
    if (find_id(table, id) == NULL && tl_reserve(&table->sorted, sizeof added)) {
        tl_put_bytes(&table->sorted, (const char *)&added, sizeof added);
        qsort(table->sorted.data, id_count(table), sizeof added, compare_ids);
    }
}

static void add_ids(id_counters *table, const tl_rule *const *rules) {
    for (; rules != NULL && *rules != NULL; rules++) {
        add_id(table, (*rules)->id);
    }
}

static void count_id(id_counters *table, const char *id) {
    id_counter *found = find_id(table, id);
    add(found != NULL ? &found->total : &table->unlisted, 1);
}

metrics *metrics_new(void) {
    metrics *counters =
        calloc(1, sizeof *counters + (size_t)(route_index(NULL) + 1) * sizeof(route_counters));
    if (counters == NULL) {
        return NULL;
    }
    clock_gettime(CLOCK_REALTIME, &counters->started);
    for (int i = 0; tl_service_rule_at(i) != NULL; i++) {
        add_id(&counters->refusals, tl_service_rule_at(i)->id);
    }
    for (int i = 0; tl_op_at(i) != NULL; i++) {
        add_ids(&counters->refusals, tl_op_at(i)->refusals);
        add_ids(&counters->findings, tl_op_at(i)->findings);
        add_ids(&counters->repaired, tl_op_at(i)->findings);
    }
    if (counters->refusals.sorted.failed || counters->findings.sorted.failed ||
        counters->repaired.sorted.failed) {
        metrics_free(counters);
        return NULL;
    }
    return counters;
}

void metrics_free(metrics *counters) {
    if (counters != NULL) {
        tl_free_buffer(&counters->refusals.sorted);
        tl_free_buffer(&counters->findings.sorted);
        tl_free_buffer(&counters->repaired.sorted);
        free(counters);
    }
}

void metrics_count_request(metrics *counters, const tl_route *row, unsigned status,
                           uint64_t nanoseconds) {
    route_counters *own = &counters->routes[route_index(row)];
    int known = 0;
    while (known < STATUS_COUNT - 1 && STATUSES[known] != status) {
        known++;
    }
    int bucket = 0;
    while (bucket < BUCKET_COUNT - 1 && nanoseconds > BUCKET_MICROSECONDS[bucket] * 1000) {
        bucket++;
    }
    add(&own->statuses[known], 1);
    add(&own->buckets[bucket], 1);
    add(&own->nanoseconds, nanoseconds);
}

static void count_findings(id_counters *table, const tl_op *op, finding_set set) {
    if (set != 0) {
        tl_findings findings = list_findings(op, set);
        for (int i = 0; i < findings.count; i++) {
            count_id(table, findings.rules[i]->id);
        }
    }
}

void metrics_count_answer(metrics *counters, const answer_summary *summary) {
    count_findings(&counters->findings, summary->op, summary->findings);
    count_findings(&counters->repaired, summary->op, summary->repaired);
    if (summary->is_repair) {
        add(&counters->repairs, 1);
    }
}

void metrics_count_refusal(metrics *counters, const tl_rule *rule) {
    count_id(&counters->refusals, rule->id);
}

void metrics_count_timeout(metrics *counters) {
    add(&counters->timeouts, 1);
}

static void write_heading(tl_buffer *out, const char *name, const char *type, const char *help) {
    tl_putf(out, "# HELP tilingd_%s %s\n# TYPE tilingd_%s %s\n", name, help, name, type);
}

static void write_single(tl_buffer *out, const char *name, const char *help, int64_t value) {
    write_heading(out, name, strstr(name, "_total") != NULL ? "counter" : "gauge", help);
    tl_putf(out, "tilingd_%s %" PRId64 "\n", name, value);
}

/* The name and the labels of a route's series, up to the closing brace. */
static void begin_series(tl_buffer *out, const char *name, const tl_route *row) {
    tl_putf(out, "tilingd_%s{route=\"%s\",method=\"%s\"", name, row == NULL ? "other" : row->path,
            row == NULL ? "other" : row->method);
}

static void write_requests(metrics *counters, tl_buffer *out) {
    write_heading(out, "requests_total", "counter", "HTTP requests that were answered.");
    for (int i = 0; i <= route_index(NULL); i++) {
        for (int status = 0; status < STATUS_COUNT; status++) {
            uint64_t total = counters->routes[i].statuses[status];
            if (total > 0 || (status == 0 && route_at(i) != NULL)) {
                begin_series(out, "requests_total", route_at(i));
                tl_putf(out, ",status=\"%u\"} %" PRIu64 "\n", STATUSES[status], total);
            }
        }
    }
}

static void write_histogram(route_counters *own, const tl_route *row, tl_buffer *out) {
    uint64_t total = 0;
    for (int bucket = 0; bucket < BUCKET_COUNT; bucket++) {
        total += own->buckets[bucket];
        begin_series(out, "request_duration_seconds_bucket", row);
        if (bucket < BUCKET_COUNT - 1) {
            tl_putf(out, ",le=\"%g\"} %" PRIu64 "\n", (double)BUCKET_MICROSECONDS[bucket] / 1e6,
                    total);
        } else {
            tl_putf(out, ",le=\"+Inf\"} %" PRIu64 "\n", total);
        }
    }
    begin_series(out, "request_duration_seconds_sum", row);
    tl_putf(out, "} %.9f\n", (double)own->nanoseconds / 1e9);
    begin_series(out, "request_duration_seconds_count", row);
    tl_putf(out, "} %" PRIu64 "\n", total);
}

static void write_durations(metrics *counters, tl_buffer *out) {
    write_heading(out, "request_duration_seconds", "histogram",
                  "Time from a request's headers to the end of its answer.");
    for (int i = 0; i <= route_index(NULL); i++) {
        if (counters->routes[i].nanoseconds > 0 || route_at(i) == &tl_routes[TL_TILE_ROUTE]) {
            write_histogram(&counters->routes[i], route_at(i), out);
        }
    }
}

static void write_labelled(tl_buffer *out, const char *name, const char *label, const char *id,
                           uint64_t total) {
    tl_putf(out, "tilingd_%s{%s=\"%s\"} %" PRIu64 "\n", name, label, id, total);
}

static void write_ids(id_counters *table, const char *name, const char *label, const char *help,
                      tl_buffer *out) {
    write_heading(out, name, "counter", help);
    const id_counter *each = (const id_counter *)(void *)table->sorted.data;
    for (size_t i = 0; i < id_count(table); i++) {
        write_labelled(out, name, label, each[i].id, each[i].total);
    }
    if (table->unlisted > 0) {
        write_labelled(out, name, label, "other", table->unlisted);
    }
}

static void write_cache(cache_stats stats, tl_buffer *out) {
    write_single(out, "cache_entries", "Answers in the cache.", stats.entries);
    write_single(out, "cache_bytes", "Bytes in the cache.", stats.bytes);
    write_single(out, "cache_capacity_entries", "The flag --cache-entries.", stats.capacity);
    write_single(out, "cache_capacity_bytes", "The flag --cache-bytes.", stats.capacity_bytes);
    write_single(out, "cache_hits_total", "Answers that came from the cache.", stats.hits);
    write_single(out, "cache_misses_total", "Answers that had to be planned.", stats.misses);
    write_single(out, "cache_evictions_total", "Entries dropped to make room.", stats.evictions);
}

void metrics_write(metrics *counters, const gauges *now, tl_buffer *out) {
    write_heading(out, "build_info", "gauge", "The daemon's version.");
    tl_putf(out, "tilingd_build_info{version=\"%s\"} 1\n", tl_version());
    write_heading(out, "start_time_seconds", "gauge", "When the daemon started, since 1970.");
    tl_putf(out, "tilingd_start_time_seconds %.3f\n",
            (double)counters->started.tv_sec + (double)counters->started.tv_nsec / 1e9);
    write_requests(counters, out);
    write_durations(counters, out);
    write_ids(&counters->refusals, "refusals_total", "code", "Problems, those of batch items too.",
              out);
    write_ids(&counters->findings, "findings_total", "id",
              "Findings in the answers of /v1/tile and /v1/batch.", out);
    write_single(out, "repairs_total", "Answers of /v1/tile and /v1/batch that are repairs.",
                 (int64_t)counters->repairs);
    write_ids(&counters->repaired, "repaired_findings_total", "id",
              "Findings of the vendor's plans that those repairs replace.", out);
    write_cache(now->cache, out);
    write_single(out, "connections", "Open connections.", now->connections);
    write_single(out, "jobs", "Batches, sweeps and reports in progress.", now->jobs);
    write_single(out, "buffered_bytes", "Memory that counts against --max-buffered-bytes.",
                 now->buffered_bytes);
    write_single(out, "timeouts_total",
                 "Connections closed in the middle of a request as too slow.",
                 (int64_t)counters->timeouts);
    write_single(out, "log_lines_dropped_total", "Lines that standard error did not take in time.",
                 log_dropped_lines());
    write_single(out, "draining", "1 once the daemon is about to stop.", now->draining);
}
