#include "proto/wire/platform_dir.h"

#include "core/kit/op.h"
#include "proto/wire/spelling.h"
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <ini.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static const char SUFFIX[] = ".ini";

typedef enum {
    NAME,
    FAMILY,
    ARCH,
    CORE_TYPES,
    AI_CORES,
    CUBE_CORES,
    VECTOR_CORES,
    UB,
    L1,
    L0A,
    L0B,
    L0C,
    L2,
    DDR_RATE,
    CUBE_FREQ,
    KEY_COUNT
} file_key;

/* Sections matter: many files have a second ub_size, under VectorCoreSpec, that tiling ignores. */
static const struct {
    const char *section, *name;
} KEYS[KEY_COUNT] = {
    [NAME] = {"version", "SoC_version"},
    [FAMILY] = {"version", "Short_SoC_version"},
    [ARCH] = {"version", "NpuArch"},
    [CORE_TYPES] = {"SoCInfo", "core_type_list"},
    [AI_CORES] = {"SoCInfo", "ai_core_cnt"},
    [CUBE_CORES] = {"SoCInfo", "cube_core_cnt"},
    [VECTOR_CORES] = {"SoCInfo", "vector_core_cnt"},
    [UB] = {"AICoreSpec", "ub_size"},
    [L1] = {"AICoreSpec", "l1_size"},
    [L0A] = {"AICoreSpec", "l0_a_size"},
    [L0B] = {"AICoreSpec", "l0_b_size"},
    [L0C] = {"AICoreSpec", "l0_c_size"},
    [L2] = {"SoCInfo", "l2_size"},
    [DDR_RATE] = {"AICoreMemoryRates", "ddr_rate"},
    [CUBE_FREQ] = {"AICoreSpec", "cube_freq"},
};

typedef struct {
    FILE *stream;
    bool has_nul;
    char values[KEY_COUNT][2 * TL_MAX_NAME]; /* empty while absent */
    bool in_section[KEY_COUNT], past_section[KEY_COUNT];
} file_values;

/* Reads a line of any length and any ending, and keeps what fits. False at the end of the file. */
static bool read_line(file_values *file, char *line, int room) {
    int length = 0;
    int byte = getc(file->stream);
    bool found = byte != EOF;
    for (; byte != EOF && byte != '\n' && byte != '\r'; byte = getc(file->stream)) {
        file->has_nul = file->has_nul || byte == '\0';
        /* The vendor has no comments after a value, but inih takes a blank and a ";" for one. */
        while (byte == ';' && length > 0 && isspace((unsigned char)line[length - 1])) {
            length--;
        }
        if (length < room - 1) {
            line[length++] = (char)byte;
        }
    }
    line[length] = '\0';
    return found;
}

/*
 * Hands inih a line in a form that it reads as the vendor does. Left to itself, it would split a
 * line of over 200 bytes, join an indented one to the last, and take "key: value" for a setting.
 */
static char *supply_line(char *line, int room, void *context) {
    file_values *file = context;
    if (!read_line(file, line, room - 1)) {
        return NULL;
    }
    const char *start = tl_skip_prefix(line, "\xEF\xBB\xBF");
    if (*start == '[') {
        for (file_key key = 0; key < KEY_COUNT; key++) {
            file->past_section[key] = file->in_section[key];
        }
    } else {
        start += strspn(start, " \t");
        start = *start != '[' && start[strcspn(start, ":=")] == '=' ? start : "";
    }
    return memmove(line, start, strlen(start) + 1);
}

/* As the vendor has it, a key's first value wins, and a section that comes again is ignored. */
static int take_value(void *context, const char *section, const char *name, const char *value) {
    file_values *file = context;
    for (file_key key = 0; key < KEY_COUNT; key++) {
        if (strcmp(section, KEYS[key].section) != 0 || file->past_section[key]) {
            continue;
        }
        file->in_section[key] = true;
        if (file->values[key][0] == '\0' && strcmp(name, KEYS[key].name) == 0) {
            snprintf(file->values[key], sizeof file->values[key], "%s", value);
        }
    }
    return 1;
}

