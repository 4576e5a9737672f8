/* Where in a grid the cores start. */
#include "core/planners/matmul/matmul.h"
#include "gemm.h"
#include <string.h>

qbmm_order tl_qbmm_natural_order(const qbmm_grid *grid) {
    if (qbmm_is_periodic(grid, grid->count.m)) {
        return QBMM_COLUMN_ORDER;
    }
    bool is_wide = grid->area.n / 5 > grid->area.m;
    return is_wide && !qbmm_is_periodic(grid, grid->count.n) ? QBMM_COLUMN_ORDER : QBMM_ROW_ORDER;
}

/* How the starting tiles lie along one axis. */
typedef struct {
    int64_t places, most_in_one;
} spread;

/* The lines that tiles are numbered along come in order, so equal ones are neighbours. */
static spread spread_over_lines(tl_deal runs, int64_t cores, int64_t line_length) {
    spread found = {0};
    for (int64_t core = 0, previous = -1, alike = 0; core < cores; core++) {
        int64_t line = tl_deal_range(runs, core).first / line_length;
        alike = line == previous ? alike + 1 : 1;
        found.places += alike == 1;
        found.most_in_one = tl_max(found.most_in_one, alike);
        previous = line;
    }
    return found;
}

/* Places come in even steps. One multiplication alone would crowd some steps into few slots. */
static uint32_t slot_of(uint32_t place, uint32_t slots) {
    uint32_t hash = place * UINT32_C(0x9e3779b9);
    hash = (hash ^ hash >> 15) * UINT32_C(0x85ebca6b);
    return (uint32_t)((uint64_t)hash * slots >> 32);
}

/* A line may have millions of places, so they are counted in a hash table, at most half full. */
static spread spread_within_lines(tl_deal runs, int64_t cores, int64_t line_length) {
    struct {
        uint32_t place, count;
    } table[2 * TL_MATMUL_MOST_CORES];
    uint32_t slots = 2 * (uint32_t)tl_min(cores, line_length);
    memset(table, 0, slots * sizeof *table);
    spread found = {0};
    for (int64_t core = 0; core < cores; core++) {
        uint32_t place = (uint32_t)(tl_deal_range(runs, core).first % line_length);
        uint32_t slot = slot_of(place, slots);
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): slot < slots */
        while (table[slot].count != 0 && table[slot].place != place) {
            slot = slot + 1 == slots ? 0 : slot + 1;
        }
        table[slot].place = place;
        found.places += table[slot].count == 0;
        found.most_in_one = tl_max(found.most_in_one, ++table[slot].count);
    }
    return found;
}

qbmm_clashes tl_qbmm_clashes(const qbmm_grid *grid, qbmm_order order) {
    bool by_column = order == QBMM_COLUMN_ORDER;
    int64_t line_length = by_column ? grid->count.m : grid->count.n;
    tl_deal runs = tl_deal_among(grid->tiles, grid->cores);
    spread over = spread_over_lines(runs, grid->cores, line_length);
    spread within = spread_within_lines(runs, grid->cores, line_length);
    spread rows = by_column ? within : over;
    spread columns = by_column ? over : within;
    return (qbmm_clashes){rows.most_in_one, columns.most_in_one,
                          rows.places * grid->tile.m + columns.places * grid->tile.n};
}
