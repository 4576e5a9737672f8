/*
 * The hits of one thread that the cache's order of use does not show yet. A repeated hit takes the
 * place of the earlier one, so thousands of hits on a model's few hundred entries come down to one
 * change of each.
 */
#ifndef SERVER_CACHE_USE_LOG_H
#define SERVER_CACHE_USE_LOG_H

#include <stdbool.h>
#include <stdint.h>

enum { USE_LOG_LENGTH = 8192, USE_LOG_HINTS = 16384 };

typedef struct {
    struct cache_entry *entry; /* NULL if a later use has taken its place */
    uint64_t hits;
} cache_use;

/* Starts zeroed. Setting `count` to 0 empties it. */
typedef struct {
    int count;
    cache_use uses[USE_LOG_LENGTH]; /* the oldest first */
    /* By an entry's id, where its last use may be. A wrong hint only leaves both uses logged. */
    uint16_t hints[USE_LOG_HINTS];
} use_log;

static inline bool use_log_is_full(const use_log *log) {
    return log->count == USE_LOG_LENGTH;
}

static inline void use_log_add(use_log *log, struct cache_entry *entry, uint64_t id) {
    uint16_t *hint = &log->hints[id % USE_LOG_HINTS];
    cache_use use = {entry, 1};
    if (*hint < log->count && log->uses[*hint].entry == entry) {
        use.hits += log->uses[*hint].hits;
        log->uses[*hint].entry = NULL;
    }
    *hint = (uint16_t)log->count;
    log->uses[log->count++] = use;
}

#endif
