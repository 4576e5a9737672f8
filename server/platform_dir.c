/* --platform-dir: from the vendor's .ini files to the usable values of their chips. */
#include "core/refuse.h"
#include "proto/spelling.h"
#include "server/log.h"
#include "server/service.h"
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <ini.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static const char SUFFIX[] = ".ini";

/* What the kernel library keeps for messages between cube and vector cores, in two families. */
enum { MESSAGE_RESERVE = 256 };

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
};

typedef struct {
    char values[KEY_COUNT][2 * TL_MAX_NAME]; /* empty while absent */
    bool in_section[KEY_COUNT], past_section[KEY_COUNT];
} file_values;

/* As in the vendor's reader, a key's first value wins, and a section that comes again is ignored.
 */
static int take_value(void *context, const char *section, const char *name, const char *value) {
    file_values *file = context;
    for (file_key key = 0; key < KEY_COUNT; key++) {
        bool inside = strcmp(section, KEYS[key].section) == 0;
        file->past_section[key] = file->past_section[key] || (file->in_section[key] && !inside);
        file->in_section[key] = inside;
        if (inside && !file->past_section[key] && file->values[key][0] == '\0' &&
            strcmp(name, KEYS[key].name) == 0) {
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

/* Text after the digits is ignored, as the vendor ignores it. */
static bool read_number(const file_values *file, file_key key, int64_t *number,
                        tl_problem *problem) {
    if (!isdigit((unsigned char)file->values[key][0])) {
        return refuse_value(file, key, "a decimal number", problem);
    }
    *number = strtoll(file->values[key], NULL, 10);
    return true;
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
    if (file->values[CORE_TYPES][0] == '\0') {
        return refuse_value(file, CORE_TYPES, "a list of core types", problem);
    }
    for (int row = 0; tl_platform_keys[row].name != NULL; row++) {
        void *member = (char *)platform + tl_platform_keys[row].offset;
        if (!read_number(file, source_of(file, row), member, problem)) {
            return false;
        }
    }
    if (strcmp(platform->family, "Ascend910B") == 0 ||
        strcmp(platform->family, "Ascend910_93") == 0) {
        platform->ub_size -= MESSAGE_RESERVE;
        platform->l1_size -= MESSAGE_RESERVE;
    }
    return true;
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

static size_t stem_length(const char *file_name) {
    return strlen(file_name) - strlen(SUFFIX);
}

static bool add_chip(const file_values *file, const char *file_name, tl_catalog *catalog,
                     tl_problem *problem) {
    tl_platform platform = {0};
    if (!read_platform(file, &platform, problem)) {
        return false;
    }
    if (strlen(platform.name) != stem_length(file_name) ||
        memcmp(platform.name, file_name, stem_length(file_name)) != 0) {
        return refuse_value(file, NAME, "the file's name without .ini", problem);
    }
    return tl_add_chip(catalog, &platform, problem) || name_source(file, problem);
}

static bool parse_file(const char *path, file_values *values) {
    FILE *file = fopen(path, "rbe");
    if (file == NULL) {
        return FAIL("cannot read {}: {}", path, strerror(errno));
    }
    /* A positive result only counts lines without "=", which the vendor skips too. */
    bool read = ini_parse_file(file, take_value, values) >= 0 && !ferror(file);
    int error = errno;
    fclose(file);
    return read || FAIL("cannot read {}: {}", path, strerror(error));
}

/* False only if the file cannot be read. One with bad values is reported and left out. */
static bool load_file(const char *directory, const char *file_name, tl_catalog *catalog,
                      int *loaded) {
    char path[PATH_MAX + NAME_MAX + 2];
    snprintf(path, sizeof path, "%s/%s", directory, file_name);
    file_values values = {0};
    tl_problem problem = {0};
    if (!parse_file(path, &values)) {
        return false;
    }
    if (add_chip(&values, file_name, catalog, &problem)) {
        ++*loaded;
    } else {
        LOG("{}: not loaded: {}", path, problem.detail);
    }
    return true;
}

static int is_platform_file(const struct dirent *entry) {
    const char *name = entry->d_name;
    return name[0] != '.' && strlen(name) > strlen(SUFFIX) &&
           strcmp(name + stem_length(name), SUFFIX) == 0;
}

bool load_platform_dir(const char *path, tl_catalog *catalog) {
    /* Debian's inih takes these at run time. The vendor's files have lines of up to 784 bytes. */
    ini_use_stack = false;
    ini_allow_realloc = true;
    ini_max_line = 1 << 20;
    ini_allow_multiline = false;
    ini_allow_inline_comments = false;

    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_platform_file, alphasort);
    if (count < 0) {
        return FAIL("cannot read --platform-dir {}: {}", path, strerror(errno));
    }
    bool readable = true;
    int loaded = 0;
    for (int i = 0; i < count; i++) {
        readable = readable && load_file(path, entries[i]->d_name, catalog, &loaded);
        free(entries[i]);
    }
    free(entries);
    if (readable) {
        LOG("loaded {} of {} from {}", loaded, tl_show_count(count, ".ini file"), path);
    }
    return readable;
}
