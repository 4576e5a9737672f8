/* The built-in chips: the usable values of the vendor's platform files. */
#include "core/chips/chips.h"

#include "core/base/arith.h"
#include <stdlib.h>

/* clang-format off */
/* The rest of the arguments are a core's UB, L1, L0A, L0B and L0C. */
#define CHIP(name, family, arch, vector_cores, cube_cores, l2_mib, ddr_rate, cube_freq, ...)       \
    {name, family, arch, vector_cores, cube_cores, __VA_ARGS__, 0, (int64_t)(l2_mib) << 20,        \
     ddr_rate, cube_freq}

#define CORE_310B 253952, 1048576, 65536, 65536, 131072
#define CORE_910 262144, 1048576, 65536, 65536, 262144
#define CORE_910B 196352, 524032, 65536, 65536, 131072
#define CORE_950 253952, 524288, 65536, 65536, 262144

/* In strcmp order. */
static const tl_platform CHIPS[] = {
    CHIP("Ascend031", "Ascend031", 3004, 1, 1, 4, 17, 330, 30720, 65536, 8192, 8192, 16384),
    CHIP("Ascend035", "Ascend035", 3505, 1, 1, 0, 0, 150, 32768, 0, 0, 0, 0),
    CHIP("Ascend035A", "Ascend035", 3505, 1, 1, 0, 0, 200, 131072, 0, 0, 0, 0),
    CHIP("Ascend035B", "Ascend035", 3505, 1, 1, 0, 0, 200, 262144, 0, 0, 0, 0),
    CHIP("Ascend310B1", "Ascend310B", 3002, 1, 1, 4, 17, 1224, CORE_310B),
    CHIP("Ascend310B2", "Ascend310B", 3002, 1, 1, 4, 17, 1224, CORE_310B),
    CHIP("Ascend310B3", "Ascend310B", 3002, 1, 1, 4, 17, 1224, CORE_310B),
    CHIP("Ascend310B4", "Ascend310B", 3002, 1, 1, 4, 8, 500, CORE_310B),
    CHIP("Ascend310P1", "Ascend310P", 2002, 10, 10, 16, 17, 1060, CORE_910),
    CHIP("Ascend310P3", "Ascend310P", 2002, 8, 8, 16, 17, 1060, CORE_910),
    CHIP("Ascend310P5", "Ascend310P", 2002, 8, 8, 16, 17, 800, CORE_910),
    CHIP("Ascend310P7", "Ascend310P", 2002, 8, 8, 16, 17, 550, CORE_910),
    CHIP("Ascend350_354f", "Ascend350", 3510, 28, 14, 56, 27, 1650, CORE_950),
    CHIP("Ascend350_355e", "Ascend350", 3510, 32, 16, 64, 31, 1650, CORE_950),
    CHIP("Ascend910A", "Ascend910", 1001, 32, 32, 32, 32, 1000, CORE_910),
    CHIP("Ascend910B", "Ascend910", 1001, 30, 30, 32, 32, 900, CORE_910),
    CHIP("Ascend910B1", "Ascend910B", 2201, 48, 24, 192, 32, 1850, CORE_910B),
    CHIP("Ascend910B2", "Ascend910B", 2201, 48, 24, 192, 32, 1800, CORE_910B),
    CHIP("Ascend910B2C", "Ascend910B", 2201, 48, 24, 192, 32, 1800, CORE_910B),
    CHIP("Ascend910B3", "Ascend910B", 2201, 40, 20, 192, 32, 1800, CORE_910B),
    CHIP("Ascend910B4", "Ascend910B", 2201, 40, 20, 96, 32, 1500, CORE_910B),
    CHIP("Ascend910B4-1", "Ascend910B", 2201, 40, 20, 168, 32, 1500, CORE_910B),
    CHIP("Ascend910PremiumA", "Ascend910", 1001, 32, 32, 32, 32, 1220, CORE_910),
    CHIP("Ascend910ProA", "Ascend910", 1001, 32, 32, 32, 32, 1100, CORE_910),
    CHIP("Ascend910ProB", "Ascend910", 1001, 30, 30, 32, 32, 1150, CORE_910),
    CHIP("Ascend910_9362", "Ascend910_93", 2201, 40, 20, 168, 32, 1500, CORE_910B),
    CHIP("Ascend910_9363", "Ascend910_93", 2201, 40, 20, 168, 32, 1500, CORE_910B),
    CHIP("Ascend910_9372", "Ascend910_93", 2201, 40, 20, 192, 32, 1800, CORE_910B),
    CHIP("Ascend910_9381", "Ascend910_93", 2201, 48, 24, 192, 32, 1800, CORE_910B),
    CHIP("Ascend910_9382", "Ascend910_93", 2201, 48, 24, 192, 32, 1800, CORE_910B),
    CHIP("Ascend910_9391", "Ascend910_93", 2201, 48, 24, 192, 32, 1850, CORE_910B),
    CHIP("Ascend910_9392", "Ascend910_93", 2201, 48, 24, 192, 32, 1850, CORE_910B),
    CHIP("Ascend950DT_950x", "Ascend950", 3510, 16, 8, 32, 19, 1650, CORE_950),
    CHIP("Ascend950DT_950y", "Ascend950", 3510, 16, 8, 32, 14, 1650, CORE_950),
    CHIP("Ascend950DT_9571", "Ascend950", 3510, 56, 28, 128, 80, 1650, CORE_950),
    CHIP("Ascend950DT_9572", "Ascend950", 3510, 56, 28, 128, 80, 1650, CORE_950),
    CHIP("Ascend950DT_9573", "Ascend950", 3510, 56, 28, 112, 70, 1650, CORE_950),
    CHIP("Ascend950DT_9574", "Ascend950", 3510, 56, 28, 112, 70, 1650, CORE_950),
    CHIP("Ascend950DT_9575", "Ascend950", 3510, 56, 28, 128, 61, 1650, CORE_950),
    CHIP("Ascend950DT_9576", "Ascend950", 3510, 56, 28, 128, 61, 1650, CORE_950),
    CHIP("Ascend950DT_9577", "Ascend950", 3510, 56, 28, 112, 54, 1650, CORE_950),
    CHIP("Ascend950DT_9578", "Ascend950", 3510, 56, 28, 112, 54, 1650, CORE_950),
    CHIP("Ascend950DT_9581", "Ascend950", 3510, 64, 32, 128, 80, 1650, CORE_950),
    CHIP("Ascend950DT_9581x", "Ascend950", 3510, 64, 32, 128, 80, 1650, CORE_950),
    CHIP("Ascend950DT_9582", "Ascend950", 3510, 64, 32, 128, 80, 1650, CORE_950),
    CHIP("Ascend950DT_9582x", "Ascend950", 3510, 64, 32, 128, 80, 1650, CORE_950),
    CHIP("Ascend950DT_9583", "Ascend950", 3510, 64, 32, 112, 70, 1650, CORE_950),
    CHIP("Ascend950DT_9584", "Ascend950", 3510, 64, 32, 112, 70, 1650, CORE_950),
    CHIP("Ascend950DT_9585", "Ascend950", 3510, 64, 32, 128, 61, 1650, CORE_950),
    CHIP("Ascend950DT_9586", "Ascend950", 3510, 64, 32, 128, 61, 1650, CORE_950),
    CHIP("Ascend950DT_9587", "Ascend950", 3510, 64, 32, 112, 54, 1650, CORE_950),
    CHIP("Ascend950DT_9588", "Ascend950", 3510, 64, 32, 112, 54, 1650, CORE_950),
    CHIP("Ascend950DT_9591", "Ascend950", 3510, 72, 36, 128, 80, 1800, CORE_950),
    CHIP("Ascend950DT_9592", "Ascend950", 3510, 72, 36, 128, 80, 1800, CORE_950),
    CHIP("Ascend950DT_9595", "Ascend950", 3510, 72, 36, 128, 61, 1800, CORE_950),
    CHIP("Ascend950DT_9596", "Ascend950", 3510, 72, 36, 128, 61, 1800, CORE_950),
    CHIP("Ascend950DT_95A1", "Ascend950", 3510, 72, 36, 128, 80, 1800, CORE_950),
    CHIP("Ascend950DT_95A2", "Ascend950", 3510, 72, 36, 128, 80, 1800, CORE_950),
    CHIP("Ascend950PR_950z", "Ascend950", 3510, 8, 4, 16, 4, 1650, CORE_950),
    CHIP("Ascend950PR_9579", "Ascend950", 3510, 56, 28, 128, 31, 1650, CORE_950),
    CHIP("Ascend950PR_957b", "Ascend950", 3510, 56, 28, 112, 27, 1650, CORE_950),
    CHIP("Ascend950PR_957bx", "Ascend950", 3510, 56, 28, 112, 27, 1650, CORE_950),
    CHIP("Ascend950PR_957c", "Ascend950", 3510, 56, 28, 112, 27, 1650, CORE_950),
    CHIP("Ascend950PR_957d", "Ascend950", 3510, 56, 28, 96, 23, 1650, CORE_950),
    CHIP("Ascend950PR_9589", "Ascend950", 3510, 64, 32, 128, 31, 1650, CORE_950),
    CHIP("Ascend950PR_958b", "Ascend950", 3510, 64, 32, 112, 27, 1650, CORE_950),
    CHIP("Ascend950PR_9599", "Ascend950", 3510, 72, 36, 128, 31, 1800, CORE_950),
    CHIP("Kirin9030", "Kirin9030", 3113, 1, 1, 0, 0, 0, 131072, 524288, 32768, 32768, 65536),
    CHIP("KirinDev0000", "KirinDev0000", 5101, 4, 4, 0, 0, 0, 131072, 1572864, 0, 131072, 0),
    CHIP("KirinDev0001", "KirinDev0001", 5161, 5, 5, 0, 0, 0, 131072, 1310720, 0, 65536, 0),
    CHIP("KirinDev0002", "KirinDev0002", 5165, 1, 1, 0, 0, 0, 131072, 393216, 0, 16384, 0),
    CHIP("KirinDev0003", "KirinDev0003", 5163, 5, 5, 0, 0, 0, 131072, 1048576, 0, 65536, 0),
    CHIP("KirinX90", "KirinX90", 3003, 1, 1, 0, 0, 0, 131072, 1048576, 65536, 65536, 131072),
    CHIP("MC62CM12AA", "MC62CM12A", 5102, 16, 16, 32, 31, 1400, 253952, 1048576, 65536, 65536, 262144),
};
/* clang-format on */

