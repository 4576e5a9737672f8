/* Keys 10000 to 10005. */
#include "kernels.h"

static int64_t general(const kernel_launch *launch, const char *name, int index) {
    return member(launch, "transposeOpTiling", name, index);
}

typedef struct {
    int rank;
    int64_t elements;
    int64_t shape[TL_MAX_RANK], perm[TL_MAX_RANK];
    int64_t from[TL_MAX_RANK], to[TL_MAX_RANK]; /* the strides of each input axis */
    int64_t cores, share, tail;
} fused_problem;

static fused_problem read_problem(const kernel_launch *launch) {
    fused_problem fused = {.rank = (int)general(launch, "permSize", 0),
                           .elements = 1,
                           .cores = general(launch, "realCoreNum", 0),
                           .share = general(launch, "blkFactor", 0),
                           .tail = general(launch, "blkTailFactor", 0)};
    int64_t out_stride = 1;
    for (int i = fused.rank - 1; i >= 0; i--) {
        fused.shape[i] = general(launch, "inputShape", i);
        fused.from[i] = fused.elements;
        fused.elements *= fused.shape[i];
        fused.perm[i] = general(launch, "perm", i);
        fused.to[fused.perm[i]] = out_stride;
        out_stride *= general(launch, "outputShape", i);
    }
    return fused;
}

static int64_t first_unit(const fused_problem *fused, int64_t core) {
    return core * fused->share + tl_min(core, fused->tail);
}

static void run_tensor_move(const kernel_launch *launch, const fused_problem *fused) {
    int64_t step = general(launch, "inUbFactor", 0);
    for (int64_t core = 0; core < fused->cores; core++) {
        int64_t end = first_unit(fused, core + 1);
        for (int64_t at = first_unit(fused, core); at < end; at += step) {
            int64_t count = tl_min(step, end - at);
            moved_box box = {core, at, at, .fill = tl_whole_blocks(count * launch->element_bytes)};
            add_loop(&box, count, 1, 1);
            launch->move(launch->context, &box);
        }
    }
}

static void run_small_shape(const kernel_launch *launch, const fused_problem *fused) {
    moved_box box = {0};
    for (box.core = 0; box.core < fused->cores; box.core++) {
        bool is_short = box.core == fused->cores - 1 && fused->tail != 0;
        int64_t end = box.core * fused->share + (is_short ? fused->tail : fused->share);
        for (box.to = box.core * fused->share; box.to < end; box.to++) {
            box.from = 0;
            int64_t rest = box.to;
            for (int position = fused->rank - 1; position >= 0; position--) {
                int64_t axis = fused->perm[position];
                box.from += rest % fused->shape[axis] * fused->from[axis];
                rest /= fused->shape[axis];
            }
            launch->move(launch->context, &box);
        }
    }
}

/* Tiles with consecutive numbers. Each axis has `steps` of them, from piece number `skipped` on. */
typedef struct {
    int64_t first, last;
    bool by_output; /* numbered in the order of the output */
    int row_start;  /* the first output position of a row */
    int64_t piece[TL_MAX_RANK], extent[TL_MAX_RANK], steps[TL_MAX_RANK], skipped[TL_MAX_RANK];
} tile_class;

static moved_box place_tile(const kernel_launch *launch, const fused_problem *fused,
                            const tile_class *tiles, int64_t number) {
    moved_box box = {0};
    int64_t extent[TL_MAX_RANK] = {0};
    assert(fused->rank > 0);
    for (int i = fused->rank - 1; i >= 0; i--) {
        int64_t axis = tiles->by_output ? fused->perm[i] : i;
        int64_t start = (tiles->skipped[axis] + number % tiles->steps[axis]) * tiles->piece[axis];
        number /= tiles->steps[axis];
        bool is_short = start + tiles->piece[axis] > fused->shape[axis];
        extent[axis] = is_short ? tiles->extent[axis] : tiles->piece[axis];
        box.from += start * fused->from[axis];
        box.to += start * fused->to[axis];
    }
    int64_t rows = 1;
    int64_t row_bytes = launch->element_bytes;
    for (int position = 0; position < fused->rank; position++) {
        int64_t axis = fused->perm[position];
        add_loop(&box, extent[axis], fused->from[axis], fused->to[axis]);
        *(position < tiles->row_start ? &rows : &row_bytes) *= extent[axis];
    }
    box.fill = rows * tl_whole_blocks(row_bytes);
    return box;
}

static void run_class(const kernel_launch *launch, const fused_problem *fused,
                      const tile_class *tiles) {
    for (int64_t core = 0; core < fused->cores; core++) {
        int64_t last = tl_min(first_unit(fused, core + 1) - 1, tiles->last);
        for (int64_t tile = tl_max(first_unit(fused, core), tiles->first); tile <= last; tile++) {
            moved_box box = place_tile(launch, fused, tiles, tile - tiles->first);
            box.core = core;
            launch->move(launch->context, &box);
        }
    }
}

