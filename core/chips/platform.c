/* The values that a platform may have, and overrides. */
#include "core/base/nearest.h"
#include "core/base/refuse.h"
#include "core/chips/chips.h"

#define KEY(name) #name, offsetof(tl_platform, name)

/* The operators' arithmetic is safe within these limits. */
const tl_platform_key tl_platform_keys[] = {
    {KEY(vector_cores), 1, 1024, 1},
    {KEY(cube_cores), 1, 1024, 1},
    {KEY(ub_size), TL_LEAST_UB_SIZE, 16777216, TL_BLOCK_BYTES},
    {KEY(l1_size), 32768, 8388608, 1},
    {KEY(l0a_size), 16384, 1048576, 1},
    {KEY(l0b_size), 16384, 1048576, 1},
    {KEY(l0c_size), 16384, 1048576, 1},
    {0},
};

const tl_platform_key tl_fixed_platform_keys[] = {
    {KEY(l2_size), 0, INT64_C(1) << 36, 1},
    {KEY(ddr_rate), 0, 1000000, 1},
    {KEY(cube_freq), 0, 1000000, 1},
    {0},
};

int64_t tl_platform_value(const tl_platform *platform, const tl_platform_key *key) {
    return *(const int64_t *)((const char *)platform + key->offset);
}

static bool check_value(const tl_platform_key *key, int64_t value, int64_t least,
                        tl_problem *problem) {
    if (value >= least && value <= key->max && value % key->multiple == 0) {
        return true;
    }
    TL_REFUSE(problem, &tl_bad_platform, tl_at_key("platform", key->name),
              "{} is {}, but it must be from {} to {}", key->name, value, least, key->max);
    if (key->multiple > 1) {
        TL_ADD_DETAIL(problem, " and a multiple of {}", key->multiple);
    }
    return false;
}

static bool refuse_key(const char *sent, tl_problem *problem) {
    TL_REFUSE(problem, &tl_bad_platform, tl_at_key("platform", sent),
              "{} cannot be overridden; these can: ", tl_show_quoted(sent));
    tl_list_accepted(TL_NAMES_IN(tl_platform_keys, TL_UP_TO_NULL), TL_LIST_PLAIN, sent, problem);
    return false;
}

bool tl_override(tl_platform *platform, const char *key, int64_t value, tl_problem *problem) {
    problem->terse = false;
    const tl_platform_key *row = tl_platform_keys;
    while (row->name != NULL && strcmp(row->name, key) != 0) {
        row++;
    }
    if (row->name == NULL) {
        return refuse_key(key, problem);
    }
    if (!check_value(row, value, row->min, problem)) {
        return false;
    }
    if (value != tl_platform_value(platform, row)) {
        memcpy((char *)platform + row->offset, &value, sizeof value);
        platform->overridden |= 1U << (row - tl_platform_keys);
    }
    return true;
}

/* Names go into signatures, URLs and logs as they are. */
static bool check_name(const char *what, const char name[TL_MAX_NAME], tl_problem *problem) {
    static const char ALLOWED[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
                                  "0123456789_-.";
    bool ends = memchr(name, '\0', TL_MAX_NAME) != NULL;
    return (ends && name[0] != '\0' && name[strspn(name, ALLOWED)] == '\0') ||
           TL_REFUSE(problem, &tl_bad_platform, tl_at("platform"),
                     "the {} is {}, but it must be 1 to {} letters, digits, '_', '-' or '.'", what,
                     ends ? tl_show_quoted(name) : tl_show_word("too long"), TL_MAX_NAME - 1);
}

/* Kernels are listed by family and planned by arch, so the two must agree. */
static bool check_arch(const tl_platform *platform, tl_problem *problem) {
    for (int i = 0; tl_platform_at(i) != NULL; i++) {
        const tl_platform *chip = tl_platform_at(i);
        if (tl_is_family(platform, chip->family) && platform->arch != chip->arch) {
            return TL_REFUSE(problem, &tl_bad_platform, tl_at("platform"),
                             "the arch is {}, but family {} has arch {}", platform->arch,
                             chip->family, chip->arch);
        }
    }
    return (platform->arch > 0 && platform->arch <= INT32_MAX) ||
           TL_REFUSE(problem, &tl_bad_platform, tl_at("platform"),
                     "the arch is {}, but it must be from 1 to {}", platform->arch, INT32_MAX);
}

bool tl_check_chip(const tl_platform *platform, bool planned_for, tl_problem *problem) {
    if (!check_name("name", platform->name, problem) ||
        !check_name("family", platform->family, problem) || !check_arch(platform, problem)) {
        return false;
    }
    /* A chip without kernels may have small memories or none, but it has cores. */
    for (const tl_platform_key *key = tl_platform_keys; key->name != NULL; key++) {
        int64_t least = planned_for || key->min == 1 ? key->min : 0;
        if (!check_value(key, tl_platform_value(platform, key), least, problem)) {
            return false;
        }
    }
    for (const tl_platform_key *key = tl_fixed_platform_keys; key->name != NULL; key++) {
        if (!check_value(key, tl_platform_value(platform, key), key->min, problem)) {
            return false;
        }
    }
    return true;
}
