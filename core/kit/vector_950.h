/*
 * What the small vector operators of Ascend950 have in common: their chips, their first refusals
 * and their one output, y. Older chips run them with closed tilings.
 */
#ifndef CORE_KIT_VECTOR_950_H
#define CORE_KIT_VECTOR_950_H

#include "core/kit/vector_kernel.h"

/* Short names of dtype sets, for tables. */
#define TL_F16 TL_DTYPE(TL_FLOAT16)
#define TL_BF16 TL_DTYPE(TL_BFLOAT16)
#define TL_F32 TL_DTYPE(TL_FLOAT32)
#define TL_I8 TL_DTYPE(TL_INT8)
#define TL_U8 TL_DTYPE(TL_UINT8)
#define TL_I16 TL_DTYPE(TL_INT16)
#define TL_I32 TL_DTYPE(TL_INT32)
#define TL_I64 TL_DTYPE(TL_INT64)
#define TL_U64 TL_DTYPE(TL_UINT64)
#define TL_BOOLS TL_DTYPE(TL_BOOL)

/* The members of a tl_op that follow from the dtypes of its first input. */
#define TL_950_OP(first_dtypes)                                                                    \
    .launches_kernel = true,                                                                       \
    .supports = (const tl_support[]){{.family = tl_ascend_950, .dtypes = (first_dtypes)},          \
                                     {.family = tl_mc62cm12a},                                     \
                                     {0}},                                                         \
    .findings = TL_NO_RULES, .info_layout = &tl_vector_info_layout,                                \
    .example_platform = "Ascend950PR_9599"

/* Those of tl_check_950. */
#define TL_950_REFUSALS                                                                            \
    TL_TENSOR_REFUSALS, &tl_platform_not_covered, &tl_unsupported_platform, &tl_bad_attr,          \
        &tl_unsupported_format, &tl_variant_not_covered

/* The refusals that come before an operator's own. No plan reads a format, so all become ND. */
bool tl_check_950(tl_task *task, tl_problem *problem);

/* shape_too_large, for a y that can be larger than the inputs; then output_mismatch. */
bool tl_resolve_grown_y(tl_task *task, const tl_tensor *y, tl_problem *problem);

/* For kernels that size their UB at the launch. The vendor plans with all of UB even so. */
static inline int64_t tl_950_local_memory(int64_t ub_size) {
    return ub_size - 32768;
}

/* The work of a core that takes one of the `shares` of y, in passes of `pass` elements. */
void tl_work_through_share(tl_cut shares, int64_t pass, int64_t core, tl_core_work *work,
                           tl_text *part);

/* The elements of consecutive tiles. `row` cuts every row, and an index has `inner` elements. */
tl_range tl_elements_of_tiles(tl_cut row, int64_t inner, tl_range tiles);

#endif
