/* The tiling keys and byte layouts of the two quantising operators. */
#include "quant.h"

typedef struct {
    uint32_t numRow, numCol, blockFactor, rowFactor, ubFactor;
    float epsilon, avgFactor;
    uint32_t hasZeroPoints1, hasBeta, divMode, hasScales2, hasZeroPoints2;
} static_fields;
TL_TILING(static_fields)

typedef struct {
    uint64_t useCore, numFirstDim, numLastDimAligned, numLastDim;
    uint64_t firstDimPerCoreTail, firstDimPerCore, firstDimPerLoop;
    uint64_t lastDimLoopNum, lastDimSliceLen, lastDimSliceLenTail;
    uint32_t smoothNum1, smoothNum2;
    float epsilon;
    int32_t outQuant1Flag, outQuant2Flag;
    float avgFactor;
    uint32_t betaFlag, padding;
} dynamic_fields;
TL_TILING(dynamic_fields)

/* clang-format off */
#define STATIC(name) TL_FIELD(static_fields, name)
static const tl_field STATIC_FIELDS[] = {
    STATIC(numRow), STATIC(numCol), STATIC(blockFactor), STATIC(rowFactor), STATIC(ubFactor),
    STATIC(epsilon), STATIC(avgFactor), STATIC(hasZeroPoints1), STATIC(hasBeta), STATIC(divMode),
    STATIC(hasScales2), STATIC(hasZeroPoints2),
};

#define DYNAMIC(name) TL_FIELD(dynamic_fields, name)
static const tl_field DYNAMIC_FIELDS[] = {
    DYNAMIC(useCore), DYNAMIC(numFirstDim), DYNAMIC(numLastDimAligned), DYNAMIC(numLastDim),
    DYNAMIC(firstDimPerCoreTail), DYNAMIC(firstDimPerCore), DYNAMIC(firstDimPerLoop),
    DYNAMIC(lastDimLoopNum), DYNAMIC(lastDimSliceLen), DYNAMIC(lastDimSliceLenTail),
    DYNAMIC(smoothNum1), DYNAMIC(smoothNum2), DYNAMIC(epsilon), DYNAMIC(outQuant1Flag),
    DYNAMIC(outQuant2Flag), DYNAMIC(avgFactor), DYNAMIC(betaFlag),
};
/* clang-format on */

static const tl_layout STATIC_LAYOUT = TL_LAYOUT(static_fields, STATIC_FIELDS);
static const tl_layout DYNAMIC_LAYOUT = TL_LAYOUT(dynamic_fields, DYNAMIC_FIELDS);

typedef struct {
    uint64_t key;
    norm_strategy strategy;
} key_row;

enum { KEY_COUNT = 3 };

static const key_row *keys_of(norm_kind kind) {
    static const key_row STATIC_KEYS[KEY_COUNT] = {
        {0, NORM_ROW_BY_ROW}, {1, NORM_SPLIT_ROW}, {3, NORM_ROW_PER_CORE}};
    static const key_row DYNAMIC_KEYS[KEY_COUNT] = {
        {1, NORM_MULTI_ROW}, {2, NORM_ROW_BY_ROW}, {3, NORM_SPLIT_ROW}};
    return kind == NORM_DYNAMIC_QUANT ? DYNAMIC_KEYS : STATIC_KEYS;
}

static const key_row *find_key(norm_kind kind, uint64_t key) {
    const key_row *keys = keys_of(kind);
    for (const key_row *row = keys; row < keys + KEY_COUNT; row++) {
        if (row->key == key) {
            return row;
        }
    }
    return NULL;
}

const tl_layout *tl_norm_quant_layout(const tl_op *op, const tl_compile_info *info, uint64_t key) {
    const key_row *row = find_key(norm_row_of(op)->kind, key);
    if (row == NULL || (norm_info_of(info).block_stores && row->strategy == NORM_ROW_PER_CORE)) {
        return NULL;
    }
    return quant_is_dynamic(op) ? &DYNAMIC_LAYOUT : &STATIC_LAYOUT;
}

