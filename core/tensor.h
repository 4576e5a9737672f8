/* Facts about tensors. Products are safe once tl_check_shapes has passed. */
#ifndef CORE_TENSOR_H
#define CORE_TENSOR_H

#include "core/name.h"
#include <tiling/schema.h>

const tl_name *tl_boxed_dtype(tl_dtype dtype);
const tl_name *tl_boxed_format(tl_format format);

static inline bool tl_is_present(const tl_tensor *tensor) {
    return tensor->dtype != TL_ABSENT;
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

bool tl_same_shape(const tl_tensor *a, const tl_tensor *b);

/* A tensor with the shape and format of `model`. */
tl_tensor tl_tensor_like(const tl_tensor *model, tl_dtype dtype);

#endif
