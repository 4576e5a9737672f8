/* What the operators that run on cube cores share. */
#ifndef CORE_OPS_CUBE_CUBE_H
#define CORE_OPS_CUBE_CUBE_H

#include "core/kit/op.h"
#include "core/kit/turns.h"

/*
 * FRACTAL_NZ stores a matrix as fractals of 16 rows by 32 bytes, column of fractals after column:
 * its shape is [columns / width, rows / 16, 16, width], padded. ori_shape is the matrix itself.
 */
enum { TL_FRACTAL_ROWS = 16 };

static inline int64_t tl_fractal_width(tl_dtype dtype) {
    return TL_BLOCK_BYTES * 8 / tl_dtype_bits(dtype);
}

typedef struct {
    int64_t rows, columns;
} tl_matrix;

/* The matrix that an ND tensor of 2 dims holds, or an NZ one that passed tl_check_nz_matrix. */
static inline tl_matrix tl_matrix_of(const tl_tensor *tensor) {
    if (tensor->format != TL_FRACTAL_NZ) {
        return (tl_matrix){tensor->shape[0], tensor->shape[1]};
    }
    if (tensor->ori_shape != NULL) {
        return (tl_matrix){tensor->ori_shape[0], tensor->ori_shape[1]};
    }
    return (tl_matrix){tensor->shape[1] * tensor->shape[2], tensor->shape[0] * tensor->shape[3]};
}

/*
 * shape_mismatch: an NZ input of a known dtype is no matrix in fractals, or not that of its
 * ori_shape. It passes any other format. An ori_shape that adds nothing to the shape is dropped.
 */
bool tl_check_nz_matrix(tl_task *task, int input, tl_problem *problem);

/* shape_mismatch: the first two inputs, as matrices, differ in K. */
bool tl_check_same_k(const tl_task *task, bool x1_transposed, bool x2_transposed,
                     tl_problem *problem);

/* shape_too_large: y is past the bound of the shared matmul planner. */
bool tl_check_output_count(int64_t m, int64_t n, int64_t k, tl_problem *problem);

/* The usable sizes of a cube core's memories. */
typedef struct {
    int64_t l1_size, l0a_size, l0b_size, l0c_size;
} tl_cube_memories;

extern const tl_cube_memories tl_cube_memories_910b, tl_cube_memories_950;

/*
 * The vendor's tiles and thresholds are constants that suit one design of core. These refuse, with
 * `rule`, a platform that has another size, whether by an override or from its file.
 */
bool tl_check_assumed_size(const char *key, int64_t size, int64_t assumed, const tl_rule *rule,
                           tl_problem *problem);
bool tl_check_cube_memories(const tl_task *task, const tl_cube_memories *assumed,
                            const tl_rule *rule, tl_problem *problem);

/* A base tile. Its sums are 4 bytes each. */
typedef struct {
    int64_t height, width, depth_bytes;
    int64_t l0c_copies;
} tl_cube_tile;

/*
 * Adds L1, and L0A, L0B and L0C with their tiles, which are named after the first two inputs and
 * the output. Returns L1, for the caller to fill.
 */
tl_memory *tl_add_cube_memories(const tl_task *task, int64_t l1_size, tl_cube_tile tile,
                                tl_explanation *explanation);

/* A core that sums a part of K owns no element. It counts for that share of them. */
static inline int64_t cube_share_by_k(int64_t elements, tl_range part, int64_t k) {
    return elements * (part.first + part.count) / k - elements * part.first / k;
}

/* A core's blocks in words. */
void tl_cube_name_turns(const tl_grid *grid, tl_seat seat, int64_t turns, tl_text *part);

#endif
