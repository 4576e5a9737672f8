/*
 * serial_k and its two variants. A core takes one large block of y, and adds the products of one
 * slice of K after another into a float32 workspace.
 */
#include "plan.h"

enum { THREE_TILES = 3 * A2_SCHEME_TILE, AIMED_WIDTH = 3072, LEAST_WIDTH_TO_CUT = 1024 };

/* Shapes that the vendor tuned by hand. They are taken without a look at the result. */
typedef enum {
    ORDINARY,
    WIDE,   /* 384 rows and very many columns */
    HIGH,   /* the reverse */
    SKINNY, /* float32, very deep, and with few columns */
} tuned_shape;

static tuned_shape tuned_shape_of(const mmv3_gemm *gemm) {
    int64_t longer = tl_max(gemm->m, gemm->n);
    if (gemm->k == 1536 && tl_min(gemm->m, gemm->n) == THREE_TILES && longer % 128 == 0 &&
        longer >= 49152 && gemm->m * gemm->n <= gemm->chip.l2_size * 13 / 80) {
        return gemm->m == THREE_TILES ? WIDE : HIGH;
    }
    bool skinny = gemm->bytes == 4 && gemm->transposes == MMV3_ONLY_B && gemm->n <= 64 &&
                  gemm->m >= 1920 && mmv3_within(gemm->k, A2_DEEP_K, A2_LONGEST_STRIDE - 1);
    return skinny ? SKINNY : ORDINARY;
}

static bool is_too_large_for_l2(const mmv3_gemm *gemm, const a2_plan *plan) {
    return plan->overflows_l2 && tl_min(gemm->m, gemm->k) >= THREE_TILES && gemm->n >= 1024 &&
           gemm->m * gemm->k >= 737280 && gemm->m * gemm->n >= 393216 * gemm->chip.cube_cores;
}

/* Rows whose length is a multiple of a large power of two meet in the same memory banks. */
static bool has_colliding_rows(const mmv3_gemm *gemm, const a2_plan *plan) {
    if (gemm->transposes == MMV3_ONLY_A) {
        return mmv3_fills_lines(gemm, gemm->n) && gemm->k >= 11000 &&
               tl_min(gemm->m, gemm->n) >= 6144 && (gemm->m % 8192 == 0 || gemm->n % 8192 == 0);
    }
    return gemm->transposes == MMV3_ONLY_B && gemm->bytes == 2 &&
           gemm->chip.cube_cores == A2_FULL_CHIP && !gemm->b_is_nz && !plan->b.repacked &&
           gemm->k % 16384 == 0 && mmv3_within(gemm->m, 1280, 8192) &&
           mmv3_within(gemm->n, 1280, 8192);
}

static bool is_worth_trying(const mmv3_gemm *gemm, const a2_plan *plan) {
    if (gemm->hf32 && !mmv3_fills_lines(gemm, gemm->n) && gemm->m * gemm->n < 4194304) {
        return false;
    }
    return gemm->k >= A2_DEEP_K || is_too_large_for_l2(gemm, plan) ||
           has_colliding_rows(gemm, plan);
}

static a2_scheme first_scheme(const mmv3_gemm *gemm) {
    if (mmv3_has_bias(gemm)) {
        return A2_THREE_BY_THREE;
    }
    if (tl_min(gemm->m, gemm->n) < THREE_TILES) {
        return A2_ONE_BY_FOUR;
    }
    return mmv3_tile_count(gemm, THREE_TILES, AIMED_WIDTH) < gemm->chip.cube_cores
               ? A2_TWO_BY_FOUR
               : A2_THREE_BY_THREE;
}

/* Raises a count of columns to a divisor of the cores. Any count but 24 is taken to be 20. */
static int64_t snap_columns(int64_t columns, int64_t cores) {
    static const int DIVISORS_OF_24[] = {1, 2, 3, 4, 6, 8, 12, 24, 0};
    static const int DIVISORS_OF_20[] = {1, 2, 4, 5, 10, 20, 0};
    const int *divisor = cores == A2_FULL_CHIP ? DIVISORS_OF_24 : DIVISORS_OF_20;
    while (*divisor != 0 && *divisor < columns) {
        divisor++;
    }
    columns = tl_max(columns, *divisor);
    if (columns <= cores) {
        return columns;
    }
    return columns % cores > cores / 2 ? tl_round_up(columns, cores)
                                       : tl_round_down(columns, cores);
}

typedef struct {
    int64_t height, width, blocks;
} grid;

