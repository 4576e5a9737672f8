/* The stages of the search in their order. */
#include "search.h"
#include "core/base/layout.h"

#define SIZE(name) TL_FIELD(tl_matmul_chip, name)
static const tl_field CHIP_FIELDS[] = {SIZE(arch),     SIZE(l1_size),  SIZE(l0a_size),
                                       SIZE(l0b_size), SIZE(l0c_size), SIZE(ub_size)};
const tl_layout tl_matmul_chip_layout = TL_LAYOUT(tl_matmul_chip, CHIP_FIELDS);

static mm_operand operand_of(const tl_matmul_matrix *matrix, int64_t extent, int64_t base,
                             int64_t l0_size) {
    return (mm_operand){
        .extent = extent,
        .granules = tl_ceil_div(extent, GRANULE_ROWS),
        .fixed_width = base / GRANULE_ROWS,
        .l0_size = l0_size,
        .l0_copies = base * TL_BLOCK_BYTES > l0_size / 2 ? 1 : 2,
        .in_l1 = matrix->position == TL_MATMUL_IN_L1,
        .nz = matrix->format == TL_MATMUL_NZ,
    };
}

static void start_gemm(const tl_matmul_problem *problem, mm_gemm *gemm) {
    gemm->problem = problem;
    gemm->bits = tl_dtype_bits(problem->dtype);
    gemm->granule_elements = TL_BLOCK_BYTES * INT64_C(8) / gemm->bits;
    gemm->k = mm_or_default(problem->single_k, problem->k);
    gemm->k_granules = tl_ceil_div(gemm->k, gemm->granule_elements);
    gemm->c_bytes = problem->c_dtype == TL_ABSENT ? 4 : tl_dtype_bits(problem->c_dtype) / 8;
    gemm->bias_bytes =
        problem->bias_dtype == TL_ABSENT ? 0 : tl_dtype_bits(problem->bias_dtype) / 8;
    gemm->l1_size = problem->chip.l1_size;
    gemm->splitting = tl_matmul_is_splitting(problem);

    mm_operand *a = &gemm->sides[SIDE_A];
    mm_operand *b = &gemm->sides[SIDE_B];
    *a = operand_of(&problem->a, mm_or_default(problem->single_m, problem->m), problem->base_m,
                    problem->chip.l0a_size);
    *b = operand_of(&problem->b, mm_or_default(problem->single_n, problem->n), problem->base_n,
                    problem->chip.l0b_size);
    a->across = problem->a.transposed;
    b->across = !problem->b.transposed;
    /* Transposing float32 takes 16 elements of K at once. The vendor pads B for A's sake too. */
    a->pairs_k = gemm->bits == 32 && a->across;
    b->pairs_k = gemm->bits == 32 && (a->across || b->across);
}

/* Past these bounds the vendor's 32-bit arithmetic wraps in ways that are not reproduced here. */
static bool is_too_large(const mm_gemm *gemm) {
    const mm_operand *b = &gemm->sides[SIDE_B];
    return gemm->k > TL_MATMUL_MOST_K ||
           tl_matmul_has_too_many_outputs(gemm->sides[SIDE_A].extent, b->extent, gemm->k) ||
           (gemm->splitting && b->in_l1 && b->extent * gemm->k * gemm->bits > INT32_MAX);
}

tl_matmul_status tl_plan_matmul(const tl_matmul_problem *problem, tl_matmul_result *result) {
    mm_gemm gemm;
    start_gemm(problem, &gemm);
    if (is_too_large(&gemm)) {
        return TL_MATMUL_SHAPE_TOO_LARGE;
    }
    mm_share share;
    if (!tl_mm_share(&gemm, &share)) {
        return TL_MATMUL_NO_CORE_SPLIT;
    }
    if (gemm.splitting && gemm.sides[SIDE_B].in_l1) {
        gemm.l1_size -= 2 * share.width[SIDE_B] * share.length * FRACTAL_BYTES;
    }
    result->l1_size = gemm.l1_size;
    mm_tile tile;
    if (gemm.l1_size < 0 || !tl_mm_choose_tile(&gemm, &share, &tile)) {
        return TL_MATMUL_NO_BASE_TILE;
    }
    mm_holding holding;
    if (!tl_mm_choose_blocks(&gemm, &share, &tile, &holding)) {
        return TL_MATMUL_NO_L1_PLAN;
    }
    result->strategy = holding.strategy;
    return tl_mm_fill_fields(&gemm, &share, &tile, &holding, &result->tiling);
}

void tl_matmul_load_single_tiles(const tl_matmul_problem *problem, tl_cube_tiling *tiling) {
    mm_gemm gemm;
    start_gemm(problem, &gemm);
    tiling->stepM = tiling->stepN = tiling->stepKa = tiling->stepKb = 1;
    tiling->depthA1 = tiling->depthB1 = 2;
    if (tl_mm_l1_bytes(&gemm, tiling) > gemm.l1_size) {
        tiling->depthA1 = tiling->depthB1 = 1;
    }
    tiling->shareL1Size = (int32_t)tl_mm_l1_bytes(&gemm, tiling);
    (void)tl_mm_stage_in_ub(&gemm, tiling); /* its refusals do not depend on the steps */
}
