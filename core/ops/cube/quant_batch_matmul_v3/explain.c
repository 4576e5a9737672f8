/* What the kernel does with a plan: each core's tiles, and the buffers. */
#include "qbmm.h"

/* A region's tiles as they are numbered: line after line, whether those are rows or columns. */
static tl_grid lines_of(qbmm_size area, qbmm_size tile, qbmm_order order) {
    tl_cut down = tl_cut_by(area.m, tile.m);
    tl_cut across = tl_cut_by(area.n, tile.n);
    return order == QBMM_COLUMN_ORDER ? (tl_grid){across, down} : (tl_grid){down, across};
}

/* The elements by which a run of tiles falls short of whole ones. */
static int64_t missing_from(const tl_grid *lines, tl_range run) {
    int64_t length = lines->columns.count;
    int64_t end = run.first + run.count;
    int64_t last_line = tl_block_count(lines) - length;
    int64_t reach = run.first % length + run.count;
    tl_hand hand = {.blocks = run.count,
                    .on_right = reach < length ? 0 : reach / length,
                    .at_bottom = tl_max(end - tl_max(run.first, last_line), 0),
                    .in_corner = end == last_line + length};
    return run.count * lines->rows.piece * lines->columns.piece - tl_elements_in(lines, hand);
}

/* Those of `runs` that are longer go to the cores from `turn` on, round the end to core 0. */
static tl_range run_of_core(tl_deal runs, int64_t turn, tl_seat seat) {
    int64_t spare = runs.long_runs;
    int64_t wrapped = tl_max(turn + spare - seat.cores, 0);
    int64_t spare_before = tl_min(seat.core, wrapped) + tl_min(tl_max(seat.core - turn, 0), spare);
    bool gets_spare = seat.core < wrapped || (seat.core >= turn && seat.core < turn + spare);
    return (tl_range){seat.core * runs.shorter + spare_before, runs.shorter + gets_spare};
}

typedef struct {
    qbmm_size tile;
    qbmm_order order;
    tl_seat seat;
} walk;

/*
 * What is missing from the core's tiles in `count` regions of one area.
 * `first` tiles come before the first region, and `step` more before each next.
 */
static int64_t shortfall(const walk *way, qbmm_size area, int64_t first, int64_t step,
                         int64_t count) {
    if (area.m % way->tile.m == 0 && area.n % way->tile.n == 0) {
        return 0;
    }
    int64_t cores = way->seat.cores;
    tl_grid lines = lines_of(area, way->tile, way->order);
    tl_deal runs = tl_deal_among(tl_block_count(&lines), cores);
    /* A region's spare tiles start at the turn where the last one's stopped, and turns repeat. */
    tl_deal repeats = tl_deal_among(count, cores);
    int64_t distinct = tl_min(count, cores);
    int64_t core = way->seat.core;
    int64_t ahead = (core + cores - first % cores) % cores; /* of the turn */
    int64_t busy = tl_min(tl_block_count(&lines), cores);
    int64_t stride = step % cores;
    int64_t missing = 0;
    for (int64_t i = 0; i < distinct; i++) {
        if (ahead < busy) {
            tl_range run = run_of_core(runs, core - ahead + (ahead > core ? cores : 0), way->seat);
            missing += tl_deal_range(repeats, i).count * missing_from(&lines, run);
        }
        ahead += ahead < stride ? cores - stride : -stride;
    }
    return missing;
}

/* Tiles are cut short in the last region of each row of regions, and in all of the last row. */
static int64_t shortfall_at_edges(const walk *way, tl_cut down, tl_cut across) {
    int64_t region_width = across.piece / way->tile.n;
    int64_t last_width = tl_ceil_div(across.last, way->tile.n);
    int64_t before_last = (across.count - 1) * region_width;
    int64_t height = down.piece / way->tile.m;
    int64_t row_tiles = height * (before_last + last_width);
    int64_t rows = down.count - 1;
    /* Odd rows go backwards, so they start on the right. */
    qbmm_size right = {down.piece, across.last};
    int64_t on_right = shortfall(way, right, height * before_last, 2 * row_tiles, (rows + 1) / 2) +
                       shortfall(way, right, row_tiles, 2 * row_tiles, rows / 2);

    int64_t last_height = tl_ceil_div(down.last, way->tile.m);
    int64_t corner = rows * row_tiles + (rows % 2 == 0 ? last_height * before_last : 0);
    int64_t others = rows * row_tiles + (rows % 2 == 0 ? 0 : last_height * last_width);
    return on_right + shortfall(way, (qbmm_size){down.last, across.last}, corner, 0, 1) +
           shortfall(way, (qbmm_size){down.last, across.piece}, others, last_height * region_width,
                     across.count - 1);
}

static void name_part(const qbmm_regions *regions, tl_range run, tl_text *part) {
    int64_t count = (int64_t)regions->mTileCntL2 * regions->nTileCntL2;
    if (count == 1) {
        tl_name_range(part, "tile", run);
        TL_PRINT(part, ", counted {}",
                 regions->calOrder == QBMM_COLUMN_ORDER ? "down the columns" : "along the rows");
    } else {
        TL_PRINT(part, "{} from {} regions", tl_show_count(run.count, "tile"), count);
    }
}

