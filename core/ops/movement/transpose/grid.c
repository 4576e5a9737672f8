#include "grid.h"

static int64_t pieces(const grid_axis *axis) {
    assert(axis->length > 0);
    return tl_ceil_div(axis->length, axis->piece);
}

int64_t tl_grid_tiles(const tile_grid *grid) {
    int64_t tiles = 1;
    for (int i = 0; i < grid->rank; i++) {
        tiles *= pieces(&grid->axes[i]);
    }
    return tiles;
}

typedef struct {
    int64_t moved;  /* elements in the tiles before it */
    int64_t offset; /* of its first element in the input */
} tile_place;

/* A number past the last tile has the whole grid before it. */
static tile_place place_in_grid(const tile_grid *grid, int64_t tile) {
    tile_place place = {0, grid->origin};
    int64_t inner = grid->depth;
    for (int i = grid->rank - 1; i >= 0; i--) {
        const grid_axis *axis = &grid->axes[i];
        int64_t index = tile % pieces(axis);
        int64_t start = index * axis->piece;
        /* The earlier pieces are done, and this one as far as the inner axes have come. */
        place.moved = start * inner + tl_min(axis->piece, axis->length - start) * place.moved;
        place.offset += index * axis->step;
        inner *= axis->length;
        tile /= pieces(axis);
    }
    place.moved = tile > 0 ? inner : place.moved;
    return place;
}

static tile_place place_tile(const tile_grid *grids, int grid_count, int64_t tile) {
    tile_place place = {0};
    for (int i = 0; i < grid_count && tile >= 0; i++) {
        tile_place inside = place_in_grid(&grids[i], tile);
        place = (tile_place){place.moved + inside.moved, inside.offset};
        tile -= tl_grid_tiles(&grids[i]);
    }
    return place;
}

void tl_grid_work(const tl_tensor *x, const tile_grid *grids, int grid_count, tl_range tiles,
                  tl_core_work *work, tl_text *part) {
    tile_place first = place_tile(grids, grid_count, tiles.first);
    tile_place end = place_tile(grids, grid_count, tiles.first + tiles.count);
    work->elements = end.moved - first.moved;
    work->passes = tiles.count;

    /* The user knows the axes of x, not the fused ones. */
    int64_t index[TL_MAX_RANK] = {0};
    for (int axis = x->rank - 1; axis >= 0; axis--) {
        index[axis] = first.offset % x->shape[axis];
        first.offset /= x->shape[axis];
    }
    tl_name_range(part, "tile", tiles);
    TL_PRINT(part, ", starting at x{}", tl_show_list(index, x->rank));
}
