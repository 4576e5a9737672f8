/*
 * What the kernels of cut_once, cut_twice, n_last and big_dim do with a plan. A pass loads one tile
 * into a buffer and stores it from there as rows, each of which starts on a block boundary of UB.
 */
#include "grid.h"
#include "kernel.h"

/* The full tile, which is tile 0 and the largest. */
typedef struct {
    transpose_move move;
    uint64_t key;
    int in_axis, out_position;
    int64_t extents[TL_MAX_RANK];
    int64_t rows, row; /* a row is contiguous in the output */
    int64_t buffers, buffer_bytes;
} full_tile;

static full_tile read_tile(const tl_task *task, const tl_plan *plan) {
    general_tiling tiling = general_tiling_of(plan);
    transpose_view fused = {.rank = (int)tiling.permSize};
    memcpy(fused.shape, tiling.inputShape, sizeof fused.shape);
    memcpy(fused.perm, tiling.perm, sizeof fused.perm);
    full_tile tile = {.move = transpose_move_of(task, &fused),
                      .key = plan->tiling_key,
                      .in_axis = (int)tiling.inCutIndex,
                      .out_position = (int)tiling.outCutIndex};
    const transpose_move *move = &tile.move;

    /* n_last has no output run to speak of, and big_dim no input run. */
    bool n_last = tile.key == TRANSPOSE_N_LAST;
    tl_uncut_extents(move, tile.key == TRANSPOSE_BIG_DIM ? move->rank : tile.in_axis,
                     n_last ? move->rank : tile.out_position, tile.extents);
    if (n_last || tile.key == TRANSPOSE_CUT_TWICE) {
        tile.extents[tile.in_axis] = tl_min(tiling.inUbFactor, move->shape[tile.in_axis]);
    }
    if (!n_last) {
        tile.extents[move->perm[tile.out_position]] =
            tl_min(tiling.outUbFactor, move->out_shape[tile.out_position]);
    }

    int row_start = n_last ? move->rank - 1 : tile.out_position;
    tile.rows = tile.row = 1;
    for (int position = 0; position < move->rank; position++) {
        *(position < row_start ? &tile.rows : &tile.row) *= tile.extents[move->perm[position]];
    }
    tile.buffers = n_last ? 2 : 1;
    tile.buffer_bytes = tiling.ubSize / tile.buffers;
    return tile;
}

static bool is_empty(const full_tile *tile) {
    return tile->rows * tile->row == 0;
}

static int64_t padded_row_bytes(const full_tile *tile) {
    return tl_whole_blocks(tile->row * tile->move.element_bytes);
}

static int64_t fill_bytes(const full_tile *tile) {
    return tile->rows * padded_row_bytes(tile);
}

/* ---- Findings ---- */

/* A lone buffer is followed by the reserve, but the first of two by the second. */
static void audit_fill(const full_tile *tile, tl_audit *audit) {
    bool alone = tile->buffers == 1;
    int64_t room = tl_whole_blocks(tile->buffer_bytes) + (alone ? GENERAL_UB_RESERVE : 0);
    if (fill_bytes(tile) > room) {
        TL_REPORT(audit, &tl_transpose_ub_overflow,
                  "a padded tile takes {} bytes; {} has {}. Each of its {} is padded from {} to {} "
                  "bytes",
                  fill_bytes(tile), alone ? "UB, with its reserve," : "its buffer", room,
                  tl_show_count(tile->rows, "row"), tile->row * tile->move.element_bytes,
                  padded_row_bytes(tile));
    }
}

/* A load's strides count elements. */
static int load_stride_bits(const full_tile *tile, int axis) {
    /* The cut kernels pass the outer two of their five strides through a 32-bit variable. */
    if (tile->key != TRANSPOSE_BIG_DIM && axis < tile->move.rank - 3) {
        return 32;
    }
    /* The engine has 40 bits, and moves an 8-byte element as two halves. */
    return tile->move.element_bytes == 8 ? 39 : 40;
}

