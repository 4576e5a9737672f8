/* The command line. Wrong usage stops the program. */
#ifndef CLIENTS_CLI_OPTIONS_H
#define CLIENTS_CLI_OPTIONS_H

#include "proto/json/buffer.h"

typedef enum {
    FLAG_PLATFORM,
    FLAG_FILE,
    FLAG_POLICY,
    FLAG_STRICT,
    FLAG_REQUESTS,
    FLAG_EMIT,
    FLAG_PREFIX,
    FLAG_KEY,
    FLAG_DATA,
    FLAG_DATA_FILE,
    FLAG_ENCODING,
    FLAG_OFFSET,
    FLAG_STRUCT,
    FLAG_STRUCT_NAME,
    FLAG_FROM,
    FLAG_TO,
    FLAG_STEP,
    FLAG_TP,
    FLAG_QUANT,
    FLAG_TOKENS,
    FLAG_PHASE,
    FLAG_CONTEXT,
    FLAG_BLOCK_SIZE,
    FLAG_WEIGHTS,
    FLAG_DTYPE,
    FLAG_EAGER,
    FLAG_OP,
    FLAG_SEARCH,
    FLAG_FINDING,
    FLAG_SORT,
    FLAG_LIMIT,
    FLAG_JSON, /* this and the rest go with any command */
    FLAG_URL,
    FLAG_LOCAL,
    FLAG_PLATFORM_DIR,
    FLAG_CA_FILE,
    FLAG_TIMEOUT,
    FLAG_HELP,
    FLAG_VERSION,
    FLAG_COUNT
} flag;

typedef uint64_t flag_set;
#define FLAG_BIT(name) ((flag_set)1 << FLAG_##name)
#define COMMON_FLAGS (~(FLAG_BIT(JSON) - 1))

typedef struct {
    const char *values[FLAG_COUNT]; /* NULL if not given, and "" for a switch that is */
    tl_buffer chips;                /* every -p, joined by commas */
    char **words;                   /* what is not a flag */
    int word_count;
} options;

void parse_options(int argc, char **argv, options *parsed);

/* "block_size" names --block-size too. FLAG_COUNT if there is none. */
flag flag_named(const char *name);
bool is_switch(flag which);

void check_flags(const options *parsed, flag_set allowed, const char *command);
void print_flags(flag_set flags, const char *command);

/* The value of a flag that is given and takes a whole number. */
int64_t number_of(const options *parsed, flag which, int64_t least, int64_t most);

#endif
