/* The planner of QuantBatchMatmulV3. It takes and gives plain structs. */
#ifndef CORE_OPS_QUANT_BATCH_MATMUL_V3_GEMM_H
#define CORE_OPS_QUANT_BATCH_MATMUL_V3_GEMM_H

#include "core/base/arith.h"
#include <stdbool.h>

/* y[m,n] = x1[m,k] x2[k,n], of one byte an element. */
typedef struct {
    int64_t m, n, k;
    int64_t y_bytes;
    int64_t cores, l2_size;
    bool x2_is_nz, x2_is_transposed;
    bool per_channel, per_token;
    bool uses_vectors; /* the vector cores apply the scales; otherwise the cube core does */
    bool early_bias;   /* of int32, which the cube core adds to the sums */
    int64_t scale_bytes;
    int64_t late_bias_bytes; /* of a bias that the vector cores add last; 0 without one */
} qbmm_gemm;

/* The bias table holds 256 columns. */
static inline int64_t qbmm_widest_tile(const qbmm_gemm *gemm) {
    return gemm->early_bias ? 256 : 512;
}

static inline int64_t qbmm_columns_per_core(const qbmm_gemm *gemm) {
    return tl_round_up(tl_ceil_div(gemm->n, gemm->cores), 32);
}

/* ND and [K, N]: loads of x2 run along N. */
static inline bool qbmm_x2_is_plain(const qbmm_gemm *gemm) {
    return !gemm->x2_is_nz && !gemm->x2_is_transposed;
}

/* Few rows, against a weight that was laid out for them. */
static inline bool qbmm_is_decode(const qbmm_gemm *gemm) {
    return gemm->x2_is_nz && !gemm->x2_is_transposed && gemm->m <= 64 && gemm->k % 128 == 0;
}

/* A part of y or a tile, in elements or in tiles. */
typedef struct {
    int64_t m, n;
} qbmm_size;

static inline qbmm_size qbmm_whole(const qbmm_gemm *gemm) {
    return (qbmm_size){gemm->m, gemm->n};
}

/* What it takes to keep a part of y in the L2 cache, with the operands that it needs. */
static inline int64_t qbmm_cache_bytes(const qbmm_gemm *gemm, qbmm_size area) {
    return (area.m + area.n) * gemm->k + area.m * area.n * gemm->y_bytes;
}

/* ---- grid.c ---- */

/* The values of calOrder. The kernel reads 0 as row order. */
typedef enum { QBMM_DEFAULT_ORDER, QBMM_ROW_ORDER, QBMM_COLUMN_ORDER } qbmm_order;

/* An area cut into tiles, of which each core takes a run. */
typedef struct {
    qbmm_size area, tile, count;
    int64_t tiles, cores, rounds;
} qbmm_grid;

static inline qbmm_grid qbmm_grid_of(qbmm_size area, qbmm_size tile, int64_t chip_cores) {
    qbmm_size count = {tl_ceil_div(area.m, tile.m), tl_ceil_div(area.n, tile.n)};
    int64_t tiles = count.m * count.n;
    int64_t cores = tl_min(tiles, chip_cores);
    return (qbmm_grid){area, tile, count, tiles, cores, tl_ceil_div(tiles, cores)};
}

/* With so many tiles along an axis, the runs of many cores start level with each other. */
static inline bool qbmm_is_periodic(const qbmm_grid *grid, int64_t count) {
    return grid->cores >= 2 && count % (grid->cores / 2) == 0;
}

/* Cores that start in one row or column of tiles read the same data at once, which is slow. */
typedef struct {
    int64_t in_row, in_column; /* the most cores that start in one */
    int64_t first_load;        /* rows and columns that the starting tiles read, without repeats */
} qbmm_clashes;

static inline int64_t qbmm_worst_clash(qbmm_clashes clashes) {
    return tl_max(clashes.in_row, clashes.in_column);
}

qbmm_clashes tl_qbmm_clashes(const qbmm_grid *grid, qbmm_order order);
qbmm_order tl_qbmm_natural_order(const qbmm_grid *grid);

/* ---- tile.c ---- */

typedef enum { QBMM_FOR_DECODE, QBMM_TO_OCCUPY_CORES, QBMM_TO_LOAD_LEAST } qbmm_aim;

qbmm_aim tl_qbmm_aim(const qbmm_gemm *gemm);
qbmm_grid tl_qbmm_choose_grid(const qbmm_gemm *gemm);

/* ---- regions.c ---- */

/* The kernel finishes one region of y before the next, so that its operands stay in L2. */
typedef struct {
    qbmm_size region; /* in tiles */
    qbmm_order order; /* of a region's tiles */
    bool m_clash, n_clash;
} qbmm_route;

qbmm_route tl_qbmm_choose_route(const qbmm_gemm *gemm, const qbmm_grid *grid);

#endif
