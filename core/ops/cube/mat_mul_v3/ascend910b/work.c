/* What each cube core takes, from the plan's fields. */
#include "core/ops/cube/cube.h"
#include "tiling.h"

/*
 * The walk of base, l2_split and narrow_output. Windows go row by row, the odd rows from right to
 * left. In a window of p by q blocks, number j lies in row j mod p and in column
 * (j + j / lcm(p, q)) mod q: along diagonals, so that cores read different data at one time.
 */
typedef struct {
    tl_grid blocks;
    tl_grid windows; /* in blocks */
    tl_seat seat;
} walk;

typedef struct {
    int64_t first, height, width;
    int64_t diagonals, diagonal_length;
} window;

static window window_at(const walk *order, int64_t row, int64_t column) {
    tl_range rows = tl_cut_range(order->windows.rows, row);
    tl_range columns = tl_cut_range(order->windows.columns, column);
    int64_t all_columns = order->blocks.columns.count;
    int64_t passed = row % 2 == 0 ? columns.first : all_columns - columns.first - columns.count;
    int64_t diagonals = tl_gcd(rows.count, columns.count);
    return (window){rows.first * all_columns + passed * rows.count, rows.count, columns.count,
                    diagonals, rows.count * columns.count / diagonals};
}

static int64_t turns_at_bottom(const walk *order, int64_t column) {
    window last = window_at(order, order->windows.rows.count - 1, column);
    return tl_turns(order->seat, last.first + last.height - 1, last.height, last.width);
}

static int64_t turns_on_right(const walk *order, int64_t row) {
    window last = window_at(order, row, order->windows.columns.count - 1);
    int64_t turns = 0;
    for (int64_t diagonal = 0; diagonal < last.diagonals; diagonal++) {
        int64_t first = last.first + diagonal * last.diagonal_length + last.width - 1 - diagonal;
        turns += tl_turns(order->seat, first, last.width, last.height / last.diagonals);
    }
    return turns;
}

/* But for the last, the windows along an edge repeat after two for each core. */
static int64_t turns_along(const walk *order, int64_t windows,
                           int64_t (*turns_in)(const walk *, int64_t)) {
    int64_t period = 2 * order->seat.cores;
    int64_t turns = turns_in(order, windows - 1);
    for (int64_t i = 0; i < tl_min(windows - 1, period); i++) {
        turns += tl_ceil_div(windows - 1 - i, period) * turns_in(order, i);
    }
    return turns;
}

static void take_in_turn(const a2_tiling *tiling, const tl_grid *blocks, tl_seat seat,
                         tl_core_work *work, tl_text *part) {
    /* The last window has all the blocks that remain, which may be more than the others have. */
    tl_grid windows = {tl_cut_into(blocks->rows.count, tiling->mTileCntL2, tiling->mTileBlock),
                       tl_cut_into(blocks->columns.count, tiling->nTileCntL2, tiling->nTileBlock)};
    walk order = {*blocks, windows, seat};
    window corner = window_at(&order, windows.rows.count - 1, windows.columns.count - 1);
    tl_hand hand = {
        .blocks = tl_turns_before(seat, tl_block_count(blocks)),
        .on_right = turns_along(&order, windows.rows.count, turns_on_right),
        .at_bottom = turns_along(&order, windows.columns.count, turns_at_bottom),
        .in_corner = (corner.first + corner.diagonal_length - 1) % seat.cores == seat.core,
    };
    work->elements = tl_elements_in(blocks, hand);
    work->passes = hand.blocks;
    if (hand.blocks > 0) {
        tl_cube_name_turns(blocks, seat, hand.blocks, part);
    }
}

/* The elements of the blocks before `number`, where the inner side is counted first. */
static int64_t elements_before(tl_cut outer, tl_cut inner, int64_t number) {
    int64_t line = number / inner.count;
    return tl_cut_length(outer, line) * tl_cut_length(inner, inner.count) +
           tl_cut_range(outer, line).count * tl_cut_length(inner, number % inner.count);
}

static void take_run(const tl_grid *blocks, bool by_columns, int64_t passes_each, tl_seat seat,
                     tl_core_work *work, tl_text *part) {
    tl_cut outer = by_columns ? blocks->columns : blocks->rows;
    tl_cut inner = by_columns ? blocks->rows : blocks->columns;
    tl_range run = tl_deal_range(tl_deal_among(tl_block_count(blocks), seat.cores), seat.core);
    if (run.count == 0) {
        return;
    }
    work->elements = elements_before(outer, inner, run.first + run.count) -
                     elements_before(outer, inner, run.first);
    work->passes = run.count * passes_each;
    tl_name_range(part, "block", run);
    TL_PRINT(part, " out of {} of {} by {}, counted {}",
             tl_show_count(tl_block_count(blocks), "block"), blocks->rows.piece,
             blocks->columns.piece, by_columns ? "column by column" : "row by row");
}

static void take_slices(const tl_cube_tiling *cube, const tl_grid *blocks, tl_seat seat,
                        tl_core_work *work, tl_text *part) {
    tl_cut slices = tl_cut_by(cube->Ka, cube->singleCoreK);
    tl_range run = tl_deal_range(tl_deal_among(slices.count, seat.cores), seat.core);
    if (run.count == 0) {
        return;
    }
    int64_t first = tl_cut_length(slices, run.first);
    tl_range along_k = {first, tl_cut_length(slices, run.first + run.count) - first};
    work->elements = cube_share_by_k((int64_t)cube->M * cube->N, along_k, cube->Ka);
    work->passes = run.count * tl_block_count(blocks);
    TL_PRINT(part, "all of y, for {} of K", along_k);
}

void tl_a2_work(const tl_plan *plan, int64_t core, tl_core_work *work, tl_text *part) {
    a2_tiling tiling = a2_tiling_of(plan);
    const tl_cube_tiling *cube = &tiling.cube;
    tl_grid blocks = {tl_cut_by(cube->M, cube->singleCoreM), tl_cut_by(cube->N, cube->singleCoreN)};
    tl_seat seat = {core, plan->block_dim};
    switch (tl_mmv3_strategy_of(plan)) {
    case MMV3_A_RESIDENT:
    case MMV3_B_RESIDENT:
    case MMV3_B_HALVES:
        take_run(&blocks, false, 1, seat, work, part);
        break;
    case MMV3_A_STRIPS:
        blocks.columns = tl_cut_by(cube->N, cube->baseN);
        take_run(&blocks, false, tl_ceil_div(cube->Ka, (int64_t)cube->stepKa * cube->baseK), seat,
                 work, part);
        break;
    case MMV3_SERIAL_K:
    case MMV3_SERIAL_K_NKM:
    case MMV3_SERIAL_K_DIRECT:
        take_run(&blocks, true, tl_ceil_div(cube->Ka, cube->singleCoreK), seat, work, part);
        break;
    case MMV3_PARALLEL_K:
        take_slices(cube, &blocks, seat, work, part);
        break;
    default:
        take_in_turn(&tiling, &blocks, seat, work, part);
    }
}
