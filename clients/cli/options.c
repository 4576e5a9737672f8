#include "clients/cli/options.h"

#include "clients/cli/document.h"
#include "clients/cli/table.h"
#include "core/base/nearest.h"
#include "proto/wire/spelling.h"
#include <getopt.h>
#include <inttypes.h>

/* clang-format off */
static const struct {
    const char *name;
    const char *argument; /* "" for a switch */
    const char *help;
    char letter;
} FLAGS[FLAG_COUNT] = {
    [FLAG_PLATFORM] = {"platform", "CHIP", "the chip, as in 910B2 or 910B2:vector_cores=8", 'p'},
    [FLAG_FILE] = {"file", "FILE", "read the request as JSON; - is standard input", 'f'},
    [FLAG_POLICY] = {"policy", "POLICY", "repair, safe (fully audited) or reference (the vendor's)"},
    [FLAG_STRICT] = {"strict", "", "exit with 1 on a finding, repair or incomplete audit"},
    [FLAG_REQUESTS] = {"requests", "", "print only the requests, as JSON Lines for batch or --warm"},
    [FLAG_EMIT] = {"emit", "c", "print the plan as a C header"},
    [FLAG_PREFIX] = {"prefix", "NAME", "the start of the header's names [the operator's name]"},
    [FLAG_KEY] = {"key", "N", "the tiling key of the dump, as in 27 or 0x1b"},
    [FLAG_DATA] = {"data", "TEXT", "the dump"},
    [FLAG_DATA_FILE] = {"data-file", "FILE", "read the dump's text; - is standard input"},
    [FLAG_ENCODING] = {"encoding", "NAME", "hex, int32 or int64 [hex]"},
    [FLAG_OFFSET] = {"offset", "N", "skip N bytes of the dump"},
    [FLAG_STRUCT] = {"struct", "FILE", "name the numbers from this header, for any operator"},
    [FLAG_STRUCT_NAME] = {"struct-name", "NAME", "the header's struct [the last one]"},
    [FLAG_FROM] = {"from", "N", "the first value of the dynamic dim [1]"},
    [FLAG_TO] = {"to", "N", "the last value"},
    [FLAG_STEP] = {"step", "N", "the distance between values [1]"},
    [FLAG_TP] = {"tp", "N", "the devices that share every layer [1]"},
    [FLAG_QUANT] = {"quant", "SCHEME", "none, w8a8 or w8a8_dynamic [none]"},
    [FLAG_TOKENS] = {"tokens", "N,N", "the tokens in a step; each value is a step of its own [1]"},
    [FLAG_PHASE] = {"phase", "PHASE", "decode or prefill [decode up to 256 tokens]"},
    [FLAG_CONTEXT] = {"context", "N", "cached tokens of each sequence [2047; for prefill 0]"},
    [FLAG_BLOCK_SIZE] = {"block-size", "N", "the tokens in a page of the KV cache [128]"},
    [FLAG_WEIGHTS] = {"weights", "LAYOUT", "nd, nz, or auto: NZ for int8 alone [auto]"},
    [FLAG_DTYPE] = {"dtype", "DTYPE", "bfloat16 or float16 [the config's]"},
    [FLAG_EAGER] = {"eager", "", "as the server's --enforce-eager: no fusions"},
    [FLAG_OP] = {"op", "OP", "list only this operator's entries"},
    [FLAG_SEARCH] = {"search", "TEXT", "list only entries that have all these words"},
    [FLAG_FINDING] = {"finding", "ID", "list only entries with this finding"},
    [FLAG_SORT] = {"sort", "KEY", "recent, hits, cores, findings, bytes, op, platform or strategy"},
    [FLAG_LIMIT] = {"limit", "N", "list at most N entries [100]"},
    [FLAG_JSON] = {"json", "", "print the API's JSON"},
    [FLAG_URL] = {"url", "URL", "http://HOST:PORT, https://HOST:PORT or unix:PATH"},
    [FLAG_LOCAL] = {"local", "", "plan in this process, with no daemon"},
    [FLAG_PLATFORM_DIR] = {"platform-dir", "DIR", "without a daemon: also load CANN's .ini files"},
    [FLAG_CA_FILE] = {"ca-file", "FILE", "trust these PEM certificates for https"},
    [FLAG_TIMEOUT] = {"timeout", "SECONDS", "wait this long for an answer [60]"},
    [FLAG_HELP] = {"help", "", "print help, for a command if one is named", 'h'},
    [FLAG_VERSION] = {"version", "", "print the version and the vendor revisions"},
};

/* Where a flag means something else to one command. */
static const struct {
    const char *command;
    flag which;
    const char *help;
} OWN_HELP[] = {
    {"sweep", FLAG_STRICT, "exit with 1 on a finding, repair, incomplete audit or refused point"},
    {"decode", FLAG_STRICT, "exit with 1 if the dump differs from the plan, or is too long"},
    {"log", FLAG_STRICT, "exit with 1 if the log has a failure"},
    {"model", FLAG_STRICT, "exit with 1 on a finding or incomplete audit"},
    {"profile", FLAG_STRICT, "exit with 1 on a finding, another block dim or any other doubt"},
    {"profile", FLAG_LIMIT, "list only the N kernels with most time [30]"},
    {"cache", FLAG_PLATFORM, "list only this chip's entries"},
    {"cache", FLAG_OFFSET, "skip N entries"},
};
/* clang-format on */

