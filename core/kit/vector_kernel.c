#include "core/kit/vector_kernel.h"

#define INFO(name) TL_FIELD(tl_vector_info, name)
static const tl_field INFO_FIELDS[] = {INFO(cores), INFO(ub_size)};
const tl_layout tl_vector_info_layout = TL_LAYOUT(tl_vector_info, INFO_FIELDS);

void tl_prepare_vector_info(const tl_op *op, const tl_platform *platform, tl_compile_info *info) {
    (void)op;
    tl_vector_info_store(&(tl_vector_info){platform->vector_cores, platform->ub_size}, info);
}

static const tl_memory_buffer *largest_buffer(const tl_memory *ub) {
    const tl_memory_buffer *largest = ub->buffers;
    for (const tl_memory_buffer *next = largest; next < ub->buffers + ub->buffer_count; next++) {
        largest = next->count * next->bytes > largest->count * largest->bytes ? next : largest;
    }
    return largest;
}

void tl_audit_ub(const tl_task *task, const tl_plan *plan, tl_ub_lister *list,
                 const tl_rule *overflow, tl_audit *audit) {
    const tl_platform *chip = &task->request.target->platform;
    int64_t room = chip->ub_size + tl_reserved_bytes(chip);
    tl_memory ub;
    ub.used = ub.buffer_count = 0;
    list(task, plan, &ub);
    if (ub.used > room) {
        const tl_memory_buffer *largest = largest_buffer(&ub);
        TL_REPORT(
            audit, overflow,
            "the buffers of {} take {} bytes, but UB has {}{}; the largest is \"{}\", with {}",
            plan->strategy, ub.used, room, room > chip->ub_size ? " with its reserve" : "",
            largest->name, largest->count * largest->bytes);
    }
}

void tl_explain_ub(const tl_task *task, const tl_plan *plan, tl_ub_lister *list,
                   tl_explanation *explanation, tl_text *summary) {
    tl_memory *ub = tl_add_ub(task, explanation);
    list(task, plan, ub);
    tl_allow_ub_reserve(ub, tl_reserved_bytes(&task->request.target->platform), summary);
}