static int64_t rows_of(const norm_tiling *tiling) {
    return tl_cut_length(tiling->cores, tiling->cores.count);
}

static void store_static(const tl_task *task, int64_t columns, const norm_tiling *tiling,
                         tl_plan *plan) {
    static_options with = static_options_of(task);
    static_fields fields = {
        .numRow = (uint32_t)rows_of(tiling),
        .numCol = (uint32_t)columns,
        .blockFactor = (uint32_t)tiling->cores.piece,
        .rowFactor = (uint32_t)tiling->pass_rows,
        .ubFactor = (uint32_t)tiling->buffer,
        .epsilon = norm_epsilon(task),
        .avgFactor = norm_mean_factor(columns),
        .hasZeroPoints1 = (uint32_t)with.zero_points1,
        .hasBeta = (uint32_t)with.beta,
        .divMode = (uint32_t)tl_attr_integer(task, STATIC_DIV_MODE),
        .hasScales2 = (uint32_t)with.scales2,
        .hasZeroPoints2 = (uint32_t)with.zero_points2,
    };
    tl_store_fields(plan, &STATIC_LAYOUT, &fields);
}

static void store_dynamic(const tl_task *task, int64_t columns, const norm_tiling *tiling,
                          tl_plan *plan) {
    const tl_value *mask = dynamic_mask(task);
    dynamic_fields fields = {
        .useCore = tiling->cores.count,
        .numFirstDim = rows_of(tiling),
        .numLastDimAligned = dynamic_row_length(task, columns),
        .numLastDim = columns,
        .firstDimPerCoreTail = tiling->cores.last,
        .firstDimPerCore = tiling->cores.piece,
        .firstDimPerLoop = tiling->pass_rows,
        .lastDimLoopNum = 1,
        .lastDimSliceLen = tiling->buffer,
        .smoothNum1 = quant_has(task, DYNAMIC_SMOOTH1),
        .smoothNum2 = quant_has(task, DYNAMIC_SMOOTH2),
        .epsilon = norm_epsilon(task),
        .outQuant1Flag = mask->count == 0 ? -1 : quant_is_on(task, 0),
        .outQuant2Flag = mask->count == 0 ? -1 : quant_is_on(task, 1),
        .avgFactor = norm_mean_factor(columns),
        .betaFlag = quant_has(task, DYNAMIC_BETA),
    };
    if (tiling->strategy == NORM_SPLIT_ROW) {
        tl_cut slices = tl_cut_by(columns, tiling->buffer);
        fields.lastDimLoopNum = slices.count - 1;
        fields.lastDimSliceLenTail = slices.last;
    }
    tl_store_fields(plan, &DYNAMIC_LAYOUT, &fields);
}

void tl_norm_quant_store(const tl_task *task, int64_t columns, const norm_tiling *tiling,
                         tl_plan *plan) {
    norm_kind kind = norm_row_of(task->request.op)->kind;
    const key_row *row = keys_of(kind);
    while (row->strategy != tiling->strategy) {
        row++;
    }
    plan->strategy = tl_norm_strategies[tiling->strategy];
    plan->tiling_key = row->key;
    plan->block_dim = tiling->cores.count;
    if (kind == NORM_DYNAMIC_QUANT) {
        store_dynamic(task, columns, tiling, plan);
    } else {
        store_static(task, columns, tiling, plan);
    }
}

norm_tiling tl_norm_quant_load(norm_kind kind, const tl_plan *plan) {
    const key_row *row = find_key(kind, plan->tiling_key);
    assert(row != NULL);
    if (kind == NORM_STATIC_QUANT) {
        static_fields fields = static_fields_of(plan);
        return (norm_tiling){row->strategy, tl_cut_by(fields.numRow, fields.blockFactor),
                             fields.rowFactor, fields.ubFactor};
    }
    dynamic_fields fields = dynamic_fields_of(plan);
    return (norm_tiling){row->strategy,
                         tl_cut_by((int64_t)fields.numFirstDim, (int64_t)fields.firstDimPerCore),
                         (int64_t)fields.firstDimPerLoop, (int64_t)fields.lastDimSliceLen};
}
