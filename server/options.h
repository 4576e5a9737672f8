/* The command line. */
#ifndef SERVER_OPTIONS_H
#define SERVER_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_THREADS = 256 };

typedef struct {
    const char *listen;
    int64_t threads;
    int64_t cache_entries, cache_bytes;
    const char *platform_dir;
    const char *warm;
    const char *token_file;
    bool no_auth;
    const char *tls_cert, *tls_key;
    int64_t drain_seconds, timeout_seconds;
    int64_t max_connections, max_jobs, max_buffered_bytes;
    bool access_log;
    bool show_curl;
    bool help, version;
} options;

/* False, after one line of log, for a command line that is wrong. */
bool parse_options(int argc, char **argv, options *parsed);

void print_help(void);

#endif