static bool refuse_value(const file_values *file, file_key key, const char *wanted,
                         tl_problem *problem) {
    const char *value = file->values[key];
    return TL_REFUSE(problem, &tl_bad_platform, tl_at(NULL), "{} in [{}] is {}, but it must be {}",
                     KEYS[key].name, KEYS[key].section,
                     value[0] == '\0' ? tl_show_word("missing") : tl_show_quoted(value), wanted);
}

static bool read_name(const file_values *file, file_key key, char name[TL_MAX_NAME],
                      tl_problem *problem) {
    size_t length = strlen(file->values[key]);
    if (length == 0 || length >= TL_MAX_NAME) {
        return refuse_value(file, key, "a short name", problem);
    }
    memcpy(name, file->values[key], length + 1);
    return true;
}

/*
 * The vendor ignores text after the digits. So do we, unless it belongs to the number: to read
 * "196,608" as 196 or "192K" as 192 would be a guess. Returns what is wanted instead, or NULL.
 */
static const char *fault_after_digits(file_key key, const char *rest) {
    rest += strspn(rest, " \t");
    if (strcspn(rest, "0123456789") < strcspn(rest, "#;")) {
        return *rest == ',' ? "a decimal number without a comma"
                            : "a whole decimal number, with nothing between its digits";
    }
    bool is_scaled = *rest != '\0' && strchr("KMG", toupper((unsigned char)*rest)) != NULL;
    bool is_own_unit = key == CUBE_FREQ && strcasecmp(rest, "MHz") == 0;
    return is_scaled && !is_own_unit ? "a decimal number without K, M or G" : NULL;
}

static bool read_number(const file_values *file, file_key key, int64_t *number,
                        tl_problem *problem) {
    if (!isdigit((unsigned char)file->values[key][0])) {
        return refuse_value(file, key, "a decimal number", problem);
    }
    char *rest = NULL;
    *number = strtoll(file->values[key], &rest, 10);
    const char *wanted = *number == INT64_MAX ? "smaller" : fault_after_digits(key, rest);
    return wanted == NULL || refuse_value(file, key, wanted, problem);
}

static bool read_optional_number(const file_values *file, file_key key, int64_t *number,
                                 tl_problem *problem) {
    return file->values[key][0] == '\0' || read_number(file, key, number, problem);
}

/* The key behind a row of tl_platform_keys. */
static file_key source_of(const file_values *file, int row) {
    static const file_key SOURCES[] = {VECTOR_CORES, CUBE_CORES, UB, L1, L0A, L0B, L0C};
    /* Only this exact text means separate cores. Other lists name both kinds and are not split. */
    bool split = strcmp(file->values[CORE_TYPES], "CubeCore,VectorCore") == 0;
    return !split && (SOURCES[row] == VECTOR_CORES || SOURCES[row] == CUBE_CORES) ? AI_CORES
                                                                                  : SOURCES[row];
}

static bool read_platform(const file_values *file, tl_platform *platform, tl_problem *problem) {
    if (!read_name(file, NAME, platform->name, problem) ||
        !read_name(file, FAMILY, platform->family, problem) ||
        !read_number(file, ARCH, &platform->arch, problem)) {
        return false;
    }
    /* The vendor would take quotes or a comment for part of the list, and count other cores. */
    const char *core_types = file->values[CORE_TYPES];
    if (*core_types == '\0' || strpbrk(core_types, "\"';#") != NULL) {
        return refuse_value(file, CORE_TYPES, "a list of core types, without quotes or a comment",
                            problem);
    }
    for (int row = 0; tl_platform_keys[row].name != NULL; row++) {
        void *member = (char *)platform + tl_platform_keys[row].offset;
        if (!read_number(file, source_of(file, row), member, problem)) {
            return false;
        }
    }
    platform->ub_size -= tl_reserved_bytes(platform);
    platform->l1_size -= tl_reserved_bytes(platform);
    return read_optional_number(file, L2, &platform->l2_size, problem) &&
           read_optional_number(file, DDR_RATE, &platform->ddr_rate, problem) &&
           read_optional_number(file, CUBE_FREQ, &platform->cube_freq, problem);
}

