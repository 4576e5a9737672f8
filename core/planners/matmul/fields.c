/* From the search's result to the fields of a TCubeTiling. */
#include "search.h"

enum { NZ_PART_BITS = 2048 }; /* beside NZ data the vendor prefers parts of whole 256 bytes */

/* ---- One core's part ---- */

static bool output_outweighs_inputs(const mm_gemm *gemm, const mm_share *share) {
    int64_t m = tl_ceil_div(gemm->sides[SIDE_A].extent, share->parts[SIDE_A]);
    int64_t n = tl_ceil_div(gemm->sides[SIDE_B].extent, share->parts[SIDE_B]);
    int64_t k_bits = tl_ceil_div(gemm->k, share->k_parts) * gemm->bits;
    return mm_wrap32(m * n) * 16 * gemm->c_bytes > mm_wrap32(n * k_bits) + mm_wrap32(m * k_bits);
}

static bool wants_round_part(const mm_gemm *gemm, const mm_share *share, int side) {
    if (gemm->problem->c.format == TL_MATMUL_NZ) {
        return true;
    }
    return (gemm->sides[SIDE_A].nz || gemm->sides[SIDE_B].nz) &&
           (gemm->sides[side].across || (side == SIDE_B && output_outweighs_inputs(gemm, share)));
}

static int64_t part_width(const mm_gemm *gemm, const mm_share *share, int side) {
    if (!gemm->splitting) {
        return gemm->sides[side].extent;
    }
    int64_t padded = gemm->sides[side].granules * GRANULE_ROWS;
    int64_t parts = share->parts[side];
    int64_t width = tl_ceil_div(padded, parts);
    if (parts > 1 && wants_round_part(gemm, share, side)) {
        int64_t round = tl_round_up(width, NZ_PART_BITS / gemm->bits);
        return round < tl_ceil_div(padded, parts - 1) ? round : width;
    }
    return width;
}

static int64_t part_length(const mm_gemm *gemm, const mm_share *share) {
    if (!gemm->splitting || !gemm->problem->split_k) {
        return gemm->k;
    }
    /* The vendor takes 8-bit floats for 16-bit ones here, so the parts cover only half of K. */
    bool halved = gemm->bits == 8 && gemm->problem->dtype != TL_INT8;
    return tl_ceil_div(gemm->k_granules, share->k_parts) * (halved ? 16 : gemm->granule_elements);
}

static void set_shapes(const mm_gemm *gemm, const mm_share *share, tl_cube_tiling *tiling) {
    const tl_matmul_problem *problem = gemm->problem;
    int64_t parts = share->parts[SIDE_A] * share->parts[SIDE_B] * share->k_parts;
    tiling->usedCoreNum = (int32_t)(gemm->splitting ? parts : tl_max(problem->cores, 1));
    tiling->M = (int32_t)mm_or_default(problem->org_m, problem->m);
    tiling->N = (int32_t)mm_or_default(problem->org_n, problem->n);
    tiling->Ka = (int32_t)mm_or_default(problem->org_ka, problem->k);
    tiling->Kb = (int32_t)mm_or_default(problem->org_kb, tiling->Ka);
    tiling->singleCoreM = (int32_t)part_width(gemm, share, SIDE_A);
    tiling->singleCoreN = (int32_t)part_width(gemm, share, SIDE_B);
    tiling->singleCoreK = (int32_t)part_length(gemm, share);
}

/* ---- Loops and blocks ---- */

/* 0 advances along M first and so reuses B's block; 1 reuses A's. */
static int32_t iterate_order(const mm_gemm *gemm, const mm_block *blocks,
                             const tl_cube_tiling *tiling) {
    if (gemm->problem->order != TL_MATMUL_ANY_ORDER) {
        return gemm->problem->order == TL_MATMUL_ORDER_N;
    }
    if (blocks[SIDE_A].length * gemm->granule_elements < tiling->singleCoreK) {
        return 0;
    }
    if (blocks[SIDE_B].length * gemm->granule_elements < tiling->singleCoreK) {
        return 1;
    }
    int64_t m = tiling->singleCoreM;
    int64_t n = tiling->singleCoreN;
    return m + n * tl_ceil_div(m, blocks[SIDE_A].width * tiling->baseM) <
           n + m * tl_ceil_div(n, blocks[SIDE_B].width * tiling->baseN);
}

/* An outer product keeps two tiles in L0C. If they do not fit, one side of the tile is halved. */
static void halve_for_outer_product(const mm_gemm *gemm, mm_block *blocks, tl_cube_tiling *tiling) {
    if (INT64_C(2) * 4 * tiling->baseM * tiling->baseN > gemm->problem->chip.l0c_size) {
        int32_t *base = tiling->iterateOrder == 0 ? &tiling->baseN : &tiling->baseM;
        *base = (int32_t)tl_round_up(*base / 2, GRANULE_ROWS);
        blocks[tiling->iterateOrder == 0 ? SIDE_B : SIDE_A].width *= 2;
    }
}

