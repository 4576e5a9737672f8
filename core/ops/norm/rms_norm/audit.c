/* Where the kernels go wrong: in allocating UB, and in moving data to and from it. */
#include "faults.h"

enum { LARGEST_AUDITED_UB = 1 << 20 };

TL_DEFINE_FINDING(norm, offset_overflow, "An offset wraps at 32 bits",
                  "Split the call, so that each part of x has well under 2^32 elements");
TL_DEFINE_FINDING(norm, out_of_bounds, TL_OUT_OF_BOUNDS_TITLE, "Plan with a smaller ub_size");
TL_DEFINE_FINDING(norm, rows_overlap, NORM_ROWS_OVERLAP_TITLE,
                  "Use rows that are a multiple of 32 bytes, or send one row at a time");
TL_DEFINE_FINDING(norm, transfer_truncated, NORM_TRANSFER_TRUNCATED_TITLE,
                  "Plan with a smaller ub_size");
TL_DEFINE_FINDING(norm, ub_overflow, TL_UB_OVERFLOW_TITLE,
                  "Run on a chip with more UB: these kernels assume 192 KiB");
TL_DEFINE_FINDING(norm_bias, ub_overflow, TL_UB_OVERFLOW_TITLE,
                  "The policy \"repair\" makes room for beta; for less than 192 KiB of UB, run on "
                  "another chip");

/* The bytes of the one transfer of a strategy that grows with UB; 0 if it has none. */
static int64_t longest_transfer(const norm_matrix *matrix, const norm_tiling *tiling) {
    bool merged = tiling->strategy == NORM_MERGED_ROWS;
    bool rows_in_one_piece =
        tiling->strategy == NORM_MULTI_ROW ||
        (merged && !matrix->info.adds && matrix->columns == matrix->padded_columns);
    if (rows_in_one_piece) {
        return tl_min(tiling->pass_rows, tiling->cores.piece) * matrix->columns * matrix->bytes;
    }
    return norm_is_mixed(matrix) && !merged
               ? tl_min(tiling->buffer, matrix->columns) * matrix->gamma_bytes
               : 0;
}

/* The largest count of elements that a core works out in 32 bits, within its own rows. */
static int64_t largest_offset(const norm_matrix *matrix, const norm_tiling *tiling) {
    int64_t columns = matrix->columns;
    int64_t last_row = (tiling->cores.piece - 1) * columns;
    if (matrix->info.adds && norm_splits_rows(tiling)) {
        int64_t last_slice = tl_round_down(columns - 1, tiling->buffer);
        return tl_max(last_row + last_slice, columns + tiling->buffer - 1);
    }
    switch (tiling->strategy) {
    case NORM_MERGED_ROWS:
    case NORM_MULTI_ROW:
        return tl_round_down(tiling->cores.piece - 1, tiling->pass_rows) * columns;
    case NORM_WIDE_ROW:
        return last_row;
    case NORM_ROW_BY_ROW:
        return matrix->info.adds ? last_row : 0;
    case NORM_REGBASE_SPLIT:
        return tl_max(last_row, columns);
    default:
        return 0;
    }
}

static void audit_offsets(const norm_matrix *matrix, const norm_tiling *tiling, tl_audit *audit) {
    int64_t last_core = (matrix->rows - tiling->cores.last) * matrix->columns;
    if (matrix->info.adds && !matrix->info.regbase && last_core > UINT32_MAX) {
        TL_REPORT(audit, &tl_norm_offset_overflow,
                  "core {} starts at element {}, which the kernel works out in 32 bits, so some "
                  "rows are done twice and others never",
                  tiling->cores.count - 1, last_core);
    }
    int64_t offset = largest_offset(matrix, tiling);
    if (offset > UINT32_MAX) {
        TL_REPORT(audit, &tl_norm_offset_overflow,
                  "a core with {} of {} counts up to element {} in 32 bits, so part of y is never "
                  "written",
                  tl_show_count(tiling->cores.piece, "row"), matrix->columns, offset);
    }
}