static void audit_load(const full_tile *tile, tl_audit *audit) {
    for (int axis = 0; axis < tile->move.rank; axis++) {
        int bits = load_stride_bits(tile, axis);
        if (tile->extents[axis] > 1 && tile->move.stride[axis] >= INT64_C(1) << bits) {
            TL_REPORT(audit, &tl_transpose_stride_overflow,
                      "a load steps {} elements along fused axis {}, but the kernel keeps that "
                      "stride in {} bits, so it reads the wrong elements",
                      tile->move.stride[axis], axis, bits);
        }
    }
}

/* Nested loops repeat a row. The copy engine runs the innermost three, and the kernel the rest. */
static void audit_store(const full_tile *tile, tl_audit *audit) {
    const transpose_move *move = &tile->move;
    bool n_last = tile->key == TRANSPOSE_N_LAST;
    int next = n_last ? move->rank - 2 : tile->out_position - 1;
    for (int loop = 0; loop < 3 && next >= 0; loop++) {
        int axis = n_last ? next : move->perm[next];
        int64_t stride = transpose_out_stride(move, axis);
        int64_t count = tile->extents[axis];
        /* cut_twice goes on in the same loop for as long as the axes are whole. */
        for (next--; tile->key == TRANSPOSE_CUT_TWICE && next >= 0 &&
                     tile->extents[axis] == move->shape[axis];
             next--) {
            axis = move->perm[next];
            count *= tile->extents[axis];
        }
        if (count > 1) {
            tl_transpose_audit_stride("store", stride * move->element_bytes, audit);
        }
    }
}

static void tiled_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit) {
    full_tile tile = read_tile(task, plan);
    if (is_empty(&tile)) {
        TL_REPORT(audit, &tl_transpose_no_progress,
                  "all {} bytes of x fit half of UB on a single core, so no axis is cut, and the "
                  "kernel divides by an inUbFactor of 0",
                  tile.move.elements * tile.move.element_bytes);
        return;
    }
    audit_fill(&tile, audit);
    if (tile.move.elements <= UINT32_MAX) {
        return; /* no stride comes near a limit */
    }
    if (tile.key != TRANSPOSE_N_LAST) {
        audit_load(&tile, audit);
    }
    if (tile.key != TRANSPOSE_BIG_DIM) {
        audit_store(&tile, audit);
    }
}

/* ---- The work map ---- */

enum { TILE_CLASSES = 4 };

static tile_grid whole_grid(const full_tile *tile, bool in_input_order) {
    const transpose_move *move = &tile->move;
    tile_grid grid = {.rank = move->rank, .depth = 1};
    for (int i = 0; i < move->rank; i++) {
        int axis = in_input_order ? i : move->perm[i];
        int64_t piece = tile->extents[axis];
        grid.axes[i] = (grid_axis){move->shape[axis], piece, piece * move->stride[axis]};
    }
    return grid;
}

/* Narrows a grid to the full pieces of an axis, or to its short one. False if there are none. */
static bool keep_pieces(tile_grid *grid, int index, bool short_one) {
    grid_axis *axis = &grid->axes[index];
    assert(axis->piece > 0);
    int64_t tail = axis->length % axis->piece;
    grid->origin += short_one ? axis->length / axis->piece * axis->step : 0;
    axis->length = short_one ? tail : axis->length - tail;
    return axis->length > 0;
}

/* Returns how many there are: cut_twice has a grid for each class of tile that occurs. */
static int find_grids(const full_tile *tile, tile_grid grids[TILE_CLASSES]) {
    if (tile->key != TRANSPOSE_CUT_TWICE) {
        grids[0] = whole_grid(tile, tile->key == TRANSPOSE_N_LAST);
        return 1;
    }
    int count = 0;
    for (int tails = 0; tails < TILE_CLASSES; tails++) {
        grids[count] = whole_grid(tile, true);
        count += keep_pieces(&grids[count], tile->in_axis, tails % 2 == 1) &&
                 keep_pieces(&grids[count], tile->move.perm[tile->out_position], tails >= 2);
    }
    return count;
}

