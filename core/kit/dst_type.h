/* The attr dst_type, by which the quantising operators name the dtype of their output. */
#ifndef CORE_KIT_DST_TYPE_H
#define CORE_KIT_DST_TYPE_H

#include "core/kit/check.h"

/* Its row in a schema. The default, 2, is the vendor's number for int8. */
#define TL_DST_TYPE_ATTR                                                                           \
    {                                                                                              \
        .name = "dst_type", .type = TL_INTEGER, .meaning = "the dtype of y, by CANN's number",     \
        .default_value = {.kind = TL_INTEGER, .integer = 2}, .choices = tl_dst_types               \
    }

#define TL_DST_DTYPES (TL_DTYPE(TL_INT8) | TL_DTYPE(TL_INT4) | TL_FLOAT8_DTYPES)

extern const tl_choice tl_dst_types[];

/* `attr` is the position of dst_type, which has passed tl_check_attrs. */
tl_dtype tl_dst_dtype(const tl_task *task, int attr);

/* unsupported_dtype. */
bool tl_check_dst_type(const tl_task *task, int attr, tl_dtype_set accepted, tl_problem *problem);

/* int4_odd_last_dim, for the first input, once the first output is resolved. */
bool tl_check_int4_pairs(const tl_task *task, tl_problem *problem);

#endif
