/* What the commands share that read users' files. They run a reader here, and ask no daemon. */
#ifndef CLIENTS_CLI_REPORT_H
#define CLIENTS_CLI_REPORT_H

#include "clients/cli/command.h"
#include "clients/cli/folders.h"
#include "proto/reports/reader.h"

#define REPORT_FLAGS (FLAG_BIT(PLATFORM) | FLAG_BIT(STRICT) | FLAG_BIT(REQUESTS))

typedef struct {
    const tl_reader *reader;
    file_finder *find_files;
    /* What follows the conclusion. */
    void (*show)(const tl_reporter *reporter, const cJSON *answer);
    /* Optional: takes the place of flag_for_option. */
    const char *(*option)(const invocation *run, const char *name);
    /* Optional: prints for --json, where that is not the answer as it stands. */
    void (*print_json)(tl_span answer);
} report_command;

/* The value of --block-size for "block_size", and "true" for a switch. NULL if it is not given. */
const char *flag_for_option(const invocation *run, const char *name);

/* Appends a line that the answer gives by number, as tl_put_line does. */
void put_line(tl_buffer *text, const tl_reporter *reporter, const cJSON *number);

/* The `utilisation` of a result, as "37%". */
short_text utilisation_of(const cJSON *result);

/* The whole command, for the files and folders that its words name; "-" is standard input. */
exit_status run_report(const invocation *run, const report_command *command);

#endif
