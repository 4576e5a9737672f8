/* Whether an operator has a tiling on the request's chip. */
#include "core/kit/check.h"

void tl_refuse_platform(const tl_task *task, tl_problem *problem) {
    const tl_op *op = task->request.op;
    const tl_platform *platform = &task->request.target->platform;
    bool has_kernel = task->info.support != NULL;
    TL_REFUSE(problem, has_kernel ? &tl_platform_not_covered : &tl_unsupported_platform,
              tl_at("platform"),
              "tilingd has no tiling of {} for {} (family {}), {}; tilingd covers", op->name,
              platform->name, platform->family,
              has_kernel ? "although the vendor has a kernel there"
                         : "which does not mean that the vendor has no kernel there");
    const char *separator = " these families: ";
    for (const tl_support *row = op->supports; row->family != NULL; row++) {
        if (tl_is_covered(row)) {
            TL_ADD_DETAIL(problem, "{}{}", separator, row->family);
            separator = ", ";
        }
    }
}
