/* The choice of the tile. */
#include "gemm.h"

enum { MOST_TILE_SUMS = 32768, MANY_ROUNDS = 5 };

static const qbmm_size USUAL_TILE = {128, 256};

/* Each list ends with 0. */
static const int64_t SIDES[] = {64, 80, 96, 128, 192, 256, 320, 384, 512, 0};
static const int64_t NZ_WIDTHS[] = {64, 96, 128, 160, 192, 256, 320, 384, 512, 0};
static const int64_t PLAIN_WIDTHS[] = {128, 256, 512, 1024, 0};

static qbmm_grid grid_for(const qbmm_gemm *gemm, qbmm_size tile) {
    return qbmm_grid_of(qbmm_whole(gemm), tile, gemm->cores);
}

qbmm_aim tl_qbmm_aim(const qbmm_gemm *gemm) {
    if (qbmm_is_decode(gemm)) {
        return QBMM_FOR_DECODE;
    }
    qbmm_size turned = {USUAL_TILE.n, USUAL_TILE.m};
    int64_t fewest = tl_min(grid_for(gemm, USUAL_TILE).tiles, grid_for(gemm, turned).tiles);
    bool too_few = !qbmm_x2_is_plain(gemm) && gemm->k >= 512 && fewest <= gemm->cores / 2;
    return too_few ? QBMM_TO_OCCUPY_CORES : QBMM_TO_LOAD_LEAST;
}

/* One round if that can be, and then a rounder width if it keeps 80% of the cores busy. */
static int64_t decode_width(const qbmm_gemm *gemm) {
    int64_t share = qbmm_columns_per_core(gemm);
    if (share < 64 || share > qbmm_widest_tile(gemm)) {
        return share < 64 ? 64 : 256;
    }
    for (int64_t width = 256; width <= 512 && gemm->m > 16; width *= 2) {
        int64_t busy = tl_ceil_div(gemm->n, width);
        if (4 * gemm->cores <= 5 * busy && busy <= gemm->cores) {
            return width;
        }
    }
    return share;
}

static bool occupies_more(const qbmm_gemm *gemm, const qbmm_grid *grid, const qbmm_grid *best) {
    return grid->tiles <= gemm->cores &&
           (grid->tiles > best->tiles ||
            (grid->tiles == best->tiles && grid->tile.n > best->tile.n));
}

/* The rows of x1 and columns of x2 that are read, counting repeats. */
static int64_t load_of(const qbmm_grid *grid) {
    return grid->area.m * grid->count.n + grid->area.n * grid->count.m;
}

static bool starts_much_sooner(const qbmm_gemm *gemm, const qbmm_grid *grid,
                               const qbmm_grid *best) {
    if (!gemm->uses_vectors && gemm->n >= gemm->k) {
        return false;
    }
    qbmm_clashes own = tl_qbmm_clashes(grid, tl_qbmm_natural_order(grid));
    int64_t clash = qbmm_worst_clash(own);
    if (clash > (gemm->uses_vectors ? 8 : 6)) {
        return false;
    }
    qbmm_clashes rival = tl_qbmm_clashes(best, tl_qbmm_natural_order(best));
    double weight = gemm->uses_vectors ? 0.75 : 0.85;
    double penalty = weight * (double)clash / (double)qbmm_worst_clash(rival);
    return clash / 2 <= qbmm_worst_clash(rival) &&
           (double)rival.first_load / (penalty > 1.3 ? penalty : 1.3) >= (double)own.first_load;
}

/* Between two grids that load about as much. */
static bool computes_better(const qbmm_gemm *gemm, const qbmm_grid *grid, const qbmm_grid *best) {
    int64_t sums = grid->tile.m * grid->tile.n;
    int64_t best_sums = best->tile.m * best->tile.n;
    int64_t work = sums * grid->rounds;
    int64_t best_work = best_sums * best->rounds;
    if (10 * work < 9 * best_work || work > best_work) {
        return work < best_work;
    }
    int64_t edges = grid->tile.m + grid->tile.n;
    int64_t best_edges = best->tile.m + best->tile.n;
    if (grid->rounds >= MANY_ROUNDS && sums * best_edges > best_sums * edges) {
        return true; /* more arithmetic for each byte that is loaded */
    }
    bool nearly_square = 10 * tl_max(gemm->m - gemm->n, gemm->n - gemm->m) < gemm->n;
    return edges == best_edges &&
           ((grid->tile.m < grid->tile.n && nearly_square) || starts_much_sooner(gemm, grid, best));
}

/* `floor` lags behind the least load: the vendor does not lower it for a clear winner. */
static bool loads_better(const qbmm_gemm *gemm, const qbmm_grid *grid, const qbmm_grid *best,
                         int64_t *floor) {
    qbmm_size tile = grid->tile;
    int64_t load = load_of(grid);
    if ((tile.m == best->tile.m && tile.n == best->tile.n) || 9 * load > 10 * *floor) {
        return false;
    }
    bool is_large = grid->rounds >= MANY_ROUNDS && tile.m >= 128 && tile.n >= 128;
    if (10 * load < 9 * *floor || (is_large && 20 * load < 19 * load_of(best))) {
        return true;
    }
    bool is_lower = load < *floor;
    *floor = tl_min(*floor, load);
    bool has_long_loads = qbmm_x2_is_plain(gemm) && (tile.n == 256 || (tile.n == 512 && is_lower));
    return has_long_loads || computes_better(gemm, grid, best);
}

static const int64_t *widths_of(const qbmm_gemm *gemm) {
    if (gemm->x2_is_transposed) {
        return SIDES;
    }
    return gemm->x2_is_nz ? NZ_WIDTHS : PLAIN_WIDTHS;
}

static bool needs_long_k(int64_t width) {
    return width == 160 || width == 192 || width == 320;
}

static bool fits(const qbmm_gemm *gemm, qbmm_size tile) {
    bool any_width = gemm->uses_vectors && !gemm->early_bias;
    return tile.m * tile.n <= MOST_TILE_SUMS && (any_width || tile.n <= qbmm_widest_tile(gemm));
}

static qbmm_size clip(qbmm_size tile, qbmm_size largest) {
    return (qbmm_size){tl_min(tile.m, largest.m), tl_min(tile.n, largest.n)};
}

qbmm_grid tl_qbmm_choose_grid(const qbmm_gemm *gemm) {
    qbmm_aim aim = tl_qbmm_aim(gemm);
    qbmm_size largest = {tl_round_up(gemm->m, 16),
                         tl_round_up(gemm->n, gemm->x2_is_transposed ? 16 : 32)};
    if (aim == QBMM_FOR_DECODE) {
        return grid_for(gemm, (qbmm_size){largest.m, decode_width(gemm)});
    }
    qbmm_grid best = grid_for(gemm, clip(USUAL_TILE, largest));
    int64_t floor = load_of(&best);
    for (const int64_t *height = SIDES; *height != 0; height++) {
        for (const int64_t *width = widths_of(gemm); *width != 0; width++) {
            qbmm_size tile = clip((qbmm_size){*height, *width}, largest);
            if (!fits(gemm, tile)) {
                break;
            }
            if (gemm->k <= 2048 && needs_long_k(*width)) {
                continue;
            }
            qbmm_grid grid = grid_for(gemm, tile);
            if (aim == QBMM_TO_OCCUPY_CORES ? occupies_more(gemm, &grid, &best)
                                            : loads_better(gemm, &grid, &best, &floor)) {
                best = grid;
            }
        }
        if (*height >= gemm->m) {
            break;
        }
    }
    return best;
}
