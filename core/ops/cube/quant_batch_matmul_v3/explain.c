/* What the kernel does with a plan: each core's tiles, and the buffers. */
#include "qbmm.h"

/* The elements of a region's first `tiles` tiles. */
static int64_t elements_before(const qbmm_grid *region, qbmm_order order, int64_t tiles) {
    qbmm_size area = region->area;
    qbmm_size tile = region->tile;
    int64_t line_length = region->count.n;
    if (order == QBMM_COLUMN_ORDER) {
        area = (qbmm_size){area.n, area.m};
        tile = (qbmm_size){tile.n, tile.m};
        line_length = region->count.m;
    }
    assert(line_length > 0);
    int64_t done = tl_min(tiles / line_length * tile.m, area.m);
    return done * area.n + tl_min(tile.m, area.m - done) * (tiles % line_length) * tile.n;
}

/* The tiles that are left over go to the cores from `turn` on, round the end to core 0. */
static tl_range run_of_core(int64_t tiles, int64_t cores, int64_t turn, int64_t core) {
    int64_t spare = tiles % cores;
    int64_t wrapped = tl_max(turn + spare - cores, 0);
    int64_t spare_before = tl_min(core, wrapped) + tl_min(tl_max(core - turn, 0), spare);
    bool gets_spare = core < wrapped || (core >= turn && core < turn + spare);
    return (tl_range){core * (tiles / cores) + spare_before, tiles / cores + gets_spare};
}

static void name_part(const qbmm_regions *regions, tl_range run, int64_t passes, tl_text *part) {
    int64_t count = (int64_t)regions->mTileCntL2 * regions->nTileCntL2;
    if (count == 1) {
        tl_name_range(part, "tile", run);
        TL_PRINT(part, ", counted {}",
                 regions->calOrder == QBMM_COLUMN_ORDER ? "down the columns" : "along the rows");
    } else if (passes > 0) {
        TL_PRINT(part, "{} from {} regions", tl_show_count(passes, "tile"), count);
    }
}

/* One core's way through the regions. */
typedef struct {
    qbmm_size tile;
    qbmm_order order;
    int64_t cores, core, turn;
    tl_range run; /* in the latest region */
    tl_core_work *work;
} walk;

static void take_region(walk *way, qbmm_size area) {
    qbmm_grid region = qbmm_grid_of(area, way->tile, way->cores);
    tl_range run = way->run = run_of_core(region.tiles, way->cores, way->turn, way->core);
    if (run.count > 0) {
        way->work->passes += run.count;
        way->work->elements += elements_before(&region, way->order, run.first + run.count) -
                               elements_before(&region, way->order, run.first);
    }
    way->turn = (way->turn + region.tiles) % way->cores;
}

/* Since spare tiles go round, regions of whole tiles give each core as much as their union would.
 */
static void take_full_widths(walk *way, int64_t height, tl_cut across) {
    int64_t regions = across.count - 1;
    int64_t at_once = height % way->tile.m == 0 ? regions : 1;
    for (int64_t taken = 0; taken < regions; taken += at_once) {
        take_region(way, (qbmm_size){height, at_once * across.piece});
    }
}

void tl_qbmm_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                  tl_text *part) {
    (void)task;
    qbmm_tiling tiling = qbmm_tiling_of(plan);
    const qbmm_regions *regions = &tiling.tileL2cacheTiling;
    walk way = {.tile = {tiling.matmulTiling.baseM, tiling.matmulTiling.baseN},
                .order = (qbmm_order)regions->calOrder,
                .cores = plan->block_dim,
                .core = core,
                .work = work};
    tl_cut down = tl_cut_by(tiling.matmulTiling.M, regions->mTileBlock * way.tile.m);
    tl_cut across = tl_cut_by(tiling.matmulTiling.N, regions->nTileBlock * way.tile.n);
    for (int64_t row = 0; row < down.count; row++) {
        int64_t height = tl_cut_range(down, row).count;
        if (row % 2 == 0) {
            take_full_widths(&way, height, across);
            take_region(&way, (qbmm_size){height, across.last});
        } else {
            take_region(&way, (qbmm_size){height, across.last});
            take_full_widths(&way, height, across);
        }
    }
    name_part(regions, way.run, work->passes, part);
}