/* False if a depth does not fit its field. */
static bool set_steps(const mm_block *blocks, int64_t tile_length, tl_cube_tiling *tiling) {
    tiling->stepM = (int32_t)blocks[SIDE_A].width;
    tiling->stepN = (int32_t)blocks[SIDE_B].width;
    tiling->stepKa = (int32_t)tl_ceil_div(blocks[SIDE_A].length, tile_length);
    tiling->stepKb = (int32_t)tl_ceil_div(blocks[SIDE_B].length, tile_length);
    int64_t a_depth = blocks[SIDE_A].copies * tiling->stepM * tiling->stepKa;
    int64_t b_depth = blocks[SIDE_B].copies * tiling->stepN * tiling->stepKb;
    tiling->depthA1 = (int32_t)a_depth;
    tiling->depthB1 = (int32_t)b_depth;
    return tl_max(a_depth, b_depth) <= INT32_MAX;
}

/*
 * Where padding float32 tiles to pairs of granules overfills L1, the vendor lowers B's depth but
 * not its stepKb, so the depth may no longer be whole blocks.
 */
static void correct_for_float32(const mm_gemm *gemm, const mm_block *b, int64_t tile_length,
                                tl_cube_tiling *tiling) {
    int64_t padded =
        mm_paired(&gemm->sides[SIDE_A], tile_length) * tiling->depthA1 * tiling->baseM +
        mm_even(tile_length) * tiling->depthB1 * tiling->baseN;
    if (gemm->problem->chip.arch == TL_ARCH_910B && padded * TL_BLOCK_BYTES > gemm->l1_size) {
        tiling->depthB1 = (int32_t)tl_max(1, tiling->depthB1 * tile_length / mm_even(tile_length));
        tiling->stepN = (int32_t)tl_min(tiling->stepN, tiling->depthB1);
    }
    if (tile_length == 1) {
        tiling->stepKb = 1;
        tiling->depthB1 = (int32_t)(b->copies * tiling->stepN);
    }
}

int64_t tl_mm_l1_bytes(const mm_gemm *gemm, const tl_cube_tiling *tiling) {
    int64_t rows = (gemm->sides[SIDE_A].in_l1 ? 0 : (int64_t)tiling->depthA1 * tiling->baseM) +
                   (gemm->sides[SIDE_B].in_l1 ? 0 : (int64_t)tiling->depthB1 * tiling->baseN);
    int64_t bias = gemm->problem->chip.arch == TL_ARCH_910B ? tiling->baseN * gemm->bias_bytes : 0;
    return rows * tiling->baseK * gemm->bits / 8 + bias;
}

tl_matmul_status tl_mm_fill_fields(const mm_gemm *gemm, const mm_share *share, const mm_tile *tile,
                                   const mm_holding *holding, tl_cube_tiling *tiling) {
    const tl_matmul_problem *problem = gemm->problem;
    *tiling = (tl_cube_tiling){
        .baseM = (int32_t)(tile->width[SIDE_A] * GRANULE_ROWS),
        .baseN = (int32_t)(tile->width[SIDE_B] * GRANULE_ROWS),
        .baseK = (int32_t)(tile->length * gemm->granule_elements),
        .isBias = gemm->bias_bytes > 0,
        .batchM = 1,
        .batchN = 1,
        .singleBatchM = 1,
        .singleBatchN = 1,
        .dbL0A = (int32_t)gemm->sides[SIDE_A].l0_copies,
        .dbL0B = (int32_t)gemm->sides[SIDE_B].l0_copies,
        .dbL0C = 1,
        .BatchNum = (int32_t)problem->batch_num,
    };
    set_shapes(gemm, share, tiling);
    mm_block blocks[SIDES] = {holding->blocks[SIDE_A], holding->blocks[SIDE_B]};
    tiling->iterateOrder = iterate_order(gemm, blocks, tiling);
    if (problem->outer_product) {
        if (tiling->baseK < tiling->singleCoreK && (!problem->norm || problem->batch_num > 0)) {
            return TL_MATMUL_OUTER_PRODUCT_K;
        }
        halve_for_outer_product(gemm, blocks, tiling);
    }
    if (!set_steps(blocks, tile->length, tiling)) {
        return TL_MATMUL_FIELD_OVERFLOW;
    }
    if (gemm->bits == 32) {
        correct_for_float32(gemm, &blocks[SIDE_B], tile->length, tiling);
    }
    int64_t l1_bytes = tl_mm_l1_bytes(gemm, tiling);
    tiling->shareL1Size = (int32_t)l1_bytes;
    tiling->shareL0CSize = 4 * tiling->baseM * tiling->baseN;
    return l1_bytes > gemm->l1_size ? TL_MATMUL_L1_EXCEEDED : tl_mm_stage_in_ub(gemm, tiling);
}
