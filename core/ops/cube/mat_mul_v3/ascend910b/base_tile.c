/* The base tile: the standard one, which fills L0C, or a smaller one that keeps more cores busy. */
#include "plan.h"

enum { SHORT_SIDE = 128, LONG_SIDE = 256, STANDARD_DEPTH_BYTES = 128 };

/* The largest sides of a tile to try, and its depth in bytes. */
typedef struct {
    int64_t m, n, depth_bytes;
} tile_limits;

enum { TRIALS = 3 };

static bool prefers_tall_tile(const mmv3_gemm *gemm) {
    if (gemm->transposes == MMV3_NEITHER || gemm->transposes == MMV3_BOTH || gemm->b_is_nz) {
        return gemm->transposes == MMV3_BOTH;
    }
    if (tl_min(gemm->m, gemm->n) < gemm->chip.cube_cores / 2 * LONG_SIDE) {
        return gemm->m > gemm->n;
    }
    /* Each row of tiles loads all of b, and each column all of a. */
    return tl_ceil_div(gemm->m, LONG_SIDE) * gemm->n + tl_ceil_div(gemm->n, SHORT_SIDE) * gemm->m <
           tl_ceil_div(gemm->m, SHORT_SIDE) * gemm->n + tl_ceil_div(gemm->n, LONG_SIDE) * gemm->m;
}

static mmv3_tile standard_tile(const mmv3_gemm *gemm, bool tall) {
    return (mmv3_tile){tall ? LONG_SIDE : SHORT_SIDE, tall ? SHORT_SIDE : LONG_SIDE,
                       mmv3_elements(gemm, STANDARD_DEPTH_BYTES)};
}

/* The vendor pads y for the wide tile, even when it counts tall ones. */
static bool occupies_all_cores(const mmv3_gemm *gemm, mmv3_tile tile) {
    int64_t tiles =
        tl_round_up(gemm->m, SHORT_SIDE) / tile.m * (tl_round_up(gemm->n, LONG_SIDE) / tile.n);
    return tl_min(gemm->m, gemm->n) >= LONG_SIDE && tiles >= gemm->chip.cube_cores;
}

/* Cuts one side of y over the cores that the tiles of the other side leave. */
static int64_t slice(const mmv3_gemm *gemm, int64_t length, int64_t other_tiles, int64_t longest) {
    assert(other_tiles > 0);
    int64_t cores = tl_max(gemm->chip.cube_cores / other_tiles, 1);
    return tl_min(mmv3_whole_fractals(tl_max(length / cores, 1)), longest);
}

/* Slices the side that has more tiles of the largest size, and trims both to y. */
static mmv3_tile shrink(const mmv3_gemm *gemm, mmv3_tile tile, int64_t tallest, int64_t widest) {
    int64_t rows = tl_ceil_div(gemm->m, tallest);
    int64_t columns = tl_ceil_div(gemm->n, widest);
    if (rows < columns) {
        tile.n = slice(gemm, gemm->n, rows, widest);
    } else {
        tile.m = slice(gemm, gemm->m, columns, tallest);
    }
    return (mmv3_tile){mmv3_whole_fractals(tl_min(gemm->m, tile.m)),
                       mmv3_whole_fractals(tl_min(gemm->n, tile.n)), tile.k};
}

/* What the busiest core loads for each element of K. */
static int64_t cost_of(const mmv3_gemm *gemm, mmv3_tile tile) {
    return (tile.m + tile.n) *
           tl_ceil_div(mmv3_tile_count(gemm, tile.m, tile.n), gemm->chip.cube_cores);
}

/* Without a transpose, N is b's innermost axis, so the tile keeps its width of whole lines. */
static mmv3_tile trial_tile(const mmv3_gemm *gemm, int trial) {
    static const tile_limits PLAIN[TRIALS] = {{128, 256, 128}, {128, 128, 256}, {64, 512, 64}};
    static const tile_limits LINEAR[TRIALS] = {{64, 64, 512}, {128, 128, 256}, {128, 256, 128}};
    tile_limits limits = gemm->b.transposed ? LINEAR[trial] : PLAIN[trial];
    mmv3_tile tile = {limits.m, limits.n, mmv3_elements(gemm, limits.depth_bytes)};
    if (gemm->b.transposed) {
        return shrink(gemm, tile, limits.m, limits.n);
    }
    tile.m = slice(gemm, gemm->m, tl_ceil_div(gemm->n, limits.n), limits.m);
    return tile;
}

static mmv3_tile cheapest_tile(const mmv3_gemm *gemm) {
    mmv3_tile best = trial_tile(gemm, 0);
    for (int trial = 1; trial < TRIALS; trial++) {
        mmv3_tile tile = trial_tile(gemm, trial);
        if (cost_of(gemm, tile) < cost_of(gemm, best)) {
            best = tile;
        }
    }
    return best;
}

