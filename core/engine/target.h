/* What every entry point checks and says about a request's operator and chip. */
#ifndef CORE_ENGINE_TARGET_H
#define CORE_ENGINE_TARGET_H

#include "core/base/text.h"

TL_COLD void tl_refuse_op_or_target(const tl_op *op, const tl_target *target, tl_problem *problem);

/* There is an operator, and a chip if it needs one. */
static inline bool tl_check_op_and_target(const tl_op *op, const tl_target *target,
                                          tl_problem *problem) {
    if (op != NULL && (target == NULL ? op->supports == NULL : target->platform.name[0] != '\0')) {
        return true;
    }
    tl_refuse_op_or_target(op, target, problem);
    return false;
}

/* Adds to any refusal for the chip Ascend910B that it is no 910B1 to 910B4, and is false. */
bool tl_warn_of_misleading_name(const tl_target *target, tl_problem *problem);

#endif
