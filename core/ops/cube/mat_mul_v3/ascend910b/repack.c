/*
 * Repacking. The cube cores load ND rows slowly unless these are whole lines, so the vector cores
 * may first copy an operand to the workspace in NZ layout.
 */
#include "plan.h"

enum {
    HALF_UB_BYTES = 98176,  /* a repacking tile is doubled */
    COLLIDING_ROW = 16384,  /* 16-bit rows of a multiple of this meet in the same memory banks */
    WHOLE_ROW_BYTES = 2048, /* rows up to here are never cut */
    SLIVER_BYTES = 512,
};

/* Many narrow float32 rows, for which the vector cores have a fast transposing copy. */
static bool is_narrow_and_tall(const mmv3_operand *operand) {
    int64_t columns = operand->columns;
    int64_t widest = columns % 4 == 0 ? 128 : columns % 2 == 0 ? 96 : 48;
    return operand->rows > 8192 && mmv3_within(columns, 2, widest);
}

static bool has_awkward_rows(const mmv3_gemm *gemm, const mmv3_operand *operand) {
    int64_t columns = operand->columns;
    if (columns > A2_LONGEST_STRIDE) {
        return true;
    }
    if (mmv3_fills_lines(gemm, columns) || a2_is_short_row(columns * gemm->bytes)) {
        return false;
    }
    return gemm->bytes == 2 || columns >= (gemm->hf32 ? 128 : A2_LONGEST_STRIDE) ||
           is_narrow_and_tall(operand);
}

static bool has_colliding_weight(const mmv3_gemm *gemm) {
    bool full_chip = gemm->chip.cube_cores == A2_FULL_CHIP;
    if (gemm->bytes != 2) {
        return false;
    }
    if (!gemm->b.transposed) {
        return gemm->n % COLLIDING_ROW == 0 && gemm->k >= 6656 &&
               gemm->m >= (full_chip ? 4096 : 4097);
    }
    return !gemm->a.transposed && full_chip && gemm->k == COLLIDING_ROW &&
           mmv3_within(gemm->m, 4096, 4480) && gemm->n >= 7168;
}

bool tl_a2_repacks_a(const mmv3_gemm *gemm) {
    return has_awkward_rows(gemm, &gemm->a);
}

bool tl_a2_repacks_b(const mmv3_gemm *gemm) {
    return !gemm->b_is_nz && (has_awkward_rows(gemm, &gemm->b) || has_colliding_weight(gemm));
}

/* An operand to repack, and the vector cores that do it. Sizes are in elements. */
typedef struct {
    int64_t rows, padded_rows, padded_columns;
    int64_t cores, room;
} copy;

/* Padding adds a row of tiles, which the kernel joins to the one before, past the end of UB. */
static bool spills(const copy *work, int64_t height, int64_t width) {
    return tl_ceil_div(work->padded_rows, height) != tl_ceil_div(work->rows, height) &&
           (work->padded_rows - (work->rows / height - 1) * height) * width > work->room;
}

static a2_repack_tile tile_of_whole_rows(const copy *work) {
    int64_t width = work->padded_columns;
    int64_t core_rows = tl_ceil_div(work->padded_rows, work->cores);
    assert(width > 0);
    int64_t passes = tl_ceil_div(core_rows, work->room / width);
    int64_t height = tl_max(tl_ceil_div(core_rows, passes), MMV3_FRACTAL);
    while (height > MMV3_FRACTAL && spills(work, height, width)) {
        height--;
    }
    return (a2_repack_tile){height, width};
}

/* Pieces of about `bytes`. A sliver at the end of a row is shared out among the other pieces. */
static tl_cut cut_rows(const mmv3_gemm *gemm, int64_t columns, int64_t bytes) {
    tl_cut pieces = tl_cut_up_to(columns, mmv3_elements(gemm, bytes));
    assert(pieces.piece > 0);
    if (mmv3_within(columns % pieces.piece, 1, mmv3_elements(gemm, SLIVER_BYTES) - 1)) {
        pieces.count--;
        pieces.piece =
            tl_round_up(tl_ceil_div(columns, pieces.count), mmv3_elements(gemm, TL_BLOCK_BYTES));
    }
    return pieces;
}

/* The first tile that keeps most cores busy in the last round. */
static a2_repack_tile tile_of_cut_rows(const mmv3_gemm *gemm, const copy *work) {
    a2_repack_tile best = {MMV3_FRACTAL, mmv3_elements(gemm, 4096)};
    int64_t most_busy = 0;
    for (int64_t bytes = 6144; bytes >= WHOLE_ROW_BYTES; bytes -= WHOLE_ROW_BYTES) {
        tl_cut pieces = cut_rows(gemm, work->padded_columns, bytes);
        assert(pieces.piece > 0);
        int64_t tallest = work->room / pieces.piece;
        if (tallest <= MMV3_FRACTAL || spills(work, tallest, pieces.piece)) {
            continue;
        }
        for (int64_t height = tallest; height > MMV3_FRACTAL; height--) {
            int64_t tiles = tl_ceil_div(work->padded_rows, height) * pieces.count;
            int64_t busy = (tiles - 1) % work->cores + 1;
            if (busy > most_busy && !spills(work, height, pieces.piece)) {
                best = (a2_repack_tile){height, pieces.piece};
                most_busy = busy;
            }
        }
    }
    return best;
}

a2_repack_tile tl_a2_repack_tile(const mmv3_gemm *gemm, const mmv3_operand *operand,
                                 int64_t cores) {
    if (gemm->bytes == 2 && gemm->chip.cube_cores == A2_FULL_CHIP &&
        operand->columns % COLLIDING_ROW == 0 && operand->rows >= 7168) {
        return (a2_repack_tile){96, 512};
    }
    copy work = {
        .rows = operand->rows,
        .padded_rows = mmv3_whole_fractals(operand->rows),
        .padded_columns = tl_round_up(operand->columns, mmv3_elements(gemm, TL_BLOCK_BYTES)),
        .cores = 2 * cores,
        .room = mmv3_elements(gemm, HALF_UB_BYTES),
    };
    return operand->columns * gemm->bytes <= WHOLE_ROW_BYTES ? tile_of_whole_rows(&work)
                                                             : tile_of_cut_rows(gemm, &work);
}
