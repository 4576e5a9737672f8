/* From the chosen plan to its key, workspace and tiling data; and the one finding, with its repair.
 */
#include "tiling.h"

#include "core/planners/matmul/matmul.h"

/* The vendor nests the TCubeTiling, but it starts the struct, and its names need no prefix. */
#define CUBE_FIELD(name) TL_FIELD(tl_cube_tiling, name)
#define FIELD(name) TL_FIELD(a2_tiling, name)
static const tl_field FIELDS[] = {
    TL_CUBE_TILING_FIELDS(CUBE_FIELD),
    FIELD(mTileCntL2),
    FIELD(nTileCntL2),
    FIELD(mTileBlock),
    FIELD(nTileBlock),
    FIELD(calOrder),
    FIELD(transA),
    FIELD(transB),
    FIELD(nd2nzA),
    FIELD(nd2nzB),
    FIELD(isNzA),
    FIELD(isNzB),
    FIELD(isHf32),
    FIELD(l2CacheFlag),
    FIELD(baseAN),
    FIELD(baseAD),
    FIELD(baseBN),
    FIELD(baseBD),
};
static const tl_layout LAYOUT = TL_LAYOUT(a2_tiling, FIELDS);

/* The two low digits of the key. */
static const uint8_t KERNELS[MMV3_PARALLEL_K + 1] = {
    [MMV3_BASE] = 0x00,          [MMV3_L2_SPLIT] = 0x00,        [MMV3_A_RESIDENT] = 0x01,
    [MMV3_NARROW_OUTPUT] = 0x02, [MMV3_B_RESIDENT] = 0x02,      [MMV3_B_HALVES] = 0x02,
    [MMV3_A_STRIPS] = 0x21,      [MMV3_SERIAL_K] = 0x20,        [MMV3_PARALLEL_K] = 0x30,
    [MMV3_SERIAL_K_NKM] = 0x50,  [MMV3_SERIAL_K_DIRECT] = 0x60,
};

const tl_layout *tl_a2_layout(uint64_t key) {
    uint64_t kernel = key % A2_KEY_STORE;
    bool is_key = key < UINT64_C(2) * A2_KEY_NOT_REPACKED &&
                  a2_store_of(key) <= A2_STORE_FRACTALS && kernel <= UINT8_MAX &&
                  memchr(KERNELS, (int)kernel, sizeof KERNELS) != NULL;
    return is_key ? &LAYOUT : NULL;
}

static int64_t partial_sums_bytes(const mmv3_gemm *gemm, const a2_plan *plan) {
    if (plan->strategy != MMV3_PARALLEL_K) {
        int64_t row = tl_round_up(gemm->n, mmv3_elements(gemm, MMV3_LINE_BYTES));
        return a2_cuts_k(KERNELS[plan->strategy]) ? 4 * gemm->m * row : 0;
    }
    int64_t unit = plan->store == A2_STORE_FRACTALS ? MMV3_FRACTAL : 1;
    return 2 * plan->cores * 4 * tl_round_up(plan->block.m, unit) *
           tl_round_up(plan->block.n, unit);
}

static int64_t staged_output_bytes(const mmv3_gemm *gemm, const a2_plan *plan) {
    if (plan->store == A2_STORE_DIRECT) {
        return 0;
    }
    int64_t unit = plan->store == A2_STORE_FRACTALS ? MMV3_FRACTAL : 512 / gemm->y_bytes;
    return 2 * plan->cores * plan->base.m * gemm->y_bytes * tl_round_up(gemm->n, unit);
}

static int64_t nz_bytes(const mmv3_gemm *gemm, const mmv3_operand *operand) {
    return mmv3_whole_fractals(operand->rows) * tl_whole_blocks(operand->columns * gemm->bytes);
}

static int64_t workspace_of(const mmv3_gemm *gemm, const a2_plan *plan) {
    return MMV3_SYSTEM_WORKSPACE + partial_sums_bytes(gemm, plan) +
           staged_output_bytes(gemm, plan) + (plan->a.repacked ? nz_bytes(gemm, &gemm->a) : 0) +
           (plan->b.repacked ? nz_bytes(gemm, &gemm->b) : 0);
}

