/* MatMulV3: one request, and a planner and kernels of their own for each of two core designs. */
#ifndef CORE_OPS_MAT_MUL_V3_MAT_MUL_V3_H
#define CORE_OPS_MAT_MUL_V3_MAT_MUL_V3_H

#include "core/ops/cube/cube.h"
#include "gemm.h"

enum { MMV3_X1, MMV3_X2, MMV3_BIAS, MMV3_OFFSET_W };
enum { MMV3_TRANSPOSE_X1, MMV3_TRANSPOSE_X2, MMV3_OFFSET_X, MMV3_IMPL_MODE };

TL_COMPILE_INFO(mmv3_chip)

/* "a5" is the design of Ascend950 and Ascend350, and "a2" that of Ascend910B and Ascend910_93. */
static inline bool mmv3_is_a5(const tl_compile_info *info) {
    return mmv3_chip_of(info).arch == TL_ARCH_950;
}

extern const char *const tl_mmv3_strategy_names[MMV3_STRATEGY_COUNT + 1];
extern const tl_rule tl_mmv3_kernel_not_built;

/* Of a request whose tensors have been checked. */
mmv3_gemm tl_mmv3_gemm(const tl_task *task);

mmv3_strategy tl_mmv3_strategy_of(const tl_plan *plan);

bool tl_mmv3_check(tl_task *task, tl_problem *problem);

bool tl_a2_plan(const tl_task *task, tl_plan *plan, tl_problem *problem);
const tl_layout *tl_a2_layout(uint64_t key);
void tl_a2_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit);
tl_attempt tl_a2_mend(const tl_task *task, int attempt, tl_plan *plan);
void tl_a2_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                   tl_text *summary);
void tl_a2_work(const tl_plan *plan, int64_t core, tl_core_work *work, tl_text *part);

void tl_a5_plan(const tl_task *task, tl_plan *plan);
const tl_layout *tl_a5_layout(uint64_t key);
void tl_a5_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                   tl_text *summary);
void tl_a5_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                tl_text *part);

#endif
