#include "core/base/tensor.h"

static const struct {
    const char *name;
    int bits;
} DTYPES[] = {
    [TL_ABSENT] = {"absent", 8},
    [TL_FLOAT16] = {"float16", 16},
    [TL_BFLOAT16] = {"bfloat16", 16},
    [TL_FLOAT32] = {"float32", 32},
    [TL_DOUBLE] = {"double", 64},
    [TL_INT8] = {"int8", 8},
    [TL_UINT8] = {"uint8", 8},
    [TL_INT16] = {"int16", 16},
    [TL_UINT16] = {"uint16", 16},
    [TL_INT32] = {"int32", 32},
    [TL_UINT32] = {"uint32", 32},
    [TL_INT64] = {"int64", 64},
    [TL_UINT64] = {"uint64", 64},
    [TL_BOOL] = {"bool", 8},
    [TL_INT4] = {"int4", 4},
    [TL_HIFLOAT8] = {"hifloat8", 8},
    [TL_FLOAT8_E5M2] = {"float8_e5m2", 8},
    [TL_FLOAT8_E4M3FN] = {"float8_e4m3fn", 8},
    [TL_FLOAT8_E8M0] = {"float8_e8m0", 8},
    [TL_FLOAT6_E3M2] = {"float6_e3m2", 6},
    [TL_FLOAT6_E2M3] = {"float6_e2m3", 6},
    [TL_FLOAT4_E2M1] = {"float4_e2m1", 4},
    [TL_FLOAT4_E1M2] = {"float4_e1m2", 4},
    [TL_HIFLOAT4] = {"hifloat4", 4},
    [TL_COMPLEX32] = {"complex32", 32},
    [TL_COMPLEX64] = {"complex64", 64},
    [TL_COMPLEX128] = {"complex128", 128},
    [TL_QINT8] = {"qint8", 8},
    [TL_QUINT8] = {"quint8", 8},
    [TL_QINT16] = {"qint16", 16},
    [TL_QUINT16] = {"quint16", 16},
    [TL_QINT32] = {"qint32", 32},
    [TL_INT2] = {"int2", 2},
    [TL_UINT2] = {"uint2", 2},
    [TL_UINT1] = {"uint1", 1},
    /* Sizes are tested before dtypes, so an unknown one needs a size too. */
    [TL_OTHER_DTYPE] = {"undefined", 8},
};

_Static_assert(TL_OTHER_DTYPE < 64, "a tl_dtype_set has a bit for each dtype");

const char *tl_dtype_name(tl_dtype dtype) {
    return DTYPES[dtype].name;
}

int tl_dtype_bits(tl_dtype dtype) {
    return DTYPES[dtype].bits;
}

const char *tl_format_name(tl_format format) {
    static const char *const NAMES[] = {
        [TL_ND] = "ND",     [TL_NCHW] = "NCHW",
        [TL_NHWC] = "NHWC", [TL_FRACTAL_NZ] = "FRACTAL_NZ",
        [TL_NCL] = "NCL",   [TL_OTHER_FORMAT] = "undefined",
    };
    return NAMES[format];
}

void tl_copy_tensors(tl_tensor *to, const tl_tensor *from, int64_t count) {
    if (count > 0) {
        memcpy(to, from, (size_t)count * sizeof *to);
    }
}
