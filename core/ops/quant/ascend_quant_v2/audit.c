/* Where the classic kernels go wrong. The regbase ones have no known fault. */
#include "quant.h"

static const char PAD_ROWS[] = "Pad rows to a multiple of 32 elements";

TL_DEFINE_FINDING(quant, axis_ignored, "The scales are applied along another axis",
                  "Transpose x so that the scaled axis comes last, and set axis to -1");
TL_DEFINE_FINDING(
    quant, elements_uncovered, TL_ELEMENTS_UNCOVERED_TITLE,
    "For int4, pad rows to an even length; in FRACTAL_NZ, use three dims, with K a multiple of "
    "16 and E * N of 64; on Ascend310P, pad rows to a multiple of 32");
TL_DEFINE_FINDING(
    quant, out_of_bounds, TL_OUT_OF_BOUNDS_TITLE,
    "Skip the launch for an empty tensor; otherwise pad rows to a multiple of 32 elements");
TL_DEFINE_FINDING(quant, output_clobbered, "Junk overwrites finished output", PAD_ROWS);
TL_DEFINE_FINDING(
    quant, parameters_ignored, TL_PARAMETERS_IGNORED_TITLE,
    "Add the offset to x beforehand and leave out offset and round_mode, or use format ND");
TL_DEFINE_FINDING(quant, ub_buffer_overrun, "A UB buffer is overrun", PAD_ROWS);
TL_DEFINE_FINDING(quant, wrong_output_type, "int4 is written into an int8 tensor",
                  "Set dst_type to 29, or use format ND");

static void audit_nz(const tl_task *task, const quant_tiling *tiling, tl_audit *audit) {
    const tl_tensor *x = &task->request.inputs[QUANT_X];
    int64_t total = tl_element_count(x);
    int64_t done = tl_round_down(tiling->K, QUANT_NZ_ROWS) *
                   tl_round_down(tiling->E * tiling->N, QUANT_NZ_COLUMNS);
    /* The kernel never reads scale, so it is right only for values of 1, which no request shows. */
    audit->incomplete = done > 0;
    if (done < total) {
        TL_REPORT(audit, &tl_quant_elements_uncovered,
                  "the kernel converts whole tiles of 16 by 64 only: {} of the {} elements of x {}",
                  done, total, x);
        tl_advise(audit, "Give x three dims [E,K,N], with K a multiple of 16 and E * N of 64");
    } else if (done > total) {
        TL_REPORT(audit, &tl_quant_out_of_bounds,
                  "x {} is empty, yet the kernel converts the {} elements of its first three dims",
                  x, done);
        tl_advise(audit, TL_SKIP_EMPTY_ADVICE);
    }
    if (done > 0 && task->request.outputs[0].dtype == TL_INT8) {
        TL_REPORT(audit, &tl_quant_wrong_output_type,
                  "the FRACTAL_NZ kernel writes {} packed int4 values, but y is int8", done);
    }
    bool rounds_otherwise = tl_attr_integer(task, QUANT_ROUND_MODE) != QUANT_ROUND;
    if (done > 0 && (quant_has_offset(task) || rounds_otherwise)) {
        TL_REPORT(audit, &tl_quant_parameters_ignored,
                  "the FRACTAL_NZ kernel rounds to nearest even and reads neither scale nor "
                  "offset, but the request has round_mode {} and {} offset",
                  tl_show_value(&task->request.attrs[QUANT_ROUND_MODE]),
                  quant_has_offset(task) ? "an" : "no");
    }
}

static void audit_rows(const tl_task *task, const quant_tiling *tiling, tl_audit *audit) {
    const tl_tensor *x = &task->request.inputs[QUANT_X];
    bool per_head = tiling->mode == QUANT_PER_HEAD;
    int64_t row = per_head ? tiling->dim2 : tiling->dim1;
    if (tiling->numCore > 0 && tiling->baseLen == 0 && (!per_head || tiling->dim1 > 0)) {
        TL_REPORT(audit, &tl_division_by_zero,
                  "x {} is empty, yet a core runs and divides its width by a baseLen of 0", x);
    }
    if (task->request.outputs[0].dtype == TL_INT4 && tl_element_count(x) > 0 && row % 2 != 0) {
        TL_REPORT(audit, &tl_quant_elements_uncovered,
                  "a row of {} is stored as {}, so each loses its last element and later rows "
                  "land on the wrong half-byte",
                  tl_show_count(row, "int4 value"), tl_show_count(row / 2, "whole byte"));
        tl_advise(audit, "Pad rows to an even length");
    }
}

static int64_t last_piece(int64_t length, int64_t piece) {
    return tl_cut_by(length, piece).last;
}

