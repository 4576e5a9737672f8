/*
 * What each cube core takes, from the plan's fields. Rows of blocks form bands of four, and the
 * last band also has the rows that are left over. Blocks are numbered band by band, and in a band
 * column by column, the odd bands from right to left. The cores take them in turn, and share those
 * of an incomplete last round.
 */
#include "core/ops/cube/cube.h"
#include "tiling.h"

enum { BAND_ROWS = 4 };

static tl_cut bands_of(const tl_grid *grid) {
    return tl_cut_into(grid->rows.count, tl_max(grid->rows.count / BAND_ROWS, 1), BAND_ROWS);
}

/* Its rows and columns of y. */
typedef struct {
    tl_range rows, columns;
} area;

static area block_at(const tl_grid *grid, int64_t number) {
    tl_cut bands = bands_of(grid);
    int64_t columns = grid->columns.count;
    assert(columns > 0 && bands.last > 0);
    int64_t band = tl_min(number / (BAND_ROWS * columns), bands.count - 1);
    tl_range rows = tl_cut_range(bands, band);
    int64_t within = number - rows.first * columns;
    int64_t column = within / rows.count;
    return (area){tl_cut_range(grid->rows, rows.first + within % rows.count),
                  tl_cut_range(grid->columns, band % 2 == 0 ? column : columns - 1 - column)};
}

static int64_t elements_of(area part) {
    return part.rows.count * part.columns.count;
}

/* The core's blocks if those of the last round were not shared. */
static tl_hand hand_of(const tl_grid *grid, tl_seat seat) {
    tl_cut bands = bands_of(grid);
    int64_t columns = grid->columns.count;
    int64_t full_bands = bands.count - 1;
    int64_t band_blocks = BAND_ROWS * columns;
    int64_t last_band = full_bands * band_blocks;
    int64_t right = last_band + (full_bands % 2 == 0 ? (columns - 1) * bands.last : 0);
    tl_hand hand = {
        .blocks = tl_turns_before(seat, tl_block_count(grid)),
        .on_right = tl_turns(seat, right, 1, bands.last),
        .at_bottom = tl_turns(seat, last_band + bands.last - 1, bands.last, columns),
        .in_corner = (right + bands.last - 1) % seat.cores == seat.core,
    };
    /* An even band ends on the right, and the odd one after it starts there. */
    for (int64_t row = 0; row < BAND_ROWS; row++) {
        hand.on_right +=
            tl_turns(seat, band_blocks - BAND_ROWS + row, 2 * band_blocks, (full_bands + 1) / 2) +
            tl_turns(seat, band_blocks + row, 2 * band_blocks, full_bands / 2);
    }
    return hand;
}

static tl_range piece_of(tl_range whole, int64_t length, int64_t index) {
    int64_t passed = tl_min(index * length, whole.count);
    return (tl_range){whole.first + passed, tl_min(length, whole.count - passed)};
}

/* The kernel asks for as many pieces as the last block along a side can be cut into. */
static int64_t pieces_along(tl_cut side, int64_t wanted) {
    return tl_cut_among(side.last, wanted).count;
}

/* The core's part of the blocks from `first` on. It has no elements if there is none. */
static area piece_for(const tl_task *task, const a5_tiling *tiling, const tl_grid *grid,
                      int64_t first, int64_t core) {
    int64_t down = pieces_along(grid->rows, tiling->mTailCnt);
    int64_t across = pieces_along(grid->columns, tiling->nTailCnt);
    assert(down > 0 && across > 0);
    int64_t number = first + core / (down * across);
    if (number >= tl_block_count(grid)) {
        return (area){0};
    }
    area block = block_at(grid, number);
    int64_t width = tl_ceil_div(block.columns.count, across);
    const tl_tensor *x2 = &task->request.inputs[MMV3_X2];
    if (x2->format == TL_FRACTAL_NZ) {
        bool transposed = tl_attr_integer(task, MMV3_TRANSPOSE_X2);
        width = tl_round_up(width, transposed ? TL_FRACTAL_ROWS : tl_fractal_width(x2->dtype));
    }
    return (area){piece_of(block.rows, tl_ceil_div(block.rows.count, down), core % down),
                  piece_of(block.columns, width, core / down % across)};
}

static void take_shared(area shared, tl_range along_k, int64_t k, tl_core_work *work,
                        tl_text *part) {
    if (elements_of(shared) == 0) {
        return;
    }
    TL_PRINT(part, work->passes > 0 ? "; then " : "");
    tl_name_range(part, "row", shared.rows);
    tl_name_range(part, ", column", shared.columns);
    if (along_k.count < k) {
        TL_PRINT(part, ", for {} of K", along_k);
    }
    work->elements += cube_share_by_k(elements_of(shared), along_k, k);
    work->passes++;
}

void tl_a5_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                tl_text *part) {
    a5_tiling tiling = a5_tiling_of(plan);
    tl_grid grid = {tl_cut_by(tiling.m, tiling.mL1), tl_cut_by(tiling.n, tiling.nL1)};
    tl_seat seat = {core, plan->block_dim};
    int64_t blocks = tl_block_count(&grid);
    int64_t whole = tl_round_down(blocks, seat.cores);
    work->passes = whole / seat.cores;
    if (whole > 0) {
        work->elements = tl_elements_in(&grid, hand_of(&grid, seat)) -
                         (whole + core < blocks ? elements_of(block_at(&grid, whole + core)) : 0);
        tl_cube_name_turns(&grid, seat, work->passes, part);
    }
    tl_cut slices = tl_cut_by(tiling.k, tiling.skSingleCoreK);
    assert(slices.count > 0);
    if (slices.count == 1) {
        take_shared(piece_for(task, &tiling, &grid, whole, core), (tl_range){0, tiling.k}, tiling.k,
                    work, part);
    } else if (whole + core / slices.count < blocks) {
        take_shared(block_at(&grid, whole + core / slices.count),
                    tl_cut_range(slices, core % slices.count), tiling.k, work, part);
    }
}
