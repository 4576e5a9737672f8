#include "server/options.h"

#include "core/base/nearest.h"
#include "server/log.h"
#include <ctype.h>
#include <getopt.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MIB (INT64_C(1) << 20)

typedef enum { SWITCH, TEXT, NUMBER, BYTES } flag_kind;

typedef struct {
    const char *name;
    flag_kind kind;
    size_t offset;
    const char *argument;
    int64_t min, max;
    const char *help;
} flag;

#define AT(member) offsetof(options, member)

/* clang-format off */
static const flag FLAGS[] = {
    {"listen", TEXT, AT(listen), "ADDR", 0, 0,
     "HOST:PORT (port 0 picks one) or unix:PATH [127.0.0.1:8470]"},
    {"threads", NUMBER, AT(threads), "N", 1, MAX_THREADS,
     "worker threads [the usable CPUs, at most 8]"},
    {"cache-entries", NUMBER, AT(cache_entries), "N", 0, INT32_MAX,
     "most answers in the cache; 0 turns it off [65536]"},
    {"cache-bytes", BYTES, AT(cache_bytes), "N", 0, MIB * MIB,
     "most bytes in the cache, with K, M or G [256M]"},
    {"platform-dir", TEXT, AT(platform_dir), "DIR", 0, 0,
     "also load the chips of a CANN platform_config directory"},
    {"warm", TEXT, AT(warm), "FILE", 0, 0,
     "tile these requests (JSON Lines or a list) before accepting"},
    {"token-file", TEXT, AT(token_file), "FILE", 0, 0,
     "require the bearer token that this file holds"},
    {"no-auth", SWITCH, AT(no_auth), "", 0, 0,
     "serve anyone, beyond loopback too, without a token"},
    {"tls-cert", TEXT, AT(tls_cert), "FILE", 0, 0, "serve HTTPS with this PEM certificate chain"},
    {"tls-key", TEXT, AT(tls_key), "FILE", 0, 0, "the PEM private key of the certificate"},
    {"drain-seconds", NUMBER, AT(drain_seconds), "N", 0, 3600,
     "after SIGTERM, serve this long with /healthz at 503 [0]"},
    {"timeout-seconds", NUMBER, AT(timeout_seconds), "N", 1, 86400,
     "close a connection that is silent or too slow this long [30]"},
    {"max-connections", NUMBER, AT(max_connections), "N", 1, 1000000,
     "most open connections [2048]"},
    {"max-jobs", NUMBER, AT(max_jobs), "N", 1, 4096,
     "most batches, sweeps and reports at once [32]"},
    {"max-buffered-bytes", BYTES, AT(max_buffered_bytes), "N", 32 * MIB, MIB * MIB,
     "most memory for large bodies and answers in flight [256M]"},
    {"access-log", SWITCH, AT(access_log), "", 0, 0, "log a line for each request"},
    {"show-curl", SWITCH, AT(show_curl), "", 0, 0, "once listening, print a curl line to try"},
    {"help", SWITCH, AT(help), "", 0, 0, "print this text"},
    {"version", SWITCH, AT(version), "", 0, 0, "print the version and the vendor revisions"},
};
/* clang-format on */

enum { FLAG_COUNT = TL_COUNT(FLAGS), FIRST_FLAG = 256 };

void print_help(void) {
    puts("Usage: tilingd [FLAG]...\n"
         "Tells a graph compiler, over HTTP, how to tile operators for Ascend NPUs.\n");
    for (const flag *row = FLAGS; row < FLAGS + FLAG_COUNT; row++) {
        printf("  --%s %-*s %s\n", row->name, 20 - (int)strlen(row->name), row->argument,
               row->help);
    }
}

/* "", "K", "KB" or "KiB", and likewise M and G, in any case: all powers of 1024. 0 for others. */
static int64_t unit_of(const char *suffix) {
    static const char UNITS[] = "KMG";
    if (*suffix == '\0') {
        return 1;
    }
    const char *unit = strchr(UNITS, toupper((unsigned char)*suffix));
    const char *rest = suffix + 1;
    bool known = unit != NULL &&
                 (*rest == '\0' || strcasecmp(rest, "B") == 0 || strcasecmp(rest, "iB") == 0);
    return known ? INT64_C(1) << (10 * (unit - UNITS + 1)) : 0;
}