static grid grid_of(const mmv3_gemm *gemm, int64_t columns) {
    int64_t rows = tl_max(gemm->chip.cube_cores / columns, 1);
    int64_t row_unit = mmv3_elements(gemm, gemm->a.transposed ? MMV3_LINE_BYTES : TL_BLOCK_BYTES);
    int64_t height = tl_round_up(tl_ceil_div(gemm->m, rows), row_unit);
    int64_t width =
        tl_round_up(tl_ceil_div(gemm->n, columns), mmv3_elements(gemm, MMV3_LINE_BYTES));
    return (grid){height, width, mmv3_tile_count(gemm, height, width)};
}

/* Ever more columns of blocks, until all cores have one or the blocks grow too narrow. */
static void add_columns(const mmv3_gemm *gemm, int64_t rows, a2_plan *plan) {
    assert(rows > 0);
    int64_t cores = gemm->chip.cube_cores;
    int64_t most = 0;
    grid next = {.width = gemm->n};
    for (int64_t columns = tl_max(cores / rows, 1);
         columns <= cores && most < cores && next.width >= LEAST_WIDTH_TO_CUT; columns++) {
        columns = snap_columns(columns, cores);
        next = grid_of(gemm, columns);
        if (next.blocks > most) {
            plan->block.m = tl_min(next.height, gemm->m);
            plan->block.n = tl_min(next.width, gemm->n);
            plan->cores = most = next.blocks;
        }
    }
}

/* Looks for a block for each core. A small y keeps the starting plan's blocks. */
static void choose_blocks(const mmv3_gemm *gemm, a2_plan *plan) {
    int64_t cores = gemm->chip.cube_cores;
    int64_t rows = tl_ceil_div(gemm->m, A2_SCHEME_TILE * plan->a.step_across);
    int64_t columns = snap_columns(tl_ceil_div(gemm->n, AIMED_WIDTH), cores);
    if (rows * columns >= cores) {
        grid first = grid_of(gemm, columns);
        plan->block.m = tl_min(first.height, gemm->m);
        plan->block.n = first.width; /* here alone it is not trimmed to y */
        plan->cores = tl_min(first.blocks, cores);
        if (first.blocks >= cores) {
            return;
        }
        rows = tl_max(cores / columns, 1);
    }
    add_columns(gemm, rows, plan);
}

/* In single precision, as the vendor computes it: a share of exactly 0.7 must pass. */
static bool uses_cores_well(const mmv3_gemm *gemm, mmv3_tile block) {
    float fill = (float)(gemm->m * gemm->n) / (float)(block.m * block.n * gemm->chip.cube_cores);
    if (mmv3_fills_lines(gemm, gemm->n) && mmv3_within(gemm->n, 896, 2048)) {
        return block.n > 640 && fill >= 0.85F;
    }
    return block.n >= 512 && fill >= 0.7F;
}

static void revise_scheme(const mmv3_gemm *gemm, tuned_shape shape, a2_plan *plan) {
    bool three_tiles_high = mmv3_within(plan->block.m, 2 * A2_SCHEME_TILE + 1, THREE_TILES) &&
                            (gemm->bytes == 2 || mmv3_fills_lines(gemm, gemm->n));
    if (shape == WIDE || shape == HIGH || three_tiles_high) {
        bool holds_b = shape == HIGH && !three_tiles_high;
        tl_a2_use_scheme(gemm, holds_b ? A2_THREE_BY_THREE_B : A2_THREE_BY_THREE, plan);
        plan->cores = gemm->chip.cube_cores; /* even if some then have no block */
    }
}

static mmv3_strategy variant_of(const mmv3_gemm *gemm, tuned_shape shape, const a2_plan *plan) {
    if ((shape == SKINNY || shape == HIGH) && !a2_repacks(plan)) {
        return MMV3_SERIAL_K_NKM;
    }
    bool loads_directly =
        a2_repacks(plan) ? tl_max(gemm->a.rows, gemm->b.rows) <= A2_LONGEST_STRIDE : !gemm->b_is_nz;
    return gemm->bytes == 2 && gemm->n % 128 == 0 && shape != WIDE && !mmv3_has_bias(gemm) &&
                   loads_directly
               ? MMV3_SERIAL_K_DIRECT
               : MMV3_SERIAL_K;
}

bool tl_a2_serial_k(const mmv3_gemm *gemm, a2_plan *plan) {
    tuned_shape shape = tuned_shape_of(gemm);
    if (shape != WIDE && shape != HIGH && !is_worth_trying(gemm, plan)) {
        return false;
    }
    a2_plan trial = *plan;
    tl_a2_use_scheme(gemm, first_scheme(gemm), &trial);
    choose_blocks(gemm, &trial);
    if (shape == ORDINARY && !uses_cores_well(gemm, trial.block)) {
        return false;
    }
    revise_scheme(gemm, shape, &trial);
    trial.block_order = shape == HIGH;
    trial.strategy = variant_of(gemm, shape, &trial);
    *plan = trial;
    return true;
}
