/*
 * What the stages of the search hand to one another. They count in granules: 16 rows of M or N, or
 * 32 bytes of K. A fractal, one granule by one, is the 512 bytes that the cube unit reads at once.
 *
 * A and B mirror each other, so most rules are written once, for a `side`: A goes with M, B with N.
 */
#ifndef CORE_PLANNERS_MATMUL_SEARCH_H
#define CORE_PLANNERS_MATMUL_SEARCH_H

#include "core/base/arith.h"
#include "core/chips/chips.h"
#include "matmul.h"

enum { SIDE_A, SIDE_B, SIDES };

enum {
    GRANULE_ROWS = 16,
    FRACTAL_BYTES = GRANULE_ROWS * TL_BLOCK_BYTES,
    SUMS_BYTES = GRANULE_ROWS * GRANULE_ROWS * 4, /* one granule of M by one of N, in L0C */
    COLUMN_SCALE_BYTES = 8,
};

typedef struct {
    int64_t extent, granules; /* along M or N */
    int64_t fixed_width;      /* the caller's base_m or base_n in granules, or 0 */
    int64_t l0_size;
    int64_t l0_copies;
    bool across;  /* M or N is its innermost axis, not K */
    bool pairs_k; /* it is taken to move in pairs of K granules */
    bool in_l1, nz;
} mm_operand;

/* A problem with its defaults filled in. */
typedef struct {
    const tl_matmul_problem *problem;
    mm_operand sides[SIDES];
    int64_t k, k_granules;
    int64_t bits, granule_elements; /* of A and B, along K */
    int64_t c_bytes, bias_bytes;    /* of one element; 0 without a bias */
    int64_t l1_size;
    bool splitting; /* the search shares the work among cores; else the caller has */
} mm_gemm;

/* One core's share in granules. It is what the later stages plan for, and is not always exact. */
typedef struct {
    int64_t width[SIDES], length;
    int64_t parts[SIDES], k_parts;
} mm_share;

/* The base tile in granules. */
typedef struct {
    int64_t width[SIDES], length;
} mm_tile;

/* What L1 holds of one operand. */
typedef struct {
    int64_t width;  /* in tiles */
    int64_t length; /* along K, in granules; not always whole tiles */
    int64_t copies;
} mm_block;

typedef struct {
    tl_matmul_strategy strategy;
    mm_block blocks[SIDES];
} mm_holding;

static inline int mm_other(int side) {
    return side == SIDE_A ? SIDE_B : SIDE_A;
}

static inline int64_t mm_or_default(int64_t given, int64_t fallback) {
    return given != 0 ? given : fallback;
}

static inline int64_t mm_even(int64_t count) {
    return count + (count & 1);
}

static inline int64_t mm_paired(const mm_operand *operand, int64_t length) {
    return operand->pairs_k ? mm_even(length) : length;
}

/* Where the vendor computes in 32 bits and real shapes make that wrap. */
static inline int64_t mm_wrap32(int64_t value) {
    return (int32_t)(uint32_t)value;
}

/* The transfers that take one tile of each operand from L1 to L0. */
static inline int64_t mm_moves(const mm_tile *tile) {
    return (tile->width[SIDE_B] == 1 ? 1 : tile->length) +
           (tile->length == 1 ? 1 : tile->width[SIDE_A]);
}

/* Each stage is false if it finds nothing. */
bool tl_mm_share(const mm_gemm *gemm, mm_share *share);
bool tl_mm_choose_tile(const mm_gemm *gemm, const mm_share *share, mm_tile *tile);
bool tl_mm_choose_blocks(const mm_gemm *gemm, const mm_share *share, const mm_tile *tile,
                         mm_holding *holding);

/* Into how many pieces each axis is cut, for share.c. The goals are the extents that it prefers. */
typedef struct {
    int64_t m, n, k;
} mm_axes;
bool tl_mm_choose_grid(const mm_gemm *gemm, mm_axes goals, mm_axes *grid);

tl_matmul_status tl_mm_fill_fields(const mm_gemm *gemm, const mm_share *share, const mm_tile *tile,
                                   const mm_holding *holding, tl_cube_tiling *tiling);

/* The field shareL1Size, from the other fields. */
int64_t tl_mm_l1_bytes(const mm_gemm *gemm, const tl_cube_tiling *tiling);

/* Sets transLength and shareUbSize from the other fields. */
tl_matmul_status tl_mm_stage_in_ub(const mm_gemm *gemm, tl_cube_tiling *tiling);

#endif