static void tiled_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                       tl_text *part) {
    full_tile tile = read_tile(task, plan);
    if (!is_empty(&tile)) {
        general_tiling tiling = general_tiling_of(plan);
        tile_grid grids[TILE_CLASSES];
        int count = find_grids(&tile, grids);
        tl_grid_work(&task->request.inputs[TRANSPOSE_X], grids, count,
                     general_units_of(&tiling, core), work, part);
    }
}

/* ---- The explanation ---- */

static const char *manner_of(const full_tile *tile) {
    switch (tile->key) {
    case TRANSPOSE_N_LAST:
        return "A tile is a contiguous piece of the input, and is reordered by the store";
    case TRANSPOSE_BIG_DIM:
        return "A tile is a contiguous piece of the output, and is collected by a strided load";
    case TRANSPOSE_CUT_ONCE:
        return "A tile is cut on one axis, and is reordered by a strided load";
    default:
        return "A tile is cut on two axes, so that both reads and writes are long, and is "
               "reordered by a strided load";
    }
}

static void explain_short_tiles(const full_tile *tile, tl_text *summary) {
    int64_t all = 1;
    int64_t full = 1;
    for (int axis = 0; axis < tile->move.rank; axis++) {
        assert(tile->extents[axis] > 0);
        all *= tl_ceil_div(tile->move.shape[axis], tile->extents[axis]);
        full *= tile->move.shape[axis] / tile->extents[axis];
    }
    if (full < all) {
        TL_PRINT(summary, " Cores get tiles by count, not by size, and {} of the {} {} short{}.",
                 all - full, all, all - full == 1 ? "is" : "are",
                 tile->key == TRANSPOSE_CUT_TWICE ? ", all at the end" : "");
    }
}

static void tiled_explain(const tl_task *task, const tl_plan *plan, tl_memory *ub,
                          tl_text *summary) {
    full_tile tile = read_tile(task, plan);
    tl_add_buffer(ub, "tile", tile.buffers,
                  tl_max(tl_whole_blocks(tile.buffer_bytes), fill_bytes(&tile)));
    if (is_empty(&tile)) {
        TL_PRINT(summary,
                 " All of x fits half of UB, and the vendor's planner then makes no tile.");
        return;
    }
    TL_PRINT(summary,
             " {}. A full one is {} and is stored as {} of {}; with each row padded to whole "
             "32-byte blocks, it fills {} bytes of {}.",
             manner_of(&tile), tl_show_list(tile.extents, tile.move.rank),
             tl_show_count(tile.rows, "row"),
             tl_show_count(tile.row * tile.move.element_bytes, "byte"), fill_bytes(&tile),
             tile.buffers == 1 ? "the unified buffer (UB)"
                               : "one half of the unified buffer (UB); the halves take turns");
    explain_short_tiles(&tile, summary);
    tl_allow_ub_reserve(ub, GENERAL_UB_RESERVE, summary);
}

#define TILED_KERNEL(strategy)                                                                     \
    { strategy, &tl_general_layout, tiled_audit, tiled_explain, tiled_work }

const transpose_kernel tl_cut_once_kernel = TILED_KERNEL("cut_once");
const transpose_kernel tl_cut_twice_kernel = TILED_KERNEL("cut_twice");
const transpose_kernel tl_n_last_kernel = TILED_KERNEL("n_last");
const transpose_kernel tl_big_dim_kernel = TILED_KERNEL("big_dim");

/*
 * The general kernels size their buffers by ubSize and their tiles by other fields, so a plan made
 * for less UB gains the room that its padding needs. The other kernels' tiles fit what they
 * planned.
 */
void tl_transpose_restore_ub_size(const tl_task *task, tl_plan *plan) {
    if (plan->layout == &tl_general_layout) {
        general_tiling tiling = general_tiling_of(plan);
        tiling.ubSize = transpose_info_of(&task->info).ub_size;
        tl_store_fields(plan, &tl_general_layout, &tiling);
    }
}
