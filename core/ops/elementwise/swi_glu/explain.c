/* What each core does with a plan, and the buffers that it does it in. */
#include "glu.h"

/* The tiles, as the cuts of the rows and of the columns. */
typedef struct {
    tl_cut rows, columns;
    int64_t count;
} grid;

static grid grid_of(const glu_tiling *tiling) {
    tl_cut rows = tl_cut_by((int64_t)tiling->rowLen, tiling->baseRowLen);
    tl_cut columns = tl_cut_by((int64_t)tiling->colLen, tiling->baseColLen);
    assert(columns.count > 0);
    return (grid){rows, columns, rows.count * columns.count};
}

/* How many of first, first + step, first + 2 * step and so on are below `end`. */
static int64_t steps_below(int64_t first, int64_t step, int64_t end) {
    return first < end ? tl_ceil_div(end - first, step) : 0;
}

/* Euclid's algorithm: the greatest common divisor, and a factor that turns `value` into it. */
static int64_t common_divisor(int64_t value, int64_t modulus, int64_t *factor) {
    int64_t next_factor = 0;
    *factor = 1;
    while (modulus != 0) {
        int64_t remainder = value % modulus;
        int64_t following = *factor - value / modulus * next_factor;
        value = modulus;
        modulus = remainder;
        *factor = next_factor;
        next_factor = following;
    }
    return value;
}

/*
 * How many of a core's tiles end a row of the grid, without visiting them. Row n, counted from 1,
 * ends in the core's tile if n * (tiles in a row) = core + 1, modulo the cores. That holds for no
 * row, or for one in every `period`.
 */
static int64_t row_ends(const grid *tiles, int64_t cores, int64_t core) {
    int64_t factor;
    int64_t divisor = common_divisor(tiles->columns.count, cores, &factor);
    if ((core + 1) % divisor != 0) {
        return 0;
    }
    int64_t period = cores / divisor;
    int64_t first = ((core + 1) / divisor * factor - 1) % period;
    return steps_below(first < 0 ? first + period : first, period, tiles->rows.count);
}

void tl_glu_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                 tl_text *part) {
    (void)task;
    if (plan->tiling_key == GLU_EMPTY_KEY) {
        return;
    }
    glu_tiling tiling = glu_tiling_of(plan);
    grid tiles = grid_of(&tiling);
    int64_t cores = plan->block_dim;
    work->passes = steps_below(core, cores, tiles.count);

    /* Whole tiles, less what those on the right and at the bottom lack. */
    int64_t narrower = tiles.columns.piece - tiles.columns.last;
    int64_t lower = tiles.rows.piece - tiles.rows.last;
    int64_t at_bottom = work->passes - steps_below(core, cores, tiles.count - tiles.columns.count);
    bool has_corner = (tiles.count - 1) % cores == core;
    int64_t all_widths =
        work->passes * tiles.columns.piece - row_ends(&tiles, cores, core) * narrower;
    int64_t bottom_widths = at_bottom * tiles.columns.piece - (has_corner ? narrower : 0);
    work->elements = all_widths * tiles.rows.piece - bottom_widths * lower;

    TL_PRINT(part, "tile {} (", core);
    tl_name_range(part, "row", tl_cut_range(tiles.rows, core / tiles.columns.count));
    tl_name_range(part, ", column", tl_cut_range(tiles.columns, core % tiles.columns.count));
    TL_PRINT(part, ")");
    if (work->passes > 1) {
        TL_PRINT(part, " and {} more, in steps of {}", work->passes - 1, cores);
    }
}

static void add_buffers(const tl_task *task, const glu_tiling *tiling, tl_memory *ub) {
    int64_t bytes = tl_element_bytes(&task->request.inputs[0]);
    int64_t elements = tiling->baseRowLen * tl_round_up(tiling->baseColLen, TL_BLOCK_BYTES / bytes);
    int64_t copies = tiling->isDoubleBuffer ? 2 : 1;
    tl_add_buffer(ub, "first half", copies, bytes * elements);
    tl_add_buffer(ub, "second half", copies, bytes * elements);
    tl_add_buffer(ub, "output", copies, bytes * elements);
    tl_add_buffer(ub, "scratch", bytes == 2 ? 2 : 1, 4 * elements);
}

void tl_glu_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                    tl_text *summary) {
    tl_memory *ub = tl_add_ub(task, explanation);
    if (plan->tiling_key == GLU_EMPTY_KEY) {
        TL_PRINT(summary, "x is empty, so the kernel returns at once.");
        return;
    }
    glu_tiling tiling = glu_tiling_of(plan);
    int64_t tiles = grid_of(&tiling).count;
    int64_t cores = glu_info_of(&task->info).cores;
    add_buffers(task, &tiling, ub);
    TL_PRINT(summary,
             "Each half of x is seen as {} by {} and cut into {} of {} by {}, which the cores take "
             "in turn, one for each pass through the unified buffer (UB). Of the tiles that the "
             "vendor tries, this one keeps most cores busy with the fewest passes.",
             tl_show_count((int64_t)tiling.rowLen, "row"),
             tl_show_count((int64_t)tiling.colLen, "column"), tl_show_count(tiles, "tile"),
             tiling.baseRowLen, tiling.baseColLen);
    if (!tiling.isDoubleBuffer) {
        TL_PRINT(summary, " A single buffer leaves room for tiles so large that each core takes "
                          "exactly one.");
    } else if (tiles < cores) {
        TL_PRINT(summary,
                 " The vendor does not shrink tiles to spread the work, so cores stay idle.");
    } else if (tiles > cores) {
        TL_PRINT(summary, " Buffers are doubled, so the next tile loads while one is computed.");
    }
}