void tl_qbmm_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                  tl_text *part) {
    (void)task;
    qbmm_tiling tiling = qbmm_tiling_of(plan);
    const tl_cube_tiling *cube = &tiling.matmulTiling;
    const qbmm_regions *regions = &tiling.tileL2cacheTiling;
    walk way = {{cube->baseM, cube->baseN}, (qbmm_order)regions->calOrder, {core, plan->block_dim}};
    qbmm_grid all = qbmm_grid_of((qbmm_size){cube->M, cube->N}, way.tile, plan->block_dim);
    /* Since spare tiles go round, a core has as many tiles as it would in a single region. */
    tl_range run = tl_deal_range(tl_deal_among(all.tiles, plan->block_dim), core);
    work->passes = run.count;
    work->elements = run.count * way.tile.m * way.tile.n -
                     shortfall_at_edges(&way, tl_cut_by(cube->M, regions->mTileBlock * way.tile.m),
                                        tl_cut_by(cube->N, regions->nTileBlock * way.tile.n));
    name_part(regions, run, part);
}

static void add_cube_memories(const tl_task *task, const qbmm_gemm *gemm,
                              const tl_cube_tiling *cube, tl_explanation *explanation) {
    tl_cube_tile tile = {cube->baseM, cube->baseN, cube->baseK, cube->dbL0C};
    tl_memory *l1 = tl_add_cube_memories(task, QBMM_L1_BYTES, tile, explanation);
    tl_add_buffer(l1, "x1", cube->depthA1, tile.height * tile.depth_bytes);
    tl_add_buffer(l1, "x2", cube->depthB1, tile.width * tile.depth_bytes);
    tl_add_buffer(l1, "bias", gemm->early_bias ? tile.l0c_copies : 0, 4 * tile.width);
    tl_add_buffer(l1, "scale", gemm->uses_vectors ? 0 : tile.l0c_copies, 8 * tile.width);
}

static void add_ub_buffers(const qbmm_gemm *gemm, const qbmm_params *params, tl_memory *ub) {
    int64_t width = params->ubCalcN;
    int64_t elements = params->ubCalcM * width;
    bool late_bias = gemm->late_bias_bytes > 0;
    tl_add_buffer(ub, "sums", 2, 4 * elements);
    tl_add_buffer(ub, "y", 2, 2 * elements);
    tl_add_buffer(ub, "scratch", 1, params->needUbBuffer);
    tl_add_buffer(ub, "scale", gemm->per_channel ? 2 : 0, gemm->scale_bytes * width);
    tl_add_buffer(ub, "y as float32", gemm->per_token || late_bias, 4 * elements);
    if (gemm->per_token) {
        tl_add_buffer(ub, "pertoken_scale", 2, tl_whole_blocks(INT64_C(4) * params->ubCalcM));
        tl_add_buffer(ub, "pertoken_scale, broadcast", 1, 4 * elements);
    }
    tl_add_buffer(ub, "bias", 2, gemm->late_bias_bytes * width);
    tl_add_buffer(ub, "bias as float32", late_bias, 4 * width);
}

static void describe_scaling(const qbmm_gemm *gemm, const tl_plan *plan, int64_t rows,
                             tl_text *summary) {
    if (!gemm->uses_vectors) {
        TL_PRINT(summary, " The cube cores finish y themselves, since it is not bfloat16 and "
                          "there is no pertoken_scale.");
        return;
    }
    TL_PRINT(summary, " Since {}, the vector cores apply the scales, {} at a time.",
             gemm->per_token ? "there is a pertoken_scale" : "y is bfloat16",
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
    qbmm_gemm gemm = tl_qbmm_gemm(task);
    qbmm_tiling tiling = qbmm_tiling_of(plan);
    const qbmm_regions *regions = &tiling.tileL2cacheTiling;
    TL_PRINT(summary, "y is cut into tiles of {} by {} {}, and each is summed over all of K.",
             tiling.matmulTiling.baseM, tiling.matmulTiling.baseN, AIMS[tl_qbmm_aim(&gemm)]);
    if (regions->mTileCntL2 > 1 || regions->nTileCntL2 > 1) {
        TL_PRINT(summary, " To stay within the L2 cache, the cores take it in {} by {} regions.",
                 regions->mTileCntL2, regions->nTileCntL2);
    }
    describe_scaling(&gemm, plan, tiling.params.ubCalcM, summary);
    add_cube_memories(task, &gemm, &tiling.matmulTiling, explanation);
    if (gemm.uses_vectors) {
        tl_memory *ub = tl_add_ub(task, explanation);
        add_ub_buffers(&gemm, &tiling.params, ub);
        tl_allow_ub_reserve(ub, QBMM_UB_RESERVE, summary);
    }
}