/* With one cut axis all tiles are one class, and `extent` is the length of its short piece. */
static void run_one_cut(const kernel_launch *launch, const fused_problem *fused,
                        tile_class *tiles) {
    tiles->last = INT64_MAX;
    for (int axis = 0; axis < fused->rank; axis++) {
        tiles->steps[axis] = (fused->shape[axis] + tiles->piece[axis] - 1) / tiles->piece[axis];
    }
    run_class(launch, fused, tiles);
}

static void run_n_last(const kernel_launch *launch, const fused_problem *fused) {
    tile_class tiles = {.row_start = fused->rank - 1};
    int64_t cut = general(launch, "inCutIndex", 0);
    for (int axis = 0; axis < fused->rank; axis++) {
        tiles.piece[axis] = axis < cut ? 1 : fused->shape[axis];
    }
    tiles.piece[cut] = general(launch, "inUbFactor", 0);
    tiles.extent[cut] = general(launch, "inTailFactor", 0);
    if (tiles.piece[cut] > 0) { /* else the real kernel divides by zero */
        run_one_cut(launch, fused, &tiles);
    }
}

static void run_big_dim(const kernel_launch *launch, const fused_problem *fused) {
    int cut = (int)general(launch, "outCutIndex", 0);
    tile_class tiles = {.by_output = true, .row_start = cut};
    for (int position = 0; position < fused->rank; position++) {
        int64_t axis = fused->perm[position];
        tiles.piece[axis] = position < cut ? 1 : fused->shape[axis];
        cr_assert_eq(general(launch, "baseInShape", (int)axis), fused->from[axis]);
    }
    tiles.piece[fused->perm[cut]] = general(launch, "outUbFactor", 0);
    tiles.extent[fused->perm[cut]] = general(launch, "outTailFactor", 0);

    /* The load's five axes must span the tile, and lay it out as the output has it. */
    int64_t loaded = 1;
    for (int i = 0; i < 5; i++) {
        int64_t axis = general(launch, "nddmaIdx", i);
        loaded *= tiles.piece[axis];
        cr_assert(tiles.piece[axis] == 1 ||
                  general(launch, "baseNddmaShape", i) == fused->to[axis]);
    }
    cr_assert_eq(loaded, general(launch, "totalNddmaNum", 0));
    run_one_cut(launch, fused, &tiles);
}

/* The cut kernels take their extents ready-made, from arrays of five. */
static tile_class read_class(const kernel_launch *launch, const fused_problem *fused,
                             const char *short_shape) {
    tile_class tiles = {.row_start = (int)general(launch, "outCutIndex", 0)};
    for (int axis = 0; axis < fused->rank; axis++) {
        tiles.piece[axis] = general(launch, "inUbMainSrcShape", 5 - fused->rank + axis);
        tiles.extent[axis] = general(launch, short_shape, 5 - fused->rank + axis);
    }
    return tiles;
}

static void run_cut_once(const kernel_launch *launch, const fused_problem *fused) {
    tile_class tiles = read_class(launch, fused, "inUbTailSrcShape");
    tiles.by_output = true;
    run_one_cut(launch, fused, &tiles);
}

static void run_cut_twice(const kernel_launch *launch, const fused_problem *fused) {
    static const struct {
        const char *shape, *first, *last;
    } CLASSES[] = {
        {"inUbMainSrcShape", NULL, "rangeMainEnd"},
        {"inUbInputTailSrcShape", "rangeInputTailStart", "rangeInputTailEnd"},
        {"inUbOutputTailSrcShape", "rangeOutputTailStart", "rangeOutputTailEnd"},
        {"inUbTailSrcShape", "rangeTailStart", "rangeTailEnd"},
    };
    for (int i = 0; i < 4; i++) {
        tile_class tiles = read_class(launch, fused, CLASSES[i].shape);
        tiles.first = i == 0 ? 0 : general(launch, CLASSES[i].first, 0);
        tiles.last = general(launch, CLASSES[i].last, 0);
        for (int axis = 0; axis < fused->rank; axis++) {
            int64_t full_pieces = fused->shape[axis] / tiles.piece[axis];
            bool pinned = tiles.extent[axis] != tiles.piece[axis];
            tiles.steps[axis] = pinned ? 1 : full_pieces;
            tiles.skipped[axis] = pinned ? full_pieces : 0;
        }
        if (i == 0 || tiles.first > 0) {
            run_class(launch, fused, &tiles);
        }
    }
}

kernel_buffers run_general_kernel(const kernel_launch *launch) {
    static const struct {
        void (*run)(const kernel_launch *launch, const fused_problem *fused);
        int64_t buffers;
    } KERNELS[] = {{run_tensor_move, 2}, {run_small_shape, 0}, {run_cut_once, 1},
                   {run_cut_twice, 1},   {run_n_last, 2},      {run_big_dim, 1}};
    fused_problem fused = read_problem(launch);
    uint64_t index = launch->plan->tiling_key - 10000;
    KERNELS[index].run(launch, &fused);
    int64_t count = KERNELS[index].buffers;
    return (kernel_buffers){
        count, count == 0 ? 0 : tl_whole_blocks(general(launch, "ubSize", 0) / count), 0, 8192};
}
