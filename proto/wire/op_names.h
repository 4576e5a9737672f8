/* Operators as logs and scripts name them: by the call that launches them, or by their kernel. */
#ifndef PROTO_WIRE_OP_NAMES_H
#define PROTO_WIRE_OP_NAMES_H

#include <tiling/schema.h>

/* What some calls choose their operator by. */
typedef struct {
    const tl_target *target; /* NULL if it is not known */
    bool has_third_output;
} tl_call_site;

/*
 * "RmsNorm" in any letter case, "aclnnRmsNorm", "torch_npu.npu_rms_norm", or a kernel's long name,
 * "RmsNorm_HASH_high_performance_0". NULL with unknown_op.
 */
const tl_op *tl_op_launched_by(const char *name, tl_call_site site, tl_problem *problem);

/*
 * The operator that a failed call such as "aclnnSwiGlu" is known to have been about, or "". Most
 * calls may launch several, such as a Cast before the operator of their own name.
 */
const char *tl_sole_op_of_call(const char *api);

static inline const tl_op *tl_op_by_spelling(const char *name, tl_problem *problem) {
    return tl_op_launched_by(name, (tl_call_site){0}, problem);
}

#endif
