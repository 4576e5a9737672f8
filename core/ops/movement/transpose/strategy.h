/* What a strategy is given, and what it provides. */
#ifndef CORE_OPS_TRANSPOSE_STRATEGY_H
#define CORE_OPS_TRANSPOSE_STRATEGY_H

#include "transpose.h"

/* A fused view on a chip. An axis is an index into the input, a position one into the output. */
typedef struct {
    transpose_info chip;
    int64_t element_bytes;
    int64_t block; /* elements in a 32-byte block */
    int64_t elements;
    int rank;
    int perm[TL_MAX_RANK];                                   /* the axis at each position */
    int position[TL_MAX_RANK];                               /* the position of each axis */
    int64_t shape[TL_MAX_RANK], stride[TL_MAX_RANK];         /* of the input, by axis */
    int64_t out_shape[TL_MAX_RANK], out_stride[TL_MAX_RANK]; /* of the output, by position */
} transpose_job;

transpose_job tl_transpose_job(const tl_task *task, const transpose_view *fused);

static inline int64_t transpose_element_bytes(const tl_task *task) {
    return tl_element_bytes(&task->request.inputs[TRANSPOSE_X]);
}

/* How far one step along an input axis moves in the output. */
static inline int64_t transpose_out_stride(const transpose_job *job, int axis) {
    return job->out_stride[job->position[axis]];
}

static inline bool transpose_moves_innermost(const transpose_job *job) {
    return job->perm[job->rank - 1] != job->rank - 1;
}

/* The side of the largest square of at most `area` elements, which is no more than UB holds. */
static inline int64_t transpose_square_side(int64_t area) {
    int64_t side = 0;
    for (int64_t bit = 4096; bit > 0; bit /= 2) {
        side += (side + bit) * (side + bit) <= area ? bit : 0;
    }
    return side;
}

/* The values are the tiling keys. */
typedef enum {
    TRANSPOSE_TENSOR_MOVE = 10000,
    TRANSPOSE_SMALL_SHAPE,
    TRANSPOSE_CUT_ONCE,
    TRANSPOSE_CUT_TWICE,
    TRANSPOSE_N_LAST,
    TRANSPOSE_BIG_DIM,
    TRANSPOSE_GATHER,
    TRANSPOSE_VCONV,
    TRANSPOSE_VCONV_021,
} transpose_key;

/* What a strategy's kernel does with a plan. Each strategy defines one. */
typedef struct {
    const char *name;
    const tl_layout *layout;
    /* NULL for a kernel that has no known fault. */
    void (*audit)(const tl_task *task, const tl_plan *plan, tl_audit *audit);
    /* Adds the buffers, and says how data moves. */
    void (*explain)(const tl_task *task, const tl_plan *plan, tl_memory *ub, tl_text *summary);
    void (*work)(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                 tl_text *part);
} transpose_kernel;

extern const transpose_kernel tl_tensor_move_kernel, tl_small_shape_kernel, tl_cut_once_kernel,
    tl_cut_twice_kernel, tl_n_last_kernel, tl_big_dim_kernel, tl_gather_kernel, tl_vconv_kernel,
    tl_vconv_021_kernel;

const transpose_kernel *tl_transpose_kernel(uint64_t key);

/* Says why the plan has its strategy. */
void tl_transpose_explain_choice(const transpose_job *job, const tl_plan *plan, tl_text *summary);

/* Reports a transfer that steps further than the copy engine's 40 bits of byte stride reach. */
void tl_transpose_audit_stride(const char *transfer, int64_t byte_stride, tl_audit *audit);

#endif