/* Ascend310P stores a tile that is narrower than a block with junk around its rows. */
static void audit_narrow_tile(const quant_tiling *tiling, int64_t width, int64_t height,
                              tl_audit *audit) {
    const int64_t block = TL_BLOCK_BYTES;
    int64_t junk = block - width;
    if (height * width <= block) {
        TL_REPORT(audit, &tl_quant_out_of_bounds,
                  "the last tile's rows of {} are stored as whole 32-byte blocks, so {} bytes are "
                  "written past the end of y",
                  tl_show_count(width, "byte"), junk);
        tl_advise(audit, PAD_ROWS);
    }
    if (tiling->dim1 < block && tiling->numCore > 1 &&
        last_piece(tiling->blockFactor, tiling->baseN) * tiling->dim1 <= block) {
        TL_REPORT(audit, &tl_quant_output_clobbered,
                  "a core's last row of {} is stored as a whole 32-byte block, and its {} bytes of "
                  "junk race with the next core's store",
                  tl_show_count(width, "byte"), junk);
    }
    if (tiling->dim1 >= block && tiling->dim0 >= 2) {
        TL_REPORT(audit, &tl_quant_output_clobbered,
                  "each row of {} ends in a tile of {}, stored as a whole 32-byte block, so {} "
                  "bytes of junk land on other elements of y",
                  tiling->dim1, tl_show_count(width, "byte"), junk);
    }
    if (tiling->blockAxis != QUANT_SPLIT_COLUMNS || tiling->baseN * width <= block) {
        return;
    }
    TL_REPORT(audit, &tl_quant_ub_buffer_overrun,
              "the end of a tile of {} rows by {} is gathered as if rows were {} wide, which "
              "overruns the 32-byte staging buffer",
              tiling->baseN, tl_show_count(width, "column"), tiling->dim1);
    if (width <= block / 2) {
        TL_REPORT(audit, &tl_quant_elements_uncovered,
                  "in a tile of {} rows by {}, the store skips {} before the last", tiling->baseN,
                  tl_show_count(width, "column"), tl_show_count(block / width - 1, "row"));
        tl_advise(audit, PAD_ROWS);
    }
}

static void audit_block_stores(const tl_task *task, const quant_tiling *tiling, tl_audit *audit) {
    const tl_tensor *x = &task->request.inputs[QUANT_X];
    if (tiling->dim0 == 0 && tiling->dim1 > 0 && tiling->dim1 < TL_BLOCK_BYTES) {
        TL_REPORT(audit, &tl_quant_out_of_bounds,
                  "x {} is empty, yet its tail of 0 rows becomes a group of {}, which is read and "
                  "written",
                  x, tiling->blockTailFactor);
        tl_advise(audit, TL_SKIP_EMPTY_ADVICE);
    }
    if (tl_element_count(x) == 0) {
        return;
    }
    int64_t axis = tl_attr_integer(task, QUANT_AXIS);
    if (tiling->mode == QUANT_PER_CHANNEL && axis != -1 && axis != x->rank - 1) {
        TL_REPORT(audit, &tl_quant_axis_ignored,
                  "axis is {}, but this chip applies the scales along the last axis of x {}", axis,
                  x);
    }
    /* Only the tile that ends the tensor, and its like, can be narrow. */
    bool by_rows = tiling->blockAxis == QUANT_SPLIT_ROWS;
    int64_t width = last_piece(by_rows ? tiling->dim1 : tiling->blockTailFactor, tiling->baseLen);
    int64_t height = last_piece(by_rows ? tiling->blockTailFactor : tiling->dim0, tiling->baseN);
    if (width < TL_BLOCK_BYTES) {
        audit_narrow_tile(tiling, width, height, audit);
    }
}

/* The head kernels count a row's tiles in 31 bits, and no rule follows them past that. */
static bool outruns_tile_count(const quant_tiling *tiling) {
    int64_t columns =
        tiling->blockAxis == QUANT_HEAD_SPLIT_COLUMNS ? tiling->blockFactor : tiling->dim2;
    return tiling->mode == QUANT_PER_HEAD && tl_ceil_div(columns, INT32_MAX) > tiling->baseLen;
}

static bool reaches_kirin_reserve(const tl_task *task, const quant_tiling *tiling) {
    if (!tl_runs_on_kirin(task)) {
        return false;
    }
    tl_memory ub = {0};
    tl_quant_add_buffers(task, tiling, &ub);
    return ub.used > TL_KIRIN_UB_RESERVE_START;
}

void tl_quant_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit) {
    quant_info info = quant_info_of(&task->info);
    quant_tiling tiling = tl_quant_load(plan);
    if (tiling.mode == QUANT_NZ) {
        audit_nz(task, &tiling, audit);
        return;
    }
    audit->incomplete = outruns_tile_count(&tiling) || reaches_kirin_reserve(task, &tiling);
    if (!info.regbase) {
        audit_rows(task, &tiling, audit);
    }
    if (info.block_stores) {
        audit_block_stores(task, &tiling, audit);
    }
}