/* The core refuses a usable value. Whoever edits the file needs the line that it came from. */
static bool name_source(const file_values *file, tl_problem *problem) {
    for (int row = 0; tl_platform_keys[row].name != NULL; row++) {
        if (strcmp(tl_skip_prefix(problem->pointer, "/platform/"), tl_platform_keys[row].name) ==
            0) {
            file_key key = source_of(file, row);
            TL_ADD_DETAIL(problem, "; it comes from {} in [{}], which is {}", KEYS[key].name,
                          KEYS[key].section, tl_show_quoted(file->values[key]));
        }
    }
    return false;
}

static bool add_chip(const file_values *file, const char *stem, tl_catalog *catalog,
                     tl_problem *problem) {
    tl_platform platform = {0};
    if (file->has_nul) {
        return TL_REFUSE(problem, &tl_bad_platform, tl_at(NULL),
                         "it has NUL bytes, as UTF-16 does; save it as UTF-8");
    }
    if (!read_platform(file, &platform, problem)) {
        return false;
    }
    if (strcasecmp(platform.name, stem) != 0) {
        return refuse_value(file, NAME, "the file's name without .ini", problem);
    }
    return tl_add_chip(catalog, &platform, problem) || name_source(file, problem);
}

/* Returns 0 or an errno. */
static int parse_file(const char *path, file_values *file) {
    file->stream = fopen(path, "rbe");
    if (file->stream == NULL) {
        return errno;
    }
    /* A positive result is only the number of a malformed line, which the vendor skips too. */
    bool read = ini_parse_stream(supply_line, file, take_value, file) >= 0 && !ferror(file->stream);
    int error = read ? 0 : errno;
    fclose(file->stream);
    return error;
}

typedef struct {
    tl_catalog *catalog;
    const char *directory;
    tl_line_logger *log;
    const char *last_name; /* of the .ini file before this one */
    int files, loaded;
} directory_load;

/* Of two files whose names differ only in letter case, we cannot tell which is meant. */
static bool check_unique(const directory_load *load, const char *name, tl_problem *problem) {
    return strcasecmp(load->last_name, name) != 0 ||
           TL_REFUSE(problem, &tl_bad_platform, tl_at(NULL), "{} is for the same chip; remove one",
                     tl_show_quoted(load->last_name));
}

/* False if the file cannot be read. */
static bool load_file(directory_load *load, const char *name) {
    char path[PATH_MAX + NAME_MAX + 2];
    snprintf(path, sizeof path, "%s/%s", load->directory, name);
    const char *suffix = strrchr(name, '.');
    if (suffix == NULL || strcasecmp(suffix, SUFFIX) != 0) {
        load->log(TL_ARGS("{}: skipped: its name does not end in {}", path, SUFFIX));
        return true;
    }
    char stem[NAME_MAX + 1];
    snprintf(stem, sizeof stem, "%.*s", (int)(suffix - name), name);
    file_values file = {0};
    tl_problem problem = {0};
    int error = parse_file(path, &file);
    if (error == 0 && check_unique(load, name, &problem) &&
        add_chip(&file, stem, load->catalog, &problem)) {
        load->loaded++;
    } else if (error == 0) {
        load->log(TL_ARGS("{}: not loaded, so its chip is refused: {}", path, problem.detail));
        error = tl_withdraw_chip(load->catalog, stem, problem.detail) ? 0 : ENOMEM;
    }
    if (error != 0) {
        load->log(TL_ARGS("cannot read {}: {}", path, strerror(error)));
    }
    load->files++;
    load->last_name = name;
    return error == 0;
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

static int compare_names(const struct dirent **a, const struct dirent **b) {
    return strcasecmp((*a)->d_name, (*b)->d_name);
}

bool tl_load_platform_dir(tl_catalog *catalog, const char *path, tl_line_logger *log) {
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_visible, compare_names);
    if (count < 0) {
        log(TL_ARGS("cannot read --platform-dir {}: {}", path, strerror(errno)));
        return false;
    }
    directory_load load = {.catalog = catalog, .directory = path, .log = log, .last_name = ""};
    bool readable = true;
    for (int i = 0; i < count && readable; i++) {
        readable = load_file(&load, entries[i]->d_name);
    }
    for (int i = 0; i < count; i++) {
        free(entries[i]);
    }
    free(entries);
    if (readable) {
        log(TL_ARGS("loaded {} of {} from {}", load.loaded, tl_show_count(load.files, ".ini file"),
                    path));
    }
    return readable;
}
