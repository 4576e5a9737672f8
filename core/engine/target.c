/*
 * Targets, and the compile info of an operator on one. The info is derived for each request: that
 * is a few loads and stores, no more than copying it would be, and so a target holds nothing for
 * each operator and an override costs nothing.
 */
#include "core/engine/target.h"

#include "core/kit/op.h"

void tl_prepare(const tl_platform *platform, tl_target *target) {
    if (platform == NULL) {
        *target = (tl_target){0};
        return;
    }
    const tl_platform *builtin = tl_find_platform(platform->name);
    *target = (tl_target){.platform = *platform,
                          .builtin = builtin,
                          .is_builtin = builtin == platform,
                          .known_family = tl_known_family(platform)};
}

static const tl_support *find_support(const tl_target *target, const tl_op *op) {
    for (const tl_support *row = op->supports; row != NULL && row->family != NULL; row++) {
        if (row->arch != 0 ? row->arch == target->platform.arch
                           : row->family == target->known_family) {
            return row;
        }
    }
    return NULL;
}

bool tl_derive_info(const tl_target *target, const tl_op *op, tl_compile_info *info) {
    *info = (tl_compile_info){.support = target == NULL ? NULL : find_support(target, op)};
    if (!tl_is_covered(info->support)) {
        return op->supports == NULL;
    }
    op->methods->prepare(op, &target->platform, info);
    return true;
}

static bool refuse_nameless_chip(tl_problem *problem) {
    return TL_REFUSE(problem, &tl_unknown_platform, tl_at("platform"),
                     "there is no such chip; tl_find_platform takes exact names, such as "
                     "Ascend910B3, and tl_platform_at lists them");
}

static bool reaches_an_operator(const tl_platform *platform) {
    tl_target target = {.platform = *platform, .known_family = tl_known_family(platform)};
    for (int i = 0; tl_op_at(i) != NULL; i++) {
        if (tl_is_covered(find_support(&target, tl_op_at(i)))) {
            return true;
        }
    }
    return false;
}

bool tl_check_platform(const tl_platform *platform, tl_problem *problem) {
    problem->terse = false;
    return platform == NULL ? refuse_nameless_chip(problem)
                            : tl_check_chip(platform, reaches_an_operator(platform), problem);
}

void tl_refuse_op_or_target(const tl_op *op, const tl_target *target, tl_problem *problem) {
    if (op == NULL) {
        TL_REFUSE(problem, &tl_unknown_op, tl_at("op"),
                  "the request has no operator; tl_find_op takes exact names");
    } else if (target == NULL) {
        TL_REFUSE(problem, &tl_bad_request, tl_at("platform"),
                  "platform is missing; {} needs a chip's name, such as {}", op->name,
                  op->example_platform);
    } else {
        refuse_nameless_chip(problem);
    }
}

/* Build scripts write this name for the family, and mean a much newer chip. */
bool tl_warn_of_misleading_name(const tl_target *target, tl_problem *problem) {
    if (target != NULL && strcmp(target->platform.name, "Ascend910B") == 0) {
        TL_ADD_DETAIL(problem, ". The chip named Ascend910B is a first-generation part of family "
                               "Ascend910, not a 910B1 to 910B4");
    }
    return false;
}
