/* Where the kernels go wrong. Every rule comes from reading them; none was seen on a device. */
#include "dynquant.h"

enum {
    LARGEST_AUDITED_UB = 262144,
    /* From two whole steps past one instruction's reach, a second instruction folds the rest. */
    SHORTEST_MISFOLDED_ROW = DYNQUANT_LONGEST_VECTOR + 2 * TL_VECTOR_FLOATS,
    LONGEST_STRIDED_ROW = 1 << 20, /* a batch's rows are at most 65536 blocks apart */
};

static const char SPLIT_THE_CALL[] =
    "Split the call, so that each part of x has under 2^32 elements";

TL_DEFINE_FINDING(
    dynquant, elements_uncovered, TL_ELEMENTS_UNCOVERED_TITLE,
    "Split the call, so that each part of x has under 2^32 elements; for a smaller x, "
    "plan with a smaller ub_size");
TL_DEFINE_FINDING(
    dynquant, out_of_bounds, TL_OUT_OF_BOUNDS_TITLE,
    "Skip the launch when x has no rows, give group_index the shape [groups], and keep x "
    "under 2^32 elements");
TL_DEFINE_FINDING(dynquant, parameters_ignored, TL_PARAMETERS_IGNORED_TITLE,
                  "Multiply x by smooth_scales beforehand, and leave that input out");
TL_DEFINE_FINDING(dynquant, ub_overflow, TL_UB_OVERFLOW_TITLE,
                  "Run on a chip with more UB: this kernel does not adapt to a small one");
TL_DEFINE_FINDING(
    dynquant, wrong_scale, "Part of a row is left out of its maximum",
    "The policy \"repair\" splits the row instead; on Ascend310P, send rows of over 2^20 "
    "elements one at a time");

/* Beyond these limits, more of the kernels' narrow counters wrap than the rules follow. */
static bool is_within_reach(const tl_task *task, const dynquant_kernel *kernel) {
    const int64_t most_elements = INT64_C(1) << 32;
    const dynquant_matrix *matrix = &kernel->matrix;
    dynquant_share first = tl_dynquant_share(kernel, 0);
    dynquant_share last = tl_dynquant_share(kernel, kernel->tiling.coreNum - 1);
    const tl_tensor *smooth = &task->request.inputs[DYNQUANT_SMOOTH];
    return matrix->info.ub_size <= LARGEST_AUDITED_UB && matrix->rows <= INT32_MAX &&
           tl_max(first.rows.count, last.rows.count) * first.columns.count <= most_elements &&
           (!matrix->smooths || tl_element_count(smooth) <= most_elements);
}

static void audit_no_rows(const dynquant_kernel *kernel, tl_audit *audit) {
    if (kernel->strategy == DYNQUANT_SINGLE_BUFFER || kernel->strategy == DYNQUANT_DOUBLE_BUFFER ||
        kernel->strategy == DYNQUANT_GROUPED) {
        TL_REPORT(audit, &tl_division_by_zero,
                  "x has no rows, yet one core is launched, and it divides by a pass of 0 rows");
    } else if (kernel->strategy == DYNQUANT_SPLIT_ROW) {
        TL_REPORT(audit, &tl_dynquant_out_of_bounds,
                  "x has no rows, yet the kernel fetches a first chunk of {} elements",
                  kernel->tiling.innerLoopEle);
        tl_advise(audit, TL_SKIP_EMPTY_ADVICE);
    }
}

static void audit_groups(const tl_task *task, const dynquant_kernel *kernel, tl_audit *audit) {
    const tl_tensor *index = &task->request.inputs[DYNQUANT_GROUP_INDEX];
    bool fails_earlier = kernel->strategy == DYNQUANT_GROUPED && kernel->matrix.rows == 0;
    if (kernel->matrix.groups > 0 && tl_element_count(index) == 0 && !fails_earlier) {
        TL_REPORT(audit, &tl_dynquant_out_of_bounds,
                  "group_index {} has no elements, yet the kernel reads {} from it", index,
                  tl_show_count(kernel->matrix.groups, "total"));
        tl_advise(audit, "Give group_index the shape [groups]");
    }
}

static void audit_vector_steps(const dynquant_kernel *kernel, tl_audit *audit) {
    const dynquant_matrix *matrix = &kernel->matrix;
    if (matrix->asymmetric) {
        return; /* those kernels use other instructions, which have neither fault */
    }
    bool double_buffer = kernel->strategy == DYNQUANT_DOUBLE_BUFFER;
    bool folds_in_steps = !double_buffer || matrix->bfloat16 || matrix->smooths;
    if (folds_in_steps && matrix->columns >= SHORTEST_MISFOLDED_ROW) {
        tl_range missed = {tl_round_down(matrix->columns, TL_VECTOR_FLOATS) - TL_VECTOR_FLOATS,
                           TL_VECTOR_FLOATS};
        TL_REPORT(audit, &tl_dynquant_wrong_scale,
                  "the kernel leaves elements {} of each row of {} out of its maximum, so a "
                  "largest value there is clipped and scale is too small (seen by running the "
                  "kernel's source on a CPU; not confirmed on a device)",
                  missed, matrix->columns);
    }
    if (double_buffer && matrix->columns > DYNQUANT_LONGEST_VECTOR) {
        TL_REPORT(audit, &tl_dynquant_elements_uncovered,
                  "scaling a row of {} takes {} vector steps, but the kernel can count only 255, "
                  "so part of y is never computed",
                  matrix->columns, tl_ceil_div(matrix->columns, TL_VECTOR_FLOATS));
    }
}

