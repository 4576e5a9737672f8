/* The strategies' names and tiling keys, and the byte layouts. */
#include "dynquant.h"

const char *const tl_dynquant_strategies[] = {
    [DYNQUANT_FIXED_WIDTH] = "fixed_width",
    [DYNQUANT_MULTI_ROW] = "multi_row",
    [DYNQUANT_SINGLE_BUFFER] = "single_buffer",
    [DYNQUANT_DOUBLE_BUFFER] = "double_buffer",
    [DYNQUANT_SPLIT_ROW] = "split_row",
    [DYNQUANT_GROUPED] = "grouped",
    [DYNQUANT_GROUPED_SPLIT_ROW] = "grouped_split_row",
    [DYNQUANT_EMPTY] = "empty",
    [DYNQUANT_REGBASE_FULL_ROW] = "regbase_full_row",
    [DYNQUANT_REGBASE_GROUPED] = "regbase_grouped",
    [DYNQUANT_REGBASE_SHARED_ROW] = "regbase_shared_row",
    [DYNQUANT_REGBASE_SPLIT_ROW] = "regbase_split_row",
    [DYNQUANT_REGBASE_GROUPED_SPLIT_ROW] = "regbase_grouped_split_row",
    [DYNQUANT_BATCH_EVEN] = "batch_even",
    [DYNQUANT_BATCH_RAGGED] = "batch_ragged",
    [DYNQUANT_BATCH_SPLIT_ROW] = "batch_split_row",
    [DYNQUANT_STRATEGY_COUNT] = NULL,
};

/* What a kernel may be compiled for, beside its strategy. */
enum { BFLOAT16 = 1, SMOOTHS = 2, TWO_COPIES = 4 };

typedef struct {
    uint64_t key; /* NO_KEY ends a table */
    dynquant_strategy strategy;
    unsigned traits; /* a plan takes the first row of its strategy whose traits it has */
} key_row;

#define NO_KEY UINT64_MAX

static const key_row CLASSIC_KEYS[] = {
    {10, DYNQUANT_MULTI_ROW, 0},
    {100, DYNQUANT_FIXED_WIDTH, 0},
    {0, DYNQUANT_SINGLE_BUFFER, BFLOAT16},
    {1, DYNQUANT_SINGLE_BUFFER, 0},
    {2, DYNQUANT_DOUBLE_BUFFER, BFLOAT16},
    {3, DYNQUANT_DOUBLE_BUFFER, 0},
    {6, DYNQUANT_SPLIT_ROW, 0},
    {7, DYNQUANT_GROUPED, 0},
    {8, DYNQUANT_GROUPED_SPLIT_ROW, 0},
    {.key = NO_KEY},
};

static const key_row REGBASE_KEYS[] = {
    {97, DYNQUANT_REGBASE_FULL_ROW, SMOOTHS | TWO_COPIES},
    {96, DYNQUANT_REGBASE_FULL_ROW, SMOOTHS},
    {65, DYNQUANT_REGBASE_FULL_ROW, TWO_COPIES},
    {64, DYNQUANT_REGBASE_FULL_ROW, 0},
    {99, DYNQUANT_REGBASE_SPLIT_ROW, SMOOTHS | TWO_COPIES},
    {67, DYNQUANT_REGBASE_SPLIT_ROW, TWO_COPIES},
    {121, DYNQUANT_REGBASE_SHARED_ROW, SMOOTHS | TWO_COPIES},
    {89, DYNQUANT_REGBASE_SHARED_ROW, TWO_COPIES},
    {101, DYNQUANT_REGBASE_GROUPED, SMOOTHS | TWO_COPIES},
    {100, DYNQUANT_REGBASE_GROUPED, SMOOTHS},
    {103, DYNQUANT_REGBASE_GROUPED_SPLIT_ROW, SMOOTHS | TWO_COPIES},
    {12, DYNQUANT_EMPTY, 0},
    {.key = NO_KEY},
};

static const key_row BATCH_KEYS[] = {
    {10100, DYNQUANT_BATCH_EVEN, 0},
    {11000, DYNQUANT_BATCH_RAGGED, 0},
    {11001, DYNQUANT_BATCH_SPLIT_ROW, 0},
    {.key = NO_KEY},
};

static const key_row *keys_of(const dynquant_info *info) {
    if (info->batch) {
        return BATCH_KEYS;
    }
    return info->regbase ? REGBASE_KEYS : CLASSIC_KEYS;
}

/* The regbase keys above are the symmetric kernels'. Their asymmetric twins lack this bit. */
static uint64_t asymmetric_key(const dynquant_info *info, const key_row *row) {
    const uint64_t symmetric_bit = 64;
    return info->regbase ? row->key & ~symmetric_bit : row->key;
}

static const key_row *find_key(const tl_op *op, const dynquant_info *info, uint64_t key) {
    bool v2 = dynquant_is_v2(op);
    for (const key_row *row = keys_of(info); row->key != NO_KEY; row++) {
        if (row->key == key || (v2 && asymmetric_key(info, row) == key)) {
            bool fast =
                row->strategy == DYNQUANT_FIXED_WIDTH || row->strategy == DYNQUANT_MULTI_ROW;
            return v2 && fast ? NULL : row;
        }
    }
    return NULL;
}

