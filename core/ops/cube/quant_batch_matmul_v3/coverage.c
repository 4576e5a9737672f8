/* The vendor has two planners, and one is closed. This tells which takes a shape. */
#include "qbmm.h"

/* The closed planner keeps a strip of the shorter operand in L1, if it has at most this size. */
enum { MOST_STRIP_BYTES = 458752 };

/*
 * The vendor also asks its closed library whether a shape is on a list of hand-tuned exceptions.
 * These are the ones that are publicly known, with wider ranges of M, to be safe.
 */
static const struct {
    int64_t k, n, most_m;
} TUNED[] = {
    {8192, 7168, 1024},  {8192, 7392, 1024},      {3584, 8192, 1024},
    {3696, 8192, 1024},  {4480, 6656, 1024},      {1664, 6656, 1024},
    {29568, 8192, 1024}, {8192, 5472, INT64_MAX}, {4096, 7168, INT64_MAX},
};

static bool is_tuned(const qbmm_gemm *gemm) {
    for (int i = 0; i < TL_COUNT(TUNED); i++) {
        if (gemm->k == TUNED[i].k && gemm->n == TUNED[i].n) {
            return gemm->m <= TUNED[i].most_m;
        }
    }
    return false;
}

/* Each round of a decode shape loads x1 again. */
static bool suits_decode(const qbmm_gemm *gemm) {
    int64_t share = qbmm_columns_per_core(gemm);
    if (share >= 64 && share <= qbmm_widest_tile(gemm)) {
        return true;
    }
    const int64_t cheap_bytes = 98304;
    int64_t tiles = tl_ceil_div(gemm->n, 256);
    int64_t in_last_round = tiles % gemm->cores;
    int64_t x1_bytes = gemm->m * gemm->k;
    return gemm->m <= 16 && tiles > gemm->cores && x1_bytes < cheap_bytes &&
           (in_last_round == 0 || in_last_round >= gemm->cores / 2 ||
            (gemm->n >= 8 * gemm->k && tl_ceil_div(tiles, gemm->cores) * x1_bytes <= cheap_bytes));
}

/* The open planner loads the strip again for each round. */
static bool is_strip_worth_keeping(const qbmm_gemm *gemm) {
    int64_t shorter = tl_min(gemm->m, gemm->n);
    int64_t strip = (shorter < 512 ? 128 : tl_round_up(shorter, 16)) * tl_round_up(gemm->k, 32);
    if (strip > MOST_STRIP_BYTES) {
        return false;
    }
    bool is_wide = gemm->m <= gemm->n;
    int64_t step = is_wide && !gemm->x2_is_transposed ? 128 : 64;
    int64_t reloads = tl_ceil_div(tl_max(gemm->m, gemm->n), gemm->cores * step) - 1;
    int64_t row_bytes = is_wide || gemm->x2_is_transposed ? gemm->k : gemm->n;
    return reloads * strip > 163840 || row_bytes % 128 != 0;
}

/* The least M that takes more than 80% of L2. */
static int64_t rows_to_fill_l2(const qbmm_gemm *gemm) {
    int64_t room = 4 * gemm->l2_size / 5 - gemm->n * gemm->k;
    return room < 0 ? 0 : room / (gemm->k + gemm->n * gemm->y_bytes) + 1;
}

/* Why the closed planner takes the shape, or NULL if the open one does. */
static const char *closed_because(const qbmm_gemm *gemm) {
    int64_t shorter = tl_min(gemm->m, gemm->n);
    if (is_tuned(gemm)) {
        return "this K and N may be on its list of hand-tuned shapes";
    }
    if (gemm->cores != 20 && gemm->cores != 24) {
        return NULL;
    }
    if (shorter <= 512 && tl_max(gemm->m, gemm->n) <= 1024) {
        return "y is at most 512 by 1024";
    }
    if (gemm->m <= 16 && gemm->k >= 13000 && gemm->k <= 18944 && gemm->n >= 1500 &&
        gemm->y_bytes == 2) {
        return NULL;
    }
    if (gemm->uses_vectors && gemm->m <= 256) {
        return "M is at most 256, with a pertoken_scale or a y of bfloat16";
    }
    if (qbmm_is_decode(gemm)) {
        return suits_decode(gemm) ? NULL : "M is at most 64, and N spreads badly over the cores";
    }
    if (shorter <= 256) {
        return "M or N is at most 256";
    }
    if (gemm->k < 1024 && gemm->m < rows_to_fill_l2(gemm)) {
        return "K is below 1024, and the matrices fit the L2 cache";
    }
    return is_strip_worth_keeping(gemm) ? "a strip of the smaller operand can stay in L1" : NULL;
}

