/* tilingctl: tilingd for a person at a terminal. */
#include "clients/cli/command.h"
#include "clients/cli/examples.h"
#include "clients/cli/report.h"
#include "core/base/nearest.h"

typedef struct {
    const char *name;
    exit_status (*run)(invocation *run);
    flag_set flags;
    const char *arguments, *summary;
} command;

#define REQUEST_FLAGS (FLAG_BIT(PLATFORM) | FLAG_BIT(FILE) | FLAG_BIT(POLICY) | FLAG_BIT(STRICT))
#define STRUCT_FLAGS (FLAG_BIT(STRUCT) | FLAG_BIT(STRUCT_NAME))

/* clang-format off */
static const command COMMANDS[] = {
    {"tile", run_tile, REQUEST_FLAGS | FLAG_BIT(EMIT) | FLAG_BIT(PREFIX),
     "REQUEST", "the plan for a request"},
    {"explain", run_explain, REQUEST_FLAGS,
     "REQUEST", "the plan, with its work per core and its memory"},
    {"compare", run_compare, REQUEST_FLAGS,
     "REQUEST", "side by side on the chips of -p, or on one of each family"},
    {"sweep", run_sweep, REQUEST_FLAGS | FLAG_BIT(FROM) | FLAG_BIT(TO) | FLAG_BIT(STEP),
     "REQUEST", "how the plan changes along the dims that are -1"},
    {"decode", run_decode, REQUEST_FLAGS | FLAG_BIT(KEY) | FLAG_BIT(DATA) | FLAG_BIT(DATA_FILE) |
                           FLAG_BIT(ENCODING) | FLAG_BIT(OFFSET) | STRUCT_FLAGS,
     "REQUEST", "names a dump's numbers; with tensors, checks them too"},
    {"log", run_log, REPORT_FLAGS | STRUCT_FLAGS,
     "FILE...", "the failures in a traceback or plog files, beside their plans"},
    {"batch", run_batch, REQUEST_FLAGS,
     "FILE", "a plan for each request in it; - is standard input"},
    {"model", run_model, REPORT_FLAGS | FLAG_BIT(TP) | FLAG_BIT(QUANT) | FLAG_BIT(TOKENS) |
                         FLAG_BIT(PHASE) | FLAG_BIT(CONTEXT) | FLAG_BIT(BLOCK_SIZE) |
                         FLAG_BIT(WEIGHTS) | FLAG_BIT(DTYPE) | FLAG_BIT(EAGER),
     "CONFIG", "the kernels of a language model, from its config.json"},
    {"profile", run_profile, REPORT_FLAGS | FLAG_BIT(LIMIT),
     "FILE", "a profile's kernels beside their plans; or its folder"},
    {"ops", run_ops, 0, "[OP]", "the operators, or one's inputs, attrs and example"},
    {"platforms", run_platforms, 0, "[CHIP]", "the chips, or one's values"},
    {"cache", run_cache, FLAG_BIT(PLATFORM) | FLAG_BIT(OP) | FLAG_BIT(SEARCH) | FLAG_BIT(FINDING) |
                         FLAG_BIT(SORT) | FLAG_BIT(LIMIT) | FLAG_BIT(OFFSET),
     "[ACTION]", "the daemon's cache: list, show ID, export or clear"},
    {0},
};
/* clang-format on */

/* A report reads its files in this process, and needs no API. */
static bool is_report(const command *chosen) {
    return (chosen->flags & REPORT_FLAGS) == REPORT_FLAGS;
}

/* Every command takes the common flags, but some have no use for them. */
static flag_set useful_flags(const command *chosen) {
    flag_set useless = 0;
    if (is_report(chosen)) {
        useless = FLAG_BIT(URL) | FLAG_BIT(LOCAL) | FLAG_BIT(CA_FILE) | FLAG_BIT(TIMEOUT);
    } else if (chosen->run == run_cache) {
        useless = FLAG_BIT(LOCAL) | FLAG_BIT(PLATFORM_DIR);
    }
    return (chosen->flags | COMMON_FLAGS) & ~useless;
}

static void print_request_help(void) {
    print_heading("A REQUEST is -f FILE, or an operator's name, -p CHIP and these words");
    puts("  float16:4096x5120       the next input; a format may follow, as in :NCHW\n"
         "  int8:5120x12800:NZ      a FRACTAL_NZ weight, by its logical shape\n"
         "  bf16:8x64:stride=128x1  a view\n"
         "  bf16:8x64+bf16:4x64     a tensor list\n"
         "  -                       no tensor for the next input, if it is optional\n"
         "  scale=float16:5120      an input or an output by name\n"
         "  perm=1,0                a constant input; 2048*15 is 15 values of 2048\n"
         "  round_mode=floor        an attr\n"
         "  -p and --policy replace what a file says. tilingctl ops OP lists the names.");
}

