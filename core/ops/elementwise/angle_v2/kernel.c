/* What the kernel does with a plan: its work, its buffers and its faults. */
#include "angle.h"

TL_DEFINE_FINDING(angle, elements_uncovered, TL_ELEMENTS_UNCOVERED_TITLE,
                  "Plan with a smaller ub_size");

/* The elements in one pass of a core that owns `length`. */
static int64_t pass_length(const tl_task *task, const angle_tiling *tiling, int64_t length) {
    if (angle_info_of(&task->info).first_generation) {
        return tiling->dataPerRepeat;
    }
    return tl_min(tiling->tileLength, tl_round_up(length, tiling->dataPerRepeat));
}

/* Bytes for each element of a pass. */
typedef struct {
    int64_t input, masks, constants, scratch;
} buffer_sizes;

static buffer_sizes buffers_for(tl_dtype dtype, const angle_info *info) {
    switch (dtype) {
    case TL_COMPLEX64:
        return (buffer_sizes){8, 2, 8, 28};
    case TL_FLOAT32:
        return (buffer_sizes){4, 1, 12, 0};
    case TL_FLOAT16:
        return (buffer_sizes){2, 1, 6, 0};
    case TL_BFLOAT16:
        return info->native_bfloat16 ? (buffer_sizes){2, 1, 6, 0} : (buffer_sizes){2, 1, 12, 8};
    case TL_INT8:
        return (buffer_sizes){1, 1, 8, 2};
    case TL_INT16:
        return (buffer_sizes){2, 1, 8, info->first_generation ? 6 : 0};
    case TL_INT32:
        return (buffer_sizes){4, 1, 8, 0};
    case TL_INT64:
        return (buffer_sizes){8, 1, 8, info->first_generation ? 14 : 0};
    default:
        return (buffer_sizes){0}; /* bool and uint8 only write zeros */
    }
}

static void add_buffers(const tl_task *task, int64_t pass, tl_memory *ub) {
    angle_info info = angle_info_of(&task->info);
    buffer_sizes sizes = buffers_for(task->request.inputs[0].dtype, &info);
    tl_add_buffer(ub, "input", 2, sizes.input * pass);
    tl_add_buffer(ub, "output", 2, tl_element_bytes(&task->request.outputs[0]) * pass);
    tl_add_buffer(ub, "compare masks", 1, sizes.masks * pass);
    tl_add_buffer(ub, "constants", 1, sizes.constants * pass);
    tl_add_buffer(ub, "scratch", 1, sizes.scratch * pass);
}

/* The kernel counts the vector steps of a pass in 8 bits. */
static int64_t most_steps(tl_dtype dtype) {
    switch (dtype) {
    case TL_INT64:
        return 127; /* each step takes two conversions */
    case TL_BOOL:
    case TL_UINT8:
        return 509; /* zeroed in batches of 255, and a second full batch repeats the first */
    default:
        return 255;
    }
}

void tl_angle_audit(const tl_task *task, const tl_plan *plan, tl_audit *audit) {
    angle_tiling tiling = angle_tiling_of(plan);
    tl_dtype dtype = task->request.inputs[0].dtype;
    int64_t pass = pass_length(task, &tiling, tiling.formerLength);
    int64_t steps = pass / tiling.dataPerRepeat;
    if (tl_runs_on_kirin(task)) {
        tl_memory ub = {0};
        add_buffers(task, pass, &ub);
        audit->incomplete = ub.used > TL_KIRIN_UB_RESERVE_START;
    }
    if (pass == 0) {
        TL_REPORT(audit, &tl_division_by_zero,
                  "x {} is empty, yet one core is launched, and it divides by a pass length of 0",
                  &task->request.inputs[0]);
    }
    if (steps > most_steps(dtype)) {
        TL_REPORT(audit, &tl_angle_elements_uncovered,
                  "a pass of {} elements takes {} vector steps, but the {} kernel can count only "
                  "{}, so part of y keeps stale values",
                  pass, steps, tl_dtype_name(dtype), most_steps(dtype));
    }
}

void tl_angle_work(const tl_task *task, const tl_plan *plan, int64_t core, tl_core_work *work,
                   tl_text *part) {
    angle_tiling tiling = angle_tiling_of(plan);
    tl_deal deal = {tiling.formerNum, tiling.formerLength, tiling.tailLength};
    tl_range range = tl_deal_range(deal, core);
    if (range.count == 0) {
        return;
    }
    work->passes = tl_ceil_div(range.count, pass_length(task, &tiling, range.count));
    range.count = tl_min(range.count, tiling.totalLength - range.first);
    work->elements = range.count;
    tl_name_range(part, "element", range);
}

void tl_angle_explain(const tl_task *task, const tl_plan *plan, tl_explanation *explanation,
                      tl_text *summary) {
    angle_tiling tiling = angle_tiling_of(plan);
    angle_info info = angle_info_of(&task->info);
    int64_t pass = pass_length(task, &tiling, tiling.formerLength);
    add_buffers(task, pass, tl_add_ub(task, explanation));
    TL_PRINT(summary,
             "Every element is independent, so x is dealt to the cores as one flat run, in groups "
             "of {}, with no core for less than {} elements. A pass through the unified buffer "
             "(UB) takes up to {} elements{}.",
             tiling.alignNum, tiling.dataPerRepeat, pass,
             info.first_generation ? ", as this chip selects one vector step at a time" : "");
}