static bool plan_cube(const tl_task *task, const qbmm_gemm *gemm, tl_cube_tiling *tiling) {
    tl_matmul_problem matmul = {
        .chip = tl_matmul_chip_of(&task->request.target->platform),
        .cores = gemm->cores,
        .m = gemm->m,
        .n = gemm->n,
        .k = gemm->k,
        .dtype = TL_INT8,
        .c_dtype = task->request.outputs[0].dtype,
        .bias_dtype = task->request.inputs[QBMM_BIAS].dtype,
        .b = {.format = gemm->x2_is_nz ? TL_MATMUL_NZ : TL_MATMUL_ND,
              .transposed = gemm->x2_is_transposed},
    };
    tl_matmul_result result;
    if (tl_plan_matmul(&matmul, &result) != TL_MATMUL_PLANNED) {
        return false;
    }
    *tiling = result.tiling;
    return true;
}

/* The nearest values of M that the open planner takes; 0 for none. */
typedef struct {
    int64_t below, above;
} neighbours;

static void try_rows(const qbmm_gemm *gemm, int64_t rows, neighbours *found) {
    bool is_below = rows < gemm->m;
    if (rows == gemm->m ||
        (is_below ? rows <= found->below : found->above != 0 && rows >= found->above)) {
        return;
    }
    qbmm_gemm other = *gemm;
    other.m = rows;
    if (closed_because(&other) == NULL && !tl_matmul_has_too_many_outputs(rows, gemm->n, gemm->k)) {
        *(is_below ? &found->below : &found->above) = rows;
    }
}

/*
 * The verdict changes at few places: up to 16 rows anywhere, then between fractals until no strip
 * fits L1 any more, and at the edges listed here. So this tries both sides of each.
 */
static neighbours find_neighbours(const qbmm_gemm *gemm) {
    neighbours found = {0};
    int64_t last_edge = MOST_STRIP_BYTES / TL_BLOCK_BYTES;
    for (int64_t edge = 1; edge <= last_edge && found.above == 0; edge += edge < 16 ? 1 : 16) {
        try_rows(gemm, edge, &found);
        try_rows(gemm, edge + 1, &found);
    }
    const int64_t edges[] = {511, gemm->n, rows_to_fill_l2(gemm) - 1};
    for (int i = 0; i < TL_COUNT(edges); i++) {
        try_rows(gemm, edges[i], &found);
        try_rows(gemm, edges[i] + 1, &found);
    }
    return found;
}

static bool is_planned(const tl_task *task, qbmm_gemm gemm, int64_t rows) {
    tl_cube_tiling unused;
    gemm.m = rows;
    return rows > 0 && plan_cube(task, &gemm, &unused);
}

static void name_neighbours(const tl_task *task, const qbmm_gemm *gemm, tl_problem *problem) {
    neighbours found = find_neighbours(gemm);
    bool has_below = is_planned(task, *gemm, found.below);
    bool has_above = is_planned(task, *gemm, found.above);
    if (has_below && has_above) {
        TL_ADD_DETAIL(problem, ". The nearest sizes that are covered have M = {} and M = {}",
                      found.below, found.above);
    } else if (has_below || has_above) {
        TL_ADD_DETAIL(problem, ". The nearest size that is covered has M = {}",
                      has_below ? found.below : found.above);
    } else if (found.below == 0 && found.above == 0) {
        TL_ADD_DETAIL(problem, ". No M is covered with this K and N");
    }
}

bool tl_qbmm_start_open_plan(const tl_task *task, const qbmm_gemm *gemm, tl_cube_tiling *tiling,
                             tl_problem *problem) {
    const char *reason = closed_because(gemm);
    if (reason == NULL && plan_cube(task, gemm, tiling)) {
        return true;
    }
    TL_REFUSE(problem, &tl_variant_not_covered, tl_at_input(QBMM_X1, "shape"),
              "M, K and N are {}, {} and {}. The vendor's code for that is closed, since {}",
              gemm->m, gemm->k, gemm->n, reason != NULL ? reason : "its open search finds no plan");
    if (reason != NULL && !problem->terse) {
        name_neighbours(task, gemm, problem);
    }
    return false;
}
