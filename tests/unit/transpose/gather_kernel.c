/* Key 10006. */
#include "kernels.h"

/* The loops of a gather tile's load, or of its store. */
typedef struct {
    int run_start;
    int64_t strides[3]; /* of the places before the run, from the run outwards */
} gather_side;

typedef struct {
    int rank, grid_rank;
    int64_t steps[TL_MAX_RANK], from[TL_MAX_RANK], to[TL_MAX_RANK];
    int64_t extents[TL_MAX_RANK], ub_perm[TL_MAX_RANK];
    struct {
        int64_t grid_axis, place, extent;
    } edges[2];
    gather_side load, store;
} gather_plan;

static gather_plan read_gather(const tl_plan *plan) {
    gather_plan gather = {
        .rank = (int)field(plan, "ubAxesCnt"),
        .grid_rank = (int)field(plan, "blkAxesCnt"),
        .edges = {{field(plan, "blkInUbCutPos"), field(plan, "inUbInCutPos"),
                   field(plan, "inUbCutAxisSize") % field(plan, "inUbCutAxisFactor")},
                  {field(plan, "blkOutUbCutPos"), field(plan, "inUbOutCutPos"),
                   field(plan, "outUbCutAxisSize") % field(plan, "outUbCutAxisFactor")}},
        .load = {(int)field(plan, "inUbInCutPos"),
                 {field(plan, "axis0InSrcStride"), field(plan, "axis1InSrcStride"),
                  field(plan, "axis2InSrcStride")}},
        .store = {(int)field(plan, "outUbOutCutPos"),
                  {field(plan, "axis0OutDstStride"), field(plan, "axis1OutDstStride"),
                   field(plan, "axis2OutDstStride")}},
    };
    for (int i = 0; i < gather.grid_rank; i++) {
        gather.steps[i] = field_at(plan, "blkAxes", i);
        gather.from[i] = field_at(plan, "blkAxesInAOffset", i);
        gather.to[i] = field_at(plan, "blkAxesOutAOffset", i);
    }
    for (int i = 0; i < gather.rank; i++) {
        gather.extents[i] = field_at(plan, "inUbAxes", i);
        gather.ub_perm[i] = field_at(plan, "ubPerm", i);
    }
    return gather;
}

static int64_t side_stride(const gather_side *side, const int64_t *extents, int rank,
                           int64_t place) {
    return place >= side->run_start ? tl_product(extents, (int)place + 1, rank)
                                    : side->strides[side->run_start - 1 - place];
}

static moved_box place_gather_tile(const gather_plan *gather, int64_t element_bytes, int64_t tile) {
    moved_box box = {0};
    int rank = gather->rank;
    int64_t loaded[TL_MAX_RANK];
    memcpy(loaded, gather->extents, sizeof loaded);
    for (int i = gather->grid_rank - 1; i >= 0; i--) {
        int64_t step = tile % gather->steps[i];
        tile /= gather->steps[i];
        box.from += step * gather->from[i];
        box.to += step * gather->to[i];
        for (int edge = 0; edge < 2; edge++) {
            if (gather->edges[edge].grid_axis == i && step == gather->steps[i] - 1) {
                loaded[gather->edges[edge].place] = gather->edges[edge].extent;
            }
        }
    }
    int64_t stored[TL_MAX_RANK] = {0};
    for (int i = 0; i < rank; i++) {
        stored[i] = loaded[gather->ub_perm[i]];
    }
    for (int i = 0; i < rank; i++) {
        add_loop(&box, stored[i], side_stride(&gather->load, loaded, rank, gather->ub_perm[i]),
                 side_stride(&gather->store, stored, rank, i));
    }
    int slab = (int)tl_max(gather->load.run_start - 1, 0);
    int row = gather->store.run_start;
    box.fill = tl_max(tl_product(loaded, 0, slab) *
                          tl_whole_blocks(element_bytes * tl_product(loaded, slab, rank)),
                      tl_product(stored, 0, row) *
                          tl_whole_blocks(element_bytes * tl_product(stored, row, rank)));
    return box;
}

kernel_buffers run_gather_kernel(const kernel_launch *launch) {
    const tl_plan *plan = launch->plan;
    gather_plan gather = read_gather(plan);
    int64_t share = field(plan, "blkFactor");
    int64_t tiles = (field(plan, "usedCoreCnt") - 1) * share + field(plan, "blkTailFactor");
    for (int64_t tile = 0; tile < tiles; tile++) {
        moved_box box = place_gather_tile(&gather, launch->element_bytes, tile);
        box.core = tile / share;
        launch->move(launch->context, &box);
    }
    return (kernel_buffers){4, tl_whole_blocks(field(plan, "dataTensorSize")),
                            tl_whole_blocks(field(plan, "indexTensorSize")), 0};
}
