/* Whether an operator has a tiling on the request's chip. */
#include "core/kit/check.h"

void tl_refuse_platform(const tl_task *task, tl_problem *problem) {
    const tl_op *op = task->request.op;
    const tl_platform *platform = &task->request.target->platform;
    bool has_kernel = task->info.support != NULL;
    TL_REFUSE(problem, has_kernel ? &tl_platform_not_covered : &tl_unsupported_platform,
              tl_at("platform"),
              "tilingd has no tiling of {} for {} (family {}), {}; it has one for", op->name,
              platform->name, platform->family,
              has_kernel ? "although the vendor has a kernel there"
                         : "which does not mean that the vendor has no kernel there");
    const char *separator = " the families ";
    for (const tl_support *row = op->supports; row->family != NULL; row++) {
        if (tl_is_covered(row)) {
            TL_ADD_DETAIL(problem, "{}{}", separator, row->family);
            separator = ", ";
        }
    }
}

bool tl_check_own_memories(const tl_task *task, const tl_rule *rule, tl_problem *problem) {
    const tl_target *target = task->request.target;
    for (int i = 0; tl_platform_keys[i].name != NULL && target->platform.overridden != 0; i++) {
        const tl_platform_key *key = &tl_platform_keys[i];
        if (key->offset >= offsetof(tl_platform, l1_size) &&
            (target->platform.overridden >> i & 1)) {
            return TL_REFUSE(problem, rule, tl_at_key("platform", key->name),
                             "{} is overridden, but the vendor plans {} only for the chip's own "
                             "L1, L0A, L0B and L0C",
                             key->name, task->request.op->name);
        }
    }
    return true;
}
