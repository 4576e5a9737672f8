/* The planner of gather: the buffers, the two runs, the tile's extents, and whether it pays. */
#include "gather.h"

enum {
    LEAST_TILE_BYTES = 32768, /* shorter transfers waste the copy engine */
    CACHE_LINE_BYTES = 256,
    BANK_WORD_BYTES = 8,
    UNUSED_UB_PERM = 15,
};

#define ONE(name) TL_FIELD(gather_tiling, name)
#define MANY(name) TL_ARRAY_FIELD(gather_tiling, name)
/* clang-format off */
static const tl_field FIELDS[] = {
    ONE(tilingKey), ONE(dataTensorSize), ONE(indexTensorSize), ONE(usedCoreCnt),
    ONE(blkAxesCnt), ONE(blkInUbCutPos), ONE(blkOutUbCutPos), ONE(ubAxesCnt),
    ONE(inUbInCutPos), ONE(inUbOutCutPos), ONE(outUbInCutPos), ONE(outUbOutCutPos),
    ONE(blkFactor), ONE(blkTailFactor),
    ONE(inUbCutAxisSize), ONE(outUbCutAxisSize), ONE(inUbCutAxisFactor), ONE(outUbCutAxisFactor),
    ONE(axis0InSrcStride), ONE(axis1InSrcStride), ONE(axis2InSrcStride),
    ONE(axis0OutDstStride), ONE(axis1OutDstStride), ONE(axis2OutDstStride),
    MANY(blkAxes), MANY(blkAxesInAOffset), MANY(blkAxesOutAOffset),
    MANY(inUbAxes), MANY(outUbAxes), MANY(ubPerm),
};
/* clang-format on */
const tl_layout tl_gather_layout = TL_LAYOUT(gather_tiling, FIELDS);

typedef unsigned axis_set;

static axis_set only(int axis) {
    return 1U << axis;
}

static bool has(axis_set set, int axis) {
    return (set & only(axis)) != 0;
}

static int64_t product_over(const int64_t *lengths, axis_set set) {
    int64_t product = 1;
    for (int axis = 0; set >> axis != 0; axis++) {
        product *= has(set, axis) ? lengths[axis] : 1;
    }
    return product;
}

/* The innermost axes of the input, or of the output. Only the outermost of them can be cut. */
typedef struct {
    axis_set axes, whole;
    int count;
    int cut;
    int64_t inner; /* elements in the whole axes */
} run;

typedef struct {
    int64_t data_bytes, index_bytes; /* of one buffer */
    int64_t room;                    /* elements in a data buffer */
    run in, out;
    axis_set axes;
    int64_t extents[TL_MAX_RANK]; /* 1 outside the tile */
    int64_t bytes;
    int64_t count; /* of tiles in x */
} gather_tile;

/* Four data buffers, and an index buffer with an entry of 2 or 4 bytes for each element of one. */
static void size_buffers(const transpose_move *move, gather_tile *tile) {
    int64_t entry_bytes = move->element_bytes <= 2 ? 2 : 4;
    int64_t elements = move->chip.ub_size / (4 * move->element_bytes + entry_bytes);
    tile->room = tl_round_down(elements, move->block);
    tile->data_bytes = tile->room * move->element_bytes;
    tile->index_bytes = tile->room * entry_bytes;
}

/* The side of a square tile. A row that gets cut is made an odd number of bank words. */
static int64_t run_length(const transpose_move *move, int64_t room) {
    int64_t side = tl_round_down(transpose_square_side(room), move->block);
    if (side * move->element_bytes > CACHE_LINE_BYTES) {
        side = tl_round_down(side, CACHE_LINE_BYTES / move->element_bytes);
    }
    return move->shape[move->rank - 1] > side ? side - BANK_WORD_BYTES / move->element_bytes : side;
}

/* The fewest innermost axes of `order` that are longer than `length`. */
static run find_run(const transpose_move *move, const int *order, int64_t length) {
    run found = {.count = 1, .cut = order[move->rank - 1], .inner = 1};
    while (found.count < tl_min(GATHER_RUN_AXES, move->rank) &&
           found.inner * move->shape[found.cut] <= length) {
        found.whole |= only(found.cut);
        found.inner *= move->shape[found.cut];
        found.cut = order[move->rank - ++found.count];
    }
    found.axes = found.whole | only(found.cut);
    return found;
}

/* The largest extent of an axis, so far 1, with which the tile fits as padded rows of one run. */
static int64_t fit_rows(const transpose_move *move, const gather_tile *tile, axis_set row_axes,
                        int axis) {
    int64_t row = product_over(tile->extents, row_axes);
    int64_t row_room = tile->room / product_over(tile->extents, tile->axes & ~row_axes);
    return has(row_axes, axis) ? tl_round_down(row_room, move->block) / row
                               : row_room / tl_round_up(row, move->block);
}

