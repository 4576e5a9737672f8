/* The operators, in the order in which they are listed to users. */
#include "core/registry.h"

#include <string.h>

/* clang-format off */
#define OPERATORS(OP)                                                                              \
    OP(tl_add_rms_norm)                                                                            \
    OP(tl_angle_v2)                                                                                \
    OP(tl_ascend_quant_tmp_size)                                                                   \
    OP(tl_ascend_quant_v2)                                                                         \
    OP(tl_depth_to_space)                                                                          \
    OP(tl_dynamic_quant)                                                                           \
    OP(tl_matmul_mx_scale)                                                                         \
    OP(tl_matmul_static_tiling)                                                                    \
    OP(tl_rms_norm)                                                                                \
    OP(tl_space_to_depth)                                                                          \
    OP(tl_swi_glu)                                                                                 \
    OP(tl_transpose)                                                                               \
    /* end of the list */
/* clang-format on */

#define DECLARE(op) extern const tl_op op;
#define ADDRESS(op) &(op),

OPERATORS(DECLARE)
static const tl_op *const OPS[] = {OPERATORS(ADDRESS) NULL};

enum { OP_COUNT = sizeof OPS / sizeof(const tl_op *) - 1 };
_Static_assert((int)OP_COUNT <= (int)TL_MAX_OPS, "a tl_target has compile info for each operator");

const tl_op *tl_op_at(int index) {
    return index >= 0 && index < OP_COUNT ? OPS[index] : NULL;
}

const tl_op *tl_find_op(const char *name) {
    const tl_op *const *op = OPS;
    while (*op != NULL && (name == NULL || strcmp((*op)->name, name) != 0)) {
        op++;
    }
    return *op;
}

int tl_op_index(const tl_op *op) {
    int index = 0;
    while (OPS[index] != op) {
        index++;
    }
    return index;
}

const char *tl_version(void) {
    return TL_VERSION;
}

const char *tl_reference(void) {
    return "ops-nn e5c3fa9, ops-math c419332, asc-devkit 82b89a1";
}
