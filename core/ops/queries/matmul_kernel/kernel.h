/*
 * The vendor's matmul kernel on one cube core: what it allocates for a tiling, and what it demands
 * of one. The static and the run-time query both audit and explain their plans with it.
 *
 * The unit of work is a base tile. Tiles travel from global memory through L1 to L0A and L0B, and
 * their products add up in L0C. L1 holds each operand in blocks: some tiles wide (along M for A,
 * along N for B), some tiles long along K, and in one copy or two. In an MX matmul every 32
 * elements along K share a one-byte scale, and the scales need L1 too.
 *
 * A and B mirror each other, so most rules are written once, for a `side`.
 */
#ifndef CORE_OPS_QUERIES_MATMUL_KERNEL_KERNEL_H
#define CORE_OPS_QUERIES_MATMUL_KERNEL_KERNEL_H

#include "core/kit/op.h"
#include "core/planners/matmul/matmul.h"

enum { MATMUL_A, MATMUL_B, MATMUL_SIDES };

typedef enum { MATMUL_MDL, MATMUL_NORM, MATMUL_BATCH, MATMUL_IBSHARE } matmul_template;
enum { MATMUL_INNER_PRODUCT, MATMUL_OUTER_PRODUCT };

enum {
    MATMUL_FRACTAL = 16,     /* the cube unit works on 16 rows at once */
    MATMUL_SCALE_GROUP = 32, /* elements along K that share a scale */
    MATMUL_QUANT_BYTES = 8,  /* of the scale of one column of C */
};

#define MATMUL_FLOAT8S (TL_DTYPE(TL_FLOAT8_E4M3FN) | TL_DTYPE(TL_FLOAT8_E5M2))

typedef struct {
    int64_t extent, base, tiles; /* along M for A, along N for B */
    int64_t tile_bytes;
    int64_t least_width; /* 2 where the outer product works on two of its tiles at once, else 1 */
    bool k_innermost;    /* A is not transposed, or B is */
    tl_matmul_position position, scale_position;
} matmul_operand;

/* One core's matmul, with the sizes that follow from it. */
typedef struct {
    tl_matmul_chip chip;
    matmul_operand sides[MATMUL_SIDES];
    int64_t k, base_k, k_tiles;
    int64_t bits;                      /* of an element of A or B */
    int64_t granule;                   /* the elements in 32 bytes, the unit of K in the search */
    int64_t k_granules, tile_granules; /* in all of K, and in one tile */
    int64_t l1_size;                   /* what the plan may use, which need not be the chip's */
    int64_t bias_bytes;                /* of one element; 0 without a bias */
    tl_matmul_position bias_position;
    tl_dtype c_dtype;
    bool mx, scale_b_transposed, quant_vector, outer_product;
    bool shape_compiled_in; /* else it comes with the tiling, and is only an upper bound */
    matmul_template kernel;
    tl_matmul_order order;
} matmul;

/* One operand's block as the kernel is told it. */
typedef struct {
    int64_t width, length;             /* in tiles: stepM and stepKa, or stepN and stepKb */
    int64_t depth;                     /* tiles held in L1 */
    int64_t scale_width, scale_length; /* a block of scales, in blocks of the operand */
} matmul_steps;

/* Completes a matmul that has its k, base_k and bits, and each side's extent and base. */
void tl_matmul_derive_sizes(matmul *mm);

static inline const char *matmul_side_name(int side) {
    return side == MATMUL_A ? "A" : "B";
}

static inline bool matmul_has_shape(const matmul *mm) {
    return mm->sides[MATMUL_A].extent > 0 && mm->sides[MATMUL_B].extent > 0 && mm->k > 0;
}

static inline bool matmul_is_basic_template(const matmul *mm) {
    return mm->kernel == MATMUL_MDL || mm->kernel == MATMUL_NORM;
}

static inline int64_t matmul_block_tiles(const matmul_steps *steps) {
    return steps->width * steps->length;
}

/* The kernel is not told the copies: it infers them from the parity of the depth in blocks. */
static inline int64_t matmul_copies(const matmul_steps *steps) {
    return steps->depth / matmul_block_tiles(steps) % 2 == 1 ? 1 : 2;
}

/* The loads of a block that one pass over K takes. */
static inline int64_t matmul_loads(const matmul *mm, const matmul_steps *steps) {
    return tl_ceil_div(mm->k_tiles, steps->length);
}

/* Scales come in pairs along K. */
static inline int64_t matmul_scales_per_row(const matmul *mm) {
    return tl_round_up(tl_ceil_div(mm->k, MATMUL_SCALE_GROUP), 2);
}

static inline int64_t matmul_tile_scales(const matmul *mm, int side) {
    return mm->sides[side].base * mm->base_k / MATMUL_SCALE_GROUP;
}

/* L1 pads an innermost M or N of 8-bit and 4-bit elements to whole granules. */
static inline int64_t matmul_row_multiple(const matmul *mm, int side) {
    return mm->bits <= 8 && !mm->sides[side].k_innermost ? mm->granule : MATMUL_FRACTAL;
}