static void fit_extent(const transpose_move *move, gather_tile *tile, int axis, int64_t most) {
    int64_t fitting = tl_min(fit_rows(move, tile, tile->in.axes, axis),
                             fit_rows(move, tile, tile->out.axes, axis));
    tile->extents[axis] = tl_min(tl_min(move->shape[axis], most), fitting);
}

/* A run's outermost axis is cut, unless the other run needs it whole. */
static void cut_runs(const transpose_move *move, int64_t length, gather_tile *tile) {
    const run *in = &tile->in;
    const run *out = &tile->out;
    bool cuts_in = !has(out->whole, in->cut);
    bool cuts_out = !has(in->whole, out->cut);
    if ((in->axes & out->axes) == 0) {
        tile->extents[in->cut] = tl_min(move->shape[in->cut], length / in->inner);
        tile->extents[out->cut] = tl_min(move->shape[out->cut], length / out->inner);
    } else if (cuts_out && (!cuts_in || in->cut == out->cut)) {
        assert(out->inner > 0);
        /* The index buffer holds a table of the output's run for each of four shapes of tile. */
        int64_t table = tl_round_down(tile->room / 4, move->block);
        fit_extent(move, tile, out->cut, table / tl_round_up(out->inner, move->block));
    } else if (cuts_in && !cuts_out) {
        fit_extent(move, tile, in->cut, tile->room);
    } else if (cuts_in) {
        /* The runs share whole axes only. Each gets a side of the square that remains. */
        int64_t shared = product_over(move->shape, in->whole & out->whole);
        int64_t side = transpose_square_side(tl_round_down(tile->room / shared, move->block));
        tile->extents[in->cut] = tl_min(move->shape[in->cut], side / (in->inner / shared));
        fit_extent(move, tile, out->cut, side / (out->inner / shared));
    }
}

static const int INPUT_ORDER[TL_MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7};

static void shape_tile(const transpose_move *move, gather_tile *tile) {
    int64_t length = run_length(move, tile->room);
    tile->in = find_run(move, INPUT_ORDER, length);
    tile->out = find_run(move, move->perm, length);
    tile->axes = tile->in.axes | tile->out.axes;
    for (int axis = 0; axis < move->rank; axis++) {
        tile->extents[axis] = has(tile->in.whole | tile->out.whole, axis) ? move->shape[axis] : 1;
    }
    cut_runs(move, length, tile);
    tile->bytes = move->element_bytes * tl_product(tile->extents, 0, move->rank);
}

typedef enum { ADMITTED, SMALL_BUFFERS, SMALL_TILE, BANK_CONFLICTS, FEW_TILES } verdict;

static verdict judge(const transpose_move *move, gather_tile *tile) {
    size_buffers(move, tile);
    if (tile->data_bytes < LEAST_TILE_BYTES) {
        return SMALL_BUFFERS; /* and an extent might come out as 0 */
    }
    shape_tile(move, tile);
    if (tile->bytes < LEAST_TILE_BYTES) {
        return SMALL_TILE;
    }
    /* Neighbours in the output lie this far apart in UB. */
    int64_t step = tl_product(tile->extents, move->perm[move->rank - 1] + 1, move->rank);
    if (tl_ceil_div(step * move->element_bytes, BANK_WORD_BYTES) % 2 == 0) {
        return BANK_CONFLICTS;
    }
    tile->count = 1;
    for (int axis = 0; axis < move->rank; axis++) {
        tile->count *= tl_ceil_div(move->shape[axis], tile->extents[axis]);
    }
    return tile->count < move->chip.cores / 2 ? FEW_TILES : ADMITTED;
}

/* The tile's axes in the order of the load or of the store. The run comes last. */
typedef struct {
    int count;
    int axes[GATHER_TILE_AXES];
    int8_t place[TL_MAX_RANK]; /* of each axis in `axes` */
} axis_order;

static void append_axes(const transpose_move *move, const int *order, axis_set set,
                        axis_order *list) {
    for (int i = 0; i < move->rank; i++) {
        if (has(set, order[i])) {
            list->place[order[i]] = (int8_t)list->count;
            list->axes[list->count++] = order[i];
        }
    }
}

/* Input order, but the axis that will be innermost comes just before the run if it is not in it. */
static axis_order load_order(const transpose_move *move, const gather_tile *tile) {
    axis_set moved = only(move->perm[move->rank - 1]) & ~tile->in.axes;
    axis_order list = {0};
    append_axes(move, INPUT_ORDER, tile->axes & ~tile->in.axes & ~moved, &list);
    append_axes(move, INPUT_ORDER, moved, &list);
    append_axes(move, INPUT_ORDER, tile->in.axes, &list);
    return list;
}