const tl_platform *tl_platform_at(int index) {
    return index >= 0 && index < TL_COUNT(CHIPS) ? &CHIPS[index] : NULL;
}

static int compare_name(const void *name, const void *chip) {
    return strcmp(name, ((const tl_platform *)chip)->name);
}

const tl_platform *tl_find_platform(const char *name) {
    return name == NULL ? NULL
                        : bsearch(name, CHIPS, TL_COUNT(CHIPS), sizeof CHIPS[0], compare_name);
}

const char tl_ascend_310p[] = "Ascend310P";
const char tl_ascend_350[] = "Ascend350";
const char tl_ascend_910[] = "Ascend910";
const char tl_ascend_910b[] = "Ascend910B";
const char tl_ascend_910_93[] = "Ascend910_93";
const char tl_ascend_950[] = "Ascend950";
const char tl_kirin_9030[] = "Kirin9030";
const char tl_kirin_x90[] = "KirinX90";
const char tl_mc62cm12a[] = "MC62CM12A";

const char *tl_known_family(const tl_platform *platform) {
    static const char *const FAMILIES[] = {tl_ascend_310p, tl_ascend_350,    tl_ascend_910,
                                           tl_ascend_910b, tl_ascend_910_93, tl_ascend_950,
                                           tl_kirin_9030,  tl_kirin_x90,     tl_mc62cm12a};
    for (int i = 0; i < TL_COUNT(FAMILIES); i++) {
        if (tl_is_family(platform, FAMILIES[i])) {
            return FAMILIES[i];
        }
    }
    return NULL;
}
