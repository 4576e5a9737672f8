/* What each core does with a plan, and the buffers that it does it in. */
#include "quant.h"

enum { NZ_TILE = QUANT_NZ_ROWS * QUANT_NZ_COLUMNS };

/* A core's part of the view. Outside head mode there is one slice. */
typedef struct {
    tl_range slices, rows, columns;
} share;

static share share_of(const quant_tiling *tiling, int64_t core) {
    bool per_head = tiling->mode == QUANT_PER_HEAD;
    bool teamed = per_head ? tiling->blockAxis != QUANT_HEAD_SPLIT_SLICES
                           : tiling->blockAxis == QUANT_DOUBLE_CUT;
    tl_cut cut = {tiling->blockFactor, teamed ? tiling->blockUnion : tiling->numCore,
                  tiling->blockTailFactor};
    tl_range run = tl_cut_range(cut, core % cut.count);
    int64_t team = core / cut.count;
    if (!per_head) {
        tl_range rows = teamed ? (tl_range){team, 1} : (tl_range){0, tiling->dim0};
        return tiling->blockAxis == QUANT_SPLIT_ROWS ? (share){{0, 1}, run, {0, tiling->dim1}}
                                                     : (share){{0, 1}, rows, run};
    }
    switch (tiling->blockAxis) {
    case QUANT_HEAD_SPLIT_SLICES:
        return (share){run, {0, tiling->dim1}, {0, tiling->dim2}};
    case QUANT_HEAD_SPLIT_ROWS:
        return (share){{team, 1}, run, {0, tiling->dim2}};
    default:
        return (share){{team / tiling->dim1, 1}, {team % tiling->dim1, 1}, run};
    }
}

static void nz_work(const quant_tiling *tiling, int64_t core, tl_core_work *work, tl_text *part) {
    int64_t bands = tl_ceil_div(tiling->K / QUANT_NZ_ROWS - core, tiling->needCoreNum);
    work->passes = bands * (tiling->E * tiling->N / QUANT_NZ_COLUMNS);
    work->elements = work->passes * NZ_TILE;
    if (work->passes > 0) {
        TL_PRINT(part, "{} of 16 rows, from band {} in steps of {}", tl_show_count(bands, "band"),
                 core, tiling->needCoreNum);
    }
}

static int64_t working_cores(const tl_task *task, const quant_tiling *tiling) {
    if (tl_element_count(&task->request.inputs[QUANT_X]) == 0) {
        return 0;
    }
    return tiling->mode == QUANT_NZ ? tiling->needCoreNum : tiling->numCore;
}

void tl_quant_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                   tl_text *part) {
    quant_tiling tiling = tl_quant_load(plan);
    if (core >= working_cores(task, &tiling)) {
        return;
    }
    if (tiling.mode == QUANT_NZ) {
        nz_work(&tiling, core, work, part);
        return;
    }
    share own = share_of(&tiling, core);
    work->elements = own.slices.count * own.rows.count * own.columns.count;
    work->passes = own.slices.count * tl_ceil_div(own.rows.count, tiling.baseN) *
                   tl_ceil_div(own.columns.count, tiling.baseLen);
    if (tiling.mode == QUANT_PER_TENSOR) {
        tl_name_range(part, "element", own.columns);
        return;
    }
    if (tiling.mode != QUANT_PER_CHANNEL) {
        tl_name_range(part, "slice", own.slices);
        TL_PRINT(part, ", ");
    }
    tl_name_range(part, "row", own.rows);
    tl_name_range(part, ", column", own.columns);
}

/* The bytes of scale, and again of offset: as loaded, and widened to float32. */
typedef struct {
    int64_t loaded, widened;
} parameter_bytes;

static parameter_bytes parameter_for(const quant_info *info, const quant_tiling *tiling,
                                     int64_t bytes) {
    bool widens = !info->regbase && bytes == 2;
    int64_t rows = tiling->baseN;
    int64_t columns = tiling->baseLen;
    switch (tiling->mode) {
    case QUANT_PER_TENSOR:
        return (parameter_bytes){info->regbase || widens ? TL_BLOCK_BYTES : 0, 0};
    case QUANT_PER_CHANNEL:
        return (parameter_bytes){bytes * columns, widens ? 4 * columns : 0};
    default:
        return info->regbase ? (parameter_bytes){bytes * rows * columns, 0}
                             : (parameter_bytes){bytes * rows, 4 * rows};
    }
}

