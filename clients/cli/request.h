/* From the command line to a request's JSON. What is not wrong usage is left to the API to judge.
 */
#ifndef CLIENTS_CLI_REQUEST_H
#define CLIENTS_CLI_REQUEST_H

#include "clients/cli/command.h"

/* The request of -f or the words, with -p and --policy. For cJSON_Delete, like all trees here. */
cJSON *read_request(invocation *run);

/* Stops if there is no such operator. */
cJSON *ask_for_schema(invocation *run, const char *op);

/* A list of the platforms that -p gives. */
cJSON *read_chips(const invocation *run);

/* The members that -p and --policy put in place of a request's own. */
cJSON *read_replacements(const invocation *run);
void replace_members(cJSON *request, const cJSON *replacements);

/* Sets a member to the number that a flag gives, if the flag is given. */
void set_number(cJSON *object, const char *key, const invocation *run, flag which);

/* The words after the operator's name, as its schema reads them. */
void read_short_form(cJSON *request, const cJSON *schema, char **words, int count);

/* Appends an operator's example as the words of a command line. */
void put_short_form(tl_buffer *out, const cJSON *schema);

/* A file's descriptor; "-" is standard input. */
int open_input(const char *path);

/* All of a file, or as much as shows that it is too large for a request. */
tl_buffer read_small_file(const char *path);

static inline bool wants_struct(const invocation *run) {
    return has_flag(run, FLAG_STRUCT) || has_flag(run, FLAG_STRUCT_NAME);
}

/* The text of the file that --struct names. */
tl_buffer read_header(const invocation *run);

#endif