static tl_cube_tiling cube_fields(const mmv3_gemm *gemm, const a2_plan *plan) {
    return (tl_cube_tiling){
        .usedCoreNum = (int32_t)plan->cores,
        .M = (int32_t)gemm->m,
        .N = (int32_t)gemm->n,
        .Ka = (int32_t)gemm->k,
        .Kb = (int32_t)gemm->k,
        .singleCoreM = (int32_t)plan->block.m,
        .singleCoreN = (int32_t)plan->block.n,
        .singleCoreK = (int32_t)plan->block.k,
        .baseM = (int32_t)plan->base.m,
        .baseN = (int32_t)plan->base.n,
        .baseK = (int32_t)plan->base.k,
        .depthA1 = (int32_t)plan->a.depth,
        .depthB1 = (int32_t)plan->b.depth,
        .stepM = (int32_t)plan->a.step_across,
        .stepN = (int32_t)plan->b.step_across,
        .stepKa = (int32_t)plan->a.step_k,
        .stepKb = (int32_t)plan->b.step_k,
        .isBias = mmv3_has_bias(gemm),
        .iterateOrder = plan->iterate_order,
        .batchM = 1,
        .batchN = 1,
        .singleBatchM = 1,
        .singleBatchN = 1,
        .dbL0A = 2,
        .dbL0B = 2,
        .dbL0C = plan->l0c_copies,
    };
}

/* One column of whole fractals is the same in ND as in NZ. Only parallel_k is told so. */
static bool reads_as_nz(const mmv3_gemm *gemm, const a2_plan *plan, const mmv3_operand *operand) {
    return plan->strategy == MMV3_PARALLEL_K && operand->columns * gemm->bytes == TL_BLOCK_BYTES &&
           operand->rows % MMV3_FRACTAL == 0;
}

static a2_tiling fields_of(const mmv3_gemm *gemm, const a2_plan *plan) {
    a2_repack_tile none = {0};
    a2_repack_tile a = plan->a.repacked ? tl_a2_repack_tile(gemm, &gemm->a, plan->cores) : none;
    a2_repack_tile b = plan->b.repacked ? tl_a2_repack_tile(gemm, &gemm->b, plan->cores) : none;
    return (a2_tiling){
        .cube = cube_fields(gemm, plan),
        .mTileCntL2 = (uint32_t)plan->windows.count_m,
        .nTileCntL2 = (uint32_t)plan->windows.count_n,
        .mTileBlock = (uint32_t)plan->windows.blocks_m,
        .nTileBlock = (uint32_t)plan->windows.blocks_n,
        .calOrder = (uint32_t)plan->block_order,
        .transA = gemm->a.transposed,
        .transB = gemm->b.transposed,
        .nd2nzA = plan->a.repacked,
        .nd2nzB = plan->b.repacked,
        .isNzA = reads_as_nz(gemm, plan, &gemm->a),
        .isNzB = reads_as_nz(gemm, plan, &gemm->b),
        .isHf32 = gemm->hf32,
        .baseAN = (uint32_t)a.height,
        .baseAD = (uint32_t)a.width,
        .baseBN = (uint32_t)b.height,
        .baseBD = (uint32_t)b.width,
    };
}

/*
 * The vendor starts from a plan of the shared matmul planner, and overwrites all of it but two
 * sizes. They describe that discarded plan, so there is no way to them but to make it.
 */
