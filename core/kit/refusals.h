/* The refusals of the checks in check.h that are inline. Each fills the problem. */
#ifndef CORE_KIT_REFUSALS_H
#define CORE_KIT_REFUSALS_H

#include "core/base/refuse.h"

TL_COLD void tl_refuse_platform(const tl_task *task, tl_problem *problem);
TL_COLD void tl_refuse_dtype(const tl_task *task, int input, tl_dtype_set accepted,
                             tl_problem *problem);
TL_COLD void tl_refuse_other_dtype(const tl_task *task, int input, int model, tl_problem *problem);
TL_COLD void tl_refuse_input_format(const tl_task *task, int input, tl_format_set accepted,
                                    tl_problem *problem);
TL_COLD void tl_refuse_input_shape(const tl_task *task, int input, const tl_tensor *wanted,
                                   const char *form, tl_problem *problem);
TL_COLD void tl_refuse_scalar(const tl_task *task, int input, tl_problem *problem);
TL_COLD void tl_refuse_empty_input(const tl_task *task, int input, tl_problem *problem);
TL_COLD void tl_refuse_output(const tl_task *task, int output, const tl_tensor *shaped,
                              tl_dtype dtype, tl_problem *problem);

#endif