static void print_command_help(const command *chosen) {
    printf("Usage: tilingctl %s %s [FLAG]...\n  %s\n", chosen->name, chosen->arguments,
           chosen->summary);
    if (strcmp(chosen->arguments, "REQUEST") == 0) {
        print_request_help();
    }
    print_heading("Flags");
    print_flags(useful_flags(chosen), chosen->name);
    print_examples(chosen->name);
}

static void print_help(void) {
    puts("Usage: tilingctl COMMAND [ARGUMENT]... [FLAG]...\n"
         "Shows how operators are tiled for Ascend NPUs.");
    print_heading("Commands");
    table rows = {.align = "", .indent = 2};
    for (const command *each = COMMANDS; each->name != NULL; each++) {
        add_cell(&rows, PLAIN, "%s %s", each->name, each->arguments);
        add_cell(&rows, PLAIN, "%s", each->summary);
        end_row(&rows);
    }
    print_table(&rows);
    print_request_help();
    print_heading("Flags (tilingctl COMMAND --help has each command's own)");
    print_flags(useful_flags(&COMMANDS[0]), COMMANDS[0].name);
    print_examples(NULL);
    puts("\nThe daemon is at --url, else $TILINGD_URL, else http://127.0.0.1:8470. Its token\n"
         "is $TILINGD_TOKEN. Exit status: 0, 1 for a refusal, 2 for wrong usage, 3 for a\n"
         "daemon that cannot be reached.");
}

static const command *find_command(const char *name) {
    tl_nearest nearest = {.sent = name};
    for (const command *each = COMMANDS; each->name != NULL; each++) {
        if (strcmp(each->name, name) == 0) {
            return each;
        }
        tl_offer_name(&nearest, each->name);
    }
    if (nearest.best != NULL) {
        stop(EXIT_USAGE, "\"%.64s\" is not a command; did you mean %s?", name, nearest.best);
    }
    stop(EXIT_USAGE, "\"%.64s\" is not a command; tilingctl --help lists them", name);
}

static api open_api(const invocation *run) {
    if (has_flag(run, FLAG_LOCAL) && has_flag(run, FLAG_URL)) {
        stop(EXIT_USAGE, "--local and --url contradict each other; give one");
    }
    if (has_flag(run, FLAG_PLATFORM_DIR) && !has_flag(run, FLAG_LOCAL)) {
        stop(EXIT_USAGE,
             "--platform-dir needs --local; a daemon has the chips that it started with");
    }
    int64_t seconds =
        has_flag(run, FLAG_TIMEOUT) ? number_of(&run->given, FLAG_TIMEOUT, 1, 86400) : 0;
    tl_client_options settings = {.url = value_of(run, FLAG_URL),
                                  .ca_file = value_of(run, FLAG_CA_FILE),
                                  .timeout_ms = (int)seconds * 1000};
    return has_flag(run, FLAG_LOCAL) ? open_local_api(value_of(run, FLAG_PLATFORM_DIR))
                                     : open_remote_api(&settings);
}

static const char *take_word(options *given) {
    if (given->word_count == 0) {
        return NULL;
    }
    given->word_count--;
    return *given->words++;
}

static exit_status dispatch(invocation *run) {
    const char *name = take_word(&run->given);
    bool wants_help = has_flag(run, FLAG_HELP);
    if (name != NULL && strcmp(name, "help") == 0) {
        wants_help = true;
        name = take_word(&run->given);
    }
    if (has_flag(run, FLAG_VERSION)) {
        printf("tilingctl %s (%s)\n", tl_version(), tl_reference());
    } else if (wants_help && name == NULL) {
        print_help();
    } else if (wants_help) {
        print_command_help(find_command(name));
    } else if (name == NULL) {
        stop(EXIT_USAGE, "name a command, such as tile or ops; tilingctl --help has examples");
    } else {
        const command *chosen = find_command(name);
        check_flags(&run->given, chosen->flags, chosen->name);
        if (is_report(chosen)) {
            return chosen->run(run);
        }
        run->api = open_api(run);
        exit_status status = chosen->run(run);
        run->api.close(run->api.state);
        return status;
    }
    return EXIT_FINE;
}

int main(int argc, char **argv) {
    invocation run = {0};
    start_terminal();
    parse_options(argc, argv, &run.given);
    exit_status status = dispatch(&run);
    tl_free_buffer(&run.given.chips);
    flush_output();
    return (int)status;
}
