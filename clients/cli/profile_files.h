/* Finds the profile in a profiler's output folder. */
#ifndef CLIENTS_CLI_PROFILE_FILES_H
#define CLIENTS_CLI_PROFILE_FILES_H

typedef struct {
    char **paths;
    int count;
} path_list;

/* Adds a file as it is, or the files of the one profile in a folder. Stops if there is not one. */
void add_profile_files(path_list *files, char *path);

void free_paths(path_list *files);

#endif
