/* Counters for Prometheus. Every label's values come from our own tables, so the set is bounded. */
#ifndef SERVER_METRICS_H
#define SERVER_METRICS_H

#include "proto/api/routes.h"
#include "server/cache/cache.h"

typedef struct metrics metrics;

/* NULL without memory. */
metrics *metrics_new(void);
void metrics_free(metrics *counters);

/* Any thread may count. `row` is NULL for a path that has no route. */
void metrics_count_request(metrics *counters, const tl_route *row, unsigned status,
                           uint64_t nanoseconds);
void metrics_count_answer(metrics *counters, const answer_summary *summary);
void metrics_count_refusal(metrics *counters, const tl_rule *rule);
void metrics_count_timeout(metrics *counters);

/* What is not counted here, but read at the moment of a scrape. */
typedef struct {
    cache_stats cache;
    int64_t connections, jobs, buffered_bytes;
    bool draining;
} gauges;

void metrics_write(metrics *counters, const gauges *now, tl_buffer *out);

#endif