static void describe_tile(const transpose_move *move, const gather_tile *tile,
                          gather_tiling *tiling) {
    axis_order load = load_order(move, tile);
    axis_order store = {0};
    append_axes(move, move->perm, tile->axes, &store);
    tiling->ubAxesCnt = (int8_t)load.count;
    tiling->inUbInCutPos = load.place[tile->in.cut];
    tiling->inUbOutCutPos = load.place[tile->out.cut];
    tiling->outUbInCutPos = store.place[tile->in.cut];
    tiling->outUbOutCutPos = store.place[tile->out.cut];
    for (int i = 0; i < GATHER_TILE_AXES; i++) {
        bool used = i < load.count;
        tiling->inUbAxes[i] = used ? (int32_t)tile->extents[load.axes[i]] : 1;
        tiling->outUbAxes[i] = used ? (int32_t)tile->extents[store.axes[i]] : 1;
        tiling->ubPerm[i] = (int8_t)(used ? load.place[store.axes[i]] : UNUSED_UB_PERM);
    }

    /* The axes outside a run repeat it, and are numbered from the run outwards. */
    int64_t *const loads[] = {&tiling->axis0InSrcStride, &tiling->axis1InSrcStride,
                              &tiling->axis2InSrcStride};
    int64_t *const stores[] = {&tiling->axis0OutDstStride, &tiling->axis1OutDstStride,
                               &tiling->axis2OutDstStride};
    for (int loop = 0; loop < GATHER_RUN_AXES; loop++) {
        int loaded = tiling->inUbInCutPos - 1 - loop;
        int stored = tiling->outUbOutCutPos - 1 - loop;
        *loads[loop] = loaded < 0 ? 0 : move->stride[load.axes[loaded]];
        *stores[loop] = stored < 0 ? 0 : transpose_out_stride(move, store.axes[stored]);
    }
}

/* The grid has the axes that take more than one tile. The kernel is told which two end short. */
static void describe_grid(const transpose_move *move, const gather_tile *tile,
                          gather_tiling *tiling) {
    for (int i = 0; i < TL_MAX_RANK; i++) {
        tiling->blkAxes[i] = tiling->blkAxesInAOffset[i] = tiling->blkAxesOutAOffset[i] = 1;
    }
    tiling->blkInUbCutPos = tiling->blkOutUbCutPos = -1;
    for (int axis = 0; axis < move->rank; axis++) {
        int64_t extent = tile->extents[axis];
        if (extent == move->shape[axis]) {
            continue;
        }
        if (move->shape[axis] % extent != 0) {
            *(axis == tile->in.cut ? &tiling->blkInUbCutPos : &tiling->blkOutUbCutPos) =
                tiling->blkAxesCnt;
        }
        tiling->blkAxes[tiling->blkAxesCnt] = tl_ceil_div(move->shape[axis], extent);
        tiling->blkAxesInAOffset[tiling->blkAxesCnt] = extent * move->stride[axis];
        tiling->blkAxesOutAOffset[tiling->blkAxesCnt] = extent * transpose_out_stride(move, axis);
        tiling->blkAxesCnt++;
    }
}

bool tl_plan_gather(const transpose_move *move, gather_tiling *tiling) {
    gather_tile tile = {0};
    if (judge(move, &tile) != ADMITTED) {
        return false;
    }
    tl_cut shares = tl_cut_among(tile.count, move->chip.cores);
    *tiling = (gather_tiling){
        .tilingKey = TRANSPOSE_GATHER,
        .dataTensorSize = (uint32_t)tile.data_bytes,
        .indexTensorSize = (uint32_t)tile.index_bytes,
        .usedCoreCnt = (uint32_t)shares.count,
        .blkFactor = shares.piece,
        .blkTailFactor = shares.last,
        .inUbCutAxisSize = move->shape[tile.in.cut],
        .outUbCutAxisSize = move->shape[tile.out.cut],
        .inUbCutAxisFactor = (int32_t)tile.extents[tile.in.cut],
        .outUbCutAxisFactor = (int32_t)tile.extents[tile.out.cut],
    };
    describe_tile(move, &tile, tiling);
    describe_grid(move, &tile, tiling);
    return true;
}

void tl_explain_gather_refusal(const transpose_move *move, tl_text *summary) {
    gather_tile tile = {0};
    verdict found = judge(move, &tile);
    TL_PRINT(summary, " The vendor prefers the strategy gather, but here ");
    if (found == FEW_TILES) {
        TL_PRINT(summary, "its {} would leave over half of the cores idle.",
                 tl_show_count(tile.count, "tile"));
    } else if (found == BANK_CONFLICTS) {
        TL_PRINT(summary, "its reads would collide in the banks of on-chip memory.");
    } else {
        TL_PRINT(summary, "its {} would hold {} bytes, short of the {} that it asks for.",
                 found == SMALL_TILE ? "tile" : "buffers",
                 found == SMALL_TILE ? tile.bytes : tile.data_bytes, LEAST_TILE_BYTES);
    }
}
