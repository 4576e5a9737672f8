/* Batch plans and row plans. */
#include "dsq.h"

enum {
    BATCH_ROW_STEP = 32,
    BATCH_FIXED_BYTES = 1056,
    BATCH_SCALE_BYTES = 12, /* for each column: two of weight_scale and one of quant_scale */
    BATCH_WORKSPACE = 32,   /* without the usual 16 MiB */
    TUNED_PASS_ELEMENTS = 8192,
    LEAST_TINY_GROUPS = 32,
    MOST_TINY_GROUP_ROWS = 16,
};

enum {
    ROW_COLUMN_BYTES = 45,
    CACHE_LINE_COLUMNS = 128,
    SHORT_ROW = 1536,
    FEW_ROWS = 128,
    FEW_SHORT_ROWS_CORES = 12,
};

#define FIELD(name) TL_FIELD(dsq_batch_tiling, name)
static const tl_field BATCH_FIELDS[] = {
    FIELD(inDimx),
    FIELD(inDimy),
    FIELD(outDimy),
    FIELD(UbFactorDimx),
    FIELD(UbFactorDimy),
    FIELD(usedCoreNum),
    FIELD(maxCoreNum),
    FIELD(inGroupNum),
    FIELD(hasBias),
    FIELD(quantMode),
    FIELD(actRight),
    FIELD(quantScaleDtype),
    FIELD(groupIndexDtype),
    FIELD(needSmoothScale),
    FIELD(biasDtype),
    FIELD(speGroupType),
    FIELD(activationScaleIsEmpty),
    FIELD(quantIsOne),
    FIELD(swigluMode),
    FIELD(clampLimit),
    FIELD(gluAlpha),
    FIELD(gluBias),
};
static const tl_layout BATCH_LAYOUT = TL_LAYOUT(dsq_batch_tiling, BATCH_FIELDS);

/* The vendor's estimate of the UB for one element of a pass, and for a row beside its elements. */
static int64_t batch_element_bytes(const tl_task *task) {
    return tl_attr_integer(task, DSQ_SWIGLU_MODE) == DSQ_CLAMPED ? 30 : 25;
}

static int64_t batch_row_bytes(const tl_task *task) {
    return dsq_is_vllm_copy(task->request.op) ? 100 : 68;
}

static int64_t longest_batch_row(const tl_task *task) {
    /* The copy pads its 32 more bytes for each row to 8 rows. */
    int64_t one_row = dsq_is_vllm_copy(task->request.op) ? 68 + 8 * 32 : 68;
    int64_t room = tl_vector_info_of(&task->info).ub_size - BATCH_FIXED_BYTES - one_row;
    return tl_round_down(room / (batch_element_bytes(task) + BATCH_SCALE_BYTES), BATCH_ROW_STEP);
}

static bool check_batch_row(const tl_task *task, int64_t columns, tl_problem *problem) {
    const tl_tensor *x = &task->request.inputs[DSQ_X];
    const char *cause = dsq_has(task, DSQ_GROUP_INDEX) ? "group_index" : "swiglu_mode 1";
    if (columns % BATCH_ROW_STEP != 0) {
        return TL_REFUSE(problem, &tl_row_not_aligned, tl_at_input(DSQ_X, "shape"),
                         "x is {}, but with {} its last dim must be a multiple of {}", x, cause,
                         INT64_C(2) * BATCH_ROW_STEP);
    }
    return columns <= longest_batch_row(task) ||
           TL_REFUSE(problem, &tl_row_too_long, tl_at_input(DSQ_X, "shape"),
                     "x is {}, but with {} a whole row must fit UB, so its last dim must be at "
                     "most {}",
                     x, cause, 2 * longest_batch_row(task));
}

static int64_t rows_that_fit(const tl_task *task, dsq_matrix y) {
    int64_t room =
        tl_vector_info_of(&task->info).ub_size - BATCH_FIXED_BYTES - BATCH_SCALE_BYTES * y.columns;
    return tl_min(y.rows, room / (batch_element_bytes(task) * y.columns + batch_row_bytes(task)));
}

/* For two widths the vendor has a tuned count of rows, which heeds neither the batch nor UB. */
static bool is_tuned(const tl_task *task, dsq_matrix y) {
    return tl_attr_integer(task, DSQ_SWIGLU_MODE) == DSQ_PLAIN &&
           (y.columns == 1024 || y.columns == 2048);
}