/* It also pads float32 to 16 elements along a K that is not innermost. */
static inline int64_t matmul_padded_tile_bytes(const matmul *mm, int side) {
    bool in_pairs = mm->bits == 32 && !mm->sides[side].k_innermost;
    return TL_BLOCK_BYTES * tl_round_up(mm->tile_granules, in_pairs ? 2 : 1) *
           tl_round_up(mm->sides[side].base, matmul_row_multiple(mm, side));
}

/* An MX matrix in UB, its rows padded to a fractal and its columns to 32. */
static inline int64_t matmul_padded_elements(int side, int64_t extent, int64_t along_k) {
    int64_t rows = side == MATMUL_A ? extent : along_k;
    int64_t columns = side == MATMUL_A ? along_k : extent;
    return tl_round_up(rows, MATMUL_FRACTAL) * tl_round_up(columns, MATMUL_SCALE_GROUP);
}

/* ---- Attrs ---- */

static inline bool matmul_is_given(const tl_task *task, int attr) {
    return task->request.attrs[attr].kind != TL_UNSET;
}

/* An attr that does not apply counts as 0: false, in global memory, or without an order. */
static inline int64_t matmul_attr_or_zero(const tl_task *task, int attr) {
    return matmul_is_given(task, attr) ? tl_attr_integer(task, attr) : 0;
}

static inline const char *matmul_attr_name(const tl_task *task, int attr) {
    return task->request.op->attrs[attr].name;
}

static inline tl_arg matmul_show_attr(const tl_task *task, int attr) {
    return tl_show_value(&task->request.attrs[attr]);
}

/* base_unaligned. */
static inline bool matmul_check_multiple(const tl_task *task, int attr, int64_t multiple,
                                         tl_problem *problem) {
    int64_t base = matmul_attr_or_zero(task, attr);
    return base % multiple == 0 ||
           TL_REFUSE(problem, &tl_base_unaligned, tl_at_attr(task, attr),
                     "{} is {}, but it must be a multiple of {}, such as {}",
                     matmul_attr_name(task, attr), base, multiple, tl_round_up(base, multiple));
}

/* Gives an attr that the caller left out its derived default. */
static inline void matmul_derive(tl_task *task, int attr, tl_value value) {
    if (task->request.attrs[attr].kind == TL_UNSET) {
        task->request.attrs[attr] = value;
    }
}

/* ---- budget.c ---- */

/* Only arch 3510 has a path from UB to L1. Elsewhere such a matrix goes through global memory. */
tl_matmul_position tl_matmul_source(const matmul *mm, tl_matmul_position position);

/* All the scales of an operand, as they are copied from UB. */
int64_t tl_matmul_ub_scale_bytes(const matmul *mm, int side);

/* For templates mdl and norm. Adds the buffers, and returns the bytes that are the caller's own. */
int64_t tl_matmul_l1_budget(const matmul *mm, const matmul_steps *steps, tl_memory *l1);

/* `sum_bytes` is the size of one element of L0C. */
tl_memory_buffer tl_matmul_accumulators(const matmul *mm, int64_t sum_bytes);

/* ---- audit.c ---- */

/* A query's own findings. Their advice names its attrs; their titles are these. */
typedef struct {
    const tl_rule *l0a_overflow, *l0b_overflow, *l0c_overflow, *l1_overflow;
    const tl_rule *depth_mismatch, *step_conflict;
} matmul_findings;

#define MATMUL_DEPTH_MISMATCH_TITLE "A depth is not one or two blocks"
#define MATMUL_L0A_OVERFLOW_TITLE "A tile of A does not fit L0A"
#define MATMUL_L0B_OVERFLOW_TITLE "A tile of B does not fit L0B"
#define MATMUL_L0C_OVERFLOW_TITLE "A tile of C does not fit L0C"
#define MATMUL_L1_OVERFLOW_TITLE "The buffers do not fit L1"
#define MATMUL_OUTER_PRODUCT_INVALID_TITLE "The kernel cannot run this plan as an outer product"
#define MATMUL_STEP_CONFLICT_TITLE "The kernel cannot walk these blocks"

void tl_matmul_audit_l0(const matmul *mm, int64_t sum_bytes, const matmul_findings *rules,
                        tl_audit *audit);
void tl_matmul_audit_l1(const matmul *mm, const matmul_steps *steps, const matmul_findings *rules,
                        tl_audit *audit);

/* What template mdl demands of the blocks. */
void tl_matmul_audit_blocks(const matmul *mm, const matmul_steps *steps,
                            const matmul_findings *rules, tl_audit *audit);

/* An outer product in template mdl works on two tiles of `side` at once. */
void tl_matmul_audit_pair(const matmul_steps *steps, int side, const tl_rule *invalid,
                          tl_audit *audit);

/* ---- explain.c ---- */

/* `copies` are the fields dbL0A and dbL0B. */
void tl_matmul_add_l0(const matmul *mm, const int64_t *copies, int64_t sum_bytes,
                      tl_explanation *explanation);
void tl_matmul_describe_l0_limit(const int64_t *copies, tl_text *summary);
void tl_matmul_describe_tiles(const matmul *mm, tl_text *summary);
void tl_matmul_describe_operands(const matmul *mm, const matmul_steps *steps, tl_text *summary);

#endif