static void audit_scale_stores(const dynquant_kernel *kernel, tl_audit *audit) {
    int64_t scales = tl_dynquant_scales_held(kernel);
    if (4 * scales > UINT16_MAX) {
        TL_REPORT(audit, &tl_dynquant_elements_uncovered,
                  "a core stores {} scales at once, but the kernel counts their {} bytes in 16 "
                  "bits, so part of scale is never written",
                  scales, 4 * scales);
    }
}

static void audit_ub(const dynquant_kernel *kernel, tl_audit *audit) {
    tl_memory ub = {0};
    tl_dynquant_add_buffers(kernel, &ub);
    if (ub.used > kernel->matrix.info.ub_size) {
        TL_REPORT(audit, &tl_dynquant_ub_overflow, "the kernel allocates {} bytes, but UB has {}",
                  ub.used, kernel->matrix.info.ub_size);
    }
}

/*
 * A core starts after the head cores' elements and the tail cores' before it. These kernels work
 * out each of the two in 32 bits; this is the larger, for the last core that has rows.
 */
static int64_t largest_offset(const dynquant_kernel *kernel) {
    const dynquant_matrix *matrix = &kernel->matrix;
    if (kernel->strategy == DYNQUANT_REGBASE_SHARED_ROW) {
        return (matrix->rows - 1) * matrix->columns;
    }
    int64_t last = kernel->tiling.coreNum - 1;
    if (tl_dynquant_share(kernel, last).rows.count == 0) {
        last = kernel->rows.long_runs - 1;
    }
    int64_t heads = tl_min(kernel->rows.long_runs, last);
    return tl_max(heads * kernel->rows.longer, (last - heads) * kernel->rows.shorter) *
           matrix->columns;
}

static void audit_offsets(const dynquant_kernel *kernel, tl_audit *audit) {
    int64_t offset = largest_offset(kernel);
    if (offset <= UINT32_MAX) {
        return;
    }
    TL_REPORT(audit, &tl_dynquant_elements_uncovered,
              "a core skips {} elements of x, which the kernel works out in 32 bits, so some rows "
              "are never quantised",
              offset);
    tl_advise(audit, SPLIT_THE_CALL);
    if (kernel->strategy == DYNQUANT_REGBASE_SHARED_ROW && kernel->matrix.smooths) {
        TL_REPORT(audit, &tl_dynquant_out_of_bounds,
                  "the last row starts at element {}, which wraps at 32 bits, so the kernel reads "
                  "before the start of smooth_scales",
                  offset);
        tl_advise(audit, SPLIT_THE_CALL);
    }
}

static void audit_batch_stride(const dynquant_matrix *matrix, tl_audit *audit) {
    if (matrix->columns > LONGEST_STRIDED_ROW && matrix->rows >= 2) {
        TL_REPORT(audit, &tl_dynquant_wrong_scale,
                  "the gap between rows of {} elements does not fit its 16 bits, so rows after the "
                  "first of a batch get another row's data or maximum",
                  matrix->columns);
        tl_advise(audit, "Send one row at a time");
    }
}

static void audit_smoothing(const tl_task *task, const dynquant_matrix *matrix, tl_audit *audit) {
    if (matrix->info.batch && matrix->smooths) {
        TL_REPORT(
            audit, &tl_dynquant_parameters_ignored,
            "this chip's kernel never reads smooth_scales {}, so y and scale are those of the "
            "unsmoothed x",
            &task->request.inputs[DYNQUANT_SMOOTH]);
    }
}

static void audit_strategy(const dynquant_kernel *kernel, tl_audit *audit) {
    switch (kernel->strategy) {
    case DYNQUANT_SINGLE_BUFFER:
    case DYNQUANT_DOUBLE_BUFFER:
        audit_vector_steps(kernel, audit);
        break;
    case DYNQUANT_SPLIT_ROW:
    case DYNQUANT_GROUPED_SPLIT_ROW:
        audit_scale_stores(kernel, audit);
        break;
    case DYNQUANT_BATCH_SPLIT_ROW:
        audit_batch_stride(&kernel->matrix, audit);
        audit_ub(kernel, audit);
        break;
    case DYNQUANT_FIXED_WIDTH:
    case DYNQUANT_GROUPED:
        audit_ub(kernel, audit); /* the others are planned to fit */
        break;
    default:
        break;
    }
}

void tl_dynquant_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit) {
    dynquant_kernel kernel = tl_dynquant_load(task, plan);
    if (kernel.strategy == DYNQUANT_EMPTY) {
        return;
    }
    audit->incomplete = !is_within_reach(task, &kernel);
    audit_groups(task, &kernel, audit);
    if (kernel.matrix.rows == 0) {
        audit_no_rows(&kernel, audit);
        return;
    }
    audit_smoothing(task, &kernel.matrix, audit);
    audit_strategy(&kernel, audit);
    if (kernel.matrix.info.regbase || kernel.matrix.info.batch) {
        audit_offsets(&kernel, audit);
    }
}
