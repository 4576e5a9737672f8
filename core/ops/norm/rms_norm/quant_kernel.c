/* What the quantising kernels allocate, where they go wrong, and their plans in words. */
#include "faults.h"
#include "quant.h"

TL_DEFINE_FINDING(norm_quant, rows_overlap, NORM_ROWS_OVERLAP_TITLE,
                  "The policy \"repair\" cuts the rows into other slices");
TL_DEFINE_FINDING(norm_quant, transfer_truncated, NORM_TRANSFER_TRUNCATED_TITLE,
                  "The policy \"repair\" shortens the transfers");
TL_DEFINE_FINDING(norm_quant, ub_overflow, TL_UB_OVERFLOW_TITLE,
                  "The policy \"repair\" sizes the buffers for the chip");

/* ---- Buffers ---- */

/* The optional inputs take their room from the fixed buffer. Little may be left, or less than 0. */
static int64_t work_buffer_bytes(const static_options *with, const norm_tiling *tiling) {
    return NORM_ROW_PER_CORE_BYTES -
           NORM_FLOAT_BYTES * tiling->buffer * (with->beta + with->scales2 + with->zero_points2);
}

static int64_t work_buffer_fill(const norm_matrix *matrix, const norm_tiling *tiling) {
    return NORM_FLOAT_BYTES * (3 * tiling->buffer + matrix->columns);
}

/* The second quantisation borrows the buffer of beta, for which only beta itself leaves room. */
static void add_row_per_core(const static_options *with, const norm_matrix *matrix,
                             const norm_tiling *tiling, tl_memory *ub) {
    int64_t wide = NORM_FLOAT_BYTES * tiling->buffer;
    tl_add_buffer(ub, "work buffer", 1,
                  tl_max(work_buffer_bytes(with, tiling), work_buffer_fill(matrix, tiling)));
    tl_add_buffer(ub, with->beta ? "beta" : "scratch", with->beta || with->scales2, wide);
    tl_add_buffer(ub, "scales2", with->scales2, wide);
    tl_add_buffer(ub, "zero points", with->zero_points2, wide);
}

static void add_static(const static_options *with, const norm_tiling *tiling, tl_memory *ub) {
    bool split = tiling->strategy == NORM_SPLIT_ROW;
    int64_t narrow = 2 * tiling->buffer;
    int64_t wide = NORM_FLOAT_BYTES * tiling->buffer;
    tl_add_buffer(ub, "input", split ? 2 : 1, narrow);
    tl_add_buffer(ub, "x as float32, and squares", 2, wide);
    tl_add_buffer(ub, with->beta ? "gamma and beta" : "gamma", 1 + with->beta, narrow);
    tl_add_buffer(ub, "scales1", 1, wide);
    tl_add_buffer(ub, "zero points", with->zero_points1 + with->zero_points2, wide);
    tl_add_buffer(ub, "output", 1, narrow);
    tl_add_buffer(ub, "second quantisation", with->scales2, narrow + 2 * wide);
    tl_add_buffer(ub, "sums", 1, split ? 2560 : TL_VECTOR_BYTES);
}

static void add_dynamic(const norm_matrix *matrix, const norm_tiling *tiling, tl_memory *ub) {
    int64_t narrow = 2 * tiling->buffer;
    int64_t wide = NORM_FLOAT_BYTES * tiling->buffer * tiling->pass_rows;
    tl_add_buffer(ub, "input", 1, wide);
    tl_add_buffer(ub, "float32 copies", tiling->strategy == NORM_SPLIT_ROW ? 4 : 2, wide);
    if (tiling->strategy == NORM_MULTI_ROW) {
        tl_add_buffer(ub, "weights", 3 + matrix->has_beta, narrow);
        tl_add_buffer(ub, "output", 1, wide);
        tl_add_buffer(ub, "scales", 2, tl_whole_blocks(NORM_FLOAT_BYTES * tiling->pass_rows));
        return;
    }
    bool whole = tiling->strategy == NORM_ROW_BY_ROW;
    tl_add_buffer(ub, "smooth scale", whole, narrow);
    tl_add_buffer(ub, "output", 1, narrow);
    tl_add_buffer(ub, "scales", 1, whole ? 1024 : 64);
}

static void add_buffers(const tl_task *task, const norm_matrix *matrix, const norm_tiling *tiling,
                        tl_memory *ub) {
    if (matrix->kind == NORM_DYNAMIC_QUANT) {
        add_dynamic(matrix, tiling, ub);
        return;
    }
    static_options with = static_options_of(task);
    if (tiling->strategy == NORM_ROW_PER_CORE) {
        add_row_per_core(&with, matrix, tiling, ub);
    } else {
        add_static(&with, tiling, ub);
    }
}

