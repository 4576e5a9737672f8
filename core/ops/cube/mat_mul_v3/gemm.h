/*
 * MatMulV3's GEMM as both of its planners see it: y[m,n] = a[m,k] * b[k,n] + bias[n], where a is
 * the input x1 and b the input x2.
 *
 * A cube core multiplies one base tile at a time. The operands travel from global memory through L1
 * to L0A and L0B, and the sums build up in L0C, always as float32.
 */
#ifndef CORE_OPS_MAT_MUL_V3_GEMM_H
#define CORE_OPS_MAT_MUL_V3_GEMM_H

#include "core/base/arith.h"
#include <stdbool.h>

/* Every chip of the four families has these sizes, and the vendor's thresholds assume them. */
enum {
    MMV3_L1_BYTES = 524288,                 /* with the reserve, which these kernels use too */
    MMV3_L0_BYTES = 65536,                  /* each of L0A and L0B */
    MMV3_L0_TILE_BYTES = MMV3_L0_BYTES / 2, /* one tile loads while another is multiplied */
    MMV3_FRACTAL = 16,                      /* the cube takes rows and columns in sixteens */
    MMV3_LINE_BYTES = 256,                  /* rows load fastest in whole lines */
    MMV3_DOUBLE_LINE_BYTES = 512,
    MMV3_SYSTEM_WORKSPACE = 20971520,
};

typedef enum {
    MMV3_BASE,
    MMV3_L2_SPLIT,
    MMV3_NARROW_OUTPUT,
    MMV3_A_RESIDENT,
    MMV3_A_STRIPS,
    MMV3_B_RESIDENT,
    MMV3_B_HALVES,
    MMV3_SERIAL_K,
    MMV3_SERIAL_K_NKM,
    MMV3_SERIAL_K_DIRECT,
    MMV3_PARALLEL_K,
    MMV3_STREAM_K,
    MMV3_STREAM_K_TAIL,
    MMV3_STRATEGY_COUNT,
} mmv3_strategy;

typedef struct {
    int64_t arch;
    int64_t cube_cores, vector_cores;
    int64_t l2_size, ddr_rate, cube_freq;
} mmv3_chip;

/* Only b is transposed in torch.nn.Linear, and only a in the gradient of its weight. */
typedef enum { MMV3_NEITHER, MMV3_ONLY_A, MMV3_ONLY_B, MMV3_BOTH } mmv3_transposes;

/* A matrix as it is stored. */
typedef struct {
    int64_t rows, columns;
    bool transposed;
} mmv3_operand;

typedef struct {
    int64_t m, n, k;
    mmv3_operand a, b;
    mmv3_transposes transposes;
    int64_t bytes, y_bytes; /* of an element of the operands, and of y */
    int64_t bias_bytes;     /* 0 without a bias */
    bool b_is_nz;
    bool hf32;         /* opImplMode allows the cube's short float32, whatever the dtype */
    bool partial_sums; /* float32, and opImplMode asks for precision */
    mmv3_chip chip;
} mmv3_gemm;

typedef struct {
    int64_t m, n, k;
} mmv3_tile;

static inline bool mmv3_has_bias(const mmv3_gemm *gemm) {
    return gemm->bias_bytes > 0;
}

/* How many of the operands' elements take up `bytes`. */
static inline int64_t mmv3_elements(const mmv3_gemm *gemm, int64_t bytes) {
    return bytes / gemm->bytes;
}

static inline bool mmv3_fills_lines(const mmv3_gemm *gemm, int64_t elements) {
    return elements * gemm->bytes % MMV3_LINE_BYTES == 0;
}

static inline int64_t mmv3_whole_fractals(int64_t length) {
    return tl_round_up(length, MMV3_FRACTAL);
}

/* The side of the tiles that cut `length` into at most `parts`. */
static inline int64_t mmv3_part_of(int64_t length, int64_t parts) {
    return mmv3_whole_fractals(tl_ceil_div(length, parts));
}

static inline int64_t mmv3_tile_count(const mmv3_gemm *gemm, int64_t height, int64_t width) {
    return tl_ceil_div(gemm->m, height) * tl_ceil_div(gemm->n, width);
}

/* How far along K a tile can reach with two copies in L0A and L0B. */
static inline int64_t mmv3_deepest(const mmv3_gemm *gemm, int64_t height, int64_t width) {
    assert(height > 0 && width > 0);
    return MMV3_L0_TILE_BYTES / (gemm->bytes * tl_max(height, width));
}

/* What it takes to keep a part of y in the L2 cache, with the operands that it needs. */
static inline int64_t mmv3_footprint(const mmv3_gemm *gemm, int64_t height, int64_t width) {
    return (height + width) * gemm->k * gemm->bytes + height * width * gemm->y_bytes;
}

static inline bool mmv3_within(int64_t value, int64_t least, int64_t most) {
    return least <= value && value <= most;
}

#endif
