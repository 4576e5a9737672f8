/* The tiling keys and the two byte layouts. */
#include "quant.h"

typedef struct {
    uint32_t numCore;
    int32_t blockAxis, ubAxis;
    uint32_t padding;
    int64_t dim0, dim1, dim2, blockUnion, blockFactor, blockTailFactor, baseN, baseLen;
    int16_t hasOffset, sqrtMode, roundMode, reserve1;
    int64_t E, K, N, needCoreNum;
} classic_tiling;
TL_TILING(classic_tiling)

typedef struct {
    int64_t numCore, blockAxis, ubAxis;
    int64_t dim0, dim1, dim2, blockUnion, blockFactor, blockTailFactor, baseN, baseLen;
    int64_t hasZeroPoint;
    int64_t axis; /* belongs to another operator, and stays 0 */
    int64_t roundMode, sqrtMode;
} regbase_tiling;
TL_TILING(regbase_tiling)

/* The fields that both layouts have in the same order, and with the same type. */
#define VIEW_AND_TILE(EACH)                                                                        \
    EACH(dim0), EACH(dim1), EACH(dim2), EACH(blockUnion), EACH(blockFactor),                       \
        EACH(blockTailFactor), EACH(baseN), EACH(baseLen)

#define CLASSIC(name) TL_FIELD(classic_tiling, name)
static const tl_field CLASSIC_FIELDS[] = {
    CLASSIC(numCore),   CLASSIC(blockAxis), CLASSIC(ubAxis),    VIEW_AND_TILE(CLASSIC),
    CLASSIC(hasOffset), CLASSIC(sqrtMode),  CLASSIC(roundMode), CLASSIC(reserve1),
    CLASSIC(E),         CLASSIC(K),         CLASSIC(N),         CLASSIC(needCoreNum),
};
static const tl_layout CLASSIC_LAYOUT = TL_LAYOUT(classic_tiling, CLASSIC_FIELDS);

#define REGBASE(name) TL_FIELD(regbase_tiling, name)
static const tl_field REGBASE_FIELDS[] = {
    REGBASE(numCore),      REGBASE(blockAxis), REGBASE(ubAxis),    VIEW_AND_TILE(REGBASE),
    REGBASE(hasZeroPoint), REGBASE(axis),      REGBASE(roundMode), REGBASE(sqrtMode),
};
static const tl_layout REGBASE_LAYOUT = TL_LAYOUT(regbase_tiling, REGBASE_FIELDS);

/* A regbase key packs the kernel's compile-time choices into 2, 1, 3 and 1 bits. */
enum { KEY_OFFSET = 4, KEY_ROUND_MODE = 8, KEY_SQRT_MODE = 64, KEY_END = 128 };

/* Regbase numbers the first two modes the other way round. This maps in both directions. */
static const int SWAPPED_MODES[] = {1, 0, 2};

static int16_t round_mode_code(const tl_task *task) {
    tl_dtype dtype = task->request.outputs[0].dtype;
    bool ieee_like = dtype == TL_FLOAT8_E5M2 || dtype == TL_FLOAT8_E4M3FN;
    return (int16_t)(ieee_like ? QUANT_RINT : tl_attr_integer(task, QUANT_ROUND_MODE));
}

#define COPY(name) .name = from->name

static void store_classic(const tl_task *task, const quant_tiling *from, tl_plan *plan) {
    classic_tiling fields = {
        .numCore = (uint32_t)from->numCore,
        .blockAxis = (int32_t)from->blockAxis,
        .ubAxis = (int32_t)from->ubAxis,
        VIEW_AND_TILE(COPY),
        COPY(E),
        COPY(K),
        COPY(N),
        COPY(needCoreNum),
    };
    if (from->mode != QUANT_NZ) {
        fields.hasOffset = quant_has_offset(task);
        fields.sqrtMode = (int16_t)tl_attr_integer(task, QUANT_SQRT_MODE);
        fields.roundMode = round_mode_code(task);
    }
    plan->tiling_key = from->mode;
    tl_store_fields(plan, &CLASSIC_LAYOUT, &fields);
}

static void store_regbase(const tl_task *task, const quant_tiling *from, tl_plan *plan) {
    regbase_tiling fields = {
        COPY(numCore),
        COPY(blockAxis),
        COPY(ubAxis),
        VIEW_AND_TILE(COPY),
        .hasZeroPoint = quant_has_offset(task),
        .roundMode = round_mode_code(task),
        .sqrtMode = tl_attr_integer(task, QUANT_SQRT_MODE),
    };
    plan->tiling_key = SWAPPED_MODES[from->mode] + KEY_OFFSET * fields.hasZeroPoint +
                       KEY_ROUND_MODE * fields.roundMode + KEY_SQRT_MODE * fields.sqrtMode;
    tl_store_fields(plan, &REGBASE_LAYOUT, &fields);
}

void tl_quant_store(const tl_task *task, const quant_tiling *tiling, tl_plan *plan) {
    if (quant_info_of(&task->info).regbase) {
        store_regbase(task, tiling, plan);
    } else {
        store_classic(task, tiling, plan);
    }
}

quant_tiling tl_quant_load(const tl_plan *plan) {
    if (plan->layout == &REGBASE_LAYOUT) {
        regbase_tiling fields = regbase_tiling_of(plan);
        const regbase_tiling *from = &fields;
        return (quant_tiling){.mode = SWAPPED_MODES[plan->tiling_key % KEY_OFFSET],
                              COPY(numCore),
                              COPY(blockAxis),
                              COPY(ubAxis),
                              VIEW_AND_TILE(COPY)};
    }
    classic_tiling fields = classic_tiling_of(plan);
    const classic_tiling *from = &fields;
    return (quant_tiling){.mode = (quant_mode)plan->tiling_key,
                          COPY(numCore),
                          COPY(blockAxis),
                          COPY(ubAxis),
                          VIEW_AND_TILE(COPY),
                          COPY(E),
                          COPY(K),
                          COPY(N),
                          COPY(needCoreNum)};
}

const tl_layout *tl_quant_layout(const tl_op *op, const tl_compile_info *info, uint64_t key) {
    (void)op;
    if (!quant_info_of(info).regbase) {
        return key <= QUANT_NZ ? &CLASSIC_LAYOUT : NULL;
    }
    bool exists = key < KEY_END && key % KEY_OFFSET < TL_COUNT(SWAPPED_MODES) &&
                  key % KEY_SQRT_MODE / KEY_ROUND_MODE <= QUANT_HYBRID;
    return exists ? &REGBASE_LAYOUT : NULL;
}
