/* What each core does with a plan, and the buffers that it does it in. */
#include "reduction.h"

/* What the kernel makes of the key and the fields. */
typedef struct {
    tl_reduce_kernel kernel;
    int64_t dims[TL_REDUCE_MAX_AXES];
    int64_t kept_step, reduced_step, kept_pieces, reduced_pieces, outputs;
    tl_cut kept_shares, reduced_shares;
} schedule;

static schedule schedule_of(const tl_plan *plan) {
    reduce_tiling tiling = reduce_tiling_of(plan);
    schedule run = {.kept_step = (int64_t)tiling.ubFactorA,
                    .reduced_step = (int64_t)tiling.ubFactorR,
                    .kept_pieces = (int64_t)tiling.factorATotalCnt,
                    .reduced_pieces = (int64_t)tiling.factorRTotalCnt,
                    .outputs = (int64_t)tiling.outSize};
    tl_read_reduce_key(plan->tiling_key, &run.kernel);
    memcpy(run.dims, tiling.shape, sizeof run.dims);
    run.kept_shares = tl_cut_by(run.kept_pieces, (int64_t)tiling.factorACntPerCore);
    run.reduced_shares = tl_cut_by(run.reduced_pieces, (int64_t)tiling.factorRCntPerCore);
    return run;
}

/* The second stage deals y out afresh, by cache lines, as if all the chip's cores had started. */
static void work_in_two_stages(const tl_task *task, const schedule *run, int64_t core,
                               tl_core_work *work, tl_text *part) {
    tl_reduce_call call = tl_reduction_call(task);
    int64_t group = run->reduced_shares.count;
    assert(group > 1);
    int64_t chunk = TL_REDUCE_LINE_BYTES / call.working_bytes;
    int64_t share = chunk * tl_ceil_div(tl_ceil_div(run->outputs, chunk), call.cores);
    tl_range pieces = tl_cut_range(run->reduced_shares, core % group);
    work->elements = tl_max(0, tl_min(share, run->outputs - core * share));
    work->passes = pieces.count + tl_ceil_div(work->elements, chunk);
    tl_name_range(part, "reduced piece", pieces);
    TL_PRINT(part, " of kept piece {}", core / group);
    if (work->elements > 0) {
        tl_name_range(part, ", then element", (tl_range){core * share, work->elements});
    }
}

void tl_reduction_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                       tl_text *part) {
    schedule run = schedule_of(plan);
    if (run.kernel.two_stages) {
        work_in_two_stages(task, &run, core, work, part);
        return;
    }
    int axis = run.kernel.kept_axis;
    tl_range pieces = tl_cut_range(run.kept_shares, core);
    tl_range elements = tl_elements_of_tiles(
        tl_cut_by(run.dims[axis], run.kept_step),
        tl_alternate_product(run.dims, axis + 2, run.kernel.last_axis), pieces);
    work->elements = elements.count;
    work->passes = pieces.count * run.reduced_pieces;
    tl_name_range(part, "element", elements);
    tl_name_range(part, ", in kept piece", pieces);
}

static void describe_strategy(const schedule *run, tl_text *summary) {
    tl_reduce_kernel kernel = run->kernel;
    if (kernel.last_axis == 0) {
        TL_PRINT(summary, "No dim longer than 1 is reduced, so x is copied in {} of up to {}.",
                 tl_show_count(run->kept_pieces, "piece"),
                 tl_show_count(run->kept_step, "element"));
        return;
    }
    TL_PRINT(
        summary,
        "The dims of x merge into {}, kept and reduced in turn. The kept axes are cut into {}, "
        "by steps of {} along axis {}. ",
        tl_show_list(run->dims, kernel.last_axis + 1), tl_show_count(run->kept_pieces, "piece"),
        run->kept_step, kernel.kept_axis);
    if (kernel.reduced_axis == TL_REDUCE_NO_AXIS) {
        TL_PRINT(summary, "Whole reductions fit the unified buffer (UB), so each takes one pass.");
        return;
    }
    TL_PRINT(summary,
             "Whole reductions do not fit the unified buffer (UB), so each takes {}, by steps of "
             "{} along axis {}.",
             tl_show_count(run->reduced_pieces, "pass"), run->reduced_step, kernel.reduced_axis);
    if (kernel.two_stages) {
        TL_PRINT(summary,
                 " The kept pieces are too few for the chip, so {} cores split each one's passes, "
                 "{} in all. A second stage combines their results, and the figures that follow "
                 "count only the cores that write y in it.",
                 run->reduced_shares.count, run->reduced_shares.count * run->kept_pieces);
    }
}

void tl_reduction_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                          tl_text *summary) {
    reduce_tiling tiling = reduce_tiling_of(plan);
    tl_reduce_call call = tl_reduction_call(task);
    int64_t input_bytes = (int64_t)tiling.basicBlock;
    bool is_widened = call.working_bytes > call.bytes;
    tl_memory *ub = tl_add_ub(task, explanation);
    tl_add_buffer(ub, "input", is_widened ? 2 : 4, input_bytes);
    tl_add_buffer(ub, "widened input", is_widened ? 2 : 0, 2 * input_bytes);
    tl_add_buffer(ub, "results", call.result_buffers, (int64_t)tiling.resultBlock);
    tl_add_buffer(ub, "partial results", 1, TL_REDUCE_PARTIAL_BYTES);
    schedule run = schedule_of(plan);
    describe_strategy(&run, summary);
}
