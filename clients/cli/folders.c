#include "clients/cli/folders.h"

#include "clients/cli/terminal.h"
#include <fnmatch.h>
#include <fts.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { MOST_NAMED = 8 };

static const char SLICE_START[] = "op_summary_slice_";

static void add_path(path_list *files, const char *path) {
    files->paths = (char **)allocated(
        reallocarray((void *)files->paths, (size_t)files->count + 1, sizeof *files->paths));
    files->paths[files->count++] = allocated(strdup(path));
}

void free_paths(path_list *files) {
    for (int i = 0; i < files->count; i++) {
        free(files->paths[i]);
    }
    free((void *)files->paths);
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static path_list find_files(char *folder, const char *pattern) {
    path_list found = {0};
    FTS *walk = allocated(
        fts_open((char *[]){folder, NULL}, FTS_COMFOLLOW | FTS_PHYSICAL | FTS_NOCHDIR, by_name));
    for (const FTSENT *entry = NULL; (entry = fts_read(walk)) != NULL;) {
        if (entry->fts_info == FTS_DNR) {
            stop(EXIT_USAGE, "cannot read %s: %s", entry->fts_path, strerror(entry->fts_errno));
        }
        if ((entry->fts_info == FTS_F || entry->fts_info == FTS_SL) &&
            fnmatch(pattern, entry->fts_name, 0) == 0) {
            add_path(&found, entry->fts_path);
        }
    }
    fts_close(walk);
    return found;
}

/* msprof cuts a long profile into op_summary_slice_N_TIME.csv. An N twice is a second export. */
static bool is_next_slice(const char *earlier, const char *path) {
    const char *name = strrchr(path, '/') + 1;
    size_t number = (size_t)(name - path) + strlen(SLICE_START);
    return strncmp(name, SLICE_START, strlen(SLICE_START)) == 0 &&
           strncmp(earlier, path, number) == 0 &&
           strtol(earlier + number, NULL, 10) != strtol(path + number, NULL, 10);
}

static void check_one_profile(const path_list *found, const char *folder) {
    if (found->count == 0) {
        stop(EXIT_USAGE,
             "%s holds no kernel_details.csv and no op_summary_*.csv; if the profile has not been "
             "exported yet, run torch_npu.profiler.profiler.analyse or msprof --export=on on it",
             folder);
    }
    int slices = 1;
    while (slices < found->count && is_next_slice(found->paths[slices - 1], found->paths[slices])) {
        slices++;
    }
    if (slices < found->count) {
        for (int i = 0; i < found->count && i < MOST_NAMED; i++) {
            complain("found %s", found->paths[i]);
        }
        stop(EXIT_USAGE,
             "%s holds %d files of more than one profile; name one, or several to add them up",
             folder, found->count);
    }
}

static void move_paths(path_list *files, path_list *found) {
    for (int i = 0; i < found->count; i++) {
        add_path(files, found->paths[i]);
    }
    free_paths(found);
}

void add_profile_files(path_list *files, char *folder) {
    /* torch_npu's folder has both, with the same rows. */
    path_list found = find_files(folder, "kernel_details.csv");
    if (found.count == 0) {
        found = find_files(folder, "op_summary*.csv");
    }
    check_one_profile(&found, folder);
    move_paths(files, &found);
}

void add_plog_files(path_list *files, char *folder) {
    path_list found = find_files(folder, "plog-*.log");
    if (found.count == 0) {
        stop(EXIT_USAGE, "%s holds no plog-*.log; name the files, or ~/ascend/log", folder);
    }
    move_paths(files, &found);
}

void add_config_file(path_list *files, char *folder) {
    tl_buffer path = {0};
    tl_putf(&path, "%s/config.json", folder);
    add_path(files, text_of(&path));
    tl_free_buffer(&path);
}

path_list list_files(char *const *words, int count, file_finder *find) {
    path_list files = {0};
    for (int i = 0; i < count; i++) {
        struct stat status;
        if (strcmp(words[i], "-") != 0 && stat(words[i], &status) == 0 && S_ISDIR(status.st_mode)) {
            find(&files, words[i]);
        } else {
            add_path(&files, words[i]);
        }
    }
    return files;
}