static void audit_short_rows(const tl_task *task, const norm_matrix *matrix,
                             const norm_tiling *tiling, tl_audit *audit) {
    if (matrix->columns >= matrix->block) {
        return;
    }
    if (tiling->cores.count > 1) {
        TL_REPORT(audit, &tl_norm_rows_overlap,
                  "a row of {} bytes is stored as a whole 32-byte block, so the junk after a "
                  "core's last row races with the next core's first",
                  matrix->columns * matrix->bytes);
    } else if (norm_row_of(task->request.op)->in_place && matrix->rows > 1 &&
               matrix->info.cores > 1) {
        /* Only a repair gets here. Giving all rows to one core does not help in place. */
        TL_REPORT(audit, &tl_norm_rows_overlap,
                  "the junk after a row of {} bytes lands on the next row before that is read",
                  matrix->columns * matrix->bytes);
    }
}

/*
 * Some kernels count a core's rows in 32 bits, and no rule says which. A plan that gives up cores,
 * as only a repair does at this size, must not pass for safe by running into that.
 */
static bool crowds_a_core(const norm_matrix *matrix, const norm_tiling *tiling) {
    return tiling->cores.piece > UINT32_MAX && tiling->cores.count < matrix->info.cores;
}

/*
 * On Ascend310P a core first clears its rstd in whole blocks, which may reach into later cores'
 * rows, and no barrier follows. A core that starts late then erases their first results. Cores that
 * start together do not, so this is no finding.
 */
static bool may_erase_rstd(const norm_matrix *matrix, const norm_tiling *tiling) {
    bool clears_rstd = matrix->info.block_stores && !matrix->info.adds &&
                       (tiling->strategy == NORM_ROW_BY_ROW || tiling->strategy == NORM_SPLIT_ROW);
    const int64_t floats_in_block = TL_BLOCK_BYTES / sizeof(float);
    return clears_rstd && tiling->cores.count > 1 && tiling->cores.piece % floats_in_block != 0;
}

TL_FLATTEN void tl_norm_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit) {
    norm_matrix matrix = norm_matrix_of(task);
    norm_tiling tiling = tl_norm_load(task, &matrix, plan);
    audit->incomplete = matrix.info.ub_size > LARGEST_AUDITED_UB ||
                        crowds_a_core(&matrix, &tiling) || may_erase_rstd(&matrix, &tiling);
    const tl_rule *ub_overflow =
        matrix.kind == NORM_ADD_BIAS ? &tl_norm_bias_ub_overflow : &tl_norm_ub_overflow;
    if (tiling.pass_rows == 0) {
        TL_REPORT(audit, ub_overflow,
                  "not one row of {} elements fits a pass, so the kernel allocates empty buffers "
                  "and then loads {} into them",
                  matrix.columns, tl_show_count(tiling.cores.piece, "row"));
        return;
    }
    tl_memory ub;
    ub.used = ub.buffer_count = 0;
    tl_norm_add_buffers(&matrix, &tiling, &ub);
    norm_audit_ub(&matrix, ub.used, ub_overflow, audit);
    audit_offsets(&matrix, &tiling, audit);
    if (matrix.info.block_stores) {
        audit_short_rows(task, &matrix, &tiling, audit);
        norm_audit_last_slice(&matrix, &tiling, matrix.bytes, &tl_norm_rows_overlap, audit);
    } else if (!matrix.info.regbase) {
        norm_audit_transfer(longest_transfer(&matrix, &tiling), &tl_norm_transfer_truncated, audit);
    } else if (tiling.strategy == NORM_REGBASE_SPLIT && matrix.columns < tiling.buffer) {
        TL_REPORT(audit, &tl_norm_out_of_bounds,
                  "a row of {} elements is shorter than a slice of {}, and the kernel takes the "
                  "difference as unsigned, so it reads far past the end of x",
                  matrix.columns, tiling.buffer);
    }
}
