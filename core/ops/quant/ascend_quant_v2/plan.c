/* The planner: first the view, then the split among the cores, then the tile. */
#include "quant.h"

enum { UB_MARGIN = 2048 };

/* What a tile costs in UB. One output element counts as a byte, also for int4. */
typedef struct {
    int64_t room;
    int64_t line;       /* elements in a cache line */
    int64_t per_column; /* bytes paid once: the parameters and the widened row */
    int64_t per_element;
    int64_t widest; /* the widest tile of one row, in whole lines */
} tile_budget;

static tile_budget budget_for(const tl_task *task, const quant_info *info, quant_mode mode) {
    int64_t bytes = tl_element_bytes(&task->request.inputs[QUANT_X]);
    int64_t parameters = mode == QUANT_PER_TENSOR ? 0 : 1 + quant_has_offset(task);
    tile_budget budget = {.room = info->ub_size - UB_MARGIN, .line = info->line_bytes / bytes};
    if (info->regbase) { /* double-buffered, and widens in registers */
        budget.per_column = 2 * bytes * parameters;
        budget.per_element = 2 * (bytes + 1);
    } else {
        int64_t widened = bytes == 2 ? 4 : 0;
        budget.per_column = (bytes + widened) * parameters + widened;
        budget.per_element = bytes + 1;
    }
    budget.widest =
        tl_round_down(budget.room / (budget.per_column + budget.per_element), budget.line);
    return budget;
}

static quant_tiling view_of(const tl_task *task) {
    const tl_tensor *x = &task->request.inputs[QUANT_X];
    if (x->format == TL_FRACTAL_NZ) {
        return (quant_tiling){
            .mode = QUANT_NZ, .E = x->shape[0], .K = x->shape[1], .N = x->shape[2]};
    }
    if (tl_element_count(&task->request.inputs[QUANT_SCALE]) == 1) {
        return (quant_tiling){
            .mode = QUANT_PER_TENSOR, .dim0 = 1, .dim1 = tl_element_count(x), .dim2 = 1};
    }
    int axis = quant_axis(task);
    int64_t inner = tl_product(x->shape, axis + 1, x->rank);
    return (quant_tiling){.mode = inner == 1 ? QUANT_PER_CHANNEL : QUANT_PER_HEAD,
                          .dim0 = tl_product(x->shape, 0, axis),
                          .dim1 = quant_dim(x, axis),
                          .dim2 = inner};
}

/* One way to share out the view: `teams` teams of cores each cut an axis of `length` alike. */
typedef struct {
    int64_t block_axis;
    bool teamed; /* false: all the cores are one team */
    int64_t teams;
    int64_t length;
    int64_t unit;  /* elements of the axis that stay together */
    int64_t units; /* in the axis */
} core_split;

static int64_t team_size(const core_split *split, int64_t cores) {
    if (split->teams == 0 || split->teams > cores) {
        return 0;
    }
    return tl_cut_among(split->units, cores / split->teams).count;
}

/* Takes the split that keeps most cores busy; on a tie, the earliest. */
static void split_among_cores(const core_split *splits, int count, int64_t cores,
                              quant_tiling *tiling) {
    const core_split *best = splits;
    int64_t team = team_size(best, cores);
    for (const core_split *split = splits + 1; split < splits + count; split++) {
        int64_t size = team_size(split, cores);
        if (split->teams * size > best->teams * team) {
            best = split;
            team = size;
        }
    }
    tiling->numCore = best->teams * team;
    tiling->blockAxis = best->block_axis;
    tiling->blockUnion = best->teamed ? team : 1;
    tiling->blockFactor = best->unit * tl_ceil_div(best->units, best->teamed ? team : cores);
    /* The vendor takes a tail of 0 for a full one, which only an empty tensor can have. */
    int64_t tail = best->length - tiling->blockFactor * (team - 1);
    tiling->blockTailFactor = tail == 0 ? tiling->blockFactor : tail;
}

static void split_matrix(const quant_info *info, const tile_budget *budget, quant_tiling *tiling) {
    int64_t rows = tiling->dim0;
    int64_t columns = tiling->dim1;
    int64_t lines = tl_ceil_div(columns, budget->line);
    /* Where only whole blocks are stored, narrow rows go out in groups of at least a block. */
    bool grouped = info->block_stores && columns < TL_BLOCK_BYTES;
    int64_t group = grouped ? tl_ceil_div(TL_BLOCK_BYTES, tl_max(columns, 1)) : 1;
    int64_t groups = grouped ? tl_max(tl_ceil_div(rows, group), 1) : rows;
    const core_split splits[] = {
        {QUANT_SPLIT_ROWS, false, 1, rows, group, groups},
        {QUANT_SPLIT_COLUMNS, false, 1, columns, budget->line, lines},
        {QUANT_DOUBLE_CUT, true, groups, columns, budget->line, lines},
    };
    if (!info->regbase) {
        split_among_cores(splits, 3, info->cores, tiling);
    } else if (tiling->mode == QUANT_PER_CHANNEL) {
        split_among_cores(splits, 2, info->cores, tiling);
    } else {
        split_among_cores(&splits[1], 1, info->cores, tiling);
    }
}