static void add_cube_memories(const tl_task *task, const qbmm_job *job, const tl_cube_tiling *cube,
                              tl_explanation *explanation) {
    tl_cube_tile tile = {cube->baseM, cube->baseN, cube->baseK, cube->dbL0C};
    tl_memory *l1 = tl_add_cube_memories(task, QBMM_L1_BYTES, tile, explanation);
    tl_add_buffer(l1, "x1", cube->depthA1, tile.height * tile.depth_bytes);
    tl_add_buffer(l1, "x2", cube->depthB1, tile.width * tile.depth_bytes);
    tl_add_buffer(l1, "bias", job->early_bias ? tile.l0c_copies : 0, 4 * tile.width);
    tl_add_buffer(l1, "scale", job->uses_vectors ? 0 : tile.l0c_copies, 8 * tile.width);
}

static void add_ub_buffers(const qbmm_job *job, const qbmm_params *params, tl_memory *ub) {
    int64_t width = params->ubCalcN;
    int64_t elements = params->ubCalcM * width;
    bool late_bias = job->late_bias_bytes > 0;
    tl_add_buffer(ub, "sums", 2, 4 * elements);
    tl_add_buffer(ub, "y", 2, 2 * elements);
    tl_add_buffer(ub, "scratch", 1, params->needUbBuffer);
    tl_add_buffer(ub, "scale", job->per_channel ? 2 : 0, job->scale_bytes * width);
    tl_add_buffer(ub, "y as float32", job->per_token || late_bias, 4 * elements);
    if (job->per_token) {
        tl_add_buffer(ub, "pertoken_scale", 2, tl_whole_blocks(INT64_C(4) * params->ubCalcM));
        tl_add_buffer(ub, "pertoken_scale, broadcast", 1, 4 * elements);
    }
    tl_add_buffer(ub, "bias", 2, job->late_bias_bytes * width);
    tl_add_buffer(ub, "bias as float32", late_bias, 4 * width);
}

static void describe_scaling(const qbmm_job *job, const tl_plan *plan, int64_t rows,
                             tl_text *summary) {
    if (!job->uses_vectors) {
        TL_PRINT(summary, " The cube cores finish y themselves, since it is not bfloat16 and "
                          "there is no pertoken_scale.");
        return;
    }
    TL_PRINT(summary, " Since {}, the vector cores apply the scales, {} at a time.",
             job->per_token ? "there is a pertoken_scale" : "y is bfloat16",
             tl_show_count(rows, "row"));
    if (plan->tiling_key & QBMM_KEY_TWO_VECTORS) {
        TL_PRINT(summary, " K is so short that each cube core needs two of them.");
    }
}

void tl_qbmm_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                     tl_text *summary) {
    static const char *const AIMS[] = {
        [QBMM_FOR_DECODE] = "that hold all of its few rows",
        [QBMM_TO_OCCUPY_CORES] = "chosen to occupy the cores, as y is small",
        [QBMM_TO_LOAD_LEAST] = "chosen to load x1 and x2 few times",
    };
    qbmm_job job = tl_qbmm_job(task);
    qbmm_tiling tiling = qbmm_tiling_of(plan);
    const qbmm_regions *regions = &tiling.tileL2cacheTiling;
    TL_PRINT(summary, "y is cut into tiles of {} by {} {}, and each is summed over all of K.",
             tiling.matmulTiling.baseM, tiling.matmulTiling.baseN, AIMS[tl_qbmm_aim(&job)]);
    if (regions->mTileCntL2 > 1 || regions->nTileCntL2 > 1) {
        TL_PRINT(summary, " To stay within the L2 cache, the cores take it in {} by {} regions.",
                 regions->mTileCntL2, regions->nTileCntL2);
    }
    describe_scaling(&job, plan, tiling.params.ubCalcM, summary);
    add_cube_memories(task, &job, &tiling.matmulTiling, explanation);
    if (job.uses_vectors) {
        tl_memory *ub = tl_add_ub(task, explanation);
        add_ub_buffers(&job, &tiling.params, ub);
        tl_allow_ub_reserve(ub, QBMM_UB_RESERVE, summary);
    }
}
