/*
 * Operators that map x to a y of the same shape and dtype. They share all their code: each is a row
 * of table.c, which tells the elementwise planner how many buffers its formula needs.
 */
#ifndef CORE_OPS_UNARY_H
#define CORE_OPS_UNARY_H

#include "core/kit/vector_950.h"
#include "core/planners/elementwise/elementwise.h"

typedef struct {
    tl_dtype_set dtypes; /* none ends a list */
    tl_formula formula;
    uint64_t key;
    int form; /* the number of the choice that selects it, where attr 0 has choices */
} unary_kernel;

/* The tiling structs. A kernel that is not told the cores' shares works them out alike. */
typedef enum {
    UNARY_BRIEF,
    UNARY_BRIEF_2_FLOATS,
    UNARY_BRIEF_4_FLOATS,
    UNARY_LOOPS,
    UNARY_FULL,
    UNARY_FULL_1_FLOAT,
} unary_struct;

typedef enum { UNARY_SYSTEM_WORKSPACE, UNARY_ONE_BLOCK, UNARY_NO_WORKSPACE } unary_workspace;

typedef struct {
    unary_struct tiling;
    const unary_kernel *kernels;
    int64_t library_bytes; /* of UB, kept back for the maths library */
    unary_workspace workspace;
    bool sets_local_memory;
    const float *floats; /* four, for the struct; without them it gets attr 0, and then zeros */
    /* variant_not_covered, for values of the attrs that take other kernels. */
    bool (*check_attrs)(const tl_task *task, tl_problem *problem);
} unary_row;

extern const tl_op_methods tl_unary_methods;

/* ---- The tiling structs ---- */

typedef struct {
    int64_t dim0;
    int32_t coreNum, ubFormer;
    float scalarData[4];
} unary_brief;
TL_TILING(unary_brief)

/* In the vendor's names a block is a core's share: the last is the tail, and the others former. */
typedef struct {
    int64_t dim0, blockFormer, ubFormer;
    int64_t ubLoopOfFormerBlock, ubLoopOfTailBlock, ubTailOfFormerBlock, ubTailOfTailBlock;
    int64_t elemNum;
} unary_loops;
TL_TILING(unary_loops)

/* It starts as unary_brief does. */
typedef struct {
    int64_t dim0;
    int32_t coreNum, ubFormer;
    int64_t blockFormer, blockNum;
    int64_t ubLoopOfFormerBlock, ubLoopOfTailBlock, ubTailOfFormerBlock, ubTailOfTailBlock;
    int64_t elemNum;
    uint64_t scheMode;
    float value;
    uint32_t padding;
} unary_full;

/* By unary_struct. */
extern const tl_layout tl_unary_layouts[];

#endif