enum { FIRST_LONG_FLAG = 256 };

static _Noreturn void refuse_flag(char *word) {
    if (optopt >= FIRST_LONG_FLAG) {
        stop(EXIT_USAGE, "--%s takes no value", FLAGS[optopt - FIRST_LONG_FLAG].name);
    }
    if (optopt != 0) {
        stop(EXIT_USAGE, "-%c is not a flag; tilingctl --help lists them", optopt);
    }
    word[strcspn(word, "=")] = '\0';
    tl_nearest nearest = {.sent = word + strspn(word, "-")};
    for (flag each = 0; each < FLAG_COUNT; each++) {
        tl_offer_name(&nearest, FLAGS[each].name);
    }
    if (nearest.best != NULL) {
        stop(EXIT_USAGE, "%s is not a flag; did you mean --%s?", word, nearest.best);
    }
    stop(EXIT_USAGE, "%s is not a flag; tilingctl --help lists them", word);
}

static void set_flag(options *parsed, int found) {
    flag which = 0;
    while (found != FLAGS[which].letter && found != FIRST_LONG_FLAG + (int)which) {
        which++;
    }
    if (which == FLAG_PLATFORM) {
        tl_putf(&parsed->chips, "%s%s", parsed->values[which] == NULL ? "" : ",", optarg);
        parsed->values[which] = text_of(&parsed->chips);
    } else if (optarg == NULL) {
        parsed->values[which] = "";
    } else if (parsed->values[which] == NULL) {
        parsed->values[which] = optarg;
    } else {
        stop(EXIT_USAGE, "--%s is given twice", FLAGS[which].name);
    }
}

void parse_options(int argc, char **argv, options *parsed) {
    struct option known[FLAG_COUNT + 1] = {0};
    for (int i = 0; i < FLAG_COUNT; i++) {
        known[i] =
            (struct option){FLAGS[i].name, *FLAGS[i].argument != '\0', NULL, FIRST_LONG_FLAG + i};
    }
    *parsed = (options){.words = argv};
    /* With "-", words come back in order as option 1, even under POSIXLY_CORRECT. */
    for (int found = 0; (found = getopt_long(argc, argv, "-:hp:f:", known, NULL)) != -1;) {
        if (found == 1) {
            argv[parsed->word_count++] = optarg;
        } else if (found == ':') {
            stop(EXIT_USAGE, "%s needs a value", argv[optind - 1]);
        } else if (found == '?') {
            refuse_flag(argv[optind - 1]);
        } else {
            set_flag(parsed, found);
        }
    }
    while (optind < argc) {
        argv[parsed->word_count++] = argv[optind++];
    }
}

flag flag_named(const char *name) {
    flag which = 0;
    while (which < FLAG_COUNT && !tl_same_letters(FLAGS[which].name, name)) {
        which++;
    }
    return which;
}

bool is_switch(flag which) {
    return *FLAGS[which].argument == '\0';
}

void check_flags(const options *parsed, flag_set allowed, const char *command) {
    for (flag each = 0; each < FLAG_COUNT; each++) {
        if (parsed->values[each] != NULL && !((allowed | COMMON_FLAGS) >> each & 1)) {
            stop(EXIT_USAGE, "--%s does not go with %s; see tilingctl %.*s --help",
                 FLAGS[each].name, command, (int)strcspn(command, " "), command);
        }
    }
}

static const char *help_of(flag which, const char *command) {
    for (size_t i = 0; i < sizeof OWN_HELP / sizeof *OWN_HELP; i++) {
        if (OWN_HELP[i].which == which && strcmp(OWN_HELP[i].command, command) == 0) {
            return OWN_HELP[i].help;
        }
    }
    return FLAGS[which].help;
}

void print_flags(flag_set flags, const char *command) {
    table rows = {.align = "", .indent = 2};
    for (flag each = 0; each < FLAG_COUNT; each++) {
        if (flags >> each & 1) {
            char letter[] = {'-', FLAGS[each].letter, ',', '\0'};
            add_cell(&rows, PLAIN, "%3s --%s %s", FLAGS[each].letter == 0 ? "" : letter,
                     FLAGS[each].name, FLAGS[each].argument);
            add_cell(&rows, PLAIN, "%s", help_of(each, command));
            end_row(&rows);
        }
    }
    print_table(&rows);
}

int64_t number_of(const options *parsed, flag which, int64_t least, int64_t most) {
    int64_t number = 0;
    if (!parse_integer(parsed->values[which], &number) || number < least || number > most) {
        stop(EXIT_USAGE,
             "--%s is \"%.64s\", but it must be a whole number from %" PRId64 " to %" PRId64,
             FLAGS[which].name, parsed->values[which], least, most);
    }
    return number;
}
