/* What the kernels of vconv and vconv_021 do with a plan. */
#include "squares.h"

/* These kernels run vector code, which needs the reserve past ub_size for itself. */
static void audit_buffers(const tl_task *task, const squares_walk *walk, tl_audit *audit) {
    int64_t ub_size = transpose_info_of(&task->info).ub_size;
    int64_t rounded = tl_whole_blocks(walk->buffer_bytes);
    if (SQUARE_BUFFERS * rounded > ub_size) {
        TL_REPORT(audit, &tl_transpose_ub_overflow,
                  "{} buffers of {} bytes, each rounded up to {}, take {} bytes; UB has {}",
                  SQUARE_BUFFERS, walk->buffer_bytes, rounded, SQUARE_BUFFERS * rounded, ub_size);
    }
}

void tl_squares_audit(const tl_task *task, const squares_walk *walk, tl_audit *audit) {
    audit_buffers(task, walk, audit);
    if (walk->repeats > UINT8_MAX) {
        TL_REPORT(audit, &tl_transpose_repeat_overflow,
                  "a tile of {} by {} needs {} repeats of one instruction, but the count ends at "
                  "{}, so the rest is never transposed",
                  walk->tile_rows, walk->tile_columns, walk->repeats, UINT8_MAX);
    }
    if (walk->passes > walk->pass_limit) {
        TL_REPORT(audit, &tl_transpose_tile_number_overflow,
                  "a core makes {} passes over a matrix, but its 32-bit counter ends at {}",
                  walk->passes, walk->pass_limit);
    }
    int64_t element_bytes = transpose_element_bytes(task);
    tl_transpose_audit_stride("load", element_bytes * walk->lengths[SQUARES_COLUMNS], audit);
    tl_transpose_audit_stride("store", element_bytes * walk->lengths[SQUARES_ROWS], audit);
}

void tl_squares_explain(const tl_task *task, const squares_walk *walk, tl_memory *ub,
                        tl_text *summary) {
    static const char *const NAMES[] = {"matrices", "rows", "columns"};
    int64_t fill = squares_fill_bytes(task, walk);
    int64_t bytes = tl_max(tl_whole_blocks(walk->buffer_bytes), fill);
    tl_add_buffer(ub, "input", SQUARE_BUFFERS / 2, bytes);
    tl_add_buffer(ub, "output", SQUARE_BUFFERS / 2, bytes);
    TL_PRINT(summary,
             " The cores share the {} {}, up to {} each, and work through the {} in rectangles "
             "that are transposed in the unified buffer (UB). The largest is {} by {} with its "
             "padding, and fills {} bytes of a buffer of {}, as UB holds four.",
             walk->lengths[walk->shared], NAMES[walk->shared],
             tl_min(walk->share, walk->lengths[walk->shared]), NAMES[walk->cut], walk->tile_rows,
             walk->tile_columns, fill, walk->buffer_bytes);
}

void tl_squares_work(const squares_walk *walk, int64_t core, tl_core_work *work, tl_text *part) {
    tl_cut shares = tl_cut_by(walk->lengths[walk->shared], walk->share);
    tl_range own[SQUARES_AXES];
    work->elements = 1;
    for (squares_axis axis = SQUARES_MATRICES; axis < SQUARES_AXES; axis++) {
        own[axis] =
            axis == walk->shared ? tl_cut_range(shares, core) : (tl_range){0, walk->lengths[axis]};
        work->elements *= own[axis].count;
    }
    work->passes = own[SQUARES_MATRICES].count *
                   (core == shares.count - 1 ? walk->last_core_passes : walk->passes);
    if (walk->lengths[SQUARES_MATRICES] > 1) {
        tl_range matrices = own[SQUARES_MATRICES];
        TL_PRINT(part, "{} {}, ", matrices.count == 1 ? "matrix" : "matrices", matrices);
    }
    tl_name_range(part, "row", own[SQUARES_ROWS]);
    tl_name_range(part, ", column", own[SQUARES_COLUMNS]);
}
