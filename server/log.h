/* One line on standard error for each event. Patterns are those of core/text.h. */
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

#endif
