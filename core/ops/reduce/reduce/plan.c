/* Asks the planner, and writes its plan into the vendor's struct. */
#include "reduction.h"

#define FIELD(name) TL_FIELD(reduce_tiling, name)
#define ARRAY(name) TL_ARRAY_FIELD(reduce_tiling, name)
static const tl_field FIELDS[] = {
    FIELD(factorACntPerCore), FIELD(factorATotalCnt), FIELD(ubFactorA),  FIELD(factorRCntPerCore),
    FIELD(factorRTotalCnt),   FIELD(ubFactorR),       FIELD(groupR),     FIELD(outSize),
    FIELD(basicBlock),        FIELD(resultBlock),     FIELD(coreNum),    FIELD(realCoreNum),
    FIELD(useNddma),          FIELD(meanVar),         ARRAY(shape),      ARRAY(stride),
    ARRAY(dstStride),         ARRAY(sliceNum),        ARRAY(sliceShape), ARRAY(sliceStride)};
static const tl_layout LAYOUT = TL_LAYOUT(reduce_tiling, FIELDS);

const tl_layout *tl_reduction_layout(const tl_op *op, const tl_compile_info *info, uint64_t key) {
    (void)op, (void)info;
    tl_reduce_kernel kernel;
    return tl_read_reduce_key(key, &kernel) ? &LAYOUT : NULL;
}

static const char *strategy_of(const tl_reduce_plan *tiles) {
    if (tiles->axes.last == 0) {
        return "copy";
    }
    if (tiles->reduced.axis == TL_REDUCE_NO_AXIS) {
        return "whole";
    }
    return tiles->reduced_shares.count == 1 ? "looped" : "two_stage";
}

/* The slices describe a strided view. A contiguous tensor is one slice along each axis. */
static void fill_axes(const tl_reduce_axes *axes, reduce_tiling *tiling) {
    int64_t inputs = 1;
    int64_t outputs = 1;
    for (int axis = axes->last; axis >= 0; axis--) {
        int64_t dim = axes->dims[axis];
        tiling->shape[axis] = tiling->sliceShape[axis] = (uint64_t)dim;
        tiling->stride[axis] = inputs;
        tiling->dstStride[axis] = outputs;
        tiling->sliceNum[axis] = 1;
        tiling->sliceStride[axis] = (uint64_t)tiling->stride[tl_max(axis, axes->filler)];
        inputs *= dim;
        outputs *= tl_is_kept_axis(axis) ? dim : 1;
    }
    tiling->outSize = (uint64_t)outputs;
    tiling->meanVar = (float)(1 / (double)tl_alternate_product(axes->dims, 1, axes->last));
}

bool tl_reduction_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    tl_reduce_call call = tl_reduction_call(task);
    tl_reduce_plan tiles;
    if (!tl_plan_reduce(&call, &tiles)) {
        return TL_REFUSE(problem, &tl_no_valid_tile, tl_at_key("platform", "ub_size"),
                         "ub_size is {}, which leaves input buffers of {} bytes, too few for the "
                         "vendor's smallest tile of x {}; it needs a larger ub_size, such as the "
                         "chip's own",
                         call.ub_size, tiles.input_bytes, &task->request.inputs[REDUCE_X]);
    }
    int64_t group = tiles.reduced_shares.count;
    plan->strategy = strategy_of(&tiles);
    plan->tiling_key = tiles.key;
    plan->block_dim = tiles.kept_shares.count * group;
    reduce_tiling tiling = {
        .factorACntPerCore = (uint64_t)tiles.kept_shares.piece,
        .factorATotalCnt = (uint64_t)tiles.kept_pieces,
        .ubFactorA = (uint64_t)tiles.kept.step,
        .factorRCntPerCore = (uint64_t)tiles.reduced_shares.piece,
        .factorRTotalCnt = (uint64_t)tiles.reduced_pieces,
        .ubFactorR = (uint64_t)tiles.reduced.step,
        .groupR = (uint64_t)group,
        .basicBlock = (uint64_t)tiles.input_bytes,
        .resultBlock = (uint64_t)tiles.result_bytes,
        .coreNum = (int32_t)call.cores,
        .realCoreNum = (int32_t)plan->block_dim,
        .useNddma = tiles.packs_rows,
    };
    fill_axes(&tiles.axes, &tiling);
    tl_store_fields(plan, &LAYOUT, &tiling);

    /* Between two stages the cores wait for each other, and each has room for a partial y. */
    int64_t partial_y = group == 1 ? 0 : (int64_t)tiling.outSize * call.working_bytes;
    plan->schedule_mode = group > 1;
    tl_add_workspace(plan, TL_SYSTEM_WORKSPACE +
                               call.cores * tl_round_up(partial_y, TL_REDUCE_LINE_BYTES));
    return true;
}