static void add_tile_buffers(const tl_task *task, const quant_info *info,
                             const quant_tiling *tiling, tl_memory *ub) {
    int64_t bytes = tl_element_bytes(&task->request.inputs[QUANT_X]);
    int64_t tile = tiling->baseN * tiling->baseLen;
    bool per_head = tiling->mode == QUANT_PER_HEAD;
    int64_t copies = info->regbase && !per_head ? 2 : 1;
    int64_t offset_copies = quant_has_offset(task) ? copies : 0;
    bool has_scratch = !info->regbase && (bytes == 2 || per_head);
    parameter_bytes parameter = parameter_for(info, tiling, bytes);

    tl_add_buffer(ub, "input", copies, tl_whole_blocks(bytes * tile));
    tl_add_buffer(ub, "output", copies, tl_whole_blocks(tile));
    tl_add_buffer(ub, "scratch", has_scratch, tl_whole_blocks(4 * tiling->baseLen));
    tl_add_buffer(ub, "scale", copies, tl_whole_blocks(parameter.loaded));
    tl_add_buffer(ub, "scale as float32", copies, tl_whole_blocks(parameter.widened));
    tl_add_buffer(ub, "offset", offset_copies, tl_whole_blocks(parameter.loaded));
    tl_add_buffer(ub, "offset as float32", offset_copies, tl_whole_blocks(parameter.widened));
    tl_add_buffer(ub, "store staging", info->block_stores, TL_BLOCK_BYTES);
}

void tl_quant_add_buffers(const tl_task *task, const quant_tiling *tiling, tl_memory *ub) {
    if (working_cores(task, tiling) == 0) {
        return;
    }
    if (tiling->mode == QUANT_NZ) {
        /* The kernel declares far more, but touches only this. */
        tl_add_buffer(ub, "tile", 1, NZ_TILE * (int64_t)sizeof(float));
        return;
    }
    quant_info info = quant_info_of(&task->info);
    add_tile_buffers(task, &info, tiling, ub);
}

static void describe_view(const quant_tiling *tiling, tl_text *summary) {
    static const char *const HEAD_SPLITS[] = {"whole slices", "the rows of each slice",
                                              "the columns of each row"};
    if (tiling->mode == QUANT_PER_TENSOR) {
        TL_PRINT(summary, "There is one scale, so the cores share x as a flat run of {}.",
                 tl_show_count(tiling->dim1, "element"));
        return;
    }
    const char *shared = tiling->blockAxis == QUANT_SPLIT_ROWS ? "whole rows" : "the columns";
    if (tiling->mode == QUANT_PER_HEAD) {
        shared = HEAD_SPLITS[tiling->blockAxis];
        TL_PRINT(summary, "There is a scale for each row, so x is seen as {} of {} by {}.",
                 tl_show_count(tiling->dim0, "slice"), tl_show_count(tiling->dim1, "row"),
                 tl_show_count(tiling->dim2, "column"));
    } else {
        shared = tiling->blockAxis == QUANT_DOUBLE_CUT ? "both rows and columns" : shared;
        TL_PRINT(summary, "There is a scale for each column, so x is seen as {} by {}.",
                 tl_show_count(tiling->dim0, "row"), tl_show_count(tiling->dim1, "column"));
    }
    TL_PRINT(summary, " The cores share {}, the split that keeps most of them busy.", shared);
}

void tl_quant_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                      tl_text *summary) {
    quant_tiling tiling = tl_quant_load(plan);
    tl_quant_add_buffers(task, &tiling, tl_add_ub(task, explanation));
    if (tiling.mode == QUANT_NZ) {
        TL_PRINT(summary,
                 "x is FRACTAL_NZ, so the kernel repacks it into int4, one tile of 16 rows "
                 "by 64 columns a pass. The cores take the bands of 16 rows in turn. "
                 "The kernel reads neither scale nor offset, so x must be scaled already.");
        return;
    }
    describe_view(&tiling, summary);
    if (working_cores(task, &tiling) == 0) {
        return;
    }
    TL_PRINT(summary, " A pass through the unified buffer (UB) takes up to ");
    if (tiling.mode == QUANT_PER_TENSOR) {
        TL_PRINT(summary, "{}.", tl_show_count(tiling.baseLen, "element"));
    } else {
        TL_PRINT(summary, "{} by {}.", tl_show_count(tiling.baseN, "row"),
                 tl_show_count(tiling.baseLen, "column"));
    }
}