typedef struct {
    dynquant_tiling head;
    /* These belong to another operator that shares the struct, and stay 0. */
    int64_t totalBatchLen, mLen, mBlockSize, mTailBlockSize, mBlockNum;
    int64_t nLen, nBlockSize, nTailBlockSize, nBlockNum, nBaseSize, nBaseLoopNum;
    int64_t blockPerHead, blockPerTail, totalBlockNum;
    int64_t batchBlockSize, batchTailBlockSize, batchBlockNum;
    /* Regbase only. */
    float dstTypeMax;
    uint32_t padding;
} tiling_data;

/* Unless it is given another, the vendor writes the largest hifloat8, for every dst_type. */
static float largest_quantised(const dynquant_matrix *matrix) {
    return matrix->dst_type_max < 1e-6F ? DYNQUANT_HIFLOAT8_MAX : matrix->dst_type_max;
}

/* clang-format off */
#define HEAD(name) TL_FIELD(dynquant_tiling, name)
#define REST(name) TL_FIELD(tiling_data, name)
static const tl_field FIELDS[] = {
    HEAD(coreNum), HEAD(rowLen), HEAD(headCoreNum), HEAD(rowPerHeadCore), HEAD(rowPerTailCore),
    HEAD(multiRowNumHeadCore), HEAD(multiRowNumTailCore), HEAD(innerLoopEle), HEAD(innerLoopTimes),
    HEAD(innerLoopTail), HEAD(groupNum), HEAD(alignGroupNum), HEAD(hasSmooth), HEAD(unused),
    HEAD(ubSize), HEAD(sizeH), HEAD(sizeX), HEAD(sizeZOut), HEAD(sizeCopyRow), HEAD(numCopyRow),
    HEAD(numHeadCore), HEAD(numTailCore), HEAD(numHeadTimes), HEAD(numTailTimes),
    HEAD(numLastTailRow), HEAD(alignType),
    REST(totalBatchLen), REST(mLen), REST(mBlockSize), REST(mTailBlockSize), REST(mBlockNum),
    REST(nLen), REST(nBlockSize), REST(nTailBlockSize), REST(nBlockNum), REST(nBaseSize),
    REST(nBaseLoopNum), REST(blockPerHead), REST(blockPerTail), REST(totalBlockNum),
    REST(batchBlockSize), REST(batchTailBlockSize), REST(batchBlockNum), REST(dstTypeMax),
};
/* clang-format on */

static const tl_layout REGBASE_LAYOUT = TL_LAYOUT(tiling_data, FIELDS);
static const tl_layout LAYOUT = {offsetof(tiling_data, dstTypeMax), TL_COUNT(FIELDS) - 1, FIELDS};
static const tl_layout EMPTY_LAYOUT = {0, 0, FIELDS};

static const tl_layout *layout_for(const dynquant_info *info, dynquant_strategy strategy) {
    if (strategy == DYNQUANT_EMPTY) {
        return &EMPTY_LAYOUT;
    }
    return info->regbase ? &REGBASE_LAYOUT : &LAYOUT;
}

const tl_layout *tl_dynquant_layout(const tl_op *op, const tl_compile_info *info, uint64_t key) {
    dynquant_info own = dynquant_info_of(info);
    const key_row *row = find_key(op, &own, key);
    return row == NULL ? NULL : layout_for(&own, row->strategy);
}

void tl_dynquant_store(const dynquant_matrix *matrix, dynquant_strategy strategy, int64_t copies,
                       const dynquant_tiling *tiling, tl_plan *plan) {
    unsigned traits = (matrix->bfloat16 ? BFLOAT16 : 0U) | (matrix->smooths ? SMOOTHS : 0U) |
                      (copies == 2 ? TWO_COPIES : 0U);
    const key_row *row = keys_of(&matrix->info);
    while (row->strategy != strategy || (row->traits & ~traits) != 0) {
        row++;
        assert(row->key != NO_KEY);
    }
    plan->strategy = tl_dynquant_strategies[strategy];
    plan->tiling_key = matrix->asymmetric ? asymmetric_key(&matrix->info, row) : row->key;
    plan->block_dim = tiling->coreNum;
    tl_store_fields(plan, layout_for(&matrix->info, strategy),
                    &(tiling_data){.head = *tiling, .dstTypeMax = largest_quantised(matrix)});
}

dynquant_kernel tl_dynquant_load(const tl_task *task, const tl_plan *plan) {
    dynquant_kernel kernel = {.matrix = dynquant_matrix_of(task)};
    const key_row *row = find_key(task->request.op, &kernel.matrix.info, plan->tiling_key);
    assert(row != NULL);
    kernel.strategy = row->strategy;
    kernel.copies = (row->traits & TWO_COPIES) != 0 ? 2 : 1;
    if (kernel.strategy == DYNQUANT_EMPTY) {
        return kernel;
    }
    kernel.tiling = dynquant_tiling_of(plan);
    const dynquant_tiling *tiling = &kernel.tiling;
    if (kernel.matrix.info.batch) {
        int64_t batch = tiling->numCopyRow;
        kernel.rows = (tl_deal){tiling->numHeadCore, batch * tiling->numHeadTimes,
                                batch * tiling->numTailTimes};
    } else {
        int64_t longer = tiling->rowPerHeadCore;
        int64_t shorter =
            kernel.strategy == DYNQUANT_MULTI_ROW ? longer - 1 : tiling->rowPerTailCore;
        kernel.rows = (tl_deal){tiling->headCoreNum, longer, shorter};
    }
    return kernel;
}
