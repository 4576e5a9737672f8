/* What the simplest vector kernels share: their compile info, and the sum of their buffers. */
#ifndef CORE_KIT_VECTOR_KERNEL_H
#define CORE_KIT_VECTOR_KERNEL_H

#include "core/kit/op.h"

/* The compile info of an operator that plans alike on all of its families. */
typedef struct {
    int64_t cores, ub_size;
} tl_vector_info;
TL_COMPILE_INFO(tl_vector_info)

extern const tl_layout tl_vector_info_layout;
void tl_prepare_vector_info(const tl_op *op, const tl_platform *platform, tl_compile_info *info);

/* Calls tl_add_buffer for each buffer of the core that needs most. */
typedef void tl_ub_lister(const tl_task *task, const tl_plan *plan, tl_memory *ub);

/* Reports `overflow` if the buffers end past UB and the chip's reserve. */
void tl_audit_ub(const tl_task *task, const tl_plan *plan, tl_ub_lister *list,
                 const tl_rule *overflow, tl_audit *audit);

/* Adds UB with the same buffers. It may add a sentence, so it comes last in `explain`. */
void tl_explain_ub(const tl_task *task, const tl_plan *plan, tl_ub_lister *list,
                   tl_explanation *explanation, tl_text *summary);

#endif
