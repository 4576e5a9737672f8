/*
 * A task is one tile high, and by default one tile wide. A wider one reuses its rows of x. The
 * vendor widens tasks in three cases, of which a later one overrides an earlier.
 */
#include "grouped.h"

enum { WIDEST_FOR_FEW_ROWS = 1024, WIDE_N = 2048 };

/* ---- Few rows, as in decoding ---- */

static bool has_few_rows(const gmm_problem *gmm) {
    return gmm->dequantises && gmm->nz && gmm->m <= 32 * gmm->groups &&
           (!gmm->transposed || gmm->n >= WIDE_N);
}

static int64_t tasks_in_last_round(const gmm_problem *gmm, int64_t width, int64_t cores) {
    return gmm->groups * tl_ceil_div(gmm->n, width) % cores;
}

/* The width that fills the last round best. For one tile, a full round counts as the worst. */
static int64_t width_for_few_rows(const gmm_problem *gmm, int64_t tile_width, int64_t cores) {
    if (gmm->groups * tl_ceil_div(gmm->n, tile_width) <= cores) {
        return tile_width;
    }
    if (gmm->n >= WIDE_N) {
        return WIDEST_FOR_FEW_ROWS;
    }
    int64_t best = tile_width;
    for (int64_t width = WIDEST_FOR_FEW_ROWS; width > tile_width; width -= tile_width) {
        int64_t last = tasks_in_last_round(gmm, width, cores);
        int64_t best_last = tasks_in_last_round(gmm, best, cores);
        if (last == 0) {
            return width;
        }
        if (last > best_last || (last == best_last && gmm->n % width == 0)) {
            best = width;
        }
    }
    return best;
}

/* ---- One tuned shape with a short K ---- */

static bool has_short_k(const gmm_problem *gmm) {
    return !gmm->quantised && !gmm->nz && !gmm->transposed && gmm->n == 2560 && gmm->k >= 320 &&
           gmm->k <= 384 && gmm->m > 2048 && gmm->m >= 256 * gmm->groups;
}

static void widen_for_short_k(const gmm_problem *gmm, gmm_tiling *tiling) {
    tl_cube_tiling *cube = &tiling->mmTilingData;
    tiling->gmmBaseParams.singleN = (uint32_t)(gmm->n / 2);
    cube->iterateOrder = 1;
    cube->stepKa = (int32_t)tl_ceil_div(gmm->k, cube->baseK);
    cube->stepKb = cube->stepKa / 2;
    cube->depthA1 = 2 * cube->stepKa;
    cube->depthB1 = 2 * cube->stepKb;
}

/* ---- A hint at the size of a group ---- */

/* The widest that is whole tiles, or all of N, and keeps 95% of the cores busy. Else one tile. */
static int64_t width_for_hint(const gmm_problem *gmm, const tl_cube_tiling *cube) {
    int64_t cores = cube->usedCoreNum;
    int64_t rows = gmm->groups * tl_ceil_div(gmm->expected_rows, cube->baseM);
    if (gmm->n < cube->baseN || rows * tl_ceil_div(gmm->n, cube->baseN) <= cores) {
        return cube->baseN;
    }
    for (int64_t pieces = 1; pieces <= cores; pieces++) {
        int64_t width = tl_ceil_div(gmm->n, pieces);
        int64_t tasks = rows * tl_ceil_div(gmm->n, width);
        if ((width == gmm->n || width % cube->baseN == 0) &&
            20 * tasks >= 19 * tl_round_up(tasks, cores)) {
            return width;
        }
    }
    return cube->baseN;
}

/* Keeps a task's rows of x in L1 over all of K, if need be in a tile just above the hint. */
static void keep_rows_in_l1(const gmm_problem *gmm, int64_t l1_size, tl_cube_tiling *cube) {
    int64_t k_tiles = tl_ceil_div(gmm->k, cube->baseK);
    int64_t room = l1_size - (int64_t)GMM_TILE_ROW_BYTES * cube->depthB1 * cube->baseN -
                   (gmm->bias_dtype != TL_ABSENT ? 2048 : 0);
    int64_t height = cube->baseM;
    if (GMM_TILE_ROW_BYTES * k_tiles * height >= room) {
        height = tl_min(height, tl_round_up(gmm->expected_rows, 16) + 16);
    }
    if (GMM_TILE_ROW_BYTES * k_tiles * height < room) {
        cube->baseM = (int32_t)height;
        cube->stepKa = cube->depthA1 = (int32_t)k_tiles;
    }
}

void tl_gmm_widen_tasks(const gmm_problem *gmm, const gmm_info *info, bool fixed_axis,
                        gmm_tiling *tiling) {
    tl_cube_tiling *cube = &tiling->mmTilingData;
    if (!fixed_axis && has_few_rows(gmm)) {
        tiling->gmmBaseParams.singleN =
            (uint32_t)width_for_few_rows(gmm, cube->baseN, info->cube_cores);
    }
    if (has_short_k(gmm)) {
        widen_for_short_k(gmm, tiling);
    }
    int64_t width = gmm->nz && gmm->expected_rows > 0 ? width_for_hint(gmm, cube) : cube->baseN;
    if (width != cube->baseN) {
        tiling->gmmBaseParams.singleN = (uint32_t)width;
        keep_rows_in_l1(gmm, info->chip.l1_size, cube);
    }
}
