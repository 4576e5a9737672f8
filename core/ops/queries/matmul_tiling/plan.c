/* From the attrs to the planner's problem, and from its result to an answer or a repair. */
#include "query.h"

TL_DEFINE_REFUSAL(batch_too_large, "The batch does not fit L1");

const char *const tl_matmul_query_strategies[] = {"both_full", "a_full", "b_full", "neither_full",
                                                  NULL};

static tl_matmul_matrix matrix_of(const tl_task *task, int matrix) {
    return (tl_matmul_matrix){
        .position = (tl_matmul_position)tl_attr_integer(task, QUERY_A_POSITION + matrix),
        .format = (tl_matmul_format)tl_attr_integer(task, QUERY_A_FORMAT + matrix),
        .transposed = matrix < MATMUL_SIDES && tl_attr_integer(task, QUERY_A_TRANSPOSED + matrix),
    };
}

tl_matmul_problem tl_matmul_query_problem(const tl_task *task) {
    tl_matmul_chip chip = query_info_of(&task->info);
    chip.l1_size = query_buffer_size(task, QUERY_L1_SIZE, chip.l1_size);
    chip.l0c_size = query_buffer_size(task, QUERY_L0C_SIZE, chip.l0c_size);
    chip.ub_size = query_buffer_size(task, QUERY_UB_SIZE, chip.ub_size);
    bool bias = tl_attr_integer(task, QUERY_BIAS);
    return (tl_matmul_problem){
        .chip = chip,
        .m = tl_attr_integer(task, QUERY_M),
        .n = tl_attr_integer(task, QUERY_N),
        .k = tl_attr_integer(task, QUERY_K),
        .dtype = (tl_dtype)tl_attr_integer(task, QUERY_A_DTYPE),
        .c_dtype = (tl_dtype)tl_attr_integer(task, QUERY_C_DTYPE),
        .bias_dtype = bias ? (tl_dtype)tl_attr_integer(task, QUERY_BIAS_DTYPE) : TL_ABSENT,
        .a = matrix_of(task, MATMUL_A),
        .b = matrix_of(task, MATMUL_B),
        .c = matrix_of(task, MATMUL_SIDES),
        .bias_position = (tl_matmul_position)tl_attr_integer(task, QUERY_BIAS_POSITION),
        .quant_vector = tl_attr_integer(task, QUERY_QUANT_VECTOR),
        .cores = matmul_attr_or_zero(task, QUERY_CORES),
        .split_k = matmul_attr_or_zero(task, QUERY_SPLIT_K),
        .single_m = matmul_attr_or_zero(task, QUERY_SINGLE_M),
        .single_n = matmul_attr_or_zero(task, QUERY_SINGLE_N),
        .single_k = matmul_attr_or_zero(task, QUERY_SINGLE_K),
        .org_m = tl_attr_integer(task, QUERY_ORG_M),
        .org_n = tl_attr_integer(task, QUERY_ORG_N),
        .org_ka = tl_attr_integer(task, QUERY_ORG_KA),
        .org_kb = tl_attr_integer(task, QUERY_ORG_KB),
        .base_m = matmul_attr_or_zero(task, QUERY_BASE_M),
        .base_n = matmul_attr_or_zero(task, QUERY_BASE_N),
        .order = (tl_matmul_order)matmul_attr_or_zero(task, QUERY_ITERATE_ORDER),
        .norm = matmul_attr_or_zero(task, QUERY_TEMPLATE) == MATMUL_NORM,
        .outer_product = tl_attr_integer(task, QUERY_SCHEDULE) == MATMUL_OUTER_PRODUCT,
        .batch_num = matmul_attr_or_zero(task, QUERY_BATCH_NUM),
    };
}

/* The vendor plans one matmul, and then demands that L1 holds the whole batch of them. */
static bool check_batch(const tl_task *task, const tl_matmul_problem *asked,
                        const tl_matmul_result *result, tl_problem *problem) {
    if (asked->batch_num == 0 || matmul_is_given(task, QUERY_BATCH_INFO)) {
        return true;
    }
    const tl_cube_tiling *tiling = &result->tiling;
    int64_t batch_bits = asked->batch_num * tl_dtype_bits(asked->dtype);
    int64_t bytes = ((int64_t)tiling->singleCoreM + tiling->singleCoreN) * tiling->singleCoreK *
                        batch_bits / 8 +
                    batch_bits * tiling->isBias * tiling->singleCoreN / 8;
    return bytes <= result->l1_size ||
           TL_REFUSE(problem, &tl_batch_too_large, tl_at_attr(task, QUERY_BATCH_NUM),
                     "batch_num is {}, so the operands take {} bytes, but they must fit the {} of "
                     "L1; lower it, or give batch_info",
                     asked->batch_num, bytes, result->l1_size);
}

