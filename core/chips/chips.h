/* The facts about chips by which kernels are listed and planned. */
#ifndef CORE_CHIPS_CHIPS_H
#define CORE_CHIPS_CHIPS_H

#include <string.h>
#include <tiling/schema.h>

/* The architectures, each named after its first family. Kernels are planned by these. */
enum {
    TL_ARCH_910 = 1001,
    TL_ARCH_310P = 2002,
    TL_ARCH_910B = 2201,
    TL_ARCH_KIRIN_X90 = 3003,
    TL_ARCH_KIRIN_9030 = 3113,
    TL_ARCH_950 = 3510,
    TL_ARCH_MC62 = 5102,
};

/* The families that have kernels. A tl_support row names one of these, and matches by address. */
extern const char tl_ascend_310p[], tl_ascend_350[], tl_ascend_910[], tl_ascend_910b[];
extern const char tl_ascend_910_93[], tl_ascend_950[], tl_kirin_9030[], tl_kirin_x90[];
extern const char tl_mc62cm12a[];

static inline bool tl_is_family(const tl_platform *platform, const char *family) {
    return strcmp(platform->family, family) == 0;
}

/*
 * The bytes of UB, and again of L1, that lie past the platform's usable size. Literals are compared
 * in place, which saves a request 35 instructions over tl_is_family.
 */
static inline int64_t tl_reserved_bytes(const tl_platform *platform) {
    bool has_reserve = memcmp(platform->family, "Ascend910B", sizeof "Ascend910B") == 0 ||
                       memcmp(platform->family, "Ascend910_93", sizeof "Ascend910_93") == 0;
    return has_reserve ? 256 : 0;
}

/* One of the names above, or NULL. */
const char *tl_known_family(const tl_platform *platform);

/* Tests names and values. Only a chip that is `planned_for` needs memories of a useful size. */
bool tl_check_chip(const tl_platform *platform, bool planned_for, tl_problem *problem);

#endif