/* All of a short M in one tile, with N spread over the cores. */
static mmv3_tile flat_tile(const mmv3_gemm *gemm) {
    int64_t cores = gemm->chip.cube_cores;
    int64_t height = mmv3_whole_fractals(gemm->m);
    assert(height > 0);
    int64_t widest =
        mmv3_has_bias(gemm) ? A2_BIAS_TABLE : tl_round_down(A2_L0C_SUMS / height, MMV3_FRACTAL);
    int64_t narrowest = gemm->m >= 64 ? 128 : 1024;
    int64_t width = tl_min(tl_max(mmv3_whole_fractals(gemm->n / cores), narrowest), widest);
    if (width > LONG_SIDE &&
        tl_ceil_div(gemm->n, width) % cores < tl_ceil_div(gemm->n, LONG_SIDE) % cores) {
        width = LONG_SIDE;
    }
    int64_t depth = tl_round_down(mmv3_deepest(gemm, height, width), MMV3_FRACTAL);
    return depth > 0 ? (mmv3_tile){height, width, depth} : standard_tile(gemm, false);
}

/* For operands with no alignment to preserve. */
static mmv3_tile balanced_tile(const mmv3_gemm *gemm) {
    if (gemm->m < SHORT_SIDE) {
        return flat_tile(gemm);
    }
    mmv3_tile tile = standard_tile(gemm, false);
    int64_t cores = tl_max(gemm->chip.cube_cores / tl_ceil_div(gemm->m, SHORT_SIDE), 1);
    tile.n = tl_min(mmv3_part_of(gemm->n, cores), LONG_SIDE);
    return tile;
}

static mmv3_tile sliced_along_m(const mmv3_gemm *gemm, mmv3_tile tile) {
    tile.m = slice(gemm, gemm->m, tl_ceil_div(gemm->n, tile.n), SHORT_SIDE);
    return tile;
}

static mmv3_tile sliced_along_n(const mmv3_gemm *gemm, mmv3_tile tile) {
    tile.n = slice(gemm, gemm->n, tl_ceil_div(gemm->m, tile.m), LONG_SIDE);
    return tile;
}

static mmv3_tile shrunk_to_standard(const mmv3_gemm *gemm, mmv3_tile tile) {
    tile.k = mmv3_elements(gemm, STANDARD_DEPTH_BYTES);
    return shrink(gemm, tile, SHORT_SIDE, LONG_SIDE);
}

/* An operand whose rows are whole lines should be loaded in whole lines. NZ is treated as ND. */
static mmv3_tile smaller_tile(const mmv3_gemm *gemm, mmv3_tile standard) {
    bool a_aligned = mmv3_fills_lines(gemm, gemm->a.columns);
    bool b_aligned = mmv3_fills_lines(gemm, gemm->b.columns);
    if (gemm->transposes == MMV3_BOTH) {
        if (a_aligned) {
            return sliced_along_n(gemm, standard);
        }
        return b_aligned ? balanced_tile(gemm)
                         : shrunk_to_standard(gemm, sliced_along_n(gemm, standard));
    }
    if (!a_aligned) {
        return b_aligned ? sliced_along_m(gemm, standard) : balanced_tile(gemm);
    }
    if (gemm->transposes == MMV3_ONLY_A) {
        return b_aligned ? standard : sliced_along_n(gemm, standard);
    }
    return b_aligned ? cheapest_tile(gemm) : shrunk_to_standard(gemm, cheapest_tile(gemm));
}

static bool is_between_standard_sides(int64_t length) {
    return SHORT_SIDE < length && length < LONG_SIDE;
}

static mmv3_tile fit_l0c(const mmv3_gemm *gemm, mmv3_tile tile) {
    if (is_between_standard_sides(gemm->m) && tile.n > SHORT_SIDE) {
        tile.n = SHORT_SIDE;
    } else if (is_between_standard_sides(gemm->n) && tile.m > SHORT_SIDE) {
        tile.m = SHORT_SIDE;
    } else if (tile.m * tile.n > A2_L0C_SUMS) {
        tile.m = is_between_standard_sides(tile.m) ? SHORT_SIDE : tile.m;
        tile.n = is_between_standard_sides(tile.n) ? SHORT_SIDE : tile.n;
    }
    tile.m = tl_min(tile.m, A2_L0C_SUMS / tile.n);
    return tile;
}

mmv3_tile tl_a2_base_tile(const mmv3_gemm *gemm) {
    mmv3_tile standard = standard_tile(gemm, prefers_tall_tile(gemm));
    return occupies_all_cores(gemm, standard) ? standard
                                              : fit_l0c(gemm, smaller_tile(gemm, standard));
}