static bool set_number(const flag *row, const char *text, int64_t *number) {
    char *end = NULL;
    int64_t value = strtoll(text, &end, 10);
    int64_t unit = row->kind == BYTES ? unit_of(end) : *end == '\0';
    if (!isdigit((unsigned char)*text) || unit == 0 || value > row->max / unit ||
        value * unit < row->min) {
        return FAIL("--{} is {}, but it must be a whole number from {} to {}{}", row->name,
                    tl_show_quoted(text), row->min, row->max,
                    row->kind == BYTES ? ", which may end in K, M or G" : "");
    }
    *number = value * unit;
    return true;
}

static bool set_flag(const flag *row, const char *text, options *parsed) {
    void *member = (char *)parsed + row->offset;
    if (row->kind == SWITCH) {
        *(bool *)member = true;
    } else if (row->kind == TEXT) {
        *(const char **)member = text;
    } else {
        return set_number(row, text, member);
    }
    return true;
}

static bool refuse_word(const char *word) {
    tl_nearest nearest = {.sent = word + strspn(word, "-")};
    for (const flag *row = FLAGS; row < FLAGS + FLAG_COUNT; row++) {
        tl_offer_name(&nearest, row->name);
    }
    if (nearest.best != NULL) {
        return FAIL("{} is not a flag; did you mean --{}?", tl_show_quoted(word), nearest.best);
    }
    return FAIL("{} is not a flag; --help lists them", tl_show_quoted(word));
}

/* getopt takes "--no" for "--no-auth", and the next new flag would break such a command line. */
static bool is_spelt_out(const char *word, const flag *row) {
    return strcspn(word, "=") == strlen("--") + strlen(row->name);
}

static bool check_together(const options *parsed) {
    if ((parsed->tls_cert == NULL) != (parsed->tls_key == NULL)) {
        return FAIL("--tls-cert and --tls-key go together, but only one is given");
    }
    return parsed->token_file == NULL || !parsed->no_auth ||
           FAIL("--token-file and --no-auth contradict each other; give one");
}

static int64_t default_threads(void) {
    enum { MOST = 8 };
    cpu_set_t usable;
    /* This fails on a machine with more CPUs than the set's 1024. */
    return sched_getaffinity(0, sizeof usable, &usable) == 0 ? tl_min(CPU_COUNT(&usable), MOST)
                                                             : MOST;
}

bool parse_options(int argc, char **argv, options *parsed) {
    *parsed = (options){
        .listen = "127.0.0.1:8470",
        .threads = default_threads(),
        .cache_entries = 65536,
        .cache_bytes = 256 * MIB,
        .timeout_seconds = 30,
        .max_connections = 2048,
        .max_jobs = 32,
        .max_buffered_bytes = 256 * MIB,
    };
    struct option table[FLAG_COUNT + 1] = {0};
    for (int i = 0; i < FLAG_COUNT; i++) {
        table[i] = (struct option){FLAGS[i].name, FLAGS[i].kind != SWITCH, NULL, FIRST_FLAG + i};
    }
    for (;;) {
        const char *word = argv[optind];
        int found = getopt_long(argc, argv, "+:h", table, NULL);
        if (found == -1) {
            return optind < argc ? refuse_word(argv[optind]) : check_together(parsed);
        }
        if (found == 'h') {
            parsed->help = true;
        } else if (found == ':') {
            return FAIL("{} needs a value", word);
        } else if (found < FIRST_FLAG || !is_spelt_out(word, &FLAGS[found - FIRST_FLAG])) {
            return refuse_word(word);
        } else if (!set_flag(&FLAGS[found - FIRST_FLAG], optarg, parsed)) {
            return false;
        }
    }
}
