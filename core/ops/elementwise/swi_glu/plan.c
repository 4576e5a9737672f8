/*
 * The search for a tile. One instruction moves a tile, and its counts are narrow: at most 4095
 * rows, and 16 bits each for the length of a row and for the gap between two.
 */
#include "glu.h"

enum { MOST_TILE_ROWS = 4095, LINE_BYTES = 512 };

/* The keys are CANN's numbers for the dtypes. */
enum { FLOAT32_KEY = 0, FLOAT16_KEY = 1, BFLOAT16_KEY = 27 };

typedef struct {
    int64_t rows, columns;
    int64_t bytes; /* of an element */
    int64_t block; /* elements in 32 bytes */
    bool aligned;  /* rows are whole blocks */
    int64_t widest_gap;
} matrix;

typedef struct {
    int64_t height, width;
    int64_t count; /* of tiles that cover the matrix; 0 for no tile */
} tile;

static matrix matrix_of(const tl_task *task) {
    const tl_tensor *x = &task->request.inputs[0];
    matrix half = {
        .rows = tl_product(x->shape, 0, glu_axis(task)),
        .columns = glu_columns(task),
        .bytes = tl_element_bytes(x),
    };
    half.block = TL_BLOCK_BYTES / half.bytes;
    half.aligned = half.columns % half.block == 0;
    /* An aligned transfer counts in blocks, and any other in bytes. */
    half.widest_gap = half.aligned ? UINT16_MAX * half.block : UINT16_MAX / half.bytes;
    return half;
}

/* Whether one transfer can step from a row of x, `width` wide, to the next. */
static bool gap_fits(const matrix *half, int64_t width) {
    return 2 * half->columns - width <= half->widest_gap;
}

static tile tile_of(const matrix *half, int64_t height, int64_t width) {
    return (tile){height, width,
                  tl_ceil_div(half->rows, height) * tl_ceil_div(half->columns, width)};
}

static int64_t whole_tiles(const matrix *half, tile shape) {
    return half->rows / shape.height * (half->columns / shape.width);
}

/* Candidates come widest first, so a full tie keeps the wider. */
static bool is_better(const matrix *half, int64_t cores, tile candidate, tile best) {
    if (candidate.count != best.count) {
        /* More busy cores; once all are busy, fewer tiles. */
        return tl_min(candidate.count, best.count) < cores ? candidate.count > best.count
                                                           : candidate.count < best.count;
    }
    int64_t gain = candidate.height * candidate.width - best.height * best.width;
    return gain != 0 ? gain > 0 : whole_tiles(half, candidate) > whole_tiles(half, best);
}

/* The elements of a tile that UB holds: `copies` of a, b and y, and float32 scratch. */
static int64_t largest_area(const matrix *half, int64_t ub_size, int64_t copies) {
    int64_t scratch_bytes = half->bytes == 2 ? 8 : 4;
    return tl_round_down(ub_size / (3 * copies * half->bytes + scratch_bytes), half->block);
}

/* Each width takes the greatest height that fits, even if that leaves cores idle. */
static tile search(const matrix *half, const glu_info *info, int64_t copies) {
    int64_t area = largest_area(half, info->ub_size, copies);
    int64_t line = LINE_BYTES / half->bytes;
    int64_t widest = tl_min(area, half->aligned ? UINT16_MAX : UINT16_MAX / half->bytes);
    widest = half->columns <= widest ? half->columns : tl_round_down(widest, line);
    if (!gap_fits(half, widest)) {
        return tile_of(half, 1, widest);
    }
    int64_t tallest = tl_min(half->rows, MOST_TILE_ROWS);
    tile best = {0};
    int64_t height = 0;
    for (int64_t width = widest; width > 0 && height < tallest;
         width = tl_round_down(width - 1, line)) {
        height = tl_min(area / tl_round_up(width, half->block), tallest);
        /* The vendor tests the last column of tiles even where it has no width. */
        if (height == 1 || gap_fits(half, half->columns % width)) {
            tile candidate = tile_of(half, height, width);
            if (best.count == 0 || is_better(half, info->cores, candidate, best)) {
                best = candidate;
            }
        }
    }
    return best;
}

static uint64_t key_of(tl_dtype dtype) {
    if (dtype == TL_FLOAT32) {
        return FLOAT32_KEY;
    }
    return dtype == TL_FLOAT16 ? FLOAT16_KEY : BFLOAT16_KEY;
}

static void plan_empty(const glu_info *info, tl_plan *plan) {
    plan->strategy = "empty";
    plan->tiling_key = GLU_EMPTY_KEY;
    plan->block_dim = info->cores;
    tl_store_fields(plan, &tl_glu_tiling_layout, &(glu_tiling){0});
}

bool tl_glu_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    glu_info info = glu_info_of(&task->info);
    matrix half = matrix_of(task);
    if (half.rows == 0 || half.columns == 0) {
        plan_empty(&info, plan);
        return true;
    }
    tile best = search(&half, &info, 2);
    if (best.count == 0) {
        return TL_REFUSE(problem, &tl_no_valid_tile, tl_at_key("platform", "ub_size"),
                         "ub_size is {}, so every tile that the vendor tries has several rows, but "
                         "rows of x are {} elements apart, too far for one transfer; a ub_size "
                         "below 459200 always has a tile",
                         info.ub_size, 2 * half.columns);
    }
    /* With one tile to a core there is nothing to overlap, so a second buffer would be wasted. */
    bool single_buffer = false;
    if (best.count > info.cores && best.count <= 2 * info.cores) {
        tile larger = search(&half, &info, 1);
        single_buffer = larger.count == info.cores;
        best = single_buffer ? larger : best;
    }
    glu_tiling tiling = {
        .is32BAligned = half.aligned,
        .isDoubleBuffer = !single_buffer,
        .rowLen = half.rows,
        .colLen = half.columns,
        .baseRowLen = (uint32_t)best.height,
        .baseColLen = (uint32_t)best.width,
    };
    plan->strategy = single_buffer ? "single_buffer" : "double_buffer";
    plan->tiling_key = key_of(task->request.inputs[0].dtype);
    plan->block_dim = tl_min(best.count, info.cores);
    tl_add_workspace(plan, TL_SYSTEM_WORKSPACE);
    tl_store_fields(plan, &tl_glu_tiling_layout, &tiling);
    return true;
}

const tl_layout *tl_glu_layout(const tl_op *op, const tl_compile_info *info, uint64_t key) {
    (void)op;
    bool known = key == FLOAT32_KEY || key == FLOAT16_KEY ||
                 (key == BFLOAT16_KEY && (info->support->dtypes & TL_DTYPE(TL_BFLOAT16))) ||
                 (key == GLU_EMPTY_KEY && glu_info_of(info).takes_empty);
    return known ? &tl_glu_tiling_layout : NULL;
}