static void set_layouts(const tl_task *task, tl_cube_tiling *tiling) {
    int32_t layouts[3][QUERY_LAYOUT_ITEMS] = {{0}};
    const int64_t *info = task->request.attrs[QUERY_BATCH_INFO].items; /* batchA, batchB, m, n, k */
    for (int matrix = 0; matrix < 3; matrix++) {
        int32_t *layout = layouts[matrix];
        if (matmul_is_given(task, QUERY_BATCH_INFO)) {
            bool is_c = matrix == MATMUL_SIDES;
            layout[0] = (int32_t)(is_c ? tl_max(info[0], info[1]) : info[matrix]);
            layout[1] = (int32_t)info[matrix == MATMUL_B ? 3 : 2];
            layout[2] = layout[3] = 1;
            layout[4] = (int32_t)info[is_c ? 3 : 4];
        } else if (matmul_is_given(task, QUERY_A_LAYOUT + matrix)) {
            for (int i = 0; i < QUERY_LAYOUT_ITEMS; i++) {
                layout[i] = (int32_t)task->request.attrs[QUERY_A_LAYOUT + matrix].items[i];
            }
        }
    }
    memcpy((unsigned char *)tiling + offsetof(tl_cube_tiling, ALayoutInfoB), layouts,
           sizeof layouts);
}

static bool plan_problem(const tl_task *task, const tl_matmul_problem *asked, tl_plan *plan,
                         tl_problem *problem) {
    tl_matmul_result result;
    tl_matmul_status status = tl_plan_matmul(asked, &result);
    bool vendor_has_plan = status == TL_MATMUL_PLANNED || status == TL_MATMUL_FIELD_OVERFLOW;
    if (vendor_has_plan && !check_batch(task, asked, &result, problem)) {
        return false;
    }
    if (status != TL_MATMUL_PLANNED) {
        return tl_matmul_query_refuse(task, asked, status, &result, problem);
    }
    tl_cube_tiling *tiling = &result.tiling;
    if (query_is_batched(task)) {
        set_layouts(task, tiling);
    }
    bool as_stored = tl_attr_integer(task, QUERY_MODE) == QUERY_BATCH;
    plan->core_split[0] = tl_ceil_div(as_stored ? asked->org_m : asked->m, tiling->singleCoreM);
    plan->core_split[1] = tl_ceil_div(as_stored ? asked->org_n : asked->n, tiling->singleCoreN);
    plan->core_split[2] = tl_ceil_div(asked->k, tiling->singleCoreK);
    plan->strategy = tl_matmul_query_strategies[result.strategy];
    tl_store_fields(plan, &tl_cube_tiling_layout, tiling);
    return true;
}

bool tl_matmul_query_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    tl_matmul_problem asked = tl_matmul_query_problem(task);
    return plan_problem(task, &asked, plan, problem);
}

/* ---- Repair ---- */

/* Four attempts with ever less L1, then one with single tiles. Each drops a faulty split of K. */
tl_attempt tl_matmul_query_mend(const tl_task *task, int attempt, tl_plan *plan) {
    enum { QUARTERS = 4 };
    static const char *const NOTES[][2] = {
        {NULL, "was planned without split_k"},
        {"was planned for less L1 than the vendor's plan",
         "was planned without split_k and for less L1"},
        {"loads one tile at a time, unlike the vendor's plan",
         "was planned without split_k, and loads one tile at a time"},
    };
    bool unsplit = query_has_finding(&plan->findings, &tl_matmul_query_work_uncovered);
    bool needs_other_request = query_has_finding(&plan->findings, &tl_matmul_query_l0a_overflow) ||
                               query_has_finding(&plan->findings, &tl_matmul_query_l0b_overflow) ||
                               query_has_finding(&plan->findings, &tl_matmul_query_l0c_overflow);
    if (attempt > QUARTERS || needs_other_request) {
        return TL_NO_MORE;
    }
    tl_matmul_problem asked = tl_matmul_query_problem(task);
    asked.split_k = asked.split_k && !unsplit;
    bool less_l1 = attempt > 0 && attempt < QUARTERS;
    if (less_l1) {
        asked.chip.l1_size =
            tl_round_down(asked.chip.l1_size * (QUARTERS - attempt) / QUARTERS, TL_BLOCK_BYTES);
    }
    bool changed = unsplit || less_l1;
    tl_problem ignored;
    ignored.terse = true;
    if (changed ? !plan_problem(task, &asked, plan, &ignored) : attempt == 0) {
        return TL_SKIPPED;
    }
    if (attempt == QUARTERS) {
        tl_cube_tiling tiling = tl_cube_tiling_of(plan);
        tl_matmul_load_single_tiles(&asked, &tiling);
        tl_store_fields(plan, &tl_cube_tiling_layout, &tiling);
    }
    plan->repair_note = NOTES[(attempt > 0) + (attempt == QUARTERS)][unsplit];
    return TL_CANDIDATE;
}
