/* Arch 2002 converts between ND and NZ in UB. Later chips do it on the way, and need no UB. */
#include "search.h"

/* One operand's fields, in elements. */
typedef struct {
    int64_t base, block_width, block_length, part_width;
} staged_operand;

static staged_operand staged_of(const tl_cube_tiling *tiling, int side) {
    int64_t base = side == SIDE_A ? tiling->baseM : tiling->baseN;
    return (staged_operand){
        .base = base,
        .block_width = base * (side == SIDE_A ? tiling->stepM : tiling->stepN),
        .block_length = (int64_t)tiling->baseK * (side == SIDE_A ? tiling->stepKa : tiling->stepKb),
        .part_width = side == SIDE_A ? tiling->singleCoreM : tiling->singleCoreN,
    };
}

static int64_t conversion_bytes(const mm_gemm *gemm, const tl_cube_tiling *tiling, int side) {
    const mm_operand *operand = &gemm->sides[side];
    if (operand->nz && !(side == SIDE_B && gemm->bits == 8 && operand->across)) {
        return 0;
    }
    staged_operand staged = staged_of(tiling, side);
    int64_t row = operand->across ? staged.block_width : staged.block_length;
    int64_t rows = operand->across ? staged.block_length : staged.block_width;
    int64_t elements = gemm->problem->norm ? staged.base * tiling->baseK : rows * row;
    int64_t padding = row % 256 == 0 ? 16 * rows : 0;
    return (elements + padding) * gemm->bits / 8;
}

/* A block for each row of a tile, where the rows of a core's part do not end on a block. */
static int64_t tail_bytes(const mm_gemm *gemm, const tl_cube_tiling *tiling, int side) {
    const mm_operand *operand = &gemm->sides[side];
    staged_operand staged = staged_of(tiling, side);
    int64_t row = operand->across ? staged.part_width : tiling->singleCoreK;
    if (operand->in_l1 || row % gemm->granule_elements == 0) {
        return 0;
    }
    return TL_BLOCK_BYTES * (operand->across ? tiling->baseK : staged.base);
}

static int64_t c_tile_bytes(const mm_gemm *gemm, const tl_cube_tiling *tiling) {
    return gemm->c_bytes * tiling->baseM * tiling->baseN;
}

static int64_t largest_transfer(const mm_gemm *gemm, const tl_cube_tiling *tiling) {
    const tl_matmul_problem *problem = gemm->problem;
    int64_t bytes =
        tl_max(conversion_bytes(gemm, tiling, SIDE_A), conversion_bytes(gemm, tiling, SIDE_B));
    if (problem->c.position == TL_MATMUL_IN_GM || problem->c.format == TL_MATMUL_ND) {
        bytes = tl_max(bytes, c_tile_bytes(gemm, tiling));
    }
    if (problem->bias_position == TL_MATMUL_IN_GM) {
        bytes = tl_max(bytes, tiling->baseN * gemm->bias_bytes);
    }
    return gemm->bits == 8 ? tl_max(bytes, (int64_t)tiling->baseN * COLUMN_SCALE_BYTES) : bytes;
}

static bool is_c_ragged(const mm_gemm *gemm, const tl_cube_tiling *tiling) {
    return gemm->problem->c.format == TL_MATMUL_ND &&
           tiling->singleCoreN * gemm->c_bytes % TL_BLOCK_BYTES != 0;
}

static int64_t ub_bytes(const mm_gemm *gemm, const tl_cube_tiling *tiling) {
    const tl_matmul_matrix *c = &gemm->problem->c;
    int64_t bytes = is_c_ragged(gemm, tiling) ? TL_BLOCK_BYTES : 0;
    if (!gemm->sides[SIDE_A].nz || !gemm->sides[SIDE_B].nz) {
        bytes += tl_max(tail_bytes(gemm, tiling, SIDE_A), tail_bytes(gemm, tiling, SIDE_B));
    }
    if (c->format != TL_MATMUL_NZ || c->position != TL_MATMUL_IN_UB) {
        bytes += c_tile_bytes(gemm, tiling);
    }
    if (c->format == TL_MATMUL_NZ && gemm->problem->quant_vector) {
        bytes += (int64_t)tiling->baseN * COLUMN_SCALE_BYTES;
    }
    return bytes;
}

tl_matmul_status tl_mm_stage_in_ub(const mm_gemm *gemm, tl_cube_tiling *tiling) {
    const tl_matmul_problem *problem = gemm->problem;
    if (problem->chip.arch != TL_ARCH_310P) {
        return TL_MATMUL_PLANNED;
    }
    int64_t transfer = largest_transfer(gemm, tiling);
    tiling->transLength = (int32_t)transfer;
    tiling->shareUbSize = (int32_t)ub_bytes(gemm, tiling);
    if (is_c_ragged(gemm, tiling) && problem->c.position == TL_MATMUL_IN_UB) {
        return TL_MATMUL_OUTPUT_UNALIGNED;
    }
    if (tiling->shareUbSize > problem->chip.ub_size) {
        return TL_MATMUL_UB_TOO_SMALL;
    }
    return transfer > INT32_MAX ? TL_MATMUL_FIELD_OVERFLOW : TL_MATMUL_PLANNED;
}
