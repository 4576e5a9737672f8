/* What the kernels do with a plan: each core's share of x, and its buffers in UB. */
#include "dynquant.h"

static dynquant_share slice_of_shared_row(const dynquant_tiling *tiling, int64_t core) {
    int64_t slices = tiling->headCoreNum;
    tl_deal columns = {tiling->multiRowNumHeadCore, tiling->rowPerHeadCore, tiling->rowPerTailCore};
    return (dynquant_share){
        .rows = {core / slices, 1},
        .columns = tl_deal_range(columns, core % slices),
        .pass_rows = 1,
    };
}

dynquant_share tl_dynquant_share(const dynquant_kernel *kernel, int64_t core) {
    const dynquant_tiling *tiling = &kernel->tiling;
    if (kernel->strategy == DYNQUANT_REGBASE_SHARED_ROW) {
        return slice_of_shared_row(tiling, core);
    }
    dynquant_share share = {
        .rows = tl_deal_range(kernel->rows, core),
        .columns = {0, kernel->matrix.columns},
        .pass_rows = core < kernel->rows.long_runs ? tiling->multiRowNumHeadCore
                                                   : tiling->multiRowNumTailCore,
    };
    if (kernel->matrix.info.batch) {
        share.pass_rows = tiling->numCopyRow;
        share.rows.count += core + 1 == tiling->coreNum ? tiling->numLastTailRow : 0;
    }
    return share;
}

bool tl_dynquant_reads_twice(const dynquant_kernel *kernel) {
    /* `grouped` may have its chunk fields set, and ignores them. */
    return kernel->tiling.innerLoopEle > 0 && kernel->strategy != DYNQUANT_GROUPED;
}

/* A row of y in UB. An int4 is allotted a whole byte. */
static int64_t output_row_bytes(const dynquant_matrix *matrix) {
    return tl_round_up(matrix->columns, matrix->int4 ? 2 * TL_BLOCK_BYTES : TL_BLOCK_BYTES);
}

static void add_fixed_width(const dynquant_matrix *matrix, int64_t rows, tl_memory *ub) {
    int64_t elements = rows * matrix->columns;
    tl_add_buffer(ub, "input, widened in place", 1, 4 * elements);
    tl_add_buffer(ub, "output", 1, elements);
    tl_add_buffer(ub, "scale", 1, 64);
    tl_add_buffer(ub, "smoothing", matrix->smooths, 4 * matrix->columns);
    tl_add_buffer(ub, "scratch", 1, 4 * elements + 512);
}

static void add_multi_row(const dynquant_matrix *matrix, int64_t rows, tl_memory *ub) {
    int64_t elements = tl_round_up(rows * matrix->columns, TL_BLOCK_BYTES);
    tl_add_buffer(ub, "input", 1, 2 * elements);
    tl_add_buffer(ub, "output", 1, elements);
    tl_add_buffer(ub, "scale", 1, 768);
    tl_add_buffer(ub, "smoothing", matrix->smooths,
                  4 * tl_round_up(matrix->columns, TL_BLOCK_BYTES));
    tl_add_buffer(ub, "scratch", 1, 8 * elements + 1600);
}

static void add_scales(const dynquant_matrix *matrix, int64_t copies, int64_t bytes,
                       tl_memory *ub) {
    tl_add_buffer(ub, "scale", copies, bytes);
    tl_add_buffer(ub, "offset", matrix->asymmetric ? copies : 0, bytes);
}

static void add_whole_rows(const dynquant_kernel *kernel, int64_t rows, tl_memory *ub) {
    const dynquant_matrix *matrix = &kernel->matrix;
    int64_t row = matrix->padded_columns;
    int64_t copies = kernel->copies;
    tl_add_buffer(ub, "input", kernel->strategy == DYNQUANT_DOUBLE_BUFFER ? 2 : copies,
                  2 * rows * row);
    tl_add_buffer(ub, "output", copies, rows * output_row_bytes(matrix));
    add_scales(matrix, copies, tl_whole_blocks(4 * rows), ub);
    tl_add_buffer(ub, "smoothing", matrix->smooths ? copies : 0, 2 * row);
    /* Regbase widens in registers. */
    if (!matrix->info.regbase) {
        tl_add_buffer(ub, "smoothing as float32", matrix->smooths, 4 * row);
        tl_add_buffer(ub, "group table", 1, dynquant_group_table_bytes(matrix));
        tl_add_buffer(ub, "scratch", 1, 4 * (row + tl_round_up(row, TL_VECTOR_FLOATS)) + 512);
    }
}

