/* The tiling data, which all kernels share, and the bits of the tiling key. */
#include "grouped.h"

#define PARAM(name) TL_FIELD(gmm_params, name)
static const tl_field PARAM_FIELDS[] = {
    PARAM(groupNum),
    PARAM(coreNum),
    PARAM(activeType),
    PARAM(ubBaseK),
    PARAM(ubBaseN),
    PARAM(ubCalSize),
    PARAM(ubRestBytes),
    PARAM(singleWeight),
    PARAM(singleX),
    PARAM(singleY),
    PARAM(groupType),
    PARAM(singleN),
    PARAM(quantParam),
    PARAM(groupListType),
    PARAM(m),
    PARAM(hasBias),
    PARAM(workspaceSize),
    PARAM(totalInGroup),
    PARAM(k),
    PARAM(n),
    PARAM(vBaseM),
    PARAM(parallNum),
    PARAM(quantGroupNum),
    PARAM(isPreTiling),
    PARAM(withOffset),
    PARAM(isOutputDisableL2Cache),
    PARAM(isA4W4Optimize),
    PARAM(isSingleTensor),
    PARAM(isA8W4MSDPreNZ),
};
static const tl_layout PARAMS = TL_LAYOUT(gmm_params, PARAM_FIELDS);

#define LIST(name) TL_ARRAY_FIELD(gmm_lists, name)
static const tl_field LIST_FIELDS[] = {LIST(mList), LIST(kList), LIST(nList)};
static const tl_layout LISTS = TL_LAYOUT(gmm_lists, LIST_FIELDS);

static const tl_field FIELDS[] = {
    TL_STRUCT_FIELD(gmm_tiling, gmmBaseParams, &PARAMS),
    TL_STRUCT_FIELD(gmm_tiling, gmmArray, &LISTS),
    TL_STRUCT_FIELD(gmm_tiling, mmTilingData, &tl_cube_tiling_layout),
};
const tl_layout tl_gmm_tiling_layout = TL_LAYOUT(gmm_tiling, FIELDS);

/* The lowest three bytes are the dtypes of x, the weight and y. */
enum {
    TRANSPOSED_BIT = 25,
    LIST_TYPE_BIT = 26,
    STATIC_BIT = 28,
    VECTORS_BIT = 35,
    FIXED_AXIS_BIT = 37,
};

static uint64_t dtype_bits(tl_dtype operands, tl_dtype y) {
    static const uint8_t CODES[] = {
        [TL_FLOAT16] = 1, [TL_INT8] = 2, [TL_INT32] = 3, [TL_BFLOAT16] = 27};
    return (uint64_t)CODES[operands] * 0x101 | (uint64_t)CODES[y] << 16;
}

static uint64_t kernel_bits(gmm_kernel kernel) {
    return (uint64_t)kernel.is_static << STATIC_BIT | (uint64_t)kernel.vectors << VECTORS_BIT |
           (uint64_t)kernel.fixed_axis << FIXED_AXIS_BIT;
}

uint64_t tl_gmm_key(const gmm_problem *gmm, gmm_kernel kernel) {
    return dtype_bits(gmm->x_dtype, gmm->y_dtype) | (uint64_t)gmm->transposed << TRANSPOSED_BIT |
           (uint64_t)gmm->list_type << LIST_TYPE_BIT | kernel_bits(kernel);
}

gmm_kernel tl_gmm_kernel_of(uint64_t key) {
    return (gmm_kernel){.fixed_axis = key >> FIXED_AXIS_BIT & 1,
                        .is_static = key >> STATIC_BIT & 1,
                        .vectors = (int)(key >> VECTORS_BIT & 3)};
}

const tl_layout *tl_gmm_layout(const tl_op *op, const tl_compile_info *info, uint64_t key) {
    static const tl_dtype ROWS[][2] = {{TL_FLOAT16, TL_FLOAT16},
                                       {TL_BFLOAT16, TL_BFLOAT16},
                                       {TL_INT8, TL_INT32},
                                       {TL_INT8, TL_FLOAT16},
                                       {TL_INT8, TL_BFLOAT16}};
    (void)op;
    (void)info;
    gmm_problem gmm = {.transposed = key >> TRANSPOSED_BIT & 1,
                       .list_type = tl_min((int64_t)(key >> LIST_TYPE_BIT & 3), GMM_PAIRS)};
    gmm_kernel kernel = tl_gmm_kernel_of(key);
    for (int row = 0; row < TL_COUNT(ROWS) && kernel.vectors <= 2; row++) {
        gmm.x_dtype = ROWS[row][0];
        gmm.y_dtype = ROWS[row][1];
        if (tl_gmm_key(&gmm, kernel) == key) {
            return &tl_gmm_tiling_layout;
        }
    }
    return NULL;
}