static void set_tile(quant_tiling *tiling, int64_t ub_axis, int64_t rows, int64_t columns) {
    tiling->ubAxis = ub_axis;
    tiling->baseN = rows;
    tiling->baseLen = columns;
}

static void tile_matrix(const quant_info *info, const tile_budget *budget, quant_tiling *tiling) {
    bool by_rows = tiling->blockAxis == QUANT_SPLIT_ROWS;
    int64_t width = by_rows ? tl_round_up(tiling->dim1, budget->line) : tiling->blockFactor;
    int64_t height = by_rows ? tiling->blockFactor : tiling->dim0;
    bool single_row = tiling->blockAxis == QUANT_DOUBLE_CUT ||
                      (info->regbase && tiling->mode == QUANT_PER_TENSOR);
    if (single_row || 2 * width > budget->widest) {
        set_tile(tiling, 1, 1, tl_min(width, budget->widest));
    } else if (width > 0) {
        int64_t fit = (budget->room - budget->per_column * width) / (budget->per_element * width);
        set_tile(tiling, 0, tl_min(height, fit), width);
    }
}

static void split_heads(const quant_info *info, const tile_budget *budget, quant_tiling *tiling) {
    int64_t slices = tiling->dim0;
    int64_t rows = tiling->dim1;
    int64_t columns = tiling->dim2;
    const core_split splits[] = {
        {QUANT_HEAD_SPLIT_SLICES, false, 1, slices, 1, slices},
        {QUANT_HEAD_SPLIT_ROWS, true, slices, rows, 1, rows},
        {QUANT_HEAD_SPLIT_COLUMNS, true, slices * rows, columns, budget->line,
         tl_ceil_div(columns, budget->line)},
    };
    split_among_cores(splits, TL_COUNT(splits), info->cores, tiling);
}

/* A head tile holds no more elements than the widest row would, whatever its height. */
static void tile_heads(const tile_budget *budget, quant_tiling *tiling) {
    int64_t most = budget->widest;
    int64_t width = tl_round_up(tiling->dim2, budget->line);
    bool by_slices = tiling->blockAxis == QUANT_HEAD_SPLIT_SLICES;
    if (tiling->blockAxis == QUANT_HEAD_SPLIT_COLUMNS) {
        set_tile(tiling, 2, 1, tl_min(tiling->blockFactor, most));
    } else if (by_slices && tiling->dim1 * width <= most) {
        set_tile(tiling, 0, tiling->dim1, width);
    } else if (width > most) {
        set_tile(tiling, 2, 1, most);
    } else if (width == 0) {
        set_tile(tiling, 1, 1, 1);
    } else {
        set_tile(tiling, 1, by_slices ? most / width : tl_min(tiling->blockFactor, most / width),
                 width);
    }
}

static const char *strategy_of(const quant_info *info, const quant_tiling *tiling) {
    static const char *const NAMES[][2] = {
        [QUANT_PER_CHANNEL] = {"per_channel", "regbase_per_channel"},
        [QUANT_PER_TENSOR] = {"per_tensor", "regbase_per_tensor"},
        [QUANT_PER_HEAD] = {"per_head", "regbase_per_head"},
        [QUANT_NZ] = {"nz", NULL},
    };
    return tiling->blockAxis == QUANT_DOUBLE_CUT ? "double_cut"
                                                 : NAMES[tiling->mode][info->regbase];
}

bool tl_quant_plan(const tl_task *task, tl_plan *plan, tl_problem *problem) {
    (void)problem;
    quant_info info = quant_info_of(&task->info);
    quant_tiling tiling = view_of(task);
    tile_budget budget = budget_for(task, &info, tiling.mode);
    if (tiling.mode == QUANT_NZ) {
        tiling.needCoreNum = tl_min(tiling.K / QUANT_NZ_ROWS, info.cores);
    } else if (tiling.mode == QUANT_PER_HEAD) {
        split_heads(&info, &budget, &tiling);
        tile_heads(&budget, &tiling);
    } else {
        split_matrix(&info, &budget, &tiling);
        tile_matrix(&info, &budget, &tiling);
    }
    plan->strategy = strategy_of(&info, &tiling);
    plan->block_dim = info.cores; /* all are launched, even where fewer have work */
    tl_add_workspace(plan, TL_SYSTEM_WORKSPACE);
    tl_quant_store(task, &tiling, plan);
    return true;
}
