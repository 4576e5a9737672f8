/* Facts about tensors. Products are safe once tl_check_shapes has passed. */
#ifndef CORE_BASE_TENSOR_H
#define CORE_BASE_TENSOR_H

#include <string.h>
#include <tiling/schema.h>

#define TL_IEEE_DTYPES (TL_DTYPE(TL_FLOAT16) | TL_DTYPE(TL_FLOAT32))
#define TL_HALF_DTYPES (TL_DTYPE(TL_FLOAT16) | TL_DTYPE(TL_BFLOAT16))
#define TL_FLOAT_DTYPES (TL_IEEE_DTYPES | TL_DTYPE(TL_BFLOAT16))
#define TL_FLOAT8_DTYPES                                                                           \
    (TL_DTYPE(TL_HIFLOAT8) | TL_DTYPE(TL_FLOAT8_E5M2) | TL_DTYPE(TL_FLOAT8_E4M3FN))
#define TL_INDEX_DTYPES (TL_DTYPE(TL_INT32) | TL_DTYPE(TL_INT64))

#define TL_ROW_MAJOR_FORMATS (TL_FORMAT(TL_ND) | TL_FORMAT(TL_NCHW) | TL_FORMAT(TL_NHWC))

/* The initialiser of an ND tensor: TL_TENSOR(TL_FLOAT16, 4096, 5120). */
/* clang-format off */
#define TL_TENSOR(type, ...)                                                                       \
    {.dtype = (type), .rank = (int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)),           \
     .shape = {__VA_ARGS__}}
/* clang-format on */

static inline bool tl_is_present(const tl_tensor *tensor) {
    return tensor->dtype != TL_ABSENT;
}

static inline bool tl_has_constant(const tl_tensor *tensor) {
    bool is_given = tensor->const_count > 0 || (tensor->const_count == 0 && tensor->const_given);
    return is_given && tl_constant_of(tensor) != NULL;
}

/* For dtypes of 8 bits and more. */
static inline int64_t tl_element_bytes(const tl_tensor *tensor) {
    return tl_dtype_bits(tensor->dtype) / 8;
}

/* The product of dims[first] to dims[end - 1]; 1 if there are none. */
static inline int64_t tl_product(const int64_t *dims, int first, int end) {
    int64_t product = 1;
    for (int axis = first; axis < end; axis++) {
        product *= dims[axis];
    }
    return product;
}

static inline int64_t tl_element_count(const tl_tensor *tensor) {
    return tl_product(tensor->shape, 0, tensor->rank);
}

/* Makes each list a copy of its first member, and a list of one no list at all. */
static inline void tl_unwrap_lists(tl_tensor *tensors, int count) {
    for (tl_tensor *tensor = tensors; tensor < tensors + count; tensor++) {
        if (tensor->member_count > 0) {
            int member_count = tensor->member_count;
            const tl_tensor *members = tensor->members;
            *tensor = members[0];
            tensor->members = members;
            tensor->member_count = member_count > 1 ? member_count : 0;
        }
    }
}

static inline bool tl_same_shape(const tl_tensor *a, const tl_tensor *b) {
    bool same = a->rank == b->rank && a->rank <= TL_MAX_RANK;
    for (int axis = 0; same && axis < a->rank; axis++) {
        same = a->shape[axis] == b->shape[axis];
    }
    return same;
}

/* In parts, since GCC clears more at once with x86's `rep stos`: 33 instructions in place of 14. */
static inline void tl_clear_tensor(tl_tensor *tensor) {
    enum { PART = 80 };
    _Static_assert(sizeof *tensor / PART == 2, "a tensor is two parts and a rest");
    char *bytes = (char *)tensor;
    memset(bytes, 0, PART);
    memset(bytes + PART, 0, PART);
    memset(bytes + PART + PART, 0, sizeof *tensor - PART - PART);
}

/* Out of line, so that the C library copies: 21 instructions each, where `rep movs` takes 28. */
void tl_copy_tensors(tl_tensor *to, const tl_tensor *from, int64_t count);

/* Gives `tensor`, which must not be `model`, the shape and format of that, and nothing else. */
static inline void tl_make_like(tl_tensor *tensor, const tl_tensor *model, tl_dtype dtype) {
    tl_clear_tensor(tensor);
    tensor->dtype = dtype;
    tensor->format = model->format;
    tensor->rank = model->rank;
    memcpy(tensor->shape, model->shape, sizeof tensor->shape);
}

static inline tl_tensor tl_tensor_like(const tl_tensor *model, tl_dtype dtype) {
    tl_tensor tensor;
    tl_make_like(&tensor, model, dtype);
    return tensor;
}

#endif
