#include "core/tensor.h"

#include <string.h>

static const struct {
    tl_name name;
    int bits;
} DTYPES[] = {
    [TL_ABSENT] = {TL_NAME("absent"), 8},
    [TL_FLOAT16] = {TL_NAME("float16"), 16},
    [TL_BFLOAT16] = {TL_NAME("bfloat16"), 16},
    [TL_FLOAT32] = {TL_NAME("float32"), 32},
    [TL_DOUBLE] = {TL_NAME("double"), 64},
    [TL_INT8] = {TL_NAME("int8"), 8},
    [TL_UINT8] = {TL_NAME("uint8"), 8},
    [TL_INT16] = {TL_NAME("int16"), 16},
    [TL_UINT16] = {TL_NAME("uint16"), 16},
    [TL_INT32] = {TL_NAME("int32"), 32},
    [TL_UINT32] = {TL_NAME("uint32"), 32},
    [TL_INT64] = {TL_NAME("int64"), 64},
    [TL_UINT64] = {TL_NAME("uint64"), 64},
    [TL_BOOL] = {TL_NAME("bool"), 8},
    [TL_INT4] = {TL_NAME("int4"), 4},
    [TL_HIFLOAT8] = {TL_NAME("hifloat8"), 8},
    [TL_FLOAT8_E5M2] = {TL_NAME("float8_e5m2"), 8},
    [TL_FLOAT8_E4M3FN] = {TL_NAME("float8_e4m3fn"), 8},
    [TL_FLOAT8_E8M0] = {TL_NAME("float8_e8m0"), 8},
    [TL_FLOAT6_E3M2] = {TL_NAME("float6_e3m2"), 6},
    [TL_FLOAT6_E2M3] = {TL_NAME("float6_e2m3"), 6},
    [TL_FLOAT4_E2M1] = {TL_NAME("float4_e2m1"), 4},
    [TL_FLOAT4_E1M2] = {TL_NAME("float4_e1m2"), 4},
    [TL_HIFLOAT4] = {TL_NAME("hifloat4"), 4},
    [TL_COMPLEX32] = {TL_NAME("complex32"), 32},
    [TL_COMPLEX64] = {TL_NAME("complex64"), 64},
    [TL_COMPLEX128] = {TL_NAME("complex128"), 128},
    [TL_QINT8] = {TL_NAME("qint8"), 8},
    [TL_QUINT8] = {TL_NAME("quint8"), 8},
    [TL_QINT16] = {TL_NAME("qint16"), 16},
    [TL_QUINT16] = {TL_NAME("quint16"), 16},
    [TL_QINT32] = {TL_NAME("qint32"), 32},
    [TL_INT2] = {TL_NAME("int2"), 2},
    [TL_UINT2] = {TL_NAME("uint2"), 2},
    [TL_UINT1] = {TL_NAME("uint1"), 1},
    /* Sizes are tested before dtypes, so an unknown one needs a size too. */
    [TL_OTHER_DTYPE] = {TL_NAME("undefined"), 8},
};

_Static_assert(TL_OTHER_DTYPE < 64, "a tl_dtype_set has a bit for each dtype");

const tl_name *tl_boxed_dtype(tl_dtype dtype) {
    return &DTYPES[dtype].name;
}

const char *tl_dtype_name(tl_dtype dtype) {
    return tl_boxed_dtype(dtype)->text;
}

int tl_dtype_bits(tl_dtype dtype) {
    return DTYPES[dtype].bits;
}

const tl_name *tl_boxed_format(tl_format format) {
    static const tl_name NAMES[] = {
        [TL_ND] = TL_NAME("ND"),
        [TL_NCHW] = TL_NAME("NCHW"),
        [TL_NHWC] = TL_NAME("NHWC"),
        [TL_FRACTAL_NZ] = TL_NAME("FRACTAL_NZ"),
        [TL_OTHER_FORMAT] = TL_NAME("undefined"),
    };
    return &NAMES[format];
}

const char *tl_format_name(tl_format format) {
    return tl_boxed_format(format)->text;
}

bool tl_same_shape(const tl_tensor *a, const tl_tensor *b) {
    return a->rank == b->rank && a->rank <= TL_MAX_RANK &&
           memcmp(a->shape, b->shape, (size_t)a->rank * sizeof a->shape[0]) == 0;
}

tl_tensor tl_tensor_like(const tl_tensor *model, tl_dtype dtype) {
    tl_tensor tensor = {.dtype = dtype, .format = model->format, .rank = model->rank};
    memcpy(tensor.shape, model->shape, sizeof tensor.shape);
    return tensor;
}