static bool add_leftover_sizes(const tl_task *task, const mmv3_gemm *gemm, tl_cube_tiling *cube,
                               tl_problem *problem) {
    const tl_request *request = &task->request;
    tl_matmul_problem discarded = {
        .chip = tl_matmul_chip_of(&request->target->platform),
        .cores = gemm->chip.cube_cores,
        .m = gemm->m,
        .n = gemm->n,
        .k = gemm->k,
        .dtype = request->inputs[MMV3_X1].dtype,
        .c_dtype = request->outputs[0].dtype,
        .bias_dtype = request->inputs[MMV3_BIAS].dtype,
        .a = {.transposed = gemm->a.transposed},
        .b = {.transposed = gemm->b.transposed,
              .format = gemm->b_is_nz ? TL_MATMUL_NZ : TL_MATMUL_ND},
    };
    tl_matmul_result result;
    if (tl_plan_matmul(&discarded, &result) != TL_MATMUL_PLANNED) {
        return TL_REFUSE(problem, &tl_variant_not_covered, tl_at("inputs"),
                         "the vendor starts from a MatmulTiling plan, whose code is open, and that "
                         "finds none for M = {}, N = {} and K = {}",
                         gemm->m, gemm->n, gemm->k);
    }
    cube->shareL1Size = result.tiling.shareL1Size;
    cube->shareL0CSize = result.tiling.shareL0CSize;
    return true;
}

static bool refuse_decode_shape(const tl_task *task, const mmv3_gemm *gemm, tl_problem *problem) {
    return TL_REFUSE(
        problem, &tl_variant_not_covered, tl_at_input(MMV3_X1, "shape"),
        "M = {} with a transposed ND weight (N = {}, K = {}) is a decode shape. On family {} the "
        "vendor plans it in closed code, so tilingd cannot know its plan. The nearest size that is "
        "covered has M = {}. This M is covered with x2 in FRACTAL_NZ or not transposed, with a "
        "bias, or with a float32 y, and on Ascend950",
        gemm->m, gemm->n, gemm->k, task->request.target->platform.family, A2_MOST_DECODE_ROWS + 1);
}

static bool make_plan(const tl_task *task, bool other_bias, tl_plan *plan, tl_problem *problem) {
    mmv3_gemm gemm = tl_mmv3_gemm(task);
    a2_plan chosen;
    if (!tl_a2_choose(&gemm, other_bias, &chosen)) {
        return refuse_decode_shape(task, &gemm, problem);
    }
    a2_tiling tiling = fields_of(&gemm, &chosen);
    if (chosen.strategy != MMV3_SERIAL_K_DIRECT &&
        !add_leftover_sizes(task, &gemm, &tiling.cube, problem)) {
        return false;
    }
    plan->strategy = tl_mmv3_strategy_names[chosen.strategy];
    plan->tiling_key = KERNELS[chosen.strategy] + (uint64_t)chosen.store * A2_KEY_STORE +
                       (a2_repacks(&chosen) ? 0 : A2_KEY_NOT_REPACKED);
    plan->block_dim = chosen.cores;
    plan->schedule_mode = 1;
    tl_add_workspace(plan, workspace_of(&gemm, &chosen));
    tl_store_fields(plan, &LAYOUT, &tiling);
    return true;
}

bool tl_a2_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    return make_plan(task, false, plan, problem);
}

TL_DEFINE_FINDING(mmv3, kernel_not_built, "The vendor builds no kernel for this key and bias",
                  "Use the repaired plan, which takes another strategy, or add the bias in a step "
                  "of its own");

void tl_a2_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit) {
    const tl_tensor *x1 = &task->request.inputs[MMV3_X1];
    const tl_tensor *bias = &task->request.inputs[MMV3_BIAS];
    if (tl_is_present(bias) && bias->dtype != x1->dtype &&
        a2_needs_matching_bias(tl_mmv3_strategy_of(plan), plan->tiling_key < A2_KEY_NOT_REPACKED)) {
        TL_REPORT(audit, &tl_mmv3_kernel_not_built,
                  "the vendor builds the kernel of key {} ({}) only for a bias of the inputs' "
                  "dtype, {}; with a bias of {} the launch finds no kernel",
                  plan->tiling_key, plan->strategy, tl_show_dtype(x1), tl_show_dtype(bias));
    }
}

tl_attempt tl_a2_mend(const tl_task *task, int attempt, tl_plan *plan) {
    tl_problem ignored;
    ignored.terse = true;
    tl_start_plan(plan);
    plan->repair_note = "takes another strategy than the vendor's plan";
    return attempt == 0 && make_plan(task, true, plan, &ignored) ? TL_CANDIDATE : TL_NO_MORE;
}
