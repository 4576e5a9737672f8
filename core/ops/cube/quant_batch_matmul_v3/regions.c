/* The regions that L2 holds, and the order of the tiles in them. */
#include "gemm.h"

enum { MOST_REGION_TILES = 625, MOST_CLASH = 6, SMALL_OPERAND_BYTES = 15 << 20 };

/* A whole region, and those at the right edge, the bottom edge and the corner of y. */
enum { KINDS = 4 };

typedef struct {
    int64_t budget;
    bool has_choice;
    qbmm_grid choice;
    qbmm_clashes records[KINDS]; /* what a later candidate may not exceed */
} search;

static bool is_in_step(int64_t count, int64_t rounds) {
    return count % rounds == 0 || rounds % count == 0;
}

static bool columns_clash_badly(const qbmm_grid *grid) {
    int64_t clash = qbmm_worst_clash(tl_qbmm_clashes(grid, QBMM_COLUMN_ORDER));
    return clash >= 9 && clash > qbmm_worst_clash(tl_qbmm_clashes(grid, QBMM_ROW_ORDER));
}

static qbmm_route route_of_one_region(const qbmm_grid *grid) {
    qbmm_size count = grid->count;
    bool m_periodic = qbmm_is_periodic(grid, count.m);
    bool n_periodic = qbmm_is_periodic(grid, count.n);
    if (grid->area.n > 5 * grid->area.m) {
        qbmm_order order = n_periodic && !m_periodic ? QBMM_ROW_ORDER : QBMM_COLUMN_ORDER;
        return (qbmm_route){count, order, m_periodic, n_periodic};
    }
    if (columns_clash_badly(grid)) {
        return (qbmm_route){.region = count, .order = QBMM_DEFAULT_ORDER};
    }
    bool m_in_step = is_in_step(count.m, grid->rounds);
    bool n_in_step = is_in_step(count.n, grid->rounds);
    if (m_in_step || n_in_step) {
        bool by_column = m_in_step && n_in_step ? grid->tile.m < grid->tile.n : n_in_step;
        return (qbmm_route){.region = count,
                            .order = by_column ? QBMM_COLUMN_ORDER : QBMM_ROW_ORDER};
    }
    return (qbmm_route){count, m_periodic ? QBMM_COLUMN_ORDER : QBMM_ROW_ORDER, m_periodic,
                        n_periodic};
}

static bool leaves_small_rest(int64_t length, int64_t piece) {
    return length % piece > 0 && 5 * (length % piece) < 4 * piece;
}

/* Goes through a region's kinds, and lowers the record of each, until one exceeds it. */
static bool lower_records(const qbmm_gemm *gemm, const qbmm_grid *region,
                          qbmm_clashes records[KINDS]) {
    qbmm_order order = tl_qbmm_natural_order(region);
    qbmm_size full = region->area;
    qbmm_size rest = {gemm->m % full.m, gemm->n % full.n};
    const qbmm_size kinds[KINDS] = {full, {full.m, rest.n}, {rest.m, full.n}, rest};
    for (int kind = 0; kind < KINDS; kind++) {
        if (kinds[kind].m == 0 || kinds[kind].n == 0) {
            continue;
        }
        qbmm_grid grid = qbmm_grid_of(kinds[kind], region->tile, gemm->cores);
        qbmm_clashes *record = &records[kind];
        if (grid.cores > record->in_row * grid.count.m ||
            grid.cores > record->in_column * grid.count.n) {
            return false; /* however the cores are spread */
        }
        qbmm_clashes clashes = tl_qbmm_clashes(&grid, order);
        if (clashes.in_row > record->in_row || clashes.in_column > record->in_column) {
            return false;
        }
        *record = clashes;
    }
    return true;
}

/* The first candidate that fits is taken as it is, and then any that is no worse. */
static void judge(const qbmm_gemm *gemm, qbmm_size tile, qbmm_size count, search *state) {
    qbmm_size area = {count.m * tile.m, count.n * tile.n};
    if (state->has_choice &&
        (count.m * count.n < state->choice.cores || leaves_small_rest(gemm->m, area.m) ||
         leaves_small_rest(gemm->n, area.n))) {
        return;
    }
    if (qbmm_cache_bytes(gemm, area) >= state->budget) {
        return;
    }
    search next = *state;
    next.choice = qbmm_grid_of(area, tile, gemm->cores);
    next.has_choice = true;
    if (lower_records(gemm, &next.choice, next.records) || !state->has_choice) {
        *state = next;
    }
}

/* The shortest piece that cuts `length` into no more pieces than `piece` does. */
static int64_t even_out(int64_t length, int64_t piece) {
    return piece == 0 ? 0 : tl_ceil_div(length, tl_ceil_div(length, piece));
}

static void search_regions(const qbmm_gemm *gemm, const qbmm_grid *grid, search *state) {
    qbmm_size count = grid->count;
    /* The vendor passes over a width that it has just tried, even if that was at another height. */
    int64_t last_width = 0;
    for (int64_t height = even_out(count.m, MOST_REGION_TILES); height > 0;
         height = even_out(count.m, height - 1)) {
        for (int64_t width = even_out(count.n, MOST_REGION_TILES / height); width > 0;
             width = even_out(count.n, width - 1)) {
            if (width != last_width) {
                judge(gemm, grid->tile, (qbmm_size){height, width}, state);
            }
            last_width = width;
        }
    }
}

/* An axis is not cut for the sake of a ragged last tile, nor if its operand is small. */
static bool stays_whole(const qbmm_gemm *gemm, int64_t length, int64_t tile, int64_t region_tiles) {
    return region_tiles >= length / tile || length * gemm->k <= SMALL_OPERAND_BYTES;
}

qbmm_route tl_qbmm_choose_route(const qbmm_gemm *gemm, const qbmm_grid *grid) {
    qbmm_route route = route_of_one_region(grid);
    search state = {.budget = gemm->l2_size * (gemm->uses_vectors ? 110 : 100) / 192};
    if (qbmm_cache_bytes(gemm, grid->area) < state.budget) {
        return route;
    }
    for (int kind = 0; kind < KINDS; kind++) {
        state.records[kind] = (qbmm_clashes){.in_row = MOST_CLASH, .in_column = MOST_CLASH};
    }
    search_regions(gemm, grid, &state);
    if (!state.has_choice) {
        route.order = QBMM_DEFAULT_ORDER;
        return route;
    }
    qbmm_size chosen = state.choice.count;
    route.order = tl_qbmm_natural_order(&state.choice);
    route.region.m = stays_whole(gemm, gemm->m, grid->tile.m, chosen.m) ? grid->count.m : chosen.m;
    route.region.n = stays_whole(gemm, gemm->n, grid->tile.n, chosen.n) ? grid->count.n : chosen.n;
    return route;
}
