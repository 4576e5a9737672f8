/* The examples of --help, made from the operators' own. */
#ifndef CLIENTS_CLI_EXAMPLES_H
#define CLIENTS_CLI_EXAMPLES_H

/* For one command, or for all if it is NULL. */
void print_examples(const char *command);

#endif
