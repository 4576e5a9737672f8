/*
 * Long work, which is streamed answers and large bodies, shares a millisecond of each turn of a
 * loop. So a small request waits no longer however much of it there is.
 *
 * A step that overruns, such as the parsing of a megabyte, is paid for by the turns that follow. A
 * small request needs several turns, and would otherwise wait for such a step in each. Turns
 * without work take microseconds, so the long work loses next to nothing.
 *
 * Connections go in rounds, which may span several turns: none runs twice while another waits. A
 * new connection waits for the next round, or a flow of new ones would keep this one from ending.
 */
#ifndef SERVER_HTTP_TIME_SHARE_H
#define SERVER_HTTP_TIME_SHARE_H

#include <stdbool.h>
#include <stdint.h>

enum { TURN_NANOSECONDS = 1000000 };

/* Starts zeroed. */
typedef struct {
    uint64_t round;
    uint64_t spent_ns;  /* in this turn, with what earlier ones overran */
    bool someone_waits; /* a connection found this turn's time used up */
} time_share;

static inline bool time_share_is_spent(const time_share *share) {
    return share->spent_ns >= TURN_NANOSECONDS;
}

static inline void time_share_begin_turn(time_share *share) {
    *share = (time_share){
        .round = share->round + !share->someone_waits,
        .spent_ns = time_share_is_spent(share) ? share->spent_ns - TURN_NANOSECONDS : 0,
    };
}

/* Whether a connection may work now. `last_round` is the last in which it worked or opened. */
static inline bool time_share_take(time_share *share, uint64_t *last_round) {
    if (*last_round == share->round) {
        return false;
    }
    if (time_share_is_spent(share)) {
        share->someone_waits = true;
        return false;
    }
    *last_round = share->round;
    return true;
}

#endif