static void plan_batches(const tl_task *task, dsq_matrix y, int64_t pass_rows, tl_plan *plan) {
    int64_t cores = tl_vector_info_of(&task->info).cores;
    bool has_groups = dsq_has(task, DSQ_GROUP_INDEX);
    if (y.groups >= LEAST_TINY_GROUPS && y.rows / y.groups <= MOST_TINY_GROUP_ROWS) {
        plan->strategy = "group_per_core";
        plan->tiling_key = DSQ_GROUP_PER_CORE_KEY;
        plan->block_dim = tl_min(y.rows, cores);
    } else {
        plan->strategy = has_groups ? "split_groups" : "row_batches";
        plan->tiling_key = has_groups ? DSQ_SPLIT_GROUPS_KEY : DSQ_ROW_BATCHES_KEY;
        plan->block_dim =
            tl_min(tl_ceil_div(y.rows, pass_rows), tl_min(DSQ_MOST_BATCH_CORES, cores));
    }
    const tl_value *attrs = task->request.attrs;
    dsq_batch_tiling tiling = {
        .inDimx = y.rows,
        .inDimy = 2 * y.columns,
        .outDimy = y.columns,
        .UbFactorDimx = pass_rows,
        .UbFactorDimy = y.columns,
        .usedCoreNum = plan->block_dim,
        .maxCoreNum = plan->block_dim,
        .inGroupNum = y.groups,
        .quantMode = DSQ_DYNAMIC,
        .actRight = !attrs[DSQ_ACTIVATE_LEFT].integer,
        .groupIndexDtype = has_groups ? 1 : -1,
        .needSmoothScale = dsq_has(task, DSQ_QUANT_SCALE),
        .activationScaleIsEmpty = !dsq_has(task, DSQ_ACTIVATION_SCALE),
        .swigluMode = attrs[DSQ_SWIGLU_MODE].integer,
        .clampLimit = (float)attrs[DSQ_CLAMP_LIMIT].real,
        .gluAlpha = (float)attrs[DSQ_GLU_ALPHA].real,
        .gluBias = (float)attrs[DSQ_GLU_BIAS].real,
    };
    tl_add_workspace(plan, BATCH_WORKSPACE);
    tl_store_fields(plan, &BATCH_LAYOUT, &tiling);
}

/* A transfer's 16-bit length counts bytes unless rows are whole blocks. */
static int64_t slice_width(int64_t columns, bool aligned, int64_t ub_size) {
    int64_t widest = tl_min(tl_round_down(ub_size / ROW_COLUMN_BYTES, TL_BLOCK_BYTES),
                            aligned ? UINT16_MAX : UINT16_MAX / 4);
    return columns <= widest ? columns : tl_round_down(widest, CACHE_LINE_COLUMNS);
}

static void plan_rows(const tl_task *task, dsq_matrix y, tl_plan *plan) {
    tl_vector_info chip = tl_vector_info_of(&task->info);
    bool aligned = y.columns % TL_BLOCK_FLOATS == 0;
    bool has_row_scales = dsq_has(task, DSQ_ACTIVATION_SCALE);
    int64_t width = slice_width(y.columns, aligned, chip.ub_size);
    int64_t cores = tl_min(y.rows, chip.cores);
    if (y.columns < SHORT_ROW && y.rows < FEW_ROWS) {
        cores = tl_min(cores, FEW_SHORT_ROWS_CORES);
    }
    bool is_split = width < y.columns;
    bool is_short = !is_split && aligned && y.columns <= SHORT_ROW && has_row_scales;
    dsq_row_tiling tiling = {
        .is32BAligned = aligned,
        .rowLen = (uint64_t)y.rows,
        .colLen = (uint64_t)y.columns,
        .baseRowLen = 1,
        .baseColLen = (uint32_t)width,
        .activateLeft = (uint32_t)tl_attr_integer(task, DSQ_ACTIVATE_LEFT),
        .biasIsEmpty = 1,
        .quantScaleIsEmpty = !dsq_has(task, DSQ_QUANT_SCALE),
        .activateScaleIsEmpty = !has_row_scales,
        .usedCoreNum = (uint32_t)cores,
    };
    if (is_split) {
        plan->strategy = "split_row";
    } else {
        plan->strategy = is_short ? "short_rows" : "row_by_row";
    }
    plan->tiling_key = is_short ? DSQ_SHORT_ROWS_KEY : DSQ_ROW_KEY;
    plan->block_dim = cores;
    /* Each core parks a split row there, as float32, until its maximum is known. */
    tl_add_workspace(plan, TL_SYSTEM_WORKSPACE + (is_split ? 4 * cores * y.columns : 0));
    tl_store_fields(plan, &tl_glu_tiling_layout, &tiling);
}

bool tl_dsq_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    dsq_matrix y = dsq_matrix_of(task);
    if (!dsq_takes_batches(task)) {
        plan_rows(task, y, plan);
        return true;
    }
    if (!check_batch_row(task, y.columns, problem)) {
        return false;
    }
    int64_t rows = is_tuned(task, y) ? TUNED_PASS_ELEMENTS / y.columns : rows_that_fit(task, y);
    plan_batches(task, y, rows, plan);
    return true;
}

/* A row plan has no repair: its scales grow with a core's rows, which no smaller chip lessens. */
tl_attempt tl_dsq_mend(const tl_task *task, int attempt, tl_plan *plan) {
    if (attempt > 0 || !dsq_takes_batches(task)) {
        return TL_NO_MORE;
    }
    dsq_matrix y = dsq_matrix_of(task);
    tl_start_plan(plan);
    plan_batches(task, y, rows_that_fit(task, y), plan);
    plan->repair_note = "takes the rows that fit UB in a pass, not the vendor's tuned count";
    return TL_CANDIDATE;
}

const tl_layout *tl_dsq_layout(const tl_op *op, const tl_compile_info *info, uint64_t key) {
    (void)info;
    if (key == DSQ_ROW_KEY || key == DSQ_SHORT_ROWS_KEY) {
        return &tl_glu_tiling_layout;
    }
    bool is_batch = key == DSQ_SPLIT_GROUPS_KEY || key == DSQ_GROUP_PER_CORE_KEY ||
                    (key == DSQ_ROW_BATCHES_KEY && dsq_is_vllm_copy(op));
    return is_batch ? &BATCH_LAYOUT : NULL;
}