/* ---- The audit ---- */

static void audit_static(const tl_task *task, const norm_matrix *matrix, const norm_tiling *tiling,
                         tl_audit *audit) {
    if (matrix->info.block_stores) {
        norm_audit_last_slice(matrix, tiling, sizeof(int8_t), &tl_norm_quant_rows_overlap, audit);
        return;
    }
    int64_t scale_bytes = norm_float_bytes(&task->request.inputs[STATIC_SCALES1]);
    norm_audit_transfer(tl_min(matrix->columns, tiling->buffer) * scale_bytes,
                        &tl_norm_quant_transfer_truncated, audit);
    if (tiling->strategy == NORM_ROW_PER_CORE) {
        static_options with = static_options_of(task);
        if (work_buffer_fill(matrix, tiling) > work_buffer_bytes(&with, tiling)) {
            TL_REPORT(audit, &tl_norm_quant_ub_overflow,
                      "the kernel fills {} bytes of a work buffer that has {}, since it takes UB "
                      "to be 192 KiB",
                      work_buffer_fill(matrix, tiling),
                      tl_max(work_buffer_bytes(&with, tiling), 0));
        }
    }
}

TL_FLATTEN void tl_norm_quant_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit) {
    norm_matrix matrix = norm_matrix_of(task);
    norm_tiling tiling = tl_norm_quant_load(matrix.kind, plan);
    if (matrix.kind == NORM_STATIC_QUANT) {
        audit_static(task, &matrix, &tiling, audit);
    }
    tl_memory ub;
    ub.used = ub.buffer_count = 0;
    add_buffers(task, &matrix, &tiling, &ub);
    norm_audit_ub(&matrix, ub.used, &tl_norm_quant_ub_overflow, audit);
}

/* ---- In words ---- */

void tl_norm_quant_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                        tl_text *part) {
    norm_matrix matrix = norm_matrix_of(task);
    norm_tiling tiling = tl_norm_quant_load(matrix.kind, plan);
    tl_norm_share(&matrix, &tiling, core, work, part);
}

static void describe_strategy(const norm_matrix *matrix, const norm_tiling *tiling,
                              tl_text *summary) {
    bool dynamic = matrix->kind == NORM_DYNAMIC_QUANT;
    switch (tiling->strategy) {
    case NORM_ROW_PER_CORE:
        TL_PRINT(summary, " There are no more rows than cores, so each takes its one row through "
                          "the unified buffer (UB).");
        break;
    case NORM_MULTI_ROW:
        TL_PRINT(summary,
                 " Whole rows fit the unified buffer (UB) beside their weights, which stay there. "
                 "A pass takes up to {} at once.",
                 tl_show_count(tiling->pass_rows, "row"));
        break;
    case NORM_ROW_BY_ROW:
        TL_PRINT(summary,
                 " A row fits the unified buffer (UB){}, so rows go through it one at a time, in "
                 "buffers of {} elements. A pass is up to {}.",
                 dynamic ? " only if gamma is loaded again for each" : "", tiling->buffer,
                 tl_show_count(tiling->pass_rows, "row"));
        break;
    default:
        TL_PRINT(
            summary,
            " A row is too long for the kernels that hold it whole in the unified buffer (UB), "
            "so it moves in {} of up to {} elements. A pass is up to {}, in {}.",
            tl_show_count(tl_ceil_div(matrix->columns, tiling->buffer), "slice"), tiling->buffer,
            tl_show_count(tiling->pass_rows, "row"),
            dynamic ? "three sweeps: to sum its squares, to park it in the workspace and find "
                      "its maximum, and to quantise it"
                    : "two sweeps: to sum the squares, and to scale and quantise");
    }
}

void tl_norm_quant_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                           tl_text *summary) {
    norm_matrix matrix = norm_matrix_of(task);
    norm_tiling tiling = tl_norm_quant_load(matrix.kind, plan);
    tl_norm_describe_rows(&matrix, &tiling, summary);
    describe_strategy(&matrix, &tiling, summary);
    if (quant_is_on(task, 1)) {
        TL_PRINT(summary, quant_is_on(task, 0) ? " Each row is quantised twice, into y1 and y2."
                                               : " Only y2 is quantised.");
    } else if (matrix.kind == NORM_STATIC_QUANT && quant_has(task, STATIC_ZERO_POINTS2)) {
        TL_PRINT(summary, " Without scales2, zero_points2 is not used.");
    }

    tl_memory *ub = tl_add_ub(task, explanation);
    add_buffers(task, &matrix, &tiling, ub);
    tl_allow_ub_reserve(ub, matrix.info.ub_reserve, summary);
}
