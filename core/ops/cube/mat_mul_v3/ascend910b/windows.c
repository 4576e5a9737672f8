/*
 * Windows for the L2 cache. The cores finish one window of tiles before they start the next, so
 * that its data stay in the cache. The search looks for the windows whose last one, on each side,
 * makes the fewest cores read the same data at once.
 */
#include "plan.h"

/* One way to cut a side of y into windows. */
typedef struct {
    int64_t tiles;   /* in a window */
    int64_t readers; /* the cores on each tile of the last window */
} cut;

typedef struct {
    int64_t base;
    int count;
    cut cuts[A2_FULL_CHIP];
} side;

static bool fits_l2(const mmv3_gemm *gemm, int64_t height, int64_t width) {
    return mmv3_footprint(gemm, height, width) <= gemm->chip.l2_size * 100 / 192;
}

static int64_t reader_limit(int64_t cores, bool few) {
    if (cores == 20) {
        return few ? 4 : 5;
    }
    return few ? 3 : 6;
}

static void list_cuts(int64_t cores, int64_t length, int64_t base, bool few_readers, side *list) {
    int64_t limit = reader_limit(cores, few_readers);
    int64_t all_tiles = tl_ceil_div(length, base);
    int64_t previous = 0;
    list->base = base;
    list->count = 0;
    for (int64_t aim = cores; aim >= tl_max(cores / limit, 1); aim--) {
        int64_t windows = tl_max(length / (base * aim), 1);
        int64_t tiles = tl_ceil_div(tl_ceil_div(length, windows), base);
        assert(tiles > 0);
        int64_t last = (all_tiles - 1) % tiles + 1;
        if (tiles != previous && last * limit >= cores) {
            list->cuts[list->count++] = (cut){tiles, tl_ceil_div(cores, last)};
        }
        previous = tiles;
    }
}

/* The first pair that fits, and then any that is no worse on either side. */
static bool search(const mmv3_gemm *gemm, const side *outer, const side *inner, cut *outer_cut,
                   cut *inner_cut) {
    *outer_cut = *inner_cut = (cut){0, INT64_MAX};
    for (const cut *across = outer->cuts; across < outer->cuts + outer->count; across++) {
        if (across->readers > outer_cut->readers) {
            continue;
        }
        for (const cut *along = inner->cuts; along < inner->cuts + inner->count; along++) {
            if (along->readers <= inner_cut->readers &&
                fits_l2(gemm, across->tiles * outer->base, along->tiles * inner->base)) {
                *outer_cut = *across;
                *inner_cut = *along;
            }
        }
    }
    return outer_cut->tiles > 0;
}

/* The side of the longer base is the outer one. The inner one takes few readers if it is strided.
 */
static bool find_window(const mmv3_gemm *gemm, mmv3_tile base, cut *height, cut *width) {
    bool n_is_outer = base.n >= base.m;
    side rows;
    side columns;
    list_cuts(gemm->chip.cube_cores, gemm->m, base.m, n_is_outer && gemm->a.transposed, &rows);
    list_cuts(gemm->chip.cube_cores, gemm->n, base.n, !n_is_outer && !gemm->b.transposed, &columns);
    return n_is_outer ? search(gemm, &columns, &rows, width, height)
                      : search(gemm, &rows, &columns, height, width);
}

void tl_a2_choose_windows(const mmv3_gemm *gemm, a2_plan *plan) {
    int64_t rows = tl_ceil_div(gemm->m, plan->base.m);
    int64_t columns = tl_ceil_div(gemm->n, plan->base.n);
    cut height = {.tiles = rows};
    cut width = {.tiles = columns};
    if (!fits_l2(gemm, gemm->m, gemm->n) && !find_window(gemm, plan->base, &height, &width)) {
        plan->overflows_l2 = true;
        height.tiles = tl_min(4, rows);
        width.tiles = tl_min(gemm->chip.cube_cores / 4, columns);
    }
    plan->windows = (a2_windows){tl_ceil_div(rows, height.tiles), tl_ceil_div(columns, width.tiles),
                                 height.tiles, width.tiles};
}
