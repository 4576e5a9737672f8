/* The member `explain` of an answer. */
#include "core/base/arith.h"
#include "proto/json/json_write.h"
#include "proto/wire/answer.h"
#include "proto/wire/fields_write.h"
#include <tiling/diagnose.h>

static void write_cores(tl_buffer *out, const tl_task *task, const tl_plan *plan) {
    tl_json_list(out, "cores");
    for (int64_t core = 0; core < plan->block_dim; core++) {
        tl_core_work work;
        tl_explain_core(task, plan, core, &work);
        tl_json_object(out, NULL);
        tl_json_int(out, "elements", work.elements);
        if (task->request.op->work_meaning != NULL) {
            tl_json_int(out, "work", work.work);
        }
        tl_json_int(out, "passes", work.passes);
        tl_json_text(out, "part", work.part);
        tl_json_end_object(out);
    }
    tl_json_end_list(out);
}

static void write_memory(tl_buffer *out, const tl_memory *memory) {
    tl_json_object(out, NULL);
    tl_json_text(out, "name", memory->name);
    tl_json_int(out, "capacity", memory->capacity);
    tl_json_int(out, "used", memory->used);
    tl_json_list(out, "buffers");
    for (int i = 0; i < memory->buffer_count; i++) {
        tl_json_object(out, NULL);
        tl_json_text(out, "name", memory->buffers[i].name);
        tl_json_int(out, "count", memory->buffers[i].count);
        tl_json_int(out, "bytes", memory->buffers[i].bytes);
        tl_json_end_object(out);
    }
    tl_json_end_list(out);
    tl_json_end_object(out);
}

void tl_add_explanation(tl_buffer *out, const tl_task *task, const tl_plan *plan) {
    tl_explanation explanation;
    tl_explain(task, plan, &explanation);
    tl_json_reopen(out);
    tl_json_object(out, "explain");
    tl_json_text(out, "summary", explanation.summary);
    tl_json_list(out, "memory");
    for (int i = 0; i < explanation.memory_count; i++) {
        write_memory(out, &explanation.memories[i]);
    }
    tl_json_end_list(out);
    if (task->request.op->launches_kernel) {
        tl_json_name(out, "unit", task->request.op->unit == TL_CUBE_CORES ? "cube" : "vector");
        tl_json_int(out, "busy_cores", explanation.busy_cores);
        tl_json_double(out, "imbalance", explanation.imbalance);
        tl_json_double(out, "utilisation", explanation.utilisation);
        write_cores(out, task, plan);
        tl_write_layout(out, "layout", plan->layout);
    }
    tl_json_end_object(out);
    tl_json_end_object(out);
}
