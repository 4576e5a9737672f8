/* Finds the files that a folder stands for. */
#ifndef CLIENTS_CLI_FOLDERS_H
#define CLIENTS_CLI_FOLDERS_H

typedef struct {
    char **paths;
    int count;
} path_list;

/* Each adds to the list, and stops if a folder lacks what it looks for. */
typedef void file_finder(path_list *files, char *folder);
file_finder add_config_file;   /* of a model's folder */
file_finder add_profile_files; /* of the one profile in it */
file_finder add_plog_files;

/* `find` is called for the folders among the words. */
path_list list_files(char *const *words, int count, file_finder *find);
void free_paths(path_list *files);

#endif
