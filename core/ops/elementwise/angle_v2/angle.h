/*
 * AngleV2 gives the phase of every element. The tiling sees a flat run of elements, deals it to
 * the cores in groups that are whole blocks, and takes the longest pass that fits UB.
 */
#ifndef CORE_OPS_ANGLE_H
#define CORE_OPS_ANGLE_H

#include "core/kit/op.h"

typedef struct {
    int64_t cores, ub_size;
    int64_t first_generation; /* arch 1001: it selects one vector step at a time */
    int64_t native_bfloat16;  /* arch 3510; arch 2201 widens it to float32 */
} angle_info;
TL_COMPILE_INFO(angle_info)

typedef struct {
    int64_t totalLength;
    int64_t formerNum, tailNum; /* the cores that take one group more, and the others */
    int64_t formerLength, tailLength;
    int64_t alignNum;
    int64_t totalLengthAligned;
    int64_t tileLength;
    int64_t dataPerRepeat;
} angle_tiling;
TL_TILING(angle_tiling)

extern const tl_rule tl_angle_elements_uncovered;

void tl_angle_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit);
void tl_angle_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                      tl_text *summary);
void tl_angle_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                   tl_text *part);

#endif
