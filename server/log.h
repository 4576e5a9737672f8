/* One line on standard error for each event. Patterns are those of core/base/text.h. */
#ifndef SERVER_LOG_H
#define SERVER_LOG_H

#include "core/base/text.h"

#define LOG(...) log_line(TL_ARGS(__VA_ARGS__))

/* Logs why start-up cannot go on, and is false. */
#define FAIL(...) log_failure(TL_ARGS(__VA_ARGS__))

void log_line(const tl_arg *args);

static inline bool log_failure(const tl_arg *args) {
    log_line(args);
    return false;
}

/*
 * Standard error may be a pipe that nobody reads. So between these two calls a thread of the log's
 * own writes the lines, and those that find its queue full are dropped. Stopping waits a moment for
 * the queue to empty.
 */
bool log_start_writer(void);
void log_stop_writer(void);

int64_t log_dropped_lines(void);

#endif
