/* What each kernel allocates in UB. Every core allocates the same. */
#include "norm.h"

enum { SLICE_SUMS_BYTES = 2048, TREE_BYTES = 4352 };

/* The kernels before regbase compute in UB, and so widen a 16-bit x there; Gemma's copy any. */
static void add_working_copies(const norm_matrix *matrix, int64_t elements, tl_memory *ub) {
    bool copies_x = matrix->bytes == 2 || matrix->kind == NORM_GEMMA;
    tl_add_buffer(ub, "x as float32", copies_x, NORM_FLOAT_BYTES * elements);
    tl_add_buffer(ub, "squares", 1, NORM_FLOAT_BYTES * elements);
}

static void add_one_row(const norm_matrix *matrix, const norm_tiling *tiling, tl_memory *ub) {
    int64_t elements = tiling->buffer;
    bool split = tiling->strategy == NORM_SPLIT_ROW;
    if (tiling->strategy == NORM_WIDE_ROW) {
        tl_add_buffer(ub, "input, then squares", 1, NORM_FLOAT_BYTES * elements);
        tl_add_buffer(ub, "x as float32", 1, NORM_FLOAT_BYTES * elements);
    } else {
        tl_add_buffer(ub, "input", matrix->info.adds && split ? 2 : 1, matrix->bytes * elements);
        add_working_copies(matrix, elements, ub);
    }
    tl_add_buffer(ub, "gamma", 1, matrix->gamma_bytes * elements);
    tl_add_buffer(ub, "beta", matrix->has_beta, matrix->bytes * elements);
    tl_add_buffer(ub, "output", 1, matrix->bytes * elements);
    tl_add_buffer(ub, "rstd", 1, TL_VECTOR_BYTES);
    tl_add_buffer(ub, "row sum", 1, TL_VECTOR_BYTES);
    tl_add_buffer(ub, "slice sums", split, SLICE_SUMS_BYTES);
    tl_add_buffer(ub, "zeros that clear rstd", matrix->info.block_stores && !matrix->info.adds,
                  TL_VECTOR_BYTES);
}

/* With no row to a pass, the kernel allocates nothing and still loads all the rows of its core. */
static void add_merged_rows(const norm_matrix *matrix, const norm_tiling *tiling, tl_memory *ub) {
    int64_t rows = tiling->pass_rows > 0 ? tiling->pass_rows : tiling->cores.piece;
    int64_t elements = rows * matrix->padded_columns;
    int64_t copies = matrix->info.adds ? 2 : 1;
    tl_add_buffer(ub, "input", copies, matrix->bytes * elements);
    add_working_copies(matrix, elements, ub);
    tl_add_buffer(ub, "gamma", 1,
                  (matrix->info.adds ? matrix->bytes : NORM_FLOAT_BYTES) * elements);
    tl_add_buffer(ub, "beta", matrix->has_beta, matrix->bytes * elements);
    tl_add_buffer(ub, "output", copies, matrix->bytes * elements);
    tl_add_buffer(ub, "rstd", 1, tl_whole_blocks(NORM_FLOAT_BYTES * rows));
    tl_add_buffer(ub, "row sums", 1, TL_VECTOR_BYTES * rows);
}

static void add_multi_row(const norm_matrix *matrix, const norm_tiling *tiling, tl_memory *ub) {
    tl_add_buffer(ub, "input", 2, matrix->bytes * tiling->buffer);
    add_working_copies(matrix, tiling->buffer, ub);
    tl_add_buffer(ub, "gamma", 1, matrix->gamma_bytes * matrix->padded_columns);
    tl_add_buffer(ub, "beta", matrix->has_beta, matrix->bytes * matrix->padded_columns);
    tl_add_buffer(ub, "output", 2, matrix->bytes * tiling->buffer);
    tl_add_buffer(ub, "rstd", 1, TL_BLOCK_BYTES * tiling->pass_rows);
    tl_add_buffer(ub, "indices", 1, TL_BLOCK_BYTES * tiling->pass_rows);
    tl_add_buffer(ub, "row sum", 1, TL_VECTOR_BYTES);
}

/* Every tensor that moves is double-buffered. AddRmsNorm has two each way. */
static void add_regbase_queues(const norm_matrix *matrix, const norm_tiling *tiling,
                               tl_memory *ub) {
    int64_t copies = matrix->info.adds ? 4 : 2;
    tl_add_buffer(ub, "input", copies, matrix->bytes * tiling->buffer);
    tl_add_buffer(ub, "output", copies, matrix->bytes * tiling->buffer);
}

static void add_regbase_full(const norm_matrix *matrix, const norm_tiling *tiling, tl_memory *ub) {
    int64_t rows = tiling->pass_rows;
    int64_t float_per_row =
        tl_round_up(NORM_FLOAT_BYTES * rows, matrix->info.adds ? TL_VECTOR_BYTES : TL_BLOCK_BYTES);
    add_regbase_queues(matrix, tiling, ub);
    tl_add_buffer(ub, "x as float32", matrix->info.adds, NORM_FLOAT_BYTES * tiling->buffer);
    tl_add_buffer(ub, "gamma", 1, matrix->gamma_bytes * matrix->padded_columns);
    tl_add_buffer(ub, "rstd", 2, float_per_row);
    tl_add_buffer(ub, "row sums", 1, float_per_row);
    tl_add_buffer(ub, "partial sums", 1,
                  rows * tl_whole_blocks(NORM_FLOAT_BYTES * norm_partial_sums(matrix)));
}

static void add_regbase_split(const norm_matrix *matrix, const norm_tiling *tiling, tl_memory *ub) {
    int64_t wide_copies = matrix->bytes == 2 ? 2 : 0;
    add_regbase_queues(matrix, tiling, ub);
    tl_add_buffer(ub, "x as float32", matrix->info.adds ? wide_copies : 1,
                  NORM_FLOAT_BYTES * tiling->buffer);
    tl_add_buffer(ub, "gamma", 2, matrix->gamma_bytes * tiling->buffer);
    tl_add_buffer(ub, "rstd", 2, TL_VECTOR_BYTES);
    tl_add_buffer(ub, "tree of sums", 1, TREE_BYTES);
}

void tl_norm_add_buffers(const norm_matrix *matrix, const norm_tiling *tiling, tl_memory *ub) {
    switch (tiling->strategy) {
    case NORM_MERGED_ROWS:
        add_merged_rows(matrix, tiling, ub);
        break;
    case NORM_ROW_PER_CORE:
        tl_add_buffer(ub, "one fixed buffer", 1, NORM_ROW_PER_CORE_BYTES);
        break;
    case NORM_MULTI_ROW:
        add_multi_row(matrix, tiling, ub);
        break;
    case NORM_REGBASE_FULL:
        add_regbase_full(matrix, tiling, ub);
        break;
    case NORM_REGBASE_SPLIT:
        add_regbase_split(matrix, tiling, ub);
        break;
    default:
        add_one_row(matrix, tiling, ub);
    }
}