/* All that a split row's kernel allocates, except for its scales. */
static void add_chunks(const dynquant_kernel *kernel, tl_memory *ub) {
    const dynquant_matrix *matrix = &kernel->matrix;
    int64_t chunk = kernel->tiling.innerLoopEle;
    int64_t copies = kernel->strategy == DYNQUANT_GROUPED_SPLIT_ROW ? 1 : 2;
    tl_add_buffer(ub, "input", copies, 2 * chunk);
    tl_add_buffer(ub, "output", copies, chunk);
    tl_add_buffer(ub, "smoothing", matrix->smooths ? copies : 0, 2 * chunk);
    if (!matrix->info.regbase) {
        tl_add_buffer(ub, "group table", 1, dynquant_group_table_bytes(matrix));
        tl_add_buffer(ub, "scratch", 1, 8 * chunk + TL_BLOCK_BYTES);
    }
}

/* The classic split kernels give scales and offsets all the UB that the field ubSize leaves. */
static int64_t room_for_scales(const dynquant_kernel *kernel) {
    tl_memory others = {0};
    add_chunks(kernel, &others);
    int64_t left = (int64_t)kernel->tiling.ubSize - DYNQUANT_UB_KEPT_BACK - others.used;
    return tl_round_down(left, TL_BLOCK_BYTES) / dynquant_extremes(&kernel->matrix);
}

int64_t tl_dynquant_scales_held(const dynquant_kernel *kernel) {
    return tl_min(tl_dynquant_share(kernel, 0).rows.count, room_for_scales(kernel) / 4);
}

/* These kernels declare one more buffer, which they never touch. */
static void add_batch(const dynquant_kernel *kernel, int64_t rows, tl_memory *ub) {
    int64_t width =
        tl_dynquant_reads_twice(kernel) ? kernel->tiling.innerLoopEle : kernel->matrix.columns;
    tl_add_buffer(ub, "input", 2, 2 * rows * width);
    tl_add_buffer(ub, "output", 1, rows * width);
    tl_add_buffer(ub, "scale", 1, 4 * rows);
    tl_add_buffer(ub, "scratch", 1, 2 * width);
}

/* Of core 0: no other needs more. */
void tl_dynquant_add_buffers(const dynquant_kernel *kernel, tl_memory *ub) {
    int64_t rows = tl_dynquant_share(kernel, 0).pass_rows;
    if (kernel->matrix.info.batch) {
        add_batch(kernel, rows, ub);
    } else if (kernel->strategy == DYNQUANT_FIXED_WIDTH) {
        add_fixed_width(&kernel->matrix, rows, ub);
    } else if (kernel->strategy == DYNQUANT_MULTI_ROW) {
        add_multi_row(&kernel->matrix, rows, ub);
    } else if (!tl_dynquant_reads_twice(kernel)) {
        add_whole_rows(kernel, rows, ub);
    } else if (kernel->matrix.info.regbase) {
        add_chunks(kernel, ub);
        add_scales(&kernel->matrix, 2, TL_VECTOR_BYTES, ub);
        tl_add_buffer(ub, "scratch", kernel->strategy == DYNQUANT_REGBASE_SHARED_ROW,
                      kernel->matrix.asymmetric ? 3072 : 1024);
    } else {
        add_chunks(kernel, ub);
        int64_t wanted = tl_whole_blocks(4 * tl_dynquant_share(kernel, 0).rows.count);
        add_scales(&kernel->matrix, 1, tl_min(wanted, room_for_scales(kernel)), ub);
    }
}
